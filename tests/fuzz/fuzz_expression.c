/* An expression, parsed, bound and evaluated on a column of each type. */
#include "expr/expr.h"
#include "tests/fuzz/support.h"

static const char TABLE[] =
    "t,i,n,f,b,d,s,blank\n"
    "Zo\u00EB,7,1.50,1e-30,true,2024-02-29,2024-03-04 09:30:00.25,\n"
    "a%b_,-9223372036854775808,-0.001,-1e+300,false,0001-01-01,9999-12-31 23:59:59,\n"
    "12,,,,,,,\n"
    ",0,99999999999999999999999999999999999.999,0,true,9999-12-31,2000-01-01 00:00,\n";

static bool evaluate(Trial *trial, const Expr *expr, const Table *table) {
    const Predicate *predicate;
    bool ok = expr_predicate(expr, &trial->arena, &predicate, &trial->error);
    /* A row at a time, so that one which overflows does not hide the others. */
    for (size_t row = 0; row < table->row_count; row++) {
        Column values;
        if (expr_evaluate(expr, &trial->task, &trial->arena, &(Frame){1, row}, &values, &trial->error))
            check_column(&values, 1);
        else
            ok = false;
    }
    return ok;
}

static bool evaluate_with_windows(Trial *trial, Expr *expr, const Table *table) {
    Scope scope = scope_of(table);
    scope.allows_windows = true;
    WindowRows *rows = window_rows_start(&trial->task, &trial->arena, table, &trial->error);
    Column values;
    if (!rows || !expr_bind(expr, &trial->task, &trial->arena, &scope, &trial->error) ||
        !expr_evaluate_windowed(expr, rows, &trial->arena, &values, &trial->error))
        return false;
    check_column(&values, table->row_count);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text source = {(const char *)data, size};
    if (text_valid_length(source) != size) /* no spec can hold it */
        return 0;
    Trial trial;
    Table table;
    trial_start(&trial);
    REQUIRE(trial_read(&trial, text_of(TABLE), detect_everything(), &table));
    Scope scope = scope_of(&table);
    const char *string = arena_string(&trial.arena, source, &trial.error);
    Expr *expr = string ? expr_parse(&trial.arena, string, &trial.error) : NULL;
    bool is_plain = expr && expr_bind(expr, &trial.task, &trial.arena, &scope, &trial.error);
    if (expr && !is_plain)
        error_clear(&trial.error);
    trial_end(&trial, is_plain ? evaluate(&trial, expr, &table)
                               : expr && evaluate_with_windows(&trial, expr, &table));
    return 0;
}
