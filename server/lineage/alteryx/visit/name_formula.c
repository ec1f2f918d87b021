/* A recursive-descent parser that computes the formula's value as it reads it, with one function for each
 * level of precedence. It knows only a part of Designer's language. At anything else, or where Designer's
 * answer is not certain, it gives up, since a wrong field name would go unnoticed. */
#include "lineage/alteryx/visit/name_formula.h"

#include "lineage/alteryx/visit/formula.h"
#include "lineage/alteryx/visit/picks.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_DEPTH = 40, MAX_ARGUMENTS = 3, MAX_STRING_BYTES = 1024 };

typedef struct {
    Lineage *lineage;
    Text rest;
    AnchorField field;
    size_t position;
    size_t depth;
    bool is_stuck;
} FormulaRun;

static FormulaValue give_up(FormulaRun *run) {
    run->is_stuck = true;
    return (FormulaValue){0};
}

static FormulaValue number(int64_t value) {
    return (FormulaValue){.number = value};
}

static int64_t number_in(FormulaRun *run, FormulaValue result) {
    return result.string ? give_up(run).number : result.number;
}

static const char *string_in(FormulaRun *run, FormulaValue result) {
    run->is_stuck |= !result.string || strlen(result.string) > MAX_STRING_BYTES;
    return run->is_stuck ? "" : result.string;
}

/* Letter case and lengths are certain only for ASCII. */
static const char *ascii_in(FormulaRun *run, FormulaValue result) {
    const char *string = string_in(run, result);
    for (const char *at = string; *at; at++)
        run->is_stuck |= (unsigned char)*at >= 0x80;
    return string;
}

/* The next part that is no space, which stays in `rest`. */
static FormulaPart peek(FormulaRun *run) {
    FormulaPart part;
    for (Text after = run->rest; !run->is_stuck && formula_next_part(&after, false, &part); run->rest = after)
        if (!lineage_spend(run->lineage, 1 + part.text.length / 8))
            give_up(run);
        else if (part.kind != FORMULA_SPACE)
            return part;
    return (FormulaPart){FORMULA_SPACE};
}

static void skip(FormulaRun *run, size_t length) {
    run->rest = text_slice(run->rest, length, run->rest.length);
}

static bool accept(FormulaRun *run, const char *token) {
    FormulaPart part = peek(run);
    bool is_next = part.kind == FORMULA_OTHER &&
                   (isalpha((unsigned char)*token) ? text_equal_folded(part.text, text_of(token))
                                                   : text_starts_with(run->rest, text_of(token)));
    skip(run, is_next ? strlen(token) : 0);
    return is_next;
}

static void expect(FormulaRun *run, const char *token) {
    if (!accept(run, token))
        give_up(run);
}

static FormulaValue read_fact(FormulaRun *run, Text name) {
    if (text_equal_folded(name, TEXT("Name")) || text_equal_folded(name, TEXT("_CurrentField_")))
        return (FormulaValue){run->field.node->name};
    if (text_equal_folded(name, TEXT("FieldNumber")))
        return number((int64_t)run->position + 1);
    const char *type = run->field.type;
    if (type && text_equal_folded(name, TEXT("IsNumeric")))
        return number(type_is_among(type, NUMBER_TYPES));
    if (type && text_equal_folded(name, TEXT("IsDateOrTime")))
        return number(type_is_among(type, TIME_TYPES));
    if (type && text_equal_folded(name, TEXT("IsString")) && !type_is_among(type, TIME_TYPES))
        return number(type_is_among(type, TEXT_TYPES));
    return give_up(run);
}

static FormulaValue change_case(FormulaRun *run, const char *string, int (*change)(int)) {
    char *changed = POOLED(run->lineage, char, strlen(string) + 1);
    for (size_t i = 0; changed && string[i]; i++)
        changed[i] = (char)change((unsigned char)string[i]);
    return changed ? (FormulaValue){changed} : give_up(run);
}

