#include "jobs/settings_internal.h"

#include "store/records/notices.h"

#include <stdlib.h>

static bool check_url(const char *flag, const char *url, Error *error) {
    if (db_url_is_valid(url))
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "--%s is not a valid Postgres URL", flag);
    error_hint(error, "Write postgresql://user:password@host:port/database. Within a part, write / as %%2F, "
                      "@ as %%40 and %% as %%25.");
    return false;
}

/* The NAME in "kind-NAME", with underscores for its dashes. */
static const char *name_in(Settings *settings, Text flag, const char *kind, Error *error) {
    char *name =
        arena_string(&settings->arena, text_slice(flag, text_find(flag, TEXT("-")) + 1, flag.length), error);
    if (!name)
        return NULL;
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
    if (*name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return name;
    error_set(error, ERROR_INVALID_PARAMETER, "a %s cannot be called \"%s\"", kind, name);
    return NULL;
}

static bool add_connection(Settings *settings, const char *flag, const char *name, const char *url,
                           Error *error) {
    if (strcmp(name, DEFAULT_CONNECTION) == 0)
        return FAIL(error, ERROR_INVALID_PARAMETER, "a connection cannot be called \"%s\"", name);
    Connections *connections = &settings->connections;
    Connection added = {.name = name, .url = url, .is_writable = flag[0] == 't'};
    if (is_trino_url(url) && !(added.trino = trino_address_parse(&settings->arena, name, url, error))) {
        error_prefix(error, "--%s is not a valid Trino URL: ", flag);
        return false;
    }
    if (!added.trino && !check_url(flag, url, error))
        return false;
    size_t at = 1;
    while (at < connections->count && strcmp(connections->items[at].name, name) != 0)
        at++;
    if (at < connections->count && connections->items[at].is_writable != added.is_writable) {
        error_set(error, ERROR_INVALID_PARAMETER, "connection \"%s\" is both a source and a target", name);
        error_hint(error, "A target can be read as well, so leave the source out.");
        return false;
    }
    connections->items[at] = added;
    connections->count += at == connections->count;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Connection *)a)->name, ((const Connection *)b)->name);
}

/* Its URL and its secret may come in either order. */
static Webhook *find_or_add_webhook(Webhooks *webhooks, const char *name) {
    Webhook *webhook = webhooks_find(webhooks, name);
    if (!webhook) {
        webhook = &webhooks->items[webhooks->count++];
        webhook->name = name;
    }
    return webhook;
}

static bool set_webhook_url(Webhook *webhook, const char *flag, const char *url, Error *error) {
    webhook->url = url;
    return webhook_url_is_valid(url) ||
           FAIL(error, ERROR_INVALID_PARAMETER, "--%s is not a valid http or https URL", flag);
}

static bool drop_suffix(Text *text, Text suffix) {
    bool has_it = text_ends_with(*text, suffix);
    text->length -= has_it ? suffix.length : 0;
    return has_it;
}

static bool is_webhook_flag(const char *flag) {
    return text_starts_with(text_of(flag), TEXT("webhook-"));
}

bool is_endpoint_flag(const char *flag) {
    return text_starts_with(text_of(flag), TEXT("source-")) ||
           text_starts_with(text_of(flag), TEXT("target-")) || is_webhook_flag(flag);
}

bool endpoints_add(Settings *settings, const char *flag, const char *value, Error *error) {
    Text stem = text_of(flag);
    drop_suffix(&stem, TEXT(FILE_SUFFIX));
    bool is_webhook = is_webhook_flag(flag), is_secret = is_webhook && drop_suffix(&stem, TEXT("-secret"));
    if (text_find(stem, TEXT("-")) == SIZE_MAX)
        return FAIL(error, ERROR_INVALID_PARAMETER, "--%s lacks a name", flag);
    const char *name = name_in(settings, stem, is_webhook ? "webhook" : "connection", error);
    if (!name)
        return false;
    if (!is_webhook)
        return add_connection(settings, flag, name, value, error);
    Webhook *webhook = find_or_add_webhook(&settings->webhooks, name);
    return is_secret ? webhook_set_secret(webhook, &settings->arena, value, error)
                     : set_webhook_url(webhook, flag, value, error);
}

static bool add_openlineage(Settings *settings, Error *error) {
    const char *key = settings->openlineage_api_key;
    if (!settings->openlineage_url)
        return !key || FAIL(error, ERROR_INVALID_PARAMETER, "--openlineage-api-key needs --openlineage-url");
    if (key && strpbrk(key, "\r\n"))
        return FAIL(error, ERROR_INVALID_PARAMETER, "--openlineage-api-key has several lines");
    Webhook *webhook = find_or_add_webhook(&settings->webhooks, OPENLINEAGE_WEBHOOK);
    webhook->token = key;
    return set_webhook_url(webhook, "openlineage-url", settings->openlineage_url, error);
}

bool endpoints_complete(Settings *settings, Error *error) {
    if (settings->database_url && !check_url("database-url", settings->database_url, error))
        return false;
    qsort(settings->connections.items + 1, settings->connections.count - 1, sizeof(Connection), by_name);
    for (size_t i = 0; i < settings->webhooks.count; i++)
        if (!settings->webhooks.items[i].url)
            return FAIL(error, ERROR_INVALID_PARAMETER, "webhook \"%s\" has a secret but no URL",
                        settings->webhooks.items[i].name);
    return add_openlineage(settings, error);
}
