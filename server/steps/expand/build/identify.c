/* Gives each id a node number. The ids of the rows come first. In a list of edges, the ids that are only
 * parents follow. With `by`, an id is looked up with its partition's number in front of it, so any number of
 * hierarchies share one dictionary and one graph. */
#include "base/limits.h"
#include "steps/expand/build/stages.h"

enum { PREFIX_BYTES = sizeof(uint32_t) };

Text build_key_text(const Build *build, size_t row, Text id, Buffer *buffer) {
    const uint32_t *partitions = build->expansion->partitions.of_rows;
    if (!partitions)
        return id;
    buffer->length = 0;
    buffer_add(buffer, (Text){(const char *)&partitions[row], PREFIX_BYTES});
    buffer_add(buffer, id);
    return buffer_text(buffer);
}

static bool number_partitions(Build *build, Error *error) {
    const InputColumns *by = &build->settings->by;
    build->expansion->partitions = (Partitions){1};
    if (!by->count)
        return true;
    Column *columns = NEW(build->scratch, Column, by->count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < by->count; i++)
        columns[i] = build->input->columns[by->items[i].column];
    Groups groups;
    if (!keys_group(build->task, build->arena, columns, by->count, build->input->row_count, &groups, error))
        return false;
    build->expansion->partitions = (Partitions){(uint32_t)groups.count, groups.numbers};
    return true;
}

/* Turns a flat column of ids into one of keys. */
static bool prefix_partitions(const Build *build, Column *ids, Error *error) {
    const uint32_t *partitions = build->expansion->partitions.of_rows;
    size_t rows = build->input->row_count;
    if (!partitions)
        return true;
    Text *keys = NEW(build->scratch, Text, rows, error);
    for (size_t row = 0; keys && row < rows; row++) {
        if (column_is_null(ids, row))
            continue;
        Text id = ids->texts[row];
        char *bytes = arena_bytes(build->scratch, PREFIX_BYTES + id.length, error);
        if (!bytes || !task_tick(build->task, row, error))
            return false;
        memcpy(mempcpy(bytes, &partitions[row], PREFIX_BYTES), id.bytes, id.length);
        keys[row] = (Text){bytes, PREFIX_BYTES + id.length};
    }
    ids->texts = keys;
    return keys != NULL;
}

static bool number_ids(Build *build, size_t rows, Error *error) {
    Column ids = build->problems->ids;
    if (build->is_void)
        ids.nulls = (bool *)build->is_void;
    return prefix_partitions(build, &ids, error) &&
           dictionary_start(&build->keys, build->scratch, rows, error) &&
           dictionary_add_column(&build->keys, build->task, &ids, rows, build->row_nodes, error);
}

static bool number_parents(Build *build, size_t rows, Error *error) {
    Task *task = build->task;
    Column named = build->problems->parents;
    /* A row with no id is skipped, so it names no parent either. */
    for (size_t row = 0; row < rows; row++)
        build->is_root_row[row] |= column_is_null(&named, row) || build->row_nodes[row] == NO_NODE;
    named.nulls = build->is_root_row;
    if (!prefix_partitions(build, &named, error))
        return false;
    bool ok = build->settings->roles.is_edge_list
                  ? dictionary_add_column(&build->keys, task, &named, rows, build->row_parents, error)
                  : dictionary_find_column(&build->keys, task, &named, rows, build->row_parents, error);
    if (named.texts != build->problems->parents.texts)
        arena_release(build->scratch, named.texts);
    return ok;
}

static bool find_adopters(Build *build, size_t rows, Error *error) {
    if (!build->settings->adopt_into)
        return true;
    Text id = text_of(build->settings->adopt_into);
    Buffer buffer = buffer_make(build->scratch);
    uint32_t *adopters = build->row_adopters = NEW(build->scratch, uint32_t, rows, error);
    for (size_t row = 0; adopters && row < rows; row++) {
        bool is_same =
            row && row_partition(build->expansion, row) == row_partition(build->expansion, row - 1);
        adopters[row] = is_same ? adopters[row - 1]
                                : dictionary_find(&build->keys, build_key_text(build, row, id, &buffer));
        if (!task_tick(build->task, row, error))
            return false;
    }
    return adopters && buffer_check(&buffer, error);
}

bool build_identify(Build *build, Error *error) {
    size_t rows = build->input->row_count;
    build->row_nodes = NEW(build->scratch, uint32_t, rows, error);
    build->row_parents = NEW(build->scratch, uint32_t, rows, error);
    build->is_root_row = NEW(build->scratch, bool, rows, error);
    if (!build->row_nodes || !build->row_parents || !build->is_root_row || !build_spell_ids(build, error))
        return false;
    if (!number_partitions(build, error) || !number_ids(build, rows, error))
        return false;
    build->listed_count = build->listed_key_count = (uint32_t)build->keys.count;
    if (!number_parents(build, rows, error))
        return false;
    build->node_count = (uint32_t)build->keys.count;
    return find_adopters(build, rows, error);
}

static bool check_id_lengths(const Build *build, Error *error) {
    uint32_t node = 0;
    while (node < build->node_count && build->ids.texts[node].length <= MAX_ID_BYTES)
        node++;
    if (node == build->node_count)
        return true;
    bool is_listed = node < build->listed_count;
    size_t row = 0;
    while ((is_listed ? build->row_nodes : build->row_parents)[row] != node)
        row++;
    Text id = build->ids.texts[node];
    error_set(error, ERROR_ID_LIMIT, "an id has %zu bytes, past the limit of %d: \"%.*s\"", id.length,
              MAX_ID_BYTES, TEXT_ARG(id));
    error_hint(error, "Use a column of codes as the id, and this one as the \"label\".");
    table_locate(build->task, &build->expansion->rows, row,
                 is_listed ? build->problems->ids.name : build->problems->parents.name, error);
    return false;
}

bool build_name_nodes(Build *build, Error *error) {
    build->ids = (Column){.type = TYPE_TEXT, .texts = build->keys.texts};
    if (!build->versions.keys && !build->expansion->partitions.of_rows)
        return check_id_lengths(build, error);
    Text *ids = build->ids.texts = NEW(build->scratch, Text, build->node_count, error);
    for (size_t row = 0; ids && row < build->input->row_count; row++) {
        uint32_t node = build->row_nodes[row], parent = build->row_parents[row];
        if (node != NO_NODE)
            ids[node] = problem_id(build->problems, row);
        if (parent != NO_NODE && parent >= build->listed_count)
            ids[parent] = problem_parent(build->problems, row);
        if (!task_tick(build->task, row, error))
            return false;
    }
    return ids && check_id_lengths(build, error);
}
