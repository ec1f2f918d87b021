/* The core is the nodes that lie both above and below some loop. Its edges come to the daemon, within the
 * job's memory, where the same code as ever finds the loops, cuts them and words the report. */
#include "sql/core/upload.h"
#include "sql/expand/stages.h"
#include "sql/expressions/values.h"
#include "steps/expand/build/stages.h"
#include "steps/expand/build/verdicts.h"
#include "steps/expand/ports/ports.h"
#include "steps/expand/stamps/stamps.h"
#include "table/keys.h"

/* The columns of the core's rows, one for each edge. The `by` columns follow. */
enum { CORE_CHILD, CORE_PARENT, CORE_CHILD_ID, CORE_IS_ADOPTED, CORE_ORIGIN, CORE_LABEL, CORE_COLUMNS };

/* An entry's number is carried down as a distance, far above any real one. */
#define ENTRY_DISTANCE "1099511627776"

struct Core {
    Expansion expansion;
    Build build;
    const char *edges; /* on the engine */
    Groups nodes;      /* of the rows, by child. Every node of the core is some edge's child */
};

static bool fetch_core(Expanding *expanding, Core *core, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    const SqlRelation *rows = &expanding->rows;
    const char *nodes = jumps_core(sql, &expanding->all);
    Buffer by = buffer_make(sql->arena);
    for (size_t i = 0; i < settings->by.count; i++)
        buffer_format(&by, ", %s", rows->columns[settings->by.items[i].column].sql);
    core->edges =
        sql_where(sql, *rows, "node IN (SELECT node FROM %s) AND link IN (SELECT node FROM %s)", nodes, nodes)
            .from;
    Table *table = &core->expansion.rows;
    if (!sql_ask(sql, table, error,
                 "SELECT node, link, id_text, state = 'orphan', %s, %s%s FROM %s ORDER BY %s",
                 sql_origin(rows),
                 settings->roles.label == NO_COLUMN ? "CAST(NULL AS varchar)"
                                                    : sql_spelling(sql, rows->columns[settings->roles.label]),
                 sql_finish(sql, &by), core->edges, sql_total_order(sql, rows))) {
        error_prefix(error, "while the edges among loops were fetched, ");
        return false;
    }
    table->origins = table->columns[CORE_ORIGIN];
    return true;
}

static bool draw_core(Core *core, Error *error) {
    Build *build = &core->build;
    const Table *table = &core->expansion.rows;
    KeyMatch match = {&(KeyColumns){table->columns[CORE_CHILD], table->columns[CORE_PARENT]}, 1,
                      table->row_count, table->row_count};
    if (!keys_match(build->task, build->arena, &match, error))
        return false;
    core->nodes = match.known;
    build->node_count = (uint32_t)match.known.count;
    build->row_nodes = match.known.numbers;
    build->row_parents = match.found;
    return column_select(build->arena, &table->columns[CORE_CHILD_ID], match.known.first_rows,
                         build->node_count, &build->ids, error) &&
           column_flatten(build->arena, &build->ids, build->node_count, &build->ids, error) &&
           graph_build(build->task, build->arena, build->node_count,
                       (EdgeList){match.found, match.known.numbers, NULL, table->row_count}, &build->graph,
                       error) &&
           loops_find(build->task, build->arena, &build->graph, &build->loops, error) &&
           search_start(&build->levels, build->arena, build->node_count, error);
}

/* Sends two columns of some of the core's rows to the engine. */
static bool send_pairs(Expanding *expanding, Column second, const uint32_t *rows, size_t count,
                       const char *names, const char **out, Error *error) {
    Sql *sql = expanding->sql;
    Table pairs = {(Column[]){expanding->core->expansion.rows.columns[CORE_CHILD], second}, 2,
                   expanding->core->expansion.rows.row_count};
    Rows chosen = {0};
    SqlRelation sent;
    if (!table_select(sql->arena, &pairs, rows, count, &chosen.table, error) ||
        !sql_upload(sql, &chosen, &sent, error))
        return false;
    *out = sql_define(sql, "SELECT %s FROM %s", names, sent.from);
    return true;
}

/* The report has the loops in the order of their first ids, and so numbers them. */
static bool send_loops(Expanding *expanding, Error *error) {
    Core *core = expanding->core;
    Build *build = &core->build;
    Column entries = {"entry", TYPE_INTEGER};
    uint32_t *rows = NEW(build->arena, uint32_t, build->node_count, error),
             *by_loop = NEW(build->arena, uint32_t, build->loops.count, error);
    size_t *count = &build->problems->lists[PROBLEM_CYCLE].count;
    if (!rows || !by_loop || !column_allocate(build->arena, &entries, core->expansion.rows.row_count, error))
        return false;
    for (uint32_t node = 0; node < build->node_count; node++)
        if (loop_of(&build->loops, node) != NO_LOOP)
            rows[(*count)++] = core->nodes.first_rows[node];
    build->from_roots = build->levels;
    if (!build_report_cycles(build, error))
        return false;
    for (uint32_t entry = 0; entry < core->expansion.cycles.count; entry++)
        by_loop[loop_of(&build->loops, build->row_nodes[cycle_row(&core->expansion.cycles, entry)])] = entry;
    for (size_t i = 0; i < *count; i++)
        entries.integers[rows[i]] = by_loop[loop_of(&build->loops, build->row_nodes[rows[i]])];
    return send_pairs(expanding, entries, rows, *count, "c1 AS node, c2 AS entry", &expanding->on_loops,
                      error);
}

