/* Jobs and errors are worded from their JSON, after it has been redacted, so the text shows no more than that
 * does. Every string of it goes through terminal_add. */
#include "api/text/reports.h"
#include "api/text/terminal.h"

enum { MAX_LOOP_NODES = 20, MAX_CYCLE_EDGES = 10 };

static int64_t count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

/* Adds the value under `key` between `before` and `after`, or nothing if it is absent or null. */
static void add_field(Buffer *out, const char *before, const json_t *object, const char *key,
                      const char *after) {
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return;
    buffer_add_string(out, before);
    terminal_add_json(out, value);
    buffer_add_string(out, after);
}

static void add_count_cell(Buffer *lines, const json_t *object, const char *key) {
    buffer_add_string(lines, "\t" ALIGN_RIGHT);
    if (json_is_integer(json_object_get(object, key)))
        terminal_add_count(lines, count_at(object, key));
}

/* ---- Errors and warnings ---- */

static void add_place(Buffer *out, const json_t *notice) {
    static const char *const PARTS[] = {"file", "sheet", "row", "column"};
    size_t start = out->length;
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        const json_t *part = json_object_get(json_object_get(notice, "location"), PARTS[i]);
        if (!part)
            continue;
        buffer_format(out, "%s%s ", out->length == start ? "  at " : ", ", PARTS[i]);
        terminal_add_json(out, part);
    }
    add_field(out, out->length == start ? "  in step " : ", in step ", notice, "step", "");
    add_field(out, out->length == start ? "  at " : ", at ", notice, "pointer", " of the spec");
    if (out->length > start)
        buffer_add_byte(out, '\n');
}

static void add_notice(Buffer *out, const char *heading, const json_t *notice) {
    add_field(out, heading, notice, "detail", "");
    add_field(out, " (", notice, "code", ")\n");
    add_place(out, notice);
    add_field(out, "  ", notice, "hint", "\n");
    add_field(out, "  and ", notice, "more", " more like it\n");
}

static void add_notices(Buffer *out, const char *heading, const json_t *notices) {
    for (size_t i = 0; i < json_array_size(notices); i++)
        add_notice(out, heading, json_array_get(notices, i));
}

static void add_errors(Buffer *out, const json_t *problem) {
    const json_t *errors = json_object_get(problem, "errors");
    if (json_array_size(errors) > 1)
        add_notices(out, "error: ", errors);
    else
        add_notice(out, "error: ", problem);
}

void report_error(Buffer *out, const json_t *problem) {
    add_errors(out, problem);
    add_notices(out, "warning: ", json_object_get(problem, "warnings"));
    add_field(out, "See /v1/jobs/", problem, "job_id", "?format=text\n");
}

/* ---- Jobs ---- */

static void add_heading(Buffer *out, const json_t *job) {
    bool has_ended = json_is_string(json_object_get(job, "finished_at"));
    buffer_add_string(out, json_is_true(json_object_get(job, "dry_run")) ? "Dry run" : "Job");
    add_field(out, " ", job, "id", "");
    add_field(out, " (", job, "name", ")");
    add_field(out, has_ended ? " " : " is ", job, "state", "");
    const json_t *progress = json_object_get(job, "progress");
    double fraction;
    if (!has_ended && json_to_double(json_object_get(progress, "fraction"), &fraction)) {
        buffer_format(out, ": %.0f%%", 100 * fraction);
        add_field(out, ", in step ", progress, "step", "");
    }
    buffer_add_byte(out, '\n');
}

static void add_steps(Buffer *out, const json_t *steps) {
    Buffer lines = buffer_make(out->arena);
    buffer_add_string(&lines, "\nstep\top\t" ALIGN_RIGHT "rows\t" ALIGN_RIGHT "seconds\n");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        add_field(&lines, "", step, "name", "\t");
        add_field(&lines, "", step, "op", "");
        add_count_cell(&lines, step, "rows");
        double seconds;
        if (json_to_double(json_object_get(step, "seconds"), &seconds))
            buffer_format(&lines, "\t" ALIGN_RIGHT "%.3f", seconds);
        buffer_add_byte(&lines, '\n');
    }
    if (json_array_size(steps))
        terminal_add_table(out, &lines);
}

static void add_outputs(Buffer *out, json_t *outputs) {
    Buffer lines = buffer_make(out->arena);
    buffer_add_string(&lines, "\noutput\t" ALIGN_RIGHT "rows\n");
    const char *name;
    const json_t *output;
    json_object_foreach (outputs, name, output) {
        terminal_add(&lines, text_of(name));
        add_count_cell(&lines, output, "rows");
        add_field(&lines, "\t", output, "url", "");
        const json_t *published = json_object_get(output, "published");
        add_field(&lines, "\tpublished to ", published, "table", "");
        add_field(&lines, " on ", published, "connection", "");
        buffer_add_byte(&lines, '\n');
    }
    if (json_object_size(outputs))
        terminal_add_table(out, &lines);
}

