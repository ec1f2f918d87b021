/* Workbooks: .xlsx, .xls and .ods. */
#pragma once

#include "formats/grid/grid.h"

/* Reads the sheet or sheets that the options ask for. The options' format is FORMAT_XLSX for any zip archive,
 * and is corrected here. */
MUST_USE bool read_workbook(Reading *reading, Text bytes, Grid *out, Error *error);
