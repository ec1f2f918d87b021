/* Any key may hold the children, and a list under a record may as well be its tags or its order lines. So one
 * pass over the file counts what each key holds, and the keys are then judged together:
 * 1. A key leads to parents if its name says so.
 * 2. It leads to children if its name says so, if its objects have that key again, or if they have another
 *    key that leads to children.
 * 3. Where nothing else links the records, so does an object's only list of things that are named and seldom
 *    repeated, such as a state's cities.
 * Records that name their parent in a plain value are a table already, and stay one. */
#include "formats/json/relations.h"

#include <assert.h>

enum { TRACKED_KEYS = 64, MOST_KEYS_BESIDE_NAMES = 3 };

typedef struct {
    KeyMeaning meaning;
    size_t objects;
    size_t labelled; /* objects with a key for a label */
    size_t strings;
    size_t numbers;
    Dictionary mentions; /* the relatives' labels or ids */
    size_t lone_objects; /* that the file's own records hold outside any list, and that have a label */
    Dictionary lone_labels;
    uint64_t inner_keys; /* a bit for each of the first keys that its objects have */
    bool is_nested;      /* it holds a list or an object somewhere */
    bool is_listed;
    bool is_deep;   /* below the file's own records */
    bool recurs;    /* its objects have it too, or are otherwise like their holder */
    bool has_rival; /* another list in the same object */
    bool has_wide_holder;
    bool repeats_holder; /* as a state lists a city of its own name */
} KeyFacts;

typedef struct {
    JsonCells *cells;
    JsonOptions *options;
    Relations *relations;
    KeyFacts *facts; /* by key */
    size_t capacity;
    Dictionary names; /* the ids and labels of the file's own records */
    size_t record_count;
    RelativeStack stack;
} KeySurvey;

static bool is_keyed_by_name(json_t *value) {
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (!is_record(member))
            return false;
    }
    return is_record(value);
}

static bool push_one(Arena *arena, RelativeStack *stack, Relative relative, Error *error) {
    const json_t *value = relative.value;
    if (json_is_null(value) || json_is_boolean(value) ||
        (json_is_string(value) && !json_string_length(value)))
        return true;
    if (!RESERVE(arena, stack->items, stack->capacity, stack->count + 1, error))
        return false;
    stack->items[stack->count++] = relative;
    return true;
}

bool push_relatives(Arena *arena, RelativeStack *stack, Relative holding, Error *error) {
    Relative item = holding;
    if (is_keyed_by_name(holding.value)) {
        json_object_foreach (holding.value, item.name, item.value) {
            if (!push_one(arena, stack, item, error))
                return false;
        }
        return true;
    }
    for (size_t i = 0; (item.value = json_array_get(holding.value, i)); i++)
        if (!push_one(arena, stack, item, error))
            return false;
    return json_is_array(holding.value) || push_one(arena, stack, holding, error);
}

/* ---- Counting ---- */

static bool add_text(Dictionary *dictionary, Text text, Error *error) {
    uint32_t number;
    return dictionary_find(dictionary, text) != NO_ROW ||
           (arena_keep(dictionary->arena, &text, error) && dictionary_add(dictionary, text, &number, error));
}

static bool add_value(KeySurvey *survey, Dictionary *dictionary, const json_t *value, Error *error) {
    Text text;
    return !value ||
           (json_cells_text(survey->cells, value, &text, error) && add_text(dictionary, text, error));
}

static LinkDirection stated_direction(const JsonOptions *options, Text key) {
    for (size_t i = 0; i < options->children_key_count; i++)
        if (text_equal(options->children_keys[i], key))
            return LINK_TO_CHILD;
    return options->parents_key && text_is(key, options->parents_key) ? LINK_TO_PARENT : LINK_NONE;
}

