/* Writes the rows of a diff, in two passes. The first finds the nodes whose parents changed, and searches
 * down from them for all that they carry along. The second lists each node's changes. A change has a row for
 * each of the node's places that it concerns, so no parent goes unreported. */
#include "steps/core/passing.h"
#include "steps/diff/diff.h"

typedef enum {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_MOVED,
    CHANGE_CARRIED,
    CHANGE_CHANGED,
    CHANGE_KINDS
} ChangeKind;

static const char *const KIND_NAMES[] = {"added", "removed", "moved", "carried", "changed"};

static const Place NOWHERE = {NO_NODE, NO_ROW};

typedef struct {
    Diff *diff;
    TableBuilder rows;
    BreadthSearch displaced;  /* in AFTER: the nodes that moved, at distance 0, and all below them */
    uint32_t nodes[VERSIONS]; /* the node at hand */
    unsigned kinds;           /* its kinds of change so far, as bits */
    size_t node_counts[CHANGE_KINDS];
    uint32_t *row_nodes; /* see diff_fill_partitions */
    size_t capacity;
    size_t work;
} ChangeList;

static void set_text(ChangeList *list, size_t column, Text text) {
    Table *table = &list->rows.table;
    column_set(&table->columns[column], table->row_count - 1, (Value){TYPE_TEXT, .text = text});
}

static bool add_row(ChangeList *list, ChangeKind kind, Place was, Place now, Error *error) {
    const StepRun *run = list->diff->run;
    Table *table = &list->rows.table;
    if (!allow_table_rows(run, table->row_count + 1, "the diff", error) ||
        !builder_reserve(&list->rows, 1, error) || !task_tick(run->task, list->work++, error))
        return false;
    size_t row = table->row_count++;
    if (!RESERVE(run->arena, list->row_nodes, list->capacity, table->row_count, error))
        return false;
    list->row_nodes[row] = list->nodes[BEFORE] != NO_NODE
                               ? list->nodes[BEFORE]
                               : list->diff->versions[BEFORE].graph.node_count + list->nodes[AFTER];
    for (size_t column = 0; column < table->column_count; column++)
        table->columns[column].nulls[row] = true;
    const Place places[VERSIONS] = {was, now};
    for (int version = BEFORE; version < VERSIONS; version++) {
        const Version *shown = &list->diff->versions[version];
        if (places[version].row == NO_ROW)
            continue;
        set_text(list, DIFF_NODE_ID, shown->ids.texts[list->nodes[version]]);
        table->origins.integers[row] = table_origin(&shown->rows, places[version].row);
        if (places[version].parent != NO_NODE)
            set_text(list, DIFF_OLD_PARENT_ID + version, shown->ids.texts[places[version].parent]);
    }
    set_text(list, DIFF_CHANGE, text_of(KIND_NAMES[kind]));
    list->node_counts[kind] += !(list->kinds >> kind & 1);
    list->kinds |= 1U << kind;
    return true;
}

static bool are_same(const Compared *compared, const uint32_t rows[VERSIONS]) {
    Value was = column_value(&compared->comparable[BEFORE], rows[BEFORE]);
    Value now = column_value(&compared->comparable[AFTER], rows[AFTER]);
    /* An edge that is not weighed has no weight to differ. */
    if (was.is_null || now.is_null)
        return was.is_null == now.is_null || compared->column->is_weight;
    return value_compare(was, now) == 0;
}

static bool compare_values(ChangeList *list, const Compared *compared, Place was, Place now, Error *error) {
    const StepRun *run = list->diff->run;
    const uint32_t place_rows[VERSIONS] = {was.row, now.row};
    const uint32_t *rows = compared->is_by_row ? place_rows : list->nodes;
    if (are_same(compared, rows))
        return task_tick(run->task, list->work++, error);
    if (!add_row(list, CHANGE_CHANGED, was, now, error))
        return false;
    set_text(list, DIFF_COLUMN, text_of(compared->column->name));
    for (int version = BEFORE; version < VERSIONS; version++) {
        if (column_is_null(&compared->values[version], rows[version]))
            continue;
        char spelling[VALUE_TEXT_SIZE];
        Text text = column_spelling(&compared->values[version], rows[version], spelling);
        if (text.bytes == spelling && !arena_keep(run->arena, &text, error))
            return false;
        set_text(list, DIFF_OLD_VALUE + version, text);
    }
    return true;
}

/* One parent given up for another. Of more, nothing says which took the place of which. */
static bool is_swap(const Diff *diff) {
    return diff->versions[BEFORE].own.count == 1 && diff->versions[AFTER].own.count == 1;
}

/* The place that `nodes` shows. */
static Place shown_place(const ChangeList *list, int version) {
    const Version *shown = &list->diff->versions[version];
    uint32_t node = list->nodes[version];
    return (Place){shown->parents[node], shown->node_rows[node]};
}

