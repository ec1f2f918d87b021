/* The cycle report. The loops' nodes and inner edges become a small graph of their own, numbered loop by loop
 * and by id within each, so that every list of an entry is a run of it. */
#include "steps/expand/build/stages.h"
#include "steps/expand/ports/batch.h"
#include "table/keys.h"

enum { MAX_LISTED = 1000 };

typedef struct {
    const char *step;
    const Table *rows;
    Column column;
    uint32_t count;
    const uint32_t *starts; /* by entry: its first node */
    bool *is_reachable;     /* by entry */
    uint32_t *nodes_below;  /* by entry */
    Text *ids;
    Graph graph;  /* labels are rows */
    bool *is_cut; /* by row */
} Report;

static void write_ids(const Report *report, const uint32_t *nodes, uint32_t first, size_t count,
                      Buffer *out) {
    for (uint32_t i = 0; i < count && i < MAX_LISTED; i++) {
        buffer_add_string(out, i ? "," : "");
        json_write_string(out, report->ids[nodes ? nodes[i] : first + i]);
    }
}

static void write_edge(const Report *report, Task *task, uint32_t node, uint32_t edge, Buffer *out) {
    uint32_t row = report->graph.labels[edge];
    RowOrigin origin = table_origin(report->rows, row);
    char digits[DECIMAL_TEXT_SIZE];
    buffer_add(out, TEXT("{\"parent_id\":"));
    json_write_string(out, report->ids[node]);
    buffer_add(out, TEXT(",\"child_id\":"));
    json_write_string(out, report->ids[report->graph.targets[edge]]);
    buffer_add_string(out, report->is_cut[row] ? ",\"cut\":true" : ",\"cut\":false");
    if (!origin) {
        buffer_add(out, TEXT(",\"source\":null,\"row\":null}"));
        return;
    }
    buffer_add(out, TEXT(",\"source\":"));
    json_write_string(out, text_of(task_source(task, origin).step));
    buffer_add(out, TEXT(",\"row\":"));
    buffer_add(out, (Text){digits, integer_format(origin_row(origin), digits)});
    buffer_add_byte(out, '}');
}

static void write_edges(const Report *report, Task *task, uint32_t entry, Buffer *out) {
    const Graph *graph = &report->graph;
    size_t listed = 0;
    for (int wants_cut = 1; wants_cut >= 0; wants_cut--) {
        for (uint32_t node = report->starts[entry]; node < report->starts[entry + 1]; node++) {
            for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
                if (report->is_cut[graph->labels[edge]] != wants_cut)
                    continue;
                if (listed == MAX_LISTED)
                    return;
                buffer_add_string(out, listed++ ? "," : "");
                write_edge(report, task, node, edge, out);
            }
        }
    }
}

static void write_entry(const Report *report, Task *task, uint32_t entry, const uint32_t *loop,
                        size_t loop_length, Buffer *out) {
    uint32_t first = report->starts[entry];
    uint32_t size = report->starts[entry + 1] - first;
    uint32_t edge_count = report->graph.starts[first + size] - report->graph.starts[first];
    buffer_add(out, TEXT("{\"step\":"));
    json_write_string(out, text_of(report->step));
    buffer_format(out, ",\"size\":%u,\"nodes\":[", size);
    write_ids(report, NULL, first, size, out);
    buffer_add(out, TEXT("],\"loop\":["));
    write_ids(report, loop, 0, loop_length, out);
    buffer_format(out, "],\"reachable\":%s,\"nodes_below\":%u,\"edges\":[",
                  report->is_reachable[entry] ? "true" : "false", report->nodes_below[entry]);
    write_edges(report, task, entry, out);
    buffer_add_string(out,
                      edge_count > MAX_LISTED || loop_length > MAX_LISTED ? "],\"truncated\":true}" : "]}");
}

static bool produce_cycles(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const Report *report = state;
    Column column = report->column;
    Table shape = {&column, 1};
    Buffer json = buffer_make(scratch);
    uint32_t *previous = new_unset(scratch, report->graph.node_count, error);
    uint32_t *loop = NEW(scratch, uint32_t, (size_t)report->graph.node_count + 1, error);
    Batch batch;
    if (!previous || !loop || !batch_start(&batch, task, scratch, &shape, sink, error))
        return false;
    for (uint32_t entry = 0; entry < report->count; entry++) {
        size_t length;
        if (!loop_shortest(task, &report->graph, report->starts[entry], previous, loop, &length, error))
            return false;
        json.length = 0;
        write_entry(report, task, entry, loop, length, &json);
        if (!batch_keep_text(&batch, 0, &json, error) || !batch_add_row(&batch, error))
            return false;
    }
    return batch_flush(&batch, error);
}

