/* Tests a join's whole condition on the pairs of rows that terms.c has left. The left rows are divided
 * into parts, which the cores share. A part gathers pairs into batches, since the evaluator is quick only
 * on many rows at once, and keeps the right rows that pass. In the end the parts' lists are put end to
 * end. */
#include "base/parallel.h"
#include "steps/join/condition/ranges.h"
#include "table/order.h"

enum {
    BATCH = 4096,
    PAIRS_PER_PART = 128 * 1024,
    MOST_PARTS = 256,
    PAIRS_PER_ROW_WORTH_SORTING = 8,
    PREFETCH_ROWS = 16,
};

typedef struct {
    Arena arena;
    uint32_t *matches; /* the right rows of one left row after another */
    size_t count;
    size_t capacity;
} ProbePart;

typedef struct {
    const Join *join;
    const Matches *candidates;
    const RangeIndex *ranges; /* may be NULL */
    ProbePart *parts;
    size_t part_count;
    uint32_t *counts; /* of each left row's matches */
    atomic_uint_fast64_t total;
} Probe;

typedef struct {
    uint32_t rows[JOIN_SIDES][BATCH];
    bool holds[BATCH];
    size_t count;
} PairBatch;

/* Matches count towards the row limit only where each becomes a row. */
static bool allow_matches(const Join *join, uint64_t count, Error *error) {
    const StepRun *run = join->run;
    bool become_rows = run->ports[PORT_RESULT].is_wanted && join->type != JOIN_LOOKUP;
    return (!become_rows && count < NO_ROW) || allow_table_rows(run, count, "the join", error);
}

static bool test_batch(Probe *probe, ProbePart *part, PairBatch *batch, Error *error) {
    const Join *join = probe->join;
    Frame frame = {.count = batch->count, .rows = {batch->rows[LEFT], batch->rows[RIGHT]}};
    size_t before = part->count;
    batch->count = 0;
    if (!task_check(join->run->task, error) ||
        !RESERVE(&part->arena, part->matches, part->capacity, before + frame.count, error))
        return false;
    if (!expr_test(join->condition, join->run->task, &frame, batch->holds, error)) {
        step_point(join->run->step, "condition", error);
        return false;
    }
    size_t count = before;
    for (size_t i = 0; i < frame.count; i++) {
        part->matches[count] = batch->rows[RIGHT][i];
        count += batch->holds[i];
        probe->counts[batch->rows[LEFT][i]] += batch->holds[i];
    }
    part->count = count;
    return allow_matches(join, atomic_fetch_add(&probe->total, count - before) + count - before, error);
}

static inline bool probe_row(Probe *probe, ProbePart *part, PairBatch *batch, size_t row, Error *error) {
    Span span = matches_of(probe->candidates, row);
    size_t end = span.first + span.count;
    for (size_t place = span.first; place < end; place++) {
        if (probe->ranges && (place = ranges_next(probe->ranges, row, place, end)) == end)
            break;
        batch->rows[LEFT][batch->count] = (uint32_t)row;
        batch->rows[RIGHT][batch->count++] = probe->candidates->members.rows[place];
        if (batch->count == BATCH && !test_batch(probe, part, batch, error))
            return false;
    }
    /* One search can take long where the ranges rule out nothing until the last level. */
    return !probe->ranges || span.count < BATCH || task_check(probe->join->run->task, error);
}

/* The range index gives matches in its own order. */
static bool restore_right_order(const Probe *probe, const ProbePart *part, size_t first, size_t end,
                                Error *error) {
    Task *task = probe->join->run->task;
    uint32_t *matches = part->matches;
    for (size_t row = first; row < end; matches += probe->counts[row++]) {
        if (probe->counts[row] > 1 &&
            (!order_numbers(task, matches, probe->counts[row], error) || !task_check(task, error)))
            return false;
    }
    return true;
}

static bool probe_part(void *context, size_t index, Error *error) {
    Probe *probe = context;
    const Matches *candidates = probe->candidates;
    const uint32_t *looked_up = candidates->is_unique ? candidates->members.rows : candidates->members.starts;
    ProbePart *part = &probe->parts[index];
    size_t left_rows = probe->join->tables[LEFT]->row_count;
    size_t first = left_rows * index / probe->part_count, end = left_rows * (index + 1) / probe->part_count;
    PairBatch batch;
    batch.count = 0;
    for (size_t row = first; row < end; row++) {
        if (row + PREFETCH_ROWS < end && candidates->groups[row + PREFETCH_ROWS] != NO_ROW)
            __builtin_prefetch(&looked_up[candidates->groups[row + PREFETCH_ROWS]]);
        if (!task_tick(probe->join->run->task, row, error) || !probe_row(probe, part, &batch, row, error))
            return false;
    }
    return test_batch(probe, part, &batch, error) &&
           (!probe->ranges || restore_right_order(probe, part, first, end, error));
}

static bool gather_parts(Probe *probe, Members *out, Error *error) {
    StepRun *run = probe->join->run;
    uint32_t *rows = out->rows = NEW(run->scratch, uint32_t, probe->total, error);
    for (ProbePart *part = probe->parts; part < probe->parts + probe->part_count; part++) {
        if (!rows || !task_check(run->task, error))
            return false;
        memcpy(rows, part->matches, part->count * sizeof *rows);
        rows += part->count;
        arena_free(&part->arena);
    }
    for (size_t row = 0; row < probe->join->tables[LEFT]->row_count; row++)
        out->starts[row + 1] += out->starts[row];
    return true;
}

static bool run_probe(Probe *probe, Matches *out, Error *error) {
    StepRun *run = probe->join->run;
    size_t left_rows = probe->join->tables[LEFT]->row_count;
    *out = (Matches){.group_count = left_rows};
    if (!(out->members.starts = NEW(run->scratch, uint32_t, left_rows + 1, error)) ||
        !(probe->parts = NEW(run->scratch, ProbePart, probe->part_count, error)))
        return false;
    probe->counts = out->members.starts + 1;
    for (size_t i = 0; i < probe->part_count; i++)
        probe->parts[i].arena = arena_make(&run->task->budget);
    bool ok = parallel_run(probe->part_count, probe_part, probe, error) &&
              gather_parts(probe, &out->members, error);
    for (size_t i = 0; i < probe->part_count; i++)
        arena_free(&probe->parts[i].arena);
    return ok;
}

bool join_find_matches(const Join *join, const KeyMatch *match, Matches *out, Error *error) {
    size_t left_rows = join->tables[LEFT]->row_count, right_rows = join->tables[RIGHT]->row_count;
    Terms terms;
    if (!terms_apply(join, match, &terms, error))
        return false;
    if (!join->condition) {
        *out = terms.candidates;
        return true;
    }
    uint64_t pairs = 0;
    for (size_t row = 0; row < left_rows; row++) {
        pairs += matches_of(&terms.candidates, row).count;
        if (!task_tick(join->run->task, row, error))
            return false;
    }
    uint64_t part_count = 1 + pairs / PAIRS_PER_PART;
    Probe probe = {join, &terms.candidates, .part_count = part_count < MOST_PARTS ? part_count : MOST_PARTS};
    bool is_worth_sorting =
        terms.range_count && pairs > PAIRS_PER_ROW_WORTH_SORTING * (left_rows + right_rows);
    if (is_worth_sorting && !(probe.ranges = ranges_build(join, &terms, error)))
        return false;
    return run_probe(&probe, out, error);
}
