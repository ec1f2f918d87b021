/* Sending and receiving a short field costs PostgreSQL and libpq more than finding it does. So the server
 * joins each column's values: texts with a control character between them, and integers in binary. A rare
 * value stands for null. The server counts the values too, which gives away any that is taken for a mark. */
#include "store/results/read/joined.h"
#include "store/pg/copy.h"
#include "store/results/read/listing.h"

enum { LEAST_ROWS = 1024, MOST_COLUMNS = 200, SEPARATOR = 1, NULL_TEXT = 2, NULL_INTEGER = -INT32_MAX };

bool joined_suits(const Table *shape, size_t rows) {
    for (size_t i = 0; i < shape->column_count; i++)
        if (shape->columns[i].type != TYPE_TEXT && shape->columns[i].type != TYPE_INTEGER)
            return false;
    return rows >= LEAST_ROWS && shape->column_count <= MOST_COLUMNS;
}

const char *joined_sql(Arena *arena, const Table *shape, const char *rows_sql, Error *error) {
    Buffer sql = buffer_make(arena);
    for (size_t i = 0; i < shape->column_count; i++) {
        buffer_format(&sql, "%s count(f%zu), ", i ? "," : "SELECT", i);
        if (shape->columns[i].type == TYPE_TEXT)
            buffer_format(&sql, "string_agg(coalesce(f%zu, chr(%d)), chr(%d))", i, NULL_TEXT, SEPARATOR);
        else
            buffer_format(&sql, "string_agg(int8send(coalesce(f%zu, %d)), NULL)", i, NULL_INTEGER);
    }
    buffer_format(&sql, " FROM (%s) r", rows_sql);
    for (size_t i = 0; i < shape->column_count; i++)
        buffer_format(&sql, "%cf%zu", i ? ',' : '(', i);
    buffer_add_byte(&sql, ')');
    const char *string = buffer_string(&sql);
    return buffer_check(&sql, error) ? string : NULL;
}

/* These two give the number of values that are not null, or -1 if there are not just `rows` in all. */
static int64_t split_texts(Text joined, Column *column, size_t rows) {
    int64_t count = 0;
    size_t at = 0;
    for (size_t row = 0; row < rows; row++) {
        if (at > joined.length)
            return -1;
        const char *start = joined.bytes + at, *end = memchr(start, SEPARATOR, joined.length - at);
        size_t length = end ? (size_t)(end - start) : joined.length - at;
        at += length + 1;
        column->nulls[row] = length == 1 && *start == NULL_TEXT;
        column->texts[row] = column->nulls[row] ? (Text){0} : (Text){start, length};
        count += !column->nulls[row];
    }
    return at > joined.length ? count : -1;
}

static int64_t split_integers(Text joined, Column *column, size_t rows) {
    int64_t count = 0;
    if (joined.length != rows * sizeof(int64_t))
        return -1;
    for (size_t row = 0; row < rows; row++) {
        int64_t value = copy_decode_integer((Text){joined.bytes + row * sizeof value, sizeof value});
        column->nulls[row] = value == NULL_INTEGER;
        column->integers[row] = column->nulls[row] ? 0 : value;
        count += !column->nulls[row];
    }
    return count;
}

bool joined_decode(const DbResult *result, Arena *arena, Table *out, bool *is_whole, Error *error) {
    *is_whole = true;
    for (size_t i = 0; *is_whole && i < out->column_count; i++) {
        Column *column = &out->columns[i];
        bool is_text = column->type == TYPE_TEXT;
        Text joined = db_get(result, 0, 2 * i + 1);
        if (is_text && !arena_keep(arena, &joined, error))
            return false;
        int64_t count = (is_text ? split_texts : split_integers)(joined, column, out->row_count);
        *is_whole = count == stored_integer(result, 0, 2 * i);
    }
    return true;
}