/* An adopter below an orphan closes a loop. */
static bool check_adoptions(const Expanding *expanding, Error *error) {
    const Build *build = &expanding->core->build;
    const Table *table = &expanding->core->expansion.rows;
    for (size_t row = 0; row < table->row_count; row++)
        if (table->columns[CORE_IS_ADOPTED].integers[row] &&
            share_loop(&build->loops, build->row_nodes[row], build->row_parents[row]))
            return refuse_adopter(expanding->settings, "is below one", error);
    return true;
}

bool expanding_find_loops(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    Core *core = expanding->core = NEW(sql->arena, Core, 1, error);
    if (!core)
        return false;
    Expansion *expansion = &core->expansion;
    expansion->settings = (ExpandSettings){expanding->run->step, .roles.label = CORE_LABEL,
                                           .by.count = expanding->settings->by.count};
    if (!(expansion->settings.by.items = NEW(sql->arena, InputColumn, expanding->settings->by.count, error)))
        return false;
    for (size_t i = 0; i < expanding->settings->by.count; i++)
        expansion->settings.by.items[i].column = CORE_COLUMNS + i;
    core->build = (Build){sql->task,           sql->arena,           expanding->run->scratch,
                          &expansion->rows,    &expansion->settings, expansion,
                          &expansion->problems};
    return fetch_core(expanding, core, error) && draw_core(core, error) &&
           check_adoptions(expanding, error) && send_loops(expanding, error) &&
           (expanding->all.is_forest || jumps_lengthen(sql, &expanding->all, core->build.node_count, error));
}

static bool fetch_levels(Expanding *expanding, const char *levels, Error *error) {
    Core *core = expanding->core;
    Table found;
    if (!sql_ask(expanding->sql, &found, error,
                 "SELECT node, distance FROM %s WHERE node IN (SELECT node FROM %s)", levels,
                 expanding->on_loops))
        return false;
    const Table *table = &core->expansion.rows;
    KeyMatch match = {&(KeyColumns){table->columns[CORE_CHILD], found.columns[0]}, 1, table->row_count,
                      found.row_count};
    if (!keys_match(expanding->sql->task, expanding->run->scratch, &match, error))
        return false;
    for (size_t row = 0; row < found.row_count; row++)
        core->build.levels.distances[match.found[row]] = (uint32_t)found.columns[1].integers[row];
    return true;
}

/* Only loops that are reached are cut, so the edges of all other nodes are closed first. */
bool expanding_cut_loops(Expanding *expanding, const char *levels, Error *error) {
    Build *build = &expanding->core->build;
    Graph *graph = &build->graph;
    bool *is_closed = NEW(build->arena, bool, graph->edge_count, error);
    uint32_t *rows = NEW(build->arena, uint32_t, graph->edge_count, error);
    if (!is_closed || !rows || !fetch_levels(expanding, levels, error))
        return false;
    graph->is_closed = is_closed;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        is_closed[edge] = !search_has(&build->levels, graph->targets[edge]) ||
                          !search_has(&build->levels, build->row_parents[graph->labels[edge]]);
    Loops reached;
    if (!loops_find(build->task, build->scratch, graph, &reached, error) ||
        !loops_cut(build->task, graph, &reached, build->levels.distances, is_closed, error))
        return false;
    size_t count = 0;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        if (is_closed[edge] &&
            share_loop(&reached, graph->targets[edge], build->row_parents[graph->labels[edge]]))
            rows[count++] = graph->labels[edge];
    return !count || send_pairs(expanding, build->input->columns[CORE_PARENT], rows, count,
                                "c1 AS child, c2 AS parent", &expanding->cuts, error);
}

static bool count_nodes_below(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    SqlTable below;
    Table counts;
    Reach reach = jumps_walk(
        sql, &expanding->all, WALK_DOWN,
        sql_format(sql, "SELECT 0, node, entry * " ENTRY_DISTANCE " FROM %s", expanding->on_loops));
    if (!sql_create(sql, &below, error,
                    "SELECT node, distance / " ENTRY_DISTANCE
                    " AS entry FROM %s WHERE node NOT IN (SELECT node FROM %s)"
                    " AND node NOT IN (SELECT node FROM %s)",
                    reach.from, expanding->on_loops, expanding->placed) ||
        !sql_ask(sql, &counts, error, "SELECT entry, count(*) AS nodes FROM %s GROUP BY entry", below.name))
        return false;
    expanding->below = below.name;
    for (size_t row = 0; row < counts.row_count; row++)
        expanding->core->expansion.cycles.nodes_below[answer_number(&counts, row, "entry")] =
            (uint32_t)answer_number(&counts, row, "nodes");
    return true;
}

/* The report is made anew, now that the cuts and the reached nodes are known. */
bool expanding_report_loops(Expanding *expanding, Findings *findings, Error *error) {
    static const Expansion NO_LOOPS;
    findings->cycles = cycle_rows(&NO_LOOPS);
    if (!expanding->core)
        return true;
    Expansion *expansion = &expanding->core->expansion;
    expansion->cycles = (CycleReport){0};
    if (!build_report_cycles(&expanding->core->build, error) ||
        (expanding->reached_count < (uint64_t)expanding->counts.nodes &&
         !count_nodes_below(expanding, error)))
        return false;
    findings->cycles = cycle_rows(expansion);
    const Table *problems = &expanding->run->bound->ports[PORT_PROBLEMS].schema;
    return !expansion->settings.by.count ||
           stamp_cycles(expanding->run, expansion, problems, &findings->cycles, error);
}
