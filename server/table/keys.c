/* Rows with equal keys get equal numbers, without any row's key ever being put together as a whole. The
 * first key column is numbered with a hash table. Each further column is numbered in the same way, and
 * then the pair (number so far, its number) is packed into one integer and numbered again. So only two
 * kinds of table are needed, one for text and one for integers; floats and decimals are first turned into
 * one of those, and so may short texts be.
 *
 * A match has two sides. The known rows are put into the tables, and the sought rows are only looked up,
 * on all cores. */
#include "table/keys.h"

#include "base/parallel.h"
#include "table/cast.h"
#include "table/dictionary.h"
#include "table/integer_set.h"
#include "table/short_texts.h"

#include <assert.h>
#include <math.h>

enum { PART_ROWS = 65536, PACKED_ROWS = 1024, FIRST_GUESS = 1024 };

/* The two tables of a match; grouping has no sought rows. */
enum { KNOWN, SOUGHT, SIDES };

typedef struct {
    Task *task;
    size_t rows[SIDES];
} Match;

typedef struct {
    uint32_t *numbers[SIDES];
    size_t count;
    bool is_out_of_order; /* the number of nulls came last, wherever the first null was */
} KeyNumbers;

static bool is_stored_as_integer(Type type) {
    return type != TYPE_TEXT && type != TYPE_DECIMAL && type != TYPE_FLOAT;
}

/* Its values tell apart just the rows that its spellings do. */
static bool is_plain_integer(const Column *column) {
    return is_stored_as_integer(column->type) && !column->spellings;
}

static bool spell_both(Arena *arena, KeyColumns *key, size_t known_rows, size_t sought_rows, Error *error) {
    if (key->known.type == key->sought.type && is_plain_integer(&key->known) &&
        is_plain_integer(&key->sought))
        return true;
    return (key->known.type == TYPE_TEXT ||
            column_spell(arena, &key->known, known_rows, &key->known, error)) &&
           (key->sought.type == TYPE_TEXT ||
            column_spell(arena, &key->sought, sought_rows, &key->sought, error));
}

static bool cast_key(Task *task, Arena *arena, Column *column, size_t rows, Type type, Error *error) {
    Table table = {.row_count = rows};
    return column_cast(task, arena, &table, column, type, column, error);
}

bool keys_align(Task *task, Arena *arena, KeyColumns *key, size_t known_rows, size_t sought_rows,
                Error *error) {
    Column *known = &key->known, *sought = &key->sought;
    if (known->is_blank)
        known->is_spelled = true;
    if (sought->is_blank)
        sought->is_spelled = true;
    Type type = type_widen(known->type, sought->type);
    bool has_text = known->type == TYPE_TEXT || sought->type == TYPE_TEXT;
    bool has_spelled = known->is_spelled || sought->is_spelled;
    bool is_code = type == TYPE_TEXT || type_is_number(type);
    if (has_text || (has_spelled && is_code))
        return spell_both(arena, key, known_rows, sought_rows, error);
    if (type == TYPE_TEXT) {
        error_set(error, ERROR_TYPE_MISMATCH, "cannot match the %s column \"%s\" with the %s column \"%s\"",
                  TYPE_NAMES[sought->type], sought->name, TYPE_NAMES[known->type], known->name);
        error_hint(error, "Give both one type, in a read step's \"types\" or with a select step.");
        return false;
    }
    return cast_key(task, arena, known, known_rows, type, error) &&
           cast_key(task, arena, sought, sought_rows, type, error);
}

static int64_t float_identity(double real) {
    double canonical = isnan(real) ? NAN : real + 0.0; /* adding zero makes -0 positive */
    int64_t bits;
    memcpy(&bits, &canonical, sizeof bits);
    return bits;
}

static bool decimal_identity(Arena *arena, Decimal decimal, Text *out, Error *error) {
    decimal = decimal_normalize(decimal);
    char *bytes = arena_bytes(arena, sizeof decimal.units + 1, error);
    if (!bytes)
        return false;
    memcpy(bytes, &decimal.units, sizeof decimal.units);
    bytes[sizeof decimal.units] = (char)decimal.scale;
    *out = (Text){bytes, sizeof decimal.units + 1};
    return true;
}

/* Replaces floats with integers, and decimals with texts, that are equal just when the numbers are. */
static bool make_hashable(Task *task, Arena *arena, Column *column, size_t rows, Error *error) {
    if (column->type != TYPE_FLOAT && column->type != TYPE_DECIMAL)
        return true;
    Column hashable = {.type = column->type == TYPE_FLOAT ? TYPE_INTEGER : TYPE_TEXT};
    if (!column_allocate(arena, &hashable, rows, error))
        return false;
    for (size_t row = 0; row < rows; row++) {
        uint32_t slot = column_slot(column, row);
        if (!task_tick(task, row, error))
            return false;
        if (slot_is_null(column, slot))
            hashable.nulls[row] = true;
        else if (column->type == TYPE_FLOAT)
            hashable.integers[row] = float_identity(column->reals[slot]);
        else if (!decimal_identity(arena, column->decimals[slot], &hashable.texts[row], error))
            return false;
    }
    *column = hashable;
    return true;
}

