/* What the ports share: declaring columns with their lineage, and carrying the input's columns. */
#include "steps/expand/ports/ports.h"

bool expr_reads_side(const Expr *expr, size_t side) {
    size_t count = 0;
    const ColumnUse *uses = expr ? expr_columns(expr, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (uses[i].side == side)
            return true;
    return false;
}

Decimal shown_weight(Decimal weight) {
    enum { WEIGHT_PLACES = 18 };
    /* Dropping places cannot overflow. */
    if (weight.scale > WEIGHT_PLACES && decimal_round(weight, WEIGHT_PLACES, ROUND_HALF_AWAY, &weight))
        return decimal_normalize(weight);
    return weight;
}

static bool trace_if(StepBinder *binder, InputColumns *list, bool is_source, size_t column, Error *error) {
    return !is_source || trace_column(binder, list, (InputColumn){0, column}, error);
}

static bool trace_all_if(StepBinder *binder, InputColumns *list, bool is_source, const InputColumns *columns,
                         Error *error) {
    for (size_t i = 0; i < columns->count; i++)
        if (!trace_if(binder, list, is_source, columns->items[i].column, error))
            return false;
    return true;
}

bool trace_sources(StepBinder *binder, InputColumns *list, unsigned sources, Error *error) {
    static const size_t SIDE_INPUTS[SIDE_COUNT] = {0, 0, 0, NO_COLUMN};
    const ExpandSettings *settings = binder->details;
    if (sources & FROM_LABEL)
        sources |= FROM_ID;
    if ((sources & FROM_ID) && settings->roles.is_edge_list)
        sources |= FROM_PARENT;
    if ((sources & FROM_PATH_CONDITION) && expr_reads_side(settings->path_condition, SIDE_PATH))
        sources |= FROM_FIRST_LEVEL;
    if (!trace_if(binder, list, sources & FROM_LABEL, settings->roles.label, error) ||
        !trace_if(binder, list, sources & FROM_LABEL, settings->roles.parent_label, error) ||
        !trace_all_if(binder, list, sources & FROM_ID, &settings->id_parts, error) ||
        !trace_all_if(binder, list, sources & FROM_PARENT, &settings->parent_parts, error) ||
        !trace_all_if(binder, list, sources & FROM_BY, &settings->by, error) ||
        !trace_if(binder, list, sources & FROM_BOUNDS, settings->valid.from, error) ||
        !trace_if(binder, list, sources & FROM_BOUNDS, settings->valid.to, error))
        return false;
    if (!trace_all_if(binder, list, sources & FROM_ORDER, &settings->order.columns, error))
        return false;
    const struct {
        unsigned source;
        const Expr *expr;
    } expressions[] = {
        {FROM_CONDITION, settings->condition}, {FROM_START, settings->start},
        {FROM_SKIP, settings->skip},           {FROM_FIRST_LEVEL, settings->first_level},
        {FROM_WEIGHT, settings->weight},       {FROM_PATH_CONDITION, settings->path_condition}};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        if ((sources & expressions[i].source) &&
            !trace_expression(binder, list, expressions[i].expr, SIDE_INPUTS, error))
            return false;
    return true;
}

bool declare_made(StepBinder *binder, BoundPort *port, const MadeColumn *columns, size_t count,
                  Error *error) {
    for (const MadeColumn *column = columns; column < columns + count; column++) {
        if (column->is_optional && !option_lists(binder->spec, "add", column->name))
            continue;
        if (!port_add(binder, port, column->name, column->type, "expanded", error) ||
            !trace_sources(binder, &port_last(port)->origins, column->origins, error) ||
            !trace_sources(binder, &port_last(port)->influences, column->influences, error))
            return false;
    }
    return true;
}

ColumnRole *made_roles(StepRun *run, const BoundPort *port, const MadeColumn *columns, size_t count,
                       ColumnRole rest, Error *error) {
    const Table *table = &port->schema;
    ColumnRole *roles = NEW(run->arena, ColumnRole, table->column_count, error);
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

bool declare_passed(StepBinder *binder, BoundPort *port, size_t column, Error *error) {
    const char *name = binder->inputs[0].schema->columns[column].name;
    bool is_reserved = is_dated(binder->details) && (text_equal_folded(text_of(name), TEXT("valid_from")) ||
                                                     text_equal_folded(text_of(name), TEXT("valid_to")));
    if (is_reserved)
        name = arena_format(binder->arena, error, "input_%s", name);
    name = port_free_name(binder, port, name, "input_", error);
    return name && port_pass(binder, port, (InputColumn){0, column}, name, error);
}

bool declare_carried(StepBinder *binder, BoundPort *port, RoleNames names, Error *error) {
    const ExpandSettings *settings = binder->details;
    const Roles *roles = &settings->roles;
    if (settings->id_parts.count > 1)
        names.id = names.parent = NULL;
    const Table *input = binder->inputs[0].schema;
    for (size_t i = 0; i < input->column_count; i++) {
        const Column *column = &input->columns[i];
        if ((i == roles->id && is_called(column, names.id)) ||
            (i == roles->parent && is_called(column, names.parent)) ||
            (i == roles->label && is_called(column, names.label)) || lists_column(&settings->by, i))
            continue;
        if (!declare_passed(binder, port, i, error))
            return false;
        if (i == roles->id && !trace_sources(binder, &port_last(port)->origins, FROM_ID, error))
            return false;
        if (lists_column(&settings->inherited, i) &&
            !trace_sources(binder, &port_last(port)->influences, FROM_EDGES, error))
            return false;
    }
    return true;
}

Carried carried_of(const BoundPort *port) {
    size_t first = port->schema.column_count;
    while (!port->derivations[first - 1].action)
        first--;
    return (Carried){first, port->schema.column_count - first};
}

bool fill_carried(Arena *arena, const Expansion *expansion, const BoundPort *port, const uint32_t *rows,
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
