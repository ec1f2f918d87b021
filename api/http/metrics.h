/* Counts of requests, and all figures in Prometheus's text format. */
#pragma once

#include "api/http/route.h"

typedef struct RequestMetrics RequestMetrics;

RequestMetrics *metrics_create(HttpRoutes routes, Error *error);
void metrics_free(RequestMetrics *metrics);

/* On any thread. `route` is one of those routes, or NULL. */
void metrics_count(RequestMetrics *metrics, const HttpRoute *route, int status, double seconds);

typedef struct {
    size_t connections;
    size_t active_requests;
    ServiceFigures service;
} ServerFigures;

void metrics_write(const RequestMetrics *metrics, const ServerFigures *figures, Buffer *out);