typedef struct {
    const Match *match;
    const Column *sought;
    const Dictionary *texts; /* one of these two */
    const IntegerSet *integers;
    uint32_t *found;
} KeySearch;

static void find_short_texts(const IntegerSet *set, const Column *texts, size_t rows, uint32_t *numbers) {
    int64_t integers[PACKED_ROWS];
    bool nulls[PACKED_ROWS];
    Column packed = {.type = TYPE_INTEGER, .integers = integers, .nulls = nulls};
    for (size_t first = 0; first < rows; first += PACKED_ROWS) {
        size_t count = rows - first < PACKED_ROWS ? rows - first : PACKED_ROWS;
        short_texts_pack(texts, first, count, &packed);
        integer_set_find(set, &packed, count, numbers + first);
    }
}

static bool search_part(void *context, size_t part, Error *error) {
    const KeySearch *search = context;
    Task *task = search->match->task;
    size_t first = part * PART_ROWS, left = search->match->rows[SOUGHT] - first;
    size_t count = left < PART_ROWS ? left : PART_ROWS;
    Column column = *search->sought;
    column_skip(&column, first);
    if (search->texts)
        return dictionary_find_column(search->texts, task, &column, count, search->found + first, error);
    (column.type == TYPE_TEXT ? find_short_texts : integer_set_find)(search->integers, &column, count,
                                                                     search->found + first);
    return task_check(task, error);
}

/* That takes two more passes over the known rows, so it is done only where more rows are sought. */
static bool pack_if_short(const Match *match, Arena *scratch, Column *known, Error *error) {
    size_t rows = match->rows[KNOWN];
    if (known->type != TYPE_TEXT || match->rows[SOUGHT] <= rows || !short_texts_are_all(known, rows))
        return true;
    Column packed = {.type = TYPE_INTEGER};
    if (!task_check(match->task, error) || !column_allocate(scratch, &packed, rows, error))
        return false;
    short_texts_pack(known, 0, rows, &packed);
    *known = packed;
    return true;
}

/* Nulls get NO_ROW. */
static bool number_values(const Match *match, Arena *scratch, const Column columns[SIDES], KeyNumbers *out,
                          Error *error) {
    KeySearch search = {match, &columns[SOUGHT], .found = out->numbers[SOUGHT]};
    size_t rows = match->rows[KNOWN];
    /* What is searched is mostly unique; what is only grouped mostly is not. */
    size_t expected = match->rows[SOUGHT] ? rows : FIRST_GUESS;
    Column known = columns[KNOWN];
    Dictionary texts;
    IntegerSet integers = {match->task, scratch, expected};
    if (!pack_if_short(match, scratch, &known, error))
        return false;
    if (known.type == TYPE_TEXT) {
        if (!dictionary_start(&texts, scratch, expected, error) ||
            !dictionary_add_column(&texts, match->task, &known, rows, out->numbers[KNOWN], error))
            return false;
        search.texts = &texts;
        out->count = texts.count;
    } else {
        if (!integer_set_build(&integers, &known, rows, out->numbers[KNOWN], error))
            return false;
        search.integers = &integers;
        out->count = integers.count;
    }
    out->is_out_of_order = false;
    return parallel_run((match->rows[SOUGHT] + PART_ROWS - 1) / PART_ROWS, search_part, &search, error);
}

static void number_nulls(const Match *match, const Column columns[SIDES], KeyNumbers *numbering) {
    for (int side = KNOWN; side < SIDES; side++) {
        uint32_t *numbers = numbering->numbers[side];
        for (size_t row = 0; row < match->rows[side]; row++) {
            if (numbers[row] == NO_ROW && column_is_null(&columns[side], row)) {
                numbers[row] = (uint32_t)numbering->count;
                numbering->is_out_of_order = true;
            }
        }
        if (!numbering->is_out_of_order)
            return;
    }
    numbering->count++;
}

static bool number_key(const Match *match, const KeyColumns *key, KeyNumbers *out, Error *error) {
    Arena scratch = arena_make(&match->task->budget);
    Column columns[SIDES] = {key->known, key->sought};
    bool ok = true;
    for (int side = KNOWN; ok && side < SIDES; side++)
        ok = make_hashable(match->task, &scratch, &columns[side], match->rows[side], error);
    ok = ok && number_values(match, &scratch, columns, out, error);
    if (ok && key->nulls_match)
        number_nulls(match, columns, out);
    arena_free(&scratch);
    return ok;
}

/* Renumbers `all` by the pairs of its own numbers and those of `next`. */
static bool combine(const Match *match, KeyNumbers *all, const KeyNumbers *next, Error *error) {
    Arena scratch = arena_make(&match->task->budget);
    Column pairs[SIDES] = {{.type = TYPE_INTEGER}, {.type = TYPE_INTEGER}};
    bool ok = true;
    for (int side = KNOWN; ok && side < SIDES; side++) {
        ok = column_allocate(&scratch, &pairs[side], match->rows[side], error);
        for (size_t row = 0; ok && row < match->rows[side]; row++) {
            uint64_t first = all->numbers[side][row], second = next ? next->numbers[side][row] : 0;
            pairs[side].nulls[row] = first == NO_ROW || second == NO_ROW;
            pairs[side].integers[row] = (int64_t)(second * all->count + first);
            ok = task_tick(match->task, row, error);
        }
    }
    ok = ok && number_values(match, &scratch, pairs, all, error);
    arena_free(&scratch);
    return ok;
}

