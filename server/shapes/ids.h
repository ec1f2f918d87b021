/* How ids get written: the words that stand for "no parent", and what spreadsheets do to the rest. */
#pragma once

#include "base/buffer.h"
#include "table/column.h"

/* An id without what spreadsheets and people change by accident: case, spaces, and zeros at either end. */
Text loose_form(Text id, Buffer *buffer);

/* Whether a parent such as 0, -1, NULL or n/a is likely to mean "none". */
bool looks_like_root_marker(Text value);

/* Whether it is one of those that are hardly ever a real top's id, as 0 and "root" often are. */
bool looks_like_null(Text value);

/* The words for null, and the further ones for a root, in any letter case. Each list ends with NULL. */
extern const char *const NULL_WORDS[];
extern const char *const ROOT_WORDS[];

/* Whether it is a word for the top in brackets or the like, such as <root> or (none). */
bool looks_like_marked_root(Text value);

/* If a label is a total's, as "Total", "Europe Total" and "Subtotal Europe" are, gives what it is of. */
bool looks_like_total(Text label, Text *subject);

/* pandas and its kin write whole numbers as 1.0 and 2.0 in any column that has gaps, as one of parents does.
 * Such references lose their fractions, but only where all ids are whole: outline codes 1 and 1.0 are two
 * things. The columns are flat text. */
bool ids_are_whole(const Column *ids, size_t count);
Text without_zero_fraction(Text text);
MUST_USE bool drop_zero_fractions(Task *task, Arena *arena, Column *references, size_t count, Error *error);
