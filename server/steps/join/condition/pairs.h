/* The pairs of rows that a condition must still be tested on, and a batch of them to test at once. */
#pragma once

#include "steps/join/condition/ranges.h"

typedef struct {
    const Join *join;
    const Matches *groups;    /* each left row's right rows. A position among their members is a place */
    const RangeIndex *ranges; /* may be NULL */
    const int64_t *ranks;     /* by right row: its rank under `order_by`, or NULL without that */
    bool is_in_rank_order;    /* as the members of each group are */
} Candidates;

/* The first place from `from` on that may hold a match for the left row; `end` if there is none. */
static inline size_t next_candidate(const Candidates *candidates, size_t left_row, size_t from, size_t end) {
    return candidates->ranges && from < end ? ranges_next(candidates->ranges, left_row, from, end) : from;
}

/* The evaluator is quick only on many rows at once. */
enum { PAIR_BATCH = 4096 };

typedef struct {
    uint32_t rows[JOIN_SIDES][PAIR_BATCH];
    bool holds[PAIR_BATCH];
    size_t count;
} PairBatch;

/* Returns whether the batch is full. */
static inline bool add_candidate(PairBatch *batch, const Candidates *candidates, size_t left_row,
                                 size_t place) {
    batch->rows[LEFT][batch->count] = (uint32_t)left_row;
    batch->rows[RIGHT][batch->count++] = candidates->groups->members.rows[place];
    return batch->count == PAIR_BATCH;
}

/* Fills `holds`. */
MUST_USE static inline bool test_pairs(const Join *join, PairBatch *batch, Error *error) {
    Frame frame = {.count = batch->count, .rows = {batch->rows[LEFT], batch->rows[RIGHT]}};
    if (!task_check(join->run->task, error))
        return false;
    if (expr_test(join->condition, join->run->task, &frame, batch->holds, error))
        return true;
    step_point(join->run->step, "condition", error);
    return false;
}
