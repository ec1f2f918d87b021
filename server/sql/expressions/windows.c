/* The daemon keeps peers in the input's order, and SQL in none. So wherever their order matters, the input's
 * own is added to the window's. */
#include "sql/expressions/windows.h"

#include "expr/node.h"
#include "expr/windows/window.h"
#include "sql/expressions/expressions.h"

#include <inttypes.h>

/* The lists of a window's clause. The first two may be empty. */
typedef struct {
    const char *partition;
    const char *order;
    const char *peers; /* the keys of both, as one partition */
    const char *ties;
} WindowKeys;

static WindowKeys list_keys(Sql *sql, const WindowCall *call, const SqlRelation *input) {
    const Window *window = call->window;
    Buffer partition = buffer_make(sql->arena), order = buffer_make(sql->arena),
           peers = buffer_make(sql->arena);
    for (size_t i = 0; i < window->partition_count + window->order_count; i++) {
        const Expr *operand = call->operands[window->argument_count + i];
        SqlValue value = sql_expression(sql, operand, input);
        Column schema = expr_schema(operand);
        schema.is_spelled &= !operand->is_term;
        if (i < window->partition_count) {
            value.sql = sql_group_key(sql, value, &schema);
            sql_list(&partition, ", ", "%s", value.sql);
        } else {
            SqlKey key = sql_key(value);
            key.is_descending = window->directions[i - window->partition_count].is_descending;
            key.nulls_first = window->directions[i - window->partition_count].nulls_first;
            sql_list(&order, ", ", "%s", sql_keys(sql, &key, 1));
        }
        sql_list(&peers, ", ", "%s", value.sql);
    }
    return (WindowKeys){sql_finish(sql, &partition), sql_finish(sql, &order), sql_finish(sql, &peers),
                        sql_total_order(sql, input)};
}

static const char *clause(Sql *sql, const char *partition, const char *order, const char *ties,
                          const char *frame) {
    return sql_format(sql, " OVER (%s%s%s%s%s%s%s)", *partition ? "PARTITION BY " : "", partition,
                      *order || *ties ? " ORDER BY " : "", order, *order && *ties ? ", " : "", ties, frame);
}

static const char *frame_of(Sql *sql, const WindowCall *call) {
    static const char *const BOUNDS[] = {"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING",
                                         "UNBOUNDED FOLLOWING"};
    const char *bounds[FRAME_BOUNDS];
    for (int i = FRAME_START; i < FRAME_BOUNDS; i++) {
        BoundKind kind = call->window->bounds[i];
        bool has_offset = kind == BOUND_PRECEDING || kind == BOUND_FOLLOWING;
        bounds[i] = has_offset
                        ? sql_format(sql, "%" PRId64 " %s", (int64_t)imaxabs(call->offsets[i]), BOUNDS[kind])
                        : BOUNDS[kind];
    }
    return sql_format(sql, " %s BETWEEN %s AND %s", call->window->counts_rows ? "ROWS" : "RANGE",
                      bounds[FRAME_START], bounds[FRAME_END]);
}

/* Trino takes no offset that is negative or null. */
static SqlValue shift(Totals *totals, const WindowCall *call, SqlValue value, const SqlRelation *input) {
    Sql *sql = totals->sql;
    bool is_lag = call->window->function == WINDOW_LAG;
    if (call->window->argument_count == 1)
        return totals_add_value(totals, is_lag ? "lag(@)" : "lead(@)", value);
    const char *offset = sql_expression(sql, call->operands[1], input).sql;
    const char *rows = SQL_APPLY(sql, "CAST(least(abs(coalesce(@1, 0)), 2000000000) AS integer)", offset);
    const char *conditions[] = {sql_format(sql, "%s >= 0", offset), sql_format(sql, "%s < 0", offset)};
    SqlValue values[] = {value, value, sql_null(sql, value.type)};
    for (size_t i = 0; i < 2; i++) {
        for (size_t part = 0; part < VALUE_PARTS; part++)
            if (*value_part(&values[i], part))
                *value_part(&values[i], part) = totals_add(
                    totals, "%s(%s, %s)", is_lag == !i ? "lag" : "lead", *value_part(&values[i], part), rows);
    }
    return sql_choose(sql, conditions, values, COUNT_OF(values));
}

/* Under RANGE, the frame's end is that of the partition or of the row's peers. */
static SqlValue take_end(Totals *totals, const WindowCall *call, SqlValue value, WindowKeys keys) {
    static const char ALL_ROWS[] = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
    Sql *sql = totals->sql;
    const Window *window = call->window;
    bool is_last = window->function == WINDOW_LAST_VALUE;
    bool is_of_peers = !window->counts_rows && window->bounds[is_last] == BOUND_CURRENT_ROW;
    totals->over = is_of_peers ? clause(sql, keys.peers, "", keys.ties, ALL_ROWS)
                               : clause(sql, keys.partition, keys.order, keys.ties,
                                        window->counts_rows ? frame_of(sql, call) : ALL_ROWS);
    return totals_add_value(totals, is_last ? "last_value(@)" : "first_value(@)", value);
}

static SqlValue compile_call(Totals *totals, const WindowCall *call, const SqlRelation *input) {
    static const char *const RANKS[] = {"row_number", "rank", "dense_rank"};
    static const Aggregate AGGREGATES[] = {[WINDOW_MIN] = AGGREGATE_MIN,
                                           [WINDOW_MAX] = AGGREGATE_MAX,
                                           [WINDOW_SUM] = AGGREGATE_SUM,
                                           [WINDOW_AVG] = AGGREGATE_MEAN,
                                           [WINDOW_COUNT] = AGGREGATE_COUNT};
    Sql *sql = totals->sql;
    const Window *window = call->window;
    WindowFunction function = window->function;
    WindowKeys keys = list_keys(sql, call, input);
    bool orders_peers = function == WINDOW_ROW_NUMBER || window_shifts(function) ||
                        (window_aggregates(function) && window->counts_rows);
    totals->over = clause(sql, keys.partition, keys.order, orders_peers ? keys.ties : "",
                          window_aggregates(function) ? frame_of(sql, call) : "");
    if (window_ranks(function))
        return (SqlValue){totals_add(totals, "%s()", RANKS[function]), TYPE_INTEGER};
    SqlValue value = sql_expression(sql, call->operands[0], input);
    Column schema = expr_schema(call->operands[0]);
    if (call->operands[0]->is_term)
        value.spelling = NULL;
    if (window_aggregates(function))
        return sql_aggregate(totals, &(Measure){.aggregate = AGGREGATES[function]}, value, &schema);
    return window_shifts(function) ? shift(totals, call, value, input) : take_end(totals, call, value, keys);
}

SqlValue sql_windowed(Totals *totals, const Expr *expr, const SqlRelation *input) {
    Sql *sql = totals->sql;
    SqlRelation sides[] = {*input, sql_draft(sql, expr->windows ? expr->windows->results.column_count : 0)};
    for (size_t i = 0; expr->windows && i < sides[1].column_count; i++)
        sides[1].columns[i] = compile_call(totals, &expr->windows->items[i], input);
    return sql_expression(sql, expr, sides);
}
