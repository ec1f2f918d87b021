/* Keeps a common part of a bill of materials from having all its rows copied whenever one of them changes.
 *
 * Of a node's many links, few decide what the rules find for it: the first two, which say that it has several
 * parents, the one that it shows, one on a longest route, and two whose labels differ if any do. While a link
 * is none of those, its rows go to a stand-in: a leaf with the node's id and that one parent. The rules
 * weigh, list and count the link there, and it makes no versions of the node, nor of those below.
 *
 * Which links decide depends on the parents' levels, which change with time. So the nodes are taken parents
 * first. Each row makes a bid for each stretch in which its parent's levels stay the same, and the best bids
 * of each slice of time give the node's own levels, and its deciding links. */
#include "steps/expand/dated/dated.h"
#include "steps/expand/time/slices.h"

/* The rows of a node with no more than this are cheap to copy. */
enum { FEW_ROWS = 16 };

/* A score in the high half, and a row in the low. The least wins, so a tie goes to the earlier row. */
typedef uint64_t Bid;
#define NO_BID UINT64_MAX

enum { FIRST, SHALLOWEST, DEEPEST, LOWEST_LABEL, HIGHEST_LABEL, SECOND, CONTESTS };
typedef struct {
    Bid best[CONTESTS]; /* SECOND is the first row with another parent than that of FIRST */
} Bids;

typedef struct {
    Period period;
    Bids bids;
} Entry;

typedef struct {
    uint32_t level;
    uint32_t load_level;
} Levels;

/* A node's levels through all time. They are 0 while it has no parent. */
typedef struct {
    Slices slices;
    Levels *levels; /* by slice */
} LevelLine;

/* A period in which the link to one parent decides. */
typedef struct {
    Period period;
    uint32_t next; /* of the same link, in the order of time */
} Term;

/* By parent. It is about the node at hand only if `child` says so. */
typedef struct {
    uint32_t child;
    uint32_t first_term;
    uint32_t last_term;
    uint32_t stand_in;
} Link;

typedef struct {
    uint32_t row;
    uint32_t node;
    Period period;
} Piece;

typedef struct {
    Build *build;
    Arena *scratch;
    Periods periods;
    uint32_t *parents; /* by row; NO_NODE for one that never gives a link */
    Members rows;      /* by node: those that do */
    uint32_t *labels;  /* by row: a number for each; NULL without `label` */
    LevelLine *lines;  /* by node */
    size_t work;

    /* For the node at hand. */
    Entry *entries;
    size_t entry_count, entry_capacity;
    Slices slices;
    Bids *tree;
    size_t tree_capacity;
    Link *links;
    Term *terms;
    size_t term_count, term_capacity;

    Piece *pieces; /* each row's in the order of time */
    size_t piece_count, piece_capacity;
    size_t stand_in_count, stand_in_capacity;
} Thinning;

static Bid bid_of(uint32_t score, uint32_t row) {
    return (Bid)score << 32 | row;
}

static uint32_t score_of(Bid bid) {
    return (uint32_t)(bid >> 32);
}

static uint32_t parent_of(const Thinning *thinning, Bid bid) {
    return bid == NO_BID ? NO_NODE : thinning->parents[(uint32_t)bid];
}

static void keep_best(const Thinning *thinning, Bids *kept, const Bids *offered) {
    const Bid earliest[] = {kept->best[FIRST], kept->best[SECOND], offered->best[FIRST],
                            offered->best[SECOND]};
    for (size_t i = 0; i < SECOND; i++)
        if (offered->best[i] < kept->best[i])
            kept->best[i] = offered->best[i];
    uint32_t first_parent = parent_of(thinning, kept->best[FIRST]);
    kept->best[SECOND] = NO_BID;
    for (size_t i = 0; i < COUNT_OF(earliest); i++)
        if (earliest[i] < kept->best[SECOND] && parent_of(thinning, earliest[i]) != first_parent)
            kept->best[SECOND] = earliest[i];
}

static Bids bids_of(const Thinning *thinning, uint32_t row, Levels parent) {
    const Build *build = thinning->build;
    bool has_label =
        thinning->labels && !column_is_null(&build->input->columns[build->settings->roles.label], row);
    return (Bids){{[FIRST] = bid_of(0, row),
                   [SHALLOWEST] = bid_of(parent.level + 1, row),
                   [DEEPEST] = bid_of(~(parent.load_level + 1), row),
                   [LOWEST_LABEL] = has_label ? bid_of(thinning->labels[row], row) : NO_BID,
                   [HIGHEST_LABEL] = has_label ? bid_of(~thinning->labels[row], row) : NO_BID,
                   [SECOND] = NO_BID}};
}

