/* A list of objects, an object on each line, or a tree of any form. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FileOptions options = detect_everything();
    options.format = size % 2 ? FORMAT_JSON : FORMAT_UNKNOWN;
    options.json.rows_key = size % 11 ? NULL : "*";
    options.json.parents_key = size % 13 ? NULL : "parent";
    try_file((Text){(const char *)data, size}, options);
    return 0;
}
