/* Select, and the joining tools, which shape their output with the same list.
 *
 * Each entry of the list keeps, drops, renames or retypes a field, and `*Unknown` stands for all unlisted
 * ones. A joining tool has several inputs, its "sides", and an entry tells them apart by a prefix such as
 * Right_. The list is applied in three passes: match entries to fields, choose each field's name, and let the
 * fields through in order. */
#include "lineage/alteryx/rules/rules.h"

typedef struct {
    const Element *entry; /* NULL when it is not listed */
    const char *name;     /* that it leaves by; NULL when it is dropped */
} Choice;

typedef struct {
    Anchor *anchor;
    const char *prefix;       /* of its fields in the list */
    const char *clash_prefix; /* of one whose name an earlier side has taken; NULL means the same */
    Choice *choices;          /* by position */
} SelectSide;

typedef struct {
    Visit *visit;
    const Element *first_entry;
    const Element *unknown; /* the entry for all unlisted fields */
    SelectSide *sides;
    size_t side_count;
} SelectList;

typedef struct {
    SelectSide *side;
    size_t position;
} Listed;

/* An entry belongs to the side with the longest prefix that fits: Input_#1_2_ before Input_#1_. */
static Listed find_listed(const SelectList *list, const Element *entry) {
    Text field = text_of(element_attribute(entry, "field"));
    const char *input = element_attribute(entry, "input");
    SelectSide *best = NULL;
    if (text_is(field, "*Unknown") || !lineage_spend(list->visit->lineage, list->side_count))
        return (Listed){0};
    for (SelectSide *side = list->sides; side < list->sides + list->side_count; side++) {
        if (!text_starts_with(field, text_of(side->prefix)))
            continue;
        if (!best || strlen(side->prefix) > strlen(best->prefix) ||
            (*input && strcmp(input, side->prefix) == 0))
            best = side;
        if (*input && strcmp(input, side->prefix) == 0)
            break;
    }
    size_t position =
        best ? anchor_require(best->anchor, text_slice(field, strlen(best->prefix), field.length)) : NO_FIELD;
    return (Listed){position == NO_FIELD ? NULL : best, position};
}

static bool match_entries(SelectList *list) {
    Lineage *lineage = list->visit->lineage;
    for (const Element *entry = list->first_entry; entry; entry = element_next(entry)) {
        if (setting_is(entry, "@field", "*Unknown"))
            list->unknown = entry;
        find_listed(list, entry); /* an input whose fields are not known gains them here */
    }
    for (size_t i = 0; i < list->side_count; i++)
        list->sides[i].choices = POOLED(lineage, Choice, list->sides[i].anchor->count);
    for (const Element *entry = list->first_entry; entry; entry = element_next(entry)) {
        Listed listed = find_listed(list, entry);
        if (listed.side && !listed.side->choices[listed.position].entry)
            listed.side->choices[listed.position].entry = entry;
    }
    return !lineage_failed(lineage);
}

static void claim_name(Anchor *names, const SelectSide *side, size_t position, const char *name) {
    if (anchor_find(names, text_of(name)) == NO_FIELD)
        anchor_pass(names, side->anchor, position, name);
}

/* The names that the list gives. An unlisted field yields to these, even if it comes first. */
static Anchor *gather_renames(const SelectList *list) {
    Anchor *renames = anchor_start(list->visit->lineage, list->visit->tool, NULL);
    for (const SelectSide *side = list->sides; side < list->sides + list->side_count; side++)
        for (size_t i = 0; i < side->anchor->count && lineage_spend(list->visit->lineage, 1); i++) {
            const Element *entry = side->choices[i].entry;
            if (*element_attribute(entry, "rename") && element_is_selected(entry))
                claim_name(renames, side, i, element_attribute(entry, "rename"));
        }
    return renames;
}

