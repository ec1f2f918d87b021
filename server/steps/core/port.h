/* Declaring a port's columns in `bind`, and filling them in `run`. */
#pragma once

#include "steps/core/run.h"

/* Adds a column that the step makes, with a schema from expr_schema, stack_schema or the like. Fails on a
 * repeated name or too many columns. `name` is borrowed. */
MUST_USE bool port_declare(StepBinder *binder, BoundPort *port, const char *name, Column schema,
                           const char *action, Error *error);

/* The same for new values, which have nothing of a file's text. */
MUST_USE static inline bool port_add(StepBinder *binder, BoundPort *port, const char *name, Type type,
                                     const char *action, Error *error) {
    return port_declare(binder, port, name, (Column){.type = type}, action, error);
}

/* Adds an input's column, unchanged but for its name (NULL keeps that too). */
MUST_USE bool port_pass(StepBinder *binder, BoundPort *port, InputColumn from, const char *name,
                        Error *error);

/* Adds all columns of an input, and takes over its name and catalog. */
MUST_USE bool port_pass_all(StepBinder *binder, BoundPort *port, size_t input, Error *error);

/* `name`, with `prefix` before it as often as it takes to be new in the port, whatever the letter case. */
const char *port_free_name(StepBinder *binder, const BoundPort *port, const char *name, const char *prefix,
                           Error *error);

/* The derivation of the column that was added last. */
static inline Derivation *port_last(BoundPort *port) {
    return &port->derivations[port->schema.column_count - 1];
}

/* Sets the port's row count, and fills the columns passed from `input` with these rows of it (NULL: all,
 * in order; NO_ROW: nulls). The first input to be filled gives the rows' origins. Borrows `rows`. */
MUST_USE bool port_fill(StepRun *run, Port *port, size_t input, const uint32_t *rows, size_t count,
                        Error *error);
