/* The ports of `expand`. Each is declared in `bind` and filled in `run`, by the file of its name. The bound
 * step's details are its ExpandSettings. */
#pragma once

#include "steps/expand/build/expansion.h"
#include "steps/expand/ports/batch.h"

enum { PORT_NODES, PORT_CLOSURE, PORT_EDGES, PORT_PATHS, PORT_CYCLIC_PATHS, PORT_PROBLEMS };

extern const char *const LEVEL_FILLS[];

MUST_USE bool nodes_declare(StepBinder *binder, Error *error);
MUST_USE bool closure_declare(StepBinder *binder, Error *error);
MUST_USE bool edges_declare(StepBinder *binder, Error *error);
MUST_USE bool paths_declare(StepBinder *binder, BoundPort *port, Error *error);
MUST_USE bool problems_declare(StepBinder *binder, Error *error);

MUST_USE bool nodes_fill(StepRun *run, const Expansion *expansion, Error *error);
MUST_USE bool closure_fill(StepRun *run, const Expansion *expansion, Error *error);
MUST_USE bool edges_fill(StepRun *run, const Expansion *expansion, Error *error);
MUST_USE bool paths_fill(StepRun *run, const Expansion *expansion, Error *error);

/* Fails with `row_limit` if the closure would have too many rows. */
MUST_USE bool closure_allow_pairs(StepRun *run, uint64_t count, Error *error);

/* Fails with `overflow`, over the weight or else the number of routes between two nodes. */
bool closure_refuse_measure(const Expansion *expansion, uint32_t ancestor, uint32_t descendant,
                            bool is_weight, Error *error);

/* These two need no bound step, since they outlive one that fails. */
Rows problem_rows(const Expansion *expansion);
Rows cycle_rows(const Expansion *expansion);

/* A dated loop has an entry for each stretch of its period in which the number of nodes below it stays the
 * same. This moves `stretch` on from an empty one to the next, and is false after the last. */
typedef struct {
    Moment from;
    Moment to;
    uint32_t nodes_below;
} LoopStretch;
bool cycle_next_stretch(const Expansion *expansion, uint32_t entry, LoopStretch *stretch);

/* A row that gives one of the loop's edges. */
static inline uint32_t cycle_row(const CycleReport *report, uint32_t entry) {
    return report->graph.labels[report->graph.starts[report->starts[entry]]];
}

/* For the stored hierarchy. */
MUST_USE ColumnRole *nodes_roles(StepRun *run, Error *error);
MUST_USE ColumnRole *closure_roles(StepRun *run, Error *error);
MUST_USE bool links_fill(StepRun *run, const Expansion *expansion, Links *links, Error *error);

/* What a column or a port's rows come from, as flags. */
enum {
    FROM_ID = 1 << 0, /* in a list of edges, the parent column gives ids too */
    FROM_PARENT = 1 << 1,
    FROM_LABEL = 1 << 2, /* and the id, which stands in for it */
    FROM_CONDITION = 1 << 3,
    FROM_START = 1 << 4,
    FROM_ORDER = 1 << 5,
    FROM_FIRST_LEVEL = 1 << 6,
    FROM_WEIGHT = 1 << 7,
    FROM_PATH_CONDITION = 1 << 8,
    FROM_SKIP = 1 << 9,
    FROM_BY = 1 << 10,
    FROM_BOUNDS = 1 << 11,
    FROM_EDGES = FROM_ID | FROM_PARENT,
    FROM_REACH = FROM_EDGES | FROM_CONDITION | FROM_START | FROM_SKIP,
};

typedef struct {
    const char *name;
    Type type;
    unsigned origins;
    unsigned influences;
    bool is_optional; /* it is there if `add` lists it */
    ColumnRole role;
} MadeColumn;

MUST_USE bool trace_sources(StepBinder *binder, InputColumns *list, unsigned sources, Error *error);
MUST_USE bool declare_made(StepBinder *binder, BoundPort *port, const MadeColumn *columns, size_t count,
                           Error *error);

/* The role of each column of a port that starts with `columns`. Made columns past them get `rest`. */
MUST_USE ColumnRole *made_roles(StepRun *run, const BoundPort *port, const MadeColumn *columns, size_t count,
                                ColumnRole rest, Error *error);

/* The columns at the end of a port that come from an input row. */
typedef struct {
    size_t first;
    size_t count;
} Carried;

/* The names that the port already has for the id, parent and label: columns so called are not repeated. */
typedef struct {
    const char *id;
    const char *parent;
    const char *label;
} RoleNames;

/* Adds an input's column, with a prefix if its name is taken. */
MUST_USE bool declare_passed(StepBinder *binder, BoundPort *port, size_t column, Error *error);

MUST_USE bool declare_carried(StepBinder *binder, BoundPort *port, RoleNames names, Error *error);
Carried carried_of(const BoundPort *port);

/* The input's column that a carried one holds. */
static inline size_t carried_source(const BoundPort *port, size_t column) {
    return port->derivations[column].origins.items[0].column;
}

/* Gives `out`, which has the port's carried columns, their values on the listed rows and those rows' origins.
 */
MUST_USE bool fill_carried(Arena *arena, const Expansion *expansion, const BoundPort *port,
                           const uint32_t *rows, Table *out, Error *error);

/* Gives `column` each node's label, or its id if it has none. */
MUST_USE bool fill_labels(StepRun *run, const Expansion *expansion, Column *column, Error *error);

/* A product of weights as it is shown. It is rounded only then, so that the order of the factors does not
 * matter. */
Decimal shown_weight(Decimal weight);

bool expr_reads_side(const Expr *expr, size_t side);
