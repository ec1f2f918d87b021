/* `read`'s options, and their way to and from the file readers. */
#pragma once

#include "formats/file.h"
#include "steps/core/option.h"

/* It starts with the options that name a source. */
extern const Option READ_OPTIONS[];
enum { SOURCE_OPTION_COUNT = 7 };

/* The part of READ_OPTIONS that only a file takes. */
extern const Option *const FILE_OPTIONS;

/* Checks what the option table cannot: sets `culprit` to the option at fault. */
MUST_USE bool read_options_check(const json_t *spec, const char **culprit, Error *error);

/* From a checked spec, whose strings it borrows. */
MUST_USE bool file_options_parse(Arena *arena, const json_t *spec, FileOptions *out, Error *error);

/* The options that can be detected, as far as they are known. */
json_t *file_options_to_json(const FileOptions *options);
