/* Compiles a plan's steps to SQL, one by one as they are bound: for Trino, which runs them in the daemon's
 * place, or for a live view in PostgreSQL.
 *
 *   core/         text, relations and statements
 *   expressions/  bound expressions and aggregates, with PostgreSQL's meaning in either dialect
 *   steps/        a compiler for each table step; `join`, `expand` and `rollup` have folders of their own
 *   outputs.c     tables on the engine for a job's outputs, and statements for its targets */
#pragma once

#include "sql/core/step.h"

/* For a submit: refuses a step that does not compile, as far as its options tell. */
MUST_USE bool sql_check_step(const Step *step, Dialect dialect, Error *error);

/* Before a step is resolved: shows it some of its input's rows, if it guesses from them. */
MUST_USE bool sql_prepare_step(const Step *step, const StepContext *context, Error *error);

/* Takes the place of a kind's `run`, or follows it, with the compiler in the run's context. On the engine,
 * each wanted port then has a producer, which fetches its rows. */
MUST_USE bool sql_compile_step(StepRun *run, Error *error);

/* These two are for the step that was compiled last. The first adds, to its report in a dry run, the query
 * for a port and the statements that were run. The second takes the place of its kind's `judge`. */
MUST_USE bool sql_report_step(const StepRun *run, size_t port, json_t *report, Error *error);
MUST_USE bool sql_judge_step(const StepRun *run, Error *error);
