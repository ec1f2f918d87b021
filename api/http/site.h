/* What all of a server's requests share. */
#pragma once

#include "api/http/clients.h"
#include "api/http/metrics.h"

#include <semaphore.h>

struct Site {
    Service *service;
    HttpRoutes routes;
    Clients *clients;
    RequestMetrics *metrics;
    Budget bodies;     /* bytes of request bodies that are held in memory */
    sem_t heavy_slots; /* see HttpRoute.is_heavy */
    atomic_bool is_draining;
    atomic_size_t active_requests;
};
