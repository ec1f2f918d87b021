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

typedef enum { END_INCLUSIVE, END_EXCLUSIVE, END_UNKNOWN } EndRule;

typedef struct {
    bool is_given;
    size_t from;
    size_t to; /* may be NO_COLUMN */
    EndRule end;
    const char *as_of;
} Validity;

/* In a list of edges, the ids that are only parents may turn the child column to text. Expressions have to
 * know beforehand. */
typedef enum { IDS_AS_THEY_FIT, IDS_KEEP_TYPE, IDS_BECOME_TEXT } IdTyping;

enum { EXPAND_PORT_COUNT = 6 };

/* An expression or a text that was left out is NULL. */
typedef struct {
    const Step *step; /* for errors to point at */
    Roles roles;      /* of an id of several columns, the last */
    InputColumns id_parts;
    InputColumns parent_parts;
    IdTyping id_typing;
    InputColumns by;
    Validity valid;
    InputColumns structural; /* those whose change means something to the nodes below */
    bool allows_stand_ins;   /* nothing needs all of a version's links: see dated/stand_ins.c */
    bool seeks_partitions;   /* that the spec may have overlooked: see dated/merged.c */
    bool seeks_periods;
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
    size_t plain_widths[EXPAND_PORT_COUNT]; /* each port's columns before its stamps */
} ExpandSettings;

/* With `as_of` it is a plain hierarchy. */
static inline bool is_dated(const ExpandSettings *settings) {
    return settings->valid.is_given && !settings->valid.as_of;
}

/* A column of an id of several. In a list of edges it holds the values of the parent's too. */
Column id_part_schema(const ExpandSettings *settings, const Table *input, size_t part);

static inline bool lists_column(const InputColumns *list, size_t column) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].column == column)
            return true;
    return false;
}
