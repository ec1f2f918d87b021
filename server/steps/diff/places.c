#include "steps/diff/diff.h"

#include <assert.h>

static bool start_version(const StepRun *run, Version *version, Error *error) {
    version->graph.is_closed = NULL;
    version->twins = new_unset(run->scratch, version->graph.node_count, error);
    return version->twins && graph_reverse(run->task, run->scratch, &version->graph, &version->upward, error);
}

static void warn_of_no_matches(const Diff *diff) {
    const StepRun *run = diff->run;
    task_warn(run->task, (Warning){"no_matches", "Check that both use the same kind of id, spelled alike."},
              "\"%s\" and \"%s\" have no node in common: their first ids are \"%.*s\" and \"%.*s\"",
              diff->versions[BEFORE].bound->name, diff->versions[AFTER].bound->name,
              TEXT_ARG(diff->versions[BEFORE].ids.texts[0]), TEXT_ARG(diff->versions[AFTER].ids.texts[0]));
}

/* One wrong parent can close a loop, and then a whole branch seems to have gone. */
static void warn_of_lost_nodes(const Diff *diff, int version) {
    const StepRun *run = diff->run;
    const StepRun *step = diff->versions[version].step;
    uint32_t count = step ? expand_expansion(step)->lost_to_loops : 0;
    if (count)
        task_warn(run->task, (Warning){"unreached", "Mend the loops that the job's /cycles lists."},
                  "%u nodes of \"%s\" are on or below a loop that no root reaches, so they may show as %s",
                  count, diff->versions[version].bound->name, version == BEFORE ? "added" : "removed");
}

bool diff_match_nodes(Diff *diff, Error *error) {
    StepRun *run = diff->run;
    Version *before = &diff->versions[BEFORE], *after = &diff->versions[AFTER];
    if (!start_version(run, before, error) || !start_version(run, after, error))
        return false;
    uint32_t old_count = before->graph.node_count, shared = 0;
    diff->old_rows = new_unset(run->scratch, old_count, error);
    if (!diff->old_rows || !diff_find_twins(diff, error))
        return false;
    for (uint32_t node = 0; node < after->graph.node_count; node++) {
        if (after->twins[node] != NO_NODE) {
            before->twins[after->twins[node]] = node;
            shared++;
        }
    }
    if (!shared && old_count && after->graph.node_count)
        warn_of_no_matches(diff);
    warn_of_lost_nodes(diff, BEFORE);
    warn_of_lost_nodes(diff, AFTER);
    return true;
}

/* Starts with all of the node's places as its own: the top first, then its parents in load order. */
static bool list_places(Arena *arena, Version *version, uint32_t node, Error *error) {
    const Graph *upward = &version->upward;
    Places *own = &version->own;
    version->kept.count = own->count = 0;
    if (node == NO_NODE)
        return true;
    size_t most = (size_t)(upward->starts[node + 1] - upward->starts[node]) + 1;
    if (!RESERVE(arena, own->items, own->capacity, most, error) ||
        !RESERVE(arena, version->kept.items, version->kept.capacity, most, error))
        return false;
    if (version->parents[node] == NO_NODE)
        own->items[own->count++] = (Place){NO_NODE, version->node_rows[node]};
    for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++)
        own->items[own->count++] =
            (Place){upward->targets[edge], version->graph.labels[upward->labels[edge]]};
    return true;
}

/* Takes time in line with the node's parents, however many it has:
 * 1. Note the row of each old place under its parent, in `old_rows`.
 * 2. A new place whose parent has such a note is kept, and uses the note up. The others are AFTER's own.
 * 3. The old places whose notes are left are BEFORE's own. Clearing those readies `old_rows` for the next
 * node. */
bool diff_line_up(Diff *diff, const uint32_t nodes[VERSIONS], Error *error) {
    Version *before = &diff->versions[BEFORE], *after = &diff->versions[AFTER];
    if (!list_places(diff->run->scratch, before, nodes[BEFORE], error) ||
        !list_places(diff->run->scratch, after, nodes[AFTER], error))
        return false;
    size_t old_count = before->own.count, new_count = after->own.count;
    uint32_t top_row = NO_ROW;
    for (size_t i = 0; i < old_count; i++) {
        Place place = before->own.items[i];
        *(place.parent == NO_NODE ? &top_row : &diff->old_rows[place.parent]) = place.row;
    }
    before->own.count = after->own.count = 0;
    for (size_t i = 0; i < new_count; i++) {
        Place place = after->own.items[i];
        uint32_t twin = place.parent == NO_NODE ? NO_NODE : after->twins[place.parent];
        uint32_t *old_row = place.parent == NO_NODE ? &top_row
                            : twin == NO_NODE       ? NULL
                                                    : &diff->old_rows[twin];
        if (!old_row || *old_row == NO_ROW) {
            after->own.items[after->own.count++] = place;
            continue;
        }
        before->kept.items[before->kept.count++] = (Place){twin, *old_row};
        after->kept.items[after->kept.count++] = place;
        *old_row = NO_ROW;
    }
    for (size_t i = 0; i < old_count; i++) {
        Place place = before->own.items[i];
        uint32_t *old_row = place.parent == NO_NODE ? &top_row : &diff->old_rows[place.parent];
        if (*old_row != NO_ROW)
            before->own.items[before->own.count++] = place;
        *old_row = NO_ROW;
    }
    assert(before->kept.count + before->own.count == old_count);
    return true;
}
