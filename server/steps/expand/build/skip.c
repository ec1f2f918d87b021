/* `skip`: leaves nodes out, and hands their children to the nearest ancestors that are kept.
 *
 * The hierarchy is first settled and weighed as it is written, so that its problems are those of the rows.
 * Then bridges (graph/bridges.h) take the place of the build's edges, and the stages that find the levels,
 * cut the loops and number the nodes run once more. A bridge is labelled with a row of its child, so after
 * this one row can label several edges. */
#include "graph/bridges.h"
#include "steps/expand/build/stages.h"
#include "table/keys.h"

typedef struct {
    Build *build;
    Expansion written;         /* the hierarchy before anything is skipped, whose numbers are used below */
    const uint32_t *row_nodes; /* by row */
    bool *is_skipped;          /* by node */
    Graph through_skipped;     /* only the edges out of skipped nodes are open */
    Bridges bridges;
} Skipping;

static uint32_t number_in_build(const Skipping *skipping, uint32_t node) {
    return skipping->build->row_nodes[skipping->written.node_rows[node]];
}

static bool blame_skip(const Skipping *skipping, uint32_t row, Error *error) {
    table_locate(skipping->build->task, &skipping->written.rows, row, NULL, error);
    return blame_option(skipping->written.settings.step, "skip", error);
}

/* A row on which the condition is null says nothing. */
static bool find_skipped(Skipping *skipping, Error *error) {
    Build *build = skipping->build;
    const Expansion *written = &skipping->written;
    uint32_t *rows = NEW(build->scratch, uint32_t, written->rows.row_count, error);
    bool *is_decided = NEW(build->scratch, bool, written->graph.node_count, error);
    skipping->is_skipped = NEW(build->scratch, bool, written->graph.node_count, error);
    if (!rows || !is_decided || !skipping->is_skipped)
        return false;
    Frame frame = {.rows = {rows}};
    for (uint32_t row = 0; row < written->rows.row_count; row++)
        if (row_describes(build, row, skipping->row_nodes[row]))
            rows[frame.count++] = row;
    Column answers;
    if (!expr_evaluate(build->settings->skip, build->task, build->scratch, &frame, &answers, error))
        return blame_option(written->settings.step, "skip", error);
    for (size_t i = 0; i < frame.count; i++) {
        uint32_t node = skipping->row_nodes[rows[i]];
        Value answer = column_value(&answers, i);
        if (answer.is_null)
            continue;
        if (is_decided[node] && skipping->is_skipped[node] != (answer.integer != 0)) {
            error_set(error, ERROR_SEVERAL_MATCHES,
                      "\"skip\" is true on some rows of \"%.*s\", and false on others",
                      TEXT_ARG(written->ids.texts[node]));
            error_hint(error,
                       "A node is skipped under all of its parents or under none. Make its rows agree.");
            return blame_skip(skipping, rows[i], error);
        }
        is_decided[node] = true;
        skipping->is_skipped[node] = answer.integer != 0;
    }
    return true;
}

static bool close_kept_nodes(Skipping *skipping, Error *error) {
    const Graph *graph = &skipping->written.graph;
    bool *is_closed = NEW(skipping->build->scratch, bool, graph->edge_count, error);
    for (uint32_t node = 0; is_closed && node < graph->node_count; node++)
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            is_closed[edge] = !skipping->is_skipped[node];
    skipping->through_skipped = *graph;
    skipping->through_skipped.is_closed = is_closed;
    return is_closed != NULL;
}

/* The routes through such a loop never end, so no bridge could hold their sum exactly. */
static bool refuse_skipped_loops(const Skipping *skipping, Error *error) {
    const Graph *graph = &skipping->through_skipped;
    Loops loops;
    if (!loops_find(skipping->build->task, skipping->build->scratch, graph, &loops, error))
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        const Decimal *self_weights = skipping->build->self_weights;
        bool holds_itself = self_weights && self_weights[number_in_build(skipping, node)].units;
        if (!skipping->is_skipped[node] || (loop_of(&loops, node) == NO_LOOP && !holds_itself))
            continue;
        error_set(error, ERROR_ROUTES_OVER_LOOP,
                  "cannot carry weights through \"%.*s\", since it is on a loop of skipped nodes",
                  TEXT_ARG(skipping->written.ids.texts[node]));
        error_hint(error,
                   "Make \"skip\" false for it, and leave its pairs out of the closure with a filter.");
        return blame_skip(skipping, skipping->written.node_rows[node], error);
    }
    return true;
}

