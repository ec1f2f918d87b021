/* Checks a spec and wires its steps. */
#include "plan/plan_internal.h"

#include "base/limits.h"
#include "plan/warnings.h"
#include "shapes/readings.h"

#include <stdio.h>

enum { MAX_JOB_NAME_BYTES = 40, MAX_PART_NAME_BYTES = 63 };

const Option JOB_OPTIONS[] = {
    {"name", OPTION_TEXT,
     "Lets later requests mean the newest succeeded job of this name. It matches `[a-z][a-z0-9_]{0,39}`."},
    {"steps", OPTION_ANY, "The steps, in order. Each has a `name`, an `op` and that op's options.",
     .is_required = true},
    {"outputs", OPTION_ANY, "What to store, by name. Default: the last step's default ports."},
    {"params", OPTION_ANY,
     "Values that are given with each job, by name. Each has a `type`, and may have a `default` and a "
     "`description`."},
    {"notify", OPTION_TEXT, "The webhooks that are told when the job ends.", .is_list = true},
    {"keep_runs", OPTION_COUNT,
     "Once the job has succeeded, deletes the jobs of its name that are older than this many succeeded "
     "ones."},
    {"shape", OPTION_CHOICE,
     "In the short form: how the table draws its hierarchy. The job's `spec` has the steps that were guessed "
     "for it.",
     .choices = SHAPE_NAMES},
    {"engine", OPTION_TEXT,
     "A Trino connection that may be written. The steps are compiled to SQL and run there, and the outputs "
     "are tables there."},
    {"dry_run", OPTION_BOOLEAN,
     "Runs the steps and checks the targets, shows each step's first 20 rows, and stores nothing."},
    {"check_keys", OPTION_BOOLEAN, "Makes a dry run stop at the first join's key check."},
    {"fail_on_warnings", OPTION_ANY,
     "`true`, or a list of codes: such a warning fails the job with `check_failed`, and nothing is "
     "published."},
    {"timeout_seconds", OPTION_COUNT, "Lowers the server's time limit for this job."},
    {"max_rows", OPTION_COUNT, "Lowers the server's row limit for this job."},
    {0}};

bool is_job_name(Text name) {
    if (name.length == 0 || name.length > MAX_JOB_NAME_BYTES)
        return false;
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.bytes[i];
        if (!(byte >= 'a' && byte <= 'z') && !(i && (byte == '_' || (byte >= '0' && byte <= '9'))))
            return false;
    }
    return true;
}

bool check_part_name(const char *name, const char *what, Error *error) {
    bool is_plain = *name && strlen(name) <= MAX_PART_NAME_BYTES;
    for (const char *byte = name; is_plain && *byte; byte++)
        is_plain = (unsigned char)*byte >= ' ' && *byte != '.' && *byte != '/';
    if (is_plain)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "%s cannot be called \"%.*s\"", what, TEXT_ARG(text_of(name)));
    error_hint(error, "A name has 1 to %d bytes, and no dot, slash or control character.",
               MAX_PART_NAME_BYTES);
    return false;
}

const StepType *step_type_find(const char *op) {
    for (const StepType *const *type = STEP_TYPES; *type; type++)
        if (text_is(text_of(op), (*type)->op))
            return *type;
    return NULL;
}

static Step *find_step(Plan *plan, size_t visible, Text name) {
    for (size_t i = 0; i < visible; i++)
        if (text_is(name, plan->steps[i].name))
            return &plan->steps[i];
    return NULL;
}

static bool refuse_step(const Plan *plan, size_t visible, Text name, const char *reference, Error *error) {
    error_set(error, ERROR_UNKNOWN_STEP, "there is no %sstep \"%.*s\"",
              visible < plan->step_count ? "earlier " : "", TEXT_ARG(name));
    Nearest nearest = {.wanted = reference};
    for (size_t i = 0; i < visible; i++)
        nearest_offer(&nearest, plan->steps[i].name);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Name a step that comes before this one, as \"step\" or \"step.port\".");
    return false;
}

