/* One table of results: choosing its columns, filling it and indexing it. */
#pragma once

#include "store/results/write/table_plan.h"

/* Chooses a place in the table for each column whose source is not set, and sets it. */
MUST_USE bool table_plan_lay_out(TablePlan *plan, Arena *arena, Error *error);

/* Gives the table a relation whose name starts with `prefix`, and sets the stored table's name. */
MUST_USE bool table_plan_name(TablePlan *plan, const char *prefix, Arena *arena, Error *error);

/* Creates a table that is to be filled together, outside a transaction. */
MUST_USE bool table_plan_create(const TablePlan *plan, Db *db, Error *error);

/* Creates any other table. Fills it through each connection, inside its transaction, and sets its counts. */
MUST_USE bool table_plan_load(TablePlan *plan, Db *const *dbs, size_t db_count, Task *task, Error *error);

/* Once `db` sees all parts: makes them one table, and tells the planner about it. */
MUST_USE bool table_plan_finish(const TablePlan *plan, Db *db, Error *error);

static inline size_t table_plan_index_count(const TablePlan *plan) {
    return plan->index_count * plan->part_count;
}

MUST_USE bool table_plan_index(const TablePlan *plan, size_t number, Db *db, Error *error);

/* In place of those two, for a table that is filled later. */
MUST_USE bool table_plan_defer(const TablePlan *plan, Arena *arena, DeferredTable *out, Error *error);

/* Starts a one-dimensional array in binary format. Each element follows as a length and its bytes. */
char *array_put_head(char *out, uint32_t element_oid, size_t count);
