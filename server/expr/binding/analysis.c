/* Finds the parts of a condition that others can act on. A join gets the parts that are joined by AND,
 * sorted into tests of one side and comparisons across the sides. A database gets a predicate for its
 * WHERE. Both only rule rows out early: the whole condition is still tested on those that remain, so
 * leaving a part out is always safe. */
#include "expr/binding/implied.h"
#include "expr/functions/function.h"

/* A join uses only the first few terms, so a long condition is not searched to its end for implied ones. */
enum { MOST_SEARCHED_PARTS = 16 };

typedef struct {
    const Expr *expr;
    Arena *arena;
    Conjuncts *out;
    size_t term_capacity;
    Node *guards;       /* an AND for each side */
    bool is_past_first; /* a part has come that is no guard */
    size_t searched_count;
    Error *error;
} TermList;

static const Expr *make_half(TermList *list, const Node *node) {
    Expr *half = NEW(list->arena, Expr, 1, list->error);
    if (!half)
        return NULL;
    *half = *list->expr;
    half->root = node;
    half->is_term = true;
    return expr_list_columns(half, list->arena, list->error) ? half : NULL;
}

static bool add_term(TermList *list, const Implied *comparison, CrossTerm term) {
    static const Comparison COMPARISONS[] = {
        [WHEN_EQUAL] = COMPARE_EQUAL,
        [WHEN_LESS] = COMPARE_LESS,
        [WHEN_LESS | WHEN_EQUAL] = COMPARE_LESS_OR_EQUAL,
        [WHEN_GREATER] = COMPARE_GREATER,
        [WHEN_GREATER | WHEN_EQUAL] = COMPARE_GREATER_OR_EQUAL,
    };
    term.comparison = COMPARISONS[comparison->outcomes];
    for (size_t side = 0; side < COUNT_OF(term.waivers); side++)
        if (comparison->waivers[side].operand_count &&
            !(term.waivers[side] = make_half(list, &comparison->waivers[side])))
            return false;
    Conjuncts *out = list->out;
    if (!(term.left = make_half(list, comparison->operands[0])) ||
        !(term.right = make_half(list, comparison->operands[1])) ||
        !RESERVE(list->arena, out->terms, list->term_capacity, out->term_count + 1, list->error))
        return false;
    out->terms[out->term_count++] = term;
    return true;
}

static bool add_implied_terms(TermList *list, const Node *node) {
    ImpliedList implied;
    if (list->searched_count++ >= MOST_SEARCHED_PARTS)
        return true;
    if (!find_implied(node, list->arena, &implied, list->error))
        return false;
    for (size_t i = 0; i < implied.count; i++)
        if (!add_term(list, &implied.items[i], (CrossTerm){0}))
            return false;
    return true;
}

static bool add_part(TermList *list, const Node *node) {
    CrossTerm term = {.nulls_match = node->kind == NODE_NOT_DISTINCT, .is_first = !list->is_past_first};
    list->is_past_first = true;
    if (!term.nulls_match && node->kind != NODE_COMPARE)
        return add_implied_terms(list, node);
    bool is_swapped = node->operands[0]->sides == RIGHT;
    Implied plain = {{node->operands[is_swapped], node->operands[!is_swapped]}};
    if (plain.operands[0]->sides != LEFT || plain.operands[1]->sides != RIGHT)
        return add_implied_terms(list, node);
    unsigned outcomes = term.nulls_match ? WHEN_EQUAL : node->outcomes;
    plain.outcomes = is_swapped ? outcomes_mirrored(outcomes) : outcomes;
    return outcomes == (WHEN_LESS | WHEN_GREATER) || add_term(list, &plain, term);
}

/* A constant, which is what a test of a column with no values becomes, guards the left. */
static bool collect_conjuncts(TermList *list, const Node *node) {
    if (node->sides != (LEFT | RIGHT))
        return node_append(list->arena, &list->guards[node->sides == RIGHT], node, list->error);
    if (node->kind != NODE_AND)
        return add_part(list, node);
    for (size_t i = 0; i < node->operand_count; i++)
        if (!collect_conjuncts(list, node->operands[i]))
            return false;
    return true;
}

bool expr_conjuncts(const Expr *expr, Arena *arena, Conjuncts *out, Error *error) {
    *out = (Conjuncts){0};
    TermList list = {expr, arena, out, .guards = NEW(arena, Node, COUNT_OF(out->guards), error),
                     .error = error};
    if (!list.guards)
        return false;
    for (size_t side = 0; side < COUNT_OF(out->guards); side++)
        list.guards[side] = (Node){.kind = NODE_AND, .type = TYPE_BOOLEAN, .sides = 1U << side};
    if (!collect_conjuncts(&list, expr->root))
        return false;
    for (size_t side = 0; side < COUNT_OF(out->guards); side++)
        if (list.guards[side].operand_count && !(out->guards[side] = make_half(&list, &list.guards[side])))
            return false;
    return true;
}