static bool refuse_overflow(const Skipping *skipping, uint32_t node, Error *error) {
    error_set(error, ERROR_OVERFLOW, "a weight through the skipped nodes below \"%.*s\" is out of range",
              TEXT_ARG(skipping->written.ids.texts[node]));
    error_hint(error, "A weight has at most 38 digits. Check those along the way.");
    return blame_skip(skipping, skipping->written.node_rows[node], error);
}

static bool draw_bridges(Skipping *skipping, const Graph *graph, Error *error) {
    const Expansion *written = &skipping->written;
    Bridges *bridges = &skipping->bridges;
    *bridges = (Bridges){graph, written->weights, skipping->is_skipped};
    if (bridges_draw(skipping->build->task, skipping->build->scratch, bridges, error))
        return true;
    if (error->code != ERROR_OVERFLOW)
        return blame_option(written->settings.step, "skip", error);
    return refuse_overflow(skipping, bridges->failed_node, error);
}

/* The nearest kept nodes below a skipped start node take its place. */
static bool mark_starts(const Skipping *skipping, Error *error) {
    const Graph *graph = &skipping->through_skipped;
    Build *build = skipping->build;
    BreadthSearch search;
    if (!search_start(&search, build->scratch, graph->node_count, error))
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint16_t *marks = &build->marks[number_in_build(skipping, node)];
        *marks = (*marks & ~(MARK_START | MARK_TOP)) | (skipping->is_skipped[node] ? MARK_SKIPPED : 0);
    }
    for (uint32_t i = 0; i < skipping->written.start_count; i++)
        search_seed(&search, skipping->written.starts[i]);
    if (!search_spread(&search, build->task, graph, ANY_DEPTH, error))
        return false;
    build->start_count = 0;
    for (uint32_t i = 0; i < search.count; i++) {
        if (!skipping->is_skipped[search.found[i]]) {
            build->marks[number_in_build(skipping, search.found[i])] |= MARK_START;
            build->start_count++;
        }
    }
    if (build->start_count || build->settings->valid.as_of)
        return true;
    error_set(error, ERROR_NO_START_NODES, "the hierarchy has no start node");
    error_hint(error, "\"skip\" holds for every node.");
    return blame_option(build->settings->step, "skip", error);
}

/* The bridges in the sibling order of their rows. */
static uint32_t *order_bridges(const Skipping *skipping, uint32_t count, Error *error) {
    const Build *build = skipping->build;
    size_t row_count = skipping->written.rows.row_count;
    uint32_t *row_ranks = NEW(build->scratch, uint32_t, row_count, error);
    uint32_t *ranks = NEW(build->scratch, uint32_t, count, error);
    if (!row_ranks || !ranks)
        return NULL;
    for (uint32_t rank = 0; rank < row_count; rank++)
        row_ranks[build->sibling_order ? build->sibling_order[rank] : rank] = rank;
    for (uint32_t i = 0; i < count; i++)
        ranks[i] = row_ranks[skipping->bridges.items[i].label];
    Members sorted;
    return keys_members(build->task, build->scratch, ranks, count, row_count, &sorted, error) ? sorted.rows
                                                                                              : NULL;
}

static bool replace_edges(const Skipping *skipping, Error *error) {
    Build *build = skipping->build;
    const Bridges *bridges = &skipping->bridges;
    uint32_t node_count = skipping->written.graph.node_count, count = bridges->starts[node_count];
    uint32_t *parents = NEW(build->scratch, uint32_t, count, error);
    uint32_t *children = NEW(build->scratch, uint32_t, count, error);
    uint32_t *rows = NEW(build->scratch, uint32_t, count, error);
    EdgeList list = {parents, children, order_bridges(skipping, count, error), count};
    if (!parents || !children || !rows || !list.order)
        return false;
    for (uint32_t node = 0; node < node_count; node++) {
        for (uint32_t i = bridges->starts[node]; i < bridges->starts[node + 1]; i++) {
            parents[i] = number_in_build(skipping, node);
            children[i] = number_in_build(skipping, bridges->items[i].child);
        }
    }
    if (!graph_build(build->task, build->scratch, build->node_count, list, &build->graph, error))
        return false;
    for (uint32_t edge = 0; edge < count; edge++)
        rows[edge] = bridges->items[build->graph.labels[edge]].label;
    build->graph.labels = rows;
    build->loops = (Loops){0};
    return !skipping->written.graph.is_closed ||
           loops_find(build->task, build->scratch, &build->graph, &build->loops, error);
}

