/* Which ports a job stores, and where it publishes them. */
#include "plan/plan_internal.h"

#include "base/limits.h"

enum { POINTER_SIZE = 160 };

static const char *const STORES[] = {"auto", "table", NULL};
static const char *const RELATION_KINDS[] = {"table", "view", NULL};
static const char *const MISSING_COLUMNS[] = {"fail", "default", NULL};

static const Option TARGET_FIELDS[] = {
    {"table", OPTION_TEXT, "The name to publish under: `name` or `schema.name`.", .is_required = true},
    {"connection", OPTION_TEXT,
     "A connection that may be written. Default: `default`, Espalier's own database."},
    {"as", OPTION_CHOICE, "A table of its own, or a view of the stored output (on `default` only).",
     .choices = RELATION_KINDS},
    {"mode", OPTION_CHOICE, "What to do when the target exists. A missing one is created in every mode.",
     .choices = TARGET_MODE_NAMES},
    {"keys", OPTION_COLUMN, "For `upsert`: the columns that identify a row.", .is_list = true},
    {"min_rows", OPTION_COUNT,
     "Fewer rows fail the job with `too_few_rows`. Default: 1 for `replace`, else 0."},
    {"missing_columns", OPTION_CHOICE,
     "When the output lacks a column that the last publish filled: fail, or let it take its default.",
     .choices = MISSING_COLUMNS},
    {0}};

static const Option OUTPUT_FIELDS[] = {
    {"from", OPTION_INPUT, "The step, or `step.port`, to store.", .is_required = true},
    {"store", OPTION_CHOICE, "`table` forces plain rows for a closure that would be stored compactly.",
     .choices = STORES},
    {"index", OPTION_BOOLEAN, "Whether a closure is indexed by ancestor and by descendant. Default: true."},
    {"target", OPTION_RECORD, "Also publishes the output under a name of your own.", .fields = TARGET_FIELDS,
     .shorthand = "table"},
    {0}};

const Option OUTPUT_OPTION = {"output", OPTION_RECORD, "`step`, `step.port`, or an object with `from`.",
                              .fields = OUTPUT_FIELDS, .shorthand = "from"};

static void add_output(Plan *plan, const char *name, const Step *step, size_t port) {
    step->ports[port].is_wanted = true;
    plan->outputs[plan->output_count++] = (Output){name, step, port, .is_indexed = true};
}

static const char *target_fault(const Target *target) {
    if (target->as_view && strcmp(target->connection, "default") != 0)
        return "a view can be published only on the connection \"default\"";
    if (target->as_view && target->mode != TARGET_CREATE && target->mode != TARGET_REPLACE)
        return "a view can only be created or replaced";
    if (target->mode == TARGET_UPSERT && target->key_count == 0)
        return "mode \"upsert\" needs \"keys\"";
    if (target->mode != TARGET_UPSERT && target->key_count)
        return "\"keys\" is only for the mode \"upsert\"";
    return NULL;
}

static const Target *make_target(Arena *arena, const json_t *spec, Error *error) {
    const json_t *key_list = json_object_get(spec, "keys");
    Target *target = NEW(arena, Target, 1, error);
    const char **keys = target ? NEW(arena, const char *, json_array_size(key_list), error) : NULL;
    if (!keys)
        return NULL;
    for (size_t i = 0; i < json_array_size(key_list); i++)
        keys[i] = json_string_value(json_array_get(key_list, i));
    TargetMode mode = (TargetMode)option_choice(spec, "mode", TARGET_MODE_NAMES);
    *target =
        (Target){.connection = option_text(spec, "connection", "default"),
                 .table = option_text(spec, "table", ""),
                 .mode = mode,
                 .as_view = option_choice(spec, "as", RELATION_KINDS) == 1,
                 .keys = keys,
                 .key_count = json_array_size(key_list),
                 .min_rows = (uint64_t)option_count(spec, "min_rows", mode == TARGET_REPLACE),
                 .defaults_missing_columns = option_choice(spec, "missing_columns", MISSING_COLUMNS) == 1};
    const char *fault = target_fault(target);
    if (fault)
        error_set(error, ERROR_INVALID_SPEC, "%s", fault);
    return fault ? NULL : target;
}

static bool add_named_output(Plan *plan, Arena *arena, const char *name, json_t *value, Error *error) {
    char pointer[POINTER_SIZE];
    pointer_extend(pointer, sizeof pointer, "/outputs", name);
    const json_t *target = NULL;
    StepInput from;
    if (!check_part_name(name, "an output", error))
        goto failed;
    if (!json_is_string(value) && !json_is_object(value)) {
        error_set(error, ERROR_INVALID_SPEC, "output \"%s\" must be a string or an object", name);
        error_hint(error, "It is %s", OUTPUT_OPTION.doc);
        goto failed;
    }
    if (!parameters_fill(&plan->parameters, OUTPUT_FIELDS, value, pointer, error))
        return false;
    if (json_is_object(value) && !options_check(OUTPUT_FIELDS, value, NULL, pointer, error))
        return false;
    if (!plan_find_port(plan, plan->step_count, option_text(value, "from", json_string_value(value)), &from,
                        error))
        goto failed;
    add_output(plan, name, from.step, from.port);
    Output *output = &plan->outputs[plan->output_count - 1];
    output->as_table = option_choice(value, "store", STORES) == 1;
    output->is_indexed = option_flag(value, "index", true);
    target = json_object_get(value, "target");
    output->target = target ? make_target(arena, target, error) : NULL;
    if (!target || output->target)
        return true;
failed:
    error_point(error, "%s%s", pointer, target ? "/target" : "");
    return false;
}

static bool add_default_outputs(Plan *plan, Arena *arena, Error *error) {
    Step *last = &plan->steps[plan->step_count - 1];
    plan->outputs = NEW(arena, Output, last->port_count, error);
    for (size_t i = 0; plan->outputs && i < last->port_count; i++)
        if (last->ports[i].is_default)
            add_output(plan, last->ports[i].type->name, last, i);
    return plan->outputs != NULL;
}

bool plan_choose_outputs(Plan *plan, Arena *arena, Error *error) {
    json_t *outputs = json_object_get(plan->spec, "outputs");
    if (!outputs)
        return add_default_outputs(plan, arena, error);
    if (!json_is_object(outputs) || json_object_size(outputs) > MAX_OUTPUTS) {
        error_set(error, json_is_object(outputs) ? ERROR_STEP_LIMIT : ERROR_INVALID_SPEC,
                  "\"outputs\" must be an object of at most %d outputs", MAX_OUTPUTS);
        error_hint(error, "Write it as {\"closure\": \"tree.closure\"}.");
        error_point(error, "/outputs");
        return false;
    }
    plan->outputs = NEW(arena, Output, json_object_size(outputs), error);
    if (!plan->outputs)
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (outputs, name, value) {
        if (!add_named_output(plan, arena, name, value, error))
            return false;
    }
    return true;
}
