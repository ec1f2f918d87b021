#include "sql/expand/hierarchy.h"

#include "shapes/ids.h"
#include "sql/core/upload.h"
#include "steps/expand/expand.h"

enum { IS_LEAF, IS_REUSED, IS_EXCLUDED };

static bool flag_reused(const Expansion *expansion, Arena *arena, int64_t *flags, Error *error) {
    const Graph *graph = &expansion->graph;
    uint32_t *listings = NEW(arena, uint32_t, graph->node_count, error);
    for (size_t row = 0; listings && expansion->row_nodes && row < expansion->rows.row_count; row++)
        if (expansion->row_nodes[row] != NO_NODE)
            listings[expansion->row_nodes[row]]++;
    for (uint32_t edge = 0; listings && edge < graph->edge_count; edge++) {
        uint32_t child = graph->targets[edge];
        if (listings[child] > 1 && (expansion->weights || graph->labels[edge] != expansion->node_rows[child]))
            flags[child] |= 1 << IS_REUSED;
    }
    return listings != NULL;
}

/* The id, the `by` columns and the flags of each node, and then of each that was left out. */
static bool list_nodes(const Expansion *expansion, Arena *arena, Table *out, Error *error) {
    const InputColumns *by = &expansion->settings.by;
    size_t reached = expansion->graph.node_count, count = reached + expansion->excluded_count;
    *out = (Table){NEW(arena, Column, by->count + 2, error), by->count + 2, count};
    uint32_t *rows = NEW(arena, uint32_t, count, error);
    if (!out->columns || !rows)
        return false;
    Column *ids = out->columns, *flags = &out->columns[by->count + 1];
    *ids = (Column){"node_id", TYPE_TEXT};
    *flags = (Column){"flags", TYPE_INTEGER};
    if (!column_allocate(arena, ids, count, error) || !column_allocate(arena, flags, count, error))
        return false;
    for (uint32_t node = 0; node < count; node++) {
        bool is_reached = node < reached;
        ids->texts[node] =
            is_reached ? expansion->ids.texts[node] : expansion->excluded_ids.texts[node - reached];
        rows[node] = is_reached ? expansion->node_rows[node] : expansion->excluded_rows[node - reached];
        flags->integers[node] =
            is_reached ? !graph_open_degree(&expansion->graph, node) << IS_LEAF : 1 << IS_EXCLUDED;
    }
    for (size_t i = 0; i < by->count; i++)
        if (!column_select(arena, &expansion->rows.columns[by->items[i].column], rows, count,
                           &out->columns[i + 1], error))
            return false;
    return flag_reused(expansion, arena, flags->integers, error);
}

/* Nodes are numbered from 1, as the rows that are sent are. */
static bool list_edges(const Expansion *expansion, Arena *arena, Table *out, Error *error) {
    const Graph *graph = &expansion->followed;
    *out = (Table){NEW(arena, Column, 3, error), expansion->weights ? 3 : 2};
    for (size_t i = 0; out->columns && i < out->column_count; i++) {
        out->columns[i] = (Column){"weight", i < 2 ? TYPE_INTEGER : TYPE_DECIMAL};
        if (!column_allocate(arena, &out->columns[i], graph->edge_count, error))
            return false;
    }
    for (uint32_t node = 0; out->columns && node < graph->node_count; node++) {
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            if (!edge_is_open(graph, edge))
                continue;
            out->columns[0].integers[out->row_count] = node + 1;
            out->columns[1].integers[out->row_count] = graph->targets[edge] + 1;
            if (expansion->weights)
                out->columns[2].decimals[out->row_count] = expansion->weights[edge];
            out->row_count++;
        }
    }
    return out->columns != NULL;
}

