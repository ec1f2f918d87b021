#include "sql/rollup/rollup.h"

#include "sql/expressions/decimals.h"
#include "sql/expressions/values.h"
#include "steps/core/option.h"
#include "steps/expand/expand.h"

#include <inttypes.h>

static bool check_options(const Step *step, Dialect dialect, Error *error) {
    const json_t *hierarchy = step->inputs[INPUT_HIERARCHY].step->spec;
    if (dialect == DIALECT_POSTGRES)
        return sql_refuse_option(step, "op", dialect, "the op \"rollup\"", error);
    if (json_object_get(step->spec, "at"))
        return sql_refuse_option(step, "at", dialect, "a roll-up over a dated hierarchy", error);
    if (json_is_array(json_object_get(step->spec, "node")))
        return sql_refuse_option(step, "node", dialect, "an id of several columns", error);
    if (strcmp(option_text(step->spec, "shared", ""), "longest") == 0)
        return sql_refuse_option(step, "shared", dialect, "the longest route", error);
    return strcmp(option_text(hierarchy, "loops", ""), "solve") != 0 ||
           sql_refuse_option(step, "hierarchy", dialect, "a roll-up over solved loops", error);
}

/* ---- Each node's own facts ---- */

static bool is_mergeable(const Measure *measure, SqlValue of) {
    Aggregate aggregate = measure->aggregate;
    if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX)
        return !of.spelling && !of.places;
    return aggregate == AGGREGATE_SUM || aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_COUNT ||
           aggregate == AGGREGATE_COUNT_ALL;
}

/* An integer is grouped as it is, and spelled only afterwards. */
static SqlValue fact_id(const RollupInSql *rollup, SqlValue id) {
    Sql *sql = rollup->sql;
    if (id.type == TYPE_INTEGER && !id.spelling)
        return id;
    const char *text = sql_spelling(sql, id);
    if (id.type == TYPE_DECIMAL && rollup->hierarchy->has_whole_ids)
        text = sql_format(sql, "regexp_replace(%s, " WHOLE_FLOAT ", '$1')", text);
    return (SqlValue){text, TYPE_TEXT};
}

static bool list_keys(RollupInSql *rollup, const SqlRelation *input, Error *error) {
    Sql *sql = rollup->sql;
    const RollupSettings *settings = rollup->settings;
    InputColumns *keys = &rollup->keys;
    SqlRelation wider = sql_draft(sql, input->column_count + 1);
    if (!(keys->items = SQL_NEW(sql, InputColumn, 1 + rollup->expand->by.count + settings->by.count)))
        return sql_check(sql, error);
    memcpy(wider.columns, input->columns, input->column_count * sizeof(SqlValue));
    wider.columns[input->column_count] = fact_id(rollup, input->columns[settings->node_parts.items->column]);
    rollup->facts = *input;
    rollup->facts.columns = wider.columns;
    rollup->facts.column_count = wider.column_count;
    rollup->facts = sql_select(sql, &rollup->facts, "FROM %s", input->from);
    keys->items[keys->count++].column = input->column_count;
    for (size_t i = 0; i < rollup->expand->by.count; i++)
        if (settings->partition_columns[i] != NO_COLUMN)
            keys->items[keys->count++].column = settings->partition_columns[i];
    rollup->matched_keys = keys->count;
    for (size_t i = 0; i < settings->by.count; i++)
        if (!lists_column(keys, settings->by.items[i].column))
            keys->items[keys->count++] = settings->by.items[i];
    return sql_blame(sql, rollup->run->step, error, "node");
}

static const Column *key_schema(const RollupInSql *rollup, size_t key) {
    static const Column ID = {"node", TYPE_TEXT};
    return key ? &rollup->run->inputs[INPUT_FACTS].table->columns[rollup->keys.items[key].column] : &ID;
}

