/* Finds a list of parts with one level, such as Material and Component. No part has parts of its own, so the
 * values cannot show that the two columns are links, and the names must. Read as links, a screw that three
 * products use is one node, whereas level columns would make it three. */
#include "shapes/guess/labels.h"
#include "shapes/guess/shapes.h"

static const char *const WHOLES[] = {"material", "product", "item", "sku", "article", "recipe", "kit", NULL};
static const char *const PARTS[] = {"part", "ingredient", "material", NULL};
static const char *const QUANTITIES[] = {"qty", "quantity", "amount", "menge", NULL};

static bool ends_in(const char *stem, const char *const *words) {
    while (*words && !text_ends_with(text_of(stem), text_of(*words)))
        words++;
    return *words != NULL;
}

static bool has_quantities(const Sample *sample) {
    for (size_t i = 0; i < sample->width; i++)
        for (const char *const *word = QUANTITIES; *word; word++)
            if (type_is_number(sample->columns[i].type) && strstr(sample->names[i].whole, *word))
                return true;
    return false;
}

static bool may_be_end(const Sample *sample, size_t index, unsigned meanings, const char *const *words) {
    const SampledColumn *column = &sample->columns[index];
    const Name *name = &sample->names[index];
    if (column->type != TYPE_TEXT && (column->type != TYPE_INTEGER || (name->meanings & NAME_MEASURE)))
        return false;
    return column->values.filled * 10 >= sample->count * 9 &&
           ((name->meanings & meanings) || ends_in(name->stem, words));
}

/* Each whole has several parts, and names each of them once. */
static bool lists_parts(const Sample *sample, size_t whole, size_t part, bool *out, Error *error) {
    Numbering wholes = sample->columns[whole].values, pairs;
    if (!sample_number_pairs(sample, wholes.numbers, sample->columns[part].values.numbers, &pairs, error))
        return false;
    *out = wholes.distinct * 3 <= wholes.filled * 2 && is_nearly_distinct(pairs);
    return true;
}

static bool add_parts(Sample *sample, Roles roles, Strength strength, Readings *readings, Error *error) {
    const Table *table = sample->specimen->table;
    if (!guess_labels(sample, &roles, error))
        return false;
    ShapeReading reading = {SHAPE_LINKS, strength, .steps = json_pack("[o]", roles_to_step(table, &roles))};
    return readings_add(readings, reading, error, "\"%s\" lists the parts of each \"%s\"",
                        table->columns[roles.id].name, table->columns[roles.parent].name);
}

bool find_lists_of_parts(Sample *sample, Readings *readings, Error *error) {
    /* Without quantities, a product's components may as well be its categories. */
    Strength strength = has_quantities(sample) ? STRENGTH_LIKELY
                        : sample->width == 2   ? STRENGTH_PLAUSIBLE
                                               : STRENGTH_WEAK;
    if (readings->count && readings->items[0].strength >= strength)
        return true;
    for (size_t part = 1; part < sample->width; part++) {
        if (!may_be_end(sample, part, NAME_CHILD | NAME_COMPONENT, PARTS))
            continue;
        for (size_t whole = 0; whole < part; whole++) {
            bool fits = may_be_end(sample, whole, NAME_PARENT, WHOLES);
            if (fits && !lists_parts(sample, whole, part, &fits, error))
                return false;
            if (fits)
                return add_parts(sample, (Roles){part, whole, NO_COLUMN, true, NO_COLUMN}, strength, readings,
                                 error);
        }
    }
    return true;
}
