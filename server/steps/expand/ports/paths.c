/* The ports `paths` and `cyclic_paths`: two views of one depth-first walk over all routes. */
#include "base/limits.h"
#include "graph/routes.h"
#include "steps/expand/ports/path_text.h"
#include "steps/expand/ports/ports.h"

enum { PATHS_ANCESTOR, PATHS_DESCENDANT, PATHS_LEVEL, PATHS_PATH, PATHS_FIXED_COLUMNS };

typedef struct {
    const Step *step;
    const Expansion *expansion;
    const Port *port;
    Table shape;
    bool is_cyclic;
    Graph graph; /* cut edges are open; those that fail a condition on their rows alone are closed */
    const char *route_condition; /* `path_condition`, if it has to be tested anew on each route */
} Paths;

/* A walk has its own copy of the condition, since it changes the level that the condition reads. */
typedef struct {
    Expr *expr;
    int64_t level;
    Column level_column;
    Table path;
    uint32_t *rows[SIDE_COUNT];
    bool *is_closed;
} Gate;

typedef struct {
    const Paths *paths;
    RowSink sink;
    Batch batch;
    uint32_t *ancestors;
    uint32_t *descendants;
    uint32_t *edge_rows;
    Graph graph;
    Route route;
    Gate gate;
    Buffer path;
    size_t *path_ends; /* by depth */
    uint64_t explored;
    size_t turn;
} Walk;

bool paths_declare(Step *step, Port *port, Error *error) {
    static const MadeColumn COLUMNS[] = {{"ancestor_id", TYPE_TEXT, FROM_ID},
                                         {"descendant_id", TYPE_TEXT, FROM_ID},
                                         {"level", TYPE_INTEGER, FROM_EDGES | FROM_FIRST_LEVEL},
                                         {"path", TYPE_TEXT, FROM_ID}};
    return trace_sources(step, &port->influences, FROM_REACH | FROM_ORDER | FROM_PATH_CONDITION, error) &&
           declare_made(step, port, COLUMNS, COUNT_OF(COLUMNS), error) &&
           (!option_lists(step->spec, "add", "edge_columns") ||
            declare_carried(step, port, (RoleNames){0}, error));
}

static bool allow_routes(const Step *step, uint64_t count, Error *error) {
    if (task_allow_rows(step->task, count, "the list of routes", error))
        return true;
    error_hint(error, "The \"closure\" has one row for each pair, and can count its routes. Or narrow them "
                      "with \"start\", \"max_depth\" or \"path_condition\".");
    return blame_option(step, NULL, error);
}

static int64_t level_at(const Walk *walk, uint32_t depth) {
    const int64_t *first_levels = walk->paths->expansion->first_levels;
    return (first_levels ? first_levels[walk->route.nodes[0]] : 0) + depth;
}

static bool start_gate(Walk *walk, Arena *scratch, Error *error) {
    Gate *gate = &walk->gate;
    gate->level_column = (Column){.name = "level", .type = TYPE_INTEGER, .integers = &gate->level};
    gate->path = (Table){&gate->level_column, 1, 1};
    for (size_t side = SIDE_PARENT; side < SIDE_COUNT; side++)
        if (!(gate->rows[side] = NEW(scratch, uint32_t, BATCH_ROWS, error)))
            return false;
    walk->graph.is_closed = gate->is_closed = NEW(scratch, bool, walk->graph.edge_count, error);
    gate->expr = gate->is_closed ? expr_parse(scratch, walk->paths->route_condition, error) : NULL;
    Scope scope = edge_scope(&walk->paths->expansion->rows, &gate->path, SIDE_COUNT);
    return gate->expr && expr_bind(gate->expr, walk->batch.task, scratch, &scope, error);
}

/* Tests the edges out of the route's last node. It is on the route only once, so flags by edge will do. */
static bool test_next_edges(Walk *walk, Error *error) {
    const uint32_t *own_rows = walk->paths->expansion->own_rows;
    Gate *gate = &walk->gate;
    uint32_t node = walk->route.nodes[walk->route.length - 1];
    uint32_t end = walk->graph.starts[node + 1];
    gate->level = level_at(walk, walk->route.length);
    for (size_t edge = walk->graph.starts[node]; edge < end; edge += BATCH_ROWS) {
        Frame frame = {.count = end - edge < BATCH_ROWS ? end - edge : BATCH_ROWS,
                       .rows = {&walk->graph.labels[edge], gate->rows[SIDE_PARENT], gate->rows[SIDE_START],
                                gate->rows[SIDE_PATH]}};
        for (size_t i = 0; i < frame.count; i++) {
            gate->rows[SIDE_PARENT][i] = own_rows[node];
            gate->rows[SIDE_START][i] = own_rows[walk->route.nodes[0]];
        }
        if (!expr_test(gate->expr, walk->batch.task, &frame, &gate->is_closed[edge], error))
            return blame_option(walk->paths->step, "path_condition", error);
        for (size_t i = 0; i < frame.count; i++)
            gate->is_closed[edge + i] = !gate->is_closed[edge + i];
    }
    return true;
}

