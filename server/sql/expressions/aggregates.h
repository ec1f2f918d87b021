/* Aggregates as SQL, over groups or over a window's frames.
 *
 * One of the daemon's may take several of the dialect's, and some arithmetic. So there are two queries: the
 * first selects the `totals`, and the second reads them by their names. */
#pragma once

#include "sql/core/relation.h"
#include "steps/aggregate/aggregate.h"

typedef struct {
    Sql *sql;
    Buffer list; /* for the first query */
    size_t count;
    const char *over;  /* a window's clause; NULL for groups */
    const char *order; /* of a group's rows: in Trino a column that numbers them, in PostgreSQL their keys */
} Totals;

static inline Totals totals_start(Sql *sql, const char *order) {
    return (Totals){sql, buffer_make(sql->arena), .order = order};
}

/* Adds a call such as "sum(x)", and gives its name. */
const char *totals_add(Totals *totals, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for a value with all that it carries. `call` has @ for each. */
SqlValue totals_add_value(Totals *totals, const char *call, SqlValue value);

/* `column` is the schema of `of`, whose strings are short. */
SqlValue sql_aggregate(Totals *totals, const Measure *measure, SqlValue of, const Column *column);

/* From a `sum` of the values, with integers cast to decimals, and their number. */
SqlValue sql_mean(Sql *sql, SqlValue sum, const char *count);
