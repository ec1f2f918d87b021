/* Functions and operators. Each signature is one row of the table in functions.c. */
#pragma once

#include "expr/kernels/batch.h"

/* A function at work on one row. */
typedef struct {
    Evaluation *evaluation;
    const Node *node;
    const Value *arguments;
    size_t count;
    Value result; /* starts as zero or empty text, not null */
    Error *error;
} ScalarCall;

typedef bool Scalar(ScalarCall *call);

/* Checks a bound call's constant arguments, and may leave what it made of them in `prepared`. */
typedef bool Preparer(Node *node, Arena *arena, Error *error);

typedef enum {
    TAKES_LISTED,  /* the types in `parameters` */
    TAKES_PRINTED, /* anything, as text; concat prints booleans in its own way */
    TAKES_ALIKE,   /* any one type, which is also the result's */
} Takes;

#define ANY_NUMBER SIZE_MAX

struct Function {
    const char *name; /* the rows of one name follow each other */
    size_t least;
    size_t most;
    Type parameters[4];
    Type result;
    Scalar *scalar;
    Preparer *prepare;
    Kernel *kernel; /* in place of `scalar`, where a loop of its own pays */
    Takes takes;
    bool sees_nulls;  /* else a null argument gives null */
    bool only_tidies; /* a number or a date in its first argument is still there in the result */
};

/* The first row of that name, in any letter case; then its next. NULL when there is none. */
const Function *function_find(Text name);
const Function *function_next(const Function *function);

/* It is written name(…), rather than as an operator or with a keyword. */
bool function_has_plain_name(const Function *function);

/* Whether any row of its name takes that many arguments. */
bool function_takes(const Function *function, size_t count);

void function_offer_names(Nearest *nearest);

enum { FUNCTION_USAGE_SIZE = 400 };

/* A sentence that lists the signatures of its name. */
const char *function_usage(const Function *function, char out[FUNCTION_USAGE_SIZE]);

/* arithmetic.c */
Kernel add_integers, subtract_integers, multiply_integers, divide_integers, remainder_of_integers;
Kernel add_decimals, subtract_decimals, multiply_decimals, divide_decimals, remainder_of_decimals;
Kernel add_reals, subtract_reals, multiply_reals, divide_reals;
Kernel add_days, subtract_days;

/* numbers.c */
Scalar call_plus, call_minus, call_abs, call_round, call_floor, call_ceil, call_trunc, call_fit_decimal;
Scalar call_power_of_reals, call_power_of_decimals, call_greatest, call_least;

/* strings.c */
Scalar call_lower, call_upper, call_trim, call_ltrim, call_rtrim, call_length, call_left, call_right;
Scalar call_substr, call_strpos, call_replace, call_split_part, call_starts_with, call_lpad, call_rpad;
Scalar call_concat, call_concat_ws;
MUST_USE bool append_lower_case(Evaluation *evaluation, Text *out, Text text);

/* like.c */
Scalar call_like, call_ilike, call_escape;
Preparer prepare_like;

/* regex.c */
Scalar call_matches, call_regexp_replace;
Preparer prepare_regex;

/* calendar.c */
Scalar call_current_date, call_extract, call_date_trunc, call_add_interval;
Preparer prepare_unit;

typedef struct {
    int64_t months;
    int64_t microseconds;
} Interval;

/* Whole numbers, each with its unit: "1 year 6 months". */
bool interval_parse(Text text, Interval *out);

/* Sets `overflow` for a result that its type cannot hold. Returns false. */
bool refuse_result(Type type, Error *error);
