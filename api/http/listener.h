/* The listening socket. */
#pragma once

#include "jobs/settings.h"

typedef struct {
    int socket;
    unsigned port;
} Listener;

/* Refuses an address other than loopback, unless the settings have a token or are marked insecure. */
MUST_USE bool listener_open(Listener *listener, const Settings *settings, Error *error);
