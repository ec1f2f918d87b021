#include "steps/expand/time/calendar.h"

#include "table/order.h"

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
    calendar->starts = (Column){.type = calendar->scale.type};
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
    calendar->first = next > 1 && (earliest == INT64_MIN || !is_instant(calendar->scale.type, earliest - 1));
    return true;
}

static bool word_ends(Arena *arena, const Bounds *bounds, Calendar *calendar, Error *error) {
    calendar->ends = calendar->starts;
    if (!calendar->is_inclusive)
        return true;
    calendar->ends.integers = NEW(arena, int64_t, (size_t)calendar->last + 2, error);
    for (Moment moment = calendar->first + 1; calendar->ends.integers && moment < calendar->last; moment++)
        calendar->ends.integers[moment] = scale_step(bounds->scale, calendar->starts.integers[moment], -1);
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
            calendar->ends.integers[calendar->last] = bounds_last_instant(bounds, row);
    }
    return true;
}

bool calendar_make(Task *task, Arena *arena, const Bounds *bounds, bool is_inclusive, Calendar *out,
                   Periods periods, Error *error) {
    Arena scratch = arena_make(&task->budget);
    *out = (Calendar){is_inclusive, bounds->scale};
    bool ok = fill_calendar(task, arena, &scratch, bounds, out, periods, error);
    arena_free(&scratch);
    return ok;
}

Moment calendar_moment(const Calendar *calendar, int64_t instant) {
    Moment low = 0, high = calendar->last;
    while (high - low > 1) {
        Moment middle = low + (high - low) / 2;
        *(calendar->starts.integers[middle] <= instant ? &low : &high) = middle;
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
