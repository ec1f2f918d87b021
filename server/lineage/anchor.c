#include "lineage/anchor.h"

#include <assert.h>
#include <ctype.h>

enum { KEY_WORK = 5 }; /* what it costs to add a key to a dictionary */

Anchor *anchor_start(Lineage *lineage, Tool *tool, const char *name) {
    if (name && tool->anchor_count == MAX_TOOL_ANCHORS)
        lineage_refuse(lineage, "outputs on one tool");
    Anchor *anchor = POOLED(lineage, Anchor, 1);
    if (!anchor || (name && !ROOM_FOR_ONE(lineage, tool->anchors, tool->anchor_count, tool->anchor_capacity)))
        return &lineage->dummy;
    *anchor = (Anchor){.lineage = lineage, .tool = tool, .name = name, .is_complete = true};
    if (name)
        tool->anchors[tool->anchor_count++] = anchor;
    return anchor;
}

Anchor *anchor_named(const Tool *tool, const char *name) {
    for (size_t i = 0; i < tool->anchor_count; i++)
        if (strcmp(tool->anchors[i]->name, name) == 0)
            return tool->anchors[i];
    return NULL;
}

/* Valid until the next call. */
static Text key_of(Lineage *lineage, Text name) {
    if (!lineage->ignores_case)
        return name;
    lineage->key.length = 0;
    buffer_add_folded(&lineage->key, name);
    return !lineage_failed(lineage) && buffer_check(&lineage->key, &lineage->error)
               ? buffer_text(&lineage->key)
               : TEXT("");
}

static size_t find_key(Anchor *anchor, Text key) {
    Lineage *lineage = anchor->lineage;
    Dictionary *keys = &anchor->keys;
    if (!lineage_spend(lineage, 1 + key.length / 8) || !anchor->count)
        return NO_FIELD;
    if (!keys->arena && !dictionary_start(keys, lineage->arena, anchor->count, &lineage->error))
        return NO_FIELD;
    for (size_t i = keys->count; i < anchor->count; i++) {
        Text added = text_of(anchor->fields[i].key);
        uint32_t number;
        if (!lineage_spend(lineage, KEY_WORK + added.length / 8) ||
            !dictionary_add(keys, added, &number, &lineage->error))
            return NO_FIELD;
    }
    assert(keys->count == anchor->count); /* no two fields have one key */
    uint32_t position = dictionary_find(keys, key);
    return position == NO_ROW ? NO_FIELD : position;
}

size_t anchor_find(Anchor *anchor, Text name) {
    return find_key(anchor, key_of(anchor->lineage, name));
}

static size_t append(Anchor *anchor, AnchorField field) {
    if (!field.node || !ROOM_FOR_ONE(anchor->lineage, anchor->fields, anchor->count, anchor->capacity))
        return NO_FIELD;
    anchor->fields[anchor->count] = field;
    return anchor->count++;
}

/* The next name that Alteryx tries when one is taken. Name becomes Name2, and so on to Name9. Any other name
 * that ends in a digit gets _2, _3 and so on, for which this sets `number`: Name9_2, Q1_2, 2024_2. */
static const char *next_name(Lineage *lineage, const char *name, size_t *number) {
    size_t length = strlen(name);
    if (!length || !isdigit((unsigned char)name[length - 1]))
        return lineage_format(lineage, "%s2", name);
    char last = name[length - 1];
    if (length > 1 && !isdigit((unsigned char)name[length - 2]) && last >= '2' && last <= '8')
        return lineage_format(lineage, "%.*s%c", (int)length - 1, name, last + 1);
    *number = 2;
    return name;
}

const char *anchor_free_name(Anchor *anchor, const char *name) {
    const char *candidate = name;
    for (size_t number = 0; anchor_find(anchor, text_of(candidate)) != NO_FIELD;) {
        if (!number)
            candidate = name = next_name(anchor->lineage, name, &number);
        if (number)
            candidate = lineage_format(anchor->lineage, "%s_%zu", name, number++);
    }
    return candidate;
}

FieldNode *anchor_make(Anchor *anchor, const char *name, const char *action, const char *type) {
    Lineage *lineage = anchor->lineage;
    name = anchor_free_name(anchor, name);
    FieldNode *node = lineage_node(lineage, anchor->tool, name, action);
    const char *key = lineage_string(lineage, key_of(lineage, text_of(name)));
    return anchor_node(anchor, append(anchor, (AnchorField){node, key, type && *type ? type : NULL}));
}

