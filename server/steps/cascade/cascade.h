/* The `cascade` step computes a column from the tops of a hierarchy down.
 *
 *   cascade.c   has the options, and binds the two expressions;
 *   listings.c  lays out the rows that they read;
 *   descend.c   evaluates them, one load level at a time. */
#pragma once

#include "steps/core/passing.h"
#include "steps/expand/expand.h"

/* The first three are in the order of the option's choices. */
typedef enum { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX, COMBINE_AGREEING } Combination;

/* The sides of `link`, and of `value`. */
enum { LINK_ROW, LINK_PARENT, LINK_WEIGHT };
enum { VALUE_ROW, VALUE_INCOMING };

/* The bound step's details. */
typedef struct {
    Column column; /* its schema */
    size_t place;  /* of that column among the parent's: in place of one of its name, or after them all */
    const Expr *link;
    const Expr *value;
    Combination combination;
    bool link_reads_row; /* a column in which the rows of one node can differ */
    bool link_reads_weight;
} CascadeSettings;

/* A listing is a row of a node under one of its parents. A top has one, with no parent. They come node by
 * node, so those of a load level are adjacent. */
typedef struct {
    uint32_t *starts; /* by node: its first listing */
    uint32_t *nodes;
    uint32_t *parents;
    uint32_t *edges;
    uint32_t *rows;
    Table table; /* the columns of `nodes` that the expressions read, with each listing's own values */
} Listings;

typedef struct {
    StepRun *run;
    const CascadeSettings *settings;
    const Expansion *expansion;
    const Table *nodes; /* the columns of the port `nodes`, by node */
    Listings listings;
} Cascade;

/* Whether a listing is a further row for the edge of the one before it. */
static inline bool listing_repeats(const Listings *listings, uint32_t listing) {
    return listing && listings->edges[listing] == listings->edges[listing - 1];
}

/* The parent's side of `link`: the columns of `nodes`, and `computed`. */
MUST_USE bool cascade_parent_table(Arena *arena, const Table *nodes, size_t place, Column computed,
                                   Table *out, Error *error);

MUST_USE bool cascade_list(Cascade *cascade, Error *error);

/* Gives `out` a row for each node. */
MUST_USE bool cascade_descend(const Cascade *cascade, Column *out, Error *error);
