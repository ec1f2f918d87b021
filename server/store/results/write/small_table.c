/* A relation costs PostgreSQL several files and catalog entries, and a lock in each dump, however few its
 * rows. So a small table has none. Its rows are one JSON value in a table that all jobs share, and the
 * manifest names a query in its place, which gives the same columns with the same types. No reader can tell
 * the two apart. */
#include "store/results/write/small_table.h"
#include "base/json.h"

/* Every statement decodes the whole table, which at this size takes about a millisecond. */
enum { MAX_CELLS = 2500, MAX_BYTES = 256 * 1024 };

typedef struct {
    const TablePlan *plan;
    size_t most_rows;
    size_t row_count;
    Buffer json;
    bool is_too_large;
} RowEncoder;

/* ---- Encoding. Each value is a string, which PostgreSQL reads as its column's type; a null is left out.
 * ---- */

static void add_field(Buffer *out, const char *name, Value value) {
    char scratch[VALUE_TEXT_SIZE];
    if (value.is_null)
        return;
    buffer_format(out, ",\"%s\":", name);
    json_write_string(out, value_format(value, scratch));
}

/* `array` is in binary format. */
static void add_array_field(Buffer *out, const char *name, Text array) {
    uint32_t oid = copy_decode_integer((Text){array.bytes + ARRAY_OID_OFFSET, sizeof oid});
    Type type = oid == OID_DATE ? TYPE_DATE : oid == OID_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_INTEGER;
    buffer_format(out, ",\"%s\":\"{", name);
    for (Text rest = text_slice(array, ARRAY_HEAD_BYTES, array.length); rest.length;) {
        char scratch[VALUE_TEXT_SIZE];
        Value element = copy_take_element(&rest, type);
        buffer_add(out, element.is_null ? TEXT("NULL") : value_format(element, scratch));
        buffer_add_string(out, rest.length ? "," : "");
    }
    buffer_add_string(out, "}\"");
}

static void add_own_field(Buffer *out, OwnColumn own, Column column, size_t row) {
    if (own.type == SQL_INTEGER_ARRAY)
        add_array_field(out, own.name, column.texts[row]);
    else
        add_field(out, own.name, column_value(&column, row));
}

static bool encode_batch(void *context, const Table *batch, Error *error) {
    RowEncoder *encoder = context;
    const TablePlan *plan = encoder->plan;
    const Column *shown = batch->columns + plan->own_count;
    Buffer *out = &encoder->json;
    encoder->is_too_large = encoder->row_count + batch->row_count > encoder->most_rows;
    for (size_t row = 0; row < batch->row_count && !encoder->is_too_large; row++) {
        buffer_format(out, "%s{\"ordinal\":\"%zu\"", encoder->row_count ? "," : "", encoder->row_count);
        for (size_t i = 0; i < plan->own_count; i++)
            add_own_field(out, plan->own_columns[i], batch->columns[i], row);
        for (size_t k = 0; k < plan->kept_count && out->length <= MAX_BYTES; k++)
            add_field(out, plan->stored->sources[plan->kept[k]], column_value(&shown[plan->kept[k]], row));
        buffer_add_byte(out, '}');
        encoder->row_count++;
        encoder->is_too_large = out->length > MAX_BYTES;
    }
    return buffer_check(out, error) && !encoder->is_too_large;
}

/* ---- Storing ---- */

static const char *write_query(const TablePlan *plan, const char *job_id, Arena *arena, Error *error) {
    const StoredTable *stored = plan->stored;
    Buffer sql = buffer_make(arena);
    buffer_format(
        &sql,
        "(SELECT * FROM jsonb_to_recordset(espalier.insist_on((SELECT rows FROM espalier.small_tables"
        " WHERE job_id = '%s' AND number = %zu))) AS t(ordinal integer",
        job_id, plan->number);
    for (size_t i = 0; i < plan->own_count; i++)
        buffer_format(&sql, ", %s %s", plan->own_columns[i].name, own_column_spelling(plan->own_columns[i]));
    for (size_t k = 0; k < plan->kept_count; k++)
        buffer_format(&sql, ", %s %s", stored->sources[plan->kept[k]],
                      sql_type_name(stored->shape.columns[plan->kept[k]].type));
    buffer_add_string(&sql, "))");
    const char *query = buffer_string(&sql);
    return buffer_check(&sql, error) ? query : NULL;
}

bool small_table_plan(TablePlan *plan, const char *job_id, Task *task, Arena *arena, Error *error) {
    RowEncoder encoder = {plan, MAX_CELLS / (1 + plan->own_count + plan->kept_count),
                          .json = buffer_make(arena)};
    uint64_t count = rows_count(&plan->rows);
    bool has_packs = plan->unpacked_count < plan->kept_count;
    if (has_packs || plan->is_always_sampled || (count > encoder.most_rows && count != ROW_COUNT_UNKNOWN))
        return true;
    buffer_add_byte(&encoder.json, '[');
    if (!rows_send(task, &plan->rows, (RowSink){encode_batch, &encoder}, error)) {
        arena_release(arena, encoder.json.bytes);
        return encoder.is_too_large && !encoder.json.failed;
    }
    buffer_add_byte(&encoder.json, ']');
    plan->json = buffer_text(&encoder.json);
    plan->stored->rows = encoder.row_count;
    plan->stored->batch_bytes = plan->json.length;
    plan->stored->name = write_query(plan, job_id, arena, error);
    return plan->stored->name && buffer_check(&encoder.json, error);
}

bool small_table_write(const TablePlan *plan, const char *job_id, Db *db, Task *task, Error *error) {
    task_add_rows(task, plan->stored->rows);
    return task_count_stored(task, plan->json.length, error) &&
           db_run(db, "INSERT INTO espalier.small_tables VALUES ($1, $2, $3::jsonb)",
                  DB_WITH(db_string(job_id), db_integer((int64_t)plan->number), db_text(plan->json)), error);
}
