/* Scans the records below the header on all cores. A line end inside quotes does not end a record, so a
 * thread cannot simply start at any line; but an even number of quotes before a line nearly always means that
 * it can.
 * 1. Cut the text into parts at line ends, and count each part's lines and quotes.
 * 2. Join each part that seems to start inside quotes to the one before it.
 * 3. Scan the parts in parallel, each into its own range of the columns, and close the gaps.
 * A stray quote can fool step 2. Then a part ends inside quotes and fails, and all is scanned as one. */
#include "base/limits.h"
#include "base/parallel.h"
#include "formats/csv/delimited_internal.h"

#include <assert.h>
#include <inttypes.h>

enum { PART_BYTES = 1 << 20, COUNTER_BYTES = 240 };

typedef struct {
    const char *start;
    const char *end;
    size_t lines;
    size_t most_rows; /* lines that are not empty */
    bool has_odd_quotes;
    bool is_ascii;
    bool has_exponent;

    uint64_t first_line;
    size_t first_row;
    size_t rows;
    Irregularities found;
    Arena arena;
} TextPart;

typedef struct {
    const Reading *reading;
    const DelimitedBody *body;
    Grid *grid;
    TextPart *parts;
    size_t part_count;
} Scan;

/* Byte-wide counters and no branches, so that the compiler uses vector instructions. */
static bool count_part(void *context, size_t index, Error *error) {
    Scan *scan = context;
    TextPart *part = &scan->parts[index];
    uint8_t quotes = 0;
    uint8_t bits = 0;
    uint8_t exponents = 0;
    for (const char *at = part->start; at < part->end;) {
        size_t length = part->end - at < COUNTER_BYTES ? (size_t)(part->end - at) : COUNTER_BYTES;
        uint8_t lines = 0;
        uint8_t rows = 0;
        for (size_t i = 0; i < length; i++) {
            uint8_t byte = (uint8_t)at[i];
            uint8_t next = (uint8_t)at[i + 1];
            lines += (byte == '\n') | ((byte == '\r') & (next != '\n'));
            rows += (byte != '\n') & (byte != '\r') & ((next == '\n') | (next == '\r'));
            quotes += byte == '"';
            bits |= byte;
            exponents |= (byte == 'E') & (next == '+');
        }
        part->lines += lines;
        part->most_rows += rows;
        at += length;
    }
    part->most_rows += !is_line_end(part->end[-1]);
    part->has_odd_quotes = quotes & 1;
    part->is_ascii = bits < 0x80;
    part->has_exponent = exponents;
    return task_check(scan->reading->task, error);
}

static bool cut_parts(Scan *scan, Error *error) {
    Scanner scanner = scan->body->scanner;
    scan->parts =
        NEW(scan->grid->arena, TextPart, (size_t)(scanner.end - scanner.at) / PART_BYTES + 1, error);
    while (scan->parts && scanner.at < scanner.end) {
        TextPart *part = &scan->parts[scan->part_count++];
        part->start = scanner.at;
        scanner.at = scanner.end - scanner.at > PART_BYTES ? scanner.at + PART_BYTES : scanner.end;
        scanner_skip_to(&scanner, scanner.line + 1);
        part->end = scanner.at;
    }
    return scan->parts && parallel_run(scan->part_count, count_part, scan, error);
}

/* Returns how many rows there can be. */
static size_t join_parts(Scan *scan, bool joins_all) {
    size_t count = 0;
    size_t rows = 0;
    uint64_t line = scan->body->scanner.line;
    for (size_t i = 0; i < scan->part_count; i++) {
        TextPart part = scan->parts[i];
        TextPart *last = count ? &scan->parts[count - 1] : NULL;
        if (last && (joins_all || last->has_odd_quotes)) {
            last->end = part.end;
            last->lines += part.lines;
            last->most_rows += part.most_rows;
            last->has_odd_quotes ^= part.has_odd_quotes;
        } else {
            part.first_line = line;
            part.first_row = rows;
            scan->parts[count++] = part;
        }
        line += part.lines;
        rows += part.most_rows;
    }
    scan->part_count = count;
    return rows;
}

