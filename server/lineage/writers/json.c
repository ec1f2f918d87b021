/* The JSON reply, written straight to the buffer: as a tree it would take ten times the memory. */
#include "base/json.h"
#include "lineage/flows.h"
#include "lineage/tracer.h"

/* A comma, unless this is the first item of its list or object. */
static void separate(Buffer *out) {
    char last = out->length ? out->bytes[out->length - 1] : '[';
    if (last != '[' && last != '{')
        buffer_add_byte(out, ',');
}

static void begin(Buffer *out, const char *json) {
    separate(out);
    buffer_add_string(out, json);
}

static void write_item(Buffer *out, const char *string) {
    separate(out);
    json_write_string(out, text_of(string));
}

/* A NULL `value` leaves the member out. */
static void write_member(Buffer *out, const char *key, const char *value) {
    if (value) {
        write_item(out, key);
        buffer_add_byte(out, ':');
        json_write_string(out, text_of(value));
    }
}

static const char *boolean(bool value) {
    return value ? "true" : "false";
}

/* Counts the wires as write_connections lists them. */
static void write_via(Lineage *lineage, const Anchor *anchor, Buffer *out) {
    buffer_add_string(out, ",\"via\":[");
    for (size_t i = 0; i < anchor->count; i++) {
        const AnchorField *field = &anchor->fields[i];
        const Edges *origins = &field->node->origins;
        bool is_merged = field->node->tool == anchor->tool && origins->first != origins->last;
        const Wire *wire = is_merged || !field->from ? NULL : anchor->tool->inputs;
        size_t number = 0;
        for (; wire && wire->anchor != field->from && lineage_spend(lineage, 1); wire = wire->next_in)
            number++;
        separate(out);
        if (wire)
            buffer_format(out, "%zu", number);
        else
            buffer_add_string(out, "null");
    }
    buffer_add_byte(out, ']');
}

static void write_tool(Lineage *lineage, const Tool *tool, Buffer *out) {
    begin(out, "{");
    write_member(out, "id", tool->id);
    write_member(out, "kind", tool->kind);
    write_member(out, "name", tool->name);
    buffer_format(out, ",\"order\":%zu", tool->order);
    write_member(out, "action", tool->action);
    write_member(out, "selection", SELECTION_NAMES[tool->selection]);
    buffer_format(out, ",\"understood\":%s", boolean(tool->is_understood));
    write_member(out, "container", tool->container);
    write_member(out, "inside", tool->call ? tool->call->id : NULL);
    begin(out, "\"outputs\":{");
    for (size_t i = 0; i < tool->anchor_count; i++) {
        const Anchor *anchor = tool->anchors[i];
        write_item(out, anchor->name);
        buffer_add_string(out, ":{\"fields\":[");
        for (size_t field = 0; field < anchor->count && lineage_allow_reply(lineage, out); field++)
            write_item(out, anchor->fields[field].node->name);
        buffer_add_byte(out, ']');
        if (tool->inputs != tool->last_input)
            write_via(lineage, anchor, out);
        buffer_format(out, ",\"complete\":%s}", boolean(anchor->is_complete));
    }
    buffer_add_string(out, "}}");
}

static void write_connections(Lineage *lineage, const Tool *tool, Buffer *out) {
    for (const Wire *wire = tool->inputs; wire && lineage_allow_reply(lineage, out); wire = wire->next_in) {
        begin(out, "{");
        write_member(out, "from", wire->from->id);
        write_member(out, "from_port", wire->from_port);
        write_member(out, "to", wire->to->id);
        write_member(out, "to_port", wire->to_port);
        buffer_add_string(out, wire->kind == WIRE_LOOP ? ",\"loop\":true}" : "}");
    }
}

static void write_starts(Lineage *lineage, const char *opening, const ReachedList *starts, Buffer *out) {
    begin(out, opening);
    for (size_t i = 0; i < starts->count && lineage_allow_reply(lineage, out); i++) {
        begin(out, "{");
        write_member(out, "tool", starts->items[i].node->tool->id);
        write_member(out, "field", starts->items[i].node->name);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void write_step(Tracer *tracer, const FieldNode *step, Buffer *out) {
    begin(out, "{");
    write_member(out, "tool", step->tool->id);
    write_member(out, "action", step->action);
    write_member(out, "field", step->name);
    begin(out, "\"from\":[");
    const ReachedList *inputs = tracer_step_inputs(tracer, step);
    for (size_t i = 0; i < inputs->count && lineage_allow_reply(tracer->lineage, out); i++)
        write_item(out, inputs->items[i].node->name);
    buffer_add_byte(out, ']');
    write_member(out, "detail", step->detail);
    buffer_add_byte(out, '}');
}

static void write_fields(Tracer *tracer, const Tool *tool, Buffer *out) {
    Lineage *lineage = tracer->lineage;
    const Anchor *result = tool->result;
    tracer_follow_rows(tracer, result);
    for (size_t i = 0; i < result->count && tracer_follow_field(tracer, result->fields[i].node); i++) {
        begin(out, "{");
        write_member(out, "tool", tool->id);
        write_member(out, "field", result->fields[i].node->name);
        write_starts(lineage, "\"origins\":[", &tracer->origins, out);
        write_starts(lineage, "\"influences\":[", &tracer->influences, out);
        if (tracer->deciding_origins.count)
            write_starts(lineage, "\"deciding_origins\":[", &tracer->deciding_origins, out);
        begin(out, "\"steps\":[");
        for (size_t step = 0; step < tracer->steps.count && lineage_allow_reply(lineage, out); step++)
            write_step(tracer, tracer->steps.items[step].node, out);
        buffer_add_string(out, "]}");
    }
}

static void write_warning(const LineageWarning *warning, Buffer *out) {
    begin(out, "{");
    write_member(out, "code", warning->code);
    write_member(out, "detail", warning->detail);
    write_member(out, "hint", warning->hint);
    write_member(out, "step", warning->tool ? warning->tool->id : NULL);
    buffer_add_byte(out, '}');
}

bool lineage_write_json(Lineage *lineage, Buffer *out, Error *error) {
    buffer_add_string(out, "{\"tools\":[");
    for (size_t i = 0; i < lineage->tool_count && lineage_allow_reply(lineage, out); i++)
        write_tool(lineage, lineage->tools[i], out);
    buffer_add_string(out, "],\"connections\":[");
    for (size_t i = 0; i < lineage->tool_count; i++)
        write_connections(lineage, lineage->tools[i], out);
    buffer_add_string(out, "],");
    lineage_write_flows(lineage, out);
    buffer_add_string(out, ",\"lineage\":[");
    Tracer tracer = {.lineage = lineage};
    for (size_t i = 0; i < lineage->tool_count; i++)
        if (lineage->tools[i]->result)
            write_fields(&tracer, lineage->tools[i], out);
    buffer_add_string(out, "],\"warnings\":[");
    for (size_t i = 0; i < lineage->warning_count && lineage_allow_reply(lineage, out); i++)
        write_warning(&lineage->warnings[i], out);
    buffer_add_string(out, "]}");
    return lineage_check(lineage, error) && buffer_check(out, error);
}
