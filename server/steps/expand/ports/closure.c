/* The port `closure`. It takes the descendants in depth-first order and lists each one's ancestors, the
 * furthest first and then depth-first: neighbours share most of theirs, which keeps them in the cache, and
 * the rows under an ancestor end up near each other on disk. The store generates pairs in the same order. */
#include "graph/counts.h"
#include "graph/reach.h"
#include "steps/expand/ports/ports.h"

#include <stdlib.h>

enum { CLOSURE_ANCESTOR, CLOSURE_DESCENDANT, CLOSURE_DISTANCE, CLOSURE_FIXED_COLUMNS };
enum { LOOKAHEAD = 8 };

typedef struct {
    const Expansion *expansion;
    Table shape;
    RouteMeasures measures;
    Graph upward; /* made only if it is searched */
} ClosurePort;

typedef struct {
    PortBatch batch;
    uint32_t *ancestors;
    uint32_t *descendants;
    const uint32_t *order;
    uint64_t *ranks;   /* of a search's finds: a position in the high half, and a place in the low */
    WalkTotals solved; /* started only if loops are solved */
} PairWriter;

static const MadeColumn COLUMNS[] = {
    {"ancestor_id", TYPE_TEXT, FROM_ID, .role = HOLDS_ANCESTOR_ID},
    {"descendant_id", TYPE_TEXT, FROM_ID, .role = HOLDS_DESCENDANT_ID},
    {"distance", TYPE_INTEGER, FROM_EDGES, .role = HOLDS_DISTANCE},
    {"max_distance", TYPE_INTEGER, FROM_EDGES, .is_optional = true, .role = HOLDS_MAX_DISTANCE},
    {"routes", TYPE_INTEGER, FROM_EDGES, .is_optional = true, .role = HOLDS_ROUTES},
    {"weight", TYPE_DECIMAL, FROM_WEIGHT, .role = HOLDS_WEIGHT},
};

ColumnRole *closure_roles(StepRun *run, Error *error) {
    return made_roles(run, &run->bound->ports[PORT_CLOSURE], COLUMNS, COUNT_OF(COLUMNS), HOLDS_DATA, error);
}

bool closure_declare(StepBinder *binder, Error *error) {
    const ExpandSettings *settings = binder->details;
    BoundPort *port = &binder->ports[PORT_CLOSURE];
    return trace_sources(binder, &port->influences, FROM_REACH | FROM_ORDER, error) &&
           declare_made(binder, port, COLUMNS, COUNT_OF(COLUMNS) - !settings->weight, error);
}

static uint32_t next_descendant(const ClosurePort *closure, const PairWriter *writer, uint32_t position) {
    const Expansion *expansion = closure->expansion;
    if (position + 2 * LOOKAHEAD < expansion->graph.node_count) {
        uint32_t later = writer->order[position + 2 * LOOKAHEAD];
        __builtin_prefetch(&expansion->ids.texts[later]);
        __builtin_prefetch(&expansion->levels[later]);
        __builtin_prefetch(&expansion->forest.parents[later]);
        __builtin_prefetch(expansion->ids.texts[writer->order[position + LOOKAHEAD]].bytes);
    }
    return writer->order[position];
}

/* Mends the trail from the top down to the last node, of `length` nodes, so that it leads to `node`. In
 * depth-first order only the node itself is new. */
static void mend_trail(const Expansion *expansion, uint32_t *trail, uint32_t length, uint32_t node) {
    for (uint32_t level = expansion->levels[node] + 1; level-- > 0; node = expansion->forest.parents[node]) {
        if (level < length && trail[level] == node)
            return;
        trail[level] = node;
    }
}

static bool write_forest(const ClosurePort *closure, PairWriter *writer, Error *error) {
    const Expansion *expansion = closure->expansion;
    Table *table = &writer->batch.table;
    int64_t *distances = table->columns[CLOSURE_DISTANCE].integers;
    uint32_t *trail = NEW(writer->batch.scratch, uint32_t, (size_t)expansion->max_level + 1, error);
    if (!trail)
        return false;
    Column *extra = &table->columns[CLOSURE_FIXED_COLUMNS];
    if (closure->measures.longest)
        extra++->integers = distances;
    for (size_t row = 0; closure->measures.routes && row < BATCH_ROWS; row++)
        extra->integers[row] = 1;
    for (uint32_t position = 0, length = 0; position < expansion->graph.node_count; position++) {
        uint32_t node = next_descendant(closure, writer, position);
        uint32_t depth = expansion->levels[node];
        mend_trail(expansion, trail, length, node);
        length = depth + 1;
        for (uint32_t level = 0; level < depth + expansion->settings.include_self; level++) {
            size_t row = table->row_count;
            writer->ancestors[row] = trail[level];
            writer->descendants[row] = node;
            distances[row] = depth - level;
            if (!batch_add_row(&writer->batch, error))
                return false;
        }
    }
    return true;
}

