/* The ports of `expand`. Each is declared in `bind` and filled in `run`, by the file of its name. */
#pragma once

#include "steps/expand/build/expansion.h"
#include "steps/expand/ports/batch.h"

enum { PORT_NODES, PORT_CLOSURE, PORT_EDGES, PORT_PATHS, PORT_CYCLIC_PATHS, PORT_PROBLEMS };

enum { MAX_LEVEL_COLUMNS = 200 };
extern const char *const LEVEL_FILLS[];

extern const Option EXPAND_OPTIONS[];
extern const PortType EXPAND_PORTS[];
MUST_USE bool expand_check(Step *step, Error *error);

MUST_USE bool nodes_declare(Step *step, Error *error);
MUST_USE bool nodes_fill(Step *step, Error *error);
MUST_USE const ColumnRole *nodes_roles(Step *step, Error *error);
MUST_USE bool closure_declare(Step *step, Error *error);
MUST_USE bool closure_fill(Step *step, Error *error);
MUST_USE const ColumnRole *closure_roles(Step *step, Error *error);
MUST_USE bool edges_declare(Step *step, Error *error);
MUST_USE bool edges_fill(Step *step, Error *error);
MUST_USE bool paths_declare(Step *step, Port *port, Error *error);
MUST_USE bool paths_fill(Step *step, Error *error);

/* Fills what the stored hierarchy has of the edges, after `nodes_fill`. */
MUST_USE bool links_fill(Step *step, Error *error);

/* The sides of `path_condition`. `condition` and `weight` have the first two. */
enum { SIDE_ROW, SIDE_PARENT, SIDE_START, SIDE_PATH, SIDE_COUNT };

/* `path` has the one column `level`. */
Scope edge_scope(const Table *rows, const Table *path, size_t side_count);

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
    FROM_EDGES = FROM_ID | FROM_PARENT,
    FROM_REACH = FROM_EDGES | FROM_CONDITION | FROM_START,
};

typedef struct {
    const char *name;
    Type type;
    unsigned origins;
    unsigned influences;
    bool is_optional; /* it is there if `add` lists it */
    ColumnRole role;
} MadeColumn;

MUST_USE bool trace_sources(Step *step, InputColumns *list, unsigned sources, Error *error);
MUST_USE bool declare_made(Step *step, Port *port, const MadeColumn *columns, size_t count, Error *error);

/* The role of each column of a port that starts with `columns`. Made columns past them get `rest`. */
MUST_USE const ColumnRole *made_roles(Step *step, const Port *port, const MadeColumn *columns, size_t count,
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

MUST_USE bool declare_carried(Step *step, Port *port, RoleNames names, Error *error);
Carried carried_of(const Port *port);

/* Gives `out`, which has the port's carried columns, their values on the listed rows and those rows' origins.
 */
MUST_USE bool fill_carried(Arena *arena, const Expansion *expansion, const Port *port, const uint32_t *rows,
                           Table *out, Error *error);

bool expr_reads_side(const Expr *expr, size_t side);
