/* Trino's errors as Espalier's. */
#pragma once

#include "base/error.h"

/* `fault` is the `error` of a reply. A message that reads "CODE: detail", as the compiler passes to Trino's
 * function `fail`, gives just that code and detail. */
void trino_explain_fault(const json_t *fault, const char *connection, Error *error);
