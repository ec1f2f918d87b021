/* An accumulator holds one fixed-size state for each group, and a family of aggregates knows how to add
 * to, merge and finish such states. This part does what all families need: it hands them rows in small
 * batches, leaves out the nulls, and prefetches each row's state, since groups come in no order. */
#include "steps/aggregate/accumulator.h"

#include "base/parallel.h"

#include <assert.h>
#include <sys/param.h>

enum { BATCH = 256, CACHED_BYTES = 8 * 1024 * 1024, MOST_SHARES = 4, SHARED_FROM_ROWS = 1000000 };

static const Family *family_of(const Measure *measure) {
    switch (measure->aggregate) {
    case AGGREGATE_SUM:
    case AGGREGATE_MEAN:
        return measure->values.type == TYPE_FLOAT ? &FLOAT_SUM_FAMILY : &EXACT_SUM_FAMILY;
    case AGGREGATE_MIN:
    case AGGREGATE_MAX:
    case AGGREGATE_FIRST:
    case AGGREGATE_LAST:
        return &PICK_FAMILY;
    case AGGREGATE_COUNT:
    case AGGREGATE_COUNT_ALL:
        return &COUNT_FAMILY;
    case AGGREGATE_COUNT_DISTINCT:
        return &DISTINCT_FAMILY;
    case AGGREGATE_CONCAT:
        return &CONCAT_FAMILY;
    default:
        return &SPREAD_FAMILY;
    }
}

Accumulator *accumulator_start(StepRun *run, const Measure *measure, size_t group_count, Error *error) {
    const Family *family = family_of(measure);
    Accumulator *accumulator = NEW(run->scratch, Accumulator, 1, error);
    if (!accumulator)
        return NULL;
    *accumulator = (Accumulator){family, run, measure, group_count,
                                 arena_alloc(run->scratch, group_count * family->state_size, 1, error)};
    return accumulator->states ? accumulator : NULL;
}

/* A call of accumulator_add. Its groups are dealt out in shares, each of which passes over all rows. */
typedef struct {
    Accumulator *accumulator;
    Additions all;
    size_t share_size;
} Intake;

/* Without a branch, since whether a row belongs to the share is a matter of chance. */
static size_t pick_share(const Intake *intake, size_t share, size_t first, uint32_t *rows, uint32_t *groups) {
    const Additions all = intake->all;
    const size_t lowest = share * intake->share_size, size = intake->share_size;
    size_t count = 0;
    for (size_t i = first, end = MIN(first + BATCH, all.count); i < end; i++) {
        rows[count] = all.rows ? all.rows[i] : (uint32_t)i;
        groups[count] = all.groups[i];
        count += all.groups[i] - lowest < size;
    }
    return count;
}

static bool add_share(void *context, size_t share, Error *error) {
    const Intake *intake = context;
    Accumulator *accumulator = intake->accumulator;
    const Measure *measure = accumulator->measure;
    const Column *values = measure->aggregate == AGGREGATE_COUNT_ALL ? NULL : &measure->values;
    const char *states = accumulator->states;
    size_t state_size = accumulator->family->state_size;
    for (size_t first = 0; first < intake->all.count; first += BATCH) {
        uint32_t rows[BATCH], groups[BATCH];
        size_t count = pick_share(intake, share, first, rows, groups), kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (values && column_is_null(values, rows[i]))
                continue;
            __builtin_prefetch(states + groups[i] * state_size, 1);
            __builtin_prefetch(states + groups[i] * state_size + (state_size ? state_size - 1 : 0), 1);
            rows[kept] = rows[i];
            groups[kept++] = groups[i];
        }
        if (!task_tick(accumulator->run->task, first + BATCH - 1, error) ||
            !accumulator->family->add(accumulator, (Additions){rows, groups, kept}, error))
            return false;
    }
    return true;
}

/* A share's states fit the processor's cache, and shares can run on several cores. Each group still gets its
 * rows in their order, so floats add up to the same. */
bool accumulator_add(Accumulator *accumulator, const uint32_t *rows, const uint32_t *groups, size_t count,
                     Error *error) {
    Intake intake = {accumulator, {rows, groups, count}, accumulator->group_count};
    size_t shares =
        MIN(1 + accumulator->group_count * accumulator->family->state_size / CACHED_BYTES, MOST_SHARES);
    if (shares == 1 || count < SHARED_FROM_ROWS || !accumulator->family->merge)
        return add_share(&intake, 0, error);
    intake.share_size = (accumulator->group_count + shares - 1) / shares;
    return parallel_run(shares, add_share, &intake, error);
}

bool accumulator_merge(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error) {
    assert(accumulator->family->merge && source->family == accumulator->family);
    for (size_t first = 0; first < merges.count; first += BATCH) {
        Merges batch = {merges.into + first, merges.from + first,
                        merges.weights ? merges.weights + first : NULL,
                        merges.count - first < BATCH ? merges.count - first : BATCH, merges.overflowed};
        if (!task_tick(accumulator->run->task, first + BATCH - 1, error) ||
            !accumulator->family->merge(accumulator, source, batch, error))
            return false;
    }
    return true;
}

bool accumulator_read(Accumulator *accumulator, Column *out, Error *error) {
    return accumulator->family->finish(accumulator, out, error);
}

bool accumulator_finish(Accumulator *accumulator, Column *out, Error *error) {
    bool ok = accumulator_read(accumulator, out, error);
    accumulator_free(accumulator);
    return ok;
}

void accumulator_free(Accumulator *accumulator) {
    Arena *scratch = accumulator->run->scratch;
    arena_release(scratch, accumulator->states);
    arena_release(scratch, accumulator->rows.items);
    arena_release(scratch, accumulator->groups.items);
    arena_release(scratch, accumulator);
}

bool accumulator_fill(const Accumulator *accumulator, GroupValue *value_of, Column *out, Error *error) {
    StepRun *run = accumulator->run;
    if (!column_allocate(run->arena, out, accumulator->group_count, error))
        return false;
    for (size_t group = 0; group < accumulator->group_count; group++) {
        Value value = {.type = out->type};
        if (!task_tick(run->task, group, error) || !value_of(accumulator, group, &value, error))
            return false;
        column_set(out, group, value);
    }
    return true;
}

bool accumulator_overflow(const Accumulator *accumulator, uint32_t row, Error *error) {
    const Measure *measure = accumulator->measure;
    error_set(error, ERROR_OVERFLOW, "the measure \"%s\" is out of range", measure->name);
    if (measure->values.type != TYPE_FLOAT)
        error_hint(error, "Exact numbers hold 38 digits. Round the values, or cast them with ::float.");
    if (row != NO_ROW)
        table_locate(accumulator->run->task, measure->table, row, NULL, error);
    return false;
}
