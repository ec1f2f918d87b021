/* A visit is the work on one tool of a workflow: from its settings and the fields that enter it, a rule
 * works out the fields that leave it. Each kind of tool has a row in rules/kinds.c. A simple kind is wholly
 * described by its row, and the others name a function as their rule. This folder has what rules work with.
 *
 * Designer, the program that writes workflows, saves the list of fields that it last saw at some outputs.
 * That "cached list" is the only source of the fields that depend on data, such as those of a file. */
#pragma once

#include "lineage/alteryx/files/package.h"
#include "lineage/anchor.h"

typedef struct Visit Visit;
typedef void Rule(Visit *visit);

/* Where the names of a tool's output fields come from. */
typedef enum {
    NAMED_BY_SETTINGS, /* the rule works them out */
    NAMED_BY_CACHE,    /* Designer's cached list wins; without one, the fields are not all known */
    NAMED_BY_DATA,     /* the same, but the next run may give other fields */
} Naming;

typedef enum { TAKES_INPUT, INPUT_IS_OPTIONAL, IS_SOURCE, IS_SINK } FlowPosition;

/* A list is separated by commas. A list of fields holds paths into the tool's settings, or * for all. For the
 * wording of `phrase` and of the names in `adds`, see visit_expand. */
typedef struct {
    const char *name;   /* the last part of the plugin's name, or a stock macro's file name */
    const char *phrase; /* starts the tool's action; may be NULL */
    Rule *rule;         /* NULL means rule_plain, which goes by the members from `selection` on */
    FlowPosition place;
    Naming naming;
    const char *input;   /* the main one, when there are several */
    const char *outputs; /* a list, with the main one first; NULL means Output */
    const char *keys;    /* the fields that decide its rows */
    Role role;           /* how `keys` decide them; left out, it is ROLE_FILTER */
    Selection selection;
    const char *keeps;   /* the fields that pass, when `selection` is SELECTS_LISTED */
    const char *changes; /* the fields that it changes in place */
    const char *adds;    /* a list of names, each with any ":type" */
    const char *reads;   /* the fields that the added ones come from */
    const char *verb;    /* the step that changes or adds a field */
} ToolKind;

/* A Tool in its document. A macro's tools are placed anew for each call. */
typedef struct PlacedTool {
    Tool tool;
    const Document *document;
    const Element *node;
    const ToolKind *kind;        /* NULL for a macro's call, and for an unknown tool */
    const char *macro;           /* the path that it calls, or "" */
    const Document *callee;      /* the macro, when it is followed */
    bool is_driven;              /* an interface tool can rewrite its settings */
    bool has_driven_tools;       /* in the macro that it calls */
    bool ends_in_call;           /* that macro neither gives rows back nor writes them */
    struct PlacedTool *loop_end; /* on the input of an iterative macro: the output that feeds it */
} PlacedTool;

static inline PlacedTool *placed_of(Tool *tool) {
    return (PlacedTool *)tool;
}

struct Visit {
    Lineage *lineage;
    PlacedTool *placed;
    Tool *tool;
    const ToolKind *kind;
    const Element *settings;
    bool is_sql; /* an in-database tool */
    Anchor *in;  /* the main input */
    Anchor *out; /* the main output; the others copy it unless the rule fills them */
    FieldNode *rows;
    Naming naming; /* the kind's, unless the rule knows better for its mode */
    Buffer *action;
    const char *verb; /* heads the list that the action ends with, if it ends with one */
    bool is_action_full;
};

/* A new anchor whose fields are not known. */
Anchor *visit_unknown_fields(const Visit *visit, const char *name);

/* The first wire into `port`, or into any for NULL; NULL when there is none. */
Wire *visit_wire(const Visit *visit, const char *port);

/* What that wire carries. An input that is not wired has fields that are not known. */
Anchor *visit_input(Visit *visit, const char *port);

/* The wires into a port that takes many: in the order of the workflow's connections, or by name. */
Wire **visit_wires(Visit *visit, size_t *count);
Wire **visit_wires_by_name(Visit *visit, size_t *count);

/* The first Field of the list that Designer cached for an anchor, or NULL. */
const Element *visit_cached_fields(const Visit *visit, const Anchor *anchor);

/* Makes the anchor's fields those of its cached list; false when it has none. */
bool visit_adopt_cache(Visit *visit, Anchor *anchor);

/* Starts the pattern that `out`'s added fields are made from. The rule then gives it their origins. */
FieldNode *visit_pattern(Visit *visit, const char *verb);
