/* `read`: a table from a file, PostgreSQL, an earlier job or the spec itself. A file's columns are known only
 * once it is read, so `resolve` reads it. A database's table is just described then, and `run` fetches the
 * columns and rows that the bound step needs. */
#include "steps/core/port.h"
#include "steps/read/file_options.h"
#include "steps/read/load.h"

#include <stdio.h>

static bool refuse(const Step *step, const char *option, const char *hint, Error *error) {
    error_hint(error, "%s", hint);
    step_point(step, option, error);
    return false;
}

static bool check_source(const Step *step, Error *error) {
    static const char *const SOURCES[] = {"upload", "file", "table", "rows", "job"};
    const char *hint = "Give one of \"upload\", \"file\", \"table\", \"rows\" and \"job\".";
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        if (!json_object_get(step->spec, SOURCES[i]))
            continue;
        if (found) {
            error_set(error, ERROR_INVALID_SPEC, "a step cannot read both \"%s\" and \"%s\"", found,
                      SOURCES[i]);
            return refuse(step, SOURCES[i], hint, error);
        }
        found = SOURCES[i];
    }
    if (!found)
        error_set(error, ERROR_INVALID_SPEC, "the step does not say what to read");
    return found || refuse(step, NULL, hint, error);
}

static bool check_companions(const Step *step, Error *error) {
    static const char *const PAIRS[][2] = {{"connection", "table"}, {"output", "job"}, {"job", "output"}};
    const json_t *spec = step->spec;
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        if (json_object_get(spec, PAIRS[i][0]) && !json_object_get(spec, PAIRS[i][1])) {
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" needs \"%s\"", PAIRS[i][0], PAIRS[i][1]);
            return refuse(step, PAIRS[i][0], options_find(READ_OPTIONS, PAIRS[i][1])->doc, error);
        }
    bool reads_file = json_object_get(spec, "upload") || json_object_get(spec, "file");
    for (const Option *option = FILE_OPTIONS; !reads_file && option->name; option++)
        if (json_object_get(spec, option->name)) {
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" is for files, and the step reads none",
                      option->name);
            return refuse(step, option->name, "Leave it out.", error);
        }
    return true;
}

static bool check_rows(const Step *step, Error *error) {
    const json_t *rows = json_object_get(step->spec, "rows");
    bool ok = !rows || json_is_array(rows);
    for (size_t i = 0; ok && i < json_array_size(rows); i++)
        ok = json_is_object(json_array_get(rows, i)) && !json_is_exact(json_array_get(rows, i));
    if (!ok)
        error_set(error, ERROR_INVALID_SPEC, "\"rows\" must be a list of objects");
    return ok ||
           refuse(step, "rows", "Write it as [{\"id\": \"A\"}, {\"id\": \"B\", \"parent\": \"A\"}].", error);
}

static bool read_check(Step *step, Error *error) {
    if (!check_source(step, error) || !check_companions(step, error) || !check_rows(step, error))
        return false;
    const char *culprit;
    if (read_options_check(step->spec, &culprit, error))
        return true;
    step_point(step, culprit, error);
    return false;
}

static bool bind_kept(StepBinder *binder, BoundRead *read, Error *error) {
    const json_t *listed = json_object_get(binder->spec, "columns");
    read->kept_count = listed ? json_array_size(listed) : read->typed.column_count;
    read->kept = NEW(binder->arena, size_t, read->kept_count, error);
    for (size_t i = 0; read->kept && i < read->kept_count; i++) {
        char option[32];
        snprintf(option, sizeof option, "columns/%zu", i);
        read->kept[i] =
            listed ? bind_column(binder, NO_COLUMN, json_string_value(json_array_get(listed, i)), option) : i;
    }
    binder->passes = listed ? PASSES_LISTED : PASSES_ALL;
    return read->kept != NULL;
}

static bool bind_types(StepBinder *binder, BoundRead *read, Error *error) {
    read->is_declared = NEW(binder->arena, bool, read->typed.column_count, error);
    if (!read->is_declared)
        return false;
    const char *name;
    json_t *type;
    json_object_foreach (json_object_get(binder->spec, "types"), name, type) {
        size_t column = bind_column(binder, NO_COLUMN, name, "types");
        if (column != NO_COLUMN) {
            read->is_declared[column] = true;
            type_from_name(json_string_value(type), &read->typed.columns[column].type);
            read->typed.columns[column].ambiguity = (Ambiguity){0};
        }
        if (!task_check(binder->task, error))
            return false;
    }
    return true;
}

