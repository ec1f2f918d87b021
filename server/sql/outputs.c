#include "sql/outputs.h"

#include "sql/expressions/values.h"
#include "trino/types.h"

#include <inttypes.h>

/* Trino folds every name to lower case, so two of an output's may need telling apart. Names that start with a
 * dollar are its own. */
static const char **name_columns(Sql *sql, const Table *shape) {
    const char **names = SQL_NEW(sql, const char *, shape->column_count);
    for (size_t i = 0; names && i < shape->column_count; i++) {
        Buffer folded = buffer_make(sql->arena);
        buffer_add_string(&folded, shape->columns[i].name[0] == '$' || !shape->columns[i].name[0] ? "_" : "");
        buffer_add_folded(&folded, text_of(shape->columns[i].name));
        names[i] = sql_finish(sql, &folded);
        for (size_t other = 0, repeat = 1; other < i && !sql->failure.code; other++) {
            if (strcmp(names[other], names[i]) != 0)
                continue;
            names[i] = sql_format(sql, "%s_%zu", buffer_string(&folded), ++repeat);
            other = SIZE_MAX;
        }
    }
    return names;
}

/* The table keeps the order as far as its columns can say it. A key that a `sort` asked for and that is no
 * longer a column gets one of its own, at the end. */
static void keep_order(Sql *sql, const SqlRelation *rows, SqlRelation *stored, Buffer *list) {
    for (size_t i = 0; i < rows->order_count; i++) {
        SqlKey key = rows->order[i];
        size_t column = 0;
        while (column < rows->column_count && strcmp(rows->columns[column].sql, key.sql) != 0)
            column++;
        if (column == rows->column_count && !key.is_asked)
            return;
        key.sql = column < rows->column_count ? stored->columns[column].sql
                                              : sql_format(sql, "espalier_order_%zu", i + 1);
        if (column == rows->column_count)
            buffer_format(list, ", %s AS %s", rows->order[i].sql, key.sql);
        sql_add_key(sql, stored, key);
    }
}

static const char *plain_or_quoted(Sql *sql, const char *name) {
    return name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] || *name <= '9'
               ? sql_identifier(sql, name)
               : name;
}

bool sql_store_output(Sql *sql, StepRun *run, size_t port, size_t number, TrinoOutput *out, SqlRelation *rows,
                      Error *error) {
    const SqlRelation *given = sql_port(sql, run, port, error);
    Rows *port_rows = &run->ports[port].rows;
    if (!given)
        return false;
    const char **names = name_columns(sql, &port_rows->table);
    *rows = sql_draft(sql, given->column_count);
    if (!names || !sql_check(sql, error))
        return sql_check(sql, error);
    Buffer list = buffer_make(sql->arena), columns = buffer_make(sql->arena);
    for (size_t i = 0; i < given->column_count; i++) {
        SqlValue value = given->columns[i];
        rows->columns[i] = (SqlValue){sql_identifier(sql, names[i]), value.type, .precision = value.precision,
                                      .scale = value.scale};
        sql_list(&list, ", ", "CAST(%s AS %s) AS %s", value.sql, sql_type(sql, value), rows->columns[i].sql);
        sql_list(&columns, ", ", "%s", rows->columns[i].sql);
    }
    keep_order(sql, given, rows, &list);
    const TrinoAddress *address = trino_address(sql->trino);
    const char *name = sql_format(sql, "%s" OUTPUT_MARK "%zu", sql->prefix, number);
    SqlTable table = {sql_own_table(sql, name)};
    const char *limit = sql->most_rows ? sql_format(sql, " LIMIT %" PRIu64, sql->most_rows + 1) : "";
    if (!sql_write(sql, "CREATE TABLE @ AS",
                   sql_format(sql, "SELECT %s FROM %s%s", sql_finish(sql, &list), given->from, limit), &table,
                   error))
        return false;
    if (sql->most_rows && table.rows > sql->most_rows)
        return FAIL(error, ERROR_ROW_LIMIT, "the output has more than the %" PRIu64 " rows of \"max_rows\"",
                    sql->most_rows);
    rows->from = table.name;
    rows->rows = table.rows;
    *out = (TrinoOutput){address->name,
                         sql_format(sql, "SELECT %s FROM %s", sql_finish(sql, &columns), table.name),
                         sql_total_order(sql, rows),
                         sql_is_sorted(rows),
                         table.rows,
                         names,
                         sql_format(sql, "%s.%s.%s", plain_or_quoted(sql, address->catalog),
                                    plain_or_quoted(sql, address->schema), name)};
    return run->step->is_compiled ? sql_offer_rows(sql, rows, port_rows, error) : sql_check(sql, error);
}

