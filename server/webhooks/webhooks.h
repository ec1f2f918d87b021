/* The endpoints that the operator has named. A request only ever carries such a name, never a URL. */
#pragma once

#include "base/arena.h"

/* All but the name are secrets: never shown or logged. */
typedef struct {
    const char *name;
    const char *url;
    Text key;          /* that signs its notices; may be empty */
    const char *token; /* sent as a bearer token; may be NULL */
} Webhook;

typedef struct {
    Webhook *items;
    size_t count;
} Webhooks;

/* NULL when there is none. */
Webhook *webhooks_find(const Webhooks *webhooks, const char *name);

/* For a name in a spec: fails with `unknown_webhook`. */
MUST_USE bool webhooks_check_name(const Webhooks *webhooks, const char *name, Error *error);

/* Whether it is an http or https URL. */
bool webhook_url_is_valid(const char *url);

/* Decodes a secret as Standard Webhooks writes it: base64, after an optional "whsec_". */
MUST_USE bool webhook_set_secret(Webhook *webhook, Arena *arena, const char *secret, Error *error);
