/* A stored table has the column `ordinal`, then the store's own columns, then the caller's under generated
 * names. It is filled by binary COPY, and indexed afterwards.
 *
 * A row must fit one page of PostgreSQL even after its long values have moved out of it. Where a row might
 * not, the columns past the first 200 go into packs: text arrays, each of which can move out as a whole. */
#include "store/results/write/table.h"
#include "base/parallel.h"
#include "store/results/write/table_sql.h"

#include <assert.h>

enum {
    ROW_BUDGET_BYTES = 7400,   /* of a page, less the row's header and our own columns */
    VARIABLE_FIELD_BYTES = 28, /* the most that stays in the row, with its padding */
    FIXED_FIELD_BYTES = 8,
    UNPACKED_COLUMNS = 200,
    PACK_ROWS = 64,
    HELPED_FROM_ROWS = 100000, /* about where PostgreSQL starts to build an index in parallel */
};

char *array_put_head(char *out, uint32_t element_oid, size_t count) {
    const uint32_t dimensions = 1, flags = 0, lower_bound = 1;
    out = copy_put_32(copy_put_32(out, dimensions), flags);
    return copy_put_32(copy_put_32(copy_put_32(out, element_oid), count), lower_bound);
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
    if (!plan->relation || !table_plan_pack_count(plan))
        return plan->relation;
    Buffer sql = buffer_make(arena);
    buffer_format(&sql, "(SELECT * FROM %s, LATERAL (SELECT", plan->relation);
    for (size_t pack = 0; pack < table_plan_pack_count(plan); pack++)
        buffer_format(&sql, "%s pack%zu[:] AS p%zu", pack ? "," : "", pack, pack);
    buffer_add_string(&sql, " OFFSET 0) packs)");
    plan->stored->name = buffer_string(&sql);
    return buffer_check(&sql, error);
}

/* ---- Filling ---- */

typedef struct {
    const TablePlan *plan;
    Arena arena;
    Copy copy;
    uint64_t rows;
    Table physical; /* a batch with just the columns that the table has */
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
    size_t packs = table_plan_pack_count(loader->plan);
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
    return fill_packs(loader, batch, next, error) && copy_add(&loader->copy, &loader->physical, error);
}

