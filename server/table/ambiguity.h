/* Text that could be mistaken. A source's column stays text if a cell such as "n/a" is no number or date, or
 * if its cells can be read in two ways, as 1.200 and 03/04/2024 can. Sorting such text by its bytes, or
 * casting it, would give an answer that looks right and is not. So a column records how far its text can be
 * trusted, and one cell to show in the refusal. */
#pragma once

#include "base/task.h"
#include "table/values/value.h"

/* Each level includes the one before. */
typedef enum {
    AMBIGUITY_NONE,
    AMBIGUITY_OF_ORDER, /* numbers or dates but for some cells, so its order by bytes is not theirs */
    AMBIGUITY_OF_VALUE, /* a cast could misread a cell */
} AmbiguityLevel;

typedef struct {
    Text value;
    RowOrigin origin;
    const char *hint; /* how to settle it */
} OddCell;

typedef struct {
    AmbiguityLevel level;
    const OddCell *cell; /* why the column is text. At AMBIGUITY_NONE it may be NULL */
} Ambiguity;

/* Copies the cell and its text into `arena`. */
MUST_USE bool ambiguity_make(Arena *arena, AmbiguityLevel level, OddCell cell, Ambiguity *out, Error *error);

/* For a column that is made of two. On a tie it is the first that has a cell. */
static inline Ambiguity ambiguity_graver(Ambiguity first, Ambiguity second) {
    return !first.cell || second.level > first.level ? second : first;
}

/* Whether a cell, seen alone, is a number or a date that can be read in two ways. */
bool text_reads_two_ways(Text text);
