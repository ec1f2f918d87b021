/* With tokens set, a request must bring one, and nothing else is asked. Without them the daemon trusts
 * whoever can reach it on loopback, and that includes any web page in the user's browser. So it then refuses
 * an Origin of another site, and a Host that is not its own, which is how a name that was pointed at
 * 127.0.0.1 shows. */
#include "api/http/access.h"

#include "api/http/reply.h"

#include <arpa/inet.h>
#include <sodium.h>
#include <strings.h>

bool access_has_tokens(const Settings *settings) {
    return settings->tokens.count || settings->read_tokens.count;
}

bool is_loopback_address(const char *address) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, address, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, address, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

/* `authority` is "name", "name:port" or "[address]:port". Any port will do, since tunnels change it. */
static bool is_own_host(const Settings *settings, const char *authority) {
    char name[256];
    bool is_bracketed = authority[0] == '[';
    size_t length = strcspn(authority + is_bracketed, is_bracketed ? "]" : ":");
    if (length >= sizeof name)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, authority + is_bracketed);
    return strcasecmp(name, "localhost") == 0 || is_loopback_address(name) ||
           strcasecmp(name, settings->listen_host) == 0;
}

static bool is_listed_origin(const Settings *settings, const char *origin) {
    for (size_t i = 0; i < settings->cors_origins.count; i++) {
        const char *listed = settings->cors_origins.items[i];
        /* An address that is copied from a browser ends in a slash, which an origin never does. */
        size_t length = strlen(listed) - text_ends_with(text_of(listed), TEXT("/"));
        if (strcmp(listed, "*") == 0 ||
            (strlen(origin) == length && strncasecmp(listed, origin, length) == 0))
            return true;
    }
    return false;
}

static bool is_same_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return authority && host && strcasecmp(authority + strlen("://"), host) == 0;
}

static bool refuse_origin(const char *origin, Error *error) {
    error_set(error, ERROR_FOREIGN_ORIGIN, "pages from \"%.*s\" may not call this API",
              TEXT_ARG(text_of(origin)));
    error_hint(error, "The operator can list the origin in ESPALIER_CORS_ORIGINS.");
    return false;
}

bool access_check_site(const Request *request, Error *error) {
    const Settings *settings = service_settings(request->service);
    if (access_has_tokens(settings))
        return true;
    const char *host = request->host;
    if (host && !settings->is_insecure && !is_own_host(settings, host)) {
        error_set(error, ERROR_FOREIGN_HOST, "this server does not answer to the name \"%.*s\"",
                  TEXT_ARG(text_of(host)));
        error_hint(error, "Call it as localhost, or have the operator set ESPALIER_TOKENS.");
        return false;
    }
    const char *origin = request_header(request, "Origin");
    return !origin || is_same_origin(origin, host) || is_listed_origin(settings, origin) ||
           refuse_origin(origin, error);
}

typedef struct {
    unsigned char bytes[crypto_generichash_BYTES];
} Digest;

static Digest digest_of(Text text) {
    Digest digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, (const unsigned char *)text.bytes, text.length,
                       NULL, 0);
    return digest;
}

/* Compares digests, and all of them, so that the time taken tells nothing of a token's bytes. */
static bool is_among(const Digest *given, StringList tokens) {
    bool is_found = false;
    for (size_t i = 0; i < tokens.count; i++) {
        Digest known = digest_of(text_of(tokens.items[i]));
        is_found |= sodium_memcmp(given->bytes, known.bytes, sizeof known.bytes) == 0;
    }
    return is_found;
}

bool access_check_token(Request *request, AccessLevel needed, Error *error) {
    const Settings *settings = service_settings(request->service);
    request->access = access_has_tokens(settings) ? ACCESS_PUBLIC : ACCESS_FULL;
    if (request->access >= needed)
        return true;
    const char *header = request_header(request, "Authorization");
    if (!header || strncasecmp(header, "Bearer ", strlen("Bearer ")) != 0) {
        error_set(error, ERROR_UNAUTHORIZED, "the request has no bearer token");
        error_hint(error, "Send the header \"Authorization: Bearer TOKEN\".");
        return false;
    }
    Digest given = digest_of(text_trim(text_of(header + strlen("Bearer "))));
    bool is_full = is_among(&given, settings->tokens), can_read = is_among(&given, settings->read_tokens);
    request->access = is_full ? ACCESS_FULL : can_read ? ACCESS_READ : ACCESS_PUBLIC;
    if (request->access >= needed)
        return true;
    if (!can_read)
        return FAIL(error, ERROR_UNAUTHORIZED, "the bearer token is not valid");
    error_set(error, ERROR_FORBIDDEN, "a read token cannot use this route");
    error_hint(error, "A read token sees jobs and their results. Use one of ESPALIER_TOKENS here.");
    return false;
}

bool access_is_preflight(const Request *request, const char *method) {
    return strcmp(method, "OPTIONS") == 0 && request_header(request, "Origin") &&
           request_header(request, "Access-Control-Request-Method");
}

bool handle_preflight(Request *request, Error *error) {
    const char *origin = request_header(request, "Origin");
    if (!is_listed_origin(service_settings(request->service), origin))
        return refuse_origin(origin, error);
    reply_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
    reply_header(
        request, "Access-Control-Allow-Headers",
        "Authorization, Content-Encoding, Content-Type, Idempotency-Key, If-None-Match, X-Request-Id");
    reply_header(request, "Access-Control-Max-Age", "7200");
    return reply_empty(request);
}

void access_add_cors_headers(Request *request) {
    const Settings *settings = service_settings(request->service);
    if (!settings->cors_origins.count)
        return;
    reply_header(request, "Vary", "Origin");
    const char *origin = request_header(request, "Origin");
    if (!origin || !is_listed_origin(settings, origin))
        return;
    reply_header(request, "Access-Control-Allow-Origin", origin);
    reply_header(request, "Access-Control-Expose-Headers",
                 "Content-Disposition, ETag, Location, Retry-After, X-Request-Id");
}