static void total_own_measure(Totals *totals, const Measure *measure, SqlValue of, SqlValue parts[2]) {
    Column schema = measure_schema(measure);
    parts[0] = parts[1] = (SqlValue){totals_add(totals, "0"), TYPE_INTEGER};
    if (!is_mergeable(measure, of))
        return;
    if (measure->aggregate != AGGREGATE_MEAN) {
        parts[0] = sql_aggregate(totals, measure, of, &schema);
        return;
    }
    of = sql_cast_column(totals->sql, of, &(Column){.is_blank = schema.is_blank},
                         of.type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DECIMAL);
    parts[0] = sql_aggregate(totals, &(Measure){.aggregate = AGGREGATE_SUM}, of, &schema);
    parts[1].sql = totals_add(totals, "count(%s)", of.sql);
}

/* Trino takes as long over the least of a constant as over all else in a sum, so it is spared that. */
static const char *first_origin(const RollupInSql *rollup, Totals *totals, const SqlRelation *facts) {
    const Step *source = rollup->run->step->inputs[INPUT_FACTS].step;
    while (source->is_compiled && source->input_count == 1)
        source = source->inputs->step;
    if (source->is_compiled && !source->input_count)
        return totals_add(totals, "bigint '%" PRId64 "'", rollup->sql->ports[source->index][0]->sole_origin);
    return totals_add(totals, "min(%s)", sql_origin(facts));
}

static bool total_own_facts(RollupInSql *rollup, const Measured *rows, Error *error) {
    Sql *sql = rollup->sql;
    const Measures *measures = &rollup->settings->measures;
    Totals totals = totals_start(sql, rows->order);
    SqlRelation draft = sql_draft(sql, rollup->keys.count + 2 * measures->count);
    Buffer keys = buffer_make(sql->arena), list = buffer_make(sql->arena), more = buffer_make(sql->arena);
    if (!sql_check(sql, error))
        return false;
    bool needs_places = false;
    for (size_t i = 0; i < rollup->keys.count; i++) {
        draft.columns[i] = sql_group_by(&totals, rows->relation.columns[i], key_schema(rollup, i), &keys);
        needs_places |= draft.columns[i].spelling || draft.columns[i].places;
    }
    for (size_t i = 0; i < measures->count; i++) {
        SqlValue of = rows->relation.columns[rollup->keys.count + i];
        total_own_measure(&totals, &measures->items[i], of, &draft.columns[rollup->keys.count + 2 * i]);
        bool skips_zeros = measures->items[i].aggregate == AGGREGATE_SUM && type_is_number(of.type);
        if (rollup_shares_source(rollup->run))
            buffer_format(&more, ", %s AS adding%zu",
                          totals_add(&totals, skips_zeros ? "count_if(%s <> 0)" : "count(%s)", of.sql),
                          i + 1);
    }
    buffer_format(&more, ", %s AS facts", totals_add(&totals, rollup->is_uncounted ? "1" : "count(*)"));
    buffer_format(&more, ", %s AS first_origin", first_origin(rollup, &totals, &rows->relation));
    buffer_format(&more, ", %s AS place", needs_places ? totals_add(&totals, "min(place)") : "0");
    rollup->own = sql_add_select_list(sql, &draft, &list);
    SqlTable table;
    if (!sql_create(sql, &table, error, "SELECT %s%s FROM (SELECT %s FROM %s GROUP BY %s)",
                    sql_finish(sql, &list), sql_finish(sql, &more), sql_finish(sql, &totals.list),
                    rows->relation.from, sql_finish(sql, &keys)))
        return false;
    rollup->own.from = table.name;
    rollup->own.rows = table.rows;
    return true;
}

