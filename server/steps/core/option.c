#include "steps/core/option.h"

#include "expr/expr.h"

#include <inttypes.h>
#include <stdio.h>

enum { POINTER_SIZE = 192 };

const Option *options_find(const Option *options, const char *name) {
    for (; options->name; options++)
        if (strcmp(options->name, name) == 0)
            return options;
    return NULL;
}

static int choice_index(const char *const *choices, const char *value) {
    for (int i = 0; value && choices[i]; i++)
        if (strcmp(choices[i], value) == 0)
            return i;
    return -1;
}

static bool check_choice(const Option *option, const char *value, Error *error) {
    if (choice_index(option->choices, value) >= 0)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" cannot be \"%.*s\"", option->name, TEXT_ARG(text_of(value)));
    Nearest nearest = {.wanted = value};
    for (size_t i = 0; option->choices[i]; i++) {
        nearest_offer(&nearest, option->choices[i]);
        error_hint(error, "%s%s \"%s\"", error->hint, i ? "," : "The choices are", option->choices[i]);
    }
    if (nearest.best)
        error_hint(error, "Did you mean \"%s\"? %s", nearest.best, error->hint);
    error_hint(error, "%s.", error->hint);
    return false;
}

static bool check_syntax(const char *source, Error *error) {
    Arena scratch = arena_make(NULL);
    bool ok = expr_parse(&scratch, source, error) != NULL;
    arena_free(&scratch);
    return ok;
}

/* A string that stands for `value`, or NULL. */
static json_t *as_string(const Option *option, json_t *value) {
    if (json_is_string(value))
        return json_incref(value);
    if (json_is_integer(value))
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_exact(value))
        return json_from_text(json_exact_digits(value));
    if (json_is_boolean(value) && option->kind == OPTION_EXPRESSION)
        return json_string(json_is_true(value) ? "true" : "false");
    return NULL;
}

static json_t *refuse_kind(const Option *option, const char *wanted, Error *error) {
    error_set(error, ERROR_INVALID_SPEC, "%s\"%s\" must be %s", option->is_list ? "each of " : "",
              option->name, wanted);
    error_hint(error, "%s", option->doc);
    return NULL;
}

static json_t *plain_count(const Option *option, json_t *value, Error *error) {
    json_int_t count = json_is_integer(value) ? json_integer_value(value) : -1;
    if (count >= 0 && (!option->most || count <= option->most))
        return json_incref(value);
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a whole number from 0 to %" PRId64, option->most);
    return refuse_kind(option, option->most ? wanted : "a whole number, 0 or more", error);
}

static json_t *plain_record(const Option *option, json_t *value, const char *pointer, Error *error) {
    json_t *record;
    if (json_is_string(value) && option->shorthand)
        record = json_pack("{s:O}", option->shorthand, value);
    else if (json_is_object(value) && !json_is_exact(value))
        record = json_incref(value);
    else
        return refuse_kind(option, option->shorthand ? "a name or an object" : "an object", error);
    if (options_check(option->fields, record, NULL, pointer, error))
        return record;
    json_decref(record);
    return NULL;
}

static json_t *plain_string(const Option *option, json_t *value, Error *error) {
    json_t *string = as_string(option, value);
    if (!string)
        return refuse_kind(option, "a string", error);
    if ((option->kind != OPTION_CHOICE || check_choice(option, json_string_value(string), error)) &&
        (option->kind != OPTION_EXPRESSION || check_syntax(json_string_value(string), error)))
        return string;
    json_decref(string);
    return NULL;
}

/* A new reference to the plain form of one value, or NULL after gathering what is wrong with it. */
static json_t *plain_item(const Option *option, json_t *value, const char *pointer, Error *faults) {
    Error error;
    error_clear(&error);
    json_t *plain;
    if (option->kind == OPTION_ANY)
        plain = json_incref(value);
    else if (option->kind == OPTION_BOOLEAN)
        plain = json_is_boolean(value) ? value : refuse_kind(option, "true or false", &error);
    else if (option->kind == OPTION_COUNT)
        plain = plain_count(option, value, &error);
    else if (option->kind == OPTION_RECORD || (option->fields && json_is_object(value)))
        plain = plain_record(option, value, pointer, &error);
    else
        plain = plain_string(option, value, &error);
    if (!plain && !error.pointer[0])
        error_point(&error, "%s", pointer);
    if (!plain)
        error_gather(faults, &error);
    return plain;
}

static bool has_room(const Error *faults) {
    return faults->code == ERROR_NONE || faults->item_count < ERROR_MAX_ITEMS;
}

