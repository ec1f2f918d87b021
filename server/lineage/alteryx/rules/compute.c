/* Tools that compute fields. */
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/formula.h"
#include "lineage/alteryx/visit/secrets.h"

/* Sets the field at `position`, or adds one for NO_FIELD. */
static FieldNode *compute(Visit *visit, size_t position, const char *name, const char *type,
                          const char *formula) {
    Anchor *out = visit->out;
    Picks reads = visit_pick_formula(visit, out, formula, name);
    FieldNode *node = lineage_node(visit->lineage, visit->tool, name, "computed");
    if (!node)
        return NULL;
    picks_supply(reads, node);
    node->detail = shown_formula(visit->lineage, formula, name, visit->is_sql);
    visit_say_also(visit, "sets %s to %s", name, node->detail);
    if (position == NO_FIELD)
        return anchor_make_like(out, name, node, type);
    node->name = out->fields[position].node->name;
    out->fields[position].node = node;
    return node;
}

static bool reads_own_field(const Visit *visit, const char *formula, const char *name) {
    FormulaPart part;
    for (Text rest = text_of(formula); formula_next_part(&rest, visit->is_sql, &part);)
        if (formula_names_field(part, visit->is_sql) && text_equal_folded(part.name, text_of(name)))
            return true;
    return false;
}

void rule_formula(Visit *visit) {
    anchor_pass_all(visit->out, visit->in);
    EACH_ELEMENT (entry, visit->settings, "FormulaFields/FormulaField") {
        const char *name = element_attribute(entry, "field"),
                   *formula = element_attribute(entry, "expression");
        if (!*name || setting_is(entry, "@enabled", "False"))
            continue;
        size_t position =
            (reads_own_field(visit, formula, name) ? anchor_require : anchor_find)(visit->out, text_of(name));
        compute(visit, position, name, element_attribute(entry, "type"), formula);
    }
    if (!visit->action->length)
        visit_say(visit, "has no formula");
}

/* Both names are always stored; UpdateField says which one holds. */
static FieldNode *update_or_create(Visit *visit, const char *formula) {
    bool updates = setting_is_on(visit->settings, "UpdateField");
    const char *name = setting(visit->settings, updates ? "UpdateField_Name" : "CreateField_Name");
    anchor_pass_all(visit->out, visit->in);
    return compute(visit, updates ? anchor_require(visit->out, text_of(name)) : NO_FIELD, name,
                   setting(visit->settings, "CreateField_Type"), formula);
}

void rule_multi_row(Visit *visit) {
    Picks groups = visit_pick(visit->in, visit->settings, "GroupByFields/Field");
    picks_influence(groups, update_or_create(visit, setting(visit->settings, "Expression")));
    visit_say_filled(visit, "[, within each {GroupByFields/Field}]");
}

void rule_generate_rows(Visit *visit) {
    const char *next = setting(visit->settings, "Expression_Loop"),
               *condition = setting(visit->settings, "Expression_Cond");
    FieldNode *node = update_or_create(visit, setting(visit->settings, "Expression_Init"));
    if (!node)
        return;
    node->action = "generated";
    Picks reads = visit_pick_formula(visit, visit->out, next, node->name);
    for (size_t i = 0; i < reads.count; i++)
        if (anchor_node(visit->out, reads.items[i]) != node)
            lineage_add_origin(visit->lineage, node, anchor_node(visit->out, reads.items[i]));
    picks_influence(visit_pick_formula(visit, visit->out, condition, node->name), visit->rows);
    visit_say(visit, ", then adds a row with %s while %s",
              shown_formula(visit->lineage, next, node->name, false),
              shown_formula(visit->lineage, condition, node->name, false));
}

static bool reads_current_field(const char *formula) {
    FormulaPart part;
    for (Text rest = text_of(formula); formula_next_part(&rest, false, &part);)
        if (text_equal_folded(part.name, TEXT("_CurrentField_")) ||
            text_equal_folded(part.name, TEXT("_CurrentColumn_")))
            return true;
    return false;
}

static const char *types_offered(const Element *settings) {
    static const char *const CLASSES[][2] = {
        {"Numeric", NUMBER_TYPES}, {"Text", TEXT_TYPES}, {"DateTime", TIME_TYPES}, {"Spatial", "SpatialObj"}};
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        if (setting_is(settings, "FieldType", CLASSES[i][0]))
            return CLASSES[i][1];
    return NULL;
}

/* The name of the first that may hold a secret, or "". */
static const char *secret_field_among(Picks fields) {
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = anchor_node(fields.anchor, fields.items[i])->name;
        if (!lineage_spend(fields.anchor->lineage, 1 + strlen(name) / 8) || mentions_secret(name))
            return name;
    }
    return "";
}

/* Every formula reads the incoming row, so none sees another's result. */
void rule_multi_field(Visit *visit) {
    const Element *settings = visit->settings;
    const char *formula = setting(settings, "Expression"), *affix = setting(settings, "NewFieldAddOn");
    const char *new_type =
        setting_is_on(settings, "ChangeFieldType") ? setting(settings, "OutputFieldType@type") : "";
    bool copies = setting_is_on(settings, "CopyOutput"),
         is_suffix = setting_is(settings, "NewFieldAddOnPos", "Suffix");
    bool reads_current = reads_current_field(formula);
    Picks reads = visit_pick_formula(visit, visit->in, formula, "");
    Picks fields = visit_pick_typed(visit->in, settings, "Fields/Field", types_offered(settings));
    const char *shown = shown_formula(visit->lineage, formula, secret_field_among(fields), false);
    anchor_pass_all(visit->out, visit->in);
    for (size_t i = 0; i < fields.count; i++) {
        AnchorField field = visit->in->fields[fields.items[i]];
        const char *own = field.node->name, *type = *new_type ? new_type : field.type;
        FieldNode *node = copies ? anchor_make(visit->out,
                                               lineage_format(visit->lineage, "%s%s", is_suffix ? own : affix,
                                                              is_suffix ? affix : own),
                                               "computed", type)
                                 : anchor_remake(visit->out, fields.items[i], "computed");
        if (!node)
            return;
        if (!copies)
            visit->out->fields[fields.items[i]].type = type;
        node->detail = shown;
        lineage_add_origin(visit->lineage, node, reads_current ? field.node : NULL);
        picks_supply(reads, node);
    }
    visit_say(visit, "%s, %s", shown, copies ? "as new fields" : "in place");
}

