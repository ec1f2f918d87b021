/* What analysis.c and implied.c share. */
#pragma once

#include "expr/node.h"

enum { LEFT = 1, RIGHT = 2 }; /* as in Node.sides */

/* Where some condition is true, so is this comparison or one of the waivers. */
typedef struct {
    const Node *operands[2]; /* of the left side and of the right */
    unsigned outcomes;
    Node waivers[2]; /* for each side, an OR of tests that read it alone. It may have no operand */
} Implied;

enum { MOST_IMPLIED = 8 };

typedef struct {
    Implied *items;
    size_t count;
} ImpliedList;

/* Finds up to MOST_IMPLIED such comparisons in a condition that reads both sides. */
MUST_USE bool find_implied(const Node *condition, Arena *arena, ImpliedList *out, Error *error);

/* Adds an operand to a bound node that is being built. */
MUST_USE bool node_append(Arena *arena, Node *node, const Node *operand, Error *error);
