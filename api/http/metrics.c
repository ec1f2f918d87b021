#include "api/http/metrics.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const double BUCKET_SECONDS[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, 300};

enum { BUCKET_COUNT = COUNT_OF(BUCKET_SECONDS), STATUS_END = 600 };

typedef struct {
    atomic_uint_fast64_t by_status[STATUS_END];
    atomic_uint_fast64_t by_bucket[BUCKET_COUNT + 1];
    atomic_uint_fast64_t microseconds;
} RequestCounts;

struct RequestMetrics {
    HttpRoutes routes;
    RequestCounts counts[]; /* by route, and a last one for requests that had none */
};

RequestMetrics *metrics_create(HttpRoutes routes, Error *error) {
    RequestMetrics *metrics = calloc(1, sizeof *metrics + (routes.count + 1) * sizeof(RequestCounts));
    if (!metrics)
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate the request counters");
    else
        metrics->routes = routes;
    return metrics;
}

void metrics_free(RequestMetrics *metrics) {
    free(metrics);
}

void metrics_count(RequestMetrics *metrics, const HttpRoute *route, int status, double seconds) {
    RequestCounts *counts =
        &metrics->counts[route ? (size_t)(route - metrics->routes.items) : metrics->routes.count];
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && seconds > BUCKET_SECONDS[bucket])
        bucket++;
    atomic_fetch_add(&counts->by_status[status % STATUS_END], 1);
    atomic_fetch_add(&counts->by_bucket[bucket], 1);
    atomic_fetch_add(&counts->microseconds, (uint64_t)(seconds * 1e6));
}

