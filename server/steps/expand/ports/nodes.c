/* The port `nodes`. Nearly all of its columns are selections over arrays that the expansion has already.
 * In a dated hierarchy, the columns that look downward or sideways are left to stamps/nodes.c. */
#include "base/limits.h"
#include "graph/counts.h"
#include "steps/expand/ports/ports.h"
#include "table/path_text.h"

const char *const LEVEL_FILLS[] = {"null", "repeat", NULL};

static const MadeColumn COLUMNS[] = {
    {"node_id", TYPE_TEXT, FROM_ID, .role = HOLDS_NODE_ID},
    {"parent_id", TYPE_TEXT, FROM_PARENT, .role = HOLDS_PARENT_ID},
    {"root_id", TYPE_TEXT, FROM_ID, .role = HOLDS_ROOT_ID},
    {"label", TYPE_TEXT, FROM_LABEL, .role = HOLDS_LABEL},
    {"level", TYPE_INTEGER, FROM_EDGES | FROM_FIRST_LEVEL, .role = HOLDS_STRUCTURE},
    {"load_level", TYPE_INTEGER, FROM_EDGES, .role = HOLDS_STRUCTURE},
    {"is_leaf", TYPE_BOOLEAN, FROM_EDGES, .role = HOLDS_IS_LEAF},
    {"child_count", TYPE_INTEGER, FROM_EDGES, .role = HOLDS_CHILD_COUNT},
    {"path", TYPE_TEXT, FROM_ID, .is_optional = true, .role = HOLDS_STRUCTURE},
    {"label_path", TYPE_TEXT, FROM_LABEL, .is_optional = true, .role = HOLDS_LABELS},
    {"sort_order", TYPE_INTEGER, FROM_EDGES, FROM_ORDER, .is_optional = true, .role = HOLDS_STRUCTURE},
    {"descendant_count", TYPE_INTEGER, FROM_EDGES, .is_optional = true, .role = HOLDS_STRUCTURE},
};

static bool declare_inherited_from(StepBinder *binder, BoundPort *port, Error *error) {
    const InputColumns *inherited = &((const ExpandSettings *)binder->details)->inherited;
    for (size_t i = 0; i < inherited->count; i++) {
        const char *name = binder->inputs[0].schema->columns[inherited->items[i].column].name;
        MadeColumn column = {arena_format(binder->arena, error, "%s_from", name), TYPE_TEXT, FROM_ID,
                             FROM_EDGES};
        if (!column.name || !declare_made(binder, port, &column, 1, error) ||
            !trace_column(binder, &port_last(port)->influences, inherited->items[i], error))
            return false;
    }
    return true;
}

bool nodes_declare(StepBinder *binder, Error *error) {
    BoundPort *port = &binder->ports[PORT_NODES];
    if (!trace_sources(binder, &port->influences, FROM_REACH, error) ||
        !declare_made(binder, port, COLUMNS, COUNT_OF(COLUMNS), error))
        return false;
    for (uint32_t level = 0; level < option_count(binder->spec, "level_columns", 0); level++) {
        MadeColumn column = {arena_format(binder->arena, error, "level_%u", level), TYPE_TEXT, FROM_LABEL};
        if (!column.name || !declare_made(binder, port, &column, 1, error))
            return false;
    }
    return declare_inherited_from(binder, port, error) &&
           declare_carried(binder, port, (RoleNames){"node_id", "parent_id", "label"}, error);
}

ColumnRole *nodes_roles(StepRun *run, Error *error) {
    return made_roles(run, &run->bound->ports[PORT_NODES], COLUMNS, COUNT_OF(COLUMNS), HOLDS_LABELS, error);
}

static bool take_numbers(StepRun *run, const Expansion *expansion, Column *column, const uint32_t *numbers,
                         int64_t offset, Error *error) {
    return column_take_numbers(run->arena, column, numbers, expansion->graph.node_count, offset, error);
}

/* A node with no label of its own takes the first that one of its edges gives to its parent. */
static bool take_parent_labels(StepRun *run, const Expansion *expansion, Column *labels, Error *error) {
    const Graph *graph = &expansion->graph;
    const Roles *roles = &expansion->settings.roles;
    const Table *rows = &expansion->rows;
    Column named, merged = {.type = TYPE_TEXT};
    if (!column_spell(run->arena, &rows->columns[roles->parent_label], rows->row_count, &named, error) ||
        !column_allocate(run->arena, &merged, graph->node_count, error))
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        Value label = column_value(labels, node);
        bool has_own = roles->label != NO_COLUMN &&
                       !column_is_null(&rows->columns[roles->label], expansion->node_rows[node]);
        for (uint32_t edge = graph->starts[node]; !has_own && edge < graph->starts[node + 1]; edge++) {
            has_own = !column_is_null(&named, graph->labels[edge]);
            label = has_own ? column_value(&named, graph->labels[edge]) : label;
        }
        column_set(&merged, node, label);
    }
    *labels = merged;
    return true;
}

