/* Counts, sums and means. */
#include "steps/aggregate/accumulator.h"

#include <math.h>

enum { WEIGHTED_PLACES = 18 };

static bool count_add(Accumulator *accumulator, Additions additions, Error *error) {
    (void)error;
    int64_t *counts = accumulator->states;
    for (size_t i = 0; i < additions.count; i++)
        counts[additions.groups[i]]++;
    return true;
}

static bool count_merge(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error) {
    (void)error;
    int64_t *counts = accumulator->states;
    const int64_t *others = source->states;
    for (size_t i = 0; i < merges.count; i++)
        counts[merges.into[i]] += others[merges.from[i]];
    return true;
}

static bool count_finish(Accumulator *accumulator, Column *out, Error *error) {
    if (!column_allocate(accumulator->run->arena, out, accumulator->group_count, error))
        return false;
    memcpy(out->integers, accumulator->states, accumulator->group_count * sizeof(int64_t));
    return true;
}

const Family COUNT_FAMILY = {sizeof(int64_t), count_add, count_merge, count_finish};

/* A Decimal, with the count where that has padding. */
typedef struct {
    Int128 units;
    int32_t scale;
    uint64_t count;
} ExactTotal;

static inline Decimal sum_of(const ExactTotal *total) {
    return (Decimal){total->units, total->scale};
}

/* Two of these add up to fewer than 38 digits. */
static inline bool is_modest(Int128 units) {
    return units >> 120 == 0 || units >> 120 == -1;
}

static inline bool add_exactly(ExactTotal *total, Decimal value) {
    if (total->scale == value.scale && is_modest(total->units) && is_modest(value.units)) {
        total->units += value.units;
        return true;
    }
    Decimal sum;
    if (!decimal_add(sum_of(total), value, &sum))
        return false;
    *total = (ExactTotal){sum.units, sum.scale, total->count};
    return true;
}

static bool exact_add(Accumulator *accumulator, Additions additions, Error *error) {
    const Column *values = &accumulator->measure->values;
    ExactTotal *totals = accumulator->states;
    bool is_decimal = values->type == TYPE_DECIMAL;
    for (size_t i = 0; i < additions.count; i++) {
        ExactTotal *total = &totals[additions.groups[i]];
        uint32_t slot = column_slot(values, additions.rows[i]);
        Decimal value = is_decimal ? values->decimals[slot] : decimal_from_integer(values->integers[slot]);
        if (!add_exactly(total, value))
            return accumulator_overflow(accumulator, additions.rows[i], error);
        total->count++;
    }
    return true;
}

/* A whole weight keeps the sum's scale. */
static bool weigh(Decimal *sum, Decimal weight) {
    return weight.scale == 0 ? decimal_multiply(*sum, weight, sum)
                             : decimal_multiply_rounded(*sum, weight, WEIGHTED_PLACES, sum);
}

static bool merge_overflow(const Accumulator *accumulator, Merges merges, size_t index, Error *error) {
    *merges.overflowed = merges.into[index];
    return accumulator_overflow(accumulator, NO_ROW, error);
}

static bool exact_merge(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error) {
    ExactTotal *totals = accumulator->states;
    const ExactTotal *others = source->states;
    for (size_t i = 0; i < merges.count; i++) {
        ExactTotal other = others[merges.from[i]], *total = &totals[merges.into[i]];
        if (other.count == 0)
            continue;
        Decimal sum = sum_of(&other);
        if ((merges.weights && !weigh(&sum, merges.weights[i])) || !add_exactly(total, sum))
            return merge_overflow(accumulator, merges, i, error);
        /* Merging along every route of a graph can count past 64 bits, which must not read as no values. */
        if (__builtin_add_overflow(total->count, other.count, &total->count))
            total->count = UINT64_MAX;
    }
    return true;
}

static bool exact_value(const Accumulator *accumulator, size_t group, Value *out, Error *error) {
    const ExactTotal *total = (const ExactTotal *)accumulator->states + group;
    if (total->count == 0)
        out->is_null = true;
    else if (out->type == TYPE_INTEGER)
        out->integer = (int64_t)total->units;
    else if (accumulator->measure->aggregate == AGGREGATE_SUM)
        out->decimal = sum_of(total);
    else if (!decimal_divide(sum_of(total), (Decimal){total->count, 0}, &out->decimal))
        return accumulator_overflow(accumulator, NO_ROW, error);
    return true;
}

static bool exact_finish(Accumulator *accumulator, Column *out, Error *error) {
    const ExactTotal *totals = accumulator->states;
    for (size_t group = 0; out->type == TYPE_INTEGER && group < accumulator->group_count; group++) {
        Decimal sum = sum_of(&totals[group]);
        if (sum.scale != 0 || sum.units != (int64_t)sum.units)
            out->type = TYPE_DECIMAL;
    }
    return accumulator_fill(accumulator, exact_value, out, error);
}

const Family EXACT_SUM_FAMILY = {sizeof(ExactTotal), exact_add, exact_merge, exact_finish};

typedef struct {
    double sum;
    double count;
} FloatTotal;

/* As in PostgreSQL, finite numbers may not add up to infinity. */
static inline bool add_floats(FloatTotal *total, FloatTotal other, double weight) {
    double sum = total->sum + other.sum * weight;
    if (isinf(sum) && !isinf(total->sum) && !isinf(other.sum))
        return false;
    *total = (FloatTotal){sum, total->count + other.count};
    return true;
}

static bool float_add(Accumulator *accumulator, Additions additions, Error *error) {
    const Column *values = &accumulator->measure->values;
    FloatTotal *totals = accumulator->states;
    for (size_t i = 0; i < additions.count; i++) {
        FloatTotal one = {values->reals[column_slot(values, additions.rows[i])], 1};
        if (!add_floats(&totals[additions.groups[i]], one, 1))
            return accumulator_overflow(accumulator, additions.rows[i], error);
    }
    return true;
}

static bool float_merge(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error) {
    FloatTotal *totals = accumulator->states;
    const FloatTotal *others = source->states;
    for (size_t i = 0; i < merges.count; i++) {
        double weight = merges.weights ? decimal_to_double(merges.weights[i]) : 1;
        if (!add_floats(&totals[merges.into[i]], others[merges.from[i]], weight))
            return merge_overflow(accumulator, merges, i, error);
    }
    return true;
}

static bool float_value(const Accumulator *accumulator, size_t group, Value *out, Error *error) {
    (void)error;
    const FloatTotal *total = (const FloatTotal *)accumulator->states + group;
    out->is_null = total->count == 0;
    if (!out->is_null)
        out->real = accumulator->measure->aggregate == AGGREGATE_SUM ? total->sum : total->sum / total->count;
    return true;
}

static bool float_finish(Accumulator *accumulator, Column *out, Error *error) {
    return accumulator_fill(accumulator, float_value, out, error);
}

const Family FLOAT_SUM_FAMILY = {sizeof(FloatTotal), float_add, float_merge, float_finish};
