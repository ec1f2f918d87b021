/* Parses what stands between operators: literals, columns, calls, CASE, casts and intervals. */
#include "expr/functions/function.h"
#include "expr/syntax/parser.h"
#include "table/values/real.h"

static const char *const RESERVED_WORDS[] = {"AND", "OR", "IS", "IN", "THEN", "ELSE", "END", "WHEN"};

static const struct {
    const char *name;
    Type type;
} TYPE_ALIASES[] = {
    {"text", TYPE_TEXT},       {"varchar", TYPE_TEXT},        {"integer", TYPE_INTEGER},
    {"int", TYPE_INTEGER},     {"bigint", TYPE_INTEGER},      {"smallint", TYPE_INTEGER},
    {"int2", TYPE_INTEGER},    {"int4", TYPE_INTEGER},        {"int8", TYPE_INTEGER},
    {"decimal", TYPE_DECIMAL}, {"numeric", TYPE_DECIMAL},     {"float", TYPE_FLOAT},
    {"double", TYPE_FLOAT},    {"real", TYPE_FLOAT},          {"float4", TYPE_FLOAT},
    {"float8", TYPE_FLOAT},    {"boolean", TYPE_BOOLEAN},     {"bool", TYPE_BOOLEAN},
    {"date", TYPE_DATE},       {"timestamp", TYPE_TIMESTAMP}, {"timestamptz", TYPE_TIMESTAMP},
};

static bool type_of_token(Token token, Type *type) {
    for (size_t i = 0; i < COUNT_OF(TYPE_ALIASES); i++) {
        if (token_is(token, TYPE_ALIASES[i].name)) {
            *type = TYPE_ALIASES[i].type;
            return true;
        }
    }
    return false;
}

static const char *take_content(Parser *parser) {
    Token token = parser_take(parser);
    const char *content = parser->failed ? NULL : token_content(parser->arena, token, parser->error);
    if (!content)
        parser_stop(parser);
    return content;
}

static Node *parse_any(Parser *parser) {
    return parse_expression(parser, BINDS_OR);
}

static Node *parse_number(Parser *parser) {
    int sign = parser_accept(parser, "-") ? -1 : 1;
    if (sign > 0)
        parser_accept(parser, "+");
    Text digits = parser_take(parser).text;
    Value value = {.type = TYPE_DECIMAL};
    if (decimal_parse(digits, &value.decimal)) {
        value.decimal.units *= sign;
        int64_t integer;
        bool is_whole = strspn(digits.bytes, "0123456789") == digits.length;
        return is_whole && decimal_to_integer(value.decimal, &integer) ? make_integer(parser, integer)
                                                                       : make_constant(parser, value);
    }
    double real;
    if (strcspn(digits.bytes, "eE") < digits.length && real_parse(digits, &real))
        return make_constant(parser, (Value){.type = TYPE_FLOAT, .real = sign * real});
    return parser_refuse(parser, digits, "A number has at most 38 digits. Quote a long code as text.",
                         "number out of range");
}

static Node *take_as_quoted(Parser *parser) {
    Text content = text_of(take_content(parser));
    Node *node = make_constant(parser, (Value){.type = TYPE_TEXT, .text = content});
    if (node) {
        node->typing = TYPING_QUOTED;
        node->quoted = content;
    }
    return node;
}

static Node *parse_column(Parser *parser) {
    const char *qualifier = NULL, *name = take_content(parser);
    if (parser_accept(parser, ".")) {
        if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME)
            return parser_refuse(parser, parser->token.text, "Write left.amount or left.[Order No].",
                                 "expected a column");
        qualifier = name;
        name = take_content(parser);
    }
    Node *node = make_node(parser, NODE_COLUMN);
    if (node) {
        node->qualifier = qualifier;
        node->name = name;
    }
    return node;
}

static Node *make_null(Parser *parser) {
    return make_constant(parser, (Value){.is_null = true});
}

static Node *parse_case(Parser *parser) {
    Node *node = make_node(parser, NODE_CASE);
    Node *subject = token_is(parser->token, "WHEN") ? NULL : parse_any(parser);
    parser_expect(parser, "WHEN");
    do {
        Node *test = parse_any(parser);
        node = add_operand(parser, node, subject ? make_comparison(parser, subject, WHEN_EQUAL, test) : test);
        parser_expect(parser, "THEN");
        node = add_operand(parser, node, parse_any(parser));
    } while (parser_accept(parser, "WHEN"));
    node = add_operand(parser, node, parser_accept(parser, "ELSE") ? parse_any(parser) : make_null(parser));
    parser_expect(parser, "END");
    return node;
}

static Node *make_cast(Parser *parser, Node *operand, Type type) {
    Node *node = add_operand(parser, make_node(parser, NODE_CAST), operand);
    if (node)
        node->type = type;
    return node;
}

