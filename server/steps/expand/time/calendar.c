#include "steps/expand/time/calendar.h"

#include "table/cast.h"
#include "table/order.h"

enum { MONTHS = 12, FIRST_FISCAL_YEAR = 1800 };

bool bounds_type(Task *task, const Table *table, size_t from, size_t to, Type *out, Error *error) {
    const Column *columns[] = {&table->columns[from], to == NO_COLUMN ? NULL : &table->columns[to]};
    bool is_known = false;
    *out = TYPE_DATE;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!columns[i] || columns[i]->is_blank)
            continue;
        Type type = is_known ? type_widen(*out, columns[i]->type) : columns[i]->type;
        if (type != TYPE_DATE && type != TYPE_TIMESTAMP && type != TYPE_INTEGER) {
            column_refuse_type(task, table, columns[i], *out, error);
            if (!error->hint[0])
                error_hint(error, "The bounds of a period are both dates, timestamps or integers.");
            return false;
        }
        *out = type;
        is_known = true;
    }
    return true;
}

static bool key_to_date(int64_t key, int64_t *days) {
    return key > 0 && key <= 99991231 &&
           date_from_civil((CivilDate){(int)(key / 10000), (int)(key / 100 % 100), (int)(key % 100)}, days);
}

/* The value `step` (1 or -1) after `value`. */
static int64_t count_on(const Bounds *bounds, int64_t value, int64_t step) {
    int64_t days;
    if (bounds->counting == COUNTS_DAYS && key_to_date(value, &days) && date_in_range(days + step)) {
        CivilDate date = date_to_civil(days + step);
        return date.year * 10000 + date.month * 100 + date.day;
    }
    if (bounds->counting == COUNTS_MONTHS && value % bounds->year_size == (step > 0 ? MONTHS : 1))
        return value + step * (bounds->year_size - MONTHS + 1);
    return value + step * bounds->grain;
}

/* Whether `value` could be written in the counting that is being tried. All zeros or nines stand for "ever".
 */
static bool fits_counting(const Bounds *bounds, int64_t value) {
    int64_t days, year_size = bounds->year_size;
    if (bounds->counting == COUNTS_UNITS)
        return value % bounds->grain == 0;
    if (value == 0 || value == year_size * 10000 - 1)
        return true;
    if (value / year_size < FIRST_FISCAL_YEAR || value / year_size > 9999)
        return bounds->counting == COUNTS_DAYS && value == 10101;
    return bounds->counting == COUNTS_DAYS ? key_to_date(value, &days)
                                           : value % year_size >= 1 && value % year_size <= MONTHS;
}

static void choose_counting(Bounds *bounds) {
    static const struct {
        Type type;
        Counting counting;
        int64_t grain;
        int64_t year_size;
    } TRIES[] = {{TYPE_TIMESTAMP, COUNTS_UNITS, MICROSECONDS_PER_DAY},
                 {TYPE_TIMESTAMP, COUNTS_UNITS, 60000000},
                 {TYPE_TIMESTAMP, COUNTS_UNITS, 1000000},
                 {TYPE_TIMESTAMP, COUNTS_UNITS, 1000},
                 {TYPE_INTEGER, COUNTS_MONTHS, 1, 100},
                 {TYPE_INTEGER, COUNTS_MONTHS, 1, 1000},
                 {TYPE_INTEGER, COUNTS_DAYS, 1, 10000}};
    for (size_t i = 0; i < COUNT_OF(TRIES); i++) {
        Bounds tried = *bounds;
        tried.counting = TRIES[i].counting;
        tried.grain = TRIES[i].grain;
        tried.year_size = TRIES[i].year_size;
        bool fits = TRIES[i].type == bounds->froms.type;
        for (size_t row = 0; fits && row < bounds->count; row++)
            fits = (column_is_null(&tried.froms, row) || fits_counting(&tried, tried.froms.integers[row])) &&
                   (column_is_null(&tried.tos, row) || fits_counting(&tried, tried.tos.integers[row]));
        if (fits) {
            *bounds = tried;
            return;
        }
    }
}

