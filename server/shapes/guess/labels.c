#include "shapes/guess/labels.h"

#include "shapes/evidence.h"

/* In a list of links, a label that follows the parent and not the child belongs to the parent. */
static bool names_the_parent(Sample *sample, const Roles *roles, size_t column, bool *out, Error *error) {
    const Name *name = &sample->names[column];
    *out = name->meanings & NAME_PARENT;
    if (*out || (name->meanings & (NAME_CHILD | NAME_COMPONENT)))
        return true;
    if (!sample_take(sample, error))
        return false;
    if (column >= sample->width || roles->parent >= sample->width)
        return true;
    Numbering parents = sample->columns[roles->parent].values, labels = sample->columns[column].values;
    if (parents.distinct == parents.filled && labels.filled != parents.filled)
        return true;
    if (parents.distinct == parents.filled && parents.filled * 3 > sample->count * 2)
        return true;
    return labels.distinct * 2 <= parents.distinct ||
           sample_determines(sample, roles->parent, column, out, error);
}

/* A loosely named column must also differ from row to row, as "Department Name" does not among staff. */
static bool rank_label(const Sample *sample, const Roles *roles, size_t column, int *rank, Error *error) {
    const Name *name = &sample->names[column];
    *rank = name_label_rank(name, &sample->names[roles->id]);
    if (!*rank || *rank >= SURE_LABEL_RANK)
        return true;
    Variety labels;
    Variety ids;
    if (!column_variety(sample->specimen, column, VARIETY_ROWS, &labels, error) ||
        !column_variety(sample->specimen, roles->id, VARIETY_ROWS, &ids, error))
        return false;
    bool is_beside_child = column == roles->id + 1 && labels.distinct * 4 >= ids.distinct * 3;
    if (roles->is_edge_list ? !is_beside_child : labels.distinct * 4 < labels.rows * 3)
        *rank = 0;
    return true;
}

bool guess_labels(Sample *sample, Roles *roles, Error *error) {
    const Table *table = sample->specimen->table;
    if (roles->label != NO_COLUMN)
        return true;
    int best_rank = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        const Column *values = &table->columns[column];
        if (column == roles->parent || values->type != TYPE_TEXT || values->is_blank)
            continue;
        bool is_parents = false;
        int rank = 0;
        if (roles->is_edge_list && column != roles->id && name_is_label(&sample->names[column]) &&
            !names_the_parent(sample, roles, column, &is_parents, error))
            return false;
        if (is_parents && roles->parent_label == NO_COLUMN)
            roles->parent_label = column;
        if (!is_parents && !rank_label(sample, roles, column, &rank, error))
            return false;
        if (rank && rank >= best_rank) {
            roles->label = rank > best_rank && column != roles->id ? column : NO_COLUMN;
            best_rank = rank;
        }
    }
    return true;
}

json_t *roles_to_step(const Table *table, const Roles *roles) {
    const Column *columns = table->columns;
    return json_pack("{s:s, s:s, s:s, s:s*, s:s*}", "op", "expand", roles->is_edge_list ? "child" : "id",
                     columns[roles->id].name, "parent", columns[roles->parent].name, "label",
                     roles->label == NO_COLUMN ? NULL : columns[roles->label].name, "parent_label",
                     roles->parent_label == NO_COLUMN ? NULL : columns[roles->parent_label].name);
}
