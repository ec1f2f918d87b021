/* `expand` on the engine. The stages follow "The rules" in docs/hierarchies.md, in the order of expand.c:
 *
 *   rows.c      spells the ids, and says of each row whether it makes a root or gives an edge;
 *   periods.c   keeps the rows that hold at `as_of`;
 *   routes.c    finds the reached nodes, their levels and the row that each shows, in the usual table;
 *   levels.c    does that for any other, with jumps.c;
 *   loops.c     brings the edges among loops to the daemon, which finds the loops, the cuts and the report;
 *   problems.c  lists what is wrong, and decides whether that fails the job;
 *   weights.c   weighs the edges;
 *   ports.c     makes the ports. */
#pragma once

#include "sql/expand/hierarchy.h"
#include "steps/expand/expand.h"

/* Of the rows below. All but the first two are 0 in a table with nothing wrong. */
typedef struct {
    int64_t nodes;
    int64_t edges;
    int64_t shared; /* nodes with several parents, or roots with one */
    int64_t roots_with_parents;
    int64_t orphans;
    int64_t root_rows;
    int64_t faults;
    int64_t repeats; /* rows after a node's first */
} RowCounts;

/* What the daemon has made of the edges among loops. */
typedef struct Core Core;

/* Each string is a table or a definition, and is NULL where it would have no rows. */
typedef struct {
    Sql *sql;
    StepRun *run;
    const ExpandSettings *settings;

    /* The input's rows, and then those that a list of edges implies. Their further columns are:
     *   id_text, parent_text  as they are spelled
     *   node, named           the same as keys, within the row's hierarchy. A root's row names no parent
     *   state                 'root', 'link', 'implied', or the kind of problem that keeps it from being one
     *   nth, is_own           its place among its node's rows, and whether it is the node's own row
     *   is_root, is_orphan, listings   of its node; `listings` is its number of rows
     *   target, nth_of_edge   the parent that it is linked to, and its place among the rows that say so
     *   link                  the same, if it is the row that gives the edge
     *   is_second_parent, first_origin, edge_origin   for problems */
    SqlRelation rows;
    SqlValue carried_id; /* what the ports show of the id's column */
    /* The same rows, but quicker to plan. Of the further columns, only the spellings, `node` and `link`. */
    const char *linked;
    const char *missing; /* the parents that have no row, in `node` */
    RowCounts counts;

    Jumps all; /* over all edges */
    Core *core;
    const char *on_loops; /* `node` and `entry`: the number of its loop in the report */
    const char *cuts;     /* `parent` and `child` */
    const char *below;    /* the same two for the nodes that loops reach */
    /* Of each reached node, the row that it shows, with `level`, `load_level` and `top`. */
    const char *placed;
    const char *edges; /* the rows that give edges among those nodes, with `is_cut` */
    uint64_t reached_count;
    Table levels; /* once they are counted: each `level`, in order, with its `nodes` */
    SqlRelation problems;
    SqlHierarchy *hierarchy;
} Expanding;

/* A node's id, from its key. */
const char *key_id(const Expanding *expanding, const char *key);

/* The key of an id in the same hierarchy as `key`. Keys are text. */
const char *key_beside(const Expanding *expanding, const char *key, const char *id);

MUST_USE bool expanding_read_rows(Expanding *expanding, Error *error);

/* Leaves `rows` those that hold, with the further column `is_void` for an invalid period. */
MUST_USE bool expanding_keep_one_instant(Expanding *expanding, Error *error);

/* Sets `placed`, unless the table is not one for that way. */
MUST_USE bool expanding_try_routes(Expanding *expanding, Error *error);

/* Fails with `ambiguous_hierarchy` as the daemon does. */
MUST_USE bool expanding_refuse_merging(const Expanding *expanding, Error *error);

MUST_USE bool expanding_find_loops(Expanding *expanding, Error *error);

/* `levels` has a `distance` for each reached `node`. Sets `cuts`. */
MUST_USE bool expanding_cut_loops(Expanding *expanding, const char *levels, Error *error);

/* Sets `below`, and the report in `findings`. */
MUST_USE bool expanding_report_loops(Expanding *expanding, Findings *findings, Error *error);

MUST_USE bool expanding_place_nodes(Expanding *expanding, Error *error);
MUST_USE bool expanding_report_problems(Expanding *expanding, Error *error);
MUST_USE bool expanding_weigh(Expanding *expanding, Error *error);

/* Sets `levels`, from rows with a `level` for each reached node. */
MUST_USE bool expanding_count_levels(Expanding *expanding, const char *nodes, Error *error);

/* A draft of what the hierarchy's `nodes` take from `rows`: the `by` columns and the order. */
SqlRelation expanding_carried_columns(const Expanding *expanding);

/* Sets those nodes, from rows that have `carried`, `node`, `load_level` and `is_leaf`. */
void expanding_describe_nodes(Expanding *expanding, const SqlRelation *carried, const char *nodes,
                              bool has_routes);
MUST_USE bool expanding_give_ports(Expanding *expanding, Error *error);
