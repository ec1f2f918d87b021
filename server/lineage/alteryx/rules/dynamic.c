/* Tools that choose, name or type fields by a rule, and not by a list. */
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/name_formula.h"

/* These four fill `names`, by position in the input, and are false when they cannot tell. */
static bool name_by_affix(Visit *visit, Picks fields, const char **names) {
    bool adds = setting_is(visit->settings, "RenameMode", "Add");
    const Element *settings = element_find(visit->settings, adds ? "AddPrefixSuffix" : "RemovePrefixSuffix");
    if (!settings || (!adds && !setting_is(visit->settings, "RenameMode", "Remove")))
        return false;
    bool is_suffix = setting_is(settings, "Type", "Suffix");
    Text affix = text_of(setting(settings, "Text"));
    for (size_t i = 0; i < fields.count; i++) {
        Text own = text_of(anchor_node(visit->in, fields.items[i])->name);
        const char **name = &names[fields.items[i]];
        if (adds)
            *name = lineage_format(visit->lineage, "%s%s", (is_suffix ? own : affix).bytes,
                                   (is_suffix ? affix : own).bytes);
        else if (is_suffix ? text_ends_with(own, affix) : text_starts_with(own, affix))
            *name = lineage_string(visit->lineage, is_suffix ? text_slice(own, 0, own.length - affix.length)
                                                             : text_slice(own, affix.length, own.length));
    }
    return true;
}

static bool name_by_source_fields(Visit *visit, Picks fields, const char **names) {
    const Anchor *source = visit_input(visit, "Source");
    if (!setting_is(visit->settings, "RenameMode", "RightInputMetadata") || !source->is_complete)
        return false;
    for (size_t i = 0; i < fields.count && i < source->count; i++)
        names[fields.items[i]] = source->fields[i].node->name;
    return true;
}

static bool name_by_cache(Visit *visit, const char **names) {
    const Element *first = visit_cached_fields(visit, visit->out);
    size_t count = 0;
    for (const Element *field = first; field; field = element_next(field))
        count++;
    if (!first || count != visit->in->count)
        return false;
    count = 0;
    for (const Element *field = first; field; field = element_next(field))
        names[count++] = element_attribute(field, "name");
    return true;
}

static bool name_by_formula(Visit *visit, Picks fields, const char **names) {
    if (!setting_is(visit->settings, "RenameMode", "Formula") || visit->in->opening_count)
        return false;
    const char *formula = setting(visit->settings, "Expression");
    for (size_t i = 0; i < fields.count; i++) {
        FormulaValue outcome;
        if (!name_formula_run(formula, visit->in, fields.items[i], &outcome) || !outcome.string) {
            memset(names, 0, visit->in->count * sizeof *names);
            return false;
        }
        names[fields.items[i]] = outcome.string;
    }
    return true;
}

static const Wording RENAMINGS[] = {
    {"Formula", "renames {Fields/Field|no field} to {=Expression}"},
    {"Add", "adds \"{AddPrefixSuffix/Text}\" to the names of {Fields/Field|no field}"},
    {"Remove", "takes \"{RemovePrefixSuffix/Text}\" off the names of {Fields/Field|no field}"},
    {"FirstRow", "takes the names of {Fields/Field|no field} from the first row"},
    {"RightInputRows", "takes the names of {Fields/Field|no field} from the rows of its second input"},
    {"RightInputMetadata", "takes the names of {Fields/Field|no field} from the fields of its second input"},
    {NULL, "sets the descriptions of {Fields/Field|no field} from its second input"},
};

void rule_dynamic_rename(Visit *visit) {
    Anchor *out = visit->out;
    Picks fields = visit_pick(visit->in, visit->settings, "Fields/Field");
    const char **names = POOLED(visit->lineage, const char *, visit->in->count);
    if (!names)
        return;
    visit_say_filled(visit, wording_of(RENAMINGS, visit->settings, "RenameMode"));
    bool is_settled = strstr(setting(visit->settings, "RenameMode"), "Description") ||
                      name_by_affix(visit, fields, names) || name_by_source_fields(visit, fields, names) ||
                      name_by_formula(visit, fields, names);
    /* Designer's cached names win over ours, except in a called macro, where they are those of its template
     * data and not of the caller's. */
    bool is_named = (is_settled && visit->tool->call) || name_by_cache(visit, names) || is_settled;
    for (size_t i = 0; i < visit->in->count; i++)
        anchor_pass(out, visit->in, i, names[i]);
    anchor_pass_unknown(out, visit->in);
    out->is_complete &= is_settled;
    if (is_named)
        return;
    /* Which old name became which new one is not known, so a new one may come from any. */
    picks_supply(fields, visit_pattern(visit, "renamed"));
    visit->naming = NAMED_BY_DATA;
}

/* `types` is NULL when the formula decides. False when it cannot tell. */
static bool test_field(const Anchor *in, size_t position, const char *types, const char *formula,
                       bool *is_kept) {
    const char *type = in->fields[position].type;
    FormulaValue outcome = {0};
    bool is_known = types ? type && lineage_spend(in->lineage, strlen(types) / 8)
                          : name_formula_run(formula, in, position, &outcome) && !outcome.string;
    *is_kept = !is_known || (types ? type_is_among(type, types) : outcome.number != 0);
    return is_known;
}

/* Designer knows the fields' exact types, so its cached list wins; but a called macro's is for other fields.
 */
void rule_dynamic_select(Visit *visit) {
    Anchor *in = visit->in, *out = visit->out;
    const Element *settings = visit->settings;
    const char *types = setting_is(settings, "Mode", "FieldTypes") ? setting(settings, "FieldTypes") : NULL;
    const char *formula = setting(settings, "Expression");
    visit_say_filled(visit, types ? "keeps the fields of the types {FieldTypes}"
                                  : "keeps the fields for which {=Expression}");
    bool is_cached = !visit->tool->call && visit_cached_fields(visit, out);
    for (size_t i = 0; i < in->count; i++) {
        bool is_kept;
        out->is_complete &= test_field(in, i, types, formula, &is_kept);
        if (is_cached || is_kept)
            anchor_pass(out, in, i, NULL);
    }
    anchor_pass_unknown(out, in);
    if (is_cached)
        visit_adopt_cache(visit, out);
}

/* The names stay. The types rest on the data, so only a cached list has them. */
void rule_auto_field(Visit *visit) {
    Anchor *out = visit->out;
    anchor_pass_all(out, visit->in);
    Picks fields = visit_pick_typed(out, visit->settings, "Fields/Field", TEXT_TYPES);
    for (size_t i = 0; i < fields.count; i++)
        if (anchor_change(out, fields.items[i], "retyped"))
            out->fields[fields.items[i]].type = NULL;
    for (const Element *field = visit_cached_fields(visit, out); field; field = element_next(field)) {
        size_t position = anchor_find(out, text_of(element_attribute(field, "name")));
        if (position != NO_FIELD && *element_attribute(field, "type"))
            out->fields[position].type = element_attribute(field, "type");
    }
}
