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

bool sort_keys_bind(Step *step, const char *option, const Table *table, SortKeys *out, Error *error) {
    const json_t *keys = json_object_get(step->spec, option);
    *out = (SortKeys){NEW(step->arena, SortKey, json_array_size(keys), error)};
    for (size_t i = 0; out->items && i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        const char *place = arena_format(step->scratch, error, "%s/%zu", option, i);
        if (!place)
            return false;
        size_t column = step_column(step, 0, option_text(key, "column", ""), place);
        if (column != NO_COLUMN && !column_check_order(step->task, &table->columns[column], error)) {
            step_point(step, place, error);
            return false;
        }
        if (!trace_column(step, &out->columns, (InputColumn){0, column}, error))
            return false;
        /* A column that came before has no ties left to break. */
        if (out->columns.count > out->count)
            out->items[out->count++] =
                (SortKey){&table->columns[column], option_flag(key, "descending", false),
                          option_choice(key, "nulls", NULL_PLACES) == NULLS_FIRST};
    }
    return out->items != NULL;
}