bool plan_find_port(Plan *plan, size_t visible, const char *reference, StepInput *out, Error *error) {
    const char *dot = strchrnul(reference, '.');
    Text name = {reference, (size_t)(dot - reference)};
    Step *step = find_step(plan, visible, name);
    if (!step)
        return refuse_step(plan, visible, name, reference, error);
    for (size_t i = 0; i < step->port_count; i++) {
        if (!*dot || strcmp(dot + 1, step->ports[i].type->name) == 0) {
            step->ports[i].is_wanted = true;
            out->step = step;
            out->port = i;
            return true;
        }
    }
    error_set(error, ERROR_UNKNOWN_STEP, "step \"%s\" has no port \"%.*s\"", step->name,
              TEXT_ARG(text_of(dot + 1)));
    for (size_t i = 0; i < step->port_count; i++)
        error_hint(error, "%s%s %s%s", error->hint, i ? "," : "Its ports are", step->ports[i].type->name,
                   i + 1 < step->port_count ? "" : ".");
    return false;
}

static bool wire_input(Plan *plan, Step *step, const Option *option, const char *reference, Error *error) {
    StepInput *input = &step->inputs[step->input_count];
    if (!plan_find_port(plan, step->index, reference, input, error))
        return false;
    PortUse *port = &input->step->ports[input->port];
    if (option->kind == OPTION_HIERARCHY && port->type->content != PORT_OF_NODES) {
        error_set(error, ERROR_INVALID_SPEC, "\"%s\" must name an expand step, and \"%s\" is none",
                  option->name, reference);
        error_hint(error, "Expand the table first, and give that step's name without a port.");
        return false;
    }
    input->option = option->name;
    port->is_read = true;
    step->input_count++;
    return true;
}

static size_t reference_count(const Step *step, const Option *option) {
    const json_t *value = json_object_get(step->spec, option->name);
    if (!value || json_is_object(value) || (option->kind != OPTION_INPUT && option->kind != OPTION_HIERARCHY))
        return 0;
    return option->is_list ? json_array_size(value) : 1;
}

static bool wire_inputs(Plan *plan, Arena *arena, Step *step, Error *error) {
    size_t total = 0;
    for (const Option *option = step->type->options; option->name; option++)
        total += reference_count(step, option);
    if (total > MAX_STEPS)
        return FAIL(error, ERROR_STEP_LIMIT, "a step cannot have more than %d inputs", MAX_STEPS);
    step->inputs = NEW(arena, StepInput, total, error);
    if (!step->inputs)
        return false;
    for (const Option *option = step->type->options; option->name; option++) {
        const json_t *value = json_object_get(step->spec, option->name);
        for (size_t i = 0; i < reference_count(step, option); i++) {
            if (wire_input(plan, step, option,
                           json_string_value(option->is_list ? json_array_get(value, i) : value), error))
                continue;
            step_point(step, option->name, error);
            if (option->is_list)
                error_point(error, "%s/%zu", error->pointer, i);
            return false;
        }
    }
    return true;
}

static bool make_ports(Arena *arena, Step *step, Error *error) {
    size_t count = 0;
    while (step->type->ports[count].name)
        count++;
    step->ports = NEW(arena, PortUse, count, error);
    if (!step->ports)
        return false;
    for (; step->port_count < count; step->port_count++) {
        const PortType *type = &step->type->ports[step->port_count];
        step->ports[step->port_count] = (PortUse){.type = type, .is_default = type->is_default};
    }
    return true;
}

static bool find_type(Step *step, Error *error) {
    const char *op = json_string_at(step->spec, "op");
    step->type = step_type_find(op);
    if (step->type)
        return true;
    if (op)
        error_set(error, ERROR_INVALID_SPEC, "op \"%.*s\" does not exist", TEXT_ARG(text_of(op)));
    else
        error_set(error, ERROR_INVALID_SPEC, "a step must be an object with an \"op\"");
    Nearest nearest = {.wanted = op ? op : ""};
    for (const StepType *const *type = STEP_TYPES; *type; type++) {
        nearest_offer(&nearest, (*type)->op);
        error_hint(error, "%s%s %s%s", error->hint, type == STEP_TYPES ? "The ops are" : ",", (*type)->op,
                   type[1] ? "" : ".");
    }
    error_hint_nearest(error, &nearest);
    step_point(step, op ? "op" : NULL, error);
    return false;
}

