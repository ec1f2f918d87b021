/* The table of functions and operators, and the loop that calls one row by row. */
#include "expr/functions/function.h"

#include <strings.h>

#define STRING TYPE_TEXT
#define INTEGER TYPE_INTEGER
#define DECIMAL TYPE_DECIMAL
#define FLOAT TYPE_FLOAT
#define BOOLEAN TYPE_BOOLEAN
#define DATE TYPE_DATE
#define TIMESTAMP TYPE_TIMESTAMP

/* Where several rows fit a call equally well, the first is taken. */
static const Function FUNCTIONS[] = {
    {"+", 2, 2, {INTEGER, INTEGER}, INTEGER, .kernel = add_integers},
    {"+", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = add_decimals},
    {"+", 2, 2, {FLOAT, FLOAT}, FLOAT, .kernel = add_reals},
    {"+", 2, 2, {DATE, INTEGER}, DATE, .kernel = add_days},
    {"+", 2, 2, {INTEGER, DATE}, DATE, .kernel = add_days},
    {"+", 1, 1, {INTEGER}, INTEGER, call_plus},
    {"+", 1, 1, {DECIMAL}, DECIMAL, call_plus},
    {"+", 1, 1, {FLOAT}, FLOAT, call_plus},
    {"-", 2, 2, {INTEGER, INTEGER}, INTEGER, .kernel = subtract_integers},
    {"-", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = subtract_decimals},
    {"-", 2, 2, {FLOAT, FLOAT}, FLOAT, .kernel = subtract_reals},
    {"-", 2, 2, {DATE, DATE}, INTEGER, .kernel = subtract_integers},
    {"-", 2, 2, {DATE, INTEGER}, DATE, .kernel = subtract_days},
    {"-", 1, 1, {INTEGER}, INTEGER, call_minus},
    {"-", 1, 1, {DECIMAL}, DECIMAL, call_minus},
    {"-", 1, 1, {FLOAT}, FLOAT, call_minus},
    {"*", 2, 2, {INTEGER, INTEGER}, INTEGER, .kernel = multiply_integers},
    {"*", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = multiply_decimals},
    {"*", 2, 2, {FLOAT, FLOAT}, FLOAT, .kernel = multiply_reals},
    {"/", 2, 2, {INTEGER, INTEGER}, DECIMAL, .kernel = divide_integers},
    {"/", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = divide_decimals},
    {"/", 2, 2, {FLOAT, FLOAT}, FLOAT, .kernel = divide_reals},
    {"%", 2, 2, {INTEGER, INTEGER}, INTEGER, .kernel = remainder_of_integers},
    {"%", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = remainder_of_decimals},
    {"||", 2, ANY_NUMBER, {0}, STRING, call_concat, .takes = TAKES_PRINTED},
    {"~", 2, 2, {STRING, STRING}, BOOLEAN, call_matches, prepare_regex},
    {"~*", 2, 2, {STRING, STRING}, BOOLEAN, call_matches, prepare_regex},
    {"LIKE", 2, 2, {STRING, STRING}, BOOLEAN, call_like, prepare_like},
    {"ILIKE", 2, 2, {STRING, STRING}, BOOLEAN, call_ilike, prepare_like},
    {"ESCAPE", 2, 2, {STRING, STRING}, STRING, call_escape},
    {"INTERVAL", 3, 3, {TIMESTAMP, INTEGER, INTEGER}, TIMESTAMP, call_add_interval},
    {"numeric(p, s)", 3, 3, {DECIMAL, INTEGER, INTEGER}, DECIMAL, call_fit_decimal},

    {"greatest", 1, ANY_NUMBER, {0}, 0, call_greatest, .takes = TAKES_ALIKE, .sees_nulls = true},
    {"least", 1, ANY_NUMBER, {0}, 0, call_least, .takes = TAKES_ALIKE, .sees_nulls = true},

    {"lower", 1, 1, {STRING}, STRING, call_lower, .only_tidies = true},
    {"upper", 1, 1, {STRING}, STRING, call_upper, .only_tidies = true},
    {"trim", 1, 2, {STRING, STRING}, STRING, call_trim, .only_tidies = true},
    {"btrim", 1, 2, {STRING, STRING}, STRING, call_trim, .only_tidies = true},
    {"ltrim", 1, 2, {STRING, STRING}, STRING, call_ltrim, .only_tidies = true},
    {"rtrim", 1, 2, {STRING, STRING}, STRING, call_rtrim, .only_tidies = true},
    {"length", 1, 1, {STRING}, INTEGER, call_length},
    {"char_length", 1, 1, {STRING}, INTEGER, call_length},
    {"left", 2, 2, {STRING, INTEGER}, STRING, call_left},
    {"right", 2, 2, {STRING, INTEGER}, STRING, call_right},
    {"substr", 2, 3, {STRING, INTEGER, INTEGER}, STRING, call_substr},
    {"strpos", 2, 2, {STRING, STRING}, INTEGER, call_strpos},
    {"replace", 3, 3, {STRING, STRING, STRING}, STRING, call_replace},
    {"split_part", 3, 3, {STRING, STRING, INTEGER}, STRING, call_split_part},
    {"starts_with", 2, 2, {STRING, STRING}, BOOLEAN, call_starts_with},
    {"lpad", 2, 3, {STRING, INTEGER, STRING}, STRING, call_lpad},
    {"rpad", 2, 3, {STRING, INTEGER, STRING}, STRING, call_rpad},
    {"concat", 1, ANY_NUMBER, {0}, STRING, call_concat, .takes = TAKES_PRINTED, .sees_nulls = true},
    {"concat_ws", 2, ANY_NUMBER, {0}, STRING, call_concat_ws, .takes = TAKES_PRINTED, .sees_nulls = true},
    {"regexp_replace", 3, 4, {STRING, STRING, STRING, STRING}, STRING, call_regexp_replace, prepare_regex},

    {"abs", 1, 1, {INTEGER}, INTEGER, call_abs},
    {"abs", 1, 1, {DECIMAL}, DECIMAL, call_abs},
    {"abs", 1, 1, {FLOAT}, FLOAT, call_abs},
    {"round", 1, 2, {DECIMAL, INTEGER}, DECIMAL, call_round},
    {"round", 1, 1, {FLOAT}, FLOAT, call_round},
    {"round", 2, 2, {INTEGER, INTEGER}, DECIMAL, call_round},
    {"round", 2, 2, {FLOAT, INTEGER}, DECIMAL, call_round},
    {"trunc", 1, 2, {DECIMAL, INTEGER}, DECIMAL, call_trunc},
    {"trunc", 1, 1, {FLOAT}, FLOAT, call_trunc},
    {"floor", 1, 1, {DECIMAL}, DECIMAL, call_floor},
    {"floor", 1, 1, {FLOAT}, FLOAT, call_floor},
    {"ceil", 1, 1, {DECIMAL}, DECIMAL, call_ceil},
    {"ceil", 1, 1, {FLOAT}, FLOAT, call_ceil},
    {"ceiling", 1, 1, {DECIMAL}, DECIMAL, call_ceil},
    {"ceiling", 1, 1, {FLOAT}, FLOAT, call_ceil},
    {"mod", 2, 2, {INTEGER, INTEGER}, INTEGER, .kernel = remainder_of_integers},
    {"mod", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, .kernel = remainder_of_decimals},
    {"power", 2, 2, {DECIMAL, DECIMAL}, DECIMAL, call_power_of_decimals},
    {"power", 2, 2, {FLOAT, FLOAT}, FLOAT, call_power_of_reals},

    {"extract", 2, 2, {STRING, DATE}, DECIMAL, call_extract, prepare_unit},
    {"extract", 2, 2, {STRING, TIMESTAMP}, DECIMAL, call_extract, prepare_unit},
    {"date_trunc", 2, 2, {STRING, TIMESTAMP}, TIMESTAMP, call_date_trunc, prepare_unit},
    {"current_date", 0, 0, {0}, DATE, call_current_date},
};

