/* Finds level columns by which column determines which: a city is in one country, and a country has several
 * cities. Labels such as "Other" repeat under several parents, so this need only hold for most values.
 *
 * 1. Every two columns are tested for whether one nests in the other.
 * 2. The best chain of such columns is found, favouring length, neighbours and the usual names.
 * 3. The chain is judged. A column that differs on every row nests in anything, and most flat tables have a
 *    city with its country somewhere. So the chain must be what the table is about.
 * 4. The best chain that leaves out one of its columns is its rival. */
#include "graph/graph.h"
#include "shapes/guess/level_columns.h"
#include "shapes/guess/shapes.h"

/* How the values of a lower column lie in those of an upper one, on the rows that have both. */
typedef struct {
    size_t rows;
    size_t uppers;
    size_t lowers;
    size_t pairs;
    size_t ends;      /* upper values that also have a row with no lower one */
    bool is_prefixed; /* the lower codes start with the upper ones */
} Nesting;

typedef struct {
    uint8_t levels[MAX_LEVELS]; /* from the top down */
    size_t count;
    uint32_t members; /* a bit for each */
    int points;
} Chain;

typedef struct {
    const Sample *sample;
    LevelColumns columns;
    Nesting nestings[MAX_LEVELS][MAX_LEVELS]; /* by upper and lower */
} Search;

static bool measure(const Sample *sample, Numbering upper, Numbering lower, Nesting *out, Error *error) {
    enum { HAS_LOWER = 1, HAS_END = 2 };
    Arena scratch = arena_make(sample->arena->budget);
    Sample brief = {sample->specimen, .arena = &scratch, .count = sample->count};
    uint8_t *marks = NEW(&scratch, uint8_t, upper.distinct + lower.distinct, error);
    Numbering pairs;
    bool ok = marks && sample_number_pairs(&brief, upper.numbers, lower.numbers, &pairs, error);
    for (size_t i = 0, seen = 0; ok && i < sample->count; i++) {
        bool is_new = pairs.numbers[i] == seen;
        seen += is_new;
        if (upper.numbers[i] == NO_ROW)
            continue;
        marks[upper.numbers[i]] |= lower.numbers[i] == NO_ROW ? HAS_END : HAS_LOWER;
        if (lower.numbers[i] == NO_ROW)
            continue;
        out->rows++;
        out->pairs += is_new;
        out->lowers += !marks[upper.distinct + lower.numbers[i]];
        marks[upper.distinct + lower.numbers[i]] = 1;
    }
    for (size_t i = 0; ok && i < upper.distinct; i++) {
        out->uppers += marks[i] & HAS_LOWER;
        out->ends += marks[i] == (HAS_LOWER | HAS_END);
    }
    arena_free(&scratch);
    return ok;
}

static bool are_numbered(const Search *search, size_t upper, size_t lower) {
    const LevelColumn *items = search->columns.items;
    return items[upper].number && items[upper].number < items[lower].number;
}

static bool are_neighbours(size_t upper, size_t lower) {
    return upper + 1 == lower || lower + 1 == upper;
}

/* The share of the lower values' places that are a value's only one, in percent. */
static size_t purity(Nesting nesting) {
    return nesting.pairs ? 100 * nesting.lowers / nesting.pairs : 0;
}

