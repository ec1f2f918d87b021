/* Where a job's results lie. A manifest is written once, with the job's end, and never changes. */
#pragma once

#include "store/pg/db.h"
#include "table/hierarchy.h"

/* Rows in one table, whose column `ordinal` numbers them from 0 in their order. */
typedef struct {
    const char *name; /* with its schema; NULL when there is no table */
    Table shape;      /* names and types */
    const char *
        *sources; /* SQL for each column: a constant in brackets, or what follows the alias and a dot */
    uint64_t rows;
    uint64_t batch_bytes; /* the most that about BATCH_ROWS rows in a run take */
} StoredTable;

/* A hierarchy. `nodes` has a row for each node, depth-first, and these columns of our own:
 *
 *   ordinal    its position, so that its subtree is the rows from here to
 *   last
 *   depth      below its top
 *   listed     the position of the node that the `nodes` output lists at this row's ordinal
 *   ancestors  the positions of the nodes from its top down to itself
 *   chain      in a deep forest only: the position of the node that heads its chain. `ancestors` then holds
 *              just those of the chains on the way down, which are few at any depth
 *
 * The node's id is c0. Unless it is a forest, `links` has the edges, with `parent`, `child` and `is_cut`. */
typedef struct {
    const char *step;
    StoredTable nodes;
    StoredTable links;
    bool has_chains;
    bool include_self;
    bool keeps_loops;
    uint64_t tops;
    uint64_t max_depth;
    uint64_t longest_id;
    uint64_t first_carried_column;
} StoredTree;

typedef enum {
    STORED_ROWS,    /* read from its own table */
    STORED_NODES,   /* read from its tree */
    STORED_CLOSURE, /* of a forest: generated from its tree, whether or not SQL clients have a table too */
} StoredKind;

typedef struct {
    const char *name;
    StoredKind kind;
    size_t tree;
    StoredTable table;
} StoredOutput;

typedef struct {
    StoredOutput *outputs;
    size_t output_count;
    StoredTree *trees;
    size_t tree_count;
    StoredTable problems; /* step after step */
    StoredTable cycles;
    json_t *counts; /* {step: {"cycles": count, "problems": {kind: count}}}, in the same order */
} Manifest;

/* Adds it as JSON text. */
MUST_USE bool manifest_write(Buffer *out, const Manifest *manifest, Error *error);

/* The manifest borrows from `json`. */
MUST_USE bool manifest_read(Arena *arena, json_t *json, Manifest *out, Error *error);

/* Add one column or all, as read through `alias`, each followed by a comma. */
void stored_add_column(Buffer *sql, const StoredTable *table, size_t column, const char *alias);
void stored_add_columns(Buffer *sql, const StoredTable *table, const char *alias);
