/* From the spec of an `expand` to its settings: the guesses that complete it, and its binding to the input.
 */
#include "shapes/guess/guess.h"
#include "steps/core/flaws.h"
#include "steps/expand/build.h"
#include "steps/expand/expand.h"
#include "steps/expand/options.h"
#include "steps/expand/ports/ports.h"
#include "table/cast.h"
#include "table/path_text.h"
#include "table/stack.h"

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
    const json_t *given = json_object_get(run->spec, option);
    size_t parts = json_array_size(given);
    const char *name = json_string_value(parts ? json_array_get(given, parts - 1) : given);
    *column = name ? table_find(run->inputs[0].table, name) : NO_COLUMN;
    return !name || *column != NO_COLUMN;
}

static bool report_guesses(StepRun *run, const Roles *roles, Error *error) {
    const struct {
        const char *option;
        size_t column;
    } guesses[] = {{id_option(roles), roles->id},
                   {"parent", roles->parent},
                   {"label", roles->label},
                   {"parent_label", roles->parent_label}};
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
        !find_given(run, "label", &roles->label) || !find_given(run, "parent_label", &roles->parent_label))
        return true;
    if (!read_root_values(run->spec, run->scratch, &settings.root_values, error))
        return false;
    Specimen specimen = {run->task, input, json_object_get(run->spec, "root_values")};
    if (!guess_roles(&specimen, roles, error) || !report_guesses(run, roles, error))
        return false;
    /* Only an expression has to know the type of the ids before the run. */
    bool are_text = false;
    if (has_expression(run->spec) && !json_is_array(json_object_get(run->spec, "parent")) &&
        !expansion_turns_ids_to_text(run->task, input, &settings, &are_text, error))
        return false;
    if (are_text)
        json_object_set_new(run->spec, IDS_ARE_TEXT, json_true());
    return true;
}

static bool report_guessed_options(StepRun *run, json_t *options, Error *error) {
    if (!json_object_size(options))
        return true;
    const char *option;
    json_t *value;
    json_object_foreach (options, option, value)
        run_guess(run, option, json_incref(value));
    Buffer text = buffer_make(run->scratch);
    json_write(&text, options);
    if (!buffer_check(&text, error))
        return false;
    task_warn(run->task, (Warning){"guessed", "If one graph is meant, set \"valid\" to false."},
              "ids repeat with other parents, so guessed %.*s", (int)text.length - 2, text.bytes + 1);
    return true;
}

const BoundStep *settings_bind_early(StepRun *run, Error *error) {
    /* These cannot be bound until the depth and `valid` are known. */
    if (json_is_true(json_object_get(run->spec, "level_columns")))
        json_object_del(run->spec, "level_columns");
    if (!json_object_get(run->spec, "valid"))
        json_object_del(run->spec, "as_of");
    json_t *warnings = run->task->warnings;
    size_t given = json_array_size(warnings);
    const BoundStep *bound = run_bind(run, error);
    json_object_update_missing(run->spec, (json_t *)run->step->spec);
    /* The step's real binding gives them again. */
    while (json_array_size(warnings) > given)
        json_array_remove(warnings, given);
    return bound && flaws_check_step(bound, error) ? bound : NULL;
}

bool settings_guess_valid_and_by(StepRun *run, Error *error) {
    const BoundStep *bound = settings_bind_early(run, error);
    json_t *options = json_object();
    bool ok = bound &&
              expansion_guess_options(run->task, run->inputs[0].table, bound->details, options, error) &&
              report_guessed_options(run, options, error);
    json_decref(options);
    return ok;
}

bool bind_id_parts(StepBinder *binder, const char *option, InputColumns *out, Error *error) {
    const json_t *names = json_object_get(binder->spec, option);
    if (!json_is_array(names))
        return trace_column(binder, out, (InputColumn){0, bind_option_column(binder, 0, option)}, error);
    if (!bind_column_list(binder, option, out, error))
        return false;
    if (out->count == json_array_size(names) || binder->misses.code)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" lists a column twice", option);
    return blame_option(binder->step, option, error);
}

