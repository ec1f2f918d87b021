#include "lineage/alteryx/visit/visit.h"

#include <stdlib.h>

Anchor *visit_unknown_fields(const Visit *visit, const char *name) {
    Anchor *anchor = anchor_start(visit->lineage, visit->tool, name);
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
    return wire ? wire->anchor : visit_unknown_fields(visit, NULL);
}

static int compare_wires(const void *left, const void *right) {
    const Wire *a = *(Wire *const *)left, *b = *(Wire *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->from->order > b->from->order) - (a->from->order < b->from->order);
}

Wire **visit_wires(Visit *visit, size_t *count) {
    size_t total = 0;
    for (const Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        total++;
    Wire **wires = POOLED(visit->lineage, Wire *, total);
    *count = 0;
    if (!wires)
        return NULL;
    for (Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        wires[(*count)++] = wire;
    return wires;
}

Wire **visit_wires_by_name(Visit *visit, size_t *count) {
    Wire **wires = visit_wires(visit, count);
    if (wires)
        qsort(wires, *count, sizeof *wires, compare_wires);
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

FieldNode *visit_pattern(Visit *visit, const char *verb) {
    visit->out->pattern = lineage_node(visit->lineage, visit->tool, "", verb);
    return visit->out->pattern;
}
