/* From a grid of text to typed columns. */
#pragma once

#include "formats/grid/grid.h"
#include "formats/grid/reading.h"
#include "table/table.h"

/* Uses up `grid`, whose columns have names. A column that is marked unused comes out blank. */
MUST_USE bool type_columns(Reading *reading, Grid *grid, Table *out, Error *error);
