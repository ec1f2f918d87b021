/* An OpenDocument spreadsheet (.ods) is a zip archive whose content.xml holds all of its sheets. A row or a
 * cell there may say that it is repeated, and programs pad every sheet to a million rows that way. So the
 * part is parsed once, into a list of the cells that hold something, each with its repeats. Only the sheets
 * that are read have theirs written out. */
#include "base/limits.h"
#include "formats/bytes/xml.h"
#include "formats/sheets/ods_cells.h"
#include "formats/spelling/spelling.h"
#include "table/dictionary.h"

#include <math.h>
#include <stdlib.h>

enum { SHEET_DEPTH = 4, POINTS_PER_INDENT = 5 };

typedef struct {
    uint8_t indent;
    bool is_hidden; /* a sheet's */
} OdsStyle;

typedef struct {
    Workbook *book;
    Arena *arena;
    size_t depth;
    size_t skipped_depth; /* of the element whose content is ignored; 0 outside of one */
    bool is_spreadsheet;

    Dictionary style_names;
    OdsStyle *styles;
    size_t style_capacity;
    uint32_t style; /* that is being defined, or NO_ROW */
    uint8_t column_indents[GRID_MAX_WIDTH];
    uint64_t described_columns;

    OdsCell cell;      /* the place is kept between cells */
    uint64_t next_row; /* from 1 */
    uint64_t next_column;
    size_t cell_depth; /* 0 outside of a cell */
    size_t paragraphs;
    bool has_formula;
    Buffer type;
    Buffer value;
    Buffer shown;
} ContentReader;

static uint32_t count_at(const XmlElement *element, const char *name) {
    int64_t count = xml_integer(element, name, 1);
    return count < 1 ? 1 : count > UINT32_MAX ? UINT32_MAX : (uint32_t)count;
}