static FormulaValue replace(FormulaRun *run, const FormulaValue *arguments) {
    Text rest = text_of(string_in(run, arguments[0])), old = text_of(string_in(run, arguments[1])), piece;
    const char *replacement = string_in(run, arguments[2]), *result = "";
    if (!old.length)
        return give_up(run);
    for (const char *joint = ""; text_next_piece(&rest, old, &piece); joint = replacement)
        result = lineage_format(run->lineage, "%s%s%s", result, joint, lineage_string(run->lineage, piece));
    return (FormulaValue){result};
}

static FormulaValue apply_to_one(FormulaRun *run, const char *function, const char *string) {
    if (strcasecmp(function, "Uppercase") == 0)
        return change_case(run, string, toupper);
    if (strcasecmp(function, "Lowercase") == 0)
        return change_case(run, string, tolower);
    if (strcasecmp(function, "Trim") == 0)
        return (FormulaValue){lineage_string(run->lineage, text_trim(text_of(string)))};
    return strcasecmp(function, "Length") == 0 ? number((int64_t)strlen(string)) : give_up(run);
}

static FormulaValue apply_to_count(FormulaRun *run, const char *function, const char *string, int64_t count) {
    size_t length = strlen(string), kept = (uint64_t)count < length ? (size_t)count : length;
    if (count >= 0 && strcasecmp(function, "Left") == 0)
        return (FormulaValue){lineage_string(run->lineage, (Text){string, kept})};
    return count >= 0 && strcasecmp(function, "Right") == 0 ? (FormulaValue){string + length - kept}
                                                            : give_up(run);
}

/* Of these, FindString alone minds letter case. */
static FormulaValue apply_to_two(FormulaRun *run, const char *function, const char *string,
                                 const char *part) {
    size_t length = strlen(string), part_length = strlen(part);
    if (strcasecmp(function, "Contains") == 0)
        return number(strcasestr(string, part) != NULL);
    if (strcasecmp(function, "StartsWith") == 0)
        return number(strncasecmp(string, part, part_length) == 0);
    if (strcasecmp(function, "EndsWith") == 0)
        return number(part_length <= length && strcasecmp(string + length - part_length, part) == 0);
    const char *found = strstr(string, part);
    return strcasecmp(function, "FindString") == 0 ? number(found ? found - string : -1) : give_up(run);
}

static FormulaValue apply(FormulaRun *run, const char *function, const FormulaValue *arguments,
                          size_t count) {
    if (count == 3 && strcasecmp(function, "Replace") == 0)
        return replace(run, arguments);
    if (count == 3)
        return strcasecmp(function, "IIF") == 0 ? arguments[number_in(run, arguments[0]) ? 1 : 2]
                                                : give_up(run);
    const char *string = ascii_in(run, arguments[0]);
    return count == 1            ? apply_to_one(run, function, string)
           : arguments[1].string ? apply_to_two(run, function, string, ascii_in(run, arguments[1]))
                                 : apply_to_count(run, function, string, arguments[1].number);
}

static bool are_equal(FormulaRun *run, FormulaValue a, FormulaValue b) {
    return a.string ? text_equal_folded(text_of(a.string), text_of(string_in(run, b)))
                    : a.number == number_in(run, b);
}

/* Every round of the recursion passes read_operand, which stops it at MAX_DEPTH. */
static FormulaValue read_either(FormulaRun *run);

static FormulaValue read_call(FormulaRun *run, Text function) {
    FormulaValue arguments[MAX_ARGUMENTS] = {0};
    size_t count = 0;
    expect(run, "(");
    do
        arguments[count++] = read_either(run);
    while (count < MAX_ARGUMENTS && accept(run, ","));
    expect(run, ")");
    return apply(run, lineage_string(run->lineage, function), arguments, count);
}

