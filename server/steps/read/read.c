/* `read`: a table from a file, PostgreSQL, an earlier job or the spec itself. A source's columns are known
 * only once it is read, so `bind` reads it. */
#include "steps/core/port.h"
#include "steps/read/file_options.h"
#include "steps/read/load.h"

static bool refuse(Step *step, const char *option, const char *hint, Error *error) {
    error_hint(error, "%s", hint);
    step_point(step, option, error);
    return false;
}

static bool check_source(Step *step, Error *error) {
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

static bool check_companions(Step *step, Error *error) {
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

static bool check_rows(Step *step, Error *error) {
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

static bool trace_where(Step *step, const Loaded *loaded, Port *port, Error *error) {
    size_t count = 0;
    const ColumnUse *uses = loaded->where ? expr_columns(loaded->where, &count) : NULL;
    for (size_t use = 0; use < count; use++)
        if (!trace_column(step, &port->influences, (InputColumn){NO_COLUMN, uses[use].column}, error))
            return false;
    return true;
}

static bool read_bind(Step *step, Error *error) {
    Loaded *loaded = step->state = NEW(step->arena, Loaded, 1, error);
    if (!loaded || !load_source(step, loaded, error))
        return false;
    Port *port = &step->ports[0];
    for (size_t i = 0; i < loaded->kept_count; i++) {
        const Column *column = &loaded->table.columns[loaded->kept[i]];
        if (!port_add(step, port, column->name, column->type, "read", error))
            return false;
    }
    step->passes = json_object_get(step->spec, "columns") ? PASSES_LISTED : PASSES_ALL;
    step->source = &loaded->table;
    return trace_where(step, loaded, port, error);
}

static bool read_run(Step *step, Error *error) {
    return select_loaded(step, step->state, &step->ports[0].rows.table, error);
}

static void read_describe(const Step *step, Buffer *out) {
    const json_t *spec = step->spec;
    const Reading *reading = &((const Loaded *)step->state)->reading;
    if (json_object_get(spec, "table"))
        buffer_format(out, "reads %s on %s", json_string_at(spec, "table"),
                      option_text(spec, "connection", "default"));
    else if (json_object_get(spec, "job"))
        buffer_format(out, "reads output %s of job %s", json_string_at(spec, "output"),
                      json_string_at(spec, "job"));
    else if (json_object_get(spec, "rows"))
        buffer_add_string(out, "reads rows from the spec");
    else
        buffer_format(out, "reads %s", reading->file ? reading->file : "an upload");
    if (reading->sheet_count)
        buffer_format(out, ", sheet %s", reading->options.sheet);
    if (json_object_get(spec, "where"))
        buffer_format(out, " where %s", json_string_at(spec, "where"));
}

const StepType READ_STEP = {
    .op = "read",
    .doc = "Reads a table from a file, from PostgreSQL, from an earlier job or from the spec itself.",
    .options = READ_OPTIONS,
    .ports = (const PortType[]){{"result", "The rows that were read.", true}, {0}},
    .check = read_check,
    .bind = read_bind,
    .run = read_run,
    .describe = read_describe,
};
