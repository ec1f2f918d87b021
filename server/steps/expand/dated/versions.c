/* Turns a dated hierarchy into a plain one, so that the rules need know nothing of time.
 *
 * A node's life is cut wherever its own rows change, or those of a node that is then above it. Each piece is
 * a version, and becomes a node in its own right, with a copy of the rows that hold in its period. All
 * through a version's period its ancestors are the same versions, so whatever a rule finds by looking upward
 * (roots, orphans, loops, levels, cuts, weights) is true for all of that period.
 *
 * The cuts come from one sweep through time. At each moment:
 *
 * 1. The nodes whose rows begin or cease are cut.
 * 2. The cut spreads down the links that hold, and from an adopter to its orphans. So the members of a loop
 *    share their cuts, and two nodes that only swap places are on no loop.
 * 3. Each node that was cut ends its version, and begins another if it still exists.
 *
 * A change that the nodes below cannot see, such as a new label, does not spread. It starts an echo: a
 * version with no children, which stay under the last version that was none, its head.
 *
 * A node with many parents first hands most of its rows to stand-ins, which the sweep takes for nodes.
 *
 * The sweep runs twice. The first run only counts, so that too many versions are refused before they take any
 * memory, and the second can put each in its place: a node's versions side by side, and the copies in the
 * order of the input's rows, which the rules depend on. */
#include "steps/expand/dated/dated.h"

#include <assert.h>

/* The lists are linked through their rows, and lose those that have ceased as they are read. */
typedef struct {
    uint32_t own_rows;
    uint32_t child_rows;
    uint32_t version;  /* NO_NODE while it does not exist */
    uint32_t head;     /* likewise */
    uint32_t only_row; /* of its version, if that has just one */
    Moment cut_at;     /* the last moment of each, or NO_ROW */
    Moment echoed_at;
} NodeState;

/* The sweep visits rows in no order, so all that it reads of one is kept together. */
enum { OF_NODE, OF_PARENT, LISTS };
typedef struct {
    uint32_t next[LISTS]; /* among the rows of its node, and among those of its parent's children */
    uint32_t node;
    uint32_t parent;
    Moment to;
    uint32_t copy_place; /* a count in the first run, and the next free number in the second */
} RowState;

/* What the second run fills. */
typedef struct {
    uint32_t *sources;
    uint32_t *nodes;
    uint32_t *parents;
    uint32_t *adopters;
} Copies;

typedef struct {
    Build *build;
    Periods periods; /* by input row */
    Turns turns;
    Loops loops; /* that all links of all times would draw */
    bool has_sought_loops;
    const LabelNeeds *label_needs; /* NULL without `parent_label` */

    /* Counts in the first run, and the next free numbers in the second. */
    uint32_t *version_places; /* by node, then by node again for the versions that have only an implied row */
    uint64_t copy_count;
    bool is_counting;
    Copies copies;

    Moment now;
    NodeState *nodes;
    RowState *rows;
    uint32_t *orphans; /* by adopter: the first of a list of nodes */
    uint32_t *next_orphan;
    bool *is_listed_orphan;
    uint32_t *changed;
    size_t changed_count;
    size_t work;
} Sweep;

/* Unlinks the rows at `link` that have ceased, and gives the first that has not. */
static uint32_t holding(const Sweep *sweep, uint32_t *link, size_t list) {
    while (*link != NO_ROW && sweep->rows[*link].to <= sweep->now)
        *link = sweep->rows[*link].next[list];
    return *link;
}

static void cut(Sweep *sweep, uint32_t node) {
    if (sweep->nodes[node].cut_at != sweep->now) {
        sweep->nodes[node].cut_at = sweep->now;
        sweep->changed[sweep->changed_count++] = node;
    }
}

static void link_row(Sweep *sweep, uint32_t row) {
    uint32_t node = sweep->build->row_nodes[row], parent = sweep->build->row_parents[row];
    sweep->rows[row].next[OF_NODE] = sweep->nodes[node].own_rows;
    sweep->nodes[node].own_rows = row;
    if (parent != NO_NODE) {
        sweep->rows[row].next[OF_PARENT] = sweep->nodes[parent].child_rows;
        sweep->nodes[parent].child_rows = row;
    }
}

