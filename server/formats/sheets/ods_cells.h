/* The cells of an OpenDocument spreadsheet, between its XML and a sheet's grid. */
#pragma once

#include "formats/sheets/workbook.h"

typedef enum { ODS_TEXT, ODS_NATIVE, ODS_ERROR, ODS_UNSAVED } OdsKind;

typedef struct OdsCell {
    Text text; /* in the reading's arena */
    CellPlace place;
    uint32_t rows; /* that its row stands for */
    uint32_t columns;
    uint32_t merged_rows;
    uint8_t kind;
    uint8_t indent;
    uint8_t level; /* of its row's group */
} OdsCell;

/* A cell as the file writes it. */
typedef struct {
    Text type;
    Text value;
    Text shown;
    bool has_formula;
    bool has_paragraph;
} OdsValue;

/* Gives the text that the same cell would have in any other workbook. It may be in `scratch`. */
OdsKind ods_read_value(OdsValue cell, char scratch[VALUE_TEXT_SIZE], Text *out);

MUST_USE bool ods_read_sheet(SheetCells *cells, Error *error);
