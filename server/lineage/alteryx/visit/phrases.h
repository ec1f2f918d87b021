/* Wording what a tool is set up to do: its action, a sentence that its rule builds piece by piece. */
#pragma once

#include "lineage/alteryx/visit/visit.h"

/* Fills in a template. {Path} gives the values there, {Path|text} a default too, {=Path} a formula and
 * {>Path} a file or a connection. A part in [ ] is left out when a value in it is missing. */
const char *visit_expand(Visit *visit, Text template);

/* Adds to the tool's action. */
void visit_say(Visit *visit, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same, after a semicolon unless it is the first. */
void visit_say_also(Visit *visit, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds an item to the list that `verb` heads, and starts that list unless it was the last thing said. */
void visit_say_listed(Visit *visit, const char *verb, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a template, filled in. */
void visit_say_filled(Visit *visit, const char *template);

/* "count distinct" for CountDistinct. */
const char *plain_words(Lineage *lineage, const char *name);

/* The words for one value of a setting. A list ends with a NULL value, whose words are for any other. */
typedef struct {
    const char *value;
    const char *words;
} Wording;

const char *wording_of(const Wording *wordings, const Element *settings, const char *path);