/* Whether `row` takes over from its node's only row, and differs in nothing that those below could see. */
static bool changes_no_structure(Sweep *sweep, uint32_t row) {
    const Build *build = sweep->build;
    NodeState *state = &sweep->nodes[build->row_nodes[row]];
    uint32_t old = state->only_row;
    if (old == NO_ROW || build->row_parents[old] != build->row_parents[row] ||
        build->is_root_row[old] != build->is_root_row[row] || state->own_rows != row ||
        holding(sweep, &sweep->rows[row].next[OF_NODE], OF_NODE) != NO_ROW)
        return false;
    if (sweep->label_needs && sweep->label_needs[build->row_nodes[row]].lacks_own)
        return false;
    const InputColumns *columns = &build->settings->structural;
    for (size_t i = 0; i < columns->count; i++)
        if (!keys_equal(&build->input->columns[columns->items[i].column], old, row))
            return false;
    return true;
}

/* An echo of a node on a loop would hang below the loop, so a node that may ever be on one has none. */
static bool seek_loops(Sweep *sweep, Error *error) {
    const Build *build = sweep->build;
    EdgeList links = {build->row_parents, build->row_nodes, NULL, build->input->row_count};
    Graph graph;
    if (sweep->has_sought_loops)
        return true;
    sweep->has_sought_loops = true;
    if (!graph_build(build->task, build->scratch, build->node_count, links, &graph, error) ||
        !loops_find(build->task, build->scratch, &graph, &sweep->loops, error))
        return false;
    graph_release(build->scratch, &graph);
    return true;
}

static bool exists(Sweep *sweep, uint32_t node) {
    NodeState *state = &sweep->nodes[node];
    return holding(sweep, &state->own_rows, OF_NODE) != NO_ROW ||
           (sweep->build->settings->roles.is_edge_list &&
            holding(sweep, &state->child_rows, OF_PARENT) != NO_ROW);
}

static bool may_take_new_label(Sweep *sweep, uint32_t node) {
    if (!sweep->label_needs || !exists(sweep, node))
        return false;
    LabelNeeds needs = sweep->label_needs[node];
    return sweep->nodes[node].own_rows == NO_ROW ? needs.is_given_several : needs.lacks_own;
}

/* In a list of edges, a parent with no row comes and goes with its children. */
static void cut_for_row(Sweep *sweep, uint32_t row) {
    uint32_t node = sweep->build->row_nodes[row], parent = sweep->build->row_parents[row];
    if (sweep->nodes[node].echoed_at != sweep->now)
        cut(sweep, node);
    if (sweep->build->settings->roles.is_edge_list && parent != NO_NODE &&
        exists(sweep, parent) != (sweep->nodes[parent].version != NO_NODE))
        cut(sweep, parent);
    if (parent != NO_NODE && may_take_new_label(sweep, parent))
        cut(sweep, parent);
}

/* Fetches what the changed nodes a little further on will need. */
static void look_ahead(const Sweep *sweep, size_t place) {
    enum { AHEAD = 8 };
    if (place + 2 * AHEAD >= sweep->changed_count)
        return;
    __builtin_prefetch(&sweep->nodes[sweep->changed[place + 2 * AHEAD]]);
    __builtin_prefetch(&sweep->version_places[sweep->changed[place + 2 * AHEAD]]);
    const NodeState *state = &sweep->nodes[sweep->changed[place + AHEAD]];
    if (state->own_rows != NO_ROW)
        __builtin_prefetch(&sweep->rows[state->own_rows]);
    if (state->child_rows != NO_ROW)
        __builtin_prefetch(&sweep->rows[state->child_rows]);
}

