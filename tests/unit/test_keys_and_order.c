/* Grouping, matching and sorting against brute force, on more rows than one batch or one thread takes. */
#include "table/keys.h"
#include "table/order.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { ROWS = 150000, DISTINCT = 9000 };

static Task task;
static Arena arena;
static Error error;
static unsigned seed = 7;

static void start(void) {
    task_init(&task, (Limits){0});
    arena = arena_make(&task.budget);
}

static void finish(void) {
    arena_free(&arena);
    task_destroy(&task);
}

TestSuite(keys, .init = start, .fini = finish, .timeout = 120);
TestSuite(order, .init = start, .fini = finish, .timeout = 120);

/* Values stand for codes: they are equal, and in order, just as their codes are. The code 0 is a null. */
typedef struct {
    Type type;
    int64_t stride; /* between integers */
} Shape;

static const Shape SHAPES[] = {
    {TYPE_INTEGER, 1}, {TYPE_INTEGER, INT64_C(1) << 49}, {TYPE_DECIMAL}, {TYPE_FLOAT}, {TYPE_TEXT}};

static Value value_of(Shape shape, int code) {
    Value value = {shape.type, code == 0};
    int centred = code - DISTINCT / 2;
    if (shape.type == TYPE_INTEGER) {
        value.integer = centred * shape.stride;
    } else if (shape.type == TYPE_FLOAT) {
        value.real = centred / 3.0;
    } else if (shape.type == TYPE_DECIMAL) {
        /* Some are past 64 bits, and equal ones differ in scale. */
        int scale = rand_r(&seed) % 2;
        value.decimal = (Decimal){(Int128)centred * (INT64_C(1) << 48) * (scale ? 10 : 1), scale};
    } else {
        value.text = text_of(arena_format(&arena, &error, "%d/a long middle/%05d", code / 1000, code));
    }
    return value;
}

static int *random_codes(int distinct) {
    int *codes = NEW(&arena, int, ROWS, &error);
    for (size_t row = 0; row < ROWS; row++)
        codes[row] = rand_r(&seed) % 50 ? rand_r(&seed) % distinct : 0;
    return codes;
}

static Column column_of(Shape shape, const int *codes) {
    Column column = {.name = "key", .type = shape.type};
    cr_assert(column_allocate(&arena, &column, ROWS, &error));
    for (size_t row = 0; row < ROWS; row++)
        column_set(&column, row, value_of(shape, codes[row]));
    return column;
}

Test(keys, groups_are_numbered_in_order_of_first_appearance) {
    for (const Shape *shape = SHAPES; shape < SHAPES + COUNT_OF(SHAPES); shape++) {
        const int *codes = random_codes(DISTINCT), *others = random_codes(3);
        Column columns[] = {column_of(*shape, codes), column_of(SHAPES[0], others)};
        for (size_t width = 1; width <= COUNT_OF(columns); width++) {
            uint32_t *numbers = NEW(&arena, uint32_t, 3 * DISTINCT, &error), count = 0; /* plus one */
            size_t wrong = 0;
            Groups groups;
            cr_assert(keys_group(&task, &arena, columns, width, ROWS, &groups, &error));
            for (size_t row = 0; row < ROWS; row++) {
                uint32_t *number = &numbers[3 * codes[row] + (width > 1 ? others[row] : 0)];
                if (!*number) {
                    *number = ++count;
                    wrong += count > groups.count || groups.first_rows[count - 1] != row;
                }
                wrong += groups.numbers[row] != *number - 1;
            }
            cr_assert(wrong == 0 && groups.count == count, "%s, %zu columns", TYPE_NAMES[shape->type], width);
        }
    }
}

