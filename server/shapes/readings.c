#include "shapes/readings.h"

const char *const SHAPE_NAMES[] = {"auto", "parent", "links", "levels", "paths", "codes", "indented", NULL};

void reading_free(ShapeReading *reading) {
    json_decref(reading->steps);
    json_decref(reading->read);
}

bool readings_add(Readings *readings, ShapeReading reading, Error *error, const char *evidence, ...) {
    Buffer sentence = buffer_make(&readings->arena);
    va_list arguments;
    va_start(arguments, evidence);
    buffer_format_list(&sentence, evidence, arguments);
    va_end(arguments);
    reading.evidence = buffer_string(&sentence);
    if (!buffer_check(&sentence, error) || !reading.steps) {
        reading_free(&reading);
        return budget_refuse(readings->arena.budget, error);
    }
    size_t place = readings->count++;
    for (; place && readings->items[place - 1].strength < reading.strength; place--)
        readings->items[place] = readings->items[place - 1];
    readings->items[place] = reading;
    if (readings->count == MAX_READINGS)
        reading_free(&readings->items[--readings->count]);
    return true;
}

void readings_free(Readings *readings) {
    while (readings->count)
        reading_free(&readings->items[--readings->count]);
    arena_free(&readings->arena);
}

static bool draw_same_tree(const Readings *readings, const ShapeReading *a, const ShapeReading *b) {
    return a->families && b->families &&
           memcmp(a->families, b->families, readings->family_rows * sizeof *a->families) == 0;
}

const ShapeReading *readings_rival(const Readings *readings) {
    const ShapeReading *best = readings->items;
    for (size_t i = 1; i < readings->count && best[i].strength == best->strength; i++)
        if (!draw_same_tree(readings, best, &best[i]))
            return &best[i];
    return NULL;
}

json_t *steps_with_nest(json_t *options) {
    json_t *nest = json_pack("{s:s}", "op", "nest");
    if (json_object_update_new(nest, options) != 0) {
        json_decref(nest);
        return NULL;
    }
    return json_pack("[o, {s:s, s:s, s:s, s:s}]", nest, "op", "expand", "id", "node_id", "parent",
                     "parent_id", "label", "label");
}

json_t *expression_around(const char *before, const char *column, const char *after, ...) {
    Arena arena = arena_make(NULL);
    Buffer text = buffer_make(&arena);
    buffer_format(&text, "%s[", before);
    for (; *column; column++)
        buffer_add(&text, *column == ']' ? TEXT("]]") : (Text){column, 1});
    buffer_add_byte(&text, ']');
    va_list arguments;
    va_start(arguments, after);
    buffer_format_list(&text, after, arguments);
    va_end(arguments);
    json_t *expression = text.failed ? NULL : json_from_text(buffer_text(&text));
    arena_free(&arena);
    return expression;
}

json_t *step_computing(json_t *columns) {
    return json_pack("{s:s, s:o, s:b}", "op", "select", "columns", columns, "keep_others", true);
}

json_t *step_replacing(const char *column, json_t *value) {
    return step_computing(json_pack("[{s:s, s:o}]", "name", column, "value", value));
}

json_t *step_parting(const char *column, json_t *head, const char *tail_pattern, const char *head_pattern) {
    json_t *start = expression_around("regexp_replace(", column, ", '%s', '')", tail_pattern);
    json_t *rest = expression_around("regexp_replace(", column, ", '%s', '')", head_pattern);
    return step_computing(
        json_pack("[{s:o, s:o}, {s:s, s:o}]", "name", head, "value", start, "name", column, "value", rest));
}

json_t *reading_steps(const ShapeReading *reading, const char *input, const char *last_name) {
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(reading->steps); i++) {
        json_t *options = json_array_get(reading->steps, i);
        const char *op = json_string_at(options, "op");
        const char *name = i + 1 == json_array_size(reading->steps) ? last_name : op;
        json_t *step = json_pack("{s:s, s:s, s:s}", "name", name, "op", op, "input", input);
        json_object_update(step, options);
        json_array_append_new(steps, step);
        input = name;
    }
    return steps;
}

json_t *readings_to_json(const Readings *readings) {
    json_t *list = json_array();
    for (const ShapeReading *reading = readings->items; reading < readings->items + readings->count;
         reading++) {
        bool wins =
            reading == readings->items && reading->strength > STRENGTH_WEAK && !readings_rival(readings);
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:b, s:o, s:o}", "shape", SHAPE_NAMES[reading->shape],
                                        "evidence", json_from_text(text_of(reading->evidence)), "wins", wins,
                                        "read", reading->read ? json_copy(reading->read) : json_object(),
                                        "steps", reading_steps(reading, "source", "tree")));
    }
    return list;
}

void reading_write_choice(const ShapeReading *reading, Buffer *out) {
    json_t *steps = reading_steps(reading, "source", "tree");
    size_t count = json_array_size(steps);
    if (count == 1) {
        json_t *fields = json_array_get(steps, 0);
        json_object_del(fields, "name");
        json_object_del(fields, "op");
        json_object_del(fields, "input");
        json_object_update(fields, reading->read);
        buffer_add_string(out, "the fields ");
        json_write(out, fields);
    } else {
        /* After a `nest`, the `expand` needs no options. */
        if (text_is(text_of(json_string_at(json_array_get(steps, count - 2), "op")), "nest"))
            json_array_remove(steps, --count);
        buffer_add_string(out, count == 1 ? "the step " : "the steps ");
        json_write(out, count == 1 ? json_array_get(steps, 0) : steps);
        if (reading->read) {
            buffer_add_string(out, " after a read with ");
            json_write(out, reading->read);
        }
    }
    json_decref(steps);
}
