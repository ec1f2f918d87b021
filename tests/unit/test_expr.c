/* Expressions on small tables: what is particular to Espalier, and so has no answer in PostgreSQL. */
#include "expr/expr.h"

#include <criterion/criterion.h>

enum { ROWS = 3 };

static Task task;
static Arena arena;
static Error error;
static Table table;
static Column columns[10];

static Column *add_column(const char *name, Type type, const char *const cells[ROWS]) {
    Column *column = &columns[table.column_count++];
    *column = (Column){.name = name, .type = type};
    cr_assert(column_allocate(&arena, column, ROWS, &error));
    for (size_t row = 0; row < ROWS; row++) {
        Value value = {.is_null = true};
        cr_assert(!cells[row] || value_parse(text_of(cells[row]), type, &value));
        column_set(column, row, value);
    }
    return column;
}

#define CELLS(...) ((const char *const[ROWS]){__VA_ARGS__})

static void start(void) {
    static const Text SPELLINGS[] = {{"1.10", 4}, {".5", 2}, {"", 0}};
    static const OddCell MISFIT = {.value = {"n/a", 3}}, CODES = {.value = {"007", 3}};
    static int64_t origins[ROWS];
    task_init(&task, (Limits){0});
    arena = arena_make(&task.budget);
    uint32_t source;
    cr_assert(task_add_source(&task, "parts.csv", NULL, &source, &error));
    for (uint32_t row = 0; row < ROWS; row++)
        origins[row] = row_origin(source, row + 2);
    table = (Table){columns, .row_count = ROWS, .origins = {.type = TYPE_INTEGER, .integers = origins}};
    add_column("n", TYPE_INTEGER, CELLS("2", "0", NULL));
    add_column("Order No", TYPE_TEXT, CELLS("1.10", "0.5", "x"));
    add_column("day", TYPE_DATE, CELLS("2024-01-31", "1999-12-31", NULL))->is_spelled = true;
    add_column("count", TYPE_INTEGER, CELLS("10", "9", "20240304"))->is_spelled = true;
    add_column("empty", TYPE_TEXT, CELLS(NULL))->is_blank = true;
    add_column("price", TYPE_TEXT, CELLS("10", "n/a", "9"))->ambiguity.cell = &MISFIT;
    add_column("zip", TYPE_TEXT, CELLS("007", "95", "3"))->ambiguity.cell = &CODES;
    add_column("address.city", TYPE_TEXT, CELLS("Oslo", "Bern", "Rome"));
    Column *code = add_column("code", TYPE_DECIMAL, CELLS("1.10", ".5", NULL));
    code->is_spelled = true;
    code->spellings = SPELLINGS;
}

static void finish(void) {
    arena_free(&arena);
    task_destroy(&task);
}

TestSuite(expr, .init = start, .fini = finish, .timeout = 60);

static Expr *bind_to(const char *source, Scope scope) {
    Expr *expr = expr_parse(&arena, source, &error);
    return expr && expr_bind(expr, &task, &arena, &scope, &error) ? expr : NULL;
}

/* The values with | between them, or the error as "code: detail. hint". */
static const char *outcome(const Expr *expr, Frame frame) {
    static char text[2048];
    Column column;
    if (!expr || !expr_evaluate(expr, &task, &arena, &frame, &column, &error)) {
        snprintf(text, sizeof text, "%s: %s. %s", error_name(error.code), error.detail, error.hint);
        return text;
    }
    text[0] = '\0';
    for (size_t row = 0; row < frame.count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        Text value = column_is_null(&column, row) ? TEXT("null") : column_spelling(&column, row, scratch);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.*s", row ? "|" : "", TEXT_ARG(value));
    }
    return text;
}

static const char *run(const char *source) {
    return outcome(bind_to(source, scope_of(&table)), (Frame){.count = ROWS});
}

static void expect_values(const char *source, const char *values) {
    const char *got = run(source);
    cr_expect_str_eq(got, values, "%.200s gave %s", source, got);
}

static void expect_error(const char *source, const char *words) {
    const char *got = run(source);
    cr_expect(strstr(got, words), "%.200s gave %s", source, got);
}

/* `first`, then `count` times `repeated` with its number for any %d, then `last`. */
static const char *repeat(const char *first, const char *repeated, int count, const char *last) {
    Buffer buffer = buffer_make(&arena);
    buffer_add_string(&buffer, first);
    for (int i = 1; i <= count; i++)
        buffer_format(&buffer, repeated, i, i);
    buffer_add_string(&buffer, last);
    return buffer_string(&buffer);
}

