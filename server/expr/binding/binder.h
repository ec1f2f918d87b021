/* What the parts of the binder share: bind.c finds columns, typing.c types each kind of node, coerce.c
 * brings operands to the types that their places need, and windows.c sets window functions apart. */
#pragma once

#include "expr/node.h"

typedef struct {
    Expr *expr;
    Task *task;
    Arena *arena;
    Error *error;
} Binder;

/* Types a tree whose columns are found, and works out the parts that read none. */
MUST_USE bool settle_types(Binder *binder, Node *node);

/* The rule for a window function's call, whose operands have their types. */
MUST_USE bool type_window(Binder *binder, Node *node);

/* Turns a node whose operands are all constants into one. If that fails over a value, the node stays, to
 * fail only on a row that reaches it. */
MUST_USE bool fold_constants(Binder *binder, Node *node);

/* It has no type of its own: a quoted literal, NULL or a blank column. */
static inline bool is_untyped(const Node *node) {
    return node->typing >= TYPING_QUOTED;
}

/* Integer to decimal to float, and date to timestamp. */
static inline bool widens_to(Type from, Type to) {
    return from != to && to != TYPE_TEXT && type_widen(from, to) == to;
}

/* Casts a node in place, if need be. The caller has checked that it may. */
MUST_USE bool convert(Binder *binder, Node *node, Type type);

/* The same where no cast was written, so that most changes of type are refused. */
MUST_USE bool coerce(Binder *binder, Node *node, Type type);

/* Operands that must share a type: every `stride`th from `first`, and the last in any case. */
typedef struct {
    size_t first;
    size_t stride;
    bool is_ordered; /* they are compared by size, where text would silently give another answer */
} OperandSet;

/* Gives them one type, and `node` that type and typing. */
MUST_USE bool unify(Binder *binder, Node *node, OperandSet set);

/* `type_mismatch` for a node that is used as `wanted`. Returns false. */
bool refuse_type(Binder *binder, const Node *node, Type wanted);
