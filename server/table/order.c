/* Sorts by the last key first and the first key last. Every pass is stable, so it keeps the order of the
 * passes before it wherever its own key ties.
 *
 * A pass turns each value into a 64-bit code that orders as the value does, and radix-sorts the codes. A
 * code holds any integer or float, but only eight bytes of a text and 18 digits of a decimal. Rows whose
 * codes tie are therefore sorted again: many texts by codes of their next bytes, and the rest by a merge
 * sort of the values themselves. */
#include "table/order.h"

#include <math.h>
#include <stdlib.h>

#define SIGN_BIT (UINT64_C(1) << 63)

enum { RADIX = 256, CODE_BYTES = 8, FEW_NUMBERS = 4096, FEW_TIES = 32, MOST_ROUNDS = 6 };

typedef struct {
    uint64_t code;
    uint32_t row;
} SortEntry;

typedef struct {
    Task *task;
    const SortKey *key;
    SortEntry *entries;
    SortEntry *spare;
    size_t count;
    size_t turn;
} Sorter;

static uint64_t float_code(double real) {
    if (isnan(real))
        return UINT64_MAX;
    real += 0.0; /* makes -0 positive */
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static uint64_t text_code(Text text, size_t skipped) {
    uint64_t code = 0;
    for (size_t i = skipped; i < skipped + CODE_BYTES; i++)
        code = code << 8 | (i < text.length ? (uint8_t)text.bytes[i] : 0);
    return code;
}

/* Values past what 64 bits hold at this scale share the lowest or the highest code. */
static uint64_t decimal_code(Decimal decimal, size_t scale) {
    Int128 units = decimal.units;
    for (size_t i = (size_t)decimal.scale; i < scale && units > INT64_MIN && units < INT64_MAX; i++)
        units *= 10;
    if (units <= INT64_MIN || units >= INT64_MAX)
        return units < 0 ? 0 : UINT64_MAX;
    return (uint64_t)units ^ SIGN_BIT;
}

/* What all values share: the length of texts' common start, or the scale that holds every decimal. */
static bool measure_values(const Sorter *sorter, size_t *shared, Error *error) {
    const Column *column = sorter->key->column;
    *shared = 0;
    if (sorter->count == 0 || (column->type != TYPE_TEXT && column->type != TYPE_DECIMAL))
        return true;
    Value first = column_value(column, sorter->entries[0].row);
    size_t result = column->type == TYPE_TEXT ? first.text.length : 0;
    for (size_t i = 0; i < sorter->count; i++) {
        Value value = column_value(column, sorter->entries[i].row);
        if (column->type == TYPE_TEXT) {
            size_t same = 0;
            while (same < result && same < value.text.length &&
                   value.text.bytes[same] == first.text.bytes[same])
                same++;
            result = same;
        } else if ((size_t)value.decimal.scale > result) {
            result = (size_t)value.decimal.scale;
        }
        if (!task_tick(sorter->task, i, error))
            return false;
    }
    *shared = result;
    return true;
}

static bool set_codes(Sorter *sorter, Error *error) {
    const Column *column = sorter->key->column;
    uint64_t flip = sorter->key->is_descending ? UINT64_MAX : 0;
    size_t shared;
    if (!measure_values(sorter, &shared, error))
        return false;
    for (size_t i = 0; i < sorter->count; i++) {
        uint32_t slot = column_slot(column, sorter->entries[i].row);
        uint64_t code = column->type == TYPE_TEXT      ? text_code(column->texts[slot], shared)
                        : column->type == TYPE_DECIMAL ? decimal_code(column->decimals[slot], shared)
                        : column->type == TYPE_FLOAT   ? float_code(column->reals[slot])
                                                       : (uint64_t)column->integers[slot] ^ SIGN_BIT;
        sorter->entries[i].code = code ^ flip;
        if (!task_tick(sorter->task, i, error))
            return false;
    }
    return true;
}

static bool sort_by_byte(Sorter *sorter, unsigned shift, Error *error) {
    size_t places[RADIX + 1] = {0};
    SortEntry *entries = sorter->entries, *sorted = sorter->spare;
    for (size_t i = 0; i < sorter->count; i++) {
        places[(entries[i].code >> shift) % RADIX + 1]++;
        if (!task_tick(sorter->task, i, error))
            return false;
    }
    for (size_t digit = 1; digit < RADIX; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < sorter->count; i++) {
        sorted[places[(entries[i].code >> shift) % RADIX]++] = entries[i];
        if (!task_tick(sorter->task, i, error))
            return false;
    }
    sorter->entries = sorted;
    sorter->spare = entries;
    return true;
}

static bool sort_codes(Sorter *sorter, Error *error) {
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < sorter->count; i++) {
        differing |= sorter->entries[i - 1].code ^ sorter->entries[i].code;
        is_sorted &= sorter->entries[i - 1].code <= sorter->entries[i].code;
    }
    for (unsigned shift = 0; !is_sorted && shift < 8 * CODE_BYTES; shift += 8) {
        if ((differing >> shift) % RADIX && !sort_by_byte(sorter, shift, error))
            return false;
    }
    return true;
}

