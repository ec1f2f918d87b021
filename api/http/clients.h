/* Open connections, and the watchdog that closes those which are too slow. libmicrohttpd's own timeout
 * starts again with every byte, so by itself it lets a trickle hold a connection for ever. */
#pragma once

#include "base/task.h"

typedef struct Clients Clients;
typedef struct Client Client;

typedef struct {
    size_t most;
    double idle_seconds;
    bool is_encrypted;
} ClientRules;

Clients *clients_start(ClientRules rules, Error *error);

/* Once every client is closed. Takes NULL. */
void clients_stop(Clients *clients);

size_t clients_count(Clients *clients);

/* Stops the task of every request, now and from now on, with `shutting_down`. */
void clients_stop_tasks(Clients *clients);

/* NULL when out of memory. The client has the idle time to send a request's headers. */
Client *client_open(Clients *clients, int socket);
void client_close(Client *client);

/* Whether it connected while the most were open already. */
bool client_is_surplus(const Client *client);

/* From the headers until the reply is sent. `task` is stopped, as `cancelled`, if the client leaves. */
void client_begin_request(Client *client, Task *task);
void client_end_request(Client *client);

/* Starts the clock on the next piece of a body, having credited the client with the last one. */
void client_await_body(Client *client, size_t received);

/* Stops the clock. False if time had run out, and the client has been cut off. */
MUST_USE bool client_arrived(Client *client);

/* Answers and hangs up in the middle of a body, where libmicrohttpd cannot queue a reply. Under TLS it only
 * hangs up. */
void client_cut_off(Client *client, const Error *reason);