static const char *choose_name(const SelectSide *side, size_t position, Anchor *renames, Anchor *taken) {
    const Element *entry = side->choices[position].entry;
    const char *name = side->anchor->fields[position].node->name;
    if (*element_attribute(entry, "rename"))
        return element_attribute(entry, "rename");
    if (anchor_find(taken, text_of(name)) != NO_FIELD ||
        (!entry && anchor_find(renames, text_of(name)) != NO_FIELD))
        name = lineage_format(taken->lineage, "%s%s", side->clash_prefix ? side->clash_prefix : side->prefix,
                              name);
    return entry ? name : anchor_free_name(renames, name);
}

static void choose_names(const SelectList *list) {
    Lineage *lineage = list->visit->lineage;
    Anchor *renames = gather_renames(list), *taken = anchor_start(lineage, list->visit->tool, NULL);
    for (SelectSide *side = list->sides; side < list->sides + list->side_count; side++) {
        for (size_t i = 0; i < side->anchor->count && lineage_spend(lineage, 1); i++)
            if (element_is_selected(side->choices[i].entry ? side->choices[i].entry : list->unknown))
                side->choices[i].name = choose_name(side, i, renames, taken);
        for (size_t i = 0; side + 1 < list->sides + list->side_count && i < side->anchor->count; i++)
            if (side->choices[i].name)
                claim_name(taken, side, i, side->choices[i].name);
    }
}

static void let_through(Visit *visit, const SelectSide *side, size_t position) {
    Choice *choice = &side->choices[position];
    size_t added = choice->name ? anchor_pass(visit->out, side->anchor, position, choice->name) : NO_FIELD;
    if (added == NO_FIELD)
        return;
    AnchorField *field = &visit->out->fields[added];
    const char *type = element_attribute(choice->entry, "type");
    choice->name = field->node->name;
    if (*type) {
        if (field->node == side->anchor->fields[position].node)
            anchor_change(visit->out, added, "retyped");
        field->node->detail = type;
        field->type = type;
    }
}

static void let_through_in_input_order(const SelectList *list, bool with_listed) {
    for (const SelectSide *side = list->sides; side < list->sides + list->side_count; side++)
        for (size_t i = 0; i < side->anchor->count && !lineage_failed(list->visit->lineage); i++)
            if (with_listed || !side->choices[i].entry)
                let_through(list->visit, side, i);
}

static void let_through_in_list_order(const SelectList *list) {
    for (const Element *entry = list->first_entry; entry; entry = element_next(entry)) {
        Listed listed = find_listed(list, entry);
        if (entry == list->unknown)
            let_through_in_input_order(list, false);
        else if (listed.side && listed.side->choices[listed.position].entry == entry)
            let_through(list->visit, listed.side, listed.position);
    }
    if (!list->unknown)
        let_through_in_input_order(list, false);
}

typedef enum { SAY_CHOSEN, SAY_RENAMED, SAY_RETYPED, SAY_END } Topic;

static void describe_field(Visit *visit, const SelectSide *side, size_t position, Topic topic) {
    Choice choice = side->choices[position];
    const char *own = side->anchor->fields[position].node->name,
               *type = element_attribute(choice.entry, "type");
    if (topic == SAY_CHOSEN && choice.name && visit->tool->selection == SELECTS_LISTED)
        visit_say_listed(visit, "keeps only", "%s", own);
    if (topic == SAY_CHOSEN && !choice.name && visit->tool->selection == SELECTS_ALL_EXCEPT)
        visit_say_listed(visit, "drops", "%s%s", side->prefix, own);
    if (topic == SAY_RENAMED && choice.name && strcmp(own, choice.name) != 0)
        visit_say_listed(visit, "renames", "%s to %s", own, choice.name);
    if (topic == SAY_RETYPED && choice.name && *type)
        visit_say_listed(visit, "converts", "%s to %s", choice.name, type);
}

static void describe_list(const SelectList *list) {
    for (Topic topic = SAY_CHOSEN; topic < SAY_END; topic++)
        for (const SelectSide *side = list->sides; side < list->sides + list->side_count; side++)
            for (size_t i = 0; i < side->anchor->count && !lineage_failed(list->visit->lineage); i++)
                describe_field(list->visit, side, i, topic);
}

