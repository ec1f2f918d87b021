/* What is compiled into the binary: the console, and the descriptions of the API and the steps. */
#include "api/handlers/handlers.h"
#include "base/embedded.h"
#include "plan/reference.h"

static const char CONTENT_SECURITY_POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

static const struct {
    const char *extension, *media_type;
} MEDIA_TYPES[] = {
    {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
    {".yaml", "application/yaml"},
};

static const char *media_type_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(MEDIA_TYPES); i++)
        if (text_ends_with(text_of(name), text_of(MEDIA_TYPES[i].extension)))
            return MEDIA_TYPES[i].media_type;
    return MEDIA_TEXT;
}

static bool reply_embedded(Request *request, const char *name, Error *error) {
    const EmbeddedFile *file = WEB_FILES;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name)
        return FAIL(error, ERROR_NOT_FOUND, "the console has no file \"%.*s\"", TEXT_ARG(text_of(name)));
    reply_header(request, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
    reply_header(request, "Referrer-Policy", "same-origin");
    return reply_bytes(request, 200, media_type_of(name), file->content);
}

bool handle_console_page(Request *request, Error *error) {
    return reply_embedded(request, "index.html", error);
}

bool handle_console_file(Request *request, Error *error) {
    const char *name = request->path[1]
                           ? arena_format(&request->arena, error, "%s/%s", request->path[0], request->path[1])
                           : request->path[0];
    return name && reply_embedded(request, name, error);
}

bool handle_openapi(Request *request, Error *error) {
    return QUERY_ALLOW_NONE(request, error) && reply_embedded(request, "openapi.yaml", error);
}

bool handle_step_list(Request *request, Error *error) {
    return QUERY_ALLOW_NONE(request, error) && reply_json(request, 200, steps_reference(), error);
}
