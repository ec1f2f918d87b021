/* Draws the graph that totals climb, in up to four steps:
 *
 * 1. Each node is a cell.
 * 2. The nodes of a kept loop all have the same facts below them, so their cells are merged into one. That
 * leaves a graph with no loop, which is numbered so that parents come first.
 * 3. In a dated hierarchy those nodes are versions. Each timeline gets a cell too, as a parent of its
 * versions'. A fact passes at most one version of a node, so this brings none twice.
 * 4. With `by`, each cell is divided into a part for each group that has a fact at or below it. A search
 * upward from one group's facts finds that group's parts. Parts of different groups share no edge, so one
 * climb totals them all. */
#include "steps/rollup/rollup.h"

#include <assert.h>

/* Numbers the nodes so that those of a loop share one number: a unit. */
static uint32_t number_units(const Expansion *expansion, uint32_t *units) {
    uint32_t count = expansion->loops.count;
    for (uint32_t node = 0; node < expansion->graph.node_count; node++) {
        uint32_t loop = loop_of(&expansion->loops, node);
        units[node] = loop == NO_LOOP ? count++ : loop;
    }
    return count;
}

/* The edges between units. One may be there twice, which is harmless as no route is counted over a loop. */
static bool link_units(const Rollup *rollup, const uint32_t *units, uint32_t count, Graph *out,
                       Error *error) {
    StepRun *run = rollup->run;
    const Graph *graph = &rollup->expansion->followed;
    uint32_t *parents = graph_sources(run->scratch, graph, error);
    uint32_t *children = NEW(run->scratch, uint32_t, graph->edge_count, error);
    if (!parents || !children)
        return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        uint32_t child = units[graph->targets[edge]];
        parents[edge] = units[parents[edge]];
        children[edge] = child == parents[edge] ? NO_NODE : child;
    }
    EdgeList list = {.sources = parents, .targets = children, .count = graph->edge_count};
    return graph_build(run->task, run->scratch, count, list, out, error);
}

/* `downward` gets the edges between the merged cells, which are numbered so that parents come first. */
static bool merge_loops(Rollup *rollup, Graph *downward, Error *error) {
    StepRun *run = rollup->run;
    uint32_t node_count = rollup->expansion->graph.node_count;
    uint32_t *node_cells = NEW(run->arena, uint32_t, node_count, error);
    if (!node_cells)
        return false;
    uint32_t count = number_units(rollup->expansion, node_cells);
    uint32_t *places = NEW(run->scratch, uint32_t, count, error);
    uint32_t *cell_nodes = NEW(run->scratch, uint32_t, count, error);
    Graph linked;
    Members sorted;
    if (!places || !cell_nodes || !link_units(rollup, node_cells, count, &linked, error))
        return false;
    uint32_t *depths = graph_longest_distances(run->task, run->scratch, &linked, error);
    if (!depths || !keys_members(run->task, run->scratch, depths, count, count, &sorted, error))
        return false;
    for (uint32_t place = 0; place < count; place++)
        places[sorted.rows[place]] = place;
    for (uint32_t node = node_count; node-- > 0;) {
        node_cells[node] = places[node_cells[node]];
        cell_nodes[node_cells[node]] = node;
    }
    uint32_t *fact_cells = rollup->cells.of_facts;
    for (size_t row = 0; row < rollup->facts->row_count; row++) {
        if (fact_cells[row] != NO_ROW)
            fact_cells[row] = node_cells[fact_cells[row]];
        if (!task_tick(run->task, row, error))
            return false;
    }
    rollup->cells.nodes = cell_nodes;
    rollup->result.cells = node_cells;
    return graph_renumber(run->task, run->scratch, &linked, (Renumbering){sorted.rows, places, count},
                          downward, error);
}

/* The timelines' cells come first. `downward` has the others, and `upward` gets them all. */
static bool add_timeline_cells(Rollup *rollup, const Graph *downward, Error *error) {
    StepRun *run = rollup->run;
    const Timelines *timelines = &rollup->expansion->timelines;
    Cells *cells = &rollup->cells;
    uint32_t shift = timelines->count, versions = rollup->expansion->graph.node_count;
    size_t edges = downward->edge_count, count = edges + versions;
    const uint32_t *sources = graph_sources(run->scratch, downward, error);
    uint32_t *children = new_unset(run->scratch, count, error),
             *parents = new_unset(run->scratch, count, error);
    uint32_t *nodes = NEW(run->scratch, uint32_t, (size_t)shift + downward->node_count, error);
    Decimal *weights = cells->weights ? NEW(run->scratch, Decimal, count, error) : NULL;
    if (!sources || !children || !parents || !nodes || (cells->weights && !weights))
        return false;
    for (uint32_t edge = 0; edge < edges; edge++) {
        children[edge] = shift + downward->targets[edge];
        parents[edge] = edge_is_open(downward, edge) ? shift + sources[edge] : NO_NODE;
    }
    for (uint32_t version = 0; version < versions; version++) {
        uint32_t cell = shift + (rollup->result.cells ? rollup->result.cells[version] : version);
        nodes[cell] = nodes[timelines->keys[version]] = version;
        children[edges + version] = cell;
        parents[edges + version] = timelines->keys[version];
    }
    for (size_t edge = 0; weights && edge < count; edge++)
        weights[edge] = edge < edges ? cells->weights[edge] : decimal_from_integer(1);
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        cells->of_facts[row] += cells->of_facts[row] == NO_ROW ? 0 : shift;
    cells->weights = weights;
    cells->nodes = nodes;
    rollup->result = (ResultRows){.count = shift};
    EdgeList list = {.sources = children, .targets = parents, .count = count};
    return graph_build(run->task, run->scratch, shift + downward->node_count, list, &cells->upward, error);
}

