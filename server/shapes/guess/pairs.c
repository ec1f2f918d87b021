/* Finds the id and parent columns. Names mislead and values can match by chance, so each rule in RULES asks
 * something of both: the stronger the names, the less the values have to prove.
 *
 * The rules are tried in order, and the first that fits any pair of columns decides. Its pairs are scored by
 * how well their names go together. All that tie for the best are given, since a wrong guess would
 * draw another hierarchy without any sign of it. */
#include "shapes/guess/pairs.h"

#include "shapes/ids.h"
#include "table/hierarchy.h"

enum { MAX_DRAWINGS = 12 };
enum { NAME_EDGE_END = NAME_SUBJECT | NAME_OBJECT | NAME_FROM | NAME_TO };

/* What a rule asks of the values. "Found" is said of parents that the id column holds. */
typedef enum {
    NEEDS_NOTHING,
    NEEDS_FAN_OUT,     /* some are found, and there are no fewer children than parents */
    NEEDS_NO_CONFLICT, /* some are found, or none is named, or the names leave no doubt */
    NEEDS_TEXT_FOUND,  /* from here on, the ids must also be mostly distinct */
    NEEDS_MOST_FOUND,
    NEEDS_HIERARCHY,
} Need;

typedef struct {
    unsigned id; /* the meaning that the name must have; 0 for any */
    unsigned parent;
    Need need;
    bool is_edge_list;
    bool only_suggests; /* its pairs are for the error to list */
} PairRule;

static const PairRule RULES[] = {
    {NAME_CHILD, NAME_PARENT, NEEDS_NOTHING, true},
    {NAME_COMPONENT, NAME_PARENT, NEEDS_FAN_OUT, true},
    {0, NAME_PARENT, NEEDS_MOST_FOUND},
    {NAME_COMPONENT, NAME_PARENT, NEEDS_NOTHING, true},
    {0, NAME_PARENT, NEEDS_TEXT_FOUND},
    {0, 0, NEEDS_HIERARCHY},
    {NAME_KEY, NAME_PARENT, NEEDS_NO_CONFLICT},
    {NAME_SUBJECT, NAME_OBJECT, NEEDS_NOTHING, true},
    {NAME_FROM | NAME_TO, NAME_FROM | NAME_TO, NEEDS_NOTHING, true},
    {0, 0, NEEDS_MOST_FOUND, .only_suggests = true},
};

typedef struct {
    size_t id;
    size_t parent;
    bool has_distinct_ids; /* or the rule does not ask */
    Overlap overlap;
} ColumnPair;

typedef struct {
    const Specimen *specimen;
    const Table *table;
    Roles given;
    const Name *names;
    const PairRule *rule;
    size_t drawings; /* that were called for; those past MAX_DRAWINGS are not made */

    ColumnPair best[MAX_TIED];
    size_t best_count; /* may pass MAX_TIED */
    int best_points;
} PairSearch;

static bool may_hold_ids(const PairSearch *search, size_t column) {
    Type type = search->table->columns[column].type;
    bool is_measure = (search->names[column].meanings & NAME_MEASURE) && type != TYPE_TEXT;
    return search->table->columns[column].is_blank ||
           (!is_measure && (type == TYPE_TEXT || type == TYPE_INTEGER || type == TYPE_DECIMAL));
}

static bool may_be_parent(const PairSearch *search, size_t column) {
    unsigned meanings = search->names[column].meanings;
    bool is_named = search->rule->parent ? meanings & search->rule->parent
                                         : !(meanings & (NAME_EDGE_END | NAME_SIDEWAYS));
    if (search->given.parent != NO_COLUMN)
        return is_named && column == search->given.parent;
    return is_named && column != search->given.id && may_hold_ids(search, column);
}

static bool may_be_id(const PairSearch *search, size_t column) {
    const PairRule *rule = search->rule;
    unsigned meanings = search->names[column].meanings;
    if (rule->id && !(meanings & rule->id))
        return false;
    if (search->given.id != NO_COLUMN)
        return column == search->given.id;
    return !(meanings & rule->parent & NAME_PARENT) && may_hold_ids(search, column);
}

