/* The `diff` step. A node's places are where it hangs: under each of its parents, or at the top. versions.c
 * puts the two versions in one form. places.c matches the nodes of the two versions by id, and splits one
 * node's places into those that both versions have and those that only one has. changes.c does that for each
 * node in turn, and writes a row for each place that differs. */
#pragma once

#include "steps/core/port.h"
#include "steps/expand/expand.h"
#include "table/stored_hierarchy.h"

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
    uint32_t row;    /* of its version's rows: the one that puts it there */
} Place;

typedef struct {
    Place *items;
    size_t count;
    size_t capacity;
} Places;

typedef struct {
    size_t input;     /* NO_COLUMN for an earlier job's hierarchy, which is the step's own source */
    const char *name; /* of its step or job */
    const Table *nodes;
    bool has_labels;
    bool has_weights;
    size_t *by; /* columns of `nodes`, in AFTER's order */
    size_t by_count;
} BoundVersion;

typedef struct {
    const BoundVersion *bound;
    const StepRun *step; /* one of these two is set */
    const StoredHierarchy *stored;
    const Table *nodes;
    Table rows;                /* each puts a node in one place. The labels of `graph` are these */
    const uint32_t *row_nodes; /* of a stored one, by row */

    /* By node. */
    Column ids;
    const uint32_t *parents;   /* the one that `nodes` shows */
    const uint32_t *node_rows; /* the row that gave it that parent, or a top's own */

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
    BoundVersion versions[VERSIONS];
    ComparedColumn *compared;
    size_t compared_count;
} BoundDiff;

typedef struct {
    const ComparedColumn *column;
    bool is_by_row;              /* both versions have a value for each input row; else one for each node */
    Column values[VERSIONS];     /* to show */
    Column comparable[VERSIONS]; /* the same, in one type */
} Compared;

typedef struct {
    StepRun *run;
    Version versions[VERSIONS];
    Compared *compared;
    size_t compared_count;
    uint32_t *old_rows; /* by node of BEFORE: while lining up, the row that made it a parent, or NO_ROW */
} Diff;

/* versions.c */
MUST_USE bool diff_resolve(StepRun *run, Error *error);
MUST_USE bool diff_bind_versions(StepBinder *binder, BoundVersion out[VERSIONS], Error *error);
MUST_USE bool diff_open_version(StepRun *run, const BoundVersion *bound, Version *out, Error *error);

/* Whether a column of its `nodes` has a value for each of its rows, and those values. */
bool version_has_rows_of(const Version *version, size_t column);
MUST_USE bool version_row_values(StepRun *run, const Version *version, size_t column, Column *out,
                                 Error *error);

/* Null on the rows of tops and of cut edges, which are not weighed. */
MUST_USE bool version_row_weights(StepRun *run, const Version *version, Column *out, Error *error);

/* partitions.c: for steps with `by`. `nodes` has each row's node, with AFTER's numbered on from BEFORE's. */
MUST_USE bool diff_declare_partitions(StepBinder *binder, BoundVersion versions[VERSIONS], BoundPort *port,
                                      Error *error);
MUST_USE bool diff_fill_partitions(const Diff *diff, const uint32_t *nodes, Table *out, Error *error);

/* Sets AFTER's `twins`. */
MUST_USE bool diff_find_twins(Diff *diff, Error *error);

MUST_USE bool diff_match_nodes(Diff *diff, Error *error);

/* Sets both versions' `kept` and `own`. One of the nodes may be NO_NODE. */
MUST_USE bool diff_line_up(Diff *diff, const uint32_t nodes[VERSIONS], Error *error);

/* Fills the port, and the step's summary. */
MUST_USE bool diff_list_changes(Diff *diff, Port *port, Error *error);
