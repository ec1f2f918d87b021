/* Union, which lines its inputs up by name, by position or by hand. In each mode, every field of every input
 * becomes a cell with the number of its output column. Sorted by that number, each run of cells is a column.
 */
#include "lineage/alteryx/rules/rules.h"

#include <stdlib.h>

typedef struct {
    size_t column;
    size_t sequence;
    const Anchor *input;
    size_t position;
} Cell;

/* Every input's fields, each with the number of the output column that it goes to. */
typedef struct {
    Visit *visit;
    Cell *cells;
    size_t count;
    size_t capacity;
} Alignment;

static void add_cell(Alignment *alignment, size_t column, const Anchor *input, size_t position) {
    if (position != NO_FIELD &&
        ROOM_FOR_ONE(alignment->visit->lineage, alignment->cells, alignment->count, alignment->capacity)) {
        alignment->cells[alignment->count] = (Cell){column, alignment->count, input, position};
        alignment->count++;
    }
}

static int compare_cells(const void *left, const void *right) {
    const Cell *a = left, *b = right;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

static void align_by_name(Alignment *alignment, Anchor *names, const Anchor *input) {
    for (size_t i = 0; i < input->count && !lineage_failed(names->lineage); i++) {
        size_t column = anchor_find(names, text_of(input->fields[i].node->name));
        add_cell(alignment, column != NO_FIELD ? column : anchor_pass(names, input, i, NULL), input, i);
    }
}

/* An input whose fields are not known may have any that the others name. */
static void add_unknown_cells(Alignment *alignment, const Anchor *names, Anchor *input) {
    for (size_t i = 0; input->opening_count && i < names->count && !lineage_failed(input->lineage); i++) {
        Text name = text_of(names->fields[i].node->name);
        if (anchor_find(input, name) == NO_FIELD)
            add_cell(alignment, i, input, anchor_require(input, name));
    }
}

static void align_by_hand(Alignment *alignment, const Wire *wire) {
    const Element *mapping =
        element_with(alignment->visit->settings, "MultiMetaInfo/MetaInfo", "name", wire->name);
    EACH_ELEMENT (field, mapping, "RecordInfo/Field") {
        int64_t column;
        if (text_to_integer(text_of(element_attribute(field, "column")), &column) && column >= 0)
            add_cell(alignment, (size_t)column, wire->anchor,
                     anchor_require(wire->anchor, text_of(element_value(field))));
    }
}

/* The first input names the column. Merely stacking fields of one name is no step. */
static void add_column(Visit *visit, const Cell *cells, size_t count) {
    size_t position = anchor_pass(visit->out, cells[0].input, cells[0].position, NULL);
    const FieldNode *first = anchor_node(cells[0].input, cells[0].position);
    FieldNode *merged = anchor_node(visit->out, position) == first ? NULL : anchor_node(visit->out, position);
    for (size_t i = 1; i < count && position != NO_FIELD; i++) {
        visit->out->fields[position].from = NULL;
        FieldNode *other = anchor_node(cells[i].input, cells[i].position);
        if (other == first)
            continue;
        merged = merged ? merged : anchor_change(visit->out, position, NULL);
        lineage_add_origin(visit->lineage, merged, other);
        if (merged && !text_equal_folded(text_of(other->name), text_of(merged->name)))
            merged->action = "renamed";
    }
}

static void add_columns(Alignment *alignment, size_t least_inputs) {
    if (alignment->count)
        qsort(alignment->cells, alignment->count, sizeof *alignment->cells, compare_cells);
    for (size_t first = 0, end = 0; first < alignment->count; first = end) {
        while (end < alignment->count && alignment->cells[end].column == alignment->cells[first].column)
            end++;
        if (end - first >= least_inputs)
            add_column(alignment->visit, alignment->cells + first, end - first);
    }
    arena_release(alignment->visit->lineage->arena, alignment->cells);
}

void stack_inputs_by_name(Visit *visit) {
    size_t count;
    Wire **wires = visit_wires_by_name(visit, &count);
    Alignment alignment = {visit};
    Anchor *names = anchor_start(visit->lineage, visit->tool, NULL);
    for (size_t i = 0; i < count; i++)
        align_by_name(&alignment, names, wires[i]->anchor);
    add_columns(&alignment, 1);
}

void rule_union(Visit *visit) {
    const Element *settings = visit->settings;
    bool is_by_position = setting_is(settings, "Mode", "ByPos");
    bool is_by_hand = strncmp(setting(settings, "Mode"), "Manual", 6) == 0;
    bool keeps_common = setting_is(settings, "ByName_OutputMode", "Subset");
    size_t count;
    /* The setting OutputOrder moves an input's rows, but not its fields. */
    Wire **wires = visit_wires_by_name(visit, &count);

    Alignment alignment = {visit};
    Anchor *names = anchor_start(visit->lineage, visit->tool, NULL);
    for (size_t i = 0; i < count; i++) {
        const Anchor *input = wires[i]->anchor;
        if (is_by_hand && lineage_spend(visit->lineage, count))
            align_by_hand(&alignment, wires[i]);
        else if (!is_by_position)
            align_by_name(&alignment, names, input);
        for (size_t at = 0; is_by_position && at < input->count && !lineage_failed(visit->lineage); at++)
            add_cell(&alignment, at, input, at);
        if (!is_by_hand)
            anchor_pass_unknown(visit->out, input);
    }
    for (size_t i = 0; i < count; i++)
        add_unknown_cells(&alignment, names, wires[i]->anchor);
    add_columns(&alignment, keeps_common ? count : 1);
    if (!count)
        anchor_pass_all(visit->out, visit->in);

    visit->tool->selection = is_by_hand ? SELECTS_LISTED : keeps_common ? SELECTS_ALL_EXCEPT : SELECTS_ALL;
    visit_say(visit, "stacks %zu input%s %s%s", count, count == 1 ? "" : "s",
              is_by_hand       ? "as mapped by hand"
              : is_by_position ? "by position"
                               : "by name",
              keeps_common ? ", keeping the fields that all have" : "");
}
