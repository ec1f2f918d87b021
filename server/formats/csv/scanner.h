/* Cuts delimited text into cells, which point into the text itself. It never changes the text, so several
 * scanners can try the same bytes. */
#pragma once

#include "base/arena.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef struct {
    const char *at;
    const char *end; /* of a line; at least 16 readable bytes follow */
    uint64_t line;   /* that `at` is on */
    char delimiter;
    Arena *arena;       /* for cells with doubled quotes */
    bool keeps_indents; /* spaces before an opening quote belong to the cell */
} Scanner;

typedef enum { SCAN_FAILED, SCAN_CELL, SCAN_LAST_CELL } ScanResult;

static inline bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* The next delimiter or line end, or `end`. */
static inline const char *find_cell_end(const char *at, const char *end, char delimiter) {
#ifdef __SSE2__
    for (; at < end; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
        __m128i line_ends = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')),
                                         _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r')));
        int found =
            _mm_movemask_epi8(_mm_or_si128(line_ends, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter))));
        if (found) {
            at += __builtin_ctz((unsigned)found);
            break;
        }
    }
#else
    while (at < end && *at != delimiter && !is_line_end(*at))
        at++;
#endif
    return at < end ? at : end;
}

/* Steps over the line end that `at` is on. */
static inline void scanner_end_line(Scanner *scanner) {
    scanner->at += scanner->at[0] == '\r' && scanner->at + 1 < scanner->end && scanner->at[1] == '\n' ? 2 : 1;
    scanner->line++;
}

/* False at the end of the text. */
static inline bool scanner_find_record(Scanner *scanner) {
    while (scanner->at < scanner->end && is_line_end(*scanner->at))
        scanner_end_line(scanner);
    return scanner->at < scanner->end;
}

/* For a cell that starts with a quote or a space. Leaves `at` on what ends the cell. */
MUST_USE bool scan_quoted(Scanner *scanner, Text *cell, Error *error);

static inline ScanResult scan_cell(Scanner *scanner, Text *cell, Error *error) {
    const char *start = scanner->at;
    if (start < scanner->end && (*start == '"' || *start == ' ')) {
        if (!scan_quoted(scanner, cell, error))
            return SCAN_FAILED;
    } else {
        scanner->at = find_cell_end(start, scanner->end, scanner->delimiter);
        *cell = (Text){start, (size_t)(scanner->at - start)};
    }
    if (scanner->at == scanner->end)
        return SCAN_LAST_CELL;
    if (*scanner->at == scanner->delimiter) {
        scanner->at++;
        return SCAN_CELL;
    }
    scanner_end_line(scanner);
    return SCAN_LAST_CELL;
}

/* Exports write ="007" so that a spreadsheet keeps the zeros. Gives what the spreadsheet shows. */
static inline Text unwrap_cell(Text cell) {
    bool is_wrapped = cell.length >= 3 && cell.bytes[0] == '=' && cell.bytes[1] == '"' &&
                      memchr(cell.bytes + 2, '"', cell.length - 2) == cell.bytes + cell.length - 1;
    return is_wrapped ? (Text){cell.bytes + 2, cell.length - 3} : cell;
}

/* Skips a record and counts its cells. */
MUST_USE bool scan_width(Scanner *scanner, size_t *width, Error *error);

/* Moves to the start of `line`, whatever quotes are on the way. */
void scanner_skip_to(Scanner *scanner, uint64_t line);

/* Takes a first line such as "sep=;", and returns its delimiter; else 0. */
char scanner_take_hint(Scanner *scanner);
