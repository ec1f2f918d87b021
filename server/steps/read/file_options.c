#include "steps/read/file_options.h"

#include "base/limits.h"

enum { COMMON_OPTION_COUNT = 3, MOST_NULL_VALUES = 100, MOST_CHILDREN_KEYS = 100 };

static const char *const DECIMAL_MARKS[] = {".", ",", NULL};
static const char *const DATE_ORDERS[] = {"dmy", "mdy", NULL};
static const char *const ODD_ROWS[] = {"keep", "skip", NULL};

const Option READ_OPTIONS[] = {
    {"upload", OPTION_TEXT, "The id of an uploaded file."},
    {"file", OPTION_TEXT, "The name of a file part of the same request."},
    {"table", OPTION_TEXT,
     "A table or view, as `name` or `schema.name`, or on a Trino also `catalog.schema.name`."},
    {"connection", OPTION_TEXT, "The connection that has `table`. Default: `default`."},
    {"rows", OPTION_ANY, "The rows themselves, as a list of objects.",
     .schema = "{\"type\": \"array\", \"items\": {\"type\": \"object\", \"additionalProperties\": true}}"},
    {"job", OPTION_TEXT, "The id or name of an earlier job."},
    {"output", OPTION_TEXT, "The output of `job` to read."},

    {"columns", OPTION_COLUMN, "The columns to keep, in this order. Default: all.", .is_list = true},
    {"types", OPTION_ANY, "Declares columns' types: `{\"code\": \"text\", \"amount\": \"decimal\"}`.",
     .schema = "{\"type\": \"object\", \"additionalProperties\": {\"enum\": [\"text\", \"integer\", "
               "\"decimal\", \"float\", \"boolean\", \"date\", \"timestamp\"]}}"},
    {"where", OPTION_EXPRESSION,
     "Keeps the rows for which this is true. It may read columns that are not kept."},

    {"format", OPTION_CHOICE, "The kind of file. Default: detected from its bytes.", .choices = FORMAT_NAMES},
    {"sheet", OPTION_TEXT,
     "A workbook's sheet; `*` stacks all visible ones and adds a column `sheet`. Default: the first visible "
     "one with data."},
    {"header_row", OPTION_COUNT, "The row with the columns' names, from 1; 0 means none. Default: detected.",
     .most = UINT32_MAX},
    {"first_row", OPTION_COUNT,
     "The first row of data, to skip a row of units. Default: the one below the header.", .most = UINT32_MAX},
    {"last_row", OPTION_COUNT, "The last row of data, to skip totals or notes. Default: the file's last.",
     .most = UINT32_MAX},
    {"odd_rows", OPTION_CHOICE,
     "What to do with rows that look like totals, notes, units or headings. Default: skip those that plainly "
     "are, and refuse the file over a doubtful one.",
     .choices = ODD_ROWS},
    {"names", OPTION_TEXT, "Names for the first columns, in order.", .is_list = true},
    {"delimiter", OPTION_TEXT,
     "The character between cells; or `tab`, `spaces` for any run of them, or `none` for one column. "
     "Default: detected."},
    {"decimal_mark", OPTION_CHOICE, "Default: detected for each column.", .choices = DECIMAL_MARKS},
    {"date_order", OPTION_CHOICE,
     "Whether 03/04/2024 starts with its day. Default: detected for each column.", .choices = DATE_ORDERS},
    {"encoding", OPTION_TEXT, "A text file's encoding, such as `windows-1252` or `utf-16`. Default: UTF-8."},
    {"null_values", OPTION_TEXT,
     "Values that mean null, beside the empty cell. An empty list keeps empty cells as empty text.",
     .is_list = true},
    {"trim", OPTION_BOOLEAN, "Whether the spaces around a value go. Default: true."},
    {"indent", OPTION_ANY,
     "The column of an indented list, or true to look for one. Its spaces, tabs, indent format or grouped "
     "rows "
     "give a last column `depth`. Default: false.",
     .schema = "{\"type\": [\"string\", \"boolean\"]}"},
    {"fill_down", OPTION_COLUMN, "Columns in which an empty cell takes the value above it.", .is_list = true},
    {"flatten", OPTION_BOOLEAN,
     "Whether a hierarchy in JSON becomes rows of `node_id`, `parent_id` and `label`. Default: true."},
    {"rows_key", OPTION_TEXT,
     "In JSON that is one object, the key that holds the rows; `*` if its keys are the names of nodes. "
     "Default: detected."},
    {"children_key", OPTION_TEXT, "The keys under which JSON objects have their children. Default: detected.",
     .is_list = true},
    {"parents_key", OPTION_TEXT, "The key under which JSON objects have their parents. Default: detected."},
    {"id_key", OPTION_TEXT, "The key that gives `node_id`. Default: detected for each object."},
    {"label_key", OPTION_TEXT, "The key that gives `label`. Default: detected for each object."},
    {0},
};

