/* The rules and the words by which faults in a hierarchy fail a job, or warn. The engine finds the same
 * faults in another way, and shares these. The functions that refuse set `error`, and give false. */
#pragma once

#include "steps/expand/build/problems.h"
#include "steps/expand/build/settings.h"

/* `is_reached` says whether a root or a start node reaches its node. */
bool problem_is_fatal(const ExpandSettings *settings, ProblemKind kind, bool is_reached);

typedef struct {
    uint64_t counts[PROBLEM_KIND_COUNT];
    Text hint; /* this and the rest are of the first */
    bool is_reached;
    Location location;
} FatalProblems;

/* Gives true if there are none. */
bool refuse_problems(const ExpandSettings *settings, const FatalProblems *fatal, Error *error);

/* A parent that has no row. */
typedef struct {
    Text id;
    Text alike; /* the id that it nearly is */
    Cause cause;
    Location location;
} OddParent;

void warn_of_parent(Task *task, OddParent parent, bool is_edge_list);

/* For one that seems to be a root by mistake. Gives true if the settings let that pass. */
bool refuse_false_root(const ExpandSettings *settings, OddParent parent, Error *error);

/* `first_row` is that of the first label, or 0. */
bool refuse_labels(Text id, const Text labels[2], uint32_t first_row, Error *error);

bool refuse_adopter(const ExpandSettings *settings, const char *fault, Error *error);

#define HINT_NO_IDS "No row has an id. Check the step's input, and its \"id\" or \"child\"."
#define HINT_ONLY_LOOPS "No node is a root. Mend a loop that the job's /cycles lists, or set \"start\"."
#define HINT_NO_ROOT "No node is a root. If a parent value means \"none\", add it to \"root_values\"."

/* For a hierarchy with no start node, which `as_of` makes a mere warning. */
bool judge_no_start(const ExpandSettings *settings, Task *task, const char *hint, Error *error);

/* In the order that they are looked for. */
typedef enum { WEIGHT_CUT, WEIGHT_REPEATED, WEIGHT_NULL, WEIGHT_ON_ITSELF } WeightFault;

void refuse_weight_of(WeightFault fault, Text parent, Text child, Error *error);