/* The result is the timelines' cells, each shown by one of its node's rows in `nodes`. */
static bool show_timelines(Rollup *rollup, Error *error) {
    StepRun *run = rollup->run;
    const Timelines *timelines = &rollup->expansion->timelines;
    const Hierarchy *hierarchy = expand_hierarchy(run->inputs[INPUT_HIERARCHY].run);
    uint32_t *key_rows = NEW(run->scratch, uint32_t, timelines->count, error);
    uint32_t *rows = NEW(run->arena, uint32_t, rollup->result.count, error);
    if (!key_rows || !rows)
        return false;
    for (uint32_t row = 0; row < hierarchy->nodes.row_count; row++)
        key_rows[hierarchy->dating->row_keys[row]] = row;
    for (size_t cell = 0; cell < rollup->result.count; cell++)
        rows[cell] = key_rows[timelines->keys[rollup->cells.nodes[cell]]];
    rollup->result.nodes = rows;
    return true;
}

/* A whole cell gets a part for each group that has a fact at or below it. The parts are counted first, so
 * that too many are refused before they take any memory. */
typedef struct {
    const Rollup *rollup;
    Cells whole;
    Groups groups;
    Members facts; /* by group */
    BreadthSearch above;
    size_t work;
    uint32_t *ends; /* by whole cell. While counting: how many parts it has. While making them: the number of
                       its next part, which in the end is one past its last */
    uint64_t part_count;
    uint64_t edge_count;

    /* By part. */
    uint32_t *first_facts;
    uint32_t *nodes;
    /* By edge between parts. */
    uint32_t *children;
    uint32_t *parents;
    Decimal *weights;
} Division;

static bool search_above_group(Division *division, size_t group, Error *error) {
    Task *task = division->rollup->run->task;
    search_clear(&division->above);
    for (uint32_t i = division->facts.starts[group]; i < division->facts.starts[group + 1]; i++) {
        uint32_t cell = division->whole.of_facts[division->facts.rows[i]];
        if (cell != NO_ROW)
            search_seed(&division->above, cell);
        if (!task_tick(task, division->work++, error))
            return false;
    }
    return search_spread(&division->above, task, &division->whole.upward, ANY_DEPTH, error);
}

static bool allow_result(const StepRun *run, uint64_t rows, Error *error) {
    if (allow_table_rows(run, rows, "the roll-up", error))
        return true;
    error_hint(error,
               "A group has a row at every node above its facts. Use fewer or coarser \"by\" columns.");
    return false;
}

static bool count_parts(Division *division, Error *error) {
    const StepRun *run = division->rollup->run;
    const Graph *upward = &division->whole.upward;
    for (size_t group = 0; group < division->groups.count; group++) {
        if (!search_above_group(division, group, error) ||
            !allow_result(run, division->part_count += division->above.count, error))
            return false;
        for (uint32_t i = 0; i < division->above.count; i++) {
            uint32_t cell = division->above.found[i];
            division->ends[cell]++;
            division->edge_count += upward->starts[cell + 1] - upward->starts[cell];
            if (!task_tick(run->task, division->work++, error))
                return false;
        }
    }
    for (uint32_t cell = 0, start = 0; cell < upward->node_count; cell++) {
        uint32_t count = division->ends[cell];
        division->ends[cell] = start;
        start += count;
    }
    return division->edge_count < NO_NODE || allow_result(run, division->edge_count, error);
}

static void link_part(Division *division, uint32_t cell) {
    const Cells *whole = &division->whole;
    for (uint32_t edge = whole->upward.starts[cell]; edge < whole->upward.starts[cell + 1]; edge++) {
        if (whole->weights)
            division->weights[division->edge_count] = whole->weights[whole->upward.labels[edge]];
        division->children[division->edge_count] = division->ends[cell];
        division->parents[division->edge_count++] = division->ends[whole->upward.targets[edge]];
    }
}

