/* Binding copies the parsed tree, so one parse can be bound again. This part finds its columns. */
#include "expr/binding/binder.h"
#include "expr/windows/window.h"

#include <strings.h>

/* Names that were not found. */
typedef struct {
    Error all;
    const Node *nodes[ERROR_MAX_ITEMS];
    size_t count;
} UnknownColumns;

static bool is_qualifier_of(const Side *side, const char *qualifier) {
    return side->qualifier && strcasecmp(side->qualifier, qualifier) == 0;
}

static bool may_be_parameter(const Node *node) {
    return node->qualifier && strcasecmp(node->qualifier, "param") == 0;
}

static const Parameter *find_parameter(const Scope *scope, const Node *node) {
    for (const Parameter *known = scope->parameters; may_be_parameter(node) && known && known->name; known++)
        if (strcasecmp(known->name, node->name) == 0)
            return known;
    return NULL;
}

/* How many sides have the name; `use` gets the first. */
static size_t find_name(const Scope *scope, const char *qualifier, const char *name, ColumnUse *use) {
    size_t found = 0;
    for (size_t side = 0; side < scope->side_count; side++) {
        const Side *candidate = &scope->sides[side];
        if (qualifier ? !is_qualifier_of(candidate, qualifier) : candidate->needs_qualifier)
            continue;
        size_t column = table_find(candidate->table, name);
        if (column != NO_COLUMN && !found++)
            *use = (ColumnUse){side, column};
    }
    return found;
}

/* The side that the user most likely meant; NULL when the qualifier is unknown. */
static const Side *likely_side(const Scope *scope, const Node *node, Nearest *nearest) {
    const Side *best = NULL;
    for (const Side *side = scope->sides; side < scope->sides + scope->side_count; side++) {
        if (node->qualifier ? !is_qualifier_of(side, node->qualifier) : side->needs_qualifier)
            continue;
        const char *before = nearest->best;
        for (size_t column = 0; column < side->table->column_count; column++)
            nearest_offer(nearest, side->table->columns[column].name);
        if (!best || nearest->best != before)
            best = side;
    }
    return best;
}

/* Hints at each way to write `name` with a qualifier. False when no such side has it. */
static bool hint_qualified(const Scope *scope, const char *name, Error *error) {
    char hint[sizeof error->hint] = "";
    for (const Side *side = scope->sides; side < scope->sides + scope->side_count; side++) {
        size_t used = strlen(hint);
        if (side->qualifier && table_find(side->table, name) != NO_COLUMN)
            snprintf(hint + used, sizeof hint - used, "%s %s.[%.*s]", used ? " or" : "Write", side->qualifier,
                     TEXT_ARG(text_clip(text_of(name), 80)));
    }
    if (hint[0])
        error_hint(error, "%s.", hint);
    return hint[0];
}

static bool is_reported(const UnknownColumns *misses, const Node *node) {
    for (size_t i = 0; i < misses->count; i++)
        if (text_equal(misses->nodes[i]->source, node->source))
            return true;
    return misses->count == COUNT_OF(misses->nodes);
}

/* Kept out of line, since its Error would otherwise be in every frame of the walk down the tree. */
__attribute__((noinline)) static void report_miss(const Scope *scope, const Node *node, bool is_ambiguous,
                                                  UnknownColumns *misses) {
    if (is_reported(misses, node))
        return;
    misses->nodes[misses->count++] = node;
    Nearest nearest = {.wanted = node->name};
    const Side *side = likely_side(scope, node, &nearest);
    Text name = text_of(node->name);
    Error miss = {0};
    if (is_ambiguous)
        error_set(&miss, ERROR_AMBIGUOUS_COLUMNS, "column \"%.*s\" is on both sides", TEXT_ARG(name));
    else if (side)
        table_report_miss(side->table, node->name, NULL, &miss);
    else
        error_set(&miss, ERROR_UNKNOWN_COLUMN, "column \"%.*s\" does not exist", TEXT_ARG(node->source));
    if (!side && may_be_parameter(node))
        error_hint(&miss, "Nor is there a parameter \"%.*s\". The spec's \"params\" declares them.",
                   TEXT_ARG(name));
    else if (!hint_qualified(scope, node->name, &miss) && !side && node->qualifier)
        error_hint(&miss, "\"%.*s.\" names no table here.", TEXT_ARG(text_of(node->qualifier)));
    if (!is_ambiguous && !nearest.best && node->source.bytes[0] == '"')
        error_hint(&miss, "Double quotes name a column. Text takes single quotes: 'text'.");
    error_gather(&misses->all, &miss);
}

static bool take_parameter(Binder *binder, Node *node, const Parameter *parameter, bool is_column_too) {
    if (is_column_too) {
        error_set(binder->error, ERROR_AMBIGUOUS_COLUMNS, "%.*s is both a column and a parameter",
                  TEXT_ARG(node->source));
        error_hint(binder->error, "Write [param.%s] for the column, or give the parameter another name.",
                   parameter->name);
        return false;
    }
    Value value = parameter->value;
    *node = (Node){.kind = NODE_CONSTANT, .type = value.type, .source = node->source, .value = value};
    return true;
}

static bool find_column(Binder *binder, Node *node, UnknownColumns *misses) {
    const Scope *scope = &binder->expr->scope;
    size_t found = find_name(scope, node->qualifier, node->name, &node->use);
    if (!found && node->qualifier) { /* nested JSON gives columns such as address.city */
        const char *dotted = arena_format(binder->arena, binder->error, "%s.%s", node->qualifier, node->name);
        if (!dotted)
            return false;
        found = find_name(scope, NULL, dotted, &node->use);
    }
    const Parameter *parameter = find_parameter(scope, node);
    if (parameter)
        return take_parameter(binder, node, parameter, found > 0);
    if (found != 1)
        report_miss(scope, node, found > 1, misses);
    node->sides = 1U << node->use.side;
    return task_check(binder->task, binder->error);
}