static Period row_period(const Thinning *thinning, uint32_t row) {
    return (Period){thinning->periods.froms[row], thinning->periods.tos[row]};
}

static bool enter_row(Thinning *thinning, uint32_t row, Error *error) {
    const LevelLine *above = &thinning->lines[thinning->parents[row]];
    Period whole = row_period(thinning, row);
    for (size_t slice = slices_find(&above->slices, whole.from); above->slices.bounds[slice] < whole.to;
         slice++) {
        Period period = period_overlap(whole, slice_period(&above->slices, slice));
        if (!task_tick(thinning->build->task, thinning->work++, error) ||
            !slices_cut(&thinning->slices, thinning->scratch, period, error) ||
            !RESERVE(thinning->scratch, thinning->entries, thinning->entry_capacity,
                     thinning->entry_count + 1, error))
            return false;
        thinning->entries[thinning->entry_count++] =
            (Entry){period, bids_of(thinning, row, above->levels[slice])};
    }
    return true;
}

/* Gives the best bids by slice. */
static const Bids *hold_contests(Thinning *thinning, uint32_t node, Error *error) {
    Task *task = thinning->build->task;
    Slices *slices = &thinning->slices;
    slices->bound_count = thinning->entry_count = 0;
    if (!slices_cut(slices, thinning->scratch, (Period){0, thinning->build->expansion->calendar.last + 1},
                    error))
        return NULL;
    for (uint32_t i = thinning->rows.starts[node]; i < thinning->rows.starts[node + 1]; i++)
        if (!enter_row(thinning, thinning->rows.rows[i], error))
            return NULL;
    if (!slices_sort(slices, task, error))
        return NULL;
    size_t count = slices_count(slices);
    if (!RESERVE(thinning->scratch, thinning->tree, thinning->tree_capacity, 2 * count, error))
        return NULL;
    Bids *tree = memset(thinning->tree, 0xFF, 2 * count * sizeof *tree);
    for (size_t entry = 0; entry < thinning->entry_count; entry++) {
        uint32_t covering[MOST_COVERING_NODES];
        for (size_t i = slices_cover(slices, thinning->entries[entry].period, covering); i-- > 0;)
            keep_best(thinning, &tree[covering[i]], &thinning->entries[entry].bids);
        if (!task_tick(task, thinning->work++, error))
            return NULL;
    }
    for (size_t at = 2; at < 2 * count; at++)
        keep_best(thinning, &tree[at], &tree[at / 2]);
    return tree + count;
}

static Levels levels_of(const Bids *winners) {
    if (winners->best[FIRST] == NO_BID)
        return (Levels){0, 0};
    return (Levels){score_of(winners->best[SHALLOWEST]), ~score_of(winners->best[DEEPEST])};
}

static bool changes_levels(const Bids *winners, size_t slice) {
    if (!slice)
        return true;
    Levels now = levels_of(&winners[slice]), before = levels_of(&winners[slice - 1]);
    return now.level != before.level || now.load_level != before.load_level;
}

static bool draw_line(Thinning *thinning, uint32_t node, const Bids *winners, Error *error) {
    const Slices *slices = &thinning->slices;
    size_t count = 0;
    for (size_t slice = 0; slice < slices_count(slices); slice++)
        count += changes_levels(winners, slice);
    Moment *bounds = NEW(thinning->scratch, Moment, count + 1, error);
    Levels *levels = NEW(thinning->scratch, Levels, count, error);
    if (!bounds || !levels)
        return false;
    thinning->lines[node] = (LevelLine){{bounds, count + 1}, levels};
    for (size_t slice = 0; slice < slices_count(slices); slice++) {
        if (changes_levels(winners, slice)) {
            *bounds++ = slices->bounds[slice];
            *levels++ = levels_of(&winners[slice]);
        }
    }
    *bounds = slices->bounds[slices_count(slices)];
    return true;
}

static Link *link_to(Thinning *thinning, uint32_t node, uint32_t parent) {
    Link *link = &thinning->links[parent];
    if (link->child != node)
        *link = (Link){node, NO_ROW, NO_ROW, NO_NODE};
    return link;
}

static bool add_term(Thinning *thinning, Link *link, Period period, Error *error) {
    if (!RESERVE(thinning->scratch, thinning->terms, thinning->term_capacity, thinning->term_count + 1,
                 error))
        return false;
    Term *last = link->last_term == NO_ROW ? NULL : &thinning->terms[link->last_term];
    if (last && last->period.to >= period.from) {
        last->period.to = period.to;
        return true;
    }
    link->last_term = *(last ? &last->next : &link->first_term) = (uint32_t)thinning->term_count;
    thinning->terms[thinning->term_count++] = (Term){period, NO_ROW};
    return true;
}

