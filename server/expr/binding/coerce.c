/* Brings operands to the types that their places need. PostgreSQL's rules hold, with one addition for
 * files. A column whose type was only detected has both values and spellings, so it can yield and be text:
 * beside a text column, the code 1.10 is "1.10". That is safe for equality but not for order, since '9' >
 * '10' as text. So where operands are compared by size and one is text only because of an odd cell,
 * binding fails and names that cell. It looks at schemas alone. */
#include "expr/binding/binder.h"
#include "expr/functions/function.h"
#include "expr/kernels/batch.h"
#include "table/cast.h"

#include <ctype.h>

static void become_constant(Node *node, Value value) {
    *node = (Node){.kind = NODE_CONSTANT, .type = value.type, .source = node->source, .value = value};
}

bool fold_constants(Binder *binder, Node *node) {
    if (binder->expr->scope.outlasts_day && node->kind == NODE_CALL &&
        node->function->scalar == call_current_date)
        return true;
    for (size_t i = 0; i < node->operand_count; i++)
        if (node->operands[i]->kind != NODE_CONSTANT)
            return true;
    Value value;
    NodeTyping typing = node->typing;
    if (evaluate_once(binder->expr, node, binder->task, binder->arena, &value, binder->error)) {
        become_constant(node, value);
        node->typing = typing == TYPING_BLANK && value.is_null ? typing : TYPING_FIRM;
        return true;
    }
    if (!expr_fault_is_about_value(binder->error->code))
        return false;
    error_clear(binder->error);
    return true;
}

static size_t next_operand(const Node *node, OperandSet set, size_t index) {
    size_t last = node->operand_count - 1;
    return index < last && index + set.stride > last ? last : index + set.stride;
}

#define EACH_OPERAND(index, node, set) \
    size_t index = (set).first;        \
    (index) < (node)->operand_count;   \
    (index) = next_operand(node, set, index)

static OperandSet results_of(const Node *choice) {
    return choice->kind == NODE_CASE ? (OperandSet){1, 2} : (OperandSet){0, 1};
}

/* A column as the expression sees it: a spelling is text. */
static Column seen_column(const Expr *expr, const Node *node) {
    const Column *column = node_column(expr, node);
    return node->kind == NODE_SPELLING ? column_schema_as(column, TYPE_TEXT) : *column;
}

static bool is_column(const Node *node) {
    return node->kind == NODE_COLUMN || node->kind == NODE_SPELLING;
}

static AmbiguityLevel level_of(const Expr *expr, const Node *column) {
    return column ? node_column(expr, column)->ambiguity.level : AMBIGUITY_NONE;
}

const Node *node_odd_column(const Expr *expr, const Node *node) {
    if (node->type != TYPE_TEXT)
        return NULL;
    if (is_column(node))
        return node_column(expr, node)->ambiguity.cell ? node : NULL;
    if (node->kind == NODE_CALL && node->function->only_tidies) {
        /* It may well remove a stray mark, but it settles nothing. */
        const Node *column = node_odd_column(expr, node->operands[0]);
        return level_of(expr, column) != AMBIGUITY_NONE ? column : NULL;
    }
    if (node->kind != NODE_CASE && node->kind != NODE_COALESCE)
        return NULL;
    const Node *gravest = NULL;
    for (EACH_OPERAND(i, node, results_of(node))) {
        const Node *column = node_odd_column(expr, node->operands[i]);
        if (!gravest || level_of(expr, column) > level_of(expr, gravest))
            gravest = column;
    }
    return gravest;
}

Ambiguity node_ambiguity(const Expr *expr, const Node *node) {
    const Node *column = node_odd_column(expr, node);
    return column ? node_column(expr, column)->ambiguity : (Ambiguity){0};
}

/* With replace(x, '.', '') or replace(x, ',', '.') the user says what the mark means. */
static bool settles_marks(const Node *node) {
    if (node->kind != NODE_CALL || node->function->scalar != call_replace)
        return false;
    const Node *mark = node->operands[1];
    return mark->kind == NODE_CONSTANT && !mark->value.is_null &&
           (text_equal(mark->value.text, TEXT(".")) || text_equal(mark->value.text, TEXT(",")));
}

const Node *node_ambiguous_source(const Expr *expr, const Node *node) {
    if (node->type != TYPE_TEXT || settles_marks(node))
        return NULL;
    if (is_column(node))
        return level_of(expr, node) == AMBIGUITY_OF_VALUE ? node : NULL;
    const Node *source = NULL;
    for (size_t i = 0; !source && i < node->operand_count; i++)
        source = node_ambiguous_source(expr, node->operands[i]);
    return source;
}

