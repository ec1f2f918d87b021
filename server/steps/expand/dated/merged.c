/* Tells a table of several periods or hierarchies from one graph with shared nodes. Both have ids that repeat
 * with other parents, here called conflicts. In the first kind some columns explain them:
 *
 * - two bounds, if a node's row with one parent mostly ends where its row with another begins. Where their
 * names say that they are bounds, less will do: that it often does, or mostly ends before;
 * - a column whose every value has a top of its own and holds its own rows' parents, and within whose values
 *   the conflicts go away.
 *
 * A sample of the conflicts is tried first, so that an ordinary graph costs little more than a pass. */
#include "steps/expand/dated/dated.h"
#include "steps/expand/time/spelled.h"

enum { SAMPLED_CONFLICTS = 2000, MOST_BOUNDS = 16 };

/* The names of the columns that explain the conflicts. */
typedef struct {
    const char **by; /* beside those that the spec has */
    size_t by_count;
    const char *from;
    const char *to;
} Explanation;

typedef struct {
    const Build *build;
    Arena *scratch;
    size_t row_count;      /* without the implied rows */
    size_t repeated_count; /* the nodes that have several rows */
    size_t placed_count;   /* those that have any, but for stand-ins */
    size_t conflict_count; /* the nodes in the sample */

    /* The rows of the sampled conflicts. */
    uint32_t *rows;
    Table sample;
    uint32_t *conflicts; /* by row of the sample */
    Groups owners;       /* the same, divided by the `by` columns so far */
    Explanation found;
} Inquiry;

static bool has_word(const Inquiry *inquiry, size_t column, const char *const *words) {
    Buffer name = buffer_make(inquiry->scratch);
    buffer_add_byte(&name, '^');
    buffer_add_folded(&name, text_of(inquiry->sample.columns[column].name));
    buffer_add_byte(&name, '$');
    while (*words && !strstr(buffer_string(&name), *words))
        words++;
    return *words != NULL;
}