static bool spread_cuts(Sweep *sweep, Error *error) {
    for (size_t i = 0; i < sweep->changed_count; i++) {
        uint32_t node = sweep->changed[i];
        look_ahead(sweep, i);
        if (!task_tick(sweep->build->task, sweep->work++, error))
            return false;
        for (uint32_t *link = &sweep->nodes[node].child_rows; holding(sweep, link, OF_PARENT) != NO_ROW;
             link = &sweep->rows[*link].next[OF_PARENT])
            cut(sweep, sweep->rows[*link].node);
        while (sweep->orphans && sweep->orphans[node] != NO_NODE) {
            uint32_t orphan = sweep->orphans[node];
            sweep->orphans[node] = sweep->next_orphan[orphan];
            sweep->is_listed_orphan[orphan] = false;
            cut(sweep, orphan);
        }
    }
    return true;
}

static void turn_version(Sweep *sweep, uint32_t node) {
    Build *build = sweep->build;
    Versions *versions = &build->versions;
    NodeState *state = &sweep->nodes[node];
    bool is_echo = state->cut_at != sweep->now;
    if (state->version != NO_NODE && !sweep->is_counting)
        versions->periods.tos[state->version] = sweep->now;
    state->version = NO_NODE;
    if (sweep->now < build->expansion->calendar.last && exists(sweep, node))
        state->version =
            sweep->version_places[node + (state->own_rows == NO_ROW ? (size_t)build->node_count : 0)]++;
    if (!is_echo)
        state->head = state->version;
    if (state->version == NO_NODE || sweep->is_counting)
        return;
    versions->periods.froms[state->version] = sweep->now;
    versions->periods.tos[state->version] = build->expansion->calendar.last + 1;
    bool stands_in = node >= build->keys.count;
    versions->keys[state->version] = stands_in ? versions->stood_for[node - build->keys.count] : node;
    if (stands_in)
        versions->is_stand_in[state->version] = true;
    versions->is_echo[state->version] = is_echo;
}

static uint32_t head_of(const Sweep *sweep, uint32_t node) {
    return node == NO_NODE ? NO_NODE : sweep->nodes[node].head;
}

static void copy_row(Sweep *sweep, uint32_t row, uint32_t version, uint32_t parent, uint32_t adopter) {
    uint32_t copy = sweep->rows[row].copy_place++;
    sweep->copy_count++;
    if (sweep->is_counting)
        return;
    sweep->copies.sources[copy] = row;
    sweep->copies.nodes[copy] = version;
    sweep->copies.parents[copy] = parent;
    if (sweep->copies.adopters)
        sweep->copies.adopters[copy] = adopter;
}

static void copy_rows(Sweep *sweep, uint32_t node) {
    const Build *build = sweep->build;
    NodeState *state = &sweep->nodes[node];
    state->only_row = NO_ROW;
    for (uint32_t *link = &state->own_rows;
         state->version != NO_NODE && holding(sweep, link, OF_NODE) != NO_ROW;
         link = &sweep->rows[*link].next[OF_NODE]) {
        uint32_t row = *link, named = sweep->rows[row].parent;
        uint32_t parent = named == node ? state->version : head_of(sweep, named);
        uint32_t adopter = build->row_adopters ? build->row_adopters[row] : NO_NODE;
        state->only_row = link == &state->own_rows ? row : NO_ROW;
        copy_row(sweep, row, state->version, parent, head_of(sweep, adopter));
        if (adopter == NO_NODE || parent != NO_NODE || build->is_root_row[row] ||
            sweep->is_listed_orphan[node])
            continue;
        sweep->is_listed_orphan[node] = true;
        sweep->next_orphan[node] = sweep->orphans[adopter];
        sweep->orphans[adopter] = node;
    }
}

/* The rows that begin or cease at one moment. */
typedef struct {
    const uint32_t *rows;
    size_t count;
} Turning;

static Turning turning_at(const Members *members, Moment now) {
    return (Turning){members->rows + members->starts[now], members->starts[now + 1] - members->starts[now]};
}

