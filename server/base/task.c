#include "base/task.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/json_memory.h"

#include <assert.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>

enum { WARNINGS_PER_KIND = 20, LARGE_TASK_BYTES = 16 * 1024 * 1024 };

void task_init(Task *task, Limits limits) {
    *task = (Task){.limits = limits, .budget = {.limit = limits.memory_bytes}, .warnings = json_array()};
    task->deadline = limits.seconds > 0 ? clock_seconds() + limits.seconds : 0;
    task->arena = arena_make(&task->budget);
    pthread_mutex_init(&task->lock, NULL);
}

void task_destroy(Task *task) {
    json_decref(task->warnings);
    arena_free(&task->arena);
    pthread_mutex_destroy(&task->lock);
    /* malloc keeps freed pages for as long as any small block lies above them. */
    if (atomic_load(&task->budget.peak) > LARGE_TASK_BYTES)
        malloc_trim(0);
}

void task_stop(Task *task, ErrorCode reason) {
    assert(reason != ERROR_NONE);
    int running = ERROR_NONE;
    atomic_compare_exchange_strong(&task->stop, &running, (int)reason);
}

bool task_check(Task *task, Error *error) {
    if (task->cancel_at_check && atomic_fetch_add(&task->checks, 1) + 1 == task->cancel_at_check)
        task_stop(task, ERROR_CANCELLED);
    if (task->deadline > 0 && clock_seconds() > task->deadline)
        task_stop(task, ERROR_TIME_LIMIT);
    ErrorCode reason = (ErrorCode)atomic_load(&task->stop);
    if (reason == ERROR_NONE)
        return json_memory_check(error);
    if (reason != ERROR_TIME_LIMIT)
        return FAIL(error, reason, "the job was %s", reason == ERROR_CANCELLED ? "cancelled" : "stopped");
    error_set(error, reason, "the work took more than its %g seconds", task->limits.seconds);
    error_hint(error, "Raise \"timeout_seconds\", or ask the operator to raise JOB_TIMEOUT_SECONDS.");
    return false;
}

bool task_allow_rows(Task *task, uint64_t rows, const char *what, Error *error) {
    if (!task->limits.rows || rows <= task->limits.rows)
        return true;
    error_set(error, ERROR_ROW_LIMIT, "%s would have more than the limit of %" PRIu64 " rows", what,
              task->limits.rows);
    error_hint(error, "Narrow the input, raise \"max_rows\", or ask the operator to raise MAX_ROWS.");
    return false;
}

bool task_count_stored(Task *task, uint64_t bytes, Error *error) {
    uint64_t stored = atomic_fetch_add(&task->stored_bytes, bytes) + bytes;
    if (!task->limits.stored_bytes || stored <= task->limits.stored_bytes)
        return true;
    error_set(error, ERROR_STORAGE_LIMIT, "the job would store more than the limit of %" PRIu64 " MB",
              task->limits.stored_bytes >> 20);
    error_hint(error, "Keep fewer outputs or columns, or ask the operator to raise JOB_STORE_MB.");
    return false;
}

void task_begin_phase(Task *task, const char *step, const char *phase, double fraction) {
    pthread_mutex_lock(&task->lock);
    task->progress = (Progress){.step = step ? step : task->progress.step,
                                .phase = phase,
                                .fraction = fraction < 0 ? task->progress.fraction : fraction};
    pthread_mutex_unlock(&task->lock);
}

void task_add_rows(Task *task, uint64_t rows) {
    pthread_mutex_lock(&task->lock);
    task->progress.rows += rows;
    pthread_mutex_unlock(&task->lock);
}

Progress task_progress(Task *task) {
    pthread_mutex_lock(&task->lock);
    Progress progress = task->progress;
    pthread_mutex_unlock(&task->lock);
    return progress;
}

/* The current step's last warning with this code, once there are enough of them; else NULL. */
static json_t *last_of_full_kind(const Task *task, const char *code) {
    json_t *last = NULL;
    size_t count = 0;
    for (size_t i = json_array_size(task->warnings); i-- > 0;) {
        json_t *warning = json_array_get(task->warnings, i);
        if (!text_is(text_of(json_string_at(warning, "step")), task->progress.step))
            break;
        if (text_is(text_of(json_string_at(warning, "code")), code) && count++ == 0)
            last = warning;
    }
    return count >= WARNINGS_PER_KIND ? last : NULL;
}

static json_t *warning_to_json(Warning warning, const char *detail, const char *step) {
    json_t *json = json_pack("{s:s}", "code", warning.code);
    json_set_string(json, "detail", detail);
    json_set_string(json, "hint", warning.hint);
    json_set_string(json, "step", step);
    json_t *location = location_to_json(warning.location);
    if (location)
        json_object_set_new(json, "location", location);
    return json;
}

void task_warn(Task *task, Warning warning, const char *format, ...) {
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&task->lock);
    json_t *last = last_of_full_kind(task, warning.code);
    if (last)
        json_object_set_new(last, "more",
                            json_integer(json_integer_value(json_object_get(last, "more")) + 1));
    else
        json_array_append_new(task->warnings, warning_to_json(warning, detail, task->progress.step));
    pthread_mutex_unlock(&task->lock);
}

static bool keep_name(Task *task, const char **name, Error *error) {
    if (!*name)
        return true;
    *name = arena_string(&task->arena, text_of(*name), error);
    return *name != NULL;
}

bool task_add_source(Task *task, const char *file, const char *sheet, uint32_t *source, Error *error) {
    pthread_mutex_lock(&task->lock);
    RowSource added = {task->progress.step, file, sheet};
    bool ok = keep_name(task, &added.step, error) && keep_name(task, &added.file, error) &&
              keep_name(task, &added.sheet, error) &&
              RESERVE(&task->arena, task->sources, task->source_capacity, task->source_count + 1, error);
    if (ok) {
        task->sources[task->source_count++] = added;
        *source = (uint32_t)task->source_count;
    }
    pthread_mutex_unlock(&task->lock);
    return ok;
}

RowSource task_source(Task *task, RowOrigin origin) {
    size_t number = (uint64_t)origin >> 32;
    pthread_mutex_lock(&task->lock);
    RowSource source = number && number <= task->source_count ? task->sources[number - 1] : (RowSource){0};
    pthread_mutex_unlock(&task->lock);
    return source;
}

Location task_locate(Task *task, RowOrigin origin, const char *column) {
    RowSource source = task_source(task, origin);
    return (Location){source.file ? source.file : source.step, source.sheet, origin_row(origin), column};
}