static bool check_order(const Expr *expr, const Node *node, Task *task, Error *error) {
    const Node *column = node_odd_column(expr, node);
    if (!column)
        return true;
    Column seen = seen_column(expr, column);
    return column_check_order(task, &seen, error);
}

bool expr_check_order(const Expr *expr, Task *task, Error *error) {
    return check_order(expr, expr->root, task, error);
}

bool refuse_type(Binder *binder, const Node *node, Type wanted) {
    const Node *column = node->kind == NODE_COLUMN ? node : node_odd_column(binder->expr, node);
    if (column) {
        const Table *table = binder->expr->scope.sides[column->use.side].table;
        Column seen = seen_column(binder->expr, column);
        column_refuse_type(binder->task, table, &seen, wanted, binder->error);
        return false;
    }
    error_set(binder->error, ERROR_TYPE_MISMATCH, "expected %s but found %s", TYPE_NAMES[wanted],
              TYPE_NAMES[node->type]);
    error_quote_source(binder->error, binder->expr->source, node->source);
    if (wanted == TYPE_BOOLEAN)
        error_hint(binder->error, "A condition is a comparison, such as amount > 0, or a boolean column.");
    else if (type_can_cast(node->type, wanted))
        error_hint(binder->error, "Cast it with CAST(\u2026 AS %s).", TYPE_NAMES[wanted]);
    return false;
}

/* Makes a node of detected type give the text that its values were read from. */
static bool respell(Binder *binder, Node *node) {
    if (node->kind == NODE_CAST) {
        *node = *node->operands[0];
        return respell(binder, node);
    }
    if (node->kind == NODE_COLUMN) {
        node->kind = NODE_SPELLING;
    } else if (node->kind == NODE_CONSTANT) {
        become_constant(node,
                        (Value){.type = TYPE_TEXT, .is_null = node->value.is_null, .text = node->quoted});
    } else {
        for (EACH_OPERAND(i, node, results_of(node)))
            if (!respell(binder, node->operands[i]))
                return false;
    }
    node->type = TYPE_TEXT;
    node->typing = TYPING_FIRM;
    return true;
}

static bool give_type(Binder *binder, Node *literal, Type type) {
    if (!value_cast(literal->value, type, &literal->value, binder->error)) {
        error_quote_source(binder->error, binder->expr->source, literal->source);
        return false;
    }
    literal->type = type;
    literal->typing = TYPING_FIRM;
    return true;
}

static bool wrap_in_cast(Binder *binder, Node *node, Type type) {
    Node *operand = NEW(binder->arena, Node, 1, binder->error);
    Node **operands = operand ? NEW(binder->arena, Node *, 1, binder->error) : NULL;
    if (!operands)
        return false;
    *operand = *node;
    operands[0] = operand;
    *node = (Node){.kind = NODE_CAST,
                   .type = type,
                   .sides = operand->sides,
                   .terms = operand->terms + 1,
                   .source = operand->source,
                   .operands = operands,
                   .operand_count = 1};
    return fold_constants(binder, node);
}

bool convert(Binder *binder, Node *node, Type type) {
    if (is_untyped(node))
        return give_type(binder, node, type);
    if (node->typing == TYPING_DETECTED && (type == TYPE_TEXT || !type_can_cast(node->type, type)) &&
        !respell(binder, node))
        return false;
    return node->type == type || wrap_in_cast(binder, node, type);
}

bool coerce(Binder *binder, Node *node, Type type) {
    bool fits = is_untyped(node) || node->type == type || widens_to(node->type, type) ||
                (node->typing == TYPING_DETECTED && type == TYPE_TEXT);
    return fits ? convert(binder, node, type) : refuse_type(binder, node, type);
}

/* The kinds of operand that a set has. */
typedef struct {
    const Node *firm;     /* the widest whose type cannot yield, not counting text */
    const Node *detected; /* the widest whose type was only detected */
    const Node *text;
    bool detected_differ; /* as a number and a date do */
    const Node *quoted;
    bool has_blank;
} TypeMix;

static const Node *wider(const Node *best, const Node *node) {
    return !best || widens_to(best->type, node->type) ? node : best;
}

static TypeMix find_type_mix(const Node *node, OperandSet set) {
    TypeMix mix = {0};
    for (EACH_OPERAND(i, node, set)) {
        const Node *operand = node->operands[i];
        if (operand->typing == TYPING_QUOTED)
            mix.quoted = operand;
        mix.has_blank |= operand->typing == TYPING_BLANK;
        if (is_untyped(operand))
            continue;
        if (operand->type == TYPE_TEXT) {
            mix.text = operand;
        } else if (operand->typing == TYPING_DETECTED) {
            mix.detected = wider(mix.detected, operand);
            mix.detected_differ |= type_widen(mix.detected->type, operand->type) == TYPE_TEXT;
        } else {
            mix.firm = wider(mix.firm, operand);
        }
    }
    return mix;
}

