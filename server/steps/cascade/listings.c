/* Lays out the rows that a cascade's expressions read. `nodes` shows one row of each node, but a shared part
 * has a row under each of its parents, each with a quantity of its own. */
#include "steps/cascade/cascade.h"
#include "steps/expand/ports/ports.h"

/* The graph from each row that gives an edge to the later rows that repeat it. */
static bool find_repeats(const Cascade *cascade, Graph *out, Error *error) {
    StepRun *run = cascade->run;
    const Expansion *expansion = cascade->expansion;
    const ProblemList *repeats = &expansion->problems.lists[PROBLEM_DUPLICATE_EDGE];
    size_t count = expansion->settings.duplicate_weights == DUPLICATES_KEEP_FIRST ? 0 : repeats->count;
    uint32_t *first_rows = NEW(run->scratch, uint32_t, count, error);
    uint32_t *later_rows = NEW(run->scratch, uint32_t, count, error);
    if (!first_rows || !later_rows)
        return false;
    for (size_t i = 0; i < count; i++) {
        first_rows[i] = repeats->items[i].other_row;
        later_rows[i] = repeats->items[i].row;
    }
    return graph_build(run->task, run->scratch, (uint32_t)expansion->rows.row_count,
                       (EdgeList){first_rows, later_rows, NULL, count}, out, error);
}

static bool allocate_listings(Cascade *cascade, const Graph *upward, const Graph *repeats, Error *error) {
    const Expansion *expansion = cascade->expansion;
    Arena *scratch = cascade->run->scratch;
    size_t count = expansion->forest.top_count;
    for (uint32_t edge = 0; edge < upward->edge_count; edge++)
        count += 1 + graph_open_degree(repeats, expansion->graph.labels[upward->labels[edge]]);
    if (!allow_table_rows(cascade->run, count, "the list of links", error))
        return false;
    Listings *listings = &cascade->listings;
    *listings = (Listings){NEW(scratch, uint32_t, (size_t)upward->node_count + 1, error),
                           NEW(scratch, uint32_t, count, error), NEW(scratch, uint32_t, count, error),
                           NEW(scratch, uint32_t, count, error), NEW(scratch, uint32_t, count, error)};
    return listings->starts && listings->nodes && listings->parents && listings->edges && listings->rows;
}

static void add_listing(Listings *listings, uint32_t node, uint32_t parent, uint32_t edge, uint32_t row) {
    size_t at = listings->table.row_count++;
    listings->nodes[at] = node;
    listings->parents[at] = parent;
    listings->edges[at] = edge;
    listings->rows[at] = row;
}

static bool list_rows(Cascade *cascade, const Graph *upward, const Graph *repeats, Error *error) {
    const Expansion *expansion = cascade->expansion;
    Listings *listings = &cascade->listings;
    size_t work = 0;
    for (uint32_t node = 0; node < upward->node_count; node++) {
        if (!graph_tick(cascade->run->task, &work, upward, node, error))
            return false;
        if (!expansion->load_levels[node])
            add_listing(listings, node, NO_NODE, NO_NODE, expansion->node_rows[node]);
        for (uint32_t up = upward->starts[node]; up < upward->starts[node + 1]; up++) {
            uint32_t edge = upward->labels[up], row = expansion->graph.labels[edge];
            add_listing(listings, node, upward->targets[up], edge, row);
            for (uint32_t repeat = repeats->starts[row]; repeat < repeats->starts[row + 1]; repeat++)
                add_listing(listings, node, upward->targets[up], edge, repeats->targets[repeat]);
        }
        listings->starts[node + 1] = (uint32_t)listings->table.row_count;
    }
    return true;
}

static bool select_column(Cascade *cascade, size_t column, Error *error) {
    const BoundPort *port = &cascade->run->inputs[0].run->bound->ports[PORT_NODES];
    Listings *listings = &cascade->listings;
    const Column *source = &cascade->nodes->columns[column];
    const uint32_t *rows = listings->nodes;
    if (column == NODES_PARENT_ID) {
        source = &cascade->expansion->ids;
        rows = listings->parents;
    } else if (!port->derivations[column].action) {
        source = &cascade->expansion->rows.columns[carried_source(port, column)];
        rows = listings->rows;
    }
    Column selected;
    if (!column_select(cascade->run->scratch, source, rows, listings->table.row_count, &selected, error))
        return false;
    column_take(&listings->table.columns[column], selected);
    return true;
}

static bool select_columns(Cascade *cascade, Error *error) {
    Arena *scratch = cascade->run->scratch;
    Table *table = &cascade->listings.table;
    const Column *origins = &cascade->expansion->rows.origins;
    size_t row_count = table->row_count;
    if (!schema_of(scratch, cascade->nodes, table, error))
        return false;
    table->row_count = row_count;
    if (origins->integers &&
        !column_select(scratch, origins, cascade->listings.rows, row_count, &table->origins, error))
        return false;
    const Expr *expressions[] = {cascade->settings->link, cascade->settings->value};
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        size_t count;
        const ColumnUse *uses = expr_columns(expressions[i], &count);
        for (const ColumnUse *use = uses; use < uses + count; use++)
            if (use->side == 0 && !select_column(cascade, use->column, error))
                return false;
    }
    return true;
}

bool cascade_list(Cascade *cascade, Error *error) {
    StepRun *run = cascade->run;
    Graph upward, repeats;
    if (!graph_reverse(run->task, run->scratch, &cascade->expansion->graph, &upward, error) ||
        !find_repeats(cascade, &repeats, error))
        return false;
    if (!allocate_listings(cascade, &upward, &repeats, error))
        return false;
    if (!list_rows(cascade, &upward, &repeats, error))
        return false;
    return select_columns(cascade, error);
}
