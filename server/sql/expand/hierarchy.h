/* A hierarchy on the engine, as a `rollup` there reads it. */
#pragma once

#include "sql/core/step.h"
#include "sql/expand/jumps.h"

/* A pattern for what without_zero_fraction shortens. Its group is the whole number. */
#define WHOLE_FLOAT "'^((?=.{1,15}[.])-?[0-9]+)[.]0+\\z'"

typedef struct SqlHierarchy {
    /* The id and the `by` columns of each node, in the order of the port `nodes`. Its further columns are
     * `node`, which the jumps join, `is_leaf`, `is_reused` (several rows list it, as uses of one thing) and
     * `is_excluded` (it was left out on purpose, and is in no jump). */
    SqlRelation nodes;
    Jumps jumps;    /* over the edges that the closure follows */
    Jumps weighted; /* the same with weights; made when it is first asked for */
    /* NULL, or each `node` with the array of those above it in `route`. Then `nodes` has that column and
     * `link`, its parent, and `jumps` has only its first table. */
    const char *routes;
    uint64_t edge_count;
    bool has_whole_ids;
    bool has_number_keys; /* `node` is the id itself, an integer */
    bool has_excluded;
} SqlHierarchy;

/* The hierarchy of an input's step. One that the daemon expanded is sent to the engine the first time. */
MUST_USE SqlHierarchy *sql_hierarchy(Sql *sql, const StepRun *run, size_t input, Error *error);

/* As expansion_allow_routes. */
MUST_USE bool hierarchy_allow_routes(const SqlHierarchy *hierarchy, Error *error);

/* The ancestors of at least the seeds in `node`, with the seed itself in `start`. Without `weight`, each edge
 * weighs 1. */
MUST_USE bool hierarchy_pairs(Sql *sql, SqlHierarchy *hierarchy, bool is_weighted, const char *seeds,
                              Reach *out, Error *error);
