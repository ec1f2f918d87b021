/* The ports are only defined here. Each is worked out by the statement that stores it, or that reads it. */
#include "steps/expand/ports/ports.h"
#include "sql/expand/stages.h"
#include "sql/expressions/decimals.h"
#include "sql/expressions/values.h"
#include "steps/core/option.h"

static const char EVERY_NODE[] = "SELECT node, node, 0 FROM @";

/* A port over rows with the input's columns. Its own come first, and are `made`. */
static SqlRelation draft_port(const Expanding *expanding, size_t port, const char *const *made,
                              size_t count) {
    Sql *sql = expanding->sql;
    SqlRelation rows = sql_through(sql, &expanding->rows, "@");
    if (rows.column_count)
        rows.columns[expanding->settings->roles.id] = expanding->carried_id;
    SqlRelation draft = sql_draft_port(sql, expanding->run, port, &rows);
    for (size_t i = 0; i < count && i < draft.column_count; i++)
        draft.columns[i].sql = made[i];
    draft.origin = rows.origin;
    return draft;
}

static const char *spelling_of(const Expanding *expanding, size_t column) {
    return column == NO_COLUMN ? "CAST(NULL AS varchar)"
                               : sql_spelling(expanding->sql, expanding->rows.columns[column]);
}

/* Each node's row with what its children say of it: `child_count`, `is_leaf` and `given_label`. */
static const char *count_children(const Expanding *expanding) {
    Sql *sql = expanding->sql;
    size_t column = expanding->settings->roles.parent_label;
    const char *label = spelling_of(expanding, column);
    const char *given = sql_define(sql,
                                   "SELECT link, is_cut, %s AS label, row_number() OVER (PARTITION BY link"
                                   " ORDER BY %s) AS place FROM %s",
                                   label, sql_total_order(sql, &expanding->rows), expanding->edges);
    return sql_define(sql,
                      "SELECT placed.*, coalesce(children, 0) AS child_count,"
                      " coalesce(children, 0) = 0 AS is_leaf, given_label FROM %s AS placed"
                      " LEFT JOIN (SELECT link, count_if(NOT is_cut) AS children, %s AS given_label FROM %s"
                      " GROUP BY link) AS below ON below.link = placed.node",
                      expanding->placed,
                      column == NO_COLUMN ? label : "min_by(label, IF(label IS NOT NULL, place))", given);
}

static void order_nodes(Sql *sql, const SqlRelation *rows, SqlRelation *draft) {
    sql_add_key(sql, draft, (SqlKey){"load_level"});
    for (size_t i = 0; i < rows->order_count; i++)
        sql_add_key(sql, draft, rows->order[i]);
}

static bool give_nodes(Expanding *expanding, const char *nodes, Error *error) {
    Sql *sql = expanding->sql;
    const char *made[] = {"id_text",
                          sql_format(sql, "IF(level > 0, %s)", key_id(expanding, "link")),
                          key_id(expanding, "top"),
                          sql_format(sql, "coalesce(%s, given_label, id_text)",
                                     spelling_of(expanding, expanding->settings->roles.label)),
                          "level",
                          "load_level",
                          "is_leaf",
                          "child_count",
                          "descendants"};
    bool counts_descendants = option_lists(expanding->run->spec, "add", "descendant_count");
    if (counts_descendants) {
        Reach pairs;
        if (!hierarchy_pairs(sql, expanding->hierarchy, false, sql_fill(sql, EVERY_NODE, expanding->placed),
                             &pairs, error))
            return false;
        nodes = sql_define(sql,
                           "SELECT nodes.*, descendants FROM %s AS nodes"
                           " JOIN (SELECT node, count(*) - 1 AS descendants FROM %s"
                           " GROUP BY node) AS counted ON counted.node = nodes.node",
                           nodes, pairs.from);
    }
    SqlRelation draft = draft_port(expanding, PORT_NODES, made, NODES_FIXED_COLUMNS + counts_descendants);
    order_nodes(sql, &expanding->rows, &draft);
    draft.rows = expanding->reached_count;
    return sql_give(sql, expanding->run, PORT_NODES, sql_select(sql, &draft, "FROM %s", nodes), error);
}

