/* The ports `paths` and `cyclic_paths`: two views of one depth-first walk over all routes. `paths` lists each
 * step that the walk takes, and `cyclic_paths` each that it refuses because its node is on the route already.
 *
 * Routes can be exponentially many, so they are counted first where that is possible, and refused before any
 * is written. The text of the path is kept as the walk goes, and cut back to a depth's end when it backs up.
 */
#include "base/limits.h"
#include "graph/routes.h"
#include "steps/expand/ports/ports.h"
#include "table/path_text.h"

enum { PATHS_ANCESTOR, PATHS_DESCENDANT, PATHS_LEVEL, PATHS_PATH, PATHS_LABEL_PATH };

typedef struct {
    const Expansion *expansion;
    const BoundPort *port;
    Table shape;
    size_t made_count; /* the columns before those of the edge's row. Any weight is the last */
    Column labels;     /* by node; without values unless `label_path` is asked for */
    bool is_cyclic;
    Graph graph; /* cut edges are open; those that fail a condition on their rows alone are closed */
    bool tests_each_route; /* `path_condition` reads `start` or `path` */
} PathsPort;

/* Tests `path_condition` as the route grows. Each walk has its own, since it changes the level that the
 * condition reads. */
typedef struct {
    const Expr *expr;
    int64_t level;
    Column level_column;
    Table path;
    uint32_t *rows[SIDE_COUNT];
    bool *is_closed;
} RouteTest;

/* The ids or the labels along the route. */
typedef struct {
    size_t column;
    const Column *pieces; /* by node */
    Buffer text;
    size_t *ends; /* by depth */
} RouteText;

typedef struct {
    const PathsPort *paths;
    RowSink sink;
    PortBatch batch;
    uint32_t *ancestors;
    uint32_t *descendants;
    uint32_t *edge_rows;
    Graph graph;
    RouteWalk route;
    RouteTest test;
    RouteText ids;
    RouteText labels;
    Decimal *products; /* by depth; NULL without `weight` */
    uint64_t explored;
    size_t turn;
} PathWalk;

bool paths_declare(StepBinder *binder, BoundPort *port, Error *error) {
    static const MadeColumn COLUMNS[] = {{"ancestor_id", TYPE_TEXT, FROM_ID},
                                         {"descendant_id", TYPE_TEXT, FROM_ID},
                                         {"level", TYPE_INTEGER, FROM_EDGES | FROM_FIRST_LEVEL},
                                         {"path", TYPE_TEXT, FROM_ID},
                                         {"label_path", TYPE_TEXT, FROM_LABEL, .is_optional = true},
                                         {"weight", TYPE_DECIMAL, FROM_WEIGHT}};
    const ExpandSettings *settings = binder->details;
    return trace_sources(binder, &port->influences, FROM_REACH | FROM_ORDER | FROM_PATH_CONDITION, error) &&
           declare_made(binder, port, COLUMNS, COUNT_OF(COLUMNS) - !settings->weight, error) &&
           (!option_lists(binder->spec, "add", "edge_columns") ||
            declare_carried(binder, port, (RoleNames){0}, error));
}

static bool allow_routes(const Expansion *expansion, Task *task, uint64_t count, Error *error) {
    if (task_allow_rows(task, count, "the list of routes", error))
        return true;
    error_hint(error, "The \"closure\" has one row for each pair, and can count its routes. Or narrow them "
                      "with \"start\", \"max_depth\" or \"path_condition\".");
    return blame_option(expansion->settings.step, NULL, error);
}

static int64_t level_at(const PathWalk *walk, uint32_t depth) {
    const int64_t *first_levels = walk->paths->expansion->first_levels;
    return (first_levels ? first_levels[walk->route.nodes[0]] : 0) + depth;
}

static const Expr *condition_over(const Expansion *expansion, const Table *path, Arena *arena, Error *error) {
    const Table *tables[SIDE_COUNT] = {&expansion->rows, &expansion->rows, &expansion->rows, path};
    return expr_over(expansion->settings.path_condition, arena, tables, error);
}

static bool start_route_test(PathWalk *walk, Arena *scratch, Error *error) {
    RouteTest *test = &walk->test;
    test->level_column = (Column){.name = "level", .type = TYPE_INTEGER, .integers = &test->level};
    test->path = (Table){&test->level_column, 1, 1};
    for (size_t side = SIDE_PARENT; side < SIDE_COUNT; side++)
        if (!(test->rows[side] = NEW(scratch, uint32_t, BATCH_ROWS, error)))
            return false;
    walk->graph.is_closed = test->is_closed = NEW(scratch, bool, walk->graph.edge_count, error);
    test->expr = test->is_closed ? condition_over(walk->paths->expansion, &test->path, scratch, error) : NULL;
    return test->expr != NULL;
}

