/* Settings as they may be shown. Whatever could hold a password or a key is left out whole. */
#pragma once

#include "lineage/model.h"

/* Whether it has a word such as "password", or an address with a login. */
bool mentions_secret(const char *text);

/* A name or a caption, or "". */
const char *shown_label(const char *label);

/* On one line, without comments, and cut short. `field` is what it sets, or "". */
const char *shown_formula(Lineage *lineage, const char *formula, const char *field, bool is_sql);

/* A path as it is, or a connection by its kind and name alone; then the sheet, table or query. */
const char *shown_location(Lineage *lineage, const char *location);
