/* URLs and connection strings. libpq quotes the host, port, user and database in its messages, and those go
 * to the log. A slip in the URL can put a password into any of them, so such a URL is never tried. */
#include "store/pg/db_internal.h"

#include <stdlib.h>

bool db_url_is_in(const char *text) {
    return strstr(text, "postgresql://") || strstr(text, "postgres://") || strcasestr(text, "password=");
}

/* libpq ends the password at the first @, and sees none if a / comes before that. Either way an @ is left
 * over in the host or the database's name. */
static bool has_stray_at_sign(const char *url) {
    if (!text_starts_with(text_of(url), TEXT("postgresql://")) &&
        !text_starts_with(text_of(url), TEXT("postgres://")))
        return false;
    const char *rest = strstr(url, "://") + strlen("://");
    size_t credentials = strcspn(rest, "@/");
    if (rest[credentials] == '@')
        rest += credentials + 1;
    return rest[strcspn(rest, "@?")] == '@';
}

/* As in "user= password=secret", where the user's name swallows what follows it. */
static bool holds_misplaced_password(const PQconninfoOption *option) {
    if (!option->val || strstr(option->keyword, "password"))
        return false;
    if (strcmp(option->keyword, "port") == 0)
        return option->val[strspn(option->val, "0123456789, ")] != '\0';
    return db_url_is_in(option->val);
}

bool db_url_is_valid(const char *url) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_valid = options && !has_stray_at_sign(url);
    for (const PQconninfoOption *option = options; is_valid && option->keyword; option++)
        is_valid = !holds_misplaced_password(option);
    PQconninfoFree(options);
    return is_valid;
}

static const char *value_in(const PQconninfoOption *options, const char *keyword) {
    for (; options && options->keyword; options++)
        if (strcmp(options->keyword, keyword) == 0 && options->val && *options->val)
            return options->val;
    return NULL;
}

static const char *effective_value(PQconninfoOption *const layers[2], const char *keyword,
                                   const char *fallback) {
    const char *value = value_in(layers[0], keyword);
    if (!value)
        value = value_in(layers[1], keyword);
    return value ? value : fallback;
}

static Text first_listed(const char *list, const char *fallback) {
    size_t length = strcspn(list, ",");
    return length ? (Text){list, length} : text_of(fallback);
}

json_t *db_url_locate(const char *url) {
    PQconninfoOption *const layers[] = {PQconninfoParse(url, NULL), PQconndefaults()};
    Text host =
        first_listed(effective_value(layers, "host", effective_value(layers, "hostaddr", "")), "localhost");
    Text port = first_listed(effective_value(layers, "port", ""), "5432");
    if (host.bytes[0] == '/' || host.bytes[0] == '@')
        host = TEXT("localhost");
    bool is_ipv6 = memchr(host.bytes, ':', host.length) != NULL;
    json_t *server = json_sprintf(is_ipv6 ? "[%.*s]:%.*s" : "%.*s:%.*s", (int)host.length, host.bytes,
                                  (int)port.length, port.bytes);
    json_t *place = json_pack("{s:o, s:s}", "server", server, "database",
                              effective_value(layers, "dbname", effective_value(layers, "user", "")));
    PQconninfoFree(layers[0]);
    PQconninfoFree(layers[1]);
    return place;
}

static void add_option(Buffer *out, const char *keyword, const char *value) {
    buffer_format(out, "%s%s='", out->length ? " " : "", keyword);
    for (const char *at = value; *at; at++) {
        if (*at == '\'' || *at == '\\')
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, *at);
    }
    buffer_add_byte(out, '\'');
}

bool db_export_url(const char *url, Buffer *out) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool ok = options != NULL;
    for (const PQconninfoOption *option = options; ok && option->keyword; option++) {
        if (option->val && strcmp(option->keyword, "password") == 0)
            ok = setenv(option->envvar, option->val, 1) == 0;
        else if (option->val)
            add_option(out, option->keyword, option->val);
    }
    PQconninfoFree(options);
    return ok;
}
