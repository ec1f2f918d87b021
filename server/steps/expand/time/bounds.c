#include "steps/expand/time/bounds.h"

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

static bool key_to_date(int64_t key, int64_t *days) {
    return key > 0 && key <= 99991231 &&
           date_from_civil((CivilDate){(int)(key / 10000), (int)(key / 100 % 100), (int)(key % 100)}, days);
}

int64_t bounds_count_on(const Bounds *bounds, int64_t value, int64_t step) {
    int64_t days;
    if (bounds->counting == COUNTS_DAYS && key_to_date(value, &days) && date_in_range(days + step)) {
        CivilDate date = date_to_civil(days + step);
        return date.year * 10000 + date.month * 100 + date.day;
    }
    if (bounds->counting == COUNTS_MONTHS && value % bounds->year_size == (step > 0 ? MONTHS : 1))
        return value + step * (bounds->year_size - MONTHS + 1);
    return value + step * bounds->grain;
}

/* Whether `value` could be written in the counting that is being tried. All zeros or nines stand for "ever",
 * and so does any time on the last day. */
static bool fits_counting(const Bounds *bounds, int64_t value) {
    int64_t days, year_size = bounds->year_size;
    if (bounds->counting == COUNTS_UNITS)
        return value % bounds->grain == 0 || !date_in_range(timestamp_date(value) + 1);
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
    *out = (Bounds){{.type = type}, {.type = type}, table->row_count, .grain = 1};
    out->ends_on_days = type == TYPE_TIMESTAMP && to != NO_COLUMN && table->columns[to].type == TYPE_DATE;
    if (!read_bound(task, arena, table, from, &out->froms, error) ||
        !read_bound(task, arena, table, to, &out->tos, error))
        return false;
    choose_counting(out);
    return task_check(task, error);
}

bool is_instant(Type type, int64_t value) {
    return type == TYPE_INTEGER || date_in_range(type == TYPE_DATE ? value : timestamp_date(value));
}

int64_t bounds_last_instant(const Bounds *bounds, size_t row) {
    return bounds->tos.integers[row] + (bounds->ends_on_days ? MICROSECONDS_PER_DAY - bounds->grain : 0);
}

bool bounds_after(const Bounds *bounds, size_t row, int64_t *out) {
    if (column_is_null(&bounds->tos, row) || bounds->tos.integers[row] == INT64_MAX)
        return false;
    *out = bounds_count_on(bounds, bounds_last_instant(bounds, row), 1);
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
