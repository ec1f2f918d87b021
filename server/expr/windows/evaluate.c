/* Works out an expression's window calls, and then the expression over their results. */
#include "expr/windows/window.h"
#include "table/cast.h"

/* Arranging is most of the work, and a step's windows tend to repeat. So the last few are kept. */
enum { KEPT_ARRANGEMENTS = 4 };

struct WindowRows {
    Task *task;
    const Table *table;
    Arrangement arrangements[KEPT_ARRANGEMENTS];
    size_t arrangement_count; /* of all that were ever made */
    Arena *scratch;
};

WindowRows *window_rows_start(Task *task, Arena *scratch, const Table *table, Error *error) {
    WindowRows *rows = NEW(scratch, WindowRows, 1, error);
    if (rows)
        *rows = (WindowRows){task, table, .scratch = scratch};
    return rows;
}

static bool evaluate_operand(const WindowRows *rows, const Expr *operand, Arena *arena, Column *out,
                             Error *error) {
    const Expr *over_rows = expr_over(operand, arena, &rows->table, error);
    Frame frame = {.count = rows->table->row_count};
    return over_rows && expr_evaluate(over_rows, rows->task, arena, &frame, out, error);
}

static const Arrangement *find_arrangement(WindowRows *rows, const WindowCall *call, Arena *scratch,
                                           Error *error) {
    const Window *window = call->window;
    for (size_t i = 0; i < rows->arrangement_count && i < KEPT_ARRANGEMENTS; i++)
        if (text_equal(rows->arrangements[i].keys_source, window->keys_source))
            return &rows->arrangements[i];
    size_t key_count = window->partition_count + window->order_count;
    Column *keys = NEW(scratch, Column, key_count, error);
    if (!keys)
        return NULL;
    for (size_t i = 0; i < key_count; i++) {
        if (!evaluate_operand(rows, call->operands[window->argument_count + i], scratch, &keys[i], error))
            return NULL;
        /* Text that an expression builds is known to be ambiguous only now. */
        if (i >= window->partition_count && !column_check_order(rows->task, &keys[i], error))
            return NULL;
    }
    Arrangement *oldest = &rows->arrangements[rows->arrangement_count++ % KEPT_ARRANGEMENTS];
    arena_release(rows->scratch, oldest->partitions.starts);
    arena_release(rows->scratch, oldest->partitions.rows);
    arena_release(rows->scratch, oldest->starts_peers);
    bool ok = window_arrange(window, keys, rows->table->row_count, rows->task, rows->scratch, oldest, error);
    return ok ? oldest : NULL;
}

/* A copy in the window's order, so that the walk reads its memory from front to back. */
static bool put_in_order(const WindowWalk *walk, Column column, Arena *scratch, Column *out, Error *error) {
    size_t count = walk->table->row_count;
    column.spellings = NULL;
    return column_select(scratch, &column, walk->arrangement->partitions.rows, count, out, error) &&
           column_flatten(scratch, out, count, out, error) && task_check(walk->task, error);
}

/* The result shares the argument's values and spellings. */
static bool pick_values(WindowWalk *walk, const Column *argument, Arena *arena, Error *error) {
    WindowFunction function = walk->call->window->function;
    size_t count = walk->table->row_count;
    if (window_aggregates(function) && !column_check_order(walk->task, argument, error))
        return false;
    walk->picked = NEW(arena, uint32_t, count, error);
    if (!walk->picked || !window_walk(walk, error))
        return false;
    Column named = *argument;
    named.name = walk->result->name;
    return column_select(arena, &named, walk->picked, count, walk->result, error);
}

static bool compute_values(const WindowWalk *walk, bool may_widen, Arena *arena, Error *error) {
    Column *result = walk->result;
    if (!column_allocate(arena, result, walk->table->row_count, error))
        return false;
    if (window_walk(walk, error))
        return true;
    if (error->code != ERROR_OVERFLOW || result->type != TYPE_INTEGER)
        return false;
    if (!may_widen) {
        error_hint(error, "Sum decimals, as in sum(x::decimal).");
        return false;
    }
    error_clear(error);
    arena_release(arena, result->values);
    arena_release(arena, result->nulls);
    result->type = TYPE_DECIMAL;
    return column_allocate(arena, result, walk->table->row_count, error) && window_walk(walk, error);
}

/* Where the result of a call goes. */
typedef struct {
    Column *column; /* comes with its schema */
    Arena *arena;
    bool may_widen; /* nothing has been bound to its type, so a sum of integers can still become decimal */
} CallResult;

static bool run_call(WindowRows *rows, const WindowCall *call, Arena *scratch, CallResult result,
                     Error *error) {
    const Window *window = call->window;
    WindowWalk walk = {call, find_arrangement(rows, call, scratch, error), rows->task, rows->table,
                       .result = result.column};
    if (!walk.arrangement)
        return false;
    bool picks = window_picks(window->function);
    Column arguments[2] = {0};
    for (size_t i = 0; i < window->argument_count; i++)
        if (!evaluate_operand(rows, call->operands[i], picks && i == 0 ? result.arena : scratch,
                              &arguments[i], error))
            return false;
    if (window_aggregates(window->function) &&
        !put_in_order(&walk, arguments[0], scratch, &walk.values, error))
        return false;
    if (window->argument_count > 1 && !put_in_order(&walk, arguments[1], scratch, &walk.distances, error))
        return false;
    if (picks ? pick_values(&walk, arguments, result.arena, error)
              : compute_values(&walk, result.may_widen, result.arena, error))
        return true;
    if (error->code == ERROR_OVERFLOW)
        error_quote_source(error, call->operands[0]->source, call->source);
    return false;
}

static bool fill_result(WindowRows *rows, const WindowCall *call, CallResult result, Error *error) {
    Arena scratch = arena_make(&rows->task->budget);
    bool ok = run_call(rows, call, &scratch, result, error);
    arena_free(&scratch);
    return ok;
}

static bool evaluate_over_results(const Expr *expr, WindowRows *rows, Arena *scratch, Arena *arena,
                                  Column *out, Error *error) {
    const WindowCalls *calls = expr->windows;
    Table results = {.column_count = calls ? calls->results.column_count : 0,
                     .row_count = rows->table->row_count};
    if (!(results.columns = NEW(scratch, Column, results.column_count, error)))
        return false;
    for (size_t i = 0; i < results.column_count; i++) {
        results.columns[i] = calls->results.columns[i];
        if (!fill_result(rows, &calls->items[i], (CallResult){&results.columns[i], scratch}, error))
            return false;
    }
    const Expr *over_rows = expr_over(expr, scratch, (const Table *[]){rows->table, &results}, error);
    Frame frame = {.count = results.row_count};
    return over_rows && expr_evaluate(over_rows, rows->task, arena, &frame, out, error);
}

bool expr_evaluate_windowed(const Expr *expr, WindowRows *rows, Arena *arena, Column *out, Error *error) {
    if (expr->parsed->kind == NODE_WINDOW) {
        *out = expr_schema(expr);
        return fill_result(rows, expr->windows->items, (CallResult){out, arena, .may_widen = true}, error);
    }
    Arena scratch = arena_make(&rows->task->budget);
    bool ok = evaluate_over_results(expr, rows, &scratch, arena, out, error);
    arena_free(&scratch);
    return ok;
}