static bool name_step(Plan *plan, Step *step, Error *error) {
    step->name = json_string_at(step->spec, "name");
    if (!step->name) {
        error_set(error, ERROR_INVALID_SPEC, "the step has no \"name\"");
        error_hint(error, "Give it one, by which later steps and the outputs can refer to it.");
        return false;
    }
    if (check_part_name(step->name, "a step", error)) {
        if (!find_step(plan, step->index, text_of(step->name)))
            return true;
        error_set(error, ERROR_INVALID_SPEC, "two steps are called \"%s\"", step->name);
        error_hint(error, "Give each step a name of its own.");
    }
    step_point(step, "name", error);
    return false;
}

/* Options are checked apart from the wiring, so that one error lists the faults of all steps. */
static bool check_step(Plan *plan, Step *step, json_t *spec, Error *error) {
    static const char *const COMMON[] = {"name", "op", NULL};
    char pointer[32];
    snprintf(pointer, sizeof pointer, "/steps/%zu", step->index);
    if (!find_type(step, error) || !name_step(plan, step, error))
        return false;
    return parameters_fill(&plan->parameters, step->type->options, spec, pointer, error) &&
           options_check(step->type->options, spec, COMMON, pointer, error);
}

static bool check_steps(Plan *plan, const json_t *list, Error *error) {
    error_clear(error);
    for (size_t i = 0; i < plan->step_count; i++) {
        Step *step = &plan->steps[i];
        json_t *spec = json_array_get(list, i);
        *step = (Step){.index = i, .spec = spec, .parameters = plan->parameters.list};
        if (i)
            plan->steps[i - 1].next = step;
        Error fault = {0};
        if (check_step(plan, step, spec, &fault))
            continue;
        if (!fault.pointer[0])
            step_point(step, NULL, &fault);
        error_gather(error, &fault);
    }
    return error->code == ERROR_NONE;
}

static bool make_steps(Plan *plan, Arena *arena, Error *error) {
    const json_t *list = json_object_get(plan->spec, "steps");
    size_t count = json_array_size(list);
    if (count == 0 || count > MAX_STEPS) {
        error_set(error, count ? ERROR_STEP_LIMIT : ERROR_INVALID_SPEC,
                  "\"steps\" must be a list of 1 to %d steps", MAX_STEPS);
        error_point(error, "/steps");
        return false;
    }
    plan->steps = NEW(arena, Step, count, error);
    if (!plan->steps)
        return false;
    plan->step_count = count;
    if (!check_steps(plan, list, error))
        return false;
    for (Step *step = plan->steps; step < plan->steps + count; step++) {
        if (make_ports(arena, step, error) && wire_inputs(plan, arena, step, error) &&
            (!step->type->check || step->type->check(step, error)))
            continue;
        if (!error->pointer[0])
            step_point(step, NULL, error);
        return false;
    }
    return true;
}

static bool read_job_options(Plan *plan, Error *error) {
    const json_t *spec = plan->spec;
    plan->name = option_text(spec, "name", NULL);
    plan->engine = option_text(spec, "engine", NULL);
    plan->is_dry_run = option_flag(spec, "dry_run", false);
    plan->checks_keys = option_flag(spec, "check_keys", false);
    plan->timeout_seconds = option_count(spec, "timeout_seconds", 0);
    plan->max_rows = option_count(spec, "max_rows", 0);
    plan->keep_runs = option_count(spec, "keep_runs", 0);
    if (plan->name && !is_job_name(text_of(plan->name))) {
        error_set(error, ERROR_INVALID_SPEC, "a job cannot be called \"%.*s\"",
                  TEXT_ARG(text_of(plan->name)));
        error_hint(error, JOB_NAME_HINT);
        error_point(error, "/name");
        return false;
    }
    if (plan->checks_keys && !plan->is_dry_run) {
        error_set(error, ERROR_INVALID_SPEC, "\"check_keys\" works only in a dry run");
        error_hint(error, "Add \"dry_run\": true.");
        error_point(error, "/check_keys");
        return false;
    }
    if (plan->keep_runs && !plan->name) {
        error_set(error, ERROR_INVALID_SPEC, "\"keep_runs\" needs a \"name\"");
        error_hint(error, "The runs that it counts are the jobs of one name.");
        error_point(error, "/keep_runs");
        return false;
    }
    for (const Option *option = JOB_OPTIONS; option->name; option++)
        if (option->kind == OPTION_COUNT && option_count(spec, option->name, 1) == 0) {
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" must be at least 1", option->name);
            error_hint(error, "Leave it out to get the server's limit.");
            error_point(error, "/%s", option->name);
            return false;
        }
    return warnings_check_option(plan->spec, error);
}

