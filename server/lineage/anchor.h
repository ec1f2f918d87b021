/* The fields that leave an anchor. No two have one name: a later one gets a number, as in Designer.
 *
 * A workflow does not always say which fields a source has. Such an anchor is "open", and the anchors after
 * it keep a list of the open ones whose fields would reach them. When a later tool names a field that nobody
 * has seen, anchor_require adds it to those open anchors, so that it has a place to come from. */
#pragma once

#include "lineage/model.h"

/* An empty, complete anchor. One with a name is listed among its tool's outputs. */
Anchor *anchor_start(Lineage *lineage, Tool *tool, const char *name);

/* The tool's anchor with this name, or NULL. */
Anchor *anchor_named(const Tool *tool, const char *name);

/* The field's position, or NO_FIELD. */
size_t anchor_find(Anchor *anchor, Text name);

/* The same, but where some fields are not known, one that a tool asks for is taken to be among them. */
size_t anchor_require(Anchor *anchor, Text name);

/* NULL for NO_FIELD. */
static inline FieldNode *anchor_node(const Anchor *anchor, size_t position) {
    return position < anchor->count ? anchor->fields[position].node : NULL;
}

/* `name`, or what it becomes because the anchor has a field of that name. */
const char *anchor_free_name(Anchor *anchor, const char *name);

/* Adds a field that the anchor's tool makes. */
FieldNode *anchor_make(Anchor *anchor, const char *name, const char *action, const char *type);

/* The same with the action, origins and influences of `pattern`, which may be NULL. */
FieldNode *anchor_make_like(Anchor *anchor, const char *name, const FieldNode *pattern, const char *type);

/* Puts a new version, with no origins yet, in the place of a field. NULL for NO_FIELD. */
FieldNode *anchor_remake(Anchor *anchor, size_t position, const char *action);

/* The same, with the old version as its origin. */
FieldNode *anchor_change(Anchor *anchor, size_t position, const char *action);

/* Adds a field of another anchor; a NULL `name` keeps its own. Returns its position, or NO_FIELD. */
size_t anchor_pass(Anchor *anchor, const Anchor *from, size_t position, const char *name);

/* Notes that whatever else `from` turns out to have arrives too. */
void anchor_pass_unknown(Anchor *anchor, const Anchor *from);

void anchor_pass_all(Anchor *anchor, const Anchor *from);

/* Notes that the tool gives fields which are not known. */
void anchor_open(Anchor *anchor);
bool anchor_is_open(const Anchor *anchor);

/* Empties the anchor, and returns an unlisted one with what it held. */
Anchor *anchor_take(Anchor *anchor);
