/* Binding a step: from its complete options and its inputs' schemas to the schemas of its ports. A schema is
 * a Table with no rows and no values. */
#pragma once

#include "expr/expr.h"
#include "steps/core/step.h"

/* A column of one of the step's inputs. */
typedef struct {
    size_t input; /* NO_COLUMN for the step's own source */
    size_t column;
} InputColumn;

typedef struct {
    InputColumn *items;
    size_t count;
    size_t capacity;
} InputColumns;

/* What a column of a port comes from. */
typedef struct {
    const char *action;      /* "read", "computed", "aggregated"…; NULL for one that is passed on */
    InputColumns origins;    /* supply its value */
    InputColumns influences; /* decide its value without supplying it */
} Derivation;

typedef struct {
    Table schema;
    Derivation *derivations; /* one for each column */
    size_t capacity;
    InputColumns influences; /* decide which rows arrive, and in what order */
} BoundPort;

typedef struct {
    const BoundStep *step;
    const Table *schema;
} BoundInput;

/* Which incoming columns a step lets through. */
typedef enum { PASSES_ALL, PASSES_ALL_EXCEPT, PASSES_LISTED } Passes;

/* What a step with no inputs reads. Names that do not apply are NULL. */
typedef struct {
    Table schema;                   /* all of its columns, kept or not */
    const struct ColumnFlaw *flaws; /* a file's, by column */
    const char *file;
    const char *sheet;
    const char *connection;
    const char *table;
    const char *job;
    const char *output;
} StepSource;

struct BoundStep {
    const Step *step;
    const json_t *spec; /* its complete options */
    const BoundInput *inputs;
    const StepSource *source; /* NULL for a step with inputs */
    const BoundPort *ports;
    Passes passes;
    const void *details; /* its kind's own: bound expressions, and the numbers of columns */
};

/* What `bind` works with. It sets the last three members, and all become those of the BoundStep. */
struct StepBinder {
    Task *task;
    Arena *arena;
    Error misses; /* unknown columns so far: see bind_column */
    const Step *step;
    const json_t *spec;
    const BoundInput *inputs;
    const StepSource *source;

    BoundPort *ports;
    Passes passes;
    const void *details;
};

/* What binding needs beside the step itself. */
typedef struct {
    const json_t *spec; /* the step's options, with none left to guess */
    const StepSource *source;
    const BoundStep *const *earlier; /* by index; those that the step reads must be set */
    const Table *const *tables;      /* NULL, or by input what to bind to in place of its schema */
} StepFacts;

MUST_USE const BoundStep *step_bind(const Step *step, StepFacts facts, Task *task, Arena *arena,
                                    Error *error);

/* The columns, name and catalog of `table`, without its rows. */
MUST_USE bool schema_of(Arena *arena, const Table *table, Table *out, Error *error);

/* ---- Finding what the options name ---- */

/* Finds a column of an input. A miss gives NO_COLUMN and is noted, so that one error can list them all:
 * look everything up, then call bind_found_all. */
size_t bind_column(StepBinder *binder, size_t input, const char *name, const char *option);

/* The same for the column that `option` names; NO_COLUMN and no miss when the option is absent. */
size_t bind_option_column(StepBinder *binder, size_t input, const char *option);

/* The columns of the first input that a list option names, without repeats. */
MUST_USE bool bind_column_list(StepBinder *binder, const char *option, InputColumns *out, Error *error);

/* Parses and binds `source` (NULL gives NULL). Unknown columns are noted as misses, and give NULL too. */
MUST_USE bool bind_expression(StepBinder *binder, const char *source, const char *option, const Scope *scope,
                              const Expr **out, Error *error);

/* The same for the expression in `option`, which must be boolean. */
MUST_USE bool bind_condition(StepBinder *binder, const char *option, const Scope *scope, const Expr **out,
                             Error *error);

/* Refuses an expression (or NULL) from bind_expression that is not boolean. */
MUST_USE bool bind_expect_boolean(const StepBinder *binder, const Expr *expr, const char *option,
                                  Error *error);

MUST_USE bool bind_found_all(StepBinder *binder, Error *error);

/* Fails if an option that `resolve` would have guessed is absent, as when a plan is bound without rows. */
MUST_USE bool bind_require(const StepBinder *binder, const char *option, Error *error);

/* ---- Saying where values come from ---- */

static inline bool columns_include(const InputColumns *list, InputColumn column) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].input == column.input && list->items[i].column == column.column)
            return true;
    return false;
}

/* Adds to a list of origins or influences. NO_COLUMN, a NULL `expr` and repeats add nothing. */
MUST_USE bool trace_column(StepBinder *binder, InputColumns *list, InputColumn column, Error *error);

/* `inputs` has the input behind each side of the expression's scope; NO_COLUMN for a side that is none. */
MUST_USE bool trace_expression(StepBinder *binder, InputColumns *list, const Expr *expr, const size_t *inputs,
                               Error *error);

/* Adds their names, with commas between. */
void describe_columns(const BoundStep *bound, const InputColumns *columns, Buffer *out);
