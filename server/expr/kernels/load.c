/* Kernels that bring a column's values into a batch, and that change their type. */
#include "expr/kernels/batch.h"

static const uint32_t *find_slots(Evaluation *evaluation, const Node *node, Batch batch) {
    const Frame *frame = evaluation->frame;
    const uint32_t *rows = frame->rows[node->use.side];
    const uint32_t *selection = node_column(evaluation->expr, node)->selection;
    size_t first = batch.first + (rows ? 0 : frame->first);
    if (!rows) { /* consecutive rows read the selection as if it were the list of rows */
        rows = selection;
        selection = NULL;
    }
    if (rows && !selection && !batch.offsets)
        return rows + first;
    uint32_t *slots = take_room(evaluation, batch.count, sizeof *slots);
    if (!slots)
        return NULL;
    for (size_t i = 0; i < batch.count; i++) {
        size_t position = first + (batch.offsets ? batch.offsets[i] : i);
        uint32_t row = rows ? rows[position] : (uint32_t)position;
        slots[i] = selection && row != NO_ROW ? selection[row] : row;
    }
    return slots;
}

/* Inlined for each size, so that the copy is a move or two. */
static inline void gather(char *restrict into, const char *from, const uint32_t *slots, size_t count,
                          size_t size) {
    for (size_t i = 0; i < count; i++)
        if (slots[i] != NO_ROW)
            memcpy(into + i * size, from + (size_t)slots[i] * size, size);
}

bool evaluate_column(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    const Column *column = node_column(evaluation->expr, node);
    if (!batch.offsets && !column->selection && !evaluation->frame->rows[node->use.side]) {
        size_t first = evaluation->frame->first + batch.first;
        out->values = (char *)column->values + first * type_size(column->type);
        out->nulls = column->nulls ? column->nulls + first : NULL;
        return true;
    }
    const uint32_t *slots = find_slots(evaluation, node, batch);
    if (!slots)
        return false;
    if (column->type == TYPE_TEXT)
        gather(out->values, column->values, slots, batch.count, sizeof(Text));
    else if (column->type == TYPE_DECIMAL)
        gather(out->values, column->values, slots, batch.count, sizeof(Decimal));
    else
        gather(out->values, column->values, slots, batch.count, sizeof(int64_t));
    const Column source = {.nulls = column->nulls};
    bool *restrict nulls = out->nulls;
    for (size_t i = 0; i < batch.count; i++)
        nulls[i] = slot_is_null(&source, slots[i]);
    if (!memchr(nulls, true, batch.count))
        out->nulls = NULL;
    return true;
}

bool evaluate_spelling(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Column column = *node_column(evaluation->expr, node);
    column.selection = find_slots(evaluation, node, batch);
    if (!column.selection)
        return false;
    char scratch[VALUE_TEXT_SIZE];
    for (size_t i = 0; i < batch.count; i++) {
        out->nulls[i] = column_is_null(&column, i);
        out->texts[i] = TEXT("");
        if (!append_text(evaluation, &out->texts[i], column_spelling(&column, i, scratch)))
            return false;
    }
    return true;
}

static bool cast_value(Evaluation *evaluation, Value value, Type type, Value *out) {
    if (type != TYPE_TEXT || value.is_null)
        return value_cast(value, type, out, evaluation->error) &&
               (value.type != TYPE_TEXT || spend(evaluation, value.is_null ? 0 : value.text.length));
    char scratch[VALUE_TEXT_SIZE];
    *out = (Value){.type = TYPE_TEXT};
    return append_text(evaluation, &out->text, value_format(value, scratch));
}

static bool check_cell(Evaluation *evaluation, Value cell) {
    if (cell.is_null || !text_reads_two_ways(cell.text))
        return true;
    error_set(evaluation->error, ERROR_INVALID_VALUE, "\"%.*s\" can be read in more than one way",
              TEXT_ARG(cell.text));
    error_hint(evaluation->error,
               "Give the read step \"decimal_mark\" or \"date_order\" and use the column as it is, "
               "or say what the marks mean, as in replace(x, '.', '').");
    return false;
}

bool evaluate_cast(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Type from = node->operands[0]->type;
    Vector source;
    if (!evaluate(evaluation, node->operands[0], batch, &source))
        return false;
    if (from == TYPE_INTEGER && node->type == TYPE_DECIMAL) { /* whenever the two meet, so worth a loop */
        for (size_t i = 0; i < batch.count; i++) {
            out->nulls[i] = vector_is_null(&source, i);
            out->decimals[i] = decimal_from_integer(source.integers[i & source.mask]);
        }
        return true;
    }
    for (size_t i = 0; i < batch.count; i++) {
        Value value = vector_value(&source, from, i);
        if ((node->checks_cells && !check_cell(evaluation, value)) ||
            !cast_value(evaluation, value, node->type, &value))
            return blame_row(evaluation, node, batch, i);
        vector_set(out, node->type, i, value);
    }
    return true;
}
