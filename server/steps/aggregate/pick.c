/* min, max, first and last. A group remembers a row, so the result shares the input's values and spellings.
 */
#include "steps/aggregate/accumulator.h"

/* A state is the row plus one, which makes an empty group NO_ROW at the end. */
typedef uint32_t Pick;

static inline int compare_rows(const Column *values, uint32_t a, uint32_t b) {
    if (values->type == TYPE_TEXT || values->type == TYPE_DECIMAL || values->type == TYPE_FLOAT)
        return value_compare(column_value(values, a), column_value(values, b));
    int64_t first = values->integers[column_slot(values, a)],
            second = values->integers[column_slot(values, b)];
    return (first > second) - (first < second);
}

/* Of equal values, the earliest row's wins. */
static inline bool is_better(const Measure *measure, uint32_t row, uint32_t held) {
    if (measure->aggregate == AGGREGATE_LAST)
        return row > held;
    int order = measure->aggregate == AGGREGATE_FIRST ? 0 : compare_rows(&measure->values, row, held);
    return order ? (order < 0) == (measure->aggregate == AGGREGATE_MIN) : row < held;
}

static inline void offer(const Measure *measure, Pick *pick, uint32_t row) {
    if (!*pick || is_better(measure, row, *pick - 1))
        *pick = row + 1;
}

static bool pick_add(Accumulator *accumulator, Additions additions, Error *error) {
    (void)error;
    Pick *picks = accumulator->states;
    for (size_t i = 0; i < additions.count; i++)
        offer(accumulator->measure, &picks[additions.groups[i]], additions.rows[i]);
    return true;
}

static bool pick_merge(Accumulator *accumulator, const Accumulator *source, Merges merges, Error *error) {
    (void)error;
    Pick *picks = accumulator->states;
    const Pick *others = source->states;
    for (size_t i = 0; i < merges.count; i++) {
        if (others[merges.from[i]])
            offer(accumulator->measure, &picks[merges.into[i]], others[merges.from[i]] - 1);
    }
    return true;
}

static bool pick_finish(Accumulator *accumulator, Column *out, Error *error) {
    Arena *arena = accumulator->run->arena;
    const Pick *picks = accumulator->states;
    uint32_t *rows = NEW(arena, uint32_t, accumulator->group_count, error);
    if (!rows)
        return false;
    for (size_t group = 0; group < accumulator->group_count; group++)
        rows[group] = picks[group] - 1;
    Column values = accumulator->measure->values;
    values.name = out->name;
    return column_select(arena, &values, rows, accumulator->group_count, out, error);
}

const Family PICK_FAMILY = {sizeof(Pick), pick_add, pick_merge, pick_finish};
