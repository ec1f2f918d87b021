/* What the families of aggregates share. Each keeps one fixed-size state for each group. */
#pragma once

#include "steps/aggregate/aggregate.h"

/* Rows with a value, and their groups. */
typedef struct {
    const uint32_t *rows;
    const uint32_t *groups;
    size_t count;
} Additions;

typedef struct {
    size_t state_size; /* a group starts as that many zero bytes */
    bool (*add)(Accumulator *accumulator, Additions additions, Error *error);
    bool (*merge)(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error);
    bool (*finish)(Accumulator *accumulator, Column *out, Error *error);
} Family;

/* A growing list of row or group numbers. */
typedef struct {
    uint32_t *items;
    size_t capacity;
} Numbers;

struct Accumulator {
    const Family *family;
    StepRun *run;
    const Measure *measure;
    size_t group_count;
    void *states;
    /* All that was added, for the aggregates that have no running state. */
    Numbers rows;
    Numbers groups;
    size_t added_count;
};

extern const Family COUNT_FAMILY, EXACT_SUM_FAMILY, FLOAT_SUM_FAMILY, SPREAD_FAMILY;
extern const Family PICK_FAMILY, DISTINCT_FAMILY, CONCAT_FAMILY;

/* Fills `out` with what `value_of` gives for each group. */
typedef bool GroupValue(const Accumulator *accumulator, size_t group, Value *out, Error *error);
MUST_USE bool accumulator_fill(const Accumulator *accumulator, GroupValue *value_of, Column *out,
                               Error *error);

/* Sets `overflow`, at `row` unless that is NO_ROW, and returns false. */
bool accumulator_overflow(const Accumulator *accumulator, uint32_t row, Error *error);
