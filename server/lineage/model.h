/* The lineage model, which jobs and Alteryx workflows share. It has two graphs, and uses Alteryx's words.
 *
 * One is the diagram. A Tool is a step, an Anchor is one of its outputs with the fields that leave there,
 * and a Wire takes an anchor's rows to another tool.
 *
 * The other is the history of the fields. A FieldNode is one version of a field. It points back at its
 * origins, which supply its value, and at its influences, which only bear on it, as a condition does. Only a
 * tool that does something to a field makes a new version, so following a field back costs as much as its
 * history, however many tools merely pass it on.
 *
 * As with Buffer, a failure is remembered. After one, nodes come back NULL, strings empty and anchors as a
 * dummy, and every function here accepts those. Build freely and check once, with lineage_check. */
#pragma once

#include "lineage/lineage.h"
#include "table/dictionary.h"

enum { MAX_TOOLS = 20000, MAX_TOOL_ANCHORS = 64, MAX_REPLY_BYTES = 128 * 1024 * 1024 };

#define NO_FIELD SIZE_MAX

typedef struct Tool Tool;
typedef struct FieldNode FieldNode;
typedef struct Anchor Anchor;

/* How one field bears on another. The first three supply its value, from the least changed to the most. */
typedef enum {
    ROLE_IDENTITY,
    ROLE_TRANSFORMATION,
    ROLE_AGGREGATION,
    ROLE_FILTER,
    ROLE_JOIN,
    ROLE_GROUP_BY,
    ROLE_SORT,
    ROLE_CONDITIONAL,
    ROLE_COUNT,
} Role;

/* As OpenLineage spells them. */
extern const char *const ROLE_NAMES[ROLE_COUNT];

typedef struct Edge {
    FieldNode *node;
    struct Edge *next;
} Edge;

typedef struct {
    Edge *first;
    Edge *last;
} Edges;

/* A node without a name stands for an anchor's rows: its origins are the rows that they are made from. */
struct FieldNode {
    Tool *tool;
    const char *name;
    const char *action; /* NULL when there is no step to show */
    const char *detail; /* the formula or the aggregate; may be NULL */
    Edges origins;      /* a field with none starts here */
    Edges influences;
    size_t serial; /* rises in the order that nodes are made */

    /* The tracer's marks. */
    size_t walk;    /* the number of the last walk that reached it */
    unsigned roles; /* a bit for each Role in which that walk reached it */
    size_t listing; /* the number of the last list of a step's inputs that held it */
};

typedef struct {
    FieldNode *node;
    const char *key;    /* what its name is matched by */
    const char *type;   /* NULL when unknown */
    const Anchor *from; /* the one input that brought it to this tool; else NULL */
} AnchorField;

struct Anchor {
    Lineage *lineage;
    Tool *tool;
    const char *name;
    AnchorField *fields;
    size_t count;
    size_t capacity;
    Dictionary keys; /* an index of `fields`, which each look-up brings up to date */
    FieldNode *rows;
    bool is_complete;  /* no run can give a field that `fields` lacks */
    bool is_idle;      /* on the side of a detour that is not taken */
    Anchor **openings; /* the open anchors (see anchor.h) whose unknown fields would arrive here */
    size_t opening_count;
    size_t opening_capacity;
    FieldNode *pattern; /* gives its history to each field that is discovered here later; may be NULL */
};

typedef enum {
    WIRE_DATA,
    WIRE_LOOP,  /* from an iterative macro's output back to its input */
    WIRE_MACRO, /* into a call whose macro is shown; another wire takes the rows to the macro's input */
} WireKind;

typedef struct Wire {
    Tool *from;
    Tool *to;
    const char *from_port;
    const char *to_port;
    const char *name; /* among several wires into one port */
    WireKind kind;
    Anchor *anchor; /* what it carries */
    uint64_t feeds; /* a bit for each anchor of `to` that its rows can leave by */
    struct Wire *next_in;
    struct Wire *next_out;
} Wire;

