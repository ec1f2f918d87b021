#include "steps/read/specimen.h"

void read_seek_indent(json_t *options) {
    if (!json_object_get(options, "upload") || json_object_get(options, "indent") ||
        json_object_get(options, "columns"))
        return;
    json_object_set_new(options, "indent", json_true());
}

Specimen read_specimen(const StepRun *run) {
    const Table *table = &run->ports[0].rows.table;
    const char *indented = json_object_get(run->spec, "columns") ? NULL : json_string_at(run->spec, "indent");
    return (Specimen){run->task, table, .is_file = json_object_get(run->spec, "upload") != NULL,
                      .indented = indented && table_find(table, indented) != NO_COLUMN ? indented : NULL};
}
