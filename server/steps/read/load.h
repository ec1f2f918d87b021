/* Getting a `read`'s table from its source. */
#pragma once

#include "formats/reading.h"
#include "steps/core/step.h"

/* `columns`, `types` and `where`, resolved against a source's columns. */
typedef struct {
    Table table; /* with every column of the source; those that are not needed may be blank */
    size_t *kept;
    size_t kept_count;
    Expr *where;     /* bound to `table`; may be NULL */
    Reading reading; /* for a file */
} Loaded;

/* Reads the source that the step's spec names, and applies `types`. */
MUST_USE bool load_source(Step *step, Loaded *out, Error *error);

/* The same for a file that is at hand. */
MUST_USE bool load_file(Step *step, File *file, Loaded *out, Error *error);

/* The kept columns of the rows that pass `where`. `out->columns` has room for them. */
MUST_USE bool select_loaded(Step *step, const Loaded *loaded, Table *out, Error *error);
