/* Lets a few threads in at once, and the others in the order in which they came. */
#pragma once

#include "base/monitor.h"
#include "base/task.h"

#include <sys/queue.h>

typedef struct {
    Monitor monitor;    /* guards the rest */
    size_t free_places; /* 0 while any thread waits */
    TAILQ_HEAD(, GateWaiter) waiters;
} Gate;

void gate_init(Gate *gate, size_t places);
void gate_destroy(Gate *gate);

/* Fails when the task stops, or with `busy` after `seconds`, which may be INFINITY. */
MUST_USE bool gate_enter(Gate *gate, Task *task, double seconds, Error *error);
void gate_leave(Gate *gate);
