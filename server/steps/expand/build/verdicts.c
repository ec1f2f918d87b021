#include "steps/expand/build/verdicts.h"

#include <inttypes.h>
#include <stdio.h>

#define STRICT_HINT "\"fail_on\": [] accepts the hierarchy as it is."

#define NEAR_MISS_HINT                                                                                   \
    "Ids are compared as they are spelled. If they are the same, correct one; whole numbers match once " \
    "the read step's \"types\" declares both columns as integer."

bool problem_is_fatal(const ExpandSettings *settings, ProblemKind kind, bool is_reached) {
    if (!settings->is_strict)
        return settings->fail_on >> kind & 1;
    if (kind == PROBLEM_ORPHAN)
        return !settings->states_orphans;
    if (kind != PROBLEM_CYCLE && kind != PROBLEM_BELOW_CYCLE)
        return kind == PROBLEM_INVALID_PERIOD;
    /* `loops` says how to walk a loop, which is no help with one that is never reached. */
    return !is_reached || !settings->states_loops;
}

static const char *remedy(ProblemKind kind, bool is_reached) {
    if (kind == PROBLEM_ORPHAN)
        return "Mend the parent, or set \"orphans\" to \"root\", \"drop\" or \"adopt\".";
    if (kind == PROBLEM_INVALID_PERIOD)
        return "Mend its bounds, or filter it out.";
    return is_reached ? "Mend the loop, or set \"loops\" to \"cut\" or \"keep\"."
                      : "Mend the loop: no root reaches it, so all on and below it would be left out.";
}

bool refuse_problems(const ExpandSettings *settings, const FatalProblems *fatal, Error *error) {
    static const char WHERE[] = "The job's /problems gives the row of each, and /cycles the loops.";
    char counts[sizeof error->detail / 2] = "";
    ProblemKind first = 0;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        size_t used = strlen(counts);
        if (!fatal->counts[kind])
            continue;
        first = used ? first : kind;
        snprintf(counts + used, sizeof counts - used, "%s%" PRIu64 " %s", used ? ", " : "",
                 fatal->counts[kind], PROBLEM_KINDS[kind]);
    }
    if (!*counts)
        return true;
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "the hierarchy has problems that %s: %s",
              settings->is_strict ? "would change what it feeds" : "\"fail_on\" lists", counts);
    if (settings->is_strict)
        error_hint(error, "%.*s%s%s " STRICT_HINT " %s", (int)fatal->hint.length,
                   fatal->hint.length ? fatal->hint.bytes : "", fatal->hint.length ? " " : "",
                   remedy(first, fatal->is_reached), WHERE);
    else
        error_hint(error, "%s", WHERE);
    error_locate(error, fatal->location);
    step_point(settings->step, settings->is_strict ? NULL : "fail_on", error);
    return false;
}

void warn_of_parent(Task *task, OddParent parent, bool is_edge_list) {
    if (parent.cause == CAUSE_NEAR_MISS)
        task_warn(task, (Warning){"near_misses", NEAR_MISS_HINT, parent.location},
                  "parent \"%.*s\" %s, though it is nearly the id \"%.*s\"", TEXT_ARG(parent.id),
                  is_edge_list ? "became a root" : "is missing", TEXT_ARG(parent.alike));
    else if (parent.cause == CAUSE_SEVERAL_PARENTS)
        task_warn(task, (Warning){"several_parents", "A \"split\" step parts them.", parent.location},
                  "parent \"%.*s\" became a root, though it seems to list several ids", TEXT_ARG(parent.id));
    else if (parent.cause == CAUSE_ROOT_MARKER)
        task_warn(task, (Warning){"root_marker", "If so, add it to \"root_values\".", parent.location},
                  "parent \"%.*s\" became a root, though it may mean that there is no parent",
                  TEXT_ARG(parent.id));
}

