/* Trino's errors as Espalier's. */
#pragma once

#include "base/error.h"

/* How a message for Trino's function `fail` starts: an error's code and its hint. The detail follows. */
#define TRINO_OWN_FAULT "%s | %s | "

/* `fault` is the `error` of a reply. */
void trino_explain_fault(const json_t *fault, const char *connection, Error *error);
