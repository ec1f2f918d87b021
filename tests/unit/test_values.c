/* Decimals, dates and single values, at the edges that the tests against PostgreSQL cannot reach. */
#include "table/values/value.h"

#include <criterion/criterion.h>
#include <time.h>

TestSuite(values, .timeout = 60);

#define NINES "99999999999999999999999999999999999999"

static Decimal decimal(const char *digits) {
    Decimal value;
    cr_assert(decimal_parse(text_of(digits), &value), "%s", digits);
    return value;
}

static void expect_decimal(Decimal value, const char *digits) {
    char text[DECIMAL_TEXT_SIZE];
    cr_expect_eq(decimal_format(value, text), strlen(digits));
    cr_expect_str_eq(text, digits);
}

Test(values, text_is_read_and_written_back) {
    static const struct {
        Type type;
        const char *text;
        const char *written; /* NULL when it is refused */
    } CASES[] = {
        {TYPE_INTEGER, " -9223372036854775808 ", "-9223372036854775808"},
        {TYPE_INTEGER, "9223372036854775808"},
        {TYPE_INTEGER, "1.0"},
        {TYPE_DECIMAL, "-.750", "-0.750"},
        {TYPE_DECIMAL, "1.2005e+03", "1200.5"},
        {TYPE_DECIMAL, "12e3", "12000"},
        {TYPE_DECIMAL, "-0.0", "0.0"},
        {TYPE_DECIMAL, "000" NINES, NINES},
        {TYPE_DECIMAL, "-." NINES, "-0." NINES},
        {TYPE_DECIMAL, NINES "9"},
        {TYPE_DECIMAL, "1e38"},
        {TYPE_DECIMAL, "1e-39"},
        {TYPE_DECIMAL, "1e"},
        {TYPE_DECIMAL, "."},
        {TYPE_DECIMAL, "1.2.3"},
        {TYPE_FLOAT, "1e23", "9.999999999999999e+22"},
        {TYPE_FLOAT, "0.0001", "0.0001"},
        {TYPE_FLOAT, "-inf", "-Infinity"},
        {TYPE_FLOAT, "1e309"},
        {TYPE_FLOAT, ""},
        {TYPE_BOOLEAN, "OF", "false"},
        {TYPE_BOOLEAN, "o"},
        {TYPE_DATE, "2024/3/4", "2024-03-04"},
        {TYPE_DATE, "20240229", "2024-02-29"},
        {TYPE_DATE, "2024-03-04T23:00:00-05:00", "2024-03-04"},
        {TYPE_DATE, "2023-02-29"},
        {TYPE_DATE, "0000-01-01"},
        {TYPE_DATE, "03/04/2024"},
        {TYPE_TIMESTAMP, "2024-03-04T23:00:00.250-05:30", "2024-03-05 04:30:00.25"},
        {TYPE_TIMESTAMP, "1999-12-31 23:59:59.9999996Z", "2000-01-01 00:00:00"},
        {TYPE_TIMESTAMP, "2024-03-04 9:05", "2024-03-04 09:05:00"},
        {TYPE_TIMESTAMP, "2024-03-04 24:00:01"},
        {TYPE_TIMESTAMP, "9999-12-31 24:00:00"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Value value;
        char scratch[VALUE_TEXT_SIZE];
        bool is_read = value_parse(text_of(CASES[i].text), CASES[i].type, &value);
        cr_assert_eq(is_read, CASES[i].written != NULL, "%s", CASES[i].text);
        cr_expect(!is_read || text_is(value_format(value, scratch), CASES[i].written), "%s", CASES[i].text);
    }
}

Test(values, every_day_agrees_with_the_c_library) {
    int64_t first, last, back;
    cr_assert(date_parse(TEXT("0001-01-01"), &first) && date_parse(TEXT("9999-12-31"), &last));
    cr_expect(date_in_range(first) && date_in_range(last) && !date_in_range(first - 1) &&
              !date_in_range(last + 1));
    int64_t days = first;
    for (; days <= last; days++) {
        time_t seconds = (days + 10957) * 86400;
        struct tm fields;
        gmtime_r(&seconds, &fields);
        CivilDate civil = date_to_civil(days);
        if (civil.year != fields.tm_year + 1900 || civil.month != fields.tm_mon + 1 ||
            civil.day != fields.tm_mday || !date_from_civil(civil, &back) || back != days)
            break;
    }
    cr_expect_eq(days, last + 1, "day %ld differs", days);
}

Test(values, a_whole_part_past_38_digits_is_an_overflow) {
    Decimal result;
    cr_expect_not(decimal_add(decimal(NINES), decimal("0.5"), &result));
    cr_expect_not(decimal_subtract(decimal("-" NINES), decimal("1"), &result));
    cr_expect_not(decimal_multiply(decimal("1e19"), decimal("1e19"), &result));
    cr_expect_not(decimal_multiply(decimal(NINES), decimal(NINES), &result));
    cr_expect_not(decimal_divide(decimal(NINES), decimal("0.1"), &result));
    cr_expect_not(decimal_divide(decimal("1"), decimal("1e-38"), &result));
    cr_expect_not(decimal_round(decimal(NINES), -1, ROUND_HALF_AWAY, &result));
    cr_assert(decimal_add(decimal(NINES), decimal("0.4"), &result));
    expect_decimal(result, NINES);
}

Test(values, a_rounded_product_has_no_trailing_zeros) {
    Decimal result;
    cr_assert(decimal_multiply_rounded(decimal("2.50"), decimal("4.00"), 18, &result));
    expect_decimal(result, "10");
    cr_assert(decimal_multiply_rounded(decimal("-0.333333333333333333"), decimal("0.5"), 18, &result));
    expect_decimal(result, "-0.166666666666666667");
    expect_decimal(decimal_normalize(decimal("1200.0000000000000000000000000000000000")), "1200");
}

Test(values, json_keeps_digits_and_quotes_what_is_no_json_number) {
    static const struct {
        Type type;
        const char *text;
    } CASES[] = {{TYPE_DECIMAL, "1.10"},    {TYPE_FLOAT, "1e20"},
                 {TYPE_FLOAT, "nan"},       {TYPE_BOOLEAN, "yes"},
                 {TYPE_DATE, "2024-03-04"}, {TYPE_TIMESTAMP, "2024-03-04 09:30:00.5"}};
    Arena arena = arena_make(NULL);
    Buffer direct = buffer_make(&arena), built = buffer_make(&arena);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Value value;
        cr_assert(value_parse(text_of(CASES[i].text), CASES[i].type, &value));
        value_write_json(&direct, value);
        json_t *json = value_to_json(value);
        json_write(&built, json);
        json_decref(json);
        buffer_add_byte(&direct, ' ');
        buffer_add_byte(&built, ' ');
    }
    cr_expect_str_eq(buffer_string(&direct),
                     "1.10 1e+20 \"NaN\" true \"2024-03-04\" \"2024-03-04T09:30:00.5Z\" ");
    cr_expect_str_eq(buffer_string(&built), buffer_string(&direct));
    arena_free(&arena);
}
