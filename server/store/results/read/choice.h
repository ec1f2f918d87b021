/* Which hierarchy of a job a look-up means: that of which step, of which values of `by`, and at what instant.
 */
#pragma once

#include "store/results/layout/sql.h"
#include "store/results/read/cache.h"

/* An empty value is null, and a pair of double quotes is the empty text, as in CSV. */
typedef struct {
    const char *column;
    Text value;
} ByValue;

typedef struct {
    const char *step;  /* may be NULL when the job has one hierarchy */
    const char *as_of; /* NULL means today */
    int64_t now;       /* a timestamp */
    const ByValue *by; /* those that are given must leave just one hierarchy */
    size_t by_count;
} TreeChoice;

MUST_USE bool tree_choose(Db *db, Arena *arena, const StoredJob *job, const TreeChoice *choice,
                          ChosenTree *out, Error *error);

/* Hints at the parameters that choose one hierarchy of `by`. */
void choice_hint_by(const StoredTree *tree, Error *error);

/* Runs a statement from chosen_sql, and keeps it prepared if other requests will have the same. */
MUST_USE DbResult *chosen_query(Db *db, const ChosenTree *chosen, const char *sql, DbParameters parameters,
                                Error *error);
