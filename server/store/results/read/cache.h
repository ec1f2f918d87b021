/* The manifests of the jobs that were read last, and their graphs. Results never change, so an entry is only
 * ever wrong about a job that has been deleted, whose tables are then missing. Safe on any thread. */
#pragma once

#include "store/results/layout/manifest.h"

#define STATE_MISSING_TABLE "42P01"

typedef struct StoredGraph StoredGraph;

typedef struct {
    char id[UUID_SIZE];
    Manifest manifest;
    atomic_bool *is_built; /* by deferred table: whether it is known to be */

    pthread_mutex_t lock; /* guards `arena` and `graphs` */
    Arena arena;
    StoredGraph **graphs; /* by tree; each is NULL until it is needed */

    Budget budget;
    json_t *json;
    atomic_size_t holders; /* the cache, and each request that reads it; the last one frees it */
} StoredJob;

/* NULL when it is not in the cache. */
StoredJob *stored_job_cached(const char *id);

/* For a job that has ended. One that stored nothing has an empty manifest. */
MUST_USE StoredJob *stored_job_open(Db *db, const char *id, Error *error);

void stored_job_release(StoredJob *job); /* takes NULL */
void stored_job_forget(const char *id);

/* False too while a graph is being loaded, for which this does not wait. */
bool stored_job_has_graph(StoredJob *job, const StoredTree *tree);

/* NULL, with `code` and the nearest name, when there is none. */
const StoredOutput *stored_job_output(const StoredJob *job, const char *name, ErrorCode code, Error *error);