/* Tests the edges out of the route's last node. It is on the route only once, so flags by edge will do. */
static bool test_next_edges(PathWalk *walk, Error *error) {
    const uint32_t *own_rows = walk->paths->expansion->own_rows;
    RouteTest *test = &walk->test;
    uint32_t node = walk->route.nodes[walk->route.length - 1];
    uint32_t end = walk->graph.starts[node + 1];
    test->level = level_at(walk, walk->route.length);
    for (size_t edge = walk->graph.starts[node]; edge < end; edge += BATCH_ROWS) {
        Frame frame = {.count = end - edge < BATCH_ROWS ? end - edge : BATCH_ROWS,
                       .rows = {&walk->graph.labels[edge], test->rows[SIDE_PARENT], test->rows[SIDE_START],
                                test->rows[SIDE_PATH]}};
        for (size_t i = 0; i < frame.count; i++) {
            test->rows[SIDE_PARENT][i] = own_rows[node];
            test->rows[SIDE_START][i] = own_rows[walk->route.nodes[0]];
        }
        if (!expr_test(test->expr, walk->batch.task, &frame, &test->is_closed[edge], error))
            return blame_option(walk->paths->expansion->settings.step, "path_condition", error);
        for (size_t i = 0; i < frame.count; i++)
            test->is_closed[edge + i] = !test->is_closed[edge + i];
    }
    return true;
}

/* Stands between the batch and the real sink, and adds the edges' columns. */
static bool put_with_edge_columns(void *context, const Table *batch, Error *error) {
    PathWalk *walk = context;
    const PathsPort *paths = walk->paths;
    Arena arena = arena_make(walk->batch.scratch->budget);
    Table whole = {NEW(&arena, Column, paths->shape.column_count, error), paths->shape.column_count,
                   batch->row_count};
    for (size_t i = 0; whole.columns && i < whole.column_count; i++)
        whole.columns[i] = i < paths->made_count ? batch->columns[i] : paths->shape.columns[i];
    bool ok = whole.columns &&
              fill_carried(&arena, paths->expansion, paths->port, walk->edge_rows, &whole, error) &&
              walk->sink.put(walk->sink.context, &whole, error);
    arena_free(&arena);
    return ok;
}

static void extend_text(RouteText *route, uint32_t node, uint32_t depth, Text separator) {
    route->text.length = depth ? route->ends[depth - 1] : 0;
    if (depth)
        buffer_add(&route->text, separator);
    path_add_piece(&route->text, column_value(route->pieces, node).text, separator);
    route->ends[depth] = route->text.length;
}

static bool keep_text(PathWalk *walk, const RouteText *route, uint32_t node, Error *error) {
    if (route->text.length > MAX_CELL_BYTES)
        return FAIL(error, ERROR_CELL_LIMIT,
                    "the %s to \"%.*s\" would pass the limit of %d bytes for a value",
                    walk->batch.table.columns[route->column].name,
                    TEXT_ARG(walk->paths->expansion->ids.texts[node]), MAX_CELL_BYTES);
    return batch_keep_text(&walk->batch, route->column, &route->text, error);
}

static bool extend_product(PathWalk *walk, uint32_t node, uint32_t depth, Error *error) {
    const Expansion *expansion = walk->paths->expansion;
    Decimal *product = &walk->products[depth];
    *product = decimal_from_integer(1);
    if (!depth || decimal_multiply_rounded(product[-1], expansion->weights[walk->route.edge],
                                           DECIMAL_MAX_DIGITS, product))
        return true;
    error_set(error, ERROR_OVERFLOW, "the weight of a route from \"%.*s\" to \"%.*s\" is out of range",
              TEXT_ARG(expansion->ids.texts[walk->route.nodes[0]]), TEXT_ARG(expansion->ids.texts[node]));
    error_hint(error, "A weight has at most 38 digits. Check those along the way.");
    table_locate(walk->batch.task, &expansion->rows, walk->graph.labels[walk->route.edge], NULL, error);
    return blame_option(expansion->settings.step, "weight", error);
}