/* The draft's number for each node of the report. */
static uint32_t *order_nodes(const Draft *draft, Report *report, Error *error) {
    Step *step = draft->step;
    size_t count = draft->problems->lists[PROBLEM_CYCLE].count;
    uint32_t *by_id = NEW(step->scratch, uint32_t, count, error);
    uint32_t *entries = NEW(step->scratch, uint32_t, count, error);
    uint32_t *loop_entries = new_unset(step->scratch, draft->loops.count, error);
    if (!by_id || !entries || !loop_entries)
        return NULL;
    for (uint32_t node = 0, listed = 0; node < draft->node_count; node++)
        if (loop_of(&draft->loops, node) != NO_LOOP)
            by_id[listed++] = node;
    Column ids = {.type = TYPE_TEXT, .texts = draft->ids.texts};
    if (!order_rows(step->task, &(SortKey){&ids}, 1, by_id, count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t *entry = &loop_entries[loop_of(&draft->loops, by_id[i])];
        if (*entry == NO_ROW)
            *entry = report->count++;
        entries[i] = *entry;
    }
    Members members;
    if (!keys_members(step->task, step->arena, entries, count, report->count, &members, error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        entries[i] = by_id[members.rows[i]];
    arena_release(step->arena, members.rows);
    arena_release(step->scratch, by_id);
    arena_release(step->scratch, loop_entries);
    report->starts = members.starts;
    return entries;
}

/* Grouping the edges by child and then by parent leaves each parent's in the order of its children. */
static bool keep_inner_edges(const Draft *draft, Report *report, const uint32_t *nodes, uint32_t count,
                             Arena *scratch, Error *error) {
    Step *step = draft->step;
    const Graph *graph = &draft->graph;
    size_t rows = draft->expansion->rows.row_count;
    uint32_t *numbers = NEW(scratch, uint32_t, draft->node_count, error);
    uint32_t *parents = new_unset(scratch, rows, error);
    uint32_t *children = new_unset(scratch, rows, error);
    report->is_cut = NEW(step->arena, bool, rows, error);
    if (!numbers || !parents || !children || !report->is_cut)
        return false;
    for (uint32_t i = 0; i < count; i++)
        numbers[nodes[i]] = i;
    for (uint32_t node = 0; node < draft->node_count; node++) {
        if (!task_tick(step->task, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t child = graph->targets[edge];
            uint32_t row = graph->labels[edge];
            if (!share_loop(&draft->loops, node, child))
                continue;
            parents[row] = numbers[node];
            children[row] = numbers[child];
            report->is_cut[row] = !edge_is_open(graph, edge) && search_has(&draft->levels, node) &&
                                  search_has(&draft->levels, child);
        }
    }
    Graph by_child;
    return graph_build(step->task, scratch, count, (EdgeList){children, parents, NULL, rows}, &by_child,
                       error) &&
           graph_build(step->task, step->arena, count,
                       (EdgeList){parents, children, by_child.labels, by_child.edge_count}, &report->graph,
                       error);
}

static bool count_nodes_below(const Draft *draft, Report *report, const uint32_t *nodes, Error *error) {
    Step *step = draft->step;
    Search below;
    if (!search_start(&below, step->scratch, draft->node_count, error))
        return false;
    for (uint32_t entry = 0; entry < report->count; entry++) {
        uint32_t counted = below.count;
        search_seed(&below, nodes[report->starts[entry]]);
        Graph all_open = draft->graph;
        all_open.is_closed = NULL;
        if (!search_spread(&below, step->task, &all_open, ANY_DEPTH, error))
            return false;
        for (; counted < below.count; counted++)
            report->nodes_below[entry] += !search_has(&draft->from_roots, below.found[counted]) &&
                                          loop_of(&draft->loops, below.found[counted]) == NO_LOOP;
    }
    return true;
}

static bool fill_report(const Draft *draft, Report *report, Error *error) {
    Arena *arena = draft->step->arena;
    const uint32_t *nodes = order_nodes(draft, report, error);
    if (!nodes)
        return false;
    uint32_t count = report->starts[report->count];
    report->ids = NEW(arena, Text, count, error);
    report->is_reachable = NEW(arena, bool, report->count, error);
    report->nodes_below = NEW(arena, uint32_t, report->count, error);
    if (!report->ids || !report->is_reachable || !report->nodes_below)
        return false;
    for (uint32_t i = 0; i < count; i++)
        report->ids[i] = draft->ids.texts[nodes[i]];
    for (uint32_t entry = 0; entry < report->count; entry++)
        report->is_reachable[entry] = search_has(&draft->from_roots, nodes[report->starts[entry]]);
    Arena scratch = arena_make(arena->budget);
    bool ok = keep_inner_edges(draft, report, nodes, count, &scratch, error);
    arena_free(&scratch);
    return ok && (!draft->problems->lists[PROBLEM_BELOW_CYCLE].count ||
                  count_nodes_below(draft, report, nodes, error));
}

bool draft_report_cycles(Draft *draft, Rows *out, Error *error) {
    Report *report = NEW(draft->step->arena, Report, 1, error);
    if (!report)
        return false;
    *report = (Report){draft->step->name, &draft->expansion->rows, {.name = "cycle", .type = TYPE_TEXT}};
    if (draft->loops.count && !fill_report(draft, report, error))
        return false;
    *out = (Rows){{&report->column, 1}, produce_cycles, report, report->count};
    return true;
}
