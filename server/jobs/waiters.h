/* The requests that are waiting for jobs to end. Safe on any thread. */
#pragma once

#include "base/monitor.h"
#include "store/pg/db.h"

typedef struct Waiter {
    char job_id[UUID_SIZE];
    Monitor monitor;
    bool is_woken;
    struct Waiter *next;
} Waiter;

typedef struct {
    pthread_mutex_t lock;
    Waiter *first;
    size_t count;
} Waiters;

void waiters_add(Waiters *waiters, Waiter *waiter, const char *job_id);
void waiters_remove(Waiters *waiters, Waiter *waiter);

/* A NULL `job_id` wakes all. */
void waiters_wake(Waiters *waiters, const char *job_id);

/* Their jobs' ids, separated by commas. */
void waiters_list(Waiters *waiters, Buffer *ids);
size_t waiters_count(Waiters *waiters);

/* True if it was woken, since the last call and before the deadline. */
bool waiter_sleep(Waiter *waiter, double deadline);