static bool list_step(PathWalk *walk, uint32_t node, uint32_t depth, Error *error) {
    Table *table = &walk->batch.table;
    size_t at = table->row_count;
    walk->ancestors[at] = walk->route.nodes[0];
    walk->descendants[at] = node;
    walk->edge_rows[at] = depth ? walk->graph.labels[walk->route.edge] : NO_ROW;
    table->columns[PATHS_LEVEL].integers[at] = level_at(walk, depth);
    if (walk->products)
        table->columns[walk->paths->made_count - 1].decimals[at] = shown_weight(walk->products[depth]);
    if (walk->labels.ends && !keep_text(walk, &walk->labels, node, error))
        return false;
    return keep_text(walk, &walk->ids, node, error) && batch_add_row(&walk->batch, error);
}

/* Takes the step to `node` at `depth`, along the edge that the route last tried, and lists it if it belongs
 * to this port. */
static bool take_step(PathWalk *walk, uint32_t node, uint32_t depth, bool is_listed, Error *error) {
    const Expansion *expansion = walk->paths->expansion;
    extend_text(&walk->ids, node, depth, expansion->settings.separator);
    if (walk->labels.ends)
        extend_text(&walk->labels, node, depth, expansion->settings.separator);
    if (walk->products && !extend_product(walk, node, depth, error))
        return false;
    walk->explored += depth || expansion->settings.include_self;
    if (!allow_routes(expansion, walk->batch.task, walk->explored, error))
        return false;
    return !is_listed || list_step(walk, node, depth, error);
}

static bool walk_from(PathWalk *walk, uint32_t start, Error *error) {
    RouteWalk *route = &walk->route;
    bool is_cyclic = walk->paths->is_cyclic;
    route_push(route, start);
    if (!take_step(walk, start, 0, !is_cyclic && walk->paths->expansion->settings.include_self, error) ||
        (walk->test.expr && !test_next_edges(walk, error)))
        return false;
    while (route->length) {
        if (!task_tick(walk->batch.task, walk->turn++, error))
            return false;
        uint32_t depth = route->length;
        RouteMove move = route_move(route);
        if (move != ROUTE_GREW && move != ROUTE_REFUSED)
            continue;
        if (!take_step(walk, walk->graph.targets[route->edge], depth, is_cyclic == (move == ROUTE_REFUSED),
                       error) ||
            (move == ROUTE_GREW && walk->test.expr && !test_next_edges(walk, error)))
            return false;
    }
    return true;
}

static bool start_walk(PathWalk *walk, Task *task, Arena *scratch, Error *error) {
    const PathsPort *paths = walk->paths;
    Table fixed = {paths->shape.columns, paths->made_count};
    size_t depths = (size_t)walk->graph.node_count + 1;
    bool has_edge_columns = paths->shape.column_count > paths->made_count;
    RowSink sink = has_edge_columns ? (RowSink){put_with_edge_columns, walk} : walk->sink;
    if (!batch_start(&walk->batch, task, scratch, &fixed, sink, error))
        return false;
    walk->ancestors = batch_select(&walk->batch, PATHS_ANCESTOR, &paths->expansion->ids, error);
    walk->descendants = batch_select(&walk->batch, PATHS_DESCENDANT, &paths->expansion->ids, error);
    walk->edge_rows = NEW(scratch, uint32_t, BATCH_ROWS, error);
    walk->ids = (RouteText){PATHS_PATH, &paths->expansion->ids, buffer_make(scratch)};
    walk->labels = (RouteText){PATHS_LABEL_PATH, &paths->labels, buffer_make(scratch)};
    if (paths->labels.texts && !(walk->labels.ends = NEW(scratch, size_t, depths, error)))
        return false;
    if (paths->expansion->weights && !(walk->products = NEW(scratch, Decimal, depths, error)))
        return false;
    walk->ids.ends = NEW(scratch, size_t, depths, error);
    return walk->ancestors && walk->descendants && walk->edge_rows && walk->ids.ends &&
           route_start(&walk->route, scratch, &walk->graph, paths->expansion->settings.max_depth, error) &&
           (!paths->tests_each_route || start_route_test(walk, scratch, error));
}

static bool produce_paths(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const PathsPort *paths = state;
    PathWalk walk = {.paths = paths, .sink = sink, .graph = paths->graph};
    if (paths->is_cyclic && !paths->expansion->graph.is_closed)
        return true;
    if (!start_walk(&walk, task, scratch, error))
        return false;
    for (uint32_t i = 0; i < paths->expansion->start_count; i++)
        if (!walk_from(&walk, paths->expansion->starts[i], error))
            return false;
    return batch_flush(&walk.batch, error);
}

