#include "steps/cascade/cascade.h"

#include "steps/expand/ports/ports.h"

static const char *const COMBINATIONS[] = {"sum", "min", "max", NULL};

static const Option OPTIONS[] = {
    {"hierarchy", OPTION_HIERARCHY, "The `expand` step that draws the hierarchy.", .is_required = true},
    {"column", OPTION_TEXT, "The name of the column to compute.", .is_required = true},
    {"link", OPTION_EXPRESSION,
     "What a link brings down to its child. It reads the link's row, the parent's result as `parent.COLUMN`, "
     "the parent's other columns likewise, and the hierarchy's weight as `link.weight`. Default: the "
     "parent's result."},
    {"combine", OPTION_CHOICE,
     "How a node's links become one value, `incoming`: their `sum`, `min` or `max`, with nulls left out. "
     "Default: `sum` for numbers; other values must agree.",
     .choices = COMBINATIONS},
    {"value", OPTION_EXPRESSION, "A node's result, from its row and `incoming`, which is null at a top.",
     .is_required = true},
    {"type", OPTION_CHOICE, "The column's type, to which `value` is cast. Default: decimal.",
     .choices = TYPE_NAMES},
    {0},
};

static const PortType PORTS[] = {{"result",
                                  "`node_id`, the computed column, and the hierarchy's `by` columns and "
                                  "period, in the order of its `nodes`.",
                                  true},
                                 {0}};

/* For trace_expression: just the side that both expressions have first. */
static const size_t ROW_ALONE[] = {0, NO_COLUMN, NO_COLUMN};

static const char *link_source(StepBinder *binder, const char *name, Error *error) {
    const char *given = json_string_at(binder->spec, "link");
    if (given)
        return given;
    Buffer source = buffer_make(binder->arena);
    buffer_add_string(&source, "parent.\"");
    for (; *name; name++)
        buffer_add(&source, *name == '"' ? TEXT("\"\"") : (Text){name, 1});
    buffer_add_byte(&source, '"');
    const char *text = buffer_string(&source);
    return buffer_check(&source, error) ? text : NULL;
}

static bool bind_link(StepBinder *binder, CascadeSettings *settings, Error *error) {
    static Column weight = {.name = "weight", .type = TYPE_DECIMAL};
    static const Table LINK = {&weight, 1};
    const Table *nodes = binder->inputs[0].schema;
    Table *parent = NEW(binder->arena, Table, 1, error);
    const char *source = link_source(binder, settings->column.name, error);
    if (!parent || !source || !cascade_parent_schema(binder->arena, nodes, settings, parent, error))
        return false;
    Scope scope = {{{NULL, nodes}, {"parent", parent, true}, {"link", &LINK, true}},
                   input_settings(binder, 0)->weight ? LINK_WEIGHT + 1 : LINK_WEIGHT};
    return bind_expression(binder, source, "link", &scope, &settings->link, error) &&
           bind_found_all(binder, error);
}

static bool bind_value(StepBinder *binder, CascadeSettings *settings, Error *error) {
    Column *incoming = NEW(binder->arena, Column, 1, error);
    Table *links = NEW(binder->arena, Table, 1, error);
    if (!incoming || !links)
        return false;
    *incoming = (Column){"incoming", expr_type(settings->link), .is_blank = expr_is_blank(settings->link)};
    *links = (Table){incoming, 1};
    Scope scope = {{{"node", binder->inputs[0].schema}, {"links", links}}, VALUE_INCOMING + 1};
    if (!bind_expression(binder, json_string_at(binder->spec, "value"), "value", &scope, &settings->value,
                         error) ||
        !bind_found_all(binder, error))
        return false;
    Type type = expr_type(settings->value);
    bool fits = json_object_get(binder->spec, "type") ? type_can_cast(type, settings->column.type)
                                                      : type_is_number(type);
    if (fits || expr_is_blank(settings->value))
        return true;
    error_set(error, ERROR_TYPE_MISMATCH, "\"value\" is %s, but the column is %s", TYPE_NAMES[type],
              TYPE_NAMES[settings->column.type]);
    step_point(binder->step, "value", error);
    return false;
}

