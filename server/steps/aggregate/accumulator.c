/* An accumulator holds one fixed-size state for each group, and a family of aggregates knows how to add
 * to, merge and finish such states. This part does what all families need: it hands them rows in small
 * batches, leaves out the nulls, and prefetches each row's state, since groups come in no order. */
#include "steps/aggregate/accumulator.h"

#include <assert.h>

enum { BATCH = 256 };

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

bool accumulator_add(Accumulator *accumulator, const uint32_t *rows, const uint32_t *groups, size_t count,
                     Error *error) {
    const Measure *measure = accumulator->measure;
    const Column *values = measure->aggregate == AGGREGATE_COUNT_ALL ? NULL : &measure->values;
    const char *states = accumulator->states;
    size_t state_size = accumulator->family->state_size;
    for (size_t first = 0; first < count; first += BATCH) {
        uint32_t batch_rows[BATCH], batch_groups[BATCH];
        size_t end = count - first < BATCH ? count : first + BATCH, kept = 0;
        for (size_t i = first; i < end; i++) {
            uint32_t row = rows ? rows[i] : (uint32_t)i;
            if (groups[i] == NO_ROW || (values && column_is_null(values, row)))
                continue;
            __builtin_prefetch(states + groups[i] * state_size, 1);
            __builtin_prefetch(states + groups[i] * state_size + (state_size ? state_size - 1 : 0), 1);
            batch_rows[kept] = row;
            batch_groups[kept++] = groups[i];
        }
        if (!task_tick(accumulator->run->task, first + BATCH - 1, error) ||
            !accumulator->family->add(accumulator, (Additions){batch_rows, batch_groups, kept}, error))
            return false;
    }
    return true;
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

bool accumulator_finish(Accumulator *accumulator, Column *out, Error *error) {
    bool ok = accumulator->family->finish(accumulator, out, error);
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
