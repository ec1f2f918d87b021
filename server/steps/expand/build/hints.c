/* Looks for the likely cause of each parent that has no row: it is nearly an id, lists several ids, or is a
 * word for "none". To find near ids in one pass, the missing parents go into a dictionary by their loose
 * forms, and each id's loose form is looked up there. */
#include "shapes/ids.h"
#include "steps/expand/build/stages.h"
#include "steps/expand/build/verdicts.h"

/* The missing parents, and the first node whose id is nearly each. */
typedef struct {
    Dictionary loose;        /* their loose forms */
    uint32_t *loose_numbers; /* by parent */
    uint32_t *near_nodes;    /* by loose form */
    Buffer form;
    Buffer key;
} MissingParents;

static bool start_missing(const Build *build, MissingParents *missing, size_t count, Error *error) {
    missing->loose_numbers = NEW(build->scratch, uint32_t, count, error);
    missing->near_nodes = new_unset(build->scratch, count, error);
    return missing->loose_numbers && missing->near_nodes &&
           dictionary_start(&missing->loose, build->scratch, 0, error);
}

static Text loose_key(const Build *build, MissingParents *missing, uint32_t row, Text id) {
    return build_key_text(build, row, loose_form(id, &missing->form), &missing->key);
}

static bool add_missing(const Build *build, MissingParents *missing, size_t parent, Text loose,
                        Error *error) {
    uint32_t *number = &missing->loose_numbers[parent];
    *number = dictionary_find(&missing->loose, loose);
    return task_tick(build->task, parent, error) &&
           (*number != NO_ROW || (arena_keep(build->scratch, &loose, error) &&
                                  dictionary_add(&missing->loose, loose, number, error)));
}

static bool find_near_nodes(const Build *build, MissingParents *missing, Error *error) {
    for (uint32_t node = build->listed_count; node-- > 0;) {
        if (!task_tick(build->task, node, error))
            return false;
        Text loose = loose_key(build, missing, build->own_rows[node], build->ids.texts[node]);
        uint32_t number = dictionary_find(&missing->loose, loose);
        if (number != NO_ROW)
            missing->near_nodes[number] = node;
    }
    return true;
}

/* The first node with a row that has this id, in the partition of `row`. */
static uint32_t find_listed(const Build *build, MissingParents *missing, uint32_t row, Text id) {
    uint32_t node = dictionary_find(&build->keys, build_key_text(build, row, id, &missing->key));
    if (node != NO_NODE && build->versions.firsts)
        node = build->versions.firsts[node];
    return node < build->listed_count ? node : NO_NODE;
}

static uint32_t near_node(const MissingParents *missing, uint32_t parent) {
    return missing->near_nodes[missing->loose_numbers[parent]];
}

/* The first node that a cell such as "A, B" lists. */
static uint32_t first_listed_node(const Build *build, MissingParents *missing, uint32_t row, Text parent) {
    static const char *const SEPARATORS[] = {",", ";", "|", "\n"};
    for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++) {
        Text rest = parent;
        Text piece;
        while (text_next_piece(&rest, text_of(SEPARATORS[i]), &piece) && piece.length < parent.length) {
            uint32_t node = find_listed(build, missing, row, text_trim(piece));
            if (node != NO_NODE)
                return node;
        }
    }
    return NO_NODE;
}

static bool has_root_row(const Build *build) {
    for (size_t row = 0; row < build->expansion->rows.row_count; row++)
        if (build->is_root_row[row] && build->row_nodes[row] != NO_NODE)
            return true;
    return false;
}

static void warn_at(const Build *build, OddParent parent, uint32_t row) {
    parent.location =
        task_locate(build->task, table_origin(&build->expansion->rows, row), build->problems->parents.name);
    warn_of_parent(build->task, parent, build->settings->roles.is_edge_list);
}

static bool hint_orphans(Build *build, MissingParents *missing, Error *error) {
    ProblemList *orphans = &build->problems->lists[PROBLEM_ORPHAN];
    bool lacks_one_parent = true;
    if (!start_missing(build, missing, orphans->count, error))
        return false;
    for (size_t i = 0; i < orphans->count; i++) {
        uint32_t row = orphans->items[i].row;
        Text parent = problem_parent(build->problems, row);
        lacks_one_parent &= text_equal(parent, problem_parent(build->problems, orphans->items[0].row));
        if (!add_missing(build, missing, i, loose_key(build, missing, row, parent), error))
            return false;
    }
    if (!find_near_nodes(build, missing, error))
        return false;
    bool lacks_root_row = !has_root_row(build);
    const Problem *first_near_miss = NULL;
    for (size_t i = 0; i < orphans->count; i++) {
        if (!task_tick(build->task, i, error))
            return false;
        Problem *problem = &orphans->items[i];
        Text parent = problem_parent(build->problems, problem->row);
        uint32_t near = near_node(missing, (uint32_t)i);
        uint32_t listed = near == NO_NODE ? first_listed_node(build, missing, problem->row, parent) : NO_NODE;
        if (build->versions.keys && find_listed(build, missing, problem->row, parent) != NO_NODE)
            problem->cause = CAUSE_PARENT_NOT_THEN;
        else if (near != NO_NODE)
            *problem = (Problem){problem->row, CAUSE_NEAR_MISS, build->own_rows[near]};
        else if (listed != NO_NODE)
            *problem = (Problem){problem->row, CAUSE_SEVERAL_PARENTS, build->own_rows[listed]};
        else if (looks_like_root_marker(parent))
            problem->cause = CAUSE_ROOT_MARKER;
        else if (lacks_root_row)
            problem->cause = lacks_one_parent ? CAUSE_ONLY_MISSING_PARENT : CAUSE_NO_ROOT_ROW;
        if (problem->cause == CAUSE_NEAR_MISS && !first_near_miss)
            first_near_miss = problem;
    }
    if (first_near_miss)
        warn_at(build,
                (OddParent){problem_parent(build->problems, first_near_miss->row),
                            problem_id(build->problems, first_near_miss->other_row), CAUSE_NEAR_MISS},
                first_near_miss->row);
    return true;
}

