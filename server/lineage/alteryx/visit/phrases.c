#include "lineage/alteryx/visit/phrases.h"

#include "lineage/alteryx/visit/secrets.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_ACTION_BYTES = 1000, MAX_LISTED_VALUES = 12 };

static const char *list_values(Visit *visit, Text path) {
    if (text_starts_with(path, TEXT("$")) || text_find(path, TEXT("@")) != SIZE_MAX)
        return setting_at(visit->settings, path);
    const char *list = "";
    size_t count = 0;
    bool has_others = false;
    for (const Element *entry = element_at(visit->settings, path); entry; entry = element_next(entry)) {
        const char *value = element_value(entry);
        if (!*value || !element_is_selected(entry))
            continue;
        if (strcmp(value, "*Unknown") == 0)
            has_others = true;
        else if (++count <= MAX_LISTED_VALUES)
            list = lineage_format(visit->lineage, "%s%s%s%s", list, count > 1 ? ", " : "", value,
                                  setting_is(entry, "@order", "Descending") ? " descending" : "");
    }
    if (count > MAX_LISTED_VALUES)
        list = lineage_format(visit->lineage, "%s and %zu more", list, count - MAX_LISTED_VALUES);
    return has_others ? lineage_format(visit->lineage, "%s%sany unlisted field", list, count ? " and " : "")
                      : list;
}

const char *plain_words(Lineage *lineage, const char *name) {
    char *words = POOLED(lineage, char, 2 * strlen(name) + 1), *end = words;
    for (size_t i = 0; words && name[i]; i++) {
        if (i && isupper((unsigned char)name[i]) && islower((unsigned char)name[i - 1]))
            *end++ = ' ';
        *end++ = (char)tolower((unsigned char)name[i]);
    }
    return words ? words : "";
}

const char *wording_of(const Wording *wordings, const Element *settings, const char *path) {
    while (wordings->value && !setting_is(settings, path, wordings->value))
        wordings++;
    return wordings->words;
}

static const char *fill_slot(Visit *visit, Text slot) {
    size_t bar = text_find(slot, TEXT("|"));
    Text path = text_slice(slot, 0, bar == SIZE_MAX ? slot.length : bar),
         rest = text_slice(path, 1, path.length);
    const char *value =
        path.bytes[0] == '='
            ? shown_formula(visit->lineage, setting_at(visit->settings, rest), "", visit->is_sql)
        : path.bytes[0] == '>' ? shown_location(visit->lineage, setting_at(visit->settings, rest))
                               : list_values(visit, path);
    return *value || bar == SIZE_MAX ? value
                                     : lineage_string(visit->lineage, text_slice(slot, bar + 1, slot.length));
}

const char *visit_expand(Visit *visit, Text template) {
    const char *filled = "", *before_option = "";
    bool lacks_value = false;
    for (size_t at = 0; at < template.length; at++) {
        Text rest = text_slice(template, at, template.length);
        if (rest.bytes[0] == '[') {
            before_option = filled;
            lacks_value = false;
        } else if (rest.bytes[0] == ']') {
            filled = lacks_value ? before_option : filled;
        } else if (rest.bytes[0] == '{') {
            size_t end = text_find(rest, TEXT("}"));
            const char *value = fill_slot(visit, text_slice(rest, 1, end));
            lacks_value |= !*value;
            filled = lineage_format(visit->lineage, "%s%s", filled, value);
            at += end;
        } else {
            size_t length = 1;
            while (length < rest.length && !strchr("[]{", rest.bytes[length]))
                length++;
            filled = lineage_format(visit->lineage, "%s%.*s", filled, (int)length, rest.bytes);
            at += length - 1;
        }
    }
    return filled;
}

static void say(Visit *visit, const char *joint, const char *format, va_list arguments) {
    Buffer *action = visit->action;
    visit->verb = NULL;
    if (visit->is_action_full)
        return;
    char words[MAX_ACTION_BYTES + 8];
    vsnprintf(words, sizeof words, format, arguments);
    buffer_add_string(action, action->length ? joint : "");
    buffer_add_string(action, words);
    if (action->length > MAX_ACTION_BYTES) {
        action->length = text_clip(buffer_text(action), MAX_ACTION_BYTES).length;
        buffer_add_string(action, "…");
        visit->is_action_full = true;
    }
}

void visit_say(Visit *visit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(visit, "", format, arguments);
    va_end(arguments);
}

void visit_say_also(Visit *visit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(visit, "; ", format, arguments);
    va_end(arguments);
}

void visit_say_listed(Visit *visit, const char *verb, const char *format, ...) {
    bool goes_on = visit->verb && strcmp(visit->verb, verb) == 0;
    if (!goes_on)
        visit_say_also(visit, "%s", verb);
    va_list arguments;
    va_start(arguments, format);
    say(visit, goes_on ? ", " : " ", format, arguments);
    va_end(arguments);
    visit->verb = verb;
}

void visit_say_filled(Visit *visit, const char *template) {
    visit_say(visit, "%s", visit_expand(visit, text_of(template)));
}