static bool nests(const Search *search, size_t upper, size_t lower) {
    const LevelColumn *above = &search->columns.items[upper], *below = &search->columns.items[lower];
    Nesting nesting = search->nestings[upper][lower], turned = search->nestings[lower][upper];
    bool is_turned = nesting.pairs == nesting.uppers && turned.pairs > turned.uppers;
    if (!nesting.rows || are_numbered(search, upper, lower))
        return nesting.rows && !is_turned;
    bool are_named = (above->is_named && below->is_named) || nesting.is_prefixed,
         is_next = upper + 1 == lower;
    /* A few rows cannot show that a level branches, so there the names and the order decide. */
    if (are_named && is_next && nesting.uppers < FEW_VALUES && nesting.pairs == nesting.lowers)
        return true;
    /* A column with one value is more often a note on the file than its top. */
    if (above->values.distinct == 1 && above->values.filled * 10 >= search->sample->count * 9 &&
        !(above->is_named && are_neighbours(upper, lower)))
        return false;
    /* A level that most rows skip is a remark, unless it stands among the levels and has their name. */
    if (nesting.rows * 10 < below->values.filled * 9 && !(above->is_named && nesting.rows > nesting.uppers))
        return false;
    bool grows = (nesting.pairs + nesting.ends) * 100 >= nesting.uppers * (are_named ? 101 : 115);
    bool is_finer = nesting.lowers > nesting.uppers || (nesting.pairs == nesting.lowers && nesting.ends);
    return grows && is_finer && purity(nesting) >= (is_next ? (are_named ? 40 : 60) : are_named ? 70 : 90);
}

static bool may_extend(const Search *search, const Chain *chain, size_t lower) {
    if ((chain->members >> lower & 1) || !nests(search, chain->levels[chain->count - 1], lower))
        return false;
    for (size_t i = 0; i + 1 < chain->count; i++)
        if (!are_numbered(search, chain->levels[i], lower) &&
            purity(search->nestings[chain->levels[i]][lower]) < 40)
            return false;
    return true;
}

static Chain extended(const Search *search, Chain chain, size_t lower) {
    const LevelColumn *level = &search->columns.items[lower];
    chain.points += 10 + 2 * level->is_named + 4 * (level->number > 0);
    if (chain.count)
        chain.points += 3 * are_neighbours(chain.levels[chain.count - 1], lower);
    chain.levels[chain.count++] = (uint8_t)lower;
    chain.members |= 1U << lower;
    return chain;
}

/* Keeps, for each column, the best chain that ends at it, and lengthens them until none improves. */
static Chain best_chain(const Search *search, uint32_t banned) {
    size_t count = search->columns.count;
    Chain ending[MAX_LEVELS] = {0}, best = {0};
    for (size_t i = 0; i < count; i++)
        if (!(banned >> i & 1))
            ending[i] = extended(search, (Chain){0}, i);
    for (size_t round = 1; round < count; round++)
        for (size_t upper = 0; upper < count; upper++)
            for (size_t lower = 0; ending[upper].count && lower < count; lower++) {
                if (!ending[lower].count || !may_extend(search, &ending[upper], lower))
                    continue;
                Chain longer = extended(search, ending[upper], lower);
                ending[lower] = longer.points > ending[lower].points ? longer : ending[lower];
            }
    for (size_t i = 0; i < count; i++)
        if (ending[i].count > 1 && ending[i].points > best.points)
            best = ending[i];
    return best;
}

/* The share of the table's columns of text that the chain accounts for, in percent. */
static size_t coverage(const Search *search, const Chain *chain) {
    const Sample *sample = search->sample;
    uint64_t columns = 0;
    size_t covered = 0, all = 0;
    for (size_t i = 0; i < chain->count; i++)
        columns |= search->columns.items[chain->levels[i]].columns;
    for (size_t i = 0; i < sample->width; i++) {
        covered += columns >> i & 1;
        all += (columns >> i & 1) ||
               (sample->columns[i].type == TYPE_TEXT && sample->columns[i].values.distinct > 1);
    }
    return 100 * covered / all;
}

static void remove_level(Chain *chain, size_t index) {
    chain->members &= ~(1U << chain->levels[index]);
    chain->count--;
    memmove(chain->levels + index, chain->levels + index + 1, chain->count - index);
}

/* A colour for each top, or a type for each branch, nests as well as a level does. It shows itself by
 * standing apart from levels that stand together, and by its name. */
