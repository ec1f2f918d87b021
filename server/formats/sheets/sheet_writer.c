/* Text is always a string cell, and so is any value that a sheet's numbers or dates would change. */
#include "formats/sheets/sheet_writer.h"

#include "formats/sheets/cell_format.h"
#include "formats/writer.h"

#include <inttypes.h>
#include <math.h>
#include <xlsxwriter.h>

enum { PIECE_BYTES = 256 * 1024, NARROWEST_COLUMN = 12, WIDEST_COLUMN = 40, TIMESTAMP_WIDTH = 20 };

#define FIRST_INEXACT_NUMBER INT64_C(1000000000000000) /* a sheet shows 15 digits */

static bool fail_sheet_limit(Error *error) {
    error_hint(error, "Ask for format=csv or format=ndjson, which have no such limit.");
    return false;
}

bool writer_fits_sheet(uint64_t rows, Error *error) {
    if (rows < LXW_ROW_MAX)
        return true;
    error_set(error, ERROR_SHEET_LIMIT,
              "%" PRIu64 " rows do not fit a sheet, which holds %d below its header", rows, LXW_ROW_MAX - 1);
    return fail_sheet_limit(error);
}

static bool fail_library(lxw_error status, Error *error) {
    return FAIL(error, ERROR_INTERNAL, "could not write the workbook: %s", lxw_strerror(status));
}

bool sheet_writer_open(SheetWriter *writer, Arena *arena, Error *error) {
    *writer = (SheetWriter){.file = tmpfile(), .text = buffer_make(arena)};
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

/* The library escapes control characters, but neither what reads as an escape nor U+FFFE and U+FFFF, which
 * XML forbids. */
static void escape_text(Buffer *out, Text text) {
    size_t copied = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.bytes[at] != '_' && text.bytes[at] != '\xEF')
            continue;
        Text rest = text_slice(text, at, text.length);
        const char *escape = read_cell_escape(rest) >= 0                    ? "_x005F_"
                             : text_starts_with(rest, TEXT("\xEF\xBF\xBE")) ? "_xFFFE_"
                             : text_starts_with(rest, TEXT("\xEF\xBF\xBF")) ? "_xFFFF_"
                                                                            : NULL;
        if (!escape)
            continue;
        buffer_add(out, text_slice(text, copied, at));
        buffer_add_string(out, escape);
        copied = at + (text.bytes[at] == '_' ? 1 : 3);
    }
    buffer_add(out, text_slice(text, copied, text.length));
}

static lxw_error write_text(SheetWriter *writer, lxw_col_t column, Text text, lxw_format *format) {
    writer->text.length = 0;
    escape_text(&writer->text, text);
    return worksheet_write_string(writer->sheet, writer->next_row, column, buffer_string(&writer->text),
                                  format);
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
        return *out > SERIAL_OF_FALSE_LEAP_DAY + 1;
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

static lxw_error write_value(SheetWriter *writer, lxw_col_t column, Value value) {
    if (value.type == TYPE_BOOLEAN)
        return worksheet_write_boolean(writer->sheet, writer->next_row, column, (int)value.integer, NULL);
    double number;
    char scratch[VALUE_TEXT_SIZE];
    if (value.type == TYPE_TEXT || !as_number(value, &number))
        return write_text(writer, column, value_format(value, scratch), NULL);
    return worksheet_write_number(writer->sheet, writer->next_row, column, number, format_of(writer, value));
}

static bool check_cell(const SheetWriter *writer, lxw_error status, const char *column, Error *error) {
    if (status == LXW_NO_ERROR)
        return buffer_check(&writer->text, error);
    if (status != LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED)
        return fail_library(status, error);
    error_set(error, ERROR_SHEET_LIMIT,
              "a value in column \"%.*s\" is longer than a cell's 32,767 characters",
              TEXT_ARG(text_of(column)));
    error_locate(error, (Location){.row = writer->next_row, .column = column});
    return fail_sheet_limit(error);
}

bool sheet_writer_start_sheet(SheetWriter *writer, const char *name, const Table *shape, Error *error) {
    char clipped[LXW_SHEETNAME_MAX + 1];
    Text start = text_clip(text_of(name ? name : ""), LXW_SHEETNAME_MAX);
    snprintf(clipped, sizeof clipped, "%.*s", (int)start.length, start.bytes);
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
        if (!check_cell(writer, write_text(writer, i, heading, writer->header_format), heading.bytes, error))
            return false;
    }
    writer->next_row = 1;
    return true;
}

bool sheet_writer_add(SheetWriter *writer, const Table *batch, Error *error) {
    if (!writer_fits_sheet(writer->next_row - 1 + batch->row_count, error))
        return false;
    for (size_t row = 0; row < batch->row_count; row++, writer->next_row++)
        for (size_t i = 0; i < batch->column_count; i++) {
            Value value = column_value(&batch->columns[i], row);
            if (!value.is_null &&
                !check_cell(writer, write_value(writer, i, value), batch->columns[i].name, error))
                return false;
        }
    /* The library does not look at whether its writes to the temporary file succeed. */
    return !ferror(writer->sheet->optimize_tmpfile) || fail_library(LXW_ERROR_CREATING_TMPFILE, error);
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
