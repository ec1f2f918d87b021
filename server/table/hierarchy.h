/* What an `expand` hands over to be stored, whichever outputs the job asked for. A node's number is its
 * row in `nodes`. */
#pragma once

#include "table/rows.h"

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

    HOLDS_PROBLEM_KIND,
    HOLDS_CYCLE_ENTRY,
    COLUMN_ROLE_COUNT
} ColumnRole;

#define PROBLEM_KIND_COUNT 9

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

typedef struct {
    Table nodes;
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