static bool reads_column(const Expr *expr, size_t column, size_t first_side) {
    size_t count = 0;
    const ColumnUse *uses = expr ? expr_columns(expr, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (uses[i].column == column && uses[i].side >= first_side)
            return true;
    return false;
}

/* A column that the spec has a use for in linking the rows explains nothing that it has overlooked. */
static bool is_spare(const Inquiry *inquiry, size_t column) {
    const ExpandSettings *settings = inquiry->build->settings;
    bool is_bound =
        settings->valid.is_given && (column == settings->valid.from || column == settings->valid.to);
    return !lists_column(&settings->id_parts, column) && !lists_column(&settings->parent_parts, column) &&
           !lists_column(&settings->by, column) && !is_bound &&
           !reads_column(settings->weight, column, SIDE_ROW) &&
           !reads_column(settings->path_condition, column, SIDE_ROW) &&
           !reads_column(settings->condition, column, SIDE_PARENT) &&
           !inquiry->sample.columns[column].is_blank;
}

/* Whether the row makes its node a root or gives it a parent. */
static bool places_node(const Build *build, size_t row) {
    return build->row_nodes[row] != NO_NODE &&
           (build->is_root_row[row] || build->row_parents[row] != NO_NODE);
}

static bool sample_conflicts(Inquiry *inquiry, Error *error) {
    const Build *build = inquiry->build;
    uint32_t *first_rows = new_unset(inquiry->scratch, build->node_count, error);
    uint32_t *numbers = new_unset(inquiry->scratch, build->node_count, error);
    bool *is_repeated = NEW(inquiry->scratch, bool, build->node_count, error);
    inquiry->rows = NEW(inquiry->scratch, uint32_t, inquiry->row_count, error);
    inquiry->conflicts = NEW(inquiry->scratch, uint32_t, inquiry->row_count, error);
    if (!first_rows || !numbers || !is_repeated || !inquiry->rows || !inquiry->conflicts)
        return false;
    for (uint32_t row = 0; row < inquiry->row_count; row++) {
        uint32_t node = build->row_nodes[row];
        if (!places_node(build, row))
            continue;
        if (first_rows[node] == NO_ROW) {
            first_rows[node] = row;
            continue;
        }
        inquiry->repeated_count += !is_repeated[node];
        is_repeated[node] = true;
        if (numbers[node] == NO_NODE && inquiry->conflict_count < SAMPLED_CONFLICTS &&
            build->row_parents[row] != build->row_parents[first_rows[node]])
            numbers[node] = (uint32_t)inquiry->conflict_count++;
    }
    for (uint32_t node = 0; node < build->listed_count; node++)
        inquiry->placed_count += !is_stand_in(build, node);
    size_t count = 0;
    for (uint32_t row = 0; inquiry->conflict_count && row < inquiry->row_count; row++) {
        if (places_node(build, row) && numbers[build->row_nodes[row]] != NO_NODE) {
            inquiry->rows[count] = row;
            inquiry->conflicts[count++] = numbers[build->row_nodes[row]];
        }
    }
    inquiry->owners = (Groups){inquiry->conflicts, NULL, inquiry->conflict_count};
    return task_check(build->task, error) && table_select(inquiry->scratch, &build->expansion->rows,
                                                          inquiry->rows, count, &inquiry->sample, error);
}

static uint32_t parent_of(const Inquiry *inquiry, uint32_t sampled) {
    return inquiry->build->row_parents[inquiry->rows[sampled]];
}

/* ---- Periods ---- */

static const char *const STARTS[] = {"from", "start", "beg", "since", "eff", "datuv", "datab", "von", NULL};
static const char *const ENDS[] = {"^to",  "to$",     "_to", " to", "todate", "end",   "until",
                                   "thru", "through", "exp", "bis", "datub",  "datbi", NULL};

/* How an owner's row lies to its next, where that has another parent. */
typedef struct {
    size_t meeting;
    size_t apart;
    size_t overlapping;
    size_t reversed; /* any rows that end before they start */
} Successions;

static bool count_successions(const Inquiry *inquiry, Arena *scratch, const Table *pair, Successions *out,
                              Error *error) {
    Task *task = inquiry->build->task;
    Bounds bounds;
    Members lines;
    if (!bounds_read(task, scratch, pair, 0, 1, &bounds, error) ||
        !bounds_line_up(task, scratch, &bounds, inquiry->owners.numbers, inquiry->owners.count, &lines,
                        error))
        return false;
    for (size_t i = 0; i < bounds.count; i++) {
        uint32_t row = lines.rows[i], next = lines.rows[i + 1 < bounds.count ? i + 1 : i];
        bool is_open = column_is_null(&bounds.tos, row);
        int64_t end = bounds.tos.integers[row], start = bounds_start(&bounds, next), after;
        out->reversed += !is_open && end < bounds_start(&bounds, row);
        if (inquiry->owners.numbers[row] != inquiry->owners.numbers[next] ||
            parent_of(inquiry, row) == parent_of(inquiry, next))
            continue;
        if (is_open || end > start || start == bounds_start(&bounds, row))
            out->overlapping++;
        else if (end == start || (bounds_after(&bounds, row, &after) && after == start))
            out->meeting++;
        else
            out->apart++;
    }
    return true;
}

static bool is_time(Type type) {
    return type == TYPE_DATE || type == TYPE_TIMESTAMP;
}

/* Higher is better, and 0 explains nothing. */
static bool rate_bounds(const Inquiry *inquiry, size_t from, size_t to, size_t *rating, Error *error) {
    Column columns[] = {inquiry->sample.columns[from], inquiry->sample.columns[to]};
    Table pair = inquiry->sample;
    pair.columns = columns;
    pair.column_count = COUNT_OF(columns);
    bool is_named = has_word(inquiry, from, STARTS) && has_word(inquiry, to, ENDS);
    bool are_times = is_time(columns[0].type) && is_time(columns[1].type);
    bool are_integers = columns[0].type == TYPE_INTEGER && columns[1].type == TYPE_INTEGER;
    *rating = 0;
    if (!are_times && !is_named)
        return true;
    Arena scratch = arena_make(inquiry->scratch->budget);
    Successions seen = {0};
    bool is_readable = are_times || are_integers;
    bool ok =
        is_readable || bounds_from_spellings(inquiry->build->task, &scratch, &pair, &is_readable, error);
    ok = ok && (!is_readable || count_successions(inquiry, &scratch, &pair, &seen, error));
    arena_free(&scratch);
    bool explains =
        seen.meeting > seen.apart + seen.overlapping ||
        (is_named && !are_integers && (seen.meeting * 4 > seen.overlapping || seen.apart > seen.overlapping));
    if (explains && seen.reversed * 4 <= inquiry->sample.row_count)
        *rating = 1 + 2 * seen.meeting + is_named;
    return ok;
}

static bool may_be_bound(const Inquiry *inquiry, size_t column) {
    static const char *const AUDITS[] = {"creat", "updat", "modif", "chang", "load", NULL};
    Type type = inquiry->sample.columns[column].type;
    bool is_named = has_word(inquiry, column, STARTS) || has_word(inquiry, column, ENDS);
    return (is_time(type) || (is_named && type != TYPE_BOOLEAN)) && is_spare(inquiry, column) &&
           !has_word(inquiry, column, AUDITS);
}

static bool find_bounds(const Inquiry *inquiry, Explanation *out, Error *error) {
    size_t candidates[MOST_BOUNDS], count = 0, best = 0;
    if (!inquiry->build->settings->seeks_periods)
        return true;
    for (size_t column = 0; column < inquiry->sample.column_count && count < MOST_BOUNDS; column++)
        if (may_be_bound(inquiry, column))
            candidates[count++] = column;
    for (size_t pair = 0; pair < count * count; pair++) {
        size_t from = candidates[pair / count], to = candidates[pair % count], rating = 0;
        if (from != to && !rate_bounds(inquiry, from, to, &rating, error))
            return false;
        if (rating > best) {
            best = rating;
            out->from = inquiry->sample.columns[from].name;
            out->to = inquiry->sample.columns[to].name;
        }
    }
    return true;
}

/* ---- Partitions ---- */

static bool number_column(Arena *arena, const uint32_t *numbers, size_t count, Column *out, Error *error) {
    *out = (Column){.type = TYPE_INTEGER, .integers = NEW(arena, int64_t, count, error)};
    for (size_t i = 0; out->integers && i < count; i++)
        out->integers[i] = numbers[i];
    return out->integers != NULL;
}

/* The rows of the sample whose parent is not that of their owner's first row. */
static size_t count_clashes(const Inquiry *inquiry, const Groups *owners) {
    size_t count = 0;
    for (uint32_t row = 0; row < inquiry->sample.row_count; row++)
        count += parent_of(inquiry, row) != parent_of(inquiry, owners->first_rows[owners->numbers[row]]);
    return count;
}

/* How the values of a column hold together. */
typedef struct {
    size_t held;   /* rows whose parent has a row with their value */
    size_t strays; /* rows whose parent has rows, but none with their value */
    size_t tops;   /* the distinct parents of strays and of tops' rows, counted within each value */
    size_t values;
    size_t values_that_hold;
    size_t values_with_top;
} Cohesion;

/* Stand-ins have some of a node's rows, so where there are any, its first version stands for all. */
static uint32_t owner_of_rows(const Build *build, uint32_t node) {
    if (!build->versions.is_stand_in || node >= build->listed_count)
        return node;
    return build->versions.firsts[node_key(build, node)];
}

/* Lists the tested rows under their parents, and then those parents' own rows under their nodes. */
static bool list_with_parents(const Inquiry *inquiry, Arena *scratch, const uint32_t *tested, size_t *count,
                              uint32_t *rows, uint32_t *nodes, Error *error) {
    const Build *build = inquiry->build;
    bool *is_parent = NEW(scratch, bool, build->node_count, error);
    if (!is_parent)
        return false;
    for (uint32_t i = 0; i < *count; i++) {
        rows[i] = tested ? tested[i] : i;
        nodes[i] = owner_of_rows(build, build->row_parents[rows[i]]);
        if (nodes[i] != NO_NODE)
            is_parent[nodes[i]] = true;
    }
    for (uint32_t row = 0; row < inquiry->row_count; row++) {
        uint32_t node = owner_of_rows(build, build->row_nodes[row]);
        if (node != NO_NODE && is_parent[node]) {
            rows[*count] = row;
            nodes[(*count)++] = node;
        }
    }
    return true;
}

/* `tested` is NULL for all rows. */
static bool measure_cohesion(const Inquiry *inquiry, Arena *scratch, size_t column, const uint32_t *tested,
                             Cohesion *out, Error *error) {
    const Build *build = inquiry->build;
    size_t tested_count = tested ? inquiry->sample.row_count : inquiry->row_count, count = tested_count;
    uint32_t *rows = NEW(scratch, uint32_t, count + inquiry->row_count, error);
    uint32_t *nodes = NEW(scratch, uint32_t, count + inquiry->row_count, error);
    Column keys[2];
    Groups values, places;
    if (!rows || !nodes || !list_with_parents(inquiry, scratch, tested, &count, rows, nodes, error) ||
        !column_select(scratch, &build->expansion->rows.columns[column], rows, count, &keys[0], error) ||
        !number_column(scratch, nodes, count, &keys[1], error))
        return false;
    if (!keys_group(build->task, scratch, keys, 1, tested_count, &values, error) ||
        !keys_group(build->task, scratch, keys, 2, count, &places, error))
        return false;
    bool *has_row = NEW(scratch, bool, places.count, error);
    bool *holds = NEW(scratch, bool, values.count, error), *has_top = NEW(scratch, bool, values.count, error);
    bool *is_top = NEW(scratch, bool, places.count, error);
    if (!is_top || !has_row || !holds || !has_top)
        return false;
    for (size_t i = tested_count; i < count; i++)
        has_row[places.numbers[i]] = true;
    *out = (Cohesion){.values = values.count};
    for (size_t i = 0; i < tested_count; i++) {
        uint32_t value = values.numbers[i], place = places.numbers[i];
        out->tops += !has_row[place] && !is_top[place];
        is_top[place] = true;
        if (nodes[i] >= build->listed_count) {
            out->values_with_top += !has_top[value];
            has_top[value] = true;
        } else if (has_row[place]) {
            out->held++;
            out->values_that_hold += !holds[value];
            holds[value] = true;
        } else {
            out->strays++;
        }
    }
    return true;
}

static bool measure(const Inquiry *inquiry, size_t column, const uint32_t *tested, Cohesion *out,
                    Error *error) {
    Arena scratch = arena_make(inquiry->scratch->budget);
    bool ok = measure_cohesion(inquiry, &scratch, column, tested, out, error);
    arena_free(&scratch);
    return ok;
}

static bool names_hierarchies(const Inquiry *inquiry, size_t column) {
    static const char *const OF_HIERARCHIES[] = {
        "compan", "hier",  "view",   "version", "tenant", "scenario",  "tree",    "client", "snapshot",
        "mandt",  "bukrs", "ledger", "chart",   "year",   "structure", "variant", NULL};
    return has_word(inquiry, column, OF_HIERARCHIES);
}

/* Whether the rows that give no parent all say so in one way: by a null, by one marker, or by naming
 * themselves. Otherwise some are faults, which pass for tops. */
static bool writes_tops_alike(const Inquiry *inquiry) {
    const Build *build = inquiry->build;
    Text first = {0};
    for (size_t row = 0; row < inquiry->row_count; row++) {
        if (build->row_nodes[row] == NO_NODE || build->row_parents[row] != NO_NODE ||
            (build->fails_condition && build->fails_condition[row]))
            continue;
        Text way =
            column_is_null(&build->problems->parents, row) ? TEXT("") : problem_parent(build->problems, row);
        way = text_equal(way, problem_id(build->problems, row)) ? TEXT("itself") : way;
        first = first.bytes ? first : way;
        if (!text_equal(first, way))
            return false;
    }
    return true;
}

/* In a small table almost any column half fits by chance, so there one has to fit exactly or have a telling
 * name. */
static bool must_fit_exactly(const Inquiry *inquiry, size_t column) {
    enum { FEW_CONFLICTS = 20 };
    return inquiry->conflict_count < FEW_CONFLICTS && !names_hierarchies(inquiry, column);
}

/* A list of edges shows less, since its tops need no rows and one hierarchy's may be inside another. So there
 * the column's name counts. Without a telling one the hierarchies must share most of their nodes, and either
 * keep their tops apart, or be trees with one top each. `clashes` are those that the column leaves. */
static bool test_cohesion(const Inquiry *inquiry, size_t column, size_t clashes, bool *is_cohesive,
                          Error *error) {
    static const char *const OF_EDGES[] = {"^unit$", "unit_of",  "unit of", "uom",   "measure",
                                           "qty",    "quantity", "amount",  "share", "percent",
                                           "weight", "creat",    "updat",   "modif", NULL};
    enum { LEAST_CONFLICTS = 3 };
    const Build *build = inquiry->build;
    bool is_edge_list = build->settings->roles.is_edge_list;
    bool is_named = is_edge_list && names_hierarchies(inquiry, column);
    bool may_be_trees = is_edge_list && !clashes && inquiry->conflict_count >= LEAST_CONFLICTS;
    Cohesion seen;
    *is_cohesive = false;
    if (!names_hierarchies(inquiry, column) &&
        (has_word(inquiry, column, OF_EDGES) ||
         (is_edge_list && inquiry->repeated_count * 2 < inquiry->placed_count)))
        return true;
    if (!is_named && !may_be_trees) {
        if (!measure(inquiry, column, inquiry->rows, &seen, error))
            return false;
        if (seen.strays * 10 > seen.held)
            return true;
    }
    if (!measure(inquiry, column, NULL, &seen, error))
        return false;
    if (must_fit_exactly(inquiry, column) &&
        (seen.values_that_hold < seen.values || !writes_tops_alike(inquiry)))
        return true;
    bool are_apart = seen.strays * 20 <= seen.held && seen.values_with_top * 10 >= seen.values * 9;
    bool are_trees = may_be_trees && seen.tops <= seen.values && seen.values_that_hold * 2 > seen.values;
    *is_cohesive = seen.values_that_hold > 1 && (is_named || are_apart || are_trees);
    return true;
}

/* Takes each column that holds together and settles some conflicts, until few are left or dates explain them.
 */
static bool find_partitions(Inquiry *inquiry, Explanation *out, Error *error) {
    const Table *sample = &inquiry->sample;
    Task *task = inquiry->build->task;
    Column *keys = NEW(inquiry->scratch, Column, sample->column_count + 1, error);
    out->by = NEW(inquiry->scratch, const char *, sample->column_count, error);
    if (!keys || !out->by ||
        !number_column(inquiry->scratch, inquiry->conflicts, sample->row_count, keys, error) ||
        !keys_group(task, inquiry->scratch, keys, 1, sample->row_count, &inquiry->owners, error))
        return false;
    size_t at_first = count_clashes(inquiry, &inquiry->owners), left = at_first, most_left = at_first / 2;
    for (size_t column = 0; column < sample->column_count && left; column++) {
        Groups divided;
        bool is_cohesive = false;
        if (!is_spare(inquiry, column) || column == inquiry->build->settings->roles.label ||
            sample->columns[column].type == TYPE_FLOAT)
            continue;
        keys[out->by_count + 1] = sample->columns[column];
        if (!keys_group(task, inquiry->scratch, keys, out->by_count + 2, sample->row_count, &divided, error))
            return false;
        size_t clashes = count_clashes(inquiry, &divided);
        if (clashes < left && !test_cohesion(inquiry, column, clashes, &is_cohesive, error))
            return false;
        if (!is_cohesive)
            continue;
        out->by[out->by_count++] = sample->columns[column].name;
        inquiry->owners = divided;
        left = clashes;
        most_left = must_fit_exactly(inquiry, column) ? 0 : most_left;
    }
    if (out->by_count && left && !find_bounds(inquiry, out, error))
        return false;
    if (!out->from && left > most_left)
        out->by_count = 0;
    return true;
}

/* ---- The verdict ---- */

static bool inquire(Inquiry *inquiry, Error *error) {
    const Build *build = inquiry->build;
    Explanation *found = &inquiry->found;
    if (!build->repeats_ids || build->input->column_count <= 2 ||
        (!build->settings->seeks_partitions && !build->settings->seeks_periods))
        return true;
    if (!sample_conflicts(inquiry, error))
        return false;
    if (!inquiry->conflict_count)
        return true;
    if (build->settings->seeks_partitions && !find_partitions(inquiry, found, error))
        return false;
    /* Bounds that do it alone are the better reading, since each day's rows may look like a partition. */
    Explanation dated = {0};
    inquiry->owners = (Groups){inquiry->conflicts, NULL, inquiry->conflict_count};
    if (!find_bounds(inquiry, &dated, error))
        return false;
    bool by_is_bound = false;
    for (size_t i = 0; dated.from && i < found->by_count; i++)
        by_is_bound |= found->by[i] == dated.from || found->by[i] == dated.to;
    if (by_is_bound || !found->by_count)
        *found = dated;
    return true;
}

static void set_options(const Explanation *found, json_t *options) {
    if (found->by_count) {
        json_t *by = json_array();
        for (size_t i = 0; i < found->by_count; i++)
            json_array_append_new(by, json_from_text(text_of(found->by[i])));
        json_object_set_new(options, "by", by);
    }
    if (found->from)
        json_object_set_new(options, "valid",
                            json_pack("{s:o, s:o}", "from", json_from_text(text_of(found->from)), "to",
                                      json_from_text(text_of(found->to))));
}

static bool refuse(const Inquiry *inquiry, Error *error) {
    const Build *build = inquiry->build;
    bool has_by = inquiry->found.by_count > 0;
    json_t *options = json_object();
    Buffer text = buffer_make(inquiry->scratch);
    set_options(&inquiry->found, options);
    json_write(&text, options);
    json_decref(options);
    if (!buffer_check(&text, error))
        return false;
    uint32_t other = 0;
    while (inquiry->conflicts[other] != inquiry->conflicts[0] ||
           parent_of(inquiry, other) == parent_of(inquiry, 0))
        other++;
    error_set(error, ERROR_AMBIGUOUS_HIERARCHY,
              "the rows seem to hold %s: \"%.*s\" has another parent on row %llu",
              has_by ? "several hierarchies" : "one hierarchy at several times",
              TEXT_ARG(problem_id(build->problems, inquiry->rows[0])),
              (unsigned long long)table_row_number(build->task, &inquiry->sample, other));
    error_hint(error, "Add %.*s to the step. If one graph is meant, add %s.", (int)text.length - 2,
               text.bytes + 1, has_by ? "\"by\": []" : "\"valid\": false");
    table_locate(build->task, &inquiry->sample, 0, NULL, error);
    return blame_option(build->settings->step, NULL, error);
}

bool build_explain_conflicts(const Build *build, json_t *options, Error *error) {
    Inquiry inquiry = {build, build->scratch, build->input->row_count};
    if (!inquire(&inquiry, error))
        return false;
    set_options(&inquiry.found, options);
    return true;
}

bool build_refuse_merging(const Build *build, Error *error) {
    Arena scratch = arena_make(&build->task->budget);
    Inquiry inquiry = {build, &scratch, build->input->row_count};
    bool ok = inquire(&inquiry, error) &&
              ((!inquiry.found.from && !inquiry.found.by_count) || refuse(&inquiry, error));
    arena_free(&scratch);
    return ok;
}
