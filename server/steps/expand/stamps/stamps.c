#include "steps/expand/stamps/stamps.h"

/* The closure and the paths both start with these, as selections over the expansion's ids. */
enum { ANCESTOR, DESCENDANT, ENDS };

static size_t count_parts(const ExpandSettings *settings) {
    return settings->id_parts.count > 1 ? settings->id_parts.count : 0;
}

static bool declare_parts(StepBinder *binder, const ExpandSettings *settings, BoundPort *port, Error *error) {
    static const char *const PREFIXES[ENDS] = {"ancestor", "descendant"};
    const Table *input = binder->inputs[0].schema;
    for (size_t end = 0; end < ENDS; end++) {
        for (size_t i = 0; i < count_parts(settings); i++) {
            const char *part = input->columns[settings->id_parts.items[i].column].name;
            const char *name =
                arena_format(binder->arena, error, "%s_%s%s", PREFIXES[end],
                             text_equal_folded(text_of(part), TEXT("id")) ? "input_" : "", part);
            name = port_free_name(binder, port, name, "input_", error);
            if (!name ||
                !port_declare(binder, port, name, id_part_schema(settings, input, i), "expanded", error))
                return false;
            InputColumns *origins = &port_last(port)->origins;
            if (!trace_column(binder, origins, settings->id_parts.items[i], error) ||
                (settings->roles.is_edge_list &&
                 !trace_column(binder, origins, settings->parent_parts.items[i], error)))
                return false;
        }
    }
    return true;
}

bool stamps_declare(StepBinder *binder, ExpandSettings *settings, Error *error) {
    const Validity *valid = &settings->valid;
    Type type = TYPE_DATE;
    if (valid->is_given &&
        !bounds_type(binder->task, binder->inputs[0].schema, valid->from, valid->to, &type, error))
        return blame_option(binder->step, "valid", error);
    const MadeColumn period[] = {{"valid_from", type, FROM_BOUNDS, FROM_EDGES},
                                 {"valid_to", type, FROM_BOUNDS, FROM_EDGES}};
    for (size_t i = 0; i < EXPAND_PORT_COUNT; i++) {
        BoundPort *port = &binder->ports[i];
        settings->plain_widths[i] = port->schema.column_count;
        if (!trace_sources(binder, &port->influences, FROM_BY | FROM_BOUNDS, error) ||
            (i == PORT_CLOSURE && !declare_parts(binder, settings, port, error)))
            return false;
        for (size_t nth = 0; nth < settings->by.count; nth++)
            if (!declare_passed(binder, port, settings->by.items[nth].column, error))
                return false;
        if (is_dated(settings) && !declare_made(binder, port, period, COUNT_OF(period), error))
            return false;
    }
    return true;
}

bool stamps_hide(StepRun *run, Error *error) {
    const ExpandSettings *settings = run->bound->details;
    BoundPort *plain = NEW(run->arena, BoundPort, EXPAND_PORT_COUNT, error);
    for (size_t i = 0; plain && i < EXPAND_PORT_COUNT; i++) {
        Port *port = &run->ports[i];
        plain[i] = *port->bound;
        plain[i].schema.column_count = port->rows.table.column_count = settings->plain_widths[i];
        port->bound = &plain[i];
    }
    return plain != NULL;
}

/* The listed columns of the expansion's rows, by node. */
static bool select_by_node(Arena *arena, const Expansion *expansion, const InputColumns *columns,
                           size_t count, Table *out, Error *error) {
    Table chosen = {NEW(arena, Column, count, error), count};
    for (size_t i = 0; chosen.columns && i < count; i++)
        chosen.columns[i] = expansion->rows.columns[columns->items[i].column];
    return chosen.columns &&
           table_select(arena, &chosen, expansion->node_rows, expansion->graph.node_count, out, error);
}

/* ---- Ports that stream ---- */

