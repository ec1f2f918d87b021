#include "trino/tables.h"

#include "base/json.h"
#include "base/limits.h"
#include "trino/statements.h"
#include "trino/types.h"
#include <inttypes.h>

/* Moves `*at` past one part of a name. Trino knows no letter case in names, quoted or not. */
static const char *take_part(const char **at, Arena *arena, Error *error) {
    Buffer part = buffer_make(arena), folded = buffer_make(arena);
    bool is_quoted = false;
    for (; **at && (is_quoted || **at != '.'); ++*at) {
        if (**at != '"')
            buffer_add_byte(&part, **at);
        else if (is_quoted && (*at)[1] == '"')
            buffer_add_byte(&part, *++*at);
        else
            is_quoted = !is_quoted;
    }
    buffer_add_folded(&folded, buffer_text(&part));
    const char *string = buffer_string(&folded);
    return buffer_check(&part, error) && buffer_check(&folded, error) ? string : NULL;
}

bool trino_name(const TrinoAddress *address, const char *written, Arena *arena, TrinoName *out,
                Error *error) {
    const char *parts[3];
    size_t count = 0;
    for (const char *at = written;; at++) {
        const char *part = take_part(&at, arena, error);
        if (!part)
            return false;
        if (!*part || count == COUNT_OF(parts)) {
            error_set(error, ERROR_UNKNOWN_TABLE, "\"%.*s\" is no name of a table",
                      TEXT_ARG(text_of(written)));
            error_hint(error, "Write it as table, schema.table or catalog.schema.table.");
            return false;
        }
        parts[count++] = part;
        if (!*at)
            break;
    }
    *out = (TrinoName){count > 2 ? parts[0] : address->catalog,
                       count > 1 ? parts[count - 2] : address->schema, parts[count - 1]};
    Buffer sql = buffer_make(arena);
    trino_add_identifier(&sql, text_of(out->catalog));
    buffer_add_byte(&sql, '.');
    trino_add_identifier(&sql, text_of(out->schema));
    buffer_add_byte(&sql, '.');
    trino_add_identifier(&sql, text_of(out->table));
    out->sql = buffer_string(&sql);
    out->label = arena_format(arena, error, "%s.%s.%s", out->catalog, out->schema, out->table);
    return out->label && buffer_check(&sql, error);
}

static bool describe_column(const json_t *column, Arena *arena, ColumnInSql *out, Error *error) {
    TrinoType type = trino_type(text_of(json_string_at(column, "type")));
    Buffer sql = buffer_make(arena);
    buffer_add_string(&sql, type.before);
    trino_add_identifier(&sql, text_of(json_string_at(column, "name")));
    buffer_add_string(&sql, type.after);
    *out = (ColumnInSql){buffer_string(&sql), type.precision, type.scale};
    return buffer_check(&sql, error);
}

/* A snapshot's count of records includes those that its delete files take away. */
#define FIND_SNAPSHOT                                                         \
    "SELECT snapshot_id, IF(element_at(summary, 'total-delete-files') = '0'," \
    " try_cast(element_at(summary, 'total-records') AS bigint)) AS row_count" \
    " FROM %s JOIN %s USING (snapshot_id) WHERE name = 'main'"

/* Iceberg can read a table as it was at one moment, so that all of a job's statements see the same rows. A
 * snapshot has the columns of its own time, so it is used only if those are still the table's. */
static bool pin_snapshot(Trino *trino, const TrinoName *name, const json_t *columns, Arena *arena,
                         Catalog *catalog, Error *error) {
    const char *references = trino_side_table(name, "refs", arena, error);
    const char *snapshots = references ? trino_side_table(name, "snapshots", arena, error) : NULL;
    const char *query = snapshots ? arena_format(arena, error, FIND_SNAPSHOT, references, snapshots) : NULL;
    Table found;
    Error lack = {0};
    if (!query || !trino_query(trino, query, arena, &found, &lack) || !found.row_count)
        return query && task_check(trino_task(trino), error);
    Value row_count = column_value(&found.columns[1], 0);
    const char *from =
        arena_format(arena, error, "%s FOR VERSION AS OF %" PRId64, name->sql, found.columns->integers[0]);
    if (!from || !(query = arena_format(arena, error, "SELECT * FROM %s LIMIT 0", from)))
        return false;
    catalog->is_snapshot =
        trino_query(trino, query, arena, &found, &lack) && json_equal(columns, trino_columns(trino));
    catalog->from = catalog->is_snapshot ? from : name->sql;
    catalog->is_counted = catalog->is_snapshot && !row_count.is_null;
    catalog->row_count = (uint64_t)row_count.integer;
    return true;
}