const Option *const FILE_OPTIONS = READ_OPTIONS + SOURCE_OPTION_COUNT + COMMON_OPTION_COUNT;

/* 0 for what cannot be one. */
static char delimiter_of(const char *text) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    if (strcmp(text, "spaces") == 0)
        return DELIMITER_SPACES;
    if (strcmp(text, "none") == 0)
        return DELIMITER_NONE;
    return strlen(text) == 1 && !strchr("\"\r\n", text[0]) ? text[0] : 0;
}

static bool check_types(json_t *types, Error *error) {
    const char *column;
    json_t *name;
    Type type;
    if (!json_is_object(types) || json_is_exact(types)) {
        error_set(error, ERROR_INVALID_SPEC, "\"types\" must be an object");
        error_hint(error, "Write it as {\"code\": \"text\", \"amount\": \"decimal\"}.");
        return false;
    }
    json_object_foreach (types, column, name) {
        if (json_is_string(name) && type_from_name(json_string_value(name), &type))
            continue;
        error_set(error, ERROR_INVALID_SPEC, "\"types\" gives column \"%.*s\" the unknown type \"%.*s\"",
                  TEXT_ARG(text_of(column)), TEXT_ARG(json_to_text(name)));
        Nearest nearest = {.wanted = json_is_string(name) ? json_string_value(name) : ""};
        for (size_t i = 0; TYPE_NAMES[i]; i++)
            nearest_offer(&nearest, TYPE_NAMES[i]);
        if (!error_hint_nearest(error, &nearest))
            error_hint(error, "The types are text, integer, decimal, float, boolean, date and timestamp.");
        return false;
    }
    return true;
}

static bool check_size(const json_t *spec, const char *option, size_t least, size_t most,
                       const char **culprit, Error *error) {
    const json_t *list = json_object_get(spec, option);
    *culprit = option;
    return !list || (json_array_size(list) >= least && json_array_size(list) <= most) ||
           FAIL(error, ERROR_INVALID_SPEC, "\"%s\" must have from %zu to %zu entries", option, least, most);
}

bool read_options_check(const json_t *spec, const char **culprit, Error *error) {
    if (!check_size(spec, "columns", 1, MAX_COLUMNS, culprit, error) ||
        !check_size(spec, "children_key", 1, MOST_CHILDREN_KEYS, culprit, error) ||
        !check_size(spec, "fill_down", 0, MAX_COLUMNS, culprit, error) ||
        !check_size(spec, "names", 0, MAX_COLUMNS, culprit, error) ||
        !check_size(spec, "null_values", 0, MOST_NULL_VALUES, culprit, error))
        return false;
    *culprit = "last_row";
    int64_t last_row = option_count(spec, "last_row", UINT32_MAX);
    if (last_row == 0 || last_row < option_count(spec, "first_row", 0) ||
        last_row < option_count(spec, "header_row", 0))
        return FAIL(error, ERROR_INVALID_SPEC, "\"last_row\" comes before the table's first row");
    *culprit = "delimiter";
    const char *delimiter = json_string_at(spec, "delimiter");
    if (delimiter && !delimiter_of(delimiter)) {
        error_set(error, ERROR_INVALID_SPEC, "\"delimiter\" cannot be \"%.*s\"",
                  TEXT_ARG(text_of(delimiter)));
        error_hint(
            error,
            "Give one ASCII character other than a quote or a line end, or \"tab\", \"spaces\" or \"none\".");
        return false;
    }
    *culprit = "indent";
    const json_t *indent = json_object_get(spec, "indent");
    if (indent && !json_is_boolean(indent) && !json_is_string(indent))
        return FAIL(error, ERROR_INVALID_SPEC, "\"indent\" must be true, false or a column's name");
    if (json_is_string(indent) && !option_flag(spec, "trim", true))
        return FAIL(error, ERROR_INVALID_SPEC, "\"indent\" trims the values, so \"trim\" cannot be false");
    *culprit = "types";
    json_t *types = json_object_get(spec, "types");
    return !types || check_types(types, error);
}

