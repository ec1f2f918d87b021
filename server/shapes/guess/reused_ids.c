#include "shapes/guess/reused_ids.h"

#include "graph/graph.h"
#include "shapes/readings.h"

enum { MOST_LEVELS = 64 };

static bool read_depth(const SampledColumn *depths, size_t row, int64_t *out) {
    return text_to_integer(depths->cells[row], out) && *out >= 0 && *out < MOST_LEVELS;
}

/* No id is twice on a level, every parent is one level up, and some row has its parent's id. That last sign
 * sets these tables apart from a bill of materials, where one part is used on several levels. */
static bool are_reused(const Sample *sample, const Roles *roles, const SampledColumn *depths, bool *out,
                       Error *error) {
    const SampledColumn *ids = &sample->columns[roles->id], *parents = &sample->columns[roles->parent];
    uint64_t *levels = NEW(sample->arena, uint64_t, sample->count, error); /* by id, a bit for each */
    Dictionary known;
    int64_t depth;
    *out = false;
    if (!levels || !dictionary_start(&known, sample->arena, sample->count, error))
        return false;
    for (size_t row = 0; row < sample->count; row++) {
        uint32_t number;
        if (!dictionary_add(&known, ids->cells[row], &number, error))
            return false;
        if (!read_depth(depths, row, &depth) || (levels[number] >> depth & 1))
            return true;
        levels[number] |= UINT64_C(1) << depth;
    }
    bool is_whole = sample->count == sample->specimen->table->row_count, has_namesake = false;
    for (size_t row = 0; row < sample->count && read_depth(depths, row, &depth); row++) {
        if (!parents->cells[row].length)
            continue;
        uint32_t parent = dictionary_find(&known, parents->cells[row]);
        bool is_above = parent != NO_ROW && depth > 0 && (levels[parent] >> (depth - 1) & 1);
        if (!is_above && is_whole)
            return true;
        has_namesake |= is_above && text_equal(parents->cells[row], ids->cells[row]);
    }
    *out = has_namesake;
    return true;
}

static json_t *column_with_depth(const char *column, const char *depths, const char *change) {
    json_t *own = expression_around("", column, "%s", "");
    json_t *value =
        own ? expression_around("(", depths, "%s) || ':' || %s", change, json_string_value(own)) : NULL;
    json_decref(own);
    return json_pack("{s:s, s:o}", "name", column, "value", value);
}

bool step_parting_reused_ids(Sample *sample, const Roles *roles, json_t **out, Error *error) {
    const Table *table = sample->specimen->table;
    *out = NULL;
    if (roles->is_edge_list || roles->id >= MAX_SAMPLED_COLUMNS || roles->parent >= MAX_SAMPLED_COLUMNS)
        return true;
    for (size_t i = 0; i < table->column_count && i < MAX_SAMPLED_COLUMNS; i++) {
        if (!(sample->names[i].meanings & NAME_DEPTH) || table->columns[i].type != TYPE_INTEGER)
            continue;
        bool fits;
        if (!sample_take(sample, error) || !are_reused(sample, roles, &sample->columns[i], &fits, error))
            return false;
        if (!fits)
            continue;
        const char *depths = table->columns[i].name;
        *out =
            step_computing(json_pack("[o, o]", column_with_depth(table->columns[roles->id].name, depths, ""),
                                     column_with_depth(table->columns[roles->parent].name, depths, " - 1")));
        return *out || budget_refuse(sample->arena->budget, error);
    }
    return true;
}