/* Stands between the batch and the real sink, and adds the edges' columns. */
static bool put_with_edge_columns(void *context, const Table *batch, Error *error) {
    Walk *walk = context;
    const Paths *paths = walk->paths;
    Arena arena = arena_make(walk->batch.scratch->budget);
    Table whole = {NEW(&arena, Column, paths->shape.column_count, error), paths->shape.column_count,
                   batch->row_count};
    for (size_t i = 0; whole.columns && i < whole.column_count; i++)
        whole.columns[i] = i < PATHS_FIXED_COLUMNS ? batch->columns[i] : paths->shape.columns[i];
    bool ok = whole.columns &&
              fill_carried(&arena, paths->expansion, paths->port, walk->edge_rows, &whole, error) &&
              walk->sink.put(walk->sink.context, &whole, error);
    arena_free(&arena);
    return ok;
}

/* Takes the step to `node` at `depth`, along the edge on `row`, and lists it if it belongs to this port. */
static bool take_step(Walk *walk, uint32_t node, uint32_t depth, uint32_t row, bool is_listed, Error *error) {
    const Expansion *expansion = walk->paths->expansion;
    Batch *batch = &walk->batch;
    walk->path.length = depth ? walk->path_ends[depth - 1] : 0;
    if (depth)
        buffer_add(&walk->path, expansion->options.separator);
    path_add_piece(&walk->path, expansion->ids.texts[node], expansion->options.separator);
    walk->path_ends[depth] = walk->path.length;
    walk->explored += depth || expansion->options.include_self;
    if (!allow_routes(walk->paths->step, walk->explored, error))
        return false;
    if (!is_listed)
        return true;
    if (walk->path.length > MAX_CELL_BYTES)
        return FAIL(error, ERROR_CELL_LIMIT,
                    "the path to \"%.*s\" would pass the limit of %d bytes for a value",
                    TEXT_ARG(expansion->ids.texts[node]), MAX_CELL_BYTES);
    size_t at = batch->table.row_count;
    walk->ancestors[at] = walk->route.nodes[0];
    walk->descendants[at] = node;
    walk->edge_rows[at] = row;
    batch->table.columns[PATHS_LEVEL].integers[at] = level_at(walk, depth);
    return batch_keep_text(batch, PATHS_PATH, &walk->path, error) && batch_add_row(batch, error);
}

static bool walk_from(Walk *walk, uint32_t start, Error *error) {
    Route *route = &walk->route;
    bool is_cyclic = walk->paths->is_cyclic;
    route_push(route, start);
    if (!take_step(walk, start, 0, NO_ROW, !is_cyclic && walk->paths->expansion->options.include_self,
                   error) ||
        (walk->gate.expr && !test_next_edges(walk, error)))
        return false;
    while (route->length) {
        if (!task_tick(walk->batch.task, walk->turn++, error))
            return false;
        uint32_t depth = route->length;
        RouteMove move = route_move(route);
        if (move != ROUTE_GREW && move != ROUTE_REFUSED)
            continue;
        if (!take_step(walk, walk->graph.targets[route->edge], depth, walk->graph.labels[route->edge],
                       is_cyclic == (move == ROUTE_REFUSED), error) ||
            (move == ROUTE_GREW && walk->gate.expr && !test_next_edges(walk, error)))
            return false;
    }
    return true;
}

static bool start_walk(Walk *walk, Task *task, Arena *scratch, Error *error) {
    const Paths *paths = walk->paths;
    Table fixed = {paths->shape.columns, PATHS_FIXED_COLUMNS};
    bool has_edge_columns = paths->shape.column_count > PATHS_FIXED_COLUMNS;
    RowSink sink = has_edge_columns ? (RowSink){put_with_edge_columns, walk} : walk->sink;
    if (!batch_start(&walk->batch, task, scratch, &fixed, sink, error))
        return false;
    walk->ancestors = batch_select(&walk->batch, PATHS_ANCESTOR, &paths->expansion->ids, error);
    walk->descendants = batch_select(&walk->batch, PATHS_DESCENDANT, &paths->expansion->ids, error);
    walk->edge_rows = NEW(scratch, uint32_t, BATCH_ROWS, error);
    walk->path_ends = NEW(scratch, size_t, (size_t)walk->graph.node_count + 1, error);
    return walk->ancestors && walk->descendants && walk->edge_rows && walk->path_ends &&
           route_start(&walk->route, scratch, &walk->graph, paths->expansion->options.max_depth, error) &&
           (!paths->route_condition || start_gate(walk, scratch, error));
}

