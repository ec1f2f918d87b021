#include "steps/core/sort_keys.h"

#include "table/cast.h"

enum { NULLS_LAST, NULLS_FIRST };
static const char *const NULL_PLACES[] = {"last", "first", NULL};

const Option SORT_KEY_FIELDS[] = {
    {"column", OPTION_COLUMN, "The column to sort by.", .is_required = true},
    {"descending", OPTION_BOOLEAN, "Puts the highest value first. Default: false."},
    {"nulls", OPTION_CHOICE, "Where nulls go, whatever the direction. Default: `last`.",
     .choices = NULL_PLACES},
    {0},
};

bool sort_keys_bind_input(StepBinder *binder, size_t input, const char *option, SortKeys *out, Error *error) {
    const Table *schema = binder->inputs[input].schema;
    const json_t *keys = json_object_get(binder->spec, option);
    *out = (SortKeys){NEW(binder->arena, SortKey, json_array_size(keys), error)};
    for (size_t i = 0; out->items && i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        const char *place = arena_format(binder->arena, error, "%s/%zu", option, i);
        if (!place)
            return false;
        size_t column = bind_column(binder, input, option_text(key, "column", ""), place);
        if (column != NO_COLUMN && !column_check_order(binder->task, &schema->columns[column], error)) {
            step_point(binder->step, place, error);
            return false;
        }
        size_t count = out->columns.count;
        if (!trace_column(binder, &out->columns, (InputColumn){input, column}, error))
            return false;
        /* A column that came before has no ties left to break. */
        if (out->columns.count > count)
            out->items[count] = (SortKey){&schema->columns[column], option_flag(key, "descending", false),
                                          option_choice(key, "nulls", NULL_PLACES) == NULLS_FIRST};
    }
    return out->items != NULL;
}

SortKey *sort_keys_over(const SortKeys *keys, Arena *arena, const Table *table, Error *error) {
    SortKey *items = NEW(arena, SortKey, keys->columns.count, error);
    if (!items)
        return NULL;
    for (size_t i = 0; i < keys->columns.count; i++) {
        items[i] = keys->items[i];
        items[i].column = &table->columns[keys->columns.items[i].column];
    }
    return items;
}

uint32_t *sort_keys_order(const SortKeys *keys, Task *task, Arena *arena, const Table *table, Error *error) {
    const SortKey *items = sort_keys_over(keys, arena, table, error);
    return items ? order_table(task, arena, items, keys->columns.count, table->row_count, error) : NULL;
}