static bool choose_combination(const StepBinder *binder, CascadeSettings *settings, Error *error) {
    Type type = expr_type(settings->link);
    settings->combination = option_choice(binder->spec, "combine", COMBINATIONS);
    if (type_is_number(type) || expr_is_blank(settings->link))
        return true;
    if (!json_object_get(binder->spec, "combine")) {
        settings->combination = COMBINE_AGREEING;
        return true;
    }
    if (settings->combination != COMBINE_SUM && expr_check_order(settings->link, binder->task, error))
        return true;
    if (settings->combination == COMBINE_SUM) {
        error_set(error, ERROR_TYPE_MISMATCH, "cannot add up the links, since \"link\" is %s",
                  TYPE_NAMES[type]);
        error_hint(error, "Set \"combine\" to \"min\" or \"max\".");
    }
    step_point(binder->step, "combine", error);
    return false;
}

/* A link over a skipped node has only the last of its rows, so a quantity read there would miss the others.
 */
static bool inspect_link(const StepBinder *binder, CascadeSettings *settings, Error *error) {
    const BoundPort *nodes = &binder->inputs[0].step->ports[PORT_NODES];
    const ExpandSettings *hierarchy = input_settings(binder, 0);
    size_t count;
    const ColumnUse *uses = expr_columns(settings->link, &count);
    for (const ColumnUse *use = uses; use < uses + count; use++) {
        settings->link_reads_weight |= use->side == LINK_WEIGHT;
        if (use->side != LINK_ROW || nodes->derivations[use->column].action ||
            lists_column(&hierarchy->inherited, carried_source(nodes, use->column)))
            continue;
        settings->link_reads_row = true;
        const Column *column = &nodes->schema.columns[use->column];
        if (!hierarchy->skip || !type_is_number(column->type))
            continue;
        error_set(
            error, ERROR_INVALID_SPEC,
            "\"link\" cannot read the number \"%s\", since a link over a skipped node stands for several "
            "rows",
            column->name);
        error_hint(error,
                   "Make it the hierarchy's \"weight\", which multiplies through skipped nodes, and read "
                   "link.weight. Or read it in \"value\", if it belongs to the node.");
        step_point(binder->step, "link", error);
        return false;
    }
    return true;
}

static bool list_read_columns(StepBinder *binder, CascadeSettings *settings, Error *error) {
    size_t count;
    const ColumnUse *uses = expr_columns(settings->link, &count);
    for (const ColumnUse *use = uses; use < uses + count; use++)
        if (use->side == LINK_PARENT && use->column != settings->place &&
            !trace_column(binder, &settings->parent_columns, (InputColumn){0, use->column}, error))
            return false;
    return trace_expression(binder, &settings->own_columns, settings->link, ROW_ALONE, error) &&
           trace_expression(binder, &settings->own_columns, settings->value, ROW_ALONE, error);
}

static bool trace_all(StepBinder *binder, InputColumns *list, const InputColumns *columns, Error *error) {
    for (size_t i = 0; i < columns->count; i++)
        if (!trace_column(binder, list, columns->items[i], error))
            return false;
    return true;
}

static bool trace_value(StepBinder *binder, const CascadeSettings *settings, Derivation *derivation,
                        Error *error) {
    InputColumns *origins = &derivation->origins;
    if (!trace_expression(binder, origins, settings->value, ROW_ALONE, error))
        return false;
    if (!expr_reads_side(settings->value, VALUE_INCOMING))
        return true;
    if (!trace_all(binder, origins, &settings->own_columns, error) ||
        !trace_all(binder, origins, &settings->parent_columns, error))
        return false;
    if (settings->link_reads_weight && !trace_weight(binder, origins, 0, error))
        return false;
    return trace_column(binder, &derivation->influences, (InputColumn){0, NODES_ID}, error) &&
           trace_column(binder, &derivation->influences, (InputColumn){0, NODES_PARENT_ID}, error);
}