static bool test_distinct_ids(const PairSearch *search, ColumnPair *pair, Error *error) {
    Need need = search->rule->need;
    pair->has_distinct_ids = need < NEEDS_TEXT_FOUND || search->given.id != NO_COLUMN;
    if (pair->has_distinct_ids)
        return true;
    Variety variety;
    if (!column_variety(search->specimen, pair->id, VARIETY_ROWS, &variety, error))
        return false;
    pair->has_distinct_ids = variety.distinct * 10 > variety.rows * (need == NEEDS_HIERARCHY ? 8 : 5);
    return true;
}

static bool share_stem(const Name *id, const Name *parent) {
    return *id->stem && strcmp(id->stem, parent->stem) == 0;
}

/* Beside "child_id" and "parent_id", "child_count" is no child; "component_id" beside "parent_component_id"
 * is a node's own id; and "item" beside "parent_item" is the id however much it repeats. */
static bool names_agree(const PairSearch *search, ColumnPair pair) {
    const Name *id = &search->names[pair.id];
    const Name *parent = &search->names[pair.parent];
    if (pair.id == pair.parent)
        return false;
    if (search->rule->id & NAME_FROM)
        return (id->meanings & NAME_FROM) != (parent->meanings & NAME_FROM);
    if (search->rule->id & (NAME_CHILD | NAME_COMPONENT))
        return share_stem(id, parent) || (!*id->stem && !(*parent->stem && strstr(id->whole, parent->stem)));
    return pair.has_distinct_ids || (search->rule->parent && share_stem(id, parent));
}

/* Higher is better. Each line outweighs those below it. */
static int score(const PairSearch *search, ColumnPair pair, bool is_well_found) {
    const Name *id = &search->names[pair.id];
    const Name *parent = &search->names[pair.parent];
    if (!(search->rule->parent & NAME_PARENT))
        return 0;
    /* "unit_id" with "parent_unit_id", then with "manager_id", then "title" with "parent_title". */
    int stem_fit = *parent->stem ? 0 : 4;
    if (share_stem(id, parent))
        stem_fit = id->key && pair.has_distinct_ids ? 5 : 3;
    return 128 * !(parent->meanings & NAME_REMOTE) + 8 * (stem_fit + 2 * is_well_found) +
           4 * (id->key != NULL) + 2 * (id->key && id->key == parent->key) +
           (strstr(parent->whole, "parent") != NULL);
}

static bool measure_both(const PairSearch *search, ColumnPair pair, Variety *ids, Variety *parents,
                         Error *error) {
    return column_variety(search->specimen, pair.id, SIZE_MAX, ids, error) &&
           column_variety(search->specimen, pair.parent, SIZE_MAX, parents, error);
}

static bool fans_out(const PairSearch *search, ColumnPair pair, bool *out, Error *error) {
    Variety ids;
    Variety parents;
    if (!measure_both(search, pair, &ids, &parents, error))
        return false;
    *out = ids.distinct >= parents.distinct;
    return true;
}

/* "From" and "to" are written both ways round. The parent is the one that clearly repeats more. */
static bool score_direction(const PairSearch *search, ColumnPair pair, int *points, Error *error) {
    Variety ids;
    Variety parents;
    if (!measure_both(search, pair, &ids, &parents, error))
        return false;
    *points = parents.distinct < ids.distinct &&
              (ids.distinct == ids.rows || parents.distinct * 4 <= ids.distinct * 3);
    return true;
}

static bool nearly_all_found(Overlap overlap) {
    return overlap.found * 10 >= overlap.named * 9;
}

static bool meets_need(PairSearch *search, ColumnPair pair, Overlap overlap, bool *out, Error *error) {
    const Name *parent = &search->names[pair.parent];
    *out = overlap.found > 0;
    switch (search->rule->need) {
    case NEEDS_NOTHING:
        *out = true;
        break;
    case NEEDS_FAN_OUT:
        return !*out || fans_out(search, pair, out, error);
    case NEEDS_NO_CONFLICT:
        *out |= !overlap.named ||
                (!*search->names[pair.id].stem && !*parent->stem && strstr(parent->whole, "parent"));
        break;
    case NEEDS_TEXT_FOUND:
        *out &= search->table->columns[pair.parent].type == TYPE_TEXT;
        break;
    case NEEDS_MOST_FOUND:
        *out &= overlap.found * 2 >= overlap.named;
        break;
    case NEEDS_HIERARCHY:
        *out &= overlap.found * 4 >= overlap.named * 3;
        return !*out || ++search->drawings > MAX_DRAWINGS ||
               draws_hierarchy(search->specimen, pair.id, pair.parent, out, error);
    }
    return true;
}

