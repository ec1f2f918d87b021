/* The model's memory, its bounds, and its tools, wires and nodes. */
#include "lineage/model.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_WORK = 60 * 1000 * 1000, WORK_BETWEEN_CHECKS = 1 << 16, POOL_BYTES = 32 * 1024 };

enum { FORMAT_WORK = 40 }; /* what two calls of printf cost, beside the bytes that they write */

const char *const ROLE_NAMES[ROLE_COUNT] = {"IDENTITY", "TRANSFORMATION", "AGGREGATION", "FILTER",
                                            "JOIN",     "GROUP_BY",       "SORT",        "CONDITIONAL"};
const char *const SELECTION_NAMES[] = {"all", "all_except", "listed"};

Lineage *lineage_start(Task *task, Arena *arena, Error *error) {
    Lineage *lineage = NEW(arena, Lineage, 1, error);
    if (lineage) {
        lineage->task = task;
        lineage->arena = arena;
        lineage->key = buffer_make(arena);
        lineage->dummy.lineage = lineage;
    }
    return lineage;
}

bool lineage_check(const Lineage *lineage, Error *error) {
    if (lineage_failed(lineage))
        *error = lineage->error;
    return !lineage_failed(lineage);
}

bool lineage_refuse(Lineage *lineage, const char *things) {
    if (!lineage_failed(lineage)) {
        error_set(&lineage->error, ERROR_WORKFLOW_LIMIT, "the workflow has too many %s", things);
        error_hint(&lineage->error, "Document it in parts, or send its macros on their own.");
    }
    return false;
}

bool lineage_spend(Lineage *lineage, size_t units) {
    if (lineage_failed(lineage))
        return false;
    if (units > MAX_WORK - lineage->work)
        return lineage_refuse(lineage, "fields and steps to trace");
    bool is_check_due = lineage->work % WORK_BETWEEN_CHECKS + units >= WORK_BETWEEN_CHECKS;
    lineage->work += units;
    return !is_check_due || task_check(lineage->task, &lineage->error);
}

bool lineage_allow_reply(Lineage *lineage, const Buffer *reply) {
    if (reply->length > MAX_REPLY_BYTES)
        return lineage_refuse(lineage, "fields and steps for one reply");
    return lineage_spend(lineage, 1) && buffer_check(reply, &lineage->error);
}

void *lineage_allocate(Lineage *lineage, size_t size) {
    size_t words = size / 8 + (size % 8 != 0 || size == 0);
    if (!lineage_spend(lineage, words))
        return NULL;
    if (words * 8 > POOL_BYTES / 4)
        return arena_alloc(lineage->arena, words, 8, &lineage->error);
    if (words * 8 > lineage->pool_left) {
        lineage->pool = arena_alloc(lineage->arena, POOL_BYTES, 1, &lineage->error);
        if (!lineage->pool)
            return NULL;
        lineage->pool_left = POOL_BYTES;
    }
    lineage->pool_left -= words * 8;
    return lineage->pool + lineage->pool_left;
}

const char *lineage_string(Lineage *lineage, Text text) {
    char *copy = text.length ? lineage_allocate(lineage, text.length + 1) : NULL;
    return copy ? memcpy(copy, text.bytes, text.length) : "";
}

const char *lineage_format(Lineage *lineage, const char *format, ...) {
    if (!lineage_spend(lineage, FORMAT_WORK))
        return "";
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *string = length > 0 ? lineage_allocate(lineage, (size_t)length + 1) : NULL;
    if (!string)
        return "";
    va_start(arguments, format);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

void lineage_warn(Lineage *lineage, LineageWarning warning) {
    if (ROOM_FOR_ONE(lineage, lineage->warnings, lineage->warning_count, lineage->warning_capacity))
        lineage->warnings[lineage->warning_count++] = warning;
}

bool lineage_add_tool(Lineage *lineage, Tool *tool) {
    if (lineage->tool_count == MAX_TOOLS)
        return lineage_refuse(lineage,
                              lineage_format(lineage, "tools: over %d, with its macros'", MAX_TOOLS));
    if (!ROOM_FOR_ONE(lineage, lineage->tools, lineage->tool_count, lineage->tool_capacity))
        return false;
    lineage->tools[lineage->tool_count++] = tool;
    tool->order = lineage->tool_count;
    return true;
}

Wire *lineage_connect(Lineage *lineage, Wire wire) {
    Wire *added = POOLED(lineage, Wire, 1);
    if (!added)
        return NULL;
    *added = wire;
    added->feeds = UINT64_MAX;
    added->next_in = added->next_out = NULL;
    *(wire.to->inputs ? &wire.to->last_input->next_in : &wire.to->inputs) = added;
    *(wire.from->outputs ? &wire.from->last_output->next_out : &wire.from->outputs) = added;
    wire.to->last_input = wire.from->last_output = added;
    return added;
}

/* Kahn's algorithm: a tool is placed once none of its inputs is still waiting for a place. */
const Tool *lineage_put_in_order(Lineage *lineage) {
    size_t *waiting = POOLED(lineage, size_t, lineage->tool_count + 1);
    Tool **sorted = POOLED(lineage, Tool *, lineage->tool_count);
    if (!waiting || !sorted)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < lineage->tool_count; i++) {
        Tool *tool = lineage->tools[i];
        for (const Wire *wire = tool->inputs; wire; wire = wire->next_in)
            waiting[tool->order] += wire->kind != WIRE_LOOP;
        if (!waiting[tool->order])
            sorted[count++] = tool;
    }
    for (size_t i = 0; i < count; i++)
        for (const Wire *wire = sorted[i]->outputs; wire; wire = wire->next_out)
            if (wire->kind != WIRE_LOOP && --waiting[wire->to->order] == 0)
                sorted[count++] = wire->to;
    for (size_t i = 0; i < lineage->tool_count; i++)
        if (waiting[i + 1])
            return lineage->tools[i];
    assert(count == lineage->tool_count);
    for (size_t i = 0; i < count; i++) {
        lineage->tools[i] = sorted[i];
        sorted[i]->order = i + 1;
    }
    return NULL;
}

FieldNode *lineage_node(Lineage *lineage, Tool *tool, const char *name, const char *action) {
    FieldNode *node = POOLED(lineage, FieldNode, 1);
    if (node)
        *node = (FieldNode){.tool = tool, .name = name, .action = action, .serial = ++lineage->serials};
    return node;
}

static void add_edge(Lineage *lineage, Edges *edges, FieldNode *node) {
    Edge *edge = node ? POOLED(lineage, Edge, 1) : NULL;
    if (edge) {
        edge->node = node;
        *(edges->first ? &edges->last->next : &edges->first) = edge;
        edges->last = edge;
    }
}

void lineage_add_origin(Lineage *lineage, FieldNode *node, FieldNode *origin) {
    if (node)
        add_edge(lineage, &node->origins, origin);
}

void lineage_add_influence(Lineage *lineage, FieldNode *node, FieldNode *influence) {
    if (node)
        add_edge(lineage, &node->influences, influence);
}
