/* Finds the rank of each left row's first match. Where the candidates are in rank order, the search stops at
 * the first that meets the condition. For "the latest rate on or before the day" that is the first which the
 * range index gives, in logarithmic time.
 *
 * A candidate cannot be tested alone, since the evaluator needs batches. So a block of left rows is searched
 * in rounds. In the first, each row offers one candidate. A row that has found no match offers twice as many
 * in the next, and so tries at most about twice as many as it had to. */
#include "steps/join/condition/best.h"

#include "base/parallel.h"

const int64_t *best_rank_rows(const Join *join, Error *error) {
    StepRun *run = join->run;
    size_t count = join->tables[RIGHT]->row_count, key_count = join->order.columns.count;
    const SortKey *keys = sort_keys_over(&join->order, run->scratch, join->tables[RIGHT], error);
    const uint32_t *order = keys ? order_table(run->task, run->scratch, keys, key_count, count, error) : NULL;
    const bool *changes =
        order ? order_find_changes(run->task, run->scratch, keys, key_count, order, count, error) : NULL;
    int64_t *ranks = changes ? NEW(run->scratch, int64_t, count, error) : NULL, rank = 0;
    for (size_t i = 0; ranks && i < count; i++) {
        rank += changes[i];
        ranks[order[i]] = rank;
        if (!task_tick(run->task, i, error))
            return NULL;
    }
    return ranks;
}

bool best_narrow_groups(const Join *join, const int64_t *ranks, KeyMatch *match, Error *error) {
    StepRun *run = join->run;
    const uint32_t *groups = match->known.numbers;
    uint32_t *lowest = NEW(run->scratch, uint32_t, match->known.count, error);
    uint32_t *kept = lowest ? NEW(run->scratch, uint32_t, match->known_rows, error) : NULL;
    if (!kept)
        return false;
    memset(lowest, 0xFF, match->known.count * sizeof *lowest);
    for (size_t row = 0; row < match->known_rows; row++) {
        if (groups[row] != NO_ROW && ranks[row] < lowest[groups[row]])
            lowest[groups[row]] = (uint32_t)ranks[row];
        if (!task_tick(run->task, row, error))
            return false;
    }
    for (size_t row = 0; row < match->known_rows; row++)
        kept[row] = groups[row] != NO_ROW && ranks[row] == lowest[groups[row]] ? groups[row] : NO_ROW;
    match->known.numbers = kept;
    return task_check(run->task, error);
}

enum { BLOCK_ROWS = 2048 };

typedef struct {
    const Candidates *candidates;
    BestMatches *best;        /* while a row is searched, `first` is its next place */
    const uint32_t *tie_ends; /* in rank order: by place, the next that has another rank or group */
} BestSearch;

typedef struct {
    uint32_t open_rows[BLOCK_ROWS];
    size_t open_count;
    PairBatch batch;
    uint32_t places[PAIR_BATCH];
    size_t first_row;
    uint32_t found[BLOCK_ROWS]; /* the place of each row's best match so far, or NO_ROW */
} SearchBlock;

static bool note_matches(const BestSearch *search, SearchBlock *block, Error *error) {
    PairBatch *batch = &block->batch;
    if (!test_pairs(search->candidates->join, batch, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t row = batch->rows[LEFT][i],
                 rank = (uint32_t)search->candidates->ranks[batch->rows[RIGHT][i]];
        if (batch->holds[i] && rank < search->best[row].rank) {
            search->best[row].rank = rank;
            block->found[row - block->first_row] = block->places[i];
        }
    }
    batch->count = 0;
    return true;
}

static bool offer_candidates(const BestSearch *search, SearchBlock *block, uint32_t row, size_t most,
                             Error *error) {
    BestMatches *best = &search->best[row];
    bool is_long = best->end - best->first >= PAIR_BATCH;
    for (size_t offered = 0; offered < most; offered++) {
        best->first = (uint32_t)next_candidate(search->candidates, row, best->first, best->end);
        if (best->first == best->end)
            break;
        block->places[block->batch.count] = best->first;
        if (add_candidate(&block->batch, search->candidates, row, best->first++) &&
            !note_matches(search, block, error))
            return false;
    }
    return !is_long || task_check(search->candidates->join->run->task, error);
}

/* Closes the rows whose search is over, and gives each the places where its matches are. */
static void close_rows(const BestSearch *search, SearchBlock *block) {
    size_t still_open = 0;
    for (size_t i = 0; i < block->open_count; i++) {
        uint32_t row = block->open_rows[i], found = block->found[row - block->first_row];
        BestMatches *best = &search->best[row];
        if (found != NO_ROW && search->tie_ends)
            *best = (BestMatches){found, search->tie_ends[found], best->rank};
        else if (best->first < best->end)
            block->open_rows[still_open++] = row;
        else if (found != NO_ROW)
            best->first = found;
    }
    block->open_count = still_open;
}

static bool search_block(void *context, size_t index, Error *error) {
    const BestSearch *search = context;
    size_t left_rows = search->candidates->join->tables[LEFT]->row_count;
    SearchBlock block;
    block.first_row = index * BLOCK_ROWS;
    block.open_count = block.batch.count = 0;
    for (size_t row = block.first_row; row < left_rows && block.open_count < BLOCK_ROWS; row++) {
        Span span = matches_of(search->candidates->groups, row);
        search->best[row] = (BestMatches){(uint32_t)span.first, (uint32_t)(span.first + span.count), NO_ROW};
        block.found[block.open_count] = NO_ROW;
        block.open_rows[block.open_count++] = (uint32_t)row;
    }
    for (size_t most = search->tie_ends ? 1 : NO_ROW; block.open_count; most *= 2) {
        for (size_t i = 0; i < block.open_count; i++)
            if (!offer_candidates(search, &block, block.open_rows[i], most, error))
                return false;
        if (!note_matches(search, &block, error))
            return false;
        close_rows(search, &block);
    }
    return true;
}

static const uint32_t *find_tie_ends(const Candidates *candidates, Error *error) {
    StepRun *run = candidates->join->run;
    Members members = candidates->groups->members;
    uint32_t *ends = NEW(run->scratch, uint32_t, members.starts[candidates->groups->group_count], error);
    for (size_t group = 0; ends && group < candidates->groups->group_count; group++) {
        for (uint32_t end = members.starts[group + 1], place = end; place-- > members.starts[group];) {
            if (candidates->ranks[members.rows[place]] != candidates->ranks[members.rows[end - 1]])
                end = place + 1;
            ends[place] = end;
            if (!task_tick(run->task, place, error))
                return NULL;
        }
    }
    return ends;
}

const BestMatches *best_search(const Candidates *candidates, Error *error) {
    const Join *join = candidates->join;
    size_t left_rows = join->tables[LEFT]->row_count;
    BestSearch search = {candidates, NEW(join->run->scratch, BestMatches, left_rows, error)};
    if (!search.best ||
        (candidates->is_in_rank_order && !(search.tie_ends = find_tie_ends(candidates, error))))
        return NULL;
    return parallel_run((left_rows + BLOCK_ROWS - 1) / BLOCK_ROWS, search_block, &search, error) ? search.best
                                                                                                 : NULL;
}
