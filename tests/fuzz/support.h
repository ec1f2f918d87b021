/* What the fuzz targets share. Beyond not crashing, every run must free what it took, fail only with an
 * error that a user can act on, and give only tables that PostgreSQL could store. */
#pragma once

#include "formats/file.h"
#include "table/source.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : (trial_report(#condition), abort()))
void trial_report(const char *condition);

/* One run, under small limits. */
typedef struct {
    Task task;
    Arena arena;
    Error error;
    bool declares_types; /* trial_read gives the columns types that the file's length picks */
} Trial;

void trial_start(Trial *trial);
void trial_end(Trial *trial, bool succeeded);

/* A padded copy of `content`, as the readers take it. */
MUST_USE bool trial_file(Arena *arena, Text content, File *out, Error *error);

/* Options that leave everything to be detected. */
FileOptions detect_everything(void);

MUST_USE bool trial_read(Trial *trial, Text content, FileOptions options, Table *out);

/* A whole run that reads one file. */
void try_file(Text content, FileOptions options);

void check_column(const Column *column, size_t rows);
void check_table(const Table *table);
