/* Nothing is ever subtracted from a total: a minimum has no inverse, a float would keep the rounding of
 * values long gone, and a decimal their scale. Instead the frame is kept as a queue of two stacks.
 *
 *   1. A place that enters the frame is added to one total, the back.
 *   2. The front has a total for each of its places, from there to its end. So when a place leaves the frame,
 *      the next one's total is ready.
 *   3. When the front is used up, the whole frame becomes the new front.
 *
 * Each place joins a front once, so the cost of a row does not depend on the frame's width. A frame that
 * starts with its partition never needs a front. */
#include "expr/windows/totals.h"

#include "expr/functions/function.h"

#include <assert.h>
#include <math.h>

/* Floats in a frame up to this wide are added afresh, in order, so that they round just as in PostgreSQL. */
enum { NARROW_FRAME = 64 };

static inline Total total_at(const WindowWalk *walk, size_t place) {
    const Column *values = &walk->values;
    WindowFunction function = walk->call->window->function;
    if (values->nulls && values->nulls[place])
        return (Total){0};
    if (function != WINDOW_SUM && function != WINDOW_AVG)
        return (Total){.place = place, .count = 1};
    if (values->type == TYPE_FLOAT)
        return (Total){.real = values->reals[place], .count = 1};
    bool is_decimal = values->type == TYPE_DECIMAL;
    return (Total){.sum =
                       is_decimal ? values->decimals[place] : decimal_from_integer(values->integers[place]),
                   .count = 1};
}

static inline bool add_sums(Type type, Total *total, const Total *later, Error *error) {
    if (type == TYPE_INTEGER) { /* 128 bits hold the sum of any table */
        total->sum.units += later->sum.units;
        return true;
    }
    if (type == TYPE_DECIMAL)
        return decimal_add(total->sum, later->sum, &total->sum) || refuse_result(type, error);
    bool was_finite = !isinf(total->real) && !isinf(later->real);
    total->real += later->real;
    return !was_finite || !isinf(total->real) || refuse_result(type, error);
}

/* Adds the places that follow those of `total`. Of equal values the later wins, as in PostgreSQL. */
static inline bool combine(const WindowWalk *walk, Total *total, Total later, Error *error) {
    WindowFunction function = walk->call->window->function;
    if (total->count == 0 || later.count == 0) {
        *total = later.count ? later : *total;
        return true;
    }
    total->count += later.count;
    if (function == WINDOW_SUM || function == WINDOW_AVG)
        return add_sums(walk->values.type, total, &later, error);
    if (function == WINDOW_COUNT)
        return true;
    int order =
        value_compare(column_value(&walk->values, later.place), column_value(&walk->values, total->place));
    if (function == WINDOW_MIN ? order <= 0 : order >= 0)
        total->place = later.place;
    return true;
}

static void start_front(Totals *totals, Places front) {
    totals->front = front;
    totals->end = front.end;
    totals->back = (Total){0};
}

static bool fill_front(Totals *totals, Places frame, Error *error) {
    start_front(totals, frame);
    if (!RESERVE(totals->arena, totals->suffixes, totals->capacity, frame.end - frame.start, error))
        return false;
    Total later = {0};
    for (size_t place = frame.end; place-- > frame.start;) {
        Total total = total_at(totals->walk, place);
        if (!combine(totals->walk, &total, later, error) ||
            !task_tick(totals->walk->task, totals->turn++, error))
            return false;
        later = totals->suffixes[place - frame.start] = total;
    }
    return true;
}

static bool is_added_afresh(const Totals *totals, Places frame) {
    bool keeps_nothing = frame.start >= totals->end;
    return keeps_nothing ||
           (totals->walk->values.type == TYPE_FLOAT && frame.end - frame.start <= NARROW_FRAME);
}

bool totals_slide(Totals *totals, Places frame, Total *out, Error *error) {
    const WindowWalk *walk = totals->walk;
    assert(frame.start >= totals->front.start && frame.end >= totals->end && frame.start <= frame.end);
    if (frame.start > totals->front.end) {
        if (is_added_afresh(totals, frame))
            start_front(totals, (Places){frame.start, frame.start});
        else if (!fill_front(totals, frame, error))
            return false;
    }
    for (; totals->end < frame.end; totals->end++) {
        if (!combine(walk, &totals->back, total_at(walk, totals->end), error) ||
            !task_tick(walk->task, totals->turn++, error))
            return false;
    }
    *out = frame.start < totals->front.end ? totals->suffixes[frame.start - totals->front.start] : (Total){0};
    return combine(walk, out, totals->back, error);
}

bool totals_value(WindowFunction function, Total total, Value *out, Error *error) {
    out->is_null = function != WINDOW_COUNT && total.count == 0;
    if (out->is_null)
        return true;
    if (function == WINDOW_COUNT) {
        out->integer = (int64_t)total.count;
    } else if (out->type == TYPE_FLOAT) {
        out->real = function == WINDOW_SUM ? total.real : total.real / (double)total.count;
    } else if (out->type == TYPE_INTEGER) {
        out->integer = (int64_t)total.sum.units;
        return out->integer == total.sum.units || refuse_result(TYPE_INTEGER, error);
    } else if (function == WINDOW_SUM) {
        out->decimal = total.sum;
    } else if (!decimal_divide(total.sum, (Decimal){total.count, 0}, &out->decimal)) {
        return refuse_result(TYPE_DECIMAL, error);
    }
    return true;
}
