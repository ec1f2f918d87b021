/* Workbooks: .xlsx and .xls. */
#pragma once

#include "formats/grid/grid.h"
#include "formats/grid/reading.h"

/* Reads the sheet or sheets that the options ask for. The options' format says which kind it is. */
MUST_USE bool read_workbook(Reading *reading, Text bytes, Grid *out, Error *error);
