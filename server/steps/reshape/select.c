/* The `select` step: picks, renames, computes and casts columns. */
#include "steps/core/port.h"
#include "table/cast.h"

#include "steps/reshape/bound.h"
#include <stdio.h>

enum { MISSING_IS_ERROR, MISSING_IS_DROPPED };
static const char *const MISSING_CHOICES[] = {"error", "drop", NULL};

static const Option ENTRY_FIELDS[] = {
    {"name", OPTION_TEXT, "The column's name in the result.", .is_required = true},
    {"value", OPTION_EXPRESSION,
     "An expression, which may call window functions; just a column renames that column. Default: the "
     "input's column called `name`."},
    {"type", OPTION_CHOICE, "Casts the value to this type. Default: the value's own.", .choices = TYPE_NAMES},
    {0},
};

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The table to take columns from.", .is_required = true},
    {"columns", OPTION_RECORD, "The result's columns, in order: each a column's name, or an object.",
     .is_list = true, .fields = ENTRY_FIELDS, .shorthand = "name"},
    {"keep_others", OPTION_BOOLEAN,
     "Appends the input's columns that are not listed, renamed or replaced, whatever they turn out to be. "
     "Default: false, or true with `drop`."},
    {"drop", OPTION_COLUMN, "Columns that `keep_others` leaves out.", .is_list = true},
    {"on_missing", OPTION_CHOICE,
     "When an entry of `columns` or `drop` names a column that the input lacks: `error` (the default), or "
     "`drop`, which leaves the entry out and warns.",
     .choices = MISSING_CHOICES},
    {0},
};

static const PortType PORTS[] = {{"result", "The same rows with the chosen columns.", true}, {0}};

enum { OPTION_SIZE = 48 };

static bool keeps_others(const json_t *spec) {
    return option_flag(spec, "keep_others", json_object_get(spec, "drop") != NULL);
}

static bool select_check(Step *step, Error *error) {
    if (keeps_others(step->spec))
        return true;
    if (json_array_size(json_object_get(step->spec, "drop"))) {
        error_set(error, ERROR_INVALID_SPEC, "\"drop\" lists exceptions to \"keep_others\", which is false");
        step_point(step, "drop", error);
        return false;
    }
    if (json_array_size(json_object_get(step->spec, "columns")))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "a select needs \"columns\", \"keep_others\" or \"drop\"");
    step_point(step, "columns", error);
    return false;
}

/* Turns the misses of one entry into a warning, if the step is told to. */
static void forgive_misses(StepBinder *binder, const char *entry) {
    Error *misses = &binder->misses;
    if (!misses->code || option_choice(binder->spec, "on_missing", MISSING_CHOICES) != MISSING_IS_DROPPED)
        return;
    task_warn(binder->task, (Warning){error_name(misses->code), *misses->hint ? misses->hint : NULL},
              "the entry \"%s\" is left out: %s", entry, misses->detail);
    error_clear(misses);
}

static bool bind_entry(StepBinder *binder, Select *select, const json_t *spec, size_t index, Error *error) {
    const Table *table = binder->inputs[0].schema;
    const char *value = option_text(spec, "value", NULL);
    Scope scope = scope_of(table);
    scope.allows_windows = true;
    Entry entry = {index, option_text(spec, "name", ""), NO_COLUMN};
    char option[OPTION_SIZE];
    snprintf(option, sizeof option, "columns/%zu%s", index, value ? "/value" : "");
    if (!value)
        entry.source = bind_column(binder, 0, entry.name, option);
    else if (!bind_expression(binder, value, option, &scope, &entry.value, error))
        return false;
    forgive_misses(binder, entry.name);
    if (entry.source == NO_COLUMN && !entry.value)
        return true;
    if (entry.value && expr_is_column(entry.value)) {
        size_t count;
        entry.source = expr_columns(entry.value, &count)->column;
        entry.value = NULL;
    }
    entry.has_type = json_object_get(spec, "type") != NULL;
    entry.type = entry.has_type ? (Type)option_choice(spec, "type", TYPE_NAMES)
                 : entry.value  ? expr_type(entry.value)
                                : table->columns[entry.source].type;
    size_t replaced = table_find(table, entry.name);
    if (replaced != NO_COLUMN)
        select->is_used[replaced] = true;
    if (entry.source != NO_COLUMN)
        select->is_used[entry.source] = true;
    select->entries[select->count++] = entry;
    return true;
}

static void bind_drops(StepBinder *binder, Select *select) {
    const json_t *names = json_object_get(binder->spec, "drop");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        char option[OPTION_SIZE];
        snprintf(option, sizeof option, "drop/%zu", i);
        size_t column = bind_column(binder, 0, name, option);
        if (column != NO_COLUMN)
            select->is_used[column] = true;
        forgive_misses(binder, name);
    }
}

static bool is_passed(const Entry *entry) {
    return !entry->value && !entry->has_type;
}

static void point_at_entry(const Step *step, const Entry *entry, Error *error) {
    char option[OPTION_SIZE];
    snprintf(option, sizeof option, "columns/%zu", entry->index);
    step_point(step, option, error);
}

