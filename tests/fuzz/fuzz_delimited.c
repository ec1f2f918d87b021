/* Delimited text, with everything detected and then with options that the input's length picks. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text text = {(const char *)data, size};
    FileOptions options = detect_everything();
    options.seeks_indent = size % 2;
    try_file(text, options);
    options.format = FORMAT_CSV;
    options.header_row = (int64_t)(size % 3);
    options.delimiter = (char[]){',', ';', '\t', '|', ' ', DELIMITER_SPACES, DELIMITER_NONE}[size / 2 % 7];
    options.decimal_mark = ".,"[size % 2];
    options.date_order = size % 7 < 3 ? ORDER_DMY : ORDER_MDY;
    options.trims = size % 11 < 6;
    options.seeks_indent &= options.trims;
    options.keeps_empty = size % 13 < 6;
    options.first_row = size % 19 < 4 ? 3 : 0;
    options.last_row = size % 23 < 4 ? 4 : 0;
    try_file(text, options);
    return 0;
}
