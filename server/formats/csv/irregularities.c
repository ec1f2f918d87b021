/* Delimited text has no checksum, so a cut-off download, a stray delimiter or a stray quote shows only as a
 * record that is cut otherwise than the rest. Many sound files have such records too, as when a program
 * leaves out empty cells at a line's end. A file is refused only for the patterns that sound files do not
 * have, and not even then if "odd_rows" is "keep". */
#include "formats/csv/delimited_internal.h"
#include "table/column.h"

#include <inttypes.h>

enum { LEAST_WHOLE_ROWS = 20 };

bool has_split_value(Scanner scanner) {
    size_t cells = 0;
    size_t spaced = 0;
    Error ignored = {0};
    for (ScanResult result = SCAN_CELL; result == SCAN_CELL; cells++) {
        const char *start = scanner.at;
        Text cell;
        result = scan_cell(&scanner, &cell, &ignored);
        spaced += result != SCAN_FAILED && cells > 0 && *start == ' ' && trim_cell(cell).length > 0;
    }
    return spaced == 1 && cells > 2 && scanner.delimiter != '\t';
}

static bool fail_on_line(uint64_t line, const char *fault, const char *hint, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE, "line %" PRIu64 " %s", line, fault);
    error_hint(error, "%s If the file is right as it is, set \"odd_rows\" to \"keep\".", hint);
    error_locate(error, (Location){.row = line});
    return false;
}

/* The only short row is the last, it has no line end, and it was not skipped as a note or a total. */
static bool is_cut_off(const Reading *reading, const DelimitedBody *body, const Grid *grid,
                       Irregularities found) {
    return found.ragged_rows == 1 && found.ragged_width < body->width && grid->row_count > LEAST_WHOLE_ROWS &&
           found.ragged_line == row_number(grid, grid->row_count - 1) &&
           !is_line_end(body->scanner.end[-1]) && found.ragged_line != reading->options.last_row;
}

/* A header that ends in a delimiter makes room for a value that a stray delimiter has pushed along. Gives the
 * first row with a value there, unless most have one; else NO_ROW. */
static size_t find_unnamed_value(const Reading *reading, const DelimitedBody *body, const Grid *grid) {
    size_t last = grid->column_count - 1;
    if (!body->has_header || grid->column_count <= reading->options.name_count ||
        grid->columns[last].heading.length)
        return NO_ROW;
    size_t first = NO_ROW;
    size_t count = 0;
    for (size_t row = 0; row < grid->row_count; row++)
        if (grid_cell(grid, row, last).length && count++ == 0)
            first = row;
    return 2 * count <= grid->row_count ? first : NO_ROW;
}

static bool has_line(const Grid *grid, uint64_t line) {
    for (size_t row = 0; line && row < grid->row_count; row++)
        if (row_number(grid, row) == line)
            return true;
    return false;
}

static void warn_of_irregularities(const Reading *reading, const DelimitedBody *body, const Grid *grid,
                                   Irregularities found) {
    /* The parents in an indented list often have nothing but their label. */
    bool is_expected = grid->depths && found.ragged_width == 1;
    if (!is_expected && (found.ragged_rows > 1 || has_line(grid, found.ragged_line)))
        task_warn(
            reading->task,
            (Warning){"ragged_rows",
                      "Missing cells were read as empty. Check that no value has moved to the wrong column.",
                      {.file = reading->file, .row = found.ragged_line}},
            "%zu %s another number of cells than the table's %zu, starting with %zu on line %" PRIu64,
            found.ragged_rows, found.ragged_rows == 1 ? "row has" : "rows have", body->width,
            found.ragged_width, found.ragged_line);
    if (found.swallowing_line)
        task_warn(reading->task,
                  (Warning){"rows_in_quotes",
                            "If the quote is part of a value, write it twice, inside quotes.",
                            {.file = reading->file, .row = found.swallowing_line}},
                  "a quote on line %" PRIu64 " makes one cell of lines that look like rows",
                  found.swallowing_line);
}

bool settle_irregularities(const Reading *reading, const DelimitedBody *body, const Grid *grid,
                           Irregularities found, Error *error) {
    size_t unnamed = find_unnamed_value(reading, body, grid);
    if (unnamed != NO_ROW) {
        Scanner scanner = body->scanner;
        scanner.arena = NULL;
        scanner_skip_to(&scanner, row_number(grid, unnamed));
        found.split_line = !found.split_line && has_split_value(scanner) ? scanner.line : found.split_line;
        task_warn(reading->task,
                  warning_at(reading, grid, unnamed, "unnamed_column",
                             "Check that no value holds the delimiter without quotes around it."),
                  "line %" PRIu32 " has \"%.*s\" after the last column that has a name",
                  row_number(grid, unnamed), TEXT_ARG(grid_cell(grid, unnamed, grid->column_count - 1)));
    }
    bool refuses = reading->options.odd_rows != ODD_ROWS_KEEP;
    if (refuses && is_cut_off(reading, body, grid, found))
        return fail_on_line(found.ragged_line,
                            "is short of cells and has no line end, so the file seems to be cut off",
                            "Export or copy the file again.", error);
    if (refuses && has_line(grid, found.split_line))
        return fail_on_line(found.split_line,
                            "has a cell too many, and a value that a delimiter seems to cut in two",
                            "Put quotes around a value that holds the delimiter.", error);
    if (refuses && found.swallowing_line && !found.has_multiline_cells)
        return fail_on_line(found.swallowing_line,
                            "has a quote that makes one cell of lines that look like rows",
                            "If the quote is part of a value, write it twice, inside quotes.", error);
    warn_of_irregularities(reading, body, grid, found);
    return true;
}
