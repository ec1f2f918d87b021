/* Finds links between two columns whose names say nothing, such as Material and Component. The two must draw
 * on one set of values, with hardly a loop, which the two ends of a flight or of a match do not. Which end is
 * the parent shows in the fan: a hierarchy has fewer tops than leaves. Failing that, it is the end that the
 * tops' own rows leave empty. */
#include "shapes/guess/links.h"

#include "graph/graph.h"
#include "shapes/evidence.h"
#include "shapes/guess/labels.h"
#include "shapes/guess/shapes.h"
#include "shapes/ids.h"

/* Only so many columns are compared, and so many pairs are drawn in full. */
enum { MAX_ENDS = 12, MAX_DRAWINGS = 3, PROBES = 256, SMALLEST_ID_DIGITS = 3 };

typedef struct {
    size_t rows;
    size_t links;
    size_t self_links;
    size_t parentless; /* rows that have only a child */
    size_t childless;
    size_t nodes;
    size_t tops;
    size_t leaves;
    size_t inner;
    size_t looped; /* nodes on or below a loop */
} LinkCounts;

bool is_written_once(const Sample *sample, size_t parent, size_t child) {
    if (parent >= child || child >= sample->width || !sample->count || !sample->specimen->is_file)
        return false;
    Numbering parents = sample->columns[parent].values;
    return parents.numbers[0] != NO_ROW && parents.filled * 3 <= sample->count * 2 &&
           is_nearly_distinct(parents);
}

bool add_filled_links(Sample *sample, Roles roles, Strength strength, Readings *readings, Error *error) {
    const Column *columns = sample->specimen->table->columns;
    const char *parent = columns[roles.parent].name, *child = columns[roles.id].name;
    if (!guess_labels(sample, &roles, error))
        return false;
    const char *label = roles.parent_label == NO_COLUMN ? NULL : columns[roles.parent_label].name;
    ShapeReading reading = {SHAPE_LINKS, strength,
                            .steps = json_pack("[o]", roles_to_step(sample->specimen->table, &roles)),
                            .read = json_pack("{s:[s, s*]}", "fill_down", parent, label)};
    return readings_add(readings, reading, error,
                        "\"%s\" is written once, on the first of its rows of \"%s\"", parent, child);
}

/* Peels off nodes that have no parent left. What stays is on a loop or below one. */
static bool count_looped(const Graph *graph, Arena *arena, uint32_t *parent_counts, LinkCounts *out,
                         Error *error) {
    uint32_t *peeled = NEW(arena, uint32_t, graph->node_count, error);
    size_t count = 0;
    if (!peeled)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        bool has_children = graph->starts[node + 1] > graph->starts[node];
        ++*(!parent_counts[node] ? &out->tops : has_children ? &out->inner : &out->leaves);
        if (!parent_counts[node])
            peeled[count++] = node;
    }
    for (size_t i = 0; i < count; i++)
        for (uint32_t edge = graph->starts[peeled[i]]; edge < graph->starts[peeled[i] + 1]; edge++)
            if (--parent_counts[graph->targets[edge]] == 0)
                peeled[count++] = graph->targets[edge];
    out->nodes = graph->node_count;
    out->looped = graph->node_count - count;
    return true;
}

static bool number_end(const Specimen *specimen, size_t column, Dictionary *ids, uint32_t **out,
                       Error *error) {
    size_t rows = specimen->table->row_count;
    Column spelled;
    *out = NEW(ids->arena, uint32_t, rows, error);
    return *out && column_spell(ids->arena, &specimen->table->columns[column], rows, &spelled, error) &&
           dictionary_add_column(ids, specimen->task, &spelled, rows, *out, error);
}

static bool count_links(const Specimen *specimen, Arena *arena, const Roles *roles, bool fills_down,
                        LinkCounts *out, Error *error) {
    size_t rows = specimen->table->row_count;
    Dictionary ids;
    uint32_t *parents, *children;
    *out = (LinkCounts){rows};
    if (!dictionary_start(&ids, arena, rows, error) ||
        !number_end(specimen, roles->parent, &ids, &parents, error) ||
        !number_end(specimen, roles->id, &ids, &children, error))
        return false;
    uint32_t *parent_counts = NEW(arena, uint32_t, ids.count, error);
    if (!parent_counts)
        return false;
    for (size_t row = 0; row < rows; row++) {
        if (parents[row] != NO_NODE && looks_like_null(ids.texts[parents[row]]))
            parents[row] = NO_NODE;
        if (children[row] != NO_NODE && looks_like_null(ids.texts[children[row]]))
            children[row] = NO_NODE;
        if (fills_down && row && parents[row] == NO_NODE)
            parents[row] = parents[row - 1];
        out->parentless += parents[row] == NO_NODE && children[row] != NO_NODE;
        out->childless += parents[row] != NO_NODE && children[row] == NO_NODE;
        if (parents[row] == NO_NODE || children[row] == NO_NODE)
            continue;
        if (parents[row] == children[row]) {
            out->self_links++;
            children[row] = NO_NODE;
        } else {
            out->links++;
            parent_counts[children[row]]++;
        }
    }
    Graph graph;
    EdgeList edges = {parents, children, NULL, rows};
    return graph_build(specimen->task, arena, (uint32_t)ids.count, edges, &graph, error) &&
           count_looped(&graph, arena, parent_counts, out, error);
}

