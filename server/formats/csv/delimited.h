/* CSV and other delimited text. A row's number is the line that it starts on. */
#pragma once

#include "formats/csv/scanner.h"
#include "formats/grid.h"
#include "formats/reading.h"

/* `text` is valid UTF-8 with padding after it, and the grid points into it. */
MUST_USE bool read_delimited(Reading *reading, Text text, Grid *out, Error *error);

/* The records below the header. */
typedef struct {
    Scanner scanner;
    uint32_t source;
    size_t width;       /* a value past it is an error */
    size_t usual_width; /* of most records, with empty cells at the end; 0 if there is no such number */
} Body;

MUST_USE bool read_delimited_body(const Reading *reading, const Body *body, Grid *out, Error *error);
