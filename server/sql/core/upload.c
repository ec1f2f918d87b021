/* Trino takes rows only as part of a statement, and plans a long VALUES list slowly. So the rows travel as
 * one string of JSON, a list of lists of text, which the statement takes apart and casts.
 *
 * A first pass over the rows finds what each column needs: a decimal type that holds all its values, and
 * whether spellings and places must travel too. A second writes the statements. A few rows need no table, and
 * stay in the queries that read them. */
#include "sql/core/upload.h"

#include <inttypes.h>

enum { STATEMENT_BYTES = 900000, INLINE_BYTES = 16384 };

typedef struct {
    int whole_digits;
    int least_scale;
    int most_scale;
    bool has_spellings;
} ColumnSurvey;

typedef struct {
    Sql *sql;
    const Table *shape;
    ColumnSurvey *columns;
    bool has_origins;
    uint64_t bytes;
    SqlRelation relation;
    const char *select_list;
    Buffer json; /* the rows that are not sent yet, as they stand between SQL's quotes */
    Buffer row;
    SqlTable table;
    uint64_t row_count;
} Upload;

static bool refuse_size(Error *error) {
    error_set(error, ERROR_UNSUPPORTED_ON_ENGINE, "an input of more than %d MB cannot be sent to the engine",
              MAX_UPLOAD_MB);
    error_hint(error, "Keep fewer columns or rows, or load it into a table of the engine's first.");
    return false;
}

static void survey_decimal(ColumnSurvey *survey, Decimal value) {
    while (!decimal_fits(value, survey->whole_digits))
        survey->whole_digits++;
    survey->least_scale = value.scale < survey->least_scale ? value.scale : survey->least_scale;
    survey->most_scale = value.scale > survey->most_scale ? value.scale : survey->most_scale;
}

static bool survey_batch(void *context, const Table *batch, Error *error) {
    enum { BYTES_AROUND_CELL = 3 };
    Upload *upload = context;
    upload->has_origins |= batch->origins.values != NULL;
    for (size_t i = 0; i < batch->column_count; i++) {
        const Column *column = &batch->columns[i];
        ColumnSurvey *survey = &upload->columns[i];
        for (size_t row = 0; row < batch->row_count; row++) {
            char plain[VALUE_TEXT_SIZE], spelled[VALUE_TEXT_SIZE];
            Value value = column_value(column, row);
            Text text = value_format(value, plain);
            upload->bytes += text.length + BYTES_AROUND_CELL;
            survey->has_spellings |=
                column->spellings && !text_equal(text, column_spelling(column, row, spelled));
            if (value.type == TYPE_DECIMAL && !value.is_null)
                survey_decimal(survey, value.decimal);
        }
    }
    return upload->bytes <= (uint64_t)MAX_UPLOAD_MB << 20 || refuse_size(error);
}

/* Takes the next places in a row's list. */
static SqlValue read_column(Sql *sql, const Column *column, const ColumnSurvey *survey, size_t *place) {
    SqlValue value = {.type = column->type};
    const char *text = sql_format(sql, "cells[%zu]", ++*place);
    if (value.type == TYPE_DECIMAL) {
        value.scale = survey->most_scale;
        value.precision = survey->whole_digits + value.scale ? survey->whole_digits + value.scale : 1;
        if (value.precision > DECIMAL_MAX_DIGITS)
            sql_refuse(sql, "Round it, or declare it as a float or as text.",
                       "column \"%.*s\", whose decimals together span more than %d digits,",
                       TEXT_ARG(text_of(column->name)), DECIMAL_MAX_DIGITS);
        if (survey->least_scale < survey->most_scale)
            value.places = sql_fill(sql, "length(coalesce(split_part(@, '.', 2), ''))", text);
    }
    value.sql =
        value.type == TYPE_TEXT ? text : sql_format(sql, "CAST(%s AS %s)", text, sql_type(sql, value));
    value.spelling = survey->has_spellings ? sql_format(sql, "cells[%zu]", ++*place) : NULL;
    return value;
}

