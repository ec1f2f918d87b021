#include "steps/expand/time/slices.h"

#include "table/order.h"

bool slices_cut(Slices *slices, Arena *arena, Period period, Error *error) {
    if (!RESERVE(arena, slices->bounds, slices->capacity, slices->bound_count + 2, error))
        return false;
    slices->bounds[slices->bound_count++] = period.from;
    slices->bounds[slices->bound_count++] = period.to;
    return true;
}

bool slices_sort(Slices *slices, Task *task, Error *error) {
    if (slices->bound_count > 2 && !order_numbers(task, slices->bounds, slices->bound_count, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < slices->bound_count; i++)
        if (!count || slices->bounds[count - 1] != slices->bounds[i])
            slices->bounds[count++] = slices->bounds[i];
    slices->bound_count = count;
    return true;
}

size_t slices_find(const Slices *slices, Moment now) {
    size_t low = 0, high = slices->bound_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(slices->bounds[middle] <= now ? &low : &high) = middle;
    }
    return low;
}

size_t slices_cover(const Slices *slices, Period period, uint32_t nodes[MOST_COVERING_NODES]) {
    size_t first = slices_count(slices) + slices_find(slices, period.from);
    size_t end = slices_count(slices) + slices_find(slices, period.to);
    size_t count = 0;
    for (; first < end; first /= 2, end /= 2) {
        if (first % 2)
            nodes[count++] = (uint32_t)first++;
        if (end % 2)
            nodes[count++] = (uint32_t)--end;
    }
    return count;
}
