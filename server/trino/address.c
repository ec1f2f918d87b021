#include "trino/address.h"

#include <curl/curl.h>

bool is_trino_url(const char *url) {
    return text_starts_with(text_of(url), TEXT("trino://"));
}

static bool refuse(const char *fault, Error *error) {
    error_set(error, ERROR_INVALID_PARAMETER, "%s", fault);
    error_hint(error, "Write trino://user@host:port/catalog/schema, with any of the options tls, token and "
                      "ca_file after a ?. Within a part, write / as %%2F, @ as %%40 and %% as %%25.");
    return false;
}

/* Parts go into headers, so none may have a control character. */
static const char *decode(Arena *arena, Text encoded, Error *error) {
    int length = 0;
    char *decoded =
        encoded.length ? curl_easy_unescape(NULL, encoded.bytes, (int)encoded.length, &length) : NULL;
    bool is_plain = decoded != NULL;
    for (int i = 0; is_plain && i < length; i++)
        is_plain = (unsigned char)decoded[i] >= ' ';
    const char *kept = is_plain ? arena_string(arena, (Text){decoded, (size_t)length}, error) : NULL;
    curl_free(decoded);
    if (!is_plain)
        refuse("a part of it is missing, or has a control character", error);
    return kept;
}

/* Empty when the URL has no such part. */
static Text part_of(Arena *arena, CURLU *url, CURLUPart part, Error *error) {
    char *found = NULL;
    curl_url_get(url, part, &found, 0);
    Text kept = text_of(found ? arena_string(arena, text_of(found), error) : NULL);
    curl_free(found);
    return kept;
}

static bool read_path(Arena *arena, Text path, TrinoAddress *address, Error *error) {
    Text pieces[4] = {0};
    size_t count = 0;
    while (count < COUNT_OF(pieces) && text_next_piece(&path, TEXT("/"), &pieces[count]))
        count++;
    if (count != 3)
        return refuse("its path must be a catalog and a schema", error);
    return (address->catalog = decode(arena, pieces[1], error)) &&
           (address->schema = decode(arena, pieces[2], error));
}

static bool read_options(Arena *arena, Text query, TrinoAddress *address, const char **tls, Error *error) {
    for (Text option; query.length && text_next_piece(&query, TEXT("&"), &option);) {
        Text name = {0};
        text_next_piece(&option, TEXT("="), &name);
        const char **value = text_is(name, "tls")       ? tls
                             : text_is(name, "token")   ? &address->token
                             : text_is(name, "ca_file") ? &address->ca_file
                                                        : NULL;
        if (!value)
            return refuse("it has an unknown option", error);
        if (!(*value = decode(arena, option, error)))
            return false;
    }
    return true;
}

/* A secret turns TLS on, so that it never travels in the clear unless the operator says so. */
static bool choose_origin(Arena *arena, const char *tls, TrinoAddress *address, Error *error) {
    if (tls && strcmp(tls, "true") != 0 && strcmp(tls, "false") != 0)
        return refuse("its option tls must be true or false", error);
    if (address->password && address->token)
        return refuse("it has both a password and a token", error);
    bool has_tls = tls ? tls[0] == 't'
                       : address->password || address->token || address->ca_file ||
                             text_is(text_of(address->port), "443");
    if (!address->port)
        address->port = has_tls ? "443" : "8080";
    address->origin =
        arena_format(arena, error, "%s://%s:%s", has_tls ? "https" : "http", address->host, address->port);
    return address->origin != NULL;
}

static bool read_url(Arena *arena, CURLU *url, TrinoAddress *address, Error *error) {
    Text password = part_of(arena, url, CURLUPART_PASSWORD, error);
    const char *tls = NULL;
    address->host = part_of(arena, url, CURLUPART_HOST, error).bytes;
    address->port = part_of(arena, url, CURLUPART_PORT, error).bytes;
    if (!address->host || !(address->user = decode(arena, part_of(arena, url, CURLUPART_USER, error), error)))
        return false;
    if (password.length && !(address->password = decode(arena, password, error)))
        return false;
    return read_path(arena, part_of(arena, url, CURLUPART_PATH, error), address, error) &&
           read_options(arena, part_of(arena, url, CURLUPART_QUERY, error), address, &tls, error) &&
           choose_origin(arena, tls, address, error);
}

const TrinoAddress *trino_address_parse(Arena *arena, const char *name, const char *url, Error *error) {
    TrinoAddress *address = NEW(arena, TrinoAddress, 1, error);
    if (!address)
        return NULL;
    address->name = name;
    CURLU *parsed = curl_url();
    bool ok = parsed && curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK
                  ? read_url(arena, parsed, address, error)
                  : refuse("it cannot be parsed", error);
    curl_url_cleanup(parsed);
    return ok ? address : NULL;
}
