#include "shapes/sample.h"

#include "graph/graph.h"
#include "shapes/ids.h"

#include <ctype.h>

enum { STRETCHES = 64, FEWEST_ROWS = 4096, MOST_ROWS = 16384, ROWS_PER_SAMPLED = 64, LONGEST_CODE = 24 };

static bool choose_rows(Sample *sample, Error *error) {
    size_t rows = sample->specimen->table->row_count;
    size_t count = rows / ROWS_PER_SAMPLED / STRETCHES * STRETCHES;
    count = count < FEWEST_ROWS ? FEWEST_ROWS : count > MOST_ROWS ? MOST_ROWS : count;
    sample->count = count < rows ? count : rows;
    sample->rows = NEW(sample->arena, uint32_t, sample->count, error);
    size_t length = count / STRETCHES, left_out = rows - sample->count;
    for (size_t i = 0; sample->rows && i < sample->count; i++)
        sample->rows[i] = (uint32_t)(i + i / length * left_out / (STRETCHES - 1));
    return sample->rows != NULL;
}

bool sample_number_texts(const Sample *sample, const Text *texts, Numbering *out, Error *error) {
    Arena scratch = arena_make(sample->arena->budget);
    Dictionary seen = {0};
    *out = (Numbering){new_unset(sample->arena, sample->count, error)};
    bool ok = out->numbers && dictionary_start(&seen, &scratch, sample->count, error);
    for (size_t i = 0; ok && i < sample->count; i++) {
        out->filled += texts[i].length > 0;
        ok = !texts[i].length || dictionary_add(&seen, texts[i], &out->numbers[i], error);
    }
    out->distinct = seen.count;
    arena_free(&scratch);
    return ok && task_check(sample->specimen->task, error);
}

bool sample_number_pairs(const Sample *sample, const uint32_t *first, const uint32_t *second, Numbering *out,
                         Error *error) {
    Arena scratch = arena_make(sample->arena->budget);
    uint32_t *pairs = NEW(&scratch, uint32_t, 2 * sample->count, error);
    Text *texts = pairs ? NEW(&scratch, Text, sample->count, error) : NULL;
    for (size_t i = 0; texts && i < sample->count; i++) {
        pairs[2 * i] = first[i];
        pairs[2 * i + 1] = second[i];
        if (first[i] != NO_ROW || second[i] != NO_ROW)
            texts[i] = (Text){(const char *)&pairs[2 * i], 2 * sizeof *pairs};
    }
    bool ok = texts && sample_number_texts(sample, texts, out, error);
    arena_free(&scratch);
    return ok;
}

static bool is_code(Text cell) {
    bool has_digit = false, has_other = false;
    for (size_t i = 0; i < cell.length; i++) {
        unsigned char byte = (unsigned char)cell.bytes[i];
        if (byte == ' ' || i == LONGEST_CODE)
            return false;
        has_digit |= isdigit(byte) != 0;
        has_other |= islower(byte) || byte >= 0x80;
    }
    return has_digit || (!has_other && cell.length <= strlen("ABCD"));
}

static bool is_json(Text cell) {
    return text_is(cell, "[]") || text_starts_with(cell, TEXT("{\"")) ||
           text_starts_with(cell, TEXT("[\"")) || text_starts_with(cell, TEXT("[{"));
}

static bool sample_column(const Sample *sample, const Column *column, SampledColumn *out, Error *error) {
    *out = (SampledColumn){column->name, column->type, NEW(sample->arena, Text, sample->count, error)};
    size_t codes = 0, nested = 0, totals = 0;
    for (size_t i = 0; out->cells && i < sample->count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        Text cell = column_spelling(column, sample->rows[i], scratch);
        if (cell.bytes == scratch && !arena_keep(sample->arena, &cell, error))
            return false;
        out->cells[i] = text_trim(cell);
        Text subject;
        totals += i + 1 == sample->count && looks_like_total(out->cells[i], &subject);
        codes += out->cells[i].length && is_code(out->cells[i]);
        nested += is_json(out->cells[i]);
    }
    if (!out->cells || !sample_number_texts(sample, out->cells, &out->values, error))
        return false;
    out->holds_json = nested * 2 > out->values.filled;
    out->holds_codes = codes && (codes + totals) * 10 >= out->values.filled * 9;
    return true;
}