/* Every key gets a number, so that its name is looked into only once. */
static bool number_key(KeySurvey *survey, const char *key, uint32_t *number, Error *error) {
    Dictionary *keys = &survey->relations->keys;
    Text text = text_of(key);
    if ((*number = dictionary_find(keys, text)) != NO_ROW)
        return true;
    if (!arena_keep(keys->arena, &text, error) || !dictionary_add(keys, text, number, error) ||
        !RESERVE(keys->arena, survey->facts, survey->capacity, keys->count, error))
        return false;
    LinkDirection stated = stated_direction(survey->options, text);
    survey->facts[*number] = (KeyFacts){stated == LINK_TO_CHILD    ? KEY_CHILDREN
                                        : stated == LINK_TO_PARENT ? KEY_PARENTS
                                                                   : key_meaning(key)};
    return true;
}

static bool points_up(const KeyFacts *facts) {
    return facts->meaning == KEY_PARENTS || facts->meaning == KEY_SUPERIOR;
}

static bool may_hold_relatives(const KeyFacts *facts, json_t *value, bool is_top) {
    if (points_up(facts))
        return is_top;
    if (facts->meaning == KEY_DETAIL)
        return false;
    return json_is_array(value) ||
           (facts->meaning == KEY_CHILDREN ? is_record(value) : is_keyed_by_name(value));
}

/* An object with an id is not known by its label. */
static bool is_called(const KeySurvey *survey, json_t *relative, const json_t *label) {
    if (!is_record(relative))
        return json_equal(relative, label);
    Identity identity = identify(survey->options, relative);
    return !identity.is_id_sure && json_equal(json_object_get(relative, identity.label_key), label);
}

/* `first` is where the object's relatives start on the stack. */
static void note_rivals(KeySurvey *survey, size_t first, const json_t *label) {
    const RelativeStack *stack = &survey->stack;
    size_t lists = 0;
    size_t object_lists = 0;
    for (size_t i = first; i < stack->count; i++)
        if (i == first || stack->items[i].key != stack->items[i - 1].key) {
            bool counts = !points_up(&survey->facts[stack->items[i].key]);
            lists += counts;
            object_lists += counts && is_record(stack->items[i].value);
        }
    for (size_t i = first; i < stack->count; i++) {
        const Relative *item = &stack->items[i];
        survey->facts[item->key].has_rival |= (is_record(item->value) ? object_lists : lists) > 1;
        survey->facts[item->key].repeats_holder |= label && is_called(survey, item->value, label);
    }
}

static bool count_lone_object(KeySurvey *survey, KeyFacts *facts, json_t *object, Error *error) {
    Identity identity = identify(survey->options, object);
    const json_t *label = json_object_get(object, identity.label_key);
    if (!label || !identity.is_label_sure)
        return true;
    if (!facts->lone_objects++ && !dictionary_start(&facts->lone_labels, &survey->cells->scratch, 8, error))
        return false;
    return add_value(survey, &facts->lone_labels, label, error);
}

static bool count_members(KeySurvey *survey, Relative object, const json_t *label, Error *error) {
    Arena *arena = &survey->cells->scratch;
    size_t first = survey->stack.count;
    bool is_top = object.key == NO_ROW;
    const char *key;
    json_t *value;
    json_object_foreach (object.value, key, value) {
        uint32_t number;
        if (!number_key(survey, key, &number, error))
            return false;
        assert(survey->facts);
        KeyFacts *facts = &survey->facts[number];
        if (is_top && facts->meaning == KEY_PLAIN && is_record(value) &&
            !count_lone_object(survey, facts, value, error))
            return false;
        if (!may_hold_relatives(facts, value, is_top))
            continue;
        if (!facts->mentions.arena && !dictionary_start(&facts->mentions, arena, 8, error))
            return false;
        facts->is_nested |= is_nested(value);
        facts->is_listed |= json_is_array(value);
        facts->is_deep |= !is_top;
        facts->recurs |= number == object.key || resembles_items(object.value, value);
        facts->has_wide_holder |= json_object_size(object.value) > MOST_KEYS_BESIDE_NAMES;
        if (!is_top && number < TRACKED_KEYS)
            survey->facts[object.key].inner_keys |= UINT64_C(1) << number;
        if (!push_relatives(arena, &survey->stack, (Relative){value, .key = number}, error))
            return false;
    }
    note_rivals(survey, first, label);
    return true;
}

