/* What a table's values say of which columns are its id and parent. No test costs more than a pass over the
 * columns that it is asked about, however many pairs they make: a few values are sampled from
 * every column that may be the parent, and one pass over a possible id column looks for all of them at once.
 */
#pragma once

#include "shapes/roles.h"

enum { SAMPLE_ROWS = 256, VARIETY_ROWS = 2048 };

/* A few values from each of the columns that may be the parent. */
typedef struct {
    const Specimen *specimen;
    Dictionary values;
    uint32_t *numbers; /* SAMPLE_ROWS for each column, in `values`; NO_ROW where there is none */
    uint32_t *rows;    /* likewise */
    bool *is_marker;   /* by value: it may mean "no parent" */
    uint32_t *id_rows; /* by value: a row on which the column that was last matched holds it, or NO_ROW */
} Samples;

MUST_USE bool samples_take(Samples *samples, const Specimen *specimen, Arena *arena, const bool *columns,
                           Error *error);
MUST_USE bool samples_match(Samples *samples, size_t id, Error *error);

typedef struct {
    size_t named; /* sampled values that name a parent other than their own row */
    size_t found; /* and those among them that the id column holds */
    bool is_deep; /* the row that one of them names has a parent too */
} Overlap;

Overlap samples_overlap(const Samples *samples, size_t parent);

/* Counts the distinct values among `most` rows spread over the table, or all if it has fewer. */
typedef struct {
    size_t rows;
    size_t values; /* that are not null */
    size_t distinct;
} Variety;

MUST_USE bool column_variety(const Specimen *specimen, size_t column, size_t most, Variety *out,
                             Error *error);

/* The first rows of a large table, or all of a small one. Most files list parents before their children, so
 * these rows often draw a tree of their own, and then the rest need not be drawn. */
Table table_head(const Table *table);

/* Whether the two columns draw something too like a hierarchy to be chance. */
MUST_USE bool draws_hierarchy(const Specimen *specimen, size_t id, size_t parent, bool *out, Error *error);
