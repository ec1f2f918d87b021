/* Functions of dates and timestamps, all in UTC. */
#include "expr/functions/function.h"

#include <strings.h>
#include <time.h>

#define SECOND INT64_C(1000000)
#define UNIX_EPOCH_DAY INT64_C(-10957)

typedef struct {
    int64_t days;
    int64_t time; /* microseconds since midnight */
    CivilDate civil;
} CalendarTime;

typedef struct {
    const char *name;
    int64_t (*read)(CalendarTime moment); /* the field, in units of 10^-scale */
    int64_t microseconds; /* the length of a unit is one of these two; a mere field has neither */
    int64_t months;
    int scale;
} Unit;

static CalendarTime moment_of(Value value) {
    int64_t days = value.type == TYPE_DATE ? value.integer : timestamp_date(value.integer);
    return (CalendarTime){days, value.type == TYPE_DATE ? 0 : value.integer - days * MICROSECONDS_PER_DAY,
                          date_to_civil(days)};
}

static int64_t read_microseconds(CalendarTime moment) {
    return moment.time % (60 * SECOND);
}

static int64_t read_minute(CalendarTime moment) {
    return moment.time / (60 * SECOND) % 60;
}

static int64_t read_hour(CalendarTime moment) {
    return moment.time / (3600 * SECOND);
}

static int64_t read_day(CalendarTime moment) {
    return moment.civil.day;
}

static int64_t read_month(CalendarTime moment) {
    return moment.civil.month;
}

static int64_t read_quarter(CalendarTime moment) {
    return (moment.civil.month + 2) / 3;
}

static int64_t read_year(CalendarTime moment) {
    return moment.civil.year;
}

/* Day 0 was a Saturday. */
static int64_t read_iso_weekday(CalendarTime moment) {
    return (moment.days % 7 + 12) % 7 + 1;
}

static int64_t read_weekday(CalendarTime moment) {
    return read_iso_weekday(moment) % 7;
}

static int64_t read_day_of_year(CalendarTime moment) {
    int64_t first = 0;
    date_from_civil((CivilDate){moment.civil.year, 1, 1}, &first);
    return moment.days - first + 1;
}

/* An ISO week belongs to the year that its Thursday is in. */
static CalendarTime thursday_of(CalendarTime moment) {
    return moment_of((Value){.type = TYPE_DATE, .integer = moment.days + 4 - read_iso_weekday(moment)});
}

static int64_t read_week(CalendarTime moment) {
    return (read_day_of_year(thursday_of(moment)) + 6) / 7;
}

static int64_t read_iso_year(CalendarTime moment) {
    return thursday_of(moment).civil.year;
}

static int64_t read_epoch(CalendarTime moment) {
    return (moment.days - UNIX_EPOCH_DAY) * MICROSECONDS_PER_DAY + moment.time;
}

static const Unit UNITS[] = {
    {"year", read_year, .months = 12},
    {"quarter", read_quarter, .months = 3},
    {"month", read_month, .months = 1},
    {"week", read_week, 7 * MICROSECONDS_PER_DAY},
    {"day", read_day, MICROSECONDS_PER_DAY},
    {"hour", read_hour, 3600 * SECOND},
    {"minute", read_minute, 60 * SECOND},
    {"second", read_microseconds, SECOND, .scale = 6},
    {"millisecond", read_microseconds, 1000, .scale = 3},
    {"microsecond", read_microseconds, 1},
    {"dow", read_weekday},
    {"isodow", read_iso_weekday},
    {"doy", read_day_of_year},
    {"isoyear", read_iso_year},
    {"epoch", read_epoch, .scale = 6},
};

/* In any letter case, singular or plural. */
static const Unit *find_unit(Text name) {
    if (name.length && (name.bytes[name.length - 1] | 0x20) == 's')
        name.length--;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (strlen(UNITS[i].name) == name.length && strncasecmp(UNITS[i].name, name.bytes, name.length) == 0)
            return &UNITS[i];
    return NULL;
}

static bool has_length(const Unit *unit) {
    return unit->microseconds || unit->months;
}

