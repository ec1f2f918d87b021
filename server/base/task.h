/* What one piece of work (a job's attempt, a preview) carries through every layer: its limits, memory
 * budget, stop flag, progress and warnings. Its functions may be called from any thread. */
#pragma once

#include "base/arena.h"

#include <pthread.h>

/* 0 means no limit. */
typedef struct {
    size_t memory_bytes;
    uint64_t rows;
    uint64_t stored_bytes;
    uint64_t unpacked_bytes;
    double seconds;
} Limits;

typedef struct {
    const char *step;
    const char *phase; /* "read", "run", "store", "index" or "publish" */
    uint64_t rows;
    double fraction; /* of the whole job */
} Progress;

/* What rows were read from. */
typedef struct {
    const char *step;
    const char *file;
    const char *sheet;
} RowSource;

/* A row's source and the number that its user sees there, packed. 0 means that it has none. */
typedef int64_t RowOrigin;

static inline RowOrigin row_origin(uint32_t source, uint32_t row) {
    return (RowOrigin)((uint64_t)source << 32 | row);
}

static inline uint32_t origin_row(RowOrigin origin) {
    return (uint32_t)origin;
}

typedef struct {
    Limits limits;
    Budget budget;
    double deadline;
    atomic_int stop; /* an ErrorCode */
    atomic_uint_fast64_t stored_bytes;
    atomic_size_t checks;
    size_t cancel_at_check; /* fault tests: the task_check, counted from 1, that finds the task cancelled */
    pthread_mutex_t lock;   /* guards the rest */
    Progress progress;
    json_t *warnings;
    Arena arena;
    RowSource *sources;
    size_t source_count;
    size_t source_capacity;
} Task;

void task_init(Task *task, Limits limits);
void task_destroy(Task *task);

/* Makes every later task_check fail with `reason`. The first reason stays. */
void task_stop(Task *task, ErrorCode reason);

/* False once the task is stopped or out of time, or jansson has run out of memory on this thread. No loop
 * runs for more than about 50 ms without it. */
MUST_USE bool task_check(Task *task, Error *error);

/* task_check on every 16,384th turn of a loop. */
MUST_USE static inline bool task_tick(Task *task, size_t turn, Error *error) {
    return (turn & 0x3FFF) != 0x3FFF || task_check(task, error);
}

/* False, with `row_limit`, if `rows` is too many. `what` starts the message: "the join". */
MUST_USE bool task_allow_rows(Task *task, uint64_t rows, const char *what, Error *error);

/* Counts bytes sent to the database; false, with `storage_limit`, past the limit. */
MUST_USE bool task_count_stored(Task *task, uint64_t bytes, Error *error);

/* Starts a phase with no rows done. A NULL `step` keeps the step; a negative `fraction` keeps that. Both
 * strings must last for as long as the progress is read. */
void task_begin_phase(Task *task, const char *step, const char *phase, double fraction);
void task_add_rows(Task *task, uint64_t rows);
Progress task_progress(Task *task);

typedef struct {
    const char *code;
    const char *hint;
    Location location;
} Warning;

/* Adds a warning for the current step. Past 20 with one code and step, the rest are only counted. */
void task_warn(Task *task, Warning warning, const char *format, ...) PRINTF_LIKE(3, 4);

/* Registers a file, sheet or table for the current step, copying the names. */
MUST_USE bool task_add_source(Task *task, const char *file, const char *sheet, uint32_t *source,
                              Error *error);

/* All NULL for the origin 0. */
RowSource task_source(Task *task, RowOrigin origin);

/* Where a row came from. Rows without a file are placed by their step's name. */
Location task_locate(Task *task, RowOrigin origin, const char *column);