static bool fail_at(uint64_t line, Error *error) {
    error_locate(error, (Location){.row = line});
    return false;
}

static bool fail_wide_row(const Scan *scan, uint64_t line, Text cell, Error *error) {
    if (scan->body->width > scan->grid->column_count) {
        fail_column_limit(error);
        return fail_at(line, error);
    }
    error_set(error, ERROR_MALFORMED_FILE,
              "line %" PRIu64 " has too many cells: \"%.*s\" comes after the last of the %zu columns", line,
              TEXT_ARG(cell), scan->body->width);
    if (scan->body->width == 1)
        error_hint(error, "If the file has just one column, set \"delimiter\" to \"none\". "
                          "If its first line is a title, set \"header_row\".");
    else
        error_hint(error,
                   "Put quotes around a value that holds the delimiter. If every row is like this, check "
                   "\"delimiter\" and \"header_row\". If it is a note below the table, set \"last_row\".");
    return fail_at(line, error);
}

/* Scans a record into `row`. `width` gets its number of cells, or 0 if they are all empty. */
static inline bool scan_record(const Scan *scan, Scanner *scanner, size_t row, size_t *width, Error *error) {
    const GridColumn *columns = scan->grid->columns;
    const size_t column_count = scan->grid->column_count;
    const bool trims = scan->reading->options.trims && !scanner->keeps_indents;
    const uint64_t line = scanner->line;
    size_t count = 0;
    size_t lengths = 0;
    for (ScanResult result = SCAN_CELL; result == SCAN_CELL; count++) {
        Text cell;
        if ((result = scan_cell(scanner, &cell, error)) == SCAN_FAILED)
            return false;
        cell = unwrap_cell(cell);
        Text trimmed = trim_cell(cell);
        lengths |= trimmed.length;
        if (cell.length > MAX_CELL_BYTES)
            return fail_cell_limit(error) || fail_at(line, error);
        if (count < column_count)
            columns[count].cells[row] = trims ? trimmed : cell;
        else if (trimmed.length)
            return fail_wide_row(scan, line, trimmed, error);
        else if (count > GRID_MAX_WIDTH)
            return fail_column_limit(error) || fail_at(line, error);
    }
    for (size_t missing = count; lengths && missing < column_count; missing++)
        columns[missing].cells[row] = (Text){0};
    *width = lengths ? count : 0;
    return true;
}

/* Two stray quotes, such as ditto marks, make one record of lines that would each be a whole row. */
static bool are_whole_rows(const DelimitedBody *body, const char *at, const char *end) {
    size_t cells = 1;
    for (; at < end; at++) {
        cells += *at == body->scanner.delimiter && at[1] != ' ';
        if (at + 1 < end && !is_line_end(at[1]))
            continue;
        if (!is_line_end(*at) && cells != body->width)
            return false;
        cells = 1;
    }
    return body->width > 1;
}

static bool scan_part(void *context, size_t index, Error *error) {
    const Scan *scan = context;
    const DelimitedBody *body = scan->body;
    TextPart *part = &scan->parts[index];
    Task *task = scan->reading->task;
    Scanner scanner = {part->start,      part->end,
                       part->first_line, body->scanner.delimiter,
                       &part->arena,     body->scanner.keeps_indents};
    size_t row = part->first_row;
    Irregularities *found = &part->found;
    *found = (Irregularities){0};
    for (size_t turn = 0; scanner_find_record(&scanner); turn++) {
        uint64_t line = scanner.line;
        const char *start = scanner.at;
        size_t width = 0;
        if (!task_tick(task, turn, error) || !scan_record(scan, &scanner, row, &width, error))
            return false;
        if (width == 0)
            continue;
        scan->grid->origins[row++] = row_origin(body->source, (uint32_t)line);
        if (scanner.line > line + is_line_end(scanner.at[-1])) {
            if (!are_whole_rows(body, start, scanner.at))
                found->has_multiline_cells = true;
            else if (!found->swallowing_line)
                found->swallowing_line = line;
        }
        if (width == body->width || (width > body->width && width == body->usual_width))
            continue;
        if (found->ragged_rows++ == 0) {
            found->ragged_line = line;
            found->ragged_width = width;
        }
        if (width > body->width && !found->split_line &&
            has_split_value((Scanner){start, scanner.at, line, scanner.delimiter}))
            found->split_line = line;
    }
    part->rows = row - part->first_row;
    assert(part->rows <= part->most_rows); /* else it has written into the next part's range */
    task_add_rows(task, part->rows);
    return task_check(task, error);
}