static bool close_failing_edges(StepRun *run, const Expansion *expansion, Graph *graph, Error *error) {
    uint32_t *parent_rows = graph_sources(run->scratch, graph, error);
    bool *is_closed = NEW(run->arena, bool, graph->edge_count, error);
    if (!parent_rows || !is_closed)
        return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        parent_rows[edge] = expansion->own_rows[parent_rows[edge]];
    Frame frame = {.count = graph->edge_count, .rows = {graph->labels, parent_rows}};
    const Expr *condition = condition_over(expansion, &expansion->rows, run->scratch, error);
    if (!condition)
        return false;
    if (!expr_test(condition, run->task, &frame, is_closed, error))
        return blame_option(expansion->settings.step, "path_condition", error);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        is_closed[edge] = !is_closed[edge];
    graph->is_closed = is_closed;
    return true;
}

/* The text of paths grows with the square of depth, so a few rows can be too much to hold or to store. */
static bool allow_path_text(const StepRun *run, double bytes, Error *error) {
    enum { MEGABYTE = 1 << 20 };
    const PortUse *port = &run->step->ports[PORT_PATHS];
    uint64_t limit = port->is_read ? run->task->limits.memory_bytes : run->task->limits.stored_bytes;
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

static bool count_routes(StepRun *run, const Expansion *expansion, const Graph *graph, uint64_t counts[2],
                         Error *error) {
    const ExpandSettings *settings = &expansion->settings;
    uint32_t *sizes = NEW(run->scratch, uint32_t, graph->node_count, error);
    if (!sizes)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        sizes[node] = (uint32_t)(expansion->ids.texts[node].length +
                                 (expansion->levels[node] ? settings->separator.length : 0));
    RouteCounts routes = {expansion->starts, expansion->start_count, settings->max_depth,
                          run->task->limits.rows, sizes};
    if (!routes_count(run->task, run->scratch, graph, &routes, error))
        return false;
    counts[0] = routes.grown + (settings->include_self ? expansion->start_count : 0);
    counts[1] = routes.refused;
    if (routes.was_stopped)
        task_warn(run->task,
                  (Warning){"max_depth_reached", "Raise \"max_depth\", or leave it out, to list all."},
                  "routes longer than %u edges were left out", settings->max_depth);
    return allow_routes(expansion, run->task, counts[0] + counts[1], error) &&
           allow_path_text(run, routes.least_size, error);
}

/* Implied rows may have turned the ids to text, and a port that streams must say so before its first row. */
static void take_carried_types(const Expansion *expansion, Port *port) {
    for (size_t i = carried_of(port->bound).first; i < port->rows.table.column_count; i++)
        port->rows.table.columns[i].type = expansion->rows.columns[carried_source(port->bound, i)].type;
}

bool paths_fill(StepRun *run, const Expansion *expansion, Error *error) {
    const Expr *condition = expansion->settings.path_condition;
    bool has_loops = expansion->graph.is_closed != NULL;
    uint64_t counts[2] = {ROW_COUNT_UNKNOWN, has_loops ? ROW_COUNT_UNKNOWN : 0};
    PathsPort *both = NEW(run->arena, PathsPort, 2, error);
    PathsPort common = {.expansion = expansion, .graph = expansion->graph};
    common.graph.is_closed = NULL;
    common.made_count = carried_of(run->ports[PORT_PATHS].bound).first;
    if (!both)
        return false;
    if (option_lists(run->spec, "add", "label_path") && !fill_labels(run, expansion, &common.labels, error))
        return false;
    if (expr_reads_side(condition, SIDE_START) || expr_reads_side(condition, SIDE_PATH)) {
        common.tests_each_route = true;
    } else if (has_loops || run->ports[PORT_PATHS].is_wanted) {
        if ((condition && !close_failing_edges(run, expansion, &common.graph, error)) ||
            !count_routes(run, expansion, &common.graph, counts, error))
            return false;
    }
    for (size_t i = 0; i < 2; i++) {
        Port *port = &run->ports[PORT_PATHS + i];
        both[i] = common;
        both[i].port = port->bound;
        take_carried_types(expansion, port);
        both[i].shape = port->rows.table;
        both[i].is_cyclic = port == &run->ports[PORT_CYCLIC_PATHS];
        if (port->is_wanted)
            port->rows = (Rows){port->rows.table, produce_paths, &both[i], counts[i]};
    }
    return true;
}