/* ---- Targets ---- */

static bool check_row_count(Sql *sql, EngineTarget *target, Error *error) {
    Table count;
    if (target->rows.rows == ROW_COUNT_UNKNOWN && target->target->min_rows) {
        if (!sql_ask(sql, &count, error, "SELECT count(*) AS total FROM %s", target->rows.from))
            return false;
        target->rows.rows = (uint64_t)answer_number(&count, 0, "total");
    }
    return target_check_row_count(target->target, target->rows.rows, error);
}

static const char *plan_creation(Sql *sql, const EngineTarget *target, const char *const *names) {
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < target->rows.column_count; i++) {
        SqlValue value = target->rows.columns[i];
        /* Ids that were decimals stay text, since no scale is known for them. */
        value = sql_cast(sql, value, target->types[i] == TYPE_DECIMAL ? value.type : target->types[i]);
        value.precision = DECIMAL_MAX_DIGITS; /* later loads may have larger numbers */
        sql_list(&list, ", ", "CAST(%s AS %s) AS %s", value.sql, sql_type(sql, value),
                 sql_identifier(sql, names[i]));
    }
    return sql_format(
        sql, "CREATE TABLE %s AS %s", target->name.sql,
        sql_whole(sql, sql_format(sql, "SELECT %s FROM %s", sql_finish(sql, &list), target->rows.from)));
}

static bool refuse_column(const char *name, const char *fault, const char *hint, Error *error) {
    error_set(error, ERROR_TARGET_MISMATCH, "column \"%.*s\" %s", TEXT_ARG(text_of(name)), fault);
    error_hint(error, "%s", hint);
    error_locate(error, (Location){.column = name});
    return false;
}

/* A value must come back from its column as it went in, but that a float column takes any fraction. */
static const char *fit_column(Sql *sql, const EngineTarget *target, size_t column, const char *type,
                              Error *error) {
    SqlValue value = target->rows.columns[column];
    TrinoType wanted = trino_type(text_of(type));
    if (wanted.type == TYPE_TEXT)
        value = (SqlValue){sql_spelling(sql, value), TYPE_TEXT};
    const char *own_type = sql_type(sql, value), *cast = sql_format(sql, "CAST(%s AS %s)", value.sql, type);
    bool is_approximate =
        wanted.type == TYPE_FLOAT && (value.type == TYPE_FLOAT || value.type == TYPE_DECIMAL);
    if (strcmp(own_type, type) == 0 || is_approximate)
        return cast;
    if (!type_can_cast(value.type, wanted.type)) {
        refuse_column(target->shape->columns[column].name,
                      sql_format(sql, "is %s, and the table's is %s", TYPE_NAMES[value.type], type),
                      "Cast it with a select step.", error);
        return NULL;
    }
    const char *back =
        sql_format(sql, "try(CAST(%s%s%s AS %s))", wanted.before, cast, wanted.after, own_type);
    Table misfit;
    if (!sql_ask(sql, &misfit, error,
                 "SELECT CAST(%s AS varchar) AS misfit FROM %s WHERE %s IS DISTINCT FROM %s LIMIT 1",
                 value.sql, target->rows.from, back, value.sql))
        return NULL;
    if (misfit.row_count)
        refuse_column(target->shape->columns[column].name,
                      sql_format(sql, "has \"%.*s\", which the type %s would change",
                                 TEXT_ARG(answer_text(&misfit, 0, "misfit")), type),
                      "Round or cast it with a select step, or widen the table's column.", error);
    return misfit.row_count ? NULL : cast;
}