/* Adds nothing for an empty period. */
static bool add_piece(Thinning *thinning, Piece piece, Error *error) {
    if (!task_tick(thinning->build->task, thinning->work++, error) ||
        !RESERVE(thinning->scratch, thinning->pieces, thinning->piece_capacity, thinning->piece_count + 1,
                 error))
        return false;
    thinning->pieces[thinning->piece_count] = piece;
    thinning->piece_count += piece.period.from < piece.period.to;
    return thinning->piece_count < NO_ROW / 2 || budget_refuse(thinning->scratch->budget, error);
}

/* The rows of one link share a stand-in, so that the rules see them repeat. */
static bool set_aside(Thinning *thinning, Link *link, uint32_t row, Period period, Error *error) {
    Build *build = thinning->build;
    if (period.from >= period.to)
        return true;
    if (link->stand_in == NO_NODE) {
        if (!RESERVE(build->scratch, build->versions.stood_for, thinning->stand_in_capacity,
                     thinning->stand_in_count + 1, error))
            return false;
        build->versions.stood_for[thinning->stand_in_count] = link->child;
        link->stand_in = build->node_count + (uint32_t)thinning->stand_in_count++;
    }
    return add_piece(thinning, (Piece){row, link->stand_in, period}, error);
}

static bool divide_row(Thinning *thinning, uint32_t node, uint32_t row, Error *error) {
    Link *link = link_to(thinning, node, thinning->parents[row]);
    Period rest = row_period(thinning, row);
    for (uint32_t term = link->first_term; term != NO_ROW && rest.from < rest.to;
         term = thinning->terms[term].next) {
        Period kept = period_overlap(rest, thinning->terms[term].period);
        if (!task_tick(thinning->build->task, thinning->work++, error))
            return false;
        if (kept.from >= kept.to)
            continue;
        if (!set_aside(thinning, link, row, (Period){rest.from, kept.from}, error) ||
            !add_piece(thinning, (Piece){row, node, kept}, error))
            return false;
        rest.from = kept.to;
    }
    return set_aside(thinning, link, row, rest, error);
}

static bool divide_rows(Thinning *thinning, uint32_t node, const Bids *winners, Error *error) {
    thinning->term_count = 0;
    for (size_t slice = 0; slice < slices_count(&thinning->slices); slice++) {
        for (size_t i = 0; i < CONTESTS; i++) {
            uint32_t parent = parent_of(thinning, winners[slice].best[i]);
            if (parent != NO_NODE && !add_term(thinning, link_to(thinning, node, parent),
                                               slice_period(&thinning->slices, slice), error))
                return false;
        }
    }
    for (uint32_t i = thinning->rows.starts[node]; i < thinning->rows.starts[node + 1]; i++)
        if (!divide_row(thinning, node, thinning->rows.rows[i], error))
            return false;
    return true;
}

static bool has_many_rows(const Thinning *thinning, uint32_t node) {
    return thinning->rows.starts[node + 1] - thinning->rows.starts[node] > FEW_ROWS;
}

static bool list_link_rows(Thinning *thinning, Error *error) {
    const Build *build = thinning->build;
    size_t count = build->input->row_count;
    uint32_t *children = new_unset(thinning->scratch, count, error);
    thinning->parents = new_unset(thinning->scratch, count, error);
    if (!children || !thinning->parents)
        return false;
    for (size_t row = 0; row < count; row++) {
        uint32_t node = build->row_nodes[row], parent = build->row_parents[row];
        if (node != NO_NODE && parent != NO_NODE && parent != node &&
            thinning->periods.froms[row] != NO_ROW) {
            children[row] = node;
            thinning->parents[row] = parent;
        }
    }
    return keys_members(build->task, thinning->scratch, children, count, build->node_count, &thinning->rows,
                        error);
}

/* Leaves `out` empty if the links of all times together draw a loop. */
static bool order_parents_first(const Thinning *thinning, Members *out, Error *error) {
    const Build *build = thinning->build;
    EdgeList links = {thinning->parents, build->row_nodes, NULL, build->input->row_count};
    Graph graph;
    Loops loops;
    if (!graph_build(build->task, thinning->scratch, build->node_count, links, &graph, error) ||
        !loops_find(build->task, thinning->scratch, &graph, &loops, error))
        return false;
    if (loops.count)
        return true;
    const uint32_t *depths = graph_longest_distances(build->task, thinning->scratch, &graph, error);
    return depths && keys_members(build->task, thinning->scratch, depths, build->node_count,
                                  build->node_count, out, error);
}

