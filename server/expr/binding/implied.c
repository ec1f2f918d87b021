/* Finds the range in a condition such as `hi IS NULL OR p < hi`, however it is written.
 *
 *   1. List the pairs of a left and a right operand that the condition compares anywhere.
 *   2. For each pair, suppose that the left one must not be the greater, and then that it must not be the
 *      lesser. Try to prove that from the condition's being true.
 *   3. The proof goes down the tree, and knows of each node which truth values it may have. It ends well at a
 *      comparison of that pair. It also ends well at a test of one side alone, which is noted as a waiver: on
 *      the rows that pass it, nothing is claimed. */
#include "expr/binding/implied.h"

/* A set of truth values. */
enum { MAY_BE_FALSE = 1, MAY_BE_TRUE = 2, MAY_BE_NULL = 4, ANY_TRUTH = 7 };

enum { ANY_OUTCOME = WHEN_LESS | WHEN_EQUAL | WHEN_GREATER, MOST_STEPS = 2000 };

typedef struct {
    Implied *claim;
    unsigned ruled_out; /* the outcome that the claim forbids */
    size_t steps;
    Arena *arena;
    Error *error;
    bool failed; /* memory ran out */
} Proof;

bool node_append(Arena *arena, Node *node, const Node *operand, Error *error) {
    if (!RESERVE(arena, node->operands, node->operand_capacity, node->operand_count + 1, error))
        return false;
    node->operands[node->operand_count++] = (Node *)operand;
    node->terms += operand->terms + 1;
    return true;
}

static bool is_same(const Node *a, const Node *b) {
    if (a->kind != b->kind || a->type != b->type || a->outcomes != b->outcomes ||
        a->operand_count != b->operand_count || (a->kind == NODE_CALL && a->function != b->function))
        return false;
    if (a->kind == NODE_COLUMN || a->kind == NODE_SPELLING)
        return a->use.side == b->use.side && a->use.column == b->use.column;
    if (a->kind == NODE_CONSTANT) {
        char scratch[2][VALUE_TEXT_SIZE];
        return a->value.is_null == b->value.is_null &&
               text_equal(value_format(a->value, scratch[0]), value_format(b->value, scratch[1]));
    }
    for (size_t i = 0; i < a->operand_count; i++)
        if (!is_same(a->operands[i], b->operands[i]))
            return false;
    return true;
}

/* A comparison across the sides, with the left side's operand first. */
typedef struct {
    const Node *operands[2];
    bool has_fallback[2]; /* it was the first of a coalesce that goes on to read the other side */
    unsigned outcomes;
} Crossing;

static bool read_crossing(const Node *node, Crossing *out) {
    if (node->kind != NODE_COMPARE)
        return false;
    *out = (Crossing){.outcomes = node->outcomes};
    for (size_t i = 0; i < 2; i++) {
        const Node *operand = node->operands[i];
        bool has_fallback = operand->kind == NODE_COALESCE && operand->sides == (LEFT | RIGHT);
        operand = has_fallback ? operand->operands[0] : operand;
        if (operand->sides != LEFT && operand->sides != RIGHT)
            return false;
        size_t side = operand->sides == RIGHT;
        out->operands[side] = operand;
        out->has_fallback[side] = has_fallback;
        if (i == 0 && side == 1)
            out->outcomes = outcomes_mirrored(node->outcomes);
    }
    return out->operands[0] && out->operands[1];
}

static bool compares(const Crossing *crossing, const Node *const operands[2]) {
    return is_same(crossing->operands[0], operands[0]) && is_same(crossing->operands[1], operands[1]);
}

static void add_waiver(Proof *proof, const Node *test) {
    Node *waivers = &proof->claim->waivers[test->sides == RIGHT];
    proof->failed = proof->failed || !node_append(proof->arena, waivers, test, proof->error);
}

