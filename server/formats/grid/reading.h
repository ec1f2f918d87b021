/* What every reader of one file shares: its options, its name, and where memory and warnings go. */
#pragma once

#include "base/task.h"

typedef enum {
    FORMAT_CSV,
    FORMAT_XLSX,
    FORMAT_XLS,
    FORMAT_ODS,
    FORMAT_JSON,
    FORMAT_NDJSON,
    FORMAT_UNKNOWN
} FileFormat;
typedef enum { ORDER_DMY, ORDER_MDY, ORDER_UNKNOWN } DateOrder;

typedef enum { ODD_ROWS_UNSTATED, ODD_ROWS_KEEP, ODD_ROWS_SKIP } OddRows;

enum { HEADER_NONE = 0, HEADER_UNKNOWN = -1 };

/* Two delimiters that are no character. UTF-8 never has these bytes. */
#define DELIMITER_NONE ((char)0xFF)
#define DELIMITER_SPACES ((char)0xFE)

typedef struct {
    const char *rows_key;
    const Text *children_keys;
    size_t children_key_count;
    const char *parents_key;
    const char *id_key;
    const char *label_key;
    bool keeps_nesting; /* "flatten" is false */
    bool is_flattened;
} JsonOptions;

/* Readers fill in what is unknown (or 0, or NULL), where one value holds for the whole file. */
typedef struct {
    FileFormat format;
    const char *sheet;
    int64_t header_row;
    char delimiter;
    char decimal_mark;
    DateOrder date_order;

    const char *encoding;
    uint32_t first_row; /* of the data; 0 when it is not given */
    uint32_t last_row;  /* likewise */
    OddRows odd_rows;
    const Text *names;
    size_t name_count;
    const Text *null_values;
    size_t null_value_count;
    bool keeps_empty; /* an empty text is a value */
    bool trims;
    bool seeks_indent;
    const char *indent; /* the indented column */
    JsonOptions json;
} FileOptions;

static inline bool is_past_last_row(const FileOptions *options, uint64_t row) {
    return options->last_row && row > options->last_row;
}

/* Something that a column's values have lost. It fails only a job that uses the column. */
typedef struct ColumnFlaw {
    const char *detail; /* NULL for a sound column */
    const char *hint;
    Location location;
} ColumnFlaw;

typedef struct {
    Task *task;
    Arena *arena; /* holds the table */
    const char *file;
    FileOptions options;
    bool is_literal;     /* rows of a spec, whose strings are just what their author meant */
    const char **sheets; /* all of a workbook's, hidden ones too */
    size_t sheet_count;
    ColumnFlaw *flaws;     /* by column; NULL when all are sound */
    bool counts_from_1904; /* a workbook's dates */
} Reading;