const Function *function_find(Text name) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (strncasecmp(FUNCTIONS[i].name, name.bytes, name.length) == 0 && !FUNCTIONS[i].name[name.length])
            return &FUNCTIONS[i];
    return NULL;
}

const Function *function_next(const Function *function) {
    const Function *next = function + 1;
    return next < FUNCTIONS + COUNT_OF(FUNCTIONS) && strcmp(next->name, function->name) == 0 ? next : NULL;
}

bool function_has_plain_name(const Function *function) {
    return !function->name[strspn(function->name, "abcdefghijklmnopqrstuvwxyz_")];
}

bool function_takes(const Function *function, size_t count) {
    for (; function; function = function_next(function))
        if (count >= function->least && count <= function->most)
            return true;
    return false;
}

void function_offer_names(Nearest *nearest) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (function_has_plain_name(&FUNCTIONS[i]))
            nearest_offer(nearest, FUNCTIONS[i].name);
}

static void add_words(char out[FUNCTION_USAGE_SIZE], const char *first, const char *second) {
    size_t used = strlen(out);
    snprintf(out + used, FUNCTION_USAGE_SIZE - used, "%s%s", first, second);
}

static void add_signature(char out[FUNCTION_USAGE_SIZE], const Function *function) {
    bool is_open = function->most == ANY_NUMBER;
    add_words(out, function->name, "(");
    for (size_t i = 0; i < (is_open ? function->least : function->most); i++) {
        add_words(out, i >= function->least ? "[" : "", i ? ", " : "");
        add_words(out, is_open ? "value" : TYPE_NAMES[function->parameters[i]],
                  i >= function->least ? "]" : "");
    }
    add_words(out, is_open ? ", \u2026" : "", ")");
}

