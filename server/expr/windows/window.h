/* Window functions. The evaluator sees a few rows at a time, and a window function needs them all. So the
 * binder takes each call out of its expression, and leaves in its place a column of a further side. That
 * side's columns are worked out first, and the expression is then evaluated as any other.
 *
 *   arrange.c   puts the rows in the order of a window: partition by partition, each sorted.
 *   walk.c      goes through the rows in that order, finds each one's frame, and gives it its value.
 *   totals.c    keeps an aggregate up to date while the frame slides.
 *   evaluate.c  evaluates the arguments and keys, and joins the above. */
#pragma once

#include "expr/node.h"
#include "table/keys.h"

typedef enum {
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_LAG,
    WINDOW_LEAD,
    WINDOW_FIRST_VALUE,
    WINDOW_LAST_VALUE,
    WINDOW_MIN,
    WINDOW_MAX,
    WINDOW_SUM,
    WINDOW_AVG,
    WINDOW_COUNT,
} WindowFunction;

static inline bool window_ranks(WindowFunction function) {
    return function <= WINDOW_DENSE_RANK;
}

static inline bool window_shifts(WindowFunction function) {
    return function == WINDOW_LAG || function == WINDOW_LEAD;
}

/* Its result is the argument's value on some row. */
static inline bool window_picks(WindowFunction function) {
    return function >= WINDOW_LAG && function <= WINDOW_MAX;
}

static inline bool window_aggregates(WindowFunction function) {
    return function >= WINDOW_MIN;
}

/* In the order of the rows that they stand for. */
typedef enum {
    BOUND_PARTITION_START,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_PARTITION_END,
} BoundKind;

enum { FRAME_START, FRAME_END, FRAME_BOUNDS };

typedef struct {
    bool is_descending;
    bool nulls_first;
} Direction;

/* A call as it is written. The operands of its node are the arguments, the keys of PARTITION BY, those of
 * ORDER BY, and then the offsets of the bounds that have one. */
struct Window {
    WindowFunction function;
    size_t argument_count;
    size_t partition_count;
    size_t order_count;
    Direction *directions;
    Text keys_source; /* calls for which this is the same share one arrangement */
    bool counts_rows; /* ROWS; under RANGE, the current row stands for all its peers */
    BoundKind bounds[FRAME_BOUNDS];
};

/* A bound call. Its expressions read side 0. */
typedef struct {
    const Window *window;
    Text source;
    const Expr **operands;
    int64_t offsets[FRAME_BOUNDS]; /* from the current row: negative for PRECEDING */
} WindowCall;

struct WindowCalls {
    WindowCall *items;
    size_t capacity;
    Table results; /* the schema of the further side: a column for each call */
    size_t result_capacity;
};

/* The rows in a window's order. A position in that order is called a place. */
typedef struct {
    Text keys_source;
    Members partitions;
    size_t partition_count;
    bool *starts_peers; /* by place: its order keys differ from those before. NULL without ORDER BY */
} Arrangement;

/* `keys` has the values of the window's keys on all `count` rows. */
MUST_USE bool window_arrange(const Window *window, const Column *keys, size_t count, Task *task, Arena *arena,
                             Arrangement *out, Error *error);

/* A call at work. Its arguments are flat and by place, and its results are by row. */
typedef struct {
    const WindowCall *call;
    const Arrangement *arrangement;
    Task *task;
    const Table *table;
    Column values;    /* the first argument, for aggregates */
    Column distances; /* the second, for lag and lead */
    uint32_t *picked; /* for a function that picks: the row whose value each row takes, or NO_ROW */
    Column *result;   /* for the others */
} WindowWalk;

/* Fills `picked` or `result`, on all cores. */
MUST_USE bool window_walk(const WindowWalk *walk, Error *error);