/* By its names alone, which saves reading the values of most columns. */
static bool may_win(const PairSearch *search, ColumnPair pair) {
    return names_agree(search, pair) && (!search->best_count || (search->rule->id & NAME_FROM) ||
                                         score(search, pair, true) >= search->best_points);
}

/* In a table of departments, "manager_id" numbers the rows of another table, and is found only by chance.
 * Among staff nearly all managers are found, or they clearly repeat, or most are found and a row is the top.
 */
static bool has_own_managers(const PairSearch *search, ColumnPair pair, Overlap overlap, bool *out,
                             Error *error) {
    const Name *id = &search->names[pair.id];
    const Name *parent = &search->names[pair.parent];
    *out = !(search->rule->parent & NAME_PARENT) || !(parent->meanings & NAME_PERSON) ||
           search->table->columns[pair.parent].type == TYPE_TEXT || share_stem(id, parent);
    if (*out || (id->meanings & NAME_GROUP))
        return true;
    *out = nearly_all_found(overlap);
    if (*out)
        return true;
    Variety managers;
    if (!column_variety(search->specimen, pair.parent, SIZE_MAX, &managers, error))
        return false;
    *out = managers.distinct * 3 <= managers.values * 2 ||
           (overlap.found * 2 >= overlap.named && managers.distinct < managers.rows);
    return true;
}

/* Every link has a child. A column that is empty for the leaves points from a node to its first child. */
static bool points_at_first_child(const PairSearch *search, ColumnPair pair) {
    const Column *columns = search->table->columns;
    size_t stride = search->table->row_count / VARIETY_ROWS + 1, links = 0, childless = 0;
    if (search->given.id != NO_COLUMN || !(search->names[pair.id].meanings & NAME_CHILD) ||
        search->table->column_count == 2)
        return false;
    for (size_t row = 0; row < search->table->row_count; row += stride) {
        char scratch[VALUE_TEXT_SIZE];
        Text child = column_spelling(&columns[pair.id], row, scratch);
        links += !column_is_null(&columns[pair.parent], row);
        childless +=
            !column_is_null(&columns[pair.parent], row) && (looks_like_null(child) || text_is(child, "0"));
    }
    return childless * 4 > links;
}

static bool offer(PairSearch *search, ColumnPair pair, Overlap overlap, Error *error) {
    bool fits;
    pair.overlap = overlap;
    if (points_at_first_child(search, pair))
        return true;
    if (!meets_need(search, pair, overlap, &fits, error) ||
        (fits && !has_own_managers(search, pair, overlap, &fits, error)))
        return false;
    if (!fits)
        return true;
    /* In a list of links the tops are never found, however many they are. */
    int points =
        score(search, pair, search->rule->is_edge_list ? overlap.found > 0 : nearly_all_found(overlap));
    if ((search->rule->id & NAME_FROM) && !score_direction(search, pair, &points, error))
        return false;
    if (!search->best_count || points > search->best_points) {
        search->best_points = points;
        search->best_count = 0;
    }
    if (points == search->best_points && search->best_count++ < MAX_TIED)
        search->best[search->best_count - 1] = pair;
    return true;
}

static bool try_id(PairSearch *search, size_t id, const bool *parents, Samples *samples, Error *error) {
    ColumnPair pair = {.id = id};
    bool is_matched = false;
    if (!test_distinct_ids(search, &pair, error))
        return false;
    for (; pair.parent < search->table->column_count; pair.parent++) {
        if (!parents[pair.parent] || !may_win(search, pair))
            continue;
        if ((!is_matched && !samples_match(samples, id, error)) ||
            !offer(search, pair, samples_overlap(samples, pair.parent), error))
            return false;
        is_matched = true;
    }
    return true;
}

