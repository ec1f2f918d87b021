/* Collects a workbook's tables and a sheet's cells, whichever kind of file they come from. */
#include "formats/sheets/workbook.h"

#include "formats/infer/infer.h"
#include "formats/spelling/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <utf8proc.h>

enum { REFERENCE_SIZE = 16, LONG_CELL_BYTES = 4096, SHEET_ROWS = 1 << 20, SPACES_PER_INDENT = 3 };

Text book_trim(const Workbook *book, Text text) {
    const FileOptions *options = &book->reading->options;
    return options->trims && !options->seeks_indent ? trim_cell(text) : text;
}

static bool indent_text(Arena *arena, unsigned levels, Text *text, Error *error) {
    size_t spaces = (size_t)levels * SPACES_PER_INDENT;
    char *copy = arena_bytes(arena, spaces + text->length, error);
    if (!copy)
        return false;
    memset(copy, ' ', spaces);
    memcpy(copy + spaces, text->bytes, text->length);
    *text = (Text){copy, spaces + text->length};
    return true;
}

Text without_midnight(Text value) {
    WrittenDate date;
    bool is_midnight = read_written_date(value, &date) && !(date.traits & DATE_NOT_ISO) && date.time == 0;
    return is_midnight ? text_slice(value, 0, strlen("2000-01-01")) : value;
}

bool fail_encrypted(Error *error) {
    error_set(error, ERROR_ENCRYPTED_FILE, "the workbook is encrypted");
    error_hint(error, "Open it with its password, and save a copy without one.");
    return false;
}

void add_code_unit(Buffer *out, uint32_t unit, uint32_t *pending) {
    bool is_first_half = unit >= 0xD800 && unit < 0xDC00;
    bool is_second_half = unit >= 0xDC00 && unit < 0xE000;
    uint32_t point = unit == 0 || is_first_half || is_second_half ? 0xFFFD : unit;
    if (is_second_half && *pending && !out->failed) {
        out->length -= strlen("\uFFFD"); /* which stood in for the first half */
        point = 0x10000 + ((*pending - 0xD800) << 10) + (unit - 0xDC00);
    }
    *pending = is_first_half ? unit : 0;
    if (buffer_reserve(out, 4))
        out->length +=
            utf8proc_encode_char((utf8proc_int32_t)point, (utf8proc_uint8_t *)out->bytes + out->length);
}

bool book_add_sheet(Workbook *book, Sheet sheet, Error *error) {
    if (!(sheet.name = arena_string(book->reading->arena, text_of(sheet.name), error)) ||
        !RESERVE(&book->scratch, book->sheets, book->sheet_capacity, book->sheet_count + 1, error))
        return false;
    book->sheets[book->sheet_count++] = sheet;
    return true;
}

bool book_add_string(Workbook *book, Text text, Error *error) {
    text = book_trim(book, text);
    if (!arena_keep(book->reading->arena, &text, error) ||
        !RESERVE(&book->scratch, book->strings, book->string_capacity, book->string_count + 1, error))
        return false;
    book->strings[book->string_count++] = text;
    return true;
}

bool book_add_format(Workbook *book, int64_t id, const char *code, Error *error) {
    if (id < 0 || id > UINT16_MAX)
        return true;
    if (!RESERVE(&book->scratch, book->formats, book->format_capacity, (size_t)id + 1, error))
        return false;
    for (; book->format_count <= (size_t)id; book->format_count++)
        book->formats[book->format_count] = cell_format_built_in((int64_t)book->format_count);
    book->formats[id] = cell_format_parse(code);
    return true;
}

bool book_add_style(Workbook *book, int64_t format_id, Error *error) {
    if (!RESERVE(&book->scratch, book->styles, book->style_capacity, book->style_count + 1, error))
        return false;
    book->styles[book->style_count++] =
        (CellStyle){format_id >= 0 && format_id <= UINT16_MAX ? (uint16_t)format_id : 0};
    return true;
}

CellFormat book_format(const Workbook *book, int64_t style) {
    size_t id = style >= 0 && (size_t)style < book->style_count ? book->styles[style].format_id : 0;
    return id < book->format_count ? book->formats[id] : cell_format_built_in((int64_t)id);
}

unsigned book_indent(const Workbook *book, int64_t style) {
    return style >= 0 && (size_t)style < book->style_count ? book->styles[style].indent : 0;
}

