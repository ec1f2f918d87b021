/* A look at an upload, as `read` would take it. */
#include "steps/read/preview.h"
#include "api/handlers/handlers.h"

enum { DEFAULT_PREVIEW_ROWS = 20, MAX_PREVIEW_ROWS = 1000 };

static bool set_option(const Request *request, const RequestField *field, json_t *options, Error *error) {
    if (strcmp(field->name, "limit") == 0)
        return query_check_single(request, field, error);
    const Option *option = options_find(PREVIEW_OPTIONS, field->name);
    if (option)
        return (option->is_list || query_check_single(request, field, error)) &&
               option_set_from_text(option, options, field->value, error);
    Nearest nearest = {.wanted = field->name};
    nearest_offer(&nearest, "limit");
    for (option = PREVIEW_OPTIONS; option->name; option++)
        nearest_offer(&nearest, option->name);
    return query_refuse_unknown(&nearest, error);
}

static bool read_options(const Request *request, json_t *options, Error *error) {
    for (size_t i = 0; i < request->query_count; i++)
        if (!set_option(request, &request->query[i], options, error))
            return false;
    if (options_check(PREVIEW_OPTIONS, options, NULL, "", error))
        return true;
    /* There is no spec here to point into. */
    error->code = ERROR_INVALID_PARAMETER;
    error->pointer[0] = '\0';
    error->item_count = 0;
    return false;
}

static bool read_file(Request *request, File *file, Error *error) {
    Db *db = request_database(request, error);
    bool is_read = db && upload_read(db, request->path[0], &request->arena, file, error);
    request_release_database(request);
    /* A miss is a fault of the spec in a job, but of the address here. */
    if (!is_read && error->code == ERROR_UNKNOWN_UPLOAD)
        error->code = ERROR_NOT_FOUND;
    return is_read;
}

bool handle_upload_preview(Request *request, Error *error) {
    int64_t rows = DEFAULT_PREVIEW_ROWS;
    File file;
    json_t *options = json_object(), *preview = NULL;
    if (read_options(request, options, error) &&
        query_integer(request, "limit", 0, MAX_PREVIEW_ROWS, &rows, error) &&
        read_file(request, &file, error))
        preview = read_preview(&request->task, &request->arena, &file, options, (size_t)rows, error);
    json_decref(options);
    return preview && reply_json(request, 200, preview, error);
}
