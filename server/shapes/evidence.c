#include "shapes/evidence.h"

#include "base/json.h"
#include "graph/graph.h"
#include "shapes/ids.h"

static bool is_marker(const json_t *root_values, Text value) {
    enum { MOST_COMPARED = 64 };
    for (size_t i = 0; i < json_array_size(root_values) && i < MOST_COMPARED; i++)
        if (text_equal(value, json_to_text(json_array_get(root_values, i))))
            return true;
    return looks_like_root_marker(value) || looks_like_marked_root(value);
}

static Text compared_value(const Column *column, size_t row, char scratch[VALUE_TEXT_SIZE]) {
    Text value = column_spelling(column, row, scratch);
    return column->type == TYPE_DECIMAL ? without_zero_fraction(value) : value;
}

static bool add_value(Dictionary *dictionary, const Column *column, size_t row, uint32_t *number,
                      Error *error) {
    char scratch[VALUE_TEXT_SIZE];
    Text value = compared_value(column, row, scratch);
    return (value.bytes != scratch || arena_keep(dictionary->arena, &value, error)) &&
           dictionary_add(dictionary, value, number, error);
}

/* The first value in each of SAMPLE_ROWS stretches of the column. */
static bool sample_column(Samples *samples, size_t index, Error *error) {
    const Table *table = samples->specimen->table;
    const Column *column = &table->columns[index];
    for (size_t i = 0; i < SAMPLE_ROWS; i++) {
        size_t row = i * table->row_count / SAMPLE_ROWS;
        size_t end = (i + 1) * table->row_count / SAMPLE_ROWS;
        while (row < end && column_is_null(column, row))
            row++;
        size_t at = index * SAMPLE_ROWS + i;
        samples->rows[at] = (uint32_t)row;
        if (row < end && !add_value(&samples->values, column, row, &samples->numbers[at], error))
            return false;
    }
    return task_check(samples->specimen->task, error);
}

