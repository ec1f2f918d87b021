/* What is done for every tool, around the rule of its kind:
 * 1. Find its main input, and start an empty anchor for each output that its kind has.
 * 2. Run the rule, which fills the main output and words the tool's action.
 * 3. Give the outputs that the rule left alone the fields of the main one. Where the settings do not tell
 *    all of an output's fields, take them from the list that Designer cached in the file.
 * 4. Hand each outgoing wire the anchor that it carries, for the tools that follow. */
#include "lineage/alteryx/tool.h"

#include "lineage/alteryx/rules/rules.h"

#include <assert.h>

static const ToolKind UNKNOWN_KIND = {
    .rule = rule_unknown, .outputs = "", .place = INPUT_IS_OPTIONAL, .naming = NAMED_BY_DATA};
static const ToolKind CALL_KIND = {.rule = rule_call, .outputs = "", .place = INPUT_IS_OPTIONAL};

static void start_anchors(Visit *visit) {
    Lineage *lineage = visit->lineage;
    Tool *tool = visit->tool;
    Text rest = text_of(visit->kind->outputs ? visit->kind->outputs : "Output"), name;
    while (visit->kind->place != IS_SINK && text_next_piece(&rest, TEXT(","), &name) && name.length)
        anchor_start(lineage, tool, lineage_string(lineage, name));
    if (visit->kind == &UNKNOWN_KIND) {
        for (const Wire *wire = tool->outputs; wire; wire = wire->next_out)
            if (!anchor_named(tool, wire->from_port))
                anchor_start(lineage, tool, wire->from_port);
        EACH_ELEMENT (cache, visit->placed->node, "Properties/MetaInfo") {
            const char *port = element_attribute(cache, "connection");
            if (*port && !anchor_named(tool, port))
                anchor_start(lineage, tool, port);
        }
    }
    visit->out = tool->anchor_count ? tool->anchors[0] : anchor_start(lineage, tool, NULL);
}

/* A stock tool's one output has gone by several names, so the wire's name for it holds. */
static void name_only_output(Tool *tool) {
    if (tool->anchor_count == 1 && tool->outputs)
        tool->anchors[0]->name = tool->outputs->from_port;
}

static void settle_fields(Visit *visit, Anchor *anchor) {
    Naming naming = visit->naming;
    if (naming == NAMED_BY_SETTINGS) {
        if (anchor->opening_count) {
            anchor->pattern = NULL;
            visit_adopt_cache(visit, anchor);
        }
        return;
    }
    if (!visit_adopt_cache(visit, anchor))
        anchor_open(anchor);
    anchor->is_complete &= naming != NAMED_BY_DATA;
}

static void finish_anchors(Visit *visit, bool is_idle) {
    Tool *tool = visit->tool;
    for (size_t i = 0; i < tool->anchor_count; i++) {
        Anchor *anchor = tool->anchors[i];
        if (!anchor->rows) {
            if (anchor != visit->out)
                anchor_pass_all(anchor, visit->out);
            anchor->rows = visit->rows;
            settle_fields(visit, anchor);
        }
        anchor->is_idle |= is_idle;
    }
    if (!visit->out->rows)
        visit->out->rows = visit->rows;
    for (Wire *wire = tool->outputs; wire; wire = wire->next_out) {
        wire->anchor = visit->kind->place == IS_SINK ? visit->out : anchor_named(tool, wire->from_port);
        if (!wire->anchor) {
            wire->anchor = visit_unknown_fields(visit, wire->from_port);
            wire->anchor->rows = visit->rows;
        }
    }
}

/* In a called macro, a Browse is switched off and a Macro Output only hands its rows back. */
static bool is_end(const Visit *visit) {
    const Tool *tool = visit->tool;
    if (!tool->call)
        return visit->kind->place == IS_SINK || !tool->outputs;
    if (visit->kind == &UNKNOWN_KIND)
        return !tool->anchor_count;
    return visit->kind->place == IS_SINK && !strstr(tool->kind, "Browse") &&
           !strstr(tool->kind, "MacroOutput");
}

void tool_work_out(Lineage *lineage, PlacedTool *placed, Buffer *action) {
    Tool *tool = &placed->tool;
    const ToolKind *kind = placed->kind ? placed->kind : placed->callee ? &CALL_KIND : &UNKNOWN_KIND;
    Visit visit = {.lineage = lineage,
                   .placed = placed,
                   .tool = tool,
                   .kind = kind,
                   .settings = element_find(placed->node, "Properties/Configuration"),
                   .is_sql = strncmp(tool->kind, "LockIn", 6) == 0,
                   .rows = lineage_node(lineage, tool, NULL, NULL),
                   .naming = kind->naming,
                   .action = action};
    const Wire *first = tool->inputs && tool->inputs->kind != WIRE_LOOP ? tool->inputs : NULL;
    bool is_idle = first != NULL;
    for (const Wire *wire = first; wire && wire->kind != WIRE_LOOP; wire = wire->next_in) {
        assert(wire->anchor); /* tools are worked out after their inputs */
        is_idle &= wire->anchor->is_idle;
        lineage_add_origin(lineage, visit.rows, wire->anchor->rows);
    }
    tool->is_understood = kind != &UNKNOWN_KIND;
    tool->is_source = !first && (kind->place == IS_SOURCE || kind->place == INPUT_IS_OPTIONAL);
    tool->selection = kind->selection;
    tool->role = kind->role ? kind->role : ROLE_FILTER;
    visit.in = tool->is_source ? anchor_start(lineage, tool, NULL)
                               : visit_input(&visit, visit_wire(&visit, "Input") ? "Input" : kind->input);
    start_anchors(&visit);
    name_only_output(tool);

    action->length = 0;
    visit_say_filled(&visit, kind->phrase);
    picks_influence(visit_pick(visit.in, visit.settings, kind->keys), visit.rows);
    (kind->rule ? kind->rule : rule_plain)(&visit);
    finish_anchors(&visit, is_idle);
    tool->action = lineage_format(lineage, "%s%s%s", buffer_string(action),
                                  !first && !tool->is_source && !tool->call ? "; no rows reach it" : "",
                                  placed->is_driven ? "; an interface tool can change this at run time" : "");
    tool->result = is_end(&visit) ? visit.out : NULL;
}
