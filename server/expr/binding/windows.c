/* Types a call of a window function, and moves it out of the tree: see windows/window.h. */
#include "expr/binding/binder.h"
#include "expr/windows/window.h"

#include <assert.h>

static bool refuse_call(const Binder *binder, const Node *node, const char *problem, const char *hint) {
    error_set(binder->error, ERROR_INVALID_EXPRESSION, "%s", problem);
    error_quote_source(binder->error, binder->expr->source, node->source);
    error_hint(binder->error, "%s", hint);
    return false;
}

static bool type_arguments(Binder *binder, Node *node) {
    WindowFunction function = node->window->function;
    if (node->window->argument_count > 1)
        return coerce(binder, node->operands[1], TYPE_INTEGER);
    if (function != WINDOW_SUM && function != WINDOW_AVG)
        return true;
    Node *argument = node->operands[0];
    return type_is_number(argument->type) || coerce(binder, argument, TYPE_DECIMAL);
}

static bool bind_offsets(Binder *binder, const Node *node, WindowCall *call) {
    const Window *window = node->window;
    Node **next = node->operands + window->argument_count + window->partition_count + window->order_count;
    for (int which = FRAME_START; which < FRAME_BOUNDS; which++) {
        BoundKind kind = window->bounds[which];
        if (kind != BOUND_PRECEDING && kind != BOUND_FOLLOWING)
            continue;
        Node *offset = *next++;
        if (!coerce(binder, offset, TYPE_INTEGER))
            return false;
        if (offset->kind != NODE_CONSTANT || offset->value.is_null || offset->value.integer < 0)
            return refuse_call(binder, offset, "a frame's offset must be a constant, 0 or more",
                               "Write ROWS BETWEEN 2 PRECEDING AND CURRENT ROW.");
        /* No table has more rows than this, and adding it to a place cannot overflow. */
        int64_t rows = offset->value.integer < NO_ROW ? offset->value.integer : NO_ROW;
        call->offsets[which] = kind == BOUND_PRECEDING ? -rows : rows;
    }
    return true;
}

/* An operand as an expression of its own, over the input alone. */
static const Expr *detach_operand(const Binder *binder, const Node *operand) {
    Expr *part = NEW(binder->arena, Expr, 1, binder->error);
    if (!part)
        return NULL;
    *part = (Expr){binder->expr->source, operand, operand, binder->expr->scope};
    part->scope.side_count = 1;
    /* A cast that changes nothing leaves no node, but it does give up the column's spelling. */
    part->is_term = operand->typing == TYPING_FIRM && operand->type != TYPE_TEXT;
    return expr_list_columns(part, binder->arena, binder->error) ? part : NULL;
}

static bool bind_operands(Binder *binder, const Node *node, WindowCall *call) {
    const Window *window = node->window;
    size_t first_ordered = window->argument_count + window->partition_count;
    bool orders_argument = window->function == WINDOW_MIN || window->function == WINDOW_MAX;
    call->operands = NEW(binder->arena, const Expr *, first_ordered + window->order_count, binder->error);
    if (!call->operands)
        return false;
    for (size_t i = 0; i < first_ordered + window->order_count; i++) {
        if (!(call->operands[i] = detach_operand(binder, node->operands[i])))
            return false;
        bool is_ordered = i >= first_ordered || (i == 0 && orders_argument);
        if (is_ordered && !expr_check_order(call->operands[i], binder->task, binder->error))
            return false;
    }
    return true;
}

static Column result_schema(const WindowCall *call) {
    WindowFunction function = call->window->function;
    if (window_ranks(function) || function == WINDOW_COUNT)
        return (Column){.type = TYPE_INTEGER};
    const Expr *argument = call->operands[0];
    Type type = expr_type(argument);
    if (!window_picks(function))
        return (Column){.type = function == WINDOW_AVG && type == TYPE_INTEGER ? TYPE_DECIMAL : type};
    Column schema = expr_schema(argument);
    schema.is_spelled &= !argument->is_term;
    /* What reads the result cannot see how it was built, so pieces of ambiguous text count as ambiguous. */
    const Node *source = node_ambiguous_source(argument, argument->root);
    if (source)
        schema.ambiguity = node_column(argument, source)->ambiguity;
    return schema;
}

static bool become_result(Binder *binder, Node *node, const WindowCall *call) {
    Expr *expr = binder->expr;
    if (!expr->windows) {
        assert(expr->scope.side_count == 1);
        if (!(expr->windows = NEW(binder->arena, WindowCalls, 1, binder->error)))
            return false;
        expr->scope.sides[expr->scope.side_count++] = (Side){.table = &expr->windows->results};
    }
    WindowCalls *calls = expr->windows;
    size_t index = calls->results.column_count;
    Column schema = result_schema(call);
    if (!(schema.name = arena_string(binder->arena, text_clip(node->source, 80), binder->error)) ||
        !RESERVE(binder->arena, calls->items, calls->capacity, index + 1, binder->error) ||
        !RESERVE(binder->arena, calls->results.columns, calls->result_capacity, index + 1, binder->error))
        return false;
    calls->items[index] = *call;
    calls->results.columns[calls->results.column_count++] = schema;
    *node = (Node){.kind = NODE_COLUMN, .sides = 1U << 1, .source = node->source, .use = {1, index}};
    return settle_types(binder, node);
}

bool type_window(Binder *binder, Node *node) {
    if (!binder->expr->scope.allows_windows)
        return refuse_call(binder, node, "a window function can only be used in a select step",
                           "Make it a column with a select step, and use that column here.");
    WindowCall call = {node->window, node->source};
    if (!type_arguments(binder, node) || !bind_offsets(binder, node, &call) ||
        !bind_operands(binder, node, &call))
        return false;
    return become_result(binder, node, &call);
}