/* The head of a large table is enough if it is deep and has few ends on one side, which a chance cut through
 * the links would not be. */
static bool count_enough_links(const Specimen *specimen, const Roles *roles, bool fills_down, LinkCounts *out,
                               Error *error) {
    Table head = table_head(specimen->table);
    Specimen start = *specimen;
    start.table = &head;
    Arena arena = arena_make(&specimen->task->budget);
    bool ok = count_links(&start, &arena, roles, fills_down, out, error);
    size_t fewer = out->tops < out->leaves ? out->tops : out->leaves;
    bool is_enough = !out->looped && fewer * 2 <= out->inner && fewer * 10 <= out->tops + out->leaves;
    if (ok && !is_enough && head.row_count < specimen->table->row_count)
        ok = count_links(specimen, &arena, roles, fills_down, out, error);
    arena_free(&arena);
    return ok;
}

static bool add_links(Sample *sample, Roles roles, Strength strength, LinkCounts counts, Readings *readings,
                      Error *error) {
    const Table *table = sample->specimen->table;
    if (!guess_labels(sample, &roles, error))
        return false;
    ShapeReading reading = {SHAPE_LINKS, strength, .steps = json_pack("[o]", roles_to_step(table, &roles))};
    return readings_add(
        readings, reading, error,
        "in %zu rows, %zu values of \"%s\" are in \"%s\" too, and links from the first give %zu tops and %zu "
        "leaves",
        counts.rows, counts.inner, table->columns[roles.parent].name, table->columns[roles.id].name,
        counts.tops, counts.leaves);
}

static bool try_pair(Sample *sample, size_t left, size_t right, Readings *readings, Error *error) {
    Roles down = {right, left, NO_COLUMN, true, NO_COLUMN}, up = {left, right, NO_COLUMN, true, NO_COLUMN};
    bool fills_down = is_written_once(sample, left, right) && !(sample->names[right].meanings & NAME_PARENT);
    LinkCounts counts;
    if (!count_enough_links(sample->specimen, &down, fills_down, &counts, error))
        return false;
    size_t fewer = counts.tops < counts.leaves ? counts.tops : counts.leaves;
    bool is_hierarchy = counts.inner && counts.inner * 5 >= fewer && counts.looped * 10 <= counts.nodes &&
                        counts.self_links * 10 <= counts.links && counts.links * 10 >= counts.rows * 7;
    if (!is_hierarchy)
        return true;
    if (fills_down)
        return add_filled_links(sample, down, STRENGTH_LINKED, readings, error);
    /* Chains with no fan at all are more often successors than parents. */
    bool is_clear = fewer * 3 <= (counts.tops + counts.leaves - fewer) * 2;
    bool has_fan = counts.links > counts.inner + fewer;
    Strength strength = is_clear ? STRENGTH_CLEAR : has_fan ? STRENGTH_PLAUSIBLE : STRENGTH_WEAK;
    /* A few values may be in both columns by chance, so such links give way to any other shape. */
    if (is_clear && counts.inner * 2 < fewer)
        strength = STRENGTH_PLAUSIBLE;
    bool rules_out_up =
        is_clear ? counts.tops == fewer : !counts.childless && counts.parentless >= counts.tops;
    bool rules_out_down = is_clear ? !rules_out_up : !counts.parentless && counts.childless >= counts.leaves;
    if (!rules_out_down && !add_links(sample, down, strength, counts, readings, error))
        return false;
    LinkCounts turned = {counts.rows, .inner = counts.inner, .tops = counts.leaves, .leaves = counts.tops};
    return rules_out_up || add_links(sample, up, strength, turned, readings, error);
}

