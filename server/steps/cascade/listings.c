/* Lays out the rows that a cascade's expressions read. `nodes` shows one row of each node, but a shared part
 * has a row under each of its parents, each with a quantity of its own. */
#include "steps/cascade/cascade.h"
#include "steps/expand/ports/ports.h"

bool cascade_start_listing(Cascade *cascade, Error *error) {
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
    EdgeList list = {first_rows, later_rows, NULL, count};
    return graph_build(run->task, run->scratch, (uint32_t)expansion->rows.row_count, list, &cascade->repeats,
                       error) &&
           graph_reverse(run->task, run->scratch, &expansion->graph, &cascade->upward, error);
}

static bool add_listing(Cascade *cascade, uint32_t parent, uint32_t edge, uint32_t row, Error *error) {
    size_t at = cascade->listing_count++;
    if (!RESERVE(cascade->run->scratch, cascade->listings, cascade->listing_capacity, at + 1, error))
        return false;
    cascade->listings[at] = (Listing){(uint32_t)cascade->piece_count, parent, edge, row};
    return task_tick(cascade->run->task, at, error);
}

/* A piece lasts only while all that it reads stays the same, so this may end its period sooner. */
static bool list_piece(Cascade *cascade, Piece *piece, Error *error) {
    const Expansion *expansion = cascade->expansion;
    const Graph *upward = &cascade->upward, *repeats = &cascade->repeats;
    uint32_t node = piece->node;
    piece->shown = cascade->periods ? cascade_shown_row(cascade, node, &piece->period) : node;
    if (!expansion->load_levels[node])
        return add_listing(cascade, NO_ROW, NO_ROW, expansion->node_rows[node], error);
    for (uint32_t up = upward->starts[node]; up < upward->starts[node + 1]; up++) {
        uint32_t edge = upward->labels[up], row = expansion->graph.labels[edge], parent = upward->targets[up];
        if (cascade->periods)
            parent = cascade_parent_piece(cascade, parent, &piece->period);
        if (!add_listing(cascade, parent, edge, row, error))
            return false;
        for (uint32_t repeat = repeats->starts[row]; repeat < repeats->starts[row + 1]; repeat++)
            if (!add_listing(cascade, parent, edge, repeats->targets[repeat], error))
                return false;
    }
    return true;
}

bool cascade_list(Cascade *cascade, uint32_t node, Error *error) {
    StepRun *run = cascade->run;
    const Periods *periods = &cascade->expansion->timelines.periods;
    Period rest = cascade->periods ? (Period){periods->froms[node], periods->tos[node]} : (Period){0, 1};
    while (rest.from < rest.to) {
        Piece piece = {.node = node, .period = rest};
        if (!list_piece(cascade, &piece, error) ||
            !RESERVE(run->scratch, cascade->pieces, cascade->piece_capacity, cascade->piece_count + 1, error))
            return false;
        cascade->pieces[cascade->piece_count++] = piece;
        rest.from = piece.period.to;
    }
    return allow_table_rows(run, cascade->piece_count, "the cascade", error) &&
           allow_table_rows(run, cascade->listing_count, "the list of links", error);
}

bool cascade_parent_schema(Arena *arena, const Table *nodes, const CascadeSettings *settings, Table *out,
                           Error *error) {
    *out = (Table){.column_count = nodes->column_count + (settings->place == nodes->column_count)};
    if (!(out->columns = NEW(arena, Column, out->column_count, error)))
        return false;
    for (size_t i = 0; i < out->column_count; i++)
        out->columns[i] = i == settings->place ? settings->column : column_schema(&nodes->columns[i]);
    return true;
}

/* The numbers by which a listing's values are found. */
typedef enum { BY_ROW, BY_EDGE, BY_SHOWN, BY_PARENT, BY_PARENT_NODE, BY_PARENT_SHOWN, LOOKUP_COUNT } Lookup;

typedef struct {
    const Cascade *cascade;
    Arena *arena;
    uint32_t *lookups[LOOKUP_COUNT]; /* each is made when it is first needed */
} Selector;

static uint32_t look_up(const Cascade *cascade, Listing listing, Lookup lookup) {
    if (lookup == BY_ROW || lookup == BY_EDGE)
        return lookup == BY_ROW ? listing.row : listing.edge;
    if (lookup == BY_SHOWN)
        return cascade->pieces[listing.piece].shown;
    if (lookup == BY_PARENT || listing.parent == NO_ROW)
        return listing.parent;
    const Piece *parent = &cascade->pieces[listing.parent];
    return lookup == BY_PARENT_NODE ? parent->node : parent->shown;
}

static bool select_by(Selector *selector, const Column *source, Lookup lookup, Column *out, Error *error) {
    const Cascade *cascade = selector->cascade;
    uint32_t **rows = &selector->lookups[lookup];
    if (!*rows) {
        if (!(*rows = NEW(selector->arena, uint32_t, cascade->listing_count, error)))
            return false;
        for (size_t i = 0; i < cascade->listing_count; i++)
            (*rows)[i] = look_up(cascade, cascade->listings[i], lookup);
    }
    Column selected;
    if (!column_select(selector->arena, source, *rows, cascade->listing_count, &selected, error))
        return false;
    column_take(out, selected);
    return true;
}

static bool select_own(Selector *selector, size_t column, Column *out, Error *error) {
    const Cascade *cascade = selector->cascade;
    const BoundPort *port = &cascade->run->inputs[0].run->bound->ports[PORT_NODES];
    if (column == NODES_PARENT_ID)
        return select_by(selector, &cascade->expansion->ids, BY_PARENT_NODE, out, error);
    if (port->derivations[column].action)
        return select_by(selector, &cascade->nodes->columns[column], BY_SHOWN, out, error);
    return select_by(selector, &cascade->expansion->rows.columns[carried_source(port, column)], BY_ROW, out,
                     error);
}

bool cascade_select(const Cascade *cascade, Arena *arena, ListedTables *tables, Error *error) {
    const CascadeSettings *settings = cascade->settings;
    const Expansion *expansion = cascade->expansion;
    Selector selector = {cascade, arena};
    tables->own.row_count = tables->parent.row_count = tables->weight.row_count = cascade->listing_count;
    for (size_t i = 0; i < settings->own_columns.count; i++) {
        size_t column = settings->own_columns.items[i].column;
        if (!select_own(&selector, column, &tables->own.columns[column], error))
            return false;
    }
    for (size_t i = 0; i < settings->parent_columns.count; i++) {
        size_t column = settings->parent_columns.items[i].column;
        if (!select_by(&selector, &cascade->nodes->columns[column], BY_PARENT_SHOWN,
                       &tables->parent.columns[column], error))
            return false;
    }
    Column weights = {.type = TYPE_DECIMAL, .decimals = (Decimal *)expansion->weights};
    if (settings->link_reads_weight &&
        !select_by(&selector, &weights, BY_EDGE, tables->weight.columns, error))
        return false;
    const Column *origins = &expansion->rows.origins;
    if (origins->integers && !select_by(&selector, origins, BY_ROW, &tables->own.origins, error))
        return false;
    return select_by(&selector, &cascade->results, BY_PARENT, &tables->parent.columns[settings->place],
                     error);
}
