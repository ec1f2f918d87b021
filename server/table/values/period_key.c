#include "table/values/period_key.h"

#include "table/values/datetime.h"

bool date_from_key(int64_t key, int64_t *days) {
    return key > 0 && key <= 99991231 &&
           date_from_civil((CivilDate){(int)(key / 10000), (int)(key / 100 % 100), (int)(key % 100)}, days);
}

static int64_t date_to_key(int64_t days) {
    CivilDate date = date_to_civil(days);
    return date.year * 10000 + date.month * 100 + date.day;
}

int64_t key_year_size(int64_t key) {
    static const int64_t SIZES[] = {1, 100, 1000, DATE_KEY_YEAR};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        if (key / SIZES[i] >= 1900 && key / SIZES[i] < 2200)
            return SIZES[i];
    return 0;
}

int64_t scale_step(TimeScale scale, int64_t value, int64_t step) {
    int64_t days;
    bool has_periods = scale.year_size > 1 && scale.year_size < DATE_KEY_YEAR;
    if (scale.year_size == DATE_KEY_YEAR && date_from_key(value, &days) && date_in_range(days + step))
        return date_to_key(days + step);
    if (has_periods && value % scale.year_size == (step > 0 ? scale.last_period : 1))
        return value + step * (scale.year_size - scale.last_period + 1);
    return value + step * scale.grain;
}

bool scale_place(TimeScale scale, Value instant, int64_t *out) {
    int64_t days = instant.type == TYPE_TIMESTAMP ? timestamp_date(instant.integer) : instant.integer;
    if (instant.type == scale.type) {
        int64_t year_size = scale.year_size ? key_year_size(instant.integer) : 0;
        *out = instant.integer;
        return !year_size || year_size == scale.year_size;
    }
    if (instant.type == TYPE_INTEGER &&
        (instant.integer < 10000000 || !date_from_key(instant.integer, &days)))
        return false;
    *out = scale.type == TYPE_INTEGER ? date_to_key(days)
           : scale.type == TYPE_DATE  ? days
                                      : days * MICROSECONDS_PER_DAY;
    return scale.type != TYPE_INTEGER || scale.year_size == DATE_KEY_YEAR;
}

bool scale_parse(TimeScale scale, Text text, int64_t now, int64_t *out) {
    Value instant = {TYPE_TIMESTAMP, .integer = now};
    bool is_read = text_is(text, "today") || value_parse(text, scale.type, &instant) ||
                   value_parse(text, TYPE_DATE, &instant);
    return is_read && scale_place(scale, instant, out);
}

const char *scale_example(TimeScale scale) {
    if (scale.type != TYPE_INTEGER)
        return scale.type == TYPE_DATE ? "a date such as 2024-12-31"
                                       : "a date, or a time such as 2024-12-31T09:30:00Z";
    switch (scale.year_size) {
    case 1:
        return "a year such as 2024";
    case 100:
        return "a period such as 202412";
    case 1000:
        return "a period such as 2024012";
    case DATE_KEY_YEAR:
        return "a date, or a key such as 20241231";
    default:
        return "a whole number";
    }
}
