/* The options of an `expand`, bound to its input's columns. */
#pragma once

#include "shapes/roles.h"
#include "steps/core/sort_keys.h"

/* Each is in the order of its option's choices. */
typedef enum { ORPHANS_ROOT, ORPHANS_DROP, ORPHANS_ADOPT } OrphanRule;
typedef enum { DUPLICATES_FAIL, DUPLICATES_SUM, DUPLICATES_KEEP_FIRST } DuplicateWeightRule;

/* The sides of `path_condition`. `condition` and `weight` have the first two. */
enum { SIDE_ROW, SIDE_PARENT, SIDE_START, SIDE_PATH, SIDE_COUNT };

/* An expression or a text that was left out is NULL. */
typedef struct {
    const Step *step; /* for errors to point at */
    Roles roles;
    Dictionary root_values;
    OrphanRule orphans;
    const char *adopt_into;
    const Expr *condition;
    const Expr *start;
    const Expr *first_level;
    const Expr *weight;
    DuplicateWeightRule duplicate_weights;
    SortKeys order;
    uint32_t max_depth;
    bool keeps_loops;

    /* What fails the job: see judge.c. */
    unsigned fail_on; /* a bit for each ProblemKind */
    bool is_strict;   /* it feeds a result, and `fail_on` is not stated */
    bool states_loops;
    bool states_orphans;

    /* For the ports alone. */
    const Expr *path_condition;
    Text separator;
    bool include_self;
} ExpandSettings;
