#pragma once

#include <stdint.h>

/* Seconds on a clock that never steps back. */
double clock_seconds(void);

/* The time of day, as a timestamp: microseconds from 2000-01-01 in UTC. */
int64_t clock_timestamp(void);

void clock_sleep(double seconds);