/* A row that labels several edges shows a parent that is one level up: the one with the earliest own row. */
static void choose_row_parents(Build *build) {
    const Graph *graph = &build->graph;
    const uint32_t *levels = build->levels.distances;
    memset(build->row_parents, 0xFF, build->expansion->rows.row_count * sizeof *build->row_parents);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t *parent = &build->row_parents[graph->labels[edge]];
            if (edge_is_open(graph, edge) && levels[node] + 1 == levels[graph->targets[edge]] &&
                (*parent == NO_NODE || build->own_rows[node] < build->own_rows[*parent]))
                *parent = node;
        }
    }
}

static bool take_weights(const Skipping *skipping, Error *error) {
    Build *build = skipping->build;
    Expansion *expansion = build->expansion;
    const Graph *graph = &expansion->graph;
    const Bridges *bridges = &skipping->bridges;
    Decimal *weights = NEW(build->arena, Decimal, graph->edge_count, error);
    uint32_t *bridge_to = NEW(build->scratch, uint32_t, skipping->written.graph.node_count, error);
    if (!weights || !bridge_to)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t parent = skipping->row_nodes[expansion->node_rows[node]];
        for (uint32_t i = bridges->starts[parent]; i < bridges->starts[parent + 1]; i++)
            bridge_to[bridges->items[i].child] = i;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            weights[edge] = bridges->items[bridge_to[skipping->row_nodes[graph->labels[edge]]]].weight;
    }
    expansion->weights = weights;
    return true;
}

/* A node that holds itself through skipped nodes now does so directly. */
static bool take_returns(const Skipping *skipping, Error *error) {
    Build *build = skipping->build;
    if (!build->self_weights &&
        !(build->self_weights = NEW(build->scratch, Decimal, build->node_count, error)))
        return false;
    for (uint32_t node = 0; node < skipping->written.graph.node_count; node++) {
        Decimal *weight = &build->self_weights[number_in_build(skipping, node)];
        if (!decimal_add(*weight, skipping->bridges.returns[node], weight))
            return refuse_overflow(skipping, node, error);
    }
    return true;
}

/* The levels have changed, and with them the cuts. */
static void report_cuts(Expansion *expansion) {
    const Graph *graph = &expansion->graph;
    memset(expansion->cycles.is_cut, 0, expansion->rows.row_count * sizeof(bool));
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        expansion->cycles.is_cut[graph->labels[edge]] |= !edge_is_open(graph, edge);
}

bool build_skip(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    Skipping skipping = {build, *expansion, build_settled_row_nodes(build, error)};
    Graph all_open = expansion->graph;
    all_open.is_closed = NULL;

    /* 1. Find the nodes to skip, and the bridges over them. */
    if (!skipping.row_nodes || !find_skipped(&skipping, error) || !close_kept_nodes(&skipping, error))
        return false;
    if (expansion->weights && (expansion->graph.is_closed || build->self_weights) &&
        !refuse_skipped_loops(&skipping, error))
        return false;
    if (!draw_bridges(&skipping, &all_open, error))
        return false;

    /* 2. Put those in the build, and settle it again. */
    if (!mark_starts(&skipping, error) || !replace_edges(&skipping, error))
        return false;
    if (!build_reach_again(build, error))
        return false;
    choose_row_parents(build);
    expansion->loops = (Loops){0};
    expansion->excluded_count = 0;
    if (!build_settle(build, error))
        return false;

    /* 3. Bring up to date what goes by edge. */
    if (expansion->cycles.count)
        report_cuts(expansion);
    if (build->settings->solves_loops && !take_returns(&skipping, error))
        return false;
    return !expansion->weights || take_weights(&skipping, error);
}