const char *rollup_match_condition(const RollupInSql *rollup, const SqlRelation *rows, bool are_own) {
    Sql *sql = rollup->sql;
    const BoundStep *expand = rollup->run->bound->inputs[INPUT_HIERARCHY].step;
    const SqlRelation *nodes = &rollup->hierarchy->nodes;
    Buffer on = buffer_make(sql->arena);
    if (sql->failure.code)
        return "NULL";
    SqlValue id = sql_value_through(sql, rows->columns[are_own ? 0 : rollup->keys.items->column], "facts.@");
    if (rollup->hierarchy->has_number_keys && id.type == TYPE_INTEGER)
        buffer_format(&on, "nodes.node = %s", id.sql);
    else
        buffer_format(&on, "nodes.%s = %s", nodes->columns->sql, sql_spelling(sql, id));
    for (size_t i = 0, key = 1; i < rollup->expand->by.count; i++) {
        size_t column = rollup->settings->partition_columns[i];
        if (column == NO_COLUMN)
            continue;
        const char *matches[2];
        sql_align_keys(
            sql,
            (SqlValue[]){sql_value_through(sql, rows->columns[are_own ? key : column], "facts.@"),
                         sql_value_through(sql, nodes->columns[i + 1], "nodes.@")},
            (const Column *[]){key_schema(rollup, key),
                               &expand->inputs->schema->columns[rollup->expand->by.items[i].column]},
            true, matches);
        buffer_format(&on, " AND %s = %s", matches[0], matches[1]);
        key++;
    }
    return sql_finish(sql, &on);
}

/* ---- The totals ---- */

static SqlValue weigh(Sql *sql, SqlValue amount, SqlValue weight) {
    if (amount.type == TYPE_FLOAT)
        return (SqlValue){SQL_APPLY(sql, "(@1 * @2)", amount.sql, sql_cast(sql, weight, TYPE_FLOAT).sql),
                          TYPE_FLOAT};
    SqlValue product = decimal_weigh(sql, sql_cast(sql, amount, TYPE_DECIMAL), weight);
    product.places = weight.scale ? NULL : amount.places;
    return product;
}

/* `parts` has the facts' values, or what `own` has. */
static SqlValue total_measure(Totals *totals, const Measure *measure, const SqlValue *parts, bool merges,
                              SqlValue weight, Type type) {
    Sql *sql = totals->sql;
    Column schema = measure_schema(measure);
    Measure sum = {.aggregate = AGGREGATE_SUM};
    if (measure->aggregate == AGGREGATE_SUM && weight.sql && type_is_number(parts->type)) {
        SqlValue total = sql_aggregate(totals, &sum, weigh(sql, *parts, weight), &schema);
        return sql_cast(
            sql, total.type == TYPE_DECIMAL && weight.scale ? decimal_show_weight(sql, total) : total, type);
    }
    if (merges && measure->aggregate == AGGREGATE_MEAN)
        return sql_mean(sql, sql_aggregate(totals, &sum, *parts, &schema),
                        totals_add(totals, "sum(%s)", parts[1].sql));
    bool counts = measure->aggregate >= AGGREGATE_COUNT && measure->aggregate <= AGGREGATE_COUNT_DISTINCT;
    SqlValue total = sql_aggregate(totals, counts && merges ? &sum : measure, *parts, &schema);
    if (counts)
        total.sql = SQL_APPLY(sql, "coalesce(@1, 0)", total.sql);
    return total;
}

