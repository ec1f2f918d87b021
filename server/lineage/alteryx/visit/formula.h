/* Just enough of Designer's formulas, and of in-database SQL, to tell fields from strings and comments. */
#pragma once

#include "lineage/anchor.h"

typedef enum {
    FORMULA_QUOTED_NAME, /* [Order No] */
    FORMULA_WORD,        /* a field, if one has the name; never a function or a keyword */
    FORMULA_STRING,
    FORMULA_SPACE, /* comments too */
    FORMULA_OTHER,
} FormulaPartKind;

typedef struct {
    FormulaPartKind kind;
    Text text;
    Text name; /* without brackets or "Row-1:" */
} FormulaPart;

/* Moves the first part out of `rest`; false at the end. */
bool formula_next_part(Text *rest, bool is_sql, FormulaPart *part);

/* Whether the part can only be a field. A bare word in SQL may be one of its dialect's own. */
bool formula_names_field(FormulaPart part, bool is_sql);
