/* The guesser (shapes/guess) gives a reading: options for the `read`, and the steps that follow it. Here it
 * is merged with what the user gave, which always wins, into a spec of ordinary steps. */
#include "plan/short_form.h"

#include "base/json_memory.h"
#include "shapes/guess/guess.h"
#include "steps/read/specimen.h"

#include <assert.h>
#include <stdio.h>

enum { READ, EXPAND };

static json_t *options_of(const Plan *plan, size_t step) {
    return json_array_get(json_object_get(plan->spec, "steps"), step);
}

static const json_t *given_id(const json_t *expand) {
    const json_t *id = json_object_get(expand, "id");
    return id ? id : json_object_get(expand, "child");
}

static bool names_link_column(const json_t *expand) {
    return given_id(expand) || json_object_get(expand, "parent");
}

static Shape shape_of(const Plan *plan) {
    return (Shape)option_choice(plan->spec, "shape", SHAPE_NAMES);
}

void short_form_prepare(const Plan *plan) {
    bool may_be_indented = shape_of(plan) == SHAPE_ANY || shape_of(plan) == SHAPE_INDENTED;
    if (may_be_indented && !names_link_column(options_of(plan, EXPAND)))
        read_seek_indent(options_of(plan, READ));
}

/* False if the option is given, but is not one of the table's columns. */
static bool find_given(const Table *table, const json_t *name, size_t *column) {
    *column = json_is_string(name) ? table_find(table, json_string_value(name)) : NO_COLUMN;
    return !name || *column != NO_COLUMN;
}

/* False if there is nothing to guess, or if the `expand` has a fault of its own to report. */
static bool read_wishes(const Plan *plan, const Table *table, Wishes *out) {
    const json_t *expand = options_of(plan, EXPAND);
    Roles *roles = &out->roles;
    *out =
        (Wishes){shape_of(plan), .roles.is_edge_list = json_object_get(expand, "child") != NULL,
                 .expects_orphans = json_object_get(expand, "orphans") || json_object_get(expand, "start")};
    if (!find_given(table, given_id(expand), &roles->id) ||
        !find_given(table, json_object_get(expand, "parent"), &roles->parent))
        return false;
    /* The label may also be a column that a `nest` has yet to make. */
    (void)find_given(table, json_object_get(expand, "label"), &roles->label);
    (void)find_given(table, json_object_get(expand, "parent_label"), &roles->parent_label);
    return roles->id == NO_COLUMN || roles->parent == NO_COLUMN;
}

static bool mentions(const json_t *options, const json_t *column) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)options, key, value) {
        bool is_common = strcmp(key, "name") == 0 || strcmp(key, "input") == 0;
        if (!is_common &&
            (json_equal(value, column) || option_lists(options, key, json_string_value(column))))
            return true;
    }
    return false;
}

/* Lays the user's options over the reading's `expand`, and gives those that are left as guesses. */
static json_t *merge_expand(json_t *steps, const json_t *given) {
    size_t count = json_array_size(steps);
    json_t *expand = json_array_get(steps, count - 1), *before = json_array_get(steps, count - 2);
    json_t *own = json_copy((json_t *)given), *guesses = json_copy(expand);
    json_object_del(own, "input");
    /* A column that `nest` has used up lives on as its `label`. */
    const json_t *label = json_object_get(own, "label");
    if (label && text_is(text_of(json_string_at(before, "op")), "nest") && mentions(before, label))
        json_object_del(own, "label");
    /* A cell with several parents turns a table of nodes into a list of links. */
    if (given_id(own)) {
        json_object_del(expand, "id");
        json_object_del(expand, "child");
        json_object_del(guesses, "id");
        json_object_del(guesses, "child");
    }
    json_object_update(expand, own);
    json_decref(own);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value)
        json_object_del(guesses, key);
    return guesses;
}

