/* What the stages of a build share. Here the nodes are all of them, reached or not, numbered as their ids
 * first appear; the last stages renumber the reached ones into the Expansion. */
#pragma once

#include "steps/expand/build/expansion.h"

/* What is known of a node. */
enum {
    MARK_ROOT = 1 << 0,
    MARK_ORPHAN = 1 << 1,       /* all its parents are missing */
    MARK_NAMES_PARENT = 1 << 2, /* one of its rows could give an edge */
    MARK_HAS_EDGE = 1 << 3,
    MARK_HAS_MORE_EDGES = 1 << 4,
    MARK_REPEATED = 1 << 5, /* noted as `duplicate_id` */
    MARK_NOTED_ON_LOOP = 1 << 6,
    MARK_START = 1 << 7,
    MARK_TOP = 1 << 8,
    MARK_LOST = 1 << 9, /* no root reaches it, because of a loop or a dropped orphan */
    MARK_SKIPPED = 1 << 10,
};

/* The nodes of a dated hierarchy. Those of one key that have rows are adjacent. */
typedef struct {
    uint32_t count;
    uint32_t listed_count;
    uint32_t *keys;
    Periods periods;
    bool *is_echo;
    uint32_t *firsts; /* by key: its first version, or NO_NODE */

    /* NULL unless there are stand-ins. Their versions have the keys of the nodes that they stand for. */
    uint32_t *stood_for; /* by stand-in */
    bool *is_stand_in;
} Versions;

typedef struct {
    Task *task;
    Arena *arena;   /* for the expansion */
    Arena *scratch; /* for all that follows here */
    const Table *input;
    const ExpandSettings *settings;
    Expansion *expansion;
    Problems *problems;
    Error *refusal; /* a fault in the data that fails the step once its report is ready */

    /* A key is an id within a partition. It is also the node, unless the hierarchy is dated. */
    Dictionary keys;
    uint32_t listed_key_count;
    Versions versions;

    Column ids; /* by node */
    uint32_t node_count;
    uint32_t listed_count; /* nodes from here on have only an implied row */
    bool repeats_ids;

    /* By row. */
    uint32_t *row_nodes;
    uint32_t *row_parents;  /* after build_find_edges, NO_NODE unless the row is the one that gives an edge */
    uint32_t *row_adopters; /* the node that would adopt it; NULL without `adopt_into` */
    const bool *is_void;    /* with `as_of`: its period is invalid, so it has no node */
    bool *is_root_row;
    bool *fails_condition;   /* NULL without `condition` */
    uint32_t *sibling_order; /* the rows by `order_by`; NULL without it */

    /* By node. */
    uint16_t *marks;
    uint32_t *own_rows;
    Decimal *self_weights; /* what each holds of itself; NULL unless loops are solved and some node does */

    Graph graph; /* labels are rows. Edges are closed when they are cut, or have an end that is not reached */
    Loops loops;
    BreadthSearch from_roots;
    BreadthSearch levels;          /* from the tops: it finds just the reached nodes */
    const uint32_t *entries_above; /* by own row of a node below a loop: the report's entry that counts it */
    uint32_t start_count;
    uint32_t top_count;
    uint32_t false_root_row; /* in a list of edges, a row whose parent is a top by mistake */
    Cause false_root_cause;  /* CAUSE_UNKNOWN if there is none */
} Build;

static inline bool is_stand_in(const Build *build, uint32_t node) {
    return build->versions.is_stand_in && build->versions.is_stand_in[node];
}

static inline uint32_t node_key(const Build *build, uint32_t node) {
    return build->versions.keys ? build->versions.keys[node] : node;
}

/* What `id` is looked up by in the partition of `row`. It may be written to `buffer`. */
Text build_key_text(const Build *build, size_t row, Text id, Buffer *buffer);

/* A part of build_identify: sets the problems' `ids` and `parents`, and finds the rows of root values. */
MUST_USE bool build_spell_ids(Build *build, Error *error);

/* The stages, in the order that ../build.c runs them. */
MUST_USE bool build_identify(Build *build, Error *error);
MUST_USE bool build_name_nodes(Build *build, Error *error);
MUST_USE bool build_add_implied_rows(Build *build, Error *error);
MUST_USE bool build_find_roots(Build *build, Error *error);
MUST_USE bool build_choose_edges(Build *build, Error *error);
MUST_USE bool build_find_edges(Build *build, Error *error);
MUST_USE bool build_find_loops(Build *build, Error *error);
MUST_USE bool build_reach(Build *build, Error *error);
MUST_USE bool build_find_causes(Build *build, Error *error);
MUST_USE bool build_report_cycles(Build *build, Error *error);
MUST_USE bool build_judge(const Build *build, Error *error);
MUST_USE bool build_settle(Build *build, Error *error);
MUST_USE bool build_inherit(Build *build, Error *error);
MUST_USE bool build_weigh(Build *build, Error *error);
MUST_USE bool build_skip(Build *build, Error *error);
MUST_USE bool build_solve_loops(Build *build, Error *error);
MUST_USE bool build_find_first_levels(Build *build, Error *error);

/* The part of build_reach that is done again when the edges and the start nodes have been replaced. */
MUST_USE bool build_reach_again(Build *build, Error *error);

/* After build_settle: the expansion's node for each row, or NO_NODE if it has no reached one. */
MUST_USE const uint32_t *build_settled_row_nodes(const Build *build, Error *error);

/* Whether a row says something about that node. One that fails `condition` does not, unless it is shown. */
static inline bool row_describes(const Build *build, uint32_t row, uint32_t node) {
    if (node == NO_NODE)
        return false;
    return !build->fails_condition || !build->fails_condition[row] ||
           build->expansion->node_rows[node] == row;
}