static bool literals_fit(const Node *node, OperandSet set, Type type) {
    Value value;
    for (EACH_OPERAND(i, node, set))
        if (node->operands[i]->typing == TYPING_QUOTED &&
            !value_parse(node->operands[i]->quoted, type, &value))
            return false;
    return true;
}

/* It gives a file's column that stayed text over a cell which is no `type`, as "n/a" and 03/04/2024 are not.
 */
static bool has_misfit(const Binder *binder, const Node *node, Type type) {
    Ambiguity ambiguity = node_ambiguity(binder->expr, node);
    Value value;
    return ambiguity.cell &&
           (ambiguity.level == AMBIGUITY_OF_VALUE || !value_parse(ambiguity.cell->value, type, &value));
}

/* Such as '50%', '1,000' or '2024-01-31': digits and no letter, so no code that is meant to sort as text. */
static bool has_numeral(const Node *node, OperandSet set) {
    for (EACH_OPERAND(i, node, set)) {
        const Node *operand = node->operands[i];
        bool has_digit = false, has_letter = false;
        for (size_t at = 0; operand->typing == TYPING_QUOTED && at < operand->quoted.length; at++) {
            has_digit |= isdigit((unsigned char)operand->quoted.bytes[at]) != 0;
            has_letter |= isalpha((unsigned char)operand->quoted.bytes[at]) != 0;
        }
        if (has_digit && !has_letter)
            return true;
    }
    return false;
}

/* A detected type gives way to text, except where the order of text would pass for that of the values. */
static Type common_detected_type(const Binder *binder, const Node *node, OperandSet set, TypeMix mix) {
    Type type = mix.detected->type;
    if (mix.text)
        return set.is_ordered && has_misfit(binder, mix.text, type) ? type : TYPE_TEXT;
    if (mix.detected_differ)
        return set.is_ordered ? type : TYPE_TEXT;
    if (literals_fit(node, set, type))
        return type;
    bool is_moment = type == TYPE_DATE || type == TYPE_TIMESTAMP;
    if (!set.is_ordered)
        return is_moment && has_numeral(node, set) ? type : TYPE_TEXT;
    if (!type_is_number(type))
        return type;
    if (literals_fit(node, set, TYPE_DECIMAL))
        return type_widen(type, TYPE_DECIMAL);
    if (literals_fit(node, set, TYPE_TIMESTAMP))
        return TYPE_DATE;
    return has_numeral(node, set) ? type_widen(type, TYPE_DECIMAL) : TYPE_TEXT;
}

static bool is_taken_for_date(const Binder *binder, TypeMix mix) {
    int64_t days;
    return mix.text && mix.quoted && date_parse(mix.quoted->quoted, &days) &&
           has_misfit(binder, mix.text, TYPE_DATE);
}

bool unify(Binder *binder, Node *node, OperandSet set) {
    TypeMix mix = find_type_mix(node, set);
    node->type = TYPE_TEXT;
    node->typing = TYPING_FIRM;
    if (mix.firm) {
        node->type = (mix.detected ? wider(mix.firm, mix.detected) : mix.firm)->type;
    } else if (mix.detected) {
        node->type = common_detected_type(binder, node, set, mix);
        node->typing = node->type == TYPE_TEXT ? TYPING_FIRM : TYPING_DETECTED;
    } else if (set.is_ordered && is_taken_for_date(binder, mix)) {
        node->type = TYPE_DATE;
    } else if (!mix.text && !mix.quoted && mix.has_blank) {
        node->typing = TYPING_BLANK;
    }
    /* Against a word, as in code >= 'A', the order of text is what is meant. */
    AmbiguityLevel refused = mix.quoted && !has_numeral(node, set) ? AMBIGUITY_OF_VALUE : AMBIGUITY_OF_ORDER;
    for (EACH_OPERAND(i, node, set)) {
        Node *operand = node->operands[i];
        if (!coerce(binder, operand, node->type))
            return false;
        if (set.is_ordered && node_ambiguity(binder->expr, operand).level >= refused)
            return check_order(binder->expr, operand, binder->task, binder->error);
        /* Pieces of ambiguous text are judged cell by cell, by a cast that changes nothing. */
        if (set.is_ordered && node_ambiguous_source(binder->expr, operand)) {
            if (!wrap_in_cast(binder, operand, TYPE_TEXT))
                return false;
            operand->checks_cells = true;
        }
    }
    return true;
}
