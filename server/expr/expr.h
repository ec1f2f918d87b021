/* Expressions: the subset of SQL in which conditions, computed columns and measures are written. One goes
 * through three stages, each a folder.
 *
 *   syntax/   parses the text into a tree of nodes (node.h).
 *   binding/  copies that tree, finds its columns in the tables' schemas and gives each node a type.
 *   kernels/  evaluates the bound tree over many rows at a time, and calls on functions/ for the rest.
 *
 * Window functions read other rows than their own, and are worked out beforehand, in windows/. */
#pragma once

#include "table/source.h"

typedef struct Expr Expr;

enum { SCOPE_MAX_SIDES = 4 };

/* A table that an expression may read, as `qualifier.x`. */
typedef struct {
    const char *qualifier; /* may be NULL */
    const Table *table;
    bool needs_qualifier; /* else a bare name finds its columns, where no other side has that name */
} Side;

/* A constant that an expression may read, as `param.name`. */
typedef struct Parameter {
    const char *name; /* NULL ends a list */
    Value value;
} Parameter;

typedef struct {
    Side sides[SCOPE_MAX_SIDES];
    size_t side_count;
    const Parameter *parameters; /* may be NULL */
    bool outlasts_day;           /* as a live view does, so `current_date` is no constant */
    bool allows_windows; /* then it has one side, and expr_evaluate_windowed evaluates the expression */
} Scope;

static inline Scope scope_of(const Table *table) {
    return (Scope){.sides = {{.table = table}}, .side_count = 1};
}

/* The rows to evaluate on: for each side, `count` row numbers (NO_ROW reads as nulls), or NULL for the rows
 * from `first` on. Errors name the row of the first side that has one. */
typedef struct {
    size_t count;
    size_t first;
    const uint32_t *rows[SCOPE_MAX_SIDES];
} Frame;

typedef struct {
    size_t side;
    size_t column;
} ColumnUse;

/* Checks the syntax and the functions' names. */
Expr *expr_parse(Arena *arena, const char *source, Error *error);

/* Finds columns and settles types. The error lists every unknown column. It keeps the sides' pointers. */
MUST_USE bool expr_bind(Expr *expr, Task *task, Arena *arena, const Scope *scope, Error *error);

/* The rest take a bound expression, and may run on several threads at once. */

/* The same expression over other tables: one for each side, with the columns that it was bound to. Their
 * values are read anew at each evaluation. */
MUST_USE const Expr *expr_over(const Expr *expr, Arena *arena, const Table *const *tables, Error *error);

Type expr_type(const Expr *expr);

/* The schema of the column that expr_evaluate gives. */
Column expr_schema(const Expr *expr);

/* It is NULL or a blank column, and so fits any type. */
bool expr_is_blank(const Expr *expr);

/* As column_check_order, for the column whose text it gives. */
MUST_USE bool expr_check_order(const Expr *expr, Task *task, Error *error);

/* The distinct columns that it reads, but for those that only the following gives. */
const ColumnUse *expr_columns(const Expr *expr, size_t *count);

/* Those that the keys of its windows read. */
const ColumnUse *expr_window_columns(const Expr *expr, size_t *count);

/* It is just one column: the only entry of expr_columns. */
bool expr_is_column(const Expr *expr);

/* One value for each row of `frame`, unnamed. A bare column is shared, with its spelling, and borrows the
 * frame's rows; anything else is flat. Working memory stays bounded however many rows there are. */
MUST_USE bool expr_evaluate(const Expr *expr, Task *task, Arena *arena, const Frame *frame, Column *out,
                            Error *error);

/* A table's rows, and the orders that windows have put them in, which its expressions share. */
typedef struct WindowRows WindowRows;

MUST_USE WindowRows *window_rows_start(Task *task, Arena *scratch, const Table *table, Error *error);

/* expr_evaluate on all those rows, for an expression that may call window functions. If it is just a sum of
 * integers, and one outgrows 64 bits, the column becomes decimal. One thread at a time may use `rows`. */
MUST_USE bool expr_evaluate_windowed(const Expr *expr, WindowRows *rows, Arena *arena, Column *out,
                                     Error *error);

/* For a boolean or blank expression: whether it is true, rather than false or null, on each row. */
MUST_USE bool expr_test(const Expr *expr, Task *task, const Frame *frame, bool *holds, Error *error);

typedef enum {
    COMPARE_EQUAL,
    COMPARE_LESS,
    COMPARE_LESS_OR_EQUAL,
    COMPARE_GREATER,
    COMPARE_GREATER_OR_EQUAL
} Comparison;

/* `left` reads side 0 alone and `right` side 1 alone, and both have one type. */
typedef struct {
    const Expr *left;
    Comparison comparison;
    const Expr *right;
    bool nulls_match; /* IS NOT DISTINCT FROM */
    bool is_first;    /* only parts that read a single side come before it */
    /* For each side, NULL or a test of it alone. Where that is true the comparison need not hold, as in
     * `hi IS NULL OR p < hi`. An equality has none. */
    const Expr *waivers[2];
} CrossTerm;

/* The parts of a condition over two sides that must hold for it to be true (BETWEEN gives two): what a join
 * can filter, hash or sort by before it tests the whole condition. */
typedef struct {
    const Expr *guards[2]; /* all that read just that side; NULL for none */
    CrossTerm *terms;
    size_t term_count;
} Conjuncts;

MUST_USE bool expr_conjuncts(const Expr *expr, Arena *arena, Conjuncts *out, Error *error);

/* Whether some value made an evaluation fail, rather than the task being stopped or out of memory. */
bool expr_fault_is_about_value(ErrorCode code);

/* A predicate on side 0 that is true wherever `expr` is; NULL in `out` when there is none to give. */
MUST_USE bool expr_predicate(const Expr *expr, Arena *arena, const Predicate **out, Error *error);
