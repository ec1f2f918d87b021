/* Runs an expression over a frame of rows, batch by batch. Intermediate values live in one block, the
 * room, which is used as a stack and emptied after each batch. When a batch runs out of room it is run
 * again, with a larger block or fewer rows. So working memory stays bounded however many rows there are,
 * and no kernel allocates. */
#include "base/limits.h"
#include "expr/kernels/batch.h"
#include "table/cast.h"

enum {
    FULL_BATCH = 512,
    FIRST_ROOM = 96 * 1024,       /* on the C stack, so that most calls allocate nothing */
    AMPLE_ROOM = 4 * 1024 * 1024, /* past this, batches shrink before the room grows */
};

static Kernel *const KERNELS[NODE_KIND_COUNT] = {
    [NODE_COLUMN] = evaluate_column,
    [NODE_SPELLING] = evaluate_spelling,
    [NODE_CAST] = evaluate_cast,
    [NODE_CALL] = evaluate_call,
    [NODE_COMPARE] = evaluate_comparison,
    [NODE_NOT_DISTINCT] = evaluate_not_distinct,
    [NODE_IN] = evaluate_in,
    [NODE_IS_NULL] = evaluate_is_null,
    [NODE_NOT] = evaluate_not,
    [NODE_AND] = evaluate_junction,
    [NODE_OR] = evaluate_junction,
    [NODE_CASE] = evaluate_case,
    [NODE_COALESCE] = evaluate_coalesce,
};

bool evaluate(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    if (node->kind == NODE_CONSTANT) {
        Value *value = (Value *)&node->value;
        *out = (Vector){.values = &value->decimal, .nulls = value->is_null ? &value->is_null : NULL};
        return true;
    }
    *out = (Vector){.mask = SIZE_MAX};
    out->values = take_room(evaluation, batch.count, type_size(node->type));
    out->nulls = take_room(evaluation, batch.count, sizeof(bool));
    size_t mark = evaluation->room_used;
    if (!out->values || !out->nulls || !spend(evaluation, batch.count) ||
        !KERNELS[node->kind](evaluation, node, batch, out))
        return false;
    if (node->type != TYPE_TEXT) /* only text can point into what its operands made */
        evaluation->room_used = mark;
    return true;
}

bool evaluate_pair(Evaluation *evaluation, const Node *node, Batch batch, Vector pair[2], Vector *out) {
    if (!evaluate(evaluation, node->operands[0], batch, &pair[0]) ||
        !evaluate(evaluation, node->operands[1], batch, &pair[1]))
        return false;
    if (!pair[0].nulls && !pair[1].nulls) {
        out->nulls = NULL;
        return true;
    }
    unsigned char *restrict nulls = memset(out->nulls, 0, batch.count);
    for (size_t side = 0; side < 2; side++) {
        const unsigned char *own = (const unsigned char *)pair[side].nulls;
        if (own && !pair[side].mask)
            memset(nulls, true, batch.count);
        else if (own)
            for (size_t i = 0; i < batch.count; i++)
                nulls[i] |= own[i];
    }
    return true;
}

bool append_text(Evaluation *evaluation, Text *text, Text piece) {
    if (text->length + piece.length > MAX_CELL_BYTES)
        return FAIL(evaluation->error, ERROR_CELL_LIMIT, "the text would be longer than %d bytes",
                    MAX_CELL_BYTES);
    if (piece.length > evaluation->room_size - evaluation->room_used) {
        evaluation->is_out_of_room = true;
        return false;
    }
    char *end = evaluation->room + evaluation->room_used;
    if (piece.length)
        memcpy(end, piece.bytes, piece.length);
    *text = (Text){end - text->length, text->length + piece.length};
    evaluation->room_used += piece.length;
    return spend(evaluation, piece.length + 1);
}

/* The column that a failed operation read, if it read only one. */
static const Node *sole_column(const Node *node) {
    if (node->kind == NODE_COLUMN || node->kind == NODE_SPELLING)
        return node;
    const Node *variable = NULL;
    for (size_t i = 0; i < node->operand_count; i++) {
        if (node->operands[i]->sides && variable)
            return NULL;
        if (node->operands[i]->sides)
            variable = node->operands[i];
    }
    return variable ? sole_column(variable) : NULL;
}

static bool locate_on_side(Evaluation *evaluation, size_t side, size_t position, const char *column) {
    const Frame *frame = evaluation->frame;
    const Table *table = evaluation->expr->scope.sides[side].table;
    size_t row = frame->rows[side] ? frame->rows[side][position] : frame->first + position;
    if (row >= table->row_count || !table_origin(table, row))
        return false;
    table_locate(evaluation->task, table, row, column, evaluation->error);
    return true;
}

bool expr_fault_is_about_value(ErrorCode code) {
    return code == ERROR_INVALID_VALUE || code == ERROR_OVERFLOW || code == ERROR_DIVISION_BY_ZERO ||
           code == ERROR_CELL_LIMIT || code == ERROR_REGEX_LIMIT;
}

bool blame_row(Evaluation *evaluation, const Node *node, Batch batch, size_t i) {
    const Expr *expr = evaluation->expr;
    if (evaluation->is_out_of_room || !expr_fault_is_about_value(evaluation->error->code))
        return false;
    error_quote_source(evaluation->error, expr->source, node->source);
    if (!evaluation->frame)
        return false;
    size_t position = batch.first + (batch.offsets ? batch.offsets[i] : i);
    const Node *column = sole_column(node);
    if (column && locate_on_side(evaluation, column->use.side, position, node_column(expr, column)->name))
        return false;
    for (size_t side = 0; side < expr->scope.side_count; side++)
        if ((!expr->is_term || expr->root->sides >> side & 1) &&
            locate_on_side(evaluation, side, position, NULL))
            break;
    return false;
}

