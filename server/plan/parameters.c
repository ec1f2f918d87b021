#include "plan/parameters.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { MAX_PARAMETERS = 100, MAX_NAME_BYTES = 63, POINTER_SIZE = 192 };

static const Option DECLARATION[] = {
    {"type", OPTION_CHOICE, "The type of its values.", .is_required = true, .choices = TYPE_NAMES},
    {"description", OPTION_TEXT, "What it is for."},
    {0}};

/* For these two, null is a value, whereas options_check would take it as left out. */
static const char *const VALUE_FIELDS[] = {"default", "value", NULL};

static const char *const SAMPLES[TYPE_COUNT] = {[TYPE_TEXT] = "x",
                                                [TYPE_INTEGER] = "1",
                                                [TYPE_DECIMAL] = "1",
                                                [TYPE_FLOAT] = "1",
                                                [TYPE_BOOLEAN] = "false",
                                                [TYPE_DATE] = "2024-12-31",
                                                [TYPE_TIMESTAMP] = "2024-12-31T23:59:00Z"};

static json_t *declarations_of(const json_t *spec) {
    return json_object_get(spec, "params");
}

/* NULL when it has neither a value nor a default. */
static const json_t *given_value(const json_t *declaration) {
    const json_t *value = json_object_get(declaration, "value");
    return value ? value : json_object_get(declaration, "default");
}

static Type declared_type(const json_t *declaration) {
    return (Type)option_choice(declaration, "type", TYPE_NAMES);
}

static bool parse_value(const char *name, Type type, Text text, ErrorCode code, Value *out, Error *error) {
    if (value_parse(text, type, out))
        return true;
    error_set(error, code, "parameter \"%s\" is of the type %s, and cannot be \"%.*s\"", name,
              TYPE_NAMES[type], TEXT_ARG(text));
    error_hint(error, "Write it like %s.", SAMPLES[type]);
    return false;
}

static void hint_declared(const json_t *spec, const char *wanted, Error *error) {
    Nearest nearest = {.wanted = wanted};
    const char *name;
    json_t *declaration;
    json_object_foreach (declarations_of(spec), name, declaration)
        nearest_offer(&nearest, name);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Declare it in the spec: \"params\": {\"%.*s\": {\"type\": \"text\"}}.",
                   TEXT_ARG(text_of(wanted)));
}

/* ---- Declarations ---- */

static bool check_name(const char *name, const Parameter *earlier, Error *error) {
    bool is_word = isalpha((unsigned char)*name) && strlen(name) <= MAX_NAME_BYTES;
    for (const char *at = name; is_word && *at; at++)
        is_word = isalnum((unsigned char)*at) || *at == '_';
    if (!is_word) {
        error_set(error, ERROR_INVALID_SPEC, "a parameter cannot be called \"%.*s\"",
                  TEXT_ARG(text_of(name)));
        error_hint(error, "A name is a letter, then up to %d letters, digits and underscores.",
                   MAX_NAME_BYTES - 1);
        return false;
    }
    for (; earlier->name; earlier++)
        if (strcasecmp(earlier->name, name) == 0)
            return FAIL(error, ERROR_INVALID_SPEC, "parameters \"%s\" and \"%s\" differ only in letter case",
                        earlier->name, name);
    return true;
}

/* Leaves `out->value` as it is when `given` is NULL. */
static bool read_value(const json_t *given, Arena *arena, Parameter *out, Error *error) {
    Type type = out->value.type;
    if (json_is_null(given))
        out->value = (Value){.type = type, .is_null = true};
    if (!given || json_is_null(given))
        return true;
    if (json_is_array(given) || (json_is_object(given) && !json_is_exact(given)))
        return FAIL(error, ERROR_INVALID_SPEC, "parameter \"%s\" takes a single value", out->name);
    Buffer written = buffer_make(arena);
    if (!json_is_string(given))
        json_write(&written, given);
    Text text = json_is_string(given) ? json_to_text(given) : buffer_text(&written);
    return buffer_check(&written, error) &&
           parse_value(out->name, type, text, ERROR_INVALID_SPEC, &out->value, error);
}

