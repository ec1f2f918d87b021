/* The option `order_by`: of a left row's matches, only those that come first count. */
#pragma once

#include "steps/join/condition/pairs.h"

/* Each right row's rank in that order. Rows that tie share one. */
MUST_USE const int64_t *best_rank_rows(const Join *join, Error *error);

/* For a join with no condition: leaves in each of `match`'s groups only its first rows. */
MUST_USE bool best_narrow_groups(const Join *join, const int64_t *ranks, KeyMatch *match, Error *error);

/* A left row's first matches have this rank, and lie among these places. */
typedef struct {
    uint32_t first;
    uint32_t end;
    uint32_t rank;
} BestMatches;

/* For a join with a condition. It gives one for each left row, with no places if nothing matches it. */
MUST_USE const BestMatches *best_search(const Candidates *candidates, Error *error);
