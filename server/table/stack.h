/* Puts columns end to end in one: the columns of a union, and the key of a full join. */
#pragma once

#include "table/table.h"

typedef struct {
    const Column *column; /* NULL for nulls */
    size_t rows;
} StackPart;

/* The schema of the parts together, with no name. Its type is the narrowest that holds them, and blank parts
 * have no say. */
Column stack_schema(const StackPart *parts, size_t count);

/* Fills `out`, which has its name and that type. Values keep their spellings, whatever their type becomes. */
MUST_USE bool stack_columns(Task *task, Arena *arena, const StackPart *parts, size_t count, Column *out,
                            Error *error);
