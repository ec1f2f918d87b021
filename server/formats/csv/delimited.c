/* Reads delimited text in two stages. The first hundred records are read with care, to settle the delimiter,
 * the header and the number of columns. With those known, delimited_body.c scans the rest at full speed. */
#include "formats/csv/delimited.h"

#include "base/limits.h"
#include "formats/csv/delimited_internal.h"
#include "formats/csv/delimiter.h"
#include "formats/infer/infer.h"

#include <inttypes.h>

typedef struct {
    Grid grid;
    size_t widths[SAMPLE_ROWS];
    Scanner after[SAMPLE_ROWS];
    size_t header;
} Head;

static bool read_record(Scanner *scanner, RowOrigin origin, Head *head, Error *error) {
    size_t row = head->grid.row_count;
    size_t width = 0;
    for (ScanResult result = SCAN_CELL; result == SCAN_CELL; width++) {
        Text cell;
        if (width > GRID_MAX_WIDTH)
            return fail_column_limit(error);
        if ((result = scan_cell(scanner, &cell, error)) == SCAN_FAILED)
            return false;
        cell = unwrap_cell(cell);
        if (trim_cell(cell).length &&
            ((head->grid.row_count == row && !grid_add_row(&head->grid, origin, error)) ||
             !grid_put(&head->grid, row, width, cell, false, error)))
            return false;
    }
    head->widths[row] = width;
    head->after[row] = *scanner;
    return true;
}

/* Reads the first records that hold anything, and finds the header among them. */
static bool read_head(const Reading *reading, DelimitedBody body, Arena *scratch, Head *head, Error *error) {
    Scanner *scanner = &body.scanner;
    scanner->arena = scratch;
    scanner->keeps_indents = reading->options.seeks_indent;
    head->grid = (Grid){.arena = scratch};
    for (size_t turn = 0; head->grid.row_count < SAMPLE_ROWS && scanner_find_record(scanner); turn++) {
        uint64_t line = scanner->line;
        if (!task_tick(reading->task, turn, error))
            return false;
        if (!read_record(scanner, row_origin(body.source, (uint32_t)line), head, error)) {
            error_locate(error, (Location){.row = error->row ? error->row : line});
            return false;
        }
    }
    if (!grid_settle(&head->grid, error))
        return false;
    int64_t wanted = reading->options.header_row;
    if (wanted > 0 && (head->grid.row_count == 0 || row_number(&head->grid, 0) != wanted))
        return header_fail_empty(reading, error);
    if (head->grid.row_count == 0) {
        error_set(error, ERROR_EMPTY_FILE, "the file has no rows");
        error_hint(error, "Check that the export finished, and that the right file was sent.");
        return false;
    }
    head->header = wanted == HEADER_UNKNOWN ? header_detect(&head->grid) : wanted > 0 ? 0 : NO_HEADER;
    return true;
}

/* The number of cells that two thirds of the records from `first` have, or 0. */
static size_t usual_width(const Head *head, size_t first) {
    size_t rows = head->grid.row_count;
    for (size_t i = first; i < rows; i++) {
        size_t alike = 0;
        for (size_t j = first; j < rows; j++)
            alike += head->widths[j] == head->widths[i];
        if (3 * alike > 2 * (rows - first))
            return head->widths[i];
    }
    return 0;
}

static bool find_widest(Task *task, Scanner scanner, size_t *widest, Error *error) {
    for (size_t turn = 0; scanner_find_record(&scanner); turn++) {
        size_t width;
        if (!task_tick(task, turn, error) || !scan_width(&scanner, &width, error))
            return false;
        *widest = width > *widest ? width : *widest;
    }
    return true;
}

/* Moves on to the first record that starts below `line`. */
static bool skip_records(Task *task, Scanner *scanner, uint64_t line, Error *error) {
    size_t width;
    for (size_t turn = 0; scanner_find_record(scanner) && scanner->line <= line; turn++)
        if (!task_tick(task, turn, error) || !scan_width(scanner, &width, error))
            return false;
    return true;
}

/* The line of dashes that database shells and Markdown draw under a header. */
static bool is_rule(const Grid *grid, size_t row) {
    bool has_dashes = false;
    for (size_t column = 0; row < grid->row_count && column < grid->column_count; column++) {
        Text cell = grid_cell(grid, row, column);
        for (size_t i = 0; i < cell.length; i++)
            if (!strchr("-+: ", cell.bytes[i]))
                return false;
        has_dashes |= text_find(cell, TEXT("---")) != SIZE_MAX;
    }
    return has_dashes;
}

static void warn_of_uncut_lines(const Reading *reading, const Grid *grid) {
    const char *name = grid->column_count == 1 ? grid->columns[0].name : "";
    if (strpbrk(name, ",;|\t~^:") || strstr(name, "  "))
        task_warn(reading->task,
                  (Warning){"one_column",
                            "If it has several, set \"delimiter\", or take the quotes off whole lines.",
                            {.file = reading->file}},
                  "the file was read as one column, \"%.*s\"", TEXT_ARG(text_of(name)));
}

