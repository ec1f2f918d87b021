/* Finding the fields that a tool's settings name. */
#pragma once

#include "lineage/alteryx/visit/visit.h"

#define NUMBER_TYPES "Byte,Int16,Int32,Int64,FixedDecimal,Float,Double"
#define TEXT_TYPES "String,WString,V_String,V_WString"
#define TIME_TYPES "Date,Time,DateTime"

/* Positions of an anchor's fields. */
typedef struct {
    Anchor *anchor;
    size_t *items;
    size_t count;
    size_t capacity;
} Picks;

/* The selected fields that the listed paths name, in their order, with `*Unknown` spelled out. */
Picks visit_pick(Anchor *anchor, const Element *settings, const char *paths);

/* The same for one path, where `*Unknown` stands only for fields of the listed `types` (NULL: of any). */
Picks visit_pick_typed(Anchor *anchor, const Element *settings, const char *path, const char *types);

/* The fields that a formula reads. `own` is a field that it makes, and so cannot expect to arrive. */
Picks visit_pick_formula(const Visit *visit, Anchor *anchor, const char *formula, const char *own);

void picks_add(Picks *picks, size_t position);
void picks_supply(Picks picks, FieldNode *node);
void picks_influence(Picks picks, FieldNode *node);
void picks_pass(Picks picks, Anchor *to);
void picks_pass_others(Picks picks, Anchor *to);

bool type_is_among(const char *type, const char *types);
