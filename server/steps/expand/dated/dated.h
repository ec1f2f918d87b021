/* The stages of a build that `valid` and `by` add. */
#pragma once

#include "steps/expand/build/stages.h"

/* periods.c: sets the expansion's calendar. Then it has the versions cut or, with `as_of`, starts over on the
 * rows that hold. A row whose period is invalid loses its node. */
MUST_USE bool build_apply_periods(Build *build, Error *error);

/* A part of that: the instant of `as_of`, on the scale of the bounds. */
MUST_USE bool read_as_of(const ExpandSettings *settings, TimeScale scale, int64_t *out, Error *error);

/* stand_ins.c: if some node has links to set aside, replaces the input and all that is by row with pieces of
 * the rows, and adds the stand-ins to the nodes. `sources` then gets the input's row for each piece. */
MUST_USE bool build_make_stand_ins(Build *build, Periods *periods, const uint32_t **sources, Error *error);

/* versions.c: replaces the nodes with their versions, and all that is by row with a copy for each version.
 * The expansion's `sources` lists the copies. */
MUST_USE bool build_cut_versions(Build *build, Periods periods, size_t *copy_count, Error *error);

typedef struct {
    bool lacks_own;        /* one of its rows has no label */
    bool is_given_several; /* its children's rows differ in `parent_label` */
} LabelNeeds;

/* parent_labels.c: by node, before the versions are cut. */
MUST_USE const LabelNeeds *build_find_label_needs(const Build *build, Arena *arena, Error *error);

/* timelines.c: works out how the number of nodes below each loop changes. */
MUST_USE bool build_date_cycles(const Build *build, Error *error);

/* Sets the expansion's `timelines`, once its nodes are settled. */
MUST_USE bool build_line_up_versions(const Build *build, Error *error);

/* merged.c: fails with `ambiguous_hierarchy` if the rows seem to be of several periods or hierarchies. */
MUST_USE bool build_refuse_merging(const Build *build, Error *error);

/* Sets the options that such a failure would ask for. */
MUST_USE bool build_explain_conflicts(const Build *build, json_t *options, Error *error);
