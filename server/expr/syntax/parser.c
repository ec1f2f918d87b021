/* Parses operators by precedence climbing: it reads an operand, then takes each operator that binds at
 * least as tightly as its caller allows, and parses that operator's right side at the next tighter level.
 * BETWEEN, IS TRUE and the like become the nodes that they are short for. */
#include "expr/syntax/parser.h"

#include "expr/functions/function.h"

#include <stdarg.h>

Node *parser_stop(Parser *parser) {
    parser->failed = true;
    parser->token = (Token){TOKEN_END, {parser->source.bytes + parser->source.length, 0}};
    return NULL;
}

Node *parser_refuse(Parser *parser, Text part, const char *hint, const char *format, ...) {
    if (parser->failed)
        return NULL;
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    error_set(parser->error, ERROR_INVALID_EXPRESSION, "%s", problem);
    error_quote_source(parser->error, parser->source, part);
    error_hint(parser->error, "%s", hint);
    return parser_stop(parser);
}

static Node *refuse_size(Parser *parser, int limit, const char *what) {
    error_set(parser->error, ERROR_EXPRESSION_LIMIT, "the expression has more than %d %s", limit, what);
    error_quote_source(parser->error, parser->source, parser->previous.text);
    error_hint(parser->error, "Work out its parts in earlier select steps, or join to a table of values.");
    return parser_stop(parser);
}

Token parser_take(Parser *parser) {
    parser->previous = parser->token;
    if (!parser->failed && !token_next(parser->source, &parser->token, parser->error))
        parser_stop(parser);
    return parser->previous;
}

Token parser_peek(const Parser *parser) {
    Token token = parser->token;
    /* A fault here is met again when the token is taken. */
    return !parser->failed && token_next(parser->source, &token, parser->error) ? token : (Token){TOKEN_END};
}

bool parser_accept(Parser *parser, const char *word) {
    if (!token_is(parser->token, word))
        return false;
    parser_take(parser);
    return true;
}

static const char *hint_for_stray_token(const Parser *parser) {
    TokenKind kind = parser->token.kind, before = parser->previous.kind;
    if (kind == TOKEN_END)
        return "Check that every ( has its ) and every CASE its END.";
    if (before == TOKEN_WORD && (kind == TOKEN_WORD || kind == TOKEN_NUMBER))
        return "A column with spaces in its name is quoted: \"Order No\" or [Order No].";
    if (token_is(parser->token, ")"))
        return "Check the parentheses, and that nothing is missing before this one.";
    return "An operator or a comma may be missing here.";
}

void parser_expect(Parser *parser, const char *word) {
    if (!parser_accept(parser, word))
        parser_refuse(parser, parser->token.text, hint_for_stray_token(parser), "expected \"%s\"", word);
}

Node *parser_span(const Parser *parser, Node *node, Text first) {
    Text last = parser->previous.text;
    if (!node || parser->failed)
        return NULL;
    node->source = (Text){first.bytes, (size_t)(last.bytes + last.length - first.bytes)};
    return node;
}

Node *make_node(Parser *parser, NodeKind kind) {
    if (parser->failed)
        return NULL;
    if (++parser->node_count > MAX_EXPRESSION_TERMS)
        return refuse_size(parser, MAX_EXPRESSION_TERMS, "terms");
    Node *node = NEW(parser->arena, Node, 1, parser->error);
    if (!node)
        return parser_stop(parser);
    *node = (Node){.kind = kind, .source = parser->previous.text};
    return node;
}

Node *add_operand(Parser *parser, Node *node, Node *operand) {
    if (parser->failed || !node || !operand)
        return NULL;
    if (!RESERVE(parser->arena, node->operands, node->operand_capacity, node->operand_count + 1,
                 parser->error))
        return parser_stop(parser);
    node->operands[node->operand_count++] = operand;
    if (operand->source.bytes < node->source.bytes)
        node->source.bytes = operand->source.bytes;
    Text last = parser->previous.text;
    node->source.length = (size_t)(last.bytes + last.length - node->source.bytes);
    node->terms += operand->terms + 1;
    if (operand->height >= node->height)
        node->height = operand->height + 1;
    if (node->height > MAX_EXPRESSION_HEIGHT)
        return refuse_size(parser, MAX_EXPRESSION_HEIGHT, "operators applied one after another");
    return node->terms > MAX_EXPRESSION_TERMS ? refuse_size(parser, MAX_EXPRESSION_TERMS, "terms") : node;
}

Node *make_constant(Parser *parser, Value value) {
    Node *node = make_node(parser, NODE_CONSTANT);
    if (node) {
        node->type = value.type;
        node->typing = value.is_null ? TYPING_NULL : TYPING_FIRM;
        node->value = value;
    }
    return node;
}

Node *make_integer(Parser *parser, int64_t integer) {
    return make_constant(parser, (Value){.type = TYPE_INTEGER, .integer = integer});
}

