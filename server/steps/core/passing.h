/* What the table steps share: passing an input's rows on, and grouping them. */
#pragma once

#include "steps/core/port.h"
#include "table/keys.h"

/* task_allow_rows for a table that is held in memory, whose rows are numbered in 32 bits. */
MUST_USE bool allow_table_rows(const StepRun *run, uint64_t rows, const char *what, Error *error);

/* Gives every port all of the input's columns, and `influences` as what decides its rows. */
MUST_USE bool pass_all_ports(StepBinder *binder, const InputColumns *influences, Error *error);

/* Fills `port`, if it is wanted, with the `count` rows of an input whose mark is `wanted`. */
MUST_USE bool pass_marked(StepRun *run, Port *port, size_t input, const bool *marks, bool wanted,
                          size_t count, Error *error);

/* Sends the rows that are kept to the first port and the others to the second, as far as they are wanted. */
MUST_USE bool pass_divided(StepRun *run, const bool *is_kept, Error *error);

/* Groups the input's rows by these columns. `arena` gets the groups. */
MUST_USE bool group_input(StepRun *run, Arena *arena, const InputColumns *by, Groups *out, Error *error);