static json_t *plain_list(const Option *option, json_t *value, const char *pointer, Error *faults) {
    if (option->is_mostly_lone && json_array_size(value) <= 1)
        return plain_item(option, json_array_size(value) ? json_array_get(value, 0) : value, pointer, faults);
    json_t *list = json_array();
    if (!json_is_array(value))
        json_array_append_new(list, plain_item(option, value, pointer, faults));
    for (size_t i = 0; i < json_array_size(value) && has_room(faults); i++) {
        char item_pointer[POINTER_SIZE + 24];
        snprintf(item_pointer, sizeof item_pointer, "%s/%zu", pointer, i);
        json_array_append_new(list, plain_item(option, json_array_get(value, i), item_pointer, faults));
    }
    return list;
}

static void report_unknown(const Option *options, const char *const *ignored, const char *key,
                           const char *pointer, Error *faults) {
    Error error = {0};
    Nearest nearest = {.wanted = key};
    error_set(&error, ERROR_UNKNOWN_OPTION, "option \"%.*s\" does not exist", TEXT_ARG(text_of(key)));
    for (const Option *option = options; option->name; option++) {
        nearest_offer(&nearest, option->name);
        error_hint(&error, "%s%s %s%s", error.hint, option == options ? "The options here are" : ",",
                   option->name, option[1].name ? "" : ".");
    }
    for (; ignored && *ignored; ignored++)
        nearest_offer(&nearest, *ignored);
    error_hint_nearest(&error, &nearest);
    error_point(&error, "%s", pointer);
    error_gather(faults, &error);
}

static void report_missing(const Option *option, const char *pointer, Error *faults) {
    Error error = {0};
    error_set(&error, ERROR_INVALID_SPEC, "option \"%s\" is missing", option->name);
    error_hint(&error, "%s", option->doc);
    error_point(&error, "%s", pointer);
    error_gather(faults, &error);
}

bool options_check(const Option *options, json_t *object, const char *const *ignored, const char *pointer,
                   Error *error) {
    Error faults;
    error_clear(&faults);
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (object, next, key, value) {
        char member_pointer[POINTER_SIZE];
        pointer_extend(member_pointer, sizeof member_pointer, pointer, key);
        const Option *option = options_find(options, key);
        if (!has_room(&faults) || (ignored && choice_index(ignored, key) >= 0))
            continue;
        if (!option)
            report_unknown(options, ignored, key, member_pointer, &faults);
        else if (json_is_null(value))
            json_object_del(object, key);
        else
            json_object_set_new(
                object, key,
                (option->is_list ? plain_list : plain_item)(option, value, member_pointer, &faults));
    }
    for (const Option *option = options; option->name; option++)
        if (option->is_required && !json_object_get(object, option->name))
            report_missing(option, pointer, &faults);
    if (faults.code != ERROR_NONE)
        *error = faults;
    return faults.code == ERROR_NONE;
}

/* What cannot be the option's kind stays a string, for options_check to refuse. */
static json_t *value_from_text(const Option *option, Text text, Error *error) {
    bool is_any = option->kind == OPTION_ANY;
    int64_t count;
    if ((option->kind == OPTION_COUNT || is_any) && text_to_integer(text, &count))
        return json_integer(count);
    if ((option->kind == OPTION_BOOLEAN || is_any) && (text_is(text, "true") || text_is(text, "false")))
        return json_boolean(text_is(text, "true"));
    if ((option->kind == OPTION_RECORD || is_any) &&
        (text_starts_with(text, TEXT("{")) || text_starts_with(text, TEXT("["))))
        return json_parse(text, NULL, error);
    return json_from_text(text);
}

bool option_set_from_text(const Option *option, json_t *object, Text text, Error *error) {
    if (text_valid_length(text) != text.length)
        return FAIL(error, ERROR_INVALID_PARAMETER, "\"%s\" is not valid UTF-8", option->name);
    json_t *present = json_object_get(object, option->name);
    if (present && !(option->is_list && json_is_array(present)))
        return FAIL(error, ERROR_INVALID_PARAMETER, "\"%s\" is given twice", option->name);
    json_t *value = value_from_text(option, text, error);
    if (!value)
        return FAIL(error, ERROR_INVALID_PARAMETER, "\"%s\" is %s", option->name, error->detail);
    if (present)
        json_array_append_new(present, value);
    else
        json_object_set_new(object, option->name,
                            option->is_list && !json_is_array(value) ? json_pack("[o]", value) : value);
    return true;
}

const char *option_text(const json_t *object, const char *name, const char *fallback) {
    const char *text = json_string_at(object, name);
    return text ? text : fallback;
}

int64_t option_count(const json_t *object, const char *name, int64_t fallback) {
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool option_flag(const json_t *object, const char *name, bool fallback) {
    const json_t *value = json_object_get(object, name);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

int option_choice(const json_t *object, const char *name, const char *const *choices) {
    int index = choice_index(choices, json_string_at(object, name));
    return index < 0 ? 0 : index;
}

bool option_lists(const json_t *object, const char *name, const char *item) {
    const json_t *list = json_object_get(object, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_is(json_to_text(json_array_get(list, i)), item))
            return true;
    return false;
}
