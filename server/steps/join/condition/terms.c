/* Narrows down the pairs of rows on which a join's condition must be tested, by the parts of it that are
 * joined by AND.
 *
 *   1. A part that reads one side alone is tested once for each row. The rows that pass are eligible.
 *   2. An equality across the sides becomes one more key.
 *   3. Any other comparison across the sides is kept for the range index (ranges.c). So is one
 *      that a test of one side may waive, as in `hi IS NULL OR p < hi`. */
#include "steps/join/condition/terms.h"

#include "table/order.h"

/* More would cost memory and narrow the pairs little further. */
enum { MOST_TERMS_OF_A_KIND = 8 };

/* The rows of one side that pass the parts of the condition which read only that side. */
typedef struct {
    uint32_t *rows;   /* NULL when all do */
    uint32_t *places; /* by row: where it is in `rows`, or NO_ROW */
    size_t count;
} Eligible;

typedef struct {
    const Join *join;
    Eligible eligible[JOIN_SIDES];
    bool reaches_first_term; /* testing the whole condition would try it on every eligible row */
} Narrowing;

/* A part that fails on some row is of no use, but no fault either: the rest of the condition may guard it. */
static bool excuse_failure(Error *error) {
    if (!expr_fault_is_about_value(error->code))
        return false;
    error_clear(error);
    return true;
}

static bool find_eligible(Narrowing *narrowing, int side, const Expr *guard, Error *error) {
    StepRun *run = narrowing->join->run;
    size_t rows = narrowing->join->tables[side]->row_count;
    Eligible *eligible = &narrowing->eligible[side];
    *eligible = (Eligible){.count = rows};
    if (!guard)
        return true;
    bool *holds = NEW(run->scratch, bool, rows, error);
    if (!holds || !expr_test(guard, run->task, &(Frame){.count = rows}, holds, error)) {
        narrowing->reaches_first_term = false;
        return excuse_failure(error);
    }
    if (!(eligible->rows = NEW(run->scratch, uint32_t, rows, error)) ||
        !(eligible->places = NEW(run->scratch, uint32_t, rows, error)))
        return false;
    eligible->count = 0;
    for (size_t row = 0; row < rows; row++) {
        eligible->places[row] = holds[row] ? (uint32_t)eligible->count : NO_ROW;
        eligible->rows[eligible->count] = (uint32_t)row;
        eligible->count += holds[row];
    }
    return true;
}

/* Null on the rows that are not eligible. */
static bool evaluate_side(const Narrowing *narrowing, const Expr *expr, int side, Column *out, Error *error) {
    StepRun *run = narrowing->join->run;
    const Eligible *eligible = &narrowing->eligible[side];
    Frame frame = {.count = eligible->count};
    frame.rows[side] = eligible->rows;
    return expr_evaluate(expr, run->task, run->scratch, &frame, out, error) &&
           (!eligible->places || column_select(run->scratch, out, eligible->places,
                                               narrowing->join->tables[side]->row_count, out, error));
}

/* A failure that is bound to come is reported now, and not after trying rows times rows. */
static bool evaluate_term(const Narrowing *narrowing, const CrossTerm *cross, Term *out, bool *is_usable,
                          Error *error) {
    *out = (Term){.comparison = cross->comparison};
    *is_usable = false;
    bool ok = true;
    for (int side = LEFT; ok && side < JOIN_SIDES; side++) {
        ok = evaluate_side(narrowing, side == LEFT ? cross->left : cross->right, side, &out->values[side],
                           error);
        if (ok && cross->waivers[side])
            ok = evaluate_side(narrowing, cross->waivers[side], side, &out->waivers[side], error);
    }
    if (ok) {
        *is_usable = out->values[LEFT].type == out->values[RIGHT].type;
        return true;
    }
    if (!cross->is_first || !narrowing->reaches_first_term)
        return excuse_failure(error);
    step_point(narrowing->join->run->step, "condition", error);
    return false;
}

