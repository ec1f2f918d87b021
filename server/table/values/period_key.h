/* Whole numbers that stand for times: the year 2024, the fiscal period 202403 or 2024003, the date key
 * 20240331. Each form is known by its year size, which is what one more year adds: 1, 100, 1,000 or 10,000.
 * Two forms compare as numbers without complaint, and wrongly, so they must be told apart. */
#pragma once

#include "table/values/value.h"

enum { DATE_KEY_YEAR = 10000 };

/* False for a key that is no day. */
bool date_from_key(int64_t key, int64_t *days);

/* The year size of a number that starts with a year from 1900 to 2199; else 0. */
int64_t key_year_size(int64_t key);

/* How the bounds of a dated hierarchy are written. */
typedef struct {
    Type type;         /* date, timestamp or integer */
    int64_t year_size; /* of integers that all have one form; else 0 */
    int64_t grain; /* the step from one instant to the next: 1, but for timestamps that are all whole days or
                      the like */
    int64_t last_period; /* of a fiscal year: 12, or the highest closing period that a bound has */
} TimeScale;

/* The instant `step` (1 or -1) after `value`: 202312 is followed by 202401, and 20240229 by 20240301. */
int64_t scale_step(TimeScale scale, int64_t value, int64_t step);

/* Puts a date, a timestamp or an integer on the scale. Dates, timestamps and date keys serve for one another.
 * False where the two cannot be compared, as a day cannot with a fiscal period. */
bool scale_place(TimeScale scale, Value instant, int64_t *out);

/* The same for a text, which may be "today". `now` is a timestamp. */
bool scale_parse(TimeScale scale, Text text, int64_t now, int64_t *out);

/* What the scale takes, for a hint: "a date such as 2024-12-31". */
const char *scale_example(TimeScale scale);
