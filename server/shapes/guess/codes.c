/* Finds a column of codes that nest. The codes' spelling suggests a rule, the tree is built by it, and the
 * tree is then judged. Any numbers nest somehow: 12 starts with 1, and 1010 looks like a child of 1000. So
 * most codes must have a parent just one level up, and the codes must not simply count the rows. */
#include "graph/graph.h"
#include "shapes/code_tree.h"
#include "shapes/guess/shapes.h"
#include "shapes/ids.h"

#include <ctype.h>

enum { LONGEST_CODE = 64, MAX_CODE_COLUMNS = 4 };

typedef struct {
    const Sample *sample;
    size_t column;
    SampledColumn cells; /* just the codes */
    bool has_titles;     /* in the same cells, as in "1.2 Design" */
    CodeTree tree;       /* of the sampled rows and their ancestors */
    uint32_t *items;     /* by sampled row */

    /* Of the sampled codes. */
    size_t linked;
    size_t linked_directly; /* no level is missing between them and their parents */
    size_t lone;
    bool is_deep;
} Codes;

static Text first_word(Text cell) {
    size_t space = text_find(cell, TEXT(" "));
    return space == SIZE_MAX ? cell : text_slice(cell, 0, space);
}

static bool is_counter(const SampledColumn *column, const Sample *sample) {
    int64_t low = INT64_MAX, high = 0, step = 0, first = -1;
    size_t others = 0;
    for (size_t i = 0; i < sample->count; i++) {
        /* What comes before the number, as in E001, is the same for all. */
        Text digits = column->cells[i];
        size_t start = 0;
        while (start < digits.length && start < column->cells[0].length &&
               !isdigit((unsigned char)digits.bytes[start]) &&
               digits.bytes[start] == column->cells[0].bytes[start])
            start++;
        int64_t number;
        if (!digits.length)
            continue;
        digits.length -= text_ends_with(digits, TEXT("."));
        if (!text_to_integer(text_slice(digits, start, digits.length), &number) || number < 0) {
            if (++others * 10 > sample->count)
                return false;
            continue;
        }
        first = first < 0 ? number : first;
        low = number < low ? number : low;
        high = number > high ? number : high;
        for (int64_t other = number > first ? number - first : first - number; other;) {
            int64_t remainder = step % other;
            step = other;
            other = remainder;
        }
    }
    if (!step)
        return true;
    uint64_t places = (uint64_t)((high - low) / step) + 1;
    return (double)sample->specimen->table->row_count > 0.6 * (double)places;
}

/* Where each level takes two or three digits, a code that ends between them has a 0 for its last digit only
 * by chance, and the first of each family is 01. */
static size_t padded_step(const SampledColumn *column, size_t rows, size_t length) {
    size_t by_length[LONGEST_CODE + 1] = {0}, counted_from_01 = 0;
    for (size_t i = 0; i < rows; i++) {
        char room[LONGEST_CODE];
        Text key = code_key((CodeRule){CODES_PADDED, 1}, text_clip(column->cells[i], LONGEST_CODE), room);
        by_length[key.length]++;
        counted_from_01 += key.length > 2 && key.length + 2 >= length && key.bytes[key.length - 2] == '0';
    }
    for (size_t step = 3; step > 1; step--) {
        size_t on = 0, off = 0;
        for (size_t i = 1; i + step <= length; i++)
            *(i % step ? &off : &on) += by_length[i];
        if (length >= 2 * step && length % step == 0 && off * 4 <= on && on &&
            counted_from_01 * 4 >= column->values.filled)
            return step;
    }
    return 1;
}

