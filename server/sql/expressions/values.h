/* Single values as SQL: constants, casts, text and comparisons, each with the daemon's meaning. */
#pragma once

#include "sql/core/relation.h"

SqlValue sql_constant(Sql *sql, Value value);

static inline SqlValue sql_null(Sql *sql, Type type) {
    return sql_constant(sql, (Value){type, .is_null = true});
}

static inline const char *sql_text(Sql *sql, const char *text) {
    return sql_constant(sql, (Value){TYPE_TEXT, .text = text_of(text)}).sql;
}

/* As value_cast, or value_format for text. The value's spelling has no say, and is lost. */
SqlValue sql_cast(Sql *sql, SqlValue value, Type type);

/* As column_cast, for a value of that column. */
SqlValue sql_cast_column(Sql *sql, SqlValue value, const Column *column, Type type);

/* As column_spelling, but null for a null. */
const char *sql_spelling(Sql *sql, SqlValue value);

/* The text, trimmed. The statement fails if it is no number. */
const char *sql_number_text(Sql *sql, const char *text);

/* As text_trim. */
const char *sql_trim(Sql *sql, const char *text);

/* What a column's rows are grouped by: see keys_group. */
const char *sql_group_key(Sql *sql, SqlValue value, const Column *column);

/* As keys_align: expressions that are equal just when the two keys match. */
void sql_align_keys(Sql *sql, const SqlValue values[2], const Column *const columns[2], bool nulls_match,
                    const char *out[2]);

/* Gives values of one type one precision and scale. Afterwards all or none of them have `places`, and
 * likewise a `spelling`, so that a UNION or a CASE can choose among them. */
void sql_unify(Sql *sql, SqlValue *values, size_t count);

/* A value of `column`, which may be NULL, as a part of a stack of that type: see stack_columns. */
SqlValue sql_widen(Sql *sql, SqlValue value, const Column *column, Type type);

/* The first value whose condition is true, else the last, which has none. */
SqlValue sql_choose(Sql *sql, const char *const *conditions, SqlValue *values, size_t count);

/* `operator` is one of SQL's six, and both values have one type. */
const char *sql_compare(Sql *sql, SqlValue left, const char *operator, SqlValue right);

/* Makes a statement fail on a date or timestamp outside the years 1 to 9999. */
const char *sql_within_years(Sql *sql, const char *moment);
