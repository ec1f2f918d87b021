/* Posting the outbox's notices, each at least once. */
#pragma once

#include "store/pg/connections.h"
#include "webhooks/webhooks.h"

typedef struct {
    const Webhooks *webhooks;
    const Connections *connections;
    const char *database_url;
    Limits limits;        /* on making one message */
    double retry_seconds; /* the first wait after a failure */
    double tick_seconds;  /* between looks at the outbox */
    Task *lifetime;
    int stop_descriptor; /* becomes readable when `lifetime` is stopped */
} SenderOptions;

/* Returns once `lifetime` is stopped. It wants a thread of its own, and opens one database connection. */
void sender_run(const SenderOptions *options);
