/* Runs specs on files held in memory, with no database and no HTTP. */
#pragma once

#include "plan/run.h"

enum { ENGINE_MAX_FILES = 8 };

typedef struct {
    const char *id;
    const char *name;
    Text content;
} EngineFile;

typedef struct {
    Task task;
    Arena arena;
    Arena unbudgeted; /* for the test's own use */
    Plan plan;
    PlanRun run;
    Error error;
    EngineFile files[ENGINE_MAX_FILES];
    size_t file_count;
} Engine;

void engine_start(Engine *engine);
void engine_free(Engine *engine);

/* A spec reads it as "upload": id. */
void engine_add_file(Engine *engine, const char *id, const char *name, Text content);

bool engine_run(Engine *engine, const char *spec);

/* A header line and a line for each row, with bare commas and nothing for a null. NULL on failure. */
const char *engine_output(Engine *engine, const char *name);
