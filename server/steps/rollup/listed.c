/* count_distinct and concat. Two of their results cannot be merged into a third, so they cannot climb as
 * totals do. count_distinct is turned into a sum, by counting each value once at the right cells. concat adds
 * each value at every cell above it. */
#include "steps/rollup/frontier.h"
#include "steps/rollup/rollup.h"

/* The facts that have both a node and a value. */
typedef struct {
    const Rollup *rollup;
    Task *task;
    Arena *scratch;
    const Graph *upward;
    uint32_t *cells; /* by row; NO_ROW for the other facts */
    size_t row_count;
} ValuedFacts;

static bool list_by_cell(const ValuedFacts *valued, Members *out, Error *error) {
    return keys_members(valued->task, valued->scratch, valued->cells, valued->row_count,
                        valued->upward->node_count, out, error);
}

/* How many of the positions on a trail from the top are at or before `position`. */
static uint32_t count_up_to(const uint32_t *trail, uint32_t length, uint32_t position) {
    uint32_t low = 0;
    while (low < length) {
        uint32_t middle = low + (length - low) / 2;
        if (trail[middle] <= position)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

/* Walks depth-first. A value counts one where it is met, and minus one at the lowest ancestor that this place
 * shares with the place where it was last met, so the sum over any subtree counts it once. */
static bool count_in_forest(const ValuedFacts *valued, const Groups *values, int64_t *counts, Error *error) {
    uint32_t cell_count = valued->upward->node_count, length = 0;
    Forest forest;
    Members facts;
    if (!span_forest(valued->task, valued->scratch, valued->upward, &forest, error))
        return false;
    uint32_t *order = forest_order(valued->scratch, &forest, cell_count, error);
    uint32_t *trail = NEW(valued->scratch, uint32_t, cell_count, error);
    uint32_t *last_met = new_unset(valued->scratch, values->count, error);
    if (!order || !trail || !last_met || !list_by_cell(valued, &facts, error))
        return false;
    size_t turn = 0;
    for (uint32_t position = 0; position < cell_count; position++) {
        uint32_t cell = order[position];
        while (length && order[trail[length - 1]] != forest.parents[cell])
            length--;
        trail[length++] = position;
        for (uint32_t i = facts.starts[cell]; i < facts.starts[cell + 1]; i++) {
            uint32_t *met = &last_met[values->numbers[facts.rows[i]]];
            uint32_t shared = *met == NO_NODE ? 0 : count_up_to(trail, length, *met);
            counts[cell]++;
            if (shared)
                counts[order[trail[shared - 1]]]--;
            *met = position;
            if (!task_tick(valued->task, turn++, error))
                return false;
        }
        if (!task_tick(valued->task, turn++, error))
            return false;
    }
    for (uint32_t cell = cell_count; cell-- > 0;)
        if (forest.parents[cell] != NO_NODE)
            counts[forest.parents[cell]] += counts[cell];
    return true;
}

static bool count_above_seeds(Frontier *frontier, int64_t amount, int64_t *carried, int64_t *counts,
                              Error *error) {
    if (!frontier_climb(frontier, error))
        return false;
    for (uint32_t i = 0; i < frontier->passed_count; i++)
        counts[frontier->passed[i]] += amount;
    if (frontier->last != NO_NODE)
        carried[frontier->last] += amount;
    return true;
}

/* Adds each cell's `carried` to its own count, and once to that of each cell above it. */
static bool carry_counts(Frontier *frontier, int64_t *carried, int64_t *counts, Error *error) {
    for (uint32_t cell = frontier->upward->node_count; cell-- > 0;) {
        if (!carried[cell])
            continue;
        counts[cell] += carried[cell];
        frontier_seed_parents(frontier, cell);
        if (!count_above_seeds(frontier, carried[cell], carried, counts, error))
            return false;
    }
    return true;
}

/* Climbs from all the cells of one value at a time. */
static bool count_in_graph(const ValuedFacts *valued, const Groups *values, int64_t *counts, Error *error) {
    Task *task = valued->task;
    Frontier frontier;
    Members facts;
    int64_t *carried = NEW(valued->scratch, int64_t, valued->upward->node_count, error);
    if (!carried || !frontier_start(&frontier, task, valued->scratch, valued->upward, error) ||
        !keys_members(task, valued->scratch, values->numbers, valued->row_count, values->count, &facts,
                      error))
        return false;
    for (size_t value = 0; value < values->count; value++) {
        for (uint32_t i = facts.starts[value]; i < facts.starts[value + 1]; i++) {
            if (valued->cells[facts.rows[i]] != NO_ROW)
                frontier_seed(&frontier, valued->cells[facts.rows[i]]);
            if (!task_tick(task, i, error))
                return false;
        }
        if (!count_above_seeds(&frontier, 1, carried, counts, error))
            return false;
    }
    return carry_counts(&frontier, carried, counts, error);
}

static bool count_distinct(const ValuedFacts *valued, const Measure *measure, Column *out, Error *error) {
    const Rollup *rollup = valued->rollup;
    Groups values;
    return keys_group(valued->task, valued->scratch, &measure->values, 1, valued->row_count, &values,
                      error) &&
           column_allocate(rollup->run->arena, out, valued->upward->node_count, error) &&
           (rollup->expansion->is_forest && !rollup->moments ? count_in_forest : count_in_graph)(
               valued, &values, out->integers, error);
}

/* A value is written out for every cell above it, so the pairs are counted before any is listed. */
static bool allow_concat(const ValuedFacts *valued, const Members *facts, Error *error) {
    uint32_t cell_count = valued->upward->node_count;
    int64_t *carried = NEW(valued->scratch, int64_t, cell_count, error);
    int64_t *counts = NEW(valued->scratch, int64_t, cell_count, error);
    Frontier frontier;
    if (!carried || !counts ||
        !frontier_start(&frontier, valued->task, valued->scratch, valued->upward, error))
        return false;
    for (uint32_t cell = 0; cell < cell_count; cell++)
        carried[cell] = facts->starts[cell + 1] - facts->starts[cell];
    if (!carry_counts(&frontier, carried, counts, error))
        return false;
    uint64_t pairs = 0;
    for (uint32_t cell = 0; cell < cell_count; cell++)
        pairs += (uint64_t)counts[cell];
    if (allow_table_rows(valued->rollup->run, pairs, "the values that \"concat\" joins", error))
        return true;
    error_hint(error, "It repeats each value at every node above it. Filter the facts first.");
    return false;
}

static bool concat(const ValuedFacts *valued, const Measure *measure, Column *out, Error *error) {
    uint32_t cell_count = valued->upward->node_count;
    Accumulator *texts = accumulator_start(valued->rollup->run, measure, cell_count, error);
    uint32_t *rows = NEW(valued->scratch, uint32_t, cell_count, error);
    Members facts;
    BreadthSearch above;
    if (!texts || !rows || !list_by_cell(valued, &facts, error) || !allow_concat(valued, &facts, error) ||
        !search_start(&above, valued->scratch, cell_count, error))
        return false;
    for (uint32_t cell = 0; cell < cell_count; cell++) {
        if (facts.starts[cell] == facts.starts[cell + 1])
            continue;
        search_clear(&above);
        search_seed(&above, cell);
        if (!search_spread(&above, valued->task, valued->upward, ANY_DEPTH, error))
            return false;
        for (uint32_t i = facts.starts[cell]; i < facts.starts[cell + 1]; i++) {
            for (uint32_t place = 0; place < above.count; place++)
                rows[place] = facts.rows[i];
            if (!accumulator_add(texts, rows, above.found, above.count, error) ||
                (i % 64 == 0 && !task_check(valued->task, error)))
                return false;
        }
    }
    return accumulator_finish(texts, out, error);
}

bool rollup_list(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out, Error *error) {
    size_t rows = rollup->facts->row_count;
    ValuedFacts valued = {
        rollup, rollup->run->task, scratch, &rollup->cells.upward, NEW(scratch, uint32_t, rows, error), rows};
    if (!valued.cells)
        return false;
    for (size_t row = 0; row < rows; row++) {
        valued.cells[row] = column_is_null(&measure->values, row) ? NO_ROW : rollup->cells.of_facts[row];
        if (!task_tick(valued.task, row, error))
            return false;
    }
    return (measure->aggregate == AGGREGATE_CONCAT ? concat : count_distinct)(&valued, measure, out, error);
}