bool closure_refuse_measure(const Expansion *expansion, uint32_t ancestor, uint32_t descendant,
                            bool is_weight, Error *error) {
    error_set(error, ERROR_OVERFLOW, "the %s from \"%.*s\" to \"%.*s\" is out of range",
              is_weight ? "weight" : "number of routes", TEXT_ARG(expansion->ids.texts[ancestor]),
              TEXT_ARG(expansion->ids.texts[descendant]));
    error_hint(error, "%s",
               is_weight ? "A weight has at most 38 digits. Check those along the way."
                         : "Leave \"routes\" out of \"add\", or set \"max_depth\".");
    return blame_option(expansion->settings.step, is_weight ? "weight" : "add", error);
}

/* Solved weights are the totals that an amount of 1 at the descendant gives to its ancestors. */
static bool solve_weights(PairWriter *writer, const ReachSearch *reach, Error *error) {
    for (uint32_t place = 0; place < reach->count; place++)
        writer->solved.amounts[reach->nodes[place]] = precise_of(place == 0);
    return walk_totals_climb(&writer->solved, reach->nodes, reach->count, error);
}

static bool read_solved_weight(const Expansion *expansion, const PairWriter *writer, size_t row, Decimal *out,
                               Error *error) {
    uint32_t ancestor = writer->ancestors[row];
    return precise_to_decimal(writer->solved.amounts[ancestor], SOLVED_PLACES, out) ||
           closure_refuse_measure(expansion, ancestor, writer->descendants[row], true, error);
}