bool fill_labels(StepRun *run, const Expansion *expansion, Column *column, Error *error) {
    size_t count = expansion->graph.node_count;
    size_t source = expansion->settings.roles.label;
    Column labels = expansion->ids;
    if (source != NO_COLUMN && !column_select(run->arena, &expansion->rows.columns[source],
                                              expansion->node_rows, count, &labels, error))
        return false;
    bool is_complete = labels.type == TYPE_TEXT;
    for (size_t node = 0; is_complete && node < count; node++)
        is_complete = !column_is_null(&labels, node);
    if (!is_complete) {
        /* Spelling a selection makes a copy, which is ours to change. */
        if (!column_spell(run->arena, &labels, count, &labels, error))
            return false;
        for (size_t node = 0; node < count; node++)
            if (column_is_null(&labels, node))
                column_set(&labels, node, column_value(&expansion->ids, node));
    }
    if (expansion->settings.roles.parent_label != NO_COLUMN &&
        !take_parent_labels(run, expansion, &labels, error))
        return false;
    labels.is_blank = false;
    labels.ambiguity = (Ambiguity){0};
    column_take(column, labels);
    return true;
}

static bool fill_roots_and_levels(StepRun *run, const Expansion *expansion, Column *columns, Error *error) {
    uint32_t count = expansion->graph.node_count;
    const uint32_t *parents = expansion->forest.parents;
    uint32_t *roots = NEW(run->arena, uint32_t, count, error);
    if (!roots)
        return false;
    for (uint32_t node = 0; node < count; node++)
        roots[node] = parents[node] == NO_NODE ? node : roots[parents[node]];
    column_take_slots(&columns[NODES_ROOT_ID], expansion->ids, roots);
    if (!expansion->first_levels)
        return take_numbers(run, expansion, &columns[NODES_LEVEL], expansion->levels, 0, error);
    if (!column_allocate(run->arena, &columns[NODES_LEVEL], count, error))
        return false;
    for (uint32_t node = 0; node < count; node++)
        columns[NODES_LEVEL].integers[node] = expansion->first_levels[roots[node]] + expansion->levels[node];
    return true;
}

static bool fill_child_counts(StepRun *run, const Expansion *expansion, Column *columns, Error *error) {
    const Graph *graph = &expansion->graph;
    if (is_dated(&expansion->settings))
        return true;
    uint32_t *counts = NEW(run->arena, uint32_t, graph->node_count, error);
    if (!counts)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        counts[node] = graph_open_degree(graph, node);
    return take_numbers(run, expansion, &columns[NODES_IS_LEAF], counts, 0, error) &&
           take_numbers(run, expansion, &columns[NODES_CHILD_COUNT], counts, 0, error);
}

/* What a node adds to its parent's path. */
static Text path_tail(const Expansion *expansion, const Column *pieces, uint32_t node, Buffer *buffer) {
    buffer->length = 0;
    if (expansion->levels[node])
        buffer_add(buffer, expansion->settings.separator);
    path_add_piece(buffer, column_value(pieces, node).text, expansion->settings.separator);
    return buffer_text(buffer);
}

static bool refuse_path(StepRun *run, const Expansion *expansion, const char *name, uint32_t node,
                        Error *error) {
    error_set(error, ERROR_CELL_LIMIT, "the %s of \"%.*s\" would pass the limit of %d bytes for a value",
              name, TEXT_ARG(expansion->ids.texts[node]), MAX_CELL_BYTES);
    error_hint(error, "Leave \"%s\" out of \"add\", or set \"max_depth\".", name);
    table_locate(run->task, &expansion->rows, expansion->node_rows[node], NULL, error);
    return false;
}

/* Paths grow with the square of depth, so they are measured first and then given one block. */
static bool fill_paths(StepRun *run, const Expansion *expansion, Column *column, const Column *pieces,
                       Error *error) {
    const uint32_t *parents = expansion->forest.parents;
    uint32_t count = expansion->graph.node_count;
    Buffer buffer = buffer_make(run->scratch);
    Text *paths = column->texts = NEW(run->arena, Text, count, error);
    size_t total = 0;
    for (uint32_t node = 0; node < count; node++) {
        if (!paths || !task_tick(run->task, node, error))
            return false;
        paths[node].length = (parents[node] == NO_NODE ? 0 : paths[parents[node]].length) +
                             path_tail(expansion, pieces, node, &buffer).length;
        if (paths[node].length > MAX_CELL_BYTES)
            return refuse_path(run, expansion, column->name, node, error);
        total += paths[node].length;
    }
    char *next = buffer_check(&buffer, error) ? arena_bytes(run->arena, total, error) : NULL;
    for (uint32_t node = 0; node < count; node++) {
        if (!next || (node % 64 == 0 && !task_check(run->task, error)))
            return false;
        Text tail = path_tail(expansion, pieces, node, &buffer);
        paths[node].bytes = next;
        if (parents[node] != NO_NODE)
            next = mempcpy(next, paths[parents[node]].bytes, paths[parents[node]].length);
        next = mempcpy(next, tail.bytes, tail.length);
    }
    return true;
}

