#include "steps/core/run.h"

#include "steps/core/flaws.h"

static bool connect_inputs(StepRun *run, Error *error) {
    const Step *step = run->step;
    RunInput *inputs = NEW(run->arena, RunInput, step->input_count, error);
    for (size_t i = 0; inputs && i < step->input_count; i++) {
        const StepRun *from = &run->context->runs[step->inputs[i].step->index];
        inputs[i] = (RunInput){from, &from->ports[step->inputs[i].port].rows.table};
    }
    run->inputs = inputs;
    return inputs != NULL;
}

static bool open_ports(StepRun *run, Error *error) {
    run->ports = NEW(run->arena, Port, run->step->port_count, error);
    for (size_t i = 0; run->ports && i < run->step->port_count; i++) {
        Port *port = &run->ports[i];
        *port = (Port){&run->bound->ports[i], run->step->ports[i].is_wanted};
        if (!schema_of(run->arena, &port->bound->schema, &port->rows.table, error))
            return false;
    }
    return run->ports != NULL;
}

/* A port that streams is held in memory only if a later step reads it. */
static bool finish_port(StepRun *run, size_t index, Error *error) {
    Rows *rows = &run->ports[index].rows;
    if (run->step->is_compiled)
        return true;
    if (!rows->produce)
        return task_allow_rows(run->task, rows->table.row_count, "the step", error);
    if (!run->step->ports[index].is_read)
        return true;
    Table collected;
    if (!rows_collect(run->task, run->arena, rows, SIZE_MAX, &collected, error))
        return false;
    *rows = (Rows){.table = collected};
    return true;
}

/* Rows can tell more of a column than its step's options did: a sum of integers may have become decimal, or
 * some text ambiguous. So later steps and lineage get the bound step with its columns as they turned out. */
static const BoundStep *as_it_turned_out(const StepRun *run, Error *error) {
    BoundStep *bound = NEW(run->arena, BoundStep, 1, error);
    BoundPort *ports = bound ? NEW(run->arena, BoundPort, run->step->port_count, error) : NULL;
    if (!ports)
        return NULL;
    for (size_t i = 0; i < run->step->port_count; i++) {
        ports[i] = run->bound->ports[i];
        if (!schema_of(run->arena, &run->ports[i].rows.table, &ports[i].schema, error))
            return NULL;
    }
    *bound = *run->bound;
    bound->ports = ports;
    return bound;
}

static bool run_phases(StepRun *run, bool (*action)(StepRun *, Error *), Error *error) {
    const Step *step = run->step;
    if (!task_check(run->task, error) || !connect_inputs(run, error))
        return false;
    if (step->type->resolve && !step->type->resolve(run, error))
        return false;
    run->bound = run_bind(run, error);
    if (!run->bound || !flaws_check_step(run->bound, error) || !open_ports(run, error))
        return false;
    if (!action(run, error))
        return false;
    for (size_t i = 0; i < step->port_count; i++)
        if (!finish_port(run, i, error))
            return false;
    run->context->bound[step->index] = as_it_turned_out(run, error);
    return run->context->bound[step->index] != NULL;
}

bool step_run(const Step *step, const StepContext *context, bool (*action)(StepRun *, Error *),
              Error *error) {
    Arena scratch = arena_make(&context->task->budget);
    StepRun *run = &context->runs[step->index];
    *run = (StepRun){.step = step,
                     .context = context,
                     .task = context->task,
                     .arena = context->arena,
                     .scratch = &scratch,
                     .spec = json_copy((json_t *)step->spec),
                     .guesses = step->guesses ? json_copy((json_t *)step->guesses) : json_object(),
                     .summary = json_object()};
    bool ok = run_phases(run, action, error);
    arena_free(&scratch);
    run->scratch = NULL;
    return ok;
}

void step_run_free(StepRun *run) {
    json_decref(run->spec);
    json_decref(run->guesses);
    json_decref(run->summary);
}

void run_guess(StepRun *run, const char *option, json_t *value) {
    json_object_set(run->guesses, option, value);
    json_object_set_new(run->spec, option, value);
}

/* A schema cannot tell which cell keeps a text column from being a number or a date. So a binding that fails
 * over a type is done again on the inputs' rows, just for its error. */
static void name_odd_cell(const StepRun *run, StepFacts facts, Error *error) {
    Error again = {0};
    const Table **tables = NEW(run->scratch, const Table *, run->step->input_count, &again);
    if (!tables)
        return;
    for (size_t i = 0; i < run->step->input_count; i++)
        tables[i] = run->inputs[i].table;
    facts.tables = tables;
    json_t *warnings = run->task->warnings;
    size_t given = json_array_size(warnings);
    if (!step_bind(run->step, facts, run->task, run->scratch, &again))
        *error = again;
    while (json_array_size(warnings) > given)
        json_array_remove(warnings, given);
}

const BoundStep *run_bind(const StepRun *run, Error *error) {
    StepFacts facts = {run->spec, run->source, run->context->bound};
    const BoundStep *bound = step_bind(run->step, facts, run->task, run->arena, error);
    if (!bound && error->code == ERROR_TYPE_MISMATCH && !error->row)
        name_odd_cell(run, facts, error);
    return bound;
}

const Expr *run_expression(const StepRun *run, const Expr *expr, Error *error) {
    const Table *tables[SCOPE_MAX_SIDES] = {0};
    for (size_t i = 0; i < run->step->input_count && i < SCOPE_MAX_SIDES; i++)
        tables[i] = run->inputs[i].table;
    return expr_over(expr, run->arena, tables, error);
}
