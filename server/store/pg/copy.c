/* Binary COPY. Rows are encoded a block at a time and a column at a time: one pass measures the block's
 * rows and one fills them, so each loop handles a single type and its cache misses overlap. */
#include "store/pg/copy.h"

enum {
    BLOCK_ROWS = 256,
    SEND_BYTES = 96 * 1024, /* within a socket's buffer, so the server has work while we encode */
    BLOCK_BYTES = 1024 * 1024,
    FIELD_HEAD = 4,
    NUMERIC_HEAD = 8,
    NUMERIC_MAX_GROUPS = 11,
    NUMERIC_NEGATIVE = 0x4000,
};

static const struct {
    const char *name;
    size_t bytes; /* 0 when it varies */
} SQL_TYPES[] = {
    [SQL_TEXT] = {"text"},
    [SQL_BIGINT] = {"bigint", 8},
    [SQL_NUMERIC] = {"numeric"},
    [SQL_FLOAT8] = {"float8", 8},
    [SQL_BOOLEAN] = {"boolean", 1},
    [SQL_DATE] = {"date", 4},
    [SQL_TIMESTAMP] = {"timestamp", 8},
    [SQL_INTEGER] = {"integer", 4},
    [SQL_INTEGER_ARRAY] = {"integer[]"},
    [SQL_TEXT_ARRAY] = {"text[]"},
};

static const unsigned POWERS_OF_TEN[] = {1, 10, 100, 1000, 10000};

SqlType sql_type_of(Type type) {
    static const SqlType BY_TYPE[TYPE_COUNT] = {
        [TYPE_TEXT] = SQL_TEXT,          [TYPE_INTEGER] = SQL_BIGINT,  [TYPE_DECIMAL] = SQL_NUMERIC,
        [TYPE_FLOAT] = SQL_FLOAT8,       [TYPE_BOOLEAN] = SQL_BOOLEAN, [TYPE_DATE] = SQL_DATE,
        [TYPE_TIMESTAMP] = SQL_TIMESTAMP};
    return BY_TYPE[type];
}

const char *sql_type_spelling(SqlType type) {
    return SQL_TYPES[type].name;
}

const char *sql_type_name(Type type) {
    return sql_type_spelling(sql_type_of(type));
}

static inline char *put_16(char *out, uint16_t value) {
    value = htobe16(value);
    return mempcpy(out, &value, sizeof value);
}

static inline char *put_64(char *out, uint64_t value) {
    value = htobe64(value);
    return mempcpy(out, &value, sizeof value);
}

/* A numeric's base-10000 digits, lowest first. The point falls between two of them. */
static size_t numeric_groups(Decimal value, uint16_t groups[NUMERIC_MAX_GROUPS]) {
    unsigned __int128 rest = value.units < 0 ? -value.units : value.units;
    size_t count = 0;
    for (int digits = value.scale % 4 ? value.scale % 4 : 4; rest; digits = 4) {
        unsigned base = POWERS_OF_TEN[digits];
        unsigned __int128 higher = rest >> 64 ? rest / base : (uint64_t)rest / base;
        groups[count++] = (uint16_t)(rest - higher * base) * POWERS_OF_TEN[4 - digits];
        rest = higher;
    }
    return count;
}

static char *put_numeric(char *out, Decimal value) {
    uint16_t groups[NUMERIC_MAX_GROUPS];
    size_t count = numeric_groups(value, groups);
    out = copy_put_32(out, NUMERIC_HEAD + 2 * count);
    out = put_16(out, count);
    out = put_16(out, (int)count - 1 - (value.scale + 3) / 4);
    out = put_16(out, value.units < 0 ? NUMERIC_NEGATIVE : 0);
    out = put_16(out, value.scale);
    while (count)
        out = put_16(out, groups[--count]);
    return out;
}

/* Without a branch, which unpredictable nulls would make wait for each miss in turn. */
static void prefetch_values(const Column *column, size_t first, size_t count) {
    const char *values = column->values;
    size_t size = type_size(column->type);
    for (size_t row = first; values && column->selection && row < first + count; row++) {
        uint32_t slot = column->selection[row] == NO_ROW ? 0 : column->selection[row];
        __builtin_prefetch(values + slot * size);
    }
}

static inline void prefetch_text(Text text) {
    if (text.length) {
        __builtin_prefetch(text.bytes);
        __builtin_prefetch(text.bytes + text.length - 1);
    }
}

