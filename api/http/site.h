/* What all of a server's requests share. */
#pragma once

#include "api/http/clients.h"
#include "api/http/gate.h"
#include "api/http/metrics.h"

struct Site {
    Service *service;
    HttpRoutes routes;
    Clients *clients;
    RequestMetrics *metrics;
    Budget bodies; /* bytes of request bodies that are held in memory */
    Gate gates[TURN_KIND_COUNT];
    atomic_bool is_draining;
    atomic_size_t active_requests;
};
