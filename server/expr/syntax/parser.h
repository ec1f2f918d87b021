/* What the parts of the parser share: parser.c reads operators, operands.c what stands between them, and
 * windows.c the calls of window functions.
 *
 * The first failure is kept and turns the rest of the source into its end, so the grammar needs no checks:
 * after a failure, nodes are NULL and every loop stops. */
#pragma once

#include "expr/node.h"
#include "expr/syntax/lexer.h"

typedef struct {
    Arena *arena;
    Text source;
    Token token;    /* the next to be taken */
    Token previous; /* the last that was taken */
    size_t nesting;
    size_t node_count;
    bool is_in_window; /* among the arguments or keys of a window function */
    bool failed;
    Error *error;
} Parser;

/* From the loosest to the tightest. */
typedef enum {
    BINDS_OR = 1,
    BINDS_AND,
    BINDS_NOT,
    BINDS_IS,
    BINDS_COMPARISON,
    BINDS_MEMBERSHIP,
    BINDS_TEXT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_POWER,
    BINDS_SIGN,
    BINDS_CAST,
} Precedence;

Token parser_take(Parser *parser);
bool parser_accept(Parser *parser, const char *word);
void parser_expect(Parser *parser, const char *word);

/* The token after the next one. */
Token parser_peek(const Parser *parser);

/* Stops the parser, for an error that is set already. */
Node *parser_stop(Parser *parser);

/* Stops it with `invalid_expression`, unless it has stopped already. */
Node *parser_refuse(Parser *parser, Text part, const char *hint, const char *format, ...) PRINTF_LIKE(4, 5);

/* Stretches the source of `node` from `first` to the last token taken. NULL once the parser has stopped. */
Node *parser_span(const Parser *parser, Node *node, Text first);

/* A new node's source is the last token taken. Adding an operand stretches it over that and all since. */
Node *make_node(Parser *parser, NodeKind kind);
Node *add_operand(Parser *parser, Node *node, Node *operand);
Node *make_constant(Parser *parser, Value value);
Node *make_comparison(Parser *parser, Node *left, unsigned outcomes, Node *right);
Node *make_call(Parser *parser, const char *function, Node *first);
Node *make_integer(Parser *parser, int64_t integer);

/* An expression whose operators bind at least as tightly as `least`. */
Node *parse_expression(Parser *parser, Precedence least);

Node *parse_operand(Parser *parser);

/* Reads a type, and casts `operand` to it. */
Node *parse_cast(Parser *parser, Node *operand);

/* Reads INTERVAL '…', and moves `moment` by it: forward when `sign` is 1, back when it is -1. */
Node *parse_interval(Parser *parser, Node *moment, int sign);

bool names_window_function(Token name);
void offer_window_functions(Nearest *nearest);

/* From the function's name to the end of its OVER. */
Node *parse_window_call(Parser *parser);
