/* The `expand` step. build.c works out the hierarchy with the stages in build/ and dated/, ports/ turns that
 * into tables, and stamps/ adds what `by` and `valid` ask for. */
#include "steps/expand/expand.h"

#include "steps/expand/build.h"
#include "steps/expand/options.h"
#include "steps/expand/parent_origins.h"
#include "steps/expand/stamps/stamps.h"
#include "steps/expand/summary.h"

#include <assert.h>

extern const StepType EXPAND_STEP;

typedef struct {
    Expansion expansion;
    Findings findings;
    Hierarchy hierarchy;
    bool has_findings;
    bool has_hierarchy;
} ExpandState;

static const ExpandState *state_of(const StepRun *run) {
    return run->step->type == &EXPAND_STEP ? run->state : NULL;
}

const Findings *expand_findings(const StepRun *run) {
    const ExpandState *state = state_of(run);
    return state && state->has_findings ? &state->findings : NULL;
}

bool expand_set_findings(StepRun *run, Findings findings, Error *error) {
    ExpandState *state = run->state = NEW(run->arena, ExpandState, 1, error);
    if (state)
        *state = (ExpandState){.findings = findings, .has_findings = true};
    return state != NULL;
}

const Hierarchy *expand_hierarchy(const StepRun *run) {
    const ExpandState *state = state_of(run);
    return state && state->has_hierarchy ? &state->hierarchy : NULL;
}

const Expansion *expand_expansion(const StepRun *run) {
    const ExpandState *state = state_of(run);
    assert(state && state->has_hierarchy);
    return &state->expansion;
}

const Column *expand_row_values(const StepRun *run, size_t column) {
    const BoundPort *nodes = &run->bound->ports[PORT_NODES];
    if (nodes->derivations[column].action)
        return NULL;
    return &expand_expansion(run)->rows.columns[carried_source(nodes, column)];
}

bool input_pass_by(StepBinder *binder, BoundPort *port, size_t input, Error *error) {
    for (size_t i = 0; i < input_settings(binder, input)->by.count; i++) {
        InputColumn by = input_by_column(binder, input, i);
        const char *name = binder->inputs[input].schema->columns[by.column].name;
        if (!(name = port_free_name(binder, port, name, "input_", error)) ||
            !port_pass(binder, port, by, name, error))
            return false;
    }
    return true;
}

bool input_refuse_dated(const StepBinder *binder, size_t input, const char *what, Error *error) {
    const StepInput *named = &binder->step->inputs[input];
    if (!is_dated(input_settings(binder, input)))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" is dated, and %s needs the hierarchy of one instant",
              named->step->name, what);
    error_hint(error, "Give that step an \"as_of\", such as \"today\". For two days, use two steps.");
    return blame_option(binder->step, named->option, error);
}

/* The column of `nodes` that holds an input's column. */
static size_t nodes_column(const BoundStep *expand, size_t source) {
    const BoundPort *port = &expand->ports[PORT_NODES];
    const Roles *roles = &((const ExpandSettings *)expand->details)->roles;
    for (size_t i = 0; i < port->schema.column_count; i++)
        if (!port->derivations[i].action && carried_source(port, i) == source)
            return i;
    return source == roles->id ? NODES_ID : source == roles->parent ? NODES_PARENT_ID : NODES_LABEL;
}

bool trace_weight(StepBinder *binder, InputColumns *list, size_t input, Error *error) {
    const Expr *weight = input_settings(binder, input)->weight;
    size_t count = 0;
    const ColumnUse *uses = weight ? expr_columns(weight, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        InputColumn column = {input, nodes_column(binder->inputs[input].step, uses[i].column)};
        if (!trace_column(binder, list, column, error))
            return false;
    }
    return true;
}

static void report_guessed_end(StepRun *run, const Expansion *expansion) {
    const Validity *valid = &expansion->settings.valid;
    if (!expansion->calendar.last || valid->to == NO_COLUMN || valid->end != END_UNKNOWN)
        return;
    json_t *completed = json_copy(json_object_get(run->spec, "valid"));
    EndRule end = expansion->calendar.is_inclusive ? END_INCLUSIVE : END_EXCLUSIVE;
    json_object_set_new(completed, "end", json_string(END_RULES[end]));
    run_guess(run, "valid", completed);
}

