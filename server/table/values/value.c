/* Single values: to and from text, casts, order and JSON. */
#include "table/values/value.h"

#include "table/values/real.h"

#include <math.h>
#include <strings.h>

const char *const TYPE_NAMES[] = {"text",    "integer", "decimal",   "float",
                                  "boolean", "date",    "timestamp", NULL};

bool type_from_name(const char *name, Type *out) {
    for (Type type = 0; name && type < TYPE_COUNT; type++) {
        if (strcmp(name, TYPE_NAMES[type]) == 0) {
            *out = type;
            return true;
        }
    }
    return false;
}

static bool type_is_moment(Type type) {
    return type == TYPE_DATE || type == TYPE_TIMESTAMP;
}

Type type_widen(Type a, Type b) {
    if (a == b || (type_is_number(a) && type_is_number(b)) || (type_is_moment(a) && type_is_moment(b)))
        return a > b ? a : b;
    return TYPE_TEXT;
}

bool type_can_cast(Type from, Type to) {
    return from == TYPE_TEXT || to == TYPE_TEXT || type_widen(from, to) != TYPE_TEXT ||
           (from == TYPE_INTEGER && to == TYPE_BOOLEAN) || (from == TYPE_BOOLEAN && to == TYPE_INTEGER);
}

Text value_format(Value value, char scratch[VALUE_TEXT_SIZE]) {
    if (value.is_null)
        return TEXT("");
    switch (value.type) {
    case TYPE_INTEGER:
        return (Text){scratch, integer_format(value.integer, scratch)};
    case TYPE_DECIMAL:
        return (Text){scratch, decimal_format(value.decimal, scratch)};
    case TYPE_FLOAT:
        return (Text){scratch, real_format(value.real, scratch)};
    case TYPE_BOOLEAN:
        return value.integer ? TEXT("true") : TEXT("false");
    case TYPE_DATE:
        return (Text){scratch, date_format(value.integer, scratch)};
    case TYPE_TIMESTAMP:
        return (Text){scratch, timestamp_format(value.integer, scratch)};
    default:
        return value.text;
    }
}

static bool parse_boolean(Text text, int64_t *out) {
    /* Any start of a word that tells it from the others will do. */
    static const struct {
        const char *word;
        size_t shortest;
        bool value;
    } WORDS[] = {{"true", 1, true},   {"yes", 1, true}, {"on", 2, true},   {"1", 1, true},
                 {"false", 1, false}, {"no", 1, false}, {"off", 2, false}, {"0", 1, false}};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text.length >= WORDS[i].shortest && text.length <= strlen(WORDS[i].word) &&
            strncasecmp(text.bytes, WORDS[i].word, text.length) == 0) {
            *out = WORDS[i].value;
            return true;
        }
    }
    return false;
}

bool value_parse(Text text, Type type, Value *out) {
    *out = (Value){.type = type};
    int64_t unused;
    switch (type) {
    case TYPE_INTEGER:
        return text_to_integer(text_trim(text), &out->integer);
    case TYPE_DECIMAL:
        return decimal_parse(text_trim(text), &out->decimal);
    case TYPE_FLOAT:
        return real_parse(text_trim(text), &out->real);
    case TYPE_BOOLEAN:
        return parse_boolean(text_trim(text), &out->integer);
    case TYPE_DATE:
        return datetime_parse_loosely(text_trim(text), &out->integer, &unused);
    case TYPE_TIMESTAMP:
        return datetime_parse_loosely(text_trim(text), &unused, &out->integer);
    default:
        out->text = text;
        return true;
    }
}

static size_t skip_digits(Text text, size_t at) {
    while (at < text.length && text.bytes[at] >= '0' && text.bytes[at] <= '9')
        at++;
    return at;
}

static size_t skip_one_of(Text text, size_t at, char first, char second) {
    return at + (at < text.length && (text.bytes[at] == first || text.bytes[at] == second));
}

/* Whether only its size can keep `text` from being a number of this type. */
static bool is_written_as(Text text, Type type) {
    size_t start = skip_one_of(text, 0, '+', '-'), end = skip_digits(text, start);
    if (type == TYPE_INTEGER)
        return end > start && end == text.length;
    size_t fraction = skip_one_of(text, end, '.', '.'), last = skip_digits(text, fraction);
    if (end == start && last == fraction)
        return false;
    size_t mark = skip_one_of(text, last, 'e', 'E'), exponent = skip_one_of(text, mark, '+', '-');
    return last == text.length ||
           (mark > last && exponent < text.length && skip_digits(text, exponent) == text.length);
}

static bool refuse_range(Value value, Type type, Error *error) {
    char scratch[VALUE_TEXT_SIZE];
    Text text = value_format(value, scratch);
    error_set(error, ERROR_OVERFLOW, "%.*s is out of range for type %s", TEXT_ARG(text), TYPE_NAMES[type]);
    if (type != TYPE_FLOAT)
        error_hint(error, "An integer holds 18 digits and a decimal 38. A float holds more, less exactly.");
    return false;
}

