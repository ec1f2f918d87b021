/* A preview runs the same code as a job's `read`, so it shows just what a job would get. */
#include "steps/read/preview.h"

#include "steps/read/file_options.h"
#include "steps/read/load.h"

const Option *const PREVIEW_OPTIONS = READ_OPTIONS + SOURCE_OPTION_COUNT;

static json_t *describe_options(const Reading *reading, const json_t *given) {
    json_t *options = file_options_to_json(&reading->options);
    json_object_update(options, (json_t *)given);
    if (json_is_true(json_object_get(given, "indent")))
        json_object_set_new(options, "indent",
                            reading->options.indent ? json_string(reading->options.indent) : json_false());
    return options;
}

static json_t *list_sheets(const Reading *reading) {
    json_t *sheets = json_array();
    for (size_t i = 0; i < reading->sheet_count; i++)
        json_array_append_new(sheets, json_from_text(text_of(reading->sheets[i])));
    return sheets;
}

static bool hand_over_file(void *file, const char *id, Arena *arena, File *out, Error *error) {
    (void)id, (void)arena, (void)error;
    *out = *(File *)file;
    return true;
}

static json_t *describe_run(const StepRun *run, const json_t *options, size_t most_rows, Error *error) {
    const Reading *reading = &((const LoadedSource *)run->state)->reading;
    const Table *table = &run->ports[0].rows.table;
    json_t *rows = table_rows_json(run->arena, table, most_rows, error);
    if (!rows)
        return NULL;
    return json_pack("{s:o, s:o, s:o, s:o, s:I, s:O}", "sheets", list_sheets(reading), "read",
                     describe_options(reading, options), "columns", table_columns_json(table), "rows", rows,
                     "row_count", (json_int_t)table->row_count, "warnings", run->task->warnings);
}

json_t *read_preview(Task *task, Arena *arena, File *file, const json_t *options, size_t most_rows,
                     Error *error) {
    const char *culprit;
    if (!read_options_check(options, &culprit, error))
        return NULL;
    json_t *spec = json_copy((json_t *)options);
    json_object_set_new(spec, "upload", json_string(""));
    PortUse port = {READ_STEP.ports, .is_wanted = true};
    Step step = {.type = &READ_STEP, .spec = spec, .ports = &port, .port_count = 1};
    Sources sources = {.context = file, .read_upload = hand_over_file};
    StepRun run;
    const BoundStep *bound;
    StepContext context = {task, arena, &sources, &run, &bound};
    json_t *preview = step_run(&step, &context, READ_STEP.run, error)
                          ? describe_run(&run, options, most_rows, error)
                          : NULL;
    step_run_free(&run);
    json_decref(spec);
    error->pointer[0] = '\0'; /* there is no spec to point into */
    for (size_t i = 0; i < error->item_count; i++)
        error->items[i].pointer[0] = '\0';
    return preview;
}
