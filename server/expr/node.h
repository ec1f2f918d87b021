/* The tree of an expression, as the parser builds it and as the binder types it. */
#pragma once

#include "expr/expr.h"

enum {
    MAX_EXPRESSION_NESTING = 200, /* parentheses, calls and CASEs inside one another */
    MAX_EXPRESSION_HEIGHT = 2000, /* lets a + b + … run over every column of a table */
    MAX_EXPRESSION_TERMS = 250000,
};

typedef enum {
    NODE_CONSTANT,
    NODE_COLUMN,
    NODE_SPELLING, /* a column, as its file wrote it */
    NODE_CAST,
    NODE_CALL, /* a function, or an operator that has no kind of its own */
    NODE_COMPARE,
    NODE_NOT_DISTINCT,
    NODE_IN, /* a value, then constants; once bound they are sorted, a null last */
    NODE_IS_NULL,
    NODE_NOT,
    NODE_AND,
    NODE_OR,
    NODE_CASE, /* pairs of a condition and a result, then the ELSE */
    NODE_COALESCE,
    NODE_WINDOW, /* a call of a window function; once bound, it is a column */
    NODE_KIND_COUNT
} NodeKind;

/* A comparison is the set of outcomes that make it true. */
enum { WHEN_LESS = 1, WHEN_EQUAL = 2, WHEN_GREATER = 4 };

/* The same comparison with its operands swapped. */
static inline unsigned outcomes_mirrored(unsigned outcomes) {
    return (outcomes & WHEN_EQUAL) | (outcomes & WHEN_LESS ? WHEN_GREATER : 0) |
           (outcomes & WHEN_GREATER ? WHEN_LESS : 0);
}

/* How far a node's type may still yield to its context. */
typedef enum {
    TYPING_FIRM,
    TYPING_DETECTED, /* it gives a file's values unchanged, so it can be their spelling instead */
    TYPING_QUOTED,
    TYPING_NULL,
    TYPING_BLANK, /* a column with no values, or a function of one */
} NodeTyping;

typedef struct Function Function;
typedef struct Window Window;
typedef struct WindowCalls WindowCalls;

typedef struct Node {
    NodeKind kind;
    Type type;
    NodeTyping typing;
    bool checks_cells; /* of a cast: its text was cut or built from ambiguous text */
    unsigned outcomes; /* of a comparison */
    unsigned sides;    /* a bit for each side that it reads */
    uint32_t height;
    size_t terms; /* the nodes below it, a shared one once for each use */
    Text source;  /* its part of the expression */
    struct Node **operands;
    size_t operand_count;
    size_t operand_capacity;
    union {
        struct {
            Value value;
            Text quoted; /* what a quoted literal held before it took a type */
        };
        struct {
            const char *qualifier; /* may be NULL */
            const char *name;
            ColumnUse use;
        };
        struct {
            const Function *function; /* until it is bound, the first of that name */
            const void *prepared;     /* what the function worked out from constant arguments */
        };
        const Window *window;
    };
} Node;

struct Expr {
    Text source;
    const Node *parsed; /* may share nodes: BETWEEN uses its first operand twice */
    const Node *root;   /* a typed copy of it */
    Scope scope;
    ColumnUse *columns;
    size_t column_count;
    ColumnUse *window_columns;
    size_t window_column_count;
    WindowCalls *windows; /* NULL when it has none */
    bool is_term; /* part of another: a frame has rows for one side only, and spelling is not compared */
};

static inline const Column *node_column(const Expr *expr, const Node *node) {
    return &expr->scope.sides[node->use.side].table->columns[node->use.column];
}

static inline bool node_is_null(const Node *node) {
    return node->kind == NODE_CONSTANT && node->value.is_null;
}

/* The column whose text it gives as it is, being that column, choosing it or tidying it, if that column has
 * an odd cell. Of several it is the most ambiguous. Else NULL. */
const Node *node_odd_column(const Expr *expr, const Node *node);

/* That column's ambiguity. */
Ambiguity node_ambiguity(const Expr *expr, const Node *node);

/* A column that a cast could misread, and of which some text may be left in the node's. Else NULL. */
const Node *node_ambiguous_source(const Expr *expr, const Node *node);

/* Lists the columns that `expr->root` reads. */
MUST_USE bool expr_list_columns(Expr *expr, Arena *arena, Error *error);

/* Ends the detail of `error` with the position and the words of `part`, which lies within `source`. */
void error_quote_source(Error *error, Text source, Text part);
