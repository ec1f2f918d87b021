#include "steps/union/layout.h"

#include "base/limits.h"
#include "table/dictionary.h"

static bool add_slot(StepBinder *binder, UnionLayout *layout, const char *name, Error *error) {
    size_t *sources = NEW(binder->arena, size_t, binder->step->input_count, error);
    if (!sources || !RESERVE(binder->arena, layout->slots, layout->capacity, layout->count + 1, error))
        return false;
    for (size_t input = 0; input < binder->step->input_count; input++)
        sources[input] = NO_COLUMN;
    layout->slots[layout->count++] = (UnionSlot){name, sources};
    return true;
}

/* The slots by their names. */
typedef struct {
    Dictionary exact;    /* a name's number is its slot */
    Dictionary loose;    /* without letter case and outer spaces */
    size_t *first_slots; /* by number in `loose` */
    size_t capacity;
} SlotNames;

/* The first slot whose name is loosely `name`; `fallback`, which becomes that slot, when there is none. */
static bool find_loosely(Arena *scratch, SlotNames *names, const char *name, size_t fallback, size_t *slot,
                         Error *error) {
    Buffer folded = buffer_make(scratch);
    size_t known = names->loose.count;
    uint32_t number;
    buffer_add_folded(&folded, text_trim(text_of(name)));
    if (!buffer_check(&folded, error) ||
        !dictionary_add(&names->loose, buffer_text(&folded), &number, error) ||
        !RESERVE(scratch, names->first_slots, names->capacity, names->loose.count, error))
        return false;
    if (number == known)
        names->first_slots[number] = fallback;
    *slot = names->first_slots[number];
    return true;
}

/* Exact names go first, so that an input with both "id" and "ID" keeps them apart. */
static bool place_by_name(StepBinder *binder, UnionLayout *layout, SlotNames *names, size_t input,
                          Error *error) {
    const Table *table = binder->inputs[input].schema;
    for (size_t column = 0; column < table->column_count; column++) {
        uint32_t slot = dictionary_find(&names->exact, text_of(table->columns[column].name));
        if (slot != NO_ROW)
            layout->slots[slot].sources[input] = column;
    }
    for (size_t column = 0; column < table->column_count; column++) {
        const char *name = table->columns[column].name;
        size_t slot;
        uint32_t number;
        if (dictionary_find(&names->exact, text_of(name)) != NO_ROW)
            continue;
        if (!find_loosely(binder->arena, names, name, layout->count, &slot, error))
            return false;
        if (slot == layout->count || layout->slots[slot].sources[input] != NO_COLUMN) {
            slot = layout->count;
            if (!add_slot(binder, layout, name, error) ||
                !dictionary_add(&names->exact, text_of(name), &number, error))
                return false;
        }
        layout->slots[slot].sources[input] = column;
    }
    return task_check(binder->task, error);
}

bool layout_by_name(StepBinder *binder, UnionLayout *layout, Error *error) {
    size_t expected = binder->inputs[0].schema->column_count;
    SlotNames names = {0};
    if (!dictionary_start(&names.exact, binder->arena, expected, error) ||
        !dictionary_start(&names.loose, binder->arena, expected, error))
        return false;
    for (size_t input = 0; input < binder->step->input_count; input++) {
        if (!place_by_name(binder, layout, &names, input, error))
            return false;
    }
    return true;
}

bool layout_by_position(StepBinder *binder, UnionLayout *layout, Error *error) {
    for (size_t input = 0; input < binder->step->input_count; input++) {
        const Table *table = binder->inputs[input].schema;
        for (size_t column = 0; column < table->column_count; column++) {
            if (column == layout->count && !add_slot(binder, layout, table->columns[column].name, error))
                return false;
            layout->slots[column].sources[input] = column;
        }
    }
    return true;
}

/* "mapping/NAME/INPUT", with the name escaped as a JSON Pointer needs. */
static const char *mapping_place(Arena *arena, const char *name, size_t input, Error *error) {
    char place[sizeof error->pointer];
    pointer_extend(place, sizeof place, "mapping", name);
    return arena_format(arena, error, "%s/%zu", place, input);
}

bool layout_by_mapping(StepBinder *binder, UnionLayout *layout, Error *error) {
    const char *name;
    json_t *sources;
    json_object_foreach (json_object_get(binder->spec, "mapping"), name, sources) {
        if (!add_slot(binder, layout, name, error) || !task_check(binder->task, error))
            return false;
        for (size_t input = 0; input < binder->step->input_count; input++) {
            const char *source = json_string_value(json_array_get(sources, input));
            if (!source)
                continue;
            const char *place = mapping_place(binder->arena, name, input, error);
            if (!place)
                return false;
            layout->slots[layout->count - 1].sources[input] = bind_column(binder, input, source, place);
        }
    }
    return true;
}

static bool lists_columns(const json_t *sources, size_t input_count) {
    for (size_t i = 0; i < json_array_size(sources); i++) {
        if (!json_is_string(json_array_get(sources, i)) && !json_is_null(json_array_get(sources, i)))
            return false;
    }
    return json_array_size(sources) == input_count;
}

bool mapping_check(const Step *step, Error *error) {
    json_t *mapping = json_object_get(step->spec, "mapping"), *sources;
    size_t input_count = json_array_size(json_object_get(step->spec, "inputs"));
    const char *name;
    if (json_object_size(mapping) == 0 || json_is_exact(mapping)) {
        error_set(error, ERROR_INVALID_SPEC, "a manual union needs a \"mapping\" with at least one column");
        error_hint(error, "Write {\"output column\": [a column or null for each input]}.");
        return false;
    }
    if (json_object_size(mapping) > MAX_COLUMNS)
        return FAIL(error, ERROR_COLUMN_LIMIT, "the mapping has more than %d columns", MAX_COLUMNS);
    json_object_foreach (mapping, name, sources) {
        if (!lists_columns(sources, input_count))
            return FAIL(error, ERROR_INVALID_SPEC,
                        "the mapping of \"%.*s\" must list a column or null for each of the %zu inputs",
                        TEXT_ARG(text_of(name)), input_count);
    }
    return true;
}
