/* The `check` step: holds every row to some rules, and lists the rows that break them. */
#include "steps/core/passing.h"

#include "steps/rows/check.h"
#include <inttypes.h>
#include <stdio.h>

enum { LEVEL_ERROR, LEVEL_WARN };
static const char *const LEVELS[] = {"error", "warn", NULL};

static const Option RULE_FIELDS[] = {
    {"name", OPTION_TEXT, "What messages and `failures` call the rule.", .is_required = true},
    {"condition", OPTION_EXPRESSION, "Must be true on every row. False and null break the rule.",
     .is_required = true},
    {"level", OPTION_CHOICE, "Whether a broken rule fails the job (`error`, the default) or only warns.",
     .choices = LEVELS},
    {0},
};

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to check.", .is_required = true},
    {"rules", OPTION_RECORD, "What must hold.", .is_required = true, .is_list = true, .fields = RULE_FIELDS},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The input, unchanged.", true},
    {"failures", "For each rule, the rows that break it: `rule`, `source`, `row`, then the input's columns.",
     true, PORT_OF_FAILURES},
    {0},
};

enum { COLUMN_RULE, COLUMN_SOURCE, COLUMN_ROW };
enum { ROWS_SHOWN = 5, VALUES_SHOWN = 3, VALUE_BYTES_SHOWN = 40, OPTION_SIZE = 48 };

/* The state of a run. */
typedef struct {
    uint32_t *rows; /* those that break the first rule, then the second, and so on */
    size_t count;
    size_t capacity;
    size_t *counts; /* by rule */
    Error verdict;  /* the broken rules that fail the job */
} Failures;

static void point_at_rule(const Step *step, size_t index, const char *field, Error *error) {
    char option[OPTION_SIZE];
    snprintf(option, sizeof option, "rules/%zu%s", index, field);
    step_point(step, option, error);
}

static bool check_rule_names(Step *step, Error *error) {
    const json_t *rules = json_object_get(step->spec, "rules");
    if (json_array_size(rules) == 0) {
        error_set(error, ERROR_INVALID_SPEC, "a check needs at least one rule");
        step_point(step, "rules", error);
        return false;
    }
    json_t *seen = json_object();
    size_t index = 0;
    for (; index < json_array_size(rules); index++) {
        const char *name = json_string_at(json_array_get(rules, index), "name");
        if (json_object_get(seen, name)) {
            error_set(error, ERROR_INVALID_SPEC, "two rules are called \"%.*s\"", TEXT_ARG(text_of(name)));
            point_at_rule(step, index, "/name", error);
            break;
        }
        json_object_set(seen, name, json_true());
    }
    json_decref(seen);
    /* A failed job serves its failures, whether or not the spec reads them. */
    step->ports[PORT_RESULT].is_wanted = step->ports[PORT_FAILURES].is_wanted = true;
    return index == json_array_size(rules);
}

static bool declare_failures(StepBinder *binder, const Rules *rules, Error *error) {
    static const size_t INPUTS[] = {0};
    const Table *schema = binder->inputs[0].schema;
    BoundPort *port = &binder->ports[PORT_FAILURES];
    if (!port_add(binder, port, "rule", TYPE_TEXT, "reported", error) ||
        !port_add(binder, port, "source", TYPE_TEXT, "reported", error) ||
        !port_add(binder, port, "row", TYPE_INTEGER, "reported", error))
        return false;
    for (size_t i = 0; i < schema->column_count; i++) {
        const char *name = port_free_name(binder, port, schema->columns[i].name, "input_", error);
        if (!name || !port_pass(binder, port, (InputColumn){0, i}, name, error))
            return false;
    }
    for (size_t i = 0; i < rules->count; i++)
        if (!trace_expression(binder, &port->influences, rules->items[i].condition, INPUTS, error))
            return false;
    return true;
}

