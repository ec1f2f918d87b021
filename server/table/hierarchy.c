#include "table/hierarchy.h"

const char *const PROBLEM_KINDS[PROBLEM_KIND_COUNT + 1] = {
    "missing_id",     "self_parent",      "orphan", "duplicate_id",
    "duplicate_edge", "multiple_parents", "cycle",  "below_cycle",
    "unreached",      "invalid_period",   NULL};

json_t *problem_counts_to_json(const uint64_t counts[PROBLEM_KIND_COUNT]) {
    json_t *json = json_object();
    for (size_t kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        if (counts[kind])
            json_object_set_new(json, PROBLEM_KINDS[kind], json_integer((json_int_t)counts[kind]));
    return json;
}
