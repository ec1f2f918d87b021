/* Text is always a string cell, and so is any value that a sheet's numbers or dates would change.
 * libxlsxwriter makes the package, the styles and each sheet's frame. The rows are written here, into the
 * temporary file that it copies into the sheet, because it prints a number with 16 digits and a double may
 * need 17. */
#include "formats/sheets/sheet_writer.h"

#include "formats/spelling/cell_format.h"
#include "table/values/real.h"

#include <inttypes.h>
#include <math.h>
#include <xlsxwriter.h>

enum { PIECE_BYTES = 256 * 1024, NARROWEST_COLUMN = 12, WIDEST_COLUMN = 40, TIMESTAMP_WIDTH = 20 };
enum { MOST_CELL_CHARACTERS = 32767 };

#define FIRST_INEXACT_NUMBER INT64_C(1000000000000000) /* a sheet shows 15 digits */

static bool fail_sheet_limit(Error *error) {
    error_hint(error, "Ask for format=csv or format=ndjson, which have no such limit.");
    return false;
}

bool sheet_fits(uint64_t rows, Error *error) {
    if (rows < LXW_ROW_MAX)
        return true;
    error_set(error, ERROR_SHEET_LIMIT,
              "%" PRIu64 " rows do not fit a sheet, which holds %d below its header", rows, LXW_ROW_MAX - 1);
    return fail_sheet_limit(error);
}

static bool fail_library(lxw_error status, Error *error) {
    return FAIL(error, ERROR_INTERNAL, "could not write the workbook (fault %d)", (int)status);
}

bool sheet_writer_open(SheetWriter *writer, Arena *arena, Error *error) {
    *writer = (SheetWriter){.file = tmpfile(), .row = buffer_make(arena)};
    if (!writer->file)
        return fail_library(LXW_ERROR_CREATING_TMPFILE, error);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(writer->file));
    writer->book = workbook_new_opt(path, &(lxw_workbook_options){.constant_memory = true});
    if (!writer->book || !(writer->header_format = workbook_add_format(writer->book)) ||
        !(writer->date_format = workbook_add_format(writer->book)) ||
        !(writer->timestamp_format = workbook_add_format(writer->book)))
        return fail_library(LXW_ERROR_MEMORY_MALLOC_FAILED, error);
    format_set_bold(writer->header_format);
    format_set_num_format(writer->date_format, "yyyy-mm-dd");
    format_set_num_format(writer->timestamp_format, "yyyy-mm-dd hh:mm:ss");
    for (int i = 0; i < SHEET_PADDED_PLACES; i++) {
        char pattern[sizeof "0." + SHEET_PADDED_PLACES];
        snprintf(pattern, sizeof pattern, "%.*f", i + 1, 0.0);
        if (!(writer->padded_formats[i] = workbook_add_format(writer->book)))
            return fail_library(LXW_ERROR_MEMORY_MALLOC_FAILED, error);
        format_set_num_format(writer->padded_formats[i], pattern);
    }
    return true;
}

/* Besides markup, escapes what XML forbids or changes (control characters, U+FFFE and U+FFFF), and what would
 * itself read as such an escape. Returns the text's length as a sheet counts it, in UTF-16 code units. */
