/* A workflow's XML as a tree. Every function takes NULL for an element that is not there. */
#pragma once

#include "lineage/model.h"

typedef struct Element {
    const char *name;
    const char *text;        /* "" when it has children */
    const char **attributes; /* names and values in turn, then NULL */
    struct Element *parent;
    struct Element *first_child;
    struct Element *next;
} Element;

/* The root. NULL on failure, which the lineage remembers. */
const Element *element_parse(Lineage *lineage, Text xml);

/* The first element down a path such as "SortInfo/Field", which ends at any '@'. "" is `element` itself. */
const Element *element_at(const Element *element, Text path);

static inline const Element *element_find(const Element *element, const char *path) {
    return element_at(element, text_of(path));
}

/* The next sibling with the same name. */
const Element *element_next(const Element *element);

// NOLINTBEGIN(bugprone-macro-parentheses): `variable` is declared here
#define EACH_ELEMENT(variable, parent, path) \
    for (const Element *variable = element_find(parent, path); variable; variable = element_next(variable))
// NOLINTEND(bugprone-macro-parentheses)

/* The first element down `path` whose `attribute` is `value`. */
const Element *element_with(const Element *element, const char *path, const char *attribute,
                            const char *value);

/* "" when it is absent. */
const char *element_attribute(const Element *element, const char *name);

/* Designer keeps a value in `field`, `name`, `value` or the text, by tool. "" when there is none. */
const char *element_value(const Element *element);

/* The value at "Mode", the attribute at "File@FileFormat", or a macro's answer at "$Ranges". */
const char *setting_at(const Element *element, Text path);

static inline const char *setting(const Element *element, const char *path) {
    return setting_at(element, text_of(path));
}

/* Whatever the letter case. */
bool setting_is(const Element *element, const char *path, const char *value);

static inline bool setting_is_on(const Element *element, const char *path) {
    return setting_is(element, path, "True");
}

/* An entry of a list is selected unless it says otherwise. */
static inline bool element_is_selected(const Element *entry) {
    return !setting_is(entry, "@selected", "False");
}
