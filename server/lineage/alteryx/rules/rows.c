/* Tools that choose, number or route rows. */
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/secrets.h"

static const Wording TESTS[] = {
    {"NotContains", "does not contain \"{Simple/Operands/Operand}\""},
    {"DateRange", "is from {Simple/Operands/StartDate} to {Simple/Operands/EndDate}"},
    {"PeriodAfter",
     "is within {Simple/Operands/PeriodCount} {Simple/Operands/PeriodType} after its start date"},
    {"PeriodBefore",
     "is within {Simple/Operands/PeriodCount} {Simple/Operands/PeriodType} before its end date"},
    {0},
};

static const char *simple_condition(Visit *visit) {
    Lineage *lineage = visit->lineage;
    const Element *simple = element_find(visit->settings, "Simple");
    const char *field = setting(simple, "Field"), *worded = wording_of(TESTS, simple, "Operator");
    if (worded)
        return lineage_format(lineage, "[%s] %s", field, visit_expand(visit, text_of(worded)));
    const char *test = plain_words(lineage, setting(simple, "Operator"));
    const char *day = setting(simple, "Operands/DateType"); /* today, say */
    if (strncmp(test, "is ", 3) == 0)
        return lineage_format(lineage, "[%s] %s", field, test);
    return *day && !setting_is(simple, "Operands/DateType", "fixed")
               ? lineage_format(lineage, "[%s] %s %s", field, test, day)
               : lineage_format(lineage, "[%s] %s \"%s\"", field, test, setting(simple, "Operands/Operand"));
}

void rule_filter(Visit *visit) {
    const Element *settings = visit->settings;
    const char *condition = setting(settings, "Expression");
    bool is_simple = *setting(settings, "Mode") ? setting_is(settings, "Mode", "Simple") : !*condition;
    picks_influence(is_simple ? visit_pick(visit->in, settings, "Simple/Field")
                              : visit_pick_formula(visit, visit->in, condition, ""),
                    visit->rows);
    visit_say(
        visit, "splits rows by whether %s",
        shown_formula(visit->lineage, is_simple ? simple_condition(visit) : condition, "", visit->is_sql));
    anchor_pass_all(visit->out, visit->in);
}

void rule_sample(Visit *visit) {
    static const Wording MODES[] = {{"First", "keeps the first {N} of the rows"},
                                    {"Last", "keeps the last {N} of the rows"},
                                    {"Skip", "skips the first {N} of the rows"},
                                    {"Sample", "keeps one of every {N} rows"},
                                    {"Random", "keeps each row with a chance of 1 in {N}"},
                                    {"NPercent", "keeps the first {N}% of the rows"},
                                    {NULL, "keeps a sample of the rows"}};
    visit_say_filled(visit, wording_of(MODES, visit->settings, "Mode"));
    visit_say_filled(visit, PER_GROUP);
    anchor_pass_all(visit->out, visit->in);
}

/* The settings of each method are in a block of its name. */
void rule_tile(Visit *visit) {
    static const Wording METHODS[] = {
        {"EqualRecords", "puts rows into {EqualRecords/NumTiles} tiles of equal size"
                         "[, by {EqualRecords/EqualRecordsSortField}]"},
        {"EqualSum", "puts rows into {EqualSum/NumTiles} tiles with equal sums[ of {EqualSum/SumField}]"},
        {"UniqueValue", "gives a tile to each value of {UniqueValue/UniqueFields/Field}"},
        {"Manual", "puts rows into tiles at set values of {Manual/Field}"},
        {NULL, "puts rows into tiles by their distance from the mean"}};
    visit_say_filled(visit, wording_of(METHODS, visit->settings, "Method"));
    visit_say_filled(visit, PER_GROUP);
    const Element *method = element_find(visit->settings, setting(visit->settings, "Method"));
    FieldNode *pattern = visit_pattern(visit, "numbered");
    Picks fields = visit_pick(visit->in, method, "UniqueFields/Field");
    for (const Element *part = method ? method->first_child : NULL; part; part = part->next)
        if (text_ends_with(text_of(part->name), TEXT("Field")) && strcmp(part->name, "NameField") != 0)
            picks_add(&fields, anchor_require(visit->in, text_of(element_value(part))));
    picks_supply(fields, pattern);
    picks_influence(visit_pick(visit->in, visit->settings, GROUPS), pattern);
    anchor_pass_all(visit->out, visit->in);
    add_listed_fields(visit, "Tile_Num:Int32,Tile_SequenceNum:Int32");
    if (setting_is(visit->settings, "Method", "SmartTile"))
        visit->naming = NAMED_BY_CACHE; /* it can name its tiles in further fields */
}

void rule_rank(Visit *visit) {
    picks_supply(visit_pick(visit->in, visit->settings, "SortInfo/Field"), visit_pattern(visit, "numbered"));
    anchor_pass_all(visit->out, visit->in);
    EACH_ELEMENT (mode, visit->settings, "RankingModes/Mode") {
        const char *name = setting_is(mode, "", "Competition") ? "ModifiedCompetition" : element_value(mode);
        anchor_make_like(visit->out, lineage_format(visit->lineage, "%sRanking", name), visit->out->pattern,
                         setting_is(mode, "", "Fractional") ? "Double" : "Int64");
    }
}

void rule_record_id(Visit *visit) {
    const char *name = setting(visit->settings, "FieldName");
    Picks groups = visit_pick(visit->in, visit->settings, GROUPS);
    bool is_last = setting_is(visit->settings, "Position", "1");
    if (is_last)
        anchor_pass_all(visit->out, visit->in);
    picks_influence(groups, anchor_make(visit->out, *name ? name : "RecordID", "numbered",
                                        setting(visit->settings, "FieldType")));
    if (!is_last)
        anchor_pass_all(visit->out, visit->in);
}

void rule_detour(Visit *visit) {
    size_t taken = setting_is_on(visit->settings, "DetourRight");
    visit_say(visit, "sends all rows to the %s", taken ? "right" : "left");
    anchor_pass_all(visit->out, visit->in);
    if (lineage_failed(visit->lineage))
        return;
    visit->tool->anchors[!taken]->is_idle = true;
    if (visit->tool->inputs && !visit->placed->is_driven)
        visit->tool->inputs->feeds = UINT64_C(1) << taken;
}

void rule_detour_end(Visit *visit) {
    const Wire *wire = visit->tool->inputs;
    while (wire && wire->anchor->is_idle)
        wire = wire->next_in;
    anchor_pass_all(visit->out, wire ? wire->anchor : visit->in);
}
