#include "table/integer_set.h"

#include "base/hash.h"

/* A batch's slots are all prefetched before the first is read. */
enum { BATCH = 64, FIRST_SLOTS = 1024, DIRECT_SLOTS_PER_ROW = 8 };

struct IntegerSlot {
    int64_t value;
    uint32_t number; /* plus one; 0 marks an empty slot */
    uint32_t hash;
};

static inline IntegerSlot *find_slot(const IntegerSet *set, int64_t value, uint32_t hash) {
    size_t at = hash & set->slot_mask;
    while (set->slots[at].number && set->slots[at].value != value)
        at = (at + 1) & set->slot_mask;
    return &set->slots[at];
}

static bool resize(IntegerSet *set, size_t slot_count, Error *error) {
    IntegerSlot *old = set->slots;
    size_t old_count = old ? set->slot_mask + 1 : 0;
    if (!(set->slots = NEW(set->arena, IntegerSlot, slot_count, error)))
        return false;
    set->slot_mask = slot_count - 1;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].number)
            *find_slot(set, old[i].value, old[i].hash) = old[i];
        if (!task_tick(set->task, i, error))
            return false;
    }
    arena_release(set->arena, old);
    return true;
}

/* Reads the batch from `first`, and gives its size. A null's `number` is 0. */
static inline size_t read_batch(const IntegerSet *set, const Column *column, size_t first, size_t rows,
                                IntegerSlot batch[BATCH]) {
    size_t count = rows - first < BATCH ? rows - first : BATCH;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = column_slot(column, first + i);
        batch[i].number = !slot_is_null(column, slot);
        batch[i].value = batch[i].number ? column->integers[slot] : 0;
    }
    for (size_t i = 0; i < count; i++) {
        batch[i].hash = (uint32_t)hash_integer((uint64_t)batch[i].value);
        __builtin_prefetch(&set->slots[batch[i].hash & set->slot_mask]);
    }
    return count;
}

static bool build_hashed(IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers,
                         Error *error) {
    size_t slot_count = FIRST_SLOTS;
    while (slot_count < 2 * set->expected)
        slot_count *= 2;
    if (!resize(set, slot_count, error))
        return false;
    for (size_t first = 0; first < rows; first += BATCH) {
        bool is_crowded = 2 * (set->count + BATCH) > set->slot_mask;
        if (!task_tick(set->task, first + BATCH - 1, error) ||
            (is_crowded && !resize(set, 2 * (set->slot_mask + 1), error)))
            return false;
        IntegerSlot batch[BATCH];
        size_t count = read_batch(set, column, first, rows, batch);
        for (size_t i = 0; i < count; i++) {
            IntegerSlot *slot = batch[i].number ? find_slot(set, batch[i].value, batch[i].hash) : NULL;
            if (slot && !slot->number)
                *slot = (IntegerSlot){batch[i].value, (uint32_t)++set->count, batch[i].hash};
            numbers[first + i] = slot ? slot->number - 1 : NO_ROW;
        }
    }
    return true;
}

static bool build_direct(IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers,
                         Error *error) {
    if (!(set->direct = NEW(set->arena, uint32_t, set->span + 1, error)))
        return false;
    for (size_t row = 0; row < rows; row++) {
        uint32_t slot = column_slot(column, row);
        uint32_t *number =
            slot_is_null(column, slot) ? NULL : &set->direct[(uint64_t)column->integers[slot] - set->lowest];
        if (number && !*number)
            *number = (uint32_t)++set->count;
        numbers[row] = number ? *number - 1 : NO_ROW;
        if (!task_tick(set->task, row, error))
            return false;
    }
    return true;
}

bool integer_set_build(IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers, Error *error) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t row = 0; row < rows; row++) {
        uint32_t slot = column_slot(column, row);
        if (!task_tick(set->task, row, error))
            return false;
        if (slot_is_null(column, slot))
            continue;
        int64_t value = column->integers[slot];
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
    }
    set->lowest = (uint64_t)lowest;
    set->span = (uint64_t)highest - set->lowest;
    if (set->span / DIRECT_SLOTS_PER_ROW <= rows)
        return build_direct(set, column, rows, numbers, error);
    return build_hashed(set, column, rows, numbers, error);
}

static void find_direct(const IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers) {
    for (size_t row = 0; row < rows; row++) {
        uint32_t slot = column_slot(column, row);
        uint64_t at =
            slot_is_null(column, slot) ? UINT64_MAX : (uint64_t)column->integers[slot] - set->lowest;
        numbers[row] = at <= set->span ? set->direct[at] - 1 : NO_ROW;
    }
}

void integer_set_find(const IntegerSet *set, const Column *column, size_t rows, uint32_t *numbers) {
    if (set->direct) {
        find_direct(set, column, rows, numbers);
        return;
    }
    for (size_t first = 0; first < rows; first += BATCH) {
        IntegerSlot batch[BATCH];
        size_t count = read_batch(set, column, first, rows, batch);
        for (size_t i = 0; i < count; i++)
            numbers[first + i] =
                batch[i].number ? find_slot(set, batch[i].value, batch[i].hash)->number - 1 : NO_ROW;
    }
}