static bool fill_descendant_counts(StepRun *run, const Expansion *expansion, Column *column, Error *error) {
    ReachCounts reached = {.runs_down = true, .counts = expansion->forest.sizes};
    if (is_dated(&expansion->settings))
        return true;
    return (expansion->is_forest ||
            reach_count(run->task, run->arena, &expansion->followed, &expansion->loops, &reached, error)) &&
           take_numbers(run, expansion, column, reached.counts, -1, error);
}

/* Each partition counts from 1. */
static bool fill_sort_order(StepRun *run, const Expansion *expansion, Column *column, Error *error) {
    const Forest *forest = &expansion->forest;
    if (is_dated(&expansion->settings))
        return true;
    if (!expansion->partitions.of_rows)
        return take_numbers(run, expansion, column, forest->positions, 1, error);
    uint32_t *counts = NEW(run->scratch, uint32_t, expansion->partitions.count, error);
    uint32_t *positions = NEW(run->arena, uint32_t, expansion->graph.node_count, error);
    const uint32_t *order = forest_order(run->scratch, forest, expansion->graph.node_count, error);
    if (!counts || !positions || !order)
        return false;
    for (uint32_t i = 0; i < expansion->graph.node_count; i++)
        positions[order[i]] = counts[node_partition(expansion, order[i])]++;
    return take_numbers(run, expansion, column, positions, 1, error);
}

static bool fill_level_column(StepRun *run, const Expansion *expansion, Column *column, const Column *labels,
                              uint32_t level, Error *error) {
    bool repeats = option_choice(run->spec, "level_fill", LEVEL_FILLS) != 0;
    uint32_t *slots = NEW(run->arena, uint32_t, expansion->graph.node_count, error);
    if (!slots || !task_check(run->task, error))
        return false;
    for (uint32_t node = 0; node < expansion->graph.node_count; node++) {
        if (expansion->levels[node] > level)
            slots[node] = slots[expansion->forest.parents[node]];
        else
            slots[node] = expansion->levels[node] == level || repeats ? column_slot(labels, node) : NO_ROW;
    }
    column_take_slots(column, *labels, slots);
    return true;
}

static bool fill_added(StepRun *run, const Expansion *expansion, Column *columns, Error *error) {
    const Column *labels = &columns[NODES_LABEL];
    Column *next = &columns[NODES_FIXED_COLUMNS];
    if ((option_lists(run->spec, "add", "path") &&
         !fill_paths(run, expansion, next++, &expansion->ids, error)) ||
        (option_lists(run->spec, "add", "label_path") &&
         !fill_paths(run, expansion, next++, labels, error)) ||
        (option_lists(run->spec, "add", "sort_order") && !fill_sort_order(run, expansion, next++, error)) ||
        (option_lists(run->spec, "add", "descendant_count") &&
         !fill_descendant_counts(run, expansion, next++, error)))
        return false;
    int64_t level_columns = option_count(run->spec, "level_columns", 0);
    for (uint32_t level = 0; level < level_columns; level++)
        if (!fill_level_column(run, expansion, next++, labels, level, error))
            return false;
    for (size_t i = 0; i < expansion->settings.inherited.count; i++) {
        Column sources;
        if (!column_select(run->arena, &expansion->inherited_from[i], expansion->node_rows,
                           expansion->graph.node_count, &sources, error))
            return false;
        column_take(next++, sources);
    }
    return true;
}

bool nodes_fill(StepRun *run, const Expansion *expansion, Error *error) {
    Port *port = &run->ports[PORT_NODES];
    Table *table = &port->rows.table;
    Column *columns = table->columns;
    table->row_count = expansion->graph.node_count;
    column_take(&columns[NODES_ID], expansion->ids);
    column_take_slots(&columns[NODES_PARENT_ID], expansion->ids, expansion->forest.parents);
    if (!fill_roots_and_levels(run, expansion, columns, error) ||
        !take_numbers(run, expansion, &columns[NODES_LOAD_LEVEL], expansion->load_levels, 0, error) ||
        !fill_child_counts(run, expansion, columns, error))
        return false;
    /* The added columns read the labels. */
    if (!fill_labels(run, expansion, &columns[NODES_LABEL], error) ||
        !fill_added(run, expansion, columns, error))
        return false;
    return fill_carried(run->arena, expansion, port->bound, expansion->node_rows, table, error);
}
