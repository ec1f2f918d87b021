#include "store/results/layout/sql.h"
#include "store/pg/copy.h"

#include <assert.h>
#include <inttypes.h>

void stored_job_prefix(const char *job_id, char out[PREFIX_SIZE]) {
    char *next = stpcpy(out, "r_");
    for (; *job_id && next < out + PREFIX_SIZE - 2; job_id++)
        if (*job_id != '-')
            *next++ = *job_id;
    stpcpy(next, "_");
}

static ColumnRole role_named(Text name) {
    ColumnRole role = 0;
    while (role < COLUMN_ROLE_COUNT && !text_is(name, COLUMN_ROLE_NAMES[role]))
        role++;
    assert(role < COLUMN_ROLE_COUNT);
    return role;
}

static void add_role(Buffer *sql, const StoredTable *table, ColumnRole role) {
    buffer_add_string(sql, table->sources[stored_column(table, role)]);
}

static void add_choice(Buffer *sql, const ChosenTree *chosen) {
    if (chosen->part == ANY_PART)
        buffer_add_string(sql, "true");
    else
        buffer_format(sql, "part = %" PRId64, chosen->part);
    if (tree_is_dated(chosen->tree))
        buffer_format(sql, " AND since <= %" PRId64 " AND through >= %" PRId64, chosen->instant,
                      chosen->instant);
}

/* NULL for a mark that names none of a hierarchy's other tables. */
static const StoredTable *table_marked(const StoredTree *tree, Text mark) {
    if (text_is(mark, "links"))
        return &tree->links;
    if (text_is(mark, "spans"))
        return &tree->spans;
    if (text_is(mark, "levels"))
        return &tree->levels;
    if (text_is(mark, "parts"))
        return &tree->parts;
    if (text_is(mark, "versions"))
        return &tree->versions;
    if (text_is(mark, "placed"))
        return tree_is_dated(tree) ? &tree->versions : &tree->nodes;
    return NULL;
}

/* Before PostgreSQL 16 a query in FROM must have an alias. `rest` is what follows in the pattern. */
static void add_table(Buffer *sql, const StoredTable *table, const char *rest) {
    bool has_alias = rest[0] == ' ' && rest[1] >= 'a' && rest[1] <= 'z';
    buffer_add_string(sql, table->name);
    buffer_add_string(sql, has_alias ? "" : " stored");
}

/* False for a mark that is not a hierarchy's. */
static bool add_tree_mark(Buffer *sql, const ChosenTree *chosen, Text mark) {
    const StoredTree *tree = chosen->tree;
    if (text_is(mark, "lineage")) {
        buffer_add_string(sql, tree->has_chains ? "chain" : "ordinal");
    } else if (text_is(mark, "tops")) {
        buffer_format(sql, "%" PRIu64, tree->tops);
    } else if (text_is(mark, "named") && tree_repeats_ids(tree)) {
        buffer_add_string(sql, "ordinal = $3::integer");
    } else if (text_is(mark, "named")) {
        add_role(sql, &tree->nodes, HOLDS_NODE_ID);
        buffer_add_string(sql, " = $3");
    } else if (text_is(mark, "same_part")) {
        buffer_add_string(sql, tree->parts.name ? "part = n.part" : "true");
    } else if (text_is(mark, "instant")) {
        buffer_format(sql, "%" PRId64, chosen->instant);
    } else if (text_is(mark, "chosen")) {
        add_choice(sql, chosen);
    } else {
        return false;
    }
    return true;
}

