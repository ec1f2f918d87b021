/* Writes the cycle report: a row of JSON for each loop. It is stored beside the ports, but is none of them.
 */
#include "steps/expand/ports/ports.h"

enum { MAX_LISTED = 1000 };

static Column ENTRY = {"cycle", TYPE_TEXT};
static const Table SCHEMA = {&ENTRY, 1};

static void write_ids(const CycleReport *report, const uint32_t *nodes, uint32_t first, size_t count,
                      Buffer *out) {
    for (uint32_t i = 0; i < count && i < MAX_LISTED; i++) {
        buffer_add_string(out, i ? "," : "");
        json_write_string(out, report->ids[nodes ? nodes[i] : first + i]);
    }
}

/* The look-ups cannot give it, if no root reaches the loop. */
static void write_label(const Expansion *expansion, uint32_t row, Buffer *out) {
    size_t label = expansion->settings.roles.label;
    char scratch[VALUE_TEXT_SIZE];
    if (label == NO_COLUMN || column_is_null(&expansion->rows.columns[label], row))
        return;
    buffer_add(out, TEXT(",\"child_label\":"));
    json_write_string(out, column_spelling(&expansion->rows.columns[label], row, scratch));
}

static void write_edge(const Expansion *expansion, Task *task, uint32_t node, uint32_t edge, Buffer *out) {
    const CycleReport *report = &expansion->cycles;
    uint32_t row = report->graph.labels[edge];
    RowOrigin origin = link_origin(&expansion->problems, &expansion->rows, row);
    char digits[DECIMAL_TEXT_SIZE];
    buffer_add(out, TEXT("{\"parent_id\":"));
    json_write_string(out, report->ids[node]);
    buffer_add(out, TEXT(",\"child_id\":"));
    json_write_string(out, report->ids[report->graph.targets[edge]]);
    write_label(expansion, row, out);
    buffer_add_string(out, report->is_cut[row] ? ",\"cut\":true" : ",\"cut\":false");
    if (!origin) {
        buffer_add(out, TEXT(",\"source\":null,\"row\":null}"));
        return;
    }
    buffer_add(out, TEXT(",\"source\":"));
    json_write_string(out, text_of(task_source(task, origin).step));
    buffer_add(out, TEXT(",\"row\":"));
    buffer_add(out, origin_row(origin) ? (Text){digits, integer_format(origin_row(origin), digits)}
                                       : TEXT("null"));
    buffer_add_byte(out, '}');
}

static void write_edges(const Expansion *expansion, Task *task, uint32_t entry, Buffer *out) {
    const CycleReport *report = &expansion->cycles;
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
                write_edge(expansion, task, node, edge, out);
            }
        }
    }
}

bool cycle_next_stretch(const Expansion *expansion, uint32_t entry, LoopStretch *stretch) {
    const CycleReport *report = &expansion->cycles;
    Period whole = {0, 1};
    if (is_dated(&expansion->settings))
        whole = (Period){expansion->periods.froms[cycle_row(report, entry)],
                         expansion->periods.tos[cycle_row(report, entry)]};
    *stretch = (LoopStretch){stretch->to ? stretch->to : whole.from, whole.to, report->nodes_below[entry]};
    if (report->below_by_time.starts)
        stretch->nodes_below = history_at(&report->below_by_time, entry, stretch->from, &stretch->to);
    return stretch->from < whole.to;
}

/* A shortest way round a loop. */
typedef struct {
    uint32_t *nodes;
    size_t length;
} Round;

static void write_entry(const Expansion *expansion, Task *task, uint32_t entry, Round loop,
                        uint32_t nodes_below, Buffer *out) {
    const CycleReport *report = &expansion->cycles;
    uint32_t first = report->starts[entry];
    uint32_t size = report->starts[entry + 1] - first;
    uint32_t edge_count = report->graph.starts[first + size] - report->graph.starts[first];
    buffer_add(out, TEXT("{\"step\":"));
    json_write_string(out, text_of(expansion->settings.step->name));
    buffer_format(out, ",\"size\":%u,\"nodes\":[", size);
    write_ids(report, NULL, first, size, out);
    buffer_add(out, TEXT("],\"loop\":["));
    write_ids(report, loop.nodes, 0, loop.length, out);
    buffer_format(out, "],\"reachable\":%s,\"nodes_below\":%u,\"edges\":[",
                  report->is_reachable[entry] ? "true" : "false", nodes_below);
    write_edges(expansion, task, entry, out);
    buffer_add_string(out,
                      edge_count > MAX_LISTED || loop.length > MAX_LISTED ? "],\"truncated\":true}" : "]}");
}

static bool produce_cycles(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const Expansion *expansion = state;
    const CycleReport *report = &expansion->cycles;
    Buffer json = buffer_make(scratch);
    uint32_t *previous = new_unset(scratch, report->graph.node_count, error);
    uint32_t *loop = NEW(scratch, uint32_t, (size_t)report->graph.node_count + 1, error);
    PortBatch batch;
    if (!previous || !loop || !batch_start(&batch, task, scratch, &SCHEMA, sink, error))
        return false;
    for (uint32_t entry = 0; entry < report->count; entry++) {
        size_t length = loop_shortest(task, &report->graph, report->starts[entry], previous, loop, error);
        if (!length)
            return false;
        for (LoopStretch stretch = {0}; cycle_next_stretch(expansion, entry, &stretch);) {
            json.length = 0;
            write_entry(expansion, task, entry, (Round){loop, length}, stretch.nodes_below, &json);
            if (!batch_keep_text(&batch, 0, &json, error) || !batch_add_row(&batch, error))
                return false;
        }
    }
    return batch_flush(&batch, error);
}

Rows cycle_rows(const Expansion *expansion) {
    return (Rows){SCHEMA, produce_cycles, expansion,
                  is_dated(&expansion->settings) ? ROW_COUNT_UNKNOWN : expansion->cycles.count};
}
