/* Text is always a string cell, and so is any value that a sheet's numbers or dates would change. Strings
 * stand in their cells rather than in a shared list, so that a sheet can be sent before the next row is
 * known. */
#include "formats/sheets/sheet_writer.h"

#include "formats/spelling/cell_format.h"
#include "table/values/real.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

enum { PIECE_BYTES = 64 * 1024, NARROWEST_COLUMN = 12, WIDEST_COLUMN = 40, TIMESTAMP_WIDTH = 20 };
enum { MOST_SHEET_ROWS = 1048576, MOST_CELL_CHARACTERS = 32767, LETTERS = 26 };

#define FIRST_INEXACT_NUMBER INT64_C(1000000000000000) /* a sheet shows 15 digits */

static bool fail_sheet_limit(Error *error) {
    error_hint(error, "Ask for format=csv or format=ndjson, which have no such limit.");
    return false;
}

bool sheet_fits(uint64_t rows, Error *error) {
    if (rows < MOST_SHEET_ROWS)
        return true;
    error_set(error, ERROR_SHEET_LIMIT,
              "%" PRIu64 " rows do not fit a sheet, which holds %d below its header", rows,
              MOST_SHEET_ROWS - 1);
    return fail_sheet_limit(error);
}

/* A sheet counts UTF-16 code units, of which no text has more than it has bytes. `row` is 0 for the header.
 */
static bool cell_fits(Text text, const char *column, uint64_t row, Error *error) {
    size_t units = 0;
    for (size_t next = 0; text.length > MOST_CELL_CHARACTERS && next < text.length;)
        units += text_next_character(text, &next) > 0xFFFF ? 2 : 1;
    if (units <= MOST_CELL_CHARACTERS)
        return true;
    error_set(error, ERROR_SHEET_LIMIT,
              "a value in column \"%.*s\" is longer than a cell's 32,767 characters",
              TEXT_ARG(text_of(column)));
    error_locate(error, (Location){.row = row, .column = column});
    return fail_sheet_limit(error);
}

bool sheet_holds_cells(const Table *batch, uint64_t rows_before, Error *error) {
    for (const Column *column = batch->columns; column < batch->columns + batch->column_count; column++)
        for (size_t row = 0; column->type == TYPE_TEXT && row < batch->row_count; row++) {
            Value value = column_value(column, row);
            if (!value.is_null && !cell_fits(value.text, column->name, rows_before + row + 1, error))
                return false;
        }
    return true;
}

/* ---- Cells ---- */

/* Besides markup, escapes what XML forbids or changes (control characters, U+FFFE and U+FFFF), and what would
 * itself read as such an escape. */
static void add_escaped(Buffer *out, Text text) {
    size_t copied = 0;
    for (size_t at = 0, next = 0; at < text.length; at = next) {
        int32_t point =
            (signed char)text.bytes[at] >= 0 ? text.bytes[next++] : text_next_character(text, &next);
        bool is_markup = point == '<' || point == '>' || point == '&';
        bool is_forbidden =
            (point < ' ' && point != '\t' && point != '\n') || point == 0xFFFE || point == 0xFFFF;
        if (!is_markup && !is_forbidden &&
            (point != '_' || read_cell_escape(text_slice(text, at, text.length)) < 0))
            continue;
        buffer_add(out, text_slice(text, copied, at));
        buffer_format(out, is_markup ? "&#%d;" : "_x%04X_", point & 0xFFFF);
        copied = next;
    }
    buffer_add(out, text_slice(text, copied, text.length));
}

/* A, B… Z, AA, AB… */
static void add_column_letters(Buffer *out, size_t column) {
    char letters[16];
    size_t start = sizeof letters;
    for (size_t rest = column + 1; rest; rest = (rest - 1) / LETTERS)
        letters[--start] = (char)('A' + (rest - 1) % LETTERS);
    buffer_add(out, (Text){letters + start, sizeof letters - start});
}

