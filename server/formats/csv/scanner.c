#include "formats/csv/scanner.h"

#include "formats/bytes/decode.h"
#include "formats/grid/grid.h"

#include <inttypes.h>
#include <strings.h>

static const char *skip_spaces(const Scanner *scanner, const char *at) {
    while (at < scanner->end && *at == ' ' && scanner->delimiter != ' ')
        at++;
    return at;
}

/* Puts `indent` before the cell, and makes one quote of each pair. */
static bool copy_quoted(Scanner *scanner, Text indent, Text *cell, Error *error) {
    char *copy = arena_bytes(scanner->arena, indent.length + cell->length, error);
    if (!copy)
        return false;
    memcpy(copy, indent.bytes, indent.length);
    size_t length = indent.length;
    for (size_t i = 0; i < cell->length; i += cell->bytes[i] == '"' ? 2 : 1)
        copy[length++] = cell->bytes[i];
    *cell = (Text){copy, length};
    return true;
}

static bool fail_quote(const Scanner *scanner, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE,
              "a quote that opens on line %" PRIu64 " is not closed where its cell ends", scanner->line);
    error_hint(error, "Close the quote. Inside a quoted cell, a quote is written twice: \"5\"\" disk\".");
    error_locate(error, (Location){.row = scanner->line});
    return false;
}

static bool scan_unquoted(Scanner *scanner, Text *cell) {
    const char *start = scanner->at;
    scanner->at = find_cell_end(start, scanner->end, scanner->delimiter);
    *cell = (Text){start, (size_t)(scanner->at - start)};
    return true;
}

bool scan_quoted(Scanner *scanner, Text *cell, Error *error) {
    const char *open = skip_spaces(scanner, scanner->at);
    if (open == scanner->end || *open != '"')
        return scan_unquoted(scanner, cell);
    bool has_doubled = false;
    bool has_lines = false;
    const char *close = open + 1;
    while ((close = find_cell_end(close, scanner->end, '"')) < scanner->end) {
        bool is_doubled = *close == '"' && close + 1 < scanner->end && close[1] == '"';
        if (*close == '"' && !is_doubled)
            break;
        has_doubled |= is_doubled;
        has_lines |= !is_doubled;
        close += is_doubled ? 2 : 1;
    }
    if (close == scanner->end)
        return fail_quote(scanner, error);
    const char *after = skip_spaces(scanner, close + 1);
    if (after < scanner->end && *after != scanner->delimiter && !is_line_end(*after)) {
        /* In `"Big" Joe` the quotes are part of the text. */
        bool is_plain = find_cell_end(open, close, scanner->delimiter) == close && close[-1] != '\\';
        return is_plain ? scan_unquoted(scanner, cell) : fail_quote(scanner, error);
    }
    *cell = (Text){open + 1, (size_t)(close - open - 1)};
    Text indent = {scanner->at, scanner->keeps_indents ? (size_t)(open - scanner->at) : 0};
    scanner->at = after;
    scanner->line += has_lines ? count_line_ends(*cell) : 0;
    return !(has_doubled || indent.length) || !scanner->arena || copy_quoted(scanner, indent, cell, error);
}

bool scan_width(Scanner *scanner, size_t *width, Error *error) {
    Arena *arena = scanner->arena;
    scanner->arena = NULL; /* the cells' text is not needed */
    ScanResult result = SCAN_CELL;
    Text cell;
    for (*width = 0; result == SCAN_CELL && *width <= GRID_MAX_WIDTH; ++*width)
        result = scan_cell(scanner, &cell, error);
    scanner->arena = arena;
    return result == SCAN_LAST_CELL || (result == SCAN_CELL && fail_column_limit(error));
}

void scanner_skip_to(Scanner *scanner, uint64_t line) {
    while (scanner->line < line &&
           (scanner->at = find_cell_end(scanner->at, scanner->end, '\n')) < scanner->end)
        scanner_end_line(scanner);
}

char scanner_take_hint(Scanner *scanner) {
    const char *start = scanner->at + (*scanner->at == '"');
    const char *end = find_cell_end(start, scanner->end, '\n');
    if (end - start < 5 || strncasecmp(start, "sep=", 4) != 0 || start[4] == '"' || (signed char)start[4] < 0)
        return 0;
    for (const char *at = start + 5; at < end; at++)
        if (*at != start[4] && *at != '"' && *at != ' ')
            return 0;
    scanner_skip_to(scanner, scanner->line + 1);
    return start[4];
}
