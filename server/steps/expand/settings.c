/* From the spec of an `expand` to its settings: the guesses that complete it, and its binding to the input.
 */
#include "shapes/guess.h"
#include "steps/expand/build/build.h"
#include "steps/expand/options.h"
#include "steps/expand/ports/path_text.h"
#include "steps/expand/ports/ports.h"
#include "table/cast.h"

/* No option: `resolve` sets it in the spec for `bind` to read. See expansion_turns_ids_to_text. */
static const char IDS_ARE_TEXT[] = "ids_are_text";

static bool read_root_values(const json_t *spec, Arena *arena, Dictionary *out, Error *error) {
    const json_t *values = json_object_get(spec, "root_values");
    if (!dictionary_start(out, arena, json_array_size(values), error))
        return false;
    for (size_t i = 0; i < json_array_size(values); i++) {
        uint32_t number;
        if (!dictionary_add(out, json_to_text(json_array_get(values, i)), &number, error))
            return false;
    }
    return true;
}

static const char *id_option(const Roles *roles) {
    return roles->is_edge_list ? "child" : "id";
}

/* False if the option names a column that is not there. */
static bool find_given(const StepRun *run, const char *option, size_t *column) {
    const char *name = json_string_at(run->spec, option);
    *column = name ? table_find(run->inputs[0].table, name) : NO_COLUMN;
    return !name || *column != NO_COLUMN;
}

static bool report_guesses(StepRun *run, const Roles *roles, Error *error) {
    const struct {
        const char *option;
        size_t column;
    } guesses[] = {{id_option(roles), roles->id}, {"parent", roles->parent}, {"label", roles->label}};
    Buffer list = buffer_make(run->scratch);
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        if (guesses[i].column == NO_COLUMN || json_object_get(run->spec, guesses[i].option))
            continue;
        Text name = text_of(run->inputs[0].table->columns[guesses[i].column].name);
        run_guess(run, guesses[i].option, json_from_text(name));
        buffer_format(&list, "%s%s \"%.*s\"", list.length ? ", " : "", guesses[i].option, TEXT_ARG(name));
    }
    if (list.length)
        task_warn(run->task, (Warning){"guessed", "If a guess is wrong, set that option."}, "guessed %s",
                  buffer_string(&list));
    return buffer_check(&list, error);
}

static bool has_expression(const json_t *spec) {
    for (const Option *option = EXPAND_OPTIONS; option->name; option++)
        if (option->kind == OPTION_EXPRESSION && json_object_get(spec, option->name))
            return true;
    return false;
}

bool settings_resolve(StepRun *run, Error *error) {
    const Table *input = run->inputs[0].table;
    ExpandSettings settings = {.roles.is_edge_list = json_object_get(run->spec, "child") != NULL};
    Roles *roles = &settings.roles;
    /* An unknown column is left to `bind`, which lists them all. */
    if (!find_given(run, id_option(roles), &roles->id) || !find_given(run, "parent", &roles->parent) ||
        !find_given(run, "label", &roles->label))
        return true;
    if (!read_root_values(run->spec, run->scratch, &settings.root_values, error))
        return false;
    Specimen specimen = {run->task, input, &settings.root_values};
    if (!guess_roles(&specimen, roles, error) || !report_guesses(run, roles, error))
        return false;
    /* Only an expression has to know the type of the ids before the run. */
    bool are_text = false;
    if (has_expression(run->spec) &&
        !expansion_turns_ids_to_text(run->task, input, &settings, &are_text, error))
        return false;
    if (are_text)
        json_object_set_new(run->spec, IDS_ARE_TEXT, json_true());
    return true;
}

static bool bind_number(StepBinder *binder, const char *option, const Scope *scope, const Expr **out,
                        Error *error) {
    if (!bind_expression(binder, json_string_at(binder->spec, option), option, scope, out, error))
        return false;
    if (!*out || expr_is_blank(*out) || type_is_number(expr_type(*out)))
        return true;
    const Table *input = binder->inputs[0].schema;
    size_t count;
    if (expr_is_column(*out))
        column_refuse_type(binder->task, input, &input->columns[expr_columns(*out, &count)->column],
                           TYPE_DECIMAL, error);
    else
        error_set(error, ERROR_TYPE_MISMATCH, "\"%s\" must be a number, but it is %s", option,
                  TYPE_NAMES[expr_type(*out)]);
    return blame_option(binder->step, option, error);
}

