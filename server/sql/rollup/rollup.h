/* `rollup` on the engine. The facts are read once, into a table of each node's own totals. Those are joined
 * to the hierarchy's pairs, and added up by ancestor. Only measures that cannot be merged, such as
 * count_distinct, have the facts themselves joined to the pairs.
 *
 * rollup.c makes the ports, and checks.c refuses facts that would be lost or counted twice, unless
 * glance.c can show more cheaply that there are none. */
#pragma once

#include "sql/expand/hierarchy.h"
#include "sql/steps/measures.h"
#include "steps/rollup/rollup.h"

typedef struct {
    Sql *sql;
    StepRun *run;
    const RollupSettings *settings;
    const ExpandSettings *expand;
    SqlHierarchy *hierarchy;
    SqlRelation facts; /* the input's columns, and then each fact's id */
    /* The id, the columns of the hierarchy's `by` that the facts have, and the step's own. */
    InputColumns keys;
    size_t matched_keys; /* those before the step's own */
    /* A row for each combination of the keys, which are its first columns. Two follow for each measure: what
     * it has of it, and for a mean the count. Its further columns are `facts`, `first_origin`, and for each
     * measure `adding1` and so on: the facts that change it. */
    SqlRelation own;
    bool is_uncounted; /* then `facts` is always 1 */
} RollupInSql;

/* What follows ON, for the nodes as `nodes` and rows that start with the keys as `facts`. */
const char *rollup_match_condition(const RollupInSql *rollup, const SqlRelation *rows, bool are_own);

typedef struct {
    bool are_all_matched;
    uint64_t total;   /* of the facts that are */
    bool *is_cleared; /* by measure: subtotals_check would pass it */
} Glance;

bool rollup_can_glance(const RollupInSql *rollup);
MUST_USE bool rollup_glance(const RollupInSql *rollup, Glance *out, Error *error);

/* What the rows of `own` find among the nodes. */
typedef struct {
    const char *rows;
    LostFacts unmatched;
    LostFacts lost;         /* those of them whose nodes were not left out on purpose */
    const bool *is_cleared; /* as in a Glance, or NULL */
    bool may_have_subtotals;
    bool has_facts_at_reused;
} FactMatch;

MUST_USE bool rollup_match_facts(const RollupInSql *rollup, FactMatch *out, Error *error);
MUST_USE bool rollup_check_facts(const RollupInSql *rollup, const FactMatch *match, Error *error);

/* Whether the facts are read from where the hierarchy's rows are, and so may be those very rows. */
bool rollup_shares_source(const StepRun *run);

/* Adds what tells subtotals to the totals of a node, for a sum of `amount`. `weight` is a float. */
void subtotals_gather(Totals *totals, size_t measure, const char *amount, const char *weight);
MUST_USE bool subtotals_check(const RollupInSql *rollup, size_t measure, const char *cells, Error *error);
