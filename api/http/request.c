#include "api/http/request.h"

#include <microhttpd.h>

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result find_text_format(void *is_found, enum MHD_ValueKind kind, const char *name,
                                        const char *value) {
    (void)kind;
    *(bool *)is_found |= strcmp(name, "format") == 0 && text_is(text_of(value), "text");
    return MHD_YES;
}

bool request_wants_text(const Request *request) {
    bool is_found = false;
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, find_text_format, &is_found);
    return is_found;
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
