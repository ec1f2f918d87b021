/* Floats as text, the way PostgreSQL reads and writes double precision. */
#pragma once

#include "table/values/decimal.h"

/* The fewest digits that read back as `value`: "0.1", "1e+20", "NaN", "-Infinity". */
size_t real_format(double value, char out[DECIMAL_TEXT_SIZE]);

/* False for what is no number, or is too large or too small for a double. */
bool real_parse(Text text, double *out);
