/* What `summarize` and `rollup` share. */
#pragma once

#include "sql/core/step.h"
#include "sql/expressions/aggregates.h"

typedef struct {
    SqlRelation relation; /* the keys, then each measure's values */
    const char *order;    /* for Totals */
} Measured;

/* The rows also get the column `place`, on the engine or if their order lasts. */
MUST_USE bool sql_measure_rows(Sql *sql, const StepRun *run, const SqlRelation *input,
                               const InputColumns *keys, const Measures *measures, Measured *out,
                               Error *error);

static inline Column measure_schema(const Measure *measure) {
    return measure->of ? expr_schema(measure->of) : (Column){.type = TYPE_BOOLEAN};
}

/* Adds a key to what follows GROUP BY, and gives its value in a group. */
SqlValue sql_group_by(Totals *totals, SqlValue key, const Column *column, Buffer *keys);
