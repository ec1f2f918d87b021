/* The tree that a list of codes draws. */
#pragma once

#include "base/buffer.h"
#include "base/task.h"

typedef enum {
    CODES_PREFIX,  /* 11, 111, 1111; or 01, 01.1, 01.11 */
    CODES_PADDED,  /* 1000, 1100, 1110; or 11-0000, 11-1000 */
    CODES_OUTLINE, /* 1, 1.1, 1.10; or 1.0, 1.1.0; or 1., 1.2. */
} CodeStyle;

/* In the order of CodeStyle, then NULL. */
extern const char *const CODE_STYLES[];

typedef struct {
    CodeStyle style;
    size_t step; /* the characters that each level of a padded code takes */
} CodeRule;

typedef struct {
    CodeRule rule;
    const Text *codes; /* an empty one is no node */
    size_t count;

    /* Set by code_tree_build. */
    Text *keys;
    uint32_t *parents; /* NO_ROW for a top */
} CodeTree;

MUST_USE bool code_tree_build(CodeTree *tree, Task *task, Arena *arena, Error *error);

/* What is left of a code without its punctuation and padding. It is written to `room`, which is as long as
 * the code. An ancestor's key starts its descendant's. */
Text code_key(CodeRule rule, Text code, char *room);

/* Whether it is written like 03110000-5. Padded codes nest without that digit. */
bool code_has_check_digit(Text code);

/* Whether it is written like 31-33 or A00-B99. */
bool code_is_range(Text code, Text *low, Text *high);

/* Appends bytes that order runs of digits by their value, so that 1.2 is before 1.10. */
void code_write_sort_key(Buffer *out, Text code);

/* Reads a cell of a column of depths: a whole number from 0 up, which may have dots before it. */
bool depth_parse(Text text, int64_t *out);

/* Whether it is a range such as A00-B99. Unlike 11-12, that is hardly ever a code in two parts. */
bool code_is_lettered_range(Text code);