/* Adds the equalities to `match`'s keys, and the rest to `out`. */
static bool sort_terms(const Narrowing *narrowing, const Conjuncts *conjuncts, KeyMatch *match, Terms *out,
                       Error *error) {
    const Join *join = narrowing->join;
    Arena *scratch = join->run->scratch;
    KeyColumns *keys = NEW(scratch, KeyColumns, match->key_count + MOST_TERMS_OF_A_KIND, error);
    if (!keys || !(out->ranges = NEW(scratch, Term, MOST_TERMS_OF_A_KIND, error)))
        return false;
    match->keys = memcpy(keys, match->keys, match->key_count * sizeof *keys);
    for (size_t i = 0; i < conjuncts->term_count; i++) {
        const CrossTerm *cross = &conjuncts->terms[i];
        bool is_equality = cross->comparison == COMPARE_EQUAL, is_usable;
        Term term;
        if ((is_equality ? match->key_count - join->key_count : out->range_count) == MOST_TERMS_OF_A_KIND)
            continue;
        if (!evaluate_term(narrowing, cross, &term, &is_usable, error))
            return false;
        if (is_usable && is_equality)
            keys[match->key_count++] =
                (KeyColumns){term.values[RIGHT], term.values[LEFT], cross->nulls_match};
        else if (is_usable)
            out->ranges[out->range_count++] = term;
    }
    return true;
}

/* Points `groups` at a copy in which the rows that are not eligible have none. */
static bool drop_ineligible(const Narrowing *narrowing, int side, uint32_t **groups, Error *error) {
    const uint32_t *places = narrowing->eligible[side].places;
    size_t rows = narrowing->join->tables[side]->row_count;
    if (!places)
        return true;
    uint32_t *kept = NEW(narrowing->join->run->scratch, uint32_t, rows, error);
    for (size_t row = 0; kept && row < rows; row++)
        kept[row] = places[row] == NO_ROW ? NO_ROW : (*groups)[row];
    *groups = kept;
    return kept != NULL;
}

static bool narrow(const Join *join, KeyMatch *match, Terms *out, Error *error) {
    StepRun *run = join->run;
    Narrowing narrowing = {join, .reaches_first_term = join->key_count == 0};
    Conjuncts conjuncts;
    if (!expr_conjuncts(join->condition, run->scratch, &conjuncts, error))
        return false;
    for (int side = LEFT; side < JOIN_SIDES; side++) {
        if (!find_eligible(&narrowing, side, conjuncts.guards[side], error))
            return false;
        narrowing.reaches_first_term &= narrowing.eligible[side].count > 0;
    }
    if (!sort_terms(&narrowing, &conjuncts, match, out, error))
        return false;
    bool has_new_keys = match->key_count > join->key_count;
    if (has_new_keys && !keys_match(run->task, run->scratch, match, error))
        return false;
    return drop_ineligible(&narrowing, LEFT, &match->found, error) &&
           drop_ineligible(&narrowing, RIGHT, &match->known.numbers, error);
}

bool terms_apply(const Join *join, const KeyMatch *match, Terms *out, Error *error) {
    StepRun *run = join->run;
    KeyMatch narrowed = *match;
    *out = (Terms){0};
    if (join->condition && !narrow(join, &narrowed, out, error))
        return false;
    Matches *candidates = &out->candidates;
    *candidates = (Matches){narrowed.found, narrowed.known.count, .is_unique = true};
    if (!keys_members(run->task, run->scratch, narrowed.known.numbers, join->tables[RIGHT]->row_count,
                      candidates->group_count, &candidates->members, error))
        return false;
    for (size_t group = 1; candidates->is_unique && group <= candidates->group_count; group++)
        candidates->is_unique = candidates->members.starts[group] == group;
    return true;
}

bool terms_sort_members(const Join *join, const Terms *terms, const int64_t *order, Error *error) {
    StepRun *run = join->run;
    const Matches *candidates = &terms->candidates;
    Members members = candidates->members;
    Column groups = {.type = TYPE_INTEGER}, values = {.type = TYPE_INTEGER, .integers = (int64_t *)order};
    SortKey keys[] = {{&groups}, {&values}};
    if (!(groups.integers = NEW(run->scratch, int64_t, join->tables[RIGHT]->row_count, error)))
        return false;
    for (size_t group = 0; group < candidates->group_count; group++) {
        for (size_t i = members.starts[group]; i < members.starts[group + 1]; i++)
            groups.integers[members.rows[i]] = (int64_t)group;
    }
    return order_rows(run->task, keys, COUNT_OF(keys), members.rows, members.starts[candidates->group_count],
                      error);
}