static Node *wrap(Parser *parser, NodeKind kind, Node *operand) {
    return add_operand(parser, make_node(parser, kind), operand);
}

static Node *negate_if(Parser *parser, bool negated, Node *node) {
    return negated ? wrap(parser, NODE_NOT, node) : node;
}

Node *make_comparison(Parser *parser, Node *left, unsigned outcomes, Node *right) {
    Node *node = add_operand(parser, wrap(parser, NODE_COMPARE, left), right);
    if (node)
        node->outcomes = outcomes;
    return node;
}

Node *make_call(Parser *parser, const char *function, Node *first) {
    Node *node = wrap(parser, NODE_CALL, first);
    if (node)
        node->function = function_find(text_of(function));
    return node;
}

typedef struct Operator {
    const char *symbol;
    Precedence precedence;
    Node *(*parse)(Parser *parser, Node *left, const struct Operator *infix); /* what follows the symbol */
    const char *function;
    unsigned outcomes;
    bool negated;
} Operator;

static Node *parse_right(Parser *parser, const Operator *infix) {
    return parse_expression(parser, infix->precedence + 1);
}

/* AND, OR and || take any number of operands, so that a long list is not a deep tree. */
static Node *parse_junction(Parser *parser, Node *left, const Operator *infix) {
    NodeKind kind = infix->precedence == BINDS_AND ? NODE_AND : NODE_OR;
    Node *node = left->kind == kind ? left : wrap(parser, kind, left);
    return add_operand(parser, node, parse_right(parser, infix));
}

static Node *parse_binary(Parser *parser, Node *left, const Operator *infix) {
    const char *name = infix->function ? infix->function : infix->symbol;
    const Function *function = function_find(text_of(name));
    bool extends = left->kind == NODE_CALL && left->function == function && function->most == ANY_NUMBER;
    Node *node = extends ? left : make_call(parser, name, left);
    return negate_if(parser, infix->negated, add_operand(parser, node, parse_right(parser, infix)));
}

static Node *parse_sum(Parser *parser, Node *left, const Operator *infix) {
    if (token_is(parser->token, "INTERVAL") && parser_peek(parser).kind == TOKEN_STRING)
        return parse_interval(parser, left, infix->symbol[0] == '+' ? 1 : -1);
    return parse_binary(parser, left, infix);
}

static const Operator *operator_of(Token token);

static Node *parse_comparison(Parser *parser, Node *left, const Operator *infix) {
    Node *node = make_comparison(parser, left, infix->outcomes, parse_right(parser, infix));
    const Operator *next = operator_of(parser->token);
    if (next && next->precedence == BINDS_COMPARISON)
        return parser_refuse(parser, parser->token.text, "Write a < b AND b < c.",
                             "comparisons cannot be chained");
    return node;
}

static Node *parse_is(Parser *parser, Node *left, const Operator *infix) {
    bool negated = parser_accept(parser, "NOT");
    if (parser_accept(parser, "NULL"))
        return negate_if(parser, negated, wrap(parser, NODE_IS_NULL, left));
    Node *right;
    if (parser_accept(parser, "DISTINCT")) {
        parser_expect(parser, "FROM");
        right = parse_right(parser, infix);
        negated = !negated;
    } else if (token_is(parser->token, "TRUE") || token_is(parser->token, "FALSE")) {
        right = parse_operand(parser);
    } else {
        return parser_refuse(parser, parser->token.text, "Compare values with = or <>.",
                             "expected NULL, TRUE, FALSE or DISTINCT FROM");
    }
    return negate_if(parser, negated, add_operand(parser, wrap(parser, NODE_NOT_DISTINCT, left), right));
}

static Node *parse_between(Parser *parser, Node *left, const Operator *infix) {
    Node *low = make_comparison(parser, left, WHEN_GREATER | WHEN_EQUAL, parse_right(parser, infix));
    parser_expect(parser, "AND");
    Node *high = make_comparison(parser, left, WHEN_LESS | WHEN_EQUAL, parse_right(parser, infix));
    return add_operand(parser, wrap(parser, NODE_AND, low), high);
}

static bool is_literal(const Node *node) {
    return node && (node->kind == NODE_CAST ? node->operands[0] : node)->kind == NODE_CONSTANT;
}

