/* Gaussian elimination, as it looks on a graph. To eliminate a node, each of its parents gets an edge to each
 * of its children, which stands for all walks through it. The node with the fewest such pairs goes first, so
 * a ring or a tree with a few edges back stays sparse, and costs only the square of its size, as its closure
 * does. A loop in which all hold all costs the cube.
 *
 * Where no weight is negative, the sums over walks are finite just when, at each elimination, the node's edge
 * to itself weighs less than 1. That needs no pivoting. With negative weights, their sizes must pass the same
 * test, or the sum would depend on the order of its terms. */
#include "graph/walks/system.h"

typedef struct {
    Task *task;
    Arena *arena;
    LoopSystem *system;
    size_t term_capacity;
    Precise *weights; /* by parent, then child */
    bool *is_eliminated;
    uint32_t *parent_counts;
    uint32_t *child_counts;
    size_t work;
} Factoring;

static bool refuse_gain(Error *error) {
    return FAIL(error, ERROR_ROUTES_OVER_LOOP, "the weights of a loop do not die out");
}

static bool spend(Factoring *factoring, size_t work, Error *error) {
    size_t before = factoring->work;
    factoring->work += work;
    return before >> 16 == factoring->work >> 16 || task_check(factoring->task, error);
}

static Precise *weight_of(const Factoring *factoring, uint32_t parent, uint32_t child) {
    return &factoring->weights[(size_t)parent * factoring->system->size + child];
}

static uint32_t choose_cheapest(const Factoring *factoring) {
    uint32_t best = 0;
    uint64_t least = UINT64_MAX;
    for (uint32_t place = 0; place < factoring->system->size; place++) {
        uint64_t pairs = (uint64_t)factoring->parent_counts[place] * factoring->child_counts[place];
        if (!factoring->is_eliminated[place] && pairs < least) {
            best = place;
            least = pairs;
        }
    }
    return best;
}

/* Moves the edges between `place` and the nodes that are left into the system's terms. */
static void take_edges(Factoring *factoring, uint32_t place, bool are_from_parents) {
    LoopSystem *system = factoring->system;
    for (uint32_t other = 0; other < system->size; other++) {
        if (factoring->is_eliminated[other])
            continue;
        Precise weight =
            are_from_parents ? *weight_of(factoring, other, place) : *weight_of(factoring, place, other);
        if (weight.high == 0)
            continue;
        system->terms[system->term_count++] = (SystemTerm){other, weight};
        (are_from_parents ? factoring->child_counts : factoring->parent_counts)[other]--;
    }
}

static void add_weight(Factoring *factoring, uint32_t parent, uint32_t child, Precise a, Precise b) {
    Precise *weight = weight_of(factoring, parent, child);
    bool was_edge = weight->high != 0;
    *weight = precise_add_product(*weight, a, b);
    if (parent != child && was_edge != (weight->high != 0)) {
        factoring->child_counts[parent] += was_edge ? -1U : 1U;
        factoring->parent_counts[child] += was_edge ? -1U : 1U;
    }
}

static bool eliminate(Factoring *factoring, Elimination *out, Error *error) {
    LoopSystem *system = factoring->system;
    uint32_t place = out->place = choose_cheapest(factoring);
    Precise loss = precise_add(precise_of(1), precise_negate(*weight_of(factoring, place, place)));
    if (!(loss.high > 1 / MAX_GAIN))
        return refuse_gain(error);
    out->gain = precise_divide(precise_of(1), loss);

    size_t needed = system->term_count + factoring->parent_counts[place] + factoring->child_counts[place];
    if (!RESERVE(factoring->arena, system->terms, factoring->term_capacity, needed, error))
        return false;
    factoring->is_eliminated[place] = true;
    out->parents_start = system->term_count;
    take_edges(factoring, place, true);
    out->children_start = system->term_count;
    take_edges(factoring, place, false);
    out->end = system->term_count;

    for (size_t i = out->parents_start; i < out->children_start; i++) {
        SystemTerm parent = system->terms[i];
        Precise through = precise_multiply(parent.weight, out->gain);
        for (size_t j = out->children_start; j < out->end; j++)
            add_weight(factoring, parent.place, system->terms[j].place, through, system->terms[j].weight);
        if (!spend(factoring, out->end - out->children_start, error))
            return false;
    }
    return spend(factoring, system->size, error);
}

static bool eliminate_all(Factoring *factoring, LoopEdges loop, bool ignores_signs, Error *error) {
    size_t size = loop.size;
    memset(factoring->weights, 0, size * size * sizeof(Precise));
    memset(factoring->is_eliminated, 0, size * sizeof(bool));
    memset(factoring->parent_counts, 0, size * sizeof(uint32_t));
    memset(factoring->child_counts, 0, size * sizeof(uint32_t));
    factoring->system->term_count = 0;
    for (size_t i = 0; i < loop.edge_count; i++) {
        LoopEdge edge = loop.edges[i];
        add_weight(factoring, edge.parent, edge.child, edge.weight,
                   precise_of(ignores_signs && edge.weight.high < 0 ? -1 : 1));
        if (!spend(factoring, 1, error))
            return false;
    }
    for (size_t i = 0; i < size; i++)
        if (!eliminate(factoring, &factoring->system->eliminations[i], error))
            return false;
    return true;
}