/* Gives the likely fault, or CAUSE_UNKNOWN if the root may well be meant. `like` gets the id that it is
 * nearly, or lists. */
static Cause warn_of_implied_root(const Build *build, MissingParents *missing, uint32_t node, uint32_t *like,
                                  uint32_t row) {
    OddParent parent = {build->ids.texts[node], .cause = CAUSE_NEAR_MISS};
    if (*like != NO_NODE)
        parent.alike = build->ids.texts[*like];
    else if ((*like = first_listed_node(build, missing, row, parent.id)) != NO_NODE)
        parent.cause = CAUSE_SEVERAL_PARENTS;
    else
        parent.cause = looks_like_root_marker(parent.id) ? CAUSE_ROOT_MARKER : CAUSE_UNKNOWN;
    warn_at(build, parent, row);
    return *like != NO_NODE || looks_like_null(parent.id) ? parent.cause : CAUSE_UNKNOWN;
}

static bool has_some_version(const Build *build, const BreadthSearch *search, uint32_t first) {
    for (uint32_t node = first; node < build->listed_count && node_key(build, node) == node_key(build, first);
         node++)
        if (search_has(search, node))
            return true;
    return false;
}

/* Nothing hangs from a stand-in, so the search goes on from the versions of its node. */
static bool search_below(const Build *build, const Graph *graph, BreadthSearch *below, uint32_t top,
                         bool *is_stood_for, Error *error) {
    uint32_t next = below->count;
    search_seed(below, top);
    for (; next < below->count; next++) {
        if (!search_spread(below, build->task, graph, ANY_DEPTH, error))
            return false;
        uint32_t key = node_key(build, below->found[next]);
        if (!is_stand_in(build, below->found[next]) || is_stood_for[key])
            continue;
        is_stood_for[key] = true;
        for (uint32_t node = build->versions.firsts[key];
             node < build->listed_count && node_key(build, node) == key; node++)
            search_seed(below, node);
    }
    return true;
}

/* In a list of edges a faulty parent is no orphan but a root of its own, so it gets a warning. It is taken
 * for a mistake unless the id that it resembles is below it, as "Food" may be below "Food, Drink". */
static bool warn_of_implied_roots(Build *build, MissingParents *missing, Error *error) {
    Graph graph = build->graph;
    graph.is_closed = NULL;
    uint32_t count = build->node_count - build->listed_count;
    BreadthSearch below = {0};
    bool *is_stood_for = NEW(build->scratch, bool, build->keys.count, error);
    if (!is_stood_for || !start_missing(build, missing, count, error))
        return false;
    for (uint32_t i = 0, node = build->listed_count; i < count; i++, node++)
        if (!add_missing(build, missing, i,
                         loose_key(build, missing, build->own_rows[node], build->ids.texts[node]), error))
            return false;
    if (!find_near_nodes(build, missing, error))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = build->listed_count + i, like = near_node(missing, i);
        if (!task_tick(build->task, i, error))
            return false;
        /* An id that has rows in another period is no mistake. */
        if (graph.starts[node] == graph.starts[node + 1] || node_key(build, node) < build->listed_key_count)
            continue;
        uint32_t row = graph.labels[graph.starts[node]];
        Cause cause = warn_of_implied_root(build, missing, node, &like, row);
        if (!cause || build->false_root_cause)
            continue;
        /* The search keeps what it has found, so that all roots together cost one pass. */
        if (!below.found && !search_start(&below, build->scratch, build->node_count, error))
            return false;
        if (!search_below(build, &graph, &below, node, is_stood_for, error))
            return false;
        if (like == NO_NODE || !has_some_version(build, &below, like)) {
            build->false_root_row = row;
            build->false_root_cause = cause;
        }
    }
    return true;
}

bool build_find_causes(Build *build, Error *error) {
    MissingParents missing = {.form = buffer_make(build->scratch), .key = buffer_make(build->scratch)};
    bool ok = true;
    if (build->problems->lists[PROBLEM_ORPHAN].count)
        ok = hint_orphans(build, &missing, error);
    else if (build->listed_count < build->node_count)
        ok = warn_of_implied_roots(build, &missing, error);
    return ok && buffer_check(&missing.form, error) && buffer_check(&missing.key, error);
}
