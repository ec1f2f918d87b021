/* An aggregate over a frame that slides forwards. */
#pragma once

#include "expr/windows/window.h"

/* The places from `start` and before `end`. */
typedef struct {
    size_t start;
    size_t end;
} Places;

/* The aggregate of some adjacent places. All zero bytes for none. */
typedef struct {
    union {
        Decimal sum;
        double real;
        size_t place; /* of the lowest or highest value */
    };
    size_t count; /* of the values that are not null */
} Total;

/* Start one with its first three members, and the rest zero. */
typedef struct {
    const WindowWalk *walk;
    Arena *arena;
    size_t turn;
    Places front;    /* what is left of these may still leave the frame, */
    Total *suffixes; /* and each has the total from itself to the end of the front */
    size_t capacity;
    size_t end; /* the places from the front up to this one are the back */
    Total back;
} Totals;

/* Neither end of `frame` may lie before that of the last call. */
MUST_USE bool totals_slide(Totals *totals, Places frame, Total *out, Error *error);

/* The result of a sum, an average or a count. `out` comes with its type. */
MUST_USE bool totals_value(WindowFunction function, Total total, Value *out, Error *error);
