/* A stored table has the column `ordinal`, then the store's own columns, then the caller's under generated
 * names. It is filled by binary COPY, and indexed afterwards.
 *
 * A row must fit one page of PostgreSQL even after its long values have moved out of it. Where a row might
 * not, the columns past the first 200 go into packs: text arrays, each of which can move out as a whole. */
#include "store/results/write/table.h"
#include "base/parallel.h"
#include "store/results/layout/sql.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

enum {
    PAGE_BYTES = 8192,
    ROW_BUDGET_BYTES = 7700,   /* of a page, less the row's header and our own columns */
    VARIABLE_FIELD_BYTES = 28, /* the most that stays in the row, with its padding */
    FIXED_FIELD_BYTES = 8,
    UNPACKED_COLUMNS = 200,
    PACK_COLUMNS = 32,
    PACK_ROWS = 64,
    SAMPLED_FROM_ROWS = 4096,
    HELPED_FROM_ROWS = 100000, /* about where PostgreSQL starts to build an index in parallel */
};

char *array_put_head(char *out, uint32_t element_oid, size_t count) {
    const uint32_t dimensions = 1, flags = 0, lower_bound = 1;
    out = copy_put_32(copy_put_32(out, dimensions), flags);
    return copy_put_32(copy_put_32(copy_put_32(out, element_oid), count), lower_bound);
}

static size_t pack_count(const TablePlan *plan) {
    return (plan->kept_count - plan->unpacked_count + PACK_COLUMNS - 1) / PACK_COLUMNS;
}

bool table_plan_lay_out(TablePlan *plan, Arena *arena, Error *error) {
    StoredTable *stored = plan->stored;
    const Table *shape = &stored->shape;
    if (!stored->sources)
        stored->sources = NEW(arena, const char *, shape->column_count, error);
    plan->kept = NEW(arena, size_t, shape->column_count, error);
    if (!stored->sources || !plan->kept)
        return false;
    size_t width = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        Type type = shape->columns[i].type;
        if (stored->sources[i])
            continue;
        plan->kept[plan->kept_count++] = i;
        width += type == TYPE_TEXT || type == TYPE_DECIMAL ? VARIABLE_FIELD_BYTES : FIXED_FIELD_BYTES;
    }
    plan->unpacked_count = width <= ROW_BUDGET_BYTES ? plan->kept_count : UNPACKED_COLUMNS;
    for (size_t k = 0; k < plan->kept_count; k++) {
        size_t i = plan->kept[k], place = k - plan->unpacked_count;
        stored->sources[i] =
            k < plan->unpacked_count
                ? arena_format(arena, error, "c%zu", i)
                : arena_format(arena, error, "p%zu[%zu]::%s", place / PACK_COLUMNS, place % PACK_COLUMNS + 1,
                               sql_type_name(shape->columns[i].type));
        if (!stored->sources[i])
            return false;
    }
    return true;
}

/* PostgreSQL would fetch and decompress a pack anew for each column that is read from it. So packs are read
 * through a query that copies each one once for a row; OFFSET 0 keeps the planner from undoing that. */
bool table_plan_name(TablePlan *plan, const char *prefix, Arena *arena, Error *error) {
    plan->stored->name = plan->relation =
        arena_format(arena, error, "espalier.%s_t%zu", prefix, plan->number);
    if (!plan->relation || !pack_count(plan))
        return plan->relation;
    Buffer sql = buffer_make(arena);
    buffer_format(&sql, "(SELECT * FROM %s, LATERAL (SELECT", plan->relation);
    for (size_t pack = 0; pack < pack_count(plan); pack++)
        buffer_format(&sql, "%s pack%zu[:] AS p%zu", pack ? "," : "", pack, pack);
    buffer_add_string(&sql, " OFFSET 0) packs)");
    plan->stored->name = buffer_string(&sql);
    return buffer_check(&sql, error);
}

/* ---- Filling ---- */

static const char *const PART_SUFFIXES[MAX_TABLE_PARTS] = {"", "b", "c", "d"};

