/* SQL over stored tables. Statements are written as patterns, in which the manifest fills in these marks:
 *
 *   @table             the table; for a hierarchy, that of its nodes
 *   @node_id, @label…  the column that has the role of that name
 *   @links             a hierarchy's table of edges
 *   @lineage           the own column whose values a node's `ancestors` lists: `chain` or `ordinal`
 *   @tops              the number of a hierarchy's tops */
#pragma once

#include "store/results/layout/manifest.h"

#define VIEW_SCHEMA "espalier_results"

enum { PREFIX_SIZE = sizeof "r_" + 32 + 1 };

/* The name of each of a job's relations starts with "r_", the job's id without its dashes, and "_". The
 * attempt's number comes next. */
void stored_job_prefix(const char *job_id, char out[PREFIX_SIZE]);

void stored_add_sql(Buffer *sql, const StoredTable *table, const char *pattern);
void tree_add_sql(Buffer *sql, const StoredTree *tree, const char *pattern);
MUST_USE const char *tree_sql(Arena *arena, const StoredTree *tree, const char *pattern, Error *error);

/* Add one column or all, as read through `alias`, each followed by a comma. */
void stored_add_column(Buffer *sql, const StoredTable *table, size_t column, const char *alias);
void stored_add_columns(Buffer *sql, const StoredTable *table, const char *alias);

/* Whether all columns of a forest's closure follow from its nodes, so that it needs no table. */
bool closure_follows_from_nodes(const StoredTable *closure);

/* Adds the query behind an output's view. */
void stored_add_view_query(Buffer *sql, const Manifest *manifest, const StoredOutput *output);
