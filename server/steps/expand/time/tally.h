/* Makes a History in one sweep through time. It keeps every owner's number as it stands, and takes a reading
 * of those that a moment has changed. */
#pragma once

#include "steps/expand/time/calendar.h"

typedef struct {
    Task *task;
    Arena scratch;
    size_t owner_count;
    size_t work;

    /* By owner. */
    uint32_t *values;
    uint32_t *last_read;
    bool *is_touched;
    uint32_t *touched;
    size_t touched_count;

    /* In the order that they were taken. */
    Reading *readings;
    uint32_t *owners;
    size_t count;
    size_t capacity;
} Tally;

MUST_USE bool tally_start(Tally *tally, Task *task, size_t owner_count, Error *error);

/* The owner's number, to be changed. It may pass below 0 and wrap on its way. */
uint32_t *tally_touch(Tally *tally, uint32_t owner);

/* Ends a moment. */
MUST_USE bool tally_read(Tally *tally, Moment now, Error *error);

/* Frees the tally, whether or not all has gone well. */
MUST_USE bool tally_finish(Tally *tally, bool ok, Arena *arena, History *out, Error *error);
