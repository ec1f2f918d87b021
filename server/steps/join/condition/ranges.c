/* An index for conditions such as left.day BETWEEN right.since AND right.until, which would otherwise be
 * tried on every pair of rows.
 *
 * Each comparison is first put in one form, reach[right row] >= need[left row], over integers: other types
 * are replaced by their ranks, and flipping all bits reverses a comparison. A row for which it
 * is waived gets the highest reach or the lowest need. The right rows are sorted by
 * one comparison's reach. A tree is built over them, whose nodes hold the highest reach below them for
 * every comparison. A search skips any node that falls short of the left row's need in one of them. With
 * two comparisons, as for points in intervals or intervals that overlap, each match costs the logarithm of
 * the rows. */
#include "steps/join/condition/ranges.h"

#include "base/hash.h"
#include "table/order.h"
#include "table/stack.h"

#include <assert.h>
#include <limits.h>

enum { FAN_BITS = 3, MOST_LEVELS = 12, SAMPLED_PAIRS = 4096, LOOKAHEAD = 16 };

typedef struct {
    int64_t *needs;   /* by left row */
    int64_t *reaches; /* by right row */
} Bounds;

struct RangeIndex {
    const Join *join;
    const Matches *candidates;
    Bounds *terms;
    size_t term_count;
    bool *is_hopeless;            /* by left row: it has a null */
    int64_t *levels[MOST_LEVELS]; /* by node, then term; the lowest level has a node for each member */
    unsigned top_level;
};

/* Replaces both sides' values with their ranks among all of them. */
static bool rank_values(const Join *join, Term *term, Arena *scratch, Error *error) {
    Task *task = join->run->task;
    size_t left_rows = join->tables[LEFT]->row_count, count = left_rows + join->tables[RIGHT]->row_count;
    StackPart parts[] = {{&term->values[LEFT], left_rows}, {&term->values[RIGHT], count - left_rows}};
    Column all = {.type = term->values[LEFT].type};
    SortKey key = {&all};
    const uint32_t *order;
    int64_t *ranks = NEW(scratch, int64_t, count, error), rank = 0;
    if (!ranks || !stack_columns(task, scratch, parts, JOIN_SIDES, &all, error) ||
        !(order = order_table(task, scratch, &key, 1, count, error)))
        return false;
    for (size_t i = 1; i < count && !all.nulls[order[i]]; i++) {
        if (all.type == TYPE_TEXT && i + 2 * LOOKAHEAD < count) {
            __builtin_prefetch(&all.texts[order[i + 2 * LOOKAHEAD]]);
            __builtin_prefetch(all.texts[order[i + LOOKAHEAD]].bytes);
        }
        rank += value_compare(column_value(&all, order[i - 1]), column_value(&all, order[i])) != 0;
        ranks[order[i]] = rank;
        if (!task_tick(task, i, error))
            return false;
    }
    term->values[LEFT] = (Column){.type = TYPE_INTEGER, .integers = ranks, .nulls = all.nulls};
    term->values[RIGHT] =
        (Column){.type = TYPE_INTEGER, .integers = ranks + left_rows, .nulls = all.nulls + left_rows};
    return true;
}

static bool is_waived(const Term *term, int side, size_t row) {
    return term->waivers[side].values && column_value(&term->waivers[side], row).integer;
}

static void set_bounds(const Join *join, const Term *term, Bounds bounds, bool *is_hopeless) {
    Comparison comparison = term->comparison;
    int64_t flip = comparison == COMPARE_GREATER || comparison == COMPARE_GREATER_OR_EQUAL ? -1 : 0;
    bool is_strict = comparison == COMPARE_LESS || comparison == COMPARE_GREATER;
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        Value value = column_value(&term->values[LEFT], row);
        if (is_waived(term, LEFT, row)) {
            bounds.needs[row] = INT64_MIN;
        } else if (value.is_null ||
                   __builtin_add_overflow(value.integer ^ flip, is_strict, &bounds.needs[row])) {
            bounds.needs[row] = INT64_MAX;
            is_hopeless[row] |= !term->waivers[RIGHT].values;
        }
    }
    for (size_t row = 0; row < join->tables[RIGHT]->row_count; row++) {
        Value value = column_value(&term->values[RIGHT], row);
        bounds.reaches[row] = is_waived(term, RIGHT, row) ? INT64_MAX
                              : value.is_null             ? INT64_MIN
                                                          : value.integer ^ flip;
    }
}

static bool bound_term(const Join *join, Term term, Bounds *bounds, bool *is_hopeless, Error *error) {
    StepRun *run = join->run;
    Arena scratch = arena_make(&run->task->budget);
    Type type = term.values[LEFT].type;
    bool needs_ranks = type == TYPE_TEXT || type == TYPE_DECIMAL || type == TYPE_FLOAT;
    bounds->needs = NEW(run->scratch, int64_t, join->tables[LEFT]->row_count, error);
    bounds->reaches = NEW(run->scratch, int64_t, join->tables[RIGHT]->row_count, error);
    if (!bounds->needs || !bounds->reaches)
        return false;
    bool ok = !needs_ranks || rank_values(join, &term, &scratch, error);
    if (ok)
        set_bounds(join, &term, *bounds, is_hopeless);
    arena_free(&scratch);
    return ok && task_check(run->task, error);
}