/* Any two columns of small numbers overlap, so those count only in a table that has nothing else. */
static bool may_be_end(const Sample *sample, size_t index) {
    const SampledColumn *column = &sample->columns[index];
    if (!column->values.distinct || (sample->names[index].meanings & NAME_SIDEWAYS) ||
        (sample->names[index].meanings & NAME_MEASURE && column->type != TYPE_TEXT))
        return false;
    if (column->type != TYPE_INTEGER)
        return column->type == TYPE_TEXT;
    bool is_unnamed = strncmp(column->name, "column_", strlen("column_")) == 0;
    bool lists_parts = sample->width > 1 && (sample->names[1].meanings & (NAME_CHILD | NAME_COMPONENT));
    if ((is_unnamed || lists_parts) && sample->width <= 3 && index < 2)
        return true;
    size_t small = 0;
    for (size_t i = 0; i < sample->count; i++)
        small += column->cells[i].length && column->cells[i].length < SMALLEST_ID_DIGITS;
    /* A few parts may have small numbers. A column that also never repeats just counts the rows. */
    return !small || (small * 10 <= column->values.filled && !is_nearly_distinct(column->values));
}

static size_t probe_stride(const Sample *sample) {
    return sample->count / PROBES + 1;
}

static bool search_column(const Sample *sample, const size_t *ends, size_t count, size_t known,
                          Lookup *lookup, Error *error) {
    if (!lookup_start(lookup, sample->arena, error))
        return false;
    for (size_t end = 0; end < count; end++) {
        const Text *cells = sample->columns[ends[end]].cells;
        for (size_t i = 0; ends[end] != known && i < sample->count; i += probe_stride(sample))
            if (cells[i].length && !lookup_want(lookup, cells[i], error))
                return false;
    }
    return lookup_search(lookup, sample->specimen, known, NULL, error);
}

/* Whether some rows' values in one column are other rows' in the other, and most rows differ in the two. */
static bool may_be_linked(const Sample *sample, const Lookup *lookup, size_t sought, size_t known, bool *out,
                          Error *error) {
    const SampledColumn *from = &sample->columns[sought], *to = &sample->columns[known];
    size_t found = 0, equal = 0, tried = 0;
    for (size_t i = 0; i < sample->count; i += probe_stride(sample), tried++) {
        bool is_equal = from->cells[i].length && text_equal(from->cells[i], to->cells[i]);
        equal += is_equal;
        found += !is_equal && lookup_has(lookup, from->cells[i]);
    }
    *out = found * 50 >= tried && found && equal * 10 <= tried;
    Numbering pairs = {0};
    if (*out && !sample_number_pairs(sample, from->values.numbers, to->values.numbers, &pairs, error))
        return false;
    *out = *out && pairs.distinct * 10 >= sample->count * 7;
    return true;
}

/* Whether two columns say what two others do, as the ends' names do beside their codes. */
static bool repeats_pair(const Sample *sample, const size_t known[2], size_t left, size_t right, bool *out,
                         Error *error) {
    bool is_left = false, is_right = false;
    if (known[0] != NO_COLUMN && (!sample_determines(sample, known[0], left, &is_left, error) ||
                                  !sample_determines(sample, known[1], right, &is_right, error)))
        return false;
    *out = is_left && is_right && known[0] != left && known[1] != right;
    return true;
}

/* `first` has the first two columns that gave a reading. */
static bool try_new_pair(Sample *sample, size_t first[2], size_t left, size_t right, Readings *readings,
                         Error *error) {
    size_t before = readings->count;
    bool is_repeat;
    if (!repeats_pair(sample, first, left, right, &is_repeat, error) ||
        (!is_repeat && !try_pair(sample, left, right, readings, error)))
        return false;
    if (readings->count > before && first[0] == NO_COLUMN) {
        first[0] = left;
        first[1] = right;
    }
    return true;
}

bool find_plain_links(Sample *sample, Readings *readings, Error *error) {
    size_t ends[MAX_ENDS], count = 0, drawings = 0, first[2] = {NO_COLUMN, NO_COLUMN};
    for (size_t i = 0; i < sample->width && count < MAX_ENDS; i++)
        if (may_be_end(sample, i))
            ends[count++] = i;
    bool is_tried[MAX_ENDS][MAX_ENDS] = {0};
    for (size_t known = 0; known < count && count > 1; known++) {
        /* The children's column has the greater variety, and only it needs to be searched. */
        if (sample->columns[ends[known]].values.distinct * 10 < sample->count)
            continue;
        Lookup lookup;
        if (!search_column(sample, ends, count, ends[known], &lookup, error))
            return false;
        for (size_t other = 0; other < count; other++) {
            size_t left = other < known ? other : known, right = other + known - left;
            bool is_linked = false;
            if (other != known && !is_tried[left][right] &&
                !may_be_linked(sample, &lookup, ends[other], ends[known], &is_linked, error))
                return false;
            is_tried[left][right] |= is_linked;
            if (is_linked && drawings++ < MAX_DRAWINGS &&
                !try_new_pair(sample, first, ends[left], ends[right], readings, error))
                return false;
        }
    }
    return true;
}
