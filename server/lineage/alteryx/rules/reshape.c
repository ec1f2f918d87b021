/* Tools that group rows, or turn them into columns and back. */
#include "lineage/alteryx/rules/rules.h"

/* NULL when the result has the type of its field. */
static const char *type_of_aggregate(const char *action) {
    static const char *const TYPES[][2] = {
        {"Count", "Int64"}, {"Concat", "V_WString"}, {"Avg", "Double"}, {"Sum", "Double"}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (text_starts_with(text_of(action), text_of(TYPES[i][0])))
            return TYPES[i][1];
    return NULL;
}

static const char *aggregate_words(Lineage *lineage, const Element *entry) {
    static const Wording AGGREGATES[] = {{"Avg", "average"},
                                         {"Min", "minimum"},
                                         {"Max", "maximum"},
                                         {"Concat", "concatenation"},
                                         {"CountDistinct", "distinct count"},
                                         {"CountNonNull", "non-null count"},
                                         {"CountDistinctNonNull", "distinct non-null count"},
                                         {0}};
    const char *words = wording_of(AGGREGATES, entry, "@action");
    return words ? words : plain_words(lineage, element_attribute(entry, "action"));
}

void rule_summarize(Visit *visit) {
    Lineage *lineage = visit->lineage;
    EACH_ELEMENT (entry, visit->settings, "SummarizeFields/SummarizeField")
        if (setting_is(entry, "@action", "GroupBy"))
            visit_say_listed(visit, "groups by", "%s", element_attribute(entry, "field"));
    EACH_ELEMENT (entry, visit->settings, "SummarizeFields/SummarizeField") {
        const char *field = element_attribute(entry, "field"), *action = element_attribute(entry, "action");
        const char *name = element_attribute(entry, "rename"), *type = type_of_aggregate(action);
        bool is_group = setting_is(entry, "@action", "GroupBy");
        size_t position = anchor_require(visit->in, text_of(field));
        FieldNode *origin = anchor_node(visit->in, position);
        if (!*name)
            name = is_group ? field : lineage_format(lineage, "%s_%s", action, field);
        FieldNode *node = anchor_make(visit->out, name, is_group ? "grouped" : "aggregated",
                                      type || !origin ? type : visit->in->fields[position].type);
        lineage_add_origin(lineage, node, origin);
        if (is_group) {
            lineage_add_influence(lineage, visit->rows, origin);
        } else if (node) {
            node->detail = action;
            visit_say_listed(visit, "takes", "the %s of %s as %s", aggregate_words(lineage, entry), field,
                             node->name);
        }
    }
    if (!visit->action->length)
        visit_say(visit, "summarizes no field");
}

/* A key is turned into rows as well when it is ticked by name, but never as one of `*Unknown`. */
static Picks pick_data_fields(Visit *visit, Anchor *keys) {
    Picks picks = visit_pick(visit->in, visit->settings, "DataFields/Field");
    bool *is_listed = POOLED(visit->lineage, bool, keys->count + 1);
    if (!is_listed)
        return (Picks){visit->in};
    EACH_ELEMENT (entry, visit->settings, "DataFields/Field") {
        size_t key = anchor_find(keys, text_of(element_value(entry)));
        if (key != NO_FIELD)
            is_listed[key] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < picks.count; i++) {
        size_t key = anchor_find(keys, text_of(anchor_node(visit->in, picks.items[i])->name));
        if (key == NO_FIELD || is_listed[key])
            picks.items[kept++] = picks.items[i];
    }
    picks.count = kept;
    return picks;
}

/* The type of a field that holds the values of all; NULL when it is not known. */
static const char *common_type(Picks picks) {
    const char *common = NULL;
    for (size_t i = 0; i < picks.count; i++) {
        const char *type = picks.anchor->fields[picks.items[i]].type;
        if (!type)
            return NULL;
        if (!common || strcmp(common, type) == 0)
            common = type;
        else if (type_is_among(common, NUMBER_TYPES) && type_is_among(type, NUMBER_TYPES))
            common = "Double";
        else if (type_is_among(common, TEXT_TYPES) || type_is_among(type, TEXT_TYPES))
            common = "V_String";
        else
            return NULL;
    }
    return common;
}

void rule_transpose(Visit *visit) {
    picks_pass(visit_pick(visit->in, visit->settings, "KeyFields/Field"), visit->out);
    Picks data = pick_data_fields(visit, visit->out);
    picks_supply(data, anchor_make(visit->out, "Name", "transposed", "V_WString"));
    picks_supply(data, anchor_make(visit->out, "Value", "transposed", common_type(data)));
}

void rule_cross_tab(Visit *visit) {
    FieldNode *pattern = visit_pattern(visit, "aggregated");
    picks_supply(visit_pick(visit->in, visit->settings, "DataField"), pattern);
    picks_influence(visit_pick(visit->in, visit->settings, "HeaderField"), pattern);
    if (pattern)
        pattern->detail = setting(visit->settings, "Methods/Method@method");
    picks_pass(visit_pick(visit->in, visit->settings, "GroupFields/Field"), visit->out);
}

/* A column of type "combobox" takes a field in each row of the grid; the others are typed-in headings. */
void rule_arrange(Visit *visit) {
    Anchor *out = visit->out;
    picks_pass(visit_pick(visit->in, visit->settings, "KeyFields/Field"), out);
    size_t first = out->count;
    EACH_ELEMENT (column, visit->settings, "OutputFields/Columns/Column")
        anchor_make(out, element_value(column), "arranged", NULL);
    const Element *columns = element_find(visit->settings, "OutputFields/Columns/Column");
    EACH_ELEMENT (row, visit->settings, "OutputFields/Data/r") {
        const Element *cell = row->first_child;
        size_t position = first;
        for (const Element *column = columns; column && cell;
             column = column->next, cell = cell->next, position++)
            if (setting_is(column, "@type", "combobox") && strcmp(cell->text, "[none]") != 0)
                lineage_add_origin(visit->lineage, anchor_node(out, position),
                                   anchor_node(visit->in, anchor_require(visit->in, text_of(cell->text))));
    }
}

void rule_make_columns(Visit *visit) {
    int64_t count = 0;
    text_to_integer(text_of(setting(visit->settings, "NumColumns")), &count);
    Picks groups = visit_pick(visit->in, visit->settings, "GroupFields/Field");
    Anchor *others = anchor_start(visit->lineage, visit->tool, NULL);
    picks_pass(groups, visit->out);
    picks_pass_others(groups, others);
    for (int64_t column = 1; column <= count && lineage_spend(visit->lineage, 1); column++)
        for (size_t i = 0; i < others->count; i++) {
            AnchorField field = others->fields[i];
            const char *name =
                lineage_format(visit->lineage, "Column_%lld_%s", (long long)column, field.node->name);
            lineage_add_origin(visit->lineage, anchor_make(visit->out, name, "arranged", field.type),
                               field.node);
        }
}
