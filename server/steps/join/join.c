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
     "`condition`, "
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

static bool join_bind(Step *step, Error *error) {
    Join *join = step->state = NEW(step->arena, Join, 1, error);
    if (!join)
        return false;
    bool tolerates_near_misses = !step->feeds_result || step->ports[PORT_LEFT_UNMATCHED].is_wanted;
    *join = (Join){.step = step,
                   .tables = {step->inputs[LEFT].table, step->inputs[RIGHT].table},
                   .type = (JoinType)option_choice(step->spec, "type", TYPES),
                   .expectation = (Expectation)choice_or(step, "expect", EXPECTATIONS, EXPECT_NOTHING),
                   .pick = (LookupPick)choice_or(step, "pick", PICKS, PICK_IF_EQUAL),
                   .refuses_near_misses =
                       !choice_or(step, "on_near_miss", NEAR_MISS_ACTIONS, tolerates_near_misses),
                   .nulls_match = option_flag(step->spec, "nulls_match", false)};
    Scope scope = {{{"left", join->tables[LEFT]}, {"right", join->tables[RIGHT]}}, JOIN_SIDES};
    bool has_keys = json_object_get(step->spec, "keys") != NULL;
    if (!join_bind_keys(join, error) || !step_condition(step, "condition", &scope, &join->condition, error) ||
        !step_columns_found(step, error))
        return false;
    if (has_keys)
        json_object_set_new(step->summary, "keys_from", json_string("given"));
    return (has_keys || join_guess_keys(join, error)) && join_declare_ports(join, error);
}

static bool join_run(Step *step, Error *error) {
    const Join *join = step->state;
    KeyMatch match;
    if (!join_match_keys(join, &match, error) || !join_check_repeats(join, &match, error))
        return false;
    if (step->checks_keys) {
        step->ends_plan = true;
        return join_report_misses(join, &match, join_finds_any_key(join, &match), error);
    }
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

static void join_describe(const Step *step, Buffer *out) {
    static const char *const VERBS[] = {"left joins", "joins", "right joins", "full joins", "looks up"};
    const Join *join = step->state;
    const char *condition = option_text(step->spec, "condition", NULL);
    buffer_format(out, "%s %s", VERBS[join->type],
                  join->key_count || condition ? "on " : "every pair of rows");
    join_describe_keys(join, out);
    if (condition)
        buffer_format(out, "%s%s", join->key_count ? " and " : "", condition);
}

const StepType JOIN_STEP = {
    .op = "join",
    .doc = "Matches the rows of two tables, as SQL's `JOIN … ON keys AND condition` does.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = join_check,
    .bind = join_bind,
    .run = join_run,
    .describe = join_describe,
};