Column id_part_schema(const ExpandSettings *settings, const Table *input, size_t part) {
    StackPart columns[] = {{&input->columns[settings->id_parts.items[part].column]},
                           {&input->columns[settings->parent_parts.items[part].column]}};
    return settings->roles.is_edge_list ? stack_schema(columns, 2) : column_schema(columns[0].column);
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
    if (settings->id_typing == IDS_BECOME_TEXT)
        column_take(&rows->columns[settings->roles.id], (Column){.type = TYPE_TEXT});
    size_t parts = binder->misses.code ? 0 : settings->id_parts.count;
    for (size_t i = 0; parts > 1 && i < parts; i++)
        column_take(&rows->columns[settings->id_parts.items[i].column],
                    id_part_schema(settings, binder->inputs[0].schema, i));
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

/* A cascade and a longest sum work through the versions one by one. */
static bool reads_whole_versions(const Step *reader, const Step *step) {
    const char *shared = json_string_at(reader->spec, "shared");
    if (strcmp(reader->type->op, "cascade") != 0 && !(shared && strcmp(shared, "longest") == 0))
        return false;
    for (size_t i = 0; i < reader->input_count; i++)
        if (reader->inputs[i].step == step)
            return true;
    return false;
}

/* With these options any of a node's links may decide something, or the routes are followed one by one. */
static bool allows_stand_ins(const ExpandSettings *settings, const json_t *spec) {
    static const char *const OPTIONS[] = {"condition", "start", "max_depth", "inherit", "adopt_into"};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (json_object_get(spec, OPTIONS[i]))
            return false;
    if (option_lists(spec, "add", "sort_order") || option_lists(spec, "add", "descendant_count"))
        return false;
    for (const Step *later = settings->step->next; later; later = later->next)
        if (reads_whole_versions(later, settings->step))
            return false;
    return settings->roles.is_edge_list && !settings->weighs_cut_edges;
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
    settings.allows_stand_ins = allows_stand_ins(&settings, spec);
    if (has_expression(spec))
        settings.id_typing = option_flag(spec, IDS_ARE_TEXT, false) ? IDS_BECOME_TEXT : IDS_KEEP_TYPE;
    const json_t *by = json_object_get(spec, "by"), *valid = json_object_get(spec, "valid");
    bool is_one_graph = json_is_false(valid) || (by && !json_array_size(by));
    settings.seeks_partitions = !by && !is_one_graph;
    settings.seeks_periods = !valid && !is_one_graph;
    for (int kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        settings.fail_on |= (unsigned)option_lists(spec, "fail_on", PROBLEM_KINDS[kind]) << kind;
    return settings;
}

static size_t last_column(const InputColumns *columns) {
    return columns->count ? columns->items[columns->count - 1].column : NO_COLUMN;
}

static Validity bind_validity(StepBinder *binder) {
    const json_t *valid = json_object_get(binder->spec, "valid");
    const char *from = json_string_at(valid, "from"), *to = json_string_at(valid, "to");
    return (Validity){.is_given = from != NULL,
                      .from = from ? bind_column(binder, 0, from, "valid/from") : NO_COLUMN,
                      .to = to ? bind_column(binder, 0, to, "valid/to") : NO_COLUMN,
                      .end = json_object_get(valid, "end") ? option_choice(valid, "end", END_RULES)
                                                           : END_UNKNOWN,
                      .as_of = option_text(binder->spec, "as_of", NULL)};
}

static bool check_column_uses(const StepBinder *binder, const ExpandSettings *settings, Error *error) {
    bool is_own_parent = true;
    for (size_t i = 0; i < settings->id_parts.count; i++)
        is_own_parent &= settings->id_parts.items[i].column == settings->parent_parts.items[i].column;
    if (is_own_parent) {
        error_set(error, ERROR_INVALID_SPEC, "the id and the parent cannot be the same column");
        return blame_option(binder->step, "parent", error);
    }
    if (settings->id_parts.count == 1 && (lists_column(&settings->by, settings->roles.id) ||
                                          lists_column(&settings->by, settings->roles.parent))) {
        error_set(error, ERROR_INVALID_SPEC, "\"by\" cannot list the id or the parent");
        return blame_option(binder->step, "by", error);
    }
    for (size_t i = 0; i < settings->inherited.count; i++) {
        size_t column = settings->inherited.items[i].column;
        if (lists_column(&settings->id_parts, column) || lists_column(&settings->parent_parts, column) ||
            lists_column(&settings->by, column)) {
            error_set(error, ERROR_INVALID_SPEC,
                      "the id, the parent and the \"by\" columns cannot be inherited");
            error_hint(error, "They draw the hierarchy. Leave them out of \"inherit\".");
            return blame_option(binder->step, "inherit", error);
        }
    }
    if (settings->valid.as_of && !settings->valid.is_given) {
        error_set(error, ERROR_INVALID_SPEC, "\"as_of\" goes with \"valid\", which could not be guessed");
        error_hint(error, "Say in \"valid\" which columns have each row's period.");
        return blame_option(binder->step, "as_of", error);
    }
    return true;
}

/* The columns that the rules read, and those that show in the rows of the nodes below. */
static bool list_structural(StepBinder *binder, ExpandSettings *settings, Error *error) {
    static const size_t SIDE_INPUTS[SIDE_COUNT] = {0, 0, 0, NO_COLUMN};
    const Expr *expressions[] = {settings->condition, settings->start,          settings->first_level,
                                 settings->weight,    settings->path_condition, settings->skip};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        if (!trace_expression(binder, &settings->structural, expressions[i], SIDE_INPUTS, error))
            return false;
    for (size_t i = 0; i < settings->inherited.count; i++)
        if (!trace_column(binder, &settings->structural, settings->inherited.items[i], error))
            return false;
    const json_t *levels = json_object_get(binder->step->spec, "level_columns");
    bool shows_labels =
        option_lists(binder->spec, "add", "label_path") || json_is_true(levels) || json_integer_value(levels);
    return !shows_labels ||
           trace_column(binder, &settings->structural, (InputColumn){0, settings->roles.label}, error);
}

bool settings_bind(StepBinder *binder, ExpandSettings *out, Error *error) {
    *out = read_plain_options(binder->step, binder->spec);
    Roles *roles = &out->roles;
    if (!bind_id_parts(binder, id_option(roles), &out->id_parts, error) ||
        !bind_id_parts(binder, "parent", &out->parent_parts, error) ||
        !bind_column_list(binder, "by", &out->by, error))
        return false;
    roles->id = last_column(&out->id_parts);
    roles->parent = last_column(&out->parent_parts);
    out->valid = bind_validity(binder);
    roles->label = bind_option_column(binder, 0, "label");
    roles->parent_label = bind_option_column(binder, 0, "parent_label");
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
    if (!check_column_uses(binder, out, error) || !list_structural(binder, out, error))
        return false;
    return read_root_values(binder->spec, binder->arena, &out->root_values, error);
}
