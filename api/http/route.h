/* The route table, and finding a request's row in it. */
#pragma once

#include "api/http/request.h"

/* What a route asks of its caller when tokens are set. Each level includes those before it. */
typedef enum { ACCESS_PUBLIC, ACCESS_READ, ACCESS_FULL } AccessLevel;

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
    bool is_heavy;  /* parses a whole file or connects elsewhere, so only a few run at once */
    Handler *check; /* may refuse a request before its body is read */
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

/* `path` is not yet decoded. HEAD finds GET's row. Fails with `not_found` or `method_not_allowed`. */
const Route *route_find(const char *method, const char *path, Text parameters[MAX_PATH_PARAMETERS],
                        Error *error);

/* The value of an Allow header; nothing when no route has this path. */
void route_list_methods(const char *path, Buffer *out);
