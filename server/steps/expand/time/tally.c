#include "steps/expand/time/tally.h"

#include "table/rows.h"

bool tally_start(Tally *tally, Task *task, size_t owner_count, Error *error) {
    *tally = (Tally){task, arena_make(&task->budget), owner_count};
    tally->values = NEW(&tally->scratch, uint32_t, owner_count, error);
    tally->last_read = NEW(&tally->scratch, uint32_t, owner_count, error);
    tally->is_touched = NEW(&tally->scratch, bool, owner_count, error);
    tally->touched = NEW(&tally->scratch, uint32_t, owner_count, error);
    return tally->values && tally->last_read && tally->is_touched && tally->touched;
}

uint32_t *tally_touch(Tally *tally, uint32_t owner) {
    if (!tally->is_touched[owner])
        tally->touched[tally->touched_count++] = owner;
    tally->is_touched[owner] = true;
    return &tally->values[owner];
}

bool tally_read(Tally *tally, Moment now, Error *error) {
    size_t capacity = tally->capacity, most = tally->count + tally->touched_count;
    if (!RESERVE(&tally->scratch, tally->readings, capacity, most, error) ||
        !RESERVE(&tally->scratch, tally->owners, tally->capacity, most, error))
        return false;
    for (size_t i = 0; i < tally->touched_count; i++) {
        uint32_t owner = tally->touched[i];
        tally->is_touched[owner] = false;
        if (tally->values[owner] == tally->last_read[owner])
            continue;
        tally->last_read[owner] = tally->values[owner];
        tally->readings[tally->count] = (Reading){now, tally->values[owner]};
        tally->owners[tally->count++] = owner;
    }
    bool is_large = tally->touched_count > BATCH_ROWS;
    tally->touched_count = 0;
    if (tally->count >= NO_ROW / 2)
        return budget_refuse(&tally->task->budget, error);
    return is_large ? task_check(tally->task, error) : task_tick(tally->task, tally->work++, error);
}

bool tally_finish(Tally *tally, bool ok, Arena *arena, History *out, Error *error) {
    Members by_owner;
    ok = ok &&
         keys_members(tally->task, arena, tally->owners, tally->count, tally->owner_count, &by_owner, error);
    Reading *readings = ok ? NEW(arena, Reading, tally->count, error) : NULL;
    if (readings) {
        for (size_t i = 0; i < tally->count; i++)
            readings[i] = tally->readings[by_owner.rows[i]];
        arena_release(arena, by_owner.rows);
        *out = (History){by_owner.starts, readings};
    }
    arena_free(&tally->scratch);
    return readings != NULL;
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
