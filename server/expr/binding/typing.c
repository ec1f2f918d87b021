/* Gives each node its type, from the leaves up, by one rule for each kind of node. A call takes the
 * signature whose parameters cost least to reach from its arguments' types. A node whose operands are all
 * constants is worked out at once. */
#include "expr/binding/binder.h"
#include "expr/functions/function.h"

#include <stdlib.h>

static void become_blank(Node *node) {
    *node = (Node){.kind = NODE_CONSTANT,
                   .type = node->type,
                   .typing = TYPING_BLANK,
                   .source = node->source,
                   .value = {.type = node->type, .is_null = true}};
}

static void type_column(const Binder *binder, Node *node) {
    const Column *column = node_column(binder->expr, node);
    node->type = column->type;
    if (column->is_blank)
        become_blank(node);
    else if (column->is_spelled && column->type != TYPE_TEXT)
        node->typing = TYPING_DETECTED;
}

static bool type_cast(Binder *binder, Node *node) {
    Node *operand = node->operands[0];
    if (operand->typing == TYPING_FIRM && !type_can_cast(operand->type, node->type))
        return refuse_type(binder, operand, node->type);
    if (node->type != TYPE_TEXT && node_ambiguity(binder->expr, operand).level == AMBIGUITY_OF_VALUE)
        return refuse_type(binder, operand, node->type);
    bool checks_cells = node->type != TYPE_TEXT && node_ambiguous_source(binder->expr, operand);
    if (!convert(binder, operand, node->type))
        return false;
    operand->checks_cells |= checks_cells;
    Text source = node->source;
    *node = *operand;
    node->source = source;
    node->typing = TYPING_FIRM;
    return true;
}

static bool give_boolean(Node *node) {
    node->type = TYPE_BOOLEAN;
    node->typing = TYPING_FIRM;
    return true;
}

static bool type_logic(Binder *binder, Node *node) {
    for (size_t i = 0; i < node->operand_count; i++)
        if (!coerce(binder, node->operands[i], TYPE_BOOLEAN))
            return false;
    return give_boolean(node);
}

static bool type_null_test(Binder *binder, Node *node) {
    (void)binder;
    return give_boolean(node);
}

static bool type_comparison(Binder *binder, Node *node) {
    bool is_ordered = node->outcomes != outcomes_mirrored(node->outcomes);
    return unify(binder, node, (OperandSet){0, 1, is_ordered}) && give_boolean(node);
}

static int compare_items(const void *first, const void *second) {
    Value a = (*(Node *const *)first)->value, b = (*(Node *const *)second)->value;
    return a.is_null || b.is_null ? a.is_null - b.is_null : value_compare(a, b);
}

static bool type_in(Binder *binder, Node *node) {
    if (!type_comparison(binder, node))
        return false;
    for (size_t i = 1; i < node->operand_count; i++) {
        Value unused;
        if (node->operands[i]->kind != NODE_CONSTANT) /* a literal whose cast fails: this says why */
            return evaluate_once(binder->expr, node->operands[i], binder->task, binder->arena, &unused,
                                 binder->error);
    }
    qsort(node->operands + 1, node->operand_count - 1, sizeof(Node *), compare_items);
    while (node->operand_count > 2 && node_is_null(node->operands[node->operand_count - 2]))
        node->operand_count--;
    return true;
}

static bool type_case(Binder *binder, Node *node) {
    for (size_t i = 0; i + 1 < node->operand_count; i += 2)
        if (!coerce(binder, node->operands[i], TYPE_BOOLEAN))
            return false;
    return unify(binder, node, (OperandSet){1, 2});
}

static bool type_coalesce(Binder *binder, Node *node) {
    return unify(binder, node, (OperandSet){0, 1});
}

/* These costs rank signatures as PostgreSQL does: by exact matches, then with float before decimal. */
enum { COST_GUESS = 1, COST_TO_FLOAT = 10, COST_TO_WIDER = 11, COST_TO_SPELLING = 30, COST_MISFIT = 1000 };

