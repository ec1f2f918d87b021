/* Getting a `read`'s table from its source. */
#pragma once

#include "formats/file.h"
#include "steps/core/run.h"

extern const StepType READ_STEP;

/* `columns`, `types` and `where`, bound to a source's schema. */
typedef struct {
    Table typed;       /* that schema, with the declared types */
    bool *is_declared; /* by column */
    size_t *kept;
    size_t kept_count;
    const Expr *where; /* over `typed`; may be NULL */
} BoundRead;

/* The state of a `read`'s run. */
typedef struct {
    StepSource source;
    Table table;     /* with every column of the source; those that are not needed may be blank */
    Reading reading; /* for a file */
} LoadedSource;

/* The step's `resolve`: finds the schema of the source that its spec names, and the options of a file. */
MUST_USE bool load_source(StepRun *run, Error *error);

/* For its `run`: the source's rows with the declared types. Some that fail `where` may be left out. */
MUST_USE const Table *load_rows(StepRun *run, Error *error);
