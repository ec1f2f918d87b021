/* Regular expressions: PostgreSQL's dialect, rewritten for PCRE2 and run within limits.
 *
 * PCRE2's own match limit starts anew at each position in the text and does not count scanning, so a callout
 * before every item does the counting here. It also lets a cancel through. */
#include "base/buffer.h"
#include "expr/characters.h"
#include "expr/functions/function.h"

#include <pcre2.h>

enum {
    BASE_STEPS = 20000000, /* for each value, */
    STEPS_PER_BYTE = 50,   /* and more for a long one */
    HEAP_KIBIBYTES = 64 * 1024,
    GROUPS = 10, /* \& and \1 to \9 */
};

typedef struct {
    pcre2_code *code;
    bool is_global;
} Regex;

/* PCRE2 allocates from an arena, so nothing of it needs freeing by hand. */
typedef struct {
    Arena *arena;
    Error *error;
    bool failed;
} Allocator;

struct Matcher {
    Allocator allocator;
    pcre2_match_context *context;
    pcre2_match_data *data;
    Evaluation *evaluation;
    int64_t steps_left;
    size_t position;
};

static void *allocate(size_t size, void *context) {
    Allocator *allocator = context;
    void *block = arena_resize(allocator->arena, NULL, size, 1, allocator->error);
    allocator->failed |= !block;
    return block;
}

static void release(void *block, void *context) {
    arena_release(((Allocator *)context)->arena, block);
}

/* The escapes that PCRE2 reads otherwise, or not at all. */
static const char *translate_escape(char letter, bool in_brackets) {
    static const struct {
        char letter;
        const char *outside;
        const char *inside;
    } ESCAPES[] = {
        {'y', "\\b"},          {'Y', "\\B"},
        {'m', "\\b(?=\\w)"},   {'M', "\\b(?<=\\w)"},
        {'Z', "\\z"},          {'b', "\\x08", "\\x08"},
        {'B', "\\\\", "\\\\"}, {'v', "\\x0B", "\\x0B"},
        {'d', "[0-9]", "0-9"}, {'D', "[^0-9]"},
    };
    for (size_t i = 0; i < COUNT_OF(ESCAPES); i++)
        if (ESCAPES[i].letter == letter)
            return in_brackets ? ESCAPES[i].inside : ESCAPES[i].outside;
    return NULL;
}

/* Each translate_ function adds what `rest` starts with, and gives the bytes that it took. */
static size_t translate_backslash(Text rest, bool in_brackets, Buffer *out) {
    char letter = rest.length > 1 ? rest.bytes[1] : '\0';
    size_t digits = letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits && rest.length >= 2 + digits) {
        buffer_format(out, "\\x{%.*s}", (int)digits, rest.bytes + 2);
        return 2 + digits;
    }
    const char *translation = translate_escape(letter, in_brackets);
    size_t length = letter ? 2 : 1;
    buffer_add(out, translation ? text_of(translation) : text_slice(rest, 0, length));
    return length;
}

/* A class such as [:upper:], within brackets. */
static size_t translate_class(Text rest, uint32_t options, Buffer *out) {
    size_t end = text_find(text_slice(rest, 0, rest.length < 16 ? rest.length : 16), TEXT(":]"));
    Text name = text_slice(rest, 0, end == SIZE_MAX ? 1 : end + 2);
    if (options & PCRE2_CASELESS && (text_is(name, "[:upper:]") || text_is(name, "[:lower:]")))
        buffer_add(out, TEXT("[:alpha:]"));
    else
        buffer_add(out, text_is(name, "[:digit:]") ? TEXT("0-9") : name);
    return name.length;
}