static Node *parse_size(Parser *parser, int64_t least, int64_t most) {
    Token token = parser_take(parser);
    int64_t size;
    if (token.kind != TOKEN_NUMBER || !text_to_integer(token.text, &size) || size < least || size > most)
        return parser_refuse(parser, token.text, "Write sizes as in numeric(10, 2) or varchar(20).",
                             "expected a size from %lld to %lld", (long long)least, (long long)most);
    return make_integer(parser, size);
}

Node *parse_cast(Parser *parser, Node *operand) {
    Type type;
    Token name = parser_take(parser);
    if (!type_of_token(name, &type))
        return parser_refuse(parser, name.text,
                             "The types are text, integer, decimal, float, boolean, date and timestamp.",
                             "expected a type");
    if (token_is(name, "double"))
        parser_accept(parser, "precision");
    Node *node = make_cast(parser, operand, type);
    if ((type != TYPE_TEXT && type != TYPE_DECIMAL) || !parser_accept(parser, "("))
        return node;
    node = make_call(parser, type == TYPE_TEXT ? "left" : "numeric(p, s)", node);
    node = add_operand(parser, node, parse_size(parser, 1, INT32_MAX));
    if (type == TYPE_DECIMAL)
        node = add_operand(parser, node,
                           parser_accept(parser, ",") ? parse_size(parser, 0, DECIMAL_MAX_DIGITS)
                                                      : make_integer(parser, 0));
    parser_expect(parser, ")");
    return parser_span(parser, node, node ? node->source : name.text);
}

Node *parse_interval(Parser *parser, Node *moment, int sign) {
    parser_take(parser);
    Interval interval;
    if (!interval_parse(text_of(take_content(parser)), &interval))
        return parser_refuse(parser, parser->previous.text,
                             "Write whole numbers of years, months, weeks, days, hours, minutes or seconds: "
                             "INTERVAL '1 year 6 months'.",
                             "invalid interval");
    Node *node = make_call(parser, "INTERVAL", moment);
    node = add_operand(parser, node, make_integer(parser, sign * interval.months));
    return add_operand(parser, node, make_integer(parser, sign * interval.microseconds));
}

static Node *parse_further_arguments(Parser *parser, Node *node) {
    while (parser_accept(parser, ","))
        node = add_operand(parser, node, parse_any(parser));
    return node;
}

/* The functions that SQL gives a grammar of their own. Each reads what is between the parentheses. */

static Node *parse_cast_call(Parser *parser) {
    Node *operand = parse_any(parser);
    parser_expect(parser, "AS");
    return parse_cast(parser, operand);
}

static Node *parse_coalesce(Parser *parser) {
    Node *node = make_node(parser, NODE_COALESCE);
    return parse_further_arguments(parser, add_operand(parser, node, parse_any(parser)));
}

static Node *parse_nullif(Parser *parser) {
    Node *value = parse_any(parser);
    parser_expect(parser, ",");
    Node *test = make_comparison(parser, value, WHEN_EQUAL, parse_any(parser));
    Node *node = add_operand(parser, make_node(parser, NODE_CASE), test);
    return add_operand(parser, add_operand(parser, node, make_null(parser)), value);
}

static Node *parse_extract(Parser *parser) {
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_STRING)
        return parser_refuse(parser, parser->token.text, "Write extract(year FROM hired).",
                             "expected a field");
    Node *node = make_call(parser, "extract", take_as_quoted(parser));
    if (!parser_accept(parser, ","))
        parser_expect(parser, "FROM");
    return add_operand(parser, node, parse_any(parser));
}

static Node *parse_position(Parser *parser) {
    Node *part = parse_expression(parser, BINDS_TEXT);
    parser_expect(parser, "IN");
    return add_operand(parser, make_call(parser, "strpos", parse_any(parser)), part);
}

static Node *parse_substring(Parser *parser) {
    Node *node = make_call(parser, "substr", parse_any(parser));
    if (token_is(parser->token, ","))
        return parse_further_arguments(parser, node);
    node = add_operand(parser, node,
                       parser_accept(parser, "FROM") ? parse_any(parser) : make_integer(parser, 1));
    return parser_accept(parser, "FOR") ? add_operand(parser, node, parse_any(parser)) : node;
}

static Node *parse_trim(Parser *parser) {
    const char *function = parser_accept(parser, "LEADING")    ? "ltrim"
                           : parser_accept(parser, "TRAILING") ? "rtrim"
                                                               : NULL;
    if (!function) {
        function = "trim";
        parser_accept(parser, "BOTH");
    }
    parser_accept(parser, "FROM");
    Node *first = parse_any(parser);
    if (parser_accept(parser, "FROM"))
        return add_operand(parser, make_call(parser, function, parse_any(parser)), first);
    return parse_further_arguments(parser, make_call(parser, function, first));
}

