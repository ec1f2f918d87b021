/* Measures, and the running totals behind them: shared by `summarize`, `pivot` and `rollup`. */
#pragma once

#include "steps/core/port.h"

typedef enum {
    AGGREGATE_SUM,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_COUNT,
    AGGREGATE_COUNT_ALL,
    AGGREGATE_COUNT_DISTINCT,
    AGGREGATE_MEAN,
    AGGREGATE_STDDEV_SAMP,
    AGGREGATE_STDDEV_POP,
    AGGREGATE_VAR_SAMP,
    AGGREGATE_VAR_POP,
    AGGREGATE_CONCAT,
} Aggregate;

/* The choices of the option `aggregate`. */
extern const char *const AGGREGATE_NAMES[];

/* The fields of the option {.name = "measures", .kind = OPTION_RECORD, .is_list = true}. */
extern const Option MEASURE_FIELDS[];

typedef struct {
    const char *name;
    Aggregate aggregate;
    const Expr *of;   /* NULL for count_all */
    Text separator;   /* for concat */
    bool is_weighted; /* set it before measures_declare for a sum whose weights may have fractions */

    /* Only in the copy that measure_evaluate gives. */
    const Table *table;
    Column values; /* `of` on each row of `table` */
} Measure;

typedef struct {
    Measure *items;
    size_t count;
    size_t input; /* the one that they read */
} Measures;

/* For a step's `check`. */
MUST_USE bool measures_check(const Step *step, Error *error);

/* Reads the option `measures`. Unknown columns are noted as misses. */
MUST_USE bool measures_bind(StepBinder *binder, size_t input, Measures *out, Error *error);

/* The same two for a step whose own options `aggregate`, `of` and `separator` are its one measure. Without
 * `aggregate`, that is the first value. */
MUST_USE bool own_measure_check(const Step *step, Error *error);
MUST_USE bool own_measure_bind(StepBinder *binder, Measures *out, Error *error);

/* After bind_found_all: checks the types, and adds a column with its origins for each measure. */
MUST_USE bool measures_declare(StepBinder *binder, BoundPort *port, const Measures *measures, Error *error);

/* Copies one of the bound measures into `out`, with its values on the input's rows. `out` must outlast the
 * accumulators that are started on it. */
MUST_USE bool measure_evaluate(StepRun *run, const Measures *measures, size_t index, Measure *out,
                               Error *error);

/* False for count_distinct and concat, whose groups must be given each of their rows, once. */
bool measure_can_merge(const Measure *measure);

/* One measure's state for each of a number of groups, in the step's scratch arena. */
typedef struct Accumulator Accumulator;

MUST_USE Accumulator *accumulator_start(StepRun *run, const Measure *measure, size_t group_count,
                                        Error *error);

/* Adds rows[i] (NULL: i) to groups[i], skipping the group NO_ROW. Rows may come in any order and over any
 * number of calls: first, last and concat go by row number. */
MUST_USE bool accumulator_add(Accumulator *accumulator, const uint32_t *rows, const uint32_t *groups,
                              size_t count, Error *error);

/* A list of merges, done in order: group from[i] of one accumulator is added to group into[i]. */
typedef struct {
    const uint32_t *into;
    const uint32_t *from;
    const Decimal *weights; /* NULL, or for a sum what each merged total is multiplied by */
    size_t count;
    uint32_t *overflowed; /* gets the group whose total went out of range */
} Merges;

/* `source` is of the same measure, and may be `accumulator` itself, so that totals climb a tree. */
MUST_USE bool accumulator_merge(Accumulator *accumulator, const Accumulator *source, Merges merges,
                                Error *error);

/* Fills the measure's declared column with a row for each group, and frees the accumulator. A group with no
 * values gives null, or a count of 0. A sum of integers that outgrows 64 bits makes the column decimal. */
MUST_USE bool accumulator_finish(Accumulator *accumulator, Column *out, Error *error);

/* The same for a sum or a count that is to be used further. */
MUST_USE bool accumulator_read(Accumulator *accumulator, Column *out, Error *error);

/* Frees one that is not to be finished. */
void accumulator_free(Accumulator *accumulator);
