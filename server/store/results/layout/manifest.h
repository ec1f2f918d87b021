/* A manifest says which tables hold a job's results, and what each of their columns is. It is written once,
 * with the job's end, and changes only in a migration.
 *
 * This folder describes one version of the layout. A change to the manifest's form or to the store's own
 * columns takes the next version, and a migration that rewrites what is stored, so that one reader is enough.
 * A new role needs neither, nor does a table that only a new kind of hierarchy has. */
#pragma once

#include "store/pg/db.h"
#include "table/hierarchy.h"
#include "trino/tables.h"

enum { LAYOUT_VERSION = 2 };

/* Rows in one table, whose own column `ordinal` numbers them from 0 in their order. */
typedef struct {
    /* What to select from: a relation with its schema, or a query in brackets, which is how small tables
     * (write/small_table.c) and wide ones (write/table.c) are read. NULL when there is no table. */
    const char *name;
    Table shape;             /* names and types */
    const ColumnRole *roles; /* by column; NULL when all hold plain data */
    /* SQL for each column: a constant in brackets, or what follows the table's alias and a dot. */
    const char **sources;
    uint64_t rows;
    uint64_t batch_bytes; /* the most that about BATCH_ROWS consecutive rows take */
} StoredTable;

/* A hierarchy. `nodes` has a row for each node, depth-first, with these columns of the store's own:
 *
 *   ordinal    the node's position
 *   last       the last position in its subtree, which is therefore the rows from `ordinal` to `last`
 *   depth      its distance from its top
 *   listed     the position of the node that the `nodes` output lists in place number `ordinal`
 *   ancestors  the positions of the nodes from its top down to itself
 *   chain      in a deep forest only: the position of the node that heads its chain (see write/tree.c).
 *              `ancestors` then holds just the heads of the chains on the way down, which are few
 *
 * Unless the hierarchy is a forest, `links` has a row for each edge, with the own columns `parent`, `child`
 * (both positions) and `is_cut`. Its other columns are the edge's values for the HOLDS_INPUT columns of
 * `nodes`.
 *
 * Such a hierarchy's closure may be kept as `spans`, a row for each Span of graph/spans.h. Its columns are
 * all the store's own: `head`, `first`, `last`, `depth`, `ancestor` (a position) and `id`, which is that
 * one's.
 *
 * The view of a large forest's closure may read `levels`. For each `depth` that a node can have, it has a row
 * for each `level` of an ancestor, with that one's `element` of `ancestors` and its `distance`.
 *
 * With `by`, the hierarchies lie side by side in those tables. `parts` has a row for each, with its values of
 * the `by` columns, and the nodes' own column `part` is that row's ordinal.
 *
 * A dated hierarchy has its shape in `versions`, a row for each version (see Dating), depth-first. Positions,
 * those in `links` too, are then of versions. Its own columns are `ordinal`, `last`, `depth`, `part` and:
 *
 *   since, through  the first and the last instant at which it holds
 *   id              its node's id; null for a stand-in
 *   parent          the position of the version above it; null for a top
 *   head            the position of the version that has its children
 *   first_row       the ordinal of its node's first row in `nodes`
 *   ancestors       for a compact closure: the positions of the ancestors that its node gains here
 *   ends            the `valid_to` of each of those pairs
 *
 * `nodes` then has the rows of that port in its order, with the own columns `since`, `through` and `part`. */
typedef struct {
    const char *step;
    StoredTable nodes;
    StoredTable links;
    StoredTable spans;
    StoredTable levels;
    StoredTable parts;
    StoredTable versions;
    Type instant_type; /* of a dated hierarchy's bounds */
    int64_t year_size; /* of those, as in a TimeScale */
    bool has_chains;
    bool include_self;
    bool keeps_loops;
    bool is_edge_list;
    uint64_t tops;
    uint64_t max_depth;
    uint64_t longest_id;
} StoredTree;

typedef enum {
    STORED_ROWS,      /* read from its own table */
    STORED_NODES,     /* read from its tree */
    STORED_CLOSURE,   /* generated from its tree, whether or not SQL clients have a table too */
    STORED_ON_ENGINE, /* a table on a Trino */
    STORED_LIVE,      /* nothing is stored, since its target is a live view */
    STORED_KIND_COUNT
} StoredKind;

typedef struct {
    const char *name;
    StoredKind kind;
    size_t tree;
    StoredTable table;
    TrinoOutput on_engine;
} StoredOutput;

static inline bool output_needs_tree(const StoredOutput *output) {
    return output->kind == STORED_NODES || output->kind == STORED_CLOSURE;
}

/* A large table that no view reads may never be read at all. So the job stores only its rows,
 * in pieces (store/pg/copy_pieces.c), and its first reader builds it (read/deferred.c). A migration that
 * changes such a table must add the change to `finish` for as long as there are pieces. */
typedef struct {
    const char *relation;
    const char *pieces;   /* the relation that holds them */
    const char *creation; /* the statements that come before the rows, and after them */
    const char *finish;
    const char *step; /* of the hierarchy whose look-ups read it; NULL if only a `diff` does */
} DeferredTable;

typedef struct {
    StoredOutput *outputs;
    size_t output_count;
    StoredTree *trees;
    size_t tree_count;
    DeferredTable *deferred;
    size_t deferred_count;
    StoredTable problems; /* step after step */
    StoredTable cycles;
    json_t *counts; /* {step: {"cycles": count, "problems": {kind: count}}}, in the same order */
} Manifest;

/* As the manifest spells them. */
extern const char *const COLUMN_ROLE_NAMES[COLUMN_ROLE_COUNT];

static inline ColumnRole stored_role(const StoredTable *table, size_t column) {
    return table->roles ? table->roles[column] : HOLDS_DATA;
}

static inline bool tree_is_dated(const StoredTree *tree) {
    return tree->versions.name != NULL;
}

/* The first column with this role, which the table must have. */
size_t stored_column(const StoredTable *table, ColumnRole role);

/* Adds it as JSON text. */
MUST_USE bool manifest_write(Buffer *out, const Manifest *manifest, Error *error);

/* The manifest borrows from `json`. */
MUST_USE bool manifest_read(Arena *arena, json_t *json, Manifest *out, Error *error);
