/* The `diff` step. A node's places are where it hangs: under each of its parents, or at the top. places.c
 * matches the nodes of the two versions by id, and splits one node's places into those that both versions
 * have and those that only one has. changes.c does that for each node in turn, and writes a row for each
 * place that differs. */
#pragma once

#include "steps/core/port.h"
#include "steps/expand/expand.h"
#include "table/rows.h"

enum { BEFORE, AFTER, VERSIONS };

enum {
    DIFF_NODE_ID,
    DIFF_CHANGE,
    DIFF_OLD_PARENT_ID,
    DIFF_NEW_PARENT_ID,
    DIFF_COLUMN,
    DIFF_OLD_VALUE,
    DIFF_NEW_VALUE,
    DIFF_FIXED_COLUMNS
};

/* Where a node hangs: under a parent, or at the top. */
typedef struct {
    uint32_t parent; /* NO_NODE at the top */
    uint32_t row;    /* of the expansion's rows: the one that puts it there */
} Place;

typedef struct {
    Place *items;
    size_t count;
    size_t capacity;
} Places;

typedef struct {
    const Expansion *expansion;
    Graph graph;     /* cut edges are open: a cut is a way to read the data, and no change to it */
    Graph upward;    /* labelled with the edges of `graph` */
    uint32_t *twins; /* by node: the one with its id in the other version, or NO_NODE */

    /* The places of the node that was last lined up. */
    Places kept; /* in the same order in both versions */
    Places own;  /* those that the other version lacks */
} Version;

/* An item of `compare`. */
typedef struct {
    const char *name;
    size_t columns[VERSIONS]; /* in `nodes`, unless it is the weight */
    bool is_weight;           /* of the edges */
} ComparedColumn;

/* The bound step's details. */
typedef struct {
    ComparedColumn *items;
    size_t count;
} ComparedColumns;

typedef struct {
    const ComparedColumn *column;
    bool is_by_row; /* both versions have a value for each input row; else one for each node */
    const Column *values[VERSIONS]; /* to show */
    Column comparable[VERSIONS];    /* the same, in one type */
} Compared;

typedef struct {
    StepRun *run;
    Version versions[VERSIONS];
    Compared *compared;
    size_t compared_count;
    uint32_t *old_rows; /* by node of BEFORE: while lining up, the row that made it a parent, or NO_ROW */
} Diff;

/* partitions.c: for steps with `by`. `nodes` has each row's node, with AFTER's numbered on from BEFORE's. */
MUST_USE bool diff_declare_partitions(StepBinder *binder, BoundPort *port, Error *error);
MUST_USE bool diff_fill_partitions(const Diff *diff, const uint32_t *nodes, Table *out, Error *error);

/* Sets AFTER's `twins`. */
MUST_USE bool diff_find_twins(Diff *diff, Error *error);

MUST_USE bool diff_match_nodes(Diff *diff, Error *error);

/* Sets both versions' `kept` and `own`. One of the nodes may be NO_NODE. */
MUST_USE bool diff_line_up(Diff *diff, const uint32_t nodes[VERSIONS], Error *error);

/* Fills the port, and the step's summary. */
MUST_USE bool diff_list_changes(Diff *diff, Port *port, Error *error);
