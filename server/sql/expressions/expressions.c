#include "sql/expressions/expressions.h"

#include "expr/functions/function.h"
#include "sql/core/step.h"
#include "sql/expressions/calls.h"

#include <stdio.h>

typedef struct {
    Sql *sql;
    const Expr *expr;
    const SqlRelation *sides;
    bool is_rounded; /* the node is what a `round` rounds */
} Compiling;

static SqlValue sql_node(const Compiling *compiling, const Node *node);

static SqlValue boolean(const char *text) {
    return (SqlValue){text, TYPE_BOOLEAN};
}

/* Whether some value could make it fail. */
static bool can_fail(const Node *node) {
    bool fails = false;
    if (node->kind == NODE_CAST)
        fails = node->type != TYPE_TEXT && type_widen(node->type, node->operands[0]->type) != node->type;
    if (node->kind == NODE_CALL)
        fails = (node->type != TYPE_TEXT && node->type != TYPE_BOOLEAN) ||
                node->function->scalar == call_substr || node->function->scalar == call_split_part;
    for (size_t i = 0; !fails && i < node->operand_count; i++)
        fails = can_fail(node->operands[i]);
    return fails;
}

/* The daemon stops at the first operand that settles the answer. SQL promises that only of a CASE. */
static SqlValue connect(Sql *sql, const Node *node, const SqlValue *operands) {
    bool is_and = node->kind == NODE_AND, is_guarded = false;
    Buffer all = buffer_make(sql->arena), stops = buffer_make(sql->arena);
    for (size_t i = 0; i < node->operand_count; i++) {
        is_guarded |= i && can_fail(node->operands[i]);
        sql_list(&all, is_and ? " AND " : " OR ", "%s", operands[i].sql);
        if (i + 1 < node->operand_count)
            buffer_format(&stops, is_and ? " WHEN NOT %s THEN false" : " WHEN %s THEN true", operands[i].sql);
    }
    return boolean(is_guarded
                       ? sql_format(sql, "CASE%s ELSE %s END", sql_finish(sql, &stops), sql_finish(sql, &all))
                       : sql_format(sql, "(%s)", sql_finish(sql, &all)));
}

static SqlValue test_list(Sql *sql, const SqlValue *operands, size_t count) {
    bool has_nans = sql->dialect == DIALECT_TRINO && operands->type == TYPE_FLOAT;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 1; i < count; i++)
        sql_list(&list, has_nans ? " OR " : ", ", "%s",
                 has_nans ? sql_compare(sql, *operands, "=", operands[i]) : operands[i].sql);
    return boolean(has_nans ? sql_format(sql, "(%s)", sql_finish(sql, &list))
                            : sql_format(sql, "(%s IN (%s))", operands->sql, sql_finish(sql, &list)));
}

/* A CASE has its conditions among its operands. A `coalesce` takes each value that is not null. */
static SqlValue choose(Sql *sql, const Node *node, SqlValue *operands) {
    bool is_case = node->kind == NODE_CASE;
    size_t count = is_case ? node->operand_count / 2 + 1 : node->operand_count;
    const char **conditions = SQL_NEW(sql, const char *, count);
    if (!conditions)
        return *operands;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < count; i++) {
        conditions[i] = is_case ? operands[2 * i].sql : sql_format(sql, "%s IS NOT NULL", operands[i].sql);
        operands[i] = operands[is_case ? 2 * i + (i + 1 < count) : i];
    }
    SqlValue chosen = sql_choose(sql, conditions, operands, count);
    for (size_t i = 0; !is_case && i < count; i++)
        sql_list(&list, ", ", "%s", operands[i].sql);
    if (!is_case && count > 1)
        chosen.sql = sql_format(sql, "coalesce(%s)", sql_finish(sql, &list));
    return chosen;
}

static SqlValue read_column(const Compiling *compiling, const Node *node) {
    const SqlRelation *side = &compiling->sides[node->use.side];
    return node->use.column < side->column_count ? side->columns[node->use.column]
                                                 : (SqlValue){"NULL", node->type};
}

/* A cast to a decimal of a stated scale needs none to an unknown scale before it. */
static const Node *operand_to_compile(const Node *node, size_t index) {
    const Node *operand = node->operands[index];
    bool is_refitted = node->kind == NODE_CALL && node->function->scalar == call_fit_decimal;
    return is_refitted && operand->kind == NODE_CAST && !operand->checks_cells ? operand->operands[0]
                                                                               : operand;
}

static SqlValue apply_node(Sql *sql, const Node *node, SqlValue *operands, bool is_rounded) {
    static const char *const OPERATORS[] = {[WHEN_LESS] = "<",
                                            [WHEN_EQUAL] = "=",
                                            [WHEN_LESS | WHEN_EQUAL] = "<=",
                                            [WHEN_GREATER] = ">",
                                            [WHEN_LESS | WHEN_GREATER] = "<>",
                                            [WHEN_GREATER | WHEN_EQUAL] = ">="};
    switch (node->kind) {
    case NODE_CAST:
        return sql_cast(sql, *operands, node->type);
    case NODE_CALL:
        return sql_call(sql, node, operands, is_rounded);
    case NODE_COMPARE:
        return boolean(sql_compare(sql, operands[0], OPERATORS[node->outcomes], operands[1]));
    case NODE_NOT_DISTINCT:
        return boolean(SQL_APPLY(sql, "(@1 IS NOT DISTINCT FROM @2)", operands[0].sql, operands[1].sql));
    case NODE_IN:
        return test_list(sql, operands, node->operand_count);
    case NODE_IS_NULL:
        return boolean(SQL_APPLY(sql, "(@1 IS NULL)", operands->sql));
    case NODE_NOT:
        return boolean(SQL_APPLY(sql, "(NOT @1)", operands->sql));
    case NODE_AND:
    case NODE_OR:
        return connect(sql, node, operands);
    default:
        return choose(sql, node, operands);
    }
}