static bool numbering_start(const Match *match, Arena *arena, KeyNumbers *out, Error *error) {
    *out = (KeyNumbers){0};
    return (out->numbers[KNOWN] = NEW(arena, uint32_t, match->rows[KNOWN], error)) &&
           (out->numbers[SOUGHT] = NEW(arena, uint32_t, match->rows[SOUGHT], error));
}

/* Takes one more key into `all`. */
static bool add_key(const Match *match, const KeyColumns *key, bool is_first, KeyNumbers *all, Error *error) {
    if (is_first)
        return number_key(match, key, all, error);
    Arena scratch = arena_make(&match->task->budget);
    KeyNumbers next;
    bool ok = numbering_start(match, &scratch, &next, error) && number_key(match, key, &next, error) &&
              combine(match, all, &next, error);
    arena_free(&scratch);
    return ok;
}

static bool finish_groups(const Match *match, Arena *arena, KeyNumbers *all, Groups *out, Error *error) {
    if (all->is_out_of_order && !combine(match, all, NULL, error))
        return false;
    *out = (Groups){all->numbers[KNOWN], NEW(arena, uint32_t, all->count, error), all->count};
    if (!out->first_rows)
        return false;
    for (size_t row = 0, seen = 0; seen < out->count; row++) {
        if (out->numbers[row] == seen)
            out->first_rows[seen++] = (uint32_t)row;
    }
    return true;
}

bool keys_match(Task *task, Arena *arena, KeyMatch *out, Error *error) {
    Match match = {task, {out->known_rows, out->sought_rows}};
    KeyNumbers all;
    if (!numbering_start(&match, arena, &all, error))
        return false;
    out->found = all.numbers[SOUGHT];
    all.count = out->known_rows > 0;
    if (!out->known_rows)
        memset(out->found, 0xFF, out->sought_rows * sizeof *out->found);
    for (size_t i = 0; out->known_rows && i < out->key_count; i++) {
        const KeyColumns *key = &out->keys[i];
        assert(key->known.type == key->sought.type || !out->sought_rows); /* keys_align came first */
        if (!add_key(&match, key, i == 0, &all, error))
            return false;
    }
    return finish_groups(&match, arena, &all, &out->known, error);
}

static bool is_grouped_by_spelling(const Column *column) {
    return column->is_spelled && type_is_number(column->type) && !is_plain_integer(column);
}

bool keys_equal(const Column *column, size_t row, size_t other_row) {
    Value value = column_value(column, row), other = column_value(column, other_row);
    if (value.is_null || other.is_null)
        return value.is_null == other.is_null;
    if (!is_grouped_by_spelling(column))
        return value_compare(value, other) == 0;
    char scratch[2][VALUE_TEXT_SIZE];
    return text_equal(column_spelling(column, row, scratch[0]),
                      column_spelling(column, other_row, scratch[1]));
}

bool keys_group(Task *task, Arena *arena, const Column *columns, size_t column_count, size_t rows,
                Groups *out, Error *error) {
    Match match = {task, {rows, 0}};
    KeyNumbers all;
    if (!numbering_start(&match, arena, &all, error))
        return false;
    all.count = rows > 0;
    /* Once every row is alone, further columns can tell no more. */
    for (size_t i = 0; i < column_count && all.count < rows; i++) {
        Arena scratch = arena_make(&task->budget);
        KeyColumns key = {.known = columns[i], .nulls_match = true};
        bool ok = (!is_grouped_by_spelling(&key.known) ||
                   column_spell(&scratch, &key.known, rows, &key.known, error)) &&
                  add_key(&match, &key, i == 0, &all, error);
        arena_free(&scratch);
        if (!ok)
            return false;
    }
    return finish_groups(&match, arena, &all, out, error);
}

bool keys_members(Task *task, Arena *arena, const uint32_t *numbers, size_t rows, size_t group_count,
                  Members *out, Error *error) {
    uint32_t *starts = NEW(arena, uint32_t, group_count + 2, error);
    if (!starts)
        return false;
    /* Counts sit two places on, so that filling leaves each start where it belongs. */
    for (size_t row = 0; row < rows; row++) {
        if (numbers[row] != NO_ROW)
            starts[numbers[row] + (size_t)2]++;
        if (!task_tick(task, row, error))
            return false;
    }
    for (size_t group = 1; group <= group_count; group++)
        starts[group + 1] += starts[group];
    *out = (Members){starts, NEW(arena, uint32_t, starts[group_count + 1], error)};
    if (!out->rows)
        return false;
    for (size_t row = 0; row < rows; row++) {
        if (numbers[row] != NO_ROW)
            out->rows[starts[numbers[row] + (size_t)1]++] = (uint32_t)row;
        if (!task_tick(task, row, error))
            return false;
    }
    return true;
}
