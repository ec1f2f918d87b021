#include "sql/steps/measures.h"

#include "sql/expressions/expressions.h"

/* The rows' order is that of the input's columns, so those stay as its keys. Trino works out `place` only if
 * something reads it. */
bool sql_measure_rows(Sql *sql, const StepRun *run, const SqlRelation *input, const InputColumns *keys,
                      const Measures *measures, Measured *out, Error *error) {
    SqlRelation draft = sql_order_by_columns(sql, input),
                values = sql_draft(sql, keys->count + measures->count);
    for (size_t i = 0; i < values.column_count; i++) {
        const Expr *of = i < keys->count ? NULL : measures->items[i - keys->count].of;
        values.columns[i] = i < keys->count ? input->columns[keys->items[i].column]
                            : of            ? sql_expression(sql, of, input)
                                            : (SqlValue){"true", TYPE_BOOLEAN};
        if (of && !sql_blame(sql, run->step, error, "measures/%zu/of", i - keys->count))
            return false;
    }
    draft.columns = values.columns;
    draft.column_count = values.column_count;
    out->relation = sql_select(sql, &draft, "FROM %s", input->from);
    out->order = sql_either(sql, "place", sql_total_order(sql, &out->relation));
    if (sql->trino || sql_order_lasts(sql, input))
        out->relation = sql_extend(sql, out->relation, "%s AS place", sql_place(sql, &out->relation));
    return sql_check(sql, error);
}

/* Where a group's rows may spell its key in several ways, the first row's way is taken. */
SqlValue sql_group_by(Totals *totals, SqlValue key, const Column *column, Buffer *keys) {
    Sql *sql = totals->sql;
    bool is_by_spelling = sql_group_key(sql, key, column) != key.sql;
    for (size_t i = 0; i < VALUE_PARTS; i++) {
        const char **string = value_part(&key, i);
        if (*string && (!i || is_by_spelling)) {
            sql_list(keys, ", ", "%s", *string);
            *string = totals_add(totals, "%s", *string);
        } else if (*string) {
            *string = totals_add(totals, "min_by(%s, %s)", *string, totals->order);
        }
    }
    return key;
}