static int argument_cost(const Node *call, size_t index, Type wanted) {
    const Node *argument = call->operands[index];
    if (is_untyped(argument)) {
        const Node *other = call->operands[call->operand_count == 2 ? 1 - index : index];
        bool is_likely = !is_untyped(other) && other->type != TYPE_TEXT
                             ? wanted == other->type
                             : wanted == TYPE_FLOAT || wanted == TYPE_TIMESTAMP;
        return is_likely ? 0 : COST_GUESS;
    }
    if (argument->type == wanted)
        return 0;
    if (widens_to(argument->type, wanted))
        return wanted == TYPE_FLOAT ? COST_TO_FLOAT : COST_TO_WIDER;
    return argument->typing == TYPING_DETECTED && wanted == TYPE_TEXT ? COST_TO_SPELLING : COST_MISFIT;
}

/* When none fits, the nearest one says which argument is at fault. */
static const Function *best_signature(const Node *call) {
    const Function *best = call->function;
    int lowest = INT32_MAX;
    for (const Function *row = call->function; row; row = function_next(row)) {
        if (call->operand_count < row->least || call->operand_count > row->most)
            continue;
        int cost = 0;
        for (size_t i = 0; i < call->operand_count; i++)
            cost += argument_cost(call, i, row->parameters[i]);
        if (cost < lowest) {
            lowest = cost;
            best = row;
        }
    }
    return best;
}

static bool type_arguments(Binder *binder, Node *node) {
    if (node->function->takes == TAKES_ALIKE) {
        bool ok = unify(binder, node, (OperandSet){0, 1, .is_ordered = true});
        if (node->typing == TYPING_DETECTED) /* as text, another of them might be the greatest */
            node->typing = TYPING_FIRM;
        return ok;
    }
    bool prints = node->function->takes == TAKES_PRINTED;
    if (!prints)
        node->function = best_signature(node);
    node->type = node->function->result;
    for (size_t i = 0; i < node->operand_count; i++) {
        Node *argument = node->operands[i];
        if (prints && node->function->sees_nulls && argument->type == TYPE_BOOLEAN &&
            argument->typing == TYPING_FIRM)
            continue;
        if (prints ? !convert(binder, argument, TYPE_TEXT)
                   : !coerce(binder, argument, node->function->parameters[i]))
            return false;
    }
    return true;
}

static bool type_call(Binder *binder, Node *node) {
    bool has_blank = false;
    for (size_t i = 0; i < node->operand_count; i++)
        has_blank |= node->operands[i]->typing == TYPING_BLANK;
    if (!type_arguments(binder, node))
        return false;
    if (node->function->prepare && !node->function->prepare(node, binder->arena, binder->error)) {
        error_quote_source(binder->error, binder->expr->source, node->source);
        return false;
    }
    /* An empty column plus 30 may as well be a date as a number. */
    if (has_blank && !node->function->sees_nulls)
        become_blank(node);
    return true;
}

bool settle_types(Binder *binder, Node *node) {
    static bool (*const RULES[NODE_KIND_COUNT])(Binder *, Node *) = {
        [NODE_CAST] = type_cast,
        [NODE_CALL] = type_call,
        [NODE_COMPARE] = type_comparison,
        [NODE_NOT_DISTINCT] = type_comparison,
        [NODE_IN] = type_in,
        [NODE_IS_NULL] = type_null_test,
        [NODE_NOT] = type_logic,
        [NODE_AND] = type_logic,
        [NODE_OR] = type_logic,
        [NODE_CASE] = type_case,
        [NODE_COALESCE] = type_coalesce,
        [NODE_WINDOW] = type_window,
    };
    if (node->kind == NODE_COLUMN)
        type_column(binder, node);
    if (!RULES[node->kind])
        return true;
    for (size_t i = 0; i < node->operand_count; i++)
        if (!settle_types(binder, node->operands[i]))
            return false;
    if (!task_check(binder->task, binder->error) || !RULES[node->kind](binder, node))
        return false;
    return !RULES[node->kind] || fold_constants(binder, node);
}
