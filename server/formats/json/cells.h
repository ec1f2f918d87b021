/* Copies the values of JSON objects into a grid, with a column for each key. */
#pragma once

#include "formats/grid/grid.h"
#include "formats/json/keys.h"
#include "table/dictionary.h"

typedef struct {
    Reading *reading;
    Grid *grid;
    uint32_t source;
    Arena scratch;
    Dictionary keys; /* numbered as the columns are */
    Buffer value;
} JsonCells;

/* The caller frees `scratch`, whatever the outcome. */
MUST_USE bool json_cells_start(JsonCells *cells, Reading *reading, Grid *out, Error *error);

/* Sets a cell of the grid's last row. A list or an object becomes its JSON text. */
MUST_USE bool json_cells_put(JsonCells *cells, const char *key, const json_t *json, Error *error);

/* A value that is not null as a cell's text, which lasts until the next call. */
MUST_USE bool json_cells_text(JsonCells *cells, const json_t *json, Text *out, Error *error);