static bool make_room(Evaluation *evaluation, char **block, size_t *batch_size) {
    evaluation->is_out_of_room = false;
    if (evaluation->room_size >= AMPLE_ROOM && *batch_size > 1) {
        *batch_size = (*batch_size + 3) / 4;
        return true;
    }
    arena_release(&evaluation->arena, *block);
    evaluation->room_size *= evaluation->room_size < AMPLE_ROOM ? 4 : 2;
    *block = arena_resize(&evaluation->arena, NULL, evaluation->room_size, 1, evaluation->error);
    evaluation->room = *block;
    return *block != NULL;
}

typedef bool BatchFunction(Evaluation *evaluation, const Node *node, Batch batch, void *context);

static bool run_batches(Evaluation evaluation, const Node *node, size_t count, BatchFunction *function,
                        void *context) {
    _Alignas(8) char first_room[FIRST_ROOM];
    char *block = NULL;
    evaluation.room = first_room;
    evaluation.room_size = sizeof first_room;
    evaluation.arena = arena_make(&evaluation.task->budget);
    bool ok = true;
    for (size_t first = 0, size = FULL_BATCH; ok && first < count;) {
        size = size < count - first ? size : count - first;
        evaluation.room_used = 0;
        if (function(&evaluation, node, (Batch){.first = first, .count = size}, context))
            first += size;
        else
            ok = evaluation.is_out_of_room && make_room(&evaluation, &block, &size);
    }
    arena_free(&evaluation.arena);
    return ok;
}

static bool test_batch(Evaluation *evaluation, const Node *node, Batch batch, void *context) {
    return evaluate_condition(evaluation, node, batch, (bool *)context + batch.first);
}

bool expr_test(const Expr *expr, Task *task, const Frame *frame, bool *holds, Error *error) {
    Evaluation evaluation = {.expr = expr, .frame = frame, .task = task, .error = error};
    return run_batches(evaluation, expr->root, frame->count, test_batch, holds);
}

typedef struct {
    Arena *arena;
    Column *column;
    bool has_nulls;
} Destination;

static bool store_batch(Evaluation *evaluation, const Node *node, Batch batch, void *context) {
    Destination *destination = context;
    Vector vector;
    if (!spend(evaluation, batch.count) || !evaluate(evaluation, node, batch, &vector))
        return false;
    Text last = {0}, kept = TEXT(""); /* a run of one text, as a constant gives, shares one copy */
    for (size_t i = 0; i < batch.count; i++) {
        Value value = vector_value(&vector, node->type, i);
        if (node->type == TYPE_TEXT && !value.is_null) {
            if (value.text.bytes != last.bytes || value.text.length != last.length) {
                last = kept = value.text;
                if (!spend(evaluation, kept.length) ||
                    !arena_keep(destination->arena, &kept, evaluation->error))
                    return false;
            }
            value.text = kept;
        }
        destination->has_nulls |= value.is_null;
        column_set(destination->column, batch.first + i, value);
    }
    return true;
}

static bool share_column(const Expr *expr, Arena *arena, const Frame *frame, Column *out, Error *error) {
    ColumnUse use = expr->columns[0];
    *out = expr->scope.sides[use.side].table->columns[use.column];
    out->name = NULL;
    if (expr->is_term) {
        out->is_spelled = false;
        out->spellings = NULL;
    }
    if (frame->rows[use.side])
        return column_select(arena, out, frame->rows[use.side], frame->count, out, error);
    column_skip(out, frame->first);
    return true;
}

static bool inherit_ambiguity(const Expr *expr, Task *task, Arena *arena, const Frame *frame, Column *out,
                              Error *error) {
    const Node *source =
        out->ambiguity.level == AMBIGUITY_OF_VALUE ? NULL : node_ambiguous_source(expr, expr->root);
    if (!source)
        return true;
    const uint32_t *rows = frame->rows[source->use.side];
    Table places = {.row_count = frame->count, .origins = expr->scope.sides[source->use.side].table->origins};
    if (!rows)
        column_skip(&places.origins, frame->first);
    else if (!column_select(arena, &places.origins, rows, frame->count, &places.origins, error))
        return false;
    return column_inherit_ambiguity(task, arena, &places, out, node_column(expr, source), error);
}

bool expr_evaluate(const Expr *expr, Task *task, Arena *arena, const Frame *frame, Column *out,
                   Error *error) {
    if (expr_is_column(expr))
        return share_column(expr, arena, frame, out, error);
    *out = expr_schema(expr);
    Destination destination = {.arena = arena, .column = out};
    Evaluation evaluation = {.expr = expr, .frame = frame, .task = task, .error = error};
    if (!column_allocate(arena, out, frame->count, error) ||
        !run_batches(evaluation, expr->root, frame->count, store_batch, &destination))
        return false;
    if (!destination.has_nulls)
        out->nulls = NULL;
    return inherit_ambiguity(expr, task, arena, frame, out, error);
}

bool evaluate_once(const Expr *expr, const Node *node, Task *task, Arena *arena, Value *out, Error *error) {
    *out = (Value){.type = node->type};
    Column cell = {.type = node->type, .values = &out->decimal, .nulls = &out->is_null};
    Destination destination = {.arena = arena, .column = &cell};
    return run_batches((Evaluation){.expr = expr, .task = task, .error = error}, node, 1, store_batch,
                       &destination);
}
