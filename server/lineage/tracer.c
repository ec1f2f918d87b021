/* A walk goes back from a field along origins and influences, and carries the role in which each node bears
 * on that field. The role starts as ROLE_IDENTITY. Along origins it rises to the strongest change that the
 * value has been through. Along an influence it becomes an indirect role, such as ROLE_FILTER, and stays that
 * from there on. Nodes with no origins are where fields start, and they are the walk's answer.
 *
 * The rows of an output have a node too. What decides them bears on every field, so it is walked only once
 * for each output. */
#include "lineage/tracer.h"

#include <assert.h>
#include <stdlib.h>

static void add(Tracer *tracer, ReachedList *list, FieldNode *node, unsigned roles) {
    Lineage *lineage = tracer->lineage;
    if (lineage_spend(lineage, 1) &&
        RESERVE(lineage->arena, list->items, list->capacity, list->count + 1, &lineage->error))
        list->items[list->count++] = (Reached){node, roles};
}

static int compare_forwards(const void *left, const void *right) {
    const FieldNode *a = ((const Reached *)left)->node, *b = ((const Reached *)right)->node;
    if (a->tool != b->tool)
        return a->tool->order < b->tool->order ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static int compare_backwards(const void *left, const void *right) {
    return compare_forwards(right, left);
}

static void sort(ReachedList *list, int (*compare)(const void *, const void *)) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare);
}

static void reach(Tracer *tracer, size_t walk, FieldNode *node, unsigned role) {
    assert(__builtin_popcount(role) == 1);
    if (node->walk != walk) {
        node->walk = walk;
        node->roles = 0;
        add(tracer, &tracer->reached, node, 0);
    }
    if (lineage_spend(tracer->lineage, 1) && !(node->roles & role)) {
        node->roles |= role;
        add(tracer, &tracer->pending, node, role);
    }
}

static unsigned role_of_origins(const FieldNode *node, unsigned role) {
    if (!(role & DIRECT_ROLES) || !node->action || strcmp(node->action, "renamed") == 0 ||
        strcmp(node->action, "grouped") == 0)
        return role;
    unsigned own = 1u << (strcmp(node->action, "aggregated") == 0 ? ROLE_AGGREGATION : ROLE_TRANSFORMATION);
    return own > role ? own : role;
}

static unsigned role_of_influences(const FieldNode *node, unsigned role) {
    if (!(role & DIRECT_ROLES))
        return role;
    return 1u << (node->name ? ROLE_CONDITIONAL : node->tool->role);
}

/* Visits each node at most once for each role, so neither merges nor loops multiply the work. */
static size_t walk_back(Tracer *tracer, FieldNode *from, ReachedList *starts) {
    size_t walk = ++tracer->lineage->serials;
    tracer->reached.count = tracer->pending.count = starts->count = 0;
    if (from)
        reach(tracer, walk, from, 1u << ROLE_IDENTITY);
    while (tracer->pending.count && !lineage_failed(tracer->lineage)) {
        Reached at = tracer->pending.items[--tracer->pending.count];
        unsigned role = role_of_origins(at.node, at.roles);
        for (const Edge *edge = at.node->origins.first; edge; edge = edge->next)
            reach(tracer, walk, edge->node, role);
        for (const Edge *edge = at.node->influences.first; edge; edge = edge->next)
            reach(tracer, walk, edge->node, role_of_influences(at.node, at.roles));
    }
    for (size_t i = 0; i < tracer->reached.count; i++) {
        FieldNode *node = tracer->reached.items[i].node;
        if (node->name && !node->origins.first)
            add(tracer, starts, node, node->roles);
    }
    sort(starts, compare_forwards);
    return walk;
}

void tracer_follow_rows(Tracer *tracer, const Anchor *output) {
    walk_back(tracer, output->rows, &tracer->deciders);
}

bool tracer_follow_field(Tracer *tracer, FieldNode *field) {
    size_t walk = walk_back(tracer, field, &tracer->starts);
    tracer->origins.count = tracer->deciding_origins.count = tracer->influences.count = tracer->steps.count =
        0;
    for (size_t i = 0; i < tracer->starts.count; i++) {
        Reached start = tracer->starts.items[i];
        add(tracer, start.roles & DIRECT_ROLES ? &tracer->origins : &tracer->influences, start.node,
            start.roles);
    }
    bool is_mixed = tracer->influences.count > 0;
    for (size_t i = 0; i < tracer->deciders.count; i++) {
        Reached decider = tracer->deciders.items[i];
        if (decider.node->walk != walk)
            add(tracer, &tracer->influences, decider.node, decider.roles);
        else if (decider.node->roles & DIRECT_ROLES)
            add(tracer, &tracer->deciding_origins, decider.node, decider.roles);
    }
    if (is_mixed)
        sort(&tracer->influences, compare_forwards);
    for (size_t i = 0; i < tracer->reached.count; i++) {
        FieldNode *node = tracer->reached.items[i].node;
        if (node->action && node->roles & DIRECT_ROLES)
            add(tracer, &tracer->steps, node, node->roles);
    }
    sort(&tracer->steps, compare_backwards);
    return !lineage_failed(tracer->lineage);
}

const ReachedList *tracer_step_inputs(Tracer *tracer, const FieldNode *step) {
    size_t listing = ++tracer->lineage->serials;
    ReachedList *inputs = &tracer->pending;
    inputs->count = 0;
    for (const Edge *edge = step->origins.first; edge && lineage_spend(tracer->lineage, 1);
         edge = edge->next) {
        bool is_repeat =
            edge->node->listing == listing ||
            (inputs->count && strcmp(inputs->items[inputs->count - 1].node->name, edge->node->name) == 0);
        edge->node->listing = listing;
        if (!is_repeat)
            add(tracer, inputs, edge->node, 0);
    }
    return inputs;
}
