/* In a dated hierarchy a node counts once, as its last version has it, and so does a row that gives an edge.
 */
#include "steps/expand/summary.h"

enum { MAX_BARS = 100, MAX_INSTANTS = 200 };

/* The reached nodes by level: each bar counts `width` levels. */
typedef struct {
    uint32_t width;
    uint32_t bars[MAX_BARS];
    uint32_t node_count;
    uint32_t top_count;
} LevelChart;

static LevelChart chart_levels(const Expansion *expansion) {
    const Members *versions = &expansion->timelines.versions;
    LevelChart chart = {.width = expansion->max_level / MAX_BARS + 1,
                        .node_count =
                            versions->starts ? expansion->timelines.count : expansion->graph.node_count};
    for (uint32_t i = 0; i < chart.node_count; i++) {
        uint32_t level =
            expansion->levels[versions->starts ? versions->rows[versions->starts[i + 1] - 1] : i];
        chart.bars[level / chart.width]++;
        chart.top_count += level == 0;
    }
    return chart;
}

/* When some row begins or ceases to hold. Of very many, an even choice from the first to the last. */
static json_t *list_instants(const Calendar *calendar) {
    json_t *list = json_array();
    uint64_t count = calendar->last ? calendar->last - 1 : 0,
             listed = count < MAX_INSTANTS ? count : MAX_INSTANTS;
    for (uint64_t i = 0; i < listed; i++) {
        char scratch[VALUE_TEXT_SIZE];
        Value instant = column_value(&calendar->starts, 1 + (i ? i * (count - 1) / (listed - 1) : 0));
        if (!instant.is_null)
            json_array_append_new(list, json_from_text(value_format(instant, scratch)));
    }
    return list;
}

static void set_count(StepRun *run, const char *name, size_t count) {
    json_object_set_new(run->summary, name, json_integer((json_int_t)count));
}

bool summarize(StepRun *run, const Expansion *expansion, Error *error) {
    LevelChart chart = chart_levels(expansion);
    set_count(run, "rows", run->inputs[0].table->row_count);
    set_count(run, "nodes", expansion->all_node_count);
    set_count(run, "edges", expansion->all_edge_count);
    set_count(run, "tops", chart.top_count);
    set_count(run, "reached", chart.node_count);
    set_count(run, "max_level", expansion->max_level);
    if (expansion->settings.by.count)
        set_count(run, "hierarchies", expansion->partitions.count);
    if (is_dated(&expansion->settings)) {
        set_count(run, "versions", expansion->graph.node_count);
        json_object_set_new(run->summary, "instants", list_instants(&expansion->calendar));
    }
    json_t *bars = json_array();
    for (uint32_t bar = 0; bar <= expansion->max_level / chart.width; bar++)
        json_array_append_new(bars, json_integer(chart.bars[bar]));
    json_object_set_new(run->summary, "levels",
                        json_pack("{s:I, s:o}", "width", (json_int_t)chart.width, "nodes", bars));
    return task_check(run->task, error);
}