bool sample_take(Sample *sample, Error *error) {
    const Table *table = sample->specimen->table;
    if (sample->columns)
        return true;
    sample->width = table->column_count < MAX_SAMPLED_COLUMNS ? table->column_count : MAX_SAMPLED_COLUMNS;
    sample->columns = NEW(sample->arena, SampledColumn, sample->width, error);
    if (!sample->columns || !choose_rows(sample, error))
        return false;
    for (size_t i = 0; i < sample->width; i++)
        if (!sample_column(sample, &table->columns[i], &sample->columns[i], error))
            return false;
    return true;
}

bool sample_determines(const Sample *sample, size_t from, size_t to, bool *out, Error *error) {
    const Numbering *keys = &sample->columns[from].values, *values = &sample->columns[to].values;
    uint32_t *seen = new_unset(sample->arena, keys->distinct, error);
    size_t repeats = 0, slips = 0;
    for (size_t i = 0; seen && i < sample->count; i++) {
        uint32_t key = keys->numbers[i], value = values->numbers[i];
        if (key == NO_ROW || value == NO_ROW)
            continue;
        repeats += seen[key] != NO_ROW;
        slips += seen[key] != NO_ROW && seen[key] != value;
        seen[key] = value;
    }
    *out = slips * 20 <= repeats;
    arena_release(sample->arena, seen);
    return seen != NULL;
}

size_t sample_find_label(const Sample *sample, size_t key) {
    static const Name NO_NAME = {0};
    size_t best = NO_COLUMN;
    int best_points = 0;
    for (size_t i = 0; i < sample->width; i++) {
        const SampledColumn *column = &sample->columns[i];
        if (i == key || column->type != TYPE_TEXT || column->values.filled * 10 < sample->count * 8 ||
            column->values.distinct * 2 <= column->values.filled)
            continue;
        int rank = name_label_rank(&sample->names[i], key == NO_COLUMN ? &NO_NAME : &sample->names[key]);
        if (column->holds_codes && !rank)
            continue;
        int points =
            1 + rank + 2 * (key != NO_COLUMN && i == key + 1) + 2 * (column->values.filled == sample->count);
        if (points > best_points) {
            best = i;
            best_points = points;
        }
    }
    return best;
}

bool lookup_start(Lookup *lookup, Arena *arena, Error *error) {
    *lookup = (Lookup){0};
    return dictionary_start(&lookup->wanted, arena, FEWEST_ROWS, error);
}

bool lookup_want(Lookup *lookup, Text text, Error *error) {
    uint32_t number;
    return dictionary_find(&lookup->wanted, text) != NO_ROW ||
           (arena_keep(lookup->wanted.arena, &text, error) &&
            dictionary_add(&lookup->wanted, text, &number, error));
}

bool lookup_search(Lookup *lookup, const Specimen *specimen, size_t column, Text (*tidy)(Text),
                   Error *error) {
    const Table *table = specimen->table;
    size_t missing = lookup->wanted.count;
    lookup->is_found = NEW(lookup->wanted.arena, bool, missing, error);
    for (size_t row = 0; lookup->is_found && missing && row < table->row_count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        Text value = column_spelling(&table->columns[column], row, scratch);
        uint32_t number = dictionary_find(&lookup->wanted, tidy ? tidy(value) : value);
        if (number != NO_ROW && !lookup->is_found[number]) {
            lookup->is_found[number] = true;
            missing--;
        }
        if (!task_tick(specimen->task, row, error))
            return false;
    }
    return lookup->is_found != NULL;
}

bool lookup_has(const Lookup *lookup, Text text) {
    uint32_t number = dictionary_find(&lookup->wanted, text);
    return number != NO_ROW && lookup->is_found[number];
}
