/* SQL over stored tables. Statements are written as patterns, in which the manifest fills in these marks:
 *
 *   @table             the table; for a hierarchy, that of its nodes
 *   @node_id, @label…  the column that has the role of that name
 *   @links             a hierarchy's table of edges
 *   @spans             its table of spans
 *   @levels            its table of levels
 *   @parts             its table of the values of `by`
 *   @lineage           the own column whose values a node's `ancestors` lists: `chain` or `ordinal`
 *   @tops              the number of a hierarchy's tops
 *   @versions          a dated hierarchy's table of versions
 *   @placed            the table whose ordinals are positions: that one, or else the nodes
 *   @named             a test for the node that $3 names: by its id or, where ids repeat, by its position
 *   @same_part         a test that a row is of the same hierarchy of `by` as the row `n`
 *   @instant           the chosen instant
 *   @chosen            a test that a row is of the chosen hierarchy, and holds at that instant
 *
 * Keywords are in capitals, so a word in lower case that follows a table is its alias. */
#pragma once

#include "store/results/layout/manifest.h"

#define VIEW_SCHEMA "espalier_results"

enum { PREFIX_SIZE = sizeof "r_" + 32 + 1 };

enum { ANY_PART = -1 };

/* What a look-up sees of a stored hierarchy. */
typedef struct {
    const StoredTree *tree;
    int64_t part;    /* an ordinal of its `parts`, or ANY_PART */
    int64_t instant; /* if it is dated */
} ChosenTree;

static inline bool tree_repeats_ids(const StoredTree *tree) {
    return tree->parts.name || tree_is_dated(tree);
}

/* The name of each of a job's relations starts with "r_", the job's id without its dashes, and "_". The
 * attempt's number comes next. */
void stored_job_prefix(const char *job_id, char out[PREFIX_SIZE]);

void stored_add_sql(Buffer *sql, const StoredTable *table, const char *pattern);
void tree_add_sql(Buffer *sql, const StoredTree *tree, const char *pattern);
MUST_USE const char *tree_sql(Arena *arena, const StoredTree *tree, const char *pattern, Error *error);
void chosen_add_sql(Buffer *sql, const ChosenTree *chosen, const char *pattern);
MUST_USE const char *chosen_sql(Arena *arena, const ChosenTree *chosen, const char *pattern, Error *error);

/* Add one column or all, as read through `alias`, each followed by a comma. */
void stored_add_column(Buffer *sql, const StoredTable *table, size_t column, const char *alias);
void stored_add_columns(Buffer *sql, const StoredTable *table, const char *alias);

/* Whether all columns of a forest's closure follow from its nodes, so that it needs no table. */
bool closure_follows_from_nodes(const StoredTable *closure);

/* Whether those of any other closure follow from its nodes and spans, which know only the shortest routes. */
bool closure_follows_from_spans(const StoredTable *closure);

/* Where a column of such a closure comes from. */
typedef enum {
    PAIR_ANCESTOR,   /* a column of the ancestor's row in @placed, or of its span */
    PAIR_DESCENDANT, /* a column of the descendant's row in @placed */
    PAIR_DISTANCE,
    PAIR_ONE,
    PAIR_END,
    PAIR_ELSEWHERE, /* nowhere in the nodes */
} PairSource;

PairSource closure_source(const StoredTable *closure, size_t column);

/* For the first two of those: adds the name of that column. */
void closure_add_field(Buffer *sql, const StoredTree *tree, const StoredTable *closure, size_t column);

/* Adds the query behind an output's view. */
void stored_add_view_query(Buffer *sql, const Manifest *manifest, const StoredOutput *output);