static bool take_turns(Sweep *sweep, Turning beginning, Turning ceasing, Error *error) {
    const uint32_t *row_nodes = sweep->build->row_nodes;
    for (size_t i = 0; i < beginning.count; i++)
        link_row(sweep, beginning.rows[i]);
    for (size_t i = 0; i < beginning.count; i++) {
        uint32_t node = row_nodes[beginning.rows[i]];
        if (!task_tick(sweep->build->task, sweep->work++, error))
            return false;
        if (!changes_no_structure(sweep, beginning.rows[i]))
            continue;
        if (!seek_loops(sweep, error))
            return false;
        if (loop_of(&sweep->loops, node) == NO_LOOP)
            sweep->nodes[node].echoed_at = sweep->now;
    }
    for (size_t i = 0; i < beginning.count; i++)
        cut_for_row(sweep, beginning.rows[i]);
    for (size_t i = 0; i < ceasing.count; i++)
        cut_for_row(sweep, ceasing.rows[i]);
    return true;
}

static bool sweep_moment(Sweep *sweep, Error *error) {
    Turning beginning = turning_at(&sweep->turns.beginning, sweep->now);
    sweep->changed_count = 0;
    if (!take_turns(sweep, beginning, turning_at(&sweep->turns.ceasing, sweep->now), error))
        return false;
    if (!spread_cuts(sweep, error))
        return false;
    /* The echoes join the list only now, so that they do not spread. */
    for (size_t i = 0; i < beginning.count; i++) {
        uint32_t node = sweep->build->row_nodes[beginning.rows[i]];
        if (sweep->nodes[node].cut_at != sweep->now)
            sweep->changed[sweep->changed_count++] = node;
    }
    for (size_t i = 0; i < sweep->changed_count; i++) {
        look_ahead(sweep, i);
        turn_version(sweep, sweep->changed[i]);
    }
    for (size_t i = 0; i < sweep->changed_count; i++) {
        if (!task_tick(sweep->build->task, sweep->work++, error))
            return false;
        look_ahead(sweep, i);
        copy_rows(sweep, sweep->changed[i]);
    }
    return true;
}

static bool allow_copies(const Sweep *sweep, Error *error) {
    enum { LEAST_BYTES_PER_COPY = 40 };
    Task *task = sweep->build->task;
    size_t memory = task->limits.memory_bytes;
    if (sweep->copy_count >= NO_ROW / 2 || (memory && sweep->copy_count > memory / LEAST_BYTES_PER_COPY))
        budget_refuse(&task->budget, error);
    else if (task_allow_rows(task, sweep->copy_count, "cutting the periods", error))
        return true;
    error_hint(
        error,
        "A node's rows are copied for each change in them or above them. Use \"as_of\" for one day, or "
        "filter the rows to fewer years.");
    return blame_option(sweep->build->settings->step, "valid", error);
}

static bool run_sweep(Sweep *sweep, Error *error) {
    const Build *build = sweep->build;
    memset(sweep->nodes, 0xFF, build->node_count * sizeof *sweep->nodes);
    if (sweep->orphans) {
        memset(sweep->orphans, 0xFF, build->node_count * sizeof *sweep->orphans);
        memset(sweep->is_listed_orphan, 0, build->node_count);
    }
    sweep->copy_count = 0;
    for (uint32_t row = 0; row < build->input->row_count; row++)
        if (build->row_nodes[row] == NO_NODE && sweep->periods.froms[row] != NO_ROW)
            copy_row(sweep, row, NO_NODE, NO_NODE, NO_NODE);
    for (sweep->now = 0; sweep->now <= build->expansion->calendar.last; sweep->now++)
        if (!sweep_moment(sweep, error) || !allow_copies(sweep, error))
            return false;
    return true;
}

