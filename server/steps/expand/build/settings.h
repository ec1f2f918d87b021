/* The options of an `expand`, bound to its input's columns. */
#pragma once

#include "shapes/roles.h"
#include "steps/core/sort_keys.h"

/* Each is in the order of its option's choices. */
typedef enum { ORPHANS_ROOT, ORPHANS_DROP, ORPHANS_ADOPT } OrphanRule;
typedef enum { LOOPS_CUT, LOOPS_KEEP, LOOPS_SOLVE } LoopRule;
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
    bool keeps_loops; /* also if it solves them */

    /* The rules along the links: see docs/links.md. */
    InputColumns inherited;
    const Expr *skip;
    bool solves_loops;
    bool weighs_cut_edges; /* something follows them */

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

static inline bool settings_inherit(const ExpandSettings *settings, size_t column) {
    for (size_t i = 0; i < settings->inherited.count; i++)
        if (settings->inherited.items[i].column == column)
            return true;
    return false;
}
