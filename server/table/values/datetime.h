/* Dates are days, and timestamps microseconds, from 2000-01-01, as in PostgreSQL. Years run from 1 to 9999.
 */
#pragma once

#include "base/text.h"

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

enum { DATETIME_TEXT_SIZE = 32 };

typedef struct {
    int year;
    int month;
    int day;
} CivilDate;

/* False for a day that does not exist. */
bool date_from_civil(CivilDate civil, int64_t *days);
CivilDate date_to_civil(int64_t days);
bool date_in_range(int64_t days);

/* The day that a timestamp falls on. */
int64_t timestamp_date(int64_t microseconds);

/* ISO 8601. A timestamp's time is optional and follows a space or a T; an offset converts it to UTC. */
bool date_parse(Text text, int64_t *days);
bool timestamp_parse(Text text, int64_t *microseconds);

/* For casts, which also take 2024-3-4, 2024/03/04 and 20240304. `days` is the day as it was written. */
bool datetime_parse_loosely(Text text, int64_t *days, int64_t *microseconds);

/* The parts of those. time_take moves `rest` past "09:30:15.25", whose fields may `loosely` have one digit.
 * An offset is all of `rest`: nothing, "Z", "UTC" or "+02:00". */
bool time_take(Text *rest, bool loosely, int64_t *microseconds);
bool offset_parse(Text rest, int64_t *microseconds);

/* As PostgreSQL writes them: "2024-03-04" and "2024-03-04 09:30:00.25". */
size_t date_format(int64_t days, char out[DATETIME_TEXT_SIZE]);
size_t timestamp_format(int64_t microseconds, char out[DATETIME_TEXT_SIZE]);