static void plan_columns(Upload *upload) {
    Sql *sql = upload->sql;
    SqlRelation draft = sql_draft(sql, upload->shape->column_count);
    size_t place = 0;
    for (size_t i = 0; i < draft.column_count; i++)
        draft.columns[i] = read_column(sql, &upload->shape->columns[i], &upload->columns[i], &place);
    if (upload->has_origins)
        draft.origin = sql_format(sql, "CAST(cells[%zu] AS bigint)", ++place);
    sql_add_key(sql, &draft, (SqlKey){"before + place"});
    draft.is_order_total = draft.is_cheap = true;
    Buffer list = buffer_make(sql->arena);
    upload->relation = sql_add_select_list(sql, &draft, &list);
    upload->select_list = sql_finish(sql, &list);
}

static const char *query_pending(Upload *upload) {
    const char *query = sql_format(upload->sql,
                                   "SELECT %s FROM (VALUES BIGINT '%" PRIu64 "') AS sent(before), "
                                   "UNNEST(CAST(json_parse('[%s]') AS array(array(varchar)))) WITH ORDINALITY"
                                   " AS given(cells, place)",
                                   upload->select_list, upload->table.rows, buffer_string(&upload->json));
    upload->json.length = 0;
    return query;
}

/* What the statement takes is freed at once, since there may be dozens. */
static bool send_pending(Upload *upload, Error *error) {
    Sql *sql = upload->sql;
    if (!buffer_check(&upload->json, error))
        return false;
    if (!upload->table.name)
        return sql_create(sql, &upload->table, error, "%s", query_pending(upload));
    Arena *lasting = sql->arena, passing = arena_make(lasting->budget);
    sql->arena = &passing;
    bool ok = sql_write(sql, "INSERT INTO @", query_pending(upload), &upload->table, error);
    sql->arena = lasting;
    arena_free(&passing);
    return ok;
}

static void add_cell(Buffer *row, bool is_null, Text text) {
    buffer_add_string(row, row->length > 1 ? "," : "");
    if (is_null)
        buffer_add_string(row, "null");
    else
        json_write_string(row, text);
}

static Text write_row(Upload *upload, const Table *batch, size_t row) {
    char scratch[VALUE_TEXT_SIZE];
    Buffer *out = &upload->row;
    out->length = 0;
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < batch->column_count; i++) {
        Value value = column_value(&batch->columns[i], row);
        add_cell(out, value.is_null, value_format(value, scratch));
        if (upload->columns[i].has_spellings)
            add_cell(out, value.is_null, column_spelling(&batch->columns[i], row, scratch));
    }
    Value origin = {TYPE_INTEGER, .integer = table_origin(batch, row)};
    if (upload->has_origins)
        add_cell(out, !origin.integer, value_format(origin, scratch));
    buffer_add_byte(out, ']');
    return buffer_text(out);
}

static bool send_batch(void *context, const Table *batch, Error *error) {
    Upload *upload = context;
    Buffer *json = &upload->json;
    for (size_t row = 0; row < batch->row_count; row++, upload->row_count++) {
        Text cells = write_row(upload, batch, row);
        size_t most_bytes = 2 * cells.length + strlen(upload->select_list);
        if (json->length && json->length + most_bytes > STATEMENT_BYTES && !send_pending(upload, error))
            return false;
        buffer_add_string(json, json->length ? "," : "");
        for (size_t i = 0; i < cells.length; i++)
            buffer_add(json, cells.bytes[i] == '\'' ? TEXT("''") : text_slice(cells, i, i + 1));
    }
    return buffer_check(&upload->row, error);
}

bool sql_upload(Sql *sql, const Rows *rows, SqlRelation *out, Error *error) {
    Upload upload = {sql, &rows->table, NEW(sql->arena, ColumnSurvey, rows->table.column_count, error),
                     .json = buffer_make(sql->arena), .row = buffer_make(sql->arena)};
    if (!upload.columns)
        return false;
    for (size_t i = 0; i < rows->table.column_count; i++)
        upload.columns[i].least_scale = DECIMAL_MAX_DIGITS;
    if (!rows_send(sql->task, rows, (RowSink){survey_batch, &upload}, error))
        return false;
    plan_columns(&upload);
    if (!sql_check(sql, error) || !rows_send(sql->task, rows, (RowSink){send_batch, &upload}, error) ||
        !buffer_check(&upload.json, error))
        return false;
    bool is_inline = !upload.table.name && upload.json.length <= INLINE_BYTES;
    if (!is_inline && !send_pending(&upload, error))
        return false;
    *out = upload.relation;
    out->from = is_inline ? sql_define(sql, "%s", query_pending(&upload)) : upload.table.name;
    out->rows = upload.row_count;
    return sql_check(sql, error);
}
