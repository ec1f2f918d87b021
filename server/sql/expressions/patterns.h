/* Regular expressions for Trino, which reads Java's dialect. Only what is known to mean the same is let
 * through. */
#pragma once

#include "base/buffer.h"

typedef struct {
    bool ignores_case;
    size_t group_count; /* set by pattern_translate */
} PatternFacts;

/* False if the pattern has anything else, such as a back reference or a look-ahead. */
bool pattern_translate(Text pattern, PatternFacts *facts, Buffer *out);

/* The text that replaces a match. `whole` is the number of the group that holds the match; the pattern's own
 * groups come after it. */
void replacement_translate(Text model, const PatternFacts *facts, size_t whole, Buffer *out);
