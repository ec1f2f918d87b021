/* The statements that make a planned table. Each ends in a semicolon. */
#pragma once

#include "store/results/write/table_plan.h"

/* The type of each field that COPY sends, in the arena. */
MUST_USE SqlType *table_field_types(const TablePlan *plan, Arena *arena, Error *error);

/* The name of one of its parts; for a deferred table, PIECES_PART names the table of its pieces. */
enum { PIECES_PART = MAX_TABLE_PARTS };
void table_add_name(Buffer *sql, const TablePlan *plan, size_t part);

void table_add_creation(Buffer *sql, const TablePlan *plan, size_t part);

/* Makes the parts one table, and tells the planner about it. Adds nothing where there is no need. */
void table_add_finish(Buffer *sql, const TablePlan *plan);

void table_add_index(Buffer *sql, const TablePlan *plan, size_t index, size_t part);
