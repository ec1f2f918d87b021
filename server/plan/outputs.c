/* Which ports a job stores, and where it publishes them. */
#include "plan/plan_internal.h"

#include "base/limits.h"

enum { POINTER_SIZE = 160 };

static const char *const STORES[] = {"auto", "table", NULL};
enum { AS_TABLE, AS_VIEW, AS_LIVE };
static const char *const RELATION_KINDS[] = {"table", "view", "live", NULL};
static const char *const MISSING_COLUMNS[] = {"fail", "default", NULL};
static const char *const NEW_COLUMNS[] = {"fail", "add", NULL};

static const Option TARGET_FIELDS[] = {
    {"table", OPTION_TEXT, "The name to publish under: `name` or `schema.name`.", .is_required = true},
    {"connection", OPTION_TEXT,
     "A connection that may be written. Default: `default`, Espalier's own database."},
    {"as", OPTION_CHOICE,
     "A `table` of its own, a `view` of the stored output (on `default` only), or a `live` view over the "
     "source tables, which must be on its connection.",
     .choices = RELATION_KINDS},
    {"mode", OPTION_CHOICE, "What to do when the target exists. A missing one is created in every mode.",
     .choices = TARGET_MODE_NAMES},
    {"keys", OPTION_COLUMN, "For `upsert`, `sync` and `history`: the columns that identify a row.",
     .is_list = true},
    {"within", OPTION_COLUMN,
     "Confines `replace`, `sync` and `history` to the rows that have one of the output's values in these "
     "columns.",
     .is_list = true},
    {"at", OPTION_TEXT,
     "For `history`: the date or time from which the rows hold. Default: when the job was submitted."},
    {"min_rows", OPTION_COUNT,
     "Fewer rows fail the job with `too_few_rows`. Default: 1 for `replace`, `sync` and `history`, else 0."},
    {"missing_columns", OPTION_CHOICE,
     "When the output lacks a column that the last publish filled: fail, or let it take its default.",
     .choices = MISSING_COLUMNS},
    {"new_columns", OPTION_CHOICE,
     "When the output has a column that the target lacks: fail, or add it there.", .choices = NEW_COLUMNS},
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

static bool check_target(const Target *target, Error *error) {
    const char *mode = TARGET_MODE_NAMES[target->mode];
    bool has_keys = target->mode == TARGET_UPSERT || target_compares(target);
    if (target->is_live && target->min_rows)
        return FAIL(error, ERROR_INVALID_SPEC,
                    "a live view's rows are not counted, so it takes no \"min_rows\"");
    if (target->as_view && !target->is_live && strcmp(target->connection, "default") != 0)
        return FAIL(error, ERROR_INVALID_SPEC, "a view can be published only on the connection \"default\"");
    if (target->as_view && target->mode != TARGET_CREATE && !target_replaces_all(target))
        return FAIL(error, ERROR_INVALID_SPEC, "a view can only be created, or replaced as a whole");
    if (has_keys && target->keys.count == 0)
        return FAIL(error, ERROR_INVALID_SPEC, "mode \"%s\" needs \"keys\"", mode);
    if (!has_keys && target->keys.count)
        return FAIL(error, ERROR_INVALID_SPEC,
                    "\"keys\" is only for the modes \"upsert\", \"sync\" and \"history\"");
    if (target->within.count && target->mode != TARGET_REPLACE && !target_compares(target))
        return FAIL(error, ERROR_INVALID_SPEC,
                    "\"within\" is only for the modes \"replace\", \"sync\" and \"history\"");
    if (target->has_time && target->mode != TARGET_HISTORY)
        return FAIL(error, ERROR_INVALID_SPEC, "\"at\" is only for the mode \"history\"");
    return true;
}

static bool list_target_columns(Arena *arena, const json_t *list, TargetColumns *out, Error *error) {
    const char **names = NEW(arena, const char *, json_array_size(list), error);
    for (size_t i = 0; names && i < json_array_size(list); i++)
        names[i] = json_string_value(json_array_get(list, i));
    *out = (TargetColumns){names, json_array_size(list)};
    return names != NULL;
}

static bool read_time(const char *written, Target *target, Error *error) {
    target->has_time = written != NULL;
    if (!written || timestamp_parse(text_of(written), &target->time))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"at\" must be a date or a time, not \"%.*s\"",
              TEXT_ARG(text_of(written)));
    error_hint(error, "Write it as 2025-03-31 or 2025-03-31T18:00:00Z.");
    return false;
}

static const Target *make_target(Arena *arena, const json_t *spec, Error *error) {
    Target *target = NEW(arena, Target, 1, error);
    if (!target)
        return NULL;
    *target =
        (Target){.connection = option_text(spec, "connection", "default"),
                 .table = option_text(spec, "table", ""),
                 .mode = (TargetMode)option_choice(spec, "mode", TARGET_MODE_NAMES),
                 .as_view = option_choice(spec, "as", RELATION_KINDS) != AS_TABLE,
                 .is_live = option_choice(spec, "as", RELATION_KINDS) == AS_LIVE,
                 .defaults_missing_columns = option_choice(spec, "missing_columns", MISSING_COLUMNS) == 1,
                 .adds_new_columns = option_choice(spec, "new_columns", NEW_COLUMNS) == 1};
    bool removes_rows = target->mode == TARGET_REPLACE || target_compares(target);
    target->min_rows = (uint64_t)option_count(spec, "min_rows", removes_rows && !target->is_live);
    if (!list_target_columns(arena, json_object_get(spec, "keys"), &target->keys, error) ||
        !list_target_columns(arena, json_object_get(spec, "within"), &target->within, error))
        return NULL;
    return read_time(option_text(spec, "at", NULL), target, error) && check_target(target, error) ? target
                                                                                                  : NULL;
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