/* Its column's letters, as in "AB". */
static const char *column_letters(uint32_t column, char out[REFERENCE_SIZE]) {
    char *start = out + REFERENCE_SIZE - 1;
    *start = '\0';
    for (uint32_t rest = column + 1; rest; rest = (rest - 1) / 26)
        *--start = (char)('A' + (rest - 1) % 26);
    return start;
}

static Location locate(const SheetCells *cells, CellPlace place, char letters[REFERENCE_SIZE]) {
    return (Location){cells->book->reading->file, cells->sheet->name, place.row,
                      column_letters(place.column, letters)};
}

static bool fail_at(const SheetCells *cells, CellPlace place, Error *error) {
    error_locate(error, locate(cells, place, (char[REFERENCE_SIZE]){0}));
    return false;
}

/* Makes the place's row the grid's last. */
static bool reach_row(SheetCells *cells, CellPlace place, Error *error) {
    Grid *grid = &cells->grid;
    cells->has_data = true;
    if (cells->probed_rows && grid->row_count + 1 >= cells->probed_rows)
        return false;
    uint32_t last = grid->row_count ? origin_row(grid->origins[grid->row_count - 1]) : 0;
    if (place.column >= GRID_MAX_WIDTH || place.row == 0)
        return fail_damaged("a cell lies outside the sheet", error);
    if (place.row < last)
        return fail_damaged("its rows are out of order", error) || fail_at(cells, place, error);
    return place.row == last || grid_add_row(grid, row_origin(cells->source, place.row), error);
}

bool sheet_put_kept(SheetCells *cells, CellPlace place, Text text, bool is_native, Error *error) {
    if (text.length > LONG_CELL_BYTES && !task_check(cells->book->reading->task, error))
        return false;
    if (trim_cell(text).length == 0 || is_past_last_row(&cells->book->reading->options, place.row))
        return true;
    if (!reach_row(cells, place, error))
        return false;
    if (cells->cell_indent && cells->book->reading->options.seeks_indent &&
        !indent_text(cells->grid.arena, cells->cell_indent, &text, error))
        return false;
    return grid_put(&cells->grid, cells->grid.row_count - 1, place.column, text, is_native, error) ||
           fail_at(cells, place, error);
}

bool sheet_put(SheetCells *cells, CellPlace place, Text text, bool is_native, Error *error) {
    const Reading *reading = cells->book->reading;
    text = book_trim(cells->book, text);
    return arena_keep(reading->arena, &text, error) && sheet_put_kept(cells, place, text, is_native, error);
}

bool sheet_put_shared(SheetCells *cells, CellPlace place, int64_t index, Error *error) {
    if (index < 0 || (size_t)index >= cells->book->string_count)
        return fail_damaged("a cell's text is missing", error) || fail_at(cells, place, error);
    return sheet_put_kept(cells, place, cells->book->strings[index], false, error);
}

bool sheet_put_number(SheetCells *cells, CellPlace place, double number, int64_t style, Error *error) {
    if (!isfinite(number))
        return sheet_put_error(cells, place, TEXT("#NUM!"), error);
    CellFormat format = book_format(cells->book, style);
    char shown[VALUE_TEXT_SIZE];
    bool is_number = cell_format_apply(&format, number, cells->book->reading->counts_from_1904, shown);
    return sheet_put(cells, place, text_of(shown), is_number, error);
}

bool sheet_put_error(SheetCells *cells, CellPlace place, Text shown, Error *error) {
    const FileOptions *options = &cells->book->reading->options;
    bool is_expected = cells->probed_rows || is_past_last_row(options, place.row);
    for (size_t i = 0; i < options->null_value_count; i++)
        is_expected |= text_equal(shown, options->null_values[i]);
    if (!sheet_put(cells, place, shown, false, error))
        return false;
    char letters[REFERENCE_SIZE];
    Location location = locate(cells, place, letters);
    if (!is_expected)
        task_warn(
            cells->book->reading->task,
            (Warning){"error_cell", "Correct the formula, or list the error in \"null_values\".", location},
            "cell %s%" PRIu32 " holds the error %.*s, which was read as text", location.column, place.row,
            TEXT_ARG(shown));
    return true;
}

