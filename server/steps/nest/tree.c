/* The tree that a nest step builds. A reader walks each row's labels from the top down, and each label is
 * looked up under its parent's node, or added there. Where ids are paths, every such entry is a node of
 * its own. Where they are values, entries with one label are one node, and so share their children. */
#include "base/limits.h"
#include "graph/graph.h"
#include "steps/nest/nest.h"
#include "table/path_text.h"

bool tree_start(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    nest->buffer = buffer_make(run->scratch);
    nest->row_entries = new_unset(run->arena, nest->input->row_count, error);
    nest->shown_rows = NEW(run->scratch, uint32_t, nest->input->row_count, error);
    return nest->row_entries && nest->shown_rows && dictionary_start(&nest->keys, run->scratch, 0, error) &&
           dictionary_start(&nest->codes, run->scratch, 0, error);
}

/* The limit also keeps the ids of a deep list from growing with the square of its depth. */
static bool name_by_path(Nest *nest, NestEntry *entry, Error *error) {
    Buffer *path = &nest->buffer;
    path->length = 0;
    if (entry->parent != NO_ROW) {
        buffer_add(path, nest->entries[entry->parent].id);
        buffer_add_string(path, DEFAULT_SEPARATOR);
    }
    path_add_piece(path, entry->label, TEXT(DEFAULT_SEPARATOR));
    entry->id = buffer_text(path);
    if (entry->id.length <= MAX_ID_BYTES)
        return buffer_check(path, error) && arena_keep(nest->run->arena, &entry->id, error);
    error_set(error, ERROR_ID_LIMIT, "the path to \"%.*s\" has %zu bytes, past the limit of %d for an id",
              TEXT_ARG(entry->label), entry->id.length, MAX_ID_BYTES);
    error_hint(error, "Nest columns of short codes, or set \"ids\" to \"value\" if no label is used twice.");
    error_locate(error, nest_locate(nest, entry->first_row, nest_column(nest, entry->level)));
    return false;
}

static void warn_of_second_place(const Nest *nest, const NestEntry *entry) {
    Warning warning = {.location = nest_locate(nest, entry->first_row, nest_column(nest, entry->level))};
    const NestEntry *parent = entry->parent == NO_ROW ? NULL : &nest->entries[entry->parent];
    if (parent && parent->node == entry->node) {
        warning.code = "self_parent";
        warning.hint =
            "If the repeat is padding in level columns, set \"collapse_repeats\". If it is another "
            "node, set \"ids\" to \"path\".";
        task_warn(nest->run->task, warning, "\"%.*s\" is under itself", TEXT_ARG(entry->id));
        return;
    }
    warning.code = "multiple_parents";
    warning.hint = "It is one node, with a row for each place. If these are different nodes, set \"ids\" to "
                   "\"path\".";
    if (parent)
        task_warn(nest->run->task, warning, "\"%.*s\" is under \"%.*s\" and in an earlier place too",
                  TEXT_ARG(entry->id), TEXT_ARG(parent->id));
    else
        task_warn(nest->run->task, warning, "\"%.*s\" is at the top and in an earlier place too",
                  TEXT_ARG(entry->id));
}

static bool name_by_value(Nest *nest, NestEntry *entry, Error *error) {
    size_t known = nest->codes.count;
    entry->id = entry->label;
    if (!dictionary_add(&nest->codes, entry->id, &entry->node, error))
        return false;
    if (entry->node < known)
        warn_of_second_place(nest, entry);
    return true;
}

static bool add_entry(Nest *nest, Text key, NestEntry entry, uint32_t *number, Error *error) {
    StepRun *run = nest->run;
    if (!allow_table_rows(run, nest->entry_count + 1, "the nesting", error) ||
        !arena_keep(run->arena, &key, error) || !dictionary_add(&nest->keys, key, number, error) ||
        !RESERVE(run->scratch, nest->entries, nest->entry_capacity, nest->entry_count + 1, error))
        return false;
    entry.label = text_slice(key, sizeof entry.node, key.length);
    entry.node = (uint32_t)nest->entry_count;
    if (!nest->bound->ids_are_open &&
        !(nest->bound->ids_are_values ? name_by_value : name_by_path)(nest, &entry, error))
        return false;
    nest->entries[nest->entry_count++] = entry;
    return true;
}

bool tree_descend(Nest *nest, uint32_t *entry, Text label, size_t level, size_t row, Error *error) {
    uint32_t parent = *entry, parent_node = parent == NO_ROW ? NO_ROW : nest->entries[parent].node;
    nest->buffer.length = 0;
    buffer_add(&nest->buffer, (Text){(const char *)&parent_node, sizeof parent_node});
    buffer_add(&nest->buffer, label);
    if (!buffer_check(&nest->buffer, error))
        return false;
    Text key = buffer_text(&nest->buffer);
    *entry = dictionary_find(&nest->keys, key);
    if (*entry != NO_ROW)
        return true;
    NestEntry added = {
        .parent = parent, .level = (uint32_t)level, .first_row = (uint32_t)row, .own_row = NO_ROW};
    return add_entry(nest, key, added, entry, error);
}

void tree_end_row(Nest *nest, size_t row, uint32_t entry) {
    nest->row_entries[row] = entry;
    if (entry == NO_ROW)
        return;
    if (nest->entries[entry].own_row == NO_ROW)
        nest->entries[entry].own_row = (uint32_t)row;
    nest->shown_rows[row] = nest->entries[entry].own_row;
}

bool tree_choose_ids(Nest *nest, bool *are_values, Error *error) {
    *are_values = true;
    for (uint32_t i = 0; *are_values && i < nest->entry_count; i++) {
        uint32_t number;
        if (!dictionary_add(&nest->codes, nest->entries[i].label, &number, error) ||
            !task_tick(nest->run->task, i, error))
            return false;
        nest->entries[i].id = nest->entries[i].label;
        *are_values = number == i;
    }
    for (size_t i = 0; !*are_values && i < nest->entry_count; i++)
        if (!name_by_path(nest, &nest->entries[i], error) || !task_tick(nest->run->task, i, error))
            return false;
    return true;
}

bool nest_find_disagreement(const Nest *nest, const Column *column, uint32_t *row, Error *error) {
    for (*row = 0; *row < nest->input->row_count; ++*row) {
        uint32_t shown = nest->shown_rows[*row];
        if (nest->row_entries[*row] != NO_ROW && shown != *row && !keys_equal(column, shown, *row))
            return true;
        if (!task_tick(nest->run->task, *row, error))
            return false;
    }
    *row = NO_ROW;
    return true;
}