/* A row ends where its value changes, so whatever decides the value decides the rows. */
static bool declare_period(StepBinder *binder, BoundPort *port, Error *error) {
    const Table *nodes = binder->inputs[0].schema;
    Derivation value = port->derivations[RESULT_VALUE];
    if (!trace_all(binder, &port->influences, &value.origins, error) ||
        !trace_all(binder, &port->influences, &value.influences, error))
        return false;
    for (size_t i = nodes->column_count - 2; i < nodes->column_count; i++)
        if (!port_add(binder, port, nodes->columns[i].name, nodes->columns[i].type, "computed", error) ||
            !trace_column(binder, &port_last(port)->origins, (InputColumn){0, i}, error))
            return false;
    return true;
}

static bool declare_result(StepBinder *binder, const CascadeSettings *settings, Error *error) {
    BoundPort *port = binder->ports;
    if (!port_pass(binder, port, (InputColumn){0, NODES_ID}, NULL, error) ||
        !port_declare(binder, port, settings->column.name, settings->column, "computed", error))
        return false;
    if (!trace_value(binder, settings, port_last(port), error) || !input_pass_by(binder, port, 0, error))
        return false;
    return !is_dated(input_settings(binder, 0)) || declare_period(binder, port, error);
}

static bool cascade_bind(StepBinder *binder, Error *error) {
    const Table *nodes = binder->inputs[0].schema;
    bool has_type = json_object_get(binder->spec, "type") != NULL;
    CascadeSettings *settings = NEW(binder->arena, CascadeSettings, 1, error);
    if (!settings)
        return false;
    binder->details = settings;
    binder->passes = PASSES_LISTED;
    settings->column = (Column){option_text(binder->spec, "column", ""),
                                has_type ? option_choice(binder->spec, "type", TYPE_NAMES) : TYPE_DECIMAL};
    settings->place = table_find(nodes, settings->column.name);
    if (settings->place == NO_COLUMN)
        settings->place = nodes->column_count;
    if (!bind_link(binder, settings, error) || !bind_value(binder, settings, error)) {
        if (error->code == ERROR_TYPE_MISMATCH && !has_type && !*error->hint)
            error_hint(error, "The computed column is decimal unless \"type\" says otherwise.");
        return false;
    }
    if (!choose_combination(binder, settings, error) || !inspect_link(binder, settings, error))
        return false;
    return list_read_columns(binder, settings, error) && declare_result(binder, settings, error);
}

static bool cascade_check(Step *step, Error *error) {
    if (*option_text(step->spec, "column", ""))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "the computed column needs a name");
    step_point(step, "column", error);
    return false;
}

static bool cascade_run(StepRun *run, Error *error) {
    Cascade cascade = {run, run->bound->details, input_expansion(run, 0), run->inputs[0].table};
    if (!expansion_allow_routes(cascade.expansion, run->task, error))
        return blame_option(run->step, "hierarchy", error);
    Column *results = &run->ports->rows.table.columns[RESULT_VALUE];
    cascade.results = *results;
    if (!cascade_descend(&cascade, error))
        return false;
    if (cascade.periods)
        return cascade_fill_periods(&cascade, run->ports, error);
    *results = cascade.results;
    return port_fill(run, run->ports, 0, NULL, cascade.nodes->row_count, error);
}

static void cascade_describe(const BoundStep *bound, Buffer *out) {
    buffer_format(out, "computes %s down %s", option_text(bound->spec, "column", ""),
                  bound->step->inputs[0].step->name);
}

const StepType CASCADE_STEP = {
    .op = "cascade",
    .doc = "Computes a column from the tops of a hierarchy down: each node's value from its own row and its "
           "parents' values.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_JOINED,
    .trusts_inputs = true,
    .check = cascade_check,
    .bind = cascade_bind,
    .run = cascade_run,
    .describe = cascade_describe,
};
