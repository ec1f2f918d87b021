/* Small tables, which lie with those of all other jobs in espalier.small_tables. */
#pragma once

#include "store/results/write/table.h"

/* If the plan's rows are few and short: encodes them as its `json`, sets the stored table's counts, and makes
 * its name the query that reads them back. Otherwise changes nothing. */
MUST_USE bool small_table_plan(TablePlan *plan, const char *job_id, Task *task, Arena *arena, Error *error);

/* The job's row in espalier.results must be there. */
MUST_USE bool small_table_write(const TablePlan *plan, const char *job_id, Db *db, Task *task, Error *error);
