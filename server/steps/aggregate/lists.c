/* count_distinct and concat, which need all of a group's rows at once. */
#include "base/limits.h"
#include "steps/aggregate/accumulator.h"
#include "table/keys.h"
#include "table/order.h"

static bool append(Arena *arena, Numbers *list, size_t count, const uint32_t *added, size_t added_count,
                   Error *error) {
    if (!RESERVE(arena, list->items, list->capacity, count + added_count, error))
        return false;
    memcpy(list->items + count, added, added_count * sizeof *added);
    return true;
}

static bool list_add(Accumulator *accumulator, Additions additions, Error *error) {
    Arena *scratch = accumulator->run->scratch;
    size_t count = accumulator->added_count;
    if (count + additions.count >= NO_ROW)
        return FAIL(error, ERROR_ROW_LIMIT, "the measure \"%s\" has too many values to keep",
                    accumulator->measure->name);
    accumulator->added_count += additions.count;
    return append(scratch, &accumulator->rows, count, additions.rows, additions.count, error) &&
           append(scratch, &accumulator->groups, count, additions.groups, additions.count, error);
}

static bool list_members(const Accumulator *accumulator, Arena *arena, Members *out, Error *error) {
    Task *task = accumulator->run->task;
    if (!keys_members(task, arena, accumulator->groups.items, accumulator->added_count,
                      accumulator->group_count, out, error))
        return false;
    for (size_t i = 0; i < accumulator->added_count; i++) {
        out->rows[i] = accumulator->rows.items[out->rows[i]];
        if (!task_tick(task, i, error))
            return false;
    }
    return true;
}

static bool count_distinct(const Accumulator *accumulator, Arena *scratch, int64_t *counts, Error *error) {
    const Measure *measure = accumulator->measure;
    Task *task = accumulator->run->task;
    Members members;
    Groups values;
    if (!list_members(accumulator, scratch, &members, error) ||
        !keys_group(task, scratch, &measure->values, 1, measure->table->row_count, &values, error))
        return false;
    uint32_t *last_seen_in = NEW(scratch, uint32_t, values.count, error); /* a group plus one */
    if (!last_seen_in)
        return false;
    for (uint32_t group = 0; group < accumulator->group_count; group++) {
        for (size_t i = members.starts[group]; i < members.starts[group + 1]; i++) {
            uint32_t *seen = &last_seen_in[values.numbers[members.rows[i]]];
            counts[group] += *seen != group + 1;
            *seen = group + 1;
            if (!task_tick(task, i, error))
                return false;
        }
    }
    return true;
}

static bool distinct_finish(Accumulator *accumulator, Column *out, Error *error) {
    Arena scratch = arena_make(&accumulator->run->task->budget);
    bool ok = column_allocate(accumulator->run->arena, out, accumulator->group_count, error) &&
              count_distinct(accumulator, &scratch, out->integers, error);
    arena_free(&scratch);
    return ok;
}

const Family DISTINCT_FAMILY = {0, list_add, NULL, distinct_finish};

static bool concat_rows(const Accumulator *accumulator, const uint32_t *rows, size_t count, Buffer *buffer,
                        Error *error) {
    const Measure *measure = accumulator->measure;
    Task *task = accumulator->run->task;
    buffer->length = 0;
    for (size_t i = 0; i < count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        if (i > 0)
            buffer_add(buffer, measure->separator);
        buffer_add(buffer, column_spelling(&measure->values, rows[i], scratch));
        if (buffer->length > MAX_CELL_BYTES) {
            error_set(error, ERROR_CELL_LIMIT, "the measure \"%s\" makes a text of more than %d bytes",
                      measure->name, MAX_CELL_BYTES);
            error_hint(error, "Make the groups smaller, or keep the values as rows.");
            table_locate(task, measure->table, rows[i], NULL, error);
            return false;
        }
        if (!task_tick(task, i, error))
            return false;
    }
    return buffer_check(buffer, error) && (count == 1 || task_check(task, error));
}

static bool concat_groups(const Accumulator *accumulator, Arena *scratch, Column *out, Error *error) {
    StepRun *run = accumulator->run;
    Buffer buffer = buffer_make(scratch);
    Members members;
    if (!list_members(accumulator, scratch, &members, error))
        return false;
    for (size_t group = 0; group < accumulator->group_count; group++) {
        uint32_t *rows = members.rows + members.starts[group];
        size_t count = members.starts[group + 1] - members.starts[group];
        out->nulls[group] = count == 0;
        if (count == 0)
            continue;
        if (!task_tick(run->task, group, error) || !order_numbers(run->task, rows, count, error) ||
            !concat_rows(accumulator, rows, count, &buffer, error))
            return false;
        out->texts[group] = buffer_text(&buffer);
        if (!arena_keep(run->arena, &out->texts[group], error))
            return false;
    }
    return true;
}

static bool concat_finish(Accumulator *accumulator, Column *out, Error *error) {
    Arena scratch = arena_make(&accumulator->run->task->budget);
    bool ok = column_allocate(accumulator->run->arena, out, accumulator->group_count, error) &&
              concat_groups(accumulator, &scratch, out, error);
    arena_free(&scratch);
    return ok;
}

const Family CONCAT_FAMILY = {0, list_add, NULL, concat_finish};
