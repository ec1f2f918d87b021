/* What the stages of reading delimited text share. */
#pragma once

#include "formats/csv/scanner.h"
#include "formats/grid/grid.h"

/* The records below the header. */
typedef struct {
    Scanner scanner;
    uint32_t source;
    bool has_header;
    size_t width;       /* a value past it is an error */
    size_t usual_width; /* of most records, with empty cells at the end; 0 if there is no such number */
} DelimitedBody;

/* Records that are cut otherwise than the rest. A line is that of the first such record, or 0. */
typedef struct {
    size_t ragged_rows; /* with another number of cells than the table */
    uint64_t ragged_line;
    size_t ragged_width;
    uint64_t split_line;      /* too wide, with a value that a stray delimiter seems to have cut in two */
    uint64_t swallowing_line; /* over several lines, each of which would be a whole row */
    bool has_multiline_cells; /* in other records than such ones */
} Irregularities;

MUST_USE bool read_delimited_body(const Reading *reading, const DelimitedBody *body, Grid *out,
                                  Irregularities *found, Error *error);

/* Whether just one cell of the record that `scanner` is on starts with a space, as in `2,Smith, John`. */
bool has_split_value(Scanner scanner);

/* Fails for those that have lost or moved values, and warns of the others. */
MUST_USE bool settle_irregularities(const Reading *reading, const DelimitedBody *body, const Grid *grid,
                                    Irregularities found, Error *error);
