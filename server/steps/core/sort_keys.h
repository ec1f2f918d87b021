/* An option that lists sort keys: each a column's name, or {column, descending, nulls}. */
#pragma once

#include "steps/core/port.h"
#include "table/order.h"

/* The fields of the option {.kind = OPTION_RECORD, .is_list = true, .shorthand = "column"}. */
extern const Option SORT_KEY_FIELDS[];

typedef struct {
    SortKey *items;
    size_t count;
    InputColumns columns; /* one for each key */
} SortKeys;

/* The keys point into `table`, which has the first input's columns. Unknown columns are noted as misses. */
MUST_USE bool sort_keys_bind(Step *step, const char *option, const Table *table, SortKeys *out, Error *error);
