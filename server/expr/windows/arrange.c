/* Sorts all rows by the keys of ORDER BY, and then deals them out to their partitions, which keeps that order
 * within each. Partitions are found by hashing, since their own order does not matter. */
#include "expr/windows/window.h"
#include "table/order.h"

/* Makes the members of each partition follow `order`. */
static bool deal_rows(Task *task, Arena *scratch, const uint32_t *numbers, const uint32_t *order,
                      size_t count, Arena *arena, Arrangement *out, Error *error) {
    if (!order)
        return keys_members(task, arena, numbers, count, out->partition_count, &out->partitions, error);
    uint32_t *sorted_numbers = NEW(scratch, uint32_t, count, error);
    if (!sorted_numbers)
        return false;
    for (size_t i = 0; i < count; i++) {
        sorted_numbers[i] = numbers[order[i]];
        if (!task_tick(task, i, error))
            return false;
    }
    if (!keys_members(task, arena, sorted_numbers, count, out->partition_count, &out->partitions, error))
        return false;
    for (size_t place = 0; place < count; place++) {
        out->partitions.rows[place] = order[out->partitions.rows[place]];
        if (!task_tick(task, place, error))
            return false;
    }
    return true;
}

static bool arrange(const Window *window, const Column *keys, size_t count, Task *task, Arena *scratch,
                    Arena *arena, Arrangement *out, Error *error) {
    Groups groups;
    SortKey *sort_keys = NEW(scratch, SortKey, window->order_count, error);
    if (!sort_keys || !keys_group(task, scratch, keys, window->partition_count, count, &groups, error))
        return false;
    *out = (Arrangement){window->keys_source, .partition_count = groups.count};
    if (window->order_count == 0)
        return deal_rows(task, scratch, groups.numbers, NULL, count, arena, out, error);
    for (size_t i = 0; i < window->order_count; i++)
        sort_keys[i] = (SortKey){&keys[window->partition_count + i], window->directions[i].is_descending,
                                 window->directions[i].nulls_first};
    const uint32_t *order = order_table(task, scratch, sort_keys, window->order_count, count, error);
    if (!order || !deal_rows(task, scratch, groups.numbers, order, count, arena, out, error))
        return false;
    out->starts_peers =
        order_find_changes(task, arena, sort_keys, window->order_count, out->partitions.rows, count, error);
    return out->starts_peers != NULL;
}

bool window_arrange(const Window *window, const Column *keys, size_t count, Task *task, Arena *arena,
                    Arrangement *out, Error *error) {
    Arena scratch = arena_make(&task->budget);
    bool ok = arrange(window, keys, count, task, &scratch, arena, out, error);
    arena_free(&scratch);
    return ok;
}