static FormulaValue read_choice(FormulaRun *run) {
    FormulaValue chosen = {0};
    bool has_chosen = false;
    do {
        bool holds = number_in(run, read_either(run));
        expect(run, "then");
        FormulaValue offered = read_either(run);
        chosen = has_chosen ? chosen : offered;
        has_chosen |= holds;
    } while (accept(run, "elseif"));
    expect(run, "else");
    FormulaValue otherwise = read_either(run);
    expect(run, "endif");
    return has_chosen ? chosen : otherwise;
}

static FormulaValue read_plain_operand(FormulaRun *run) {
    FormulaPart part = peek(run);
    int64_t value;
    skip(run, part.text.length);
    if (part.kind == FORMULA_QUOTED_NAME || part.kind == FORMULA_WORD)
        return read_fact(run, part.name);
    if (part.kind == FORMULA_STRING)
        return (FormulaValue){lineage_string(run->lineage, text_slice(part.text, 1, part.text.length - 1))};
    if (text_to_integer(part.text, &value))
        return value <= INT32_MAX ? number(value) : give_up(run);
    return part.kind == FORMULA_OTHER ? read_call(run, part.text) : give_up(run);
}

static FormulaValue read_operand(FormulaRun *run) {
    FormulaValue result;
    if (++run->depth > MAX_DEPTH) {
        result = give_up(run);
    } else if (accept(run, "(")) {
        result = read_either(run);
        expect(run, ")");
    } else if (accept(run, "!") || accept(run, "not")) {
        result = number(!number_in(run, read_operand(run)));
    } else if (accept(run, "-")) {
        result = number(-number_in(run, read_operand(run)));
    } else {
        result = accept(run, "if") ? read_choice(run) : read_plain_operand(run);
    }
    run->depth--;
    return result;
}

static FormulaValue read_sum(FormulaRun *run) {
    FormulaValue sum = read_operand(run);
    for (bool adds; (adds = accept(run, "+")) || accept(run, "-");) {
        FormulaValue term = read_operand(run);
        if (adds && sum.string)
            sum.string = lineage_format(run->lineage, "%s%s", string_in(run, sum), string_in(run, term));
        else
            sum = number(number_in(run, sum) + (adds ? 1 : -1) * number_in(run, term));
    }
    return sum;
}

static bool read_membership(FormulaRun *run, FormulaValue sought) {
    bool is_found = false;
    expect(run, "(");
    do
        is_found |= are_equal(run, sought, read_sum(run));
    while (accept(run, ","));
    expect(run, ")");
    return is_found;
}

static FormulaValue read_comparison(FormulaRun *run) {
    FormulaValue left = read_sum(run);
    if (accept(run, "not")) {
        expect(run, "in");
        return number(!read_membership(run, left));
    }
    if (accept(run, "in"))
        return number(read_membership(run, left));
    if (accept(run, "!=") || accept(run, "<>"))
        return number(!are_equal(run, left, read_sum(run)));
    if (accept(run, "==") || accept(run, "="))
        return number(are_equal(run, left, read_sum(run)));
    bool is_less = accept(run, "<");
    if (!is_less && !accept(run, ">"))
        return left;
    bool or_equal = accept(run, "=");
    int64_t a = number_in(run, left), b = number_in(run, read_sum(run));
    return number(a == b ? or_equal : (a < b) == is_less);
}

static FormulaValue read_both(FormulaRun *run) {
    FormulaValue result = read_comparison(run);
    while (accept(run, "&&") || accept(run, "and"))
        result = number(number_in(run, read_comparison(run)) && number_in(run, result));
    return result;
}

static FormulaValue read_either(FormulaRun *run) {
    FormulaValue result = read_both(run);
    while (accept(run, "||") || accept(run, "or"))
        result = number(number_in(run, read_both(run)) || number_in(run, result));
    return result;
}

bool name_formula_run(const char *formula, const Anchor *anchor, size_t position, FormulaValue *out) {
    FormulaRun run = {anchor->lineage, text_of(formula), anchor->fields[position], position};
    *out = read_either(&run);
    return peek(&run).kind == FORMULA_SPACE && !run.is_stuck;
}
