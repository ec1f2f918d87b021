/* Finding nodes by what users type. */
#pragma once

#include "store/results/layout/sql.h"

/* Finds a node's position; else fails with `unknown_node`, hinting at a near miss. An id that several
 * hierarchies of `by` have is refused, unless one is chosen. */
MUST_USE bool stored_find_node(Db *db, Arena *arena, const ChosenTree *chosen, const char *id,
                               uint32_t *position, Error *error);

/* Adds a regular expression that matches `text` in any letter case, whatever the database's locale. */
void regex_add_caseless(Buffer *out, Text text);
