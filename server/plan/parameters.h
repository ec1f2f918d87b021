/* A spec's `params`: typed values that are given with each job.
 *
 * A value never becomes part of any text. An expression reads it as a constant, `param.NAME`, and an option
 * that is written {"param": "NAME"} is replaced whole. The value that a job was given is kept in its spec, as
 * `value` beside the `type`. */
#pragma once

#include "expr/expr.h"
#include "steps/core/option.h"

#define PARAMETER_PREFIX "param."

typedef struct {
    const json_t *spec;
    const Parameter *list; /* for expressions. One that has neither a value nor a default is null */
} Parameters;

/* Gives a parameter its value, from the query parameter or form field `field`, which has the prefix. */
MUST_USE bool parameters_assign(json_t *spec, const char *field, Text text, Error *error);

/* Fails unless each parameter has a value or a default. */
MUST_USE bool parameters_check_given(const json_t *spec, Error *error);

/* Fails if any has a value, which would keep a saved spec's jobs from giving their own. */
MUST_USE bool parameters_check_open(const json_t *spec, Error *error);

/* Checks the declarations. `out` borrows from `spec`. */
MUST_USE bool parameters_read(const json_t *spec, Arena *arena, Parameters *out, Error *error);

/* Replaces each {"param": "NAME"} among the options in `object`, which are not checked yet. A parameter with
 * no value gets a made-up one, so that a spec can be checked when it is saved. */
MUST_USE bool parameters_fill(const Parameters *parameters, const Option *options, json_t *object,
                              const char *pointer, Error *error);
