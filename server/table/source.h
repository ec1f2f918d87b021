/* How the engine asks for data that lives outside it. */
#pragma once

#include "table/table.h"

typedef struct {
    const char *name; /* as it was uploaded; may be NULL */
    char *bytes;      /* a block of the reader's arena, which the reader may change or release */
    size_t size;      /* FILE_PADDING zero bytes follow */
} File;

enum { FILE_PADDING = 64 };

typedef enum {
    PREDICATE_AND,
    PREDICATE_OR,
    PREDICATE_NOT,
    PREDICATE_IS_NULL,
    PREDICATE_EQUAL,
    PREDICATE_NOT_EQUAL,
    PREDICATE_LESS,
    PREDICATE_LESS_OR_EQUAL,
    PREDICATE_GREATER,
    PREDICATE_GREATER_OR_EQUAL,
    PREDICATE_IN,
    PREDICATE_LIKE,
} PredicateKind;

/* A condition simple enough for a database to test with just the engine's meaning. */
typedef struct Predicate {
    PredicateKind kind;
    const struct Predicate *operands; /* AND, OR and NOT */
    size_t operand_count;
    size_t column;       /* the rest: a column of the described table, */
    const Value *values; /* against constants that are all of one type, and not null */
    size_t value_count;
} Predicate;

typedef struct {
    const char *connection;
    const char *table;
    const Table *described;
    const size_t *columns; /* of the described table */
    size_t column_count;
    const Predicate *predicate; /* may be NULL. Rows that fail it may still arrive */
} TableQuery;

/* Both are in table/stored_hierarchy.h. */
typedef struct HierarchyQuery HierarchyQuery;
typedef struct StoredHierarchy StoredHierarchy;

typedef struct {
    void *context;
    bool (*read_upload)(void *context, const char *id, Arena *arena, File *out, Error *error);
    /* Columns, name and catalog, with no rows. */
    bool (*describe_table)(void *context, const char *connection, const char *table, Arena *arena, Table *out,
                           Error *error);
    /* These two leave origins to the caller. */
    bool (*read_table)(void *context, const TableQuery *query, Arena *arena, Table *out, Error *error);
    bool (*read_output)(void *context, const char *job, const char *output, Arena *arena, Table *out,
                        Error *error);
    bool (*read_hierarchy)(void *context, const HierarchyQuery *query, Arena *arena, StoredHierarchy *out,
                           Error *error);
    struct Sql *compiler; /* for the steps that become SQL; may be NULL */
} Sources;
