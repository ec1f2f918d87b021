/* A job as an OpenLineage run event, with the columnLineage facet on each output. */
#include "base/json.h"
#include "lineage/tracer.h"

#define PRODUCER "\"urn:espalier:" ESPALIER_VERSION "\""
#define SPEC "https://openlineage.io/spec/"
#define FACET(version, name) \
    "{\"_producer\":" PRODUCER ",\"_schemaURL\":\"" SPEC "facets/" version "/" name ".json#/$defs/" name "\""

typedef struct {
    const char *space;
    const char *name;
} Dataset;

typedef struct {
    Lineage *lineage;
    const char *job;
    const json_t *outputs; /* the job's */
    const json_t *databases;
    Dataset *datasets; /* by a tool's order */
    Tracer tracer;
    Buffer *out;
} Event;

/* OpenLineage's convention is postgres://HOST:PORT and DATABASE.SCHEMA.TABLE. The table is the one that the
 * job found, however its spec spelled it, so that one job's target and another's source are the same. */
static Dataset name_table(const Event *event, const Tool *tool, const json_t *place) {
    const json_t *published = json_object_get(json_object_get(event->outputs, tool->name), "published");
    const char *table = tool->result ? json_string_at(published, "table") : json_string_at(place, "relation");
    const char *connection = json_string_at(place, "connection");
    table = table ? table : json_string_at(place, "table");
    connection = connection ? connection : "default";
    const json_t *database = json_object_get(event->databases, connection);
    if (!database)
        return (Dataset){lineage_format(event->lineage, "postgres://%s", connection), table};
    /* A Trino's tables have their catalog in their names already. */
    if (json_string_at(database, "trino"))
        return (Dataset){lineage_format(event->lineage, "trino://%s", json_string_at(database, "trino")),
                         table};
    return (Dataset){lineage_format(event->lineage, "postgres://%s", json_string_at(database, "server")),
                     lineage_format(event->lineage, "%s.%s", json_string_at(database, "database"), table)};
}

static Dataset name_dataset(const Event *event, const Tool *tool) {
    Lineage *lineage = event->lineage;
    const json_t *place = tool->result ? json_object_get(tool->dataset, "target") : tool->dataset;
    const char *file = json_string_at(place, "file"), *sheet = json_string_at(place, "sheet");
    const char *job = json_string_at(place, "job"), *output = json_string_at(place, "output");
    if (json_string_at(place, "table"))
        return name_table(event, tool, place);
    if (file)
        return (Dataset){"file", sheet ? lineage_format(lineage, "%s/%s", file, sheet) : file};
    if (job && output)
        return (Dataset){"espalier", lineage_format(lineage, "%.*s.%s", (int)strcspn(job, "@"), job, output)};
    return (Dataset){"espalier", lineage_format(lineage, "%s.%s", event->job, tool->name)};
}

static void write_string(Buffer *out, const char *before, const char *string) {
    buffer_add_string(out, before);
    json_write_string(out, text_of(string));
}

static void begin_dataset(const Event *event, const Tool *tool, bool is_first) {
    write_string(event->out,
                 is_first ? "{\"namespace\":" : ",{\"namespace\":", event->datasets[tool->order].space);
    write_string(event->out, ",\"name\":", event->datasets[tool->order].name);
}

/* Fields that a step makes out of nothing, such as a count of rows, belong to no dataset. */
static void write_input_fields(const Event *event, const ReachedList *starts) {
    Buffer *out = event->out;
    size_t written = 0;
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < starts->count && lineage_allow_reply(event->lineage, out); i++) {
        Reached start = starts->items[i];
        if (!start.node->tool->is_source)
            continue;
        begin_dataset(event, start.node->tool, written++ == 0);
        write_string(out, ",\"field\":", start.node->name);
        const char *before = ",\"transformations\":[";
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (start.roles >> role & 1) {
                buffer_format(out, "%s{\"type\":\"%s\",\"subtype\":\"%s\"}", before,
                              DIRECT_ROLES >> role & 1 ? "DIRECT" : "INDIRECT", ROLE_NAMES[role]);
                before = ",";
            }
        buffer_add_string(out, "]}");
    }
    buffer_add_byte(out, ']');
}

