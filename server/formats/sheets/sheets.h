/* Workbooks: .xlsx and .xls. */
#pragma once

#include "formats/grid/grid.h"

/* Reads the sheet or sheets that the options ask for. The options' format says which kind it is. */
MUST_USE bool read_workbook(Reading *reading, Text bytes, Grid *out, Error *error);