static int highest_first(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

/* The search has them by distance already. They are listed from the last rank back. */
static void rank_ancestors(const uint32_t *positions, const ReachSearch *reach, uint64_t *ranks) {
    for (uint32_t first = 0, end = 0; first < reach->count; first = end) {
        while (end < reach->count && reach->distances[end] == reach->distances[first])
            end++;
        ranks[first] = first;
        if (end - first == 1)
            continue;
        for (uint32_t place = first; place < end; place++)
            ranks[place] = (uint64_t)positions[reach->nodes[place]] << 32 | place;
        qsort(ranks + first, end - first, sizeof *ranks, highest_first);
    }
}

static bool write_ancestors(const ClosurePort *closure, PairWriter *writer, const ReachSearch *reach,
                            Error *error) {
    Table *table = &writer->batch.table;
    uint32_t nearest = closure->expansion->settings.include_self ? 0 : 1;
    if (closure->expansion->walks && !solve_weights(writer, reach, error))
        return false;
    rank_ancestors(closure->expansion->forest.positions, reach, writer->ranks);
    for (uint32_t rank = reach->count; rank-- > nearest;) {
        uint32_t place = (uint32_t)writer->ranks[rank];
        size_t row = table->row_count;
        Column *column = &table->columns[CLOSURE_DISTANCE];
        writer->ancestors[row] = reach->nodes[place];
        writer->descendants[row] = reach->nodes[0];
        column++->integers[row] = reach->distances[place];
        if (closure->measures.longest)
            column++->integers[row] = reach->longest[place];
        if (closure->measures.routes)
            column++->integers[row] = reach->routes[place];
        if (closure->measures.weights)
            column->decimals[row] = shown_weight(reach->weights[place]);
        if (closure->expansion->walks &&
            !read_solved_weight(closure->expansion, writer, row, &column->decimals[row], error))
            return false;
        if (!batch_add_row(&writer->batch, error))
            return false;
    }
    return true;
}

static void word_overflow(const ClosurePort *closure, const ReachSearch *reach, Error *error) {
    const Expansion *expansion = closure->expansion;
    closure_refuse_measure(expansion, closure->upward.targets[reach->failed_edge], reach->nodes[0],
                           !reach->routes_overflowed, error);
    table_locate(reach->task, &expansion->rows,
                 expansion->graph.labels[closure->upward.labels[reach->failed_edge]], NULL, error);
}

/* Searches upward from each node in turn. */
static bool write_graph(const ClosurePort *closure, PairWriter *writer, Error *error) {
    ReachSearch reach;
    writer->ranks = NEW(writer->batch.scratch, uint64_t, closure->upward.node_count, error);
    if (!writer->ranks || !reach_start(&reach, writer->batch.task, writer->batch.scratch, &closure->upward,
                                       closure->measures, error))
        return false;
    for (uint32_t position = 0; position < closure->upward.node_count; position++) {
        if (!reach_from(&reach, next_descendant(closure, writer, position), error)) {
            if (error->code == ERROR_OVERFLOW)
                word_overflow(closure, &reach, error);
            return false;
        }
        if (!write_ancestors(closure, writer, &reach, error))
            return false;
    }
    return true;
}

/* Depth-first, but that a node's later versions follow its first. */
static const uint32_t *order_descendants(Arena *scratch, const Expansion *expansion, Error *error) {
    const Timelines *timelines = &expansion->timelines;
    uint32_t count = expansion->graph.node_count;
    const uint32_t *depth_first = forest_order(scratch, &expansion->forest, count, error);
    if (!depth_first || !is_dated(&expansion->settings))
        return depth_first;
    uint32_t *order = NEW(scratch, uint32_t, count, error);
    for (uint32_t position = 0, listed = 0; order && position < count; position++) {
        const uint32_t *starts = &timelines->versions.starts[timelines->keys[depth_first[position]]];
        if (timelines->versions.rows[starts[0]] == depth_first[position])
            for (uint32_t i = starts[0]; i < starts[1]; i++)
                order[listed++] = timelines->versions.rows[i];
    }
    arena_release(scratch, depth_first);
    return order;
}

static bool produce_closure(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const ClosurePort *closure = state;
    const Expansion *expansion = closure->expansion;
    PairWriter writer;
    if (!batch_start(&writer.batch, task, scratch, &closure->shape, sink, error))
        return false;
    for (size_t i = 0; i < closure->shape.column_count; i++)
        writer.batch.table.columns[i].nulls = NULL;
    writer.ancestors = batch_select(&writer.batch, CLOSURE_ANCESTOR, &expansion->ids, error);
    writer.descendants = batch_select(&writer.batch, CLOSURE_DESCENDANT, &expansion->ids, error);
    writer.order = order_descendants(scratch, expansion, error);
    if (!writer.ancestors || !writer.descendants || !writer.order)
        return false;
    if (expansion->walks && !walk_totals_start(&writer.solved, task, scratch, expansion->walks, error))
        return false;
    if (!(closure->upward.starts ? write_graph : write_forest)(closure, &writer, error))
        return false;
    return batch_flush(&writer.batch, error);
}

/* Counts the nodes on a longest route to each node. That is the closure's size in a forest, and otherwise a
 * lower bound that costs no search. */
static uint64_t count_pairs_in_line(const Expansion *expansion) {
    uint64_t count = 0;
    for (uint32_t node = 0; node < expansion->graph.node_count; node++)
        count += expansion->load_levels[node] + expansion->settings.include_self;
    return count;
}

bool closure_allow_pairs(StepRun *run, uint64_t count, Error *error) {
    if (task_allow_rows(run->task, count, "the closure", error))
        return true;
    error_hint(error, "Ask for \"nodes\" alone and look pairs up with /ancestors and /descendants, or narrow "
                      "the hierarchy with \"start\" or \"max_depth\".");
    return false;
}

static bool count_pairs(StepRun *run, const ClosurePort *closure, uint64_t *count, Error *error) {
    const Expansion *expansion = closure->expansion;
    uint64_t left_out = expansion->settings.include_self ? 0 : expansion->graph.node_count;
    uint64_t limit = run->task->limits.rows;
    ReachCounts reached = {.limit = limit ? limit + left_out : 0};
    if (!closure_allow_pairs(run, *count, error) ||
        !reach_count(run->task, run->scratch, &closure->upward, &expansion->loops, &reached, error))
        return false;
    *count = reached.total - left_out;
    return closure_allow_pairs(run, *count, error);
}

bool closure_fill(StepRun *run, const Expansion *expansion, Error *error) {
    Rows *rows = &run->ports[PORT_CLOSURE].rows;
    ClosurePort *closure = NEW(run->arena, ClosurePort, 1, error);
    if (!closure)
        return false;
    RouteMeasures measures = {option_lists(run->spec, "add", "max_distance"),
                              option_lists(run->spec, "add", "routes"),
                              expansion->walks ? NULL : expansion->weights};
    *closure = (ClosurePort){expansion, rows->table, measures};
    *rows = (Rows){rows->table, produce_closure, closure, count_pairs_in_line(expansion)};
    if (expansion->is_forest && !expansion->weights)
        return true;
    if ((measures.longest || measures.routes) && !expansion_allow_routes(expansion, run->task, error))
        return blame_option(expansion->settings.step, "add", error);
    if (!graph_reverse(run->task, run->arena, &expansion->followed, &closure->upward, error))
        return false;
    /* The pairs of a dated hierarchy's versions are merged before they count. */
    return expansion->is_forest || is_dated(&expansion->settings) ||
           count_pairs(run, closure, &rows->produced_count, error);
}
