/* What an `expand` hands over to be stored, whichever outputs the job asked for. A node's number is its
 * row in `nodes`, unless the hierarchy is dated: see Dating. With `by`, the hierarchies lie side by side as
 * one graph, and an id is unique only together with the HOLDS_BY columns. */
#pragma once

#include "table/rows.h"
#include "table/values/period_key.h"

/* The first columns of `nodes`. */
enum {
    NODES_ID,
    NODES_PARENT_ID,
    NODES_ROOT_ID,
    NODES_LABEL,
    NODES_LEVEL,
    NODES_LOAD_LEVEL,
    NODES_IS_LEAF,
    NODES_CHILD_COUNT,
    NODES_FIXED_COLUMNS
};

/* What a column means to the store. Whoever makes a column says so, and the stored manifest keeps it, so that
 * nothing downstream goes by a column's name or position. */
typedef enum {
    HOLDS_DATA, /* nothing that the store has a use for */

    HOLDS_NODE_ID,
    HOLDS_PARENT_ID,
    HOLDS_ROOT_ID,
    HOLDS_LABEL,
    HOLDS_IS_LEAF,
    HOLDS_CHILD_COUNT,
    HOLDS_STRUCTURE, /* anything else that follows from the ids and the edges, such as `level` */
    HOLDS_LABELS,    /* the labels of the nodes above, such as `label_path` */
    HOLDS_INPUT,     /* a column of the input's row */

    HOLDS_ANCESTOR_ID,
    HOLDS_DESCENDANT_ID,
    HOLDS_DISTANCE,
    HOLDS_MAX_DISTANCE,
    HOLDS_ROUTES,
    HOLDS_WEIGHT,
    HOLDS_ANCESTOR_PART,   /* of an id of several columns: the nth is the nth of Hierarchy.id_parts */
    HOLDS_DESCENDANT_PART, /* likewise */

    /* The last columns of every port, in this order. */
    HOLDS_BY,
    HOLDS_VALID_FROM,
    HOLDS_VALID_TO,

    HOLDS_PROBLEM_KIND,
    HOLDS_CYCLE_ENTRY,
    COLUMN_ROLE_COUNT
} ColumnRole;

#define PROBLEM_KIND_COUNT 10

/* The columns that `problems` always has. Those of `by` and `valid` follow, and differ from step to step. */
enum { PROBLEMS_FIXED_COLUMNS = 7 };

/* Their names, then NULL. */
extern const char *const PROBLEM_KINDS[PROBLEM_KIND_COUNT + 1];

/* {kind: count}, without zeros. */
json_t *problem_counts_to_json(const uint64_t counts[PROBLEM_KIND_COUNT]);

/* What is wrong with the data. It is set even when the step then fails over it. */
typedef struct {
    Rows problems; /* the `problems` port, whose first column is the kind */
    Rows cycles;   /* one text column: each entry of the cycle report, as JSON, in order */
    uint64_t problem_counts[PROBLEM_KIND_COUNT]; /* in the order of PROBLEM_KINDS */
} Findings;

/* The edges among the reached nodes, cut ones too, grouped by parent and then in sibling order. */
typedef struct {
    size_t count;
    const uint32_t *parents;
    const uint32_t *children;
    const bool *is_cut;
    Table carried; /* a row for each edge, with its own values of the HOLDS_INPUT columns of `nodes` */
} Links;

/* A dated hierarchy's graph is one of versions. A version is a node for a period in which neither its rows
 * nor the links above it change, so its ancestors are the same throughout. The forest's arrays and the links
 * are then by version, and a link holds for as long as its child does. The versions that hold at one instant,
 * with their links, are the hierarchy of that instant.
 *
 * One thing differs: a change that means nothing to the nodes below, such as a new label, starts a version
 * that has no children. They stay under the earlier one, its head. So the descendants of a node at an instant
 * are those of its version's head that hold then, and an ancestor stands for its node, whatever its period.
 *
 * A node with many parents may also have stand-ins among the versions, whose head is NO_ROW. Each has no
 * children, and takes the place of the node in one link. While it holds, that link leads to the node's
 * version of the instant.
 *
 * `nodes` has a row for each node and period in which all its columns stay the same, which may be more or
 * less than a version. A node's rows are adjacent and in the order of time. */
typedef struct {
    size_t version_count;
    Column valid_from; /* by version, as the ports show them: null is open */
    Column valid_to;
    const uint32_t *heads;        /* by version; mostly itself */
    const uint32_t *version_keys; /* by version: a number for its node, from 0 */
    const uint32_t *row_keys;     /* by row of `nodes`: the same */

    bool is_end_inclusive;
    TimeScale scale; /* an inclusive end covers all that is before the next instant on it */
} Dating;

typedef struct {
    Table nodes;
    const Dating *dating; /* NULL unless it is dated */
    Table id_parts;       /* for an id of several columns, their values by node or version; else no columns */
    const ColumnRole *node_roles;    /* by column of `nodes` */
    const ColumnRole *closure_roles; /* by column of the port `closure` */
    bool is_label_guessed;
    bool is_edge_list; /* an input row describes an edge, not a node */

    /* The forest that `parent_id` draws, numbered depth-first from 0 in sibling order. */
    const uint32_t *parents; /* NO_ROW for a top */
    const uint32_t *depths;
    const uint32_t *positions;
    const uint32_t *sizes; /* of each node's subtree, itself included */

    bool is_forest;    /* the edges that the closure follows are just those of `parents` */
    bool keeps_loops;  /* the closure follows cut edges too */
    bool include_self; /* the closure has the rows at distance 0 */
    Links links;       /* left empty for a forest */
} Hierarchy;

/* The closure of a forest lists descendants by position, each with its ancestors from the top down. */
