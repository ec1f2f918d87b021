/* Sources, sinks, and the rule for every kind that its table row can state. */
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/secrets.h"
#include "table/values/datetime.h"

void add_listed_fields(Visit *visit, const char *names) {
    Text rest = text_of(names), item;
    while (names && text_next_piece(&rest, TEXT(","), &item)) {
        Text name = item, type = TEXT("");
        if (text_next_piece(&item, TEXT(":"), &name))
            text_next_piece(&item, TEXT(":"), &type);
        anchor_make_like(visit->out, visit_expand(visit, name), visit->out->pattern,
                         lineage_string(visit->lineage, type));
    }
}

void rule_plain(Visit *visit) {
    const ToolKind *kind = visit->kind;
    if (kind->verb)
        picks_supply(visit_pick(visit->in, visit->settings, kind->reads), visit_pattern(visit, kind->verb));
    if (kind->selection == SELECTS_LISTED)
        picks_pass(visit_pick(visit->in, visit->settings, kind->keeps), visit->out);
    else
        anchor_pass_all(visit->out, visit->in);
    Picks changed = visit_pick(visit->out, visit->settings, kind->changes);
    for (size_t i = 0; i < changed.count; i++)
        anchor_change(visit->out, changed.items[i], kind->verb);
    add_listed_fields(visit, kind->adds);
}

/* For an unknown tool: each field is presumed to come from the incoming ones of its name, by a step that is
 * marked as unknown. */
static void presume_fields(Visit *visit, Anchor *anchor) {
    bool is_cached = visit_cached_fields(visit, anchor) != NULL;
    anchor->pattern =
        lineage_node(visit->lineage, visit->tool, "", visit->tool->is_source ? NULL : "unknown");
    if (is_cached)
        visit_adopt_cache(visit, anchor);
    for (const Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        for (size_t i = 0; i < wire->anchor->count && !lineage_failed(visit->lineage); i++) {
            AnchorField field = wire->anchor->fields[i];
            FieldNode *node = anchor_node(anchor, anchor_find(anchor, text_of(field.node->name)));
            if (!node && !is_cached)
                node = anchor_make_like(anchor, field.node->name, anchor->pattern, field.type);
            lineage_add_origin(visit->lineage, node, field.node);
        }
    if (!is_cached)
        anchor_open(anchor);
    anchor->is_complete = false;
    anchor->rows = visit->rows;
}

void rule_unknown(Visit *visit) {
    if (*visit->placed->macro)
        visit_say(visit, "calls the macro %s, which could not be followed",
                  file_name_of(visit->placed->macro));
    else
        visit_say(visit, "is a kind of tool that is not understood");
    for (size_t i = 0; i < visit->tool->anchor_count; i++)
        presume_fields(visit, visit->tool->anchors[i]);
    if (!visit->tool->anchor_count)
        anchor_pass_all(visit->out, visit->in);
}

/* Designer stores no types for typed-in data, and takes them from the values. */
static const char *type_of_cell(const char *cell) {
    int64_t number;
    Text text = text_of(cell);
    bool has_leading_zero = cell[0] == '0' && cell[1] && cell[1] != '.';
    const char *digits = cell + (cell[0] == '-');
    if (!has_leading_zero && !digits[strspn(digits, "0123456789.")])
        return "Double";
    return date_parse(text, &number) ? "Date" : timestamp_parse(text, &number) ? "DateTime" : "V_String";
}

void add_typed_in_fields(Visit *visit, const Element *settings) {
    Anchor *out = visit->out;
    EACH_ELEMENT (field, settings, "Fields/Field")
        anchor_make(out, element_value(field), NULL, NULL);
    EACH_ELEMENT (row, settings, "Data/r") {
        size_t column = 0;
        for (const Element *cell = row->first_child; cell && column < out->count;
             cell = cell->next, column++) {
            const char **type = &out->fields[column].type,
                       *own = *cell->text ? type_of_cell(cell->text) : *type;
            *type = !*type || strcmp(*type, own) == 0 ? own : "V_String";
        }
    }
}

void rule_text_input(Visit *visit) {
    visit_say_filled(visit, setting_is(visit->settings, "NumRows", "1") ? "holds 1 typed-in row"
                                                                        : "holds[ {NumRows}] typed-in rows");
    add_typed_in_fields(visit, visit->settings);
}

/* When it rewrites its query, any incoming field may be written into that. */
void rule_dynamic_input(Visit *visit) {
    bool reads_list = !*setting(visit->settings, "Mode") || setting_is(visit->settings, "Mode", "ReadList");
    picks_influence(visit_pick(visit->in, visit->settings, reads_list ? "ReadList_Field" : "*"), visit->rows);
    if (!reads_list)
        visit_say_also(visit, "changes the query by the row's values");
}

void rule_output(Visit *visit) {
    const Element *settings = visit->settings;
    bool is_split = setting_is_on(settings, "MultiFile");
    Picks left_out = {visit->in};
    visit_say_filled(visit, "[ ({FormatSpecificOptions/OutputOption})]");
    if (is_split)
        visit_say_also(visit, "takes the name from %s", setting(settings, "MultiFileField"));
    if (is_split && setting_is(settings, "KeepField", "False")) {
        left_out = visit_pick(visit->in, settings, "MultiFileField");
        visit->tool->selection = SELECTS_ALL_EXCEPT;
    }
    if (setting_is_on(settings, "Disable"))
        visit_say_also(visit, "is switched off");
    picks_influence(left_out, visit->rows);
    picks_pass_others(left_out, visit->out);
}

void rule_test(Visit *visit) {
    EACH_ELEMENT (test, visit->settings, "Tests/Test")
        if (*shown_label(setting(test, "Name")))
            visit_say_listed(visit, "runs the tests", "\"%s\"", setting(test, "Name"));
    if (!visit->action->length)
        visit_say(visit, "tests its inputs");
    stack_inputs_by_name(visit);
}
