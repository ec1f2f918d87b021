/* The `nest` step. levels.c, codes.c and list.c read the ways of writing a hierarchy, and hand every label
 * with its parent to tree.c, which keeps the distinct ones. Several rows may end at one node, yet the result
 * has one row for it, so the columns in which those rows disagree are left out. */
#pragma once

#include "steps/core/passing.h"
#include "table/dictionary.h"

typedef enum { LAYOUT_LEVELS, LAYOUT_PATH, LAYOUT_CODE, LAYOUT_LIST } Layout;

/* What `fail_on` can name. */
typedef enum { FLAW_SKIPPED_LEVEL, FLAW_PLACEHOLDER, FLAW_FLAT, FLAW_COUNT } Flaw;

/* A node under one parent: a row of the result. */
typedef struct {
    Text id;
    Text label;
    uint32_t parent;    /* an entry, or NO_ROW */
    uint32_t node;      /* the same for entries with one id */
    uint32_t level;     /* the index in `labels` of the column that it came from */
    uint32_t first_row; /* that mentions it */
    uint32_t own_row;   /* the first that ends at it, or NO_ROW */
} NestEntry;

/* What the options say. */
typedef struct {
    Layout layout;
    InputColumns labels; /* the levels, or the one column of paths, codes or labels */
    InputColumns names;  /* none, one for all, or one for each level */
    size_t depth_column; /* may be NO_COLUMN */
    bool ids_are_values;
    bool ids_are_open; /* the tree has yet to show whether its labels can be its ids */
    bool fails_on[FLAW_COUNT];
} BoundNest;

/* The tree, as it is read from the rows. */
typedef struct {
    StepRun *run;
    const BoundNest *bound;
    const Table *input;

    const bool *is_total; /* by row; NULL unless totals are skipped */

    NestEntry *entries;
    size_t entry_count;
    size_t entry_capacity;
    uint32_t *row_entries; /* by row: where it ends, or NO_ROW */
    uint32_t *shown_rows;  /* by row that ends somewhere: the row that stands for it in the result */
    uint32_t *repeats; /* rows of a list that name an entry again; the result has them after the entries */
    size_t repeat_count;
    size_t repeat_capacity;
    Dictionary keys;  /* by entry: its parent's node, then its label */
    Dictionary codes; /* by node, where ids are values */
    Buffer buffer;
} Nest;

extern const Option NEST_OPTIONS[];
extern const char *const NEST_FLAWS[];

MUST_USE bool nest_check(Step *step, Error *error);

/* Finds the columns that the options name, and reads the rest of them. */
MUST_USE bool nest_bind_options(StepBinder *binder, BoundNest *nest, Error *error);

MUST_USE bool tree_start(Nest *nest, Error *error);

/* Moves `entry` (NO_ROW for none) down to its child `label`, which is added if it is new. */
MUST_USE bool tree_descend(Nest *nest, uint32_t *entry, Text label, size_t level, size_t row, Error *error);

void tree_end_row(Nest *nest, size_t row, uint32_t entry);

/* Where the ids were left open: makes them the labels if no label is in two places, else the paths. */
MUST_USE bool tree_choose_ids(Nest *nest, bool *are_values, Error *error);

/* Sets `is_total`, and warns of the rows that it marks. */
MUST_USE bool nest_mark_totals(Nest *nest, Error *error);

static inline bool nest_skips(const Nest *nest, size_t row) {
    return nest->is_total && nest->is_total[row];
}

static inline const Column *nest_column(const Nest *nest, size_t level) {
    return &nest->input->columns[nest->bound->labels.items[level].column];
}

static inline Location nest_locate(const Nest *nest, size_t row, const Column *column) {
    return task_locate(nest->run->task, table_origin(nest->input, row), column ? column->name : NULL);
}

/* Whether it is a column of labels, names or depths. */
bool nest_draws_with(const BoundNest *nest, size_t column);

/* Fails the job or warns, as `fail_on` says. */
MUST_USE bool nest_report(const Nest *nest, Flaw flaw, Warning warning, Error *error, const char *format, ...)
    PRINTF_LIKE(5, 6);

/* Gives the first row whose value in `column` is not that of the row which stands for it, or NO_ROW. */
MUST_USE bool nest_find_disagreement(const Nest *nest, const Column *column, uint32_t *row, Error *error);

MUST_USE bool nest_read_levels(Nest *nest, Error *error);
MUST_USE bool nest_read_paths(Nest *nest, Error *error);
MUST_USE bool nest_read_codes(Nest *nest, Error *error);
MUST_USE bool nest_read_list(Nest *nest, Error *error);
