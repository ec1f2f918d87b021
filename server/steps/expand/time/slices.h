/* Time cut into slices at some moments, with a binary tree over them: a segment tree. Any run of slices lies
 * under a few nodes of the tree, so what holds for a long period is noted at those, and not at each slice.
 *
 * The tree's nodes are numbered from 1, and the one above node n is n / 2. With `count` slices, slice s is
 * the node count + s. */
#pragma once

#include "steps/expand/time/calendar.h"

enum { MOST_COVERING_NODES = 64 };

typedef struct {
    Moment *bounds; /* slice s is from bounds[s] to bounds[s + 1] */
    size_t bound_count;
    size_t capacity;
} Slices;

/* Adds both bounds. They may come in any order, and repeat, until slices_sort. */
MUST_USE bool slices_cut(Slices *slices, Arena *arena, Period period, Error *error);
MUST_USE bool slices_sort(Slices *slices, Task *task, Error *error);

static inline size_t slices_count(const Slices *slices) {
    return slices->bound_count ? slices->bound_count - 1 : 0;
}

static inline Period slice_period(const Slices *slices, size_t slice) {
    return (Period){slices->bounds[slice], slices->bounds[slice + 1]};
}

/* The place of the last bound that is no later than `now`. */
size_t slices_find(const Slices *slices, Moment now);

/* Lists the nodes that together have just the slices of a period between two bounds, and gives their number.
 */
size_t slices_cover(const Slices *slices, Period period, uint32_t nodes[MOST_COVERING_NODES]);

/* It is empty if `from` is not before `to`. */
static inline Period period_overlap(Period a, Period b) {
    return (Period){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}
