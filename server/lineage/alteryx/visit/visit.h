/* Working out one tool: the table of tool kinds, and what their rules have to work with. */
#pragma once

#include "lineage/alteryx/files/package.h"
#include "lineage/anchor.h"

typedef struct Visit Visit;
typedef void Rule(Visit *visit);

typedef enum {
    NAMED_BY_SETTINGS,
    NAMED_BY_CACHE, /* Designer's cached list wins; without one, the fields are not all known */
    NAMED_BY_DATA,  /* likewise, but the next run may give others */
} Naming;

typedef enum { TAKES_INPUT, INPUT_IS_OPTIONAL, IS_SOURCE, IS_SINK } Place;

/* A list is separated by commas. A list of fields holds paths into the tool's settings, or * for all. For the
 * wording of `phrase` and of the names in `adds`, see visit_expand. */
typedef struct {
    const char *name;   /* the last part of the plugin's name, or a stock macro's file name */
    const char *phrase; /* starts the tool's action; may be NULL */
    Rule *rule;         /* NULL means rule_plain, which goes by the members from `selection` on */
    Place place;
    Naming naming;
    const char *input;   /* the main one, when there are several */
    const char *outputs; /* a list, with the main one first; NULL means Output */
    const char *keys;    /* the fields that decide its rows */
    Role role;           /* and how; left out, it is ROLE_FILTER */
    Selection selection;
    const char *keeps;   /* under SELECTS_LISTED */
    const char *changes; /* the fields that it changes in place */
    const char *adds;    /* a list of names, each with any ":type" */
    const char *reads;   /* the fields that the added ones come from */
    const char *verb;    /* the step that changes or adds a field */
} ToolKind;

/* NULL for a kind that has no rule. */
const ToolKind *tool_kind_find(const char *name);

/* A Tool in its document. A macro's tools are placed anew for each call. */
typedef struct Placed {
    Tool tool;
    const Document *document;
    const Element *node;
    const ToolKind *kind;    /* NULL for a macro's call, and for an unknown tool */
    const char *macro;       /* the path that it calls, or "" */
    const Document *callee;  /* the macro, when it is followed */
    bool is_driven;          /* an interface tool can rewrite its settings */
    bool has_driven_tools;   /* in the macro that it calls */
    bool ends_in_call;       /* that macro neither gives rows back nor writes them */
    struct Placed *loop_end; /* on the input of an iterative macro: the output that feeds it */
} Placed;

static inline Placed *placed_of(Tool *tool) {
    return (Placed *)tool;
}

struct Visit {
    Lineage *lineage;
    Placed *placed;
    Tool *tool;
    const ToolKind *kind;
    const Element *settings;
    bool is_sql; /* an in-database tool */
    Anchor *in;  /* the main input */
    Anchor *out; /* the main output; the others copy it unless the rule fills them */
    Node *rows;
    Naming naming; /* the kind's, unless the rule knows better for its mode */
    Buffer *action;
    const char *verb; /* of the list that the action ends with */
    bool is_action_full;
};

/* Fills in a tool whose inputs are done. `action` is scratch space. */
void visit_tool(Lineage *lineage, Placed *placed, Buffer *action);

/* The first wire into `port`, or into any for NULL; NULL when there is none. */
Wire *visit_wire(const Visit *visit, const char *port);

/* What that wire carries. An input that is not wired has fields that are not known. */
Anchor *visit_input(Visit *visit, const char *port);

/* The wires into a port that takes many, in Designer's order: by name. */
Wire **visit_wires_by_name(Visit *visit, size_t *count);

/* The first Field of the list that Designer cached for an anchor, or NULL. */
const Element *visit_cached_fields(const Visit *visit, const Anchor *anchor);

/* Makes the anchor's fields those of its cached list; false when it has none. */
bool visit_adopt_cache(Visit *visit, Anchor *anchor);

/* The model for `out`'s added fields, which the rule then gives its origins. */
Node *visit_pattern(Visit *visit, const char *verb);

/* Positions of an anchor's fields. */
typedef struct {
    Anchor *anchor;
    size_t *items;
    size_t count;
    size_t capacity;
} Picks;

/* The selected fields that the listed paths name, in their order, with `*Unknown` spelled out. */
Picks visit_pick(Anchor *anchor, const Element *settings, const char *paths);

/* The same for one path, where `*Unknown` stands only for fields of the listed `types` (NULL: of any). */
Picks visit_pick_typed(Anchor *anchor, const Element *settings, const char *path, const char *types);

/* The fields that a formula reads. `own` is a field that it makes, and so cannot expect to arrive. */
Picks visit_pick_formula(const Visit *visit, Anchor *anchor, const char *formula, const char *own);

void picks_add(Picks *picks, size_t position);
void picks_supply(Picks picks, Node *node);
void picks_influence(Picks picks, Node *node);
void picks_pass(Picks picks, Anchor *to);
void picks_pass_others(Picks picks, Anchor *to);

bool type_is_among(const char *type, const char *types);

/* Fills in a template. {Path} gives the values there, {Path|text} a default too, {=Path} a formula and
 * {>Path} a file or a connection. A part in [ ] is left out when a value in it is missing. */
const char *visit_expand(Visit *visit, Text template);

/* Adds to the tool's action. */
void visit_say(Visit *visit, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same, after a semicolon unless it is the first. */
void visit_say_also(Visit *visit, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds an item to the list that `verb` heads, and starts that list unless it was the last thing said. */
void visit_say_listed(Visit *visit, const char *verb, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a template, filled in. */
void visit_say_filled(Visit *visit, const char *template);

/* "count distinct" for CountDistinct. */
const char *plain_words(Lineage *lineage, const char *name);

/* The words for one value of a setting. A list ends with a NULL value, whose words are for any other. */
typedef struct {
    const char *value;
    const char *words;
} Wording;

const char *wording_of(const Wording *wordings, const Element *settings, const char *path);
