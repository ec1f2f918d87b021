/* CSV and other delimited text. A row's number is the line that it starts on. */
#pragma once

#include "formats/grid/grid.h"

/* `text` is valid UTF-8 with padding after it, and the grid points into it. */
MUST_USE bool read_delimited(Reading *reading, Text text, Grid *out, Error *error);