typedef struct {
    const TablePlan *plan;
    Arena arena;
    Copy copies[MAX_TABLE_PARTS];
    size_t batches;
    uint64_t rows;
    Table physical; /* a batch with just the columns that the table has */
    SqlType *types; /* of those */
    int64_t *ordinals;
    size_t ordinal_capacity;
    Text *pack_texts; /* PACK_ROWS for each pack */
    Buffer packed;
} Loader;

static void add_pack(Buffer *out, const TablePlan *plan, const Table *batch, size_t pack, size_t row) {
    size_t first = plan->unpacked_count + pack * PACK_COLUMNS;
    size_t count = plan->kept_count - first < PACK_COLUMNS ? plan->kept_count - first : PACK_COLUMNS;
    char head[ARRAY_HEAD_BYTES];
    buffer_add(out, (Text){head, array_put_head(head, OID_TEXT, count) - head});
    for (size_t k = first; k < first + count; k++) {
        char scratch[VALUE_TEXT_SIZE];
        Value value = column_value(&batch->columns[plan->own_count + plan->kept[k]], row);
        Text text = value_format(value, scratch);
        buffer_add(out, (Text){head, copy_put_32(head, value.is_null ? UINT32_MAX : text.length) - head});
        buffer_add(out, text);
    }
}

static bool fill_packs(Loader *loader, const Table *batch, Column *columns, Error *error) {
    size_t packs = pack_count(loader->plan);
    Buffer *packed = &loader->packed;
    packed->length = 0;
    for (size_t pack = 0; pack < packs; pack++) {
        columns[pack] = (Column){.texts = loader->pack_texts + pack * PACK_ROWS};
        for (size_t row = 0; row < batch->row_count; row++) {
            size_t start = packed->length;
            add_pack(packed, loader->plan, batch, pack, row);
            columns[pack].texts[row].length = packed->length - start;
        }
    }
    if (!buffer_check(packed, error))
        return false;
    const char *next = packed->bytes;
    for (size_t pack = 0; pack < packs; pack++)
        for (size_t row = 0; row < batch->row_count; row++) {
            columns[pack].texts[row].bytes = next;
            next += columns[pack].texts[row].length;
        }
    return true;
}

static bool load_rows(Loader *loader, const Table *batch, Error *error) {
    const TablePlan *plan = loader->plan;
    assert(batch->column_count == plan->own_count + plan->stored->shape.column_count);
    Column *next = loader->physical.columns;
    if (plan->has_ordinal) {
        if (!RESERVE(&loader->arena, loader->ordinals, loader->ordinal_capacity, batch->row_count, error))
            return false;
        for (size_t row = 0; row < batch->row_count; row++)
            loader->ordinals[row] = (int64_t)(loader->rows + row);
        *next++ = (Column){.type = TYPE_INTEGER, .integers = loader->ordinals};
    }
    for (size_t i = 0; i < plan->own_count; i++)
        *next++ = batch->columns[i];
    for (size_t k = 0; k < plan->unpacked_count; k++)
        *next++ = batch->columns[plan->own_count + plan->kept[k]];
    loader->physical.row_count = batch->row_count;
    loader->rows += batch->row_count;
    Copy *copy = &loader->copies[loader->batches++ % plan->part_count];
    return fill_packs(loader, batch, next, error) && copy_add(copy, &loader->physical, error);
}

static bool load_batch(void *context, const Table *batch, Error *error) {
    Loader *loader = context;
    if (!pack_count(loader->plan))
        return load_rows(loader, batch, error);
    for (size_t first = 0; first < batch->row_count; first += PACK_ROWS) {
        size_t left = batch->row_count - first;
        Table part;
        if (!table_slice(&loader->arena, batch, first, left < PACK_ROWS ? left : PACK_ROWS, &part, error) ||
            !load_rows(loader, &part, error))
            return false;
        arena_release(&loader->arena, part.columns);
    }
    return true;
}

