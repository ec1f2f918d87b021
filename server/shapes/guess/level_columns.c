#include "shapes/guess/level_columns.h"

#include "shapes/ids.h"

enum { LONGEST_LABEL = 120, PROBES = 256 };

static bool is_flag(Text cell) {
    static const char *const WORDS[] = {"y", "n", "yes", "no", "true", "false", "t", "f", "x"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (cell.length == strlen(WORDS[i]) && text_equal_folded(cell, text_of(WORDS[i])))
            return true;
    return false;
}

/* "Team lead email" after "Team name" describes that level, and is none itself. */
static bool is_contact(const Sample *sample, size_t index) {
    Text own = text_of(sample->names[index].whole),
         before = text_of(index ? sample->names[index - 1].whole : "");
    size_t start = strlen("team");
    return text_ends_with(own, TEXT("email")) && !text_ends_with(before, TEXT("email")) &&
           before.length >= start && text_starts_with(own, text_slice(before, 0, start));
}

/* Text, but neither flags nor prose. */
static bool holds_labels(const Sample *sample, size_t index) {
    const SampledColumn *column = &sample->columns[index];
    size_t bytes = 0, flags = 0;
    for (size_t i = 0; i < sample->count; i++) {
        bytes += column->cells[i].length;
        flags += column->values.distinct <= 2 && is_flag(column->cells[i]);
    }
    return column->type == TYPE_TEXT && !column->holds_json && flags < column->values.filled &&
           bytes <= LONGEST_LABEL * column->values.filled;
}

static bool may_be_key(const Sample *sample, size_t index) {
    const SampledColumn *column = &sample->columns[index];
    const Name *name = &sample->names[index];
    if (column->type == TYPE_TEXT)
        return column->holds_codes;
    if (!column->values.filled || !type_is_number(column->type))
        return false;
    if (name->meanings & NAME_MEASURE)
        return name->level_number > 0;
    return column->type == TYPE_INTEGER || (name->meanings & (NAME_KEY | NAME_LEVEL));
}

/* How sure it is that `label` names the codes in `key`; 0 if it does not. */
static bool rate_pair(const Sample *sample, size_t key, size_t label, int *out, Error *error) {
    Numbering codes = sample->columns[key].values, labels = sample->columns[label].values;
    const Name *key_name = &sample->names[key], *label_name = &sample->names[label];
    bool is_alike = names_share_subject(key_name, label_name) ||
                    (key_name->level_number && key_name->level_number == label_name->level_number);
    bool is_beside = label == key + 1 || key == label + 1;
    bool code_tells, label_tells;
    *out = 0;
    if (key_name->level_number != label_name->level_number && key_name->level_number &&
        label_name->level_number)
        return true;
    if (!sample_determines(sample, key, label, &code_tells, error) ||
        !sample_determines(sample, label, key, &label_tells, error))
        return false;
    bool fill_alike = codes.filled * 10 >= labels.filled * 9 && labels.filled * 10 >= codes.filled * 9;
    bool is_even = code_tells && labels.distinct * 10 >= codes.distinct * (is_beside ? 7 : 9);
    /* Amounts differ from row to row as labels do, so a number needs more than that to be their code. */
    bool is_amount = sample->columns[key].type != TYPE_TEXT &&
                     !(key_name->meanings & (NAME_KEY | NAME_LEVEL)) && label != key + 1;
    /* A code may count within its parent, and then only its name says whose it is. */
    if (fill_alike && (is_alike || (is_even && !is_amount)))
        *out = 1 + 8 * is_alike + 4 * (code_tells && label_tells) + 2 * is_beside + (label == key + 1);
    return true;
}

/* Gives each column of labels its best key, the surest pairs first. */
static bool pair_columns(const Sample *sample, const bool *is_label, size_t *keys, bool *is_taken,
                         Error *error) {
    int rates[MAX_SAMPLED_COLUMNS][MAX_SAMPLED_COLUMNS] = {0};
    for (size_t label = 0; label < sample->width; label++) {
        keys[label] = label;
        for (size_t key = 0; is_label[label] && !sample->columns[label].holds_codes && key < sample->width;
             key++)
            if (may_be_key(sample, key) && !rate_pair(sample, key, label, &rates[label][key], error))
                return false;
        if (!task_check(sample->specimen->task, error))
            return false;
    }
    for (int rate = 16; rate > 0; rate--)
        for (size_t label = 0; label < sample->width; label++)
            for (size_t key = 0; key < sample->width; key++)
                if (rates[label][key] == rate && keys[label] == label && !is_taken[key]) {
                    keys[label] = key;
                    is_taken[key] = true;
                }
    return true;
}

static bool number_values(const Sample *sample, LevelColumn *level, Error *error) {
    const SampledColumn *labels = &sample->columns[level->label];
    Text *cells = NEW(sample->arena, Text, sample->count, error);
    size_t placeholders = 0;
    for (size_t i = 0; cells && i < sample->count; i++) {
        Text cell = sample->columns[level->key].cells[i], subject;
        bool is_total = looks_like_total(cell, &subject);
        bool is_placeholder = cell.length && looks_like_null(cell);
        level->has_totals |= is_total;
        if (is_placeholder && placeholders++)
            level->placeholder = cell;
        cells[i] = (is_total && !subject.length) || is_placeholder ? TEXT("") : cell;
    }
    if (!cells || !sample_number_texts(sample, cells, &level->values, error))
        return false;
    return level->values.distinct >= labels->values.distinct || level->key == level->label ||
           sample_number_pairs(sample, level->values.numbers, labels->values.numbers, &level->values, error);
}

/* Numbers go by first appearance, so two columns that say the same have equal ones. */
static LevelColumn *find_twin(const Sample *sample, LevelColumns *levels, const LevelColumn *level) {
    for (LevelColumn *other = levels->items; other < levels->items + levels->count; other++)
        if ((other->number == level->number || !other->number || !level->number) &&
            level->values.distinct > 1 &&
            memcmp(other->values.numbers, level->values.numbers, sample->count * sizeof(uint32_t)) == 0)
            return other;
    return NULL;
}

bool starts_codes(const Sample *sample, const SampledColumn *upper, const SampledColumn *lower) {
    size_t rows = 0, started = 0;
    for (size_t i = 0; upper->holds_codes && lower->holds_codes && i < sample->count;
         i += sample->count / PROBES + 1) {
        Text start = upper->cells[i], code = lower->cells[i];
        if (!start.length || !code.length)
            continue;
        while (start.length > 1 && code.length == upper->cells[i].length &&
               start.bytes[start.length - 1] == '0')
            start.length--;
        rows++;
        started += code.length > start.length && text_starts_with(code, start);
    }
    return started && started * 10 >= rows * 8 && upper->values.distinct > 1;
}

static bool nests_by_spelling(const Sample *sample, size_t index) {
    const SampledColumn *column = &sample->columns[index];
    for (const SampledColumn *other = sample->columns; other < sample->columns + sample->width; other++)
        if (starts_codes(sample, other, column) || starts_codes(sample, column, other))
            return true;
    return false;
}

bool find_level_columns(const Sample *sample, LevelColumns *out, Error *error) {
    bool is_label[MAX_SAMPLED_COLUMNS] = {0}, is_taken[MAX_SAMPLED_COLUMNS] = {0};
    size_t keys[MAX_SAMPLED_COLUMNS];
    for (size_t i = 0; i < sample->width; i++)
        is_label[i] = holds_labels(sample, i) && !is_contact(sample, i);
    if (!pair_columns(sample, is_label, keys, is_taken, error))
        return false;
    out->count = 0;
    for (size_t i = 0; i < sample->width && out->count < MAX_LEVELS; i++) {
        const Name *name = &sample->names[i], *key_name = &sample->names[keys[i]];
        bool is_named = (name->meanings | key_name->meanings) & NAME_LEVEL;
        if (is_taken[i] ||
            !(is_label[i] || (may_be_key(sample, i) && (is_named || nests_by_spelling(sample, i)))))
            continue;
        LevelColumn level = {keys[i], i, UINT64_C(1) << i | UINT64_C(1) << keys[i],
                             .number = name->level_number ? name->level_number : key_name->level_number,
                             .is_named = is_named};
        if (!number_values(sample, &level, error))
            return false;
        LevelColumn *twin = find_twin(sample, out, &level);
        if (twin && twin->is_named && level.is_named && level.values.distinct < FEW_VALUES &&
            !names_share_subject(name, &sample->names[twin->label]))
            twin = NULL;
        if (!twin && level.values.filled) {
            out->items[out->count++] = level;
        } else if (twin) {
            /* Any two columns that differ on every row are twins, and that says nothing of either. */
            bool is_trivial = level.values.distinct == level.values.filled;
            bool is_better = (level.is_named && !twin->is_named) ||
                             (sample->columns[twin->label].holds_codes && !sample->columns[i].holds_codes);
            level.columns |= is_trivial ? 0 : twin->columns;
            twin->columns |= is_trivial ? 0 : level.columns;
            *twin = is_better ? level : *twin;
        }
    }
    return true;
}
