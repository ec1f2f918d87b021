/* Some of a table's rows, with each column's values numbered, so that columns can be compared cheaply. The
 * rows come in stretches from all over the table: a stretch shows how neighbours relate, and their spread
 * shows the variety. A small table is its own sample. */
#pragma once

#include "shapes/names.h"
#include "shapes/roles.h"

enum { MAX_SAMPLED_COLUMNS = 64 };

/* A number for each sampled row, from 0 in order of first appearance; NO_ROW for an empty cell. */
typedef struct {
    uint32_t *numbers;
    size_t filled;
    size_t distinct;
} Numbering;

typedef struct {
    const char *name;
    Type type;
    Text *cells; /* as they are spelled, and trimmed */
    Numbering values;
    bool holds_codes; /* nearly all are short words with a digit, or in capitals */
    bool holds_json;  /* most are lists or objects */
} SampledColumn;

typedef struct {
    const Specimen *specimen;
    const Name *names; /* by column */
    Arena *arena;
    uint32_t *rows; /* ascending */
    size_t count;
    SampledColumn *columns; /* the table's first */
    size_t width;
} Sample;

/* Fills in all but the first three members, unless that has been done. */
MUST_USE bool sample_take(Sample *sample, Error *error);

/* Numbers the texts, one for each sampled row. */
MUST_USE bool sample_number_texts(const Sample *sample, const Text *texts, Numbering *out, Error *error);

/* Numbers the pairs of two numberings. A row is empty only if it is in both. `out` may be either. */
MUST_USE bool sample_number_pairs(const Sample *sample, const uint32_t *first, const uint32_t *second,
                                  Numbering *out, Error *error);

/* Whether rows that agree in column `from` agree in `to`, but for a few slips. Empty cells do not count. */
MUST_USE bool sample_determines(const Sample *sample, size_t from, size_t to, bool *out, Error *error);

static inline bool is_nearly_distinct(Numbering values) {
    return values.filled && values.distinct * 10 >= values.filled * 9;
}

/* The column that best names what `key` identifies (NO_COLUMN: the row), or NO_COLUMN. */
size_t sample_find_label(const Sample *sample, size_t key);

/* Looks for a few texts among all the values of a column, in one pass. */
typedef struct {
    Dictionary wanted;
    bool *is_found;
} Lookup;

MUST_USE bool lookup_start(Lookup *lookup, Arena *arena, Error *error);
MUST_USE bool lookup_want(Lookup *lookup, Text text, Error *error);

/* `tidy` may be NULL; it gives the part of a value that counts. */
MUST_USE bool lookup_search(Lookup *lookup, const Specimen *specimen, size_t column, Text (*tidy)(Text),
                            Error *error);
bool lookup_has(const Lookup *lookup, Text text);
