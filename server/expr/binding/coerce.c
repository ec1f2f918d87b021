/* Brings operands to the types that their places need. */
#include "expr/binding/binder.h"
#include "expr/functions/function.h"
#include "expr/kernels/batch.h"
#include "table/cast.h"

#include <ctype.h>

static void become_constant(Node *node, Value value) {
    *node = (Node){.kind = NODE_CONSTANT, .type = value.type, .source = node->source, .value = value};
}

bool fold_constants(Binder *binder, Node *node) {
    for (size_t i = 0; i < node->operand_count; i++)
        if (node->operands[i]->kind != NODE_CONSTANT)
            return true;
    Value value;
    Typing typing = node->typing;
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

static size_t next_peer(const Node *node, Peers peers, size_t index) {
    size_t last = node->operand_count - 1;
    return index < last && index + peers.stride > last ? last : index + peers.stride;
}

#define EACH_PEER(index, node, peers) \
    size_t index = (peers).first;     \
    (index) < (node)->operand_count;  \
    (index) = next_peer(node, peers, index)

static Peers results_of(const Node *choice) {
    return choice->kind == NODE_CASE ? (Peers){1, 2} : (Peers){0, 1};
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
    for (EACH_PEER(i, node, results_of(node))) {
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
        for (EACH_PEER(i, node, results_of(node)))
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

/* What a set of peers is made of. */
typedef struct {
    const Node *firm;     /* the widest whose type cannot yield, not counting text */
    const Node *detected; /* the widest whose type was only detected */
    const Node *text;
    bool detected_differ; /* as a number and a date do */
    const Node *quoted;
    bool has_blank;
} Survey;

static const Node *wider(const Node *best, const Node *node) {
    return !best || widens_to(best->type, node->type) ? node : best;
}

static Survey survey_peers(const Node *node, Peers peers) {
    Survey survey = {0};
    for (EACH_PEER(i, node, peers)) {
        const Node *peer = node->operands[i];
        if (peer->typing == TYPING_QUOTED)
            survey.quoted = peer;
        survey.has_blank |= peer->typing == TYPING_BLANK;
        if (is_untyped(peer))
            continue;
        if (peer->type == TYPE_TEXT) {
            survey.text = peer;
        } else if (peer->typing == TYPING_DETECTED) {
            survey.detected = wider(survey.detected, peer);
            survey.detected_differ |= type_widen(survey.detected->type, peer->type) == TYPE_TEXT;
        } else {
            survey.firm = wider(survey.firm, peer);
        }
    }
    return survey;
}

static bool literals_fit(const Node *node, Peers peers, Type type) {
    Value value;
    for (EACH_PEER(i, node, peers))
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
static bool has_numeral(const Node *node, Peers peers) {
    for (EACH_PEER(i, node, peers)) {
        const Node *peer = node->operands[i];
        bool has_digit = false, has_letter = false;
        for (size_t at = 0; peer->typing == TYPING_QUOTED && at < peer->quoted.length; at++) {
            has_digit |= isdigit((unsigned char)peer->quoted.bytes[at]) != 0;
            has_letter |= isalpha((unsigned char)peer->quoted.bytes[at]) != 0;
        }
        if (has_digit && !has_letter)
            return true;
    }
    return false;
}

/* A detected type gives way to text, except where the order of text would pass for that of the values. */
static Type common_detected_type(const Binder *binder, const Node *node, Peers peers, Survey survey) {
    Type type = survey.detected->type;
    if (survey.text)
        return peers.is_ordered && has_misfit(binder, survey.text, type) ? type : TYPE_TEXT;
    if (survey.detected_differ)
        return peers.is_ordered ? type : TYPE_TEXT;
    if (literals_fit(node, peers, type))
        return type;
    bool is_moment = type == TYPE_DATE || type == TYPE_TIMESTAMP;
    if (!peers.is_ordered)
        return is_moment && has_numeral(node, peers) ? type : TYPE_TEXT;
    if (!type_is_number(type))
        return type;
    if (literals_fit(node, peers, TYPE_DECIMAL))
        return type_widen(type, TYPE_DECIMAL);
    if (literals_fit(node, peers, TYPE_TIMESTAMP))
        return TYPE_DATE;
    return has_numeral(node, peers) ? type_widen(type, TYPE_DECIMAL) : TYPE_TEXT;
}

static bool is_taken_for_date(const Binder *binder, Survey survey) {
    int64_t days;
    return survey.text && survey.quoted && date_parse(survey.quoted->quoted, &days) &&
           has_misfit(binder, survey.text, TYPE_DATE);
}

bool unify(Binder *binder, Node *node, Peers peers) {
    Survey survey = survey_peers(node, peers);
    node->type = TYPE_TEXT;
    node->typing = TYPING_FIRM;
    if (survey.firm) {
        node->type = (survey.detected ? wider(survey.firm, survey.detected) : survey.firm)->type;
    } else if (survey.detected) {
        node->type = common_detected_type(binder, node, peers, survey);
        node->typing = node->type == TYPE_TEXT ? TYPING_FIRM : TYPING_DETECTED;
    } else if (peers.is_ordered && is_taken_for_date(binder, survey)) {
        node->type = TYPE_DATE;
    } else if (!survey.text && !survey.quoted && survey.has_blank) {
        node->typing = TYPING_BLANK;
    }
    /* Against a word, as in code >= 'A', the order of text is what is meant. */
    AmbiguityLevel refused =
        survey.quoted && !has_numeral(node, peers) ? AMBIGUITY_OF_VALUE : AMBIGUITY_OF_ORDER;
    for (EACH_PEER(i, node, peers)) {
        Node *peer = node->operands[i];
        if (!coerce(binder, peer, node->type))
            return false;
        if (peers.is_ordered && node_ambiguity(binder->expr, peer).level >= refused)
            return check_order(binder->expr, peer, binder->task, binder->error);
    }
    return true;
}