static bool divide_all(Thinning *thinning, const uint32_t *order, Error *error) {
    const Build *build = thinning->build;
    size_t label = build->settings->roles.label;
    Groups labels = {0};
    if (label != NO_COLUMN && !keys_group(build->task, thinning->scratch, &build->input->columns[label], 1,
                                          build->input->row_count, &labels, error))
        return false;
    thinning->labels = labels.numbers;
    thinning->lines = NEW(thinning->scratch, LevelLine, build->node_count, error);
    thinning->links = NEW(thinning->scratch, Link, build->node_count, error);
    if (!thinning->lines || !thinning->links)
        return false;
    memset(thinning->links, 0xFF, build->node_count * sizeof *thinning->links);
    for (uint32_t i = 0; i < build->node_count; i++) {
        const Bids *winners = hold_contests(thinning, order[i], error);
        if (!winners || !draw_line(thinning, order[i], winners, error))
            return false;
        if (has_many_rows(thinning, order[i]) && !divide_rows(thinning, order[i], winners, error))
            return false;
    }
    return true;
}

/* The other rows stay whole. Then all pieces are put in the order of their rows. */
static const uint32_t *order_pieces(Thinning *thinning, Error *error) {
    const Build *build = thinning->build;
    size_t count = build->input->row_count;
    if (!RESERVE(thinning->scratch, thinning->pieces, thinning->piece_capacity, thinning->piece_count + count,
                 error))
        return NULL;
    for (uint32_t row = 0; row < count; row++)
        if (thinning->parents[row] == NO_NODE || !has_many_rows(thinning, build->row_nodes[row]))
            thinning->pieces[thinning->piece_count++] =
                (Piece){row, build->row_nodes[row], row_period(thinning, row)};
    uint32_t *rows = NEW(thinning->scratch, uint32_t, thinning->piece_count, error);
    for (size_t piece = 0; rows && piece < thinning->piece_count; piece++)
        rows[piece] = thinning->pieces[piece].row;
    Members by_row;
    bool ok = rows && keys_members(build->task, thinning->scratch, rows, thinning->piece_count, count,
                                   &by_row, error);
    return ok ? by_row.rows : NULL;
}

static bool replace_with_pieces(Thinning *thinning, Periods *periods, const uint32_t **sources,
                                Error *error) {
    Build *build = thinning->build;
    Arena *arena = build->scratch;
    const uint32_t *order = order_pieces(thinning, error),
                   *old_partitions = build->expansion->partitions.of_rows;
    size_t count = thinning->piece_count;
    uint32_t *rows = NEW(arena, uint32_t, count, error), *nodes = NEW(arena, uint32_t, count, error);
    uint32_t *parents = NEW(arena, uint32_t, count, error);
    uint32_t *partitions = old_partitions ? NEW(arena, uint32_t, count, error) : NULL;
    bool *is_root_row = NEW(arena, bool, count, error);
    Table *table = NEW(arena, Table, 1, error);
    *periods = (Periods){NEW(arena, Moment, count, error), NEW(arena, Moment, count, error)};
    if (!order || !rows || !nodes || !parents || (old_partitions && !partitions) || !is_root_row || !table ||
        !periods->froms || !periods->tos)
        return false;
    for (size_t i = 0; i < count; i++) {
        Piece piece = thinning->pieces[order[i]];
        rows[i] = piece.row;
        nodes[i] = piece.node;
        parents[i] = build->row_parents[piece.row];
        is_root_row[i] = build->is_root_row[piece.row];
        periods->froms[i] = piece.period.from;
        periods->tos[i] = piece.period.to;
        if (partitions)
            partitions[i] = old_partitions[piece.row];
    }
    if (!table_select(arena, build->input, rows, count, table, error))
        return false;
    build->input = table;
    build->row_nodes = nodes;
    build->row_parents = parents;
    build->is_root_row = is_root_row;
    build->expansion->partitions.of_rows = partitions;
    build->node_count += (uint32_t)thinning->stand_in_count;
    *sources = rows;
    return true;
}

static bool thin(Thinning *thinning, Periods *periods, const uint32_t **sources, Error *error) {
    if (!list_link_rows(thinning, error))
        return false;
    bool is_needed = false;
    for (uint32_t node = 0; node < thinning->build->node_count; node++)
        is_needed |= has_many_rows(thinning, node);
    Members order = {0};
    if (is_needed && !order_parents_first(thinning, &order, error))
        return false;
    if (order.rows && !divide_all(thinning, order.rows, error))
        return false;
    return !thinning->stand_in_count || replace_with_pieces(thinning, periods, sources, error);
}

bool build_make_stand_ins(Build *build, Periods *periods, const uint32_t **sources, Error *error) {
    Arena scratch = arena_make(&build->task->budget);
    Thinning thinning = {build, &scratch, *periods};
    bool ok = thin(&thinning, periods, sources, error);
    arena_free(&scratch);
    return ok;
}
