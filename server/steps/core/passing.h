/* What the table steps share: passing an input's rows on, and reading a list of its columns. */
#pragma once

#include "steps/core/port.h"
#include "table/keys.h"

/* task_allow_rows for a table that is held in memory, whose rows are numbered in 32 bits. */
MUST_USE bool allow_table_rows(const Step *step, uint64_t rows, const char *what, Error *error);

/* Gives every port all of the input's columns, and `influences` as what decides its rows. */
MUST_USE bool pass_all_ports(Step *step, const InputColumns *influences, Error *error);

/* Fills `port`, if it is wanted, with the `count` rows of an input whose mark is `wanted`. */
MUST_USE bool pass_marked(Step *step, Port *port, size_t input, const bool *marks, bool wanted, size_t count,
                          Error *error);

/* Sends the rows that are kept to the first port and the others to the second, as far as they are wanted. */
MUST_USE bool pass_divided(Step *step, const bool *is_kept, Error *error);

/* The columns that a list option names, without repeats. Unknown ones are noted as misses. */
MUST_USE bool listed_columns(Step *step, const char *option, InputColumns *out, Error *error);

/* Groups the input's rows by those columns. `arena` gets the groups. */
MUST_USE bool group_input(Step *step, Arena *arena, const InputColumns *by, Groups *out, Error *error);

/* Adds their names, with commas between. */
void describe_columns(const Step *step, const InputColumns *columns, Buffer *out);
