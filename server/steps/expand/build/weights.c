/* The numbers that the user's expressions give: each edge's `weight`, and each start node's `first_level`. */
#include "steps/expand/build/stages.h"
#include "steps/expand/build/verdicts.h"

#define MAX_FIRST_LEVEL (INT64_C(1) << 62)

static bool place_error(const Build *build, const char *option, const Expr *expr, uint32_t row,
                        Error *error) {
    const Table *rows = &build->expansion->rows;
    size_t count;
    const ColumnUse *uses = expr_columns(expr, &count);
    table_locate(build->task, rows, row, count == 1 ? rows->columns[uses->column].name : NULL, error);
    return blame_option(build->settings->step, option, error);
}

static bool refuse_weight(const Build *build, uint32_t row, WeightFault fault, Error *error) {
    Text parent = fault == WEIGHT_CUT ? build->ids.texts[build->row_parents[row]]
                                      : problem_parent(build->problems, row);
    refuse_weight_of(fault, parent, problem_id(build->problems, row), error);
    return place_error(build, "weight", build->settings->weight, row, error);
}

/* The rows that weigh on the edges. */
typedef struct {
    uint32_t *rows;
    uint32_t *parent_rows;
    uint32_t *edges; /* the place of the weight that each adds to */
    size_t count;
} Weighing;

static bool start_weighing(const Build *build, size_t most, Weighing *weighing, Error *error) {
    Arena *scratch = build->scratch;
    *weighing = (Weighing){NEW(scratch, uint32_t, most, error), NEW(scratch, uint32_t, most, error),
                           NEW(scratch, uint32_t, most, error)};
    return weighing->rows && weighing->parent_rows && weighing->edges;
}

static void add_row(const Build *build, Weighing *weighing, uint32_t row, uint32_t edge) {
    uint32_t parent = build->row_parents[build->expansion->graph.labels[edge]];
    weighing->rows[weighing->count] = row;
    weighing->parent_rows[weighing->count] = build->own_rows[parent];
    weighing->edges[weighing->count++] = edge;
}

static bool list_rows(const Build *build, Weighing *weighing, Error *error) {
    Arena *scratch = build->scratch;
    Graph graph = build->expansion->graph;
    if (build->settings->weighs_cut_edges)
        graph.is_closed = NULL;
    size_t row_count = build->expansion->rows.row_count;
    uint32_t *row_edges = graph_edges_by_label(scratch, &graph, row_count, error);
    if (!row_edges || !start_weighing(build, row_count, weighing, error))
        return false;
    for (uint32_t row = 0; row < row_count; row++)
        if (row_edges[row] != NO_ROW)
            add_row(build, weighing, row, row_edges[row]);

    DuplicateWeightRule rule = build->settings->duplicate_weights;
    const ProblemList *repeats = &build->problems->lists[PROBLEM_DUPLICATE_EDGE];
    for (size_t i = 0; rule != DUPLICATES_KEEP_FIRST && i < repeats->count; i++) {
        Problem repeat = repeats->items[i];
        if (row_edges[repeat.other_row] == NO_ROW)
            continue;
        if (rule == DUPLICATES_FAIL)
            return refuse_weight(build, repeat.row, WEIGHT_REPEATED, error);
        add_row(build, weighing, repeat.row, row_edges[repeat.other_row]);
    }
    return true;
}

static bool add_weights(const Build *build, Weighing weighing, Decimal *weights, Error *error) {
    const Expr *expr = build->settings->weight;
    Frame frame = {.count = weighing.count, .rows = {weighing.rows, weighing.parent_rows}};
    Column values;
    if (!expr_evaluate(expr, build->task, build->scratch, &frame, &values, error))
        return blame_option(build->settings->step, "weight", error);
    for (size_t i = 0; i < weighing.count; i++) {
        Value value = column_value(&values, i);
        Decimal *weight = &weights[weighing.edges[i]];
        if (!task_tick(build->task, i, error))
            return false;
        if (value.is_null)
            return refuse_weight(build, weighing.rows[i], WEIGHT_NULL, error);
        if (!value_cast(value, TYPE_DECIMAL, &value, error) ||
            !(decimal_add(*weight, value.decimal, weight) ||
              FAIL(error, ERROR_OVERFLOW, "the summed weight of an edge is out of range")))
            return place_error(build, "weight", expr, weighing.rows[i], error);
        *weight = decimal_normalize(*weight);
    }
    return true;
}

static bool weigh_edges(const Build *build, Error *error) {
    Decimal *weights = NEW(build->arena, Decimal, build->expansion->graph.edge_count, error);
    Weighing weighing;
    build->expansion->weights = weights;
    return weights && list_rows(build, &weighing, error) && add_weights(build, weighing, weights, error);
}

