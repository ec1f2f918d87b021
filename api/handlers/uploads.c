/* Storing, listing and deleting files. */
#include "api/handlers/handlers.h"
#include "api/http/body.h"

bool check_upload_create(Request *request, Error *error) {
    return QUERY_ALLOW(request, error, "filename");
}

bool handle_upload_create(Request *request, Error *error) {
    if (!request->file_count || !request->files[0].receipt.size) {
        error_set(error, ERROR_EMPTY_FILE, "the request brought no bytes to store");
        error_hint(error, "Send the file as the body, or as the multipart part \"file\".");
        return false;
    }
    RequestFile *file = &request->files[0];
    json_t *upload = upload_publish(file->upload, error);
    if (!upload)
        return false;
    body_settle(request->body, true);
    reply_location(request, "/v1/uploads", file->receipt.id);
    return reply_json(request, 201, upload, error);
}

bool handle_upload_list(Request *request, Error *error) {
    int64_t limit;
    if (!QUERY_ALLOW(request, error, "limit", "cursor") || !query_limit(request, &limit, error))
        return false;
    Db *db = request_database(request, error);
    json_t *page = db ? upload_list(db, (size_t)limit, query_text(request, "cursor"), error) : NULL;
    return page && reply_json(request, 200, page, error);
}

bool handle_upload_show(Request *request, Error *error) {
    Db *db = QUERY_ALLOW_NONE(request, error) ? request_database(request, error) : NULL;
    json_t *upload = db ? upload_show(db, request->path[0], error) : NULL;
    return upload && reply_json(request, 200, upload, error);
}

bool handle_upload_delete(Request *request, Error *error) {
    Db *db = QUERY_ALLOW_NONE(request, error) ? request_database(request, error) : NULL;
    return db && upload_delete(db, request->path[0], error) && reply_empty(request);
}
