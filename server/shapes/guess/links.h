/* Readings in which each row is a link from a parent to a child. */
#pragma once

#include "shapes/readings.h"
#include "shapes/sample.h"

/* Whether the parent is written only on the first of its rows. The sample has been taken. */
bool is_written_once(const Sample *sample, size_t parent, size_t child);

/* Adds the reading in which an empty parent repeats the one above. */
MUST_USE bool add_filled_links(Sample *sample, Roles roles, Strength strength, Readings *readings,
                               Error *error);