Test(expr, columns_are_found_however_they_are_quoted) {
    expect_values("[Order No] || \"order no\" -- twice\n || /* and */ N", "1.101.102|0.50.50|null");
    expect_values("address.city", "Oslo|Bern|Rome");
    expect_values("code", "1.10|.5|null");
}

Test(expr, division_never_truncates) {
    expect_values("n / 4", "0.50000000000000000000|0.00000000000000000000|null");
}

Test(expr, a_syntax_error_has_its_place_and_a_hint) {
    expect_error("", "expected a value at the end of the expression (character 1)");
    expect_error("'é' = = 1", "invalid_expression: expected a value at character 7: =");
    expect_error("Order No > 5", "character 7: No. A column with spaces");
    expect_error("(n > 1", "expected \")\" at the end");
    expect_error("n == 1", "Compare with a single =");
    expect_error("n = \u2018a\u2019", "Use straight quotes");
    expect_error("n = 'it''s", "unclosed text at character 5");
    expect_error("[n", "unclosed column name");
    expect_error("n /* ", "unclosed comment");
    expect_error("1 < n < 3", "cannot be chained");
    expect_error("n = 2024a", "malformed number");
    expect_error("end > 1", "If this is a column");
    expect_error("n IN ()", "expected a value at character 7");
    expect_error("n::money", "expected a type");
    expect_error("lenght('a')", "unknown function at character 1: lenght. Did you mean \"length\"?");
    expect_error("coalesec(n)", "Did you mean \"coalesce\"?");
    expect_error("substr('a')", "Write substr(text, integer[, integer]).");
    expect_error("day + INTERVAL '1 fortnight'", "invalid interval");
}

Test(expr, every_unknown_column_is_in_one_error) {
    expect_error("prise > 1 OR prise < 0 OR other.n = \"red\"", "unknown_column");
    cr_assert_eq(error.item_count, 3);
    cr_expect_str_eq(error.items[0].hint, "Did you mean \"price\"?");
    cr_expect_str_eq(error.items[1].hint, "\"other.\" names no table here.");
    cr_expect(strstr(error.items[2].hint, "Text takes single quotes"));
}

Test(expr, types_that_do_not_fit_are_refused_before_any_row) {
    expect_error("price * 2",
                 "type_mismatch: column \"price\" is used as a number, but is text because of the "
                 "value \"n/a\"");
    expect_error("extract(year FROM [Order No])", "is used as a date");
    expect_error("n = 'two'", "invalid_value: \"two\" is not a valid integer at character 5");
    expect_error("n + 1 AND true", "expected boolean but found integer at character 1: n + 1");
    expect_error("left(n, 1)", "column \"n\" is used as text");
    expect_error("(n > 1)::date", "expected date but found boolean");
    expect_error("extract(hour FROM day)", "a date has no hour");
    expect_error("price ~ '('", "invalid_value: cannot use the regular expression \"(\" (a ( is not closed)");
    expect_error("price LIKE 'a\\'", "cannot end with its escape character");
    expect_error("n IN (1, 1e30::integer)", "overflow");
}

Test(expr, a_detected_type_keeps_its_spelling_as_text) {
    expect_values("code || ''", "1.10|.5|null");
    expect_values("code::text", "1.10|.5|null");
    expect_values("left(code, 1)", "1|.|null");
    expect_values("code LIKE '%0'", "true|false|null");
    expect_values("code = [Order No]", "true|false|null");
    expect_values("code IN ('.5', 'none')", "false|true|null");
    expect_values("coalesce(code, 'none')", "1.10|.5|none");
    expect_values("length(coalesce(nullif(code, 1.1), count))", "2|2|8");
    expect_values("CASE WHEN n IS NULL THEN count::date END", "null|null|2024-03-04");
    expect_values("code = '1.1'", "true|false|null");
    expect_values("(code + 0) || ''", "1.10|0.5|null");
}

Test(expr, the_order_of_text_never_passes_for_that_of_numbers_or_dates) {
    expect_values("count > '9.5'", "true|false|true");
    expect_values("count < '1Z'", "true|false|false");
    expect_values("zip > count", "false|true|true");
    expect_error("price > count", "type_mismatch");
    expect_error("price > '2024-01-01'", "is used as a date");
    expect_error("day > '31/12/2020'", "is not a valid date");
}

