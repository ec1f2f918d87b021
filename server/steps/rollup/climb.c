/* Takes running totals up the graph of cells. Parents have lower numbers, so going from the last cell to the
 * first makes each total whole before it is merged into the next.
 *
 * Where a fact may arrive once for each route, or cannot arrive twice, every cell is merged into each of its
 * parents. Otherwise a total climbs with a frontier (frontier.h), and there are two for each cell: a carried
 * one, which is still on its way up, and one that is left there as the result. Merges are queued and done in
 * batches, which keeps the accumulators' loops tight. */
#include "steps/rollup/frontier.h"
#include "steps/rollup/rollup.h"

#include <assert.h>

enum { QUEUE_SIZE = 1024 };

/* Merges that wait to be done together. */
typedef struct {
    Accumulator *totals;
    size_t count;
    uint32_t into[QUEUE_SIZE];
    uint32_t from[QUEUE_SIZE];
} MergeQueue;

typedef struct {
    const Rollup *rollup;
    const Measure *measure;
    MergeQueue carried; /* totals that also belong to everything above their cell */
    MergeQueue left;    /* totals that belong to their cell alone */
    bool is_weighted;
    Decimal weights[QUEUE_SIZE]; /* of the carried merges */
} Climb;

static bool merge(const Climb *climb, Accumulator *into, const Accumulator *from, Merges merges,
                  Error *error) {
    const Rollup *rollup = climb->rollup;
    const Expansion *expansion = rollup->expansion;
    uint32_t cell = NO_ROW;
    merges.overflowed = &cell;
    if (accumulator_merge(into, from, merges, error))
        return task_check(rollup->run->task, error);
    if (cell != NO_ROW) {
        uint32_t node = rollup->cells.nodes ? rollup->cells.nodes[cell] : cell;
        error_prefix(error, "at the node \"%.*s\", ", TEXT_ARG(expansion->ids.texts[node]));
        table_locate(rollup->run->task, &expansion->rows, expansion->node_rows[node], NULL, error);
    }
    return false;
}

/* What is left behind is read from the carried totals, so those are brought up to date first. */
static bool flush(Climb *climb, Error *error) {
    MergeQueue *carried = &climb->carried, *left = &climb->left;
    Merges onward = {carried->into, carried->from, climb->is_weighted ? climb->weights : NULL,
                     carried->count};
    Merges aside = {left->into, left->from, NULL, left->count};
    carried->count = left->count = 0;
    return merge(climb, carried->totals, carried->totals, onward, error) &&
           (!aside.count || merge(climb, left->totals, carried->totals, aside, error));
}

static inline bool enqueue(Climb *climb, MergeQueue *queue, uint32_t into, uint32_t from, Error *error) {
    queue->into[queue->count] = into;
    queue->from[queue->count++] = from;
    return queue->count < QUEUE_SIZE || flush(climb, error);
}

/* A fact arrives once for each route. */
static bool climb_every_edge(Climb *climb, Error *error) {
    const Cells *cells = &climb->rollup->cells;
    const Graph *upward = &cells->upward;
    for (uint32_t cell = upward->node_count; cell-- > 0;) {
        for (uint32_t edge = upward->starts[cell]; edge < upward->starts[cell + 1]; edge++) {
            assert(upward->targets[edge] < cell);
            if (climb->is_weighted)
                climb->weights[climb->carried.count] = cells->weights[upward->labels[edge]];
            if (!enqueue(climb, &climb->carried, upward->targets[edge], cell, error))
                return false;
        }
    }
    return flush(climb, error);
}

static bool *mark_cells_with_facts(const Rollup *rollup, Arena *scratch, Error *error) {
    bool *marks = NEW(scratch, bool, rollup->cells.upward.node_count, error);
    for (size_t row = 0; marks && row < rollup->facts->row_count; row++) {
        if (rollup->cells.of_facts[row] != NO_ROW)
            marks[rollup->cells.of_facts[row]] = true;
        if (!task_tick(rollup->run->task, row, error))
            return NULL;
    }
    return marks;
}

/* A fact arrives once. A cell leaves a copy of its total at each ancestor up to where its routes merge, and
 * from there the total is carried on with that cell's. */
static bool climb_once(Climb *climb, Arena *scratch, Error *error) {
    const Rollup *rollup = climb->rollup;
    const Graph *upward = &rollup->cells.upward;
    Frontier frontier;
    bool *is_loaded = mark_cells_with_facts(rollup, scratch, error);
    climb->left.totals = accumulator_start(rollup->run, climb->measure, upward->node_count, error);
    if (!is_loaded || !climb->left.totals ||
        !frontier_start(&frontier, rollup->run->task, scratch, upward, error))
        return false;
    for (uint32_t cell = upward->node_count; cell-- > 0;) {
        if (!is_loaded[cell])
            continue;
        frontier_seed_parents(&frontier, cell);
        if (!frontier_climb(&frontier, error) || !enqueue(climb, &climb->left, cell, cell, error))
            return false;
        for (uint32_t i = 0; i < frontier.passed_count; i++)
            if (!enqueue(climb, &climb->left, frontier.passed[i], cell, error))
                return false;
        if (frontier.last == NO_NODE)
            continue;
        is_loaded[frontier.last] = true;
        if (!enqueue(climb, &climb->carried, frontier.last, cell, error))
            return false;
    }
    return flush(climb, error);
}

bool rollup_climb(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out, Error *error) {
    const Cells *cells = &rollup->cells;
    bool is_per_route = rollup->settings->sums == SHARED_PER_ROUTE && measure->aggregate == AGGREGATE_SUM;
    Climb *climb = NEW(scratch, Climb, 1, error);
    Accumulator *totals = accumulator_start(rollup->run, measure, cells->upward.node_count, error);
    if (!climb || !totals || !accumulator_add(totals, NULL, cells->of_facts, rollup->facts->row_count, error))
        return false;
    if (!rollup_check_subtotals(rollup, measure, totals, *out, error))
        return false;
    climb->rollup = rollup;
    climb->measure = measure;
    climb->carried.totals = totals;
    climb->is_weighted = is_per_route && cells->weights;
    if (rollup->expansion->is_forest || is_per_route || ignores_repeats(measure->aggregate))
        return climb_every_edge(climb, error) && accumulator_finish(totals, out, error);
    if (!climb_once(climb, scratch, error))
        return false;
    accumulator_free(totals);
    return accumulator_finish(climb->left.totals, out, error);
}