static bool make_parts(Division *division, Error *error) {
    const Cells *whole = &division->whole;
    const BreadthSearch *above = &division->above;
    division->edge_count = 0;
    for (size_t group = 0; group < division->groups.count; group++) {
        if (!search_above_group(division, group, error))
            return false;
        for (uint32_t i = division->facts.starts[group]; i < division->facts.starts[group + 1]; i++) {
            uint32_t *cell = &whole->of_facts[division->facts.rows[i]];
            if (*cell != NO_ROW)
                *cell = division->ends[*cell];
        }
        for (uint32_t i = 0; i < above->count; i++) {
            uint32_t cell = above->found[i];
            division->first_facts[division->ends[cell]] = division->groups.first_rows[group];
            division->nodes[division->ends[cell]] = whole->nodes ? whole->nodes[cell] : cell;
            link_part(division, cell);
            if (!task_tick(division->rollup->run->task, division->work++, error))
                return false;
        }
        for (uint32_t i = 0; i < above->count; i++)
            division->ends[above->found[i]]++;
    }
    return true;
}

static uint32_t first_part(const Division *division, uint32_t cell) {
    return cell ? division->ends[cell - 1] : 0;
}

/* Each node of a loop shows all parts of the loop's cell. */
static bool lay_out_loops(const Division *division, ResultRows *result, Error *error) {
    StepRun *run = division->rollup->run;
    const uint32_t *node_cells = result->cells;
    size_t node_count = result->count, count = 0;
    for (size_t node = 0; node < node_count; node++)
        count += division->ends[node_cells[node]] - first_part(division, node_cells[node]);
    if (!allow_result(run, count, error))
        return false;
    uint32_t *nodes = NEW(run->arena, uint32_t, count, error);
    uint32_t *parts = NEW(run->arena, uint32_t, count, error);
    uint32_t *facts = NEW(run->arena, uint32_t, count, error);
    if (!nodes || !parts || !facts)
        return false;
    for (uint32_t node = 0, row = 0; node < node_count; node++) {
        uint32_t cell = node_cells[node];
        for (uint32_t part = first_part(division, cell); part < division->ends[cell]; part++, row++) {
            nodes[row] = node;
            parts[row] = part;
            facts[row] = division->first_facts[part];
            if (!task_tick(run->task, row, error))
                return false;
        }
    }
    *result = (ResultRows){count, nodes, parts, facts};
    return true;
}

static bool divide_by_group(Rollup *rollup, Arena *scratch, Error *error) {
    StepRun *run = rollup->run;
    uint32_t whole_count = rollup->cells.upward.node_count;
    Division division = {rollup, rollup->cells, .ends = NEW(scratch, uint32_t, whole_count, error)};
    if (!division.ends || !group_input(run, scratch, &rollup->settings->by, &division.groups, error) ||
        !keys_members(run->task, scratch, division.groups.numbers, rollup->facts->row_count,
                      division.groups.count, &division.facts, error) ||
        !search_start(&division.above, scratch, whole_count, error))
        return false;
    if (!count_parts(&division, error))
        return false;
    size_t parts = division.part_count, edges = division.edge_count;
    if (!(division.first_facts = NEW(run->arena, uint32_t, parts, error)) ||
        !(division.nodes = NEW(run->arena, uint32_t, parts, error)) ||
        !(division.children = NEW(scratch, uint32_t, edges, error)) ||
        !(division.parents = NEW(scratch, uint32_t, edges, error)) ||
        (division.whole.weights && !(division.weights = NEW(run->scratch, Decimal, edges, error))))
        return false;
    if (!make_parts(&division, error))
        return false;
    assert(division.edge_count == edges);
    rollup->cells.weights = division.weights;
    rollup->cells.nodes = division.nodes;
    EdgeList list = {.sources = division.children, .targets = division.parents, .count = edges};
    if (!graph_build(run->task, run->scratch, (uint32_t)parts, list, &rollup->cells.upward, error))
        return false;
    if (rollup->result.cells)
        return lay_out_loops(&division, &rollup->result, error);
    size_t shown = first_part(&division, (uint32_t)rollup->result.count);
    rollup->result = (ResultRows){shown, division.nodes, NULL, division.first_facts};
    return true;
}

static bool link_cells(Rollup *rollup, const Graph *downward, Error *error) {
    if (rollup->expansion->timelines.links)
        return rollup_draw_sliced_cells(rollup, error);
    if (rollup->moments)
        return add_timeline_cells(rollup, downward, error);
    return graph_reverse(rollup->run->task, rollup->run->scratch, downward, &rollup->cells.upward, error);
}

bool rollup_draw_cells(Rollup *rollup, uint32_t *fact_nodes, Error *error) {
    StepRun *run = rollup->run;
    const Expansion *expansion = rollup->expansion;
    Graph downward = expansion->followed;
    rollup->cells = (Cells){.weights = rollup->settings->sums == SHARED_PER_ROUTE ? expansion->weights : NULL,
                            fact_nodes};
    rollup->result = (ResultRows){.count = downward.node_count};
    if (expansion->loops.count && !merge_loops(rollup, &downward, error))
        return false;
    if (!link_cells(rollup, &downward, error))
        return false;
    Arena scratch = arena_make(&run->task->budget);
    bool ok = !rollup->settings->by.count || divide_by_group(rollup, &scratch, error);
    arena_free(&scratch);
    return ok && (!rollup->moments || show_timelines(rollup, error));
}
