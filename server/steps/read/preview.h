/* What the `read` step offers outside a job: a look at a file before it is used. */
#pragma once

#include "steps/core/option.h"
#include "table/source.h"

/* `read`'s options for a file, without those that name a source. */
extern const Option *const PREVIEW_OPTIONS;

/* {sheets, read, columns, rows, row_count, readings, warnings}, with the first `most_rows` rows. `options`
 * has been checked against PREVIEW_OPTIONS. `file` is a block of `arena`, and is used up. */
json_t *read_preview(Task *task, Arena *arena, File *file, const json_t *options, size_t most_rows,
                     Error *error);