/* Leaves the tag open for the cell's type. */
static void start_cell(SheetWriter *writer, size_t column, CellStyle style) {
    char text[DECIMAL_TEXT_SIZE];
    buffer_add(&writer->xml, TEXT("<c r=\""));
    add_column_letters(&writer->xml, column);
    buffer_add_string(&writer->xml, writer->number);
    if (style != STYLE_GENERAL) {
        buffer_add(&writer->xml, TEXT("\" s=\""));
        buffer_add(&writer->xml, (Text){text, integer_format(style, text)});
    }
    buffer_add_byte(&writer->xml, '"');
}

static void add_text(SheetWriter *writer, size_t column, CellStyle style, Text text) {
    start_cell(writer, column, style);
    buffer_add(&writer->xml, TEXT(" t=\"inlineStr\"><is><t xml:space=\"preserve\">"));
    add_escaped(&writer->xml, text);
    buffer_add(&writer->xml, TEXT("</t></is></c>"));
}

/* False if a sheet has no number for just this value. */
static bool as_number(Value value, double *out) {
    if (value.type == TYPE_FLOAT) {
        *out = value.real;
        return isfinite(value.real);
    }
    if (value.type == TYPE_DATE || value.type == TYPE_TIMESTAMP) {
        double days = (double)value.integer / (value.type == TYPE_DATE ? 1 : (double)MICROSECONDS_PER_DAY);
        *out = days + SERIAL_OF_2000;
        /* A sheet shows a time to the second, and has no day for the end of 9999 to round up to. */
        int64_t rounded = value.type == TYPE_DATE ? value.integer : timestamp_date(value.integer + 500000);
        return *out >= SERIAL_OF_FALSE_LEAP_DAY + 1 && date_in_range(rounded);
    }
    Decimal exact =
        value.type == TYPE_INTEGER ? decimal_from_integer(value.integer) : decimal_normalize(value.decimal);
    *out = value.type == TYPE_INTEGER ? (double)value.integer : decimal_to_double(exact);
    return exact.units < FIRST_INEXACT_NUMBER && exact.units > -FIRST_INEXACT_NUMBER;
}

/* The general format would show the code 1.10 as 1.1. A quotient's long row of zeros is better left out. */
static CellStyle style_of(Value value) {
    if (value.type == TYPE_DATE || value.type == TYPE_TIMESTAMP)
        return value.type == TYPE_DATE ? STYLE_DATE : STYLE_TIMESTAMP;
    bool ends_in_zero = value.type == TYPE_DECIMAL && value.decimal.scale && value.decimal.units % 10 == 0;
    return ends_in_zero && value.decimal.scale <= SHEET_PADDED_PLACES ? STYLE_PADDED + value.decimal.scale - 1
                                                                      : STYLE_GENERAL;
}

/* False for a value that needs no cell. */
static bool add_value(SheetWriter *writer, size_t column, Value value) {
    char text[VALUE_TEXT_SIZE];
    if (value.is_null || (value.type == TYPE_TEXT && value.text.length == 0))
        return false;
    double number = value.type == TYPE_BOOLEAN && value.integer;
    if (value.type == TYPE_TEXT || (value.type != TYPE_BOOLEAN && !as_number(value, &number))) {
        add_text(writer, column, STYLE_GENERAL, value_format(value, text));
        return true;
    }
    size_t length =
        value.type == TYPE_INTEGER ? integer_format(value.integer, text) : real_format(number, text);
    start_cell(writer, column, style_of(value));
    buffer_add_string(&writer->xml, value.type == TYPE_BOOLEAN ? " t=\"b\"><v>" : "><v>");
    buffer_add(&writer->xml, (Text){text, length});
    buffer_add(&writer->xml, TEXT("</v></c>"));
    return true;
}

/* ---- Rows and sheets ---- */

static bool pack_xml(SheetWriter *writer, Error *error) {
    bool ok =
        buffer_check(&writer->xml, error) && zip_writer_add(writer->zip, buffer_text(&writer->xml), error);
    writer->xml.length = 0;
    return ok;
}

static void start_row(SheetWriter *writer) {
    char text[DECIMAL_TEXT_SIZE];
    size_t length = integer_format(writer->row + 1, text);
    *(char *)mempcpy(writer->number, text, length) = '\0';
    buffer_add(&writer->xml, TEXT("<row r=\""));
    buffer_add(&writer->xml, (Text){text, length});
    buffer_add(&writer->xml, TEXT("\">"));
}