static bool declare_result(StepBinder *binder, const BoundRead *read, Error *error) {
    BoundPort *port = binder->ports;
    Column *columns = NULL;
    for (size_t i = 0; i < read->kept_count; i++) {
        const Column *column = &read->typed.columns[read->kept[i]];
        if (!port_add(binder, port, column->name, column->type, "read", error))
            return false;
        columns = port->schema.columns;
        columns[i] = *column;
    }
    port->schema = read->typed;
    port->schema.columns = columns;
    port->schema.column_count = read->kept_count;
    size_t count = 0;
    const ColumnUse *uses = read->where ? expr_columns(read->where, &count) : NULL;
    for (size_t use = 0; use < count; use++)
        if (!trace_column(binder, &port->influences, (InputColumn){NO_COLUMN, uses[use].column}, error))
            return false;
    return true;
}

static bool read_bind(StepBinder *binder, Error *error) {
    BoundRead *read = NEW(binder->arena, BoundRead, 1, error);
    binder->details = read;
    if (!read || !schema_of(binder->arena, &binder->source->schema, &read->typed, error))
        return false;
    if (!bind_kept(binder, read, error) || !bind_types(binder, read, error))
        return false;
    const json_t *filled = json_object_get(binder->spec, "fill_down");
    for (size_t i = 0; i < json_array_size(filled); i++)
        (void)bind_column(binder, NO_COLUMN, json_string_value(json_array_get(filled, i)), "fill_down");
    Scope scope = scope_of(&read->typed);
    return bind_condition(binder, "where", &scope, &read->where, error) && bind_found_all(binder, error) &&
           declare_result(binder, read, error);
}

/* Only its rows tell whether a database's column stayed text over a value such as NaN. The condition may then
 * be refused, so it is bound once more. */
static const Expr *bind_where_to_rows(StepRun *run, const Table *source, Error *error) {
    Scope scope = scope_of(source);
    scope.parameters = run->step->parameters;
    Expr *where = expr_parse(run->scratch, json_string_at(run->spec, "where"), error);
    if (where && expr_bind(where, run->task, run->scratch, &scope, error))
        return where;
    step_point(run->step, "where", error);
    return NULL;
}

/* A file's rows are there before the step is bound, so a text column that `where` uses as a number can be
 * refused with the cell that is none. Binding reports all other faults. */
static bool read_resolve(StepRun *run, Error *error) {
    if (!load_source(run, error))
        return false;
    const LoadedSource *loaded = run->state;
    Error fault = {0};
    if (loaded->source.table || loaded->source.job || !json_object_get(run->spec, "where") ||
        bind_where_to_rows(run, &loaded->table, &fault) || fault.code == ERROR_UNKNOWN_COLUMN)
        return true;
    *error = fault;
    return false;
}

static bool keep_passing_rows(StepRun *run, const Table *source, Table *out, Error *error) {
    const Expr *where = bind_where_to_rows(run, source, error);
    bool *holds = where ? NEW(run->scratch, bool, source->row_count, error) : NULL;
    if (!holds || !expr_test(where, run->task, &(Frame){.count = source->row_count}, holds, error))
        return false;
    size_t count = 0;
    for (size_t row = 0; row < source->row_count; row++)
        count += holds[row];
    if (count == source->row_count)
        return true;
    uint32_t *rows = NEW(run->arena, uint32_t, count, error);
    for (size_t row = 0, next = 0; rows && row < source->row_count; row++)
        if (holds[row])
            rows[next++] = (uint32_t)row;
    Table all = *out;
    return rows && table_select(run->arena, &all, rows, count, out, error);
}

static bool read_run(StepRun *run, Error *error) {
    const BoundRead *read = run->bound->details;
    const Table *source = load_rows(run, error);
    if (!source)
        return false;
    Table *result = &run->ports[0].rows.table;
    for (size_t i = 0; i < read->kept_count; i++)
        result->columns[i] = source->columns[read->kept[i]];
    result->row_count = source->row_count;
    result->origins = source->origins;
    json_set_string(run->summary, "file", run->source->file);
    json_set_string(run->summary, "sheet", run->source->sheet);
    return !read->where || keep_passing_rows(run, source, result, error);
}

static void read_describe(const BoundStep *bound, Buffer *out) {
    const StepSource *source = bound->source;
    if (source->table)
        buffer_format(out, "reads %s on %s", source->table, source->connection);
    else if (source->job)
        buffer_format(out, "reads output %s of job %s", source->output, source->job);
    else if (json_object_get(bound->spec, "upload"))
        buffer_format(out, "reads %s", source->file ? source->file : "an upload");
    else
        buffer_add_string(out, "reads rows from the spec");
    if (source->sheet)
        buffer_format(out, ", sheet %s", source->sheet);
    if (json_object_get(bound->spec, "where"))
        buffer_format(out, " where %s", json_string_at(bound->spec, "where"));
}

const StepType READ_STEP = {
    .op = "read",
    .doc = "Reads a table from a file, from PostgreSQL, from an earlier job or from the spec itself.",
    .options = READ_OPTIONS,
    .ports = (const PortType[]){{"result", "The rows that were read.", true}, {0}},
    .check = read_check,
    .resolve = read_resolve,
    .bind = read_bind,
    .run = read_run,
    .describe = read_describe,
};
