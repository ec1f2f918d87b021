/* A kind of step as SQL. Its compiler takes the place of `run`: the step is resolved and bound as ever, but
 * over inputs that show no rows. */
#pragma once

#include "sql/core/relation.h"
#include "steps/core/run.h"

typedef struct {
    const char *op;
    /* Optional: refuses, when the job is submitted, the options that do not compile. */
    bool (*check)(const Step *step, Dialect dialect, Error *error);
    /* Gives each wanted port its relation, and fills the run's summary. On the engine it may run statements.
     */
    bool (*compile)(Sql *sql, StepRun *run, Error *error);
} StepCompiler;

/* For `check`: sets `unsupported_on_engine`, points at the option (or NULL) and returns false. */
bool sql_refuse_option(const Step *step, const char *option, Dialect dialect, const char *what, Error *error);

/* The relation of a port. One that was filled in the daemon is sent to the engine the first time. */
MUST_USE const SqlRelation *sql_port(Sql *sql, const StepRun *run, size_t port, Error *error);

MUST_USE static inline const SqlRelation *sql_input(Sql *sql, const StepRun *run, size_t input,
                                                    Error *error) {
    return sql_port(sql, run->inputs[input].run, run->step->inputs[input].port, error);
}

/* The same for a step that reads the input more than once: unless it is cheap, it is first stored. */
MUST_USE const SqlRelation *sql_settled_input(Sql *sql, const StepRun *run, size_t input, Error *error);

/* Sets a port's relation, and gives the port's columns its types. */
MUST_USE bool sql_give(Sql *sql, const StepRun *run, size_t port, SqlRelation relation, Error *error);
