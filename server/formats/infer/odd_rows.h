/* What the checks for rows that are not data share. */
#pragma once

#include "formats/infer/sample.h"

typedef enum {
    CERTAINTY_FAINT,    /* probably data: the row is kept, with a warning */
    CERTAINTY_DOUBTFUL, /* either reading may be wrong: the file is refused */
    CERTAINTY_PLAIN,    /* not data: the row is skipped, with a warning */
} Certainty;

/* Where odd rows stand, which decides the option that leaves them out. */
typedef enum { POSITION_START, POSITION_MIDDLE, POSITION_END } RowPosition;

typedef struct {
    const char *code;       /* of the warning */
    const char *looks_like; /* "a row of totals" */
    RowPosition position;
    Certainty certainty;
    size_t row;
    size_t count; /* of rows from there on; 0 counts as 1 */
} OddRow;

typedef struct {
    const Reading *reading;
    const Grid *grid;
    Arena scratch;
    Sample sample;
    bool is_headless; /* so its first row is known to be data */
    size_t end;       /* the row after the table's last, without what was skipped below it */
    bool *is_skipped; /* by row; NULL while none is */
} RowReview;

static inline bool review_skips(const RowReview *review, size_t row) {
    return review->is_skipped && review->is_skipped[row];
}

/* For a set of lengths, which rules most cells out of a search without reading their text. */
static inline uint64_t length_bit(Text text) {
    return UINT64_C(1) << text.length % 64;
}

/* Skips the rows, keeps them or fails, by their certainty and the options. */
MUST_USE bool review_decide(RowReview *review, OddRow odd, Error *error);

/* "Total", "Subtotal:", "North America total". */
bool is_totals_label(Text cell);

/* Whether the first cell of each fuller row in the sample is a code, so that words there are no id. */
bool are_ids_codes(const Sample *sample);

MUST_USE bool review_totals(RowReview *review, Error *error);