/* Waives the claim where NOT or IS NULL is true of `operand`. */
static void add_waiver_about(Proof *proof, NodeKind kind, const Node *operand) {
    Node *test = proof->failed ? NULL : NEW(proof->arena, Node, 1, proof->error);
    if (test)
        *test =
            (Node){.kind = kind, .type = TYPE_BOOLEAN, .sides = operand->sides, .source = operand->source};
    proof->failed = !test || !node_append(proof->arena, test, operand, proof->error);
    if (!proof->failed)
        add_waiver(proof, test);
}

static unsigned truth_of(const Node *constant) {
    return constant->value.is_null ? MAY_BE_NULL : constant->value.integer ? MAY_BE_TRUE : MAY_BE_FALSE;
}

static bool prove_by_waiver(Proof *proof, const Node *test, unsigned truths) {
    if (!test->sides) /* what cannot happen proves anything */
        return test->kind == NODE_CONSTANT && !(truth_of(test) & truths);
    if (truths & MAY_BE_TRUE)
        add_waiver(proof, test);
    if (truths & MAY_BE_FALSE)
        add_waiver_about(proof, NODE_NOT, test);
    if (truths & MAY_BE_NULL)
        add_waiver_about(proof, NODE_IS_NULL, test);
    return true;
}

static bool prove_by_comparison(Proof *proof, const Node *node, unsigned truths) {
    Crossing crossing;
    if (!read_crossing(node, &crossing) || !compares(&crossing, proof->claim->operands))
        return false;
    unsigned outcomes = (truths & MAY_BE_TRUE ? crossing.outcomes : 0) |
                        (truths & MAY_BE_FALSE ? ANY_OUTCOME & ~crossing.outcomes : 0);
    if (outcomes & proof->ruled_out)
        return false;
    proof->claim->outcomes |= outcomes;
    for (size_t side = 0; side < 2; side++)
        if (truths & MAY_BE_NULL || crossing.has_fallback[side])
            add_waiver_about(proof, NODE_IS_NULL, crossing.operands[side]);
    return true;
}

static bool prove(Proof *proof, const Node *node, unsigned truths);

/* A junction's value is that of one of its operands, so a proof from each is enough. For a true AND or a
 * false OR all operands are alike, and one will do: better one that reads both sides, which may need no
 * waiver. */
static bool prove_by_junction(Proof *proof, const Node *node, unsigned truths) {
    unsigned unanimous = node->kind == NODE_AND ? MAY_BE_TRUE : MAY_BE_FALSE;
    if ((truths & ~MAY_BE_NULL) != unanimous) {
        for (size_t i = 0; i < node->operand_count; i++)
            if (!prove(proof, node->operands[i], truths))
                return false;
        return true;
    }
    for (int reads_both = 1; reads_both >= 0; reads_both--)
        for (size_t i = 0; i < node->operand_count; i++)
            if ((node->operands[i]->sides == (LEFT | RIGHT)) == reads_both &&
                prove(proof, node->operands[i], truths))
                return true;
    return false;
}

/* Each branch needs a proof: from its result, or from its own condition's being true. The ELSE may also go by
 * the last condition's not being true. */
static bool prove_by_case(Proof *proof, const Node *node, unsigned truths) {
    size_t last = node->operand_count - 1;
    for (size_t i = 0; i < last; i += 2)
        if (!prove(proof, node->operands[i + 1], truths) && !prove(proof, node->operands[i], MAY_BE_TRUE))
            return false;
    return prove(proof, node->operands[last], truths) ||
           prove(proof, node->operands[last - 2], MAY_BE_FALSE | MAY_BE_NULL);
}

/* `x IS TRUE` and `coalesce(x, TRUE)`, with any constant. */
static bool prove_by_null_test(Proof *proof, const Node *node, unsigned truths) {
    if (node->operand_count != 2 || node->operands[1]->kind != NODE_CONSTANT ||
        node->operands[1]->type != TYPE_BOOLEAN)
        return false;
    unsigned constant = truth_of(node->operands[1]);
    if (node->kind == NODE_COALESCE)
        return prove(proof, node->operands[0],
                     (truths & ~MAY_BE_NULL) | (truths & constant ? MAY_BE_NULL : 0));
    return prove(proof, node->operands[0],
                 (truths & MAY_BE_TRUE ? constant : 0) | (truths & MAY_BE_FALSE ? ANY_TRUTH & ~constant : 0));
}

