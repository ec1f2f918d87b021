/* What the kinds of workbook have in common: each lists its sheets and hands over a sheet's cells. */
#pragma once

#include "formats/bytes/zip.h"
#include "formats/grid/grid.h"
#include "formats/spelling/cell_format.h"

typedef struct {
    const char *name;
    bool is_hidden;
    const char *part; /* xlsx: its entry in the archive */
    size_t offset;    /* xls: where its records start; ods: its first cell */
} Sheet;

typedef struct Workbook Workbook;

typedef struct {
    uint32_t row;    /* from 1 */
    uint32_t column; /* from 0 */
} CellPlace;

typedef struct {
    CellPlace first;
    uint32_t last_row;
} Merge;

typedef struct {
    uint16_t format_id;
    uint8_t indent;
} CellStyle;

/* Receives one sheet. */
typedef struct {
    Workbook *book;
    const Sheet *sheet;
    size_t probed_rows; /* if not 0, stop at the first cell of that row, by failing without an error */
    bool has_data;
    uint32_t source;
    unsigned cell_indent; /* set by the reader: the levels of indentation in the current cell's format */
    uint8_t *row_levels;  /* by row of the sheet, as far as any is grouped */
    size_t level_count;
    size_t level_capacity;
    Grid grid;
    Merge *merges; /* those of several rows */
    size_t merge_count;
    size_t merge_capacity;
} SheetCells;

struct Workbook {
    Reading *reading;
    Arena scratch;
    bool (*read_sheet)(SheetCells *cells, Error *error);
    Archive archive;       /* xlsx and ods */
    Text records;          /* xls */
    struct OdsCell *cells; /* ods: those of all sheets */
    size_t cell_count;
    size_t cell_capacity;

    Sheet *sheets;
    size_t sheet_count;
    size_t sheet_capacity;
    Text *strings; /* the shared ones; their bytes are in the reading's arena */
    size_t string_count;
    size_t string_capacity;
    CellFormat *formats; /* by id: the workbook's own, over the built-in ones */
    size_t format_count;
    size_t format_capacity;
    CellStyle *styles;
    size_t style_count;
    size_t style_capacity;
};

/* The first two are for a book whose archive is open. */
MUST_USE bool xlsx_open(Workbook *book, Error *error);
MUST_USE bool ods_open(Workbook *book, Error *error);
MUST_USE bool xls_open(Workbook *book, Text bytes, Error *error);

bool is_open_document(const Archive *archive);

/* What those call as they read. Each copies its text, but for sheet_put_kept. */

MUST_USE bool book_add_sheet(Workbook *book, Sheet sheet, Error *error);
MUST_USE bool book_add_string(Workbook *book, Text text, Error *error);
MUST_USE bool book_add_format(Workbook *book, int64_t id, const char *code, Error *error);
MUST_USE bool book_add_style(Workbook *book, int64_t format_id, Error *error);
CellFormat book_format(const Workbook *book, int64_t style);
unsigned book_indent(const Workbook *book, int64_t style);

MUST_USE bool sheet_put(SheetCells *cells, CellPlace place, Text text, bool is_native, Error *error);
MUST_USE bool sheet_put_kept(SheetCells *cells, CellPlace place, Text text, bool is_native, Error *error);
MUST_USE bool sheet_put_shared(SheetCells *cells, CellPlace place, int64_t index, Error *error);
MUST_USE bool sheet_put_number(SheetCells *cells, CellPlace place, double number, int64_t style,
                               Error *error);

/* An error such as "#N/A" is text, as in the CSV that a spreadsheet would save. It gets a warning. */
MUST_USE bool sheet_put_error(SheetCells *cells, CellPlace place, Text shown, Error *error);

/* A null, with a warning and a flaw on its column. */
MUST_USE bool sheet_put_unsaved_formula(SheetCells *cells, CellPlace place, Error *error);

MUST_USE bool sheet_note_group(SheetCells *cells, uint32_t row, int64_t level, Error *error);

/* For a grid with names: where no text is indented, indents the labels by their rows' groups. */
MUST_USE bool sheet_indent_groups(SheetCells *cells, Error *error);

MUST_USE bool sheet_note_merge(SheetCells *cells, CellPlace first, uint32_t last_row, Error *error);

/* For a grid without its header, of which `header` has a cell for each column. */
MUST_USE bool sheet_fill_merges(SheetCells *cells, const Text *header, Error *error);

/* Trims a cell, unless indentation is to be measured: that trims them all, once the table is known. */
Text book_trim(const Workbook *book, Text text);

/* A date in ISO form comes with a time even when it has none. */
Text without_midnight(Text value);

bool fail_encrypted(Error *error);

/* Adds a UTF-16 code unit as UTF-8. `pending` starts as 0 and holds the first half of a pair. What no text
 * can hold (NUL, half a pair) becomes U+FFFD. */
void add_code_unit(Buffer *out, uint32_t unit, uint32_t *pending);
