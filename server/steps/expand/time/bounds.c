#include "steps/expand/time/bounds.h"

#include "table/cast.h"
#include "table/order.h"

enum { MONTHS = 12, MOST_PERIODS = 16, FIRST_FISCAL_YEAR = 1800, LAST_YEAR = 9999, SECOND = 1000000 };

/* SQL Server's datetime has no time between 23:59:59.997 and midnight. */
enum { SQL_SERVER_TICK = 3000 };

static bool is_time(const Column *column) {
    return column && (column->type == TYPE_DATE || column->type == TYPE_TIMESTAMP);
}

bool bounds_type(Task *task, const Table *table, size_t from, size_t to, Type *out, Error *error) {
    const Column *columns[] = {&table->columns[from], to == NO_COLUMN ? NULL : &table->columns[to]};
    bool is_known = false;
    *out = TYPE_DATE;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!columns[i] || columns[i]->is_blank)
            continue;
        /* It may be text only for PostgreSQL's infinity, which its rows will show. */
        if (columns[i]->type == TYPE_TEXT && is_time(columns[1 - i]))
            continue;
        /* pandas writes the whole numbers of a column with gaps as decimals. */
        Type type = columns[i]->type == TYPE_DECIMAL ? TYPE_INTEGER : columns[i]->type;
        type = is_known ? type_widen(*out, type) : type;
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

/* Whether `value` could be written on the scale that is being tried. All zeros or nines stand for "ever", and
 * so does any time on the last day. A closing period after the twelfth lengthens the scale's year. */
static bool fit_to_scale(TimeScale *scale, int64_t value) {
    int64_t days, year_size = scale->year_size;
    if (!year_size && !date_in_range(timestamp_date(value) + 1))
        return true;
    if (scale->grain == SQL_SERVER_TICK)
        return value % SECOND == 0 || (value + SQL_SERVER_TICK) % SECOND == 0;
    if (!year_size)
        return value % scale->grain == 0;
    if (value == 0 || value == year_size * (LAST_YEAR + 1) - 1)
        return true;
    if (year_size == 1)
        return key_year_size(value) == 1;
    int64_t year = value / year_size, period = value % year_size;
    if (year < FIRST_FISCAL_YEAR || year > LAST_YEAR)
        return year_size == DATE_KEY_YEAR && value == 10101;
    if (year_size == DATE_KEY_YEAR)
        return date_from_key(value, &days);
    if (year < LAST_YEAR && period > scale->last_period)
        scale->last_period = period;
    return period >= 1 && period <= MOST_PERIODS;
}

static void choose_scale(Bounds *bounds) {
    static const TimeScale TRIES[] = {{TYPE_TIMESTAMP, .grain = MICROSECONDS_PER_DAY},
                                      {TYPE_TIMESTAMP, .grain = 60000000},
                                      {TYPE_TIMESTAMP, .grain = SECOND},
                                      {TYPE_TIMESTAMP, .grain = SQL_SERVER_TICK},
                                      {TYPE_TIMESTAMP, .grain = 1000},
                                      {TYPE_INTEGER, 1, 1},
                                      {TYPE_INTEGER, 100, 1, MONTHS},
                                      {TYPE_INTEGER, 1000, 1, MONTHS},
                                      {TYPE_INTEGER, DATE_KEY_YEAR, 1}};
    const Column *froms = &bounds->froms, *tos = &bounds->tos;
    for (size_t i = 0; i < COUNT_OF(TRIES); i++) {
        TimeScale tried = TRIES[i];
        bool fits = tried.type == froms->type;
        for (size_t row = 0; fits && row < bounds->count; row++)
            fits = (column_is_null(froms, row) || fit_to_scale(&tried, froms->integers[row])) &&
                   (column_is_null(tos, row) || fit_to_scale(&tried, tos->integers[row]));
        if (fits) {
            bounds->scale = tried;
            return;
        }
    }
}

