/* The evaluator works on a few hundred rows at a time, one node after another, so that each loop has one
 * type and its operands stay in the cache. A branch is given only the rows that reach it. */
#pragma once

#include "expr/node.h"

typedef struct Matcher Matcher;

/* One call of expr_test or expr_evaluate. */
typedef struct {
    const Expr *expr;
    const Frame *frame;
    Task *task;
    Error *error;
    char *room; /* a stack of vectors and text, emptied after each batch */
    size_t room_size;
    size_t room_used;
    bool is_out_of_room; /* not an error: the batch is run again, with more room or fewer rows */
    size_t work;         /* rows and bytes since the last task_check */
    Arena arena;
    Matcher *matcher; /* made by the first regular expression */
} Evaluation;

typedef uint16_t RowOffset;

/* Rows of the frame: `first + offsets[i]`, or the `count` from `first` when `offsets` is NULL. */
typedef struct {
    size_t first;
    size_t count;
    const RowOffset *offsets;
} Batch;

/* A value for each row of a batch, laid out as in a Column. Under a null the value is arbitrary. */
typedef struct {
    union {
        void *values;
        Text *texts;
        int64_t *integers;
        Decimal *decimals;
        double *reals;
    };
    bool *nulls; /* NULL when none is null */
    size_t mask; /* row i is at i & mask: 0 for a constant, else all ones */
} Vector;

static inline bool vector_is_null(const Vector *vector, size_t i) {
    return vector->nulls && vector->nulls[i & vector->mask];
}

static inline Value vector_value(const Vector *vector, Type type, size_t i) {
    Column column = {.type = type, .values = vector->values, .nulls = vector->nulls};
    return column_value(&column, i & vector->mask);
}

static inline void vector_set(Vector *vector, Type type, size_t i, Value value) {
    Column column = {.type = type, .values = vector->values, .nulls = vector->nulls};
    column_set(&column, i, value);
}

/* Fills `out`, which comes with room for the batch's values and nulls, or points it at values that exist. */
typedef bool Kernel(Evaluation *evaluation, const Node *node, Batch batch, Vector *out);

MUST_USE bool evaluate(Evaluation *evaluation, const Node *node, Batch batch, Vector *out);

/* Evaluates both operands of a node that is null where either is, and sets the nulls of `out`. */
MUST_USE bool evaluate_pair(Evaluation *evaluation, const Node *node, Batch batch, Vector pair[2],
                            Vector *out);

/* Whether a condition is true on each row. Unlike in a value, a null ends an AND as a false does. */
MUST_USE bool evaluate_condition(Evaluation *evaluation, const Node *node, Batch batch, bool *holds);

/* The value of a node that reads no column. */
MUST_USE bool evaluate_once(const Expr *expr, const Node *node, Task *task, Arena *arena, Value *out,
                            Error *error);

/* NULL when the room has run out. */
MUST_USE static inline void *take_room(Evaluation *evaluation, size_t count, size_t size) {
    size_t start = (evaluation->room_used + 7) & ~(size_t)7;
    if (count * size > evaluation->room_size - start) {
        evaluation->is_out_of_room = true;
        return NULL;
    }
    evaluation->room_used = start + count * size;
    return evaluation->room + start;
}

/* Adds to a text that starts empty. Nothing else may take room until that text is whole. */
MUST_USE bool append_text(Evaluation *evaluation, Text *text, Text piece);

/* Counts work, and now and then checks that the task may go on. */
MUST_USE static inline bool spend(Evaluation *evaluation, size_t work) {
    evaluation->work += work;
    if (evaluation->work < 16384)
        return true;
    evaluation->work = 0;
    return task_check(evaluation->task, evaluation->error);
}

/* Says in which part of the expression and on which row the error arose. Returns false. */
bool blame_row(Evaluation *evaluation, const Node *node, Batch batch, size_t i);

Kernel evaluate_column, evaluate_spelling, evaluate_cast, evaluate_call;
Kernel evaluate_comparison, evaluate_not_distinct, evaluate_in;
Kernel evaluate_is_null, evaluate_not, evaluate_junction, evaluate_case, evaluate_coalesce;