static const struct {
    const char *name;
    Node *(*parse)(Parser *parser);
} SPECIAL_FORMS[] = {
    {"cast", parse_cast_call},  {"coalesce", parse_coalesce}, {"nullif", parse_nullif},
    {"extract", parse_extract}, {"position", parse_position}, {"substring", parse_substring},
    {"trim", parse_trim},
};

static Node *refuse_function(Parser *parser, Token name) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%.*s", (int)text_clip(name.text, sizeof wanted - 1).length,
             name.text.bytes);
    Nearest nearest = {.wanted = wanted};
    function_offer_names(&nearest);
    offer_window_functions(&nearest);
    for (size_t i = 0; i < COUNT_OF(SPECIAL_FORMS); i++)
        nearest_offer(&nearest, SPECIAL_FORMS[i].name);
    parser_refuse(parser, name.text,
                  "docs/expressions.md lists the functions. Aggregates belong in a summarize step, a "
                  "choice is written CASE WHEN \u2026 THEN \u2026 ELSE \u2026 END, and a column with "
                  "parentheses in its name is quoted: [Amount (EUR)].",
                  "unknown function");
    error_hint_nearest(parser->error, &nearest);
    return NULL;
}

static Node *parse_arguments(Parser *parser, Token name) {
    for (size_t i = 0; i < COUNT_OF(SPECIAL_FORMS); i++)
        if (token_is(name, SPECIAL_FORMS[i].name))
            return SPECIAL_FORMS[i].parse(parser);
    Node *node = make_node(parser, NODE_CALL);
    if (!node)
        return NULL;
    node->function = function_find(name.text);
    if (!node->function || !function_has_plain_name(node->function))
        return refuse_function(parser, name);
    if (token_is(parser->token, ")"))
        return node;
    return parse_further_arguments(parser, add_operand(parser, node, parse_any(parser)));
}

static Node *parse_call(Parser *parser) {
    Token name = parser_take(parser);
    parser_take(parser);
    Node *node = parse_arguments(parser, name);
    parser_expect(parser, ")");
    if (!parser_span(parser, node, name.text))
        return NULL;
    if (node->kind != NODE_CALL || function_takes(node->function, node->operand_count))
        return node;
    char usage[FUNCTION_USAGE_SIZE];
    return parser_refuse(parser, node->source, function_usage(node->function, usage),
                         "wrong number of arguments");
}

static Node *parse_word(Parser *parser) {
    Token word = parser->token, next = parser_peek(parser);
    for (size_t i = 0; i < COUNT_OF(RESERVED_WORDS); i++)
        if (token_is(word, RESERVED_WORDS[i]))
            return parser_refuse(parser, word.text,
                                 "If this is a column, quote it with double quotes or square brackets.",
                                 "expected a value");
    if (parser_accept(parser, "CASE"))
        return parse_case(parser);
    if (parser_accept(parser, "NULL"))
        return make_null(parser);
    if (parser_accept(parser, "TRUE") || parser_accept(parser, "FALSE"))
        return make_constant(parser, (Value){.type = TYPE_BOOLEAN, .integer = token_is(word, "TRUE")});
    if (token_is(next, "("))
        return names_window_function(word) ? parse_window_call(parser) : parse_call(parser);
    if (parser_accept(parser, "current_date")) {
        Node *node = make_node(parser, NODE_CALL);
        if (node)
            node->function = function_find(word.text);
        return node;
    }
    Type type;
    if (next.kind == TOKEN_STRING && type_of_token(word, &type)) {
        parser_take(parser);
        return make_cast(parser, take_as_quoted(parser), type);
    }
    if (next.kind == TOKEN_STRING && token_is(word, "INTERVAL"))
        return parser_refuse(parser, word.text, "Write hired + INTERVAL '3 months'.",
                             "an interval can only be added to or taken from a date");
    return parse_column(parser);
}

static Node *parse_unspanned(Parser *parser) {
    Token token = parser->token;
    if (token.kind == TOKEN_WORD)
        return parse_word(parser);
    if (token.kind == TOKEN_QUOTED_NAME)
        return parse_column(parser);
    if (token.kind == TOKEN_STRING)
        return take_as_quoted(parser);
    if (token.kind == TOKEN_NUMBER || token_is(token, "-") || token_is(token, "+"))
        return parse_number(parser);
    if (!parser_accept(parser, "("))
        return parser_refuse(parser, token.text, "A value is a column, a number, 'text' or a function call.",
                             "expected a value");
    Node *node = parse_any(parser);
    parser_expect(parser, ")");
    return node;
}

Node *parse_operand(Parser *parser) {
    Text first = parser->token.text;
    return parser_span(parser, parse_unspanned(parser), first);
}
