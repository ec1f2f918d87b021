/* Guesses which two columns are the id and the parent. */
#pragma once

#include "shapes/evidence.h"
#include "shapes/names.h"

enum { MAX_TIED = 12 };

/* The pairs that fit best. More than one is a tie. */
typedef struct {
    Roles roles[MAX_TIED];
    Overlap overlaps[MAX_TIED];
    size_t count;
    bool are_suggestions;   /* too doubtful to be used */
    bool is_table_of_nodes; /* its first columns are node_id and parent_id, so no values were looked at */
} Pairs;

/* Completes `given`. `names` is by column, and is changed for those that `given` has. */
MUST_USE bool find_pairs(const Specimen *specimen, Name *names, const Roles *given, Pairs *out, Error *error);

/* Sets `ambiguous_columns`, listing the pairs or else the columns. */
void refuse_pairs(const Table *table, const Pairs *pairs, Error *error);