static bool is_intruder(const Search *search, const Chain *chain, size_t index) {
    const uint8_t *levels = chain->levels;
    const LevelColumn *level = &search->columns.items[levels[index]];
    if (index + 1 == chain->count || level->number || are_neighbours(levels[index], levels[index + 1]))
        return false;
    if (index) {
        /* A list often starts with its leaf, and then gives the levels from the top down. */
        bool belongs = level->is_named || levels[index - 1] + 1 == levels[index];
        return are_neighbours(levels[index - 1], levels[index + 1]) &&
               (!belongs || are_numbered(search, levels[index - 1], levels[index + 1]));
    }
    if (chain->count > 2 && are_numbered(search, levels[1], levels[2]))
        return true;
    return !level->is_named && chain->count > 3 && levels[1] + 1 == levels[2] && levels[2] + 1 == levels[3] &&
           coverage(search, chain) < 100;
}

static Chain without_intruders(const Search *search, Chain chain) {
    for (size_t i = chain.count; i-- > 0;)
        if (is_intruder(search, &chain, i))
            remove_level(&chain, i);
    return chain;
}

/* What a chain draws on the sample. */
typedef struct {
    Numbering ends;     /* the node at which each row ends */
    Numbering families; /* and that node's parent */
    bool is_padded;
} Drawn;

/* Whether labels are repeated to the right where a branch ends. New York in New York has siblings. */
static bool is_padded(const Search *search, const Chain *chain) {
    const Sample *sample = search->sample;
    const SampledColumn *upper = &sample->columns[search->columns.items[chain->levels[chain->count - 2]].key];
    const SampledColumn *lower = &sample->columns[search->columns.items[chain->levels[chain->count - 1]].key];
    size_t repeats = 0, alone = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (!lower->cells[i].length || !text_equal(upper->cells[i], lower->cells[i]))
            continue;
        bool has_sibling = false;
        for (size_t near = i ? i - 1 : 1; near <= i + 1 && near < sample->count; near += 2)
            has_sibling |= upper->values.numbers[near] == upper->values.numbers[i] &&
                           lower->values.numbers[near] != lower->values.numbers[i];
        repeats++;
        alone += !has_sibling;
    }
    bool is_numbered = search->columns.items[chain->levels[chain->count - 1]].number;
    return repeats && (is_numbered || repeats * 8 >= sample->count) &&
           (alone * 5 >= repeats * 4 || repeats * 4 >= sample->count);
}

/* Whether a level that takes the chain from `before` to `after` distinct paths only describes the one above.
 */
static bool adds_nothing(const Search *search, const Chain *chain, size_t index, size_t before,
                         size_t after) {
    const LevelColumn *level = &search->columns.items[chain->levels[index]];
    bool is_rare = level->values.filled * 2 < search->sample->count;
    bool stands_as_level = level->is_named && chain->levels[index - 1] + 1 == chain->levels[index];
    if (level->number || (stands_as_level && (before < FEW_VALUES || is_rare)))
        return false;
    return (after - before) * 50 <= (level->values.filled < before ? level->values.filled : before);
}

/* Also drops the levels that add nothing. */
static bool draw(const Search *search, Chain *chain, Drawn *out, Error *error) {
    const Sample *sample = search->sample;
    uint32_t *parents = new_unset(sample->arena, sample->count, error);
    out->ends = search->columns.items[chain->levels[0]].values;
    for (size_t i = 1; parents && i < chain->count; i++) {
        const LevelColumn *level = &search->columns.items[chain->levels[i]];
        Numbering longer;
        if (!sample_number_pairs(sample, out->ends.numbers, level->values.numbers, &longer, error))
            return false;
        if (adds_nothing(search, chain, i, out->ends.distinct, longer.distinct)) {
            remove_level(chain, i--);
            continue;
        }
        for (size_t row = 0; row < sample->count; row++)
            if (level->values.numbers[row] != NO_ROW) /* each level has its own range of numbers */
                parents[row] = out->ends.numbers[row] + (uint32_t)(i * sample->count);
        out->ends = longer;
    }
    out->is_padded = parents && chain->count > 1 && is_padded(search, chain);
    return parents && sample_number_pairs(sample, parents, parents, &out->families, error);
}

