/* Parses calls of window functions:
 *
 *   name(arguments) [FILTER (WHERE condition)] OVER ([PARTITION BY …] [ORDER BY …] [frame])
 *
 * count(*), FILTER and the default of lag and lead become the nodes that they are short for. */
#include "expr/syntax/parser.h"
#include "expr/windows/window.h"

enum { MOST_ARGUMENTS = 3 };

static const struct {
    const char *name;
    size_t least;
    size_t most;
    const char *usage;
} SIGNATURES[] = {
    [WINDOW_ROW_NUMBER] = {"row_number", 0, 0, "Write row_number() OVER (ORDER BY x)."},
    [WINDOW_RANK] = {"rank", 0, 0, "Write rank() OVER (ORDER BY x)."},
    [WINDOW_DENSE_RANK] = {"dense_rank", 0, 0, "Write dense_rank() OVER (ORDER BY x)."},
    [WINDOW_LAG] = {"lag", 1, 3, "Write lag(x [, offset [, default]]) OVER (ORDER BY y)."},
    [WINDOW_LEAD] = {"lead", 1, 3, "Write lead(x [, offset [, default]]) OVER (ORDER BY y)."},
    [WINDOW_FIRST_VALUE] = {"first_value", 1, 1, "Write first_value(x) OVER (ORDER BY y)."},
    [WINDOW_LAST_VALUE] = {"last_value", 1, 1, "Write last_value(x) OVER (ORDER BY y)."},
    [WINDOW_MIN] = {"min", 1, 1, "Write min(x) OVER (), or least(a, b) for the values of one row."},
    [WINDOW_MAX] = {"max", 1, 1, "Write max(x) OVER (), or greatest(a, b) for the values of one row."},
    [WINDOW_SUM] = {"sum", 1, 1, "Write sum(x) OVER (PARTITION BY y)."},
    [WINDOW_AVG] = {"avg", 1, 1, "Write avg(x) OVER (PARTITION BY y)."},
    [WINDOW_COUNT] = {"count", 1, 1, "Write count(*) OVER (PARTITION BY y), or count(x)."},
};

static size_t find_function(Token name) {
    size_t function = 0;
    while (function < COUNT_OF(SIGNATURES) && !token_is(name, SIGNATURES[function].name))
        function++;
    return function;
}

bool names_window_function(Token name) {
    return find_function(name) < COUNT_OF(SIGNATURES);
}

void offer_window_functions(Nearest *nearest) {
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        nearest_offer(nearest, SIGNATURES[i].name);
}

static Node *make_true(Parser *parser) {
    return make_constant(parser, (Value){.type = TYPE_BOOLEAN, .integer = true});
}

/* CASE WHEN condition THEN result, to which more can be added. */
static Node *make_when(Parser *parser, Node *choice, Node *condition, Node *result) {
    return add_operand(parser, add_operand(parser, choice, condition), result);
}

static Node *make_else_null(Parser *parser, Node *choice) {
    return add_operand(parser, choice, make_constant(parser, (Value){.is_null = true}));
}

/* Up to and with the closing parenthesis. Gives how many there are. */
static size_t parse_arguments(Parser *parser, Token name, Node *arguments[MOST_ARGUMENTS]) {
    size_t function = find_function(name), count = 0;
    if (token_is(parser->token, "DISTINCT") && !token_is(parser_peek(parser), ")"))
        parser_refuse(parser, parser->token.text, "Use a summarize step, and join its result.",
                      "a window function cannot take DISTINCT");
    if (function == WINDOW_COUNT && parser_accept(parser, "*")) {
        arguments[count++] = make_true(parser);
    } else if (!token_is(parser->token, ")")) {
        do {
            Node *argument = parse_expression(parser, BINDS_OR);
            if (count++ < MOST_ARGUMENTS)
                arguments[count - 1] = argument;
        } while (parser_accept(parser, ","));
    }
    parser_expect(parser, ")");
    if (count < SIGNATURES[function].least || count > SIGNATURES[function].most)
        parser_refuse(parser, name.text, SIGNATURES[function].usage, "wrong number of arguments");
    return count;
}

/* An aggregate skips nulls, so the rows that are filtered out give it one. */
static Node *parse_filter(Parser *parser, Node *argument) {
    parser_expect(parser, "(");
    parser_expect(parser, "WHERE");
    Node *condition = parse_expression(parser, BINDS_OR);
    parser_expect(parser, ")");
    return make_else_null(parser, make_when(parser, make_node(parser, NODE_CASE), condition, argument));
}

static Direction parse_direction(Parser *parser) {
    bool is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    if (!parser_accept(parser, "NULLS"))
        return (Direction){is_descending, .nulls_first = is_descending}; /* a null is above every value */
    bool nulls_first = parser_accept(parser, "FIRST");
    if (!nulls_first)
        parser_expect(parser, "LAST");
    return (Direction){is_descending, nulls_first};
}

static void parse_keys(Parser *parser, Node *node, Window *window) {
    const char *start = parser->token.text.bytes;
    if (parser_accept(parser, "PARTITION")) {
        parser_expect(parser, "BY");
        do {
            add_operand(parser, node, parse_expression(parser, BINDS_OR));
            window->partition_count++;
        } while (parser_accept(parser, ","));
    }
    if (parser_accept(parser, "ORDER")) {
        parser_expect(parser, "BY");
        size_t capacity = 0;
        do {
            add_operand(parser, node, parse_expression(parser, BINDS_OR));
            if (parser->failed ||
                !RESERVE(parser->arena, window->directions, capacity, window->order_count + 1, parser->error))
                parser_stop(parser);
            else
                window->directions[window->order_count++] = parse_direction(parser);
        } while (parser_accept(parser, ","));
    }
    window->keys_source = text_trim((Text){start, (size_t)(parser->token.text.bytes - start)});
}