/* Rows with no node take no turns. */
static bool list_turns(Sweep *sweep, Arena *scratch, Error *error) {
    const Build *build = sweep->build;
    size_t rows = build->input->row_count;
    Periods turning = {NEW(scratch, Moment, rows, error), NEW(scratch, Moment, rows, error)};
    if (!turning.froms || !turning.tos)
        return false;
    for (size_t row = 0; row < rows; row++) {
        sweep->rows[row] = (RowState){
            .node = build->row_nodes[row], .parent = build->row_parents[row], .to = sweep->periods.tos[row]};
        turning.froms[row] = build->row_nodes[row] == NO_NODE ? NO_ROW : sweep->periods.froms[row];
        turning.tos[row] = build->row_nodes[row] == NO_NODE ? NO_ROW : sweep->periods.tos[row];
    }
    return calendar_turns(build->task, scratch, &build->expansion->calendar, turning, rows, &sweep->turns,
                          error);
}

static bool start_sweep(Sweep *sweep, Arena *scratch, Error *error) {
    const Build *build = sweep->build;
    size_t nodes = build->node_count;
    if (build->row_adopters && (!(sweep->orphans = NEW(scratch, uint32_t, nodes, error)) ||
                                !(sweep->next_orphan = NEW(scratch, uint32_t, nodes, error)) ||
                                !(sweep->is_listed_orphan = NEW(scratch, bool, nodes, error))))
        return false;
    if (build->settings->roles.parent_label != NO_COLUMN &&
        !(sweep->label_needs = build_find_label_needs(build, scratch, error)))
        return false;
    sweep->nodes = NEW(scratch, NodeState, nodes, error);
    sweep->changed = NEW(scratch, uint32_t, nodes, error);
    sweep->rows = NEW(scratch, RowState, build->input->row_count, error);
    sweep->version_places = NEW(scratch, uint32_t, 2 * nodes, error);
    return sweep->nodes && sweep->changed && sweep->rows && sweep->version_places &&
           list_turns(sweep, scratch, error);
}

/* Turns counts into first places, and gives the place after the last. */
static uint32_t give_places(uint32_t *counts, size_t length, uint32_t first) {
    for (size_t i = 0; i < length; i++) {
        uint32_t count = counts[i];
        counts[i] = first;
        first += count;
    }
    return first;
}

static bool make_room(Sweep *sweep, Error *error) {
    Build *build = sweep->build;
    Versions *versions = &build->versions;
    Copies *copies = &sweep->copies;
    Arena *scratch = build->scratch;
    size_t nodes = build->node_count, rows = 0;
    for (RowState *row = sweep->rows; row < sweep->rows + build->input->row_count; row++) {
        uint32_t copy_count = row->copy_place;
        row->copy_place = (uint32_t)rows;
        rows += copy_count;
    }
    versions->listed_count = give_places(sweep->version_places, nodes, 0);
    versions->count = give_places(sweep->version_places + nodes, nodes, versions->listed_count);
    size_t count = versions->count;
    versions->periods = (Periods){NEW(scratch, Moment, count, error), NEW(scratch, Moment, count, error)};
    versions->keys = NEW(scratch, uint32_t, count, error);
    versions->is_echo = NEW(scratch, bool, count, error);
    if (versions->stood_for && !(versions->is_stand_in = NEW(scratch, bool, count, error)))
        return false;
    *copies = (Copies){NEW(build->arena, uint32_t, rows, error), NEW(scratch, uint32_t, rows, error),
                       NEW(scratch, uint32_t, rows, error),
                       build->row_adopters ? NEW(scratch, uint32_t, rows, error) : NULL};
    return versions->periods.froms && versions->periods.tos && versions->keys && versions->is_echo &&
           copies->sources && copies->nodes && copies->parents && (copies->adopters || !build->row_adopters);
}

static bool sweep_twice(Sweep *sweep, Arena *scratch, Error *error) {
    sweep->is_counting = true;
    if (!start_sweep(sweep, scratch, error) || !run_sweep(sweep, error) || !make_room(sweep, error))
        return false;
    sweep->is_counting = false;
    return run_sweep(sweep, error);
}