static bool read_declaration(json_t *declaration, const char *pointer, Arena *arena, Parameter *out,
                             Error *error) {
    if (!json_is_object(declaration) || json_is_exact(declaration)) {
        error_set(error, ERROR_INVALID_SPEC, "parameter \"%s\" must be declared by an object", out->name);
        error_hint(error, "Write it as {\"type\": \"date\", \"default\": \"2024-12-31\"}.");
        return false;
    }
    if (!options_check(DECLARATION, declaration, VALUE_FIELDS, pointer, error))
        return false;
    out->value = (Value){.type = declared_type(declaration), .is_null = true};
    for (const char *const *field = VALUE_FIELDS; *field; field++) {
        if (!read_value(json_object_get(declaration, *field), arena, out, error)) {
            error_point(error, "%s/%s", pointer, *field);
            return false;
        }
    }
    return true;
}

bool parameters_read(const json_t *spec, Arena *arena, Parameters *out, Error *error) {
    json_t *declarations = declarations_of(spec), *declaration;
    bool is_absent = !declarations || json_is_null(declarations);
    if (!is_absent && (!json_is_object(declarations) || json_object_size(declarations) > MAX_PARAMETERS)) {
        error_set(error, ERROR_INVALID_SPEC, "\"params\" must be an object of at most %d parameters",
                  MAX_PARAMETERS);
        error_hint(error, "Write it as {\"since\": {\"type\": \"date\"}}.");
        error_point(error, "/params");
        return false;
    }
    Parameter *list = NEW(arena, Parameter, json_object_size(declarations) + 1, error), *next = list;
    if (!list)
        return false;
    const char *name;
    json_object_foreach (declarations, name, declaration) {
        char pointer[POINTER_SIZE];
        pointer_extend(pointer, sizeof pointer, "/params", name);
        bool is_named = check_name(name, list, error);
        next->name = name;
        if (is_named && read_declaration(declaration, pointer, arena, next++, error))
            continue;
        if (!error->pointer[0])
            error_point(error, "%s", pointer);
        return false;
    }
    *out = (Parameters){spec, list};
    return true;
}

/* ---- Values ---- */

bool parameters_assign(json_t *spec, const char *field, Text text, Error *error) {
    const char *name = field + strlen(PARAMETER_PREFIX);
    json_t *declaration = json_object_get(declarations_of(spec), name);
    if (!declaration) {
        error_set(error, ERROR_UNKNOWN_PARAMETER, "the spec has no parameter \"%.*s\"",
                  TEXT_ARG(text_of(name)));
        hint_declared(spec, name, error);
        return false;
    }
    if (json_object_get(declaration, "value")) {
        error_set(error, ERROR_INVALID_PARAMETER, "\"%.*s\" is given twice", TEXT_ARG(text_of(field)));
        error_hint(error, "A spec that was taken from a job has that job's \"value\" for it.");
        return false;
    }
    Value value;
    if (!parse_value(name, declared_type(declaration), text, ERROR_INVALID_PARAMETER, &value, error))
        return false;
    json_object_set_new(declaration, "value", value_to_json(value));
    return true;
}

bool parameters_check_given(const json_t *spec, Error *error) {
    error_clear(error);
    const char *name;
    json_t *declaration;
    json_object_foreach (declarations_of(spec), name, declaration) {
        if (given_value(declaration))
            continue;
        Error missing = {0};
        error_set(&missing, ERROR_INVALID_PARAMETER, "parameter \"%s\" has no value", name);
        error_hint(&missing, "Give it in the query or the form, like " PARAMETER_PREFIX "%s=%s.", name,
                   SAMPLES[declared_type(declaration)]);
        error_point(&missing, "/params/%s", name);
        error_gather(error, &missing);
    }
    return error->code == ERROR_NONE;
}

bool parameters_check_open(const json_t *spec, Error *error) {
    const char *name;
    json_t *declaration;
    json_object_foreach (declarations_of(spec), name, declaration) {
        if (!json_object_get(declaration, "value"))
            continue;
        error_set(error, ERROR_INVALID_SPEC, "in a saved spec, parameter \"%s\" cannot have a value", name);
        error_hint(error, "Make it the \"default\", which a job can override.");
        error_point(error, "/params/%s/value", name);
        return false;
    }
    return true;
}

