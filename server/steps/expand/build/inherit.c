/* `inherit`: a null takes the value of the nearest ancestor that has one.
 *
 * A breadth-first search starts from all nodes that have a value of their own, and enters only nodes that
 * have none. So each is first found from its nearest source, even on a kept loop. Any other edge into it must
 * bring the same value. The filled column then takes the place of the input's in the expansion's rows, so
 * that every port, and every step that reads the hierarchy, sees the same values. */
#include "steps/expand/build/stages.h"

typedef struct {
    const Build *build;
    const Expansion *expansion;
    const uint32_t *row_nodes;
    const Column *column;
    BreadthSearch search;

    /* By node that the search has found. */
    uint32_t *value_rows; /* the row that has its value */
    uint32_t *link_rows;  /* the row of the edge that brought it */
} Inheritance;

static bool are_equal(const Column *column, uint32_t row, uint32_t other_row) {
    return row == other_row || value_compare(column_value(column, row), column_value(column, other_row)) == 0;
}

static bool refuse_values(const Inheritance *inheritance, uint32_t node, uint32_t value_row, uint32_t row,
                          Error *error) {
    const Expansion *expansion = inheritance->expansion;
    const Text *ids = expansion->ids.texts;
    const char *name = inheritance->column->name;
    uint32_t first_row = inheritance->value_rows[node];
    char spellings[2][VALUE_TEXT_SIZE];
    Text first = column_spelling(inheritance->column, first_row, spellings[0]);
    Text other = column_spelling(inheritance->column, value_row, spellings[1]);
    if (inheritance->row_nodes[value_row] == node) {
        error_set(error, ERROR_SEVERAL_MATCHES,
                  "the rows of \"%.*s\" give \"%s\" as both \"%.*s\" and \"%.*s\"", TEXT_ARG(ids[node]), name,
                  TEXT_ARG(first), TEXT_ARG(other));
        error_hint(error, "A node hands down one value. Make its rows agree, or leave all but one empty.");
    } else {
        error_set(error, ERROR_SEVERAL_MATCHES,
                  "\"%.*s\" would inherit \"%s\" as both \"%.*s\" from \"%.*s\" and \"%.*s\" from \"%.*s\"",
                  TEXT_ARG(ids[node]), name, TEXT_ARG(first),
                  TEXT_ARG(ids[inheritance->row_nodes[first_row]]), TEXT_ARG(other),
                  TEXT_ARG(ids[inheritance->row_nodes[value_row]]));
        error_hint(error, "Give it a value of its own, or leave one of its parents out with \"condition\". A "
                          "\"cascade\" step can take the least or the greatest.");
    }
    table_locate(inheritance->build->task, &expansion->rows, row, name, error);
    return blame_option(expansion->settings.step, "inherit", error);
}

static bool find_own_values(Inheritance *inheritance, Error *error) {
    const Build *build = inheritance->build;
    for (uint32_t row = 0; row < inheritance->expansion->rows.row_count; row++) {
        uint32_t node = inheritance->row_nodes[row];
        if (!task_tick(build->task, row, error))
            return false;
        if (!row_describes(build, row, node) || column_is_null(inheritance->column, row))
            continue;
        if (!search_has(&inheritance->search, node))
            inheritance->value_rows[node] = row;
        search_seed(&inheritance->search, node);
        if (!are_equal(inheritance->column, row, inheritance->value_rows[node]))
            return refuse_values(inheritance, node, row, row, error);
    }
    return true;
}

/* Of two sources that are equally near, the one whose edge is on the earlier row wins. */
static bool hand_down(Inheritance *inheritance, uint32_t parent, uint32_t edge, Error *error) {
    const Graph *graph = &inheritance->expansion->followed;
    BreadthSearch *search = &inheritance->search;
    uint32_t child = graph->targets[edge], row = graph->labels[edge];
    uint32_t value_row = inheritance->value_rows[parent], distance = search->distances[parent] + 1;
    if (search->distances[child] == 0)
        return true;
    if (!search_has(search, child))
        search->found[search->count++] = child;
    else if (!are_equal(inheritance->column, value_row, inheritance->value_rows[child]))
        return refuse_values(inheritance, child, value_row, row, error);
    else if (search->distances[child] < distance || inheritance->link_rows[child] < row)
        return true;
    search->distances[child] = distance;
    inheritance->value_rows[child] = value_row;
    inheritance->link_rows[child] = row;
    return true;
}

static bool spread_values(Inheritance *inheritance, Error *error) {
    const Graph *graph = &inheritance->expansion->followed;
    size_t work = 0;
    for (uint32_t next = 0; next < inheritance->search.count; next++) {
        uint32_t node = inheritance->search.found[next];
        if (!graph_tick(inheritance->build->task, &work, graph, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            if (edge_is_open(graph, edge) && !hand_down(inheritance, node, edge, error))
                return false;
    }
    return true;
}

static bool fill_rows(const Inheritance *inheritance, Column *values, Column *source_ids, Error *error) {
    Arena *arena = inheritance->build->arena;
    size_t count = inheritance->expansion->rows.row_count;
    uint32_t *rows = NEW(arena, uint32_t, count, error);
    uint32_t *sources = NEW(arena, uint32_t, count, error);
    if (!rows || !sources)
        return false;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t node = inheritance->row_nodes[row];
        bool has_value = node != NO_NODE && search_has(&inheritance->search, node);
        rows[row] = has_value ? inheritance->value_rows[node] : NO_ROW;
        sources[row] = has_value ? inheritance->row_nodes[rows[row]] : NO_ROW;
    }
    return column_select(arena, values, rows, count, values, error) &&
           column_select(arena, &inheritance->expansion->ids, sources, count, source_ids, error);
}

bool build_inherit(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    const InputColumns *inherited = &build->settings->inherited;
    uint32_t node_count = expansion->graph.node_count;
    Inheritance inheritance = {build, expansion, build_settled_row_nodes(build, error),
                               .value_rows = NEW(build->scratch, uint32_t, node_count, error),
                               .link_rows = NEW(build->scratch, uint32_t, node_count, error)};
    /* The rows' columns may be the input's own, which others read too. */
    Column *columns = NEW(build->arena, Column, expansion->rows.column_count, error);
    Column *source_ids = NEW(build->arena, Column, inherited->count, error);
    if (!inheritance.row_nodes || !inheritance.value_rows || !inheritance.link_rows || !columns ||
        !source_ids || !search_start(&inheritance.search, build->scratch, node_count, error))
        return false;
    expansion->rows.columns =
        memcpy(columns, expansion->rows.columns, expansion->rows.column_count * sizeof *columns);
    expansion->inherited_from = source_ids;
    for (size_t i = 0; i < inherited->count; i++) {
        Column *column = &columns[inherited->items[i].column];
        inheritance.column = column;
        search_clear(&inheritance.search);
        if (!task_check(build->task, error) || !find_own_values(&inheritance, error))
            return false;
        if (!spread_values(&inheritance, error))
            return false;
        if (!fill_rows(&inheritance, column, &source_ids[i], error))
            return false;
    }
    return true;
}