static bool comes_after(const SortKey *key, SortEntry a, SortEntry b) {
    const Column *column = key->column;
    uint32_t first = column_slot(column, a.row), second = column_slot(column, b.row);
    int order = column->type == TYPE_TEXT
                    ? text_compare(column->texts[first], column->texts[second])
                    : decimal_compare(column->decimals[first], column->decimals[second]);
    return key->is_descending ? order < 0 : order > 0;
}

static bool merge(Sorter *sorter, size_t start, size_t middle, size_t end, Error *error) {
    SortEntry *entries = sorter->entries, *first = sorter->spare;
    if (!comes_after(sorter->key, entries[middle - 1], entries[middle]))
        return task_tick(sorter->task, sorter->turn++, error);
    memcpy(first + start, entries + start, (middle - start) * sizeof *entries);
    for (size_t a = start, b = middle, to = start; a < middle; to++) {
        entries[to] = b < end && comes_after(sorter->key, first[a], entries[b]) ? entries[b++] : first[a++];
        if (!task_tick(sorter->task, sorter->turn++, error))
            return false;
    }
    return true;
}

static bool merge_sort(Sorter *sorter, size_t start, size_t end, Error *error) {
    for (size_t width = 1; width < end - start; width *= 2) {
        for (size_t at = start; at + width < end; at += 2 * width) {
            if (!merge(sorter, at, at + width, end - at < 2 * width ? end : at + 2 * width, error))
                return false;
        }
    }
    return true;
}

static bool sort_entries(Sorter *sorter, int round, Error *error);

/* Entries that tie share a longer start than all do, so new codes hold their next bytes. */
static bool sort_again(Sorter *sorter, size_t start, size_t end, int round, Error *error) {
    SortEntry *entries = sorter->entries + start;
    Sorter ties = {sorter->task, sorter->key, entries, sorter->spare + start, end - start};
    size_t ordered = 1;
    for (; ordered < ties.count && !comes_after(ties.key, entries[ordered - 1], entries[ordered]);
         ordered++) {
        if (!task_tick(sorter->task, sorter->turn++, error))
            return false;
    }
    if (ordered < ties.count && !(sort_entries(&ties, round, error) && task_check(sorter->task, error)))
        return false;
    if (ties.entries != entries)
        memcpy(entries, ties.entries, ties.count * sizeof *entries);
    return true;
}

static bool sort_entries(Sorter *sorter, int round, Error *error) {
    Type type = sorter->key->column->type;
    if (!set_codes(sorter, error) || !sort_codes(sorter, error))
        return false;
    if (type != TYPE_TEXT && type != TYPE_DECIMAL)
        return true;
    for (size_t start = 0, end = 0; start < sorter->count; start = end) {
        while (end < sorter->count && sorter->entries[end].code == sorter->entries[start].code)
            end++;
        bool takes_codes = type == TYPE_TEXT && end - start > FEW_TIES && round < MOST_ROUNDS;
        if (takes_codes ? !sort_again(sorter, start, end, round + 1, error)
                        : !merge_sort(sorter, start, end, error))
            return false;
    }
    return true;
}

