/* Reads a number as people write it, such as ($1,234.50) or 1 234,5 €. It takes the currency, the sign, the
 * thousands marks and the exponent off in turn, copying the digits into a plain form for the ordinary
 * parsers. What it took off is kept as traits, from which a column is later judged to hold amounts or codes.
 */
#include "formats/spelling/spelling.h"

#include <strings.h>

enum { MOST_NUMBER_BYTES = 100, MOST_EXACT_SCALE = 18 };

typedef struct {
    Text rest;
    char plain[MOST_NUMBER_BYTES + 2];
    size_t length;
    unsigned traits;
    const char *currency; /* its code if it has one, as in $5 CAD; else its symbol */
    bool has_symbol;
} Rewrite;

static bool take_start(Text *text, const char *start) {
    bool found = text->length && text->bytes[0] == start[0] && text_starts_with(*text, text_of(start));
    if (found)
        *text = text_slice(*text, strlen(start), text->length);
    return found;
}

static bool take_end(Text *text, const char *end) {
    bool found = text_ends_with(*text, text_of(end));
    if (found)
        text->length -= strlen(end);
    return found;
}

static size_t copy_digits(Rewrite *rewrite) {
    size_t count = 0;
    while (count < rewrite->rest.length && is_digit(rewrite->rest.bytes[count]))
        rewrite->plain[rewrite->length++] = rewrite->rest.bytes[count++];
    rewrite->rest = text_slice(rewrite->rest, count, rewrite->rest.length);
    return count;
}

/* Of ISO 4217's codes, those in wide use that are no English word or unit. */
static const char *find_currency_code(Text letters) {
    static const char CODES[] =
        "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD INR KRW TWD THB MYR IDR PHP VND PKR BDT LKR "
        "SEK NOK DKK ISK PLN CZK HUF RON BGN RSD RUB UAH KZT TRY ILS AED SAR QAR KWD BHD OMR JOD EGP "
        "ZAR NGN KES GHS TZS UGX XOF XAF BRL MXN ARS CLP COP UYU ";
    for (const char *code = CODES; letters.bytes[0] <= 'Z' && *code; code += strlen("USD "))
        if (memcmp(code, letters.bytes, letters.length) == 0)
            return code;
    return NULL;
}

/* A code needs a space between it and the number, since EUR001 is an id. */
static void take_currency_code(Rewrite *rewrite) {
    enum { LETTERS = 3 };
    Text *rest = &rewrite->rest;
    if (rest->length < strlen("1 USD"))
        return;
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the length is checked just above
    bool is_first = !is_digit(rest->bytes[0]) && is_digit(rest->bytes[rest->length - 1]);
    size_t at = is_first ? 0 : rest->length - LETTERS;
    Text number = is_first ? text_slice(*rest, LETTERS, rest->length) : text_slice(*rest, 0, at);
    if (is_digit(rest->bytes[at]) || text_trim(number).length == number.length)
        return;
    const char *code = find_currency_code(text_slice(*rest, at, at + LETTERS));
    if (!code)
        return;
    *rest = text_trim(number);
    rewrite->currency = code;
    rewrite->traits |= NUMBER_CURRENCY | (is_first ? NUMBER_AFTER_LETTERS : 0);
}

static void take_currency(Rewrite *rewrite) {
    static const char *const SYMBOLS[] = {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"};
    Text *rest = &rewrite->rest;
    take_currency_code(rewrite);
    if (rest->length == 0 || (is_digit(rest->bytes[0]) && is_digit(rest->bytes[rest->length - 1])))
        return;
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++)
        if (take_start(rest, SYMBOLS[i]) || take_end(rest, SYMBOLS[i])) {
            *rest = text_trim(*rest);
            rewrite->traits |= rewrite->has_symbol ? NUMBER_OTHER_CURRENCY : NUMBER_CURRENCY;
            rewrite->has_symbol = true;
            rewrite->currency = rewrite->currency ? rewrite->currency : SYMBOLS[i];
            return;
        }
}

static void take_sign(Rewrite *rewrite) {
    Text *rest = &rewrite->rest;
    Text inner = *rest;
    if ((take_start(&inner, "(") && take_end(&inner, ")")) || (inner = *rest, take_end(&inner, "-"))) {
        *rest = inner;
        rewrite->traits |= NUMBER_NEGATIVE | NUMBER_ACCOUNTING;
    } else if (take_start(rest, "-") || take_start(rest, "\u2212")) {
        rewrite->traits |= NUMBER_NEGATIVE | NUMBER_ORDINARY;
    } else {
        rewrite->traits |= NUMBER_ORDINARY | (take_start(rest, "+") ? NUMBER_PLUS : 0);
    }
    if (rewrite->traits & NUMBER_NEGATIVE)
        rewrite->plain[rewrite->length++] = '-';
}

/* India's 12,34,567 has groups of two before the last. This takes those. */
static void take_pairs(Rewrite *rewrite) {
    Text *rest = &rewrite->rest;
    while (rest->length > 3 && rest->bytes[0] == ',' && is_digit(rest->bytes[1]) &&
           is_digit(rest->bytes[2]) && rest->bytes[3] == ',') {
        *rest = text_slice(*rest, 1, rest->length);
        copy_digits(rewrite);
    }
}

