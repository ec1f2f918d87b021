/* What is done for every tool, before and after its kind's rule. */
#include "lineage/alteryx/rules/rules.h"

#include <stdlib.h>

static const ToolKind UNKNOWN_KIND = {
    .rule = rule_unknown, .outputs = "", .place = INPUT_IS_OPTIONAL, .naming = NAMED_BY_DATA};
static const ToolKind CALL_KIND = {.rule = rule_call, .outputs = "", .place = INPUT_IS_OPTIONAL};

static Anchor *unknown_fields(Lineage *lineage, Tool *tool, const char *name) {
    Anchor *anchor = anchor_start(lineage, tool, name);
    anchor_open(anchor);
    return anchor;
}

Wire *visit_wire(const Visit *visit, const char *port) {
    for (Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        if (!port || strcmp(wire->to_port, port) == 0)
            return wire;
    return NULL;
}

Anchor *visit_input(Visit *visit, const char *port) {
    const Wire *wire = visit_wire(visit, port);
    return wire ? wire->anchor : unknown_fields(visit->lineage, visit->tool, NULL);
}

static int compare_wires(const void *left, const void *right) {
    const Wire *a = *(Wire *const *)left, *b = *(Wire *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->from->order > b->from->order) - (a->from->order < b->from->order);
}

Wire **visit_wires_by_name(Visit *visit, size_t *count) {
    size_t total = 0;
    for (const Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        total++;
    Wire **wires = POOLED(visit->lineage, Wire *, total);
    *count = 0;
    if (!wires)
        return NULL;
    for (Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        wires[(*count)++] = wire;
    qsort(wires, total, sizeof *wires, compare_wires);
    return wires;
}

const Element *visit_cached_fields(const Visit *visit, const Anchor *anchor) {
    const Element *node = visit->placed->node;
    if (!anchor->name)
        return NULL;
    const Element *cache = element_with(node, "Properties/MetaInfo", "connection", anchor->name);
    if (!cache && anchor == visit->out)
        cache = element_with(node, "Properties/MetaInfo", "connection", "");
    return element_find(cache, "RecordInfo/Field");
}

bool visit_adopt_cache(Visit *visit, Anchor *anchor) {
    const Element *first = visit_cached_fields(visit, anchor);
    if (!first)
        return false;
    for (const Element *field = first; field; field = element_next(field)) {
        const char *name = element_attribute(field, "name");
        if ((anchor->pattern ? anchor_find : anchor_require)(anchor, text_of(name)) == NO_FIELD)
            anchor_make_like(anchor, name, anchor->pattern, NULL);
    }
    /* In a called macro the list shows its template's fields, so the caller's own are kept as well. */
    Anchor *known = visit->tool->call && !visit->tool->is_source ? NULL : anchor_take(anchor);
    for (const Element *field = first; known && field; field = element_next(field)) {
        const char *name = element_attribute(field, "name"), *type = element_attribute(field, "type");
        size_t position = anchor_pass(anchor, known, anchor_find(known, text_of(name)), name);
        if (position != NO_FIELD && *type)
            anchor->fields[position].type = type;
    }
    return true;
}

Node *visit_pattern(Visit *visit, const char *verb) {
    visit->out->pattern = lineage_node(visit->lineage, visit->tool, "", verb);
    return visit->out->pattern;
}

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
            wire->anchor = unknown_fields(visit->lineage, tool, wire->from_port);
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

void visit_tool(Lineage *lineage, Placed *placed, Buffer *action) {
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
