#include "store/results/read/cache.h"
#include "base/json.h"
#include "table/stored_hierarchy.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 64, MAX_BYTES = 256 * 1024 * 1024 };

/* Job ids are unique across databases, so one cache serves the process. The latest to be used is first. */
static struct {
    pthread_mutex_t lock;
    StoredJob *entries[MAX_ENTRIES + 1];
    size_t count;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

void stored_job_release(StoredJob *job) {
    if (!job || --job->holders)
        return;
    pthread_mutex_destroy(&job->lock);
    arena_free(&job->arena);
    json_decref(job->json);
    free(job);
}

/* Called with the lock held. The cache's hold on the job passes to the caller. */
static StoredJob *take_out(const char *id) {
    for (size_t i = 0; i < cache.count; i++) {
        StoredJob *job = cache.entries[i];
        if (strcmp(job->id, id) == 0) {
            memmove(cache.entries + i, cache.entries + i + 1, (--cache.count - i) * sizeof *cache.entries);
            return job;
        }
    }
    return NULL;
}

/* Called with the lock held, on a job that has one hold; adds one, so that the cache and the caller each have
 * theirs. The jobs that were used least recently go when there are too many, or their graphs take too much.
 */
static void put_first(StoredJob *job) {
    memmove(cache.entries + 1, cache.entries, cache.count++ * sizeof *cache.entries);
    cache.entries[0] = job;
    job->holders++;
    size_t kept = 1;
    for (size_t bytes = 0; kept < cache.count && kept < MAX_ENTRIES; kept++) {
        bytes += cache.entries[kept]->budget.used;
        if (bytes > MAX_BYTES)
            break;
    }
    while (cache.count > kept)
        stored_job_release(cache.entries[--cache.count]);
}

StoredJob *stored_job_cached(const char *id) {
    pthread_mutex_lock(&cache.lock);
    StoredJob *job = take_out(id);
    if (job)
        put_first(job);
    pthread_mutex_unlock(&cache.lock);
    return job;
}

void stored_job_forget(const char *id) {
    pthread_mutex_lock(&cache.lock);
    stored_job_release(take_out(id));
    pthread_mutex_unlock(&cache.lock);
}

static bool load(StoredJob *job, Db *db, Error *error) {
    DbResult *result = db_query(db, "SELECT manifest FROM espalier.results WHERE job_id = $1",
                                DB_WITH(db_string(job->id)), error);
    if (!result)
        return false;
    bool ok = !db_row_count(result) || ((job->json = db_get_json(result, 0, 0, error)) != NULL &&
                                        manifest_read(&job->arena, job->json, &job->manifest, error));
    db_free(result);
    job->graphs = ok ? NEW(&job->arena, StoredGraph *, job->manifest.tree_count, error) : NULL;
    job->is_built = ok ? NEW(&job->arena, atomic_bool, job->manifest.deferred_count, error) : NULL;
    return job->graphs && job->is_built;
}

StoredJob *stored_job_open(Db *db, const char *id, Error *error) {
    StoredJob *job = stored_job_cached(id);
    if (job)
        return job;
    job = calloc(1, sizeof *job);
    if (!job) {
        error_set(error, ERROR_MEMORY_LIMIT, "could not hold the record of the job's results");
        return NULL;
    }
    snprintf(job->id, sizeof job->id, "%s", id);
    pthread_mutex_init(&job->lock, NULL);
    job->arena = arena_make(&job->budget);
    job->holders = 1;
    if (!load(job, db, error)) {
        stored_job_release(job);
        return NULL;
    }
    if (job->json) {
        pthread_mutex_lock(&cache.lock);
        stored_job_release(take_out(id));
        put_first(job);
        pthread_mutex_unlock(&cache.lock);
    }
    return job;
}

bool stored_job_has_graph(StoredJob *job, const StoredTree *tree) {
    if (pthread_mutex_trylock(&job->lock) != 0)
        return false;
    bool is_loaded = job->graphs[tree - job->manifest.trees] != NULL;
    pthread_mutex_unlock(&job->lock);
    return is_loaded;
}

const StoredOutput *stored_job_output(const StoredJob *job, const char *name, ErrorCode code, Error *error) {
    const Manifest *manifest = &job->manifest;
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < manifest->output_count; i++) {
        if (output_is_private(manifest->outputs[i].name))
            continue;
        if (strcmp(manifest->outputs[i].name, name) == 0)
            return &manifest->outputs[i];
        nearest_offer(&nearest, manifest->outputs[i].name);
    }
    error_set(error, code, "job %s has no output \"%.*s\"", job->id, TEXT_ARG(text_of(name)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "The job's \"outputs\" lists what it stored.");
    return NULL;
}
