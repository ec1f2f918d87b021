/* Where a job's rows end up on an engine: a table for each output, and from there its targets. */
#pragma once

#include "sql/core/step.h"
#include "table/target.h"
#include "trino/tables.h"

/* Fills the table of output number `number`. `rows` gets a relation over it, and so does a compiled port's
 * producer. */
MUST_USE bool sql_store_output(Sql *sql, StepRun *run, size_t port, size_t number, TrinoOutput *out,
                               SqlRelation *rows, Error *error);

typedef struct {
    const Target *target;
    TrinoName name;
    const Table *shape;
    const Type *types; /* by column, for a table that is created */
    SqlRelation rows;
    bool lacks_schema; /* set by sql_plan_target */
} EngineTarget;

/* Refuses what can be refused without writing, and gives the one statement that writes the target. */
MUST_USE const char *sql_plan_target(Sql *sql, EngineTarget *target, Error *error);