static CodeRule suggest_rule(const SampledColumn *column, size_t rows) {
    size_t dotted = 0, elevens = 0, nines = 0, shortest = SIZE_MAX, longest = 0, most_parts = 0,
           long_ends = 0;
    size_t padded_parts = 0;
    for (size_t i = 0; i < rows; i++) {
        char room[2][LONGEST_CODE];
        Text code = text_clip(column->cells[i], LONGEST_CODE), low, high, subject;
        if (!code.length || looks_like_total(code, &subject))
            continue;
        Text outline = code_key((CodeRule){CODES_OUTLINE, 1}, code, room[0]), last = outline;
        size_t length = code_key((CodeRule){CODES_PREFIX, 1}, code, room[1]).length, parts = 0;
        for (Text rest = outline; text_next_piece(&rest, TEXT("."), &last);)
            parts++;
        shortest = length < shortest ? length : shortest;
        longest = length > longest ? length : longest;
        most_parts = parts > most_parts ? parts : most_parts;
        if (parts < 2 || code_has_check_digit(code) || code_is_range(code, &low, &high))
            continue;
        dotted++;
        elevens += text_is(last, "11");
        nines += text_is(last, "9");
        long_ends += last.length > 1 && last.bytes[0] != '0';
        padded_parts += last.length > 2 && text_ends_with(last, TEXT("0"));
    }
    /* An outline reaches 1.11 only by way of 1.9, so more elevens than nines mean that 01.11 is under 01.1.
     */
    bool nests_within_parts = (elevens > nines && long_ends * 4 >= dotted) || long_ends * 4 >= dotted * 3;
    if (dotted * 3 >= column->values.filled && !nests_within_parts && padded_parts * 10 < dotted)
        return (CodeRule){CODES_OUTLINE, 1};
    if (shortest == longest)
        return (CodeRule){CODES_PADDED, padded_step(column, rows, longest)};
    return (CodeRule){CODES_PREFIX, 1};
}

/* Lists, in the table's order, the sampled codes and those that may be their ancestors. */
static bool gather_codes(Codes *codes, Error *error) {
    const Sample *sample = codes->sample;
    const Table *table = sample->specimen->table;
    const Text *cells = codes->cells.cells;
    char room[LONGEST_CODE];
    Lookup starts;
    Text *gathered = NULL;
    size_t count = 0, capacity = 0, next = 0;
    if (!(codes->items = NEW(sample->arena, uint32_t, sample->count, error)) ||
        !lookup_start(&starts, sample->arena, error))
        return false;
    for (size_t i = 0; sample->count < table->row_count && i < sample->count; i++)
        for (Text key = code_key(codes->tree.rule, text_clip(cells[i], LONGEST_CODE), room);
             key.length > 1;) {
            key.length--;
            if (!lookup_want(&starts, key, error))
                return false;
        }
    for (size_t row = 0; row < table->row_count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        bool is_sampled = next < sample->count && sample->rows[next] == row;
        Text code = text_clip(column_spelling(&table->columns[codes->column], row, scratch), LONGEST_CODE),
             low, high;
        code = codes->has_titles ? first_word(code) : code;
        if (!task_tick(sample->specimen->task, row, error))
            return false;
        if (!is_sampled &&
            dictionary_find(&starts.wanted, code_key(codes->tree.rule, code, room)) == NO_ROW &&
            !(codes->tree.rule.style == CODES_PREFIX && count < 4 * sample->count &&
              code_is_range(code, &low, &high)))
            continue;
        if (!RESERVE(sample->arena, gathered, capacity, count + 1, error) ||
            !arena_keep(sample->arena, &code, error))
            return false;
        if (is_sampled)
            codes->items[next++] = (uint32_t)count;
        gathered[count++] = text_trim(code);
    }
    codes->tree.codes = gathered;
    codes->tree.count = count;
    return true;
}

static size_t count_points(Text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.bytes[i] == '.';
    return count;
}

/* Whether no level lies between the two. `is_usual` says, by length, which keys make up a level. */
static bool is_direct(const CodeTree *tree, uint32_t item, const bool *is_usual) {
    Text key = tree->keys[item], above = tree->keys[tree->parents[item]];
    if (tree->rule.style == CODES_OUTLINE)
        return count_points(key) <= count_points(above) + 1;
    for (size_t length = above.length + 1; length < key.length; length++)
        if (is_usual[length] && (tree->rule.style == CODES_PREFIX || key.bytes[length - 1] != '0'))
            return false;
    return true;
}

