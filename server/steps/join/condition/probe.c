/* Tests a join's whole condition on the pairs of rows that terms.c has left. The left rows are divided
 * into parts, which the cores share. A part tests its pairs in batches, and keeps the right rows that pass.
 * In the end the parts' lists are put end to end.
 *
 * Where matches do not become rows, as in a lookup or when only the unmatched rows are wanted, there may be
 * far more of them than the output has. So once a left row's matches are known, they are counted and then
 * thinned to the few that decide the output. */
#include "base/parallel.h"
#include "steps/join/condition/best.h"

enum {
    PAIRS_PER_PART = 128 * 1024,
    MOST_PARTS = 256,
    PAIRS_PER_ROW_WORTH_SORTING = 8,
    PREFETCH_ROWS = 16,
    ALWAYS_KEPT = 2, /* enough to show that a row has several matches */
};

typedef struct {
    Arena arena;
    uint32_t *matches; /* the right rows of one left row after another */
    size_t count;
    size_t capacity;
    uint32_t row; /* the last left row, whose matches may go on in the next batch */
    size_t row_start;
} ProbePart;

typedef struct {
    const Candidates *candidates;
    const BestMatches *best; /* NULL without `order_by` */
    ProbePart *parts;
    size_t part_count;
    uint32_t *counts;       /* of the matches that each left row keeps */
    bool *is_right_matched; /* NULL when all matches are kept; else set for those that are not */
    atomic_uint_fast64_t total;
    atomic_uint_fast64_t kept_whole; /* the matches of the rows that could have been thinned, and were not */
} Probe;

static bool matches_become_rows(const Join *join) {
    return join->run->ports[PORT_RESULT].is_wanted && join->type != JOIN_LOOKUP;
}

/* To see whether a right row has several matches, `expect` needs them all. But once there are more than right
 * rows, one surely has, and those that were kept show it. */
static bool is_needed_whole(Probe *probe, size_t count) {
    const Join *join = probe->candidates->join;
    return join_expects_one(join, LEFT) &&
           atomic_fetch_add(&probe->kept_whole, count) <= join->tables[RIGHT]->row_count;
}

static bool thin_matches(Probe *probe, RowMatches *matches, Error *error) {
    const Join *join = probe->candidates->join;
    for (size_t i = 0; i < matches->count; i++) {
        bool *is_matched = &probe->is_right_matched[matches->rights[i]];
        if (!__atomic_load_n(is_matched, __ATOMIC_RELAXED))
            __atomic_store_n(is_matched, true, __ATOMIC_RELAXED);
    }
    while (matches->kept < ALWAYS_KEPT) {
        size_t first = matches->kept;
        for (size_t i = first + 1; i < matches->count; i++)
            first = matches->rights[i] < matches->rights[first] ? i : first;
        keep_match(matches, first);
    }
    bool is_looked_up = join->run->ports[PORT_RESULT].is_wanted && !join_expects_one(join, RIGHT);
    return !is_looked_up || join_keep_for_lookup(join, matches, error);
}

static bool settle_several(Probe *probe, ProbePart *part, Error *error) {
    Task *task = probe->candidates->join->run->task;
    RowMatches matches = {part->row, part->matches + part->row_start, part->count - part->row_start};
    if (probe->is_right_matched && matches.count > ALWAYS_KEPT && !is_needed_whole(probe, matches.count)) {
        if (!thin_matches(probe, &matches, error))
            return false;
        matches.count = matches.kept;
        part->count = part->row_start + matches.kept;
    } else if (!probe->candidates->ranges) {
        return true;
    }
    /* Thinning and the range index each have an order of their own. */
    return order_numbers(task, matches.rights, matches.count, error);
}

static inline bool finish_row(Probe *probe, ProbePart *part, Error *error) {
    if (part->count - part->row_start > 1 && !settle_several(probe, part, error))
        return false;
    if (part->count > part->row_start)
        probe->counts[part->row] = (uint32_t)(part->count - part->row_start);
    part->row_start = part->count;
    return true;
}

static bool test_batch(Probe *probe, ProbePart *part, PairBatch *batch, Error *error) {
    const Join *join = probe->candidates->join;
    if (!RESERVE(&part->arena, part->matches, part->capacity, part->count + batch->count, error) ||
        !test_pairs(join, batch, error))
        return false;
    uint64_t found = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->rows[LEFT][i] != part->row && !finish_row(probe, part, error))
            return false;
        part->row = batch->rows[LEFT][i];
        part->matches[part->count] = batch->rows[RIGHT][i];
        part->count += batch->holds[i];
        found += batch->holds[i];
    }
    batch->count = 0;
    uint64_t total = atomic_fetch_add(&probe->total, found) + found;
    return !matches_become_rows(join) || allow_table_rows(join->run, total, "the join", error);
}

static inline bool probe_row(Probe *probe, ProbePart *part, PairBatch *batch, size_t row, Error *error) {
    const Candidates *candidates = probe->candidates;
    const BestMatches *best = probe->best ? &probe->best[row] : NULL;
    Span span = best ? (Span){best->first, best->end - best->first} : matches_of(candidates->groups, row);
    size_t end = span.first + span.count;
    for (size_t place = span.first; (place = next_candidate(candidates, row, place, end)) < end; place++) {
        if (best && candidates->ranks[candidates->groups->members.rows[place]] != best->rank)
            continue;
        if (add_candidate(batch, candidates, row, place) && !test_batch(probe, part, batch, error))
            return false;
    }
    /* One search can take long where the ranges rule out nothing until the last level. */
    return !candidates->ranges || span.count < PAIR_BATCH || task_check(candidates->join->run->task, error);
}

