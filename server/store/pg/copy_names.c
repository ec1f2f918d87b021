/* Users' column names, made fit for PostgreSQL. */
#include "store/pg/copy.h"
#include "table/dictionary.h"

#include <stdio.h>

enum { MAX_NAME_BYTES = 63 };

static const char *const SYSTEM_COLUMNS[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};

/* Takes `name` if it is allowed and free; otherwise leaves `*out` as it is. */
static bool claim(Dictionary *taken, Text name, const char **out, Error *error) {
    uint32_t number;
    if (!name.length || name.length > MAX_NAME_BYTES || dictionary_find(taken, name) != NO_ROW)
        return true;
    *out = arena_string(taken->arena, name, error);
    return *out && dictionary_add(taken, text_of(*out), &number, error);
}

/* The start of the name alone, then with the column's number, then with the numbers after that. */
static bool claim_variant(Dictionary *taken, Text name, size_t number, const char **out, Error *error) {
    if (!claim(taken, text_clip(name, MAX_NAME_BYTES), out, error))
        return false;
    for (; !*out; number++) {
        char suffix[24], variant[MAX_NAME_BYTES + 1];
        int suffix_length = snprintf(suffix, sizeof suffix, "_%zu", number);
        Text stem = name.length ? text_clip(name, MAX_NAME_BYTES - suffix_length) : TEXT("column");
        memcpy(mempcpy(variant, stem.bytes, stem.length), suffix, suffix_length + 1);
        if (!claim(taken, text_of(variant), out, error))
            return false;
    }
    return true;
}

const char **sql_column_names(Arena *arena, const Table *shape, Error *error) {
    const char **names = NEW(arena, const char *, shape->column_count, error);
    Dictionary taken;
    uint32_t number;
    bool ok = names && dictionary_start(&taken, arena, shape->column_count + COUNT_OF(SYSTEM_COLUMNS), error);
    for (size_t i = 0; ok && i < COUNT_OF(SYSTEM_COLUMNS); i++)
        ok = dictionary_add(&taken, text_of(SYSTEM_COLUMNS[i]), &number, error);
    for (size_t i = 0; ok && i < shape->column_count; i++)
        ok = claim(&taken, text_of(shape->columns[i].name), &names[i], error);
    for (size_t i = 0; ok && i < shape->column_count; i++)
        ok = names[i] || claim_variant(&taken, text_of(shape->columns[i].name), i + 1, &names[i], error);
    return ok ? names : NULL;
}