/* The literals are searched as one set; each other item is a comparison of its own. */
static Node *parse_in(Parser *parser, Node *left, const Operator *infix) {
    Node *set = NULL, *any = make_node(parser, NODE_OR);
    parser_expect(parser, "(");
    do {
        Node *item = parse_expression(parser, BINDS_OR);
        if (is_literal(item))
            set = add_operand(parser, set ? set : wrap(parser, NODE_IN, left), item);
        else
            any = add_operand(parser, any, make_comparison(parser, left, infix->outcomes, item));
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    if (!set || !any)
        return any;
    return any->operand_count ? add_operand(parser, any, set) : set;
}

static Node *parse_like(Parser *parser, Node *left, const Operator *infix) {
    Node *pattern = parse_right(parser, infix);
    if (parser_accept(parser, "ESCAPE")) {
        pattern = make_call(parser, "ESCAPE", pattern);
        pattern = add_operand(parser, pattern, parse_right(parser, infix));
    }
    return add_operand(parser, make_call(parser, infix->symbol, left), pattern);
}

static Node *parse_negated(Parser *parser, Node *left, const Operator *infix) {
    const Operator *next = operator_of(parser->token);
    if (!next || next->precedence != BINDS_MEMBERSHIP || next == infix)
        return parser_refuse(parser, parser->token.text, "To test for a value, write IS NOT NULL.",
                             "expected IN, BETWEEN, LIKE or ILIKE");
    parser_take(parser);
    return wrap(parser, NODE_NOT, next->parse(parser, left, next));
}

static Node *parse_postfix_cast(Parser *parser, Node *left, const Operator *infix) {
    (void)infix;
    return parse_cast(parser, left);
}

static const Operator OPERATORS[] = {
    {"OR", BINDS_OR, parse_junction},
    {"AND", BINDS_AND, parse_junction},
    {"IS", BINDS_IS, parse_is},
    {"=", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_EQUAL},
    {"<>", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_LESS | WHEN_GREATER},
    {"!=", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_LESS | WHEN_GREATER},
    {"<", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_LESS},
    {"<=", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_LESS | WHEN_EQUAL},
    {">", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_GREATER},
    {">=", BINDS_COMPARISON, parse_comparison, .outcomes = WHEN_GREATER | WHEN_EQUAL},
    {"NOT", BINDS_MEMBERSHIP, parse_negated},
    {"BETWEEN", BINDS_MEMBERSHIP, parse_between},
    {"IN", BINDS_MEMBERSHIP, parse_in, .outcomes = WHEN_EQUAL},
    {"LIKE", BINDS_MEMBERSHIP, parse_like},
    {"ILIKE", BINDS_MEMBERSHIP, parse_like},
    {"||", BINDS_TEXT, parse_binary},
    {"~", BINDS_TEXT, parse_binary},
    {"~*", BINDS_TEXT, parse_binary},
    {"!~", BINDS_TEXT, parse_binary, "~", .negated = true},
    {"!~*", BINDS_TEXT, parse_binary, "~*", .negated = true},
    {"+", BINDS_SUM, parse_sum},
    {"-", BINDS_SUM, parse_sum},
    {"*", BINDS_PRODUCT, parse_binary},
    {"/", BINDS_PRODUCT, parse_binary},
    {"%", BINDS_PRODUCT, parse_binary},
    {"^", BINDS_POWER, parse_binary, "power"},
    {"::", BINDS_CAST, parse_postfix_cast},
};

static const Operator *operator_of(Token token) {
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (token_is(token, OPERATORS[i].symbol))
            return &OPERATORS[i];
    return NULL;
}

static Node *parse_prefixed(Parser *parser) {
    Node *node;
    if (parser_accept(parser, "NOT")) {
        node = make_node(parser, NODE_NOT);
        return add_operand(parser, node, parse_expression(parser, BINDS_NOT));
    }
    bool is_signed = token_is(parser->token, "-") || token_is(parser->token, "+");
    if (!is_signed)
        return parse_operand(parser);
    /* A sign belongs to the number after it, unless a cast takes that number first. */
    Parser ahead = *parser;
    parser_take(&ahead);
    if (ahead.token.kind == TOKEN_NUMBER && !token_is(parser_peek(&ahead), "::"))
        return parse_operand(parser);
    Token sign = parser_take(parser);
    node = make_node(parser, NODE_CALL);
    if (node)
        node->function = function_find(sign.text);
    return add_operand(parser, node, parse_expression(parser, BINDS_SIGN));
}

Node *parse_expression(Parser *parser, Precedence least) {
    if (parser->failed)
        return NULL;
    if (parser->nesting > MAX_EXPRESSION_NESTING)
        return refuse_size(parser, MAX_EXPRESSION_NESTING, "levels of nesting");
    parser->nesting++;
    Node *node = parse_prefixed(parser);
    for (const Operator *infix; node && (infix = operator_of(parser->token)) && infix->precedence >= least;) {
        parser_take(parser);
        node = infix->parse(parser, node, infix);
    }
    parser->nesting--;
    return node;
}

Expr *expr_parse(Arena *arena, const char *source, Error *error) {
    Expr *expr = NEW(arena, Expr, 1, error);
    const char *copy = expr ? arena_string(arena, text_of(source), error) : NULL;
    if (!copy)
        return NULL;
    expr->source = text_of(copy);
    Parser parser = {.arena = arena, .source = expr->source, .token.text.bytes = copy, .error = error};
    parser_take(&parser);
    expr->parsed = parse_expression(&parser, BINDS_OR);
    if (parser.token.kind != TOKEN_END)
        parser_refuse(&parser, parser.token.text, hint_for_stray_token(&parser), "expected an operator");
    return parser.failed ? NULL : expr;
}
