/* An option that lists sort keys: each a column's name, or {column, descending, nulls}. */
#pragma once

#include "steps/core/port.h"
#include "table/order.h"

/* The fields of the option {.kind = OPTION_RECORD, .is_list = true, .shorthand = "column"}. */
extern const Option SORT_KEY_FIELDS[];

typedef struct {
    SortKey *items;       /* over the input's schema */
    InputColumns columns; /* one for each key */
} SortKeys;

/* Unknown columns are noted as misses. */
MUST_USE bool sort_keys_bind_input(StepBinder *binder, size_t input, const char *option, SortKeys *out,
                                   Error *error);

MUST_USE static inline bool sort_keys_bind(StepBinder *binder, const char *option, SortKeys *out,
                                           Error *error) {
    return sort_keys_bind_input(binder, 0, option, out, error);
}

/* The keys over `table`, which has the input's columns. */
MUST_USE SortKey *sort_keys_over(const SortKeys *keys, Arena *arena, const Table *table, Error *error);

/* The rows of such a table, in the order of the keys. */
MUST_USE uint32_t *sort_keys_order(const SortKeys *keys, Task *task, Arena *arena, const Table *table,
                                   Error *error);
