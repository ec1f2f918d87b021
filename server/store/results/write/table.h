/* One table of results: choosing its columns, filling it and indexing it. */
#pragma once

#include "store/pg/copy.h"
#include "store/results/layout/manifest.h"

enum { OID_INT8 = 20, OID_INT4 = 23, OID_TEXT = 25, OID_DATE = 1082, OID_TIMESTAMP = 1114 };
enum { ARRAY_OID_OFFSET = 8, ARRAY_HEAD_BYTES = 20, MAX_TABLE_INDEXES = 4, MAX_TABLE_PARTS = 4 };

typedef enum {
    INDEX_BTREE,
    INDEX_UNIQUE,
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

typedef struct {
    StoredTable *stored; /* a source that is set beforehand spares its column from being stored */
    Rows rows;           /* each batch has the own columns, then those of the stored shape */
    const OwnColumn *own_columns;
    size_t own_count;
    bool has_ordinal;
    const char *sampled_columns;          /* a pattern: those that the planner needs figures for at once */
    const char *key_column;               /* NULL, or one of those that the planner is to take for unique */
    IndexPlan indexes[MAX_TABLE_INDEXES]; /* the slowest first */
    size_t index_count;
    bool may_split;    /* into parts, which take batches in turn and later inherit from the first */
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

/* Chooses a place in the table for each column whose source is not set, and sets it. */
MUST_USE bool table_plan_lay_out(TablePlan *plan, Arena *arena, Error *error);

/* Gives the table a relation whose name starts with `prefix`, and sets the stored table's name. */
MUST_USE bool table_plan_name(TablePlan *plan, const char *prefix, Arena *arena, Error *error);

/* Creates and fills a part on each connection, inside its transaction, and sets the table's counts. */
MUST_USE bool table_plan_load(TablePlan *plan, Db *const *dbs, size_t part_count, Task *task, Error *error);

/* Once `db` sees all parts: makes them one table, and tells the planner about it. */
MUST_USE bool table_plan_finish(const TablePlan *plan, Db *db, Error *error);

static inline size_t table_plan_index_count(const TablePlan *plan) {
    return plan->index_count * plan->part_count;
}

MUST_USE bool table_plan_index(const TablePlan *plan, size_t number, Db *db, Error *error);

/* Starts a one-dimensional array in binary format. Each element follows as a length and its bytes. */
char *array_put_head(char *out, uint32_t element_oid, size_t count);
