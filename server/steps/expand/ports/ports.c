/* What the ports share: declaring columns with their lineage, and carrying the input's columns. */
#include "steps/expand/ports/ports.h"

Scope edge_scope(const Table *rows, const Table *path, size_t side_count) {
    return (Scope){{{NULL, rows}, {"parent", rows, true}, {"start", rows, true}, {"path", path, true}},
                   side_count};
}

bool expr_reads_side(const Expr *expr, size_t side) {
    size_t count = 0;
    const ColumnUse *uses = expr ? expr_columns(expr, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (uses[i].side == side)
            return true;
    return false;
}

static bool trace_if(Step *step, InputColumns *list, bool is_source, size_t column, Error *error) {
    return !is_source || trace_column(step, list, (InputColumn){0, column}, error);
}

bool trace_sources(Step *step, InputColumns *list, unsigned sources, Error *error) {
    static const size_t SIDE_INPUTS[SIDE_COUNT] = {0, 0, 0, NO_COLUMN};
    const Expansion *expansion = step->state;
    const ExpandOptions *options = &expansion->options;
    if (sources & FROM_LABEL)
        sources |= FROM_ID;
    if ((sources & FROM_ID) && options->roles.is_edge_list)
        sources |= FROM_PARENT;
    if ((sources & FROM_PATH_CONDITION) && expr_reads_side(options->path_condition, SIDE_PATH))
        sources |= FROM_FIRST_LEVEL;
    if (!trace_if(step, list, sources & FROM_LABEL, options->roles.label, error) ||
        !trace_if(step, list, sources & FROM_ID, options->roles.id, error) ||
        !trace_if(step, list, sources & FROM_PARENT, options->roles.parent, error))
        return false;
    for (size_t i = 0; i < options->order.count; i++)
        if (!trace_if(step, list, sources & FROM_ORDER, options->order.columns.items[i].column, error))
            return false;
    const struct {
        unsigned source;
        const Expr *expr;
    } expressions[] = {{FROM_CONDITION, options->condition},
                       {FROM_START, options->start},
                       {FROM_FIRST_LEVEL, options->first_level},
                       {FROM_WEIGHT, options->weight},
                       {FROM_PATH_CONDITION, options->path_condition}};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        if ((sources & expressions[i].source) &&
            !trace_expression(step, list, expressions[i].expr, SIDE_INPUTS, error))
            return false;
    return true;
}

bool declare_made(Step *step, Port *port, const MadeColumn *columns, size_t count, Error *error) {
    for (const MadeColumn *column = columns; column < columns + count; column++) {
        if (column->is_optional && !option_lists(step->spec, "add", column->name))
            continue;
        if (!port_add(step, port, column->name, column->type, "expanded", error) ||
            !trace_sources(step, &port_last(port)->origins, column->origins, error) ||
            !trace_sources(step, &port_last(port)->influences, column->influences, error))
            return false;
    }
    return true;
}

const ColumnRole *made_roles(Step *step, const Port *port, const MadeColumn *columns, size_t count,
                             ColumnRole rest, Error *error) {
    const Table *table = &port->rows.table;
    ColumnRole *roles = NEW(step->arena, ColumnRole, table->column_count, error);
    for (size_t i = 0; roles && i < table->column_count; i++) {
        size_t made = 0;
        while (made < count && strcmp(columns[made].name, table->columns[i].name) != 0)
            made++;
        roles[i] = !port->derivations[i].action ? HOLDS_INPUT : made < count ? columns[made].role : rest;
    }
    return roles;
}

static bool is_called(const Column *column, const char *name) {
    return name && strcmp(column->name, name) == 0;
}

bool declare_carried(Step *step, Port *port, RoleNames names, Error *error) {
    const Expansion *expansion = step->state;
    const Roles *roles = &expansion->options.roles;
    for (size_t i = 0; i < expansion->rows.column_count; i++) {
        const Column *column = &expansion->rows.columns[i];
        if ((i == roles->id && is_called(column, names.id)) ||
            (i == roles->parent && is_called(column, names.parent)) ||
            (i == roles->label && is_called(column, names.label)))
            continue;
        const char *name = port_free_name(step, port, column->name, "input_", error);
        if (!name || !port_pass(step, port, (InputColumn){0, i}, name, error))
            return false;
        port->rows.table.columns[port->rows.table.column_count - 1].type = column->type;
        if (i == roles->id && !trace_sources(step, &port_last(port)->origins, FROM_ID, error))
            return false;
    }
    return true;
}

Carried carried_of(const Port *port) {
    size_t first = port->rows.table.column_count;
    while (!port->derivations[first - 1].action)
        first--;
    return (Carried){first, port->rows.table.column_count - first};
}

static size_t carried_source(const Port *port, size_t column) {
    return port->derivations[column].origins.items[0].column;
}

bool fill_carried(Arena *arena, const Expansion *expansion, const Port *port, const uint32_t *rows,
                  Table *out, Error *error) {
    Carried carried = carried_of(port);
    Column *columns = out->columns + (out->column_count - carried.count);
    Table selected;
    if (!table_select(arena, &expansion->rows, rows, out->row_count, &selected, error))
        return false;
    for (size_t i = 0; i < carried.count; i++)
        column_take(&columns[i], selected.columns[carried_source(port, carried.first + i)]);
    out->origins = selected.origins;
    return true;
}

/* The column of `nodes` that holds an input's column. */
static size_t nodes_column(const Step *expand, size_t source) {
    const Port *port = &expand->ports[PORT_NODES];
    const Roles *roles = &((const Expansion *)expand->state)->options.roles;
    for (size_t i = carried_of(port).first; i < port->rows.table.column_count; i++)
        if (carried_source(port, i) == source)
            return i;
    return source == roles->id ? NODES_ID : source == roles->parent ? NODES_PARENT_ID : NODES_LABEL;
}

bool trace_weight(Step *step, InputColumns *list, size_t input, Error *error) {
    const Expr *weight = input_expansion(step, input)->options.weight;
    size_t count = 0;
    const ColumnUse *uses = weight ? expr_columns(weight, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        InputColumn column = {input, nodes_column(step->inputs[input].step, uses[i].column)};
        if (!trace_column(step, list, column, error))
            return false;
    }
    return true;
}
