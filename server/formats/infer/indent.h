/* What other checks need to know of an indented list. */
#pragma once

#include "formats/infer/infer.h"

/* How far a cell is indented. A tab counts as four spaces, and a dash or a line that `tree` draws as one. */
size_t indent_width(Text cell);

/* Whether other rows stand under this one, by the grid's `depths`. */
bool is_indented_parent(const Grid *grid, size_t row);
