/* The option `keys`. */
#include "steps/join/join.h"

#include "base/limits.h"

#include <stdio.h>

enum { OPTION_SIZE = 48 };

static const char *key_name(const json_t *key, int side) {
    return json_string_value(json_is_array(key) ? json_array_get(key, side) : key);
}

static bool check_key(const Step *step, const json_t *key, size_t index, Error *error) {
    if (key_name(key, LEFT) && key_name(key, RIGHT) && json_array_size(key) <= JOIN_SIDES)
        return true;
    char option[OPTION_SIZE];
    snprintf(option, sizeof option, "keys/%zu", index);
    error_set(error, ERROR_INVALID_SPEC,
              "a key must be a column's name, or a list of a left and a right name");
    error_hint(error, "For example: \"keys\": [\"year\", [\"Unit\", \"unit_id\"]].");
    step_point(step, option, error);
    return false;
}

bool join_check_keys(const Step *step, Error *error) {
    const json_t *keys = json_object_get(step->spec, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (!check_key(step, json_array_get(keys, i), i, error))
            return false;
    }
    if (json_array_size(keys) > MAX_COLUMNS) {
        error_set(error, ERROR_COLUMN_LIMIT, "a join cannot have more than %d keys", MAX_COLUMNS);
        step_point(step, "keys", error);
        return false;
    }
    if (!keys || json_array_size(keys) || !json_object_get(step->spec, "expect") ||
        json_object_get(step->spec, "condition") || json_array_size(json_object_get(step->spec, "order_by")))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"expect\" has nothing to check in a join of every pair of rows");
    error_hint(error, "Give \"keys\" or a \"condition\".");
    step_point(step, "expect", error);
    return false;
}

bool join_add_key(Arena *arena, Join *join, JoinKey key, Error *error) {
    if (!RESERVE(arena, join->keys, join->key_capacity, join->key_count + 1, error))
        return false;
    join->keys[join->key_count++] = key;
    return true;
}

bool join_bind_keys(StepBinder *binder, Join *join, Error *error) {
    const json_t *keys = json_object_get(binder->spec, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        JoinKey pair;
        for (int side = LEFT; side < JOIN_SIDES; side++) {
            char option[OPTION_SIZE];
            if (json_is_array(key))
                snprintf(option, sizeof option, "keys/%zu/%d", i, side);
            else
                snprintf(option, sizeof option, "keys/%zu", i);
            pair.columns[side] = bind_column(binder, side, key_name(key, side), option);
        }
        if (!join_add_key(binder->arena, join, pair, error))
            return false;
    }
    return true;
}

void join_describe_keys(const Join *join, Buffer *out) {
    for (size_t key = 0; key < join->key_count; key++) {
        const char *left = join_key_column(join, key, LEFT)->name,
                   *right = join_key_column(join, key, RIGHT)->name;
        buffer_format(out, "%s%s", key ? ", " : "", left);
        if (strcmp(left, right) != 0)
            buffer_format(out, " = %s", right);
    }
}

void join_add_key_text(const Join *join, int side, size_t row, Buffer *out) {
    buffer_add_string(out, join->key_count > 1 ? "(" : "");
    for (size_t key = 0; key < join->key_count; key++) {
        const Column *column = join_key_column(join, key, side);
        char scratch[VALUE_TEXT_SIZE];
        Text text = column_spelling(column, row, scratch);
        buffer_add_string(out, key ? ", " : "");
        if (column_is_null(column, row))
            buffer_add_string(out, "null");
        else
            buffer_format(out, "\"%.*s\"", TEXT_ARG(text));
    }
    buffer_add_string(out, join->key_count > 1 ? ")" : "");
}

bool join_match_keys(const Join *join, KeyMatch *out, Error *error) {
    StepRun *run = join->run;
    size_t left_rows = join->tables[LEFT]->row_count, right_rows = join->tables[RIGHT]->row_count;
    *out = (KeyMatch){NEW(run->scratch, KeyColumns, join->key_count, error), join->key_count, right_rows,
                      left_rows};
    if (!out->keys)
        return false;
    for (size_t key = 0; key < join->key_count; key++) {
        out->keys[key] = (KeyColumns){*join_key_column(join, key, RIGHT), *join_key_column(join, key, LEFT),
                                      join->nulls_match};
        if (!keys_align(run->task, run->scratch, &out->keys[key], right_rows, left_rows, error)) {
            char option[OPTION_SIZE];
            snprintf(option, sizeof option, "keys/%zu", key);
            step_point(run->step, option, error);
            return false;
        }
    }
    return keys_match(run->task, run->scratch, out, error);
}

bool join_finds_any_key(const Join *join, const KeyMatch *match) {
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        if (match->found[row] != NO_ROW)
            return true;
    }
    return false;
}
