#include "plan/reference.h"

#include "plan/plan_internal.h"

static const char *const KIND_NAMES[] = {
    [OPTION_TEXT] = "text",       [OPTION_COLUMN] = "column",       [OPTION_COUNT] = "count",
    [OPTION_BOOLEAN] = "boolean", [OPTION_CHOICE] = "choice",       [OPTION_EXPRESSION] = "expression",
    [OPTION_INPUT] = "input",     [OPTION_HIERARCHY] = "hierarchy", [OPTION_RECORD] = "record",
    [OPTION_ANY] = "any"};

static json_t *options_to_json(const Option *options);

static json_t *option_to_json(const Option *option) {
    json_t *json =
        json_pack("{s:s, s:s, s:s, s:b, s:b}", "name", option->name, "kind", KIND_NAMES[option->kind], "doc",
                  option->doc, "required", option->is_required, "list", option->is_list);
    if (option->choices) {
        json_t *choices = json_array();
        for (const char *const *choice = option->choices; *choice; choice++)
            json_array_append_new(choices, json_string(*choice));
        json_object_set_new(json, "choices", choices);
    }
    if (option->most)
        json_object_set_new(json, "most", json_integer(option->most));
    if (option->fields)
        json_object_set_new(json, "fields", options_to_json(option->fields));
    json_set_string(json, "shorthand", option->shorthand);
    if (option->schema)
        json_object_set_new(json, "schema", json_loads(option->schema, 0, NULL));
    return json;
}

static json_t *options_to_json(const Option *options) {
    json_t *list = json_array();
    for (; options->name; options++)
        json_array_append_new(list, option_to_json(options));
    return list;
}

json_t *steps_reference(void) {
    json_t *steps = json_array();
    for (const StepType *const *type = STEP_TYPES; *type; type++) {
        json_t *ports = json_array();
        for (const PortType *port = (*type)->ports; port->name; port++)
            json_array_append_new(ports, json_pack("{s:s, s:s, s:b}", "name", port->name, "doc", port->doc,
                                                   "default", port->is_default));
        json_array_append_new(steps, json_pack("{s:s, s:s, s:o, s:o}", "op", (*type)->op, "doc", (*type)->doc,
                                               "options", options_to_json((*type)->options), "ports", ports));
    }
    return json_pack("{s:o, s:o, s:o}", "steps", steps, "job", options_to_json(JOB_OPTIONS), "output",
                     options_to_json(OUTPUT_OPTION.fields));
}
