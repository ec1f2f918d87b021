/* The two columns that say when rows hold, and how their values follow one another. */
#pragma once

#include "table/keys.h"
#include "table/values/period_key.h"

/* The bounds of a table's rows, as they are written. */
typedef struct {
    Column froms; /* flat, and both of one type: date, timestamp or integer */
    Column tos;
    size_t count;
    TimeScale scale;
    bool ends_on_days; /* the ends are dates that became timestamps */
} Bounds;

/* The one type of both columns, or `type_mismatch`. `to` may be NO_COLUMN. */
MUST_USE bool bounds_type(Task *task, const Table *table, size_t from, size_t to, Type *out, Error *error);
MUST_USE bool bounds_read(Task *task, Arena *arena, const Table *table, size_t from, size_t to, Bounds *out,
                          Error *error);

/* An open start is before every instant. */
static inline int64_t bounds_start(const Bounds *bounds, size_t row) {
    return column_is_null(&bounds->froms, row) ? INT64_MIN : bounds->froms.integers[row];
}

/* The first instant past a row's end, read as inclusive. False if the end is open, or the last there is. */
bool bounds_after(const Bounds *bounds, size_t row, int64_t *out);

/* The rows of each owner, by their starts. */
MUST_USE bool bounds_line_up(Task *task, Arena *arena, const Bounds *bounds, const uint32_t *owners,
                             size_t owner_count, Members *out, Error *error);

/* The value of a row's end, read as inclusive: it covers all of a day that is written as a date. */
int64_t bounds_last_instant(const Bounds *bounds, size_t row);

/* Whether `value` is within the range of its type. */
bool is_instant(Type type, int64_t value);

/* Groups `items` by `groups[item]`, and keeps their order within each. */
MUST_USE bool regroup(Task *task, Arena *arena, const uint32_t *items, size_t count, const uint32_t *groups,
                      size_t group_count, Members *out, Error *error);
