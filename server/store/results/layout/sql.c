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

/* `tree` is NULL for a table that is not a hierarchy's nodes. */
static void add_pattern(Buffer *sql, const StoredTable *table, const StoredTree *tree, const char *pattern) {
    for (const char *at; (at = strchr(pattern, '@')) != NULL;) {
        Text mark = {at + 1, strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_")};
        buffer_add(sql, (Text){pattern, at - pattern});
        if (text_is(mark, "table"))
            buffer_add_string(sql, table->name);
        else if (tree && text_is(mark, "links"))
            buffer_add_string(sql, tree->links.name);
        else if (tree && text_is(mark, "lineage"))
            buffer_add_string(sql, tree->has_chains ? "chain" : "ordinal");
        else if (tree && text_is(mark, "tops"))
            buffer_format(sql, "%" PRIu64, tree->tops);
        else
            buffer_add_string(sql, table->sources[stored_column(table, role_named(mark))]);
        pattern = mark.bytes + mark.length;
    }
    buffer_add_string(sql, pattern);
}

void stored_add_sql(Buffer *sql, const StoredTable *table, const char *pattern) {
    add_pattern(sql, table, NULL, pattern);
}

void tree_add_sql(Buffer *sql, const StoredTree *tree, const char *pattern) {
    assert(tree && tree->nodes.name);
    add_pattern(sql, &tree->nodes, tree, pattern);
}

const char *tree_sql(Arena *arena, const StoredTree *tree, const char *pattern, Error *error) {
    Buffer sql = buffer_make(arena);
    tree_add_sql(&sql, tree, pattern);
    const char *string = buffer_string(&sql);
    return buffer_check(&sql, error) ? string : NULL;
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

/* A forest's closure, over the ancestor `a` and the descendant `d`. read/closure.c makes the same columns. */
static const char *const CLOSURE_COLUMNS[COLUMN_ROLE_COUNT] = {
    [HOLDS_ANCESTOR_ID] = "a.@node_id",
    [HOLDS_DESCENDANT_ID] = "d.@node_id",
    [HOLDS_DISTANCE] = "(d.depth - a.depth)",
    [HOLDS_MAX_DISTANCE] = "(d.depth - a.depth)",
    [HOLDS_ROUTES] = "1",
};

bool closure_follows_from_nodes(const StoredTable *closure) {
    for (size_t i = 0; i < closure->shape.column_count; i++)
        if (!CLOSURE_COLUMNS[stored_role(closure, i)])
            return false;
    return true;
}

/* The join gives the planner two ways to find a pair. A look-up by descendant follows its array to the
 * ancestors, and one by ancestor reads the range of its subtree. A scan joins on the arrays by hash. unnest
 * stands in a select list, because there it does not store its rows first. */
static void add_closure_query(Buffer *sql, const StoredTree *tree, const StoredTable *closure) {
    assert(closure_follows_from_nodes(closure));
    for (size_t i = 0; i < closure->shape.column_count; i++) {
        buffer_add_string(sql, i ? ", " : "SELECT ");
        tree_add_sql(sql, tree, CLOSURE_COLUMNS[stored_role(closure, i)]);
        buffer_format(sql, "::%s", sql_type_name(closure->shape.columns[i].type));
    }
    tree_add_sql(sql, tree,
                 " FROM @table d CROSS JOIN LATERAL (SELECT unnest(d.ancestors)) u(link)"
                 " JOIN @table a ON a.@lineage = u.link");
    buffer_format(sql, "%s AND d.ordinal %s a.ordinal AND d.ordinal <= a.last",
                  tree->has_chains ? " AND a.depth <= d.depth" : "", tree->include_self ? ">=" : ">");
}

/* A view straight over one table could be written to; one over a subquery cannot, and plans the same. */
static void add_table_query(Buffer *sql, const StoredTable *table) {
    buffer_add_string(sql, "SELECT ");
    stored_add_columns(sql, table, "n");
    sql->length -= !sql->failed; /* the last comma */
    stored_add_sql(sql, table, " FROM (SELECT * FROM @table) n");
}

void stored_add_view_query(Buffer *sql, const Manifest *manifest, const StoredOutput *output) {
    if (output->table.name)
        add_table_query(sql, &output->table);
    else if (output->kind == STORED_NODES)
        add_table_query(sql, &manifest->trees[output->tree].nodes);
    else
        add_closure_query(sql, &manifest->trees[output->tree], &output->table);
}