static bool is_grouped(const Sample *sample, Numbering values) {
    size_t runs = 0;
    for (size_t i = 0; i < sample->count; i++)
        runs += values.numbers[i] != NO_ROW && (!i || values.numbers[i] != values.numbers[i - 1]);
    return runs * 10 <= values.distinct * 11;
}

/* Customers have a city and a country too. Such a table shows itself by a last level with no level's name,
 * under an address or beside several other columns that sort its rows into kinds. */
static bool lists_records(const Search *search, const Chain *chain) {
    const Sample *sample = search->sample;
    const LevelColumn *items = search->columns.items;
    size_t other_kinds = 0;
    for (size_t i = 0; i < search->columns.count; i++)
        other_kinds += !(chain->members >> i & 1) && items[i].values.distinct > 1 &&
                       items[i].values.distinct * 3 <= items[i].values.filled;
    const Name *above = &sample->names[items[chain->levels[chain->count - 2]].label];
    bool is_address = strstr(above->whole, "city") && coverage(search, chain) < 100;
    return !items[chain->levels[chain->count - 1]].is_named && (is_address || other_kinds > 1);
}

static Strength weigh(const Search *search, const Chain *chain, const Drawn *drawn) {
    const LevelColumn *items = search->columns.items, *top = &items[chain->levels[0]];
    size_t named = top->is_named, numbered = 0, proven = 0, prefixed = 0, ragged = 0,
           covered = coverage(search, chain);
    bool is_block = true;
    for (size_t i = 1; i < chain->count; i++) {
        size_t upper = chain->levels[i - 1], lower = chain->levels[i];
        Nesting nesting = search->nestings[upper][lower];
        named += items[lower].is_named;
        numbered += are_numbered(search, upper, lower);
        proven += nesting.rows * 4 >= nesting.pairs * 5 && purity(nesting) >= 60;
        is_block &= upper + 1 == lower;
        prefixed += nesting.is_prefixed;
        ragged += upper + 1 == lower && nesting.ends > 1 && nesting.rows == items[lower].values.filled;
    }
    bool tells_rows_apart = is_nearly_distinct(drawn->ends);
    bool is_sorted = is_grouped(search->sample, top->values);
    if (drawn->ends.filled * 10 < search->sample->count * 8)
        return STRENGTH_WEAK;
    if (chain->count == 2 && top->values.distinct == 1 && !numbered)
        return STRENGTH_WEAK;
    if (numbered)
        return numbered > 1 || tells_rows_apart ? STRENGTH_CLEAR : STRENGTH_LIKELY;
    if (tells_rows_apart && (prefixed + 1 == chain->count || (is_block && ragged > 1)))
        return STRENGTH_LIKELY;
    if (chain->count == 2) {
        bool is_whole = tells_rows_apart && covered >= (named == 2 ? 60 : 100);
        bool branches = drawn->ends.distinct * 2 >= top->values.distinct * 3;
        return is_whole && branches && (named == 2 || (is_block && is_sorted)) ? STRENGTH_PLAUSIBLE
                                                                               : STRENGTH_WEAK;
    }
    if ((!proven && named < chain->count - 1) || (!is_block && lists_records(search, chain)))
        return STRENGTH_WEAK;
    if (is_block && (tells_rows_apart || named == chain->count) && covered >= (is_sorted ? 30 : 50))
        return STRENGTH_LIKELY;
    return covered >= (tells_rows_apart ? 60 : 75) || (proven > 2 && named > 3) ? STRENGTH_PLAUSIBLE
                                                                                : STRENGTH_WEAK;
}

