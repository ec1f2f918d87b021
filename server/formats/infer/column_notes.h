#pragma once

#include "formats/infer/survey.h"
#include "table/column.h"

/* A column that has been judged, but not yet converted. */
typedef struct {
    Reading *reading;
    const Grid *grid;
    const GridColumn *source;
    const ColumnSurvey *survey;
    const Verdict *verdict;
    bool trusts_point; /* 1.234 has a decimal point */
} JudgedColumn;

/* Warns of what is unusual in the column, and records its ambiguity in `out` and its flaw in the reading.
 * Fails if a declared type cannot be read without a guess. */
MUST_USE bool note_column(const JudgedColumn *column, Column *out, Error *error);
