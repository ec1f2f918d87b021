/* The hierarchy of an earlier job, read back so that a `diff` can compare with it. */
#pragma once

#include "table/hierarchy.h"
#include "table/source.h"

struct HierarchyQuery {
    const char *job;
    const char *step;
    bool is_step_stated; /* else a job's only hierarchy is taken, whatever its step was called */
    bool wants_all_columns;
};

/* Nodes have the numbers that they had in their job. */
struct StoredHierarchy {
    bool is_found; /* false when no job has the name yet, and then nothing else is set */
    Table nodes;   /* what was stored of that port; unless all is wanted, up to the label, and `by` */
    const ColumnRole *roles; /* by column of `nodes` */
    bool has_labels;
    const uint32_t *parents; /* by node: the one that `parent_id` shows, or NO_ROW */

    /* Every edge, cut ones too. */
    size_t edge_count;
    const uint32_t *edge_parents;
    const uint32_t *edge_children;
    const Column *weights; /* decimals; NULL when none were stored */
    /* Those HOLDS_INPUT columns of `nodes` whose value on an edge may not be its child's. Its rows are of the
     * last edges; on any before those, the value is the child's. */
    Table edge_inputs;
    bool may_lack_cut_edges;
};

/* The tables that serve look-ups lack a few things that a comparison needs. Those are stored as private
 * outputs, which no route or view shows, under these names, in which %s is the step's.
 *
 *   edges  for a hierarchy with weights, a row for each edge; else for a forest with loops, each cut one
 *   nodes  a row for each node, with the columns of that port that are compared but not shown */
#define PRIVATE_EDGES "%s/edges"
#define PRIVATE_NODES "%s/nodes"

/* The weight is text if the hierarchy has none. Columns for `edge_inputs` follow. */
enum { PRIVATE_EDGE_PARENT, PRIVATE_EDGE_CHILD, PRIVATE_EDGE_WEIGHT, PRIVATE_EDGE_COLUMNS };

/* No spec can give an output such a name. */
static inline bool output_is_private(const char *name) {
    return strchr(name, '/') != NULL;
}
