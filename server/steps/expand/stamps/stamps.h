/* A row's stamps are the last columns of a port: the parts of its ids (in the closure), its `by` columns, and
 * its period. ports/ knows nothing of them. It fills each port as for a plain hierarchy, with a row for each
 * version, and then they are added here, and the rows that meet in time and are otherwise equal are merged.
 */
#pragma once

#include "steps/expand/ports/ports.h"

/* After the ports' own columns have been declared. */
MUST_USE bool stamps_declare(StepBinder *binder, ExpandSettings *settings, Error *error);

/* Takes the stamps' columns off the run's ports, for them to be filled. */
MUST_USE bool stamps_hide(StepRun *run, Error *error);

/* Puts them back with their values, and completes `hierarchy`. `problems` is left to stamp_findings. */
MUST_USE bool stamps_add(StepRun *run, const Expansion *expansion, Hierarchy *hierarchy, Error *error);

/* findings.c: `shape` is the schema of `problems`. */
MUST_USE bool stamp_findings(StepRun *run, const Expansion *expansion, const Table *shape, Findings *findings,
                             Error *error);

/* The half of that for the cycle report. */
MUST_USE bool stamp_cycles(StepRun *run, const Expansion *expansion, const Table *problems, Rows *cycles,
                           Error *error);

/* ---- Within this folder ---- */

/* The plain rows of a port, and where and when each holds. */
typedef struct {
    Table table;
    const uint32_t *rows; /* by row of `table`: one of the expansion's, in its partition */
    Periods periods;      /* by row of `table`; left empty for the periods of `rows` */
} PlacedRows;

/* table.c: gives `out` the rows, and the stamps that `shape` has after them. */
MUST_USE bool stamp_table(StepRun *run, const Expansion *expansion, PlacedRows placed, const Table *shape,
                          Table *out, Error *error);

/* The first half of that: just the `by` columns, with room for the period. */
MUST_USE bool stamp_partitions(Arena *arena, const Expansion *expansion, PlacedRows placed,
                               const Table *shape, Table *out, Error *error);

/* Sets `valid_from` and `valid_to`, which are at `columns`. Borrows the periods. */
static inline void take_periods(const Calendar *calendar, Periods periods, Column columns[2]) {
    column_take_slots(&columns[0], calendar->starts, periods.froms);
    column_take_slots(&columns[1], calendar->ends, periods.tos);
}

/* nodes.c: from a row for each version to a row for each period. Sets `row_keys`. */
MUST_USE bool date_nodes(StepRun *run, const Expansion *expansion, Table *nodes, Dating *dating,
                         Error *error);

/* pairs.c: the same for the closure, as it streams. The rows gain two columns, for the period. */
MUST_USE bool date_pairs(StepRun *run, const Expansion *expansion, Rows *pairs, Error *error);

/* The columns of those rows. */
enum { PAIR_ANCESTOR, PAIR_DESCENDANT, PAIR_MEASURES };

/* Makes the ids and the period of a batch of them selections, by version and by moment, to be filled. */
MUST_USE bool select_pair_columns(PortBatch *batch, const Expansion *expansion, uint32_t **ancestors,
                                  uint32_t **descendants, Periods *periods, Error *error);

/* linked_pairs.c: the pairs of a hierarchy that has stand-ins. */
MUST_USE bool link_pairs(StepRun *run, const Expansion *expansion, Table shape, Rows *out, Error *error);