static bool load_batch(void *context, const Table *batch, Error *error) {
    Loader *loader = context;
    if (!table_plan_pack_count(loader->plan))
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

static void add_copy(Buffer *sql, const TablePlan *plan, size_t connection) {
    size_t part = plan->filling == FILL_LATER ? PIECES_PART : connection % plan->part_count;
    if (plan->filling != FILL_TOGETHER)
        table_add_creation(sql, plan, part);
    buffer_add_string(sql, "COPY ");
    table_add_name(sql, plan, part);
    buffer_format(sql, " FROM STDIN (FORMAT binary%s)", plan->filling == FILL_TOGETHER ? "" : ", FREEZE");
}

static bool start_copies(Loader *loader, Db *const *dbs, size_t count, Task *task, Error *error) {
    const TablePlan *plan = loader->plan;
    Arena *arena = &loader->arena;
    size_t fields = table_plan_field_count(plan);
    loader->physical = (Table){NEW(arena, Column, fields, error), fields};
    loader->pack_texts = NEW(arena, Text, table_plan_pack_count(plan) * PACK_ROWS, error);
    const SqlType *types = table_field_types(plan, arena, error);
    if (!loader->physical.columns || !loader->pack_texts || !types)
        return false;
    for (size_t i = 0; i < count; i++) {
        Buffer buffer = buffer_make(arena);
        add_copy(&buffer, plan, i);
        const char *sql = buffer_string(&buffer);
        if (!buffer_check(&buffer, error) ||
            !(i ? copy_share(&loader->copy, dbs[i], sql, error)
                : copy_start(&loader->copy, dbs[i], task, arena, sql, error)))
            return false;
    }
    loader->copy.types = types;
    loader->copy.is_in_pieces = plan->filling == FILL_LATER;
    return true;
}

/* Encoding is several times as fast as PostgreSQL takes rows, so one thread keeps all connections busy. */
static bool fill_table(Loader *loader, Task *task, Error *error) {
    const TablePlan *plan = loader->plan;
    StoredTable *stored = plan->stored;
    if (!rows_send(task, &plan->rows, (RowSink){load_batch, loader}, error) ||
        !copy_finish(&loader->copy, error))
        return false;
    stored->rows = loader->rows;
    stored->batch_bytes = loader->copy.largest_batch_bytes;
    /* A table with packs was sent in slices of a batch, so the largest is that of a slice. */
    if (table_plan_pack_count(plan) && stored->rows > PACK_ROWS)
        stored->batch_bytes *= ((stored->rows < BATCH_ROWS ? stored->rows : BATCH_ROWS) - 1) / PACK_ROWS + 1;
    return true;
}

bool table_plan_load(TablePlan *plan, Db *const *dbs, size_t db_count, Task *task, Error *error) {
    Loader loader = {.plan = plan, .arena = arena_make(&task->budget)};
    loader.packed = buffer_make(&loader.arena);
    plan->part_count = plan->filling == FILL_IN_PARTS ? db_count : 1;
    bool ok = start_copies(&loader, dbs, db_count, task, error) && fill_table(&loader, task, error);
    arena_free(&loader.arena);
    if (!ok && db_state_is(error, "54")) {
        error_set(error, ERROR_ROW_TOO_WIDE,
                  "cannot store a row past PostgreSQL's limits of 8,160 bytes in "
                  "its page and 1 GB in all");
        error_hint(error, "Keep fewer columns with a select step.");
    }
    return ok;
}

/* ---- Before and after filling ---- */

/* Frees the statements' arena. */
static bool run_statements(Db *db, Buffer *sql, Error *error) {
    bool ok = (!sql->length && !sql->failed) || db_run_buffer(db, sql, error);
    arena_free(sql->arena);
    return ok;
}

bool table_plan_create(const TablePlan *plan, Db *db, Error *error) {
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    buffer_add_string(&sql, "SET LOCAL synchronous_commit = off;");
    table_add_creation(&sql, plan, 0);
    return run_statements(db, &sql, error);
}

bool table_plan_finish(const TablePlan *plan, Db *db, Error *error) {
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    table_add_finish(&sql, plan);
    return run_statements(db, &sql, error);
}

bool table_plan_index(const TablePlan *plan, size_t number, Db *db, Error *error) {
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    /* When there are enough indexes to keep all cores busy, parallel workers for each would only add a merge.
     * But the slowest index of the job's main table would be the last to end, with the other cores idle. */
    bool is_last_to_end = plan->filling == FILL_TOGETHER && number == 0;
    if (plan->stored->rows >= HELPED_FROM_ROWS && table_plan_index_count(plan) >= parallel_core_count() &&
        !is_last_to_end)
        buffer_add_string(&sql, "SET LOCAL max_parallel_maintenance_workers = 0; ");
    table_add_index(&sql, plan, number / plan->part_count, number % plan->part_count);
    return run_statements(db, &sql, error);
}

bool table_plan_defer(const TablePlan *plan, Arena *arena, DeferredTable *out, Error *error) {
    Buffer pieces = buffer_make(arena), creation = pieces, finish = pieces;
    table_add_name(&pieces, plan, PIECES_PART);
    table_add_creation(&creation, plan, 0);
    table_add_finish(&finish, plan);
    for (size_t index = 0; index < plan->index_count; index++)
        table_add_index(&finish, plan, index, 0);
    *out = (DeferredTable){plan->relation, buffer_string(&pieces), buffer_string(&creation),
                           buffer_string(&finish)};
    return buffer_check(&pieces, error) && buffer_check(&creation, error) && buffer_check(&finish, error);
}