static bool probe_part(void *context, size_t index, Error *error) {
    Probe *probe = context;
    const Join *join = probe->candidates->join;
    const Matches *groups = probe->candidates->groups;
    const uint32_t *looked_up = groups->is_unique ? groups->members.rows : groups->members.starts;
    /* A copy, so that neighbouring parts do not write to one cache line. */
    ProbePart part = probe->parts[index];
    size_t left_rows = join->tables[LEFT]->row_count;
    size_t first = left_rows * index / probe->part_count, end = left_rows * (index + 1) / probe->part_count;
    PairBatch batch;
    batch.count = 0;
    bool ok = true;
    for (size_t row = first; ok && row < end; row++) {
        if (row + PREFETCH_ROWS < end && groups->groups[row + PREFETCH_ROWS] != NO_ROW)
            __builtin_prefetch(&looked_up[groups->groups[row + PREFETCH_ROWS]]);
        ok = task_tick(join->run->task, row, error) && probe_row(probe, &part, &batch, row, error);
    }
    ok = ok && test_batch(probe, &part, &batch, error) && finish_row(probe, &part, error);
    /* The list had room for all of one row's matches. */
    ok = ok &&
         (part.matches = arena_resize(&part.arena, part.matches, part.count, sizeof *part.matches, error));
    probe->parts[index] = part;
    return ok;
}

static bool gather_parts(Probe *probe, Matches *out, Error *error) {
    const Join *join = probe->candidates->join;
    StepRun *run = join->run;
    uint64_t kept = 0;
    for (const ProbePart *part = probe->parts; part < probe->parts + probe->part_count; part++)
        kept += part->count;
    if (kept >= NO_ROW)
        return allow_table_rows(run, kept, "the join", error);
    out->unlisted = probe->total - kept;
    uint32_t *rows = out->members.rows = NEW(run->scratch, uint32_t, kept, error);
    for (ProbePart *part = probe->parts; part < probe->parts + probe->part_count; part++) {
        if (!rows || !task_check(run->task, error))
            return false;
        memcpy(rows, part->matches, part->count * sizeof *rows);
        rows += part->count;
        arena_free(&part->arena);
    }
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++)
        out->members.starts[row + 1] += out->members.starts[row];
    return true;
}

static bool run_probe(Probe *probe, Matches *out, Error *error) {
    const Join *join = probe->candidates->join;
    StepRun *run = join->run;
    size_t left_rows = join->tables[LEFT]->row_count;
    *out = (Matches){.group_count = left_rows};
    if (!(out->members.starts = NEW(run->scratch, uint32_t, left_rows + 1, error)) ||
        !(probe->parts = NEW(run->scratch, ProbePart, probe->part_count, error)))
        return false;
    if (!matches_become_rows(join) &&
        !(out->is_right_matched = NEW(run->scratch, bool, join->tables[RIGHT]->row_count, error)))
        return false;
    probe->is_right_matched = out->is_right_matched;
    probe->counts = out->members.starts + 1;
    for (size_t i = 0; i < probe->part_count; i++)
        probe->parts[i].arena = arena_make(&run->task->budget);
    bool ok = parallel_run(probe->part_count, probe_part, probe, error) && gather_parts(probe, out, error);
    for (size_t i = 0; i < probe->part_count; i++)
        arena_free(&probe->parts[i].arena);
    return ok;
}

/* Puts the members of each group in the order that is quickest to search, and indexes them if that pays. */
static bool prepare_search(Terms *terms, uint64_t pairs, Candidates *candidates, Error *error) {
    const Join *join = candidates->join;
    size_t rows = join->tables[LEFT]->row_count + join->tables[RIGHT]->row_count;
    RangeIndex *ranges = NULL;
    if (terms->range_count && pairs > PAIRS_PER_ROW_WORTH_SORTING * rows &&
        !(ranges = ranges_start(join, terms, error)))
        return false;
    candidates->ranges = ranges;
    candidates->is_in_rank_order = candidates->ranks && (!ranges || ranges_find_first_quickly(ranges, pairs));
    const int64_t *order = candidates->is_in_rank_order ? candidates->ranks
                           : ranges                     ? ranges_best_order(ranges)
                                                        : NULL;
    if (order && !terms_sort_members(join, terms, order, error))
        return false;
    return !ranges || ranges_build(ranges, error);
}

bool join_find_matches(const Join *join, const KeyMatch *match, Matches *out, Error *error) {
    Terms terms;
    Candidates candidates = {join, &terms.candidates};
    KeyMatch narrowed = *match;
    if (join->order.columns.count && !(candidates.ranks = best_rank_rows(join, error)))
        return false;
    if (candidates.ranks && !join->condition && !best_narrow_groups(join, candidates.ranks, &narrowed, error))
        return false;
    if (!terms_apply(join, &narrowed, &terms, error))
        return false;
    if (!join->condition) {
        *out = terms.candidates;
        return true;
    }
    uint64_t pairs = 0;
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        pairs += matches_of(&terms.candidates, row).count;
        if (!task_tick(join->run->task, row, error))
            return false;
    }
    uint64_t part_count = 1 + pairs / PAIRS_PER_PART;
    Probe probe = {&candidates, .part_count = part_count < MOST_PARTS ? part_count : MOST_PARTS};
    if (!prepare_search(&terms, pairs, &candidates, error))
        return false;
    if (candidates.ranks && !(probe.best = best_search(&candidates, error)))
        return false;
    return run_probe(&probe, out, error);
}
