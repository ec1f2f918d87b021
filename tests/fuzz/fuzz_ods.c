/* An OpenDocument spreadsheet's styles and sheets. */
#include "tests/fuzz/zipped.h"

static const ZipPart PARTS[] = {{"content.xml", "<document-content>", "</document-content>"}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_zipped(PARTS, COUNT_OF(PARTS), (Text){(const char *)data, size});
    return 0;
}