/* How many of a sample of candidate pairs meet a set of terms, which has a bit for each. */
static size_t sample_terms(const RangeIndex *index, unsigned terms) {
    size_t met = 0;
    for (uint64_t i = 0; i < SAMPLED_PAIRS; i++) {
        uint64_t random = hash_integer(i);
        size_t left = (uint32_t)random % index->join->tables[LEFT]->row_count;
        Span span = matches_of(index->candidates, left);
        if (span.count == 0)
            continue;
        uint32_t right = index->candidates->members.rows[span.first + (random >> 32) % span.count];
        bool meets_all = true;
        for (size_t term = 0; term < index->term_count; term++)
            meets_all &=
                !(terms >> term & 1) || index->terms[term].reaches[right] >= index->terms[term].needs[left];
        met += meets_all;
    }
    return met;
}

/* The search is quick for the sorted term together with any one other, so sort by one of the best two. */
const int64_t *ranges_best_order(const RangeIndex *index) {
    size_t best = 0, fewest = SIZE_MAX;
    for (size_t first = 0; index->term_count > 2 && first < index->term_count; first++) {
        for (size_t second = first + 1; second < index->term_count; second++) {
            size_t met = sample_terms(index, 1U << first | 1U << second);
            best = met < fewest ? first : best;
            fewest = met < fewest ? met : fewest;
        }
    }
    return index->terms[best].reaches;
}

/* With one term the tree is exact in any order. With more, and a share f of a row's n candidates meeting
 * them, a first match takes about 1 / f tries in another order, against f * n for listing them all in the
 * best. */
bool ranges_find_first_quickly(const RangeIndex *index, uint64_t pairs) {
    if (index->term_count == 1)
        return true;
    double share = (double)sample_terms(index, UINT_MAX) / SAMPLED_PAIRS;
    return share * share * (double)pairs > (double)index->join->tables[LEFT]->row_count;
}

bool ranges_build(RangeIndex *index, Error *error) {
    StepRun *run = index->join->run;
    const uint32_t *rows = index->candidates->members.rows;
    size_t count = index->candidates->members.starts[index->candidates->group_count];
    size_t width = index->term_count;
    int64_t *below = index->levels[0] = NEW(run->scratch, int64_t, count * width, error);
    if (!below)
        return false;
    for (size_t i = 0; i < count; i++) {
        for (size_t term = 0; term < width; term++)
            below[i * width + term] = index->terms[term].reaches[rows[i]];
        if (!task_tick(run->task, i, error))
            return false;
    }
    while (count > 1) {
        assert(index->top_level + 1 < MOST_LEVELS); /* rows are numbered in 32 bits */
        size_t node_count = ((count - 1) >> FAN_BITS) + 1;
        int64_t *nodes = index->levels[++index->top_level] =
            NEW(run->scratch, int64_t, node_count * width, error);
        if (!nodes)
            return false;
        for (size_t i = 0; i < count; i++) {
            int64_t *node = &nodes[(i >> FAN_BITS) * width];
            for (size_t term = 0; term < width; term++) {
                if (i % (1 << FAN_BITS) == 0 || below[i * width + term] > node[term])
                    node[term] = below[i * width + term];
            }
        }
        below = nodes;
        count = node_count;
    }
    return true;
}

RangeIndex *ranges_start(const Join *join, const Terms *terms, Error *error) {
    StepRun *run = join->run;
    RangeIndex *index = NEW(run->scratch, RangeIndex, 1, error);
    if (!index || !(index->terms = NEW(run->scratch, Bounds, terms->range_count, error)) ||
        !(index->is_hopeless = NEW(run->scratch, bool, join->tables[LEFT]->row_count, error)))
        return NULL;
    index->join = join;
    index->candidates = &terms->candidates;
    index->term_count = terms->range_count;
    for (size_t i = 0; i < index->term_count; i++) {
        if (!bound_term(join, terms->ranges[i], &index->terms[i], index->is_hopeless, error))
            return NULL;
    }
    return index;
}

static inline bool may_hold_match(const RangeIndex *index, size_t left_row, unsigned level, size_t place) {
    const int64_t *node = &index->levels[level][(place >> (level * FAN_BITS)) * index->term_count];
    for (size_t term = 0; term < index->term_count; term++) {
        if (node[term] < index->terms[term].needs[left_row])
            return false;
    }
    return true;
}

size_t ranges_next(const RangeIndex *index, size_t left_row, size_t from, size_t end) {
    if (index->is_hopeless[left_row])
        return end;
    for (size_t place = from; place < end;) {
        /* The largest node that starts here. */
        unsigned level =
            (unsigned)__builtin_ctzll(place | UINT64_C(1) << (index->top_level * FAN_BITS)) / FAN_BITS;
        while (may_hold_match(index, left_row, level, place)) {
            if (level == 0)
                return place;
            level--;
        }
        place += (size_t)1 << (level * FAN_BITS);
    }
    return end;
}