static bool give_closure(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    Reach pairs;
    if (!hierarchy_pairs(sql, expanding->hierarchy, settings->weight,
                         sql_fill(sql, EVERY_NODE, expanding->placed), &pairs, error))
        return false;
    const char *made[] = {key_id(expanding, "pairs.node"), key_id(expanding, "pairs.start"), "pairs.distance",
                          "pairs.longest"};
    size_t count = COUNT_OF(made) - !option_lists(expanding->run->spec, "add", "max_distance");
    SqlRelation draft = draft_port(expanding, PORT_CLOSURE, made, count);
    pairs.weight.sql = "pairs.weight";
    if (settings->weight && draft.column_count)
        draft.columns[count] = decimal_show_weight(sql, pairs.weight);
    draft.origin = NULL;
    const char *by = settings->by.count ? sql_format(sql, " JOIN %s AS placed ON placed.node = pairs.start",
                                                     expanding->placed)
                                        : "";
    return sql_give(sql, expanding->run, PORT_CLOSURE,
                    sql_select(sql, &draft, "FROM %s AS pairs%s%s", pairs.from, by,
                               settings->include_self ? "" : " WHERE pairs.distance > 0"),
                    error);
}

static bool give_edges(Expanding *expanding, Error *error) {
    const char *made[] = {key_id(expanding, "link"), "id_text", "is_cut"};
    SqlRelation draft = draft_port(expanding, PORT_EDGES, made, COUNT_OF(made));
    return sql_give(expanding->sql, expanding->run, PORT_EDGES,
                    sql_select(expanding->sql, &draft, "FROM %s", expanding->edges), error);
}

SqlRelation expanding_carried_columns(const Expanding *expanding) {
    const InputColumns *by = &expanding->settings->by;
    SqlRelation carried = sql_draft(expanding->sql, by->count);
    for (size_t i = 0; i < carried.column_count; i++)
        carried.columns[i] = expanding->rows.columns[by->items[i].column];
    carried.order = expanding->rows.order;
    carried.order_count = expanding->rows.order_count;
    return carried;
}

void expanding_describe_nodes(Expanding *expanding, const SqlRelation *carried, const char *nodes,
                              bool has_routes) {
    Sql *sql = expanding->sql;
    SqlRelation draft = sql_draft(sql, 1 + carried->column_count);
    for (size_t i = 0; i < draft.column_count; i++)
        draft.columns[i] = i ? carried->columns[i - 1] : (SqlValue){key_id(expanding, "node"), TYPE_TEXT};
    order_nodes(sql, carried, &draft);
    Buffer list = buffer_make(sql->arena);
    const char *is_shared =
        expanding->settings->weight
            ? "true"
            : sql_format(sql, "node IN (SELECT node FROM %s WHERE is_second_parent)", expanding->rows.from);
    expanding->hierarchy->nodes = sql_add_select_list(sql, &draft, &list);
    expanding->hierarchy->nodes.rows = expanding->reached_count;
    expanding->hierarchy->nodes.from = sql_define(
        sql, "SELECT %s, node%s, is_leaf, %s AS is_reused, false AS is_excluded FROM %s",
        sql_finish(sql, &list), has_routes ? ", link, route" : "",
        expanding->counts.repeats ? sql_format(sql, "listings > 1 AND %s", is_shared) : "false", nodes);
}

bool expanding_give_ports(Expanding *expanding, Error *error) {
    const char *nodes = count_children(expanding);
    SqlRelation carried = expanding_carried_columns(expanding);
    if (!expanding->hierarchy->nodes.from)
        expanding_describe_nodes(expanding, &carried, nodes, expanding->hierarchy->routes);
    return give_nodes(expanding, nodes, error) && give_edges(expanding, error) &&
           (!expanding->run->ports[PORT_CLOSURE].is_wanted || give_closure(expanding, error)) &&
           sql_give(expanding->sql, expanding->run, PORT_PROBLEMS, expanding->problems, error);
}
