/* The `cascade` step computes a column from the tops of a hierarchy down.
 *
 *   cascade.c   has the options, and binds the two expressions;
 *   descend.c   evaluates them, one load level at a time;
 *   listings.c  lays out the rows that they read on a level;
 *   periods.c   follows the values through time, in a dated hierarchy. */
#pragma once

#include "steps/core/passing.h"
#include "steps/expand/expand.h"

/* The first three are in the order of the option's choices. */
typedef enum { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX, COMBINE_AGREEING } Combination;

/* The sides of `link`, and of `value`. */
enum { LINK_ROW, LINK_PARENT, LINK_WEIGHT };
enum { VALUE_ROW, VALUE_INCOMING };

/* The columns of the result. Those of the hierarchy's `by` and its period follow. */
enum { RESULT_NODE_ID, RESULT_VALUE };

/* The bound step's details. */
typedef struct {
    Column column; /* its schema */
    size_t place;  /* of that column among the parent's: in place of one of its name, or after them all */
    const Expr *link;
    const Expr *value;
    Combination combination;
    bool link_reads_row; /* a column in which the rows of one node can differ */
    bool link_reads_weight;

    /* The columns of `nodes` that the expressions read. */
    InputColumns own_columns;
    InputColumns parent_columns;
} CascadeSettings;

/* What has one result: a node, or in a dated hierarchy a stretch of a version. */
typedef struct {
    uint32_t node;
    uint32_t shown; /* its row in `nodes` */
    Period period;
} Piece;

/* A row of a piece under one of its parents. A top has one, with no parent and no edge. */
typedef struct {
    uint32_t piece;
    uint32_t parent; /* a piece too */
    uint32_t edge;
    uint32_t row;
} Listing;

typedef struct CascadePeriods CascadePeriods;

typedef struct {
    StepRun *run;
    const CascadeSettings *settings;
    const Expansion *expansion;
    const Table *nodes;      /* the port of that name */
    Graph upward;            /* labels are edges */
    Graph repeats;           /* from each row that gives an edge to the later rows that repeat it */
    CascadePeriods *periods; /* NULL unless it is dated; without it, a piece has the number of its node */

    /* Those of all levels so far. */
    Piece *pieces;
    size_t piece_count;
    size_t piece_capacity;
    Column results; /* by piece */

    /* Those of the level at hand, piece by piece. */
    Listing *listings;
    size_t listing_count;
    size_t listing_capacity;
} Cascade;

/* ---- listings.c ---- */

MUST_USE bool cascade_start_listing(Cascade *cascade, Error *error);

/* Adds the pieces of a node whose parents have their results, and the listings of those. */
MUST_USE bool cascade_list(Cascade *cascade, uint32_t node, Error *error);

/* What the expressions read, by listing. Only the columns that they use get values. */
typedef struct {
    Table own;
    Table parent;
    Table weight;
} ListedTables;

MUST_USE bool cascade_select(const Cascade *cascade, Arena *arena, ListedTables *tables, Error *error);

/* The schema of the parent's side of `link`: the columns of `nodes`, and the computed one. */
MUST_USE bool cascade_parent_schema(Arena *arena, const Table *nodes, const CascadeSettings *settings,
                                    Table *out, Error *error);

/* ---- descend.c ---- */

/* Makes all pieces, and their results. */
MUST_USE bool cascade_descend(Cascade *cascade, Error *error);

/* ---- periods.c ---- */

/* Sets `periods`, and gives the versions in the order to take them in. */
MUST_USE const uint32_t *cascade_start_periods(Cascade *cascade, Error *error);

/* These find what holds when `period` begins, and end the period sooner if that changes within it. */
uint32_t cascade_shown_row(const Cascade *cascade, uint32_t version, Period *period);
uint32_t cascade_parent_piece(const Cascade *cascade, uint32_t parent, Period *period);

/* Makes the pieces from `first` on, which now have their results, ready to be parents. */
MUST_USE bool cascade_hand_down(Cascade *cascade, size_t first, Error *error);

/* Fills the result with a row for each node and period in which its value stays the same. */
MUST_USE bool cascade_fill_periods(const Cascade *cascade, Port *port, Error *error);