/* Leaves the expansion in the run's state, with its findings even if it fails. */
static bool build_state(StepRun *run, const BoundStep *bound, Error *error) {
    ExpandState *state = run->state = NEW(run->arena, ExpandState, 1, error);
    if (!state)
        return false;
    const Expansion *expansion = &state->expansion;
    const InputColumns *parents = &((const ExpandSettings *)bound->details)->parent_parts;
    if (!parent_origins_find(run, parents->items[parents->count - 1].column,
                             &state->expansion.problems.parent_origins, error))
        return false;
    bool ok = expansion_build(run->task, run->arena, run->inputs[0].table, bound->details, &state->expansion,
                              error);
    report_guessed_end(run, expansion);
    if (!expansion->has_report)
        return false;
    state->findings = (Findings){problem_rows(expansion), cycle_rows(expansion)};
    for (int kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        state->findings.problem_counts[kind] = expansion->problems.lists[kind].count;
    Error second = {0};
    state->has_findings = stamp_findings(run, expansion, &bound->ports[PORT_PROBLEMS].schema,
                                         &state->findings, ok ? error : &second);
    return ok && state->has_findings;
}

static bool build_early(StepRun *run, Error *error) {
    const BoundStep *bound = settings_bind_early(run, error);
    return bound && build_state(run, bound, error);
}

/* Most tables need neither `valid` nor `by`, so the build is first tried without. */
static bool build_guessing(StepRun *run, Error *error) {
    bool lacks_valid = json_object_get(run->spec, "as_of") && !json_object_get(run->spec, "valid");
    if (!lacks_valid && build_early(run, error))
        return true;
    if (!lacks_valid && error->code != ERROR_AMBIGUOUS_HIERARCHY)
        return false;
    error_clear(error);
    return settings_guess_valid_and_by(run, error) && build_early(run, error);
}

static bool count_level_columns(StepRun *run, Error *error) {
    uint32_t count = state_of(run)->expansion.max_level + 1;
    if (count > MAX_LEVEL_COLUMNS) {
        error_set(error, ERROR_COLUMN_LIMIT,
                  "the hierarchy has %u levels, past the limit of %d level columns", count,
                  MAX_LEVEL_COLUMNS);
        error_hint(error, "Set \"level_columns\" to a count, for the levels nearest the top.");
        return blame_option(run->step, "level_columns", error);
    }
    json_object_set_new(run->spec, "level_columns", json_integer(count));
    return true;
}

/* Guessing and a column for every level need the hierarchy, so then it is built here already, and `run` finds
 * it done. */
static bool expand_resolve(StepRun *run, Error *error) {
    bool may_guess = option_choice(run->spec, "on_ambiguous", AMBIGUITY_RULES) != 0;
    bool counts_levels = json_is_true(json_object_get(run->spec, "level_columns"));
    if (!settings_resolve(run, error))
        return false;
    if ((may_guess || counts_levels) && !(may_guess ? build_guessing : build_early)(run, error))
        return false;
    return !counts_levels || count_level_columns(run, error);
}

static bool expand_bind(StepBinder *binder, Error *error) {
    ExpandSettings *settings = NEW(binder->arena, ExpandSettings, 1, error);
    if (!settings || !settings_bind(binder, settings, error))
        return false;
    binder->details = settings;
    if (!nodes_declare(binder, error) || !closure_declare(binder, error) || !edges_declare(binder, error))
        return false;
    if (!paths_declare(binder, &binder->ports[PORT_PATHS], error) ||
        !paths_declare(binder, &binder->ports[PORT_CYCLIC_PATHS], error))
        return false;
    return problems_declare(binder, error) && stamps_declare(binder, settings, error);
}

static bool hand_over_hierarchy(StepRun *run, ExpandState *state, Error *error) {
    const Expansion *expansion = &state->expansion;
    Hierarchy *hierarchy = &state->hierarchy;
    *hierarchy = (Hierarchy){.is_label_guessed = json_object_get(run->guesses, "label") != NULL,
                             .is_edge_list = expansion->settings.roles.is_edge_list,
                             .parents = expansion->forest.parents,
                             .depths = expansion->levels,
                             .positions = expansion->forest.positions,
                             .sizes = expansion->forest.sizes,
                             .is_forest = expansion->is_forest,
                             .keeps_loops = expansion->settings.keeps_loops,
                             .include_self = expansion->settings.include_self};
    state->has_hierarchy = (expansion->is_forest || links_fill(run, expansion, &hierarchy->links, error)) &&
                           stamps_add(run, expansion, hierarchy, error);
    run->ports[PORT_PROBLEMS].rows = state->findings.problems;
    return state->has_hierarchy;
}

static bool expand_run(StepRun *run, Error *error) {
    if (!run->state && !build_state(run, run->bound, error))
        return false;
    ExpandState *state = run->state;
    const Expansion *expansion = &state->expansion;
    Port *ports = run->ports;
    if (!summarize(run, expansion, error) || !stamps_hide(run, error))
        return false;
    /* The ports that can pass a limit come first, so that a refusal is quick. */
    if ((ports[PORT_PATHS].is_wanted || ports[PORT_CYCLIC_PATHS].is_wanted) &&
        !paths_fill(run, expansion, error))
        return false;
    if (ports[PORT_CLOSURE].is_wanted && !closure_fill(run, expansion, error))
        return false;
    if (ports[PORT_EDGES].is_wanted && !edges_fill(run, expansion, error))
        return false;
    /* The nodes are stored for look-ups whether or not their port is wanted. */
    return nodes_fill(run, expansion, error) && hand_over_hierarchy(run, state, error);
}

static void expand_describe(const BoundStep *bound, Buffer *out) {
    const ExpandSettings *settings = bound->details;
    const char *condition = json_string_at(bound->spec, "condition");
    buffer_add_string(out, "expands ");
    describe_columns(bound, &settings->id_parts, out);
    buffer_add_string(out, " under ");
    describe_columns(bound, &settings->parent_parts, out);
    buffer_add_string(out, settings->by.count ? " by " : "");
    describe_columns(bound, &settings->by, out);
    if (settings->valid.is_given)
        buffer_format(out, " valid from %s", bound->inputs[0].schema->columns[settings->valid.from].name);
    if (settings->valid.as_of)
        buffer_format(out, " as of %s", settings->valid.as_of);
    if (condition)
        buffer_format(out, " where %s", condition);
}

const StepType EXPAND_STEP = {
    .op = "expand",
    .doc =
        "Turns rows that each name a parent into nodes, ancestor-descendant pairs and paths, and reports the "
        "loops, orphans and other faults in them.",
    .options = EXPAND_OPTIONS,
    .ports = EXPAND_PORTS,
    .row_effect = ROWS_JOINED,
    .check = expand_check,
    .resolve = expand_resolve,
    .bind = expand_bind,
    .run = expand_run,
    .describe = expand_describe,
};
