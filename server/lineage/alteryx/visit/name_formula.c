/* Recursive descent that computes as it goes. Whatever is in doubt stops it: a wrong answer would be silent.
 */
#include "lineage/alteryx/visit/name_formula.h"

#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/formula.h"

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
} Run;

static Outcome give_up(Run *run) {
    run->is_stuck = true;
    return (Outcome){0};
}

static Outcome number(int64_t value) {
    return (Outcome){.number = value};
}

static int64_t number_in(Run *run, Outcome outcome) {
    return outcome.string ? give_up(run).number : outcome.number;
}

static const char *string_in(Run *run, Outcome outcome) {
    run->is_stuck |= !outcome.string || strlen(outcome.string) > MAX_STRING_BYTES;
    return run->is_stuck ? "" : outcome.string;
}

/* Letter case and lengths are certain only for ASCII. */
static const char *ascii_in(Run *run, Outcome outcome) {
    const char *string = string_in(run, outcome);
    for (const char *at = string; *at; at++)
        run->is_stuck |= (unsigned char)*at >= 0x80;
    return string;
}

/* The next part that is no space, which stays in `rest`. */
static FormulaPart peek(Run *run) {
    FormulaPart part;
    for (Text after = run->rest; !run->is_stuck && formula_next_part(&after, false, &part); run->rest = after)
        if (!lineage_spend(run->lineage, 1 + part.text.length / 8))
            give_up(run);
        else if (part.kind != FORMULA_SPACE)
            return part;
    return (FormulaPart){FORMULA_SPACE};
}

static void skip(Run *run, size_t length) {
    run->rest = text_slice(run->rest, length, run->rest.length);
}

static bool accept(Run *run, const char *token) {
    FormulaPart part = peek(run);
    bool is_next = part.kind == FORMULA_OTHER &&
                   (isalpha((unsigned char)*token) ? text_equal_folded(part.text, text_of(token))
                                                   : text_starts_with(run->rest, text_of(token)));
    skip(run, is_next ? strlen(token) : 0);
    return is_next;
}

static void expect(Run *run, const char *token) {
    if (!accept(run, token))
        give_up(run);
}

