/* Reads the two large parts of an .xlsx file as streams of XML events: a sheet, and the shared strings that
 * its cells refer to by number. Both hold text in the same elements, so one reader serves them. It collects a
 * cell's or a string's text as it arrives, and hands it over when the element ends. */
#include "base/limits.h"
#include "formats/sheets/xlsx.h"
#include "formats/spelling/spelling.h"
#include "table/values/real.h"

#include <ctype.h>

enum { EXACT_DIGITS = 15 };

typedef struct {
    Workbook *book;
    SheetCells *cells; /* NULL for the shared strings */
    Buffer text;       /* of the cell or string so far: its runs, joined */
    Buffer unescaped;
    bool is_collecting;
    bool in_phonetic;
    bool in_data;

    CellPlace place;
    uint32_t next_column;
    int64_t style;
    char type[4]; /* the start of the cell's `t` */
    bool has_formula;
    bool has_value;
    bool has_inline_string;
} PartReader;

static bool is_named(const char *name, const char *wanted) {
    return name[0] == wanted[0] && strcmp(name, wanted) == 0;
}

static bool collect(void *context, Text piece, Error *error) {
    PartReader *reader = context;
    if (!reader->is_collecting)
        return true;
    if (reader->text.length + piece.length > MAX_CELL_BYTES)
        return fail_cell_limit(error);
    buffer_add(&reader->text, piece);
    return buffer_check(&reader->text, error);
}

/* The collected text, with each _xHHHH_ as its character. */
static bool take_string(PartReader *reader, Text *out, Error *error) {
    Text text = *out = buffer_text(&reader->text);
    if (text_find(text, TEXT("_x")) == SIZE_MAX)
        return true;
    reader->unescaped.length = 0;
    uint32_t pending = 0;
    for (size_t at = 0; at < text.length;) {
        int32_t unit = read_cell_escape(text_slice(text, at, text.length));
        if (unit >= 0) {
            add_code_unit(&reader->unescaped, (uint32_t)unit, &pending);
            at += strlen("_x0000_");
        } else {
            pending = 0;
            buffer_add_byte(&reader->unescaped, text.bytes[at++]);
        }
    }
    *out = buffer_text(&reader->unescaped);
    return buffer_check(&reader->unescaped, error);
}

/* "AB12". A part that is absent keeps its value. */
static bool read_reference(const char *reference, CellPlace *place) {
    uint64_t column = 0;
    uint64_t row = 0;
    for (; isalpha((unsigned char)*reference) && column <= GRID_MAX_WIDTH; reference++)
        column = column * 26 + (toupper((unsigned char)*reference) - 'A' + 1);
    for (; is_digit(*reference) && row <= UINT32_MAX; reference++)
        row = row * 10 + (*reference - '0');
    place->column = column ? (uint32_t)column - 1 : place->column;
    place->row = row ? (uint32_t)row : place->row;
    return (*reference == '\0' || *reference == ':') && row <= UINT32_MAX;
}

static bool start_cell(PartReader *reader, const XmlElement *element, Error *error) {
    reader->place.column = reader->next_column;
    reader->style = 0;
    reader->type[0] = '\0';
    for (const char **pair = element->attributes; *pair; pair += 2) {
        if (is_named(pair[0], "r") && !read_reference(pair[1], &reader->place))
            return fail_damaged("a cell has no valid address", error);
        if (is_named(pair[0], "s"))
            text_to_integer(text_of(pair[1]), &reader->style);
        if (is_named(pair[0], "t")) {
            size_t length = strnlen(pair[1], sizeof reader->type - 1);
            memcpy(reader->type, pair[1], length);
            reader->type[length] = '\0';
        }
    }
    reader->next_column = reader->place.column + 1;
    reader->cells->cell_indent = book_indent(reader->book, reader->style);
    reader->text.length = 0;
    reader->has_formula = reader->has_value = reader->has_inline_string = false;
    return true;
}

static bool put_number(PartReader *reader, Text value, Error *error) {
    int64_t units;
    int32_t scale;
    bool is_bare = book_format(reader->book, reader->style).shows == SHOWS_NUMBER;
    /* Excel never writes a longer whole number than it holds, so digits from other programs are kept. */
    bool is_whole =
        strspn(buffer_string(&reader->text), "0123456789") == value.length && value.bytes[0] != '0';
    if (is_bare && (is_whole || (value.length <= EXACT_DIGITS && read_plain_number(value, &units, &scale) &&
                                 (scale == 0 || units % 10))))
        return sheet_put(reader->cells, reader->place, value, true, error);
    double number;
    if (real_parse(value, &number))
        return sheet_put_number(reader->cells, reader->place, number, reader->style, error);
    return sheet_put(reader->cells, reader->place, value, false, error);
}