static bool declare_entry(StepBinder *binder, const Entry *entry, Error *error) {
    static const size_t INPUTS[] = {0};
    BoundPort *port = binder->ports;
    InputColumn source = {0, entry->source};
    if (is_passed(entry))
        return port_pass(binder, port, source, entry->name, error);
    Column schema =
        entry->value ? expr_schema(entry->value) : binder->inputs[0].schema->columns[entry->source];
    if (entry->has_type)
        schema = column_schema_as(&schema, entry->type);
    if (!port_declare(binder, port, entry->name, schema, entry->value ? "computed" : "cast", error))
        return false;
    size_t key_count = 0;
    const ColumnUse *keys = entry->value ? expr_window_columns(entry->value, &key_count) : NULL;
    for (size_t i = 0; i < key_count; i++)
        if (!trace_column(binder, &port_last(port)->influences, (InputColumn){0, keys[i].column}, error))
            return false;
    return trace_column(binder, &port_last(port)->origins, source, error) &&
           trace_expression(binder, &port_last(port)->origins, entry->value, INPUTS, error);
}

/* The database's keys still hold if no column's name has come to mean other values. */
static bool keeps_catalog(const Select *select, const Table *table) {
    for (size_t i = 0; i < select->count; i++) {
        size_t namesake = table_find(table, select->entries[i].name);
        if (namesake != NO_COLUMN && namesake != select->entries[i].source)
            return false;
    }
    return true;
}

static bool declare_columns(StepBinder *binder, const Select *select, Error *error) {
    const Table *table = binder->inputs[0].schema;
    Table *result = &binder->ports->schema;
    for (size_t i = 0; i < select->count; i++) {
        if (!declare_entry(binder, &select->entries[i], error)) {
            point_at_entry(binder->step, &select->entries[i], error);
            return false;
        }
    }
    for (size_t i = 0; keeps_others(binder->spec) && i < table->column_count; i++) {
        if (!select->is_used[i] && !port_pass(binder, binder->ports, (InputColumn){0, i}, NULL, error))
            return false;
    }
    if (result->column_count == 0) {
        error_set(error, ERROR_INVALID_SPEC, "the select leaves no column");
        step_point(binder->step, "columns", error);
        return false;
    }
    result->name = table->name;
    result->catalog = keeps_catalog(select, table) ? table->catalog : NULL;
    return true;
}

static bool select_bind(StepBinder *binder, Error *error) {
    const json_t *columns = json_object_get(binder->spec, "columns");
    Select *select = NEW(binder->arena, Select, 1, error);
    binder->details = select;
    if (!select || !(select->entries = NEW(binder->arena, Entry, json_array_size(columns), error)) ||
        !(select->is_used = NEW(binder->arena, bool, binder->inputs[0].schema->column_count, error)))
        return false;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        if (!bind_entry(binder, select, json_array_get(columns, i), i, error))
            return false;
    }
    bind_drops(binder, select);
    bool drops_some = json_array_size(json_object_get(binder->spec, "drop")) > 0;
    binder->passes = !keeps_others(binder->spec) ? PASSES_LISTED
                     : drops_some                ? PASSES_ALL_EXCEPT
                                                 : PASSES_ALL;
    return bind_found_all(binder, error) && declare_columns(binder, select, error);
}

static bool compute_entry(StepRun *run, WindowRows *rows, const Entry *entry, Column *out, Error *error) {
    const Table *table = run->inputs[0].table;
    Column column;
    if (entry->value) {
        if (!expr_evaluate_windowed(entry->value, rows, run->arena, &column, error))
            return false;
        column.name = entry->name;
    } else {
        column = table->columns[entry->source];
    }
    if (entry->has_type && !column_cast(run->task, run->arena, table, &column, entry->type, &column, error))
        return false;
    *out = column;
    out->name = entry->name;
    return true;
}

static bool select_run(StepRun *run, Error *error) {
    const Select *select = run->bound->details;
    WindowRows *rows = window_rows_start(run->task, run->scratch, run->inputs[0].table, error);
    if (!rows)
        return false;
    for (size_t i = 0; i < select->count; i++) {
        const Entry *entry = &select->entries[i];
        if (!is_passed(entry) &&
            !compute_entry(run, rows, entry, &run->ports->rows.table.columns[i], error)) {
            point_at_entry(run->step, entry, error);
            return false;
        }
    }
    return port_fill(run, run->ports, 0, NULL, run->inputs[0].table->row_count, error);
}

static void select_describe(const BoundStep *bound, Buffer *out) {
    const Select *select = bound->details;
    size_t count = bound->ports->schema.column_count, computed = 0;
    buffer_format(out, "selects %zu column%s", count, count == 1 ? "" : "s");
    for (size_t i = 0; i < select->count; i++) {
        if (select->entries[i].value)
            buffer_format(out, "%s%s", computed++ ? ", " : "; computes ", select->entries[i].name);
    }
}

const StepType SELECT_STEP = {
    .op = "select",
    .doc = "Picks, orders, renames, computes and casts columns. Every expression reads the input's columns.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = select_check,
    .bind = select_bind,
    .run = select_run,
    .describe = select_describe,
};
