/* Two kinds of facts give totals that look fine and are too large. Both are refused until `facts_at` says
 * what is meant.
 *
 * Subtotals: in a printed statement, a parent's amount is already the total of what is below it.
 * A node's own rows: a bill of materials lists a part under each assembly that uses it, with its unit cost on
 * every one of those rows. */
#include "steps/rollup/rollup.h"

#include <inttypes.h>
#include <math.h>

/* By node: whether its rows are uses of one thing. They are if it has several parents, or if they carry
 * weights. Other repeats, such as a row for each month, are facts in their own right. */
static bool *mark_reused_nodes(const Expansion *expansion, Arena *scratch, Error *error) {
    const Graph *graph = &expansion->graph;
    bool *is_reused = NEW(scratch, bool, graph->node_count, error);
    for (uint32_t edge = 0; is_reused && edge < graph->edge_count; edge++) {
        uint32_t child = graph->targets[edge];
        is_reused[child] |= expansion->weights || graph->labels[edge] != expansion->node_rows[child];
    }
    return is_reused;
}

/* A row that lists a node may be with a stand-in, so where there are any, nodes go by their timelines. */
static uint32_t identify(const Expansion *expansion, uint32_t node) {
    return node != NO_NODE && expansion->timelines.links ? expansion->timelines.keys[node] : node;
}

/* The node and the origin of each row that has both. */
static bool make_keys(const Rollup *rollup, const Table *table, const uint32_t *nodes, Arena *scratch,
                      Column keys[2], Error *error) {
    keys[0] = keys[1] = (Column){.type = TYPE_INTEGER};
    if (!column_allocate(scratch, &keys[0], table->row_count, error) ||
        !column_allocate(scratch, &keys[1], table->row_count, error))
        return false;
    for (size_t row = 0; row < table->row_count; row++) {
        keys[0].integers[row] = identify(rollup->expansion, nodes[row]);
        keys[1].integers[row] = table_origin(table, row);
        keys[0].nulls[row] = nodes[row] == NO_NODE || !keys[1].integers[row];
        if (!task_tick(rollup->run->task, row, error))
            return false;
    }
    return true;
}

/* Whether any fact comes from a stretch of a source that the hierarchy's rows come from too. */
static bool shares_source(const Rollup *rollup) {
    const Table *rows = &rollup->expansion->rows;
    RowOrigin least = INT64_MAX, most = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        RowOrigin origin = table_origin(rows, row);
        least = origin && origin < least ? origin : least;
        most = origin > most ? origin : most;
    }
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        if (table_origin(rollup->facts, row) >= least && table_origin(rollup->facts, row) <= most)
            return true;
    return false;
}

/* Rows keep their origins through filters, selects and joins, so those tell which facts are the same rows. */
static bool match_by_origin(Rollup *rollup, const uint32_t *fact_nodes, const bool *is_reused, Arena *scratch,
                            Error *error) {
    StepRun *run = rollup->run;
    const Expansion *expansion = rollup->expansion;
    Column listed[2], facts[2];
    if (!make_keys(rollup, &expansion->rows, expansion->row_nodes, scratch, listed, error) ||
        !make_keys(rollup, rollup->facts, fact_nodes, scratch, facts, error))
        return false;
    KeyColumns keys[] = {{listed[0], facts[0]}, {listed[1], facts[1]}};
    KeyMatch match = {keys, COUNT_OF(keys), expansion->rows.row_count, rollup->facts->row_count};
    if (!keys_match(run->task, run->scratch, &match, error))
        return false;
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        match.found[row] = match.found[row] == NO_ROW || !is_reused[fact_nodes[row]]
                               ? NO_ROW
                               : match.known.first_rows[match.found[row]];
    rollup->listing_rows = match.found;
    return true;
}

static bool match_by_position(Rollup *rollup, const uint32_t *fact_nodes, const bool *is_reused,
                              Error *error) {
    uint32_t *rows = rollup->listing_rows = new_unset(rollup->run->scratch, rollup->facts->row_count, error);
    for (uint32_t row = 0; rows && row < rollup->facts->row_count; row++) {
        uint32_t node = fact_nodes[row];
        if (node != NO_ROW && node == rollup->expansion->row_nodes[row] && is_reused[node])
            rows[row] = row;
    }
    return rows != NULL;
}

/* For each number that a row of the hierarchy has in its source, the first such row. */
static uint32_t *index_by_number(const Rollup *rollup, Arena *scratch, size_t *count, Error *error) {
    const Table *rows = &rollup->expansion->rows;
    *count = 1;
    for (size_t row = 0; row < rows->row_count; row++) {
        size_t number = origin_row(table_origin(rows, row));
        *count = number < *count ? *count : number + 1;
    }
    uint32_t *by_number = new_unset(scratch, *count, error);
    for (size_t row = rows->row_count; by_number && row-- > 0;)
        if (table_origin(rows, row))
            by_number[origin_row(table_origin(rows, row))] = (uint32_t)row;
    return by_number;
}

