/* An .xlsx file is a zip archive of XML parts, which name each other through lists of "relationships". This
 * module follows them to the workbook's list of sheets, its styles and its shared strings; xlsx_sheet.c reads
 * the cells. Names are matched without their namespace, which is all that the strict and the usual form of
 * the standard differ in here. */
#include "formats/sheets/xlsx.h"

#include "table/dictionary.h"

typedef struct {
    Workbook *book;
    Text folder;              /* of the part whose relationships these are, with its slash */
    Dictionary ids;           /* of worksheets */
    const char **sheet_parts; /* by their number there */
    size_t capacity;
    const char *workbook_part;
    const char *strings_part;
    const char *styles_part;
} Package;

typedef struct {
    Workbook *book;
    bool in_formats;
    bool in_cell_styles;
} Styles;

static Text folder_of(Text path) {
    while (path.length && path.bytes[path.length - 1] != '/')
        path.length--;
    return path;
}

static const char *resolve(Package *package, const char *target, Error *error) {
    Text folder = target[0] == '/' ? TEXT("") : package->folder;
    target += target[0] == '/' ? 1 : strncmp(target, "./", 2) == 0 ? 2 : 0;
    for (; folder.length && strncmp(target, "../", 3) == 0; target += 3)
        folder = folder_of(text_slice(folder, 0, folder.length - 1));
    return arena_format(&package->book->scratch, error, "%.*s%s", (int)folder.length, folder.bytes, target);
}

static bool add_sheet_part(Package *package, Text id, const char *part, Error *error) {
    Arena *arena = &package->book->scratch;
    uint32_t number;
    if (!arena_keep(arena, &id, error) || !dictionary_add(&package->ids, id, &number, error) ||
        !RESERVE(arena, package->sheet_parts, package->capacity, package->ids.count, error))
        return false;
    package->sheet_parts[number] = part;
    return true;
}

static bool start_relationship(void *context, const XmlElement *element, Error *error) {
    Package *package = context;
    Text type = text_of(xml_attribute(element, "Type"));
    const char *target = xml_attribute(element, "Target");
    if (!target)
        return true;
    const char *part = resolve(package, target, error);
    if (!part)
        return false;
    if (text_ends_with(type, TEXT("/worksheet")))
        return add_sheet_part(package, text_of(xml_attribute(element, "Id")), part, error);
    if (text_ends_with(type, TEXT("/officeDocument")) && !package->workbook_part)
        package->workbook_part = part;
    else if (text_ends_with(type, TEXT("/sharedStrings")))
        package->strings_part = part;
    else if (text_ends_with(type, TEXT("/styles")))
        package->styles_part = part;
    return true;
}

static bool start_workbook(void *context, const XmlElement *element, Error *error) {
    Package *package = context;
    if (element->depth == 2 && strcmp(element->name, "workbookPr") == 0) {
        Text system = text_of(xml_attribute(element, "date1904"));
        package->book->reading->counts_from_1904 = text_is(system, "1") || text_is(system, "true");
    }
    if (strcmp(element->name, "sheet") != 0)
        return true;
    uint32_t number = dictionary_find(&package->ids, text_of(xml_attribute(element, "id")));
    const char *state = xml_attribute(element, "state");
    return number == NO_ROW || /* a chart, or a sheet of macros */
           book_add_sheet(package->book,
                          (Sheet){.name = xml_attribute(element, "name"),
                                  .is_hidden = state && strcmp(state, "visible") != 0,
                                  .part = package->sheet_parts[number]},
                          error);
}

static bool start_style(void *context, const XmlElement *element, Error *error) {
    Styles *styles = context;
    if (element->depth == 2) {
        styles->in_formats = strcmp(element->name, "numFmts") == 0;
        styles->in_cell_styles = strcmp(element->name, "cellXfs") == 0;
    }
    const char *code = xml_attribute(element, "formatCode");
    if (styles->in_formats && code)
        return book_add_format(styles->book, xml_integer(element, "numFmtId", -1), code, error);
    if (styles->in_cell_styles && styles->book->style_count && strcmp(element->name, "alignment") == 0) {
        int64_t indent = xml_integer(element, "indent", 0);
        bool is_from_right = text_is(text_of(xml_attribute(element, "horizontal")), "right");
        styles->book->styles[styles->book->style_count - 1].indent = is_from_right ? 0 : (uint8_t)indent;
    }
    return !styles->in_cell_styles || element->depth != 3 ||
           book_add_style(styles->book, xml_integer(element, "numFmtId", 0), error);
}

static size_t find_part(const Workbook *book, const char *part) {
    return part ? archive_find(&book->archive, part) : NO_ENTRY;
}

/* A part that is absent is left for whatever needs it to miss. */
static bool parse_part(Workbook *book, const char *part, XmlHandlers handlers, Error *error) {
    size_t entry = find_part(book, part);
    return entry == NO_ENTRY || xml_parse_entry(&book->archive, entry, handlers, error);
}

static bool fail_other_archive(const char *main_part, Error *error) {
    const char *kind = text_ends_with(text_of(main_part), TEXT(".bin"))
                           ? "a binary workbook (.xlsb)"
                           : "a zip archive that holds no workbook";
    error_set(error, ERROR_UNSUPPORTED_FILE, "the file is %s", kind);
    error_hint(error, "Save the table as .xlsx, CSV or JSON. To compress a file, use gzip.");
    return false;
}

bool xlsx_open(Workbook *book, Error *error) {
    book->read_sheet = xlsx_read_sheet;
    Package package = {.book = book, .folder = TEXT("")};
    XmlHandlers relationships = {.start = start_relationship, .context = &package};
    if (!dictionary_start(&package.ids, &book->scratch, 8, error) ||
        !parse_part(book, "_rels/.rels", relationships, error))
        return false;
    const char *main_part = package.workbook_part ? package.workbook_part : "xl/workbook.xml";
    if (find_part(book, main_part) == NO_ENTRY || text_ends_with(text_of(main_part), TEXT(".bin")))
        return fail_other_archive(main_part, error);

    package.folder = folder_of(text_of(main_part));
    const char *links = arena_format(&book->scratch, error, "%.*s_rels/%s.rels", (int)package.folder.length,
                                     main_part, main_part + package.folder.length);
    if (!links || !parse_part(book, links, relationships, error))
        return false;
    if (package.ids.count == 0)
        return fail_other_archive(main_part, error);
    size_t strings = find_part(book, package.strings_part ? package.strings_part : "xl/sharedStrings.xml");
    const char *styles = package.styles_part ? package.styles_part : "xl/styles.xml";
    if (!parse_part(book, main_part, (XmlHandlers){.start = start_workbook, .context = &package}, error))
        return false;
    if (!parse_part(book, styles, (XmlHandlers){.start = start_style, .context = &(Styles){book}}, error))
        return false;
    return strings == NO_ENTRY || xlsx_read_strings(book, strings, error);
}
