/* Declaring a port's columns in `bind`, and filling them in `run`. */
#pragma once

#include "steps/core/step.h"

/* Adds a column that the step makes. Fails on a repeated name or too many columns. `name` is borrowed. */
MUST_USE bool port_add(Step *step, Port *port, const char *name, Type type, const char *action, Error *error);

/* Adds an input's column, unchanged but for its name (NULL keeps that too). */
MUST_USE bool port_pass(Step *step, Port *port, InputColumn from, const char *name, Error *error);

/* Adds all columns of an input, and takes over its name and catalog. */
MUST_USE bool port_pass_all(Step *step, Port *port, size_t input, Error *error);

/* `name`, with `prefix` before it as often as it takes to be new in the port, whatever the letter case. */
const char *port_free_name(Step *step, const Port *port, const char *name, const char *prefix, Error *error);

/* The derivation of the column that was added last. */
static inline Derivation *port_last(Port *port) {
    return &port->derivations[port->rows.table.column_count - 1];
}

/* Adds to a list of origins or influences. NO_COLUMN, a NULL `expr` and repeats add nothing. */
MUST_USE bool trace_column(Step *step, InputColumns *list, InputColumn column, Error *error);

/* `inputs` has the input behind each side of the expression's scope; NO_COLUMN for a side that is none. */
MUST_USE bool trace_expression(Step *step, InputColumns *list, const Expr *expr, const size_t *inputs,
                               Error *error);

/* Sets the port's row count, and fills the columns passed from `input` with these rows of it (NULL: all,
 * in order; NO_ROW: nulls). The first input to be filled gives the rows' origins. Borrows `rows`. */
MUST_USE bool port_fill(Step *step, Port *port, size_t input, const uint32_t *rows, size_t count,
                        Error *error);