static bool refuse_lost_line_ends(Text text, Error *error) {
    if (text_trim(text).length == 0 ||
        find_cell_end(text.bytes, text.bytes + text.length, '\n') < text.bytes + text.length)
        return true;
    error_set(error, ERROR_AMBIGUOUS_FILE,
              "the file has no line end, so all of its rows may have run together");
    error_hint(error, "curl -d drops line ends: send the file with --data-binary or -F. If it is just one "
                      "row, set \"header_row\".");
    error_locate(error, (Location){.row = 1});
    return false;
}

static bool read_rest(Reading *reading, const Head *head, DelimitedBody body, Arena *scratch, Grid *out,
                      Error *error) {
    bool has_header = head->header != NO_HEADER;
    body.has_header = has_header;
    body.usual_width = usual_width(head, has_header ? head->header + 1 : 0);
    body.width = has_header ? head->widths[head->header] : body.usual_width;
    if (has_header)
        body.scanner = head->after[head->header + is_rule(&head->grid, head->header + 1)];
    scanner_skip_to(&body.scanner, reading->options.first_row);
    if (!body.width && !find_widest(reading->task, body.scanner, &body.width, error))
        return false;
    if (!has_header && body.width < reading->options.name_count && head->grid.column_count > body.width)
        body.width = reading->options.name_count;
    Text *names = NEW(scratch, Text, body.width, error);
    if (!names)
        return false;
    for (size_t i = 0; has_header && i < body.width && i < head->grid.column_count; i++) {
        names[i] = grid_cell(&head->grid, head->header, i);
        if (i >= MAX_COLUMNS && names[i].length)
            return fail_column_limit(error);
    }
    bool is_presumed = false;
    if (reading->options.header_row == HEADER_UNKNOWN &&
        !header_explain(reading, &head->grid, head->header, &is_presumed, error))
        return false;
    reading->options.header_row = has_header ? row_number(&head->grid, head->header) : HEADER_NONE;
    /* Only a file whose first rows are indented pays for a second pass to trim its cells. */
    body.scanner.keeps_indents =
        reading->options.seeks_indent &&
        (reading->options.indent ||
         find_indented_column(&head->grid, has_header ? head->header + 1 : 0) != NO_COLUMN);
    Irregularities found;
    if (!read_delimited_body(reading, &body, out, &found, error))
        return false;
    if (is_presumed && !header_cross_check(reading, names, head->grid.origins[0], out, error))
        return false;
    if (!name_columns(reading, out, names, false, error))
        return false;
    if ((body.scanner.keeps_indents && !measure_indents(reading, out, error)) ||
        !settle_odd_rows(reading, out, error))
        return false;
    return settle_irregularities(reading, &body, out, found, error) && add_depth_column(out, error);
}

static bool read_all(Reading *reading, DelimitedBody body, Arena *scratch, Grid *out, Error *error) {
    FileOptions *options = &reading->options;
    char hinted = scanner_take_hint(&body.scanner);
    if (options->header_row > 0)
        scanner_skip_to(&body.scanner, (uint64_t)options->header_row);
    bool is_detected = !options->delimiter && !hinted;
    if (!options->delimiter)
        options->delimiter = hinted ? hinted : detect_delimiter(body.scanner);
    /* Without a comma in it, a file of one column is ordinary CSV. */
    if (is_detected && options->delimiter == DELIMITER_NONE &&
        !memchr(body.scanner.at, ',', (size_t)(body.scanner.end - body.scanner.at)))
        options->delimiter = ',';
    body.scanner.delimiter = options->delimiter;
    if (options->delimiter == DELIMITER_SPACES && !cut_at_spaces(&body.scanner, reading->arena, error))
        return false;
    if (options->last_row) {
        Scanner rest = body.scanner;
        if (!skip_records(reading->task, &rest, options->last_row, error))
            return false;
        body.scanner.end = rest.at;
    }
    Head head;
    if (!read_head(reading, body, scratch, &head, error))
        return false;
    /* Under a header with no pipe in it, pipes belong to the values: a single column of paths. */
    if (is_detected && options->delimiter == '|' && head.header != NO_HEADER &&
        head.widths[head.header] == 1) {
        body.scanner.delimiter = options->delimiter = ',';
        if (!read_head(reading, body, scratch, &head, error))
            return false;
    }
    if (!read_rest(reading, &head, body, scratch, out, error))
        return false;
    if (is_detected)
        warn_of_uncut_lines(reading, out);
    return true;
}

bool read_delimited(Reading *reading, Text text, Grid *out, Error *error) {
    if (text_ends_with(text, TEXT("\x1A"))) /* how DOS programs end a file */
        text.length--;
    if (reading->options.header_row == HEADER_UNKNOWN && !refuse_lost_line_ends(text, error))
        return false;
    DelimitedBody body = {.scanner = {.at = text.bytes, .end = text.bytes + text.length, .line = 1}};
    Arena scratch = arena_make(reading->arena->budget);
    bool ok = task_add_source(reading->task, reading->file, NULL, &body.source, error) &&
              read_all(reading, body, &scratch, out, error);
    arena_free(&scratch);
    return ok;
}