static void refuse_ambiguous_text(Sql *sql) {
    sql_refuse(sql, "Give the read step \"decimal_mark\" or \"date_order\", or declare the column as text.",
               "cutting or building text that can be read in two ways");
}

/* The recursion is bounded by the limit on an expression's height. */
static SqlValue sql_node(const Compiling *compiling, const Node *node) {
    Sql *sql = compiling->sql;
    if (node->kind == NODE_CONSTANT)
        return sql_constant(sql, node->value);
    if (node->kind == NODE_SPELLING)
        return (SqlValue){sql_spelling(sql, read_column(compiling, node)), TYPE_TEXT};
    if (node->kind == NODE_COLUMN)
        return sql_cast(sql, read_column(compiling, node), node->type);
    if (node->checks_cells)
        refuse_ambiguous_text(sql);
    SqlValue *operands = SQL_NEW(sql, SqlValue, node->operand_count + 1);
    Compiling inner = *compiling;
    inner.is_rounded = node->kind == NODE_CALL && strcmp(node->function->name, "round") == 0;
    for (size_t i = 0; operands && i < node->operand_count; i++)
        operands[i] = sql_node(&inner, operand_to_compile(node, i));
    return operands && !sql->failure.code ? apply_node(sql, node, operands, compiling->is_rounded)
                                          : (SqlValue){"NULL", node->type};
}

SqlValue sql_expression(Sql *sql, const Expr *expr, const SqlRelation *sides) {
    Compiling compiling = {sql, expr, sides};
    const Node *root = expr->root;
    bool is_bare = expr_is_column(expr) || expr->parsed->kind == NODE_WINDOW;
    if (is_bare && root->kind == NODE_COLUMN)
        return read_column(&compiling, root);
    if (node_ambiguous_source(expr, root) && node_ambiguity(expr, root).level != AMBIGUITY_OF_VALUE)
        refuse_ambiguous_text(sql);
    return sql_node(&compiling, root);
}

const char *sql_condition(Sql *sql, const Expr *expr, const SqlRelation *sides) {
    Compiling compiling = {sql, expr, sides};
    const Node *root = expr->root;
    if (root->type != TYPE_BOOLEAN)
        return "false";
    const char *whole = sql_node(&compiling, root).sql;
    if (!can_fail(root))
        return whole;
    /* The daemon hashes an equality that comes first, whatever could fail in it. */
    const Node *const *parts = root->kind == NODE_AND ? (const Node *const *)root->operands : &root;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < (root->kind == NODE_AND ? root->operand_count : 1); i++)
        if (!can_fail(parts[i]) || (!i && parts[i]->sides == 3 && parts[i]->outcomes == WHEN_EQUAL))
            buffer_format(&list, "%s AND ", sql_node(&compiling, parts[i]).sql);
    return sql_format(sql, "(%s%s)", sql_finish(sql, &list), sql_pinned(sql, whole));
}

/* ---- When a job is submitted ---- */

static const char *find_obstacle(const Node *node, Dialect dialect, Arena *scratch) {
    const char *obstacle = node->kind == NODE_CALL ? call_obstacle(node, dialect, scratch) : NULL;
    for (size_t i = 0; !obstacle && i < node->operand_count; i++)
        obstacle = find_obstacle(node->operands[i], dialect, scratch);
    return obstacle;
}

static bool check_option(const Step *step, const Option *option, const json_t *value, const char *place,
                         Dialect dialect, Error *error) {
    char inner[sizeof error->pointer];
    for (size_t i = 0; i < json_array_size(value); i++) {
        snprintf(inner, sizeof inner, "%.100s/%zu", place, i);
        if (!check_option(step, option, json_array_get(value, i), inner, dialect, error))
            return false;
    }
    for (const Option *field = option->fields; json_is_object(value) && field && field->name; field++) {
        snprintf(inner, sizeof inner, "%.100s/%s", place, field->name);
        if (!check_option(step, field, json_object_get(value, field->name), inner, dialect, error))
            return false;
    }
    if (option->kind != OPTION_EXPRESSION || !json_is_string(value))
        return true;
    Arena scratch = arena_make(NULL);
    const Expr *expr = expr_parse(&scratch, json_string_value(value), error);
    const char *obstacle = expr ? find_obstacle(expr->parsed, dialect, &scratch) : NULL;
    arena_free(&scratch);
    return expr && (!obstacle || sql_refuse_option(step, place, dialect, obstacle, error));
}

bool sql_check_expressions(const Step *step, Dialect dialect, Error *error) {
    for (const Option *option = step->type->options; option->name; option++)
        if (!check_option(step, option, json_object_get(step->spec, option->name), option->name, dialect,
                          error))
            return false;
    return true;
}
