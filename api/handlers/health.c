/* What monitors ask. */
#include "api/handlers/handlers.h"
#include "api/http/site.h"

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