static bool end_row(SheetWriter *writer, Error *error) {
    buffer_add(&writer->xml, TEXT("</row>"));
    writer->row++;
    return writer->xml.length < PIECE_BYTES || pack_xml(writer, error);
}

static bool end_sheet(SheetWriter *writer, Error *error) {
    buffer_add_string(&writer->xml, "</sheetData></worksheet>");
    return pack_xml(writer, error);
}

bool sheet_writer_open(SheetWriter *writer, Arena *arena, Buffer *out, Error *error) {
    *writer = (SheetWriter){.zip = zip_writer_open(arena, out, error), .xml = buffer_make(arena)};
    return writer->zip;
}

/* The sheet's size, a header that stays in view, and the columns' widths. */
static void add_frame(SheetWriter *writer, const Table *shape, uint64_t rows) {
    Buffer *xml = &writer->xml;
    buffer_add_string(xml, XML_DECLARATION "<worksheet xmlns=\"" SHEET_NAMESPACE "\">");
    if (writer->states_size) {
        buffer_add_string(xml, "<dimension ref=\"A1:");
        add_column_letters(xml, shape->column_count - 1);
        buffer_format(xml, "%" PRIu64 "\"/>", rows + 1);
    }
    buffer_add_string(xml, "<sheetViews><sheetView workbookViewId=\"0\"><pane ySplit=\"1\" topLeftCell=\"A2\""
                           " activePane=\"bottomLeft\" state=\"frozen\"/></sheetView></sheetViews>");
    for (size_t i = 0; i < shape->column_count; i++) {
        size_t least = shape->columns[i].type == TYPE_TIMESTAMP ? TIMESTAMP_WIDTH : NARROWEST_COLUMN;
        size_t width = MAX(strlen(shape->columns[i].name) + 2, least);
        buffer_format(xml, "%s<col min=\"%zu\" max=\"%zu\" width=\"%zu\" customWidth=\"1\"/>",
                      i ? "" : "<cols>", i + 1, i + 1, MIN(width, WIDEST_COLUMN) + 1);
    }
    buffer_add_string(xml, shape->column_count ? "</cols><sheetData>" : "<sheetData>");
}

bool sheet_writer_start_sheet(SheetWriter *writer, const char *name, const Table *shape, uint64_t rows,
                              Error *error) {
    if (writer->sheets.count && !end_sheet(writer, error))
        return false;
    sheet_names_add(&writer->sheets, name);
    char member[64];
    snprintf(member, sizeof member, "xl/" SHEET_MEMBER, writer->sheets.count);
    if (!zip_writer_start_member(writer->zip, member, error))
        return false;
    writer->row = 0;
    writer->states_size = rows && shape->column_count;
    add_frame(writer, shape, rows);
    start_row(writer);
    for (size_t i = 0; i < shape->column_count; i++) {
        Text heading = text_of(shape->columns[i].name);
        if (!cell_fits(heading, heading.bytes, 0, error))
            return false;
        add_text(writer, i, STYLE_HEADER, heading);
    }
    return end_row(writer, error);
}

bool sheet_writer_add(SheetWriter *writer, const Table *batch, Error *error) {
    uint64_t rows_before = writer->row - 1;
    if (!sheet_fits(rows_before + batch->row_count, error) || !sheet_holds_cells(batch, rows_before, error))
        return false;
    for (size_t row = 0; row < batch->row_count; row++) {
        start_row(writer);
        for (size_t i = 0; i < batch->column_count; i++) {
            bool has_cell = add_value(writer, i, column_value(&batch->columns[i], row));
            /* Without the sheet's size, some readers end each row at its last cell. */
            if (!has_cell && !writer->states_size && i + 1 == batch->column_count) {
                start_cell(writer, i, STYLE_GENERAL);
                buffer_add(&writer->xml, TEXT("/>"));
            }
        }
        if (!end_row(writer, error))
            return false;
    }
    return true;
}

bool sheet_writer_finish(SheetWriter *writer, Error *error) {
    return end_sheet(writer, error) &&
           sheet_package_finish(writer->zip, &writer->sheets, &writer->xml, error);
}
