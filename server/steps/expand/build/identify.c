/* Gives each id a node number. The ids of the rows come first. In a list of edges, the ids that are only
 * parents follow, and each of those gets an implied row that holds just its id, so that every node has a row
 * for expressions to read. */
#include "base/limits.h"
#include "shapes/ids.h"
#include "steps/expand/build/stages.h"
#include "table/keys.h"
#include "table/stack.h"

static bool mark_root_values(Build *build, size_t rows, Error *error) {
    const Dictionary *markers = &build->settings->root_values;
    if (!markers->count)
        return true;
    uint32_t *found = build->row_parents;
    if (!dictionary_find_column(markers, build->task, &build->problems->parents, rows, found, error))
        return false;
    for (size_t row = 0; row < rows; row++)
        build->is_root_row[row] |= found[row] != NO_ROW;
    return true;
}

static bool is_declared_number(const Column *column) {
    return !column->is_spelled && (column->type == TYPE_INTEGER || column->type == TYPE_DECIMAL);
}

/* Whether the ids and parents are declared numbers, of which two may be equal and yet print differently. */
static bool differ_in_scale(const StackPart parts[2]) {
    uint64_t scales = 0;
    for (size_t i = 0; i < 2; i++) {
        const Column *column = parts[i].column;
        if (column->is_blank)
            continue;
        if (!is_declared_number(column))
            return false;
        scales |= column->type == TYPE_INTEGER;
        for (size_t row = 0; column->type == TYPE_DECIMAL && row < parts[i].rows; row++)
            if (!column_is_null(column, row))
                scales |= UINT64_C(1) << column_value(column, row).decimal.scale;
    }
    return scales & (scales - 1);
}

/* Gives equal numbers one text: that of the first id that has the value, else of the first parent. */
static bool respell_equal_numbers(Build *build, size_t rows, Error *error) {
    const Column *columns = build->input->columns;
    const Roles *roles = &build->settings->roles;
    StackPart parts[] = {{&columns[roles->id], rows}, {&columns[roles->parent], rows}};
    if (!differ_in_scale(parts))
        return true;
    Column *ids = &build->problems->ids, *parents = &build->problems->parents;
    Column numbers = {.type = TYPE_DECIMAL};
    Groups groups;
    Text *texts = NEW(build->arena, Text, 2 * rows, error);
    if (!texts || !stack_columns(build->task, build->scratch, parts, 2, &numbers, error) ||
        !keys_group(build->task, build->scratch, &numbers, 1, 2 * rows, &groups, error))
        return false;
    for (size_t row = 0; row < 2 * rows; row++) {
        size_t first = groups.first_rows[groups.numbers[row]];
        if (!column_is_null(&numbers, row))
            texts[row] = first < rows ? ids->texts[first] : parents->texts[first - rows];
    }
    ids->texts = texts;
    parents->texts = texts + rows;
    return task_check(build->task, error);
}

/* Whether a parent may be a whole number with a needless fraction. Declared numbers go by value anyway. */
static bool may_have_float_parents(const Column *ids, const Column *parents) {
    return parents->type != TYPE_INTEGER && !(is_declared_number(ids) && is_declared_number(parents));
}

/* Gives each row the text of its id and of its parent, and finds the parents that `root_values` lists. */
static bool spell_ids(Build *build, size_t rows, Error *error) {
    const Column *ids = &build->input->columns[build->settings->roles.id];
    const Column *parents = &build->input->columns[build->settings->roles.parent];
    Problems *spelled = build->problems;
    if (!column_spell(build->arena, ids, rows, &spelled->ids, error) || !task_check(build->task, error) ||
        !column_spell(build->arena, parents, rows, &spelled->parents, error))
        return false;
    if (!mark_root_values(build, rows, error) || !respell_equal_numbers(build, rows, error))
        return false;
    if (!may_have_float_parents(ids, parents) || !ids_are_whole(&spelled->ids, rows))
        return true;
    if (!drop_zero_fractions(build->task, build->arena, &spelled->parents, rows, error))
        return false;
    /* Once more, since a root value may be listed as 0 or as 0.0. */
    return mark_root_values(build, rows, error);
}

static bool number_parents(Build *build, size_t rows, Error *error) {
    Task *task = build->task;
    Column named = build->problems->parents;
    /* A row with no id is skipped, so it names no parent either. */
    for (size_t row = 0; row < rows; row++)
        build->is_root_row[row] |= column_is_null(&named, row) || build->row_nodes[row] == NO_NODE;
    named.nulls = build->is_root_row;
    if (build->settings->roles.is_edge_list)
        return dictionary_add_column(&build->ids, task, &named, rows, build->row_parents, error);
    return dictionary_find_column(&build->ids, task, &named, rows, build->row_parents, error);
}

static bool check_id_lengths(const Build *build, Error *error) {
    uint32_t node = 0;
    while (node < build->node_count && build->ids.texts[node].length <= MAX_ID_BYTES)
        node++;
    if (node == build->node_count)
        return true;
    bool is_listed = node < build->listed_count;
    size_t row = 0;
    while ((is_listed ? build->row_nodes : build->row_parents)[row] != node)
        row++;
    Text id = build->ids.texts[node];
    error_set(error, ERROR_ID_LIMIT, "an id has %zu bytes, past the limit of %d: \"%.*s\"", id.length,
              MAX_ID_BYTES, TEXT_ARG(id));
    error_hint(error, "Use a column of codes as the id, and this one as the \"label\".");
    table_locate(build->task, &build->expansion->rows, row,
                 is_listed ? build->problems->ids.name : build->problems->parents.name, error);
    return false;
}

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
    if (!implied_ids_fit(build, listed->type))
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

static bool add_implied_rows(Build *build, Error *error) {
    const Table *input = build->input;
    Table *extended = &build->expansion->rows;
    size_t id = build->settings->roles.id;
    size_t rows = input->row_count + (build->node_count - build->listed_count);
    uint32_t *selection = new_unset(build->arena, rows, error);
    if (!selection)
        return false;
    for (size_t row = 0; row < input->row_count; row++)
        selection[row] = (uint32_t)row;
    return table_select(build->arena, input, selection, rows, extended, error) &&
           extend_row_arrays(build, input->row_count, rows, error) &&
           extend_ids(build, &input->columns[id], input->row_count, &extended->columns[id], error);
}

bool build_identify(Build *build, Error *error) {
    size_t rows = build->input->row_count;
    build->row_nodes = NEW(build->scratch, uint32_t, rows, error);
    build->row_parents = NEW(build->scratch, uint32_t, rows, error);
    build->is_root_row = NEW(build->scratch, bool, rows, error);
    if (!build->row_nodes || !build->row_parents || !build->is_root_row || !spell_ids(build, rows, error))
        return false;
    if (!dictionary_start(&build->ids, build->scratch, rows, error) ||
        !dictionary_add_column(&build->ids, build->task, &build->problems->ids, rows, build->row_nodes,
                               error))
        return false;
    build->listed_count = (uint32_t)build->ids.count;
    if (!number_parents(build, rows, error))
        return false;
    build->node_count = (uint32_t)build->ids.count;
    return check_id_lengths(build, error) &&
           (build->node_count == build->listed_count || add_implied_rows(build, error));
}