static bool produce_paths(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const Paths *paths = state;
    Walk walk = {.paths = paths, .sink = sink, .graph = paths->graph, .path = buffer_make(scratch)};
    if (paths->is_cyclic && !paths->expansion->graph.is_closed)
        return true;
    if (!start_walk(&walk, task, scratch, error))
        return false;
    for (uint32_t i = 0; i < paths->expansion->start_count; i++)
        if (!walk_from(&walk, paths->expansion->starts[i], error))
            return false;
    return batch_flush(&walk.batch, error);
}

static bool close_failing_edges(Step *step, Graph *graph, Error *error) {
    const Expansion *expansion = step->state;
    uint32_t *parent_rows = graph_sources(step->scratch, graph, error);
    bool *is_closed = NEW(step->arena, bool, graph->edge_count, error);
    if (!parent_rows || !is_closed)
        return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        parent_rows[edge] = expansion->own_rows[parent_rows[edge]];
    Frame frame = {.count = graph->edge_count, .rows = {graph->labels, parent_rows}};
    if (!expr_test(expansion->options.path_condition, step->task, &frame, is_closed, error))
        return blame_option(step, "path_condition", error);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        is_closed[edge] = !is_closed[edge];
    graph->is_closed = is_closed;
    return true;
}

/* The text of paths grows with the square of depth, so a few rows can be too much to hold or to store. */
static bool allow_path_text(const Step *step, double bytes, Error *error) {
    enum { MEGABYTE = 1 << 20 };
    const Port *port = &step->ports[PORT_PATHS];
    uint64_t limit = port->is_read ? step->task->limits.memory_bytes : step->task->limits.stored_bytes;
    if (!port->is_wanted || !limit || bytes <= (double)limit)
        return true;
    error_set(error, port->is_read ? ERROR_MEMORY_LIMIT : ERROR_STORAGE_LIMIT,
              "the paths would take at least %.0f MB, past the limit of %.0f MB", bytes / MEGABYTE,
              (double)limit / MEGABYTE);
    error_hint(error,
               "A path spells out every id above it, which \"nodes\" and \"closure\" do not. Or narrow "
               "the routes with \"start\" or \"max_depth\".");
    return false;
}

static bool count_routes(Step *step, const Graph *graph, uint64_t counts[2], Error *error) {
    const Expansion *expansion = step->state;
    const ExpandOptions *options = &expansion->options;
    uint32_t *sizes = NEW(step->scratch, uint32_t, graph->node_count, error);
    if (!sizes)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        sizes[node] = (uint32_t)(expansion->ids.texts[node].length +
                                 (expansion->levels[node] ? options->separator.length : 0));
    RouteCounts routes = {expansion->starts, expansion->start_count, options->max_depth,
                          step->task->limits.rows, sizes};
    if (!routes_count(step->task, step->scratch, graph, &routes, error))
        return false;
    counts[0] = routes.grown + (options->include_self ? expansion->start_count : 0);
    counts[1] = routes.refused;
    if (routes.was_stopped)
        task_warn(step->task,
                  (Warning){"max_depth_reached", "Raise \"max_depth\", or leave it out, to list all."},
                  "routes longer than %u edges were left out", options->max_depth);
    return allow_routes(step, counts[0] + counts[1], error) &&
           allow_path_text(step, routes.least_size, error);
}

bool paths_fill(Step *step, Error *error) {
    const Expansion *expansion = step->state;
    const Expr *condition = expansion->options.path_condition;
    bool has_loops = expansion->graph.is_closed != NULL;
    uint64_t counts[2] = {ROW_COUNT_UNKNOWN, has_loops ? ROW_COUNT_UNKNOWN : 0};
    Paths *both = NEW(step->arena, Paths, 2, error);
    Paths common = {.step = step, .expansion = expansion, .graph = expansion->graph};
    common.graph.is_closed = NULL;
    if (!both)
        return false;
    if (expr_reads_side(condition, SIDE_START) || expr_reads_side(condition, SIDE_PATH)) {
        common.route_condition = option_text(step->spec, "path_condition", NULL);
    } else if (has_loops || step->ports[PORT_PATHS].is_wanted) {
        if ((condition && !close_failing_edges(step, &common.graph, error)) ||
            !count_routes(step, &common.graph, counts, error))
            return false;
    }
    for (size_t i = 0; i < 2; i++) {
        Port *port = &step->ports[PORT_PATHS + i];
        both[i] = common;
        both[i].port = port;
        both[i].shape = port->rows.table;
        both[i].is_cyclic = port == &step->ports[PORT_CYCLIC_PATHS];
        if (port->is_wanted)
            port->rows = (Rows){port->rows.table, produce_paths, &both[i], counts[i]};
    }
    return true;
}
