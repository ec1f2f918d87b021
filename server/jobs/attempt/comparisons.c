#include "jobs/attempt/comparisons.h"

#include "steps/expand/expand.h"
#include "table/stored_hierarchy.h"

enum { PRIVATE_OUTPUTS_OF_A_STEP = 2 };

typedef struct {
    const Plan *plan;
    const StepRun *run; /* of an `expand` */
    Arena *arena;
    bool shows_nodes; /* so all of their columns are stored anyway */
} KeptStep;

static bool has_nodes_output(const Plan *plan, const Step *step) {
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++)
        if (output->step == step && output_content(output) == PORT_OF_NODES)
            return true;
    return false;
}

/* Whether this job compares the column with an earlier job's, as its next run will then do with this one's.
 */
static bool is_compared(const KeptStep *kept, size_t column) {
    const Plan *plan = kept->plan;
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!step_earlier_job(step) || step->inputs[0].step != kept->run->step)
            continue;
        const json_t *names = json_object_get(step->spec, "compare");
        for (size_t i = 0; i < json_array_size(names); i++)
            if (table_find(&expand_hierarchy(kept->run)->nodes,
                           json_string_value(json_array_get(names, i))) == column)
                return true;
    }
    return false;
}

static bool is_kept_privately(const KeptStep *kept, size_t column) {
    const Hierarchy *hierarchy = expand_hierarchy(kept->run);
    ColumnRole role = hierarchy->node_roles[column];
    bool is_label = role == HOLDS_LABEL || role == HOLDS_LABELS;
    bool is_hidden = is_label ? hierarchy->is_label_guessed : role == HOLDS_INPUT || role == HOLDS_DATA;
    if (kept->shows_nodes || !is_hidden)
        return false;
    return (role == HOLDS_LABEL && kept->plan->name) || is_compared(kept, column);
}

/* These two leave `out` without columns when there is nothing to keep. */
static bool make_nodes(const KeptStep *kept, Table *out, Error *error) {
    const Table *nodes = &expand_hierarchy(kept->run)->nodes;
    *out = (Table){NEW(kept->arena, Column, nodes->column_count, error), 0, nodes->row_count};
    for (size_t i = 0; out->columns && i < nodes->column_count; i++)
        if (is_kept_privately(kept, i))
            out->columns[out->column_count++] = nodes->columns[i];
    return out->columns != NULL;
}

/* The edges that are kept, and the input's row of each. */
typedef struct {
    uint32_t *edges;
    uint32_t *rows;
    size_t count;
} KeptEdges;

static bool choose_edges(Arena *arena, const Graph *graph, bool only_cut, KeptEdges *out, Error *error) {
    *out = (KeptEdges){NEW(arena, uint32_t, graph->edge_count, error),
                       NEW(arena, uint32_t, graph->edge_count, error)};
    if (!out->edges || !out->rows)
        return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        if (only_cut && edge_is_open(graph, edge))
            continue;
        out->edges[out->count] = edge;
        out->rows[out->count++] = graph->labels[edge];
    }
    return true;
}

static bool fill_edge_columns(Arena *arena, const Expansion *expansion, KeptEdges chosen, Column *columns,
                              Error *error) {
    const Graph *graph = &expansion->graph;
    columns[PRIVATE_EDGE_PARENT] = (Column){"parent", TYPE_INTEGER};
    columns[PRIVATE_EDGE_CHILD] = (Column){"child", TYPE_INTEGER};
    columns[PRIVATE_EDGE_WEIGHT] = (Column){"weight", expansion->weights ? TYPE_DECIMAL : TYPE_TEXT};
    for (size_t i = 0; i < PRIVATE_EDGE_COLUMNS; i++)
        if (!column_allocate(arena, &columns[i], chosen.count, error))
            return false;
    for (uint32_t row = 0, parent = 0; row < chosen.count; row++) {
        uint32_t edge = chosen.edges[row];
        while (graph->starts[parent + 1] <= edge)
            parent++;
        columns[PRIVATE_EDGE_PARENT].integers[row] = parent;
        columns[PRIVATE_EDGE_CHILD].integers[row] = graph->targets[edge];
        if (expansion->weights && edge_is_open(graph, edge))
            columns[PRIVATE_EDGE_WEIGHT].decimals[row] = expansion->weights[edge];
        else
            columns[PRIVATE_EDGE_WEIGHT].nulls[row] = true;
    }
    return true;
}