static bool survey_tree(Codes *codes, Error *error) {
    const CodeTree *tree = &codes->tree;
    bool is_usual[LONGEST_CODE + 1] = {0};
    size_t by_length[LONGEST_CODE + 1] = {0}, shorter = 0;
    bool *is_parent = NEW(codes->sample->arena, bool, tree->count, error);
    if (!is_parent)
        return false;
    for (size_t item = 0; item < tree->count; item++) {
        by_length[tree->keys[item].length]++;
        if (tree->parents[item] != NO_ROW)
            is_parent[tree->parents[item]] = true;
    }
    /* A level has at least half as many codes as the levels above it have together. */
    for (size_t length = 1; length <= LONGEST_CODE; shorter += by_length[length++])
        is_usual[length] = by_length[length] && by_length[length] * 2 >= shorter;
    for (size_t i = 0; i < codes->sample->count; i++) {
        uint32_t item = codes->items[i], parent = tree->parents[item];
        codes->linked += parent != NO_ROW;
        codes->linked_directly += parent != NO_ROW && is_direct(tree, item, is_usual);
        codes->lone += parent == NO_ROW && !is_parent[item];
        codes->is_deep |= parent != NO_ROW && tree->parents[parent] != NO_ROW;
    }
    return true;
}

/* Accounts are often numbered in round steps with no headings at all. Then many tops stand alone, or the list
 * opens with an account that is no heading. */
static bool is_just_rounded(const Codes *codes, size_t label) {
    static const char *const FIRST_ACCOUNTS[] = {"cash", "petty cash", "bank", "checking"};
    const Sample *sample = codes->sample;
    Text first = label == NO_COLUMN ? TEXT("") : sample->columns[label].cells[0];
    for (size_t i = 0; i < COUNT_OF(FIRST_ACCOUNTS); i++) {
        Text word = text_of(FIRST_ACCOUNTS[i]);
        if (codes->tree.parents[codes->items[0]] == NO_ROW &&
            text_equal_folded(text_clip(first, word.length), word))
            return true;
    }
    return codes->lone > 2 && codes->lone * 2 > sample->count - codes->linked;
}

static Strength weigh(const Codes *codes, size_t label) {
    bool has_label = label != NO_COLUMN;
    const Sample *sample = codes->sample;
    size_t count = sample->count;
    CodeStyle style = codes->tree.rule.style;
    bool is_key = codes->column == 0 || (sample->names[codes->column].meanings & NAME_KEY);
    if (codes->linked * 2 < count || codes->lone * 4 > count ||
        codes->linked_directly * 10 < codes->linked * 7 ||
        (!has_label && sample->width > 1 && !(is_key && codes->is_deep)))
        return STRENGTH_WEAK;
    if (style == CODES_PADDED && is_just_rounded(codes, label))
        return STRENGTH_WEAK;
    if (style == CODES_PADDED)
        return !is_key && !codes->is_deep ? STRENGTH_WEAK
               : codes->is_deep           ? STRENGTH_LIKELY
                                          : STRENGTH_PLAUSIBLE;
    return codes->is_deep || style == CODES_OUTLINE ? STRENGTH_CLEAR : STRENGTH_LIKELY;
}

static bool has_totals(const SampledColumn *column, size_t rows) {
    Text subject;
    for (size_t i = 0; i < rows; i++)
        if (looks_like_total(column->cells[i], &subject))
            return true;
    return false;
}

static bool add_codes(const Codes *codes, Readings *readings, Error *error) {
    static const char *const RULES[] = {"start with their parent's code",
                                        "are their parent's code with a zero filled in",
                                        "are outline numbers below another"};
    const Sample *sample = codes->sample;
    const char *name = sample->columns[codes->column].name;
    CodeRule rule = codes->tree.rule;
    uint32_t *parents = NEW(sample->arena, uint32_t, sample->count, error);
    for (size_t i = 0; parents && i < sample->count; i++)
        parents[i] = codes->tree.parents[codes->items[i]];
    Numbering families;
    if (!parents || !sample_number_pairs(sample, parents, parents, &families, error))
        return false;
    size_t label = codes->has_titles ? codes->column : sample_find_label(sample, codes->column);
    json_t *code = json_sprintf("%s%s", name, codes->has_titles ? "_code" : "");
    json_t *options = json_pack("{s:o, s:s, s:b}", "code", json_incref(code), "code_style",
                                CODE_STYLES[rule.style], "sort_codes", rule.style == CODES_OUTLINE);
    json_object_set_new(options, "skip_totals", json_boolean(has_totals(&codes->cells, sample->count)));
    if (rule.style == CODES_PADDED)
        json_object_set_new(options, "code_step", json_integer((json_int_t)rule.step));
    if (label != NO_COLUMN)
        json_object_set_new(options, "names", json_pack("[s]", sample->columns[label].name));
    ShapeReading reading = {SHAPE_CODES, weigh(codes, label), .steps = steps_with_nest(options),
                            .families = families.numbers};
    if (codes->has_titles)
        json_array_insert_new(reading.steps, 0,
                              step_parting(name, json_incref(code), " .*", "^\\S+[\\s:-]*"));
    json_decref(code);
    return readings_add(readings, reading, error, "%zu%% of the codes in \"%s\" %s",
                        100 * codes->linked / sample->count, name, RULES[rule.style]);
}

