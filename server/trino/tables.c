#include "trino/tables.h"

#include "base/limits.h"
#include "trino/statements.h"
#include "trino/types.h"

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
    return catalog->qualified_name != NULL;
}
