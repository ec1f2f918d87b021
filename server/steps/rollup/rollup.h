/* The `rollup` step:
 *   match.c     finds each fact's node, and explains those that have none;
 *   cells.c     draws the graph that totals climb, with a cell for each node and `by` group;
 *   climb.c     takes running totals up that graph, with frontier.c where parents are several;
 *   listed.c    works out count_distinct and concat, which have no running total. */
#pragma once

#include "steps/aggregate/aggregate.h"
#include "steps/core/passing.h"
#include "steps/expand/expansion.h"

enum { INPUT_FACTS, INPUT_HIERARCHY };

/* A cell holds the measures of one node for one `by` group. The nodes of a kept loop have the same facts
 * below them and share their cells, so the graph of cells has no loop. */
typedef struct {
    Graph upward;           /* every edge leads to a lower number */
    const Decimal *weights; /* by its labels; NULL without `weight` */
    uint32_t *of_facts;     /* by row of the facts; NO_ROW for one with no node */
    const uint32_t *nodes;  /* by cell; NULL where each node is the cell of its number */
} Cells;

/* The rows of the result. A NULL list stands for 0, 1, 2… */
typedef struct {
    size_t count;
    const uint32_t *nodes;
    const uint32_t *cells;
    const uint32_t *facts; /* the first of each one's `by` group */
} Layout;

typedef struct {
    Step *step;
    const Expansion *expansion;
    const Table *facts;
    size_t node_column;
    InputColumns by;
    Measures measures;
    bool sums_per_route;
    Cells cells;
    Layout layout;
} Rollup;

/* The node of each fact, or NO_ROW. Fills the port `unmatched` too. */
MUST_USE uint32_t *rollup_match(const Rollup *rollup, Port *unmatched, Error *error);

/* Sets `cells` and `layout`. `fact_nodes` becomes `cells.of_facts`. */
MUST_USE bool rollup_draw_cells(Rollup *rollup, uint32_t *fact_nodes, Error *error);

/* Each of these gives `out` a row for each cell. */
MUST_USE bool rollup_climb(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out,
                           Error *error);
MUST_USE bool rollup_list(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out,
                          Error *error);
