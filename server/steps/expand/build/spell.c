/* Gives each row the text of its id and of its parent, by which they are matched. An id of several columns is
 * spelled part by part, and the parts are then joined. */
#include "shapes/ids.h"
#include "steps/expand/build/stages.h"
#include "table/path_text.h"
#include "table/stack.h"

/* A column of the id, and the parent's that refers to it. */
typedef struct {
    const Column *ids;
    const Column *parents;
    Column *spelled_ids;
    Column *spelled_parents;
} IdPart;

static bool mark_root_values(Build *build, const Column *parents, Error *error) {
    const Dictionary *markers = &build->settings->root_values;
    size_t rows = build->input->row_count;
    if (!markers->count)
        return true;
    uint32_t *found = build->row_parents;
    if (!dictionary_find_column(markers, build->task, parents, rows, found, error))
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
static bool respell_equal_numbers(Build *build, IdPart part, Error *error) {
    size_t rows = build->input->row_count;
    StackPart parts[] = {{part.ids, rows}, {part.parents, rows}};
    if (!differ_in_scale(parts))
        return true;
    Column *ids = part.spelled_ids, *parents = part.spelled_parents;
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

static bool spell_part(Build *build, IdPart part, Error *error) {
    size_t rows = build->input->row_count;
    if (!column_spell(build->arena, part.ids, rows, part.spelled_ids, error) ||
        !task_check(build->task, error) ||
        !column_spell(build->arena, part.parents, rows, part.spelled_parents, error))
        return false;
    /* A column that the id and the parent share, such as a company, says nothing of who is a root. */
    bool is_shared = part.ids == part.parents;
    if ((!is_shared && !mark_root_values(build, part.spelled_parents, error)) ||
        !respell_equal_numbers(build, part, error))
        return false;
    if (is_shared || !may_have_float_parents(part.ids, part.parents) ||
        !ids_are_whole(part.spelled_ids, rows))
        return true;
    if (!drop_zero_fractions(build->task, build->arena, part.spelled_parents, rows, error))
        return false;
    /* Once more, since a root value may be listed as 0 or as 0.0. */
    return mark_root_values(build, part.spelled_parents, error);
}

bool build_spell_ids(Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    const Column *columns = build->input->columns;
    Problems *spelled = build->problems;
    size_t count = settings->id_parts.count, rows = build->input->row_count;
    if (count <= 1) {
        IdPart whole = {&columns[settings->roles.id], &columns[settings->roles.parent], &spelled->ids,
                        &spelled->parents};
        return spell_part(build, whole, error);
    }
    Column *ids = NEW(build->scratch, Column, 2 * count, error);
    if (!ids)
        return false;
    Column *parents = ids + count;
    for (size_t i = 0; i < count; i++) {
        IdPart part = {&columns[settings->id_parts.items[i].column],
                       &columns[settings->parent_parts.items[i].column], &ids[i], &parents[i]};
        if (!spell_part(build, part, error))
            return false;
    }
    return path_join_parts(build->task, build->arena, &(Table){ids, count, rows}, &spelled->ids, error) &&
           path_join_parts(build->task, build->arena, &(Table){parents, count, rows}, &spelled->parents,
                           error) &&
           mark_root_values(build, &spelled->parents, error);
}
