/* Whenever the server waits for a client, the client has a deadline: the idle time for a request's headers,
 * and an allowance for its body. The allowance starts at the idle time, runs down while we wait, and is
 * topped up by each piece that arrives, so a body may stall briefly but must keep up the least rate overall.
 *
 * One thread looks at every connection a few times a second. It closes those that are past their deadline,
 * and stops the work of a request whose client has hung up. */
#include "api/http/clients.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/json_memory.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

static const double ROUND_SECONDS = 0.2;
static const double LEAST_BYTES_PER_SECOND = 1024;

struct Client {
    Clients *clients;
    LIST_ENTRY(Client) link;
    int socket;
    bool is_surplus;
    pthread_mutex_t lock; /* guards the rest; taken after the list's */
    double deadline;      /* 0 while the client waits for us */
    double allowance;     /* seconds that the body may still fall behind the least rate */
    bool is_expired;
    Task *task;
    double request_began;
};

struct Clients {
    ClientRules rules;
    pthread_t watchdog;
    atomic_bool is_stopping;
    atomic_bool stops_tasks;
    pthread_mutex_t lock; /* guards the rest */
    LIST_HEAD(, Client) open;
    size_t count;
    size_t admitted;
};

void client_cut_off(Client *client, const Error *reason) {
    if (!client->clients->rules.is_encrypted) {
        Arena arena = arena_make(NULL);
        Buffer body = buffer_make(&arena), reply = buffer_make(&arena);
        json_memory_reset();
        json_t *problem = error_to_json(reason);
        json_write(&body, problem);
        json_decref(problem);
        int status = error_status(reason->code);
        buffer_format(&reply,
                      "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: application/problem+json\r\n"
                      "Content-Length: %zu\r\n\r\n%s",
                      status, MHD_get_reason_phrase_for((unsigned)status), body.length, buffer_string(&body));
        if (!body.failed)
            send(client->socket, reply.bytes, reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
        arena_free(&arena);
    }
    shutdown(client->socket, SHUT_RDWR);
}

static bool client_has_left(const Client *client) {
    struct pollfd watched = {.fd = client->socket, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
}

static void expire(Client *client) {
    client->is_expired = true;
    client->deadline = 0;
    if (!client->task) {
        /* A reply on an idle connection could be taken for the answer to the client's next request. */
        shutdown(client->socket, SHUT_RDWR);
        return;
    }
    Error reason = {0};
    error_set(&reason, ERROR_SLOW_CLIENT, "the body fell %g seconds behind a rate of %g bytes a second",
              client->clients->rules.idle_seconds, LEAST_BYTES_PER_SECOND);
    client_cut_off(client, &reason);
}

static void inspect(Client *client, double now) {
    pthread_mutex_lock(&client->lock);
    if (client->deadline > 0 && now > client->deadline)
        expire(client);
    else if (client->task && atomic_load(&client->clients->stops_tasks))
        task_stop(client->task, ERROR_SHUTTING_DOWN);
    else if (client->task && now - client->request_began > 1 && client_has_left(client))
        task_stop(client->task, ERROR_CANCELLED);
    pthread_mutex_unlock(&client->lock);
}

static void *watch(void *context) {
    Clients *clients = context;
    while (!atomic_load(&clients->is_stopping)) {
        clock_sleep(ROUND_SECONDS);
        pthread_mutex_lock(&clients->lock);
        double now = clock_seconds();
        for (Client *client = LIST_FIRST(&clients->open); client; client = LIST_NEXT(client, link))
            inspect(client, now);
        pthread_mutex_unlock(&clients->lock);
    }
    return NULL;
}

Clients *clients_start(ClientRules rules, Error *error) {
    Clients *clients = calloc(1, sizeof *clients);
    if (clients) {
        clients->rules = rules;
        pthread_mutex_init(&clients->lock, NULL);
        if (pthread_create(&clients->watchdog, NULL, watch, clients) == 0)
            return clients;
    }
    free(clients);
    error_set(error, ERROR_INTERNAL, "could not start the thread that watches connections");
    return NULL;
}

void clients_stop(Clients *clients) {
    if (!clients)
        return;
    atomic_store(&clients->is_stopping, true);
    pthread_join(clients->watchdog, NULL);
    pthread_mutex_destroy(&clients->lock);
    free(clients);
}

size_t clients_count(Clients *clients) {
    pthread_mutex_lock(&clients->lock);
    size_t count = clients->count;
    pthread_mutex_unlock(&clients->lock);
    return count;
}

void clients_stop_tasks(Clients *clients) {
    atomic_store(&clients->stops_tasks, true);
}

Client *client_open(Clients *clients, int socket) {
    Client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (Client){
        .clients = clients, .socket = socket, .deadline = clock_seconds() + clients->rules.idle_seconds};
    pthread_mutex_init(&client->lock, NULL);
    pthread_mutex_lock(&clients->lock);
    client->is_surplus = clients->admitted >= clients->rules.most;
    clients->admitted += !client->is_surplus;
    clients->count++;
    LIST_INSERT_HEAD(&clients->open, client, link);
    pthread_mutex_unlock(&clients->lock);
    return client;
}

void client_close(Client *client) {
    Clients *clients = client->clients;
    pthread_mutex_lock(&clients->lock);
    LIST_REMOVE(client, link);
    clients->admitted -= !client->is_surplus;
    clients->count--;
    pthread_mutex_unlock(&clients->lock);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

bool client_is_surplus(const Client *client) {
    return client->is_surplus;
}

void client_begin_request(Client *client, Task *task) {
    pthread_mutex_lock(&client->lock);
    client->task = task;
    client->request_began = clock_seconds();
    client->deadline = 0;
    client->allowance = client->clients->rules.idle_seconds;
    pthread_mutex_unlock(&client->lock);
}

void client_end_request(Client *client) {
    pthread_mutex_lock(&client->lock);
    client->task = NULL;
    client->deadline = clock_seconds() + client->clients->rules.idle_seconds;
    pthread_mutex_unlock(&client->lock);
}

void client_await_body(Client *client, size_t received) {
    double most = client->clients->rules.idle_seconds;
    pthread_mutex_lock(&client->lock);
    double allowance = client->allowance + (double)received / LEAST_BYTES_PER_SECOND;
    client->deadline = clock_seconds() + (allowance < most ? allowance : most);
    pthread_mutex_unlock(&client->lock);
}

bool client_arrived(Client *client) {
    pthread_mutex_lock(&client->lock);
    if (client->deadline > 0)
        client->allowance = client->deadline - clock_seconds();
    client->deadline = 0;
    bool is_in_time = !client->is_expired;
    pthread_mutex_unlock(&client->lock);
    return is_in_time;
}