typedef struct {
    Rows inner; /* the plain columns, then any period */
    Table shape;
    size_t plain_width;
    Table parts; /* by node */
    Table by;    /* likewise */
} StampedRows;

typedef struct {
    const StampedRows *rows;
    Budget *budget;
    RowSink sink;
} Stamper;

static bool stamp_batch(const StampedRows *rows, Arena *arena, const Table *batch, Table *out, Error *error) {
    const Table *tables[] = {&rows->parts, &rows->parts, &rows->by};
    *out = *batch;
    out->column_count = rows->shape.column_count;
    if (!(out->columns = NEW(arena, Column, out->column_count, error)))
        return false;
    memcpy(out->columns, rows->shape.columns, out->column_count * sizeof(Column));
    memcpy(out->columns, batch->columns, rows->plain_width * sizeof(Column));
    Column *next = out->columns + rows->plain_width;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        Table chosen;
        const uint32_t *nodes = batch->columns[i ? DESCENDANT : ANCESTOR].selection;
        if (!table_select(arena, tables[i], nodes, batch->row_count, &chosen, error))
            return false;
        for (size_t column = 0; column < chosen.column_count; column++)
            column_take(next++, chosen.columns[column]);
    }
    for (size_t column = rows->plain_width; column < batch->column_count; column++)
        column_take(next++, batch->columns[column]);
    return true;
}

static bool put_stamped(void *context, const Table *batch, Error *error) {
    const Stamper *stamper = context;
    Arena arena = arena_make(stamper->budget);
    Table stamped;
    bool ok = stamp_batch(stamper->rows, &arena, batch, &stamped, error) &&
              stamper->sink.put(stamper->sink.context, &stamped, error);
    arena_free(&arena);
    return ok;
}

static bool produce_stamped(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const StampedRows *rows = state;
    Stamper stamper = {rows, scratch->budget, sink};
    return rows->inner.produce(rows->inner.state, task, scratch, (RowSink){put_stamped, &stamper}, error);
}

static bool stamp_stream(StepRun *run, const Expansion *expansion, size_t index, Table shape, Error *error) {
    const ExpandSettings *settings = run->bound->details;
    Rows *rows = &run->ports[index].rows;
    StampedRows *stamped = NEW(run->arena, StampedRows, 1, error);
    if (!stamped || (is_dated(settings) && !date_pairs(run, expansion, rows, error)))
        return false;
    *stamped = (StampedRows){*rows, shape, settings->plain_widths[index]};
    *rows = (Rows){shape, produce_stamped, stamped, rows->produced_count};
    size_t parts = index == PORT_CLOSURE ? count_parts(settings) : 0;
    return select_by_node(run->arena, expansion, &settings->id_parts, parts, &stamped->parts, error) &&
           select_by_node(run->arena, expansion, &settings->by, settings->by.count, &stamped->by, error);
}

/* The routes that are one path at different times lie far apart, so dated paths are gathered. */
typedef struct {
    const Expansion *expansion;
    TableBuilder builder;
    uint32_t *rows;
    size_t capacity;
} PathGatherer;

static bool put_gathered(void *context, const Table *batch, Error *error) {
    PathGatherer *gatherer = context;
    size_t first = gatherer->builder.table.row_count;
    if (!RESERVE(gatherer->builder.arena, gatherer->rows, gatherer->capacity, first + batch->row_count,
                 error))
        return false;
    for (size_t row = 0; row < batch->row_count; row++)
        gatherer->rows[first + row] =
            gatherer->expansion->node_rows[batch->columns[DESCENDANT].selection[row]];
    return builder_append(&gatherer->builder, batch, error);
}

static bool gather_paths(StepRun *run, const Expansion *expansion, const Rows *paths, PlacedRows *out,
                         Error *error) {
    PathGatherer gatherer = {expansion};
    if (!builder_start(&gatherer.builder, run->arena, &paths->table, error) ||
        !RESERVE(run->arena, gatherer.rows, gatherer.capacity, 1, error) ||
        !rows_send(run->task, paths, (RowSink){put_gathered, &gatherer}, error))
        return false;
    *out = (PlacedRows){gatherer.builder.table, gatherer.rows};
    return true;
}