/* Adds a field made from one that came in, and named after it. */
static FieldNode *add_companion(Visit *visit, size_t position, const char *prefix, const char *suffix,
                                const char *verb) {
    AnchorField field = visit->in->fields[position];
    const char *name = lineage_format(visit->lineage, "%s%s%s", prefix, field.node->name, suffix);
    FieldNode *node = anchor_make(visit->out, name, verb, "Double");
    lineage_add_origin(visit->lineage, node, field.node);
    return node;
}

void rule_running_total(Visit *visit) {
    Picks groups = visit_pick(visit->in, visit->settings, "GroupByFields/Field");
    Picks fields = visit_pick(visit->in, visit->settings, "RunningTotalFields/Field");
    anchor_pass_all(visit->out, visit->in);
    for (size_t i = 0; i < fields.count; i++)
        picks_influence(groups, add_companion(visit, fields.items[i], "RunTot_", "", "aggregated"));
}

void rule_imputation(Visit *visit) {
    Picks fields = visit_pick(visit->in, visit->settings, "$listbox Select Incoming Fields");
    bool is_separate = setting_is_on(visit->settings, "$checkbox Imputed Values Separate Field");
    bool has_indicator = setting_is_on(visit->settings, "$checkbox Impute Indicator");
    anchor_pass_all(visit->out, visit->in);
    for (size_t i = 0; i < fields.count; i++)
        if (is_separate)
            add_companion(visit, fields.items[i], "", "_ImputedValue", "imputed");
        else
            anchor_change(visit->out, fields.items[i], "imputed");
    for (size_t i = 0; has_indicator && i < fields.count; i++)
        add_companion(visit, fields.items[i], "", "_Indicator", "computed");
}

void rule_find_replace(Visit *visit) {
    const Element *settings = visit->settings;
    Anchor *source = visit_input(visit, "Source"), *out = visit->out;
    Picks found = visit_pick(visit->in, settings, "FieldFind"),
          sought = visit_pick(source, settings, "FieldSearch");
    anchor_pass_all(out, visit->in);
    if (!setting_is(settings, "ReplaceMode", "Append")) {
        FieldNode *node = anchor_change(out, found.count ? found.items[0] : NO_FIELD, "replaced");
        picks_supply(visit_pick(source, settings, "ReplaceFoundField"), node);
        picks_influence(sought, node);
        visit_say(visit, " and replaces it with %s", setting(settings, "ReplaceFoundField"));
        return;
    }
    Picks appended = visit_pick(source, settings, "ReplaceAppendFields/Field");
    for (size_t i = 0; i < appended.count; i++) {
        AnchorField field = source->fields[appended.items[i]];
        FieldNode *node = anchor_make(out, field.node->name, "looked_up", field.type);
        lineage_add_origin(visit->lineage, node, field.node);
        picks_influence(found, node);
        picks_influence(sought, node);
    }
    visit_say_filled(visit, "[ and appends {ReplaceAppendFields/Field}]");
}

void rule_blob_convert(Visit *visit) {
    bool is_to_blob = setting_is_on(visit->settings, "ToBlob");
    const char *name = setting(visit->settings, is_to_blob ? "to_Field" : "from_Field");
    anchor_pass_all(visit->out, visit->in);
    size_t position = anchor_require(visit->out, text_of(name));
    if (anchor_change(visit->out, position, "converted"))
        visit->out->fields[position].type = is_to_blob ? "Blob" : "V_WString";
    visit_say(visit, "converts %s %s a blob", name, is_to_blob ? "to" : "from");
}

/* Data Cleansing's settings go by the names of its boxes. */
void rule_cleanse(Visit *visit) {
    static const Wording BOXES[] = {{"$Check Box (84)", "nulls to blanks"},
                                    {"$Check Box (117)", "nulls to 0"},
                                    {"$Check Box (15)", "no outer spaces"},
                                    {"$Check Box (109)", "no repeated spaces"},
                                    {"$Check Box (122)", "no spaces"},
                                    {"$Check Box (53)", "no letters"},
                                    {"$Check Box (58)", "no digits"},
                                    {"$Check Box (70)", "no punctuation"},
                                    {"$Check Box (77)", "{$Drop Down (81)} case"}};
    rule_plain(visit);
    for (size_t i = 0, said = 0; i < COUNT_OF(BOXES); i++)
        if (setting_is_on(visit->settings, BOXES[i].value)) {
            visit_say(visit, said++ ? ", " : ": ");
            visit_say_filled(visit, BOXES[i].words);
        }
    if (setting_is_on(visit->settings, "$Check Box (135)")) {
        picks_influence(visit_pick(visit->in, visit->settings, "*"), visit->rows);
        visit_say_also(visit, "drops the rows that are all null");
    }
    if (setting_is_on(visit->settings, "$Check Box (136)")) {
        visit->out->is_complete = false;
        visit_say_also(visit, "drops the fields that are all null");
    }
}