typedef enum { SELECTS_ALL, SELECTS_ALL_EXCEPT, SELECTS_LISTED } Selection;

struct Tool {
    const char *id;
    const char *kind;
    const char *name;
    const char *action;
    const char *container; /* its caption; may be NULL */
    Tool *call;            /* the tool that calls the macro that this one is in; may be NULL */
    size_t order;          /* its place in `tools`, from 1 */
    Selection selection;
    bool is_understood;
    bool is_source;
    Role role; /* of the fields that decide its rows */
    Anchor **anchors;
    size_t anchor_count;
    size_t anchor_capacity;
    Anchor *result;        /* at the end of a flow: the fields to trace */
    const json_t *dataset; /* a job's source, or its output */
    Wire *inputs, *last_input;
    Wire *outputs, *last_output;
};

typedef struct {
    const char *code;
    const char *detail;
    const char *hint;
    const Tool *tool; /* may be NULL */
} LineageWarning;

struct Lineage {
    Task *task;
    Arena *arena;
    bool ignores_case;
    Tool **tools; /* once it is built, in an order that they can run in */
    size_t tool_count;
    size_t tool_capacity;
    LineageWarning *warnings;
    size_t warning_count;
    size_t warning_capacity;

    size_t serials; /* numbers nodes, walks and lists */
    size_t work;    /* see lineage_spend */
    char *pool;     /* the block that small allocations are cut from */
    size_t pool_left;
    Buffer key;   /* scratch space for a name in lower case */
    Anchor dummy; /* stands in for new anchors after a failure */
    Error error;
};

extern const char *const SELECTION_NAMES[];

Lineage *lineage_start(Task *task, Arena *arena, Error *error);

static inline bool lineage_failed(const Lineage *lineage) {
    return lineage->error.code != ERROR_NONE;
}

MUST_USE bool lineage_check(const Lineage *lineage, Error *error);

/* Fails with `workflow_limit`: "the workflow has too many `things`". Always false. */
bool lineage_refuse(Lineage *lineage, const char *things);

/* A small workflow can multiply into a huge model, since macros call macros. So all work is counted against
 * one limit, at about a unit for each turn of a loop or for 8 bytes. False after any failure. */
bool lineage_spend(Lineage *lineage, size_t units);

/* The same for a reply that is being written, which it also keeps within MAX_REPLY_BYTES. */
bool lineage_allow_reply(Lineage *lineage, const Buffer *reply);

/* Zeroed, and never freed on its own. */
void *lineage_allocate(Lineage *lineage, size_t size);
#define POOLED(lineage, Type, count) ((Type *)lineage_allocate(lineage, (count) * sizeof(Type)))

/* Makes room for one more item in a growing array. */
#define ROOM_FOR_ONE(lineage, items, count, capacity)   \
    (lineage_spend(lineage, 1 + sizeof *(items) / 8) && \
     RESERVE((lineage)->arena, items, capacity, (count) + 1, &(lineage)->error))

const char *lineage_string(Lineage *lineage, Text text);
const char *lineage_format(Lineage *lineage, const char *format, ...) PRINTF_LIKE(2, 3);

void lineage_warn(Lineage *lineage, LineageWarning warning);

/* Adds `tool`, which the caller has allocated. */
bool lineage_add_tool(Lineage *lineage, Tool *tool);

/* Adds a copy of `wire`, which feeds every anchor. NULL on failure. */
Wire *lineage_connect(Lineage *lineage, Wire wire);

/* Sorts the tools so that each comes after its inputs. Returns a tool that a loop holds up, or NULL. */
const Tool *lineage_put_in_order(Lineage *lineage);

FieldNode *lineage_node(Lineage *lineage, Tool *tool, const char *name, const char *action);
void lineage_add_origin(Lineage *lineage, FieldNode *node, FieldNode *origin);
void lineage_add_influence(Lineage *lineage, FieldNode *node, FieldNode *influence);