FieldNode *anchor_make_like(Anchor *anchor, const char *name, const FieldNode *pattern, const char *type) {
    FieldNode *node = anchor_make(anchor, name, pattern ? pattern->action : NULL, type);
    if (node && pattern) {
        node->detail = pattern->detail;
        node->origins = pattern->origins;
        node->influences = pattern->influences;
    }
    return node;
}

static bool has_opening(const Anchor *anchor, const Anchor *opening) {
    for (size_t i = 0; i < anchor->opening_count && lineage_spend(anchor->lineage, 1); i++)
        if (anchor->openings[i] == opening)
            return true;
    return false;
}

bool anchor_is_open(const Anchor *anchor) {
    return has_opening(anchor, anchor);
}

size_t anchor_require(Anchor *anchor, Text name) {
    size_t position = anchor_find(anchor, name);
    if (position != NO_FIELD || !anchor->opening_count || !name.length)
        return position;
    const char *kept = lineage_string(anchor->lineage, name);
    if (anchor_is_open(anchor))
        return anchor_make_like(anchor, kept, anchor->pattern, NULL) ? anchor->count - 1 : NO_FIELD;
    FieldNode *node = anchor_make(anchor, kept, NULL, NULL);
    for (size_t i = 0; i < anchor->opening_count; i++) {
        Anchor *opening = anchor->openings[i];
        FieldNode *there = anchor_node(opening, anchor_find(opening, name));
        lineage_add_origin(anchor->lineage, node,
                           there ? there : anchor_make_like(opening, kept, opening->pattern, NULL));
    }
    return node ? anchor->count - 1 : NO_FIELD;
}

FieldNode *anchor_remake(Anchor *anchor, size_t position, const char *action) {
    const FieldNode *old = anchor_node(anchor, position);
    FieldNode *node = old ? lineage_node(anchor->lineage, anchor->tool, old->name, action) : NULL;
    if (node)
        anchor->fields[position].node = node;
    return node;
}

FieldNode *anchor_change(Anchor *anchor, size_t position, const char *action) {
    FieldNode *old = anchor_node(anchor, position);
    FieldNode *node = anchor_remake(anchor, position, action);
    lineage_add_origin(anchor->lineage, node, old);
    return node;
}

/* A tool may pass a field through anchors of its own on the way. */
static AnchorField passed_field(const Anchor *anchor, const Anchor *from, size_t position) {
    AnchorField field = from->fields[position];
    if (from->tool != anchor->tool)
        field.from = from;
    return field;
}

size_t anchor_pass(Anchor *anchor, const Anchor *from, size_t position, const char *name) {
    if (position >= from->count)
        return NO_FIELD;
    AnchorField field = passed_field(anchor, from, position);
    if ((!name || strcmp(name, field.node->name) == 0) && find_key(anchor, text_of(field.key)) == NO_FIELD)
        return append(anchor, field);
    FieldNode *renamed = anchor_make(anchor, name ? name : field.node->name, "renamed", field.type);
    lineage_add_origin(anchor->lineage, renamed, field.node);
    if (!renamed)
        return NO_FIELD;
    anchor->fields[anchor->count - 1].from = field.from;
    return anchor->count - 1;
}

static void add_opening(Anchor *anchor, Anchor *opening) {
    if (!has_opening(anchor, opening) &&
        ROOM_FOR_ONE(anchor->lineage, anchor->openings, anchor->opening_count, anchor->opening_capacity))
        anchor->openings[anchor->opening_count++] = opening;
}

void anchor_pass_unknown(Anchor *anchor, const Anchor *from) {
    anchor->is_complete &= from->is_complete;
    for (size_t i = 0; i < from->opening_count; i++)
        add_opening(anchor, from->openings[i]);
}

void anchor_pass_all(Anchor *anchor, const Anchor *from) {
    bool may_clash = anchor->count > 0;
    for (size_t i = 0; i < from->count && !lineage_failed(anchor->lineage); i++)
        if (may_clash)
            anchor_pass(anchor, from, i, NULL);
        else
            append(anchor, passed_field(anchor, from, i));
    anchor_pass_unknown(anchor, from);
}

void anchor_open(Anchor *anchor) {
    anchor->is_complete = false;
    add_opening(anchor, anchor);
}

Anchor *anchor_take(Anchor *anchor) {
    Anchor *taken = anchor_start(anchor->lineage, anchor->tool, NULL);
    if (lineage_failed(anchor->lineage))
        return taken;
    *taken = *anchor;
    *anchor = (Anchor){.lineage = taken->lineage,
                       .tool = taken->tool,
                       .name = taken->name,
                       .rows = taken->rows,
                       .is_complete = taken->is_complete,
                       .is_idle = taken->is_idle,
                       .pattern = taken->pattern};
    return taken;
}
