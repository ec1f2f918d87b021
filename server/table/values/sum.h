#pragma once

#include "table/values/value.h"

#include <math.h>

/* Adds two numbers of one type, neither null. False if the sum is out of that type's range. */
static inline bool value_add(Value *sum, Value value) {
    if (sum->type == TYPE_INTEGER)
        return !__builtin_add_overflow(sum->integer, value.integer, &sum->integer);
    if (sum->type == TYPE_DECIMAL)
        return decimal_add(sum->decimal, value.decimal, &sum->decimal);
    bool were_finite = isfinite(sum->real) && isfinite(value.real);
    sum->real += value.real;
    return isfinite(sum->real) || !were_finite;
}
