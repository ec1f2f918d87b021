#include "formats/writer.h"

#include "formats/sheets/sheet_writer.h"

#include <assert.h>

struct Writer {
    WriterOptions options;
    Buffer *out;
    Text *keys; /* JSON: what goes before each column's value */
    size_t json_column;
    bool has_rows;
    SheetWriter sheets;
};

const char *writer_media_type(WriterFormat format) {
    static const char *const TYPES[] = {
        [WRITE_CSV] = "text/csv; charset=utf-8",
        [WRITE_NDJSON] = "application/x-ndjson",
        [WRITE_JSON_ROWS] = "application/json",
        [WRITE_XLSX] = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    };
    return TYPES[format];
}

bool writer_fits_sheet(uint64_t rows, Error *error) {
    return sheet_fits(rows, error);
}

bool writer_fits_cells(const Table *batch, uint64_t rows_before, Error *error) {
    return sheet_holds_cells(batch, rows_before, error);
}

static const bool STARTS_FORMULA[256] = {['='] = 1, ['+'] = 1, ['-'] = 1, ['@'] = 1, ['\t'] = 1, ['\r'] = 1};
static const bool NEEDS_QUOTES[256] = {[','] = 1, ['"'] = 1, ['\n'] = 1, ['\r'] = 1};

static bool is_formula(Text text) {
    if (!STARTS_FORMULA[(unsigned char)text.bytes[0]])
        return false;
    Decimal number;
    bool is_signed = text.bytes[0] == '+' || text.bytes[0] == '-';
    return !is_signed || (text.length > 1 && !decimal_parse(text, &number));
}

static char *put_quoted(char *to, Text text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '"')
            *to++ = '"';
        *to++ = text.bytes[i];
    }
    *to++ = '"';
    return to;
}

/* `to` has room for twice the text and three bytes. Empty text is "", which tells it from a null. */
static inline char *put_text(char *restrict to, Text text, bool escapes_formulas) {
    char *start = to;
    bool is_escaped = escapes_formulas && text.length && is_formula(text);
    if (is_escaped)
        *to++ = '\'';
    bool needs_quotes = text.length == 0;
    for (size_t i = 0; i < text.length; i++) {
        to[i] = text.bytes[i];
        needs_quotes |= NEEDS_QUOTES[(unsigned char)text.bytes[i]];
    }
    if (!needs_quotes)
        return to + text.length;
    *start++ = '"';
    if (is_escaped)
        *start++ = '\'';
    return put_quoted(start, text);
}

static inline void add_csv_text(Buffer *out, Text text, bool escapes_formulas, char after) {
    if (!buffer_reserve(out, 2 * text.length + 4))
        return;
    char *end = put_text(out->bytes + out->length, text, escapes_formulas);
    *end++ = after;
    out->length = (size_t)(end - out->bytes);
}

static inline void add_csv_cell(Buffer *out, const Column *column, size_t row, bool escapes_formulas,
                                char after) {
    uint32_t slot = column_slot(column, row);
    if (slot_is_null(column, slot)) {
        buffer_add_byte(out, after);
    } else if (column->type == TYPE_TEXT) {
        add_csv_text(out, column->texts[slot], escapes_formulas, after);
    } else if (buffer_reserve(out, VALUE_TEXT_SIZE + 1)) {
        if (column->type == TYPE_INTEGER)
            out->length += integer_format(column->integers[slot], out->bytes + out->length);
        else
            buffer_add(out, value_format(column_value(column, row), (char[VALUE_TEXT_SIZE]){0}));
        out->bytes[out->length++] = after;
    }
}

static void add_csv_rows(const Writer *writer, const Table *batch) {
    for (size_t row = 0; row < batch->row_count; row++)
        for (size_t i = 0; i < batch->column_count; i++)
            add_csv_cell(writer->out, &batch->columns[i], row, writer->options.escape_formulas,
                         i + 1 < batch->column_count ? ',' : '\n');
}

static void add_json_rows(Writer *writer, const Table *batch) {
    Buffer *out = writer->out;
    bool is_lines = writer->options.format == WRITE_NDJSON;
    for (size_t row = 0; row < batch->row_count; row++) {
        buffer_add(out, writer->has_rows && !is_lines ? TEXT(",{") : TEXT("{"));
        writer->has_rows = true;
        for (size_t i = 0; i < batch->column_count; i++) {
            Value value = column_value(&batch->columns[i], row);
            buffer_add(out, writer->keys[i]);
            if (i == writer->json_column && !value.is_null)
                buffer_add(out, value.text);
            else
                value_write_json(out, value);
        }
        buffer_add(out, is_lines ? TEXT("}\n") : TEXT("}"));
    }
}

static bool make_keys(Writer *writer, Arena *arena, const Table *shape, Error *error) {
    if (!(writer->keys = NEW(arena, Text, shape->column_count, error)))
        return false;
    Buffer key = buffer_make(arena);
    for (size_t i = 0; i < shape->column_count; i++) {
        const char *name = shape->columns[i].name;
        if (writer->options.json_column && strcmp(name, writer->options.json_column) == 0)
            writer->json_column = i;
        key.length = 0;
        buffer_add_string(&key, i ? "," : "");
        json_write_string(&key, text_of(name));
        buffer_add_byte(&key, ':');
        writer->keys[i] = buffer_text(&key);
        if (!buffer_check(&key, error) || !arena_keep(arena, &writer->keys[i], error))
            return false;
    }
    return true;
}

static bool start_output(Writer *writer, Arena *arena, const Table *shape, Error *error) {
    WriterOptions options = writer->options;
    if (options.format == WRITE_XLSX)
        return sheet_writer_open(&writer->sheets, arena, writer->out, error) &&
               sheet_writer_start_sheet(&writer->sheets, options.sheet, shape, options.row_count, error);
    if (options.format != WRITE_CSV)
        return make_keys(writer, arena, shape, error);
    for (size_t i = 0; i < shape->column_count; i++)
        add_csv_text(writer->out, text_of(shape->columns[i].name), options.escape_formulas,
                     i + 1 < shape->column_count ? ',' : '\n');
    return buffer_check(writer->out, error);
}

Writer *writer_open(Arena *arena, WriterOptions options, const Table *shape, Buffer *out, Error *error) {
    Writer *writer = NEW(arena, Writer, 1, error);
    if (!writer)
        return NULL;
    *writer = (Writer){.options = options, .out = out, .json_column = NO_COLUMN};
    return start_output(writer, arena, shape, error) ? writer : NULL;
}

bool writer_add(Writer *writer, const Table *batch, Error *error) {
    if (writer->options.format == WRITE_XLSX)
        return sheet_writer_add(&writer->sheets, batch, error);
    if (writer->options.format == WRITE_CSV)
        add_csv_rows(writer, batch);
    else
        add_json_rows(writer, batch);
    return buffer_check(writer->out, error);
}

bool writer_add_apart(const Writer *writer, const Table *batch, Buffer *out, Error *error) {
    assert(writer->options.format == WRITE_CSV || writer->options.format == WRITE_NDJSON);
    Writer apart = *writer;
    apart.out = out;
    return writer_add(&apart, batch, error);
}

bool writer_next_sheet(Writer *writer, const char *name, const Table *shape, Error *error) {
    assert(writer->options.format == WRITE_XLSX);
    return sheet_writer_start_sheet(&writer->sheets, name, shape, 0, error);
}

bool writer_finish(Writer *writer, Error *error) {
    return writer->options.format != WRITE_XLSX || sheet_writer_finish(&writer->sheets, error);
}
