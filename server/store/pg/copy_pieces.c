/* Neighbouring rows of a hierarchy are much alike, so each field, with its length, is compared with the field
 * above it. That takes a fraction of the time of a general compressor, which must search for its matches.
 *
 * A piece starts with the size of its rows and the number of their fields. Then each field is a series of
 * runs. A run is a byte that holds two counts: of the bytes that are the same as those above, and of the
 * fresh bytes that follow. Pieces are stored, so this format is part of the results' layout. */
#include "store/pg/copy.h"

#include <assert.h>
#include <sys/param.h>

enum {
    MOST_FIELDS = 1600, /* as in PostgreSQL */
    ROW_HEAD = 2,
    FIELD_HEAD = 4,
    PIECE_HEAD = 4 + ROW_HEAD,
    TUPLE_HEAD = ROW_HEAD + 3 * FIELD_HEAD, /* up to the piece's first byte */
    FRESH_BITS = 3,
    MOST_FRESH = (1 << FRESH_BITS) - 1,
    MOST_SAME = UINT8_MAX >> FRESH_BITS,
    WORD = sizeof(uint64_t),
};

static size_t field_size(const char *field) {
    uint32_t length;
    memcpy(&length, field, sizeof length);
    return FIELD_HEAD + (length == UINT32_MAX ? 0 : (size_t)be32toh(length));
}

/* ---- Compressing, which reads and writes whole words, and so up to a word past the end ---- */

static size_t count_same(const char *a, const char *b, size_t most) {
    for (size_t count = 0; count < most; count += WORD) {
        uint64_t left, right;
        memcpy(&left, a + count, WORD);
        memcpy(&right, b + count, WORD);
        if (left != right)
            return MIN(count + (size_t)__builtin_ctzll(le64toh(left ^ right)) / 8, most);
    }
    return most;
}

static char *put_runs(char *out, Text field, Text above) {
    size_t shared = MIN(field.length, above.length);
    for (size_t at = 0; at < field.length;) {
        size_t same =
            at < shared ? count_same(field.bytes + at, above.bytes + at, MIN(shared - at, MOST_SAME)) : 0;
        at += same;
        size_t fresh = same == MOST_SAME ? 0 : MIN(field.length - at, MOST_FRESH);
        *out++ = (char)(same << FRESH_BITS | fresh);
        memcpy(out, field.bytes + at, WORD);
        out += fresh;
        at += fresh;
    }
    return out;
}

void piece_add_tuple(Buffer *out, uint32_t number, Buffer *rows) {
    if (!buffer_reserve(rows, WORD) ||
        !buffer_reserve(out, TUPLE_HEAD + PIECE_HEAD + 2 * rows->length + WORD))
        return;
    size_t field_count = (size_t)copy_decode_integer((Text){rows->bytes, ROW_HEAD});
    Text above[MOST_FIELDS] = {0};
    assert(field_count <= MOST_FIELDS);
    char *tuple = out->bytes + out->length, *piece = tuple + TUPLE_HEAD;
    char *end = mempcpy(copy_put_32(piece, rows->length), rows->bytes, ROW_HEAD);
    for (const char *at = rows->bytes, *rows_end = at + rows->length; at < rows_end;) {
        at += ROW_HEAD;
        for (size_t i = 0; i < field_count; i++) {
            Text field = {at, field_size(at)};
            end = put_runs(end, field, above[i]);
            above[i] = field;
            at += field.length;
        }
    }
    tuple = mempcpy(tuple, "\0\2", ROW_HEAD);
    copy_put_32(copy_put_32(copy_put_32(tuple, sizeof number), number), end - piece);
    out->length = (size_t)(end - out->bytes);
}

/* ---- Restoring ---- */

typedef struct {
    Text runs;
    char *next;
    size_t room; /* from `next` on */
} Restoration;

/* `above` becomes the new field. */
static bool take_field(Restoration *from, Text *above) {
    size_t at = 0;
    do {
        if (!from->runs.length)
            return false;
        size_t same = (uint8_t)from->runs.bytes[0] >> FRESH_BITS, fresh = from->runs.bytes[0] & MOST_FRESH;
        bool is_above = above->bytes && at + same <= above->length;
        if ((same && !is_above) || fresh >= from->runs.length || at + same + fresh > from->room)
            return false;
        if (same)
            memcpy(from->next + at, above->bytes + at, same);
        memcpy(from->next + at + same, from->runs.bytes + 1, fresh);
        from->runs = text_slice(from->runs, 1 + fresh, from->runs.length);
        at += same + fresh;
    } while (at < FIELD_HEAD || at < field_size(from->next));
    *above = (Text){from->next, at};
    from->next += at;
    from->room -= at;
    return true;
}

static bool take_rows(Restoration *from, Text row_head) {
    size_t field_count = (size_t)copy_decode_integer(row_head);
    Text above[MOST_FIELDS] = {0};
    while (from->room >= ROW_HEAD && field_count <= MOST_FIELDS) {
        from->next = mempcpy(from->next, row_head.bytes, ROW_HEAD);
        from->room -= ROW_HEAD;
        for (size_t i = 0; i < field_count; i++)
            if (!take_field(from, &above[i]))
                return false;
    }
    return !from->room && !from->runs.length;
}

static bool refuse_damaged(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "a stored piece of the job's hierarchy is damaged");
}

bool piece_restore(Buffer *out, Text piece, Error *error) {
    if (piece.length < PIECE_HEAD)
        return refuse_damaged(error);
    size_t size = (uint32_t)copy_decode_integer(text_slice(piece, 0, PIECE_HEAD - ROW_HEAD));
    if (!buffer_reserve(out, size))
        return buffer_check(out, error);
    Restoration from = {text_slice(piece, PIECE_HEAD, piece.length), out->bytes + out->length, size};
    if (!take_rows(&from, text_slice(piece, PIECE_HEAD - ROW_HEAD, PIECE_HEAD)))
        return refuse_damaged(error);
    out->length += size;
    return true;
}
