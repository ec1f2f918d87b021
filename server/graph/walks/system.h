/* The linear system of one loop: x[parent] = b[parent] + the sum of weight * x[child] over the loop's edges.
 * It is factored once, and then solved for any number of b. Nodes go by their places in the loop, from 0. */
#pragma once

#include "base/task.h"
#include "graph/walks/precise.h"

/* The most that going round may multiply an amount by. Past this, rounding could reach the twelfth place, and
 * a loop that loses nothing could pass for one that loses very little. */
#define MAX_GAIN 1e8

typedef struct {
    uint32_t parent;
    uint32_t child;
    Precise weight;
} LoopEdge;

typedef struct {
    uint32_t size; /* in nodes */
    const LoopEdge *edges;
    size_t edge_count;
} LoopEdges;

typedef struct {
    uint32_t place;
    Precise weight;
} SystemTerm;

/* A node, with its parents and then its children among the nodes that were left when it was eliminated. */
typedef struct {
    uint32_t place;
    Precise gain; /* 1 / (1 - the weight of the walks that come back to it through earlier nodes) */
    size_t parents_start;
    size_t children_start;
    size_t end;
} Elimination;

typedef struct {
    uint32_t size;
    Elimination *eliminations; /* in order */
    SystemTerm *terms;
    size_t term_count;
    /* The sum over all walks within the loop, by the place where they end and then where they start. */
    Precise *walks;
} LoopSystem;

/* Fails with `routes_over_loop`, which is left to the caller to word, if the weights do not die out. */
MUST_USE bool system_factor(Task *task, Arena *arena, LoopEdges loop, LoopSystem *out, Error *error);

/* One node's values for several b at once, laid out so that the compiler can work on them side by side. */
enum { LANES = 8 };
typedef struct {
    double highs[LANES];
    double lows[LANES];
} Lanes;

/* Turns b into x, in `values`. `spare` has room for as many. Gives the number of products that it took. */
size_t system_solve(const LoopSystem *system, Precise *values, Lanes *spare);

/* The sum over the walks from a node back to it, the empty one included. */
static inline Precise system_returns(const LoopSystem *system, uint32_t place) {
    return system->walks[(size_t)place * system->size + place];
}