/* A forest's edges follow from its nodes, but for the cut ones and the weights. Other hierarchies have a
 * table of links, which has the input's columns just when the nodes do. */
static bool make_edges(const KeptStep *kept, Table *out, Error *error) {
    const Expansion *expansion = expand_expansion(kept->run);
    const Hierarchy *hierarchy = expand_hierarchy(kept->run);
    const Table *nodes = &hierarchy->nodes;
    bool hides_loops = hierarchy->is_forest && rows_count(&expand_findings(kept->run)->cycles);
    Column *columns = NEW(kept->arena, Column, PRIVATE_EDGE_COLUMNS + nodes->column_count, error);
    if (!columns)
        return false;
    size_t *inputs = NEW(kept->arena, size_t, nodes->column_count, error), input_count = 0;
    if (!inputs)
        return false;
    for (size_t i = 0; (hides_loops || !hierarchy->is_forest) && i < nodes->column_count; i++) {
        bool is_needed = kept->shows_nodes ? hides_loops : is_kept_privately(kept, i);
        if (hierarchy->node_roles[i] == HOLDS_INPUT && is_needed)
            inputs[input_count++] = i;
    }
    if (!expansion->weights && !hides_loops && !input_count)
        return true;
    KeptEdges chosen;
    if (!choose_edges(kept->arena, &expansion->graph, hides_loops && !expansion->weights, &chosen, error))
        return false;
    for (size_t i = 0; i < input_count; i++) {
        Column *column = &columns[PRIVATE_EDGE_COLUMNS + i];
        if (!column_select(kept->arena, expand_row_values(kept->run, inputs[i]), chosen.rows, chosen.count,
                           column, error))
            return false;
        column->name = nodes->columns[inputs[i]].name;
    }
    *out = (Table){columns, PRIVATE_EDGE_COLUMNS + input_count, chosen.count};
    return fill_edge_columns(kept->arena, expansion, chosen, columns, error);
}

bool list_private_outputs(const PlanRun *run, Arena *arena, ResultRequest *request, Error *error) {
    size_t most = request->output_count + PRIVATE_OUTPUTS_OF_A_STEP * request->step_count;
    ResultOutput *outputs = NEW(arena, ResultOutput, most, error);
    if (!outputs)
        return false;
    memcpy(outputs, request->outputs, request->output_count * sizeof *outputs);
    request->outputs = outputs;
    for (const StepRun *step = run->steps; step < run->steps + run->begun_count; step++) {
        request->will_be_compared |= step_earlier_job(step->step) != NULL;
        if (!expand_hierarchy(step) || expand_hierarchy(step)->dating)
            continue;
        KeptStep kept = {run->plan, step, arena, has_nodes_output(run->plan, step->step)};
        Rows *rows = NEW(arena, Rows, PRIVATE_OUTPUTS_OF_A_STEP, error);
        const char *names[] = {arena_format(arena, error, PRIVATE_NODES, step->step->name),
                               arena_format(arena, error, PRIVATE_EDGES, step->step->name)};
        if (!rows || !names[0] || !names[1])
            return false;
        if (!make_nodes(&kept, &rows[0].table, error) || !make_edges(&kept, &rows[1].table, error))
            return false;
        for (size_t i = 0; i < PRIVATE_OUTPUTS_OF_A_STEP; i++)
            if (rows[i].table.column_count)
                outputs[request->output_count++] = (ResultOutput){names[i], &rows[i]};
    }
    return true;
}
