/* What is posted for a notice: its body, and its headers. */
#pragma once

#include "store/pg/connections.h"
#include "webhooks/webhooks.h"

enum { MAX_MESSAGE_HEADERS = 6 };

typedef struct {
    Text body;
    const char *headers[MAX_MESSAGE_HEADERS]; /* whole lines */
    size_t header_count;
} Message;

typedef struct {
    const DbResult *notices; /* from notices_take */
    size_t row;
    const Webhook *webhook;
    const Connections *connections;
    Limits limits; /* on working out a job's lineage */
} MessageRequest;

MUST_USE bool message_make(const MessageRequest *request, Arena *arena, Message *out, Error *error);
