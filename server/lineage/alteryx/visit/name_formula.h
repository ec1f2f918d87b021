/* Works out the formulas that Dynamic Select and Dynamic Rename apply to a field's name, place and type. */
#pragma once

#include "lineage/anchor.h"

typedef struct {
    const char *string; /* NULL for a number, which is also how truth is told */
    int64_t number;
} FormulaValue;

/* False when the formula uses anything that is not known here, such as a field's description. */
bool name_formula_run(const char *formula, const Anchor *anchor, size_t position, FormulaValue *out);
