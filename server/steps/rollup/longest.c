/* `"shared": "longest"`: a cell's total is the sum of its own facts, plus the largest of its children's
 * totals. Parents have lower numbers, so one pass from the last cell to the first settles them all. */
#include "steps/rollup/rollup.h"
#include "table/values/sum.h"

/* Integers are added as decimals, so that a route may outgrow 64 bits as a sum may. */
static Value widened(Value value) {
    if (value.type == TYPE_INTEGER)
        return (Value){TYPE_DECIMAL, value.is_null, .decimal = decimal_from_integer(value.integer)};
    return value;
}

static bool climb_largest(const Rollup *rollup, const Measure *measure, const Column *own, Column *totals,
                          Error *error) {
    const Graph *upward = &rollup->cells.upward;
    size_t work = 0;
    memset(totals->nulls, true, upward->node_count);
    /* Until its turn comes, a cell holds the largest of its children's totals. */
    for (uint32_t cell = upward->node_count; cell-- > 0;) {
        Value total = widened(column_value(own, cell)), below = column_value(totals, cell);
        if (!graph_tick(rollup->run->task, &work, upward, cell, error))
            return false;
        if (total.is_null)
            total = below;
        else if (!below.is_null && !value_add(&total, below))
            return rollup_refuse_total(rollup, measure,
                                       rollup->cells.nodes ? rollup->cells.nodes[cell] : cell, error);
        column_set(totals, cell, total);
        for (uint32_t edge = upward->starts[cell]; !total.is_null && edge < upward->starts[cell + 1];
             edge++) {
            Value largest = column_value(totals, upward->targets[edge]);
            if (largest.is_null || value_compare(total, largest) > 0)
                column_set(totals, upward->targets[edge], total);
        }
    }
    return true;
}

static bool narrow_to_integers(Arena *arena, Column *totals, size_t count, Error *error) {
    int64_t *integers = NEW(arena, int64_t, count, error);
    if (!integers)
        return false;
    for (size_t cell = 0; cell < count; cell++)
        if (!totals->nulls[cell] && !decimal_to_integer(totals->decimals[cell], &integers[cell]))
            return true;
    arena_release(arena, totals->decimals);
    totals->type = TYPE_INTEGER;
    totals->integers = integers;
    return true;
}

bool rollup_longest(const Rollup *rollup, const Measure *measure, Column *out, Error *error) {
    StepRun *run = rollup->run;
    uint32_t count = rollup->cells.upward.node_count;
    Column own = *out;
    Accumulator *sums = accumulator_start(run, measure, count, error);
    if (!sums || !accumulator_add(sums, NULL, rollup->cells.of_facts, rollup->facts->row_count, error) ||
        !accumulator_finish(sums, &own, error))
        return false;
    out->type = own.type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DECIMAL;
    if (!column_allocate(run->arena, out, count, error) || !climb_largest(rollup, measure, &own, out, error))
        return false;
    arena_release(run->arena, own.values);
    return own.type != TYPE_INTEGER || narrow_to_integers(run->arena, out, count, error);
}