/* ---- Options that name a parameter ---- */

/* The name in {"param": "NAME"}; NULL for any other value. */
static const char *reference_in(const json_t *value) {
    return json_object_size(value) == 1 ? json_string_at(value, "param") : NULL;
}

static json_t *make_up_value(const Option *option, Type type) {
    if (option->choices)
        return json_string(option->choices[0]);
    if (strcmp(option->name, "connection") == 0)
        return json_string("default");
    Value sample;
    return value_parse(text_of(SAMPLES[type]), type, &sample) ? value_to_json(sample) : NULL;
}

static json_t *value_for(const Parameters *parameters, const Option *option, const Parameter *parameter) {
    /* Its text would otherwise be parsed as an expression. */
    if (option->kind == OPTION_EXPRESSION)
        return json_sprintf(PARAMETER_PREFIX "%s", parameter->name);
    if (!given_value(json_object_get(declarations_of(parameters->spec), parameter->name)))
        return make_up_value(option, parameter->value.type);
    return value_to_json(parameter->value);
}

/* The members of a free-form object, such as `valid`, are options too. */
static bool fill_members(const Parameters *parameters, json_t *object, const char *pointer, Error *error) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (object, next, key, value) {
        const Option member[] = {{key, OPTION_TEXT}, {0}};
        if (reference_in(value) && !parameters_fill(parameters, member, object, pointer, error))
            return false;
    }
    return true;
}

/* Sets `*filled` to a new value for the option, if it is to be replaced. */
static bool fill_item(const Parameters *parameters, const Option *option, json_t *value, const char *pointer,
                      json_t **filled, Error *error) {
    const char *name = reference_in(value);
    *filled = NULL;
    if (!name && option->kind == OPTION_ANY && !option->fields)
        return fill_members(parameters, value, pointer, error);
    if (!name)
        return !option->fields || parameters_fill(parameters, option->fields, value, pointer, error);
    const Parameter *parameter = parameters->list;
    while (parameter->name && strcmp(parameter->name, name) != 0)
        parameter++;
    /* Free-form options may have a key "param" of their own, as `types` has for a column of that name. */
    if (!parameter->name && option->kind == OPTION_ANY)
        return true;
    if (parameter->name) {
        *filled = value_for(parameters, option, parameter);
        return true;
    }
    error_set(error, ERROR_INVALID_SPEC, "the spec has no parameter \"%.*s\"", TEXT_ARG(text_of(name)));
    hint_declared(parameters->spec, name, error);
    error_point(error, "%s", pointer);
    return false;
}

static bool fill_list(const Parameters *parameters, const Option *option, json_t *list, const char *pointer,
                      Error *error) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        char item_pointer[POINTER_SIZE + 24];
        snprintf(item_pointer, sizeof item_pointer, "%s/%zu", pointer, i);
        json_t *filled;
        if (!fill_item(parameters, option, json_array_get(list, i), item_pointer, &filled, error))
            return false;
        if (filled)
            json_array_set_new(list, i, filled);
    }
    return true;
}

/* These hold data, or names of the user's choosing, and never a single value. */
static bool takes_no_parameter(const Option *option) {
    static const char *const NAMES[] = {"rows", "types", "steps", "outputs", "params"};
    for (size_t i = 0; option->kind == OPTION_ANY && i < COUNT_OF(NAMES); i++)
        if (strcmp(option->name, NAMES[i]) == 0)
            return true;
    return false;
}

bool parameters_fill(const Parameters *parameters, const Option *options, json_t *object, const char *pointer,
                     Error *error) {
    for (const Option *option = options; option->name; option++) {
        json_t *value = json_object_get(object, option->name), *filled;
        if (!value || takes_no_parameter(option))
            continue;
        char member_pointer[POINTER_SIZE];
        pointer_extend(member_pointer, sizeof member_pointer, pointer, option->name);
        if (!fill_list(parameters, option, value, member_pointer, error) ||
            !fill_item(parameters, option, value, member_pointer, &filled, error))
            return false;
        if (filled)
            json_object_set_new(object, option->name, filled);
    }
    return true;
}
