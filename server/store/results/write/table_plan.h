/* What one table of results is to hold, and how it is filled and indexed. */
#pragma once

#include "store/pg/copy.h"
#include "store/results/layout/manifest.h"

enum { OID_INT8 = 20, OID_INT4 = 23, OID_TEXT = 25, OID_DATE = 1082, OID_TIMESTAMP = 1114 };
enum { ARRAY_OID_OFFSET = 8, ARRAY_HEAD_BYTES = 20, MAX_TABLE_INDEXES = 4 };
enum { MAX_TABLE_PARTS = COPY_MAX_CONNECTIONS, PACK_COLUMNS = 32 };

typedef enum {
    INDEX_BTREE,
    INDEX_UNIQUE,
    INDEX_OF_DISTINCT, /* a B-tree of unique values, which the planner is not to know */
    INDEX_RANGES,
    INDEX_OF_TOPS, /* a B-tree of just the rows at depth 0 */
} IndexKind;

typedef struct {
    IndexKind kind;
    const char *columns; /* a pattern of layout/sql.h */
} IndexPlan;

/* A column of the store's own, which no output shows. */
typedef struct {
    const char *name;
    SqlType type;
    const char *spelling; /* NULL, or the real type of an array that is sent as SQL_INTEGER_ARRAY is */
} OwnColumn;

static inline const char *own_column_spelling(OwnColumn column) {
    return column.spelling ? column.spelling : sql_type_spelling(column.type);
}

/* PostgreSQL takes rows on one core for each connection. */
typedef enum {
    FILL_ALONE,
    FILL_IN_PARTS, /* a table on each connection, and the others later inherit from the first */
    FILL_TOGETHER, /* one table, for look-ups that should probe one index. Its rows cannot be frozen */
    FILL_LATER,    /* as a DeferredTable */
} TableFilling;

typedef struct {
    StoredTable *stored; /* a source that is set beforehand spares its column from being stored */
    Rows rows;           /* each batch has the own columns, then those of the stored shape */
    const OwnColumn *own_columns;
    size_t own_count;
    bool has_ordinal;
    const char *sampled_columns;          /* a pattern: those that the planner needs figures for at once */
    bool is_always_sampled;               /* however few its rows, so that it is never a small table */
    const char *alterations;              /* NULL, or a pattern for an ALTER TABLE before it is filled */
    IndexPlan indexes[MAX_TABLE_INDEXES]; /* the slowest first */
    size_t index_count;
    TableFilling filling;
    size_t part_count; /* set by table_plan_load */

    /* Set by table_plan_lay_out: the shape's columns that are stored. */
    size_t *kept;
    size_t kept_count;
    size_t unpacked_count;

    /* Where the rows go, which is settled last. */
    size_t number;        /* among the job's tables */
    Text json;            /* set by small_table_plan for a small table */
    const char *relation; /* set by table_plan_name for any other */
} TablePlan;

static inline void table_plan_add_index(TablePlan *plan, IndexKind kind, const char *columns) {
    plan->indexes[plan->index_count++] = (IndexPlan){kind, columns};
}

static inline size_t table_plan_pack_count(const TablePlan *plan) {
    return (plan->kept_count - plan->unpacked_count + PACK_COLUMNS - 1) / PACK_COLUMNS;
}

static inline size_t table_plan_field_count(const TablePlan *plan) {
    return plan->has_ordinal + plan->own_count + plan->unpacked_count + table_plan_pack_count(plan);
}