bool samples_take(Samples *samples, const Specimen *specimen, Arena *arena, const bool *columns,
                  Error *error) {
    size_t count = specimen->table->column_count;
    *samples = (Samples){.specimen = specimen,
                         .numbers = new_unset(arena, count * SAMPLE_ROWS, error),
                         .rows = NEW(arena, uint32_t, count * SAMPLE_ROWS, error)};
    if (!samples->numbers || !samples->rows ||
        !dictionary_start(&samples->values, arena, SAMPLE_ROWS * 8, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (columns[i] && !sample_column(samples, i, error))
            return false;
    samples->is_marker = NEW(arena, bool, samples->values.count, error);
    samples->id_rows = NEW(arena, uint32_t, samples->values.count, error);
    for (size_t i = 0; samples->is_marker && i < samples->values.count; i++)
        samples->is_marker[i] = is_marker(specimen->root_values, samples->values.texts[i]);
    return samples->is_marker && samples->id_rows;
}

bool samples_match(Samples *samples, size_t id, Error *error) {
    const Table *table = samples->specimen->table;
    memset(samples->id_rows, 0xFF, samples->values.count * sizeof *samples->id_rows);
    for (size_t row = 0; row < table->row_count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        if (!task_tick(samples->specimen->task, row, error))
            return false;
        if (column_is_null(&table->columns[id], row))
            continue;
        uint32_t number =
            dictionary_find(&samples->values, compared_value(&table->columns[id], row, scratch));
        if (number != NO_ROW)
            samples->id_rows[number] = (uint32_t)row;
    }
    return task_check(samples->specimen->task, error);
}

static bool names_another_row(const Samples *samples, size_t parent, uint32_t id) {
    char scratch[VALUE_TEXT_SIZE];
    Text value = compared_value(&samples->specimen->table->columns[parent], samples->id_rows[id], scratch);
    return !text_equal(value, samples->values.texts[id]) && !is_marker(samples->specimen->root_values, value);
}

Overlap samples_overlap(const Samples *samples, size_t parent) {
    Overlap overlap = {0};
    for (size_t at = parent * SAMPLE_ROWS; at < (parent + 1) * SAMPLE_ROWS; at++) {
        uint32_t number = samples->numbers[at];
        if (number == NO_ROW || samples->id_rows[number] == samples->rows[at])
            continue;
        bool is_found = samples->id_rows[number] != NO_ROW;
        overlap.is_deep = overlap.is_deep || (is_found && names_another_row(samples, parent, number));
        overlap.found += is_found;
        overlap.named += is_found || !samples->is_marker[number];
    }
    return overlap;
}

bool column_variety(const Specimen *specimen, size_t column, size_t most, Variety *out, Error *error) {
    const Table *table = specimen->table;
    Arena arena = arena_make(&specimen->task->budget);
    Dictionary values;
    *out = (Variety){.rows = table->row_count < most ? table->row_count : most};
    bool ok = dictionary_start(&values, &arena, out->rows, error);
    for (size_t i = 0; ok && i < out->rows; i++) {
        size_t row = i * table->row_count / out->rows;
        uint32_t number;
        bool is_null = column_is_null(&table->columns[column], row);
        out->values += !is_null;
        ok = task_tick(specimen->task, i, error) &&
             (is_null || add_value(&values, &table->columns[column], row, &number, error));
    }
    out->distinct = values.count;
    arena_free(&arena);
    return ok;
}

/* What two columns give when they are read as an id and a parent. */
typedef struct {
    size_t nodes;
    size_t marked_roots; /* rows whose parent is null or a marker */
    size_t other_roots;  /* rows whose parent is missing, or themselves */
    size_t reached;
    size_t parents;
    size_t lone_roots; /* with no children */
    bool has_siblings;
    bool has_small_ids;
} Drawing;

static bool draw(const Specimen *specimen, Arena *arena, size_t id, size_t parent, Drawing *out,
                 Error *error) {
    const Table *table = specimen->table;
    size_t rows = table->row_count;
    uint32_t *nodes = NEW(arena, uint32_t, rows, error);
    uint32_t *parents = NEW(arena, uint32_t, rows, error);
    Column ids;
    Column named;
    Dictionary known;
    BreadthSearch search;
    Graph graph;
    if (!nodes || !parents || !column_spell(arena, &table->columns[id], rows, &ids, error) ||
        !column_spell(arena, &table->columns[parent], rows, &named, error) ||
        (ids_are_whole(&ids, rows) && !drop_zero_fractions(specimen->task, arena, &named, rows, error)) ||
        !dictionary_start(&known, arena, rows, error) ||
        !dictionary_add_column(&known, specimen->task, &ids, rows, nodes, error) ||
        !dictionary_find_column(&known, specimen->task, &named, rows, parents, error) ||
        !search_start(&search, arena, (uint32_t)known.count, error))
        return false;
    for (size_t row = 0; row < rows; row++) {
        if (!task_tick(specimen->task, row, error))
            return false;
        if (nodes[row] == NO_NODE || (parents[row] != NO_NODE && parents[row] != nodes[row]))
            continue;
        bool is_marked = column_is_null(&named, row) || is_marker(specimen->root_values, named.texts[row]);
        ++*(is_marked ? &out->marked_roots : &out->other_roots);
        parents[row] = NO_NODE;
        search_seed(&search, nodes[row]);
    }
    size_t roots = search.count;
    EdgeList edges = {parents, nodes, NULL, rows};
    if (!graph_build(specimen->task, arena, (uint32_t)known.count, edges, &graph, error) ||
        !search_spread(&search, specimen->task, &graph, ANY_DEPTH, error))
        return false;
    for (uint32_t node = 0; node < graph.node_count; node++) {
        uint32_t children = graph.starts[node + 1] - graph.starts[node];
        int64_t number;
        out->parents += children > 0;
        out->has_siblings |= children > 1;
        out->has_small_ids |= known.texts[node].length <= 2 && text_to_integer(known.texts[node], &number);
    }
    for (size_t i = 0; i < roots; i++)
        out->lone_roots += graph.starts[search.found[i] + 1] == graph.starts[search.found[i]];
    out->nodes = known.count;
    out->reached = search.count;
    return true;
}

static bool is_beyond_chance(const Drawing *drawn, size_t rows, bool has_number_ids) {
    enum { FEW_NODES = 10 };
    size_t roots = drawn->marked_roots + drawn->other_roots;
    if (!drawn->has_siblings || roots * 2 > drawn->nodes + drawn->parents)
        return false;
    if (drawn->nodes * 10 < rows * 9 || drawn->reached * 10 < drawn->nodes * 9)
        return false;
    /* One parent for all is a filler that two columns share. Where nearly every row is named by another, they
     * follow each other, as a plan's tasks do. */
    if (drawn->nodes >= FEW_NODES && (drawn->parents == 1 || drawn->parents * 3 > drawn->nodes * 2))
        return false;
    if (!drawn->has_small_ids || !has_number_ids)
        return true;
    /* Any column of small numbers is found among ids that count from 1, so those must draw a faultless
     * tree. Chance does that about as often as a row is a root. */
    return drawn->parents > 1 && !drawn->other_roots && drawn->reached == rows && roots * 3 <= drawn->nodes &&
           drawn->lone_roots * 3 <= roots * 2;
}

Table table_head(const Table *table) {
    enum { FEWEST_ROWS = 4096, SHARE = 64 };
    Table head = *table;
    if (table->row_count > (size_t)4 * FEWEST_ROWS)
        head.row_count = FEWEST_ROWS + table->row_count / SHARE;
    return head;
}

static bool judge_drawing(const Specimen *specimen, size_t id, size_t parent, bool *out, Error *error) {
    const Table *table = specimen->table;
    Arena arena = arena_make(&specimen->task->budget);
    Drawing drawn = {0};
    bool ok = draw(specimen, &arena, id, parent, &drawn, error);
    arena_free(&arena);
    bool has_number_ids = table->columns[id].type != TYPE_TEXT || table->columns[parent].type != TYPE_TEXT;
    *out = is_beyond_chance(&drawn, table->row_count, has_number_ids);
    return ok;
}

bool draws_hierarchy(const Specimen *specimen, size_t id, size_t parent, bool *out, Error *error) {
    Table head = table_head(specimen->table);
    Specimen start = *specimen;
    start.table = &head;
    if (!judge_drawing(&start, id, parent, out, error))
        return false;
    return *out || head.row_count == specimen->table->row_count ||
           judge_drawing(specimen, id, parent, out, error);
}