/* A second read of the hierarchy's file or table has origins of its own. It shows by its layout: every fact
 * has the row number at which the hierarchy lists the same node. */
static bool match_by_number(Rollup *rollup, const uint32_t *fact_nodes, const bool *is_reused, Arena *scratch,
                            Error *error) {
    const Table *facts = rollup->facts;
    size_t count;
    const uint32_t *by_number = index_by_number(rollup, scratch, &count, error);
    if (!by_number)
        return false;
    for (size_t fact = 0; fact < facts->row_count; fact++) {
        size_t number = origin_row(table_origin(facts, fact));
        uint32_t row = number < count ? by_number[number] : NO_ROW;
        if (!task_tick(rollup->run->task, fact, error))
            return false;
        if (fact_nodes[fact] != NO_ROW &&
            (row == NO_ROW || rollup->expansion->row_nodes[row] != fact_nodes[fact]))
            return true;
    }
    uint32_t *rows = rollup->listing_rows = new_unset(rollup->run->scratch, facts->row_count, error);
    for (size_t fact = 0; rows && fact < facts->row_count; fact++)
        if (fact_nodes[fact] != NO_ROW && is_reused[fact_nodes[fact]])
            rows[fact] = by_number[origin_row(table_origin(facts, fact))];
    return rows != NULL;
}

bool rollup_find_own_rows(Rollup *rollup, const uint32_t *fact_nodes, Error *error) {
    StepRun *run = rollup->run;
    if (!rollup->settings->checks_double_counts || !rollup->expansion->row_nodes)
        return true;
    bool is_same_table = !rollup->expansion->settings.valid.is_given &&
                         rollup->facts == run->inputs[INPUT_HIERARCHY].run->inputs[0].table;
    Arena scratch = arena_make(&run->task->budget);
    const bool *is_reused = mark_reused_nodes(rollup->expansion, &scratch, error);
    bool ok = is_reused != NULL;
    if (ok && is_same_table)
        ok = match_by_position(rollup, fact_nodes, is_reused, error);
    else if (ok && shares_source(rollup))
        ok = match_by_origin(rollup, fact_nodes, is_reused, &scratch, error);
    else if (ok)
        ok = match_by_number(rollup, fact_nodes, is_reused, &scratch, error);
    arena_free(&scratch);
    return ok;
}

static bool adds_to_measure(const Measure *measure, size_t row) {
    if (measure->aggregate == AGGREGATE_COUNT_ALL)
        return true;
    Value value = column_value(&measure->values, row);
    if (value.is_null || measure->aggregate != AGGREGATE_SUM)
        return !value.is_null;
    return value.type == TYPE_DECIMAL ? value.decimal.units != 0
           : value.type == TYPE_FLOAT ? value.real != 0
                                      : value.integer != 0;
}

void rollup_refuse_own_rows(const StepRun *run, const Measure *measure, Text id, Error *error) {
    error_set(error, ERROR_COUNTED_TWICE,
              "the measure \"%s\" would count \"%.*s\" once for each row that lists it in the hierarchy",
              measure->name, TEXT_ARG(id));
    error_hint(error,
               "For a value of the node itself, such as a unit cost, use \"%s.nodes\" as the facts, with "
               "\"node\": \"node_id\". If every row is a fact of its own, set \"facts_at\" to \"all\".",
               run->step->inputs[INPUT_HIERARCHY].step->name);
}

bool rollup_check_own_rows(const Rollup *rollup, const Measure *measure, Arena *scratch, Error *error) {
    const Expansion *expansion = rollup->expansion;
    if (!rollup->listing_rows || ignores_repeats(measure->aggregate))
        return true;
    uint32_t *first_listings = new_unset(scratch, rollup->cells.upward.node_count, error); /* by cell */
    for (size_t fact = 0; fact < rollup->facts->row_count; fact++) {
        uint32_t listing = rollup->listing_rows[fact];
        if (!first_listings || !task_tick(rollup->run->task, fact, error))
            return false;
        if (listing == NO_ROW || !adds_to_measure(measure, fact))
            continue;
        uint32_t *first = &first_listings[rollup->cells.of_facts[fact]];
        uint32_t node = expansion->row_nodes[listing];
        /* The nodes of a kept loop share a cell. */
        if (*first == NO_ROW || *first == listing ||
            identify(expansion, expansion->row_nodes[*first]) != identify(expansion, node)) {
            *first = listing;
            continue;
        }
        rollup_refuse_own_rows(rollup->run, measure, expansion->ids.texts[node], error);
        table_locate(rollup->run->task, rollup->facts, fact, NULL, error);
        return false;
    }
    arena_release(scratch, first_listings);
    return true;
}

/* What a cell's children hand up. Floats will do, since it is only evidence. */
typedef struct {
    double stated;  /* taking a child's own amount, where it has one, for its whole total */
    double total;   /* adding a child's own amount to what is below it, unless that is a subtotal */
    uint32_t count; /* of the amounts in it, up to 2 */
} Below;