bool trino_describe(Trino *trino, const char *table, Arena *arena, Table *out, Error *error) {
    const TrinoAddress *address = trino_address(trino);
    TrinoName name;
    if (!trino_name(address, table, arena, &name, error))
        return false;
    const char *query = arena_format(arena, error, "SELECT * FROM %s LIMIT 0", name.sql);
    if (!query || !trino_query(trino, query, arena, out, error))
        return false;
    if (out->column_count > MAX_COLUMNS)
        return FAIL(error, ERROR_COLUMN_LIMIT, "\"%s\" has more than %d columns", name.label, MAX_COLUMNS);
    Catalog *catalog = NEW(arena, Catalog, 1, error);
    ColumnInSql *columns = catalog ? NEW(arena, ColumnInSql, out->column_count, error) : NULL;
    if (!columns)
        return false;
    for (size_t i = 0; i < out->column_count; i++) {
        out->columns[i] = column_schema(&out->columns[i]);
        if (!describe_column(json_array_get(trino_columns(trino), i), arena, &columns[i], error))
            return false;
    }
    *catalog = (Catalog){arena_format(arena, error, "%s:%s", address->name, name.label), .from = name.sql,
                         .columns = columns};
    out->name = name.table;
    out->catalog = catalog;
    json_t *described = json_incref((json_t *)trino_columns(trino));
    bool ok = catalog->qualified_name && pin_snapshot(trino, &name, described, arena, catalog, error);
    json_decref(described);
    return ok;
}

const char *trino_side_table(const TrinoName *name, const char *side, Arena *arena, Error *error) {
    return arena_format(arena, error, "%.*s$%s\"", (int)strlen(name->sql) - 1, name->sql, side);
}

static void add_listed_column(json_t *tables, const Table *listed, size_t row) {
    json_t *table = json_array_get(tables, json_array_size(tables) - 1);
    Text name = column_value(&listed->columns[0], row).text,
         type = column_value(&listed->columns[3], row).text;
    if (!text_equal(name, json_to_text(json_object_get(table, "name")))) {
        table = json_pack("{s:o, s:o, s:[]}", "name", json_from_text(name), "kind",
                          json_from_text(column_value(&listed->columns[1], row).text), "columns");
        if (json_array_append_new(tables, table))
            return;
    }
    json_array_append_new(json_object_get(table, "columns"),
                          json_pack("{s:o, s:s, s:o}", "name",
                                    json_from_text(column_value(&listed->columns[2], row).text), "type",
                                    TYPE_NAMES[trino_type(type).type], "sql_type", json_from_text(type)));
}

#define AS_WRITTEN(name)                                                              \
    "IF(regexp_like(" name ", '^[a-z_][a-z0-9_]*$'), " name ", '\"' || replace(" name \
    ", '\"', '\"\"') || '\"')"

/* Trino reads every table's definition to list any columns, so only the connection's own schema is listed. */
json_t *trino_list_tables(const TrinoAddress *address, Task *task, const char *cursor, size_t limit,
                          Error *error) {
    Arena arena = arena_make(&task->budget);
    Buffer sql = buffer_make(&arena), catalog = buffer_make(&arena), schema = buffer_make(&arena),
           after = buffer_make(&arena);
    trino_add_identifier(&catalog, text_of(address->catalog));
    trino_add_string(&schema, text_of(address->schema));
    trino_add_string(&after, text_of(cursor));
    buffer_format(
        &sql,
        "SELECT name, kind, column_name, data_type FROM (SELECT * FROM (SELECT table_name,"
        " IF(table_type = 'VIEW', 'view', 'table') AS kind, %s AS name FROM %s.information_schema.tables"
        " WHERE table_schema = lower(%s) AND NOT regexp_like(table_name, '^espalier_r_[0-9a-f]{32}_'))"
        " WHERE name > %s ORDER BY name LIMIT %zu) JOIN %s.information_schema.columns USING (table_name)"
        " WHERE table_schema = lower(%s) ORDER BY name, ordinal_position",
        AS_WRITTEN("table_schema") " || '.' || " AS_WRITTEN("table_name"), buffer_string(&catalog),
        buffer_string(&schema), buffer_string(&after), limit + 1, buffer_string(&catalog),
        buffer_string(&schema));
    Trino *trino = buffer_check(&sql, error) ? trino_open(address, "espalier", task, error) : NULL;
    Table listed;
    json_t *tables =
        trino && trino_query(trino, buffer_string(&sql), &arena, &listed, error) ? json_array() : NULL;
    for (size_t row = 0; tables && row < listed.row_count; row++)
        add_listed_column(tables, &listed, row);
    trino_close(trino);
    arena_free(&arena);
    bool has_more = json_array_size(tables) > limit && json_array_remove(tables, limit) == 0;
    const char *next = has_more ? json_string_at(json_array_get(tables, limit - 1), "name") : NULL;
    return tables ? json_pack("{s:o, s:s?}", "tables", tables, "next_cursor", next) : NULL;
}