/* It would be an orphan in a table of nodes, so `orphans` excuses it likewise. */
bool refuse_false_root(const ExpandSettings *settings, OddParent parent, Error *error) {
    Cause cause = parent.cause;
    if (!settings->is_strict || (settings->states_orphans && settings->orphans == ORPHANS_ROOT))
        return true;
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "parent \"%.*s\" would become a root, though it %s",
              TEXT_ARG(parent.id),
              cause == CAUSE_NEAR_MISS     ? "differs from an id only in letter case, spaces or zeros"
              : cause == CAUSE_ROOT_MARKER ? "seems to mean that there is no parent"
                                           : "seems to list several ids");
    error_hint(error, "%s If it is a root, set \"orphans\" to \"root\".",
               cause == CAUSE_NEAR_MISS     ? "If they are the same, correct one."
               : cause == CAUSE_ROOT_MARKER ? "If so, add it to \"root_values\"."
                                            : "A \"split\" step parts them.");
    error_locate(error, parent.location);
    return false;
}

bool refuse_labels(Text id, const Text labels[2], uint32_t first_row, Error *error) {
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "id \"%.*s\" has the label \"%.*s\", but also \"%.*s\"",
              TEXT_ARG(id), TEXT_ARG(labels[1]), TEXT_ARG(labels[0]));
    if (first_row)
        error_set(error, error->code, "%s on row %u", error->detail, first_row);
    error_hint(error, "If they are different things, give each its own id. If the column does not name the "
                      "nodes, set \"label\" to one that does. " STRICT_HINT);
    return false;
}

bool refuse_adopter(const ExpandSettings *settings, const char *fault, Error *error) {
    error_set(error, ERROR_INVALID_ADOPTER, "node \"%.*s\" cannot adopt orphans, since it %s",
              TEXT_ARG(text_of(settings->adopt_into)), fault);
    error_hint(error, "Set \"adopt_into\" to the id of a node that is a root or below one.");
    step_point(settings->step, "adopt_into", error);
    return false;
}

bool judge_no_start(const ExpandSettings *settings, Task *task, const char *hint, Error *error) {
    if (settings->valid.as_of) {
        task_warn(task, (Warning){"no_nodes", "Check \"as_of\" against the rows' periods."},
                  "the hierarchy has no start node as of %.*s", TEXT_ARG(text_of(settings->valid.as_of)));
        return true;
    }
    error_set(error, ERROR_NO_START_NODES, "the hierarchy has no start node");
    error_hint(error, "%s", hint);
    return false;
}

void refuse_weight_of(WeightFault fault, Text parent, Text child, Error *error) {
    static const char *const HINTS[] = {
        [WEIGHT_CUT] = ("Mend the loops that the job's /cycles lists, or set \"loops\" to \"cut\" to weigh "
                        "without the edges that close them."),
        [WEIGHT_REPEATED] =
            "Set \"duplicate_weights\" to \"sum\" or \"first\", or leave the repeats out with \"condition\".",
        [WEIGHT_NULL] = "Fill the cell, or give a default, as in coalesce(quantity, 1).",
        [WEIGHT_ON_ITSELF] =
            "Mend the row, or set \"loops\" to \"cut\" to leave its weight out, or to \"solve\" to count it.",
    };
    if (fault == WEIGHT_ON_ITSELF)
        error_set(error, ERROR_ROUTES_OVER_LOOP, "cannot weigh routes, since \"%.*s\" is linked to itself",
                  TEXT_ARG(child));
    else if (fault == WEIGHT_CUT)
        error_set(error, ERROR_ROUTES_OVER_LOOP,
                  "cannot weigh routes, since the edge from \"%.*s\" to \"%.*s\" closes a loop",
                  TEXT_ARG(parent), TEXT_ARG(child));
    else
        error_set(error, ERROR_INVALID_WEIGHT, "the edge from \"%.*s\" to \"%.*s\" %s", TEXT_ARG(parent),
                  TEXT_ARG(child),
                  fault == WEIGHT_NULL ? "has a null weight" : "is repeated, so its weight is unclear");
    error_hint(error, "%s", HINTS[fault]);
}