static bool read_bound(Task *task, Arena *arena, const Table *table, size_t column, Column *out,
                       Error *error) {
    Type type = out->type;
    if (column == NO_COLUMN || table->columns[column].is_blank) {
        if (!column_allocate(arena, out, table->row_count, error))
            return false;
        memset(out->nulls, true, table->row_count);
        return true;
    }
    *out = table->columns[column];
    if (out->type != type && !column_cast(task, arena, table, out, type, out, error))
        return false;
    out->spellings = NULL;
    out->is_spelled = false;
    return column_flatten(arena, out, table->row_count, out, error);
}

bool bounds_read(Task *task, Arena *arena, const Table *table, size_t from, size_t to, Bounds *out,
                 Error *error) {
    Type type;
    if (!bounds_type(task, table, from, to, &type, error))
        return false;
    *out = (Bounds){{.type = type}, {.type = type}, table->row_count, .grain = 1};
    out->ends_on_days = type == TYPE_TIMESTAMP && to != NO_COLUMN && table->columns[to].type == TYPE_DATE;
    if (!read_bound(task, arena, table, from, &out->froms, error) ||
        !read_bound(task, arena, table, to, &out->tos, error))
        return false;
    choose_counting(out);
    return task_check(task, error);
}

static bool is_instant(Type type, int64_t value) {
    return type == TYPE_INTEGER || date_in_range(type == TYPE_DATE ? value : timestamp_date(value));
}

/* The value of an inclusive end, which covers all of a day that is written as a date. */
static int64_t last_instant(const Bounds *bounds, size_t row) {
    return bounds->tos.integers[row] + (bounds->ends_on_days ? MICROSECONDS_PER_DAY - bounds->grain : 0);
}

bool bounds_after(const Bounds *bounds, size_t row, int64_t *out) {
    if (column_is_null(&bounds->tos, row) || bounds->tos.integers[row] == INT64_MAX)
        return false;
    *out = count_on(bounds, last_instant(bounds, row), 1);
    return is_instant(bounds->tos.type, *out);
}

bool regroup(Task *task, Arena *arena, const uint32_t *items, size_t count, const uint32_t *groups,
             size_t group_count, Members *out, Error *error) {
    uint32_t *numbers = NEW(arena, uint32_t, count, error);
    if (!numbers)
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = groups[items[i]];
    if (!keys_members(task, arena, numbers, count, group_count, out, error))
        return false;
    for (size_t i = 0; i < out->starts[group_count]; i++)
        out->rows[i] = items[out->rows[i]];
    arena_release(arena, numbers);
    return true;
}

bool bounds_line_up(Task *task, Arena *arena, const Bounds *bounds, const uint32_t *owners,
                    size_t owner_count, Members *out, Error *error) {
    SortKey key = {&bounds->froms, .nulls_first = true};
    uint32_t *order = order_table(task, arena, &key, 1, bounds->count, error);
    bool ok = order && regroup(task, arena, order, bounds->count, owners, owner_count, out, error);
    arena_release(arena, order);
    return ok;
}

/* Each row's start, then each row's first instant past its end; null where there is none. */
static bool list_instants(Arena *scratch, const Bounds *bounds, bool is_inclusive, Column *out,
                          Error *error) {
    size_t count = bounds->count;
    *out = (Column){.type = TYPE_INTEGER};
    if (!column_allocate(scratch, out, 2 * count, error))
        return false;
    for (size_t row = 0; row < count; row++) {
        out->nulls[row] = column_is_null(&bounds->froms, row);
        out->integers[row] = bounds->froms.integers[row];
        out->integers[count + row] = bounds->tos.integers[row];
        out->nulls[count + row] = is_inclusive ? !bounds_after(bounds, row, &out->integers[count + row])
                                               : column_is_null(&bounds->tos, row);
    }
    return true;
}

/* Gives the calendar its moments, and `moments` that of each group of equal instants. */
static bool number_moments(Task *task, Arena *arena, const Column *distinct, size_t count, Calendar *calendar,
                           Moment *moments, Error *error) {
    uint32_t *order = order_table(task, arena, &(SortKey){distinct}, 1, count, error);
    calendar->starts = (Column){.type = calendar->type};
    if (!order || !column_allocate(arena, &calendar->starts, count + 3, error))
        return false;
    Moment next = 1;
    for (size_t i = 0; i < count && !column_is_null(distinct, order[i]); i++) {
        calendar->starts.integers[next] = column_value(distinct, order[i]).integer;
        moments[order[i]] = next++;
    }
    arena_release(arena, order);
    calendar->last = next;
    calendar->starts.nulls[0] = calendar->starts.nulls[next + 1] = true;
    int64_t earliest = calendar->starts.integers[1];
    calendar->first = next > 1 && (earliest == INT64_MIN || !is_instant(calendar->type, earliest - 1));
    return true;
}

