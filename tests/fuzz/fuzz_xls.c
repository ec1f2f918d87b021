/* A whole .xls file: the compound file's sectors, and the workbook's records in them. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FileOptions options = detect_everything();
    options.seeks_indent = size % 3;
    options.format = FORMAT_XLS;
    options.sheet = size % 2 ? "*" : NULL;
    try_file((Text){(const char *)data, size}, options);
    return 0;
}
