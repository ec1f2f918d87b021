/* The model of a job, from what its steps declared (plan/trace.h). Each output is a tool of its own. */
#include "base/json.h"
#include "lineage/anchor.h"

typedef struct {
    Lineage *lineage;
    Tool *tool;
    Wire **inputs;
    size_t input_count;
    Anchor *source; /* the fields of what a `read` reads, kept or not */
} JobStep;

static const char *string_at(const json_t *object, const char *key) {
    const char *string = json_string_at(object, key);
    return string ? string : "";
}

static Tool *add_tool(Lineage *lineage, const char *id, const char *name, const char *kind) {
    Tool *tool = POOLED(lineage, Tool, 1);
    if (!tool)
        return NULL;
    *tool = (Tool){.id = id, .name = name, .kind = kind, .is_understood = true, .role = ROLE_FILTER};
    return lineage_add_tool(lineage, tool) ? tool : NULL;
}

/* NULL when the job stopped before the step that `link` names. */
static Anchor *find_port(Lineage *lineage, const json_t *link) {
    for (size_t i = 0; i < lineage->tool_count && lineage_spend(lineage, 1); i++)
        if (strcmp(lineage->tools[i]->id, string_at(link, "from")) == 0)
            return anchor_named(lineage->tools[i], string_at(link, "from_port"));
    return NULL;
}

static Wire *connect_port(Lineage *lineage, Anchor *port, Tool *to, const char *to_port) {
    return lineage_connect(
        lineage,
        (Wire){.from = port->tool, .from_port = port->name, .to = to, .to_port = to_port, .anchor = port});
}

static Wire *input_at(const JobStep *step, const json_t *index) {
    size_t number = (size_t)json_integer_value(index);
    return json_is_integer(index) && number < step->input_count ? step->inputs[number] : NULL;
}

static FieldNode *field_of_pair(const JobStep *step, const json_t *pair) {
    const Wire *input = input_at(step, json_array_get(pair, 0));
    Anchor *anchor = input ? input->anchor : step->source;
    return anchor_node(anchor, anchor_require(anchor, json_to_text(json_array_get(pair, 1))));
}

static void add_influences(const JobStep *step, FieldNode *node, const json_t *holder) {
    const json_t *pairs = json_object_get(holder, "influences");
    for (size_t i = 0; i < json_array_size(pairs); i++)
        lineage_add_influence(step->lineage, node, field_of_pair(step, json_array_get(pairs, i)));
}

/* The input that all the pairs are columns of, if there is one. */
static const Anchor *only_input(const JobStep *step, const json_t *pairs) {
    const Wire *first = input_at(step, json_array_get(json_array_get(pairs, 0), 0));
    for (size_t i = 1; i < json_array_size(pairs); i++)
        if (input_at(step, json_array_get(json_array_get(pairs, i), 0)) != first)
            return NULL;
    return first ? first->anchor : NULL;
}

static void add_field(const JobStep *step, Anchor *port, const json_t *field) {
    const char *name = string_at(field, "name");
    const char *action = step->tool->is_source ? NULL : json_string_at(field, "action");
    const json_t *origins = json_object_get(field, "origins");
    FieldNode *node = anchor_make(port, name, action, json_string_at(field, "type"));
    if (!node)
        return;
    port->fields[port->count - 1].from = only_input(step, origins);
    if (step->tool->is_source && !json_array_size(origins))
        lineage_add_origin(step->lineage, node,
                           anchor_node(step->source, anchor_require(step->source, text_of(name))));
    for (size_t i = 0; i < json_array_size(origins); i++) {
        FieldNode *origin = field_of_pair(step, json_array_get(origins, i));
        lineage_add_origin(step->lineage, node, origin);
        if (origin && !node->action && strcmp(origin->name, name) != 0)
            node->action = "renamed";
    }
    add_influences(step, node, field);
}

static void add_port(const JobStep *step, const json_t *json) {
    Lineage *lineage = step->lineage;
    Anchor *port = anchor_start(lineage, step->tool, string_at(json, "name"));
    const json_t *fields = json_object_get(json, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++)
        add_field(step, port, json_array_get(fields, i));
    port->rows = lineage_node(lineage, step->tool, NULL, NULL);
    for (const Wire *wire = step->tool->inputs; wire; wire = wire->next_in)
        lineage_add_origin(lineage, port->rows, wire->anchor->rows);
    add_influences(step, port->rows, json);
    const json_t *feeders = json_object_get(json, "inputs");
    for (size_t i = 0; i < json_array_size(feeders) && !lineage_failed(lineage); i++) {
        Wire *wire = input_at(step, json_array_get(feeders, i));
        if (wire)
            wire->feeds |= UINT64_C(1) << (step->tool->anchor_count - 1);
    }
}

static void add_step(Lineage *lineage, const json_t *json) {
    const json_t *inputs = json_object_get(json, "inputs"), *ports = json_object_get(json, "ports");
    Tool *tool = add_tool(lineage, string_at(json, "id"), string_at(json, "id"), string_at(json, "kind"));
    JobStep step = {lineage, tool, POOLED(lineage, Wire *, json_array_size(inputs)), json_array_size(inputs)};
    if (!tool || !step.inputs)
        return;
    tool->action = string_at(json, "action");
    tool->dataset = json_object_get(json, "source");
    tool->is_source = step.input_count == 0;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (strcmp(ROLE_NAMES[role], string_at(json, "role")) == 0)
            tool->role = role;
    for (Selection selection = SELECTS_ALL; selection <= SELECTS_LISTED; selection++)
        if (strcmp(SELECTION_NAMES[selection], string_at(json, "selection")) == 0)
            tool->selection = selection;
    step.source = anchor_start(lineage, tool, NULL);
    anchor_open(step.source);
    for (size_t i = 0; i < step.input_count; i++) {
        const json_t *input = json_array_get(inputs, i);
        Anchor *port = find_port(lineage, input);
        if (port && (step.inputs[i] = connect_port(lineage, port, tool, string_at(input, "port"))))
            step.inputs[i]->feeds = 0;
    }
    for (size_t i = 0; i < json_array_size(ports); i++)
        add_port(&step, json_array_get(ports, i));
}

static void add_output(Lineage *lineage, const json_t *json) {
    const char *name = string_at(json, "name");
    const json_t *target = json_object_get(json, "target");
    Anchor *port = find_port(lineage, json);
    Tool *tool = port ? add_tool(lineage, lineage_format(lineage, "output:%s", name), name, "output") : NULL;
    if (!tool)
        return;
    tool->result = port;
    tool->dataset = json;
    tool->action = json_is_object(target)
                       ? lineage_format(lineage, "publishes %s as %s on %s", name, string_at(target, "table"),
                                        string_at(target, "connection"))
                       : lineage_format(lineage, "stores %s", name);
    connect_port(lineage, port, tool, "input");
}

Lineage *lineage_of_job(Task *task, Arena *arena, const json_t *trace, Error *error) {
    Lineage *lineage = lineage_start(task, arena, error);
    if (!lineage)
        return NULL;
    const json_t *steps = json_object_get(trace, "tools"), *outputs = json_object_get(trace, "outputs");
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_step(lineage, json_array_get(steps, i));
    for (size_t i = 0; i < json_array_size(outputs); i++)
        add_output(lineage, json_array_get(outputs, i));
    return lineage_check(lineage, error) ? lineage : NULL;
}