Test(expr, a_blank_column_fits_any_type) {
    expect_values("empty > 1 OR empty < day OR empty LIKE 'a' OR empty", "null|null|null");
    expect_values("empty + 30 > day", "null|null|null");
    expect_values("coalesce(empty, n) + 1", "3|1|null");
    expect_values("concat(empty, n)", "2|0|");
    cr_expect(expr_is_blank(bind_to("coalesce(empty, NULL)", scope_of(&table))));
    cr_expect_not(expr_is_blank(bind_to("empty::date", scope_of(&table))));
}

Test(expr, only_rows_that_reach_a_branch_can_fail_in_it) {
    expect_values("CASE WHEN n <> 0 THEN 4 % n WHEN n = 7 THEN 1 % 0 END", "0|null|null");
    expect_values("n = 0 OR 4 % n = 0", "true|true|null");
    expect_values("n <> 0 AND 4 % n = 0", "true|false|null");
    expect_values("coalesce(n, 4 % n, 1)", "2|0|1");
    expect_error("CASE WHEN n < 1 THEN 1 + 4 % n END",
                 "division_by_zero: division by zero at character 26: 4 % n");
    cr_expect_eq(error.row, 3);
    cr_expect_str_eq(error.file, "parts.csv");
    cr_expect_str_eq(error.column, "n");
}

Test(expr, long_lists_work) {
    expect_values(repeat("n = -1", " OR n = %d", 20000, ""), "true|false|null");
    expect_values(repeat("true", " AND n <> %d", 20000, ""), "false|true|null");
    expect_values(repeat("n IN (-1", ", %d", 100000, ")"), "true|false|null");
    expect_values(repeat("length(n", " || n", 20000, ")"), "20001|20001|null");
    expect_values(repeat("CASE n", " WHEN %d THEN 'v%d'", 20000, " END"), "v2|null|null");
    expect_values(repeat("n", " + n", 1999, ""), "4000|0|null");
    expect_values(repeat(repeat("", "abs(", 200, "n"), ")", 200, ""), "2|0|null");
}

Test(expr, depth_and_size_are_limited) {
    expect_error(repeat("", "(", 100000, ""), "expression_limit: the expression has more than 200 levels");
    expect_error(repeat("", "NOT ", 100000, ""), "expression_limit");
    expect_error(repeat("n", " + n", 2001, ""), "expression_limit");
    expect_error(repeat("n", "::text", 2001, ""), "expression_limit");
    expect_error(repeat("n IN (0", ", %d", 250000, ")"), "expression_limit");
    expect_error(repeat(repeat("", "nullif(", 60, "n"), ", 1)", 60, ""), "expression_limit");
}

Test(expr, patterns_and_results_are_bounded) {
    expect_values(repeat("rpad(zip, 5000, 'a') LIKE '", "%%a", 50, "%b'"), "false|false|false");
    expect_error("rpad('', 50, 'a') || zip ~ '^(a+)+$'", "regex_limit");
    expect_error("rpad(zip, 100000, 'a') ~ 'a*[bc]'", "regex_limit");
    expect_values("length(regexp_replace(rpad('', 200000, 'ab ') || n, '\\s', '', 'g'))",
                  "133335|133335|null");
    expect_error("lpad(zip, 9223372036854775807, rpad('', 1000))", "cell_limit");
    expect_error("replace(rpad(zip, 5000), ' ', rpad('', 5000))", "cell_limit");
}

Test(expr, working_memory_does_not_grow_with_the_rows) {
    enum { MANY = 2000 };
    static uint32_t rows[MANY];
    static bool holds[MANY];
    for (size_t i = 0; i < MANY; i++)
        rows[i] = i % ROWS;
    Expr *expr = bind_to("starts_with(rpad(zip, 100000, rpad('', 10000)), '95')", scope_of(&table));
    task.budget.limit = 8 * 1024 * 1024;
    cr_assert(expr_test(expr, &task, &(Frame){.count = MANY, .rows = {rows}}, holds, &error));
    for (size_t i = 0; i < MANY; i++)
        cr_assert_eq(holds[i], i % ROWS == 1);
}

