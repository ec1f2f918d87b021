/* Kernels for three-valued logic, and for the nodes that decide which rows reach an operand. */
#include "expr/kernels/batch.h"

/* Some of a batch's rows: as a batch of their own, and where each is in the whole. */
typedef struct {
    Batch batch;
    RowOffset *places;
    RowOffset *offsets;
} Subset;

static bool subset_allocate(Evaluation *evaluation, Batch whole, Subset *subset) {
    subset->batch = whole;
    subset->places = take_room(evaluation, whole.count, sizeof(RowOffset));
    subset->offsets = whole.offsets ? take_room(evaluation, whole.count, sizeof(RowOffset)) : subset->places;
    return subset->places && subset->offsets;
}

/* Makes the batch of the first `count` places. */
static void subset_settle(Subset *subset, Batch whole, size_t count) {
    if (count == whole.count) {
        subset->batch = whole;
        return;
    }
    for (size_t i = 0; whole.offsets && i < count; i++)
        subset->offsets[i] = whole.offsets[subset->places[i]];
    subset->batch = (Batch){whole.first, count, subset->offsets};
}

static bool subset_of_all(Evaluation *evaluation, Batch whole, Subset *subset) {
    if (!subset_allocate(evaluation, whole, subset))
        return false;
    for (size_t i = 0; i < whole.count; i++)
        subset->places[i] = (RowOffset)i;
    return true;
}

static inline bool is_true(const Vector *vector, size_t i) {
    return !vector_is_null(vector, i) && vector->integers[i & vector->mask];
}

static bool keep_true_rows(Evaluation *evaluation, const Node *node, Batch whole, Subset *open) {
    if (node->kind == NODE_AND) {
        for (size_t i = 0; i < node->operand_count && open->batch.count; i++)
            if (!keep_true_rows(evaluation, node->operands[i], whole, open))
                return false;
        return true;
    }
    size_t mark = evaluation->room_used, kept = 0;
    Vector truth;
    if (!evaluate(evaluation, node, open->batch, &truth))
        return false;
    RowOffset *places = open->places;
    for (size_t i = 0, count = open->batch.count; i < count; i++) {
        places[kept] = places[i];
        kept += is_true(&truth, i);
    }
    subset_settle(open, whole, kept);
    evaluation->room_used = mark;
    return true;
}

bool evaluate_condition(Evaluation *evaluation, const Node *node, Batch batch, bool *holds) {
    Subset open;
    if (!subset_of_all(evaluation, batch, &open) || !keep_true_rows(evaluation, node, batch, &open))
        return false;
    memset(holds, false, batch.count);
    for (size_t i = 0; i < open.batch.count; i++)
        holds[open.places[i]] = true;
    return true;
}

bool evaluate_is_null(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Vector operand;
    if (!evaluate(evaluation, node->operands[0], batch, &operand))
        return false;
    for (size_t i = 0; i < batch.count; i++)
        out->integers[i] = vector_is_null(&operand, i);
    out->nulls = NULL;
    return true;
}

bool evaluate_not(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Vector operand;
    if (!evaluate(evaluation, node->operands[0], batch, &operand))
        return false;
    for (size_t i = 0; i < batch.count; i++) {
        out->integers[i] = !operand.integers[i & operand.mask];
        out->nulls[i] = vector_is_null(&operand, i);
    }
    return true;
}

/* A true decides an OR and a false an AND. A row that is never decided is null if any operand was. */
bool evaluate_junction(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    bool deciding = node->kind == NODE_OR;
    Subset open;
    if (!subset_of_all(evaluation, batch, &open))
        return false;
    memset(out->nulls, false, batch.count);
    for (size_t turn = 0; turn < node->operand_count && open.batch.count; turn++) {
        size_t mark = evaluation->room_used, kept = 0;
        Vector operand;
        if (!evaluate(evaluation, node->operands[turn], open.batch, &operand))
            return false;
        for (size_t i = 0; i < open.batch.count; i++) {
            RowOffset place = open.places[i];
            bool is_null = vector_is_null(&operand, i);
            bool decided = !is_null && ((operand.integers[i & operand.mask] != 0) == deciding);
            out->integers[place] = decided == deciding;
            out->nulls[place] = !decided && (out->nulls[place] || is_null);
            open.places[kept] = place;
            kept += !decided;
        }
        subset_settle(&open, batch, kept);
        evaluation->room_used = mark;
    }
    return true;
}

/* Evaluates a branch on its rows, and puts each value in its place in the whole. */
static bool fill_from(Evaluation *evaluation, const Node *branch, const Subset *rows, Vector *out) {
    Vector values;
    if (!rows->batch.count)
        return true;
    if (!evaluate(evaluation, branch, rows->batch, &values))
        return false;
    for (size_t i = 0; i < rows->batch.count; i++)
        vector_set(out, branch->type, rows->places[i], vector_value(&values, branch->type, i));
    return true;
}

bool evaluate_case(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Subset open, chosen;
    if (!subset_of_all(evaluation, batch, &open) || !subset_allocate(evaluation, batch, &chosen))
        return false;
    size_t last = node->operand_count - 1;
    for (size_t turn = 0; turn < last && open.batch.count; turn += 2) {
        size_t mark = evaluation->room_used, kept = 0, taken = 0;
        Vector truth;
        if (!evaluate(evaluation, node->operands[turn], open.batch, &truth))
            return false;
        for (size_t i = 0; i < open.batch.count; i++) {
            bool holds = is_true(&truth, i);
            chosen.places[taken] = open.places[kept] = open.places[i];
            taken += holds;
            kept += !holds;
        }
        subset_settle(&open, batch, kept);
        subset_settle(&chosen, batch, taken);
        evaluation->room_used = mark;
        if (!fill_from(evaluation, node->operands[turn + 1], &chosen, out))
            return false;
    }
    return fill_from(evaluation, node->operands[last], &open, out);
}

bool evaluate_coalesce(Evaluation *evaluation, const Node *node, Batch batch, Vector *out) {
    Subset open;
    if (!subset_of_all(evaluation, batch, &open))
        return false;
    for (size_t turn = 0; turn < node->operand_count && open.batch.count; turn++) {
        if (!fill_from(evaluation, node->operands[turn], &open, out))
            return false;
        size_t kept = 0;
        for (size_t i = 0; i < open.batch.count; i++) {
            RowOffset place = open.places[kept] = open.places[i];
            kept += out->nulls[place];
        }
        subset_settle(&open, batch, kept);
    }
    return true;
}
