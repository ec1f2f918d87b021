/* What monitors ask. */
#include "api/handlers/handlers.h"
#include "api/http/site.h"

enum { DEFAULT_LARGEST = 20, MOST_LARGEST = 1000 };

static bool reply_status(Request *request, const char *status, Error *error) {
    return reply_json(request, 200, json_pack("{ssss}", "status", status, "version", ESPALIER_VERSION),
                      error);
}

bool handle_health(Request *request, Error *error) {
    return QUERY_ALLOW_NONE(request, error) && reply_status(request, "alive", error);
}

bool handle_readiness(Request *request, Error *error) {
    return QUERY_ALLOW_NONE(request, error) && service_check_ready(request->service, error) &&
           reply_status(request, "ready", error);
}

bool handle_storage(Request *request, Error *error) {
    int64_t limit = DEFAULT_LARGEST;
    if (!QUERY_ALLOW(request, error, "limit") ||
        !query_integer(request, "limit", 1, MOST_LARGEST, &limit, error))
        return false;
    Db *db = request_database(request, error);
    json_t *report = db ? usage_report(db, (size_t)limit, error) : NULL;
    return report && reply_json(request, 200, report, error);
}

bool handle_metrics(Request *request, Error *error) {
    if (!QUERY_ALLOW_NONE(request, error))
        return false;
    Site *site = request->site;
    ServerFigures figures = {.connections = clients_count(site->clients),
                             .active_requests = atomic_load(&site->active_requests),
                             .service = service_figures(request->service)};
    Buffer body = buffer_make(&request->arena);
    metrics_write(site->metrics, &figures, &body);
    return reply_buffer(request, "text/plain; version=0.0.4; charset=utf-8", &body, error);
}