static bool end_cell(PartReader *reader, Error *error) {
    SheetCells *cells = reader->cells;
    CellPlace place = reader->place;
    const char *type = reader->type;
    if (reader->has_inline_string ||
        (reader->has_value && (is_named(type, "str") || is_named(type, "inl")))) {
        Text text;
        return take_string(reader, &text, error) && sheet_put(cells, place, text, false, error);
    }
    buffer_string(&reader->text); /* before `value` points into it, since this may move it */
    Text value = text_trim(buffer_text(&reader->text));
    if (value.length == 0)
        return !reader->has_formula || sheet_put_unsaved_formula(cells, place, error);
    int64_t index;
    if (is_named(type, "s"))
        return sheet_put_shared(cells, place, text_to_integer(value, &index) ? index : -1, error);
    if (is_named(type, "b"))
        return sheet_put(cells, place, strchr("1tT", value.bytes[0]) ? TEXT("true") : TEXT("false"), true,
                         error);
    if (is_named(type, "e"))
        return sheet_put_error(cells, place, value, error);
    if (is_named(type, "d"))
        return sheet_put(cells, place, without_midnight(value), false, error);
    return put_number(reader, value, error);
}

static bool note_merge(const PartReader *reader, const char *range, Error *error) {
    CellPlace first = {0};
    CellPlace last = {0};
    const char *colon = range ? strchr(range, ':') : NULL;
    bool is_range = colon && read_reference(range, &first) && read_reference(colon + 1, &last);
    return !is_range || sheet_note_merge(reader->cells, first, last.row, error);
}

static bool start_element(void *context, const XmlElement *element, Error *error) {
    PartReader *reader = context;
    const char *name = element->name;
    if (element->depth == 2 && reader->cells)
        reader->in_data = is_named(name, "sheetData");
    if (!reader->in_data) {
        if (is_named(name, "mergeCell"))
            return note_merge(reader, xml_attribute(element, "ref"), error);
    } else if (reader->cells && is_named(name, "c")) {
        return start_cell(reader, element, error);
    } else if (is_named(name, "v")) {
        reader->has_value = true;
        reader->is_collecting = !reader->has_inline_string;
    } else if (is_named(name, "t")) {
        reader->is_collecting = !reader->in_phonetic;
    } else if (reader->cells && is_named(name, "row")) {
        reader->place.row = (uint32_t)xml_integer(element, "r", (int64_t)reader->place.row + 1);
        reader->next_column = 0;
        return sheet_note_group(reader->cells, reader->place.row, xml_integer(element, "outlineLevel", 0),
                                error);
    } else if (is_named(name, "si") || is_named(name, "is")) {
        reader->text.length = 0;
        reader->has_inline_string = true;
    } else {
        reader->has_formula |= is_named(name, "f");
        reader->in_phonetic |= is_named(name, "rPh");
    }
    return true;
}

static bool end_element(void *context, const char *name, Error *error) {
    PartReader *reader = context;
    reader->is_collecting = false;
    reader->in_phonetic &= !is_named(name, "rPh");
    if (reader->cells)
        return !reader->in_data || !is_named(name, "c") || end_cell(reader, error);
    Text text;
    return !is_named(name, "si") ||
           (take_string(reader, &text, error) && book_add_string(reader->book, text, error));
}

static bool read_part(Workbook *book, SheetCells *cells, size_t entry, Error *error) {
    Arena scratch = arena_make(book->scratch.budget);
    PartReader reader = {book, cells, buffer_make(&scratch), buffer_make(&scratch), .in_data = !cells};
    bool ok = xml_parse_entry(&book->archive, entry,
                              (XmlHandlers){start_element, collect, end_element, &reader}, error) &&
              buffer_check(&reader.text, error);
    arena_free(&scratch);
    return ok;
}

bool xlsx_read_strings(Workbook *book, size_t entry, Error *error) {
    return read_part(book, NULL, entry, error);
}

bool xlsx_read_sheet(SheetCells *cells, Error *error) {
    size_t entry = archive_find(&cells->book->archive, cells->sheet->part);
    return entry == NO_ENTRY ? fail_damaged("a sheet is missing from it", error)
                             : read_part(cells->book, cells, entry, error);
}