static Outcome read_fact(Run *run, Text name) {
    if (text_equal_folded(name, TEXT("Name")) || text_equal_folded(name, TEXT("_CurrentField_")))
        return (Outcome){run->field.node->name};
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

static Outcome change_case(Run *run, const char *string, int (*change)(int)) {
    char *changed = POOLED(run->lineage, char, strlen(string) + 1);
    for (size_t i = 0; changed && string[i]; i++)
        changed[i] = (char)change((unsigned char)string[i]);
    return changed ? (Outcome){changed} : give_up(run);
}

static Outcome replace(Run *run, const Outcome *arguments) {
    Text rest = text_of(string_in(run, arguments[0])), old = text_of(string_in(run, arguments[1])), piece;
    const char *replacement = string_in(run, arguments[2]), *result = "";
    if (!old.length)
        return give_up(run);
    for (const char *joint = ""; text_next_piece(&rest, old, &piece); joint = replacement)
        result = lineage_format(run->lineage, "%s%s%s", result, joint, lineage_string(run->lineage, piece));
    return (Outcome){result};
}

static Outcome apply_to_one(Run *run, const char *function, const char *string) {
    if (strcasecmp(function, "Uppercase") == 0)
        return change_case(run, string, toupper);
    if (strcasecmp(function, "Lowercase") == 0)
        return change_case(run, string, tolower);
    if (strcasecmp(function, "Trim") == 0)
        return (Outcome){lineage_string(run->lineage, text_trim(text_of(string)))};
    return strcasecmp(function, "Length") == 0 ? number((int64_t)strlen(string)) : give_up(run);
}

static Outcome apply_to_count(Run *run, const char *function, const char *string, int64_t count) {
    size_t length = strlen(string), kept = (uint64_t)count < length ? (size_t)count : length;
    if (count >= 0 && strcasecmp(function, "Left") == 0)
        return (Outcome){lineage_string(run->lineage, (Text){string, kept})};
    return count >= 0 && strcasecmp(function, "Right") == 0 ? (Outcome){string + length - kept}
                                                            : give_up(run);
}

/* Of these, FindString alone minds letter case. */
static Outcome apply_to_two(Run *run, const char *function, const char *string, const char *part) {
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

static Outcome apply(Run *run, const char *function, const Outcome *arguments, size_t count) {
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

static bool are_equal(Run *run, Outcome a, Outcome b) {
    return a.string ? text_equal_folded(text_of(a.string), text_of(string_in(run, b)))
                    : a.number == number_in(run, b);
}

/* Every round of the recursion passes read_operand, which stops it at MAX_DEPTH. */
static Outcome read_either(Run *run);

static Outcome read_call(Run *run, Text function) {
    Outcome arguments[MAX_ARGUMENTS] = {0};
    size_t count = 0;
    expect(run, "(");
    do
        arguments[count++] = read_either(run);
    while (count < MAX_ARGUMENTS && accept(run, ","));
    expect(run, ")");
    return apply(run, lineage_string(run->lineage, function), arguments, count);
}

static Outcome read_choice(Run *run) {
    Outcome chosen = {0};
    bool has_chosen = false;
    do {
        bool holds = number_in(run, read_either(run));
        expect(run, "then");
        Outcome offered = read_either(run);
        chosen = has_chosen ? chosen : offered;
        has_chosen |= holds;
    } while (accept(run, "elseif"));
    expect(run, "else");
    Outcome otherwise = read_either(run);
    expect(run, "endif");
    return has_chosen ? chosen : otherwise;
}

static Outcome read_plain_operand(Run *run) {
    FormulaPart part = peek(run);
    int64_t value;
    skip(run, part.text.length);
    if (part.kind == FORMULA_QUOTED_NAME || part.kind == FORMULA_WORD)
        return read_fact(run, part.name);
    if (part.kind == FORMULA_STRING)
        return (Outcome){lineage_string(run->lineage, text_slice(part.text, 1, part.text.length - 1))};
    if (text_to_integer(part.text, &value))
        return value <= INT32_MAX ? number(value) : give_up(run);
    return part.kind == FORMULA_OTHER ? read_call(run, part.text) : give_up(run);
}

static Outcome read_operand(Run *run) {
    Outcome outcome;
    if (++run->depth > MAX_DEPTH) {
        outcome = give_up(run);
    } else if (accept(run, "(")) {
        outcome = read_either(run);
        expect(run, ")");
    } else if (accept(run, "!") || accept(run, "not")) {
        outcome = number(!number_in(run, read_operand(run)));
    } else if (accept(run, "-")) {
        outcome = number(-number_in(run, read_operand(run)));
    } else {
        outcome = accept(run, "if") ? read_choice(run) : read_plain_operand(run);
    }
    run->depth--;
    return outcome;
}

static Outcome read_sum(Run *run) {
    Outcome sum = read_operand(run);
    for (bool adds; (adds = accept(run, "+")) || accept(run, "-");) {
        Outcome term = read_operand(run);
        if (adds && sum.string)
            sum.string = lineage_format(run->lineage, "%s%s", string_in(run, sum), string_in(run, term));
        else
            sum = number(number_in(run, sum) + (adds ? 1 : -1) * number_in(run, term));
    }
    return sum;
}

static bool read_membership(Run *run, Outcome sought) {
    bool is_found = false;
    expect(run, "(");
    do
        is_found |= are_equal(run, sought, read_sum(run));
    while (accept(run, ","));
    expect(run, ")");
    return is_found;
}

static Outcome read_comparison(Run *run) {
    Outcome left = read_sum(run);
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

static Outcome read_both(Run *run) {
    Outcome outcome = read_comparison(run);
    while (accept(run, "&&") || accept(run, "and"))
        outcome = number(number_in(run, read_comparison(run)) && number_in(run, outcome));
    return outcome;
}

static Outcome read_either(Run *run) {
    Outcome outcome = read_both(run);
    while (accept(run, "||") || accept(run, "or"))
        outcome = number(number_in(run, read_both(run)) || number_in(run, outcome));
    return outcome;
}

bool name_formula_run(const char *formula, const Anchor *anchor, size_t position, Outcome *out) {
    Run run = {anchor->lineage, text_of(formula), anchor->fields[position], position};
    *out = read_either(&run);
    return peek(&run).kind == FORMULA_SPACE && !run.is_stuck;
}