static void measure_column(const Column *shared, SqlType type, size_t first, size_t count, size_t *sizes) {
    const Column column = *shared;
    size_t fixed = SQL_TYPES[type].bytes;
    for (size_t i = 0; fixed && i < count; i++)
        sizes[i] += column_is_null(&column, first + i) ? 0 : fixed;
    for (size_t i = 0; !fixed && i < count; i++) {
        uint32_t slot = column_slot(&column, first + i);
        uint16_t groups[NUMERIC_MAX_GROUPS];
        if (slot_is_null(&column, slot))
            continue;
        if (type != SQL_NUMERIC) {
            sizes[i] += column.texts[slot].length;
            prefetch_text(column.texts[slot]);
        } else {
            sizes[i] += NUMERIC_HEAD + 2 * numeric_groups(column.decimals[slot], groups);
        }
    }
}

/* Most ids are short, and two moves that overlap cost less than a call. */
static inline char *put_text(char *out, Text text) {
    out = copy_put_32(out, text.length);
    if (text.length >= 8 && text.length <= 16) {
        memcpy(out, text.bytes, 8);
        memcpy(out + text.length - 8, text.bytes + text.length - 8, 8);
    } else if (text.length >= 4 && text.length < 8) {
        memcpy(out, text.bytes, 4);
        memcpy(out + text.length - 4, text.bytes + text.length - 4, 4);
    } else if (text.length) {
        memcpy(out, text.bytes, text.length);
    }
    return out + text.length;
}

static inline char *put_field(char *out, const Column *column, SqlType type, uint32_t slot) {
    uint64_t bits;
    switch (type) {
    case SQL_TEXT:
    case SQL_INTEGER_ARRAY:
    case SQL_TEXT_ARRAY:
        return put_text(out, column->texts[slot]);
    case SQL_NUMERIC:
        return put_numeric(out, column->decimals[slot]);
    case SQL_DATE:
    case SQL_INTEGER:
        return copy_put_32(copy_put_32(out, 4), column->integers[slot]);
    case SQL_BOOLEAN:
        out = copy_put_32(out, 1);
        *out = column->integers[slot] != 0;
        return out + 1;
    default:
        memcpy(&bits, &column->integers[slot], sizeof bits);
        return put_64(copy_put_32(out, 8), bits);
    }
}

__attribute__((always_inline)) static inline void fill_as(SqlType type, const Column *shared, size_t first,
                                                          size_t count, char **ends) {
    const Column column = *shared;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = column_slot(&column, first + i);
        ends[i] = slot_is_null(&column, slot) ? copy_put_32(ends[i], UINT32_MAX)
                                              : put_field(ends[i], &column, type, slot);
    }
}

/* The commonest types get a loop of their own. */
static void fill_column(const Column *column, SqlType type, size_t first, size_t count, char **ends) {
    if (type == SQL_TEXT)
        fill_as(SQL_TEXT, column, first, count, ends);
    else if (type == SQL_BIGINT)
        fill_as(SQL_BIGINT, column, first, count, ends);
    else
        fill_as(type, column, first, count, ends);
}

static SqlType type_at(const Table *batch, const SqlType *types, size_t column) {
    return types ? types[column] : sql_type_of(batch->columns[column].type);
}

/* Encodes up to BLOCK_ROWS rows from `*next`, fewer when they are large, and moves `*next` past them. */
static bool encode_block(Buffer *out, const Table *batch, const SqlType *types, size_t *next, Error *error) {
    size_t first = *next;
    size_t count = batch->row_count - first < BLOCK_ROWS ? batch->row_count - first : BLOCK_ROWS;
    size_t sizes[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++)
        sizes[i] = 2 + FIELD_HEAD * batch->column_count;
    for (size_t c = 0; c < batch->column_count; c++)
        prefetch_values(&batch->columns[c], first, count);
    for (size_t c = 0; c < batch->column_count; c++)
        measure_column(&batch->columns[c], type_at(batch, types, c), first, count, sizes);

    size_t bytes = 0;
    size_t taken = 0;
    while (taken < count && bytes < BLOCK_BYTES)
        bytes += sizes[taken++];
    if (!buffer_reserve(out, bytes))
        return buffer_check(out, error);
    char *ends[BLOCK_ROWS];
    for (size_t i = 0; i < taken; i++) {
        ends[i] = put_16(out->bytes + out->length, batch->column_count);
        out->length += sizes[i];
    }
    for (size_t c = 0; c < batch->column_count; c++)
        fill_column(&batch->columns[c], type_at(batch, types, c), first, taken, ends);
    *next += taken;
    return true;
}

bool copy_encode(Buffer *out, const Table *batch, Error *error) {
    for (size_t row = 0; row < batch->row_count;)
        if (!encode_block(out, batch, NULL, &row, error))
            return false;
    return true;
}

bool copy_start(Copy *copy, Db *db, Task *task, Arena *arena, const char *sql, Error *error) {
    *copy = (Copy){task, .pending = buffer_make(arena), .piece = buffer_make(arena)};
    return copy_share(copy, db, sql, error);
}