Test(keys, each_sought_row_finds_the_first_known_row_with_its_key) {
    enum { KNOWN_ROWS = 8000 };
    for (size_t i = 0; i < 2 * COUNT_OF(SHAPES); i++) {
        const int *known = random_codes(DISTINCT), *sought = random_codes(DISTINCT);
        KeyColumns key = {column_of(SHAPES[i / 2], known), column_of(SHAPES[i / 2], sought), i % 2};
        uint32_t first_rows[DISTINCT];
        size_t wrong = 0;
        KeyMatch match = {&key, 1, KNOWN_ROWS, ROWS};
        memset(first_rows, 0xFF, sizeof first_rows);
        for (uint32_t row = KNOWN_ROWS; row-- > 0;) {
            if (known[row] || key.nulls_match)
                first_rows[known[row]] = row;
        }
        cr_assert(keys_align(&task, &arena, &key, KNOWN_ROWS, ROWS, &error));
        cr_assert(keys_match(&task, &arena, &match, &error));
        for (size_t row = 0; row < ROWS; row++)
            wrong += (match.found[row] == NO_ROW ? NO_ROW : match.known.first_rows[match.found[row]]) !=
                     first_rows[sought[row]];
        cr_assert_eq(wrong, 0, "case %zu", i);
    }
}

Test(keys, short_texts_match_only_themselves) {
    static const Text TEXTS[] = {{"", 0},          {"a", 1},       {"ab", 2},       {"ba", 2},
                                 {"abc", 3},       {"abca", 4},    {"abcab", 5},    {"aaaa", 4},
                                 {"aaaaa", 5},     {"abcdefg", 7}, {"abcdefgh", 8}, {"\xFF\xFF", 2},
                                 {"abcdefghi", 9}, {"a\0", 2},     {"\0", 1},       {"b", 1}};
    enum { KNOWN_ROWS = 12 };
    Column texts = {.type = TYPE_TEXT, .texts = (Text *)TEXTS};
    KeyMatch match = {&(KeyColumns){texts, texts}, 1, KNOWN_ROWS, COUNT_OF(TEXTS)};
    cr_assert(keys_match(&task, &arena, &match, &error));
    for (uint32_t row = 0; row < COUNT_OF(TEXTS); row++)
        cr_assert_eq(match.found[row], row < KNOWN_ROWS ? row : NO_ROW, "row %u", row);
}

static int place_of(int code, SortKey key) {
    if (code == 0)
        return key.nulls_first ? -DISTINCT : DISTINCT;
    return key.is_descending ? -code : code;
}

Test(order, rows_sort_by_each_key_in_turn_and_then_stay_in_order) {
    for (size_t i = 0; i < 2 * COUNT_OF(SHAPES); i++) {
        const int *majors = random_codes(3), *minors = random_codes(DISTINCT);
        Column major = column_of(SHAPES[0], majors), minor = column_of(SHAPES[i / 2], minors);
        SortKey keys[] = {{&major}, {&minor, i % 2, i % 3 == 0}};
        const uint32_t *rows = order_table(&task, &arena, keys, COUNT_OF(keys), ROWS, &error);
        size_t wrong = 0;
        cr_assert(rows);
        for (size_t at = 1; at < ROWS; at++) {
            uint32_t before = rows[at - 1], after = rows[at];
            int by_major = place_of(majors[after], keys[0]) - place_of(majors[before], keys[0]);
            int by_minor = place_of(minors[after], keys[1]) - place_of(minors[before], keys[1]);
            wrong += by_major ? by_major < 0 : by_minor ? by_minor < 0 : after <= before;
        }
        cr_assert_eq(wrong, 0, "case %zu", i);
    }
}

Test(order, bare_numbers_sort_whether_few_or_many) {
    for (size_t count = 15; count <= ROWS; count *= 100) {
        uint32_t *numbers = NEW(&arena, uint32_t, count, &error);
        size_t wrong = 0;
        for (size_t i = 0; i < count; i++)
            numbers[i] = (uint32_t)(i * 7919 % count);
        cr_assert(order_numbers(&task, numbers, count, &error));
        for (size_t i = 0; i < count; i++)
            wrong += numbers[i] != i;
        cr_assert_eq(wrong, 0);
    }
}

Test(order, a_stopped_task_neither_sorts_nor_groups) {
    Column column = column_of(SHAPES[0], random_codes(DISTINCT));
    SortKey key = {&column};
    Groups groups;
    task_stop(&task, ERROR_CANCELLED);
    cr_assert_null(order_table(&task, &arena, &key, 1, ROWS, &error));
    cr_assert_not(keys_group(&task, &arena, &column, 1, ROWS, &groups, &error));
    cr_assert_eq(error.code, ERROR_CANCELLED);
}
