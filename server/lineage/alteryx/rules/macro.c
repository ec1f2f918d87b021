/* Where rows enter a macro, come back out of it, and go round again. */
#include "lineage/alteryx/rules/rules.h"

/* A call's answer to some questions is a line for each pair: the macro's name, '=', the caller's field. */
static bool next_pair(Text *lines, Text *inner, Text *outer) {
    for (Text line; text_next_piece(lines, TEXT("\n"), &line);)
        if (text_next_piece(&line, TEXT("="), inner) && text_next_piece(&line, TEXT("\n"), outer))
            return true;
    return false;
}

static void receive_from_caller(Visit *visit) {
    Lineage *lineage = visit->lineage;
    const Element *call = element_find(placed_of(visit->tool->call)->node, "Properties/Configuration");
    Text lines =
        text_of(setting(call, lineage_format(lineage, "$Input.%s", setting(visit->settings, "Name"))));
    Text inner, outer;
    for (Text rest = lines; next_pair(&rest, &inner, &outer);)
        anchor_require(visit->in, outer);
    const char **names = POOLED(lineage, const char *, visit->in->count);
    while (names && next_pair(&lines, &inner, &outer)) {
        size_t position = anchor_find(visit->in, outer);
        if (position != NO_FIELD)
            names[position] = lineage_string(lineage, inner);
    }
    for (size_t i = 0; names && i < visit->in->count; i++)
        anchor_pass(visit->out, visit->in, i, names[i]);
    anchor_pass_unknown(visit->out, visit->in);
}

static void receive_template(Visit *visit) {
    if (visit_adopt_cache(visit, visit->out))
        return;
    if (setting_is_on(visit->settings, "UseFileInput") || !element_find(visit->settings, "TextInput"))
        anchor_open(visit->out);
    else
        add_typed_in_fields(visit, element_find(visit->settings, "TextInput/Configuration"));
}

void rule_macro_input(Visit *visit) {
    if (visit->tool->is_source || !visit->tool->call)
        receive_template(visit);
    else
        receive_from_caller(visit);
    visit->tool->is_source &= !visit->tool->call; /* an optional input that the caller left unwired */
    visit->out->rows = visit->rows;
    if (!visit->placed->loop_end)
        return;
    visit_say_also(visit, "from the second round on, receives the output %s",
                   setting(visit->placed->loop_end->node, "Properties/Configuration/Name"));
    for (size_t i = 0; i < visit->out->count; i++)
        anchor_change(visit->out, i, NULL);
}

void close_loop(Lineage *lineage, PlacedTool *input) {
    const Wire *loop = input->tool.last_input;
    const Anchor *start = input->tool.anchors[0];
    lineage_add_origin(lineage, start->rows, loop->anchor->rows);
    for (size_t i = 0; i < start->count; i++) {
        FieldNode *node = start->fields[i].node;
        FieldNode *returned = anchor_node(loop->anchor, anchor_find(loop->anchor, text_of(node->name)));
        if (returned && returned != node && node->origins.first) {
            lineage_add_origin(lineage, node, returned);
            node->action = "looped";
        }
    }
}

/* A batch macro runs once for each row at Control, with some of that row's fields as its parameters. */
static void follow_control(Visit *visit, FieldNode *control) {
    const Wire *wire = visit_wire(visit, "Control");
    if (!wire || wire->kind != WIRE_DATA || wire->from->call == visit->tool)
        return;
    lineage_add_origin(visit->lineage, control, wire->anchor->rows);
    Text lines = text_of(setting(visit->settings, "$ControlParams")), inner, outer;
    while (next_pair(&lines, &inner, &outer))
        lineage_add_influence(visit->lineage, control,
                              anchor_node(wire->anchor, anchor_require(wire->anchor, outer)));
    visit_say(visit, ", once for each row at Control");
}

/* Gives the call an output for one of the macro's. Its fields may depend on settings that are filled in at
 * run time, and then the list that Designer cached on the call is the better source. */
static void return_output(Visit *visit, Wire *wire, FieldNode *control) {
    Anchor *anchor = anchor_start(visit->lineage, visit->tool, wire->to_port);
    if (lineage_failed(visit->lineage))
        return;
    anchor_pass_all(anchor, wire->anchor);
    anchor->rows = lineage_node(visit->lineage, visit->tool, NULL, NULL);
    lineage_add_origin(visit->lineage, anchor->rows, wire->anchor->rows);
    lineage_add_origin(visit->lineage, anchor->rows, control);
    wire->feeds = UINT64_C(1) << (visit->tool->anchor_count - 1);
    anchor->is_complete &= !visit->placed->has_driven_tools;
    if (!anchor->opening_count)
        anchor->pattern = lineage_node(visit->lineage, visit->tool, "", "unknown");
    if (!anchor->is_complete)
        visit_adopt_cache(visit, anchor);
    bool is_loop = wire->from->outputs->kind == WIRE_LOOP;
    if (!is_loop && !visit->out->name)
        visit->out = anchor;
}

void rule_call(Visit *visit) {
    const Element *runtime = element_find(visit->placed->callee->root, "Properties/RuntimeProperties");
    visit_say(visit, "calls the macro %s", file_name_of(visit->placed->macro));
    if (element_find(runtime, "IterativeMacro"))
        visit_say(visit, ", which feeds %s back to %s up to %s times",
                  setting(runtime, "IterativeMacro/Output"), setting(runtime, "IterativeMacro/Input"),
                  setting(runtime, "IterativeMacro/IterationLimit"));
    FieldNode *control = lineage_node(visit->lineage, visit->tool, NULL, NULL);
    follow_control(visit, control);
    for (Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        if (wire->from->call == visit->tool && wire->kind == WIRE_DATA &&
            !anchor_named(visit->tool, wire->to_port))
            return_output(visit, wire, control);
    if (visit->placed->ends_in_call)
        stack_inputs_by_name(visit);
}
