#include "plan/trace.h"

/* About what jansson holds for a field's entry, and for each of its pairs. */
enum { BYTES_PER_FIELD = 1024, BYTES_PER_PAIR = 256 };

static const char *const SELECTIONS[] = {
    [PASSES_ALL] = "all", [PASSES_ALL_EXCEPT] = "all_except", [PASSES_LISTED] = "listed"};

static const char *const ROLES[] = {
    [ROWS_FILTERED] = "FILTER", [ROWS_JOINED] = "JOIN", [ROWS_GROUPED] = "GROUP_BY", [ROWS_SORTED] = "SORT"};

/* A `diff` may read an earlier job beside its input. That is shown as a read of its own, and a last input. */
static bool has_side_source(const BoundStep *bound) {
    return bound->source && bound->step->input_count;
}

static json_t *input_to_json(const BoundStep *bound, size_t input) {
    if (input != NO_COLUMN)
        return json_integer((json_int_t)input);
    return has_side_source(bound) ? json_integer((json_int_t)bound->step->input_count) : json_null();
}

static json_t *pairs_to_json(const BoundStep *bound, const InputColumns *list) {
    json_t *pairs = json_array();
    for (size_t i = 0; i < list->count; i++) {
        InputColumn pair = list->items[i];
        bool is_own = pair.input == NO_COLUMN;
        const Table *schema = is_own ? &bound->source->schema : bound->inputs[pair.input].schema;
        json_array_append_new(
            pairs, json_pack("[o, s]", input_to_json(bound, pair.input), schema->columns[pair.column].name));
    }
    return pairs;
}

static bool gives_values(const BoundPort *port, size_t input) {
    for (size_t i = 0; i < port->schema.column_count; i++)
        for (size_t j = 0; j < port->derivations[i].origins.count; j++)
            if (port->derivations[i].origins.items[j].input == input)
                return true;
    return false;
}

/* A port of counts or constants alone takes no value from anywhere, yet its rows come from its inputs. */
static json_t *feeding_inputs(const BoundStep *bound, const BoundPort *port) {
    const Step *step = bound->step;
    json_t *inputs = json_array();
    for (size_t input = 0; input < step->input_count; input++)
        if (step->input_count == 1 || gives_values(port, input))
            json_array_append_new(inputs, json_integer((json_int_t)input));
    if (has_side_source(bound))
        json_array_append_new(inputs, input_to_json(bound, NO_COLUMN));
    return inputs;
}

static json_t *port_to_json(const BoundStep *bound, size_t index) {
    const BoundPort *port = &bound->ports[index];
    json_t *fields = json_array();
    for (size_t i = 0; i < port->schema.column_count; i++) {
        const Column *column = &port->schema.columns[i];
        const Derivation *derivation = &port->derivations[i];
        json_array_append_new(fields, json_pack("{s:s, s:s, s:s?, s:o, s:o}", "name", column->name, "type",
                                                TYPE_NAMES[column->type], "action", derivation->action,
                                                "origins", pairs_to_json(bound, &derivation->origins),
                                                "influences", pairs_to_json(bound, &derivation->influences)));
    }
    return json_pack("{s:s, s:o, s:o, s:o}", "name", bound->step->ports[index].type->name, "inputs",
                     feeding_inputs(bound, port), "influences", pairs_to_json(bound, &port->influences),
                     "fields", fields);
}

static bool charge_port(Arena *arena, const BoundPort *port, Error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < port->schema.column_count; i++)
        bytes +=
            BYTES_PER_FIELD + strlen(port->schema.columns[i].name) +
            BYTES_PER_PAIR * (port->derivations[i].origins.count + port->derivations[i].influences.count);
    return arena_charge(arena, bytes, error);
}

static json_t *source_to_json(const BoundStep *bound) {
    const StepSource *source = bound->source;
    json_t *json = json_object();
    json_set_string(json, "file", source->file ? source->file : json_string_at(bound->spec, "upload"));
    if (!text_is(text_of(source->sheet), "*"))
        json_set_string(json, "sheet", source->sheet);
    json_set_string(json, "connection", source->connection);
    json_set_string(json, "table", source->table);
    if (source->schema.catalog)
        json_set_string(json, "relation", strchr(source->schema.catalog->qualified_name, ':') + 1);
    json_set_string(json, "job", source->job);
    json_set_string(json, "output", source->output);
    return json;
}

static const char *port_name(const Step *step, size_t port) {
    return step->ports[port].type->name;
}

static void trace_side_source(const BoundStep *bound, json_t *inputs, json_t *tools) {
    const StepSource *source = bound->source;
    json_t *id = json_sprintf("%s.before", bound->step->name);
    json_array_append_new(tools,
                          json_pack("{s:O, s:s, s:s+, s:s, s:[{s:s, s:o}], s:o}", "id", id, "kind", "read",
                                    "action", "reads the hierarchy of job ", source->job, "selection",
                                    SELECTIONS[PASSES_ALL], "ports", "name", source->output, "fields",
                                    table_columns_json(&source->schema), "source", source_to_json(bound)));
    json_array_append_new(
        inputs, json_pack("{s:s, s:o, s:s}", "port", "before", "from", id, "from_port", source->output));
}

bool trace_step(const BoundStep *bound, Arena *arena, json_t *tools, Error *error) {
    const Step *step = bound->step;
    Buffer action = buffer_make(arena);
    step->type->describe(bound, &action);
    if (!buffer_check(&action, error))
        return false;
    json_t *inputs = json_array();
    for (const StepInput *input = step->inputs; input < step->inputs + step->input_count; input++)
        json_array_append_new(inputs,
                              json_pack("{s:s, s:s, s:s}", "port", input->option, "from", input->step->name,
                                        "from_port", port_name(input->step, input->port)));
    if (has_side_source(bound))
        trace_side_source(bound, inputs, tools);
    json_t *ports = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < step->port_count; i++)
        if (step->ports[i].is_wanted && (ok = charge_port(arena, &bound->ports[i], error)))
            json_array_append_new(ports, port_to_json(bound, i));
    json_array_append_new(tools, json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:o, s:o*}", "id", step->name,
                                           "kind", step->type->op, "role", ROLES[step->type->row_effect],
                                           "action", json_from_text(buffer_text(&action)), "selection",
                                           SELECTIONS[bound->passes], "inputs", inputs, "ports", ports,
                                           "source", step->input_count ? NULL : source_to_json(bound)));
    return ok;
}

json_t *trace_outputs(const Plan *plan) {
    json_t *outputs = json_array();
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        const Target *target = output->target;
        json_t *place =
            target ? json_pack("{s:s, s:s}", "connection", target->connection, "table", target->table) : NULL;
        json_array_append_new(outputs, json_pack("{s:s, s:s, s:s, s:o?}", "name", output->name, "from",
                                                 output->step->name, "from_port",
                                                 port_name(output->step, output->port), "target", place));
    }
    return outputs;
}
