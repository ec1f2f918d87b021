/* What the keys of JSON objects say by their names. */
#pragma once

#include "base/json.h"
#include "formats/grid/grid.h"

typedef enum {
    KEY_PLAIN,
    KEY_CHILDREN, /* children, childIds, subcategories */
    KEY_MEMBERS,  /* items, members: children, if the values agree */
    KEY_PARENTS,  /* parent, parent_ids, broader */
    KEY_SUPERIOR, /* manager: a parent, if the values agree */
    KEY_DETAIL,   /* tags, links, ancestors: neither */
} KeyMeaning;

KeyMeaning key_meaning(const char *key);

/* Whether it is a usual name for a record's field, such as "id" or "type", and so not a node's name. */
bool is_field_key(const char *key);

/* The keys that hold an object's id and its label; NULL for one that it lacks. */
typedef struct {
    const char *id_key;
    const char *label_key;
    bool is_id_sure;    /* unlike "type_id", which may be something else's */
    bool is_label_sure; /* by its name, and not just the object's first string */
} Identity;

Identity identify(const JsonOptions *options, json_t *object);

/* How many of its keys, other than the one that holds `list`, `object` has in common with the list's first
 * item. */
size_t count_shared_keys(json_t *object, const json_t *list);

/* Whether that is two or more, and all that it has. */
bool resembles_items(json_t *object, const json_t *list);

/* Whether it is {"Fruit": […]}: a name, and what stands under it. */
bool holds_name(json_t *item);

/* Whether a list starts with such items, under different names, as trees in YAML do. */
bool lists_names(const json_t *list);

static inline bool is_record(const json_t *json) {
    return json_is_object(json) && !json_is_exact(json);
}

static inline bool is_nested(const json_t *json) {
    return json_is_array(json) || is_record(json);
}

static inline json_t *first_member(json_t *object) {
    return json_object_iter_value(json_object_iter(object));
}
