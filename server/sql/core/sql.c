#include "sql/core/sql.h"

#include "trino/faults.h"
#include "trino/types.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Trino's default limit on a statement is 1,000,000 characters. Emulation repeats operands, so without a
 * limit a short expression could fill the memory. */
enum { MAX_SQL_BYTES = 1000000 };

bool sql_check(const Sql *sql, Error *error) {
    if (sql->failure.code)
        *error = sql->failure;
    return !sql->failure.code;
}

void sql_set_refusal(Dialect dialect, const char *what, Error *error) {
    error_set(error, ERROR_UNSUPPORTED_ON_ENGINE, "%s cannot %s", what,
              dialect == DIALECT_TRINO ? "run on the engine" : "be part of a live view");
    error_hint(error, "%s",
               dialect == DIALECT_TRINO ? "Run that part in a job without \"engine\"."
                                        : "Publish a table instead, by leaving \"as\" out.");
}

const char *sql_refuse(Sql *sql, const char *hint, const char *format, ...) {
    if (sql->failure.code)
        return "NULL";
    char what[sizeof sql->failure.detail / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    sql_set_refusal(sql->dialect, what, &sql->failure);
    if (hint)
        error_hint(&sql->failure, "%s", hint);
    return "NULL";
}

/* ---- Text ---- */

void *sql_allocate(Sql *sql, size_t count, size_t size) {
    return sql->failure.code ? NULL : arena_alloc(sql->arena, count, size, &sql->failure);
}

const char *sql_finish(Sql *sql, Buffer *buffer) {
    const char *text = buffer_string(buffer);
    if (buffer->length > MAX_SQL_BYTES)
        return sql_refuse(sql, "Divide long expressions between steps, or the steps between jobs.",
                          "SQL of more than %d bytes", MAX_SQL_BYTES);
    return !sql->failure.code && buffer_check(buffer, &sql->failure) ? text : "NULL";
}

const char *sql_format_list(Sql *sql, const char *format, va_list arguments) {
    Buffer text = buffer_make(sql->arena);
    buffer_format_list(&text, format, arguments);
    return sql_finish(sql, &text);
}

const char *sql_format(Sql *sql, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = sql_format_list(sql, format, arguments);
    va_end(arguments);
    return text;
}

const char *sql_fill(Sql *sql, const char *pattern, const char *text) {
    Buffer filled = buffer_make(sql->arena);
    for (const char *at = pattern; *at; at++) {
        if (*at == '@')
            buffer_add_string(&filled, text);
        else
            buffer_add_byte(&filled, *at);
    }
    return sql_finish(sql, &filled);
}

static size_t count_uses(const char *pattern, size_t operand) {
    size_t count = 0;
    for (const char *at = pattern; (at = strchr(at, '@')); at++)
        count += at[1] == (char)('1' + operand);
    return count;
}

const char *sql_apply(Sql *sql, const char *pattern, const char *const *operands) {
    enum { MOST_OPERANDS = 9, SHORT_BYTES = 60 };
    const char *names[MOST_OPERANDS] = {0};
    size_t count = 0;
    for (; operands[count]; count++)
        names[count] = strlen(operands[count]) > SHORT_BYTES && count_uses(pattern, count) > 1
                           ? sql_format(sql, "espalier_%zu", ++sql->variable_count)
                           : operands[count];
    Buffer body = buffer_make(sql->arena);
    for (const char *at = pattern; *at; at++) {
        if (*at == '@')
            buffer_add_string(&body, names[*++at - '1']);
        else
            buffer_add_byte(&body, *at);
    }
    const char *text = sql_finish(sql, &body);
    for (size_t i = 0; i < count; i++) {
        if (names[i] != operands[i] && sql->dialect == DIALECT_TRINO)
            text = sql_format(sql, "transform(ARRAY[%s], %s -> %s)[1]", operands[i], names[i], text);
        else if (names[i] != operands[i])
            text = sql_format(sql, "(SELECT %s FROM (SELECT %s AS %s OFFSET 0) AS once)", text, operands[i],
                              names[i]);
    }
    return text;
}

/* PostgreSQL has no function that raises an error, but a failed cast quotes its text. */
const char *sql_unless(Sql *sql, const char *condition, SqlFault fault, const char *value) {
    if (sql->dialect == DIALECT_POSTGRES)
        return sql_format(
            sql, "CASE WHEN CASE WHEN %s THEN CAST('%s: ' || %s AS boolean) ELSE true END THEN %s END",
            condition, error_name(fault.code), fault.detail, value);
    const char *start =
        sql_format(sql, TRINO_OWN_FAULT, error_name(fault.code), fault.hint ? fault.hint : "");
    return sql_format(sql, "IF(%s, fail(%s || %s), %s)", condition, sql_string(sql, text_of(start)),
                      fault.detail, value);
}

/* Neither planner moves what calls a volatile function. */
const char *sql_pinned(Sql *sql, const char *condition) {
    return sql_format(sql, "CASE WHEN random() >= 0 THEN %s END", condition);
}

/* Trino takes at most 254 items between one pair of brackets. */
const char *sql_array(Sql *sql, const char *const *items, size_t count) {
    enum { MOST_ITEMS = 200 };
    Buffer array = buffer_make(sql->arena);
    for (size_t i = 0; i < count; i++)
        buffer_format(&array, "%s%s", !i ? "" : i % MOST_ITEMS ? ", " : "] || ARRAY[", items[i]);
    return sql_format(sql, count > MOST_ITEMS ? "(ARRAY[%s])" : "ARRAY[%s]", sql_finish(sql, &array));
}

void sql_list(Buffer *list, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_add_string(list, list->length ? separator : "");
    buffer_format_list(list, format, arguments);
    va_end(arguments);
}

/* In PostgreSQL a backslash is plain only by a setting, unless it is doubled in an E'…' string. */
const char *sql_string(Sql *sql, Text text) {
    Buffer quoted = buffer_make(sql->arena), doubled = buffer_make(sql->arena);
    if (sql->dialect == DIALECT_POSTGRES && text_find(text, TEXT("\\")) != SIZE_MAX) {
        for (size_t i = 0; i < text.length; i++)
            buffer_add(&doubled, text.bytes[i] == '\\' ? TEXT("\\\\") : text_slice(text, i, i + 1));
        buffer_add_byte(&quoted, 'E');
        text = text_of(sql_finish(sql, &doubled));
    }
    trino_add_string(&quoted, text);
    return sql_finish(sql, &quoted);
}

const char *sql_identifier(Sql *sql, const char *name) {
    Buffer quoted = buffer_make(sql->arena);
    trino_add_identifier(&quoted, text_of(name));
    return sql_finish(sql, &quoted);
}

/* ---- Queries ---- */

const char *sql_define(Sql *sql, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SqlDefinition definition = {sql_format(sql, "%s_%zu", sql->op, sql->definition_count + 1),
                                sql_format_list(sql, format, arguments)};
    va_end(arguments);
    if (!sql->failure.code && RESERVE(sql->arena, sql->definitions, sql->definition_capacity,
                                      sql->definition_count + 1, &sql->failure))
        sql->definitions[sql->definition_count++] = definition;
    return definition.name;
}

/* Marks the definitions that `query` names outside quotes. */
static void mark_needs(const Sql *sql, const char *query, bool *is_needed) {
    for (const char *at = query; *at;) {
        const char *word = at;
        while (isalnum((unsigned char)*at) || *at == '_')
            at++;
        const char *dash = memrchr(word, '_', (size_t)(at - word));
        size_t number = dash ? strtoul(dash + 1, NULL, 10) : 0;
        if (number && number <= sql->definition_count &&
            text_is((Text){word, (size_t)(at - word)}, sql->definitions[number - 1].name))
            is_needed[number - 1] = true;
        if (*at == '\'' || *at == '"')
            at = strchrnul(at + 1, *at);
        at += *at != '\0';
    }
}

const char *sql_whole(Sql *sql, const char *query) {
    bool *is_needed = SQL_NEW(sql, bool, sql->definition_count);
    if (!is_needed)
        return query;
    mark_needs(sql, query, is_needed);
    for (size_t i = sql->definition_count; i-- > 0;)
        if (is_needed[i])
            mark_needs(sql, sql->definitions[i].query, is_needed);
    Buffer whole = buffer_make(sql->arena);
    for (size_t i = 0; i < sql->definition_count; i++)
        if (is_needed[i])
            buffer_format(&whole, "%s%s AS (%s)", whole.length ? ",\n" : "WITH ", sql->definitions[i].name,
                          sql->definitions[i].query);
    arena_release(sql->arena, is_needed);
    sql_list(&whole, "\n", "%s", query);
    return sql_finish(sql, &whole);
}

/* ---- On the engine ---- */

static bool begin_statement(Sql *sql, const char *statement, Error *error) {
    enum { MOST_BYTES_SHOWN = 65536 };
    if (sql->statements)
        json_array_append_new(sql->statements,
                              json_from_text(text_clip(text_of(statement), MOST_BYTES_SHOWN)));
    return sql_check(sql, error);
}

bool sql_ask(Sql *sql, Table *out, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *whole = sql_whole(sql, sql_format_list(sql, format, arguments));
    va_end(arguments);
    return begin_statement(sql, whole, error) && trino_query(sql->trino, whole, sql->arena, out, error);
}

Value answer_value(const Table *answer, size_t row, const char *name) {
    size_t column = table_find(answer, name);
    assert(column != NO_COLUMN && row < answer->row_count);
    return column_value(&answer->columns[column], row);
}

bool sql_write(Sql *sql, const char *start, const char *query, SqlTable *table, Error *error) {
    const char *statement =
        sql_format(sql, "%s\n%s", sql_fill(sql, start, table->name), sql_whole(sql, query));
    if (!begin_statement(sql, statement, error) || !trino_run(sql->trino, statement, error))
        return false;
    table->rows += trino_written_rows(sql->trino);
    return true;
}

const char *sql_own_table(Sql *sql, const char *name) {
    const TrinoAddress *address = trino_address(sql->trino);
    return sql_format(sql, "%s.%s.%s", sql_identifier(sql, address->catalog),
                      sql_identifier(sql, address->schema), name);
}

bool sql_create(Sql *sql, SqlTable *out, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *query = sql_format_list(sql, format, arguments);
    va_end(arguments);
    *out = (SqlTable){
        sql_own_table(sql, sql_format(sql, "%s" SCRATCH_MARK "%zu", sql->prefix, ++sql->table_count))};
    return sql_write(sql, "CREATE TABLE @ AS", query, out, error);
}
