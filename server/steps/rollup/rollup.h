/* The `rollup` step totals facts up a hierarchy without building its closure.
 *
 * The totals are kept in cells. There is a cell for each node, or with `by` for each node and group that has
 * facts at or below it. Each fact is added to its own cell, and then the cells' totals climb to their
 * parents. In a dated hierarchy the facts climb the versions of their own days, and one more cell for each
 * node gathers its versions' totals.
 *
 *   match.c    finds each fact's node, and explains those that have none;
 *   place.c    does so where the hierarchy is dated, or one of several;
 *   cells.c    draws the graph of cells;
 *   sliced_cells.c does so where a dated hierarchy has stand-ins;
 *   twice.c    refuses facts that would be counted twice;
 *   climb.c    takes running totals up that graph, with frontier.c where parents are several;
 *   listed.c   works out count_distinct and concat, which have no running total;
 *   longest.c  adds up the longest route;
 *   solved.c   adds up over loops that are solved. */
#pragma once

#include "steps/aggregate/aggregate.h"
#include "steps/core/passing.h"
#include "steps/expand/expand.h"

enum { INPUT_FACTS, INPUT_HIERARCHY };
enum { PORT_TOTALS, PORT_UNMATCHED };

extern const char *const SHARING_RULES[];

/* A cell holds the measures of one node for one `by` group. The nodes of a kept loop have the same facts
 * below them and share their cells, so the graph of cells has no loop. */
typedef struct {
    Graph upward;           /* every edge leads to a lower number */
    const Decimal *weights; /* by its labels; NULL without `weight` */
    uint32_t *of_facts;     /* by row of the facts; NO_ROW for one with no node */
    const uint32_t *nodes;  /* by cell; NULL where each node is the cell of its number */
} Cells;

/* The rows of the result. A NULL list stands for 0, 1, 2… */
typedef struct {
    size_t count;
    const uint32_t *nodes;
    const uint32_t *cells;
    const uint32_t *facts; /* the first of each one's `by` group */
} ResultRows;

/* How a sum counts what several routes lead to. The first three are in the order of the option's choices. */
typedef enum { SHARED_ONCE, SHARED_PER_ROUTE, SHARED_LONGEST, SHARED_PER_WALK } Sharing;

/* The bound step's details. */
typedef struct {
    InputColumns node_parts;
    size_t at;                 /* NO_COLUMN unless the hierarchy is dated */
    size_t *partition_columns; /* for each `by` column of the hierarchy: the facts', or NO_COLUMN */
    size_t first_measure;      /* in the result */
    InputColumns by;
    Measures measures;
    Sharing shared; /* as the option says */
    Sharing sums;   /* as it is done: per walk over solved loops, and once if there is no sum */
    bool refuses_unmatched;
    bool counts_leaves_only;
    bool checks_double_counts;
} RollupSettings;

typedef struct {
    StepRun *run;
    const RollupSettings *settings;
    const Expansion *expansion;
    const Table *facts;         /* a fact that counts in several hierarchies has a row for each */
    Column fact_ids;            /* by row of the step's input */
    Moment *moments;            /* by fact, if the hierarchy is dated; NO_ROW for one with no date */
    uint32_t *listing_rows;     /* by fact: see rollup_find_own_rows. NULL when no fact has one */
    const uint32_t *fact_nodes; /* kept only for sums per walk */
    Cells cells;
    ResultRows result;
} Rollup;

/* Whether a fact that arrives twice changes nothing. */
static inline bool ignores_repeats(Aggregate aggregate) {
    return aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX || aggregate == AGGREGATE_FIRST ||
           aggregate == AGGREGATE_LAST || aggregate == AGGREGATE_COUNT_DISTINCT;
}

/* The node of each fact, or NO_ROW. Fills the port `unmatched` too. It may replace `facts`, and `run` with
 * one whose input they are. */
MUST_USE uint32_t *rollup_match(Rollup *rollup, Port *unmatched, Error *error);

/* The nodes that the facts could mean, by their ids and such `by` columns as they have. */
typedef struct {
    uint32_t *found; /* by fact: a group, or NO_ROW */
    Members groups;  /* of nodes; of timelines, if the hierarchy is dated */
} Candidates;

/* Sets `moments`. */
MUST_USE bool rollup_date_facts(Rollup *rollup, Error *error);

/* For each fact, the first node that it counts at, or NO_ROW. `total` gets how many there are in all. */
MUST_USE uint32_t *rollup_place(const Rollup *rollup, const Candidates *candidates, uint64_t *total,
                                Error *error);

/* Repeats each fact for every node that it counts at, and gives those nodes. */
MUST_USE uint32_t *rollup_spread(Rollup *rollup, const Candidates *candidates, uint64_t total, Error *error);

/* Sets `listing_rows`: for a fact that is itself one of several rows that list its node, which row that is.
 */
MUST_USE bool rollup_find_own_rows(Rollup *rollup, const uint32_t *fact_nodes, Error *error);

/* These fail with `counted_twice`. `own` has each cell's sum of its own facts, and `declared` is the sum's
 * column. */
MUST_USE bool rollup_check_own_rows(const Rollup *rollup, const Measure *measure, Arena *scratch,
                                    Error *error);
/* `own` has each cell's own facts, or is NULL if they have not been added up yet. */
MUST_USE bool rollup_check_subtotals(const Rollup *rollup, const Measure *measure, Accumulator *own,
                                     Column declared, Error *error);

/* Sets `cells` and `result`. `fact_nodes` becomes `cells.of_facts`. */
MUST_USE bool rollup_draw_cells(Rollup *rollup, uint32_t *fact_nodes, Error *error);

/* A part of that, which leaves the timelines' cells first. */
MUST_USE bool rollup_draw_sliced_cells(Rollup *rollup, Error *error);

/* Each of these gives `out` a row for each cell. */
MUST_USE bool rollup_climb(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out,
                           Error *error);
MUST_USE bool rollup_longest(const Rollup *rollup, const Measure *measure, Column *out, Error *error);
MUST_USE bool rollup_list(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out,
                          Error *error);

/* This gives `out` a row for each row of the result. */
MUST_USE bool rollup_solve(const Rollup *rollup, const Measure *measure, Arena *scratch, Column *out,
                           Error *error);

/* Fails with `overflow`. */
bool rollup_refuse_total(const Rollup *rollup, const Measure *measure, uint32_t node, Error *error);

/* ---- The words for faults, which the engine shares ---- */

/* Facts that have no node. */
typedef struct {
    uint64_t count;
    uint64_t total;
    Text first_id;
    Location location;
    const char *cause; /* sentences that start the hint */
} LostFacts;

/* As an error if `is_fatal`, else as a warning. */
MUST_USE bool rollup_report_unmatched(const StepRun *run, LostFacts facts, bool is_fatal, Error *error);

/* How far a subtotal may be from the sum below it: of one amount, and of several, which statements round. */
#define SUBTOTAL_FLOAT_ERROR 1e-12
#define SUBTOTAL_ROUNDING 1e-3

void rollup_refuse_own_rows(const StepRun *run, const Measure *measure, Text id, Error *error);
void rollup_refuse_subtotals(const Measure *measure, uint64_t equal, uint64_t parents, Text id, Error *error);