static size_t translate_brackets(Text pattern, uint32_t options, Buffer *out) {
    bool is_negated = text_starts_with(pattern, TEXT("[^"));
    bool excludes_newline = is_negated && !(options & PCRE2_DOTALL);
    size_t first = 1 + is_negated, at = first;
    buffer_add_string(out, excludes_newline ? "(?:(?!\\n)" : "");
    buffer_add(out, text_slice(pattern, 0, first));
    for (bool is_closed = false; !is_closed && at < pattern.length;) {
        Text rest = text_slice(pattern, at, pattern.length);
        is_closed = rest.bytes[0] == ']' && at > first;
        if (rest.bytes[0] == '\\')
            at += translate_backslash(rest, true, out);
        else if (text_starts_with(rest, TEXT("[:")))
            at += translate_class(rest, options, out);
        else
            buffer_add_byte(out, pattern.bytes[at++]);
    }
    buffer_add_string(out, excludes_newline ? ")" : "");
    return at;
}

static void translate(Text pattern, uint32_t options, Buffer *out) {
    for (size_t at = 0; at < pattern.length;) {
        Text rest = text_slice(pattern, at, pattern.length);
        if (rest.bytes[0] == '\\')
            at += translate_backslash(rest, false, out);
        else if (rest.bytes[0] == '[')
            at += translate_brackets(rest, options, out);
        else
            buffer_add_byte(out, pattern.bytes[at++]);
    }
}

static bool read_flags(Text flags, uint32_t *options, bool *is_global, Error *error) {
    static const struct {
        char letter;
        uint32_t set;
        uint32_t cleared;
    } FLAGS[] = {
        {'g'},
        {'i', PCRE2_CASELESS},
        {'c', 0, PCRE2_CASELESS},
        {'n', PCRE2_MULTILINE, PCRE2_DOTALL},
        {'m', PCRE2_MULTILINE, PCRE2_DOTALL},
        {'s', PCRE2_DOTALL, PCRE2_MULTILINE},
        {'x', PCRE2_EXTENDED},
    };
    for (size_t at = 0; at < flags.length; at++) {
        size_t i = 0;
        while (i < COUNT_OF(FLAGS) && FLAGS[i].letter != flags.bytes[at])
            i++;
        if (i == COUNT_OF(FLAGS)) {
            error_set(error, ERROR_INVALID_VALUE, "unknown flag in \"%.*s\"", TEXT_ARG(flags));
            error_hint(error, "The flags are g (every match), i (any case), c, n, m, s and x.");
            return false;
        }
        *options = (*options | FLAGS[i].set) & ~FLAGS[i].cleared;
        *is_global |= FLAGS[i].letter == 'g';
    }
    return true;
}

/* PCRE2 words these for its own syntax and options, and about the pattern as it was translated. */
static const char *describe_fault(int code) {
    switch (code) {
    case PCRE2_ERROR_END_BACKSLASH:
        return "it ends with a \\";
    case PCRE2_ERROR_UNKNOWN_ESCAPE:
    case PCRE2_ERROR_UNSUPPORTED_ESCAPE_SEQUENCE:
    case PCRE2_ERROR_BACKSLASH_C_CALLER_DISABLED:
    case PCRE2_ERROR_ESCAPE_INVALID_IN_CLASS:
        return "a \\ stands before a letter that has no meaning there";
    case PCRE2_ERROR_QUANTIFIER_OUT_OF_ORDER:
    case PCRE2_ERROR_QUANTIFIER_TOO_BIG:
        return "the counts in { } are too large, or the wrong way round";
    case PCRE2_ERROR_QUANTIFIER_INVALID:
        return "a *, +, ? or { } has nothing before it to repeat";
    case PCRE2_ERROR_MISSING_SQUARE_BRACKET:
        return "a [ is not closed";
    case PCRE2_ERROR_CLASS_RANGE_ORDER:
    case PCRE2_ERROR_CLASS_INVALID_RANGE:
        return "a range in [ ] does not run from a character to a later one";
    case PCRE2_ERROR_POSIX_CLASS_NOT_IN_CLASS:
    case PCRE2_ERROR_UNKNOWN_POSIX_CLASS:
        return "a class is not written as [[:alpha:]] is, or has an unknown name";
    case PCRE2_ERROR_MISSING_CLOSING_PARENTHESIS:
        return "a ( is not closed";
    case PCRE2_ERROR_UNMATCHED_CLOSING_PARENTHESIS:
        return "a ) has no ( before it";
    case PCRE2_ERROR_BAD_SUBPATTERN_REFERENCE:
        return "it refers to a group that it does not have";
    case PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH:
        return "a look-behind must match a fixed number of characters";
    case PCRE2_ERROR_PATTERN_TOO_LARGE:
    case PCRE2_ERROR_PATTERN_STRING_TOO_LONG:
        return "it is too large";
    case PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP:
        return "its groups are nested too deeply";
    default:
        return "its syntax is wrong";
    }
}