static bool word_ends(Arena *arena, const Bounds *bounds, Calendar *calendar, Error *error) {
    calendar->ends = calendar->starts;
    if (!calendar->is_inclusive)
        return true;
    calendar->ends.integers = NEW(arena, int64_t, (size_t)calendar->last + 2, error);
    for (Moment moment = calendar->first + 1; calendar->ends.integers && moment < calendar->last; moment++)
        calendar->ends.integers[moment] = count_on(bounds, calendar->starts.integers[moment], -1);
    return calendar->ends.integers != NULL;
}

static bool fill_calendar(Task *task, Arena *arena, Arena *scratch, const Bounds *bounds, Calendar *calendar,
                          Periods periods, Error *error) {
    size_t count = bounds->count;
    Column instants, distinct;
    Groups groups;
    if (!list_instants(scratch, bounds, calendar->is_inclusive, &instants, error) ||
        !keys_group(task, scratch, &instants, 1, 2 * count, &groups, error) ||
        !column_select(scratch, &instants, groups.first_rows, groups.count, &distinct, error))
        return false;
    Moment *moments = NEW(scratch, Moment, groups.count, error);
    if (!moments || !number_moments(task, arena, &distinct, groups.count, calendar, moments, error) ||
        !word_ends(arena, bounds, calendar, error))
        return false;
    for (size_t row = 0; row < count; row++) {
        periods.froms[row] = instants.nulls[row] ? calendar->first : moments[groups.numbers[row]];
        periods.tos[row] = instants.nulls[count + row] ? calendar->last + column_is_null(&bounds->tos, row)
                                                       : moments[groups.numbers[count + row]];
        if (periods.tos[row] == calendar->last)
            calendar->ends.integers[calendar->last] = last_instant(bounds, row);
    }
    return true;
}

bool calendar_make(Task *task, Arena *arena, const Bounds *bounds, bool is_inclusive, Calendar *out,
                   Periods periods, Error *error) {
    Arena scratch = arena_make(&task->budget);
    *out = (Calendar){bounds->froms.type, is_inclusive, bounds->grain};
    bool ok = fill_calendar(task, arena, &scratch, bounds, out, periods, error);
    arena_free(&scratch);
    return ok;
}

Moment calendar_moment(const Calendar *calendar, Value instant) {
    int64_t value = instant.type == calendar->type ? instant.integer
                    : instant.type == TYPE_DATE    ? instant.integer * MICROSECONDS_PER_DAY
                                                   : timestamp_date(instant.integer);
    Moment low = 0, high = calendar->last;
    while (high - low > 1) {
        Moment middle = low + (high - low) / 2;
        *(calendar->starts.integers[middle] <= value ? &low : &high) = middle;
    }
    return low;
}

static void members_release(Arena *arena, Members *members) {
    arena_release(arena, members->starts);
    arena_release(arena, members->rows);
}

bool calendar_line_up(Task *task, Arena *arena, const Calendar *calendar, Owned items, Members *out,
                      Error *error) {
    Members by_moment;
    if (!keys_members(task, arena, items.froms, items.count, (size_t)calendar->last + 2, &by_moment, error))
        return false;
    bool ok = regroup(task, arena, by_moment.rows, items.count, items.owners, items.owner_count, out, error);
    members_release(arena, &by_moment);
    return ok;
}

bool calendar_turns(Task *task, Arena *arena, const Calendar *calendar, Periods periods, size_t count,
                    Turns *out, Error *error) {
    size_t moments = (size_t)calendar->last + 2;
    return keys_members(task, arena, periods.froms, count, moments, &out->beginning, error) &&
           keys_members(task, arena, periods.tos, count, moments, &out->ceasing, error);
}

uint32_t history_at(const History *history, uint32_t owner, Moment now, Moment *until) {
    uint32_t first = history->starts[owner], end = history->starts[owner + 1], low = first, high = end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (history->readings[middle].from <= now)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < end && history->readings[low].from < *until)
        *until = history->readings[low].from;
    return low > first ? history->readings[low - 1].value : 0;
}