static void add_findings(Buffer *out, const json_t *job) {
    bool are_stored = !json_is_true(json_object_get(job, "dry_run"));
    json_t *problems = json_object_get(job, "problems");
    Buffer lines = buffer_make(out->arena);
    buffer_add_string(&lines, "\nproblem\t" ALIGN_RIGHT "rows\n");
    const char *kind;
    const json_t *count;
    json_object_foreach (problems, kind, count) {
        buffer_add_string(&lines, kind);
        add_count_cell(&lines, problems, kind);
        if (are_stored)
            buffer_format(&lines, "\t/v1/jobs/%s/problems?format=text&kind=%s", json_string_at(job, "id"),
                          kind);
        buffer_add_byte(&lines, '\n');
    }
    if (json_object_size(problems))
        terminal_add_table(out, &lines);
    if (count_at(job, "cycles")) {
        buffer_add_byte(out, '\n');
        terminal_add_counted(out, count_at(job, "cycles"), "cycle");
        if (are_stored)
            add_field(out, ": /v1/jobs/", job, "id", "/cycles?format=text");
        buffer_add_byte(out, '\n');
    }
}

void report_job(Buffer *out, const json_t *job) {
    add_heading(out, job);
    add_steps(out, json_object_get(job, "steps"));
    add_outputs(out, json_object_get(job, "outputs"));
    add_findings(out, job);
    const json_t *error = json_object_get(job, "error"), *warnings = json_object_get(job, "warnings");
    if (json_is_object(error) || json_array_size(warnings))
        buffer_add_byte(out, '\n');
    if (json_is_object(error))
        add_errors(out, error);
    add_notices(out, "warning: ", warnings);
}

/* ---- Cycles ---- */

/* Any other key of an entry says where or when the cycle holds. */
static bool is_cycle_field(const char *key) {
    static const char *const FIELDS[] = {"step",      "size",        "nodes", "loop",
                                         "reachable", "nodes_below", "edges", "truncated"};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (strcmp(key, FIELDS[i]) == 0)
            return true;
    return false;
}

static void add_loop(Buffer *out, const json_t *loop) {
    size_t count = json_array_size(loop);
    for (size_t i = 0; i < count && i < MAX_LOOP_NODES; i++) {
        buffer_add_string(out, i ? " > " : "");
        terminal_add_cell(out, json_to_text(json_array_get(loop, i)));
    }
    buffer_add_string(out, count > MAX_LOOP_NODES ? " > …\n" : "\n");
}

static void add_edges(Buffer *out, const json_t *edges) {
    Buffer lines = buffer_make(out->arena);
    for (size_t i = 0; i < json_array_size(edges) && i < MAX_CYCLE_EDGES; i++) {
        const json_t *edge = json_array_get(edges, i);
        buffer_add_byte(&lines, '\t');
        terminal_add_cell(&lines, json_to_text(json_object_get(edge, "parent_id")));
        buffer_add_string(&lines, " > ");
        terminal_add_cell(&lines, json_to_text(json_object_get(edge, "child_id")));
        buffer_add_byte(&lines, '\t');
        add_field(&lines, "row ", edge, "row", "");
        add_field(&lines, " of ", edge, "source", "");
        buffer_add_string(&lines, json_is_true(json_object_get(edge, "cut")) ? "\tcut\n" : "\n");
    }
    terminal_add_table(out, &lines);
    if (json_array_size(edges) > MAX_CYCLE_EDGES)
        buffer_add_string(out, "  …\n");
}

void report_cycle(Buffer *out, const json_t *cycle) {
    add_loop(out, json_object_get(cycle, "loop"));
    buffer_add_string(out, "  ");
    terminal_add_counted(out, count_at(cycle, "size"), "node");
    add_field(out, " of step ", cycle, "step", ", with ");
    terminal_add_count(out, count_at(cycle, "nodes_below"));
    buffer_add_string(out,
                      json_is_true(json_object_get(cycle, "reachable")) ? " below" : " below, under no root");
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)cycle, key, value) {
        if (is_cycle_field(key))
            continue;
        buffer_add_string(out, "; ");
        terminal_add(out, text_of(key));
        buffer_add_byte(out, ' ');
        terminal_add_json(out, value);
    }
    buffer_add_byte(out, '\n');
    add_edges(out, json_object_get(cycle, "edges"));
}

/* ---- Rows ---- */

static void add_cell(Buffer *lines, const Table *table, size_t index, Text text) {
    const Column *column = &table->columns[index];
    bool is_last = index + 1 == table->column_count;
    if (type_is_number(column->type))
        buffer_add_string(lines, ALIGN_RIGHT);
    /* Nothing has to line up after the last column, which in a list of problems is the hint. */
    (is_last ? terminal_add : terminal_add_cell)(lines, text);
    buffer_add_byte(lines, is_last ? '\n' : '\t');
}

void report_header(Buffer *lines, const Table *shape) {
    for (size_t i = 0; i < shape->column_count; i++)
        add_cell(lines, shape, i, text_of(shape->columns[i].name));
}

void report_rows(Buffer *lines, const Table *rows) {
    char scratch[VALUE_TEXT_SIZE];
    for (size_t row = 0; row < rows->row_count; row++)
        for (size_t i = 0; i < rows->column_count; i++)
            add_cell(lines, rows, i, value_format(column_value(&rows->columns[i], row), scratch));
}