Test(expr, a_stopped_task_ends_a_long_match) {
    const char *sources[] = {"rpad(zip, 2000, 'a') LIKE '%' || rpad('', 500, 'a') || 'b'",
                             "zip || 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' ~ '(a+)+$'"};
    Expr *exprs[] = {bind_to(sources[0], scope_of(&table)), bind_to(sources[1], scope_of(&table))};
    task_stop(&task, ERROR_CANCELLED);
    for (size_t i = 0; i < COUNT_OF(exprs); i++)
        cr_expect(strstr(outcome(exprs[i], (Frame){.count = 1}), "cancelled:"), "%s", sources[i]);
}

Test(expr, each_allocation_may_fail) {
    const char *source =
        "regexp_replace(zip, '(0)+', '<\\1>') || (zip ~ price) || (n IN (1, 2) OR code > n + 0.5)";
    for (size_t turn = 1;; turn++) {
        task.budget.fail_allocation = task.budget.allocations + turn;
        const char *got = run(source);
        if (task.budget.allocations < task.budget.fail_allocation) {
            cr_expect_str_eq(got, "<0>7falsetrue|95falsefalse|null");
            break;
        }
        cr_assert(strstr(got, "memory_limit:"), "allocation %zu: %s", turn, got);
    }
}

static Scope two_sides(void) {
    return (Scope){{{"left", &table}, {"right", &table}}, 2};
}

Test(expr, each_side_reads_its_own_rows) {
    Frame frame = {.count = 2, .first = 1, .rows = {NULL, (const uint32_t[]){0, NO_ROW}}};
    cr_expect_str_eq(outcome(bind_to("concat(left.zip, '-', RIGHT.[zip])", two_sides()), frame), "95-007|3-");
    cr_expect_str_eq(outcome(bind_to("left.code", two_sides()), frame), ".5|null");
    cr_expect_str_eq(outcome(bind_to("right.code", two_sides()), frame), "1.10|null");
    cr_expect_str_eq(outcome(bind_to("n", two_sides()), frame),
                     "ambiguous_columns: column \"n\" is on both sides. Write left.[n] or right.[n].");
}

Test(expr, cross_terms_are_the_comparisons_that_must_hold) {
    Expr *expr =
        bind_to("right.code = left.n + 1 AND (left.day BETWEEN right.day AND right.day + 1) AND left.n > 0 "
                "AND left.n <> right.n AND (left.n = right.n OR left.n > right.code)",
                two_sides());
    Conjuncts conjuncts;
    cr_assert(expr_conjuncts(expr, &arena, &conjuncts, &error));
    const CrossTerm *terms = conjuncts.terms;
    cr_assert_eq(conjuncts.term_count, 3);
    cr_expect(conjuncts.guards[0] && !conjuncts.guards[1] && terms[0].is_first && !terms[1].is_first);
    cr_expect(terms[0].comparison == COMPARE_EQUAL && terms[1].comparison == COMPARE_GREATER_OR_EQUAL &&
              terms[2].comparison == COMPARE_LESS_OR_EQUAL);
    cr_expect_eq(expr_type(terms[0].left), TYPE_DECIMAL);
    cr_expect_str_eq(outcome(terms[0].left, (Frame){.count = ROWS}), "3|1|null");
    cr_expect_str_eq(outcome(terms[0].right, (Frame){.count = ROWS}), "1.10|0.5|null");
}

static const Predicate *predicate_of(const char *source) {
    const Predicate *predicate;
    cr_assert(expr_predicate(bind_to(source, scope_of(&table)), &arena, &predicate, &error));
    return predicate;
}

Test(expr, a_predicate_never_loses_a_row) {
    const Predicate *both = predicate_of("1.5 < n AND lower(zip) = 'a' AND zip NOT IN ('b', 'a')");
    cr_assert(both->kind == PREDICATE_AND && both->operand_count == 2);
    cr_expect(both->operands[0].kind == PREDICATE_GREATER &&
              both->operands[0].values[0].type == TYPE_DECIMAL);
    cr_expect(both->operands[1].kind == PREDICATE_NOT && both->operands[1].operands[0].value_count == 2);
    cr_expect_null(predicate_of("n = 1 OR lower(zip) = 'a'"));
    cr_expect_null(predicate_of("NOT (n = 1 AND lower(zip) = 'a')"));
    cr_expect_null(predicate_of("n NOT IN (1, NULL)"));
    cr_expect_null(predicate_of("zip ILIKE 'a'"));
    cr_expect_null(predicate_of("n::text = '1'"));
}