/* The parents that have an amount of their own and amounts below them. */
typedef struct {
    size_t count;
    size_t equal_count;
    uint32_t cell; /* the highest whose two are equal */
    double amount;
    bool is_beyond_chance;
} ParentVotes;

static bool is_within(double own, Below below, double share) {
    return fmin(fabs(own - below.stated), fabs(own - below.total)) <= share * fabs(own);
}

/* Statements round their lines, so a total of several may be a little off. One near match can be chance,
 * though, and so can any number of equal ones over single children: a head count is 1 for everyone. */
static bool count_parent(ParentVotes *parents, uint32_t cell, double own, Below below) {
    parents->count++;
    if (!is_within(own, below, below.count > 1 ? SUBTOTAL_ROUNDING : SUBTOTAL_FLOAT_ERROR))
        return false;
    parents->is_beyond_chance |= (below.count > 1 && is_within(own, below, SUBTOTAL_FLOAT_ERROR)) ||
                                 (parents->equal_count && own != parents->amount);
    parents->equal_count++;
    parents->cell = cell;
    parents->amount = own;
    return true;
}

static double amount_at(const Column *sums, uint32_t cell) {
    Value value = column_value(sums, cell);
    return value.is_null                ? 0
           : value.type == TYPE_DECIMAL ? decimal_to_double(value.decimal)
           : value.type == TYPE_FLOAT   ? value.real
                                        : (double)value.integer;
}

static bool compare_parents(const Rollup *rollup, const Column *sums, ParentVotes *parents, Error *error) {
    const Cells *cells = &rollup->cells;
    const Graph *upward = &cells->upward;
    Below *belows = NEW(rollup->run->scratch, Below, upward->node_count, error);
    size_t work = 0;
    for (uint32_t cell = upward->node_count; cell-- > 0;) {
        if (!belows || !graph_tick(rollup->run->task, &work, upward, cell, error))
            return false;
        double own = amount_at(sums, cell);
        Below below = belows[cell];
        bool is_subtotal = own != 0 && below.count && count_parent(parents, cell, own, below);
        double stated = own != 0 ? own : below.stated;
        double total = is_subtotal ? own : own + below.total;
        uint32_t count = own != 0 ? 1 : below.count;
        for (uint32_t edge = upward->starts[cell]; edge < upward->starts[cell + 1]; edge++) {
            double weight = cells->weights ? decimal_to_double(cells->weights[upward->labels[edge]]) : 1;
            Below *above = &belows[upward->targets[edge]];
            above->stated += weight * stated;
            above->total += weight * total;
            above->count = above->count + count > 2 ? 2 : above->count + count;
        }
    }
    arena_release(rollup->run->scratch, belows);
    return true;
}

static bool read_own_sums(const Rollup *rollup, const Measure *measure, Accumulator *own, Column *out,
                          Error *error) {
    if (own)
        return accumulator_read(own, out, error);
    own = accumulator_start(rollup->run, measure, rollup->cells.upward.node_count, error);
    return own && accumulator_add(own, NULL, rollup->cells.of_facts, rollup->facts->row_count, error) &&
           accumulator_finish(own, out, error);
}

void rollup_refuse_subtotals(const Measure *measure, uint64_t equal, uint64_t parents, Text id,
                             Error *error) {
    error_set(error, ERROR_COUNTED_TWICE,
              "the measure \"%s\" would add subtotals: at %" PRIu64 " of %" PRIu64
              " parents, such as \"%.*s\", their own facts "
              "equal the total below them",
              measure->name, equal, parents, TEXT_ARG(id));
    error_hint(error,
               "Set \"facts_at\" to \"leaves\" to leave the parents' facts out, or to \"all\" to add them.");
}

bool rollup_check_subtotals(const Rollup *rollup, const Measure *measure, Accumulator *own, Column declared,
                            Error *error) {
    StepRun *run = rollup->run;
    const Cells *cells = &rollup->cells;
    ParentVotes parents = {0};
    if (!rollup->settings->checks_double_counts || measure->aggregate != AGGREGATE_SUM)
        return true;
    if (!read_own_sums(rollup, measure, own, &declared, error) ||
        !compare_parents(rollup, &declared, &parents, error))
        return false;
    arena_release(run->arena, declared.values);
    arena_release(run->arena, declared.nulls);
    if (!parents.is_beyond_chance || parents.equal_count * 2 <= parents.count)
        return true;
    size_t fact = 0;
    while (cells->of_facts[fact] != parents.cell || !adds_to_measure(measure, fact))
        fact++;
    Text id = rollup->expansion->ids.texts[cells->nodes ? cells->nodes[parents.cell] : parents.cell];
    rollup_refuse_subtotals(measure, parents.equal_count, parents.count, id, error);
    table_locate(run->task, rollup->facts, fact, NULL, error);
    return false;
}
