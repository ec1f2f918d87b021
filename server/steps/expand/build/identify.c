/* Gives each id a node number, and in a list of edges adds a row for each id that is only a parent. */
#include "base/limits.h"
#include "shapes/ids.h"
#include "steps/core/stack.h"
#include "steps/expand/build/stages.h"
#include "table/keys.h"

static bool mark_root_values(Draft *draft, size_t rows, Error *error) {
    Step *step = draft->step;
    Dictionary markers;
    if (!read_root_values(step, step->scratch, &markers, error))
        return false;
    if (!markers.count)
        return true;
    uint32_t *found = draft->row_parents;
    if (!dictionary_find_column(&markers, step->task, &draft->problems->parents, rows, found, error))
        return false;
    for (size_t row = 0; row < rows; row++)
        draft->is_root_row[row] |= found[row] != NO_ROW;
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
static bool respell_equal_numbers(Draft *draft, size_t rows, Error *error) {
    Step *step = draft->step;
    const Column *columns = step->inputs[0].table->columns;
    const Roles *roles = &draft->expansion->options.roles;
    StackPart parts[] = {{&columns[roles->id], rows}, {&columns[roles->parent], rows}};
    if (!differ_in_scale(parts))
        return true;
    Column *ids = &draft->problems->ids, *parents = &draft->problems->parents;
    Column numbers = {.type = TYPE_DECIMAL};
    Groups groups;
    Text *texts = NEW(step->arena, Text, 2 * rows, error);
    if (!texts || !stack_columns(step->task, step->scratch, parts, 2, &numbers, error) ||
        !keys_group(step->task, step->scratch, &numbers, 1, 2 * rows, &groups, error))
        return false;
    for (size_t row = 0; row < 2 * rows; row++) {
        size_t first = groups.first_rows[groups.numbers[row]];
        if (!column_is_null(&numbers, row))
            texts[row] = first < rows ? ids->texts[first] : parents->texts[first - rows];
    }
    ids->texts = texts;
    parents->texts = texts + rows;
    return task_check(step->task, error);
}

/* A value of `root_values` may be written either way: 0 or 0.0. */
static bool respell_float_parents(Draft *draft, size_t rows, Error *error) {
    Step *step = draft->step;
    Problems *problems = draft->problems;
    const Column *columns = step->inputs[0].table->columns;
    const Roles *roles = &draft->expansion->options.roles;
    const Column *parents = &columns[roles->parent];
    return parents->type == TYPE_INTEGER ||
           (is_declared_number(&columns[roles->id]) && is_declared_number(parents)) ||
           (drop_zero_fractions(step->task, step->arena, &problems->ids, rows, &problems->parents, rows,
                                error) &&
            mark_root_values(draft, rows, error));
}

static bool number_parents(Draft *draft, size_t rows, Error *error) {
    Task *task = draft->step->task;
    Column named = draft->problems->parents;
    /* A row with no id is skipped, so it names no parent either. */
    for (size_t row = 0; row < rows; row++)
        draft->is_root_row[row] |= column_is_null(&named, row) || draft->row_nodes[row] == NO_NODE;
    named.nulls = draft->is_root_row;
    if (draft->expansion->options.roles.is_edge_list)
        return dictionary_add_column(&draft->ids, task, &named, rows, draft->row_parents, error);
    return dictionary_find_column(&draft->ids, task, &named, rows, draft->row_parents, error);
}

static bool check_id_lengths(const Draft *draft, Error *error) {
    uint32_t node = 0;
    while (node < draft->node_count && draft->ids.texts[node].length <= MAX_ID_BYTES)
        node++;
    if (node == draft->node_count)
        return true;
    bool is_listed = node < draft->listed_count;
    size_t row = 0;
    while ((is_listed ? draft->row_nodes : draft->row_parents)[row] != node)
        row++;
    Text id = draft->ids.texts[node];
    error_set(error, ERROR_ID_LIMIT, "an id has %zu bytes, past the limit of %d: \"%.*s\"", id.length,
              MAX_ID_BYTES, TEXT_ARG(id));
    error_hint(error, "Use a column of codes as the id, and this one as the \"label\".");
    table_locate(draft->step->task, &draft->expansion->rows, row,
                 is_listed ? draft->problems->ids.name : draft->problems->parents.name, error);
    return false;
}

static bool implied_ids_fit(const Draft *draft, Type type) {
    for (uint32_t node = draft->listed_count; type != TYPE_TEXT && node < draft->node_count; node++) {
        char scratch[VALUE_TEXT_SIZE];
        Value value;
        Text id = draft->ids.texts[node];
        if (!value_parse(id, type, &value) || !text_equal(value_format(value, scratch), id))
            return false;
    }
    return true;
}

/* The child column with the implied ids after its own. It turns to text if one of them is not of its type. */
static bool extend_ids(const Draft *draft, const Column *listed, size_t listed_rows, Column *out,
                       Error *error) {
    Arena *arena = draft->step->arena;
    size_t rows = draft->expansion->rows.row_count;
    if (!implied_ids_fit(draft, listed->type))
        listed = &draft->problems->ids;
    Text *spellings = listed->spellings ? NEW(arena, Text, rows, error) : NULL;
    *out = *listed;
    if ((listed->spellings && !spellings) || !column_allocate(arena, out, rows, error))
        return false;
    out->spellings = spellings;
    for (size_t row = 0; row < rows; row++) {
        uint32_t node = draft->row_nodes[row];
        Value value = {.type = TYPE_TEXT, .text = node == NO_NODE ? TEXT("") : draft->ids.texts[node]};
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

static bool extend_row_arrays(Draft *draft, size_t listed_rows, size_t rows, Error *error) {
    Arena *scratch = draft->step->scratch;
    if (!(draft->row_nodes = arena_resize(scratch, draft->row_nodes, rows, sizeof(uint32_t), error)) ||
        !(draft->row_parents = arena_resize(scratch, draft->row_parents, rows, sizeof(uint32_t), error)) ||
        !(draft->is_root_row = arena_resize(scratch, draft->is_root_row, rows, sizeof(bool), error)))
        return false;
    for (size_t row = listed_rows; row < rows; row++) {
        draft->row_nodes[row] = draft->listed_count + (uint32_t)(row - listed_rows);
        draft->row_parents[row] = NO_NODE;
        draft->is_root_row[row] = true;
    }
    return true;
}

static bool add_implied_rows(Draft *draft, Error *error) {
    Step *step = draft->step;
    const Table *input = step->inputs[0].table;
    Table *extended = &draft->expansion->rows;
    size_t id = draft->expansion->options.roles.id;
    size_t rows = input->row_count + (draft->node_count - draft->listed_count);
    uint32_t *selection = new_unset(step->arena, rows, error);
    if (!selection)
        return false;
    for (size_t row = 0; row < input->row_count; row++)
        selection[row] = (uint32_t)row;
    return table_select(step->arena, input, selection, rows, extended, error) &&
           extend_row_arrays(draft, input->row_count, rows, error) &&
           extend_ids(draft, &input->columns[id], input->row_count, &extended->columns[id], error);
}

bool draft_identify(Draft *draft, Error *error) {
    Step *step = draft->step;
    const Table *input = step->inputs[0].table;
    const Roles *roles = &draft->expansion->options.roles;
    Problems *problems = draft->problems;
    size_t rows = input->row_count;
    draft->row_nodes = NEW(step->scratch, uint32_t, rows, error);
    draft->row_parents = NEW(step->scratch, uint32_t, rows, error);
    draft->is_root_row = NEW(step->scratch, bool, rows, error);
    if (!draft->row_nodes || !draft->row_parents || !draft->is_root_row ||
        !column_spell(step->arena, &input->columns[roles->id], rows, &problems->ids, error) ||
        !task_check(step->task, error) ||
        !column_spell(step->arena, &input->columns[roles->parent], rows, &problems->parents, error) ||
        !mark_root_values(draft, rows, error) || !respell_equal_numbers(draft, rows, error) ||
        !respell_float_parents(draft, rows, error) ||
        !dictionary_start(&draft->ids, step->scratch, rows, error) ||
        !dictionary_add_column(&draft->ids, step->task, &problems->ids, rows, draft->row_nodes, error))
        return false;
    draft->listed_count = (uint32_t)draft->ids.count;
    if (!number_parents(draft, rows, error))
        return false;
    draft->node_count = (uint32_t)draft->ids.count;
    return check_id_lengths(draft, error) &&
           (draft->node_count == draft->listed_count || add_implied_rows(draft, error));
}
