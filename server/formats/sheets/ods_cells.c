#include "formats/sheets/ods_cells.h"

#include "formats/infer/infer.h"
#include "formats/spelling/spelling.h"
#include "table/values/real.h"

#include <ctype.h>
#include <math.h>

enum { SECONDS_PER_DAY = 86400, MOST_ROWS = 1 << 24 };

/* A number whose format makes a code of it: 00042, 0101.10 or EMP-0042. */
static bool shows_code(Text shown) {
    if (shown.length < 2 || !is_digit(shown.bytes[shown.length - 1]))
        return false;
    if (shown.bytes[0] == '0')
        return is_digit(shown.bytes[1]);
    for (size_t i = 0; i < shown.length; i++)
        if (!isalnum((unsigned char)shown.bytes[i]) && !strchr("-_/", shown.bytes[i]))
            return false;
    return isalpha((unsigned char)shown.bytes[0]);
}

/* A duration such as PT09H30M00S, in days. */
static bool read_duration(Text text, double *days) {
    size_t start = text_find(text, TEXT("P")) + 1;
    double seconds = 0;
    bool in_time = false;
    for (size_t at = start; start && at < text.length; at++) {
        char unit = text.bytes[at];
        double amount = 0;
        if (is_digit(unit) || unit == '.')
            continue;
        in_time |= unit == 'T';
        if (unit != 'T' && !real_parse(text_slice(text, start, at), &amount))
            return false;
        seconds += amount * (unit == 'D'   ? SECONDS_PER_DAY
                             : unit == 'H' ? 3600
                             : unit == 'M' ? 60 * in_time
                                           : unit == 'S');
        start = at + 1;
    }
    *days = seconds / SECONDS_PER_DAY;
    return start == text.length && start > 1 && text.bytes[0] == 'P';
}

static bool is_long_whole_number(Text value) {
    for (size_t i = 0; i < value.length; i++)
        if (!is_digit(value.bytes[i]))
            return false;
    return value.length > 15 && value.bytes[0] != '0';
}

static OdsKind show(Shows shows, double number, char scratch[VALUE_TEXT_SIZE], Text *out) {
    bool is_number = cell_format_apply(&(CellFormat){shows}, number, false, scratch);
    *out = text_of(scratch);
    return is_number ? ODS_NATIVE : ODS_TEXT;
}

OdsKind ods_read_value(OdsValue cell, char scratch[VALUE_TEXT_SIZE], Text *out) {
    bool is_float = text_is(cell.type, "float");
    double number;
    *out = cell.shown;
    if (cell.has_formula && (text_starts_with(cell.shown, TEXT("Err:")) ||
                             (text_starts_with(cell.shown, TEXT("#")) && is_filler(cell.shown))))
        return ODS_ERROR;
    if (cell.value.length == 0)
        return cell.has_formula && !cell.has_paragraph && !text_is(cell.type, "string") ? ODS_UNSAVED
                                                                                        : ODS_TEXT;
    if (is_float && shows_code(cell.shown))
        return ODS_TEXT;
    *out = cell.value;
    if (text_is(cell.type, "boolean") || (is_float && is_long_whole_number(cell.value)))
        return ODS_NATIVE;
    if (text_is(cell.type, "date"))
        *out = without_midnight(cell.value);
    else if (text_is(cell.type, "time") && read_duration(cell.value, &number) && isfinite(number))
        return show(SHOWS_DURATION, number, scratch, out);
    else if (!text_is(cell.type, "string") && real_parse(cell.value, &number) && isfinite(number))
        return show(SHOWS_NUMBER, number, scratch, out);
    return ODS_TEXT;
}

static bool put_cell(SheetCells *cells, const OdsCell *cell, CellPlace place, Error *error) {
    cells->cell_indent = cell->indent;
    if (cell->kind == ODS_UNSAVED)
        return sheet_put_unsaved_formula(cells, place, error);
    bool ok = cell->kind == ODS_ERROR
                  ? sheet_put_error(cells, place, cell->text, error)
                  : sheet_put_kept(cells, place, cell->text, cell->kind == ODS_NATIVE, error);
    return ok && (cell->merged_rows > MOST_ROWS ||
                  sheet_note_merge(cells, place, place.row + cell->merged_rows - 1, error));
}

/* Writes out the cells from `first` to `end`, which are one row of the file. */
static bool put_rows(SheetCells *cells, const OdsCell *first, const OdsCell *end, Error *error) {
    const Reading *reading = cells->book->reading;
    const OdsCell *last = end - 1;
    if ((uint64_t)first->place.row + first->rows - 1 > MOST_ROWS ||
        (uint64_t)last->place.column + last->columns > GRID_MAX_WIDTH)
        return fail_damaged("a cell lies outside the sheet", error);
    for (uint32_t row = first->place.row; row - first->place.row < first->rows; row++) {
        if (is_past_last_row(&reading->options, row))
            break;
        if (!task_check(reading->task, error) || !sheet_note_group(cells, row, first->level, error))
            return false;
        for (const OdsCell *cell = first; cell < end; cell++)
            for (uint32_t i = 0; i < cell->columns; i++)
                if (!put_cell(cells, cell, (CellPlace){row, cell->place.column + i}, error))
                    return false;
    }
    return true;
}

bool ods_read_sheet(SheetCells *cells, Error *error) {
    const Workbook *book = cells->book;
    const Sheet *next = cells->sheet + 1;
    size_t end = next < book->sheets + book->sheet_count ? next->offset : book->cell_count;
    for (size_t first = cells->sheet->offset, after = first; first < end; first = after) {
        while (after < end && book->cells[after].place.row == book->cells[first].place.row)
            after++;
        if (!put_rows(cells, book->cells + first, book->cells + after, error))
            return false;
    }
    return true;
}
