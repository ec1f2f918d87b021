/* A kind of step as SQL. Its compiler takes the place of `run`: the step is resolved and bound as ever, but
 * over inputs that show no rows. */
#pragma once

#include "sql/core/relation.h"
#include "steps/core/run.h"
#include "steps/core/sort_keys.h"

/* From which of its first input's rows a step's `resolve` guesses. The daemon is given at most a sample. */
typedef enum { GUESSES_NOTHING, GUESSES_FROM_SOME, GUESSES_FROM_ALL } Guessing;

typedef struct {
    const char *op;
    /* Optional: refuses, when the job is submitted, the options that do not compile. */
    bool (*check)(const Step *step, Dialect dialect, Error *error);
    Guessing (*guesses)(const Step *step, const Table *input); /* optional */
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

/* The input's column that a port's column just passes on; NULL for one that the step makes. */
const InputColumn *passed_column(const BoundPort *port, size_t column);

/* A draft of a port, with the columns that it passes on taken from `inputs`. The rest are left to be set. */
SqlRelation sql_draft_port(Sql *sql, const StepRun *run, size_t port, const SqlRelation *inputs);

/* The relation in the order of a step's keys over it. Rows that tie keep theirs. */
SqlRelation sql_sorted(Sql *sql, const SqlRelation *relation, const SortKeys *keys);

/* Points a refusal that has just been made at one of the step's options. Gives sql_check's answer. */
MUST_USE bool sql_blame(Sql *sql, const Step *step, Error *error, const char *format, ...) PRINTF_LIKE(4, 5);

/* The two halves of an origin: the name of the step that read the row, and its number there. */
const char *sql_origin_step(Sql *sql, const char *origin);
const char *sql_origin_row(Sql *sql, const char *origin);

static inline const char *sql_origin(const SqlRelation *relation) {
    return relation->origin ? relation->origin : "CAST(NULL AS bigint)";
}

/* Replaces what is kept of a port. */
MUST_USE bool sql_keep(Sql *sql, const Step *step, size_t port, SqlRelation relation, Error *error);

/* Sets a port's relation, and gives the port's columns its types. */
MUST_USE bool sql_give(Sql *sql, const StepRun *run, size_t port, SqlRelation relation, Error *error);
