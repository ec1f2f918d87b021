/* The spans (graph/spans.h) are made twice, once to be counted and once to be written, so they are never all
 * in memory. A span costs PostgreSQL about what a pair does, and a pair is quicker to read. So they are
 * chosen only where they halve the rows.
 *
 * The view tries each span on every node under its head. A span that is split into many pieces has that done
 * for each, so the tries are counted too. */
#include "store/results/write/spans.h"
#include "graph/spans.h"
#include "store/results/write/own_rows.h"

enum { LEAST_PAIRS_PER_SPAN = 2, MOST_TRIES_PER_PAIR = 2 };

enum { OWN_HEAD, OWN_FIRST, OWN_LAST, OWN_DEPTH, OWN_ANCESTOR, OWN_ID, OWN_ID_PARTS };

static const OwnColumn SPAN_COLUMNS[] = {
    [OWN_HEAD] = {"head", SQL_INTEGER},         [OWN_FIRST] = {"first", SQL_INTEGER},
    [OWN_LAST] = {"last", SQL_INTEGER},         [OWN_DEPTH] = {"depth", SQL_INTEGER},
    [OWN_ANCESTOR] = {"ancestor", SQL_INTEGER}, [OWN_ID] = {"id", SQL_TEXT},
};

struct SpanRows {
    const Hierarchy *hierarchy;
    SpannedGraph graph;
    OwnColumns own;
    uint64_t count;
};

/* ---- Choosing ---- */

typedef struct {
    SpanRows *source;
    uint64_t pair_count;
    uint64_t tries;
    bool is_too_many;
} SpanCounter;

static bool count_span(void *context, Span span, Error *error) {
    (void)error;
    SpanCounter *counter = context;
    SpanRows *source = counter->source;
    source->count++;
    counter->tries += source->graph.sizes[source->graph.order[span.head]];
    uint64_t pairs_and_selves = counter->pair_count + source->graph.upward.node_count;
    counter->is_too_many = source->count * LEAST_PAIRS_PER_SPAN > counter->pair_count ||
                           counter->tries > MOST_TRIES_PER_PAIR * pairs_and_selves;
    return !counter->is_too_many;
}

/* The links that the closure follows, from child to parent. */
static bool build_upward(const TreeRequest *request, Arena *scratch, Graph *out, Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    const Links *links = &hierarchy->links;
    uint32_t *parents = NEW(scratch, uint32_t, links->count, error);
    if (!parents)
        return false;
    for (size_t link = 0; link < links->count; link++)
        parents[link] = links->is_cut[link] && !hierarchy->keeps_loops ? NO_NODE : links->parents[link];
    EdgeList edges = {.sources = links->children, .targets = parents, .count = links->count};
    return graph_build(request->task, request->arena, hierarchy->nodes.row_count, edges, out, error);
}

bool spans_weigh(const TreeRequest *request, const uint32_t *nodes, uint64_t pair_count, const SpanRows **out,
                 Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    SpanRows *source = NEW(request->arena, SpanRows, 1, error);
    if (!source || !own_columns_start(request->arena, SPAN_COLUMNS, COUNT_OF(SPAN_COLUMNS),
                                      hierarchy->id_parts.column_count, &source->own, error))
        return false;
    if (!own_columns_add_id_parts(request->arena, &source->own, &hierarchy->id_parts, error))
        return false;
    source->hierarchy = hierarchy;
    source->graph = (SpannedGraph){.order = nodes,
                                   .depths = hierarchy->depths,
                                   .sizes = hierarchy->sizes,
                                   .include_self = hierarchy->include_self};
    Arena scratch = arena_make(request->arena->budget);
    SpanCounter counter = {source, pair_count};
    bool ok = build_upward(request, &scratch, &source->graph.upward, error) &&
              spans_send(request->task, &scratch, &source->graph, (SpanSink){count_span, &counter}, error);
    arena_free(&scratch);
    *out = ok ? source : NULL;
    if (counter.is_too_many)
        graph_release(request->arena, &source->graph.upward);
    return ok || counter.is_too_many;
}

/* ---- Writing ---- */

typedef struct {
    const SpanRows *source;
    Task *task;
    RowSink sink;
    Span *spans; /* a batch */
    size_t count;
} SpanWriter;

static bool fill_span_columns(void *context, const OwnBatch *batch, Error *error) {
    const SpanWriter *writer = context;
    const Hierarchy *hierarchy = writer->source->hierarchy;
    Column *columns = batch->columns;
    uint32_t *ancestors = NEW(batch->arena, uint32_t, batch->count, error);
    if (!ancestors)
        return false;
    for (size_t row = 0; row < batch->count; row++) {
        const Span *span = &writer->spans[row];
        ancestors[row] = span->ancestor;
        columns[OWN_HEAD].integers[row] = span->head;
        columns[OWN_FIRST].integers[row] = span->first;
        columns[OWN_LAST].integers[row] = span->last;
        columns[OWN_DEPTH].integers[row] = span->depth;
        columns[OWN_ANCESTOR].integers[row] = hierarchy->positions[span->ancestor];
    }
    const Column *ids = &hierarchy->nodes.columns[NODES_ID];
    return column_select(batch->arena, ids, ancestors, batch->count, &columns[OWN_ID], error) &&
           own_fill_id_parts(batch, OWN_ID_PARTS, &hierarchy->id_parts, ancestors, error);
}

static bool flush_spans(SpanWriter *writer, Error *error) {
    const OwnColumns *own = &writer->source->own;
    Table shape = {.row_count = writer->count};
    OwnRows rows = {own->items, own->count, &shape, NULL, fill_span_columns, writer};
    writer->count = 0;
    return own_rows_send(writer->task, &rows, writer->sink, error);
}

static bool write_span(void *context, Span span, Error *error) {
    SpanWriter *writer = context;
    writer->spans[writer->count++] = span;
    return writer->count < BATCH_ROWS || flush_spans(writer, error);
}

static bool produce_spans(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const SpanRows *source = state;
    SpanWriter writer = {source, task, sink, NEW(scratch, Span, BATCH_ROWS, error)};
    return writer.spans &&
           spans_send(task, scratch, &source->graph, (SpanSink){write_span, &writer}, error) &&
           flush_spans(&writer, error);
}

/* The planner takes any span to cover a ninth of the nodes, so it would scan them all for an ancestor with
 * ten spans. Hence it is told that each has one, and keeps one common value at most, even after autovacuum.
 */
bool spans_plan(const TreeRequest *request, const SpanRows *source, StoredTree *tree, TablePlan *plan,
                Error *error) {
    *plan = (TablePlan){.stored = &tree->spans,
                        .rows = {.produce = produce_spans, .state = source, .produced_count = source->count},
                        .own_columns = source->own.items,
                        .own_count = source->own.count,
                        .sampled_columns = "head, id",
                        .alterations = "ALTER id SET (n_distinct = -1), ALTER id SET STATISTICS 1"};
    table_plan_add_index(plan, INDEX_BTREE, "id text_pattern_ops");
    table_plan_add_index(plan, INDEX_BTREE, "head");
    return table_plan_lay_out(plan, request->arena, error);
}
