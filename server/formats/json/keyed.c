/* Rewrites a tree whose keys are names, {"Food": {"Fruit": ["Apple"]}}, as records with lists of children.
 * Such a tree may mix its nodes' fields in among their children, as in {"Cash": {"type": "bank"}}, or end in
 * plain values, as in {"Apple": 3}. One walk counts the keys to tell which: fields' names come again and
 * again, and nodes' names seldom do. A second walk builds the records. */
#include "formats/json/document.h"
#include "table/dictionary.h"

#include <ctype.h>

enum { NODES_PER_CHARGE = 256, BYTES_PER_NODE = 500 /* about what jansson holds for a record */ };

typedef struct {
    json_t *source;   /* an object or a list */
    json_t *record;   /* that its fields go to; NULL at the top */
    json_t *children; /* the list that its nodes go to */
} Branch;

typedef struct {
    const Reading *reading;
    Arena arena;
    Branch *pending;
    size_t pending_count;
    size_t pending_capacity;

    Dictionary keys;
    size_t *uses; /* by key */
    size_t use_capacity;
    size_t object_count;
    bool has_fields;
    bool holds_settings;
    size_t node_count;
} KeyedTree;

static bool push(KeyedTree *tree, Branch branch, Error *error) {
    if (!RESERVE(&tree->arena, tree->pending, tree->pending_capacity, tree->pending_count + 1, error))
        return false;
    tree->pending[tree->pending_count++] = branch;
    return true;
}

static bool count_use(KeyedTree *tree, const char *key, size_t *uses, Error *error) {
    size_t known = tree->keys.count;
    uint32_t number;
    if (!dictionary_add(&tree->keys, text_of(key), &number, error) ||
        !RESERVE(&tree->arena, tree->uses, tree->use_capacity, tree->keys.count, error))
        return false;
    *uses = tree->uses[number] = number == known ? 1 : tree->uses[number] + 1;
    return true;
}

/* A bit for each kind of plain value. */
static unsigned kind_of(const json_t *value) {
    return json_is_null(value) ? 0 : json_is_string(value) ? 1 : json_is_boolean(value) ? 2 : 4;
}

static bool count_keys(KeyedTree *tree, json_t *top, Error *error) {
    size_t values = 0;
    size_t like_fields = 0;
    size_t like_settings = 0;
    unsigned kinds = 0;
    if (!dictionary_start(&tree->keys, &tree->arena, 16, error) || !push(tree, (Branch){top}, error))
        return false;
    for (size_t turn = 0; tree->pending_count; tree->object_count++) {
        json_t *object = tree->pending[--tree->pending_count].source;
        const char *key;
        json_t *value;
        json_object_foreach (object, key, value) {
            size_t uses;
            if (!task_tick(tree->reading->task, turn++, error) || !count_use(tree, key, &uses, error))
                return false;
            if (is_record(value) && !push(tree, (Branch){value}, error))
                return false;
            bool is_value = object != top && !is_nested(value);
            values += is_value;
            like_settings += is_value && islower((unsigned char)key[0]) && !strchr(key, ' ');
            kinds |= is_value ? kind_of(value) : 0;
            like_fields += is_value && (is_field_key(key) || (uses > 1 && !json_is_null(value)));
        }
    }
    tree->has_fields = values && 2 * like_fields >= values;
    /* A tree's leaves hold one kind of thing, such as a size. Each setting has a kind of its own. */
    tree->holds_settings = !tree->has_fields && (kinds & (kinds - 1)) && 4 * like_settings >= 3 * values;
    return true;
}

static bool is_field(const KeyedTree *tree, const char *key, const json_t *value) {
    if (!is_nested(value))
        return tree->has_fields;
    if (!islower((unsigned char)key[0]))
        return false;
    uint32_t number = dictionary_find(&tree->keys, text_of(key));
    size_t uses = number == NO_ROW ? 1 : tree->uses[number];
    bool is_usual = uses > 1 && 2 * uses >= tree->object_count;
    KeyMeaning meaning = key_meaning(key);
    if (!tree->has_fields)
        return strcmp(key, "children") == 0 || (is_usual && meaning != KEY_PLAIN);
    return is_usual || (meaning != KEY_PLAIN && (uses > 1 || json_is_array(value)));
}

/* A node's name is its label. If it has a label among its fields, the name is its id. */
static const char *key_for_name(const KeyedTree *tree, json_t *value) {
    Identity identity = tree->has_fields ? identify(&(JsonOptions){0}, value) : (Identity){0};
    return !identity.is_label_sure ? "name" : !json_object_get(value, "id") ? "id" : "key";
}

static bool add_node(KeyedTree *tree, json_t *siblings, const char *name, json_t *value, Error *error) {
    if (tree->node_count++ % NODES_PER_CHARGE == 0 &&
        !arena_charge(&tree->arena, (size_t)NODES_PER_CHARGE * BYTES_PER_NODE, error))
        return false;
    json_t *record = json_pack("{s:s}", key_for_name(tree, value), name);
    if (json_array_append_new(siblings, record) != 0)
        return task_check(tree->reading->task, error);
    if (is_nested(value))
        return push(tree, (Branch){value, record}, error);
    if (!json_is_null(value))
        json_object_set(record, "value", value);
    return true;
}

/* A record gets its list only with its first child, so that records without any stay flat. */
static json_t *children_of(Branch branch) {
    if (branch.children)
        return branch.children;
    if (!json_is_array(json_object_get(branch.record, "children")))
        json_object_set_new(branch.record, "children", json_array());
    return json_object_get(branch.record, "children");
}

/* An object in a list is a record, unless it only holds names as YAML's [{"Fruit": […]}] does. */
static bool add_list(KeyedTree *tree, Branch branch, Error *error) {
    for (size_t i = 0; i < json_array_size(branch.source); i++) {
        json_t *item = json_array_get(branch.source, i);
        if (!task_tick(tree->reading->task, i, error))
            return false;
        if (!holds_name(item))
            json_array_append(children_of(branch), item);
        else if (!add_node(tree, children_of(branch), json_object_iter_key(json_object_iter(item)),
                           first_member(item), error))
            return false;
    }
    return true;
}

static bool add_members(KeyedTree *tree, Branch branch, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach (branch.source, key, value) {
        bool ok = task_check(tree->reading->task, error);
        bool is_own = branch.record ? is_field(tree, key, value) : !is_nested(value) && tree->has_fields;
        if (!is_own)
            ok = ok && add_node(tree, children_of(branch), key, value, error);
        else if (is_nested(value) && key_meaning(key) == KEY_CHILDREN)
            ok = ok && push(tree, (Branch){value, .children = children_of(branch)}, error);
        else if (branch.record && !json_object_get(branch.record, key))
            json_object_set(branch.record, key, value);
        if (!ok)
            return false;
    }
    return true;
}

json_t *records_from_keyed(const Reading *reading, json_t *object, Error *error) {
    KeyedTree tree = {reading, arena_make(reading->arena->budget)};
    json_t *records = json_array();
    bool ok = count_keys(&tree, object, error);
    if (tree.holds_settings && !reading->options.json.rows_key)
        json_array_append(records, object);
    else
        ok = ok && push(&tree, (Branch){object, .children = records}, error);
    while (ok && tree.pending_count) {
        Branch branch = tree.pending[--tree.pending_count];
        ok = (json_is_array(branch.source) ? add_list : add_members)(&tree, branch, error);
    }
    arena_free(&tree.arena);
    if (!ok)
        json_decref(records);
    return ok ? records : NULL;
}
