/* The HTTP server. Each connection has a thread of its own, so a handler may block. */
#pragma once

#include "api/http/route.h"

typedef struct Server Server;

/* Binds the address in the service's settings and starts answering. */
Server *server_start(Service *service, HttpRoutes routes, Error *error);

/* The port that was bound, which differs from the setting when that is 0. */
unsigned server_port(const Server *server);

/* From now on new requests get `shutting_down`, unless their route outlasts a drain. Does not block. */
void server_drain(Server *server);

/* Requests that have begun and are not yet answered in full. */
size_t server_active_requests(const Server *server);

/* Ends the requests that remain, joins their threads and frees the server. */
void server_stop(Server *server);