static const Text *texts_of(Arena *arena, const json_t *list, size_t *count, Error *error) {
    *count = json_array_size(list);
    Text *texts = NEW(arena, Text, *count, error);
    for (size_t i = 0; texts && i < *count; i++)
        texts[i] = json_to_text(json_array_get(list, i));
    return texts;
}

bool file_options_parse(Arena *arena, const json_t *spec, FileOptions *out, Error *error) {
    const json_t *null_values = json_object_get(spec, "null_values");
    *out = (FileOptions){
        .format =
            json_object_get(spec, "format") ? option_choice(spec, "format", FORMAT_NAMES) : FORMAT_UNKNOWN,
        .sheet = json_string_at(spec, "sheet"),
        .header_row = option_count(spec, "header_row", HEADER_UNKNOWN),
        .delimiter = delimiter_of(option_text(spec, "delimiter", "")),
        .decimal_mark = option_text(spec, "decimal_mark", "")[0],
        .date_order = json_object_get(spec, "date_order") ? option_choice(spec, "date_order", DATE_ORDERS)
                                                          : ORDER_UNKNOWN,
        .encoding = json_string_at(spec, "encoding"),
        .first_row = (uint32_t)option_count(spec, "first_row", 0),
        .last_row = (uint32_t)option_count(spec, "last_row", 0),
        .odd_rows = json_object_get(spec, "odd_rows")
                        ? ODD_ROWS_KEEP + option_choice(spec, "odd_rows", ODD_ROWS)
                        : ODD_ROWS_UNSTATED,
        .keeps_empty = null_values && json_array_size(null_values) == 0,
        .trims = option_flag(spec, "trim", true),
        .indent = json_string_at(spec, "indent"),
        .json = {.rows_key = json_string_at(spec, "rows_key"),
                 .parents_key = json_string_at(spec, "parents_key"),
                 .id_key = json_string_at(spec, "id_key"),
                 .label_key = json_string_at(spec, "label_key"),
                 .keeps_nesting = !option_flag(spec, "flatten", true)},
    };
    out->seeks_indent = out->trims && (out->indent || json_is_true(json_object_get(spec, "indent")));
    const json_t *children_keys = out->json.keeps_nesting ? NULL : json_object_get(spec, "children_key");
    if (out->json.keeps_nesting)
        out->json.parents_key = NULL;
    if (!(out->json.children_keys = texts_of(arena, children_keys, &out->json.children_key_count, error)))
        return false;
    return (out->names = texts_of(arena, json_object_get(spec, "names"), &out->name_count, error)) &&
           (out->null_values = texts_of(arena, null_values, &out->null_value_count, error));
}

json_t *file_options_to_json(const FileOptions *options) {
    json_t *json = json_object();
    json_set_string(json, "format", FORMAT_NAMES[options->format]);
    json_set_string(json, "sheet", options->sheet);
    if (options->header_row != HEADER_UNKNOWN)
        json_object_set_new(json, "header_row", json_integer(options->header_row));
    json_set_string(json, "delimiter",
                    options->delimiter == DELIMITER_NONE     ? "none"
                    : options->delimiter == DELIMITER_SPACES ? "spaces"
                                                             : (char[]){options->delimiter, '\0'});
    json_set_string(json, "decimal_mark", (char[]){options->decimal_mark, '\0'});
    json_set_string(json, "date_order", DATE_ORDERS[options->date_order]);
    json_set_string(json, "indent", options->indent);
    if (!options->json.is_flattened)
        return json;
    json_object_set_new(json, "flatten", json_true());
    json_set_string(json, "parents_key", options->json.parents_key);
    if (options->json.children_key_count)
        json_object_set_new(json, "children_key", json_array());
    for (size_t i = 0; i < options->json.children_key_count; i++)
        json_array_append_new(json_object_get(json, "children_key"),
                              json_from_text(options->json.children_keys[i]));
    return json;
}
