/* What a route is, and finding a request's in a table of them. */
#pragma once

#include "api/http/request.h"

typedef enum {
    BODY_IGNORED,
    BODY_UPLOAD,   /* one file, stored */
    BODY_JOB,      /* a spec or form fields, and files that are stored */
    BODY_WORKFLOW, /* files, kept in memory */
} BodyKind;

typedef struct {
    const char *method;
    const char *path; /* as in openapi.yaml */
    AccessLevel access;
    Handler *handle;
    BodyKind body;
    bool is_heavy; /* parses a whole file or connects elsewhere, so only a few run at once */
    bool (*is_heavy_if)(const Request *request); /* for a route on which only some requests are */
    Handler *check;                              /* may refuse a request before its body is read */
    bool outlasts_drain;                         /* is still answered while the server shuts down */
} HttpRoute;

typedef struct {
    const HttpRoute *items;
    size_t count;
} HttpRoutes;

/* `path` is not yet decoded. HEAD finds GET's row. Fails with `not_found` or `method_not_allowed`. */
const HttpRoute *route_find(HttpRoutes routes, const char *method, const char *path,
                            Text parameters[MAX_PATH_PARAMETERS], Error *error);

/* The value of an Allow header; nothing when no route has this path. */
void route_list_methods(HttpRoutes routes, const char *path, Buffer *out);