static uint32_t capped(uint64_t number) {
    return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

/* ---- Styles ---- */

static uint8_t indent_of_margin(const char *margin) {
    char *unit;
    double length = strtod(margin, &unit);
    double points = length * (unit[0] == 'c'   ? 72 / 2.54
                              : unit[0] == 'm' ? 72 / 25.4
                              : unit[0] == 'i' ? 72
                                               : 1);
    return points > 0 ? (uint8_t)fmin(round(points / POINTS_PER_INDENT), UINT8_MAX) : 0;
}

static bool read_style_part(ContentReader *reader, const XmlElement *element, Error *error) {
    if (element->depth == 3) {
        Text name = text_of(xml_attribute(element, "name"));
        if (!arena_keep(reader->arena, &name, error) ||
            !dictionary_add(&reader->style_names, name, &reader->style, error) ||
            !RESERVE(reader->arena, reader->styles, reader->style_capacity, reader->style_names.count, error))
            return false;
        reader->styles[reader->style] = (OdsStyle){0};
    } else if (reader->style != NO_ROW && strcmp(element->name, "table-properties") == 0) {
        reader->styles[reader->style].is_hidden =
            text_is(text_of(xml_attribute(element, "display")), "false");
    } else if (reader->style != NO_ROW && strcmp(element->name, "paragraph-properties") == 0) {
        const char *margin = xml_attribute(element, "margin-left");
        if (margin && !text_is(text_of(xml_attribute(element, "text-align")), "end"))
            reader->styles[reader->style].indent = indent_of_margin(margin);
    }
    return true;
}

static OdsStyle style_at(const ContentReader *reader, const XmlElement *element, const char *attribute) {
    uint32_t number = dictionary_find(&reader->style_names, text_of(xml_attribute(element, attribute)));
    return number == NO_ROW ? (OdsStyle){0} : reader->styles[number];
}

/* ---- Cells ---- */

static void start_cell(ContentReader *reader, const XmlElement *element) {
    static const char *const VALUES[] = {"value", "date-value", "time-value", "boolean-value",
                                         "string-value"};
    OdsCell *cell = &reader->cell;
    cell->place.column = capped(reader->next_column);
    cell->columns = count_at(element, "number-columns-repeated");
    cell->merged_rows = count_at(element, "number-rows-spanned");
    cell->indent = xml_attribute(element, "style-name")  ? style_at(reader, element, "style-name").indent
                   : cell->place.column < GRID_MAX_WIDTH ? reader->column_indents[cell->place.column]
                                                         : 0;
    reader->next_column += cell->columns;
    reader->cell_depth = element->depth;
    reader->paragraphs = reader->type.length = reader->value.length = reader->shown.length = 0;
    reader->has_formula = xml_attribute(element, "formula") != NULL;
    buffer_add(&reader->type, text_of(xml_attribute(element, "value-type")));
    for (size_t i = 0; i < COUNT_OF(VALUES) && reader->value.length == 0; i++)
        buffer_add(&reader->value, text_of(xml_attribute(element, VALUES[i])));
}

static bool collect(void *context, Text piece, Error *error) {
    ContentReader *reader = context;
    if (!reader->cell_depth || reader->depth == reader->cell_depth || reader->skipped_depth)
        return true;
    if (reader->shown.length + piece.length > MAX_CELL_BYTES)
        return fail_cell_limit(error);
    buffer_add(&reader->shown, piece);
    return buffer_check(&reader->shown, error);
}

/* Paragraphs hold a cell's text. Its comments and drawings have paragraphs too, which are skipped. */
static bool start_in_cell(ContentReader *reader, const XmlElement *element, Error *error) {
    const char *name = element->name;
    bool is_paragraph = strcmp(name, "p") == 0 || strcmp(name, "h") == 0;
    if (element->depth == reader->cell_depth + 1
            ? !is_paragraph
            : is_paragraph || strcmp(name, "ruby-text") == 0 || strcmp(name, "annotation") == 0) {
        reader->skipped_depth = element->depth;
        return true;
    }
    if (is_paragraph ? reader->paragraphs++ > 0 : strcmp(name, "line-break") == 0)
        return collect(reader, TEXT("\n"), error);
    if (strcmp(name, "tab") == 0)
        return collect(reader, TEXT("\t"), error);
    size_t spaces = strcmp(name, "s") == 0 ? count_at(element, "c") : 0;
    if (reader->shown.length + spaces > MAX_CELL_BYTES)
        return fail_cell_limit(error);
    if (spaces && buffer_reserve(&reader->shown, spaces)) {
        memset(reader->shown.bytes + reader->shown.length, ' ', spaces);
        reader->shown.length += spaces;
    }
    return task_check(reader->book->reading->task, error);
}

static bool end_cell(ContentReader *reader, Error *error) {
    Workbook *book = reader->book;
    OdsCell cell = reader->cell;
    char scratch[VALUE_TEXT_SIZE];
    OdsValue written = {buffer_text(&reader->type), buffer_text(&reader->value), buffer_text(&reader->shown),
                        reader->has_formula, reader->paragraphs > 0};
    reader->cell_depth = 0;
    if (!buffer_check(&reader->type, error) || !buffer_check(&reader->value, error) ||
        !buffer_check(&reader->shown, error))
        return false;
    cell.kind = ods_read_value(written, scratch, &cell.text);
    if (cell.kind != ODS_UNSAVED && trim_cell(cell.text).length == 0)
        return true;
    cell.text = book_trim(book, cell.text);
    if (!arena_keep(book->reading->arena, &cell.text, error) ||
        !RESERVE(reader->arena, book->cells, book->cell_capacity, book->cell_count + 1, error))
        return false;
    book->cells[book->cell_count++] = cell;
    return true;
}

/* ---- Sheets ---- */

static bool start_sheet(ContentReader *reader, const XmlElement *element, Error *error) {
    reader->next_row = 1;
    reader->described_columns = 0;
    memset(reader->column_indents, 0, sizeof reader->column_indents);
    Sheet sheet = {xml_attribute(element, "name"), style_at(reader, element, "style-name").is_hidden,
                   .offset = reader->book->cell_count};
    return book_add_sheet(reader->book, sheet, error);
}

static void describe_columns(ContentReader *reader, const XmlElement *element) {
    uint64_t first = reader->described_columns;
    uint64_t end = reader->described_columns += count_at(element, "number-columns-repeated");
    if (first < GRID_MAX_WIDTH)
        memset(reader->column_indents + first, style_at(reader, element, "default-cell-style-name").indent,
               (end < GRID_MAX_WIDTH ? end : GRID_MAX_WIDTH) - first);
}

static void start_in_sheet(ContentReader *reader, const XmlElement *element) {
    const char *name = element->name;
    if (strcmp(name, "table-cell") == 0) {
        start_cell(reader, element);
    } else if (strcmp(name, "table-row") == 0) {
        reader->cell.place.row = capped(reader->next_row);
        reader->cell.rows = count_at(element, "number-rows-repeated");
        reader->next_row += reader->cell.rows;
        reader->next_column = 0;
    } else if (strcmp(name, "table-column") == 0) {
        describe_columns(reader, element);
    } else if (strcmp(name, "table-row-group") == 0) {
        reader->cell.level++;
    } else if (strcmp(name, "covered-table-cell") == 0) { /* under a merged one, so not seen */
        reader->next_column += count_at(element, "number-columns-repeated");
        reader->skipped_depth = element->depth;
    } else if (strncmp(name, "table-", strlen("table-")) != 0) {
        reader->skipped_depth = element->depth;
    }
}

static bool start_element(void *context, const XmlElement *element, Error *error) {
    ContentReader *reader = context;
    reader->depth = element->depth;
    if (reader->skipped_depth)
        return true;
    if (reader->cell_depth)
        return start_in_cell(reader, element, error);
    if (element->depth == SHEET_DEPTH - 1 && strcmp(element->name, "spreadsheet") == 0)
        reader->is_spreadsheet = true;
    else if (!reader->is_spreadsheet)
        return read_style_part(reader, element, error);
    else if (element->depth > SHEET_DEPTH)
        start_in_sheet(reader, element);
    else if (element->depth == SHEET_DEPTH && strcmp(element->name, "table") == 0)
        return start_sheet(reader, element, error);
    else
        reader->skipped_depth = element->depth;
    return true;
}

static bool end_element(void *context, const char *name, Error *error) {
    ContentReader *reader = context;
    size_t depth = reader->depth--;
    if (reader->skipped_depth) {
        reader->skipped_depth = depth == reader->skipped_depth ? 0 : reader->skipped_depth;
        return true;
    }
    if (!reader->cell_depth && reader->cell.level && strcmp(name, "table-row-group") == 0)
        reader->cell.level--;
    return depth != reader->cell_depth || end_cell(reader, error);
}

static bool refuse_encrypted(Workbook *book, Error *error) {
    size_t entry = archive_find(&book->archive, "META-INF/manifest.xml");
    Buffer manifest = buffer_make(&book->scratch);
    if (entry != NO_ENTRY && !archive_read(&book->archive, entry, &manifest, error))
        return false;
    return text_find(buffer_text(&manifest), TEXT("encryption-data")) == SIZE_MAX || fail_encrypted(error);
}

bool is_open_document(const Archive *archive) {
    return archive_find(archive, "content.xml") != NO_ENTRY ||
           archive_find(archive, "encrypted-package") != NO_ENTRY;
}

bool ods_open(Workbook *book, Error *error) {
    book->read_sheet = ods_read_sheet;
    Arena *arena = &book->scratch;
    ContentReader reader = {book,
                            arena,
                            .style = NO_ROW,
                            .type = buffer_make(arena),
                            .value = buffer_make(arena),
                            .shown = buffer_make(arena)};
    XmlHandlers handlers = {start_element, collect, end_element, &reader};
    size_t entry = archive_find(&book->archive, "content.xml");
    if (entry == NO_ENTRY)
        return fail_encrypted(error);
    if (!refuse_encrypted(book, error) || !dictionary_start(&reader.style_names, arena, 16, error) ||
        !xml_parse_entry(&book->archive, entry, handlers, error))
        return false;
    if (reader.is_spreadsheet)
        return true;
    error_set(error, ERROR_UNSUPPORTED_FILE, "the file is an OpenDocument file, but no spreadsheet");
    error_hint(error, "Save the table as .ods, .xlsx, CSV or JSON.");
    return false;
}
