/* An .xlsx file's contents: a sheet, the shared strings and the styles. */
#include "tests/fuzz/zipped.h"

static const ZipPart PARTS[] = {
    {"xl/sheet.xml", "<worksheet>", "</worksheet>"},
    {"xl/sharedStrings.xml", "<sst>", "</sst>"},
    {"xl/styles.xml", "<styleSheet>", "</styleSheet>"},
    {"xl/workbook.xml", "<workbook><sheet name='a' id='1'/><sheet name='b' id='1'/></workbook>"},
    {"xl/_rels/workbook.xml.rels", "<Relationship Id='1' Type='/worksheet' Target='sheet.xml'/>"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_zipped(PARTS, COUNT_OF(PARTS), (Text){(const char *)data, size});
    return 0;
}