/* A node with several parents has a row for each, with values of its own such as a quantity. */
static bool compare_column(ChangeList *list, const Compared *compared, Error *error) {
    const Version *before = &list->diff->versions[BEFORE], *after = &list->diff->versions[AFTER];
    if (!compared->is_by_row || !after->kept.count)
        return compare_values(list, compared, shown_place(list, BEFORE), shown_place(list, AFTER), error);
    for (size_t i = 0; i < after->kept.count; i++)
        if (!compare_values(list, compared, before->kept.items[i], after->kept.items[i], error))
            return false;
    return !is_swap(list->diff) ||
           compare_values(list, compared, before->own.items[0], after->own.items[0], error);
}

static bool list_own_places(ChangeList *list, ChangeKind kind, Error *error) {
    const Places *lost = &list->diff->versions[BEFORE].own, *gained = &list->diff->versions[AFTER].own;
    if (is_swap(list->diff))
        return add_row(list, kind, lost->items[0], gained->items[0], error);
    /* To leave the top, or to come to it, is shown by the rows of the parents gained or lost. */
    bool skips_top = kind == CHANGE_MOVED && lost->count + gained->count > 1;
    for (size_t i = 0; i < lost->count + gained->count; i++) {
        Place was = i < lost->count ? lost->items[i] : NOWHERE;
        Place now = i < lost->count ? NOWHERE : gained->items[i - lost->count];
        bool is_top = was.parent == NO_NODE && now.parent == NO_NODE;
        if (!(is_top && skips_top) && !add_row(list, kind, was, now, error))
            return false;
    }
    return true;
}

static bool list_carried(ChangeList *list, Error *error) {
    const Version *before = &list->diff->versions[BEFORE], *after = &list->diff->versions[AFTER];
    for (size_t i = 0; i < after->kept.count; i++) {
        Place place = after->kept.items[i];
        if (place.parent != NO_NODE && search_has(&list->displaced, place.parent) &&
            !add_row(list, CHANGE_CARRIED, before->kept.items[i], place, error))
            return false;
    }
    return true;
}

static bool visit(ChangeList *list, uint32_t was, uint32_t now, Error *error) {
    list->nodes[BEFORE] = was;
    list->nodes[AFTER] = now;
    list->kinds = 0;
    return task_tick(list->diff->run->task, list->work++, error) &&
           diff_line_up(list->diff, list->nodes, error);
}

static bool has_moved(const Diff *diff) {
    return diff->versions[BEFORE].own.count || diff->versions[AFTER].own.count;
}

static bool find_displaced(ChangeList *list, Error *error) {
    StepRun *run = list->diff->run;
    const Version *after = &list->diff->versions[AFTER];
    if (!search_start(&list->displaced, run->scratch, after->graph.node_count, error))
        return false;
    for (uint32_t node = 0; node < after->graph.node_count; node++) {
        if (after->twins[node] == NO_NODE)
            continue;
        if (!visit(list, after->twins[node], node, error))
            return false;
        if (has_moved(list->diff))
            search_seed(&list->displaced, node);
    }
    return search_spread(&list->displaced, run->task, &after->graph, ANY_DEPTH, error);
}

static bool list_node(ChangeList *list, uint32_t was, uint32_t now, Error *error) {
    const Diff *diff = list->diff;
    if (!visit(list, was, now, error))
        return false;
    if (was == NO_NODE || now == NO_NODE)
        return list_own_places(list, was == NO_NODE ? CHANGE_ADDED : CHANGE_REMOVED, error);
    if (!(has_moved(diff) ? list_own_places(list, CHANGE_MOVED, error) : list_carried(list, error)))
        return false;
    for (size_t i = 0; i < diff->compared_count; i++)
        if (!compare_column(list, &diff->compared[i], error))
            return false;
    return true;
}

bool diff_list_changes(Diff *diff, Port *port, Error *error) {
    StepRun *run = diff->run;
    const Version *before = &diff->versions[BEFORE], *after = &diff->versions[AFTER];
    ChangeList list = {diff};
    if (!find_displaced(&list, error) || !builder_start(&list.rows, run->arena, &port->rows.table, error) ||
        !column_allocate(run->arena, &list.rows.table.origins, list.rows.capacity, error))
        return false;
    for (uint32_t node = 0; node < after->graph.node_count; node++)
        if (!list_node(&list, after->twins[node], node, error))
            return false;
    for (uint32_t node = 0; node < before->graph.node_count; node++)
        if (before->twins[node] == NO_NODE && !list_node(&list, node, NO_NODE, error))
            return false;
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        json_object_set_new(run->summary, KIND_NAMES[kind], json_integer((json_int_t)list.node_counts[kind]));
    port->rows.table = list.rows.table;
    return diff_fill_partitions(diff, list.row_nodes, &port->rows.table, error);
}
