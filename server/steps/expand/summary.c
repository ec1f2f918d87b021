/* In a dated hierarchy a node counts once, as its last version has it, and so does a row that gives an edge.
 */
#include "steps/expand/summary.h"

enum { MAX_BARS = 100, MAX_INSTANTS = 200 };

static int64_t *count_levels(const Expansion *expansion, Arena *arena, Error *error) {
    const Members *versions = &expansion->timelines.versions;
    int64_t *counts = NEW(arena, int64_t, (size_t)expansion->max_level + 1, error);
    uint32_t node_count = versions->starts ? expansion->timelines.count : expansion->graph.node_count;
    for (uint32_t i = 0; counts && i < node_count; i++)
        counts[expansion->levels[versions->starts ? versions->rows[versions->starts[i + 1] - 1] : i]]++;
    return counts;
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

void summarize_level_counts(StepRun *run, const int64_t *counts, size_t level_count) {
    size_t max_level = level_count ? level_count - 1 : 0, width = max_level / MAX_BARS + 1, reached = 0;
    json_t *bars = json_array();
    for (size_t first = 0; first <= max_level; first += width) {
        int64_t bar = 0;
        for (size_t level = first; level < first + width && level < level_count; level++)
            bar += counts[level];
        json_array_append_new(bars, json_integer(bar));
        reached += (size_t)bar;
    }
    summary_set(run, "tops", level_count ? counts[0] : 0);
    summary_set(run, "reached", (int64_t)reached);
    summary_set(run, "max_level", (int64_t)max_level);
    json_object_set_new(run->summary, "levels",
                        json_pack("{s:I, s:o}", "width", (json_int_t)width, "nodes", bars));
}

bool summarize(StepRun *run, const Expansion *expansion, Error *error) {
    const int64_t *counts = count_levels(expansion, run->scratch, error);
    if (!counts)
        return false;
    summary_set(run, "rows", (int64_t)run->inputs[0].table->row_count);
    summary_set(run, "nodes", (int64_t)expansion->all_node_count);
    summary_set(run, "edges", (int64_t)expansion->all_edge_count);
    summarize_level_counts(run, counts, (size_t)expansion->max_level + 1);
    if (expansion->settings.by.count)
        summary_set(run, "hierarchies", (int64_t)expansion->partitions.count);
    if (is_dated(&expansion->settings)) {
        summary_set(run, "versions", expansion->graph.node_count);
        json_object_set_new(run->summary, "instants", list_instants(&expansion->calendar));
    }
    return task_check(run->task, error);
}
