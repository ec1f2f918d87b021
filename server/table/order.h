/* Sorts row numbers by the values of several columns, as value_compare orders them. */
#pragma once

#include "table/table.h"

typedef struct {
    const Column *column;
    bool is_descending;
    bool nulls_first; /* whatever the direction */
} SortKey;

/* Sorts `rows` in place; rows that tie keep their order. */
MUST_USE bool order_rows(Task *task, const SortKey *keys, size_t key_count, uint32_t *rows, size_t count,
                         Error *error);

/* The rows from 0 to count - 1, sorted. */
MUST_USE uint32_t *order_table(Task *task, Arena *arena, const SortKey *keys, size_t key_count, size_t count,
                               Error *error);

/* For each of `rows`: whether the keys tell it from the one before. False for the first. */
MUST_USE bool *order_find_changes(Task *task, Arena *arena, const SortKey *keys, size_t key_count,
                                  const uint32_t *rows, size_t count, Error *error);

/* Sorts the numbers themselves, lowest first. */
MUST_USE bool order_numbers(Task *task, uint32_t *numbers, size_t count, Error *error);
