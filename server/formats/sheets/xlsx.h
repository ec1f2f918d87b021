/* The parts of an .xlsx file that hold cells' contents. */
#pragma once

#include "formats/bytes/xml.h"
#include "formats/sheets/workbook.h"

MUST_USE bool xlsx_read_strings(Workbook *book, size_t entry, Error *error);
MUST_USE bool xlsx_read_sheet(SheetCells *cells, Error *error);