/* Each translate_ function gives false when the node has no predicate, or when memory has run out. */
typedef struct {
    Arena *arena;
    Error *error;
    bool failed;
} Translator;

static void *allocate(Translator *translator, size_t count, size_t size) {
    void *block = translator->failed ? NULL : arena_alloc(translator->arena, count, size, translator->error);
    translator->failed = !block;
    return block;
}

/* A test of `subject`, which must be a column, against `constants`, of which none may be null. */
static bool translate_test(Translator *translator, PredicateKind kind, const Node *subject,
                           Node *const *constants, size_t count, Predicate *out) {
    bool widens_exactly = subject->kind == NODE_CAST &&
                          ((subject->type == TYPE_DECIMAL && subject->operands[0]->type == TYPE_INTEGER) ||
                           (subject->type == TYPE_TIMESTAMP && subject->operands[0]->type == TYPE_DATE));
    if (widens_exactly)
        subject = subject->operands[0];
    if (subject->kind != NODE_COLUMN || subject->use.side != 0)
        return false;
    Value *values = allocate(translator, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        if (constants[i]->kind != NODE_CONSTANT || constants[i]->value.is_null)
            return false;
        values[i] = constants[i]->value;
    }
    *out = (Predicate){.kind = kind, .column = subject->use.column, .values = values, .value_count = count};
    return values != NULL;
}

static bool translate_comparison(Translator *translator, const Node *node, Predicate *out) {
    static const PredicateKind KINDS[] = {
        [WHEN_EQUAL] = PREDICATE_EQUAL,     [WHEN_LESS | WHEN_GREATER] = PREDICATE_NOT_EQUAL,
        [WHEN_LESS] = PREDICATE_LESS,       [WHEN_LESS | WHEN_EQUAL] = PREDICATE_LESS_OR_EQUAL,
        [WHEN_GREATER] = PREDICATE_GREATER, [WHEN_GREATER | WHEN_EQUAL] = PREDICATE_GREATER_OR_EQUAL,
    };
    bool is_swapped = node->operands[0]->kind == NODE_CONSTANT;
    return translate_test(translator, KINDS[is_swapped ? outcomes_mirrored(node->outcomes) : node->outcomes],
                          node->operands[is_swapped], &node->operands[!is_swapped], 1, out);
}

static bool translate(Translator *translator, const Node *node, bool exactly, Predicate *out);

/* An AND may leave operands out, and so let more rows through, except below a NOT. */
static bool translate_logic(Translator *translator, const Node *node, bool exactly, Predicate *out) {
    Predicate *operands = allocate(translator, node->operand_count, sizeof *operands);
    size_t count = 0;
    for (size_t i = 0; operands && i < node->operand_count; i++) {
        if (translate(translator, node->operands[i], exactly || node->kind == NODE_NOT, &operands[count]))
            count++;
        else if (exactly || node->kind != NODE_AND)
            return false;
    }
    PredicateKind kind = node->kind == NODE_AND  ? PREDICATE_AND
                         : node->kind == NODE_OR ? PREDICATE_OR
                                                 : PREDICATE_NOT;
    *out = (Predicate){.kind = kind, .operands = operands, .operand_count = count};
    return count > 0;
}

static bool translate(Translator *translator, const Node *node, bool exactly, Predicate *out) {
    static const Value TRUE_VALUE = {.type = TYPE_BOOLEAN, .integer = true};
    switch (node->kind) {
    case NODE_AND:
    case NODE_OR:
    case NODE_NOT:
        return translate_logic(translator, node, exactly, out);
    case NODE_COMPARE:
        return translate_comparison(translator, node, out);
    case NODE_IS_NULL:
        return translate_test(translator, PREDICATE_IS_NULL, node->operands[0], NULL, 0, out);
    case NODE_IN:
        return translate_test(translator, PREDICATE_IN, node->operands[0], node->operands + 1,
                              node->operand_count - 1, out);
    case NODE_CALL:
        return node->function->scalar == call_like &&
               translate_test(translator, PREDICATE_LIKE, node->operands[0], node->operands + 1, 1, out);
    case NODE_COLUMN:
        *out =
            (Predicate){PREDICATE_EQUAL, .column = node->use.column, .values = &TRUE_VALUE, .value_count = 1};
        return node->type == TYPE_BOOLEAN && node->use.side == 0;
    default:
        return false;
    }
}

bool expr_predicate(const Expr *expr, Arena *arena, const Predicate **out, Error *error) {
    Translator translator = {.arena = arena, .error = error};
    Predicate *predicate = allocate(&translator, 1, sizeof *predicate);
    *out = predicate && translate(&translator, expr->root, false, predicate) ? predicate : NULL;
    return !translator.failed;
}