static bool bind_expressions(StepBinder *binder, ExpandSettings *settings, Error *error) {
    static Column level = {.name = "level", .type = TYPE_INTEGER};
    static const Table PATH = {&level, 1};
    Table *rows = NEW(binder->arena, Table, 1, error);
    if (!rows || !schema_of(binder->arena, binder->inputs[0].schema, rows, error))
        return false;
    if (option_flag(binder->spec, IDS_ARE_TEXT, false))
        column_take(&rows->columns[settings->roles.id], (Column){.type = TYPE_TEXT});
    Scope row = scope_of(rows);
    Scope route = {{{NULL, rows}, {"parent", rows, true}, {"start", rows, true}, {"path", &PATH, true}},
                   SIDE_COUNT};
    Scope edge = route;
    edge.side_count = SIDE_PARENT + 1;
    return bind_condition(binder, "condition", &edge, &settings->condition, error) &&
           bind_condition(binder, "start", &row, &settings->start, error) &&
           bind_condition(binder, "skip", &row, &settings->skip, error) &&
           bind_condition(binder, "path_condition", &route, &settings->path_condition, error) &&
           bind_number(binder, "first_level", &row, &settings->first_level, error) &&
           bind_number(binder, "weight", &edge, &settings->weight, error);
}

static ExpandSettings read_plain_options(const Step *step, const json_t *spec) {
    int64_t max_depth = option_count(spec, "max_depth", ANY_DEPTH);
    ExpandSettings settings = {
        .step = step,
        .roles.is_edge_list = json_object_get(spec, "child") != NULL,
        .orphans = option_choice(spec, "orphans", ORPHAN_RULES),
        .adopt_into = option_text(spec, "adopt_into", NULL),
        .duplicate_weights = option_choice(spec, "duplicate_weights", DUPLICATE_WEIGHT_RULES),
        .max_depth = max_depth < ANY_DEPTH ? (uint32_t)max_depth : ANY_DEPTH,
        .keeps_loops = option_choice(spec, "loops", LOOP_RULES) != LOOPS_CUT,
        .solves_loops = option_choice(spec, "loops", LOOP_RULES) == LOOPS_SOLVE,
        .is_strict = step->feeds_result && !json_object_get(spec, "fail_on"),
        .states_loops = json_object_get(spec, "loops") != NULL,
        .states_orphans = json_object_get(spec, "orphans") != NULL,
        .separator = text_of(option_text(spec, "separator", DEFAULT_SEPARATOR)),
        .include_self = option_flag(spec, "include_self", true),
    };
    settings.weighs_cut_edges = settings.solves_loops || json_object_get(spec, "skip") ||
                                step->ports[PORT_PATHS].is_wanted || step->ports[PORT_CYCLIC_PATHS].is_wanted;
    for (int kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        settings.fail_on |= (unsigned)option_lists(spec, "fail_on", PROBLEM_KINDS[kind]) << kind;
    return settings;
}

bool settings_bind(StepBinder *binder, ExpandSettings *out, Error *error) {
    *out = read_plain_options(binder->step, binder->spec);
    Roles *roles = &out->roles;
    roles->id = bind_option_column(binder, 0, id_option(roles));
    roles->parent = bind_option_column(binder, 0, "parent");
    roles->label = bind_option_column(binder, 0, "label");
    if (!bind_expressions(binder, out, error) || !sort_keys_bind(binder, "order_by", &out->order, error) ||
        !bind_column_list(binder, "inherit", &out->inherited, error) || !bind_found_all(binder, error))
        return false;
    if (!bind_require(binder, id_option(roles), error) || !bind_require(binder, "parent", error))
        return false;
    if (json_is_true(json_object_get(binder->spec, "level_columns"))) {
        error_set(error, ERROR_INVALID_SPEC, "the levels cannot be counted without the rows");
        error_hint(error, "Give \"level_columns\" as a count.");
        return blame_option(binder->step, "level_columns", error);
    }
    if (roles->id == roles->parent) {
        error_set(error, ERROR_INVALID_SPEC, "the id and the parent cannot be the same column");
        return blame_option(binder->step, "parent", error);
    }
    if (settings_inherit(out, roles->id) || settings_inherit(out, roles->parent)) {
        error_set(error, ERROR_INVALID_SPEC, "the id and the parent cannot be inherited");
        error_hint(error, "They draw the hierarchy. Leave them out of \"inherit\".");
        return blame_option(binder->step, "inherit", error);
    }
    return read_root_values(binder->spec, binder->arena, &out->root_values, error);
}
