/* The SELECT by which an ordinary job reads a table. */
#include "trino/statements.h"
#include "trino/tables.h"
#include "trino/types.h"

static const char *const OPERATORS[] = {[PREDICATE_AND] = " AND ",
                                        [PREDICATE_OR] = " OR ",
                                        [PREDICATE_IS_NULL] = " IS NULL",
                                        [PREDICATE_EQUAL] = " = ",
                                        [PREDICATE_NOT_EQUAL] = " <> ",
                                        [PREDICATE_LESS] = " < ",
                                        [PREDICATE_LESS_OR_EQUAL] = " <= ",
                                        [PREDICATE_GREATER] = " > ",
                                        [PREDICATE_GREATER_OR_EQUAL] = " >= ",
                                        [PREDICATE_IN] = " IN ",
                                        [PREDICATE_LIKE] = " LIKE "};

/* Trino has other rules for NaN and for a backslash in a pattern, and compares decimals within 38 digits. */
static bool can_send(const Table *table, const Predicate *test) {
    const ColumnInSql *column = &table->catalog->columns[test->column];
    int whole_digits =
        table->columns[test->column].type == TYPE_INTEGER ? 19 : column->precision - column->scale;
    for (const Value *value = test->values; value < test->values + test->value_count; value++) {
        if (value->type == TYPE_FLOAT ||
            (test->kind == PREDICATE_LIKE && text_find(value->text, TEXT("\\")) != SIZE_MAX))
            return false;
        if (value->type == TYPE_DECIMAL &&
            ((value->decimal.scale > column->scale &&
              whole_digits + value->decimal.scale > DECIMAL_MAX_DIGITS) ||
             !decimal_fits(value->decimal, DECIMAL_MAX_DIGITS - column->scale)))
            return false;
    }
    return true;
}

static void add_test(Buffer *sql, const Table *table, const Predicate *test) {
    buffer_format(sql, "%s%s", table->catalog->columns[test->column].sql, OPERATORS[test->kind]);
    for (size_t i = 0; i < test->value_count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        Type type = test->values[i].type;
        buffer_format(sql, "%s%s ", i ? ", " : "(",
                      type == TYPE_TEXT      ? "varchar"
                      : type == TYPE_INTEGER ? "bigint"
                                             : TYPE_NAMES[type]);
        trino_add_string(sql, value_format(test->values[i], scratch));
    }
    buffer_add_string(sql, test->value_count ? ")" : "");
}

/* A test that cannot be sent gets whichever answer keeps the row, since each row is tested again. */
static void add_predicate(Buffer *sql, const Table *table, const Predicate *predicate, bool is_negated) {
    bool negates = predicate->kind == PREDICATE_NOT;
    buffer_add_string(sql, negates ? "(NOT " : "(");
    if (!predicate->operand_count && can_send(table, predicate))
        add_test(sql, table, predicate);
    else if (!predicate->operand_count)
        buffer_add_string(sql, is_negated ? "false" : "true");
    for (size_t i = 0; i < predicate->operand_count; i++) {
        buffer_add_string(sql, i ? OPERATORS[predicate->kind] : "");
        add_predicate(sql, table, &predicate->operands[i], is_negated != negates);
    }
    buffer_add_byte(sql, ')');
}

bool trino_read(Trino *trino, const TableQuery *query, Arena *arena, Table *out, Error *error) {
    const Table *table = query->described;
    Buffer sql = buffer_make(arena);
    for (size_t i = 0; i < query->column_count; i++)
        buffer_format(&sql, "%s%s", i ? ", " : "SELECT ", table->catalog->columns[query->columns[i]].sql);
    buffer_format(&sql, "%s FROM %s", query->column_count ? "" : "SELECT 1", table->catalog->from);
    if (query->predicate) {
        buffer_add_string(&sql, " WHERE ");
        add_predicate(&sql, table, query->predicate, false);
    }
    for (size_t i = 0; i < query->column_count; i++)
        buffer_format(&sql, "%s%zu", i ? ", " : " ORDER BY ", i + 1);
    if (!buffer_check(&sql, error) || !trino_query(trino, buffer_string(&sql), arena, out, error))
        return false;
    for (size_t i = 0; i < query->column_count; i++)
        out->columns[i].name = table->columns[query->columns[i]].name;
    return true;
}