static json_t *chain_to_options(const Search *search, const Chain *chain, const Drawn *drawn,
                                Buffer *sentence) {
    const SampledColumn *columns = search->sample->columns;
    json_t *levels = json_array(), *names = json_array(), *padding = json_array();
    bool has_names = false, has_totals = false;
    for (size_t i = 0; i < chain->count; i++) {
        const LevelColumn *level = &search->columns.items[chain->levels[i]];
        json_array_append_new(levels, json_string(columns[level->key].name));
        json_array_append_new(names, json_string(columns[level->label].name));
        if (i && level->placeholder.length)
            json_array_append_new(padding, json_from_text(level->placeholder));
        has_names |= level->label != level->key;
        has_totals |= level->has_totals;
        buffer_format(sentence, "%s\"%s\"", i ? " > " : "", columns[level->key].name);
    }
    json_t *options = json_pack("{s:o, s:b, s:b, s:b, s:O*, s:O*, s:s*}", "levels", levels, "fill_down",
                                false, "collapse_repeats", drawn->is_padded, "skip_totals", has_totals,
                                "padding", json_array_size(padding) ? padding : NULL, "names",
                                has_names ? names : NULL, "ids", has_names ? NULL : "path");
    json_decref(names);
    json_decref(padding);
    return options;
}

/* `strength` is the most that it may get, and then what it got. */
static bool add_chain(const Search *search, Chain chain, bool is_rival, Strength *strength,
                      Readings *readings, Error *error) {
    Drawn drawn;
    if (!draw(search, &chain, &drawn, error))
        return false;
    if (chain.count < 2)
        return true;
    Strength own = weigh(search, &chain, &drawn);
    *strength = own < *strength ? own : *strength;
    Buffer sentence = buffer_make(search->sample->arena);
    json_t *options = chain_to_options(search, &chain, &drawn, &sentence);
    if (!buffer_check(&sentence, error)) {
        json_decref(options);
        return false;
    }
    ShapeReading reading = {SHAPE_LEVELS, *strength, .steps = steps_with_nest(options),
                            .families = !is_rival ? drawn.families.numbers : NULL};
    return readings_add(readings, reading, error,
                        "each value lies within one value of the column before it, in %s",
                        buffer_string(&sentence));
}

static bool has_staircase(const Readings *readings) {
    for (size_t i = 0; i < readings->count; i++)
        if (readings->items[i].shape == SHAPE_LEVELS && readings->items[i].strength > STRENGTH_WEAK)
            return true;
    return false;
}

bool find_levels(Sample *sample, Readings *readings, Error *error) {
    if (has_staircase(readings))
        return true;
    Search *search = NEW(sample->arena, Search, 1, error);
    if (!search || !find_level_columns(sample, &search->columns, error))
        return false;
    search->sample = sample;
    const LevelColumn *items = search->columns.items;
    for (size_t upper = 0; upper < search->columns.count; upper++)
        for (size_t lower = 0; lower < search->columns.count; lower++) {
            Nesting *nesting = &search->nestings[upper][lower];
            if (upper == lower)
                continue;
            if (!measure(sample, items[upper].values, items[lower].values, nesting, error))
                return false;
            nesting->is_prefixed =
                starts_codes(sample, &sample->columns[items[upper].key], &sample->columns[items[lower].key]);
        }
    Chain longest = best_chain(search, 0), best = without_intruders(search, longest), rival = {0};
    for (size_t i = 0; i + 1 < best.count; i++) {
        Chain other = without_intruders(search, best_chain(search, 1U << best.levels[i]));
        if ((other.members & ~longest.members) && other.points > rival.points)
            rival = other;
    }
    Strength strength = STRENGTH_CLEAR;
    if (best.count && !add_chain(search, best, false, &strength, readings, error))
        return false;
    if (rival.points + 2 < best.points)
        strength = STRENGTH_WEAK;
    return !rival.count || add_chain(search, rival, true, &strength, readings, error);
}