static inline Precise lane_of(const Lanes *values, size_t lane) {
    return (Precise){values->highs[lane], values->lows[lane]};
}

static void add_to_lanes(Lanes *restrict sums, Precise weight, const Lanes *restrict amounts) {
    for (size_t lane = 0; lane < LANES; lane++) {
        Precise sum = precise_add_product(lane_of(sums, lane), weight, lane_of(amounts, lane));
        sums->highs[lane] = sum.high;
        sums->lows[lane] = sum.low;
    }
}

static bool are_zero(const Lanes *values) {
    for (size_t lane = 0; lane < LANES; lane++)
        if (values->highs[lane] != 0)
            return false;
    return true;
}

/* Hands each node's amount up to the parents that it had when it went, and then, in the opposite order, adds
 * what its children of that time have. */
static void substitute(const LoopSystem *system, Lanes *values) {
    const Elimination *first = system->eliminations, *end = first + system->size;
    const SystemTerm *terms = system->terms;
    for (const Elimination *node = first; node < end; node++) {
        if (are_zero(&values[node->place]))
            continue;
        Lanes amount = {0};
        add_to_lanes(&amount, node->gain, &values[node->place]);
        for (size_t i = node->parents_start; i < node->children_start; i++)
            add_to_lanes(&values[terms[i].place], terms[i].weight, &amount);
    }
    for (size_t left = system->size; left-- > 0;) {
        const Elimination *node = &first[left];
        Lanes sum = values[node->place];
        for (size_t i = node->children_start; i < node->end; i++)
            add_to_lanes(&sum, terms[i].weight, &values[terms[i].place]);
        values[node->place] = (Lanes){0};
        add_to_lanes(&values[node->place], node->gain, &sum);
    }
}

/* The weights are no longer needed, so the sums take their place. */
static bool sum_walks(Factoring *factoring, Error *error) {
    LoopSystem *system = factoring->system;
    uint32_t size = system->size;
    Lanes *values = NEW(factoring->arena, Lanes, size, error);
    system->walks = factoring->weights;
    for (uint32_t first = 0; first < size; first += LANES) {
        if (!values || !spend(factoring, LANES * (size + system->term_count), error))
            return false;
        uint32_t count = size - first < LANES ? size - first : LANES;
        memset(values, 0, size * sizeof *values);
        for (uint32_t lane = 0; lane < count; lane++)
            values[first + lane].highs[lane] = 1;
        substitute(system, values);
        for (uint32_t lane = 0; lane < count; lane++) {
            Precise *sums = weight_of(factoring, first + lane, 0);
            for (uint32_t start = 0; start < size; start++)
                sums[start] = lane_of(&values[start], lane);
            if (!(sums[first + lane].high < MAX_GAIN))
                return refuse_gain(error);
        }
    }
    arena_release(factoring->arena, values);
    return true;
}

static bool has_negative_weight(LoopEdges loop) {
    for (size_t i = 0; i < loop.edge_count; i++)
        if (loop.edges[i].weight.high < 0)
            return true;
    return false;
}

bool system_factor(Task *task, Arena *arena, LoopEdges loop, LoopSystem *out, Error *error) {
    *out = (LoopSystem){loop.size, NEW(arena, Elimination, loop.size, error)};
    Factoring factoring = {.task = task,
                           .arena = arena,
                           .system = out,
                           .weights = NEW(arena, Precise, (size_t)loop.size * loop.size, error),
                           .is_eliminated = NEW(arena, bool, loop.size, error),
                           .parent_counts = NEW(arena, uint32_t, loop.size, error),
                           .child_counts = NEW(arena, uint32_t, loop.size, error)};
    if (!out->eliminations || !factoring.weights || !factoring.is_eliminated || !factoring.parent_counts ||
        !factoring.child_counts)
        return false;
    if (has_negative_weight(loop) && !eliminate_all(&factoring, loop, true, error))
        return false;
    if (!eliminate_all(&factoring, loop, false, error))
        return false;
    arena_release(arena, factoring.is_eliminated);
    arena_release(arena, factoring.parent_counts);
    arena_release(arena, factoring.child_counts);
    return sum_walks(&factoring, error);
}

/* Few amounts are quicker to look up in `walks`, and many to substitute. */
size_t system_solve(const LoopSystem *system, Precise *values, Lanes *spare) {
    size_t size = system->size, to_look_up = 0, to_substitute = LANES * (system->term_count + 2 * size);
    for (size_t place = 0; place < size; place++) {
        to_look_up += values[place].high != 0 ? size : 0;
        spare[place] = (Lanes){{values[place].high}, {values[place].low}};
        values[place] = precise_of(0);
    }
    if (to_substitute < to_look_up) {
        substitute(system, spare);
        for (size_t place = 0; place < size; place++)
            values[place] = lane_of(&spare[place], 0);
        return to_substitute;
    }
    for (size_t end = 0; end < size; end++) {
        Precise amount = lane_of(&spare[end], 0);
        for (size_t start = 0; amount.high != 0 && start < size; start++)
            values[start] = precise_add_product(values[start], system->walks[end * size + start], amount);
    }
    return to_look_up;
}
