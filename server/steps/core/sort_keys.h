/* An option that lists sort keys: each a column's name, or {column, descending, nulls}. */
#pragma once

#include "steps/core/port.h"
#include "table/order.h"

/* The fields of the option {.kind = OPTION_RECORD, .is_list = true, .shorthand = "column"}. */
extern const Option SORT_KEY_FIELDS[];

typedef struct {
    SortKey *items;       /* over the first input's schema */
    InputColumns columns; /* one for each key */
} SortKeys;

/* Unknown columns are noted as misses. */
MUST_USE bool sort_keys_bind(StepBinder *binder, const char *option, SortKeys *out, Error *error);

/* The rows of `table`, which has the first input's columns, in the order of the keys. */
MUST_USE uint32_t *sort_keys_order(const SortKeys *keys, Task *task, Arena *arena, const Table *table,
                                   Error *error);
