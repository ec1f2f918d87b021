/* Looks for the likely cause of each parent that has no row: it is nearly an id, lists several ids, or is a
 * word for "none". To find near ids in one pass, the missing parents go into a dictionary by their loose
 * forms, and each id's loose form is looked up there. */
#include "shapes/ids.h"
#include "steps/expand/build/stages.h"

#define NEAR_MISS_HINT                                                                                   \
    "Ids are compared as they are spelled. If they are the same, correct one; whole numbers match once " \
    "the read step's \"types\" declares both columns as integer."

/* The distinct missing parents, and the first node whose id is nearly each. */
typedef struct {
    Dictionary parents;
    Dictionary loose;        /* their loose forms */
    uint32_t *loose_numbers; /* by parent */
    uint32_t *near_nodes;    /* by loose form */
    Buffer buffer;
} MissingParents;

static bool find_near_nodes(const Build *build, MissingParents *missing, Error *error) {
    size_t count = missing->parents.count;
    missing->loose_numbers = NEW(build->scratch, uint32_t, count, error);
    missing->near_nodes = new_unset(build->scratch, count, error);
    if (!missing->loose_numbers || !missing->near_nodes ||
        !dictionary_start(&missing->loose, build->scratch, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Text loose = loose_form(missing->parents.texts[i], &missing->buffer);
        if (!task_tick(build->task, i, error) || !arena_keep(build->scratch, &loose, error) ||
            !dictionary_add(&missing->loose, loose, &missing->loose_numbers[i], error))
            return false;
    }
    for (uint32_t node = build->listed_count; node-- > 0;) {
        if (!task_tick(build->task, node, error))
            return false;
        uint32_t number =
            dictionary_find(&missing->loose, loose_form(build->ids.texts[node], &missing->buffer));
        if (number != NO_ROW)
            missing->near_nodes[number] = node;
    }
    return buffer_check(&missing->buffer, error);
}

static uint32_t near_node(const MissingParents *missing, uint32_t parent) {
    return missing->near_nodes[missing->loose_numbers[parent]];
}

/* The first node that a cell such as "A, B" lists. */
static uint32_t first_listed_node(const Build *build, Text parent) {
    static const char *const SEPARATORS[] = {",", ";", "|", "\n"};
    for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++) {
        Text rest = parent;
        Text piece;
        while (text_next_piece(&rest, text_of(SEPARATORS[i]), &piece) && piece.length < parent.length) {
            uint32_t node = dictionary_find(&build->ids, text_trim(piece));
            if (node < build->listed_count)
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

static Warning warning_at(const Build *build, const char *code, const char *hint, uint32_t row) {
    RowOrigin origin = table_origin(&build->expansion->rows, row);
    return (Warning){code, hint, task_locate(build->task, origin, build->problems->parents.name)};
}

static bool hint_orphans(Build *build, MissingParents *missing, Error *error) {
    ProblemList *orphans = &build->problems->lists[PROBLEM_ORPHAN];
    const Text *parents = build->problems->parents.texts;
    uint32_t *numbers = NEW(build->scratch, uint32_t, orphans->count, error);
    if (!numbers)
        return false;
    for (size_t i = 0; i < orphans->count; i++)
        if (!task_tick(build->task, i, error) ||
            !dictionary_add(&missing->parents, parents[orphans->items[i].row], &numbers[i], error))
            return false;
    if (!find_near_nodes(build, missing, error))
        return false;
    bool lacks_root_row = !has_root_row(build);
    const Problem *first_near_miss = NULL;
    for (size_t i = 0; i < orphans->count; i++) {
        if (!task_tick(build->task, i, error))
            return false;
        Problem *problem = &orphans->items[i];
        Text parent = parents[problem->row];
        uint32_t near = near_node(missing, numbers[i]);
        uint32_t listed = near == NO_NODE ? first_listed_node(build, parent) : NO_NODE;
        if (near != NO_NODE)
            *problem = (Problem){problem->row, CAUSE_NEAR_MISS, build->own_rows[near]};
        else if (listed != NO_NODE)
            *problem = (Problem){problem->row, CAUSE_SEVERAL_PARENTS, build->own_rows[listed]};
        else if (looks_like_root_marker(parent))
            problem->cause = CAUSE_ROOT_MARKER;
        else if (lacks_root_row)
            problem->cause = missing->parents.count == 1 ? CAUSE_ONLY_MISSING_PARENT : CAUSE_NO_ROOT_ROW;
        if (near != NO_NODE && !first_near_miss)
            first_near_miss = problem;
    }
    if (first_near_miss)
        task_warn(build->task, warning_at(build, "near_misses", NEAR_MISS_HINT, first_near_miss->row),
                  "parent \"%.*s\" is missing, though it is nearly the id \"%.*s\"",
                  TEXT_ARG(parents[first_near_miss->row]),
                  TEXT_ARG(build->problems->ids.texts[first_near_miss->other_row]));
    return true;
}

/* Gives the likely fault, or CAUSE_UNKNOWN if the root may well be meant. `like` gets the id that it is
 * nearly, or lists. */
static Cause warn_of_implied_root(const Build *build, uint32_t node, uint32_t *like, uint32_t row) {
    Task *task = build->task;
    Text id = build->ids.texts[node];
    if (*like != NO_NODE) {
        task_warn(task, warning_at(build, "near_misses", NEAR_MISS_HINT, row),
                  "parent \"%.*s\" became a root, though it is nearly the id \"%.*s\"", TEXT_ARG(id),
                  TEXT_ARG(build->ids.texts[*like]));
        return CAUSE_NEAR_MISS;
    }
    *like = first_listed_node(build, id);
    if (*like != NO_NODE) {
        task_warn(task, warning_at(build, "several_parents", "A \"split\" step parts them.", row),
                  "parent \"%.*s\" became a root, though it seems to list several ids", TEXT_ARG(id));
        return CAUSE_SEVERAL_PARENTS;
    }
    if (looks_like_root_marker(id))
        task_warn(task, warning_at(build, "root_marker", "If so, add it to \"root_values\".", row),
                  "parent \"%.*s\" became a root, though it may mean that there is no parent", TEXT_ARG(id));
    return looks_like_null(id) ? CAUSE_ROOT_MARKER : CAUSE_UNKNOWN;
}

/* In a list of edges a faulty parent is no orphan but a root of its own, so it gets a warning. It is taken
 * for a mistake unless the id that it resembles is below it, as "Food" may be below "Food, Drink". */
static bool warn_of_implied_roots(Build *build, MissingParents *missing, Error *error) {
    Graph graph = build->graph;
    graph.is_closed = NULL;
    missing->parents.texts = build->ids.texts + build->listed_count;
    missing->parents.count = build->node_count - build->listed_count;
    BreadthSearch below = {0};
    if (!find_near_nodes(build, missing, error))
        return false;
    for (uint32_t i = 0; i < missing->parents.count; i++) {
        uint32_t node = build->listed_count + i, like = near_node(missing, i);
        if (!task_tick(build->task, i, error))
            return false;
        if (graph.starts[node] == graph.starts[node + 1])
            continue;
        uint32_t row = graph.labels[graph.starts[node]];
        Cause cause = warn_of_implied_root(build, node, &like, row);
        if (!cause || build->false_root_cause)
            continue;
        /* The search keeps what it has found, so that all roots together cost one pass. */
        if (!below.found && !search_start(&below, build->scratch, build->node_count, error))
            return false;
        search_seed(&below, node);
        if (!search_spread(&below, build->task, &graph, ANY_DEPTH, error))
            return false;
        if (like == NO_NODE || !search_has(&below, like)) {
            build->false_root_row = row;
            build->false_root_cause = cause;
        }
    }
    return true;
}

bool build_find_causes(Build *build, Error *error) {
    MissingParents missing = {.buffer = buffer_make(build->scratch)};
    if (build->problems->lists[PROBLEM_ORPHAN].count)
        return dictionary_start(&missing.parents, build->scratch, 0, error) &&
               hint_orphans(build, &missing, error);
    return build->listed_count == build->node_count || warn_of_implied_roots(build, &missing, error);
}
