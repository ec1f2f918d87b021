/* Draws the cells of a dated hierarchy that has stand-ins, from the links between its timelines.
 *
 * A timeline is cut into slices wherever a link above it changes, and has a cell for each node of the tree
 * over those slices (see expand/time/slices.h). A fact starts in its slice, and climbs that tree to the
 * timeline's own cell. For each link and each slice of the parent, the few cells that cover their common
 * period lead to that slice. So a link has a few edges however many slices its child has.
 *
 * Timelines with no fact at or below them get no slices, and no cut is made between two moments unless a fact
 * lies between them. */
#include "steps/expand/time/slices.h"
#include "steps/rollup/rollup.h"

typedef struct {
    uint32_t child;
    uint32_t parent;
    uint32_t link; /* NO_ROW within a timeline */
} CellEdge;

typedef struct {
    Rollup *rollup;
    const Timelines *timelines;
    Arena *scratch;
    Moment *next_facts; /* by moment: the first from then on that has a fact, or the end of time */

    /* By timeline. */
    Slices *slices;
    uint32_t *bases; /* a node of its tree is the cell of its number plus this */

    Slices cuts;
    size_t cell_count;
    CellEdge *edges;
    size_t edge_count;
    size_t edge_capacity;
} Slicing;

static bool add_edge(Slicing *slicing, CellEdge edge, Error *error) {
    /* There is an edge from each cell of a tree, so this limits those too. */
    if (slicing->edge_count >= NO_ROW / 2)
        return budget_refuse(slicing->scratch->budget, error);
    if (!RESERVE(slicing->scratch, slicing->edges, slicing->edge_capacity, slicing->edge_count + 1, error))
        return false;
    slicing->edges[slicing->edge_count++] = edge;
    return task_tick(slicing->rollup->run->task, slicing->edge_count, error);
}

static uint32_t slice_cell(const Slicing *slicing, uint32_t key, size_t slice) {
    return slicing->bases[key] + (uint32_t)(slices_count(&slicing->slices[key]) + slice);
}

/* Does something with the period that a link has in common with a slice of its parent. */
typedef bool OverlapVisitor(Slicing *slicing, uint32_t key, Period period, CellEdge edge, Error *error);

static bool visit_overlaps(Slicing *slicing, uint32_t key, OverlapVisitor *visitor, Error *error) {
    const TimelineLinks *links = slicing->timelines->links;
    for (uint32_t edge = links->upward.starts[key]; edge < links->upward.starts[key + 1]; edge++) {
        uint32_t parent = links->upward.targets[edge], link = links->upward.labels[edge];
        const Slices *above = &slicing->slices[parent];
        Period whole = {slicing->next_facts[links->periods[link].from],
                        slicing->next_facts[links->periods[link].to]};
        if (whole.from == whole.to)
            continue;
        for (size_t slice = slices_find(above, whole.from); above->bounds[slice] < whole.to; slice++) {
            CellEdge upward = {.parent = slice_cell(slicing, parent, slice), link};
            if (!visitor(slicing, key, period_overlap(whole, slice_period(above, slice)), upward, error))
                return false;
        }
    }
    return true;
}

static bool cut_at_overlap(Slicing *slicing, uint32_t key, Period period, CellEdge edge, Error *error) {
    (void)key, (void)edge;
    return task_tick(slicing->rollup->run->task, slicing->cuts.bound_count / 2, error) &&
           slices_cut(&slicing->cuts, slicing->scratch, period, error);
}

static bool join_overlap(Slicing *slicing, uint32_t key, Period period, CellEdge edge, Error *error) {
    uint32_t covering[MOST_COVERING_NODES];
    for (size_t i = slices_cover(&slicing->slices[key], period, covering); i-- > 0;) {
        edge.child = slicing->bases[key] + covering[i];
        if (!add_edge(slicing, edge, error))
            return false;
    }
    return true;
}

static bool slice_timeline(Slicing *slicing, uint32_t key, Error *error) {
    Slices *cuts = &slicing->cuts;
    Period always = {slicing->next_facts[0], slicing->rollup->expansion->calendar.last + 1};
    cuts->bound_count = 0;
    if (!slices_cut(cuts, slicing->scratch, always, error) ||
        !visit_overlaps(slicing, key, cut_at_overlap, error) ||
        !slices_sort(cuts, slicing->rollup->run->task, error))
        return false;
    Moment *bounds = NEW(slicing->scratch, Moment, cuts->bound_count, error);
    if (!bounds)
        return false;
    slicing->slices[key] =
        (Slices){memcpy(bounds, cuts->bounds, cuts->bound_count * sizeof *bounds), cuts->bound_count};
    uint32_t base = slicing->bases[key] = (uint32_t)slicing->cell_count - 1;
    for (uint32_t node = 1; node < 2 * slices_count(cuts); node++, slicing->cell_count++)
        if (!add_edge(slicing, (CellEdge){base + node, node == 1 ? key : base + node / 2, NO_ROW}, error))
            return false;
    return visit_overlaps(slicing, key, join_overlap, error);
}

