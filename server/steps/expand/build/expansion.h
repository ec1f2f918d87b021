/* A hierarchy, worked out from rows and settings: what the ports of `expand` show, and what `rollup` and
 * `diff` read. Its nodes are the reached ones. They are numbered in load order, parents before children, so
 * every edge that is not cut leads to a higher number.
 *
 * With `by`, the hierarchies lie side by side as one graph. With `valid`, its nodes are versions, and its
 * rows are copies of the input's, one for each version: see dated/versions.c. */
#pragma once

#include "graph/forest.h"
#include "graph/walks/walks.h"
#include "steps/expand/build/problems.h"
#include "steps/expand/build/settings.h"
#include "steps/expand/time/calendar.h"

/* The loops, reached or not, as a small graph of their own. Its nodes are numbered loop by loop and by id
 * within each, so that every list in an entry of the report is a run of numbers. */
typedef struct {
    uint32_t count;
    const uint32_t *starts; /* by loop: its first node */
    bool *is_reachable;     /* by loop */
    uint32_t *nodes_below;  /* by loop */
    Text *ids;              /* by node */
    Graph graph;            /* labels are rows */
    bool *is_cut;           /* by row */
    History below_by_time;  /* by loop: `nodes_below` in a dated hierarchy, if any node is below a loop */
} CycleReport;

/* The hierarchies that `by` tells apart. */
typedef struct {
    uint32_t count;
    const uint32_t *of_rows; /* NULL without `by` */
} Partitions;

/* The links of all times, between timelines. They draw no loop. */
typedef struct {
    Graph upward;           /* labels are links. Two may join the same timelines, in different periods */
    const Period *periods;  /* by link */
    const Decimal *weights; /* likewise; NULL without `weight` */
    const uint32_t *depths; /* by timeline: more than that of any parent that it ever has */
} TimelineLinks;

/* In a dated hierarchy, a timeline is the reached versions of one node. */
typedef struct {
    uint32_t count;
    const uint32_t *keys;  /* by version: its timeline */
    const uint32_t *heads; /* by version: the one that its children hang from */
    Periods periods;       /* by version */
    Members versions;      /* by timeline, in the order of time */
    History children;      /* by timeline: how many it has */

    /* NULL unless the graph has stand-ins (see dated/stand_ins.c). Those have keys and periods, but the head
     * NO_NODE, and are not among `versions`. Only these links then lead to all of a node's ancestors. */
    const TimelineLinks *links;
} Timelines;

typedef struct {
    ExpandSettings settings; /* with its expressions reading `rows`, but for `path_condition` */
    Table rows;              /* the input's, then one for each id that is only a parent in a list of edges */

    size_t listed_row_count; /* those before the implied ones */
    Partitions partitions;

    /* With `valid`. All but the calendar are left empty by `as_of`. */
    Calendar calendar;
    Periods periods;         /* by row */
    const uint32_t *sources; /* by row but for implied ones: the input's row that it copies */
    const uint32_t
        *implied_parents; /* likewise: the implied row that it names, from 0. NULL if there is none */
    Timelines timelines;

    /* What is wrong with the rows. Once `has_report` is set these can be read, even if the build fails. */
    Problems problems;
    CycleReport cycles;
    bool has_report;

    Graph graph;    /* children in sibling order. Labels are rows, and closed edges are the cut ones */
    Graph followed; /* the same, with cut edges open if loops are kept */
    Loops loops;    /* of `followed` */
    Forest forest;  /* that each node's one shown parent draws */
    bool is_forest; /* `followed` has no open edge but the forest's */
    const Decimal *weights; /* by edge; NULL without `weight` */
    const Walks *walks;     /* NULL unless loops are solved */

    /* For each column of `inherit`, by row: the id of the node that its value comes from. */
    const Column *inherited_from;

    /* By node. */
    Column ids;
    const uint32_t *node_rows; /* the row that gave its parent, or a top's own */
    const uint32_t *own_rows;  /* its first root row, else its first row */
    const uint32_t *levels;
    const uint32_t *load_levels;
    const int64_t *first_levels; /* of start nodes; NULL without `first_level` */

    /* The node of each row, or NO_NODE if it has no reached one. NULL when no id is on several rows. */
    const uint32_t *row_nodes;

    /* The ids that `start`, `condition` or `max_depth` left out on purpose. */
    Column excluded_ids;
    const uint32_t *excluded_rows;
    uint32_t excluded_count;

    const uint32_t *starts; /* in sibling order */
    uint32_t start_count;
    uint32_t max_level;
    uint32_t all_node_count; /* reached or not */
    uint32_t all_edge_count; /* likewise */
    uint32_t lost_to_loops;  /* nodes left out because they are on or below a loop that no root reaches */
} Expansion;

static inline uint32_t row_partition(const Expansion *expansion, size_t row) {
    return expansion->partitions.of_rows ? expansion->partitions.of_rows[row] : 0;
}

static inline uint32_t node_partition(const Expansion *expansion, uint32_t node) {
    return row_partition(expansion, expansion->node_rows[node]);
}

/* Points `error` at the step and its option, which nothing else does while a producer runs. Gives false. */
bool blame_option(const Step *step, const char *option, Error *error);

/* Fails with `routes_over_loop` if a loop is kept, and leaves the option that needs routes to the caller. */
MUST_USE bool expansion_allow_routes(const Expansion *expansion, Task *task, Error *error);