/* Takes the groups of three that follow the first digits. False if one has another length. */
static bool take_groups(Rewrite *rewrite, size_t first_digits, char decimal_mark) {
    static const struct {
        const char *mark;
        unsigned trait;
    } MARKS[] = {{",", NUMBER_COMMA}, {".", NUMBER_POINT}, {" ", NUMBER_SPACED},
                 {"\u00A0", 0},       {"\u202F", 0},       {"'", 0},
                 {"\u2019", 0}};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (MARKS[i].mark[0] == decimal_mark || !take_start(&rewrite->rest, MARKS[i].mark))
            continue;
        rewrite->traits |= MARKS[i].trait;
        do {
            if (copy_digits(rewrite) != 3)
                return false;
            if (first_digits < 3 || rewrite->plain[rewrite->length - 3] == '0')
                rewrite->traits |= NUMBER_UNEVEN;
        } while (take_start(&rewrite->rest, MARKS[i].mark));
        break;
    }
    return true;
}

static bool take_mantissa(Rewrite *rewrite, char decimal_mark) {
    bool starts_with_zero = rewrite->rest.length && rewrite->rest.bytes[0] == '0';
    size_t whole = copy_digits(rewrite);
    if (starts_with_zero && whole > 1)
        rewrite->traits |= NUMBER_CODE;
    if (!starts_with_zero && whole >= 1 && whole <= 2 && decimal_mark == '.')
        take_pairs(rewrite);
    if (!starts_with_zero && whole >= 1 && whole <= 3 && !take_groups(rewrite, whole, decimal_mark))
        return false;
    if (!take_start(&rewrite->rest, decimal_mark == ',' ? "," : "."))
        return whole > 0;
    rewrite->traits |= NUMBER_FRACTION | (decimal_mark == ',' ? NUMBER_COMMA : NUMBER_POINT);
    rewrite->plain[rewrite->length++] = '.';
    return copy_digits(rewrite) > 0;
}

static bool take_exponent(Rewrite *rewrite) {
    Text *rest = &rewrite->rest;
    if (rest->length == strlen("E+11") && text_compare(*rest, TEXT("E+11")) >= 0 &&
        text_compare(*rest, TEXT("E+99")) <= 0 && rewrite->length <= strlen("1.23457"))
        rewrite->traits |= NUMBER_SHORTENED;
    if (!take_start(rest, "e") && !take_start(rest, "E"))
        return false;
    rewrite->plain[rewrite->length++] = 'e';
    if (take_start(rest, "-"))
        rewrite->plain[rewrite->length++] = '-';
    else if (!take_start(rest, "+") && !(rewrite->traits & NUMBER_FRACTION))
        rewrite->traits |= NUMBER_CODE;
    size_t digits = copy_digits(rewrite);
    return digits >= 1 && digits <= 3 && rest->length == 0;
}

bool read_number(Text text, char decimal_mark, Number *out) {
    if (text.length == 0 || text.length > MOST_NUMBER_BYTES)
        return false;
    Rewrite rewrite = {.rest = text, .traits = NUMBER_RESPELLED};
    bool is_percentage = take_end(&rewrite.rest, "%");
    rewrite.rest = text_trim(rewrite.rest);
    take_currency(&rewrite);
    if ((rewrite.traits & NUMBER_UNITS) && text_is(rewrite.rest, "-")) /* an accounting format's zero */
        rewrite.rest = TEXT("0");
    take_sign(&rewrite);
    take_currency(&rewrite);
    if (!take_mantissa(&rewrite, decimal_mark))
        return false;
    bool has_exponent = rewrite.rest.length > 0;
    if (has_exponent && (is_percentage || !take_exponent(&rewrite)))
        return false;

    Text plain = {rewrite.plain, rewrite.length};
    bool is_whole = !has_exponent && !is_percentage && !(rewrite.traits & NUMBER_FRACTION);
    *out = (Number){.value.type = TYPE_INTEGER, .traits = rewrite.traits, .currency = rewrite.currency};
    out->traits |= is_percentage ? NUMBER_PERCENT : out->traits & NUMBER_UNITS ? 0 : NUMBER_BARE;
    if (is_whole && text_to_integer(plain, &out->value.integer))
        return true;
    if (is_whole)
        out->traits |= NUMBER_CODE;
    out->value.type = TYPE_DECIMAL;
    Decimal *decimal = &out->value.decimal;
    if (decimal_parse(plain, decimal) && (!has_exponent || decimal->scale <= MOST_EXACT_SCALE)) {
        decimal->scale += is_percentage ? 2 : 0;
        return decimal->scale <= DECIMAL_MAX_DIGITS;
    }
    return has_exponent && value_parse(plain, TYPE_FLOAT, &out->value);
}

bool read_boolean(Text text, bool *out) {
    *out = text.length == 4 && strncasecmp(text.bytes, "true", 4) == 0;
    return *out || (text.length == 5 && strncasecmp(text.bytes, "false", 5) == 0);
}