static const Unit *unit_for(const Node *node, Text name, Error *error) {
    const Unit *unit = find_unit(name);
    bool truncates = node->type == TYPE_TIMESTAMP;
    if (!unit || (truncates && !has_length(unit))) {
        error_set(error, ERROR_INVALID_VALUE, "unknown unit \"%.*s\"", TEXT_ARG(name));
        error_hint(error, "Use year, quarter, month, week, day, hour, minute or second%s.",
                   truncates ? "" : "; or dow, isodow, doy, isoyear or epoch");
        return NULL;
    }
    if (node->operands[1]->type == TYPE_DATE && unit->microseconds &&
        unit->microseconds < MICROSECONDS_PER_DAY) {
        error_set(error, ERROR_INVALID_VALUE, "a date has no %s", unit->name);
        error_hint(error, "Cast it with ::timestamp.");
        return NULL;
    }
    return unit;
}

bool prepare_unit(Node *node, Arena *arena, Error *error) {
    (void)arena;
    const Node *name = node->operands[0];
    if (name->kind != NODE_CONSTANT || name->value.is_null)
        return true;
    node->prepared = unit_for(node, name->value.text, error);
    return node->prepared != NULL;
}

static const Unit *unit_of(const ScalarCall *call) {
    return call->node->prepared ? call->node->prepared
                                : unit_for(call->node, call->arguments[0].text, call->error);
}

bool call_extract(ScalarCall *call) {
    const Unit *unit = unit_of(call);
    if (!unit)
        return false;
    Decimal field = {unit->read(moment_of(call->arguments[1])), unit->scale};
    call->result.decimal = call->arguments[1].type == TYPE_DATE ? decimal_normalize(field) : field;
    return true;
}

bool call_date_trunc(ScalarCall *call) {
    const Unit *unit = unit_of(call);
    if (!unit)
        return false;
    CalendarTime moment = moment_of(call->arguments[1]);
    if (unit->months) {
        int month = moment.civil.month - (moment.civil.month - 1) % (int)unit->months;
        date_from_civil((CivilDate){moment.civil.year, month, 1}, &moment.days);
    } else if (unit->microseconds > MICROSECONDS_PER_DAY) {
        moment.days -= read_iso_weekday(moment) - 1;
    }
    int64_t time = unit->months ? 0 : moment.time - moment.time % unit->microseconds;
    call->result.integer = moment.days * MICROSECONDS_PER_DAY + time;
    return true;
}

bool call_current_date(ScalarCall *call) {
    call->result.integer = time(NULL) / (MICROSECONDS_PER_DAY / SECOND) + UNIX_EPOCH_DAY;
    return true;
}

static Text take_word(Text *rest) {
    Text word = TEXT("");
    while (!word.length && text_next_piece(rest, TEXT(" "), &word))
        continue;
    return word;
}

/* Sums stay so small that neither a sign nor a timestamp added to them can overflow. */
static bool add_within(int64_t *sum, int64_t count, int64_t length, int64_t limit) {
    Int128 total = *sum + (Int128)count * length;
    *sum = (int64_t)total;
    return total > -limit && total < limit;
}

bool interval_parse(Text text, Interval *out) {
    *out = (Interval){0};
    Text number = take_word(&text);
    do {
        int64_t count;
        const Unit *unit = find_unit(take_word(&text));
        if (!unit || !has_length(unit) || !text_to_integer(number, &count) ||
            !add_within(&out->months, count, unit->months, INT32_MAX) ||
            !add_within(&out->microseconds, count, unit->microseconds, INT64_MAX / 2))
            return false;
        number = take_word(&text);
    } while (number.length);
    return true;
}

/* Months come first, and a day that the new month lacks becomes its last. */
bool call_add_interval(ScalarCall *call) {
    CalendarTime moment = moment_of(call->arguments[0]);
    int64_t months = moment.civil.year * 12 + moment.civil.month - 1 + call->arguments[1].integer;
    CivilDate civil = {(int)(months / 12), (int)(months % 12) + 1, moment.civil.day};
    while (!date_from_civil(civil, &moment.days))
        if (--civil.day < 28)
            return refuse_result(TYPE_TIMESTAMP, call->error);
    call->result.integer = moment.days * MICROSECONDS_PER_DAY + moment.time + call->arguments[2].integer;
    return date_in_range(timestamp_date(call->result.integer)) || refuse_result(TYPE_TIMESTAMP, call->error);
}
