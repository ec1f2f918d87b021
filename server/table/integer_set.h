/* Gives each distinct integer of a column a number, from 0 in order of first appearance. */
#pragma once

#include "table/column.h"

typedef struct IntegerSlot IntegerSlot;

/* Values that lie close together, as ids mostly do, index an array; others are hashed. */
typedef struct {
    Task *task; /* set these three, and leave the rest zero */
    Arena *arena;
    size_t expected; /* a guess at the count */
    size_t count;
    uint32_t *direct; /* by value less `lowest`: the number plus one */
    uint64_t lowest;
    uint64_t span;
    IntegerSlot *slots;
    size_t slot_mask;
} IntegerSet;

/* In both, a null or an absent value gives NO_ROW. */
MUST_USE bool integer_set_build(IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers,
                                Error *error);
void integer_set_find(const IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers);