bool sheet_put_unsaved_formula(SheetCells *cells, CellPlace place, Error *error) {
    if (is_past_last_row(&cells->book->reading->options, place.row))
        return true;
    if (!reach_row(cells, place, error) || !grid_widen(&cells->grid, place.column + 1, error))
        return false;
    if (cells->probed_rows)
        return true;
    GridColumn *column = &cells->grid.columns[place.column];
    column->earlier_unsaved_formula = column->unsaved_formula;
    column->unsaved_formula = row_origin(cells->source, place.row);
    char letters[REFERENCE_SIZE];
    Location location = locate(cells, place, letters);
    task_warn(
        cells->book->reading->task,
        (Warning){
            "formula_without_value",
            "Open the workbook in a spreadsheet program and save it, so that its formulas are computed.",
            location},
        "cell %s%" PRIu32 " holds a formula without a saved value, and was read as null", location.column,
        place.row);
    return true;
}

bool sheet_note_group(SheetCells *cells, uint32_t row, int64_t level, Error *error) {
    if (level <= 0 || row > SHEET_ROWS || cells->probed_rows || !cells->book->reading->options.seeks_indent)
        return true;
    if (!RESERVE(&cells->book->scratch, cells->row_levels, cells->level_capacity, (size_t)row + 1, error))
        return false;
    while (cells->level_count <= row)
        cells->row_levels[cells->level_count++] = 0;
    cells->row_levels[row] = level < UINT8_MAX ? (uint8_t)level : UINT8_MAX;
    return true;
}

bool sheet_indent_groups(SheetCells *cells, Error *error) {
    Grid *grid = &cells->grid;
    const char *name = cells->book->reading->options.indent;
    size_t column = cells->level_count ? find_label_column(grid, name) : NO_COLUMN;
    size_t indented = column == NO_COLUMN ? NO_COLUMN : find_indented_column(grid, 0);
    if (column == NO_COLUMN || (name ? indented == column : indented != NO_COLUMN))
        return true;
    for (size_t row = 0; row < grid->row_count; row++) {
        Text label = trim_cell(grid_cell(grid, row, column));
        uint32_t number = row_number(grid, row);
        if (label.length == 0)
            continue;
        if (!indent_text(grid->arena, number < cells->level_count ? cells->row_levels[number] : 0, &label,
                         error))
            return false;
        grid->columns[column].cells[row] = label;
    }
    return true;
}

bool sheet_note_merge(SheetCells *cells, CellPlace first, uint32_t last_row, Error *error) {
    if (last_row <= first.row || first.column >= cells->grid.column_count)
        return true;
    if (!RESERVE(&cells->book->scratch, cells->merges, cells->merge_capacity, cells->merge_count + 1, error))
        return false;
    cells->merges[cells->merge_count++] = (Merge){first, last_row};
    return true;
}

/* The first row of the grid with at least this number. */
static size_t find_row(const Grid *grid, uint32_t number) {
    size_t low = 0;
    for (size_t high = grid->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (origin_row(grid->origins[middle]) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A name or a code that spans rows holds for each of them, but an amount must still count once. */
bool sheet_fill_merges(SheetCells *cells, const Text *header, Error *error) {
    Grid *grid = &cells->grid;
    Task *task = cells->book->reading->task;
    for (size_t i = 0; i < cells->merge_count; i++) {
        const Merge *merge = &cells->merges[i];
        GridColumn *column = &grid->columns[merge->first.column];
        size_t first = find_row(grid, merge->first.row);
        if (!task_tick(task, i, error))
            return false;
        if (!column->cells || first == grid->row_count || row_number(grid, first) != merge->first.row)
            continue;
        if (is_amount(trim_cell(column->cells[first]), trim_cell(header[merge->first.column]))) {
            char letters[REFERENCE_SIZE];
            Location location = locate(cells, merge->first, letters);
            task_warn(
                task,
                (Warning){"merged_cells",
                          "If it is a code, use a \"nest\" step with \"fill_down\", or unmerge the cells.",
                          location},
                "the number in %s%" PRIu32 " is merged across rows, and only the first of them has it",
                location.column, merge->first.row);
            continue;
        }
        for (size_t row = first + 1; column->cells[first].length && row < grid->row_count; row++) {
            if (row_number(grid, row) > merge->last_row || column->cells[row].length)
                break;
            column->cells[row] = column->cells[first];
            if (column->is_native)
                column->is_native[row] = column->is_native[first];
        }
    }
    return true;
}
