/* Sums over solved loops. A node's total is its own facts, plus every other node's times the weight between
 * the two. The nodes of a loop get different totals, so these cannot share a cell as other measures do.
 * Instead the facts climb the hierarchy itself (graph/walks), one `by` group at a time. In a dated one,
 * a node's total is then the sum of its versions'. */
#include "steps/rollup/rollup.h"

typedef struct {
    const Rollup *rollup;
    const Measure *measure;
    Members facts; /* by group */
    Members rows;  /* of the result, by group */
    BreadthSearch above;
    WalkTotals totals;

    /* By node, or in a dated hierarchy by timeline. */
    Precise *sums;
    uint32_t *summed_groups; /* the group that its sum is of */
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

static void gather_totals(SolvedSum *sum, uint32_t group) {
    const uint32_t *keys = sum->rollup->expansion->timelines.keys;
    for (uint32_t i = 0; i < sum->above.count; i++) {
        uint32_t node = sum->above.found[i], key = keys ? keys[node] : node;
        Precise so_far = sum->summed_groups[key] == group ? sum->sums[key] : precise_of(0);
        sum->sums[key] = precise_add(so_far, sum->totals.amounts[node]);
        sum->summed_groups[key] = group;
    }
}

static bool write_totals(const SolvedSum *sum, size_t group, Column *out, Error *error) {
    const ResultRows *result = &sum->rollup->result;
    const Dating *dating = expand_hierarchy(sum->rollup->run->inputs[INPUT_HIERARCHY].run)->dating;
    for (uint32_t i = sum->rows.starts[group]; i < sum->rows.starts[group + 1]; i++) {
        uint32_t row = sum->rows.rows[i], node = result->nodes ? result->nodes[row] : row;
        if (!task_tick(sum->rollup->run->task, i, error))
            return false;
        uint32_t key = dating ? dating->row_keys[node] : node;
        if (sum->summed_groups[key] != group)
            continue;
        Precise amount = sum->sums[key];
        Value total = {out->type, .real = amount.high};
        if (out->type == TYPE_FLOAT ? !isfinite(amount.high)
                                    : !precise_to_decimal(amount, SOLVED_PLACES, &total.decimal))
            return rollup_refuse_total(sum->rollup, sum->measure,
                                       dating ? sum->rollup->cells.nodes[row] : node, error);
        column_set(out, row, total);
    }
    return true;
}

bool rollup_solve(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out, Error *error) {
    StepRun *run = rollup->run;
    const Walks *walks = rollup->expansion->walks;
    SolvedSum sum = {rollup, measure, .sums = NEW(scratch, Precise, walks->upward.node_count, error),
                     .summed_groups = new_unset(scratch, walks->upward.node_count, error)};
    size_t group_count;
    if (!sum.sums || !sum.summed_groups || !list_groups(&sum, scratch, &group_count, error) ||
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
        gather_totals(&sum, (uint32_t)group);
        if (!write_totals(&sum, group, out, error))
            return false;
    }
    return true;
}
