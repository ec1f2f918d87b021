/* An attempt's dealings with Trinos: the one that its job names as `engine`, and those that it publishes to.
 */
#pragma once

#include "jobs/attempt/state.h"
#include "sql/outputs.h"
#include "store/external/sources.h"
#include "store/results/results.h"

/* The compiler for a connection, made on first use. */
MUST_USE Sql *engine_open(Attempt *attempt, const char *connection, Error *error);

/* Sets the attempt's `compiler`, if its job has an engine or a live view. */
MUST_USE bool engine_choose_compiler(Attempt *attempt, SourceReader *tables, Error *error);

/* Fills a table on the job's engine for each output, and says so in `outputs`. */
MUST_USE bool engine_store_outputs(Attempt *attempt, ResultOutput *outputs, Error *error);

/* What a live view selects from. */
MUST_USE const char *engine_live_relation(Attempt *attempt, const Output *output, Error *error);

void engine_close(Attempt *attempt);
