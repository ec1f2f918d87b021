/* Sums over solved loops. A node's total is its own facts, plus every other node's times the weight between
 * the two. The nodes of a loop get different totals, so these cannot share a cell as other measures do.
 * Instead the facts climb the hierarchy itself (graph/walks), one `by` group at a time. */
#include "steps/rollup/rollup.h"

typedef struct {
    const Rollup *rollup;
    const Measure *measure;
    Members facts; /* by group */
    Members rows;  /* of the result, by group */
    BreadthSearch above;
    WalkTotals totals;
} SolvedSum;

static bool list_groups(SolvedSum *sum, Arena *scratch, size_t *count, Error *error) {
    const Rollup *rollup = sum->rollup;
    const ResultRows *result = &rollup->result;
    Task *task = rollup->run->task;
    Groups groups;
    uint32_t *row_groups = NEW(scratch, uint32_t, result->count, error);
    if (!row_groups || !group_input(rollup->run, scratch, &rollup->settings->by, &groups, error))
        return false;
    for (size_t row = 0; result->facts && row < result->count; row++)
        row_groups[row] = groups.numbers[result->facts[row]];
    *count = groups.count;
    return !groups.count ||
           (keys_members(task, scratch, groups.numbers, rollup->facts->row_count, groups.count, &sum->facts,
                         error) &&
            keys_members(task, scratch, row_groups, result->count, groups.count, &sum->rows, error));
}

static Precise amount_of(Value value) {
    if (value.type == TYPE_FLOAT)
        return precise_of(value.real);
    return precise_from_decimal(value.type == TYPE_DECIMAL ? value.decimal
                                                           : decimal_from_integer(value.integer));
}

/* Gives the group's facts to their nodes, and finds all nodes above those. */
static bool place_facts(SolvedSum *sum, size_t group, Error *error) {
    const Rollup *rollup = sum->rollup;
    Precise *amounts = sum->totals.amounts;
    for (uint32_t i = 0; i < sum->above.count; i++)
        amounts[sum->above.found[i]] = precise_of(0);
    search_clear(&sum->above);
    for (uint32_t i = sum->facts.starts[group]; i < sum->facts.starts[group + 1]; i++) {
        uint32_t node = rollup->fact_nodes[sum->facts.rows[i]];
        Value value = column_value(&sum->measure->values, sum->facts.rows[i]);
        if (!task_tick(rollup->run->task, i, error))
            return false;
        if (node == NO_ROW || value.is_null)
            continue;
        search_seed(&sum->above, node);
        amounts[node] = precise_add(amounts[node], amount_of(value));
    }
    return search_spread(&sum->above, rollup->run->task, &sum->totals.walks->upward, ANY_DEPTH, error);
}

static bool write_totals(const SolvedSum *sum, size_t group, Column *out, Error *error) {
    const ResultRows *result = &sum->rollup->result;
    for (uint32_t i = sum->rows.starts[group]; i < sum->rows.starts[group + 1]; i++) {
        uint32_t row = sum->rows.rows[i], node = result->nodes ? result->nodes[row] : row;
        if (!task_tick(sum->rollup->run->task, i, error))
            return false;
        if (!search_has(&sum->above, node))
            continue;
        Precise amount = sum->totals.amounts[node];
        Value total = {out->type, .real = amount.high};
        if (out->type == TYPE_FLOAT ? !isfinite(amount.high)
                                    : !precise_to_decimal(amount, SOLVED_PLACES, &total.decimal))
            return rollup_refuse_total(sum->rollup, sum->measure, node, error);
        column_set(out, row, total);
    }
    return true;
}

bool rollup_solve(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out, Error *error) {
    StepRun *run = rollup->run;
    const Walks *walks = rollup->expansion->walks;
    SolvedSum sum = {rollup, measure};
    size_t group_count;
    if (!list_groups(&sum, scratch, &group_count, error) ||
        !search_start(&sum.above, scratch, walks->upward.node_count, error) ||
        !walk_totals_start(&sum.totals, run->task, scratch, walks, error) ||
        !column_allocate(run->arena, out, rollup->result.count, error))
        return false;
    memset(out->nulls, true, rollup->result.count);
    for (size_t group = 0; group < group_count; group++) {
        if (!place_facts(&sum, group, error))
            return false;
        if (!walk_totals_climb(&sum.totals, sum.above.found, sum.above.count, error))
            return false;
        if (!write_totals(&sum, group, out, error))
            return false;
    }
    return true;
}
