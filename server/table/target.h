/* Where an output is published, beside being stored with its job. */
#pragma once

#include "base/text.h"

typedef enum { TARGET_CREATE, TARGET_REPLACE, TARGET_APPEND, TARGET_UPSERT } TargetMode;

/* In the order of TargetMode, then NULL. */
extern const char *const TARGET_MODE_NAMES[];

typedef struct {
    const char *connection;
    const char *table; /* as the caller wrote it: "name" or "schema.name" */
    TargetMode mode;
    bool as_view;
    const char *const *keys;
    size_t key_count;
    uint64_t min_rows;
    bool defaults_missing_columns; /* even those that earlier jobs filled */
} Target;
