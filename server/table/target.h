/* Where an output is published, beside being stored with its job. */
#pragma once

#include "base/json.h"
#include "base/text.h"

typedef enum {
    TARGET_CREATE,
    TARGET_REPLACE,
    TARGET_APPEND,
    TARGET_UPSERT,
    TARGET_SYNC,
    TARGET_HISTORY
} TargetMode;

/* In the order of TargetMode, then NULL. */
extern const char *const TARGET_MODE_NAMES[];

typedef struct {
    const char *const *names;
    size_t count;
} TargetColumns;

typedef struct {
    const char *connection;
    const char *table; /* as the caller wrote it: "name" or "schema.name" */
    TargetMode mode;
    bool as_view;
    bool is_live; /* that view reads the source tables, not the stored output */
    TargetColumns keys;
    TargetColumns within; /* only rows that have one of the output's values in these columns are touched */
    bool has_time;        /* else a history takes the job's */
    int64_t time;         /* a timestamp: the option `at` */
    uint64_t min_rows;
    bool defaults_missing_columns; /* even those that earlier jobs filled */
    bool adds_new_columns;
} Target;

/* Whether it works out how the table differs from the output, and writes only that. */
static inline bool target_compares(const Target *target) {
    return target->mode == TARGET_SYNC || target->mode == TARGET_HISTORY;
}

/* Whether none of the table's old rows is left. */
static inline bool target_replaces_all(const Target *target) {
    return target->mode == TARGET_REPLACE && target->within.count == 0;
}

/* Fails with `too_few_rows`. */
MUST_USE bool target_check_row_count(const Target *target, uint64_t rows, Error *error);

/* Words a failure as the target's, and gives false. `table` is its name as it was found, or NULL. */
bool target_blame(const Target *target, const char *output, const char *table, Error *error);

/* For a target that an earlier output has too. Gives false. */
bool target_refuse_shared(const char *other_output, Error *error);

/* An output's `published`. */
json_t *target_report(const Target *target, const char *table, uint64_t rows);

/* Sets `superseded`, and gives false. */
bool target_refuse_superseded(const char *later_job, const char *mode, Error *error);