static bool copy_tree(Binder *binder, const Node *parsed, Node *node, UnknownColumns *misses) {
    *node = *parsed;
    if (node->kind == NODE_COLUMN)
        return find_column(binder, node, misses);
    if (!node->operand_count)
        return true;
    Node *operands = NEW(binder->arena, Node, node->operand_count, binder->error);
    if (!operands || !(node->operands = NEW(binder->arena, Node *, node->operand_count, binder->error)))
        return false;
    for (size_t i = 0; i < node->operand_count; i++) {
        node->operands[i] = &operands[i];
        if (!copy_tree(binder, parsed->operands[i], &operands[i], misses))
            return false;
        node->sides |= operands[i].sides;
    }
    return true;
}

typedef struct {
    ColumnUse *items;
    size_t count;
    bool *is_listed; /* by column, then side */
} ColumnList;

/* `keys` gets the columns of windows' keys, and `list` all others. */
static void list_columns(const Node *node, ColumnList *list, ColumnList *keys) {
    if (node->kind == NODE_COLUMN || node->kind == NODE_SPELLING) {
        bool *is_listed = &list->is_listed[node->use.column * SCOPE_MAX_SIDES + node->use.side];
        if (!*is_listed)
            list->items[list->count++] = node->use;
        *is_listed = true;
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        bool is_key = node->kind == NODE_WINDOW && i >= node->window->argument_count;
        list_columns(node->operands[i], is_key ? keys : list, keys);
    }
}

bool expr_list_columns(Expr *expr, Arena *arena, Error *error) {
    size_t total = 0;
    for (size_t side = 0; side < expr->scope.side_count; side++)
        total += expr->scope.sides[side].table->column_count;
    size_t most = total < expr->root->terms + 1 ? total : expr->root->terms + 1,
           marks = total * SCOPE_MAX_SIDES;
    bool *is_listed = NEW(arena, bool, 2 * marks, error);
    if (!is_listed || !(expr->columns = NEW(arena, ColumnUse, 2 * most, error)))
        return false;
    ColumnList list = {expr->columns, 0, is_listed}, keys = {expr->columns + most, 0, is_listed + marks};
    list_columns(expr->root, &list, &keys);
    expr->column_count = list.count;
    expr->window_columns = keys.items;
    expr->window_column_count = keys.count;
    arena_release(arena, is_listed);
    return true;
}

/* A sum of "2024" more likely means the column than the number, and would be wrong without a word. */
static bool check_is_no_name(const Expr *expr, Arena *arena, Error *error) {
    Text source = text_trim(expr->source);
    if (expr->parsed->kind == NODE_COLUMN)
        return true;
    const char *name = arena_string(arena, source, error);
    ColumnUse use = {0};
    if (!name || !find_name(&expr->scope, NULL, name, &use))
        return name != NULL;
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "%.*s is both a column's name and an expression",
              TEXT_ARG(source));
    error_hint(error, "Write [%.*s] for the column, or (%.*s) for the expression.", TEXT_ARG(source),
               TEXT_ARG(source));
    return false;
}

bool expr_bind(Expr *expr, Task *task, Arena *arena, const Scope *scope, Error *error) {
    expr->scope = *scope;
    expr->windows = NULL;
    Binder binder = {expr, task, arena, error};
    UnknownColumns misses = {0};
    Node *root = NEW(arena, Node, 1, error);
    if (!root || !check_is_no_name(expr, arena, error) || !copy_tree(&binder, expr->parsed, root, &misses))
        return false;
    if (misses.count) {
        *error = misses.all;
        return false;
    }
    expr->root = root;
    return expr_list_columns(expr, arena, error) && settle_types(&binder, root);
}

Type expr_type(const Expr *expr) {
    return expr->root->type;
}

Column expr_schema(const Expr *expr) {
    bool is_call = expr->parsed->kind == NODE_WINDOW;
    if (!is_call && !expr_is_column(expr))
        return (Column){.type = expr_type(expr),
                        .is_blank = expr_is_blank(expr),
                        .ambiguity = node_ambiguity(expr, expr->root)};
    ColumnUse use = is_call ? (ColumnUse){1, 0} : expr->columns[0];
    Column schema = column_schema(&expr->scope.sides[use.side].table->columns[use.column]);
    schema.name = NULL;
    return schema;
}

bool expr_is_blank(const Expr *expr) {
    return expr->root->typing == TYPING_NULL || expr->root->typing == TYPING_BLANK;
}

const ColumnUse *expr_columns(const Expr *expr, size_t *count) {
    *count = expr->column_count;
    return expr->columns;
}

const ColumnUse *expr_window_columns(const Expr *expr, size_t *count) {
    *count = expr->window_column_count;
    return expr->window_columns;
}

bool expr_is_column(const Expr *expr) {
    /* A parameter is parsed as a column is. */
    return (expr->is_term ? expr->root : expr->parsed)->kind == NODE_COLUMN && expr->column_count > 0;
}

const Expr *expr_over(const Expr *expr, Arena *arena, const Table *const *tables, Error *error) {
    Expr *copy = NEW(arena, Expr, 1, error);
    if (!copy)
        return NULL;
    *copy = *expr;
    for (size_t side = 0; side < expr->scope.side_count; side++)
        copy->scope.sides[side].table = tables[side];
    return copy;
}
