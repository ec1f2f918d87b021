/* Tells a workbook's cover from a sheet that holds a table. */
#pragma once

#include "formats/grid/grid.h"

enum { MOST_COVER_ROWS = 60 };

/* `start` has the sheet's first rows: more than MOST_COVER_ROWS of them, if there are. */
bool is_cover(const char *sheet_name, const Grid *start);