/* II starts with I, and is not below it. */
static bool holds_roman_numerals(const SampledColumn *column, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < column->cells[row].length; i++)
            if (!strchr("IVXL", column->cells[row].bytes[i]))
                return false;
    return true;
}

/* The parts of an address such as 10.0.0.1 are equally many, and 10.0.0.12 is not below it. */
static bool has_even_parts(const SampledColumn *column, size_t rows) {
    size_t points = count_points(column->cells[0]);
    for (size_t row = 0; points > 1 && row < rows; row++)
        if (count_points(column->cells[row]) != points)
            return false;
    return points > 1;
}

static bool may_hold_codes(const Codes *codes) {
    const Sample *sample = codes->sample;
    const SampledColumn *column = &codes->cells;
    unsigned meanings = sample->names[codes->column].meanings;
    if (!column->holds_codes || (meanings & (NAME_SIDEWAYS | NAME_PARENT)))
        return false;
    if (column->type != TYPE_TEXT && ((meanings & NAME_MEASURE) || !type_is_number(column->type)))
        return false;
    if (column->values.filled * 10 < sample->count * 8 || !is_nearly_distinct(column->values))
        return false;
    return !holds_roman_numerals(column, sample->count) && !is_counter(column, sample);
}

/* Takes the first word of each cell as its code, if nearly all start with a digit and go on after it. */
static bool part_titles(Codes *codes, Error *error) {
    const Sample *sample = codes->sample;
    const Text *cells = codes->cells.cells;
    size_t titled = 0;
    for (size_t i = 0; i < sample->count; i++)
        titled += cells[i].length && isdigit((unsigned char)cells[i].bytes[0]) &&
                  first_word(cells[i]).length < cells[i].length;
    if (codes->cells.type != TYPE_TEXT || titled * 20 < sample->count * 19)
        return true;
    Text *words = NEW(sample->arena, Text, sample->count, error);
    for (size_t i = 0; words && i < sample->count; i++)
        words[i] = first_word(cells[i]);
    codes->cells.cells = words;
    codes->has_titles = codes->cells.holds_codes = true;
    return words && sample_number_texts(sample, words, &codes->cells.values, error);
}

static bool try_codes(Codes *codes, Readings *readings, Error *error) {
    const Sample *sample = codes->sample;
    codes->tree.rule = suggest_rule(&codes->cells, sample->count);
    if (codes->tree.rule.style == CODES_PREFIX && has_even_parts(&codes->cells, sample->count))
        return true;
    if (!gather_codes(codes, error) ||
        !code_tree_build(&codes->tree, sample->specimen->task, sample->arena, error))
        return false;
    return survey_tree(codes, error) &&
           (codes->linked * 5 < sample->count || add_codes(codes, readings, error));
}

bool find_codes(Sample *sample, Readings *readings, Error *error) {
    for (size_t i = 0, tried = 0; i < sample->width && tried < MAX_CODE_COLUMNS; i++) {
        Codes codes = {sample, i, sample->columns[i]};
        if (!part_titles(&codes, error))
            return false;
        if (!may_hold_codes(&codes))
            continue;
        tried++;
        if (!try_codes(&codes, readings, error))
            return false;
    }
    return true;
}
