#include "api/http/route.h"

#include "api/handlers/handlers.h"

const Route ROUTES[] = {
    {"POST", "/v1/jobs", ACCESS_FULL, handle_job_submit, BODY_JOB, .check = check_job_submit},
    {"GET", "/v1/jobs", ACCESS_READ, handle_job_list},
    {"GET", "/v1/jobs/{job}", ACCESS_READ, handle_job_show},
    {"DELETE", "/v1/jobs/{job}", ACCESS_FULL, handle_job_delete},
    {"POST", "/v1/jobs/{job}/cancel", ACCESS_FULL, handle_job_cancel},
    {"GET", "/v1/jobs/{job}/outputs/{name}", ACCESS_READ, handle_job_output},
    {"GET", "/v1/jobs/{job}/cycles", ACCESS_READ, handle_job_cycles},
    {"GET", "/v1/jobs/{job}/problems", ACCESS_READ, handle_job_problems},
    {"GET", "/v1/jobs/{job}/nodes", ACCESS_READ, handle_job_nodes},
    {"GET", "/v1/jobs/{job}/descendants", ACCESS_READ, handle_job_descendants},
    {"GET", "/v1/jobs/{job}/ancestors", ACCESS_READ, handle_job_ancestors},
    {"GET", "/v1/jobs/{job}/lineage", ACCESS_READ, handle_job_lineage, .is_heavy = true},
    {"POST", "/v1/workflows/lineage", ACCESS_FULL, handle_workflow_lineage, BODY_WORKFLOW, .is_heavy = true},
    {"POST", "/v1/uploads", ACCESS_FULL, handle_upload_create, BODY_UPLOAD, .check = check_upload_create},
    {"GET", "/v1/uploads", ACCESS_FULL, handle_upload_list},
    {"GET", "/v1/uploads/{id}", ACCESS_FULL, handle_upload_show},
    {"DELETE", "/v1/uploads/{id}", ACCESS_FULL, handle_upload_delete},
    {"GET", "/v1/uploads/{id}/preview", ACCESS_FULL, handle_upload_preview, .is_heavy = true},
    {"GET", "/v1/connections", ACCESS_FULL, handle_connection_list},
    {"GET", "/v1/connections/{name}/tables", ACCESS_FULL, handle_connection_tables, .is_heavy = true},
    {"GET", "/v1/steps", ACCESS_PUBLIC, handle_step_list},
    {"GET", "/healthz", ACCESS_PUBLIC, handle_health},
    {"GET", "/readyz", ACCESS_PUBLIC, handle_readiness},
    {"GET", "/metrics", ACCESS_READ, handle_metrics},
    {"GET", "/openapi.yaml", ACCESS_PUBLIC, handle_openapi},
    {"GET", "/", ACCESS_PUBLIC, handle_console_page},
    {"GET", "/console/{name}", ACCESS_PUBLIC, handle_console_file},
};

const size_t ROUTE_COUNT = COUNT_OF(ROUTES);

static bool path_matches(const char *pattern, const char *path, Text *parameters) {
    while (*pattern) {
        if (*pattern == '{') {
            size_t length = strcspn(path, "/");
            if (length == 0)
                return false;
            *parameters++ = (Text){path, length};
            path += length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

/* Offers the pattern with its parameters taken from the same segments of `path`. */
static void offer_path(Nearest *nearest, Arena *arena, const char *pattern) {
    Buffer candidate = buffer_make(arena);
    Text patterns = text_of(pattern + 1), segments = text_of(nearest->wanted + 1), piece, segment;
    while (text_next_piece(&patterns, TEXT("/"), &piece)) {
        bool has_segment = text_next_piece(&segments, TEXT("/"), &segment) && segment.length;
        buffer_add_byte(&candidate, '/');
        buffer_add(&candidate, has_segment && text_starts_with(piece, TEXT("{")) ? segment : piece);
    }
    nearest_offer(nearest, buffer_string(&candidate));
}

static void refuse_path(const char *path, Error *error) {
    error_set(error, ERROR_NOT_FOUND, "there is no route \"%.*s\"", TEXT_ARG(text_of(path)));
    Arena arena = arena_make(NULL);
    Nearest nearest = {.wanted = path};
    for (size_t i = 0; i < ROUTE_COUNT && path[0] == '/' && strlen(path) < 200; i++)
        offer_path(&nearest, &arena, ROUTES[i].path);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "GET /openapi.yaml lists every route.");
    arena_free(&arena);
}

const Route *route_find(const char *method, const char *path, Text parameters[MAX_PATH_PARAMETERS],
                        Error *error) {
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    bool is_known_path = false;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        Text found[MAX_PATH_PARAMETERS] = {0};
        if (!path_matches(ROUTES[i].path, path, found))
            continue;
        if (strcmp(ROUTES[i].method, wanted) == 0) {
            memcpy(parameters, found, sizeof found);
            return &ROUTES[i];
        }
        is_known_path = true;
    }
    if (is_known_path) {
        error_set(error, ERROR_METHOD_NOT_ALLOWED, "this route does not take %.*s",
                  TEXT_ARG(text_of(method)));
        error_hint(error, "The Allow header lists the methods that it takes.");
    } else {
        refuse_path(path, error);
    }
    return NULL;
}

void route_list_methods(const char *path, Buffer *out) {
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        Text parameters[MAX_PATH_PARAMETERS];
        if (path_matches(ROUTES[i].path, path, parameters))
            buffer_format(out, "%s%s%s", out->length ? ", " : "", ROUTES[i].method,
                          strcmp(ROUTES[i].method, "GET") == 0 ? ", HEAD" : "");
    }
}
