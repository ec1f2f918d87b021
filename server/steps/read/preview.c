/* A preview runs the same code as a job's `read`, so it shows just what a job would get. */
#include "steps/read/preview.h"

#include "shapes/guess/guess.h"
#include "steps/read/file_options.h"
#include "steps/read/load.h"
#include "steps/read/specimen.h"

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

static json_t *list_readings(const Specimen *specimen, Error *error) {
    Wishes wishes = no_wishes();
    wishes.wants_all = true;
    Readings readings;
    json_t *list = guess_readings(specimen, &wishes, &readings, error) ? readings_to_json(&readings) : NULL;
    readings_free(&readings);
    return list;
}

static json_t *describe_run(const StepRun *run, const json_t *options, size_t most_rows, Error *error) {
    const Reading *reading = &((const LoadedSource *)run->state)->reading;
    Specimen specimen = read_specimen(run);
    json_t *used = describe_options(reading, options);
    /* Indentation that was not asked for is measured just for the readings. */
    Table table = *specimen.table;
    if (!json_object_get(options, "indent")) {
        table.column_count -= specimen.indented != NULL;
        json_object_del(used, "indent");
    }
    json_t *rows = table_rows_json(run->arena, &table, most_rows, error);
    json_t *readings = rows ? list_readings(&specimen, error) : NULL;
    return json_pack("{s:o, s:o, s:o, s:o, s:I, s:o, s:O}", "sheets", list_sheets(reading), "read", used,
                     "columns", table_columns_json(&table), "rows", rows, "row_count",
                     (json_int_t)table.row_count, "readings", readings, "warnings", run->task->warnings);
}

json_t *read_preview(Task *task, Arena *arena, File *file, const json_t *options, size_t most_rows,
                     Error *error) {
    const char *culprit;
    if (!read_options_check(options, &culprit, error))
        return NULL;
    json_t *spec = json_copy((json_t *)options);
    json_object_set_new(spec, "upload", json_string(""));
    read_seek_indent(spec);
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