static bool warn_of_guess(Task *task, Arena *arena, const ShapeReading *reading, const json_t *guesses,
                          Error *error) {
    static const char *const SHOWN[] = {"id", "child", "parent", "label", "parent_label"};
    if (json_array_size(reading->steps) > 1 || reading->read) {
        Warning warning = {"guessed",
                           "If that is wrong, set \"shape\", or change the job's \"spec\" and send it."};
        task_warn(task, warning, "guessed the shape \"%s\": %s", SHAPE_NAMES[reading->shape],
                  reading->evidence);
        return true;
    }
    Buffer list = buffer_make(arena);
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        if (json_string_at(guesses, SHOWN[i]))
            buffer_format(&list, "%s%s \"%.*s\"", list.length ? ", " : "", SHOWN[i],
                          TEXT_ARG(text_of(json_string_at(guesses, SHOWN[i]))));
    const json_t *markers = json_object_get(guesses, "root_values");
    if (markers) {
        buffer_add_string(&list, ", root_values ");
        json_write(&list, markers);
    }
    task_warn(task, (Warning){"guessed", "If a guess is wrong, set that option."}, "guessed %s",
              buffer_string(&list));
    return buffer_check(&list, error);
}

/* Gives the `read` the options that the reading needs. True if it has not just run with them. */
static bool settle_read(json_t *options, const StepRun *read, const ShapeReading *reading) {
    bool was_sought = json_is_true(json_object_get(options, "indent"));
    const json_t *found = json_object_get(read->spec, "indent");
    json_t *needed = reading->read;
    bool uses_indent = json_object_get(needed, "indent") != NULL;
    if (was_sought) {
        json_object_del(options, "indent");
        json_object_del(read->guesses, "indent");
    }
    json_object_update_missing(options, needed);
    return !uses_indent && (needed || (was_sought && json_is_string(found)));
}

/* Takes over `steps`, which follow the `read`, and `guesses`. */
static bool replace_plan(Plan *plan, Arena *arena, json_t *steps, json_t *guesses, Error *error) {
    json_t *spec = json_copy(plan->spec);
    json_array_insert(steps, 0, options_of(plan, READ));
    json_object_set_new(spec, "steps", steps);
    json_object_del(spec, "shape");
    Plan whole;
    bool ok = plan_make(&whole, arena, spec, error) && json_memory_check(error);
    json_decref(spec);
    whole.guesses = guesses;
    if (ok)
        whole.steps[whole.step_count - 1].guesses = guesses;
    plan_free(ok ? plan : &whole);
    if (ok)
        *plan = whole;
    return ok;
}

static bool take_reading(Plan *plan, const StepRun *read, Readings *readings, bool *reads_again,
                         Error *error) {
    const ShapeReading *reading = readings->items;
    assert(json_array_size(reading->steps) <= MAX_ADDED_STEPS + 1);
    json_t *steps = reading_steps(reading, plan->steps[READ].name, plan->steps[EXPAND].name);
    json_t *guesses = merge_expand(steps, options_of(plan, EXPAND));
    *reads_again = settle_read(options_of(plan, READ), read, reading);
    if (*reads_again)
        json_array_clear(read->task->warnings);
    return replace_plan(plan, read->arena, steps, guesses, error) &&
           warn_of_guess(read->task, &readings->arena, reading, guesses, error);
}

bool short_form_complete(Plan *plan, const StepRun *read, bool *reads_again, Error *error) {
    const Step *expand = &plan->steps[EXPAND];
    Wishes wishes;
    *reads_again = false;
    if (!read_wishes(plan, &read->ports[0].rows.table, &wishes))
        return replace_plan(plan, read->arena, json_pack("[O]", options_of(plan, EXPAND)), NULL, error);
    task_begin_phase(read->task, expand->name, "run", -1);
    Specimen specimen = read_specimen(read);
    specimen.root_values = json_object_get(expand->spec, "root_values");
    Readings readings;
    bool ok = guess_winner(&specimen, &wishes, &readings, error) &&
              take_reading(plan, read, &readings, reads_again, error);
    readings_free(&readings);
    if (!ok) {
        snprintf(error->step, sizeof error->step, "%s", expand->name);
        step_point(expand, NULL, error);
    }
    return ok;
}
