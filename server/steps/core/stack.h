/* Puts columns end to end in one: the columns of a union, and the key of a full join. */
#pragma once

#include "table/table.h"

typedef struct {
    const Column *column; /* NULL for nulls */
    size_t rows;
} StackPart;

/* The narrowest type that holds the parts. Blank ones have no say. */
Type stack_type(const StackPart *parts, size_t count);

/* Fills `out`, which has its name and that type. Values keep their spellings, whatever their type becomes. */
MUST_USE bool stack_columns(Task *task, Arena *arena, const StackPart *parts, size_t count, Column *out,
                            Error *error);