/* Sets `next_facts`, and finds the timelines that have a fact at or below them. */
static bool find_facts(Slicing *slicing, BreadthSearch *loaded, Error *error) {
    const Rollup *rollup = slicing->rollup;
    Moment end = rollup->expansion->calendar.last + 1;
    Moment *next = slicing->next_facts = new_unset(slicing->scratch, (size_t)end + 1, error);
    if (!next || !search_start(loaded, slicing->scratch, slicing->timelines->count, error))
        return false;
    for (size_t fact = 0; fact < rollup->facts->row_count; fact++) {
        if (rollup->cells.of_facts[fact] != NO_ROW) {
            search_seed(loaded, slicing->timelines->keys[rollup->cells.of_facts[fact]]);
            next[rollup->moments[fact]] = rollup->moments[fact];
        }
    }
    next[end] = end;
    for (Moment now = end; now-- > 0;)
        next[now] = next[now] == NO_ROW ? next[now + 1] : now;
    return search_spread(loaded, rollup->run->task, &slicing->timelines->links->upward, ANY_DEPTH, error);
}

static bool draw_graph(const Slicing *slicing, Error *error) {
    StepRun *run = slicing->rollup->run;
    Cells *cells = &slicing->rollup->cells;
    size_t count = slicing->edge_count;
    uint32_t *children = NEW(slicing->scratch, uint32_t, count, error);
    uint32_t *parents = NEW(slicing->scratch, uint32_t, count, error);
    Decimal *weights = cells->weights ? NEW(run->scratch, Decimal, count, error) : NULL;
    if (!children || !parents || (cells->weights && !weights))
        return false;
    for (size_t i = 0; i < count; i++) {
        CellEdge edge = slicing->edges[i];
        children[i] = edge.child;
        parents[i] = edge.parent;
        if (weights)
            weights[i] =
                edge.link == NO_ROW ? decimal_from_integer(1) : slicing->timelines->links->weights[edge.link];
    }
    cells->weights = weights;
    arena_release(slicing->scratch, slicing->edges);
    EdgeList list = {.sources = children, .targets = parents, .count = count};
    return graph_build(run->task, run->scratch, (uint32_t)slicing->cell_count, list, &cells->upward, error);
}

/* Gives each cell a version of its timeline to be named by, and each fact its cell. */
static bool fill_cells(const Slicing *slicing, Error *error) {
    Rollup *rollup = slicing->rollup;
    const Timelines *timelines = slicing->timelines;
    uint32_t *nodes = NEW(rollup->run->scratch, uint32_t, slicing->cell_count, error);
    if (!nodes)
        return false;
    for (uint32_t key = 0; key < timelines->count; key++) {
        nodes[key] = timelines->versions.rows[timelines->versions.starts[key]];
        for (size_t node = 1; node < 2 * slices_count(&slicing->slices[key]); node++)
            nodes[slicing->bases[key] + node] = nodes[key];
    }
    rollup->cells.nodes = nodes;
    for (size_t fact = 0; fact < rollup->facts->row_count; fact++) {
        uint32_t *cell = &rollup->cells.of_facts[fact];
        if (!task_tick(rollup->run->task, fact, error))
            return false;
        if (*cell == NO_ROW)
            continue;
        uint32_t key = timelines->keys[*cell];
        *cell = slice_cell(slicing, key, slices_find(&slicing->slices[key], rollup->moments[fact]));
    }
    return true;
}

static bool slice_all(Slicing *slicing, Error *error) {
    const Timelines *timelines = slicing->timelines;
    BreadthSearch loaded;
    Members by_depth;
    slicing->slices = NEW(slicing->scratch, Slices, timelines->count, error);
    slicing->bases = NEW(slicing->scratch, uint32_t, timelines->count, error);
    if (!slicing->slices || !slicing->bases || !find_facts(slicing, &loaded, error) ||
        !keys_members(slicing->rollup->run->task, slicing->scratch, timelines->links->depths,
                      timelines->count, timelines->count, &by_depth, error))
        return false;
    for (uint32_t i = 0; i < timelines->count; i++)
        if (search_has(&loaded, by_depth.rows[i]) && !slice_timeline(slicing, by_depth.rows[i], error))
            return false;
    return draw_graph(slicing, error) && fill_cells(slicing, error);
}

bool rollup_draw_sliced_cells(Rollup *rollup, Error *error) {
    Arena scratch = arena_make(&rollup->run->task->budget);
    const Timelines *timelines = &rollup->expansion->timelines;
    Slicing slicing = {rollup, timelines, &scratch, .cell_count = timelines->count};
    rollup->result = (ResultRows){.count = timelines->count};
    bool ok = slice_all(&slicing, error);
    arena_free(&scratch);
    return ok;
}
