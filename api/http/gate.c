/* A thread that leaves hands its place to the one that has waited longest. So a download, which leaves and
 * comes back for each chunk, cannot keep the others out. */
#include "api/http/gate.h"

#include "base/clock.h"

static const double CHECK_SECONDS = 0.1;

typedef struct GateWaiter {
    TAILQ_ENTRY(GateWaiter) line;
    bool has_place;
} GateWaiter;

void gate_init(Gate *gate, size_t places) {
    monitor_init(&gate->monitor);
    gate->free_places = places;
    TAILQ_INIT(&gate->waiters);
}

void gate_destroy(Gate *gate) {
    monitor_destroy(&gate->monitor);
}

static bool await_place(Gate *gate, Task *task, double deadline, Error *error) {
    GateWaiter waiter = {0};
    TAILQ_INSERT_TAIL(&gate->waiters, &waiter, line);
    while (!waiter.has_place && task_check(task, error)) {
        if (clock_seconds() > deadline) {
            error_set(error, ERROR_BUSY, "the server has as many requests of this kind as it takes");
            break;
        }
        monitor_wait(&gate->monitor, clock_seconds() + CHECK_SECONDS);
    }
    if (!waiter.has_place)
        TAILQ_REMOVE(&gate->waiters, &waiter, line);
    return waiter.has_place;
}

bool gate_enter(Gate *gate, Task *task, double seconds, Error *error) {
    pthread_mutex_lock(&gate->monitor.lock);
    bool is_free = gate->free_places > 0;
    gate->free_places -= is_free;
    bool ok = is_free || await_place(gate, task, clock_seconds() + seconds, error);
    pthread_mutex_unlock(&gate->monitor.lock);
    return ok;
}

void gate_leave(Gate *gate) {
    pthread_mutex_lock(&gate->monitor.lock);
    GateWaiter *next = TAILQ_FIRST(&gate->waiters);
    if (next) {
        TAILQ_REMOVE(&gate->waiters, next, line);
        next->has_place = true;
        pthread_cond_broadcast(&gate->monitor.changed);
    } else {
        gate->free_places++;
    }
    pthread_mutex_unlock(&gate->monitor.lock);
}