/* Gives the rows, each with one of its ancestors in `ancestor`, and that pair's `distance` and `weight`. */
static const char *climb(const RollupInSql *rollup, const SqlRelation *rows, SqlValue *weight, Error *error) {
    Sql *sql = rollup->sql;
    const SqlHierarchy *hierarchy = rollup->hierarchy;
    bool is_weighted =
        rollup->settings->sums == SHARED_PER_ROUTE && (rollup->expand->weight || !hierarchy->jumps.is_forest);
    const char *counted = rollup->settings->counts_leaves_only ? "is_leaf" : "NOT is_excluded";
    if (hierarchy->routes && !is_weighted) {
        *weight = (SqlValue){0};
        return sql_define(
            sql,
            "SELECT facts.*, nodes.is_leaf, node AS start, ancestor, steps - 1 AS distance FROM %s AS facts"
            " JOIN %s AS nodes ON %s CROSS JOIN UNNEST(node || route) WITH ORDINALITY AS up(ancestor, steps)"
            " WHERE %s",
            rows->from, hierarchy->nodes.from, rollup_match_condition(rollup, rows, true), counted);
    }
    Reach pairs;
    if (!hierarchy_pairs(sql, rollup->hierarchy, is_weighted,
                         sql_format(sql,
                                    "SELECT DISTINCT node, node, 0 FROM %s AS facts JOIN %s AS nodes ON %s",
                                    rollup->own.from, hierarchy->nodes.from,
                                    rollup_match_condition(rollup, &rollup->own, true)),
                         &pairs, error))
        return NULL;
    *weight = pairs.weight;
    return sql_define(sql,
                      "SELECT facts.*, nodes.is_leaf, start, pairs.node AS ancestor, distance%s"
                      " FROM %s AS facts JOIN %s AS nodes ON %s JOIN %s AS pairs ON start = nodes.node"
                      " WHERE %s",
                      is_weighted ? ", weight" : "", rows->from, hierarchy->nodes.from,
                      rollup_match_condition(rollup, rows, true), pairs.from, counted);
}

static bool may_add_subtotals(const RollupInSql *rollup, const FactMatch *match, size_t index, Type type) {
    return rollup->settings->checks_double_counts && match->may_have_subtotals &&
           rollup->settings->measures.items[index].aggregate == AGGREGATE_SUM && type_is_number(type) &&
           !(match->is_cleared && match->is_cleared[index]);
}

static bool give_result(const RollupInSql *rollup, const Measured *facts, bool merges, const FactMatch *match,
                        Error *error) {
    Sql *sql = rollup->sql;
    const RollupSettings *settings = rollup->settings;
    const SqlRelation *rows = merges ? &rollup->own : &facts->relation, *nodes = &rollup->hierarchy->nodes;
    SqlValue weight;
    const char *climbed = climb(rollup, rows, &weight, error);
    SqlRelation draft = sql_draft(sql, settings->first_measure + settings->measures.count);
    bool has_suspects = false;
    if (!climbed || !sql_check(sql, error))
        return false;
    Totals totals = totals_start(sql, "place");
    Buffer keys = buffer_make(sql->arena);
    buffer_add_string(&totals.list, "ancestor");
    buffer_add_string(&keys, "ancestor");
    memcpy(draft.columns, nodes->columns, nodes->column_count * sizeof(SqlValue));
    for (size_t key = rollup->matched_keys; key < rollup->keys.count; key++)
        draft.columns[nodes->column_count + key - rollup->matched_keys] =
            sql_group_by(&totals, rows->columns[key], key_schema(rollup, key), &keys);
    const SqlValue *parts = &rows->columns[rollup->keys.count];
    size_t stride = merges ? 2 : 1;
    for (size_t i = 0; i < settings->measures.count; i++) {
        size_t column = settings->first_measure + i;
        draft.columns[column] =
            total_measure(&totals, &settings->measures.items[i], &parts[stride * i], merges, weight,
                          rollup->run->bound->ports->schema.columns[column].type);
        if (!may_add_subtotals(rollup, match, i, parts[stride * i].type))
            continue;
        has_suspects = true;
        subtotals_gather(&totals, i, parts[stride * i].sql, weight.sql ? "CAST(weight AS double)" : "1");
    }
    const char *query = sql_format(sql, "SELECT %s FROM %s GROUP BY %s", sql_finish(sql, &totals.list),
                                   climbed, sql_finish(sql, &keys));
    SqlTable cells = {sql_define(sql, "%s", query)};
    if (!sql_blame(sql, rollup->run->step, error, "measures") ||
        (has_suspects && !sql_create(sql, &cells, error, "%s", query)))
        return false;
    for (size_t i = 0; i < settings->measures.count; i++)
        if (may_add_subtotals(rollup, match, i, parts[stride * i].type) &&
            !subtotals_check(rollup, i, cells.name, error))
            return false;
    for (size_t i = 0; i < nodes->order_count; i++)
        sql_add_key(sql, &draft, nodes->order[i]);
    draft.is_order_total = nodes->is_order_total && !settings->by.count;
    return sql_give(sql, rollup->run, PORT_TOTALS,
                    sql_select(sql, &draft, "FROM %s %s JOIN %s ON ancestor = node WHERE NOT is_excluded",
                               nodes->from, settings->by.count ? "INNER" : "LEFT", cells.name),
                    error);
}