static bool send_hierarchy(Sql *sql, const Expansion *expansion, Arena *scratch, SqlHierarchy *out,
                           Error *error) {
    Rows nodes = {0}, edges = {0};
    SqlRelation links;
    if (!list_nodes(expansion, scratch, &nodes.table, error) ||
        !list_edges(expansion, scratch, &edges.table, error) ||
        !sql_upload(sql, &nodes, &out->nodes, error) || !sql_upload(sql, &edges, &links, error))
        return false;
    const char *flags = out->nodes.columns[--out->nodes.column_count].sql;
    out->nodes = sql_extend(
        sql, out->nodes,
        "%s AS node, bitwise_and(%s, %d) > 0 AS is_leaf, bitwise_and(%s, %d) > 0 AS is_reused,"
        " bitwise_and(%s, %d) > 0 AS is_excluded",
        out->nodes.order->sql, flags, 1 << IS_LEAF, flags, 1 << IS_REUSED, flags, 1 << IS_EXCLUDED);
    out->edge_count = links.rows;
    out->has_excluded = expansion->excluded_count > 0;
    out->has_whole_ids = ids_are_whole(&expansion->ids, expansion->graph.node_count);
    out->jumps = (Jumps){expansion->is_forest,
                         .tables = {sql_define(sql, "SELECT c1 AS parent, c2 AS child%s FROM %s",
                                               expansion->weights ? ", c3 AS weight" : "", links.from)}};
    if (expansion->weights) {
        out->weighted = out->jumps;
        out->weighted.weights[0] = links.columns[2];
    }
    return true;
}

/* A roll-up reads them three times or more. */
static bool store_nodes(Sql *sql, SqlRelation *nodes, Error *error) {
    SqlTable table;
    if (!sql_create(sql, &table, error, "SELECT * FROM %s", nodes->from))
        return false;
    nodes->from = table.name;
    nodes->is_cheap = true;
    return true;
}

SqlHierarchy *sql_hierarchy(Sql *sql, const StepRun *run, size_t input, Error *error) {
    SqlHierarchy **kept = &sql->hierarchies[run->step->inputs[input].step->index];
    if (*kept)
        return (*kept)->nodes.is_cheap || store_nodes(sql, &(*kept)->nodes, error) ? *kept : NULL;
    const Expansion *expansion = input_expansion(run, input);
    SqlHierarchy *hierarchy = NEW(sql->arena, SqlHierarchy, 1, error);
    if (!hierarchy || !send_hierarchy(sql, expansion, run->scratch, hierarchy, error) ||
        !jumps_make(sql, &hierarchy->jumps, hierarchy->edge_count, error))
        return NULL;
    if (hierarchy->jumps.has_loops &&
        !jumps_lengthen(sql, &hierarchy->jumps, expansion->graph.node_count, error))
        return NULL;
    return *kept = hierarchy;
}

bool hierarchy_allow_routes(const SqlHierarchy *hierarchy, Error *error) {
    if (!hierarchy->jumps.has_loops)
        return true;
    error_set(error, ERROR_ROUTES_OVER_LOOP, "cannot follow routes, since a loop is kept");
    error_hint(error, "Mend the loops that the job's /cycles lists, or set \"loops\" to \"cut\".");
    return false;
}

bool hierarchy_pairs(Sql *sql, SqlHierarchy *hierarchy, bool is_weighted, const char *seeds, Reach *out,
                     Error *error) {
    if (hierarchy->routes && !is_weighted) {
        *out = (Reach){
            sql_define(sql,
                       "SELECT node AS start, ancestor AS node, steps - 1 AS distance, steps - 1 AS longest"
                       " FROM %s CROSS JOIN UNNEST(node || route) WITH ORDINALITY AS up(ancestor, steps)",
                       hierarchy->routes)};
        return sql_check(sql, error);
    }
    Jumps *weighted = &hierarchy->weighted;
    if (is_weighted && !weighted->tables[0])
        *weighted = (Jumps){
            hierarchy->jumps.is_forest,
            .tables = {sql_define(sql, "SELECT parent, child, CAST(1 AS decimal(38, 0)) AS weight FROM %s",
                                  hierarchy->jumps.tables[0])},
            .weights = {{"weight", TYPE_DECIMAL, .precision = DECIMAL_MAX_DIGITS}}};
    if (is_weighted && !weighted->count && !jumps_make(sql, weighted, hierarchy->edge_count, error))
        return false;
    *out = jumps_walk(sql, is_weighted ? weighted : &hierarchy->jumps, WALK_UP, seeds);
    return sql_check(sql, error);
}