static bool check_shape(const Plan *plan, Error *error) {
    if (!json_object_get(plan->spec, "shape"))
        return true;
    const Step *last = &plan->steps[plan->step_count - 1];
    bool names_a_column = json_object_get(last->spec, "id") || json_object_get(last->spec, "child") ||
                          json_object_get(last->spec, "parent");
    if (plan->step_count != 2 || strcmp(last->type->op, "expand") != 0) {
        error_set(error, ERROR_INVALID_SPEC, "\"shape\" goes only with one read step and one expand step");
        error_hint(error, "Leave it out. A file's preview lists the steps for each of its shapes.");
    } else if (names_a_column && option_choice(plan->spec, "shape", SHAPE_NAMES) > SHAPE_LINKS) {
        error_set(error, ERROR_INVALID_SPEC, "this \"shape\" has no \"id\", \"child\" or \"parent\"");
        error_hint(error, "Leave them out, or name the columns in a spec with a nest step.");
    } else {
        return true;
    }
    error_point(error, "/shape");
    return false;
}

/* A list of a step's problems is right however many there are, so using it is no reason to be strict. */
static void mark_feeder(Plan *plan, const Step *step, size_t port) {
    if (strcmp(step->ports[port].type->name, "problems") != 0)
        plan->steps[step->index].feeds_result = true;
}

/* A step reads only earlier ones, so one pass from the last finds all that feed a result. */
static void mark_feeders(Plan *plan) {
    for (size_t i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].target)
            mark_feeder(plan, plan->outputs[i].step, plan->outputs[i].port);
    for (size_t i = plan->step_count; i-- > 0;) {
        const Step *step = &plan->steps[i];
        for (size_t j = 0; j < step->input_count; j++)
            if (step->feeds_result || step->type->trusts_inputs)
                mark_feeder(plan, step->inputs[j].step, step->inputs[j].port);
    }
}

bool plan_make(Plan *plan, Arena *arena, json_t *spec, Error *error) {
    *plan = (Plan){.spec = json_incref(spec)};
    if (!json_is_object(spec))
        return FAIL(error, ERROR_INVALID_SPEC, "the spec must be a JSON object");
    if (!parameters_read(spec, arena, &plan->parameters, error) ||
        !parameters_fill(&plan->parameters, JOB_OPTIONS, spec, "", error))
        return false;
    if (!options_check(JOB_OPTIONS, spec, NULL, "", error) || !read_job_options(plan, error))
        return false;
    if (!make_steps(plan, arena, error) || !check_shape(plan, error) ||
        !plan_choose_outputs(plan, arena, error))
        return false;
    /* A step that nothing reads still reports its rows. */
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        step->ports[step_main_port(step)].is_wanted = true;
    mark_feeders(plan);
    return plan_place_steps(plan, error);
}

void plan_free(Plan *plan) {
    json_decref(plan->spec);
    json_decref(plan->guesses);
    *plan = (Plan){0};
}

size_t step_main_port(const Step *step) {
    for (size_t i = 0; i < step->port_count; i++)
        if (step->ports[i].is_wanted)
            return i;
    return 0;
}

const BoundStep *const *plan_bind(const Plan *plan, const StepSource *const *sources, Task *task,
                                  Arena *arena, Error *error) {
    const BoundStep **bound = NEW(arena, const BoundStep *, plan->step_count, error);
    for (size_t i = 0; bound && i < plan->step_count; i++) {
        const Step *step = &plan->steps[i];
        bound[i] = step_bind(step, (StepFacts){step->spec, sources[i], bound}, task, arena, error);
        if (!bound[i])
            return NULL;
    }
    return bound;
}
