/* The arithmetic operators: one small function for a pair of values, and one loop stamped out around it. */
#include "expr/functions/function.h"

#include <math.h>

bool refuse_result(Type type, Error *error) {
    static const char *const HINTS[TYPE_COUNT] = {
        [TYPE_INTEGER] = "An integer holds 18 digits. Cast an operand with ::decimal for 38.",
        [TYPE_DECIMAL] = "A decimal holds 38 digits. Cast an operand with ::float for more, less exactly.",
        [TYPE_FLOAT] = "A float's size is between 1e-324 and 1e308.",
        [TYPE_DATE] = "Years run from 1 to 9999.",
        [TYPE_TIMESTAMP] = "Years run from 1 to 9999.",
    };
    error_set(error, ERROR_OVERFLOW, "%s out of range", TYPE_NAMES[type]);
    error_hint(error, "%s", HINTS[type]);
    return false;
}

static bool refuse_row(Evaluation *evaluation, const Node *node, Batch batch, size_t i, ErrorCode code) {
    if (code == ERROR_OVERFLOW) {
        refuse_result(node->type, evaluation->error);
    } else {
        error_set(evaluation->error, code, "division by zero");
        error_hint(evaluation->error, "Divide by nullif(divisor, 0) to get null for such rows.");
    }
    return blame_row(evaluation, node, batch, i);
}

#define KERNEL(name, operands, results, operation)                                                        \
    bool name(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {                       \
        Vector pair[2];                                                                                   \
        if (!evaluate_pair(evaluation, node, batch, pair, out))                                           \
            return false;                                                                                 \
        const Vector a = pair[0], b = pair[1], into = *out;                                               \
        for (size_t i = 0; i < batch.count; i++) {                                                        \
            if (into.nulls && into.nulls[i])                                                              \
                continue;                                                                                 \
            ErrorCode code = operation(a.operands[i & a.mask], b.operands[i & b.mask], &into.results[i]); \
            if (code)                                                                                     \
                return refuse_row(evaluation, node, batch, i, code);                                      \
        }                                                                                                 \
        return true;                                                                                      \
    }

static inline ErrorCode overflow_if(bool overflows) {
    return overflows ? ERROR_OVERFLOW : ERROR_NONE;
}

static inline ErrorCode integer_sum(int64_t a, int64_t b, int64_t *out) {
    return overflow_if(__builtin_add_overflow(a, b, out));
}

static inline ErrorCode integer_difference(int64_t a, int64_t b, int64_t *out) {
    return overflow_if(__builtin_sub_overflow(a, b, out));
}

static inline ErrorCode integer_product(int64_t a, int64_t b, int64_t *out) {
    return overflow_if(__builtin_mul_overflow(a, b, out));
}

static inline ErrorCode integer_rest(int64_t a, int64_t b, int64_t *out) {
    if (!b)
        return ERROR_DIVISION_BY_ZERO;
    *out = b == -1 ? 0 : a % b; /* the processor traps on INT64_MIN % -1 */
    return ERROR_NONE;
}

static inline ErrorCode later_date(int64_t a, int64_t b, int64_t *out) {
    return overflow_if(integer_sum(a, b, out) || !date_in_range(*out));
}

static inline ErrorCode earlier_date(int64_t a, int64_t b, int64_t *out) {
    return overflow_if(integer_difference(a, b, out) || !date_in_range(*out));
}

static inline ErrorCode decimal_sum(Decimal a, Decimal b, Decimal *out) {
    return overflow_if(!decimal_add(a, b, out));
}

static inline ErrorCode decimal_difference(Decimal a, Decimal b, Decimal *out) {
    return overflow_if(!decimal_subtract(a, b, out));
}

static inline ErrorCode decimal_product(Decimal a, Decimal b, Decimal *out) {
    return overflow_if(!decimal_multiply(a, b, out));
}

static inline ErrorCode decimal_quotient(Decimal a, Decimal b, Decimal *out) {
    return b.units ? overflow_if(!decimal_divide(a, b, out)) : ERROR_DIVISION_BY_ZERO;
}

static inline ErrorCode decimal_rest(Decimal a, Decimal b, Decimal *out) {
    return b.units ? overflow_if(!decimal_remainder(a, b, out)) : ERROR_DIVISION_BY_ZERO;
}

static inline ErrorCode integer_quotient(int64_t a, int64_t b, Decimal *out) {
    return decimal_quotient(decimal_from_integer(a), decimal_from_integer(b), out);
}

/* As in PostgreSQL, an infinity or a zero is an error only where the operands do not account for it. */
static inline ErrorCode real_sum(double a, double b, double *out) {
    *out = a + b;
    return overflow_if(isinf(*out) && !isinf(a) && !isinf(b));
}

static inline ErrorCode real_difference(double a, double b, double *out) {
    return real_sum(a, -b, out);
}

static inline ErrorCode real_product(double a, double b, double *out) {
    *out = a * b;
    return overflow_if((isinf(*out) && !isinf(a) && !isinf(b)) || (*out == 0 && a != 0 && b != 0));
}

static inline ErrorCode real_quotient(double a, double b, double *out) {
    if (b == 0 && !isnan(a))
        return ERROR_DIVISION_BY_ZERO;
    *out = a / b;
    return overflow_if((isinf(*out) && !isinf(a)) || (*out == 0 && a != 0 && !isinf(b)));
}

KERNEL(add_integers, integers, integers, integer_sum)
KERNEL(subtract_integers, integers, integers, integer_difference)
KERNEL(multiply_integers, integers, integers, integer_product)
KERNEL(divide_integers, integers, decimals, integer_quotient)
KERNEL(remainder_of_integers, integers, integers, integer_rest)
KERNEL(add_days, integers, integers, later_date)
KERNEL(subtract_days, integers, integers, earlier_date)
KERNEL(add_decimals, decimals, decimals, decimal_sum)
KERNEL(subtract_decimals, decimals, decimals, decimal_difference)
KERNEL(multiply_decimals, decimals, decimals, decimal_product)
KERNEL(divide_decimals, decimals, decimals, decimal_quotient)
KERNEL(remainder_of_decimals, decimals, decimals, decimal_rest)
KERNEL(add_reals, reals, reals, real_sum)
KERNEL(subtract_reals, reals, reals, real_difference)
KERNEL(multiply_reals, reals, reals, real_product)
KERNEL(divide_reals, reals, reals, real_quotient)