/* `chosen` is NULL for a table that is not a hierarchy's nodes. */
static void add_pattern(Buffer *sql, const StoredTable *table, const ChosenTree *chosen,
                        const char *pattern) {
    for (const char *at; (at = strchr(pattern, '@')) != NULL;) {
        Text mark = {at + 1, strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_")};
        buffer_add(sql, (Text){pattern, at - pattern});
        pattern = mark.bytes + mark.length;
        const StoredTable *marked = chosen ? table_marked(chosen->tree, mark) : NULL;
        if (marked || text_is(mark, "table"))
            add_table(sql, marked ? marked : table, pattern);
        else if (!chosen || !add_tree_mark(sql, chosen, mark))
            add_role(sql, table, role_named(mark));
    }
    buffer_add_string(sql, pattern);
}

void stored_add_sql(Buffer *sql, const StoredTable *table, const char *pattern) {
    add_pattern(sql, table, NULL, pattern);
}

void chosen_add_sql(Buffer *sql, const ChosenTree *chosen, const char *pattern) {
    assert(chosen->tree && chosen->tree->nodes.name);
    add_pattern(sql, &chosen->tree->nodes, chosen, pattern);
}

const char *chosen_sql(Arena *arena, const ChosenTree *chosen, const char *pattern, Error *error) {
    Buffer sql = buffer_make(arena);
    chosen_add_sql(&sql, chosen, pattern);
    const char *string = buffer_string(&sql);
    return buffer_check(&sql, error) ? string : NULL;
}

void tree_add_sql(Buffer *sql, const StoredTree *tree, const char *pattern) {
    chosen_add_sql(sql, &(ChosenTree){tree, ANY_PART}, pattern);
}

const char *tree_sql(Arena *arena, const StoredTree *tree, const char *pattern, Error *error) {
    return chosen_sql(arena, &(ChosenTree){tree, ANY_PART}, pattern, error);
}

void stored_add_column(Buffer *sql, const StoredTable *table, size_t column, const char *alias) {
    if (table->sources[column][0] != '(') {
        buffer_add_string(sql, alias);
        buffer_add_byte(sql, '.');
    }
    buffer_add_string(sql, table->sources[column]);
    buffer_add_byte(sql, ',');
}

void stored_add_columns(Buffer *sql, const StoredTable *table, const char *alias) {
    for (size_t i = 0; i < table->shape.column_count; i++)
        stored_add_column(sql, table, i, alias);
}

/* ---- Views ---- */

PairSource closure_source(const StoredTable *closure, size_t column) {
    switch (stored_role(closure, column)) {
    case HOLDS_ANCESTOR_ID:
    case HOLDS_ANCESTOR_PART:
        return PAIR_ANCESTOR;
    case HOLDS_DESCENDANT_ID:
    case HOLDS_DESCENDANT_PART:
    case HOLDS_BY:
    case HOLDS_VALID_FROM:
        return PAIR_DESCENDANT;
    case HOLDS_DISTANCE:
    case HOLDS_MAX_DISTANCE:
        return PAIR_DISTANCE;
    case HOLDS_ROUTES:
        return PAIR_ONE;
    case HOLDS_VALID_TO:
        return PAIR_END;
    default:
        return PAIR_ELSEWHERE;
    }
}

bool closure_follows_from_nodes(const StoredTable *closure) {
    for (size_t i = 0; i < closure->shape.column_count; i++)
        if (closure_source(closure, i) == PAIR_ELSEWHERE)
            return false;
    return true;
}

bool closure_follows_from_spans(const StoredTable *closure) {
    for (size_t i = 0; i < closure->shape.column_count; i++)
        if (stored_role(closure, i) == HOLDS_MAX_DISTANCE || stored_role(closure, i) == HOLDS_ROUTES)
            return false;
    return closure_follows_from_nodes(closure);
}

void closure_add_field(Buffer *sql, const StoredTree *tree, const StoredTable *closure, size_t column) {
    ColumnRole role = stored_role(closure, column);
    size_t earlier = 0; /* columns of the same role */
    for (size_t i = 0; i < column; i++)
        earlier += stored_role(closure, i) == role;
    const StoredTable *placed = tree_is_dated(tree) ? &tree->versions : &tree->nodes;
    if (role == HOLDS_ANCESTOR_ID && tree->spans.name)
        buffer_add_string(sql, "id");
    else if (role == HOLDS_ANCESTOR_ID || role == HOLDS_DESCENDANT_ID)
        tree_add_sql(sql, tree, tree_is_dated(tree) ? "id" : "@node_id");
    else if (role == HOLDS_ANCESTOR_PART || role == HOLDS_DESCENDANT_PART)
        buffer_format(sql, "id%zu", earlier);
    else
        buffer_add_string(sql, placed->sources[stored_column(placed, role) + earlier]);
}

/* The join to the ancestor is an outer one, which the planner leaves out of a query that does not ask who
 * that is. Its last test always holds. It makes the planner expect one ancestor for an id again (see
 * write/levels.c), where for several it might scan all nodes. */
static void add_pairs_by_level(Buffer *sql, const StoredTree *tree) {
    tree_add_sql(sql, tree,
                 " FROM @table d JOIN @levels l ON l.depth = d.depth"
                 " LEFT JOIN @table a ON a.ordinal = d.ancestors[l.element] AND a.depth = l.level"
                 " AND d.ordinal BETWEEN a.ordinal AND a.last AND a.ordinal <= a.last");
}

/* unnest stands in a select list, because there it does not store its rows first. In a graph, each span
 * stands in for its ancestor's row, and hangs where its head does. */
static void add_pairs_by_element(Buffer *sql, const StoredTree *tree) {
    tree_add_sql(sql, tree, " FROM @placed d CROSS JOIN LATERAL (SELECT unnest(d.ancestors) AS link");
    if (tree_is_dated(tree))
        buffer_add_string(sql, ", unnest(d.ends) AS valid_to");
    if (tree->spans.name) {
        tree_add_sql(sql, tree,
                     ") u JOIN @spans a ON a.head = u.link AND d.ordinal BETWEEN a.first AND a.last");
        return;
    }
    tree_add_sql(sql, tree, ") u JOIN @placed a ON a.@lineage = u.link");
    buffer_format(sql, "%s AND d.ordinal %s a.ordinal AND d.ordinal <= a.last",
                  tree->has_chains ? " AND a.depth <= d.depth" : "", tree->include_self ? ">=" : ">");
}

/* The join gives the planner two ways to find a pair. A look-up by descendant follows its array to the
 * ancestors, and one by ancestor reads the range of its subtree. A scan joins on the arrays by hash. */
static void add_closure_query(Buffer *sql, const StoredTree *tree, const StoredTable *closure) {
    static const char *const SOURCES[] = {
        [PAIR_ANCESTOR] = "a.", [PAIR_DESCENDANT] = "d.",  [PAIR_DISTANCE] = "(d.depth - a.depth)",
        [PAIR_ONE] = "1",       [PAIR_END] = "u.valid_to", [PAIR_ELSEWHERE] = "NULL"};
    bool is_by_level = tree->levels.name;
    for (size_t i = 0; i < closure->shape.column_count; i++) {
        PairSource source = closure_source(closure, i);
        assert(source != PAIR_ELSEWHERE);
        buffer_format(sql, "%s%s", i ? ", " : "SELECT ",
                      source == PAIR_DISTANCE && is_by_level ? "l.distance" : SOURCES[source]);
        if (source == PAIR_ANCESTOR || source == PAIR_DESCENDANT)
            closure_add_field(sql, tree, closure, i);
        buffer_format(sql, "::%s", sql_type_name(closure->shape.columns[i].type));
    }
    (is_by_level ? add_pairs_by_level : add_pairs_by_element)(sql, tree);
}

/* A view straight over one table could be written to; one over a subquery cannot, and plans the same. */
static void add_table_query(Buffer *sql, const StoredTable *table) {
    buffer_add_string(sql, "SELECT ");
    stored_add_columns(sql, table, "n");
    sql->length -= !sql->failed; /* the last comma */
    stored_add_sql(sql, table, table->name[0] == '(' ? " FROM @table n" : " FROM (SELECT * FROM @table) n");
}

void stored_add_view_query(Buffer *sql, const Manifest *manifest, const StoredOutput *output) {
    if (output->table.name)
        add_table_query(sql, &output->table);
    else if (output->kind == STORED_NODES)
        add_table_query(sql, &manifest->trees[output->tree].nodes);
    else
        add_closure_query(sql, &manifest->trees[output->tree], &output->table);
}