static BoundKind parse_bound(Parser *parser, Node *node, const Window *window) {
    if (parser_accept(parser, "CURRENT")) {
        parser_expect(parser, "ROW");
        return BOUND_CURRENT_ROW;
    }
    bool is_unbounded = parser_accept(parser, "UNBOUNDED");
    if (!is_unbounded && !window->counts_rows)
        parser_refuse(parser, parser->token.text,
                      "Count rows, as in ROWS BETWEEN 2 PRECEDING AND CURRENT ROW.",
                      "RANGE takes only UNBOUNDED and CURRENT ROW");
    if (!is_unbounded)
        add_operand(parser, node, parse_expression(parser, BINDS_TEXT));
    if (parser_accept(parser, "FOLLOWING"))
        return is_unbounded ? BOUND_PARTITION_END : BOUND_FOLLOWING;
    if (!parser_accept(parser, "PRECEDING"))
        parser_refuse(parser, parser->token.text, "Write ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING.",
                      "expected PRECEDING or FOLLOWING");
    return is_unbounded ? BOUND_PARTITION_START : BOUND_PRECEDING;
}

static void parse_frame(Parser *parser, Node *node, Window *window) {
    Text keyword = parser->token.text;
    BoundKind *bounds = window->bounds;
    bounds[FRAME_START] = BOUND_PARTITION_START;
    bounds[FRAME_END] = BOUND_CURRENT_ROW;
    window->counts_rows = parser_accept(parser, "ROWS");
    if (!window->counts_rows && !parser_accept(parser, "RANGE"))
        return;
    bool has_end = parser_accept(parser, "BETWEEN");
    bounds[FRAME_START] = parse_bound(parser, node, window);
    if (has_end) {
        parser_expect(parser, "AND");
        bounds[FRAME_END] = parse_bound(parser, node, window);
    }
    if (bounds[FRAME_START] > bounds[FRAME_END] || bounds[FRAME_START] == BOUND_PARTITION_END ||
        bounds[FRAME_END] == BOUND_PARTITION_START)
        parser_refuse(parser, keyword,
                      "Write ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING: the earlier row first.",
                      "the frame ends before it starts");
}

static void parse_over(Parser *parser, Token name, Node *node, Window *window) {
    if (!parser_accept(parser, "OVER")) {
        char hint[256];
        snprintf(hint, sizeof hint, "%s%s", SIGNATURES[window->function].usage,
                 window_aggregates(window->function) ? " For one row a group, use a summarize step." : "");
        parser_refuse(parser, name.text, hint, "expected OVER after the function");
    }
    if (!parser_accept(parser, "("))
        parser_refuse(parser, parser->token.text,
                      "Windows have no names. Write OVER (PARTITION BY x ORDER BY y).", "expected \"(\"");
    parse_keys(parser, node, window);
    parse_frame(parser, node, window);
    if (token_is(parser->token, "GROUPS") || token_is(parser->token, "EXCLUDE"))
        parser_refuse(parser, parser->token.text, "A frame is ROWS or RANGE, with a start and an end.",
                      "this kind of frame is not supported");
    parser_expect(parser, ")");
}

/* lag(x, n, default) gives the default where there is no such row, but not where that row's x is null. So a
 * second call, lag(TRUE, n), tells whether there is. */
static Node *add_default(Parser *parser, Node *call, Node *fallback) {
    Node *exists = make_node(parser, NODE_WINDOW);
    for (size_t i = 0; exists && i < call->operand_count; i++)
        exists = add_operand(parser, exists, i ? call->operands[i] : make_true(parser));
    if (!exists)
        return NULL;
    exists->window = call->window;
    Node *lacks_offset = add_operand(parser, make_node(parser, NODE_IS_NULL), call->operands[1]);
    Node *has_offset = add_operand(parser, make_node(parser, NODE_NOT), lacks_offset);
    Node *choice = make_when(parser, make_node(parser, NODE_CASE), exists, call);
    return make_else_null(parser, make_when(parser, choice, has_offset, fallback));
}

Node *parse_window_call(Parser *parser) {
    Token name = parser_take(parser);
    if (parser->is_in_window)
        return parser_refuse(parser, name.text, "Work out the inner one in an earlier select step.",
                             "window functions cannot be nested");
    Node *node = make_node(parser, NODE_WINDOW), *arguments[MOST_ARGUMENTS] = {0};
    Window *window = node ? NEW(parser->arena, Window, 1, parser->error) : NULL;
    if (!window)
        return parser_stop(parser);
    node->window = window;
    window->function = (WindowFunction)find_function(name);
    parser_take(parser);
    parser->is_in_window = true;
    size_t count = parse_arguments(parser, name, arguments);
    if (window_aggregates(window->function) && parser_accept(parser, "FILTER"))
        arguments[0] = parse_filter(parser, arguments[0]);
    for (; window->argument_count < count && window->argument_count < 2; window->argument_count++)
        add_operand(parser, node, arguments[window->argument_count]);
    parse_over(parser, name, node, window);
    parser->is_in_window = false;
    if (!parser_span(parser, node, name.text))
        return NULL;
    return count == MOST_ARGUMENTS ? add_default(parser, node, arguments[2]) : node;
}