static bool count_relative(KeySurvey *survey, Relative relative, Error *error) {
    KeyFacts *facts = relative.key == NO_ROW ? NULL : &survey->facts[relative.key];
    if (facts && !is_record(relative.value)) {
        facts->strings += json_is_string(relative.value);
        facts->numbers += !json_is_string(relative.value);
        return is_nested(relative.value) || add_value(survey, &facts->mentions, relative.value, error);
    }
    Identity identity = identify(survey->options, relative.value);
    const json_t *id = json_object_get(relative.value, identity.id_key);
    const json_t *label = json_object_get(relative.value, identity.label_key);
    if (facts) {
        facts->objects++;
        facts->labelled += label && identity.is_label_sure;
        /* Ids of different things are often the same numbers, so a label is better evidence. */
        if (!add_value(survey, &facts->mentions, label && (identity.is_label_sure || !id) ? label : id,
                       error))
            return false;
    } else if (!add_value(survey, &survey->names, id, error) ||
               !add_value(survey, &survey->names, label, error)) {
        return false;
    }
    return (facts && points_up(facts)) || count_members(survey, relative, label, error);
}

static bool count_record(void *context, json_t *record, uint64_t number, Error *error) {
    KeySurvey *survey = context;
    (void)number;
    survey->record_count++;
    bool ok = count_relative(survey, (Relative){record, .key = NO_ROW}, error);
    for (size_t turn = 0; ok && survey->stack.count; turn++)
        ok = task_tick(survey->cells->reading->task, turn, error) &&
             count_relative(survey, survey->stack.items[--survey->stack.count], error);
    return ok;
}

/* ---- Judging ---- */

static size_t count_relatives(const KeyFacts *facts) {
    return facts->objects + facts->strings + facts->numbers;
}

/* Whether half of its values name a record, or half of the records are named there. A third is enough for
 * children, since the tops are named by nobody. */
static bool refers_to_records(const KeySurvey *survey, const KeyFacts *facts) {
    size_t found = 0;
    for (size_t i = 0; i < facts->mentions.count; i++)
        found += dictionary_find(&survey->names, facts->mentions.texts[i]) != NO_ROW;
    if (!found || (!points_up(facts) && (facts->is_deep || facts->repeats_holder)))
        return false;
    return 2 * found >= facts->mentions.count ||
           (facts->meaning == KEY_CHILDREN ? 3 : 2) * found >= survey->record_count;
}

static bool are_distinct_names(const KeyFacts *facts) {
    bool are_names = facts->objects ? facts->labelled == facts->objects || facts->inner_keys
                                    : facts->strings && !facts->numbers && !facts->has_wide_holder;
    return are_names && facts->is_listed && !points_up(facts) &&
           3 * facts->mentions.count >= 2 * count_relatives(facts);
}

/* What the keys that point up have shown. */
typedef struct {
    uint32_t nested; /* the key with parents in lists or objects; NO_ROW if there is none */
    uint32_t rival;  /* another that is as good */
    uint32_t plain;  /* a key whose plain values name records */
    bool has_plain;  /* such a key, whether or not they do */
} ParentKeys;

static ParentKeys find_parent_keys(const KeySurvey *survey) {
    ParentKeys found = {NO_ROW, NO_ROW, NO_ROW};
    for (uint32_t key = 0; key < survey->relations->keys.count; key++) {
        const KeyFacts *facts = &survey->facts[key];
        bool refers = survey->relations->by_key[key].refers;
        if (!points_up(facts) || !count_relatives(facts) || (facts->meaning == KEY_SUPERIOR && !refers))
            continue;
        if (!facts->is_nested) {
            found.has_plain = true;
            found.plain = refers && found.plain == NO_ROW ? key : found.plain;
        } else if (found.nested == NO_ROW || facts->meaning < survey->facts[found.nested].meaning) {
            found.nested = key;
            found.rival = NO_ROW;
        } else if (facts->meaning == survey->facts[found.nested].meaning) {
            found.rival = key;
        }
    }
    return found;
}