const char *function_usage(const Function *function, char out[FUNCTION_USAGE_SIZE]) {
    out[0] = '\0';
    for (const Function *row = function; row; row = function_next(row)) {
        add_words(out, row == function ? "Write" : " or", " ");
        add_signature(out, row);
    }
    add_words(out, ".", "");
    return out;
}

static bool call_on_row(ScalarCall *call, const Vector *vectors, Value *arguments, size_t i) {
    const Node *node = call->node;
    size_t work = call->count;
    bool has_null = false;
    for (size_t k = 0; k < call->count; k++) {
        arguments[k] = vector_value(&vectors[k], node->operands[k]->type, i);
        has_null |= arguments[k].is_null;
        work += arguments[k].type == TYPE_TEXT ? arguments[k].text.length : 0;
    }
    call->result = (Value){.type = node->type, .is_null = has_null && !node->function->sees_nulls};
    return call->result.is_null || (spend(call->evaluation, work) && node->function->scalar(call));
}

bool evaluate_call(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    if (node->function->kernel)
        return node->function->kernel(evaluation, node, batch, out);
    Vector *vectors = take_room(evaluation, node->operand_count, sizeof *vectors);
    Value *arguments = take_room(evaluation, node->operand_count, sizeof *arguments);
    if (!vectors || !arguments)
        return false;
    for (size_t k = 0; k < node->operand_count; k++)
        if (!evaluate(evaluation, node->operands[k], batch, &vectors[k]))
            return false;
    ScalarCall call = {evaluation, node, arguments, node->operand_count, .error = evaluation->error};
    for (size_t i = 0; i < batch.count; i++) {
        size_t mark = evaluation->room_used;
        if (!call_on_row(&call, vectors, arguments, i))
            return blame_row(evaluation, node, batch, i);
        vector_set(out, node->type, i, call.result);
        if (node->type != TYPE_TEXT)
            evaluation->room_used = mark;
    }
    return true;
}
