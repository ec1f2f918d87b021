/* The number of flows can double at every split, so they are counted, and only the first few are listed.
 *
 * Counting paths over wires would be wrong. Two wires between the same tools make one flow, and rows that
 * enter by one wire may be unable to leave by some outputs: a Join's left rows never leave by Right. So the
 * paths are counted over "stops". A stop is a tool with the set of anchors that a route can leave it by.
 *
 * 1. Going forwards, find each tool's stops and the hops between them. A stop leads to at most one stop of
 *    each next tool, so flows and paths over stops match one to one.
 * 2. Going backwards, a stop's count is the sum of its next stops' counts, and one more at an end.
 * 3. List the first few, depth first, entering no stop whose count is zero. */
#include "lineage/flows.h"

#include "base/json.h"

#include <assert.h>

enum { MAX_LISTED_FLOWS = 1000, MAX_LISTED_BYTES = 8 * 1024 * 1024, LIMB_BASE = 1000000000 };

/* Counts double at every split, so they outgrow any integer. Zero has no limbs. */
typedef struct {
    uint32_t *limbs; /* lowest first */
    size_t length;
} Count;

typedef struct Hop {
    struct Stop *to;
    struct Hop *next;
} Hop;

typedef struct Stop {
    const Tool *tool;
    uint64_t anchors;
    Hop *hops;
    Count count;
    struct Stop *next; /* of the same tool */
} Stop;

/* One for each tool: its stops, and the anchors that the stop now being followed can reach in it. */
typedef struct {
    Stop *stops;
    const Stop *arriving_from;
    uint64_t arriving_anchors;
} Junction;

static Count count_sum(Lineage *lineage, Count a, Count b) {
    if (!a.length || !b.length)
        return a.length ? a : b;
    size_t longer = a.length > b.length ? a.length : b.length;
    Count sum = {POOLED(lineage, uint32_t, longer + 1), 0};
    for (uint32_t carry = 0; sum.limbs && (sum.length < longer || carry); sum.length++) {
        size_t i = sum.length;
        uint32_t limb = carry + (i < a.length ? a.limbs[i] : 0) + (i < b.length ? b.limbs[i] : 0);
        sum.limbs[i] = limb % LIMB_BASE;
        carry = limb / LIMB_BASE;
    }
    return sum;
}

static void write_count(Buffer *out, Count count) {
    buffer_format(out, "%u", count.length ? count.limbs[count.length - 1] : 0);
    for (size_t i = count.length; i > 1; i--)
        buffer_format(out, "%09u", count.limbs[i - 2]);
}

static Stop *stop_at(Lineage *lineage, Junction *junctions, const Tool *tool, uint64_t anchors) {
    Stop **link = &junctions[tool->order].stops;
    while (*link && (*link)->anchors != anchors && lineage_spend(lineage, 1))
        link = &(*link)->next;
    if (!*link && (*link = POOLED(lineage, Stop, 1)))
        **link = (Stop){.tool = tool, .anchors = anchors};
    return *link;
}

static Hop **add_hop(Lineage *lineage, Hop **end, Stop *to) {
    if (!to || !(*end = POOLED(lineage, Hop, 1)))
        return end;
    (*end)->to = to;
    return &(*end)->next;
}

static bool leaves_by(const Stop *stop, const Wire *wire) {
    for (size_t i = 0; i < stop->tool->anchor_count; i++)
        if (stop->tool->anchors[i] == wire->anchor)
            return stop->anchors >> i & 1;
    return true; /* a macro's output lists no anchor */
}

static void find_hops(Lineage *lineage, Junction *junctions, Stop *stop) {
    for (const Wire *wire = stop->tool->outputs; wire && lineage_spend(lineage, 2); wire = wire->next_out) {
        Junction *next = &junctions[wire->to->order];
        if (wire->kind != WIRE_DATA || !wire->feeds || !leaves_by(stop, wire))
            continue;
        next->arriving_anchors = (next->arriving_from == stop ? next->arriving_anchors : 0) | wire->feeds;
        next->arriving_from = stop;
    }
    Hop **end = &stop->hops;
    for (const Wire *wire = stop->tool->outputs; wire; wire = wire->next_out) {
        Junction *next = &junctions[wire->to->order];
        if (next->arriving_from == stop)
            end = add_hop(lineage, end, stop_at(lineage, junctions, wire->to, next->arriving_anchors));
        next->arriving_from = NULL;
    }
}

static bool ends_flow(const Stop *stop) {
    return stop->tool->result && !stop->tool->is_source;
}

static void count_flows(Lineage *lineage, Stop *stop, Count one) {
    stop->count = ends_flow(stop) ? one : (Count){0};
    for (const Hop *hop = stop->hops; hop; hop = hop->next)
        stop->count = count_sum(lineage, stop->count, hop->to->count);
}

static void write_flow(Buffer *out, const Hop *const *route, size_t length) {
    for (size_t i = 0; i < length; i++) {
        buffer_add_byte(out, i ? ',' : '[');
        json_write_string(out, text_of(route[i]->to->tool->id));
    }
    buffer_add_byte(out, ']');
}

static void list_flows(Lineage *lineage, const Hop *first, Buffer *out) {
    const Hop **route = POOLED(lineage, const Hop *, lineage->tool_count + 1);
    if (!route)
        return;
    size_t depth = 0, listed = 0, most_bytes = out->length + MAX_LISTED_BYTES;
    route[0] = first;
    while (route[0] && listed < MAX_LISTED_FLOWS && out->length < most_bytes && lineage_spend(lineage, 1)) {
        const Hop *hop = route[depth];
        if (!hop) {
            depth--;
            route[depth] = route[depth]->next;
        } else if (!hop->to->count.length) {
            route[depth] = hop->next;
        } else {
            assert(depth < lineage->tool_count); /* no route passes a tool twice */
            route[++depth] = hop->to->hops;
            if (ends_flow(hop->to)) {
                buffer_add_string(out, listed++ ? "," : "");
                write_flow(out, route, depth);
            }
        }
    }
}

void lineage_write_flows(Lineage *lineage, Buffer *out) {
    Junction *junctions = POOLED(lineage, Junction, lineage->tool_count + 1);
    if (!junctions)
        return;
    Hop *sources = NULL, **end = &sources;
    for (size_t order = 1; order <= lineage->tool_count; order++) {
        const Tool *tool = lineage->tools[order - 1];
        if (tool->is_source)
            end = add_hop(lineage, end, stop_at(lineage, junctions, tool, UINT64_MAX));
        for (Stop *stop = junctions[order].stops; stop && !lineage_failed(lineage); stop = stop->next)
            find_hops(lineage, junctions, stop);
    }
    uint32_t unit = 1;
    for (size_t order = lineage->tool_count; order > 0; order--)
        for (Stop *stop = junctions[order].stops; stop; stop = stop->next)
            count_flows(lineage, stop, (Count){&unit, 1});
    Count total = {0};
    for (const Hop *hop = sources; hop; hop = hop->next)
        total = count_sum(lineage, total, hop->to->count);
    buffer_add_string(out, "\"flow_count\":");
    write_count(out, total);
    buffer_add_string(out, ",\"flows\":[");
    list_flows(lineage, sources, out);
    buffer_add_byte(out, ']');
}
