/* Kernels for comparisons, IS NOT DISTINCT FROM and IN. */
#include "expr/kernels/batch.h"

#include <math.h>

static inline int64_t outcome_holds(unsigned outcomes, int order) {
    return outcomes >> ((order >= 0) + (order > 0)) & 1;
}

/* Numbers of one word are compared under nulls too, which keeps branches out of the loop. */
static void compare_integers(Vector a, Vector b, unsigned outcomes, size_t count, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        int64_t left = a.integers[i & a.mask], right = b.integers[i & b.mask];
        out[i] = outcomes >> ((left >= right) + (left > right)) & 1;
    }
}

static void compare_reals(Vector a, Vector b, unsigned outcomes, size_t count, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        double left = a.reals[i & a.mask], right = b.reals[i & b.mask];
        int order = isunordered(left, right) ? !isnan(right) - !isnan(left) : (left > right) - (left < right);
        out[i] = outcome_holds(outcomes, order);
    }
}

static void compare_decimals(Vector a, Vector b, unsigned outcomes, size_t count, Vector out) {
    Decimal constant;
    if (!b.mask) {
        constant = b.decimals[0];
        b.decimals = &constant;
    }
    for (size_t i = 0; i < count; i++) {
        if (vector_is_null(&out, i))
            continue;
        const Decimal *left = &a.decimals[i & a.mask], *right = &b.decimals[i & b.mask];
        int order = (left->units > right->units) - (left->units < right->units);
        if (left->scale != right->scale) {
            order = decimal_compare(*left, *right);
            /* A column mostly has one scale: with zeros added, a constant meets the next rows at it. */
            if (!b.mask && left->scale > constant.scale)
                decimal_round(constant, left->scale, ROUND_TOWARD_ZERO, &constant);
        }
        out.integers[i] = outcome_holds(outcomes, order);
    }
}

static bool compare_texts(Evaluation *evaluation, Vector a, Vector b, unsigned outcomes, size_t count,
                          Vector out) {
    bool needs_order = outcomes != outcomes_mirrored(outcomes);
    for (size_t i = 0; i < count; i++) {
        if (vector_is_null(&out, i))
            continue;
        Text left = a.texts[i & a.mask], right = b.texts[i & b.mask];
        out.integers[i] =
            outcome_holds(outcomes, needs_order ? text_compare(left, right) : !text_equal(left, right));
        if (left.length > 1024 && !spend(evaluation, left.length))
            return false;
    }
    return true;
}

static bool compare_pair(Evaluation *evaluation, const Node *node, const Vector pair[2], unsigned outcomes,
                         size_t count, const Vector *out) {
    Type type = node->operands[0]->type;
    if (type == TYPE_TEXT)
        return compare_texts(evaluation, pair[0], pair[1], outcomes, count, *out);
    if (type == TYPE_DECIMAL)
        compare_decimals(pair[0], pair[1], outcomes, count, *out);
    else if (type == TYPE_FLOAT)
        compare_reals(pair[0], pair[1], outcomes, count, out->integers);
    else
        compare_integers(pair[0], pair[1], outcomes, count, out->integers);
    return true;
}

bool evaluate_comparison(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Vector pair[2];
    return evaluate_pair(evaluation, node, batch, pair, out) &&
           compare_pair(evaluation, node, pair, node->outcomes, batch.count, out);
}

bool evaluate_not_distinct(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Vector pair[2];
    if (!evaluate_pair(evaluation, node, batch, pair, out) ||
        !compare_pair(evaluation, node, pair, WHEN_EQUAL, batch.count, out))
        return false;
    for (size_t i = 0; out->nulls && i < batch.count; i++)
        if (out->nulls[i])
            out->integers[i] = vector_is_null(&pair[0], i) && vector_is_null(&pair[1], i);
    out->nulls = NULL;
    return true;
}

static bool is_among(Value value, Node *const *items, size_t count) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = value_compare(value, items[middle]->value);
        if (!order)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

bool evaluate_in(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Vector subject;
    if (!evaluate(evaluation, node->operands[0], batch, &subject))
        return false;
    bool lists_null = node_is_null(node->operands[node->operand_count - 1]);
    size_t count = node->operand_count - 1 - lists_null;
    for (size_t i = 0; i < batch.count; i++) {
        Value value = vector_value(&subject, node->operands[0]->type, i);
        out->integers[i] = !value.is_null && is_among(value, node->operands + 1, count);
        out->nulls[i] = value.is_null || (lists_null && !out->integers[i]);
    }
    return true;
}
