#include "steps/join/join.h"

static const char *const TYPES[] = {"left", "inner", "right", "full", "lookup", NULL};
static const char *const EXPECTATIONS[] = {"one_to_one", "many_to_one", "one_to_many", NULL};
static const char *const PICKS[] = {"first", "lowest", NULL};
static const char *const NEAR_MISS_ACTIONS[] = {"fail", "ignore", NULL};

static const Option OPTIONS[] = {
    {"left", OPTION_INPUT, "The table whose columns and row order come first.", .is_required = true},
    {"right", OPTION_INPUT, "The table to match it with.", .is_required = true},
    {"type", OPTION_CHOICE,
     "Which rows stay when they have no match: those of the `left` (the default), none with `inner`, those "
     "of the `right`, or both with `full`. `lookup` is a left join that never repeats a row.",
     .choices = TYPES},
    {"pick", OPTION_CHOICE,
     "What a `lookup` takes from several matches: the `first` in the right's order, or each column's "
     "`lowest` "
     "value, which can mix rows. Default: matches that differ fail the job with `several_matches`.",
     .choices = PICKS},
    {"order_by", OPTION_RECORD,
     "Columns of the right, as in a `sort`. Of each left row's matches, only the first in this order counts, "
     "with any that tie; `pick` chooses among those. Default: all count.",
     .is_list = true, .fields = SORT_KEY_FIELDS, .shorthand = "column"},
    {"keys", OPTION_ANY,
     "The columns that must be equal: each a name that both sides have, or `[left name, right name]`. An "
     "empty list joins on the condition alone. Default: they are guessed, and the job warns.",
     .is_list = true,
     .schema =
         "{\"oneOf\": [{\"type\": \"string\"}, {\"type\": \"array\", \"items\": {\"type\": \"string\"}, "
         "\"minItems\": 2, \"maxItems\": 2}]}"},
    {"condition", OPTION_EXPRESSION,
     "What else a pair of rows must meet to match, as in SQL's ON. It reads `left.x` and `right.x`, or a "
     "bare name that only one side has."},
    {"nulls_match", OPTION_BOOLEAN, "Lets a null key match a null key. Default: false."},
    {"expect", OPTION_CHOICE,
     "Fails the job with `repeated_keys` if a key repeats on a side that is called `one`. With a "
     "`condition` or `order_by`, "
     "it fails if a row matches several on that side. Default: no check.",
     .choices = EXPECTATIONS},
    {"on_near_miss", OPTION_CHOICE,
     "What to do when a left key has no match but for letter case, outer spaces or how a number is written. "
     "Default: `fail` if the join feeds a target, a `rollup` or a `diff` and `left_unmatched` is not used; "
     "else "
     "`ignore`, which warns.",
     .choices = NEAR_MISS_ACTIONS},
    {0},
};

static const PortType PORTS[] = {
    {"result",
     "The left's columns, then the right's. Rows are in left order; unmatched right rows come last.", true},
    {"left_unmatched", "The left rows that have no match.", false},
    {"right_unmatched", "The right rows that have no match.", false},
    {0},
};

static bool join_check(Step *step, Error *error) {
    if (!json_object_get(step->spec, "pick") || option_choice(step->spec, "type", TYPES) == JOIN_LOOKUP)
        return join_check_keys(step, error);
    error_set(error, ERROR_INVALID_SPEC, "\"pick\" needs \"type\": \"lookup\"");
    error_hint(error, "The other types give a row for each match.");
    step_point(step, "pick", error);
    return false;
}

static int choice_or(const Step *step, const char *option, const char *const *choices, int fallback) {
    return json_object_get(step->spec, option) ? option_choice(step->spec, option, choices) : fallback;
}

static bool join_bind(StepBinder *binder, Error *error) {
    const Step *step = binder->step;
    Join *join = NEW(binder->arena, Join, 1, error);
    if (!join || !bind_require(binder, "keys", error))
        return false;
    bool tolerates_near_misses = !step->feeds_result || step->ports[PORT_LEFT_UNMATCHED].is_wanted;
    *join = (Join){.tables = {binder->inputs[LEFT].schema, binder->inputs[RIGHT].schema},
                   .type = (JoinType)option_choice(step->spec, "type", TYPES),
                   .expectation = (Expectation)choice_or(step, "expect", EXPECTATIONS, EXPECT_NOTHING),
                   .pick = (LookupPick)choice_or(step, "pick", PICKS, PICK_IF_EQUAL),
                   .refuses_near_misses =
                       !choice_or(step, "on_near_miss", NEAR_MISS_ACTIONS, tolerates_near_misses),
                   .nulls_match = option_flag(step->spec, "nulls_match", false)};
    binder->details = join;
    Scope scope = {{{"left", join->tables[LEFT]}, {"right", join->tables[RIGHT]}}, JOIN_SIDES};
    if (!join_bind_keys(binder, join, error) ||
        !sort_keys_bind_input(binder, RIGHT, "order_by", &join->order, error) ||
        !bind_condition(binder, "condition", &scope, &join->condition, error))
        return false;
    return bind_found_all(binder, error) && join_declare_ports(binder, join, error);
}

/* What a run and a key check both begin with. */
static bool match_keys(StepRun *run, Join *join, KeyMatch *match, Error *error) {
    *join = *(const Join *)run->bound->details;
    join->run = run;
    for (int side = LEFT; side < JOIN_SIDES; side++)
        join->tables[side] = run->inputs[side].table;
    if (join->condition && !(join->condition = run_expression(run, join->condition, error)))
        return false;
    return join_match_keys(join, match, error) && join_check_repeats(join, match, error);
}

static bool join_run_key_check(StepRun *run, Error *error) {
    Join join;
    KeyMatch match;
    return match_keys(run, &join, &match, error) &&
           join_report_misses(&join, &match, join_finds_any_key(&join, &match), error);
}

static bool join_run(StepRun *run, Error *error) {
    Join *join = &(Join){0};
    KeyMatch match;
    if (!match_keys(run, join, &match, error))
        return false;
    if (!join_check_guess(join, &match, error))
        return false;
    Matches matches;
    if (!join_find_matches(join, &match, &matches, error) || !join_check_matches(join, &matches, error))
        return false;
    bool has_matches;
    if (!join_fill_ports(join, &matches, &has_matches, error))
        return false;
    return join_report_misses(join, &match, has_matches, error);
}

static void join_describe(const BoundStep *bound, Buffer *out) {
    static const char *const VERBS[] = {"left joins", "joins", "right joins", "full joins", "looks up"};
    const Join *join = bound->details;
    const char *condition = option_text(bound->spec, "condition", NULL);
    buffer_format(out, "%s %s", VERBS[join->type],
                  join->key_count || condition ? "on " : "every pair of rows");
    join_describe_keys(join, out);
    if (condition)
        buffer_format(out, "%s%s", join->key_count ? " and " : "", condition);
    buffer_add_string(out, join->order.columns.count ? ", taking the first by " : "");
    describe_columns(bound, &join->order.columns, out);
}

const StepType JOIN_STEP = {
    .op = "join",
    .doc = "Matches the rows of two tables, as SQL's `JOIN … ON keys AND condition` does.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_JOINED,
    .check = join_check,
    .resolve = join_resolve,
    .bind = join_bind,
    .run = join_run,
    .check_keys = join_run_key_check,
    .describe = join_describe,
};
