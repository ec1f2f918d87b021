/* Readings in which a column names each row's parent. */
#pragma once

#include "shapes/guess/pairs.h"
#include "shapes/readings.h"
#include "shapes/sample.h"

/* Adds a reading for each of `pairs`, and for parents that need cutting out of their cells. */
MUST_USE bool add_parent_readings(Sample *sample, const Roles *given, const Pairs *pairs, Readings *readings,
                                  Error *error);