bool copy_share(Copy *copy, Db *db, const char *sql, Error *error) {
    copy->dbs[copy->db_count++] = db;
    return db_copy_in_start(db, sql, error) && db_copy_put(db, COPY_HEADER, error);
}

/* Rows in pieces count as the rows that they will be. */
static bool send_pending(Copy *copy, Error *error) {
    Buffer *pending = &copy->pending, *sent = copy->is_in_pieces ? &copy->piece : pending;
    if (copy->is_in_pieces)
        piece_add_tuple(sent, copy->sendings, pending);
    Db *db = copy->dbs[db_await_room(copy->dbs, copy->db_count, copy->sendings++)];
    bool ok = buffer_check(pending, error) && buffer_check(sent, error) && task_check(copy->task, error) &&
              task_count_stored(copy->task, pending->length, error) &&
              db_copy_put(db, buffer_text(sent), error);
    pending->length = sent->length = 0;
    return ok;
}

bool copy_add(Copy *copy, const Table *batch, Error *error) {
    uint64_t bytes = 0;
    for (size_t row = 0; row < batch->row_count;) {
        size_t before = copy->pending.length;
        if (!encode_block(&copy->pending, batch, copy->types, &row, error))
            return false;
        bytes += copy->pending.length - before;
        if (copy->pending.length >= SEND_BYTES && !send_pending(copy, error))
            return false;
    }
    copy->rows += batch->row_count;
    if (bytes > copy->largest_batch_bytes)
        copy->largest_batch_bytes = bytes;
    task_add_rows(copy->task, batch->row_count);
    return true;
}

bool copy_finish(Copy *copy, Error *error) {
    bool ok = !copy->pending.length || send_pending(copy, error);
    for (size_t i = 0; ok && i < copy->db_count; i++)
        ok = db_copy_put(copy->dbs[i], COPY_TRAILER, error) && db_copy_in_end(copy->dbs[i], NULL, error);
    return ok;
}

int64_t copy_decode_integer(Text bytes) {
    uint64_t wide;
    if (bytes.length == sizeof wide) {
        memcpy(&wide, bytes.bytes, sizeof wide);
        return (int64_t)be64toh(wide);
    }
    wide = bytes.length && bytes.bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.length; i++)
        wide = wide << 8 | (unsigned char)bytes.bytes[i];
    return (int64_t)wide;
}

/* A null has the length -1. */
Value copy_take_element(Text *rest, Type type) {
    int64_t length = copy_decode_integer((Text){rest->bytes, FIELD_HEAD});
    Text bytes = {rest->bytes + FIELD_HEAD, length < 0 ? 0 : length};
    *rest = text_slice(*rest, FIELD_HEAD + bytes.length, rest->length);
    return (Value){type, length < 0, .integer = length < 0 ? 0 : copy_decode_integer(bytes)};
}

static int word_at(Text bytes, size_t index) {
    return (int)copy_decode_integer((Text){bytes.bytes + 2 * index, 2});
}

static bool decode_numeric(Text bytes, Decimal *out) {
    if (bytes.length < NUMERIC_HEAD)
        return false;
    int count = word_at(bytes, 0), weight = word_at(bytes, 1), sign = word_at(bytes, 2);
    int scale = word_at(bytes, 3);
    if (bytes.length != NUMERIC_HEAD + 2 * (size_t)count || (sign && sign != NUMERIC_NEGATIVE) ||
        scale > DECIMAL_MAX_DIGITS)
        return false;
    const Int128 ten_to_19 = 10000000000000000000U;
    Int128 units = 0;
    for (int i = 0, digits_left = 4 * (weight + 1) + scale; digits_left > 0; i++, digits_left -= 4) {
        int digits = digits_left < 4 ? digits_left : 4;
        unsigned group = i < count ? word_at(bytes, 4 + i) : 0;
        if (__builtin_mul_overflow(units, POWERS_OF_TEN[digits], &units) || units >= ten_to_19 * ten_to_19)
            return false;
        units += group / POWERS_OF_TEN[4 - digits];
    }
    *out = (Decimal){sign ? -units : units, scale};
    return true;
}

bool copy_decode(Text bytes, Type type, Value *out) {
    *out = (Value){.type = type};
    if (type == TYPE_TEXT) {
        out->text = bytes;
        return true;
    }
    if (type == TYPE_DECIMAL)
        return decode_numeric(bytes, &out->decimal);
    if (bytes.length != SQL_TYPES[sql_type_of(type)].bytes)
        return false;
    out->integer = copy_decode_integer(bytes); /* a float's bits too, through the union */
    if (type == TYPE_TIMESTAMP)
        return date_in_range(timestamp_date(out->integer));
    return type != TYPE_DATE || date_in_range(out->integer);
}
