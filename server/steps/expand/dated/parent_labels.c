/* With `parent_label`, a node that has no label takes one from its children's rows. That is the one thing
 * about a version that depends on what is below it, so such a node may have to be cut when its children
 * change. */
#include "steps/expand/dated/dated.h"

const LabelNeeds *build_find_label_needs(const Build *build, Arena *arena, Error *error) {
    const Roles *roles = &build->settings->roles;
    const Column *columns = build->input->columns;
    LabelNeeds *needs = NEW(arena, LabelNeeds, build->node_count, error);
    uint32_t *first_rows = new_unset(arena, build->node_count, error);
    for (uint32_t row = 0; needs && first_rows && row < build->input->row_count; row++) {
        uint32_t node = build->row_nodes[row], parent = build->row_parents[row];
        if (!task_tick(build->task, row, error))
            return NULL;
        if (node != NO_NODE)
            needs[node].lacks_own |= roles->label == NO_COLUMN || column_is_null(&columns[roles->label], row);
        if (parent == NO_NODE)
            continue;
        if (first_rows[parent] == NO_ROW)
            first_rows[parent] = row;
        needs[parent].is_given_several |= !keys_equal(&columns[roles->parent_label], first_rows[parent], row);
    }
    return first_rows ? needs : NULL;
}