/* The only key, whatever its name, whose objects all name other records, and often the same one. */
static uint32_t find_shared_object(const KeySurvey *survey) {
    uint32_t found = NO_ROW;
    for (uint32_t key = 0; key < survey->relations->keys.count; key++) {
        const KeyFacts *facts = &survey->facts[key];
        const Dictionary *labels = &facts->lone_labels;
        size_t known = 0;
        for (size_t i = 0; i < labels->count; i++)
            known += dictionary_find(&survey->names, labels->texts[i]) != NO_ROW;
        if (known < 2 || known < labels->count || 3 * known > 2 * facts->lone_objects)
            continue;
        if (found != NO_ROW)
            return NO_ROW;
        found = key;
    }
    return found;
}

static bool plainly_nests(const KeySurvey *survey, size_t key) {
    const KeyFacts *facts = &survey->facts[key];
    return facts->objects && (facts->recurs || facts->meaning == KEY_CHILDREN) &&
           !survey->relations->by_key[key].refers;
}

static void choose_children(KeySurvey *survey, ParentKeys parents) {
    Relation *by_key = survey->relations->by_key;
    size_t count = survey->relations->keys.count;
    bool nests = false;
    bool is_linked = parents.has_plain || parents.nested != NO_ROW;
    for (size_t key = 0; key < count; key++)
        nests |= plainly_nests(survey, key);
    for (size_t key = 0; key < count; key++) {
        const KeyFacts *facts = &survey->facts[key];
        bool lists_children =
            facts->meaning == KEY_CHILDREN || (facts->meaning == KEY_MEMBERS && by_key[key].refers);
        if (nests ? plainly_nests(survey, key)
                  : lists_children && count_relatives(facts) && parents.plain == NO_ROW)
            by_key[key].direction = LINK_TO_CHILD;
        is_linked |= by_key[key].direction && by_key[key].refers;
    }
    for (size_t key = 0; key < count && (nests || !is_linked); key++)
        if (are_distinct_names(&survey->facts[key]) && !survey->facts[key].has_rival && !by_key[key].refers)
            by_key[key].direction = LINK_TO_CHILD;
    /* Each round adds the keys that lead to those of the round before. */
    for (uint64_t chosen = 0, before = 1; chosen != before;) {
        before = chosen;
        for (size_t key = 0; key < count && key < TRACKED_KEYS; key++) {
            if (survey->facts[key].inner_keys & before)
                by_key[key].direction = LINK_TO_CHILD;
            chosen |= (uint64_t)(by_key[key].direction == LINK_TO_CHILD) << key;
        }
    }
}

/* A list of named objects that is not chosen stays text. Beside nested children, it may hold more of them. */
static bool settle_other_lists(const KeySurvey *survey, bool is_linked, Error *error) {
    const Relations *relations = survey->relations;
    const Reading *reading = survey->cells->reading;
    Text nesting = {0};
    Text other = {0};
    for (size_t key = relations->keys.count; key-- > 0;) {
        Relation relation = relations->by_key[key];
        is_linked |= relation.direction != LINK_NONE;
        if (relation.direction == LINK_TO_CHILD && !relation.refers)
            nesting = relations->keys.texts[key];
        else if (!relation.direction && survey->facts[key].objects && are_distinct_names(&survey->facts[key]))
            other = relations->keys.texts[key];
    }
    if (other.length && !is_linked)
        task_warn(reading->task,
                  (Warning){"nested_rows", "If they are children, set \"children_key\".", {reading->file}},
                  "\"%.*s\" holds lists of objects, which were kept as text", TEXT_ARG(other));
    if (!other.length || !nesting.length)
        return true;
    error_set(error, ERROR_AMBIGUOUS_FILE, "\"%.*s\" holds children, and \"%.*s\" may hold more of them",
              TEXT_ARG(nesting), TEXT_ARG(other));
    error_hint(error, "Set \"children_key\" to a list of the keys that do, or \"flatten\" to false.");
    return false;
}

