#include "steps/expand/time/spelled.h"

#include "formats/spelling/spelling.h"
#include "table/values/period_key.h"

typedef enum { SAYS_NOTHING, SAYS_DATE, SAYS_PERIOD, SAYS_OTHER } Saying;

/* 2024-03, 03/2024, 2024Q1, FY24: a year, and perhaps a part of it. */
static bool read_period(Text text, int64_t *out) {
    enum { MOST_BYTES = 10 };
    int64_t numbers[2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            continue;
        count += i == 0 || !is_digit(text.bytes[i - 1]);
        if (count > COUNT_OF(numbers) || text.length > MOST_BYTES)
            return false;
        numbers[count - 1] = numbers[count - 1] * 10 + (text.bytes[i] - '0');
    }
    if (count == 1 && numbers[0] < 100 && text.length > 2 && memcmp(text.bytes, "FY", 2) == 0)
        numbers[0] += 2000;
    size_t year = key_year_size(numbers[0]) ? 0 : 1;
    *out = count == 1 ? numbers[0] : numbers[year] * 100 + numbers[1 - year];
    return key_year_size(*out) != 0;
}

/* Words and zeros say nothing: they stand for an open bound. */
static Saying read_cell(Text text, DateOrder order, int64_t *out) {
    WrittenDate date;
    if (read_written_date(text, &date)) {
        *out = date.days[date.fits[order] ? order : 1 - order] * MICROSECONDS_PER_DAY + date.time;
        return SAYS_DATE;
    }
    if (read_period(text, out))
        return SAYS_PERIOD;
    /* Nines do too, as in 9999-99. */
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] > '0' && text.bytes[i] < '9')
            return i >= 4 && memcmp(text.bytes, "9999", 4) == 0 ? SAYS_NOTHING : SAYS_OTHER;
    return SAYS_NOTHING;
}

static Text cell_text(const Column *column, size_t row, char scratch[VALUE_TEXT_SIZE]) {
    Value value = column_value(column, row);
    if (value.is_null)
        return TEXT("");
    /* pandas writes the whole numbers of a column with gaps as 202403.0. */
    if (value.type == TYPE_DECIMAL && decimal_normalize(value.decimal).scale == 0)
        return value_format((Value){TYPE_DECIMAL, .decimal = decimal_normalize(value.decimal)}, scratch);
    return value_format(value, scratch);
}

/* Counts what the cells say. Those that say something other than `wanted` become null. */
static bool read_pair(Task *task, const Table *pair, DateOrder order, Saying wanted, Column out[2],
                      size_t counts[SAYS_OTHER + 1], Error *error) {
    for (size_t i = 0; i < 2 * pair->row_count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        size_t side = i % 2, row = i / 2;
        Saying saying =
            read_cell(cell_text(&pair->columns[side], row, scratch), order, &out[side].integers[row]);
        out[side].nulls[row] = saying != wanted;
        counts[saying]++;
        if (!task_tick(task, i, error))
            return false;
    }
    return true;
}

static size_t count_reversed(const Column bounds[2], size_t rows) {
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        count += !bounds[0].nulls[row] && !bounds[1].nulls[row] &&
                 bounds[1].integers[row] < bounds[0].integers[row];
    return count;
}

bool bounds_from_spellings(Task *task, Arena *arena, Table *pair, bool *is_readable, Error *error) {
    Column read[] = {{.type = TYPE_TIMESTAMP}, {.type = TYPE_TIMESTAMP}};
    size_t rows = pair->row_count, counts[SAYS_OTHER + 1] = {0}, again[SAYS_OTHER + 1] = {0};
    if (!column_allocate(arena, &read[0], rows, error) || !column_allocate(arena, &read[1], rows, error))
        return false;
    if (!read_pair(task, pair, ORDER_DMY, SAYS_DATE, read, counts, error))
        return false;
    Saying most = counts[SAYS_PERIOD] > counts[SAYS_DATE] ? SAYS_PERIOD : SAYS_DATE;
    *is_readable = counts[most] > counts[SAYS_OTHER];
    if (most == SAYS_PERIOD)
        read[0].type = read[1].type = TYPE_INTEGER;
    /* Days that end before they start suggest that the month comes first. */
    if ((most == SAYS_PERIOD || count_reversed(read, rows)) &&
        !read_pair(task, pair, ORDER_MDY, most, read, again, error))
        return false;
    memcpy(pair->columns, read, sizeof read);
    return true;
}
