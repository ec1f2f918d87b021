/* What an `expand` has worked out: the state of its step, which `rollup` and `diff` read too. Nodes are the
 * reached ones, numbered in load order, so an edge that is not cut leads to a higher number. */
#pragma once

#include "graph/counts.h"
#include "graph/forest.h"
#include "graph/reach.h"
#include "steps/core/sort_keys.h"

/* The input's columns that draw the hierarchy. */
typedef struct {
    size_t id; /* or the child, in a list of edges */
    size_t parent;
    size_t label; /* may be NO_COLUMN */
    bool is_edge_list;
} Roles;

/* The options. An expression that was left out is NULL. */
typedef struct {
    Roles roles;
    Expr *condition;
    Expr *start;
    Expr *first_level;
    Expr *path_condition;
    Expr *weight;
    SortKeys order;
    Text separator;
    uint32_t max_depth;
    bool include_self;
    bool keeps_loops;
} ExpandOptions;

typedef struct {
    ExpandOptions options;
    Table rows; /* the input's, then the implied ones */

    Graph graph;    /* children in sibling order. Labels are rows, and closed edges are the cut ones */
    Graph followed; /* the same, with cut edges open if loops are kept */
    Loops loops;    /* of `followed` */
    Forest forest;
    bool is_forest;         /* `followed` has no open edge but the forest's */
    const Decimal *weights; /* by edge; NULL without `weight` */

    /* By node. */
    Column ids;
    const uint32_t *node_rows; /* the row that gave its parent, or a top's own */
    const uint32_t *own_rows;
    const uint32_t *levels;
    const uint32_t *load_levels;
    const int64_t *first_levels; /* of start nodes; NULL without `first_level` */

    /* The node of each row, or NO_NODE if it has no reached one. NULL when no id is on several rows. */
    const uint32_t *row_nodes;

    /* The ids that `start`, `condition` or `max_depth` left out on purpose. */
    Column excluded_ids;
    uint32_t excluded_count;

    const uint32_t *starts; /* in sibling order */
    uint32_t start_count;
    uint32_t max_level;
    uint32_t lost_to_loops; /* nodes left out because they are on or below a loop that no root reaches */
    uint32_t level_column_count;
    Hierarchy hierarchy;
} Expansion;

/* The one behind an input of the kind OPTION_HIERARCHY. */
static inline const Expansion *input_expansion(const Step *step, size_t input) {
    return step->inputs[input].step->state;
}

/* Adds the columns of that input that hold what `weight` reads. */
MUST_USE bool trace_weight(Step *step, InputColumns *list, size_t input, Error *error);

/* Points `error` at the step and its option, which nothing else does while a producer runs. Gives false. */
bool blame_option(const Step *step, const char *option, Error *error);

/* Fails with `routes_over_loop` if a loop is kept. `option` is the one that needs routes. */
MUST_USE bool expansion_allow_routes(const Expansion *expansion, const Step *step, const char *option,
                                     Error *error);

/* An id without what spreadsheets and people change by accident: case, spaces, and zeros at either end. */
Text loose_form(Text id, Buffer *buffer);
