/* Time, as a dated hierarchy sees it. The distinct instants at which some row begins or ceases to hold are
 * numbered in order, and called moments. All further work is on those numbers, with periods that include
 * their first moment and not their last, whatever the type of the bounds and the kind of end. */
#pragma once

#include "steps/expand/time/bounds.h"

typedef uint32_t Moment;

typedef struct {
    Moment from;
    Moment to;
} Period;

/* A period for each of some rows. */
typedef struct {
    Moment *froms;
    Moment *tos;
} Periods;

/* The moments are 0 for an open start, then the instants, then `last`, and `last + 1` for an open end. */
typedef struct {
    bool is_inclusive;
    TimeScale scale;
    Moment first;  /* no instant is before it: 0, or 1 if that is the first instant of the type */
    Moment last;   /* just past the type's last instant: a period can end there, but not begin */
    Column starts; /* by moment: the `valid_from` of a period that begins then */
    Column ends;   /* likewise: the `valid_to` of one that ceases then */
} Calendar;

/* Numbers the instants, and gives each row its period. One whose end is before its start keeps both. */
MUST_USE bool calendar_make(Task *task, Arena *arena, const Bounds *bounds, bool is_inclusive, Calendar *out,
                            Periods periods, Error *error);

/* The moment that an instant on its scale falls in. */
Moment calendar_moment(const Calendar *calendar, int64_t instant);

/* Items, with an owner and a start for each. */
typedef struct {
    const uint32_t *owners;
    size_t owner_count;
    const Moment *froms;
    size_t count;
} Owned;

/* Each owner's items in the order of time. */
MUST_USE bool calendar_line_up(Task *task, Arena *arena, const Calendar *calendar, Owned items, Members *out,
                               Error *error);

/* For a sweep through time: the items that begin, and those that cease, at each moment. */
typedef struct {
    Members beginning;
    Members ceasing;
} Turns;

/* An item whose moments are NO_ROW is left out. */
MUST_USE bool calendar_turns(Task *task, Arena *arena, const Calendar *calendar, Periods periods,
                             size_t count, Turns *out, Error *error);

typedef struct {
    Moment from;
    uint32_t value;
} Reading;

/* A number for each of some owners. It is 0 before its first reading. */
typedef struct {
    const uint32_t *starts; /* by owner: its readings, in the order of time */
    const Reading *readings;
} History;

/* The number at `now`. If it changes before `*until`, that becomes the moment when it does. */
uint32_t history_at(const History *history, uint32_t owner, Moment now, Moment *until);