static bool check_bind(StepBinder *binder, Error *error) {
    const json_t *list = json_object_get(binder->spec, "rules");
    Scope scope = scope_of(binder->inputs[0].schema);
    Rules *rules = NEW(binder->arena, Rules, 1, error);
    binder->details = rules;
    if (!rules || !(rules->items = NEW(binder->arena, Rule, json_array_size(list), error)))
        return false;
    for (; rules->count < json_array_size(list); rules->count++) {
        const json_t *entry = json_array_get(list, rules->count);
        Rule *rule = &rules->items[rules->count];
        rule->name = json_string_at(entry, "name");
        rule->only_warns = option_choice(entry, "level", LEVELS) == LEVEL_WARN;
        char option[OPTION_SIZE];
        snprintf(option, sizeof option, "rules/%zu/condition", rules->count);
        if (!bind_expression(binder, json_string_at(entry, "condition"), option, &scope, &rule->condition,
                             error) ||
            !bind_expect_boolean(binder, rule->condition, option, error))
            return false;
    }
    return bind_found_all(binder, error) && port_pass_all(binder, &binder->ports[PORT_RESULT], 0, error) &&
           declare_failures(binder, rules, error);
}

/* Such as: row 3 (owner is null). */
static void word_first_row(const StepRun *run, const Rule *rule, size_t row, Buffer *out) {
    const Table *table = run->inputs[0].table;
    size_t count;
    const ColumnUse *uses = expr_columns(rule->condition, &count);
    buffer_format(out, "row %" PRIu64, table_row_number(run->task, table, row));
    for (size_t i = 0; i < count && i < VALUES_SHOWN; i++) {
        const Column *column = &table->columns[uses[i].column];
        char scratch[VALUE_TEXT_SIZE];
        buffer_format(out, "%s%s is ", i ? ", " : " (", column->name);
        if (column_is_null(column, row))
            buffer_add_string(out, "null");
        else
            buffer_format(out, "\"%.*s\"",
                          TEXT_ARG(text_clip(column_spelling(column, row, scratch), VALUE_BYTES_SHOWN)));
    }
    buffer_add_string(out, count ? ")" : "");
}

void check_report_broken(const StepRun *run, size_t index, const char *detail, Location location,
                         Error *verdict) {
    static const char HINT[] = "The step's port \"failures\" lists the rows.";
    if (((const Rules *)run->bound->details)->items[index].only_warns) {
        task_warn(run->task, (Warning){error_name(ERROR_CHECK_FAILED), HINT, location}, "%s", detail);
        return;
    }
    Error fault = {0};
    error_set(&fault, ERROR_CHECK_FAILED, "%s", detail);
    error_hint(&fault, "Unless it is a dry run, the job's \"outputs\" have the rows, though it failed.");
    error_locate(&fault, location);
    point_at_rule(run->step, index, "", &fault);
    error_gather(verdict, &fault);
}

/* `holds` is by row. */
static bool report_rule(StepRun *run, size_t index, const bool *holds, size_t broken, Error *error) {
    const Rule *rule = &((const Rules *)run->bound->details)->items[index];
    const Table *table = run->inputs[0].table;
    size_t first = (size_t)((const bool *)memchr(holds, false, table->row_count) - holds);
    Buffer detail = buffer_make(run->scratch);
    buffer_format(&detail, "the rule \"%.*s\" is broken by %zu of %zu rows: ", TEXT_ARG(text_of(rule->name)),
                  broken, table->row_count);
    word_first_row(run, rule, first, &detail);
    for (size_t row = first + 1, shown = 1; shown < broken && shown < ROWS_SHOWN; row++) {
        if (!holds[row])
            buffer_format(&detail, ", row %" PRIu64, table_row_number(run->task, table, row));
        shown += !holds[row];
    }
    if (broken > ROWS_SHOWN)
        buffer_format(&detail, " and %zu more", broken - ROWS_SHOWN);
    check_report_broken(run, index, buffer_string(&detail),
                        task_locate(run->task, table_origin(table, first), NULL),
                        &((Failures *)run->state)->verdict);
    return buffer_check(&detail, error);
}

