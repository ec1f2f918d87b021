/* One finder for each shape. It adds the readings of that shape which the table allows, with their strength.
 */
#pragma once

#include "shapes/readings.h"
#include "shapes/sample.h"

/* These need a sample that has been taken. */
MUST_USE bool find_plain_links(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_levels(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_staircase(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_paths(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_codes(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_indented_lists(Sample *sample, Readings *readings, Error *error);
MUST_USE bool find_lists_of_parts(Sample *sample, Readings *readings, Error *error);
