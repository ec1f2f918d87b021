/* These are the fewest parts that make a workbook (ECMA-376, part 1, section 12.2), and the styles. */
#include "formats/sheets/sheet_package.h"

#include <assert.h>
#include <stdio.h>

#define RELATIONS "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
#define PACKAGE "http://schemas.openxmlformats.org/package/2006/"
#define MEDIA "application/vnd.openxmlformats-"

enum { FIRST_OWN_FORMAT = 164 }; /* lower numbers are built in */

void sheet_names_add(SheetNames *sheets, const char *name) {
    assert(sheets->count < MOST_SHEETS);
    char *kept = sheets->names[sheets->count++];
    Text start = text_clip(text_of(name ? name : ""), MOST_SHEET_NAME_BYTES);
    bool is_reserved = text_equal_folded(start, TEXT("history")); /* by Excel, for tracked changes */
    snprintf(kept, sizeof *sheets->names, "%.*s%s", (int)start.length, start.bytes, is_reserved ? "_" : "");
    bool is_plain = start.length && !strpbrk(kept, "[]:*?/\\'\"<>&"); /* Excel's rules, and XML's */
    for (size_t i = 0; i < start.length; i++)
        is_plain &= (unsigned char)kept[i] >= ' ';
    if (!is_plain)
        snprintf(kept, sizeof *sheets->names, "Sheet%zu", sheets->count);
}

static void add_styles(Buffer *xml, const SheetNames *sheets) {
    (void)sheets;
    buffer_format(xml, "<styleSheet xmlns=\"" SHEET_NAMESPACE "\"><numFmts count=\"%d\">",
                  STYLE_COUNT - STYLE_DATE);
    for (int style = STYLE_DATE; style < STYLE_COUNT; style++) {
        buffer_format(xml, "<numFmt numFmtId=\"%d\" formatCode=\"", FIRST_OWN_FORMAT + style);
        if (style < STYLE_PADDED)
            buffer_add_string(xml, style == STYLE_DATE ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss");
        else
            buffer_format(xml, "%.*f", style - STYLE_PADDED + 1, 0.0);
        buffer_add_string(xml, "\"/>");
    }
    /* Excel takes the first two fills to be these, whatever they say. */
    buffer_format(xml,
                  "</numFmts><fonts count=\"2\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
                  "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
                  "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
                  "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
                  "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
                  "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/>"
                  "</cellStyleXfs><cellXfs count=\"%d\">",
                  STYLE_COUNT);
    for (int style = 0; style < STYLE_COUNT; style++)
        buffer_format(xml,
                      "<xf numFmtId=\"%d\" fontId=\"%d\" fillId=\"0\" borderId=\"0\" xfId=\"0\""
                      " applyNumberFormat=\"%d\" applyFont=\"%d\"/>",
                      style < STYLE_DATE ? 0 : FIRST_OWN_FORMAT + style, style == STYLE_HEADER,
                      style >= STYLE_DATE, style == STYLE_HEADER);
    buffer_add_string(xml,
                      "</cellXfs><cellStyles count=\"1\">"
                      "<cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>");
}

static void add_workbook(Buffer *xml, const SheetNames *sheets) {
    buffer_add_string(xml, "<workbook xmlns=\"" SHEET_NAMESPACE "\" xmlns:r=\"" RELATIONS "\">"
                           "<bookViews><workbookView/></bookViews><sheets>");
    for (size_t number = 1; number <= sheets->count; number++)
        buffer_format(xml, "<sheet name=\"%s\" sheetId=\"%zu\" r:id=\"rId%zu\"/>", sheets->names[number - 1],
                      number, number);
    buffer_add_string(xml, "</sheets></workbook>");
}

static void add_workbook_relations(Buffer *xml, const SheetNames *sheets) {
    buffer_add_string(xml, "<Relationships xmlns=\"" PACKAGE "relationships\">");
    for (size_t number = 1; number <= sheets->count; number++)
        buffer_format(
            xml, "<Relationship Id=\"rId%zu\" Type=\"" RELATIONS "/worksheet\" Target=\"" SHEET_MEMBER "\"/>",
            number, number);
    buffer_format(xml,
                  "<Relationship Id=\"rId%zu\" Type=\"" RELATIONS
                  "/styles\" Target=\"styles.xml\"/></Relationships>",
                  sheets->count + 1);
}

static void add_root_relations(Buffer *xml, const SheetNames *sheets) {
    (void)sheets;
    buffer_add_string(xml,
                      "<Relationships xmlns=\"" PACKAGE "relationships\"><Relationship Id=\"rId1\""
                      " Type=\"" RELATIONS "/officeDocument\" Target=\"xl/workbook.xml\"/></Relationships>");
}

static void add_content_types(Buffer *xml, const SheetNames *sheets) {
    buffer_add_string(xml, "<Types xmlns=\"" PACKAGE "content-types\">"
                           "<Default Extension=\"rels\" ContentType=\"" MEDIA "package.relationships+xml\"/>"
                           "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
                           "<Override PartName=\"/xl/workbook.xml\""
                           " ContentType=\"" MEDIA "officedocument.spreadsheetml.sheet.main+xml\"/>"
                           "<Override PartName=\"/xl/styles.xml\""
                           " ContentType=\"" MEDIA "officedocument.spreadsheetml.styles+xml\"/>");
    for (size_t number = 1; number <= sheets->count; number++)
        buffer_format(xml,
                      "<Override PartName=\"/xl/" SHEET_MEMBER "\""
                      " ContentType=\"" MEDIA "officedocument.spreadsheetml.worksheet+xml\"/>",
                      number);
    buffer_add_string(xml, "</Types>");
}

bool sheet_package_finish(ZipWriter *zip, const SheetNames *sheets, Buffer *xml, Error *error) {
    static const struct {
        const char *name;
        void (*add)(Buffer *xml, const SheetNames *sheets);
    } PARTS[] = {{"xl/styles.xml", add_styles},
                 {"xl/workbook.xml", add_workbook},
                 {"xl/_rels/workbook.xml.rels", add_workbook_relations},
                 {"_rels/.rels", add_root_relations},
                 {"[Content_Types].xml", add_content_types}};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        xml->length = 0;
        buffer_add_string(xml, XML_DECLARATION);
        PARTS[i].add(xml, sheets);
        if (!buffer_check(xml, error) || !zip_writer_start_member(zip, PARTS[i].name, error) ||
            !zip_writer_add(zip, buffer_text(xml), error))
            return false;
    }
    return zip_writer_finish(zip, error);
}