static size_t add_escaped(Buffer *out, Text text) {
    size_t units = 0;
    size_t copied = 0;
    for (size_t at = 0, next = 0; at < text.length; at = next) {
        int32_t point =
            (signed char)text.bytes[at] >= 0 ? text.bytes[next++] : text_next_character(text, &next);
        units += point > 0xFFFF ? 2 : 1;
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
    return units;
}

/* Leaves the tag open for the cell's type. */
static void start_cell(SheetWriter *writer, size_t column, lxw_format *format) {
    char text[DECIMAL_TEXT_SIZE];
    lxw_rowcol_to_cell(text, writer->next_row, (lxw_col_t)column);
    buffer_add_string(&writer->row, "<c r=\"");
    buffer_add_string(&writer->row, text);
    if (format) {
        buffer_add_string(&writer->row, "\" s=\"");
        buffer_add(&writer->row, (Text){text, integer_format(lxw_format_get_xf_index(format), text)});
    }
    buffer_add_byte(&writer->row, '"');
}

/* For a cell that has been started. `column` is the column's name. */
static bool add_text(SheetWriter *writer, Text text, const char *column, Error *error) {
    buffer_add_string(&writer->row, " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    size_t length = add_escaped(&writer->row, text);
    buffer_add_string(&writer->row, "</t></is></c>");
    if (length <= MOST_CELL_CHARACTERS)
        return true;
    error_set(error, ERROR_SHEET_LIMIT,
              "a value in column \"%.*s\" is longer than a cell's 32,767 characters",
              TEXT_ARG(text_of(column)));
    error_locate(error, (Location){.row = writer->next_row, .column = column});
    return fail_sheet_limit(error);
}

static bool end_row(SheetWriter *writer, Error *error) {
    FILE *file = writer->sheet->optimize_tmpfile;
    if (!buffer_check(&writer->row, error))
        return false;
    writer->sheet->dim_rowmax = writer->next_row++;
    fprintf(file, "<row r=\"%" PRIu32 "\">%s</row>", writer->next_row, buffer_string(&writer->row));
    writer->row.length = 0;
    return !ferror(file) || fail_library(LXW_ERROR_CREATING_TMPFILE, error);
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
static lxw_format *format_of(const SheetWriter *writer, Value value) {
    if (value.type == TYPE_DATE || value.type == TYPE_TIMESTAMP)
        return value.type == TYPE_DATE ? writer->date_format : writer->timestamp_format;
    bool ends_in_zero = value.type == TYPE_DECIMAL && value.decimal.scale && value.decimal.units % 10 == 0;
    return ends_in_zero && value.decimal.scale <= SHEET_PADDED_PLACES
               ? writer->padded_formats[value.decimal.scale - 1]
               : NULL;
}

static bool add_value(SheetWriter *writer, size_t column, const char *name, Value value, Error *error) {
    char text[VALUE_TEXT_SIZE];
    if (value.is_null || (value.type == TYPE_TEXT && value.text.length == 0))
        return true;
    double number = value.type == TYPE_BOOLEAN && value.integer;
    bool is_text = value.type == TYPE_TEXT || (value.type != TYPE_BOOLEAN && !as_number(value, &number));
    start_cell(writer, column, is_text ? NULL : format_of(writer, value));
    if (is_text)
        return add_text(writer, value_format(value, text), name, error);
    buffer_add_string(&writer->row, value.type == TYPE_BOOLEAN ? " t=\"b\"><v>" : "><v>");
    buffer_add(&writer->row, (Text){text, real_format(number, text)});
    buffer_add_string(&writer->row, "</v></c>");
    return true;
}

bool sheet_writer_start_sheet(SheetWriter *writer, const char *name, const Table *shape, Error *error) {
    char clipped[LXW_SHEETNAME_MAX + 1];
    Text start = text_clip(text_of(name ? name : ""), LXW_SHEETNAME_MAX);
    bool is_reserved = text_equal_folded(start, TEXT("history")); /* by Excel, for tracked changes */
    snprintf(clipped, sizeof clipped, "%.*s%s", (int)start.length, start.bytes, is_reserved ? "_" : "");
    bool is_valid = start.length && workbook_validate_sheet_name(writer->book, clipped) == LXW_NO_ERROR;
    if (!(writer->sheet = workbook_add_worksheet(writer->book, is_valid ? clipped : NULL)))
        return fail_library(LXW_ERROR_CREATING_TMPFILE, error);
    worksheet_freeze_panes(writer->sheet, 1, 0);
    writer->next_row = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        Text heading = text_of(shape->columns[i].name);
        double least = shape->columns[i].type == TYPE_TIMESTAMP ? TIMESTAMP_WIDTH : NARROWEST_COLUMN;
        worksheet_set_column(writer->sheet, i, i,
                             fmin(fmax((double)heading.length + 2, least), WIDEST_COLUMN), NULL);
        start_cell(writer, i, writer->header_format);
        if (!add_text(writer, heading, heading.bytes, error))
            return false;
        writer->sheet->dim_colmax = (lxw_col_t)i;
    }
    writer->sheet->dim_rowmin = writer->sheet->dim_colmin = 0;
    return end_row(writer, error);
}

bool sheet_writer_add(SheetWriter *writer, const Table *batch, Error *error) {
    if (!sheet_fits(writer->next_row - 1 + batch->row_count, error))
        return false;
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; i < batch->column_count; i++)
            if (!add_value(writer, i, batch->columns[i].name, column_value(&batch->columns[i], row), error))
                return false;
        if (!end_row(writer, error))
            return false;
    }
    return true;
}

bool sheet_writer_finish(SheetWriter *writer, Buffer *out, bool *is_done, Error *error) {
    if (writer->book) {
        lxw_error status = workbook_close(writer->book);
        writer->book = NULL;
        if (status != LXW_NO_ERROR)
            return fail_library(status, error);
        rewind(writer->file);
    }
    if (!buffer_reserve(out, PIECE_BYTES))
        return buffer_check(out, error);
    size_t length = fread(out->bytes + out->length, 1, PIECE_BYTES, writer->file);
    out->length += length;
    *is_done = length < PIECE_BYTES;
    return !ferror(writer->file) || fail_library(LXW_ERROR_READING_TMPFILE, error);
}

void sheet_writer_close(SheetWriter *writer) {
    if (writer->book) {
        /* The library closes a sheet's temporary file only as it packs it. */
        for (lxw_worksheet *sheet = STAILQ_FIRST(writer->book->worksheets); sheet;
             sheet = STAILQ_NEXT(sheet, list_pointers))
            fclose(sheet->optimize_tmpfile);
        lxw_workbook_free(writer->book);
    }
    if (writer->file)
        fclose(writer->file);
    *writer = (SheetWriter){0};
}
