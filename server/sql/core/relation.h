/* A port's rows as SQL.
 *
 * The daemon knows more of a row than SQL does: how a file spelled each value, each decimal's own number of
 * places, where the row came from and its place in an order. A relation carries these in further columns,
 * which cost nothing unless something reads them. */
#pragma once

#include "sql/core/sql.h"

/* A column or an expression. Each string can be an operand as it is, with no further brackets. */
typedef struct {
    const char *sql;
    Type type;
    const char *spelling; /* what column_spelling would give; NULL when that is the value's own text */

    /* Only a decimal in Trino has these, where all values of a column have one scale. */
    int precision;
    int scale;
    const char *places; /* the scale that the value has in the daemon; NULL when it is always `scale` */
} SqlValue;

/* For what treats a value's three strings alike. The second and third may be NULL. */
enum { VALUE_PARTS = 3 };

static inline const char **value_part(SqlValue *value, size_t part) {
    return part == 0 ? &value->sql : part == 1 ? &value->spelling : &value->places;
}

typedef struct {
    const char *sql;
    bool is_descending;
    bool nulls_first;
    bool is_text;  /* so PostgreSQL must be told to go by its bytes */
    bool is_asked; /* a `sort` put it there, so outputs keep it */
} SqlKey;

typedef struct SqlRelation {
    const char *from;  /* a table, or the name of a definition */
    SqlValue *columns; /* in the order of the port's */
    size_t column_count;
    /* The rows' order. Rows that tie in these keys, or all rows if there are none, count as sorted by their
     * columns from left to right. */
    SqlKey *order;
    size_t order_count;
    bool is_order_total;   /* no two rows tie in those keys */
    const char *origin;    /* a RowOrigin, whose row is 0 for a table of the engine's; may be NULL */
    RowOrigin sole_origin; /* only of a `read` on the engine: the origin that all its rows have */
    uint64_t rows;         /* or ROW_COUNT_UNKNOWN */
    bool is_cheap;         /* it only scans tables, so it can be read twice sooner than be stored */
} SqlRelation;

/* After a failure, a function that gives a relation gives one with no columns. So call sql_check before a
 * loop over the columns that it should have. */

/* Room for a relation that is being put together. It has `count` columns and an unknown number of rows. */
SqlRelation sql_draft(Sql *sql, size_t count);

/* A draft with the columns, order and origin of `relation`, each put into `pattern` in the place of @: "l.@".
 */
SqlRelation sql_through(Sql *sql, const SqlRelation *relation, const char *pattern);
SqlValue sql_value_through(Sql *sql, SqlValue value, const char *pattern);

void sql_add_key(Sql *sql, SqlRelation *draft, SqlKey key);

static inline SqlKey sql_key(SqlValue value) {
    return (SqlKey){value.sql, .is_text = value.type == TYPE_TEXT};
}

/* The same relation with further columns, such as "x + 1 AS next", which last until the next sql_select. */
SqlRelation sql_extend(Sql *sql, SqlRelation relation, const char *format, ...) PRINTF_LIKE(3, 4);

/* Just its rows on which a condition is true. */
SqlRelation sql_where(Sql *sql, SqlRelation relation, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same order, with the columns that break its ties as keys, so that it outlasts them. Rows that still tie
 * are alike, so it counts as total. */
SqlRelation sql_order_by_columns(Sql *sql, const SqlRelation *relation);

/* Whether a `sort` has a say in the order. */
bool sql_is_sorted(const SqlRelation *relation);

/* A bigint that numbers the rows in their order, for a select list. */
const char *sql_place(Sql *sql, const SqlRelation *relation);

/* Whether later steps should pay for that number, which takes a sort on one machine: the order is a `sort`'s
 * or a file's. */
bool sql_order_lasts(const Sql *sql, const SqlRelation *relation);

/* Defines the query that selects a draft, whose strings may be any expressions, and goes on with the words
 * given: "FROM … WHERE …". In the relation that it gives, they are bare names of columns. */
SqlRelation sql_select(Sql *sql, const SqlRelation *draft, const char *format, ...) PRINTF_LIKE(3, 4);

/* The two halves of that, for a query of another form. This adds the list to select, and leaves `from`
 * unset. */
SqlRelation sql_add_select_list(Sql *sql, const SqlRelation *draft, Buffer *list);

/* What follows ORDER BY: the relation's own keys ("" if it has none), or those and all that breaks ties. */
const char *sql_keys(Sql *sql, const SqlKey *keys, size_t count);
const char *sql_total_order(Sql *sql, const SqlRelation *relation);

/* The name of a value's type, for a CAST. */
const char *sql_type(Sql *sql, SqlValue value);

/* A whole query for just the columns' values, in order if it has keys of its own. `names` may be NULL. */
const char *sql_rows_query(Sql *sql, const SqlRelation *relation, const char *const *names);

/* Gives `rows`, whose table has the columns, a producer that fetches the relation's from the engine. Those of
 * a live view are never asked for. */
MUST_USE bool sql_offer_rows(Sql *sql, const SqlRelation *relation, Rows *rows, Error *error);

/* Moves the rows to a scratch table, and so counts them. */
MUST_USE bool sql_store(Sql *sql, SqlRelation *relation, Error *error);