static bool sort_by_key(Sorter *sorter, uint32_t *rows, size_t count, Error *error) {
    const Column *column = sorter->key->column;
    size_t null_count = 0;
    sorter->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (column_is_null(column, rows[i]))
            rows[null_count++] = rows[i];
        else
            sorter->entries[sorter->count++].row = rows[i];
        if (!task_tick(sorter->task, i, error))
            return false;
    }
    if (!sort_entries(sorter, 1, error))
        return false;
    if (sorter->key->nulls_first)
        rows += null_count;
    else
        memmove(rows + sorter->count, rows, null_count * sizeof *rows);
    for (size_t i = 0; i < sorter->count; i++)
        rows[i] = sorter->entries[i].row;
    return true;
}

static bool sorter_start(Sorter *sorter, Task *task, Arena *scratch, size_t count, Error *error) {
    *sorter = (Sorter){.task = task, .count = count};
    return (sorter->entries = NEW(scratch, SortEntry, count, error)) &&
           (sorter->spare = NEW(scratch, SortEntry, count, error));
}

bool order_rows(Task *task, const SortKey *keys, size_t key_count, uint32_t *rows, size_t count,
                Error *error) {
    if (key_count == 0 || count < 2)
        return true;
    Arena scratch = arena_make(&task->budget);
    Sorter sorter;
    bool ok = sorter_start(&sorter, task, &scratch, count, error);
    for (size_t i = key_count; ok && i > 0; i--) {
        sorter.key = &keys[i - 1];
        ok = sort_by_key(&sorter, rows, count, error) && task_check(task, error);
    }
    arena_free(&scratch);
    return ok;
}

uint32_t *order_table(Task *task, Arena *arena, const SortKey *keys, size_t key_count, size_t count,
                      Error *error) {
    uint32_t *rows = NEW(arena, uint32_t, count, error);
    if (!rows)
        return NULL;
    for (size_t row = 0; row < count; row++)
        rows[row] = (uint32_t)row;
    return order_rows(task, keys, key_count, rows, count, error) ? rows : NULL;
}

static inline bool values_differ(Value a, Value b) {
    if (a.is_null || b.is_null)
        return a.is_null != b.is_null;
    bool is_integer = a.type != TYPE_TEXT && a.type != TYPE_DECIMAL && a.type != TYPE_FLOAT;
    return is_integer ? a.integer != b.integer : value_compare(a, b) != 0;
}

bool *order_find_changes(Task *task, Arena *arena, const SortKey *keys, size_t key_count,
                         const uint32_t *rows, size_t count, Error *error) {
    bool *changes = NEW(arena, bool, count, error);
    for (const SortKey *key = keys; changes && key < keys + key_count; key++) {
        for (size_t i = 1; i < count; i++) {
            if (!changes[i])
                changes[i] =
                    values_differ(column_value(key->column, rows[i - 1]), column_value(key->column, rows[i]));
            if (!task_tick(task, i, error))
                return NULL;
        }
    }
    return changes;
}

static int compare_numbers(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

bool order_numbers(Task *task, uint32_t *numbers, size_t count, Error *error) {
    if (count <= FEW_NUMBERS) {
        if (count > 1)
            qsort(numbers, count, sizeof *numbers, compare_numbers);
        return true;
    }
    Arena scratch = arena_make(&task->budget);
    Sorter sorter;
    bool ok = sorter_start(&sorter, task, &scratch, count, error);
    for (size_t i = 0; ok && i < count; i++)
        sorter.entries[i].code = numbers[i];
    ok = ok && sort_codes(&sorter, error);
    for (size_t i = 0; ok && i < count; i++)
        numbers[i] = (uint32_t)sorter.entries[i].code;
    arena_free(&scratch);
    return ok;
}
