/* The parts of a written workbook that surround its sheets' rows. */
#pragma once

#include "formats/bytes/zip_writer.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SHEET_NAMESPACE "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
#define SHEET_MEMBER "worksheets/sheet%zu.xml" /* within "xl/", and counted from 1 */

enum { SHEET_PADDED_PLACES = 6, MOST_SHEETS = 8, MOST_SHEET_NAME_BYTES = 31 };

/* What a cell's attribute `s` may be. */
typedef enum {
    STYLE_GENERAL,
    STYLE_HEADER,
    STYLE_DATE,
    STYLE_TIMESTAMP,
    STYLE_PADDED, /* 0.0, and after it 0.00 and so on */
    STYLE_COUNT = STYLE_PADDED + SHEET_PADDED_PLACES
} CellStyle;

typedef struct {
    char names[MOST_SHEETS][MOST_SHEET_NAME_BYTES + 1];
    size_t count;
} SheetNames;

/* Takes `name` (may be NULL) if a spreadsheet would, and else makes one up. */
void sheet_names_add(SheetNames *sheets, const char *name);

/* Writes the styles, the list of sheets and what ties them together, and ends the zip. `xml` is scratch. */
MUST_USE bool sheet_package_finish(ZipWriter *zip, const SheetNames *sheets, Buffer *xml, Error *error);