/* Names that end in _total are counters, as Prometheus's conventions have it. */
static void declare(Buffer *out, const char *name, const char *help) {
    const char *type = text_ends_with(text_of(name), TEXT("_total")) ? "counter" : "gauge";
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_value(Buffer *out, const char *name, const char *help, double value) {
    declare(out, name, help);
    buffer_format(out, "%s %.15g\n", name, value);
}

static void begin_route_sample(Buffer *out, const char *name, HttpRoutes routes, size_t route) {
    bool is_known = route < routes.count;
    buffer_format(out, "espalier_http_%s{method=\"%s\",route=\"%s\"", name,
                  is_known ? routes.items[route].method : "other",
                  is_known ? routes.items[route].path : "other");
}

static void write_requests(const RequestMetrics *metrics, Buffer *out) {
    declare(out, "espalier_http_requests_total", "Requests that have ended.");
    for (size_t route = 0; route <= metrics->routes.count; route++) {
        for (int status = 0; status < STATUS_END; status++) {
            uint64_t count = atomic_load(&metrics->counts[route].by_status[status]);
            if (!count)
                continue;
            begin_route_sample(out, "requests_total", metrics->routes, route);
            buffer_format(out, ",status=\"%d\"} %" PRIu64 "\n", status, count);
        }
    }
}

static void write_latency(const RequestMetrics *metrics, size_t route, Buffer *out) {
    const RequestCounts *counts = &metrics->counts[route];
    uint64_t totals[BUCKET_COUNT + 1], total = 0;
    for (size_t bucket = 0; bucket <= BUCKET_COUNT; bucket++)
        totals[bucket] = total += atomic_load(&counts->by_bucket[bucket]);
    if (!total)
        return;
    for (size_t bucket = 0; bucket <= BUCKET_COUNT; bucket++) {
        begin_route_sample(out, "request_seconds_bucket", metrics->routes, route);
        if (bucket < BUCKET_COUNT)
            buffer_format(out, ",le=\"%g\"} %" PRIu64 "\n", BUCKET_SECONDS[bucket], totals[bucket]);
        else
            buffer_format(out, ",le=\"+Inf\"} %" PRIu64 "\n", total);
    }
    begin_route_sample(out, "request_seconds_sum", metrics->routes, route);
    buffer_format(out, "} %.6f\n", (double)atomic_load(&counts->microseconds) / 1e6);
    begin_route_sample(out, "request_seconds_count", metrics->routes, route);
    buffer_format(out, "} %" PRIu64 "\n", total);
}

static void write_jobs(const ServiceFigures *figures, Buffer *out) {
    write_value(out, "espalier_database_up", "Whether the database answered.", figures->has_queue);
    if (figures->has_queue) {
        write_value(out, "espalier_queue_depth", "Queued jobs, of all daemons.", figures->queue.queued);
        write_value(out, "espalier_queue_oldest_seconds", "How long the oldest queued job has waited.",
                    figures->queue.oldest_queued_seconds);
        write_value(out, "espalier_jobs_running", "Running jobs, of all daemons.", figures->queue.running);
    }
    write_value(out, "espalier_jobs_submitted_total", "Jobs accepted here.", figures->submitted);
    declare(out, "espalier_jobs_total", "Jobs that have ended here.");
    for (JobState state = JOB_SUCCEEDED; state < JOB_STATE_COUNT; state++)
        buffer_format(out, "espalier_jobs_total{outcome=\"%s\"} %" PRIu64 "\n", JOB_STATE_NAMES[state],
                      figures->ended[state]);
    write_value(out, "espalier_job_retries_total", "Attempts that went back to the queue.", figures->retries);
    write_value(out, "espalier_job_seconds_total", "Time spent running jobs.", figures->job_seconds);
    write_value(out, "espalier_rows_stored_total", "Rows in jobs' outputs.", figures->rows_stored);
    write_value(out, "espalier_bytes_stored_total", "Bytes that jobs sent to Postgres.",
                figures->bytes_stored);
    write_value(out, "espalier_workers", "Worker threads.", figures->workers);
    write_value(out, "espalier_workers_busy", "Workers that are running a job.", figures->busy_workers);
    write_value(out, "espalier_job_memory_bytes", "Memory charged to running jobs.",
                figures->job_memory_bytes);
}

static void write_usage(const UsageFigures *usage, Buffer *out) {
    write_value(out, "espalier_jobs_kept", "Jobs in the database.", usage->jobs);
    declare(out, "espalier_storage_bytes", "The room that they and their files take.");
    const char *const kinds[] = {"results", "uploads", "records"};
    const uint64_t bytes[] = {usage->result_bytes, usage->upload_bytes, usage->record_bytes};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        buffer_format(out, "espalier_storage_bytes{kind=\"%s\"} %" PRIu64 "\n", kinds[i], bytes[i]);
    write_value(out, "espalier_notices_pending", "Notices that no webhook has accepted yet.", usage->notices);
    write_value(out, "espalier_notices_oldest_seconds", "The age of the oldest.",
                usage->oldest_notice_seconds);
}

static void write_by_pool(Buffer *out, const char *name, const char *help, uint64_t requests,
                          uint64_t workers) {
    declare(out, name, help);
    buffer_format(out, "%s{pool=\"requests\"} %" PRIu64 "\n%s{pool=\"workers\"} %" PRIu64 "\n", name,
                  requests, name, workers);
}

static void write_pools(PoolFigures requests, PoolFigures workers, Buffer *out) {
    write_by_pool(out, "espalier_pool_size", "The most database connections.", requests.size, workers.size);
    write_by_pool(out, "espalier_pool_open", "Open database connections.", requests.open, workers.open);
    write_by_pool(out, "espalier_pool_in_use", "Borrowed database connections.", requests.in_use,
                  workers.in_use);
    write_by_pool(out, "espalier_pool_refusals_total", "Waits for a database connection that timed out.",
                  requests.refusals, workers.refusals);
}

/* The second figure of statm counts resident pages. */
static void write_resident_memory(Buffer *out) {
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return;
    char line[128];
    const char *resident = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (resident)
        write_value(out, "process_resident_memory_bytes", "Resident memory.",
                    strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
    fclose(file);
}

static void write_open_descriptors(Buffer *out) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    write_value(out, "process_open_fds", "Open file descriptors.", (double)count);
}

void metrics_write(const RequestMetrics *metrics, const ServerFigures *figures, Buffer *out) {
    declare(out, "espalier_build_info", "The running version.");
    buffer_add_string(out, "espalier_build_info{version=\"" ESPALIER_VERSION "\"} 1\n");
    write_requests(metrics, out);
    buffer_add_string(out,
                      "# HELP espalier_http_request_seconds From a request's headers to its reply's end.\n"
                      "# TYPE espalier_http_request_seconds histogram\n");
    for (size_t route = 0; route <= metrics->routes.count; route++)
        write_latency(metrics, route, out);
    write_value(out, "espalier_http_connections", "Open client connections.", figures->connections);
    write_value(out, "espalier_http_requests_active", "Requests under way.", figures->active_requests);
    write_value(out, "espalier_http_requests_waiting", "Requests that wait for a job.",
                figures->service.waiting_requests);
    write_jobs(&figures->service, out);
    if (figures->service.has_usage)
        write_usage(&figures->service.usage, out);
    write_pools(figures->service.request_pool, figures->service.worker_pool, out);
    write_resident_memory(out);
    write_open_descriptors(out);
}
