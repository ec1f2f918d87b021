/* The edges among the reached nodes: as the port `edges`, and as the links that are stored for browsing. */
#include "steps/expand/ports/ports.h"

enum { EDGES_PARENT_ID, EDGES_CHILD_ID, EDGES_CUT, EDGES_WEIGHT };

/* An edge over a skipped node has a weight that is on none of the rows. */
static bool shows_weights(const ExpandSettings *settings) {
    return settings->weight && settings->skip;
}

bool edges_declare(StepBinder *binder, Error *error) {
    static const MadeColumn COLUMNS[] = {{"parent_id", TYPE_TEXT, FROM_PARENT},
                                         {"child_id", TYPE_TEXT, FROM_ID},
                                         {"cut", TYPE_BOOLEAN, FROM_EDGES},
                                         {"weight", TYPE_DECIMAL, FROM_WEIGHT}};
    BoundPort *port = &binder->ports[PORT_EDGES];
    return trace_sources(binder, &port->influences, FROM_REACH | FROM_ORDER, error) &&
           declare_made(binder, port, COLUMNS, COUNT_OF(COLUMNS) - !shows_weights(binder->details), error) &&
           declare_carried(binder, port, (RoleNames){"child_id", "parent_id"}, error);
}

bool edges_fill(StepRun *run, const Expansion *expansion, Error *error) {
    const Graph *graph = &expansion->graph;
    Port *port = &run->ports[PORT_EDGES];
    Table *table = &port->rows.table;
    const uint32_t *parents = graph_sources(run->arena, graph, error);
    if (!parents || !column_allocate(run->arena, &table->columns[EDGES_CUT], graph->edge_count, error))
        return false;
    table->row_count = graph->edge_count;
    column_take_slots(&table->columns[EDGES_PARENT_ID], expansion->ids, parents);
    column_take_slots(&table->columns[EDGES_CHILD_ID], expansion->ids, graph->targets);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        table->columns[EDGES_CUT].integers[edge] = !edge_is_open(graph, edge);
    if (shows_weights(&expansion->settings)) {
        if (!column_allocate(run->arena, &table->columns[EDGES_WEIGHT], graph->edge_count, error))
            return false;
        for (uint32_t edge = 0; edge < graph->edge_count; edge++)
            table->columns[EDGES_WEIGHT].decimals[edge] = shown_weight(expansion->weights[edge]);
    }
    return fill_carried(run->arena, expansion, port->bound, graph->labels, table, error);
}

bool links_fill(StepRun *run, const Expansion *expansion, Links *links, Error *error) {
    const Graph *graph = &expansion->graph;
    const BoundPort *nodes = run->ports[PORT_NODES].bound;
    Carried carried = carried_of(nodes);
    *links = (Links){
        .count = graph->edge_count,
        .parents = graph_sources(run->arena, graph, error),
        .children = graph->targets,
        .is_cut = graph->is_closed ? graph->is_closed : NEW(run->arena, bool, graph->edge_count, error),
        .carried = {NEW(run->arena, Column, carried.count, error), carried.count, graph->edge_count}};
    if (!links->parents || !links->is_cut || !links->carried.columns)
        return false;
    for (size_t i = 0; i < carried.count; i++)
        links->carried.columns[i].name = nodes->schema.columns[carried.first + i].name;
    return fill_carried(run->arena, expansion, nodes, graph->labels, &links->carried, error);
}
