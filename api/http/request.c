#include "api/http/request.h"

#include <microhttpd.h>

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

Db *request_database(Request *request, Error *error) {
    if (!request->db)
        request->db = pool_take(service_pool(request->service), &request->task, error);
    return request->db;
}

void request_release_database(Request *request) {
    pool_give(service_pool(request->service), request->db);
    request->db = NULL;
}

bool request_is_abandoned(const Request *request) {
    return atomic_load(&request->task.stop) == ERROR_CANCELLED;
}
