/* What a column's cells could be read as, and the verdict on it. */
#pragma once

#include "formats/grid/grid.h"
#include "formats/spelling/spelling.h"

#define ALL_FIT SIZE_MAX

/* One way to read a column. */
typedef struct {
    size_t misfit; /* the first row that it cannot read, or ALL_FIT */
    unsigned traits;
    Type type;
    const char *currency; /* the last that it met */
} Fit;

enum { MARK_POINT, MARK_COMMA };

typedef struct {
    Fit numbers[2]; /* by decimal mark */
    Fit dates[2];   /* by DateOrder */
    Fit boolean;
    size_t first_value;   /* rows, or ALL_FIT when there is none */
    size_t first_marked;  /* not a plain whole number, nor a date that reads the same both ways */
    size_t first_filler;  /* such as "n/a" */
    bool has_natives;     /* cells that the file itself holds as numbers or booleans */
    bool is_mostly_typed; /* no reading fits, yet most of the first cells are amounts or dates */
} ColumnSurvey;

/* Why a column stays text. */
typedef enum {
    CAUSE_NONE,
    CAUSE_MISFIT, /* plain text: some cell fits no other type */
    CAUSE_STRAY,  /* a misfit among amounts or dates */
    CAUSE_MONTH_NAME,
    CAUSE_FILLER,
    CAUSE_UNITS,
    CAUSE_CODES,
    CAUSE_LIST,
    CAUSE_DECIMAL_MARK,
    CAUSE_DATE_ORDER
} TextCause;

typedef struct {
    Type type;
    unsigned traits;
    char decimal_mark;    /* 0 when it makes no difference */
    DateOrder date_order; /* likewise ORDER_UNKNOWN */
    TextCause cause;
    size_t cause_row;
} Verdict;

/* Whether a block has nothing but empty cells and plain whole numbers from 0 up. Most of a long column of
 * numbers does, and that can be found out on all cores before the survey, which goes in order. */
bool survey_block_is_whole(const GridColumn *column, GridBlock block);

/* `whole_blocks` has that answer for each of the column's blocks. */
MUST_USE bool survey_column(const Reading *reading, const GridColumn *column, size_t rows,
                            const bool *whole_blocks, ColumnSurvey *out, Error *error);

/* `trusts_point`: 1.234 has a decimal point. */
Verdict survey_verdict(const Reading *reading, const GridColumn *column, const ColumnSurvey *survey,
                       bool trusts_point);

/* For a column that some other cell keeps text: whether it has a 1.234 whose point may mark thousands. */
MUST_USE bool survey_points(const Reading *reading, const GridColumn *column, size_t rows, bool trusts_point,
                            bool *is_ambiguous, Error *error);