static bool scan_parts(Scan *scan, Error *error) {
    Arena *arena = scan->grid->arena;
    for (size_t i = 0; i < scan->part_count; i++)
        scan->parts[i].arena = arena_make(arena->budget);
    bool ok = parallel_run(scan->part_count, scan_part, scan, error);
    for (size_t i = 0; i < scan->part_count; i++)
        arena_adopt(arena, &scan->parts[i].arena);
    return ok;
}

static void close_gaps(const Scan *scan) {
    Grid *grid = scan->grid;
    for (size_t i = 0; i < scan->part_count; i++) {
        const TextPart *part = &scan->parts[i];
        if (part->first_row != grid->row_count) {
            memmove(grid->origins + grid->row_count, grid->origins + part->first_row,
                    part->rows * sizeof(RowOrigin));
            for (size_t column = 0; column < grid->column_count; column++) {
                Text *cells = grid->columns[column].cells;
                memmove(cells + grid->row_count, cells + part->first_row, part->rows * sizeof(Text));
            }
        }
        grid->row_count += part->rows;
    }
}

static Irregularities gather_irregularities(const Scan *scan) {
    Irregularities all = {0};
    for (size_t i = scan->part_count; i-- > 0;) {
        const Irregularities *found = &scan->parts[i].found;
        all.ragged_rows += found->ragged_rows;
        all.ragged_line = found->ragged_rows ? found->ragged_line : all.ragged_line;
        all.ragged_width = found->ragged_rows ? found->ragged_width : all.ragged_width;
        all.split_line = found->split_line ? found->split_line : all.split_line;
        all.swallowing_line = found->swallowing_line ? found->swallowing_line : all.swallowing_line;
        all.has_multiline_cells |= found->has_multiline_cells;
    }
    return all;
}

static bool allocate_grid(Grid *grid, size_t width, size_t rows, Error *error) {
    if (!grid_widen(grid, width < MAX_COLUMNS ? width : MAX_COLUMNS, error) ||
        !(grid->origins = NEW(grid->arena, RowOrigin, rows, error)))
        return false;
    grid->row_capacity = rows;
    for (size_t i = 0; i < grid->column_count; i++) {
        grid->columns[i].capacity = rows;
        if (!(grid->columns[i].cells = NEW(grid->arena, Text, rows, error)))
            return false;
    }
    return true;
}

bool read_delimited_body(const Reading *reading, const DelimitedBody *body, Grid *out, Irregularities *found,
                         Error *error) {
    *out = (Grid){.arena = reading->arena, .is_ascii = true, .lacks_exponents = true};
    Scan scan = {.reading = reading, .body = body, .grid = out};
    if (!cut_parts(&scan, error))
        return false;
    for (size_t i = 0; i < scan.part_count; i++) {
        out->is_ascii &= scan.parts[i].is_ascii;
        out->lacks_exponents &= !scan.parts[i].has_exponent;
    }
    if (!allocate_grid(out, body->width, join_parts(&scan, false), error))
        return false;
    if (!scan_parts(&scan, error)) {
        if (error->code != ERROR_MALFORMED_FILE || scan.part_count == 1)
            return false;
        error_clear(error);
        join_parts(&scan, true);
        if (!scan_parts(&scan, error))
            return false;
    }
    close_gaps(&scan);
    *found = gather_irregularities(&scan);
    arena_release(out->arena, scan.parts);
    return grid_settle(out, error);
}