static bool refuse_pattern(Text pattern, int code, Error *error) {
    bool is_too_much = code == PCRE2_ERROR_PATTERN_TOO_LARGE ||
                       code == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP ||
                       code == PCRE2_ERROR_PATTERN_STRING_TOO_LONG;
    error_set(error, is_too_much ? ERROR_REGEX_LIMIT : ERROR_INVALID_VALUE,
              "cannot use the regular expression \"%.*s\" (%s)", TEXT_ARG(pattern), describe_fault(code));
    error_hint(error, is_too_much
                          ? "For a long list of values, use IN or a join."
                          : "To match one of ( ) [ ] { } . * + ? | ^ $ \\ itself, put a \\ before it.");
    return false;
}

static bool compile(const Node *node, Text pattern, Text flags, Arena *arena, Regex *out, Error *error) {
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                       PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
    if (strcmp(node->function->name, "~*") == 0)
        options |= PCRE2_CASELESS;
    *out = (Regex){0};
    if (!read_flags(flags, &options, &out->is_global, error))
        return false;
    Buffer translated = buffer_make(arena);
    translate(pattern, options, &translated);
    Allocator allocator = {arena, error};
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, &allocator);
    pcre2_compile_context *context = memory ? pcre2_compile_context_create(memory) : NULL;
    if (!context || !buffer_check(&translated, error))
        return false;
    pcre2_set_max_pattern_length(context, UINT16_MAX);
    int code;
    PCRE2_SIZE offset;
    Text text = buffer_text(&translated);
    out->code = pcre2_compile((PCRE2_SPTR)text.bytes, text.length, options, &code, &offset, context);
    return out->code || (!allocator.failed && refuse_pattern(pattern, code, error));
}

bool prepare_regex(Node *node, Arena *arena, Error *error) {
    const Node *pattern = node->operands[1], *flags = node->operand_count > 3 ? node->operands[3] : NULL;
    if (pattern->kind != NODE_CONSTANT || pattern->value.is_null ||
        (flags && (flags->kind != NODE_CONSTANT || flags->value.is_null)))
        return true;
    Regex *regex = NEW(arena, Regex, 1, error);
    node->prepared = regex;
    return regex &&
           compile(node, pattern->value.text, flags ? flags->value.text : TEXT(""), arena, regex, error);
}

static int count_step(pcre2_callout_block *block, void *context) {
    Matcher *matcher = context;
    size_t from = matcher->position, to = matcher->position = block->current_position;
    size_t steps = 1 + (to > from ? to - from : 0);
    matcher->steps_left -= (int64_t)steps;
    if (matcher->steps_left < 0)
        return PCRE2_ERROR_MATCHLIMIT;
    return spend(matcher->evaluation, steps) ? 0 : PCRE2_ERROR_CALLOUT;
}

static Matcher *make_matcher(Evaluation *evaluation) {
    Matcher *matcher = NEW(&evaluation->arena, Matcher, 1, evaluation->error);
    if (!matcher)
        return NULL;
    *matcher = (Matcher){.allocator = {&evaluation->arena, evaluation->error}, .evaluation = evaluation};
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, &matcher->allocator);
    if (!memory || !(matcher->context = pcre2_match_context_create(memory)) ||
        !(matcher->data = pcre2_match_data_create(GROUPS, memory)))
        return NULL;
    pcre2_set_callout(matcher->context, count_step, matcher);
    pcre2_set_match_limit(matcher->context, UINT32_MAX);
    pcre2_set_heap_limit(matcher->context, HEAP_KIBIBYTES);
    return matcher;
}

