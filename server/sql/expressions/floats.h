/* PostgreSQL's floats in Trino, whose own follow Java. */
#pragma once

#include "sql/core/relation.h"

const char *float_print(Sql *sql, const char *value);

/* Halves go to the even neighbour. */
const char *float_round(Sql *sql, const char *value);

/* By its first 15 digits. */
SqlValue float_to_decimal(Sql *sql, const char *value);

/* The same, and then rounded. */
SqlValue float_round_to_places(Sql *sql, const char *value, int64_t places);

/* `sign` is +, -, *, / or ^. An infinity or a zero that the operands do not account for is an error. */
const char *float_combine(Sql *sql, const char *left, char sign, const char *right);