/* The list stops at the job's limit on rows, which must not hide the rule that is broken. */
static bool list_failures(StepRun *run, size_t index, const bool *holds, size_t broken, Error *error) {
    Failures *failures = run->state;
    uint64_t limit = run->task->limits.rows;
    size_t room = (limit && limit < NO_ROW ? limit : NO_ROW - 1) - failures->count;
    failures->counts[index] = broken < room ? broken : room;
    size_t end = failures->count + failures->counts[index];
    if (!RESERVE(run->arena, failures->rows, failures->capacity, end, error))
        return false;
    for (uint32_t row = 0; failures->count < end; row++) {
        failures->rows[failures->count] = row;
        failures->count += !holds[row];
    }
    return true;
}

static bool fill_failures(StepRun *run, Error *error) {
    const Rules *rules = run->bound->details;
    const Failures *failures = run->state;
    Port *port = &run->ports[PORT_FAILURES];
    Column *columns = port->rows.table.columns;
    for (size_t i = 0; i < FAILURE_COLUMN_COUNT; i++)
        if (!column_allocate(run->arena, &columns[i], failures->count, error))
            return false;
    for (size_t rule = 0, at = 0; rule < rules->count; rule++) {
        Value name = {TYPE_TEXT, .text = text_of(rules->items[rule].name)};
        for (size_t end = at + failures->counts[rule]; at < end; at++) {
            RowOrigin origin = table_origin(run->inputs[0].table, failures->rows[at]);
            Text source = text_of(task_source(run->task, origin).step);
            column_set(&columns[COLUMN_RULE], at, name);
            column_set(&columns[COLUMN_SOURCE], at, (Value){TYPE_TEXT, !origin, .text = source});
            column_set(&columns[COLUMN_ROW], at,
                       (Value){TYPE_INTEGER, !origin, .integer = origin_row(origin)});
            if (!task_tick(run->task, at, error))
                return false;
        }
    }
    return port_fill(run, port, 0, failures->rows, failures->count, error);
}

static bool check_run(StepRun *run, Error *error) {
    const Rules *rules = run->bound->details;
    Frame frame = {.count = run->inputs[0].table->row_count};
    Failures *failures = run->state = NEW(run->arena, Failures, 1, error);
    bool *holds = failures ? NEW(run->scratch, bool, frame.count, error) : NULL;
    if (!holds || !(failures->counts = NEW(run->arena, size_t, rules->count, error)))
        return false;
    json_object_set_new(run->summary, "failures", json_object());
    uint64_t total = 0;
    for (size_t i = 0; i < rules->count; i++) {
        const Expr *condition = run_expression(run, rules->items[i].condition, error);
        if (!condition || !expr_test(condition, run->task, &frame, holds, error)) {
            point_at_rule(run->step, i, "/condition", error);
            return false;
        }
        size_t broken = 0;
        for (size_t row = 0; row < frame.count; row++)
            broken += !holds[row];
        total += broken;
        json_object_set_new(json_object_get(run->summary, "failures"), rules->items[i].name,
                            json_integer((json_int_t)broken));
        if ((broken && !report_rule(run, i, holds, broken, error)) ||
            !list_failures(run, i, holds, broken, error))
            return false;
    }
    if (!failures->verdict.code && !allow_table_rows(run, total, "the failures", error))
        return false;
    return fill_failures(run, error) && port_fill(run, &run->ports[PORT_RESULT], 0, NULL, frame.count, error);
}

static bool check_judge(const StepRun *run, Error *error) {
    const Failures *failures = run->state;
    if (failures->verdict.code)
        *error = failures->verdict;
    return !failures->verdict.code;
}

static void check_describe(const BoundStep *bound, Buffer *out) {
    const Rules *rules = bound->details;
    for (size_t i = 0; i < rules->count; i++)
        buffer_format(out, "%s%s", i ? ", " : "checks ", rules->items[i].name);
}

const StepType CHECK_STEP = {
    .op = "check",
    .doc = "Holds every row to rules. A broken one fails the job before any target is written, or warns.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = check_rule_names,
    .bind = check_bind,
    .run = check_run,
    .judge = check_judge,
    .describe = check_describe,
};
