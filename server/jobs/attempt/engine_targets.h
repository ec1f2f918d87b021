/* A job's targets on Trinos. Each is written by one statement, which commits by itself. */
#pragma once

#include "jobs/attempt/state.h"

typedef struct EngineTargets EngineTargets;

bool is_engine_target(const Attempt *attempt, const Output *output);

/* Refuses what can be refused without writing. Unless it is a dry run, `db` is in the job's final
 * transaction, which from now on shuts other jobs out of these targets. `types` is from
 * output_types_for_targets. */
MUST_USE EngineTargets *engine_targets_plan(Attempt *attempt, Db *db, const Type *const *types, Error *error);
size_t engine_targets_count(const EngineTargets *targets);

/* Once a cancel has been ruled out. `second` is outside a transaction. */
MUST_USE bool engine_targets_write(EngineTargets *targets, Db *second, Error *error);

/* Adds `published` to their entries of the job's `outputs`. */
void engine_targets_report(const EngineTargets *targets, json_t *outputs);