static bool prove_by_kind(Proof *proof, const Node *node, unsigned truths) {
    if (node->sides != (LEFT | RIGHT))
        return prove_by_waiver(proof, node, truths);
    switch (node->kind) {
    case NODE_COMPARE:
        return prove_by_comparison(proof, node, truths);
    case NODE_AND:
    case NODE_OR:
        return prove_by_junction(proof, node, truths);
    case NODE_NOT:
        return prove(proof, node->operands[0],
                     (truths & MAY_BE_NULL) | (truths & MAY_BE_TRUE ? MAY_BE_FALSE : 0) |
                         (truths & MAY_BE_FALSE ? MAY_BE_TRUE : 0));
    case NODE_CASE:
        return prove_by_case(proof, node, truths);
    case NODE_NOT_DISTINCT:
    case NODE_COALESCE:
        return prove_by_null_test(proof, node, truths);
    default:
        return false;
    }
}

/* Whether the claim follows from the node's having one of `truths`. A proof that fails leaves no waiver. */
static bool prove(Proof *proof, const Node *node, unsigned truths) {
    Implied *claim = proof->claim;
    size_t waiver_counts[2] = {claim->waivers[0].operand_count, claim->waivers[1].operand_count};
    unsigned outcomes = claim->outcomes;
    if (proof->steps++ < MOST_STEPS && prove_by_kind(proof, node, truths))
        return true;
    for (size_t side = 0; side < 2; side++)
        claim->waivers[side].operand_count = waiver_counts[side];
    claim->outcomes = outcomes;
    return false;
}

typedef struct {
    Crossing items[MOST_IMPLIED / 2];
    size_t count;
} Crossings;

static void list_crossings(const Node *node, Crossings *list) {
    if (node->sides != (LEFT | RIGHT) || list->count == COUNT_OF(list->items))
        return;
    Crossing *next = &list->items[list->count];
    if (!read_crossing(node, next)) {
        for (size_t i = 0; i < node->operand_count; i++)
            list_crossings(node->operands[i], list);
        return;
    }
    for (const Crossing *known = list->items; known < next; known++)
        if (compares(known, next->operands))
            return;
    list->count++;
}

bool find_implied(const Node *condition, Arena *arena, ImpliedList *out, Error *error) {
    Crossings crossings = {0};
    list_crossings(condition, &crossings);
    *out = (ImpliedList){NEW(arena, Implied, 2 * crossings.count, error)};
    if (!out->items)
        return false;
    for (size_t i = 0; i < 2 * crossings.count; i++) {
        const Node *const *operands = crossings.items[i / 2].operands;
        Implied *claim = &out->items[out->count];
        *claim = (Implied){{operands[0], operands[1]}};
        for (size_t side = 0; side < 2; side++)
            claim->waivers[side] = (Node){.kind = NODE_OR, .type = TYPE_BOOLEAN, .sides = 1U << side};
        Proof proof = {claim, i % 2 ? WHEN_LESS : WHEN_GREATER, .arena = arena, .error = error};
        bool is_proved = prove(&proof, condition, MAY_BE_TRUE) && claim->outcomes;
        if (proof.failed)
            return false;
        /* Rows that are waived share no key, so such an equality is searched as two ranges. */
        if (claim->outcomes == WHEN_EQUAL &&
            (claim->waivers[0].operand_count || claim->waivers[1].operand_count))
            claim->outcomes = ANY_OUTCOME & ~proof.ruled_out;
        bool is_repeat = i % 2 && claim->outcomes == WHEN_EQUAL;
        out->count += is_proved && !is_repeat;
    }
    return true;
}
