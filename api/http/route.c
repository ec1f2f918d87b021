#include "api/http/route.h"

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

static void refuse_path(HttpRoutes routes, const char *path, Error *error) {
    error_set(error, ERROR_NOT_FOUND, "there is no route \"%.*s\"", TEXT_ARG(text_of(path)));
    Arena arena = arena_make(NULL);
    Nearest nearest = {.wanted = path};
    for (size_t i = 0; i < routes.count && path[0] == '/' && strlen(path) < 200; i++)
        offer_path(&nearest, &arena, routes.items[i].path);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "GET /openapi.yaml lists every route.");
    arena_free(&arena);
}

const HttpRoute *route_find(HttpRoutes routes, const char *method, const char *path,
                            Text parameters[MAX_PATH_PARAMETERS], Error *error) {
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    bool is_known_path = false;
    for (size_t i = 0; i < routes.count; i++) {
        Text found[MAX_PATH_PARAMETERS] = {0};
        if (!path_matches(routes.items[i].path, path, found))
            continue;
        if (strcmp(routes.items[i].method, wanted) == 0) {
            memcpy(parameters, found, sizeof found);
            return &routes.items[i];
        }
        is_known_path = true;
    }
    if (is_known_path) {
        error_set(error, ERROR_METHOD_NOT_ALLOWED, "this route does not take %.*s",
                  TEXT_ARG(text_of(method)));
        error_hint(error, "The Allow header lists the methods that it takes.");
    } else {
        refuse_path(routes, path, error);
    }
    return NULL;
}

void route_list_methods(HttpRoutes routes, const char *path, Buffer *out) {
    for (size_t i = 0; i < routes.count; i++) {
        Text parameters[MAX_PATH_PARAMETERS];
        if (path_matches(routes.items[i].path, path, parameters))
            buffer_format(out, "%s%s%s", out->length ? ", " : "", routes.items[i].method,
                          strcmp(routes.items[i].method, "GET") == 0 ? ", HEAD" : "");
    }
}
