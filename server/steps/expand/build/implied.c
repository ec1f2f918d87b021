/* In a list of edges, each id that is only a parent gets an implied row, so that every node has a row for
 * expressions to read. It holds just the id, and the `by` columns. */
#include "steps/expand/build/stages.h"
#include "table/stack.h"

static bool implied_ids_fit(const Build *build, Type type) {
    for (uint32_t node = build->listed_count; type != TYPE_TEXT && node < build->node_count; node++) {
        char scratch[VALUE_TEXT_SIZE];
        Value value;
        Text id = build->ids.texts[node];
        if (!value_parse(id, type, &value) || !text_equal(value_format(value, scratch), id))
            return false;
    }
    return true;
}

/* The child column with the implied ids after its own. It turns to text if one of them is not of its type. */
static bool extend_ids(const Build *build, const Column *listed, size_t listed_rows, Column *out,
                       Error *error) {
    Arena *arena = build->arena;
    size_t rows = build->expansion->rows.row_count;
    IdTyping typing = build->settings->id_typing;
    if (typing == IDS_BECOME_TEXT || (typing == IDS_AS_THEY_FIT && !implied_ids_fit(build, listed->type)))
        listed = &build->problems->ids;
    Text *spellings = listed->spellings ? NEW(arena, Text, rows, error) : NULL;
    *out = *listed;
    if ((listed->spellings && !spellings) || !column_allocate(arena, out, rows, error))
        return false;
    out->spellings = spellings;
    for (size_t row = 0; row < rows; row++) {
        uint32_t node = build->row_nodes[row];
        Value value = {.type = TYPE_TEXT, .text = node == NO_NODE ? TEXT("") : build->ids.texts[node]};
        if (spellings)
            spellings[row] = value.text;
        if (row < listed_rows)
            value = column_value(listed, row);
        else if (out->type != TYPE_TEXT)
            value.is_null = !value_parse(value.text, out->type, &value);
        column_set(out, row, value);
    }
    return true;
}

static bool extend_row_arrays(Build *build, size_t listed_rows, size_t rows, Error *error) {
    Arena *scratch = build->scratch;
    if (!(build->row_nodes = arena_resize(scratch, build->row_nodes, rows, sizeof(uint32_t), error)) ||
        !(build->row_parents = arena_resize(scratch, build->row_parents, rows, sizeof(uint32_t), error)) ||
        !(build->is_root_row = arena_resize(scratch, build->is_root_row, rows, sizeof(bool), error)))
        return false;
    for (size_t row = listed_rows; row < rows; row++) {
        build->row_nodes[row] = build->listed_count + (uint32_t)(row - listed_rows);
        build->row_parents[row] = NO_NODE;
        build->is_root_row[row] = true;
    }
    return true;
}

/* For each row, itself; for an implied one, the first that names it as a parent. */
static uint32_t *find_naming_rows(const Build *build, Error *error) {
    size_t listed_rows = build->input->row_count;
    uint32_t *rows = NEW(build->arena, uint32_t, build->expansion->rows.row_count, error);
    for (uint32_t row = (uint32_t)listed_rows; rows && row-- > 0;) {
        uint32_t parent = build->row_parents[row];
        rows[row] = row;
        if (parent != NO_NODE && parent >= build->listed_count)
            rows[listed_rows + parent - build->listed_count] = row;
    }
    return rows;
}

static bool extend_partitions(const Build *build, const uint32_t *naming_rows, Error *error) {
    Expansion *expansion = build->expansion;
    const InputColumns *by = &build->settings->by;
    size_t rows = expansion->rows.row_count;
    uint32_t *partitions = NEW(build->arena, uint32_t, rows, error);
    if (!partitions)
        return false;
    for (size_t row = 0; row < rows; row++)
        partitions[row] = expansion->partitions.of_rows[naming_rows[row]];
    expansion->partitions.of_rows = partitions;
    for (size_t i = 0; i < by->count; i++) {
        size_t column = by->items[i].column;
        if (!column_select(build->arena, &build->input->columns[column], naming_rows, rows,
                           &expansion->rows.columns[column], error))
            return false;
    }
    return true;
}

/* Each column of the id, with the implied rows' values from the parent's, in a type that holds both. */
static bool extend_id_parts(const Build *build, const uint32_t *naming_rows, Error *error) {
    const ExpandSettings *settings = build->settings;
    const Table *input = build->input;
    size_t implied = build->node_count - build->listed_count;
    for (size_t i = 0; i < settings->id_parts.count; i++) {
        size_t id = settings->id_parts.items[i].column;
        Column parents, *out = &build->expansion->rows.columns[id];
        if (!column_select(build->scratch, &input->columns[settings->parent_parts.items[i].column],
                           naming_rows + input->row_count, implied, &parents, error))
            return false;
        StackPart parts[] = {{&input->columns[id], input->row_count}, {&parents, implied}};
        out->type = stack_schema(parts, COUNT_OF(parts)).type;
        if (!stack_columns(build->task, build->arena, parts, COUNT_OF(parts), out, error))
            return false;
    }
    return true;
}

bool build_add_implied_rows(Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    const Table *input = build->input;
    Table *extended = &build->expansion->rows;
    size_t id = settings->roles.id, rows = input->row_count + (build->node_count - build->listed_count);
    bool has_parts = settings->id_parts.count > 1;
    bool is_retyped = settings->id_typing == IDS_BECOME_TEXT || (has_parts && settings->roles.is_edge_list);
    build->expansion->listed_row_count = input->row_count;
    if (rows == input->row_count && !is_retyped)
        return true;
    uint32_t *selection = new_unset(build->arena, rows, error);
    if (!selection)
        return false;
    for (size_t row = 0; row < input->row_count; row++)
        selection[row] = (uint32_t)row;
    if (!table_select(build->arena, input, selection, rows, extended, error) ||
        !extend_row_arrays(build, input->row_count, rows, error))
        return false;
    const uint32_t *naming_rows = NULL;
    if ((has_parts || settings->by.count) && !(naming_rows = find_naming_rows(build, error)))
        return false;
    if (settings->by.count && !extend_partitions(build, naming_rows, error))
        return false;
    return has_parts
               ? extend_id_parts(build, naming_rows, error)
               : extend_ids(build, &input->columns[id], input->row_count, &extended->columns[id], error);
}
