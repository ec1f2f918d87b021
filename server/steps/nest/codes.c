/* A column of codes that nest. shapes/code_tree.c finds each code's parent. Here the rows are handed to the
 * tree, each after those of its ancestors that have not had their turn yet. */
#include "graph/graph.h"
#include "shapes/code_tree.h"
#include "steps/nest/nest.h"
#include "table/order.h"

static Text *read_codes(const Nest *nest, Error *error) {
    StepRun *run = nest->run;
    size_t rows = nest->input->row_count;
    Column spelled;
    Text *codes = NEW(run->scratch, Text, rows, error);
    if (!codes || !column_spell(run->scratch, nest_column(nest, 0), rows, &spelled, error))
        return NULL;
    for (size_t row = 0; row < rows; row++) {
        if (!task_tick(run->task, row, error))
            return NULL;
        if (!column_is_null(&spelled, row) && !nest_skips(nest, row))
            codes[row] = text_trim_any(spelled.texts[row]);
    }
    return codes;
}

static uint32_t *sort_codes(StepRun *run, const CodeTree *tree, Error *error) {
    Column keys = {.type = TYPE_TEXT, .texts = NEW(run->scratch, Text, tree->count, error)};
    Buffer key = buffer_make(run->scratch);
    if (!keys.texts)
        return NULL;
    for (size_t row = 0; row < tree->count; row++) {
        key.length = 0;
        code_write_sort_key(&key, tree->codes[row]);
        keys.texts[row] = buffer_text(&key);
        if (!buffer_check(&key, error) || !arena_keep(run->scratch, &keys.texts[row], error) ||
            !task_tick(run->task, row, error))
            return NULL;
    }
    return order_table(run->task, run->scratch, &(SortKey){&keys}, 1, tree->count, error);
}

/* `trail` has room for every row. */
static bool place_row(Nest *nest, const CodeTree *tree, uint32_t row, uint32_t *trail, Error *error) {
    size_t length = 0;
    for (; row != NO_ROW && nest->row_entries[row] == NO_ROW; row = tree->parents[row])
        trail[length++] = row;
    uint32_t entry = row == NO_ROW ? NO_ROW : nest->row_entries[row];
    while (length--) {
        if (!tree_descend(nest, &entry, tree->codes[trail[length]], 0, trail[length], error))
            return false;
        tree_end_row(nest, trail[length], entry);
    }
    return true;
}

bool nest_read_codes(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    CodeRule rule = {option_choice(run->spec, "code_style", CODE_STYLES),
                     (size_t)option_count(run->spec, "code_step", 1)};
    CodeTree tree = {rule, read_codes(nest, error), nest->input->row_count};
    uint32_t *trail = tree.codes ? NEW(run->scratch, uint32_t, tree.count, error) : NULL, *order = NULL;
    if (!trail || !code_tree_build(&tree, run->task, run->scratch, error))
        return false;
    if (option_flag(run->spec, "sort_codes", false) && !(order = sort_codes(run, &tree, error)))
        return false;
    for (uint32_t turn = 0; turn < tree.count; turn++) {
        uint32_t row = order ? order[turn] : turn;
        if (!task_tick(run->task, turn, error) ||
            (tree.codes[row].length && !place_row(nest, &tree, row, trail, error)))
            return false;
    }
    return true;
}
