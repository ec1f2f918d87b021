/* Streams a sheet's cells, and the shared strings that they refer to. */
#include "base/limits.h"
#include "formats/infer/spelling.h"
#include "formats/sheets/xlsx.h"
#include "table/real.h"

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
} Contents;

static bool is_named(const char *name, const char *wanted) {
    return name[0] == wanted[0] && strcmp(name, wanted) == 0;
}

static bool collect(void *context, Text piece, Error *error) {
    Contents *contents = context;
    if (!contents->is_collecting)
        return true;
    if (contents->text.length + piece.length > MAX_CELL_BYTES)
        return fail_cell_limit(error);
    buffer_add(&contents->text, piece);
    return buffer_check(&contents->text, error);
}

/* The collected text, with each _xHHHH_ as its character. */
static bool take_string(Contents *contents, Text *out, Error *error) {
    Text text = *out = buffer_text(&contents->text);
    if (text_find(text, TEXT("_x")) == SIZE_MAX)
        return true;
    contents->unescaped.length = 0;
    uint32_t pending = 0;
    for (size_t at = 0; at < text.length;) {
        int32_t unit = read_cell_escape(text_slice(text, at, text.length));
        if (unit >= 0) {
            add_code_unit(&contents->unescaped, (uint32_t)unit, &pending);
            at += strlen("_x0000_");
        } else {
            pending = 0;
            buffer_add_byte(&contents->unescaped, text.bytes[at++]);
        }
    }
    *out = buffer_text(&contents->unescaped);
    return buffer_check(&contents->unescaped, error);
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

static bool start_cell(Contents *contents, const XmlElement *element, Error *error) {
    contents->place.column = contents->next_column;
    contents->style = 0;
    contents->type[0] = '\0';
    for (const char **pair = element->attributes; *pair; pair += 2) {
        if (is_named(pair[0], "r") && !read_reference(pair[1], &contents->place))
            return fail_damaged("a cell has no valid address", error);
        if (is_named(pair[0], "s"))
            text_to_integer(text_of(pair[1]), &contents->style);
        if (is_named(pair[0], "t")) {
            size_t length = strnlen(pair[1], sizeof contents->type - 1);
            memcpy(contents->type, pair[1], length);
            contents->type[length] = '\0';
        }
    }
    contents->next_column = contents->place.column + 1;
    contents->text.length = 0;
    contents->has_formula = contents->has_value = contents->has_inline_string = false;
    return true;
}

static bool put_number(Contents *contents, Text value, Error *error) {
    int64_t units;
    int32_t scale;
    bool is_bare = book_format(contents->book, contents->style).shows == SHOWS_NUMBER;
    /* Excel never writes a longer whole number than it holds, so digits from other programs are kept. */
    bool is_whole =
        strspn(buffer_string(&contents->text), "0123456789") == value.length && value.bytes[0] != '0';
    if (is_bare && (is_whole || (value.length <= EXACT_DIGITS && read_plain_number(value, &units, &scale) &&
                                 (scale == 0 || units % 10))))
        return sheet_put(contents->cells, contents->place, value, true, error);
    double number;
    if (real_parse(value, &number))
        return sheet_put_number(contents->cells, contents->place, number, contents->style, error);
    return sheet_put(contents->cells, contents->place, value, false, error);
}

/* A date in ISO form comes with a time even when it has none. */
static Text without_midnight(Text value) {
    Moment moment;
    bool is_midnight = read_moment(value, &moment) && !(moment.traits & DATE_NOT_ISO) && moment.time == 0;
    return is_midnight ? text_slice(value, 0, strlen("2000-01-01")) : value;
}

static bool end_cell(Contents *contents, Error *error) {
    SheetCells *cells = contents->cells;
    CellPlace place = contents->place;
    const char *type = contents->type;
    if (contents->has_inline_string ||
        (contents->has_value && (is_named(type, "str") || is_named(type, "inl")))) {
        Text text;
        return take_string(contents, &text, error) && sheet_put(cells, place, text, false, error);
    }
    buffer_string(&contents->text); /* before `value` points into it, since this may move it */
    Text value = text_trim(buffer_text(&contents->text));
    if (value.length == 0)
        return !contents->has_formula || sheet_put_unsaved_formula(cells, place, error);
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
    return put_number(contents, value, error);
}

static bool note_merge(const Contents *contents, const char *range, Error *error) {
    CellPlace first = {0};
    CellPlace last = {0};
    const char *colon = range ? strchr(range, ':') : NULL;
    bool is_range = colon && read_reference(range, &first) && read_reference(colon + 1, &last);
    return !is_range || sheet_note_merge(contents->cells, first, last.row, error);
}

static bool start_element(void *context, const XmlElement *element, Error *error) {
    Contents *contents = context;
    const char *name = element->name;
    if (element->depth == 2 && contents->cells)
        contents->in_data = is_named(name, "sheetData");
    if (!contents->in_data) {
        if (is_named(name, "mergeCell"))
            return note_merge(contents, xml_attribute(element, "ref"), error);
    } else if (is_named(name, "c")) {
        return start_cell(contents, element, error);
    } else if (is_named(name, "v")) {
        contents->has_value = true;
        contents->is_collecting = !contents->has_inline_string;
    } else if (is_named(name, "t")) {
        contents->is_collecting = !contents->in_phonetic;
    } else if (is_named(name, "row")) {
        contents->place.row = (uint32_t)xlsx_integer(element, "r", (int64_t)contents->place.row + 1);
        contents->next_column = 0;
    } else if (is_named(name, "si") || is_named(name, "is")) {
        contents->text.length = 0;
        contents->has_inline_string = true;
    } else {
        contents->has_formula |= is_named(name, "f");
        contents->in_phonetic |= is_named(name, "rPh");
    }
    return true;
}

static bool end_element(void *context, const char *name, Error *error) {
    Contents *contents = context;
    contents->is_collecting = false;
    contents->in_phonetic &= !is_named(name, "rPh");
    if (contents->cells)
        return !contents->in_data || !is_named(name, "c") || end_cell(contents, error);
    Text text;
    return !is_named(name, "si") ||
           (take_string(contents, &text, error) && book_add_string(contents->book, text, error));
}

static bool read_part(Workbook *book, SheetCells *cells, size_t entry, Error *error) {
    Arena scratch = arena_make(book->scratch.budget);
    Contents contents = {book, cells, buffer_make(&scratch), buffer_make(&scratch), .in_data = !cells};
    bool ok = xml_parse_entry(&book->archive, entry,
                              (XmlHandlers){start_element, collect, end_element, &contents}, error) &&
              buffer_check(&contents.text, error);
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