static bool give_unmatched(const RollupInSql *rollup, Error *error) {
    Sql *sql = rollup->sql;
    SqlRelation draft = sql_through(sql, &rollup->facts, "facts.@");
    draft.column_count -= draft.column_count > 0;
    return sql_give(
        sql, rollup->run, PORT_UNMATCHED,
        sql_select(sql, &draft,
                   "FROM %s AS facts LEFT JOIN %s AS nodes ON %s AND NOT is_excluded WHERE node IS NULL",
                   rollup->facts.from, rollup->hierarchy->nodes.from,
                   rollup_match_condition(rollup, &rollup->facts, false)),
        error);
}

/* A second look at the facts must find the same rows. */
static bool read_facts(RollupInSql *rollup, bool are_read_again, Measured *rows, bool *merges, Error *error) {
    const Measures *measures = &rollup->settings->measures;
    const SqlRelation *input =
        (are_read_again ? sql_settled_input : sql_input)(rollup->sql, rollup->run, INPUT_FACTS, error);
    rollup->keys = (InputColumns){0};
    if (!input || !list_keys(rollup, input, error) ||
        !sql_measure_rows(rollup->sql, rollup->run, &rollup->facts, &rollup->keys, measures, rows, error))
        return false;
    *merges = true;
    for (size_t i = 0; i < measures->count; i++)
        *merges &= is_mergeable(&measures->items[i], rows->relation.columns[rollup->keys.count + i]);
    return *merges || are_read_again || read_facts(rollup, true, rows, merges, error);
}

/* Counting each node's facts would add about a tenth to their scan. Where their total is known and one
 * without a node fails the job, they are counted only for that error's sake. */
static bool total_and_match(RollupInSql *rollup, const Measured *facts, FactMatch *match, Error *error) {
    rollup->is_uncounted = rollup->facts.rows != ROW_COUNT_UNKNOWN && rollup->settings->refuses_unmatched &&
                           !rollup->hierarchy->has_excluded;
    for (;; rollup->is_uncounted = false) {
        if (!total_own_facts(rollup, facts, error) || !rollup_match_facts(rollup, match, error))
            return false;
        if (!rollup->is_uncounted || !match->unmatched.count)
            return true;
    }
}

static bool compile_rollup(Sql *sql, StepRun *run, Error *error) {
    const RollupSettings *settings = run->bound->details;
    RollupInSql *rollup =
        &(RollupInSql){sql, run, settings, run->bound->inputs[INPUT_HIERARCHY].step->details,
                       sql_hierarchy(sql, run, INPUT_HIERARCHY, error)};
    Measured facts;
    FactMatch match;
    bool merges;
    json_object_set_new(run->summary, "shared", json_string(SHARING_RULES[settings->shared]));
    if (!rollup->hierarchy)
        return false;
    if (settings->sums == SHARED_PER_ROUTE && !hierarchy_allow_routes(rollup->hierarchy, error))
        return blame_option(run->step, "shared", error);
    if (!read_facts(rollup, run->ports[PORT_UNMATCHED].is_wanted, &facts, &merges, error) ||
        !total_and_match(rollup, &facts, &match, error) || !rollup_check_facts(rollup, &match, error))
        return false;
    return give_unmatched(rollup, error) &&
           (!run->ports[PORT_TOTALS].is_wanted || give_result(rollup, &facts, merges, &match, error));
}

const StepCompiler ROLLUP_COMPILER = {"rollup", check_options, .compile = compile_rollup};