static bool try_rule(PairSearch *search, Arena *arena, Error *error) {
    size_t count = search->table->column_count;
    bool *parents = NEW(arena, bool, count, error);
    bool has_parent = false;
    if (!parents)
        return false;
    for (size_t i = 0; i < count; i++) {
        parents[i] = may_be_parent(search, i);
        has_parent |= parents[i];
    }
    Samples samples = {0};
    for (size_t id = 0; has_parent && id < count; id++) {
        if (!may_be_id(search, id))
            continue;
        if ((!samples.specimen && !samples_take(&samples, search->specimen, arena, parents, error)) ||
            !try_id(search, id, parents, &samples, error))
            return false;
    }
    return true;
}

static bool is_edge_list(const PairSearch *search, ColumnPair pair) {
    if (search->given.id != NO_COLUMN)
        return search->given.is_edge_list;
    return search->rule->is_edge_list || (search->names[pair.id].meanings & NAME_CHILD);
}

void refuse_pairs(const Table *table, const Pairs *pairs, Error *error) {
    enum { MAX_NAMED = 12, MAX_LISTED = 6 };
    const Column *columns = table->columns;
    size_t count = table->column_count;
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "cannot tell which columns are the id and the parent: %s",
              pairs->count ? "it could be" : "no pair fits among");
    for (size_t i = 0; i < pairs->count && i < MAX_LISTED; i++) {
        const Roles *pair = &pairs->roles[i];
        error_set(error, error->code, "%s%s %s \"%.*s\" with parent \"%.*s\"", error->detail, i ? ", or" : "",
                  pair->is_edge_list ? "child" : "id", TEXT_ARG(text_of(columns[pair->id].name)),
                  TEXT_ARG(text_of(columns[pair->parent].name)));
    }
    for (size_t i = 0; !pairs->count && i < count && i < MAX_NAMED; i++)
        error_set(error, error->code, "%s%s \"%.*s\"%s", error->detail, i ? "," : "",
                  TEXT_ARG(text_of(columns[i].name)),
                  i + 1 == MAX_NAMED && count > MAX_NAMED ? " and more" : "");
    error_hint(error, "Set \"parent\", and \"id\" for a table of nodes or \"child\" for a list of edges.");
}

/* A column that the user named has its role whatever it is called. */
static void trust_given(const Roles *given, Name *names) {
    if (given->parent != NO_COLUMN)
        names[given->parent].meanings = (names[given->parent].meanings | NAME_PARENT) & ~NAME_PERSON;
    if (given->id != NO_COLUMN)
        names[given->id].meanings |= given->is_edge_list ? NAME_CHILD : NAME_KEY;
    if (given->id != NO_COLUMN && given->is_edge_list)
        names[given->id].stem[0] = '\0';
}

/* What `nest` and `expand` give carries its input's columns, which may draw a hierarchy of their own. */
static bool is_table_of_nodes(const Table *table) {
    return table->column_count > NODES_PARENT_ID && strcmp(table->columns[NODES_ID].name, "node_id") == 0 &&
           strcmp(table->columns[NODES_PARENT_ID].name, "parent_id") == 0;
}

bool find_pairs(const Specimen *specimen, Name *names, const Roles *given, Pairs *out, Error *error) {
    *out = (Pairs){.roles = {*given}};
    if (given->id == NO_COLUMN && given->parent == NO_COLUMN && is_table_of_nodes(specimen->table)) {
        out->roles[0].id = NODES_ID;
        out->roles[0].parent = NODES_PARENT_ID;
        out->count = 1;
        out->is_table_of_nodes = true;
        return true;
    }
    PairSearch search = {specimen, specimen->table, *given, names};
    trust_given(given, names);
    for (size_t i = 0; i < COUNT_OF(RULES) && !search.best_count; i++) {
        Arena arena = arena_make(&specimen->task->budget);
        search.rule = &RULES[i];
        bool ok = try_rule(&search, &arena, error);
        arena_free(&arena);
        if (!ok)
            return false;
    }
    out->are_suggestions = search.rule->only_suggests || search.drawings > MAX_DRAWINGS;
    for (; out->count < search.best_count && out->count < MAX_TIED; out->count++) {
        ColumnPair pair = search.best[out->count];
        out->roles[out->count] =
            (Roles){pair.id, pair.parent, given->label, is_edge_list(&search, pair), given->parent_label};
        out->overlaps[out->count] = pair.overlap;
    }
    return true;
}
