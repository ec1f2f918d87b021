#include "webhooks/webhooks.h"

#include "store/records/notices.h"

#include <curl/curl.h>
#include <sodium.h>

Webhook *webhooks_find(const Webhooks *webhooks, const char *name) {
    for (size_t i = 0; i < webhooks->count; i++)
        if (strcmp(webhooks->items[i].name, name) == 0)
            return &webhooks->items[i];
    return NULL;
}

bool webhooks_check_name(const Webhooks *webhooks, const char *name, Error *error) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < webhooks->count; i++) {
        const char *known = webhooks->items[i].name;
        if (strcmp(known, OPENLINEAGE_WEBHOOK) == 0)
            continue;
        if (strcmp(known, name) == 0)
            return true;
        nearest_offer(&nearest, known);
    }
    /* A URL may hold a secret, so it is not repeated. */
    if (strstr(name, "://"))
        error_set(error, ERROR_UNKNOWN_WEBHOOK, "a webhook is given by its name, and never by a URL");
    else
        error_set(error, ERROR_UNKNOWN_WEBHOOK, "webhook \"%.*s\" does not exist", TEXT_ARG(text_of(name)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "The operator names each with a setting: ESPALIER_WEBHOOK_<NAME>=URL.");
    return false;
}

bool webhook_url_is_valid(const char *url) {
    CURLU *parsed = curl_url();
    char *scheme = NULL;
    bool is_valid = parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
                    curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
                    (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    curl_free(scheme);
    curl_url_cleanup(parsed);
    return is_valid;
}

bool webhook_set_secret(Webhook *webhook, Arena *arena, const char *secret, Error *error) {
    Text encoded = text_trim(text_of(secret));
    if (text_starts_with(encoded, TEXT("whsec_")))
        encoded = text_slice(encoded, strlen("whsec_"), encoded.length);
    unsigned char *key = NEW(arena, unsigned char, encoded.length, error);
    if (!key)
        return false;
    size_t length = 0;
    if (sodium_base642bin(key, encoded.length, encoded.bytes, encoded.length, "=\n", &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
        length) {
        webhook->key = (Text){(const char *)key, length};
        return true;
    }
    error_set(error, ERROR_INVALID_PARAMETER, "the secret of webhook \"%s\" is not in base64", webhook->name);
    error_hint(error, "This makes one: echo whsec_$(openssl rand -base64 32)");
    return false;
}
