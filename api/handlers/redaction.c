/* A read token sees a job's outputs, which its author chose, but not the data that they were made from. That
 * data shows in inline rows, in samples, in summaries, and in messages that quote a cell. Summaries and
 * messages are written in many places, so all of them are withheld but those that are known to be safe. */
#include "api/handlers/redaction.h"

/* Errors and warnings that name only limits, steps and columns. */
static const char *const SAFE_CODES[] = {"cancelled",     "time_limit",  "memory_limit", "row_limit",
                                         "storage_limit", "worker_lost", "too_few_rows", "superseded",
                                         "guessed",       NULL};

/* Beside these, a summary keeps just its counts. */
static const char *const SAFE_SUMMARY_KEYS[] = {"levels",   "instants", "keys_from", "shared",
                                                "left_out", "file",     "sheet",     NULL};

static bool is_listed(const char *const *list, const char *name) {
    while (*list && !text_is(text_of(name), *list))
        list++;
    return *list != NULL;
}

static void redact_message(json_t *message) {
    if (!json_is_object(message) || is_listed(SAFE_CODES, json_string_at(message, "code")))
        return;
    const char *title = json_string_at(message, "title");
    json_object_del(message, "detail");
    json_object_del(message, "hint");
    json_object_set_new(
        message, "detail",
        json_sprintf("%s; the details need a full token", title ? title : json_string_at(message, "code")));
}

static void redact_messages(json_t *messages) {
    for (size_t i = 0; i < json_array_size(messages); i++)
        redact_message(json_array_get(messages, i));
}

static void keep_counts(json_t *summary) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (summary, next, key, value) {
        if (json_is_integer(value) || is_listed(SAFE_SUMMARY_KEYS, key))
            continue;
        if (json_is_object(value) && !json_is_exact(value))
            keep_counts(value);
        else
            json_object_del(summary, key);
    }
}

static const json_t *find_named(const json_t *list, const char *name) {
    for (size_t i = 0; name && i < json_array_size(list); i++)
        if (text_is(text_of(json_string_at(json_array_get(list, i), "name")), name))
            return json_array_get(list, i);
    return NULL;
}

/* Whether one output has all of these columns. */
static bool are_shown(const json_t *job, const json_t *columns) {
    const char *name;
    json_t *output;
    json_object_foreach (json_object_get(job, "outputs"), name, output) {
        size_t found = 0;
        while (find_named(json_object_get(output, "columns"),
                          json_string_at(json_array_get(columns, found), "name")))
            found++;
        if (found && found == json_array_size(columns))
            return true;
    }
    return false;
}

bool job_has_private_columns(const json_t *job) {
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(json_object_get(job, "spec"), "steps"), index, step) {
        if (!text_is(text_of(json_string_at(step, "op")), "pivot") ||
            json_is_array(json_object_get(step, "names")))
            continue;
        const json_t *run = find_named(json_object_get(job, "steps"), json_string_at(step, "name"));
        if (run && !are_shown(job, json_object_get(run, "columns")))
            return true;
    }
    return false;
}

static void drop_column_name(json_t *message) {
    json_object_del(json_object_get(message, "location"), "column");
    if (text_is(text_of(json_string_at(message, "code")), "guessed"))
        json_object_set_new(message, "detail", json_string("guessed; the details need a full token"));
}

/* Later steps pass such columns on, and their guesses in the spec may name them. */
static void drop_column_names(json_t *job) {
    static const char *const GUESSES[] = {"id",           "child", "parent", "label",
                                          "parent_label", "by",    "valid",  "keys"};
    size_t index;
    json_t *item, *problem = json_object_get(job, "error");
    json_array_foreach (json_object_get(job, "steps"), index, item) {
        json_array_clear(json_object_get(item, "columns"));
        json_object_del(json_object_get(item, "summary"), "left_out");
    }
    json_array_foreach (json_object_get(json_object_get(job, "spec"), "steps"), index, item) {
        Text op = text_of(json_string_at(item, "op"));
        for (size_t i = 0; (text_is(op, "expand") || text_is(op, "join")) && i < COUNT_OF(GUESSES); i++)
            json_object_del(item, GUESSES[i]);
    }
    drop_column_name(problem);
    json_array_foreach (json_object_get(job, "warnings"), index, item)
        drop_column_name(item);
}

void job_redact(const Request *request, json_t *job) {
    if (request->access == ACCESS_FULL || !job)
        return;
    if (job_has_private_columns(job))
        drop_column_names(job);
    size_t index;
    json_t *step, *problem = json_object_get(job, "error");
    json_array_foreach (json_object_get(json_object_get(job, "spec"), "steps"), index, step)
        json_object_del(step, "rows");
    json_array_foreach (json_object_get(job, "steps"), index, step) {
        json_object_del(step, "sample");
        json_object_del(step, "sql");
        json_object_del(step, "statements");
        keep_counts(json_object_get(step, "summary"));
    }
    redact_message(problem);
    redact_messages(json_object_get(problem, "errors"));
    redact_messages(json_object_get(job, "warnings"));
    json_object_set_new(job, "redacted", json_true());
}
