#include "sql/core/relation.h"

#include "trino/types.h"

SqlRelation sql_draft(Sql *sql, size_t count) {
    SqlValue *columns = SQL_NEW(sql, SqlValue, count);
    return (SqlRelation){"NULL", columns, columns ? count : 0, .rows = ROW_COUNT_UNKNOWN};
}

static const char *fill_if_set(Sql *sql, const char *pattern, const char *text) {
    return text ? sql_fill(sql, pattern, text) : NULL;
}

SqlValue sql_value_through(Sql *sql, SqlValue value, const char *pattern) {
    value.sql = sql_fill(sql, pattern, value.sql);
    value.spelling = fill_if_set(sql, pattern, value.spelling);
    value.places = fill_if_set(sql, pattern, value.places);
    return value;
}

void sql_add_key(Sql *sql, SqlRelation *draft, SqlKey key) {
    SqlKey *keys = SQL_NEW(sql, SqlKey, draft->order_count + 1);
    if (!keys)
        return;
    for (size_t i = 0; i < draft->order_count; i++)
        keys[i] = draft->order[i];
    keys[draft->order_count++] = key;
    draft->order = keys;
}

SqlRelation sql_through(Sql *sql, const SqlRelation *relation, const char *pattern) {
    SqlRelation draft = sql_draft(sql, relation->column_count);
    for (size_t i = 0; i < draft.column_count; i++)
        draft.columns[i] = sql_value_through(sql, relation->columns[i], pattern);
    for (size_t i = 0; i < relation->order_count; i++) {
        SqlKey key = relation->order[i];
        key.sql = sql_fill(sql, pattern, key.sql);
        sql_add_key(sql, &draft, key);
    }
    draft.is_order_total = relation->is_order_total;
    draft.origin = fill_if_set(sql, pattern, relation->origin);
    return draft;
}

/* Gives the name. */
static const char *select_as(Sql *sql, Buffer *list, const char *expression, const char *stem,
                             size_t number) {
    if (!expression)
        return NULL;
    const char *name = sql_format(sql, "%s%zu", stem, number + 1);
    if (strcmp(expression, name) == 0)
        sql_list(list, ", ", "%s", name);
    else
        sql_list(list, ", ", "%s AS %s", expression, name);
    return name;
}

SqlRelation sql_add_select_list(Sql *sql, const SqlRelation *draft, Buffer *list) {
    SqlRelation named = sql_draft(sql, draft->column_count);
    for (size_t i = 0; i < named.column_count; i++) {
        SqlValue value = draft->columns[i];
        value.sql = select_as(sql, list, value.sql, "c", i);
        value.spelling = select_as(sql, list, value.spelling, "spelling", i);
        value.places = select_as(sql, list, value.places, "places", i);
        named.columns[i] = value;
    }
    for (size_t i = 0; i < draft->order_count; i++) {
        SqlKey key = draft->order[i];
        size_t same = 0;
        while (same < named.column_count && strcmp(draft->columns[same].sql, key.sql) != 0)
            same++;
        key.sql =
            same < named.column_count ? named.columns[same].sql : select_as(sql, list, key.sql, "key", i);
        sql_add_key(sql, &named, key);
    }
    named.origin = select_as(sql, list, draft->origin, "origin", 0);
    named.is_order_total = draft->is_order_total;
    named.rows = draft->rows;
    named.is_cheap = draft->is_cheap;
    if (!list->length)
        buffer_add_string(list, "1 AS one");
    return named;
}

SqlRelation sql_select(Sql *sql, const SqlRelation *draft, const char *format, ...) {
    Buffer list = buffer_make(sql->arena);
    SqlRelation named = sql_add_select_list(sql, draft, &list);
    va_list arguments;
    va_start(arguments, format);
    buffer_add_byte(&list, ' ');
    buffer_format_list(&list, format, arguments);
    va_end(arguments);
    named.from = sql_define(sql, "SELECT %s", sql_finish(sql, &list));
    return named;
}

const char *sql_keys(Sql *sql, const SqlKey *keys, size_t count) {
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < count; i++)
        sql_list(&list, ", ", "%s%s NULLS %s", keys[i].sql, keys[i].is_descending ? " DESC" : "",
                 keys[i].nulls_first ? "FIRST" : "LAST");
    return sql_finish(sql, &list);
}

/* Both dialects put nulls last in a rising order. */
const char *sql_total_order(Sql *sql, const SqlRelation *relation) {
    Buffer list = buffer_make(sql->arena);
    buffer_add_string(&list, sql_keys(sql, relation->order, relation->order_count));
    for (size_t i = 0; !relation->is_order_total && i < relation->column_count; i++)
        sql_list(&list, ", ", "%s", relation->columns[i].sql);
    return sql_finish(sql, &list);
}

const char *sql_type(Sql *sql, SqlValue value) {
    static const char *const IN_POSTGRES[TYPE_COUNT] = {"text",    "bigint", "numeric",    "float8",
                                                        "boolean", "date",   "timestamptz"};
    if (sql->dialect == DIALECT_POSTGRES)
        return IN_POSTGRES[value.type];
    Buffer name = buffer_make(sql->arena);
    trino_add_type(&name, value.type, value.precision, value.scale);
    return sql_finish(sql, &name);
}

const char *sql_rows_query(Sql *sql, const SqlRelation *relation) {
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < relation->column_count; i++)
        sql_list(&list, ", ", "%s", relation->columns[i].sql);
    return sql_whole(sql, sql_format(sql, "SELECT %s FROM %s%s%s", list.length ? sql_finish(sql, &list) : "1",
                                     relation->from, relation->order_count ? " ORDER BY " : "",
                                     relation->order_count ? sql_total_order(sql, relation) : ""));
}

bool sql_store(Sql *sql, SqlRelation *relation, Error *error) {
    Buffer list = buffer_make(sql->arena);
    SqlRelation stored = sql_add_select_list(sql, relation, &list);
    SqlTable table;
    if (!sql_create(sql, sql_format(sql, "SELECT %s FROM %s", sql_finish(sql, &list), relation->from), &table,
                    error))
        return false;
    stored.from = table.name;
    stored.rows = table.rows;
    stored.is_cheap = true;
    *relation = stored;
    return true;
}
