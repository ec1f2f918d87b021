#include "lineage/alteryx/visit/picks.h"

#include "lineage/alteryx/visit/formula.h"

void picks_add(Picks *picks, size_t position) {
    if (position != NO_FIELD &&
        ROOM_FOR_ONE(picks->anchor->lineage, picks->items, picks->count, picks->capacity))
        picks->items[picks->count++] = position;
}

bool type_is_among(const char *type, const char *types) {
    Text rest = text_of(types), listed;
    while (text_next_piece(&rest, TEXT(","), &listed))
        if (text_is(text_trim(listed), type))
            return true;
    return false;
}

/* A macro's answer is one name, or several in double quotes with commas between them. */
static void pick_answer(Picks *picks, Text answer) {
    bool is_quoted = text_starts_with(answer, TEXT("\""));
    Text rest = is_quoted ? text_slice(answer, 1, answer.length - 1) : answer, name;
    while (text_next_piece(&rest, is_quoted ? TEXT("\",\"") : TEXT(","), &name))
        picks_add(picks, anchor_require(picks->anchor, name));
}

static const char *name_in(const Element *entry, Text attribute) {
    return attribute.length ? setting_at(entry, attribute) : element_value(entry);
}

static void pick_unlisted(Picks *picks, const Element *first, Text attribute, const char *types) {
    Anchor *anchor = picks->anchor;
    bool *is_listed = POOLED(anchor->lineage, bool, anchor->count);
    for (const Element *entry = first; is_listed && entry; entry = element_next(entry)) {
        size_t position = anchor_find(anchor, text_of(name_in(entry, attribute)));
        if (position != NO_FIELD)
            is_listed[position] = true;
    }
    for (size_t i = 0; is_listed && i < anchor->count; i++)
        if (!is_listed[i] &&
            (!types || !anchor->fields[i].type || type_is_among(anchor->fields[i].type, types)))
            picks_add(picks, i);
}

static void pick_path(Picks *picks, const Element *settings, Text path, const char *types) {
    if (text_is(path, "*")) {
        pick_unlisted(picks, NULL, TEXT(""), types);
        return;
    }
    if (text_starts_with(path, TEXT("$"))) {
        pick_answer(picks, text_trim(text_of(setting_at(settings, path))));
        return;
    }
    Text attribute = text_slice(path, text_find(path, TEXT("@")), path.length);
    const Element *first = element_at(settings, path);
    bool has_unlisted = false;
    for (const Element *entry = first; entry; entry = element_next(entry)) {
        const char *name = name_in(entry, attribute);
        if (!element_is_selected(entry))
            continue;
        if (strcmp(name, "*Unknown") != 0) {
            picks_add(picks, anchor_require(picks->anchor, text_of(name)));
        } else if (!has_unlisted) {
            pick_unlisted(picks, first, attribute, types);
            has_unlisted = true;
        }
    }
}

Picks visit_pick(Anchor *anchor, const Element *settings, const char *paths) {
    Picks picks = {anchor};
    Text rest = text_of(paths), path;
    while (paths && text_next_piece(&rest, TEXT(","), &path))
        pick_path(&picks, settings, path, NULL);
    return picks;
}

Picks visit_pick_typed(Anchor *anchor, const Element *settings, const char *path, const char *types) {
    Picks picks = {anchor};
    pick_path(&picks, settings, text_of(path), types);
    return picks;
}

Picks visit_pick_formula(const Visit *visit, Anchor *anchor, const char *formula, const char *own) {
    Picks picks = {anchor};
    FormulaPart part;
    for (Text rest = text_of(formula); formula_next_part(&rest, visit->is_sql, &part);) {
        if (part.kind != FORMULA_QUOTED_NAME && part.kind != FORMULA_WORD)
            continue;
        bool must_arrive =
            formula_names_field(part, visit->is_sql) && !text_equal_folded(part.name, text_of(own));
        picks_add(&picks, (must_arrive ? anchor_require : anchor_find)(anchor, part.name));
    }
    return picks;
}

void picks_supply(Picks picks, FieldNode *node) {
    for (size_t i = 0; i < picks.count && !lineage_failed(picks.anchor->lineage); i++)
        lineage_add_origin(picks.anchor->lineage, node, anchor_node(picks.anchor, picks.items[i]));
}

void picks_influence(Picks picks, FieldNode *node) {
    for (size_t i = 0; i < picks.count && !lineage_failed(picks.anchor->lineage); i++)
        lineage_add_influence(picks.anchor->lineage, node, anchor_node(picks.anchor, picks.items[i]));
}

void picks_pass(Picks picks, Anchor *to) {
    for (size_t i = 0; i < picks.count; i++)
        anchor_pass(to, picks.anchor, picks.items[i], NULL);
}

void picks_pass_others(Picks picks, Anchor *to) {
    bool *is_picked = POOLED(to->lineage, bool, picks.anchor->count);
    for (size_t i = 0; is_picked && i < picks.count; i++)
        is_picked[picks.items[i]] = true;
    for (size_t i = 0; is_picked && i < picks.anchor->count; i++)
        if (!is_picked[i])
            anchor_pass(to, picks.anchor, i, NULL);
    anchor_pass_unknown(to, picks.anchor);
}
