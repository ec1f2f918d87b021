#include "steps/core/step.h"

/* A row for each kind of step, which the file or folder of its name defines. */
#define EACH_STEP(X)  \
    X(READ_STEP)      \
    X(FILTER_STEP)    \
    X(CHECK_STEP)     \
    X(SELECT_STEP)    \
    X(JOIN_STEP)      \
    X(UNION_STEP)     \
    X(SUMMARIZE_STEP) \
    X(DISTINCT_STEP)  \
    X(SORT_STEP)      \
    X(SPLIT_STEP)     \
    X(UNPIVOT_STEP)   \
    X(PIVOT_STEP)     \
    X(EXPAND_STEP)    \
    X(NEST_STEP)      \
    X(ROLLUP_STEP)    \
    X(CASCADE_STEP)   \
    X(DIFF_STEP)

#define DECLARE(type) extern const StepType type;
#define LIST(type) &(type),

EACH_STEP(DECLARE)

const StepType *const STEP_TYPES[] = {EACH_STEP(LIST) NULL};
