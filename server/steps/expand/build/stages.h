/* The hierarchy while its rules are applied: all nodes, reached or not, numbered by first appearance. What
 * it holds is in the step's scratch arena, but for the problems. */
#pragma once

#include "steps/expand/build/expansion.h"
#include "steps/expand/build/problems.h"
#include "table/dictionary.h"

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
};

extern const char *const DUPLICATE_WEIGHT_RULES[];
extern const char *const ORPHAN_RULES[];
typedef enum { ORPHANS_ROOT, ORPHANS_DROP, ORPHANS_ADOPT } OrphanRule;

typedef struct {
    Step *step;
    Expansion *expansion;
    Problems *problems;
    Error *refusal; /* a fault in the data that fails the step once its findings are ready */

    Dictionary ids;
    uint32_t node_count;
    uint32_t listed_count; /* nodes from here on have only an implied row */
    bool repeats_ids;

    /* By row. */
    uint32_t *row_nodes;
    uint32_t *row_parents; /* in the end, NO_NODE unless the row is the one that gives an edge */
    bool *is_root_row;
    bool *fails_condition;   /* NULL without `condition` */
    uint32_t *sibling_order; /* the rows by `order_by`; NULL without it */

    /* By node. */
    uint16_t *marks;
    uint32_t *own_rows;

    Graph graph; /* labels are rows. Edges are closed when they are cut, or have an end that is not reached */
    Loops loops;
    Search from_roots;
    Search levels; /* from the tops: it finds just the reached nodes */
    uint32_t start_count;
    uint32_t top_count;
    uint32_t false_root_row; /* in a list of edges, a row whose parent is a top by mistake */
    Cause false_root_cause;  /* CAUSE_UNKNOWN if there is none */
} Draft;

/* The stages, in order. */
MUST_USE bool guess_roles(Step *step, Roles *roles, Error *error);
MUST_USE bool draft_identify(Draft *draft, Error *error);
MUST_USE bool draft_find_roots(Draft *draft, Error *error);
MUST_USE bool draft_find_edges(Draft *draft, Error *error);
MUST_USE bool draft_find_loops(Draft *draft, Error *error);
MUST_USE bool draft_reach(Draft *draft, Error *error);
MUST_USE bool draft_hint(Draft *draft, Error *error);
MUST_USE bool draft_report_cycles(Draft *draft, Rows *out, Error *error);
MUST_USE bool draft_judge(const Draft *draft, Error *error);
MUST_USE bool draft_settle(Draft *draft, Error *error);
MUST_USE bool draft_weigh(Draft *draft, Error *error);