/* The rows on which a node names itself, where it has other parents too. Without those, the row is just a way
 * to write a root, and no walk could come to it. */
static bool list_self_links(const Build *build, Weighing *weighing, Error *error) {
    const ProblemList *links = &build->problems->lists[PROBLEM_SELF_PARENT];
    if (!start_weighing(build, links->count, weighing, error))
        return false;
    for (size_t i = 0; i < links->count; i++) {
        uint32_t row = links->items[i].row, node = build->row_nodes[row];
        if (!search_has(&build->levels, node) || !(build->marks[node] & MARK_HAS_EDGE))
            continue;
        weighing->rows[weighing->count] = row;
        weighing->parent_rows[weighing->count++] = build->own_rows[node];
    }
    return true;
}

/* Those rows give no edge, so `condition` and `duplicate_weights` have not yet been applied to them. */
static bool weigh_self_links(Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    Weighing links;
    if (!list_self_links(build, &links, error))
        return false;
    if (!links.count)
        return true;
    Frame frame = {.count = links.count, .rows = {links.rows, links.parent_rows}};
    bool *holds = NEW(build->scratch, bool, links.count, error);
    bool *is_weighed = NEW(build->scratch, bool, build->node_count, error);
    build->self_weights = NEW(build->scratch, Decimal, build->node_count, error);
    if (!holds || !is_weighed || !build->self_weights)
        return false;
    if (settings->condition && !expr_test(settings->condition, build->task, &frame, holds, error))
        return blame_option(settings->step, "condition", error);
    links.count = 0;
    for (size_t i = 0; i < frame.count; i++) {
        uint32_t row = links.rows[i], node = build->row_nodes[row];
        if (settings->condition && !holds[i])
            continue;
        if (!settings->states_loops)
            return refuse_weight(build, row, WEIGHT_ON_ITSELF, error);
        if (is_weighed[node] && settings->duplicate_weights == DUPLICATES_FAIL)
            return refuse_weight(build, row, WEIGHT_REPEATED, error);
        if (is_weighed[node] && settings->duplicate_weights == DUPLICATES_KEEP_FIRST)
            continue;
        is_weighed[node] = true;
        links.rows[links.count] = row;
        links.parent_rows[links.count] = build->own_rows[node];
        links.edges[links.count++] = node;
    }
    return add_weights(build, links, build->self_weights, error);
}

static bool read_first_level(Value value, int64_t *out, Error *error) {
    Value whole;
    Value back;
    if (value.is_null)
        return FAIL(error, ERROR_INVALID_VALUE, "\"first_level\" is null for a start node");
    if (!value_cast(value, TYPE_INTEGER, &whole, error) || !value_cast(whole, value.type, &back, error))
        return false;
    if (value_compare(value, back) != 0)
        return FAIL(error, ERROR_INVALID_VALUE, "\"first_level\" is not a whole number for a start node");
    *out = whole.integer;
    return *out < MAX_FIRST_LEVEL || FAIL(error, ERROR_OVERFLOW, "\"first_level\" is out of range");
}

bool build_find_first_levels(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    const Expr *expr = build->settings->first_level;
    int64_t *levels = NEW(build->arena, int64_t, expansion->graph.node_count, error);
    uint32_t *rows = NEW(build->scratch, uint32_t, expansion->start_count, error);
    if (!levels || !rows)
        return false;
    for (uint32_t i = 0; i < expansion->start_count; i++)
        rows[i] = expansion->own_rows[expansion->starts[i]];
    Frame frame = {.count = expansion->start_count, .rows = {rows}};
    Column values;
    if (!expr_evaluate(expr, build->task, build->scratch, &frame, &values, error))
        return blame_option(build->settings->step, "first_level", error);
    for (uint32_t i = 0; i < expansion->start_count; i++)
        if (!read_first_level(column_value(&values, i), &levels[expansion->starts[i]], error))
            return place_error(build, "first_level", expr, rows[i], error);
    expansion->first_levels = levels;
    return true;
}

/* What goes round a loop of quantities or shares is real, so a cut would make the weights too small. */
static bool refuse_loops(const Build *build, Error *error) {
    const Graph *graph = &build->expansion->graph;
    if (!build->settings->solves_loops && !expansion_allow_routes(build->expansion, build->task, error))
        return blame_option(build->settings->step, "weight", error);
    if (!graph->is_closed || build->settings->states_loops)
        return true;
    uint32_t edge = 0;
    while (edge_is_open(graph, edge))
        edge++;
    return refuse_weight(build, graph->labels[edge], WEIGHT_CUT, error);
}

bool build_weigh(Build *build, Error *error) {
    if (!refuse_loops(build, error) || !weigh_edges(build, error))
        return false;
    bool ignores_self_links = build->settings->states_loops && !build->settings->solves_loops;
    return ignores_self_links || weigh_self_links(build, error);
}
