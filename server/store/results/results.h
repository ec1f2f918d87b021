/* Storing what a job's attempt made.
 *
 * Rows go to tables in the schema "espalier", named by job and attempt, which nothing reads until the job's
 * final transaction records them and puts a read-only view over each output in "espalier_results". */
#pragma once

#include "store/pg/connections.h"
#include "store/pg/pool.h"
#include "table/hierarchy.h"
#include "table/source.h"
#include "trino/tables.h"

typedef struct {
    const char *name;
    const Rows *rows;
    const Hierarchy *hierarchy; /* of the step that it comes from; may be NULL */
    bool is_nodes;              /* it is that step's port `nodes` */
    bool is_closure;            /* it is that step's port `closure` */
    bool as_table;
    bool is_indexed;
    bool is_live;                 /* so it is not stored */
    const TrinoOutput *on_engine; /* NULL unless it has been stored there */
} ResultOutput;

/* An `expand` step whose findings are set. */
typedef struct {
    const char *step;
    const Findings *findings;
    const Hierarchy *hierarchy; /* NULL when the job failed */
} ResultStep;

/* A failed job has no outputs but the failures of its checks. All of it is borrowed until results_expose has
 * returned. */
typedef struct {
    const char *job_id;
    int attempt;
    const ResultOutput *outputs;
    size_t output_count;
    const ResultStep *steps;
    size_t step_count;
    bool has_view_target;
    bool will_be_compared; /* by its next run, which then reads its hierarchies */
} ResultRequest;

/* Lives in the arena that made it. */
typedef struct Results Results;

/* Writes and indexes the tables, on `db` (which is outside a transaction) and on what connections `pool` can
 * spare. Small results are left for results_expose to write, which saves a commit. After a failure, what was
 * written stays until results_drop. */
MUST_USE Results *results_write(Db *db, Pool *pool, Task *task, Arena *arena, const ResultRequest *request,
                                Error *error);

/* Inside the final transaction (READ COMMITTED, no savepoint open), before any target is published. It can
 * fail over the job's limits as results_write can. After a rollback it may be called again. */
MUST_USE bool results_expose(Results *results, Db *db, Error *error);

/* The job's `outputs`, without `url`. */
json_t *results_outputs_json(const Results *results);

/* An output's view, as "schema.name", which needs no quotes. sql_column_names names its columns. */
const char *results_relation(const Results *results, size_t output);

/* Inside a transaction that holds the job's row: drops all that the job has stored, except what belongs to
 * `kept_attempt` (0 keeps nothing). Fails with `in_use` while a view of someone else's reads an output. */
MUST_USE bool results_drop(Db *db, const char *job_id, int kept_attempt, Error *error);

typedef struct {
    const char *job_id;
    const char *name;
    const Connections *connections; /* for an output on an engine */
} OutputAddress;

/* A whole output of a job that has ended. A miss is `unknown_job`. */
MUST_USE bool results_read_output(Db *db, Task *task, OutputAddress output, Arena *arena, Table *out,
                                  Error *error);

/* The same for a hierarchy. The query's `job` is an id. */
MUST_USE bool results_read_hierarchy(Db *db, const HierarchyQuery *query, Arena *arena, StoredHierarchy *out,
                                     Error *error);