static void apply_list(Visit *visit, const Element *settings, SelectSide *sides, size_t side_count) {
    SelectList list = {visit, element_find(settings, "SelectFields/SelectField"), NULL, sides, side_count};
    if (!match_entries(&list))
        return;
    bool keeps_unlisted = element_is_selected(list.unknown);
    for (const Element *entry = list.first_entry; entry; entry = element_next(entry))
        if (!element_is_selected(entry))
            visit->tool->selection = keeps_unlisted ? SELECTS_ALL_EXCEPT : SELECTS_LISTED;
    choose_names(&list);
    bool is_reordered = setting_is_on(settings, "OrderChanged");
    if (is_reordered)
        let_through_in_list_order(&list);
    else
        let_through_in_input_order(&list, true);
    for (size_t i = 0; i < side_count && keeps_unlisted; i++)
        anchor_pass_unknown(visit->out, sides[i].anchor);
    describe_list(&list);
    if (!keeps_unlisted && !visit->out->count)
        visit_say_also(visit, "keeps no field");
    else if (is_reordered)
        visit_say_also(visit, "sets the order of the fields");
}

static void apply_join_list(Visit *visit, SelectSide *sides, size_t side_count) {
    apply_list(visit, element_find(visit->settings, "SelectConfiguration/Configuration"), sides, side_count);
}

void rule_select(Visit *visit) {
    apply_list(visit, visit->settings, &(SelectSide){visit->in, ""}, 1);
    if (!visit->action->length)
        visit_say(visit, "lets all fields through");
}

static void join_on_keys(Visit *visit, Anchor *left, Anchor *right) {
    if (setting_is_on(visit->settings, "@joinByRecordPos")) {
        visit_say(visit, "joins by row position");
        return;
    }
    const Element *left_keys = element_with(visit->settings, "JoinInfo", "connection", "Left");
    const Element *right_keys = element_with(visit->settings, "JoinInfo", "connection", "Right");
    picks_influence(visit_pick(left, left_keys, "Field"), visit->rows);
    picks_influence(visit_pick(right, right_keys, "Field"), visit->rows);
    const Element *a = element_find(left_keys, "Field"), *b = element_find(right_keys, "Field");
    visit_say(visit, "joins");
    for (const char *joint = " on "; a && b; a = element_next(a), b = element_next(b), joint = " and ") {
        visit_say(visit, "%s%s", joint, element_value(a));
        if (strcmp(element_value(a), element_value(b)) != 0)
            visit_say(visit, " = %s", element_value(b));
    }
}

/* An output that has the rows of one input which found no match, and which no other input reaches. */
static void pass_unmatched(Visit *visit, size_t output, const char *port, const Anchor *from) {
    if (output >= visit->tool->anchor_count)
        return;
    Anchor *anchor = visit->tool->anchors[output];
    anchor_pass_all(anchor, from);
    if (anchor->opening_count && visit_cached_fields(visit, anchor))
        for (const Wire *wire = visit->tool->outputs; wire; wire = wire->next_out)
            if (strcmp(wire->from_port, anchor->name) == 0 && anchor->opening_count)
                visit_adopt_cache(visit, anchor); /* the list of one that is not wired can be partial */
    anchor->rows = visit->rows;
    for (Wire *wire = visit->tool->inputs; wire; wire = wire->next_in)
        if (strcmp(wire->to_port, port) != 0)
            wire->feeds &= ~(UINT64_C(1) << output);
}

void rule_join(Visit *visit) {
    SelectSide sides[] = {{visit->in, "Left_"}, {visit_input(visit, "Right"), "Right_"}};
    join_on_keys(visit, sides[0].anchor, sides[1].anchor);
    apply_join_list(visit, sides, COUNT_OF(sides));
    pass_unmatched(visit, 1, "Left", sides[0].anchor);
    pass_unmatched(visit, 2, "Right", sides[1].anchor);
}

void rule_join_in_database(Visit *visit) {
    SelectSide sides[] = {{visit->in, "Left_"}, {visit_input(visit, "Right"), "Right_", "R_"}};
    join_on_keys(visit, sides[0].anchor, sides[1].anchor);
    visit_say_filled(visit, "[ ({JoinMode})]");
    apply_join_list(visit, sides, COUNT_OF(sides));
}