/* The implied rows, which come after the copies, get their periods here too. */
static bool date_copies(const Sweep *sweep, Error *error) {
    const Build *build = sweep->build;
    const Versions *versions = &build->versions;
    size_t copies = sweep->copy_count, rows = copies + (versions->count - versions->listed_count);
    Periods periods = {NEW(build->arena, Moment, rows, error), NEW(build->arena, Moment, rows, error)};
    if (!periods.froms || !periods.tos)
        return false;
    for (size_t row = 0; row < rows; row++) {
        uint32_t version =
            row < copies ? sweep->copies.nodes[row] : (uint32_t)(versions->listed_count + row - copies);
        const Periods *known = version == NO_NODE ? &sweep->periods : &versions->periods;
        uint32_t at = version == NO_NODE ? sweep->copies.sources[row] : version;
        periods.froms[row] = known->froms[at];
        periods.tos[row] = known->tos[at];
    }
    build->expansion->periods = periods;
    return true;
}

static bool replace_rows(const Sweep *sweep, Error *error) {
    Build *build = sweep->build;
    Expansion *expansion = build->expansion;
    const uint32_t *sources = expansion->sources = sweep->copies.sources;
    size_t count = sweep->copy_count;
    bool *is_root_row = NEW(build->scratch, bool, count, error);
    uint32_t *partitions = expansion->partitions.of_rows ? NEW(build->arena, uint32_t, count, error) : NULL;
    if (!is_root_row || (expansion->partitions.of_rows && !partitions))
        return false;
    for (size_t row = 0; row < count; row++) {
        is_root_row[row] = build->is_root_row[sources[row]];
        if (partitions)
            partitions[row] = expansion->partitions.of_rows[sources[row]];
    }
    const void *replaced[] = {build->row_nodes,   build->row_parents,   build->row_adopters,
                              build->is_root_row, sweep->periods.froms, sweep->periods.tos};
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        arena_release(build->scratch, replaced[i]);
    build->row_nodes = sweep->copies.nodes;
    build->row_parents = sweep->copies.parents;
    build->row_adopters = sweep->copies.adopters;
    build->is_root_row = is_root_row;
    expansion->partitions.of_rows = partitions;
    assert(!build->problems->ids.selection && !build->problems->parents.selection);
    build->problems->ids.selection = build->problems->parents.selection = sources;
    return true;
}

static bool keep_implied_parents(const Build *build, size_t rows, Error *error) {
    if (build->listed_count == build->node_count)
        return true;
    uint32_t *parents = new_unset(build->arena, rows, error);
    for (size_t row = 0; parents && row < rows; row++)
        if (build->row_parents[row] != NO_NODE && build->row_parents[row] >= build->listed_count)
            parents[row] = build->row_parents[row] - build->listed_count;
    build->expansion->implied_parents = parents;
    return parents != NULL;
}

static bool find_first_versions(Build *build, Error *error) {
    Versions *versions = &build->versions;
    versions->firsts = new_unset(build->scratch, build->keys.count, error);
    for (uint32_t version = versions->count; versions->firsts && version-- > 0;)
        versions->firsts[versions->keys[version]] = version;
    return versions->firsts != NULL;
}

bool build_cut_versions(Build *build, Periods periods, size_t *copy_count, Error *error) {
    const Table *input = build->input;
    const uint32_t *piece_rows = NULL;
    if (build->settings->allows_stand_ins && !build_make_stand_ins(build, &periods, &piece_rows, error))
        return false;
    Arena scratch = arena_make(&build->task->budget);
    Sweep sweep = {build, periods};
    bool ok = sweep_twice(&sweep, &scratch, error);
    arena_free(&scratch);
    if (!ok || !date_copies(&sweep, error) || !replace_rows(&sweep, error))
        return false;
    for (size_t copy = 0; piece_rows && copy < sweep.copy_count; copy++)
        sweep.copies.sources[copy] = piece_rows[sweep.copies.sources[copy]];
    build->input = input;
    build->node_count = build->versions.count;
    build->listed_count = build->versions.listed_count;
    *copy_count = sweep.copy_count;
    return find_first_versions(build, error) && keep_implied_parents(build, *copy_count, error);
}