/* Adds a column to the table's definition, and to what COPY sends. */
static void define_column(Loader *loader, Buffer *definition, OwnColumn column) {
    buffer_format(definition, "%s %s,", column.name, own_column_spelling(column));
    loader->types[loader->physical.column_count++] = column.type;
}

/* Lists the table's columns in `definition`, in the order in which load_rows sends them. */
static bool define_columns(Loader *loader, Buffer *definition, Error *error) {
    const TablePlan *plan = loader->plan;
    size_t packs = pack_count(plan),
           count = plan->has_ordinal + plan->own_count + plan->unpacked_count + packs;
    loader->physical.columns = NEW(&loader->arena, Column, count, error);
    loader->types = NEW(&loader->arena, SqlType, count, error);
    loader->pack_texts = NEW(&loader->arena, Text, packs * PACK_ROWS, error);
    if (!loader->physical.columns || !loader->types || !loader->pack_texts)
        return false;
    if (plan->has_ordinal) {
        loader->types[loader->physical.column_count++] =
            rows_count(&plan->rows) <= INT32_MAX ? SQL_INTEGER : SQL_BIGINT;
        buffer_format(definition, "ordinal %s NOT NULL,", sql_type_spelling(loader->types[0]));
    }
    for (size_t i = 0; i < plan->own_count; i++)
        define_column(loader, definition, plan->own_columns[i]);
    for (const size_t *kept = plan->kept; kept < plan->kept + plan->unpacked_count; kept++) {
        SqlType type = sql_type_of(plan->stored->shape.columns[*kept].type);
        define_column(loader, definition, (OwnColumn){plan->stored->sources[*kept], type});
    }
    for (size_t pack = 0; pack < packs; pack++) {
        char name[VALUE_TEXT_SIZE];
        snprintf(name, sizeof name, "pack%zu", pack);
        define_column(loader, definition, (OwnColumn){name, SQL_TEXT_ARRAY});
    }
    return buffer_check(definition, error);
}

static bool start_parts(Loader *loader, Db *const *dbs, Task *task, Error *error) {
    Buffer definition = buffer_make(&loader->arena);
    if (!define_columns(loader, &definition, error))
        return false;
    definition.length--; /* the last comma */
    const char *columns = buffer_string(&definition);
    /* By default packs would move out until a row took a quarter of a page, and then be slow to fetch. */
    const char *options = pack_count(loader->plan) ? " WITH (toast_tuple_target = 8160)" : "";
    for (size_t part = 0; part < loader->plan->part_count; part++) {
        const char *sql =
            arena_format(&loader->arena, error,
                         "CREATE TABLE %1$s%2$s (%3$s)%4$s; COPY %1$s%2$s FROM STDIN (FORMAT binary, FREEZE)",
                         loader->plan->relation, PART_SUFFIXES[part], columns, options);
        if (!sql || !copy_start(&loader->copies[part], dbs[part], task, &loader->arena, sql, error))
            return false;
        loader->copies[part].types = loader->types;
    }
    return true;
}

/* Encoding is over ten times as fast as PostgreSQL takes rows, so one thread keeps all parts busy. */
static bool fill_table(Loader *loader, Task *task, Error *error) {
    const TablePlan *plan = loader->plan;
    StoredTable *stored = plan->stored;
    if (!rows_send(task, &plan->rows, (RowSink){load_batch, loader}, error))
        return false;
    stored->rows = loader->rows;
    stored->batch_bytes = 0;
    for (Copy *copy = loader->copies; copy < loader->copies + plan->part_count; copy++) {
        if (!copy_finish(copy, error))
            return false;
        if (copy->largest_batch_bytes > stored->batch_bytes)
            stored->batch_bytes = copy->largest_batch_bytes;
    }
    /* A table with packs was sent in slices of a batch, so the largest is that of a slice. */
    if (pack_count(plan) && stored->rows > PACK_ROWS)
        stored->batch_bytes *= ((stored->rows < BATCH_ROWS ? stored->rows : BATCH_ROWS) - 1) / PACK_ROWS + 1;
    return true;
}

