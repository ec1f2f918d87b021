#include "sql/core/relation.h"

#include "trino/types.h"
#include <assert.h>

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

SqlRelation sql_extend(Sql *sql, SqlRelation relation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *list = sql_format_list(sql, format, arguments);
    va_end(arguments);
    if (*list)
        relation.from = sql_define(sql, "SELECT *, %s FROM %s", list, relation.from);
    return relation;
}

SqlRelation sql_where(Sql *sql, SqlRelation relation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *condition = sql_format_list(sql, format, arguments);
    va_end(arguments);
    relation.from = sql_define(sql, "SELECT * FROM %s WHERE %s", relation.from, condition);
    relation.rows = ROW_COUNT_UNKNOWN;
    return relation;
}

SqlRelation sql_order_by_columns(Sql *sql, const SqlRelation *relation) {
    SqlRelation ordered = *relation;
    size_t count = relation->is_order_total ? 0 : relation->column_count;
    if (!(ordered.order = SQL_NEW(sql, SqlKey, relation->order_count + count)))
        return *relation;
    for (size_t i = 0; i < relation->order_count; i++)
        ordered.order[i] = relation->order[i];
    for (size_t i = 0; i < count; i++)
        ordered.order[ordered.order_count++] = sql_key(relation->columns[i]);
    ordered.is_order_total = true;
    return ordered;
}

bool sql_is_sorted(const SqlRelation *relation) {
    for (size_t i = 0; i < relation->order_count; i++)
        if (relation->order[i].is_asked)
            return true;
    return false;
}

const char *sql_place(Sql *sql, const SqlRelation *relation) {
    return sql_format(sql, "row_number() OVER (ORDER BY %s)", sql_total_order(sql, relation));
}

bool sql_order_lasts(const Sql *sql, const SqlRelation *relation) {
    return sql_is_sorted(relation) || (sql->dialect == DIALECT_TRINO && relation->is_order_total);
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
        sql_list(&list, ", ", "%s%s%s%s", keys[i].sql,
                 keys[i].is_text ? sql_either(sql, "", " COLLATE \"C\"") : "",
                 keys[i].is_descending ? " DESC" : "",
                 keys[i].nulls_first     ? " NULLS FIRST"
                 : keys[i].is_descending ? " NULLS LAST"
                                         : "");
    return sql_finish(sql, &list);
}

/* Both dialects put nulls last in a rising order. */
const char *sql_total_order(Sql *sql, const SqlRelation *relation) {
    SqlRelation ordered = sql_order_by_columns(sql, relation);
    return sql_keys(sql, ordered.order, ordered.order_count);
}

const char *sql_type(Sql *sql, SqlValue value) {
    static const char *const IN_POSTGRES[TYPE_COUNT] = {"text",    "bigint", "numeric",  "float8",
                                                        "boolean", "date",   "timestamp"};
    if (sql->dialect == DIALECT_POSTGRES)
        return IN_POSTGRES[value.type];
    Buffer name = buffer_make(sql->arena);
    trino_add_type(&name, value.type, value.precision, value.scale);
    return sql_finish(sql, &name);
}

/* The keys are qualified, since ORDER BY would take a bare one for a name in the select list. */
const char *sql_rows_query(Sql *sql, const SqlRelation *relation, const char *const *names) {
    SqlRelation rows = sql_through(sql, relation, "given.@");
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < rows.column_count; i++)
        sql_list(&list, ", ", "%s%s%s", rows.columns[i].sql, names ? " AS " : "",
                 names ? sql_identifier(sql, names[i]) : "");
    bool is_ordered = sql->dialect == DIALECT_TRINO ? rows.order_count > 0 : sql_is_sorted(&rows);
    return sql_whole(sql, sql_format(sql, "SELECT %s FROM %s AS given%s%s",
                                     list.length ? sql_finish(sql, &list) : "1", relation->from,
                                     is_ordered ? " ORDER BY " : "",
                                     is_ordered ? sql_total_order(sql, &rows) : ""));
}

typedef struct {
    const TrinoAddress *address;
    const char *source;
    const char *query;
    Table shape;
} RowsQuery;

/* A producer may run on any thread, so it has a session of its own. */
static bool fetch_rows(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    const RowsQuery *rows = state;
    assert(rows->address);
    Trino *trino = trino_open(rows->address, rows->source, task, error);
    bool ok = trino && trino_send(trino, rows->query, &rows->shape, sink, error);
    trino_close(trino);
    return ok;
}

bool sql_offer_rows(Sql *sql, const SqlRelation *relation, Rows *rows, Error *error) {
    RowsQuery *query = NEW(sql->arena, RowsQuery, 1, error);
    if (!query)
        return false;
    if (sql->trino)
        *query = (RowsQuery){trino_address(sql->trino), sql->prefix, sql_rows_query(sql, relation, NULL),
                             rows->table};
    *rows = (Rows){rows->table, fetch_rows, query, relation->rows};
    return sql_check(sql, error);
}

bool sql_store(Sql *sql, SqlRelation *relation, Error *error) {
    Buffer list = buffer_make(sql->arena);
    SqlRelation stored = sql_add_select_list(sql, relation, &list);
    SqlTable table;
    if (!sql_create(sql, &table, error, "SELECT %s FROM %s", sql_finish(sql, &list), relation->from))
        return false;
    stored.from = table.name;
    stored.rows = table.rows;
    stored.is_cheap = true;
    *relation = stored;
    return true;
}