static void write_facets(Event *event, const Anchor *result) {
    Buffer *out = event->out;
    buffer_add_string(out, ",\"facets\":{\"schema\":" FACET("1-1-1", "SchemaDatasetFacet") ",\"fields\":[");
    for (size_t i = 0; i < result->count; i++) {
        write_string(out, i ? ",{\"name\":" : "{\"name\":", result->fields[i].node->name);
        write_string(out, ",\"type\":", result->fields[i].type);
        buffer_add_byte(out, '}');
    }
    buffer_add_string(out,
                      "]},\"columnLineage\":" FACET("1-2-0", "ColumnLineageDatasetFacet") ",\"dataset\":");
    tracer_follow_rows(&event->tracer, result);
    write_input_fields(event, &event->tracer.deciders);
    buffer_add_string(out, ",\"fields\":{");
    for (size_t i = 0; i < result->count && tracer_follow_field(&event->tracer, result->fields[i].node);
         i++) {
        write_string(out, i ? "," : "", result->fields[i].node->name);
        buffer_add_string(out, ":{\"inputFields\":");
        write_input_fields(event, &event->tracer.starts);
        buffer_add_byte(out, '}');
    }
    buffer_add_string(out, "}}}");
}

static bool is_read_earlier(const Event *event, size_t order) {
    const Dataset *datasets = event->datasets;
    for (size_t earlier = 1; earlier < order; earlier++)
        if (event->lineage->tools[earlier - 1]->is_source &&
            strcmp(datasets[earlier].name, datasets[order].name) == 0 &&
            strcmp(datasets[earlier].space, datasets[order].space) == 0)
            return true;
    return false;
}

static void write_datasets(Event *event) {
    const Lineage *lineage = event->lineage;
    size_t inputs = 0, outputs = 0;
    buffer_add_string(event->out, ",\"inputs\":[");
    for (size_t i = 0; i < lineage->tool_count; i++) {
        const Tool *tool = lineage->tools[i];
        event->datasets[tool->order] = name_dataset(event, tool);
        if (tool->is_source && !is_read_earlier(event, tool->order)) {
            begin_dataset(event, tool, inputs++ == 0);
            buffer_add_byte(event->out, '}');
        }
    }
    buffer_add_string(event->out, "],\"outputs\":[");
    for (size_t i = 0; i < lineage->tool_count; i++)
        if (lineage->tools[i]->result) {
            begin_dataset(event, lineage->tools[i], outputs++ == 0);
            write_facets(event, lineage->tools[i]->result);
            buffer_add_byte(event->out, '}');
        }
    buffer_add_byte(event->out, ']');
}

/* A dry run has written nothing, so it does not tell a catalog that its outputs are complete. */
static const char *event_type(const json_t *job) {
    Text state = text_of(json_string_at(job, "state"));
    if (text_is(state, "succeeded"))
        return json_is_true(json_object_get(job, "dry_run")) ? "OTHER" : "COMPLETE";
    if (text_is(state, "running"))
        return "START";
    return text_is(state, "cancelled") ? "ABORT" : "FAIL";
}

bool lineage_write_event(Lineage *lineage, const json_t *job, const json_t *databases, Buffer *out,
                         Error *error) {
    const char *id = json_string_at(job, "id"), *name = json_string_at(job, "name");
    Event event = {.lineage = lineage,
                   .job = name ? name : id,
                   .outputs = json_object_get(job, "outputs"),
                   .databases = databases,
                   .datasets = POOLED(lineage, Dataset, lineage->tool_count + 1),
                   .tracer = {.lineage = lineage},
                   .out = out};
    write_string(out, "{\"eventType\":", event_type(job));
    const char *finished = json_string_at(job, "finished_at");
    write_string(out, ",\"eventTime\":", finished ? finished : json_string_at(job, "started_at"));
    buffer_add_string(out, ",\"producer\":" PRODUCER ",\"schemaURL\":\"" SPEC
                           "2-0-2/OpenLineage.json#/$defs/RunEvent\"");
    write_string(out, ",\"run\":{\"runId\":", id);
    write_string(out, "},\"job\":{\"namespace\":\"espalier\",\"name\":", event.job);
    buffer_add_byte(out, '}');
    if (event.datasets)
        write_datasets(&event);
    buffer_add_byte(out, '}');
    return lineage_check(lineage, error) && buffer_check(out, error);
}
