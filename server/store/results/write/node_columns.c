#include "store/results/write/node_columns.h"
#include "base/parallel.h"
#include "table/keys.h"

bool node_columns_choose(const TreeRequest *request, StoredTable *out, Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    const StoredTable all = {.shape = hierarchy->nodes, .roles = hierarchy->node_roles};
    Column *columns = NEW(request->arena, Column, all.shape.column_count, error);
    ColumnRole *roles = NEW(request->arena, ColumnRole, all.shape.column_count, error);
    if (!columns || !roles)
        return false;
    bool keeps_labels = request->keeps_input || !hierarchy->is_label_guessed;
    size_t count = 0;
    for (size_t i = 0; i < all.shape.column_count; i++) {
        ColumnRole role = all.roles[i];
        if (((role == HOLDS_INPUT || role == HOLDS_DATA) && !request->keeps_input) ||
            (role == HOLDS_LABELS && !keeps_labels))
            continue;
        columns[count] =
            all.shape.columns[role == HOLDS_LABEL && !keeps_labels ? stored_column(&all, HOLDS_NODE_ID) : i];
        columns[count].name = all.shape.columns[i].name;
        roles[count++] = role;
    }
    out->shape = (Table){columns, count, all.shape.row_count};
    out->roles = roles;
    return true;
}

bool node_columns_of_role(Arena *arena, const Hierarchy *hierarchy, ColumnRole role, Table *out,
                          Error *error) {
    const Table *nodes = &hierarchy->nodes;
    *out = (Table){NEW(arena, Column, nodes->column_count, error), 0, nodes->row_count};
    for (size_t i = 0; out->columns && i < nodes->column_count; i++)
        if (hierarchy->node_roles[i] == role)
            out->columns[out->column_count++] = nodes->columns[i];
    return out->columns;
}

bool node_columns_find_parts(TreeRequest *request, Table *parts, Error *error) {
    Table by;
    Groups groups;
    if (!node_columns_of_role(request->arena, request->hierarchy, HOLDS_BY, &by, error))
        return false;
    if (!by.column_count)
        return true;
    if (!keys_group(request->task, request->arena, by.columns, by.column_count, by.row_count, &groups, error))
        return false;
    request->parts = groups.numbers;
    return table_select(request->arena, &by, groups.first_rows, groups.count, parts, error);
}

/* ---- Columns that need not be stored ---- */

enum { COMPARED_ROWS = 64, PART_ROWS = 65536 };

/* Gives a null a length that no text has. Prefetches the bytes, so that their cache misses overlap. */
static void gather_texts(const Column *column, size_t first, size_t count, Text *out) {
    static const Text NULL_TEXT = {"", SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = column_slot(column, first + i);
        out[i] = slot_is_null(column, slot) ? NULL_TEXT : column->texts[slot];
        __builtin_prefetch(out[i].bytes);
    }
}

typedef struct {
    const Column *a;
    const Column *b;
    size_t rows;
} ColumnPair;

/* Fails, with no error, at a difference. */
static bool compare_part(void *context, size_t part, Error *error) {
    (void)error;
    const ColumnPair *pair = context;
    size_t end = pair->rows - part * PART_ROWS < PART_ROWS ? pair->rows : (part + 1) * PART_ROWS;
    for (size_t first = part * PART_ROWS; first < end; first += COMPARED_ROWS) {
        size_t count = end - first < COMPARED_ROWS ? end - first : COMPARED_ROWS;
        Text left[COMPARED_ROWS], right[COMPARED_ROWS];
        gather_texts(pair->a, first, count, left);
        gather_texts(pair->b, first, count, right);
        for (size_t i = 0; i < count; i++)
            if (left[i].length != right[i].length ||
                (left[i].bytes != right[i].bytes && !text_equal(left[i], right[i])))
                return false;
    }
    return true;
}

static bool texts_are_same(const Column *a, const Column *b, size_t rows) {
    if (a->type != TYPE_TEXT || b->type != TYPE_TEXT)
        return false;
    if (a->texts == b->texts && a->selection == b->selection && a->nulls == b->nulls)
        return true;
    Error unused;
    return parallel_run((rows + PART_ROWS - 1) / PART_ROWS, compare_part, &(ColumnPair){a, b, rows}, &unused);
}

static bool holds_depths(const Column *column, const Hierarchy *hierarchy) {
    if (column->type != TYPE_INTEGER || hierarchy->dating)
        return false;
    for (size_t row = 0; row < hierarchy->nodes.row_count; row++) {
        uint32_t slot = column_slot(column, row);
        if (slot_is_null(column, slot) || column->integers[slot] != hierarchy->depths[row])
            return false;
    }
    return true;
}

/* An earlier id, parent or label column that is stored and has the same text as `column`; else NO_COLUMN. */
static size_t find_original(const StoredTable *nodes, size_t column) {
    const Table *shape = &nodes->shape;
    for (size_t i = 0; i < column; i++) {
        ColumnRole role = nodes->roles[i];
        bool is_candidate = role == HOLDS_NODE_ID || role == HOLDS_PARENT_ID || role == HOLDS_LABEL;
        if (is_candidate && !nodes->sources[i] &&
            texts_are_same(&shape->columns[column], &shape->columns[i], shape->row_count))
            return i;
    }
    return NO_COLUMN;
}

static const char *constant_source(Arena *arena, Text text, Error *error) {
    Buffer sql = buffer_make(arena);
    buffer_add_byte(&sql, '(');
    sql_add_literal(&sql, text);
    buffer_add_string(&sql, "::text)");
    const char *source = buffer_string(&sql);
    return buffer_check(&sql, error) ? source : NULL;
}

/* Each stored field costs PostgreSQL about as much as any other, however small it is. So a column is not
 * stored if it follows from another: the input's own id, parent and name usually repeat ours, and the levels
 * the depth. */
bool node_columns_lay_out(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error) {
    static const char *const LATER = ""; /* the source of a column whose original has no place yet */
    StoredTable *nodes = &tree->nodes;
    size_t count = nodes->shape.column_count;
    const char **sources = nodes->sources = NEW(request->arena, const char *, count, error);
    size_t *originals = NEW(request->arena, size_t, count, error);
    if (!sources || !originals)
        return false;
    for (size_t i = 0; i < count; i++) {
        const Column *column = &nodes->shape.columns[i];
        ColumnRole role = nodes->roles[i];
        if (!task_check(request->task, error))
            return false;
        if (role == HOLDS_NODE_ID || role == HOLDS_PARENT_ID || (role == HOLDS_ROOT_ID && tree->tops != 1))
            continue;
        if (role == HOLDS_ROOT_ID) {
            sources[i] = constant_source(request->arena, column_value(column, 0).text, error);
            if (!sources[i])
                return false;
        } else if (holds_depths(column, request->hierarchy)) {
            sources[i] = "depth::bigint";
        } else {
            originals[i] =
                role == HOLDS_IS_LEAF ? stored_column(nodes, HOLDS_CHILD_COUNT) : find_original(nodes, i);
            sources[i] = originals[i] == NO_COLUMN ? NULL : LATER;
        }
    }
    if (!table_plan_lay_out(plan, request->arena, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (sources[i] == LATER)
            sources[i] = arena_format(request->arena, error, "%s%s", sources[originals[i]],
                                      nodes->roles[i] == HOLDS_IS_LEAF ? " = 0" : "");
        if (!sources[i])
            return false;
    }
    return true;
}