static bool fail_rival_parents(const Dictionary *keys, ParentKeys parents, Error *error) {
    error_set(error, ERROR_AMBIGUOUS_FILE, "both \"%.*s\" and \"%.*s\" may hold the parents",
              TEXT_ARG(keys->texts[parents.nested]), TEXT_ARG(keys->texts[parents.rival]));
    error_hint(error, "Set \"parents_key\" to one of them, or \"flatten\" to false.");
    return false;
}

static bool choose_unstated(KeySurvey *survey, Error *error) {
    Relations *relations = survey->relations;
    ParentKeys parents = find_parent_keys(survey);
    bool states_children = survey->options->children_key_count > 0;
    bool has_children = states_children;
    if (!states_children)
        choose_children(survey, parents);
    for (size_t key = 0; key < relations->keys.count; key++)
        has_children |= relations->by_key[key].direction == LINK_TO_CHILD;
    uint32_t chosen = parents.plain == NO_ROW ? parents.nested : has_children ? parents.plain : NO_ROW;
    if (chosen == NO_ROW && !has_children && !parents.has_plain)
        chosen = find_shared_object(survey);
    if (!survey->options->parents_key && chosen != NO_ROW) {
        if (chosen == parents.nested && parents.rival != NO_ROW)
            return fail_rival_parents(&relations->keys, parents, error);
        relations->by_key[chosen].direction = LINK_TO_PARENT;
    }
    return states_children || settle_other_lists(survey, parents.has_plain, error);
}

static bool check_stated(const Relations *relations, Text key, const char *option, Error *error) {
    if (!key.bytes || dictionary_find(&relations->keys, key) != NO_ROW)
        return true;
    error_set(error, ERROR_UNKNOWN_COLUMN, "no object has the key \"%.*s\"", TEXT_ARG(key));
    error_hint(error, "Check \"%s\", or leave it out to have it detected.", option);
    return false;
}

static bool check_all_stated(const Relations *relations, const JsonOptions *options, Error *error) {
    for (size_t i = 0; i < options->children_key_count; i++)
        if (!check_stated(relations, options->children_keys[i], "children_key", error))
            return false;
    return check_stated(relations, text_of(options->parents_key), "parents_key", error) &&
           check_stated(relations, text_of(options->id_key), "id_key", error) &&
           check_stated(relations, text_of(options->label_key), "label_key", error);
}

static bool fill_options(const Relations *relations, Arena *arena, JsonOptions *options, Error *error) {
    Text *keys = NEW(arena, Text, relations->keys.count, error);
    options->children_keys = keys;
    options->children_key_count = 0;
    for (size_t key = 0; keys && key < relations->keys.count; key++) {
        LinkDirection direction = relations->by_key[key].direction;
        const char *name = direction ? arena_string(arena, relations->keys.texts[key], error) : "";
        if (!name)
            return false;
        if (direction == LINK_TO_CHILD)
            keys[options->children_key_count++] = text_of(name);
        else if (direction == LINK_TO_PARENT)
            options->parents_key = name;
    }
    return keys != NULL;
}

bool find_relations(const RecordSource *source, JsonCells *cells, Relations *out, Error *error) {
    Arena *arena = &cells->scratch;
    JsonOptions *options = &cells->reading->options.json;
    KeySurvey survey = {cells, options, out};
    if (!dictionary_start(&out->keys, arena, 16, error) ||
        !dictionary_start(&survey.names, arena, 16, error) ||
        !RESERVE(arena, survey.facts, survey.capacity, 1, error))
        return false;
    if (!records_visit(source, count_record, &survey, error) || !check_all_stated(out, options, error) ||
        !(out->by_key = NEW(arena, Relation, out->keys.count, error)))
        return false;
    for (size_t key = 0; key < out->keys.count; key++)
        out->by_key[key] = (Relation){stated_direction(options, out->keys.texts[key]),
                                      refers_to_records(&survey, &survey.facts[key])};
    return choose_unstated(&survey, error) && fill_options(out, cells->reading->arena, options, error);
}