/* ---- All ports ---- */

static bool stamp_port(StepRun *run, const Expansion *expansion, size_t index, Dating *dating, Error *error) {
    Port *port = &run->ports[index];
    Rows *rows = &port->rows;
    port->bound = &run->bound->ports[index];
    if (port->bound->schema.column_count == rows->table.column_count)
        return true;
    /* The columns are still there, and the plain ones have the types that they turned out to have. */
    Table shape = rows->table;
    shape.column_count = port->bound->schema.column_count;
    PlacedRows placed = {rows->table, index == PORT_NODES ? expansion->node_rows : expansion->graph.labels};
    if (index == PORT_NODES)
        return stamp_partitions(run->arena, expansion, placed, &shape, &rows->table, error) &&
               (!dating || date_nodes(run, expansion, &rows->table, dating, error));
    if (!port->is_wanted || index == PORT_PROBLEMS) {
        rows->table = shape;
        return true;
    }
    if (rows->produce && (index == PORT_CLOSURE || !dating))
        return stamp_stream(run, expansion, index, shape, error);
    if (rows->produce && !gather_paths(run, expansion, rows, &placed, error))
        return false;
    *rows = (Rows){0};
    return stamp_table(run, expansion, placed, &shape, &rows->table, error);
}

static void set_roles(const ExpandSettings *settings, size_t index, ColumnRole *roles) {
    ColumnRole *next = roles + settings->plain_widths[index];
    for (size_t i = 0; index == PORT_CLOSURE && i < ENDS * count_parts(settings); i++)
        *next++ = i < count_parts(settings) ? HOLDS_ANCESTOR_PART : HOLDS_DESCENDANT_PART;
    for (size_t i = 0; i < settings->by.count; i++)
        *next++ = HOLDS_BY;
    if (is_dated(settings)) {
        next[0] = HOLDS_VALID_FROM;
        next[1] = HOLDS_VALID_TO;
    }
}

static Dating *start_dating(Arena *arena, const Expansion *expansion, Error *error) {
    const Timelines *timelines = &expansion->timelines;
    Column period[] = {{"valid_from"}, {"valid_to"}};
    take_periods(&expansion->calendar, timelines->periods, period);
    Dating *dating = NEW(arena, Dating, 1, error);
    if (dating)
        *dating = (Dating){.version_count = expansion->graph.node_count,
                           .valid_from = period[0],
                           .valid_to = period[1],
                           .heads = timelines->heads,
                           .version_keys = timelines->keys,
                           .is_end_inclusive = expansion->calendar.is_inclusive,
                           .scale = expansion->calendar.scale};
    return dating;
}

bool stamps_add(StepRun *run, const Expansion *expansion, Hierarchy *hierarchy, Error *error) {
    const ExpandSettings *settings = run->bound->details;
    Dating *dating = NULL;
    if (is_dated(settings) && !(dating = start_dating(run->arena, expansion, error)))
        return false;
    for (size_t i = 0; i < EXPAND_PORT_COUNT; i++)
        if (!stamp_port(run, expansion, i, dating, error))
            return false;
    ColumnRole *of_nodes = nodes_roles(run, error), *of_closure = closure_roles(run, error);
    if (!of_nodes || !of_closure)
        return false;
    set_roles(settings, PORT_NODES, of_nodes);
    set_roles(settings, PORT_CLOSURE, of_closure);
    hierarchy->nodes = run->ports[PORT_NODES].rows.table;
    hierarchy->dating = dating;
    hierarchy->node_roles = of_nodes;
    hierarchy->closure_roles = of_closure;
    return select_by_node(run->arena, expansion, &settings->id_parts, count_parts(settings),
                          &hierarchy->id_parts, error);
}