/* A query with the table's own columns. `columns` is what DESCRIBE gives. */
static const char *fit_rows(Sql *sql, const EngineTarget *target, const char *const *names,
                            const Table *columns, Error *error) {
    size_t count = target->rows.column_count;
    bool *is_used = NEW(sql->arena, bool, count, error);
    Buffer list = buffer_make(sql->arena);
    for (size_t row = 0; is_used && row < columns->row_count; row++) {
        const char *name = sql_format(sql, "%.*s", (int)answer_text(columns, row, "Column").length,
                                      answer_text(columns, row, "Column").bytes);
        const char *type = sql_format(sql, "%.*s", (int)answer_text(columns, row, "Type").length,
                                      answer_text(columns, row, "Type").bytes);
        size_t column = 0;
        while (column < count && strcmp(names[column], name) != 0)
            column++;
        if (column == count && !target->target->defaults_missing_columns) {
            refuse_column(name, "is in the table, and the output lacks it",
                          "Bring the column back, or give the target \"missing_columns\": \"default\".",
                          error);
            return NULL;
        }
        const char *value = column < count ? fit_column(sql, target, column, type, error)
                                           : sql_format(sql, "CAST(NULL AS %s)", type);
        if (!value)
            return NULL;
        if (column < count)
            is_used[column] = true;
        sql_list(&list, ", ", "%s AS %s", value, sql_identifier(sql, name));
    }
    for (size_t i = 0; is_used && i < count; i++)
        if (!is_used[i] && !refuse_column(target->shape->columns[i].name, "is not in the table",
                                          "Add it there, or drop it with a select step.", error))
            return NULL;
    return is_used ? sql_whole(
                         sql, sql_format(sql, "SELECT %s FROM %s", sql_finish(sql, &list), target->rows.from))
                   : NULL;
}

/* What follows the columns in the table's definition: its comment and its properties, such as its partitions.
 */
static const char *find_properties(Sql *sql, const EngineTarget *target, Error *error) {
    Table shown;
    if (!sql_ask(sql, &shown, error, "SHOW CREATE TABLE %s", target->name.sql))
        return NULL;
    Text definition = column_value(shown.columns, 0).text;
    char quote = 0;
    for (size_t at = 0, depth = 0; at < definition.length; at++) {
        char byte = definition.bytes[at];
        if (quote || byte == '\'' || byte == '"')
            quote = (char)(!quote ? byte : byte == quote ? 0 : quote);
        else if (byte == '(')
            depth++;
        else if (byte == ')' && !--depth)
            return sql_format(sql, "%.*s", (int)(definition.length - at - 1), definition.bytes + at + 1);
    }
    return "";
}

const char *sql_plan_target(Sql *sql, EngineTarget *target, Error *error) {
    const char **names = name_columns(sql, target->shape);
    Table columns;
    if (!sql_check(sql, error) || !check_row_count(sql, target, error))
        return NULL;
    if (!sql_ask(sql, &columns, error, "DESCRIBE %s", target->name.sql)) {
        if (error->code != ERROR_UNKNOWN_TABLE ||
            strcmp(trino_error_name(sql->trino), "CATALOG_NOT_FOUND") == 0)
            return NULL;
        error_clear(error);
        target->lacks_schema = strcmp(trino_error_name(sql->trino), "SCHEMA_NOT_FOUND") == 0;
        return plan_creation(sql, target, names);
    }
    if (target->target->mode == TARGET_CREATE) {
        error_set(error, ERROR_TARGET_EXISTS, "it exists already");
        error_hint(error, "Choose another name, or the mode \"replace\" or \"append\".");
        return NULL;
    }
    const char *query = fit_rows(sql, target, names, &columns, error);
    if (!query || target->target->mode == TARGET_APPEND)
        return query ? sql_format(sql, "INSERT INTO %s %s", target->name.sql, query) : NULL;
    const char *properties = find_properties(sql, target, error);
    return properties
               ? sql_format(sql, "CREATE OR REPLACE TABLE %s%s AS %s", target->name.sql, properties, query)
               : NULL;
}