bool table_plan_load(TablePlan *plan, Db *const *dbs, size_t part_count, Task *task, Error *error) {
    Loader loader = {.plan = plan, .arena = arena_make(&task->budget)};
    loader.packed = buffer_make(&loader.arena);
    plan->part_count = part_count;
    bool ok = start_parts(&loader, dbs, task, error) && fill_table(&loader, task, error);
    arena_free(&loader.arena);
    if (!ok && db_state_is(error, "54")) {
        error_set(error, ERROR_ROW_TOO_WIDE,
                  "cannot store a row past PostgreSQL's limits of 8,160 bytes in "
                  "its page and 1 GB in all");
        error_hint(error, "Keep fewer columns with a select step.");
    }
    return ok;
}

/* 1,500 sampled rows tell the planner enough to use the indexes. Autovacuum does the rest later. */
bool table_plan_finish(const TablePlan *plan, Db *db, Error *error) {
    if (plan->part_count == 1 && plan->stored->rows < SAMPLED_FROM_ROWS)
        return true;
    const char *table = plan->relation;
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    buffer_add_string(&sql, "SET LOCAL default_statistics_target = 5;");
    /* With one common value at most, even once autovacuum has looked at it. */
    if (plan->key_column)
        buffer_format(&sql, "ALTER TABLE %1$s ALTER %2$s SET (n_distinct = -1), ALTER %2$s SET STATISTICS 1;",
                      table, plan->key_column);
    for (size_t part = plan->part_count; part-- > 0;) {
        if (part)
            buffer_format(&sql, "ALTER TABLE %1$s%2$s INHERIT %1$s;", table, PART_SUFFIXES[part]);
        buffer_format(&sql, "ANALYZE %s%s (", table, PART_SUFFIXES[part]);
        stored_add_sql(&sql, plan->stored, plan->sampled_columns);
        buffer_add_string(&sql, ");");
    }
    bool ok = db_run_buffer(db, &sql, error);
    arena_free(&arena);
    return ok;
}

/* A look-up reads the whole BRIN index, and then whole ranges of pages. Ranges that grow with the square root
 * of the table's size keep both costs small. */
static unsigned pages_per_range(const StoredTable *stored) {
    double pages = (double)stored->rows * (double)stored->batch_bytes / BATCH_ROWS / PAGE_BYTES;
    return 2 + (unsigned)(sqrt(pages) / 10);
}

bool table_plan_index(const TablePlan *plan, size_t number, Db *db, Error *error) {
    size_t index = number / plan->part_count;
    const IndexPlan *wanted = &plan->indexes[index];
    const char *table = plan->relation, *suffix = PART_SUFFIXES[number % plan->part_count];
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    /* When there are enough indexes to keep all cores busy, parallel workers for each would only add a merge.
     */
    if (plan->stored->rows >= HELPED_FROM_ROWS && table_plan_index_count(plan) >= parallel_core_count())
        buffer_add_string(&sql, "SET LOCAL max_parallel_maintenance_workers = 0; ");
    buffer_format(&sql, "CREATE %sINDEX %s%s_%zu ON %s%s USING %s (",
                  wanted->kind == INDEX_UNIQUE ? "UNIQUE " : "", strchr(table, '.') + 1, suffix, index, table,
                  suffix, wanted->kind == INDEX_RANGES ? "brin" : "btree");
    stored_add_sql(&sql, plan->stored, wanted->columns);
    if (wanted->kind == INDEX_RANGES)
        buffer_format(&sql, ") WITH (pages_per_range = %u)", pages_per_range(plan->stored));
    else
        buffer_add_string(&sql, ") WITH (fillfactor = 100)");
    if (wanted->kind == INDEX_OF_TOPS)
        buffer_add_string(&sql, " WHERE depth = 0");
    bool ok = db_run_buffer(db, &sql, error);
    arena_free(&arena);
    return ok;
}