void rule_append(Visit *visit) {
    SelectSide sides[] = {{visit->in, "Target_"}, {visit_input(visit, "Source"), "Source_"}};
    apply_join_list(visit, sides, COUNT_OF(sides));
}

/* The inputs come in the order of their keys' rows in the tool's settings. */
static void order_by_keys(const Visit *visit, Wire **wires, size_t count) {
    size_t placed = 0;
    EACH_ELEMENT (keys, visit->settings, "JoinFields/JoinInfo")
        for (size_t i = placed; i < count && lineage_spend(visit->lineage, 1); i++)
            if (strcmp(wires[i]->name, element_attribute(keys, "connection")) == 0) {
                Wire *wire = wires[i];
                memmove(wires + placed + 1, wires + placed, (i - placed) * sizeof *wires);
                wires[placed++] = wire;
                break;
            }
}

void rule_join_multiple(Visit *visit) {
    size_t count;
    Wire **wires = visit_wires(visit, &count);
    SelectSide *sides = POOLED(visit->lineage, SelectSide, count);
    if (!sides)
        return;
    bool has_keys = !setting_is_on(visit->settings, "JoinByRecPos");
    if (has_keys)
        order_by_keys(visit, wires, count);
    visit_say(visit, "joins %zu inputs %s", count,
              has_keys ? visit_expand(visit, TEXT("on {JoinFields/JoinInfo/Field}")) : "by row position");
    visit_say(visit, setting_is_on(visit->settings, "OutputJoinOnly") ? ", keeping the rows that all have"
                                                                      : ", keeping unmatched rows too");
    for (size_t i = 0; i < count; i++) {
        sides[i] =
            (SelectSide){wires[i]->anchor, lineage_format(visit->lineage, "Input_%s_", wires[i]->name)};
        if (has_keys && lineage_spend(visit->lineage, count))
            picks_influence(
                visit_pick(sides[i].anchor,
                           element_with(visit->settings, "JoinFields/JoinInfo", "connection", wires[i]->name),
                           "Field"),
                visit->rows);
    }
    apply_join_list(visit, sides, count);
}

static void match_spatially(Visit *visit, bool adds_distance) {
    Anchor *universe = visit_input(visit, "Universe"),
           *added = anchor_start(visit->lineage, visit->tool, NULL);
    Picks places[] = {visit_pick(visit->in, visit->settings, "Target@SpatialObj"),
                      visit_pick(universe, visit->settings, "Universe@SpatialObj")};
    FieldNode *pattern = visit_pattern(visit, "computed");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        picks_influence(places[i], visit->rows);
        picks_supply(places[i], pattern);
    }
    if (adds_distance) {
        bool is_metric = *setting(visit->settings, "MaxDistanceUnits") == 'K';
        anchor_make_like(added, "FindNearestRank", pattern, "Int32");
        anchor_make_like(added, is_metric ? "DistanceKilometers" : "DistanceMiles", pattern, "Double");
        anchor_make_like(added, "Direction", pattern, "String");
    }
    SelectSide sides[] = {{visit->in, "Target_"}, {universe, "Universe_"}, {added, ""}};
    apply_join_list(visit, sides, COUNT_OF(sides));
    pass_unmatched(visit, 1, "Targets", visit->in);
    if (!visit_wire(visit, "Universe") && *setting(visit->settings, "Universe/File")) {
        visit_say_filled(visit, "; reads the universe from {>Universe/File}");
        visit->naming = NAMED_BY_CACHE;
        visit->out->pattern = NULL; /* the other cached fields are the file's, and start here */
    }
}

void rule_spatial_match(Visit *visit) {
    match_spatially(visit, false);
    if (setting_is_on(visit->settings, "IntersectPoly"))
        visit->naming = NAMED_BY_CACHE;
}

void rule_find_nearest(Visit *visit) {
    match_spatially(visit, true);
}
