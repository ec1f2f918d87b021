/* The candidates are the first node's ancestors, sorted by position. Each node's search up then votes for the
 * candidates that it reaches, and those with every vote are left. */
#include "store/results/read/common.h"
#include "store/results/read/search.h"

#include <stdlib.h>

typedef struct {
    uint32_t position;
    uint32_t furthest;
    uint64_t distance_sum;
    size_t votes;
} CommonAncestor;

typedef struct {
    CommonAncestor *items;
    size_t count;
} CommonAncestors;

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_position(const void *a, const void *b) {
    return compare_numbers(((const CommonAncestor *)a)->position, ((const CommonAncestor *)b)->position);
}

static int nearest_first(const void *left, const void *right) {
    const CommonAncestor *a = left, *b = right;
    if (a->furthest != b->furthest)
        return compare_numbers(a->furthest, b->furthest);
    return a->distance_sum != b->distance_sum ? compare_numbers(a->distance_sum, b->distance_sum)
                                              : by_position(a, b);
}

static bool nominate(Arena *arena, ReachedNodes above, CommonAncestors *out, Error *error) {
    *out = (CommonAncestors){NEW(arena, CommonAncestor, above.count, error), above.count};
    if (!out->items)
        return false;
    for (size_t i = 0; i < above.count; i++)
        out->items[i].position = above.items[i].position;
    qsort(out->items, out->count, sizeof *out->items, by_position);
    return true;
}

static void vote(ReachedNodes above, const CommonAncestors *candidates) {
    for (const ReachedNode *node = above.items; node < above.items + above.count; node++) {
        CommonAncestor *found = bsearch(&(CommonAncestor){node->position}, candidates->items,
                                        candidates->count, sizeof *found, by_position);
        if (!found)
            continue;
        found->furthest = node->distance > found->furthest ? node->distance : found->furthest;
        found->distance_sum += node->distance;
        found->votes++;
    }
}

bool stored_common_ancestors(const RowListing *listing, Db *db, const BrowseQuery *query, ReachedNodes *out,
                             Error *error) {
    Arena *arena = listing->arena;
    CommonAncestors candidates = {0};
    for (size_t i = 0; i < query->id_count; i++) {
        ReachQuery search = {.goes_up = true, .max_distance = query->max_distance};
        ReachedNodes above;
        if (!stored_find_node(db, arena, &query->chosen, query->ids[i], &search.start, error) ||
            !stored_reach(listing, db, &query->chosen, search, &above, error))
            return false;
        if (i == 0 && !nominate(arena, above, &candidates, error))
            return false;
        vote(above, &candidates);
        arena_release(arena, above.items);
    }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, nearest_first);
    *out = (ReachedNodes){NEW(arena, ReachedNode, candidates.count, error)};
    for (size_t i = 0; out->items && i < candidates.count; i++)
        if (candidates.items[i].votes == query->id_count)
            out->items[out->count++] =
                (ReachedNode){candidates.items[i].position, candidates.items[i].furthest};
    return out->items;
}
