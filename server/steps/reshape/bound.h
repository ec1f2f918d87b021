/* The details of these steps once they are bound. */
#pragma once

#include "steps/aggregate/aggregate.h"

typedef struct {
    size_t index; /* in the option `columns` */
    const char *name;
    size_t source;     /* the input's column that it just takes, or NO_COLUMN */
    const Expr *value; /* else what it computes */
    bool has_type;
    Type type;
} Entry;

typedef struct {
    Entry *entries; /* the first columns of the port */
    size_t count;
    bool *is_used; /* by input column: it is not one of the others */
} Select;

typedef struct {
    size_t column;
    Text separator;
} Split;

typedef struct {
    InputColumns kept;
    InputColumns turned;
    bool keeps_nulls;
} Unpivot;

typedef struct {
    InputColumns by;
    Measures measures;
} Summary;