/* Among years, periods or date keys, 0 is no time: it is how a table without nulls leaves an end open. */
static bool open_zero_ends(Arena *arena, Bounds *bounds, Error *error) {
    bool has_key = false;
    for (size_t row = 0; bounds->scale.year_size && !has_key && row < bounds->count; row++)
        has_key = bounds_start(bounds, row) > 0 ||
                  (!column_is_null(&bounds->tos, row) && bounds->tos.integers[row] > 0);
    if (!has_key) {
        bounds->scale.year_size = 0;
        return true;
    }
    bool *nulls = NEW(arena, bool, bounds->count, error);
    if (!nulls)
        return false;
    for (size_t row = 0; row < bounds->count; row++)
        nulls[row] = column_is_null(&bounds->tos, row) || bounds->tos.integers[row] == 0;
    bounds->tos.nulls = nulls;
    return true;
}

/* Reads text that is all ISO dates or times, but for the word `open`. `has_times` tells which. */
static bool read_infinite(Task *task, Arena *arena, const Table *table, const Column *column,
                          const char *open, Column *out, bool *has_times, Error *error) {
    if (!column_allocate(arena, out, table->row_count, error))
        return false;
    for (size_t row = 0; row < table->row_count; row++) {
        Value cell = column_value(column, row);
        if (!task_tick(task, row, error))
            return false;
        out->nulls[row] = cell.is_null || text_is(cell.text, open);
        if (out->nulls[row])
            continue;
        *has_times |= cell.text.length > strlen("2024-12-31");
        if (!(out->type == TYPE_DATE ? date_parse : timestamp_parse)(cell.text, &out->integers[row])) {
            column_refuse_type(task, table, column, out->type, error);
            return false;
        }
    }
    return true;
}

static bool refuse_fractions(Task *task, const Table *table, const Column *column, Error *error) {
    for (size_t row = 0; column->type == TYPE_DECIMAL && row < table->row_count; row++) {
        Value value = column_value(column, row);
        if (!task_tick(task, row, error))
            return false;
        if (value.is_null || decimal_normalize(value.decimal).scale == 0)
            continue;
        error_set(error, ERROR_TYPE_MISMATCH, "a period's bound cannot have a fraction");
        error_hint(error, "The bounds of a period are both dates, timestamps or integers.");
        table_locate(task, table, row, column->name, error);
        return false;
    }
    return true;
}

static bool read_bound(Task *task, Arena *arena, const Table *table, size_t column, Bounds *bounds,
                       Column *out, Error *error) {
    bool is_end = out == &bounds->tos;
    Type type = out->type;
    if (column == NO_COLUMN || table->columns[column].is_blank) {
        if (!column_allocate(arena, out, table->row_count, error))
            return false;
        memset(out->nulls, true, table->row_count);
        return true;
    }
    bool has_times = table->columns[column].type == TYPE_TIMESTAMP;
    if (table->columns[column].type == TYPE_TEXT) {
        if (!read_infinite(task, arena, table, &table->columns[column], is_end ? "infinity" : "-infinity",
                           out, &has_times, error))
            return false;
        bounds->ends_on_days = is_end && type == TYPE_TIMESTAMP && !has_times;
        return true;
    }
    bounds->ends_on_days = is_end && type == TYPE_TIMESTAMP && !has_times;
    *out = table->columns[column];
    if (!refuse_fractions(task, table, out, error))
        return false;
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
    *out = (Bounds){{.type = type}, {.type = type}, table->row_count, {type, .grain = 1}};
    if (!read_bound(task, arena, table, from, out, &out->froms, error) ||
        !read_bound(task, arena, table, to, out, &out->tos, error))
        return false;
    choose_scale(out);
    return open_zero_ends(arena, out, error) && task_check(task, error);
}

bool is_instant(Type type, int64_t value) {
    return type == TYPE_INTEGER || date_in_range(type == TYPE_DATE ? value : timestamp_date(value));
}

int64_t bounds_last_instant(const Bounds *bounds, size_t row) {
    return bounds->tos.integers[row] +
           (bounds->ends_on_days ? MICROSECONDS_PER_DAY - bounds->scale.grain : 0);
}

bool bounds_after(const Bounds *bounds, size_t row, int64_t *out) {
    if (column_is_null(&bounds->tos, row) || bounds->tos.integers[row] == INT64_MAX)
        return false;
    *out = scale_step(bounds->scale, bounds_last_instant(bounds, row), 1);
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