/* Gives the offsets of the next match and its groups, or NULL when there is none. */
static bool search(ScalarCall *call, const Regex *regex, size_t from, const PCRE2_SIZE **found) {
    Matcher *matcher = call->evaluation->matcher;
    Text text = call->arguments[0].text;
    matcher->position = from;
    int count = pcre2_match(regex->code, (PCRE2_SPTR)(text.bytes ? text.bytes : ""), text.length, from,
                            from ? PCRE2_NO_UTF_CHECK : 0, matcher->data, matcher->context);
    PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(matcher->data);
    for (int i = 2 * count; count > 0 && i < 2 * GROUPS; i++)
        offsets[i] = PCRE2_UNSET;
    *found = count >= 0 ? offsets : NULL;
    if (count >= 0 || count == PCRE2_ERROR_NOMATCH)
        return true;
    if (count == PCRE2_ERROR_CALLOUT || matcher->allocator.failed)
        return false;
    error_set(call->error, ERROR_REGEX_LIMIT, "the regular expression \"%.*s\" needs too much work",
              TEXT_ARG(call->arguments[1].text));
    error_hint(call->error, "Anchor it with ^, and avoid a repeat inside a repeat, as in (a+)+.");
    return false;
}

static bool test_match(ScalarCall *call, const Regex *regex) {
    const PCRE2_SIZE *found;
    if (!search(call, regex, 0, &found))
        return false;
    call->result.integer = found != NULL;
    return true;
}

static bool add_replacement(ScalarCall *call, const PCRE2_SIZE *found) {
    Text text = call->arguments[0].text, model = call->arguments[2].text;
    for (size_t at = 0; at < model.length; at++) {
        Text piece = text_slice(model, at, at + 1);
        char next = piece.bytes[0] == '\\' && at + 1 < model.length ? model.bytes[at + 1] : '\0';
        if (next == '&' || (next >= '1' && next <= '9')) {
            size_t group = next == '&' ? 0 : (size_t)(next - '0');
            piece = text_slice(text, found[2 * group], found[2 * group + 1]);
            at++;
        }
        at += next == '\\';
        if (!append_text(call->evaluation, &call->result.text, piece))
            return false;
    }
    return true;
}

static bool replace_matches(ScalarCall *call, const Regex *regex) {
    Text text = call->arguments[0].text, *result = &call->result.text;
    size_t copied = 0;
    for (size_t from = 0; from <= text.length;) {
        const PCRE2_SIZE *found;
        if (!search(call, regex, from, &found))
            return false;
        if (!found)
            break;
        if (!append_text(call->evaluation, result, text_slice(text, copied, found[0])) ||
            !add_replacement(call, found))
            return false;
        copied = found[1];
        from = found[1] > found[0] ? found[1] : character_end(text, found[1]);
        if (!regex->is_global)
            break;
    }
    return append_text(call->evaluation, result, text_slice(text, copied, text.length));
}

static bool with_regex(ScalarCall *call, bool (*use)(ScalarCall *call, const Regex *regex)) {
    Evaluation *evaluation = call->evaluation;
    if (!evaluation->matcher && !(evaluation->matcher = make_matcher(evaluation)))
        return false;
    evaluation->matcher->steps_left = BASE_STEPS + STEPS_PER_BYTE * (int64_t)call->arguments[0].text.length;
    if (call->node->prepared)
        return use(call, call->node->prepared);
    Arena arena = arena_make(evaluation->arena.budget);
    Regex regex;
    Text flags = call->count > 3 ? call->arguments[3].text : TEXT("");
    bool ok =
        compile(call->node, call->arguments[1].text, flags, &arena, &regex, call->error) && use(call, &regex);
    arena_free(&arena);
    return ok;
}

bool call_matches(ScalarCall *call) {
    return with_regex(call, test_match);
}

bool call_regexp_replace(ScalarCall *call) {
    return with_regex(call, replace_matches);
}
