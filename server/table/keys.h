/* Numbers rows by the values of several columns: what grouping, de-duplicating and joining stand on.
 * A column whose type was only detected is compared by its spelling, so 1.10 is not 1.1. */
#pragma once

#include "table/table.h"

/* Rows with equal keys share a number. Numbers run from 0, in order of first appearance. */
typedef struct {
    uint32_t *numbers;    /* by row */
    uint32_t *first_rows; /* by number */
    size_t count;
} Groups;

/* Nulls equal each other. Dates and booleans go by value, since two groups could not be told apart in the
 * result. With no columns, all rows are one group. */
MUST_USE bool keys_group(Task *task, Arena *arena, const Column *columns, size_t column_count, size_t rows,
                         Groups *out, Error *error);

/* Whether keys_group would put these two rows of one column in one group. */
bool keys_equal(const Column *column, size_t row, size_t other_row);

/* A key column of each of two tables. */
typedef struct {
    Column known;
    Column sought;
    bool nulls_match;
} KeyColumns;

/* Makes the two columns comparable: by spelling if either is text or spelled, else by value in the wider
 * type. A date or a boolean is no code, so two go by value however spelled. Fails with `type_mismatch` when
 * no value of one could equal a value of the other. */
MUST_USE bool keys_align(Task *task, Arena *arena, KeyColumns *key, size_t known_rows, size_t sought_rows,
                         Error *error);

/* The rows of one table, looked up among those of another by aligned keys. */
typedef struct {
    KeyColumns *keys;
    size_t key_count;
    size_t known_rows;
    size_t sought_rows;

    /* Set by keys_match. A row with a null that matches nothing has the number NO_ROW on either side. */
    Groups known;
    uint32_t *found; /* by sought row: the number of the group that it matches, or NO_ROW */
} KeyMatch;

MUST_USE bool keys_match(Task *task, Arena *arena, KeyMatch *out, Error *error);

/* The rows of group `number` are rows[starts[number]] up to rows[starts[number + 1]], in order. */
typedef struct {
    uint32_t *starts;
    uint32_t *rows;
} Members;

/* Rows whose number is NO_ROW are left out. */
MUST_USE bool keys_members(Task *task, Arena *arena, const uint32_t *numbers, size_t rows, size_t group_count,
                           Members *out, Error *error);
