/* Finding nodes by what users type. */
#pragma once

#include "store/results/layout/sql.h"

/* Finds a node's position; else fails with `unknown_node`, hinting at a near miss. An id that several
 * hierarchies of `by` have is refused, unless one is chosen. */
MUST_USE bool stored_find_node(Db *db, Arena *arena, const ChosenTree *chosen, const char *id,
                               uint32_t *position, Error *error);

/* Adds the parameter of a search's statement, a JSON object: the `typed` text, and the characters
 * (`variants`) that stand for others (`plain`) in it. The database's own idea of letter case depends on its
 * locale. */
void search_add_terms(Buffer *out, Arena *arena, Text typed);