static bool refuse_text(Value value, Type type, Error *error) {
    static const char *const HINTS[TYPE_COUNT] = {
        [TYPE_INTEGER] = "An integer is digits with an optional sign. A number with a fraction is a decimal.",
        [TYPE_DECIMAL] = "Write numbers as in -1234.50, without thousands separators or units.",
        [TYPE_FLOAT] = "Write numbers as in -1234.50 or 1.2e-3, without thousands separators or units.",
        [TYPE_BOOLEAN] = "A boolean is true or false, yes or no, on or off, 1 or 0.",
        [TYPE_DATE] = "Write dates as in 2024-03-31.",
        [TYPE_TIMESTAMP] = "Write timestamps as in 2024-03-31 09:30:00.",
    };
    if (type_is_number(type) && is_written_as(text_trim(value.text), type))
        return refuse_range(value, type, error);
    error_set(error, ERROR_INVALID_VALUE, "\"%.*s\" is not a valid %s", TEXT_ARG(value.text),
              TYPE_NAMES[type]);
    error_hint(error, "%s", HINTS[type]);
    return false;
}

static bool real_to_integer(double real, int64_t *out) {
    real = rint(real);
    if (!(real >= -0x1p63 && real < 0x1p63))
        return false;
    *out = (int64_t)real;
    return true;
}

/* Between two types that differ, have a cast and are not text. False when the value is out of range. */
static bool convert(Value value, Value *out) {
    switch (out->type) {
    case TYPE_INTEGER:
        if (value.type == TYPE_DECIMAL)
            return decimal_to_integer(value.decimal, &out->integer);
        if (value.type == TYPE_FLOAT)
            return real_to_integer(value.real, &out->integer);
        out->integer = value.integer;
        return true;
    case TYPE_DECIMAL:
        if (value.type == TYPE_FLOAT)
            return decimal_from_double(value.real, &out->decimal);
        out->decimal = decimal_from_integer(value.integer);
        return true;
    case TYPE_FLOAT:
        out->real = value.type == TYPE_DECIMAL ? decimal_to_double(value.decimal) : (double)value.integer;
        return true;
    case TYPE_BOOLEAN:
        out->integer = value.integer != 0;
        return true;
    case TYPE_DATE:
        out->integer = timestamp_date(value.integer);
        return true;
    default:
        out->integer = value.integer * MICROSECONDS_PER_DAY;
        return true;
    }
}

bool value_cast(Value value, Type type, Value *out, Error *error) {
    if (value.is_null || value.type == type) {
        *out = value;
        out->type = type;
        return true;
    }
    if (value.type == TYPE_TEXT && type == TYPE_DECIMAL) {
        *out = (Value){.type = type};
        return decimal_parse_rounded(text_trim(value.text), &out->decimal) || refuse_text(value, type, error);
    }
    if (value.type == TYPE_TEXT)
        return value_parse(value.text, type, out) || refuse_text(value, type, error);
    if (type == TYPE_TEXT || !type_can_cast(value.type, type))
        return FAIL(error, ERROR_TYPE_MISMATCH, "cannot cast %s to %s", TYPE_NAMES[value.type],
                    TYPE_NAMES[type]);
    *out = (Value){.type = type};
    return convert(value, out) || refuse_range(value, type, error);
}

int value_compare(Value a, Value b) {
    switch (a.type) {
    case TYPE_TEXT:
        return text_compare(a.text, b.text);
    case TYPE_DECIMAL:
        return decimal_compare(a.decimal, b.decimal);
    case TYPE_FLOAT:
        if (isnan(a.real) || isnan(b.real))
            return !isnan(b.real) - !isnan(a.real);
        return (a.real > b.real) - (a.real < b.real);
    default:
        return (a.integer > b.integer) - (a.integer < b.integer);
    }
}

static bool is_json_string(Value value) {
    return value.type == TYPE_TEXT || type_is_moment(value.type) ||
           (value.type == TYPE_FLOAT && !isfinite(value.real));
}

static Text format_for_json(Value value, char scratch[VALUE_TEXT_SIZE]) {
    Text text = value_format(value, scratch);
    if (value.type == TYPE_TIMESTAMP) {
        scratch[sizeof "2024-03-04" - 1] = 'T';
        scratch[text.length++] = 'Z';
    }
    return text;
}

json_t *value_to_json(Value value) {
    if (value.is_null)
        return json_null();
    if (value.type == TYPE_INTEGER)
        return json_integer(value.integer);
    if (value.type == TYPE_BOOLEAN)
        return json_boolean(value.integer);
    char scratch[VALUE_TEXT_SIZE];
    Text text = format_for_json(value, scratch);
    return is_json_string(value) ? json_from_text(text) : json_exact(text);
}

void value_write_json(Buffer *out, Value value) {
    char scratch[VALUE_TEXT_SIZE];
    if (value.is_null)
        buffer_add(out, TEXT("null"));
    else if (is_json_string(value))
        json_write_string(out, format_for_json(value, scratch));
    else
        buffer_add(out, value_format(value, scratch));
}
