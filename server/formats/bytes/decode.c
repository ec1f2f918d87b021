#define ZLIB_CONST
#include "formats/bytes/decode.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <strings.h>
#include <utf8proc.h>
#include <zlib.h>

enum { PIECE_BYTES = 1 << 20, MOST_MARKS_IN_A_ROW = 30 };

size_t count_line_ends(Text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.bytes[i] == '\r' || (text.bytes[i] == '\n' && (i == 0 || text.bytes[i - 1] != '\r'));
    return count;
}

static bool replace_bytes(Reading *reading, File *file, Buffer *buffer, Error *error) {
    char *bytes = arena_resize(reading->arena, buffer->bytes, buffer->length + FILE_PADDING, 1, error);
    if (!bytes)
        return false;
    memset(bytes + buffer->length, 0, FILE_PADDING);
    arena_release(reading->arena, file->bytes);
    file->bytes = bytes;
    file->size = buffer->length;
    return true;
}

static bool is_gzip(Text bytes) {
    return text_starts_with(bytes, TEXT("\x1F\x8B"));
}

/* Tapes and tar fill a file's last block with zeros. Anything after zeros is a damaged member. */
static bool is_padding(Text rest) {
    return rest.length == 0 ||
           (rest.bytes[0] == '\0' && memcmp(rest.bytes, rest.bytes + 1, rest.length - 1) == 0);
}

static bool inflate_all(Task *task, z_stream *stream, Text rest, Buffer *out, Error *error) {
    for (;;) {
        if (!buffer_reserve(out, PIECE_BYTES))
            return buffer_check(out, error);
        uInt offered = rest.length < PIECE_BYTES ? (uInt)rest.length : PIECE_BYTES;
        stream->next_in = (const Bytef *)rest.bytes;
        stream->avail_in = offered;
        stream->next_out = (Bytef *)out->bytes + out->length;
        stream->avail_out = PIECE_BYTES;
        int status = inflate(stream, Z_NO_FLUSH);
        rest = text_slice(rest, offered - stream->avail_in, rest.length);
        out->length += PIECE_BYTES - stream->avail_out;
        uint64_t limit = task->limits.unpacked_bytes;
        if (limit && out->length > limit)
            return FAIL(error, ERROR_UNPACK_LIMIT, "the file unpacks to more than %" PRIu64 " bytes", limit);
        if (status == Z_STREAM_END && is_padding(rest))
            return true;
        if (status == Z_STREAM_END) /* gzip files may be joined end to end */
            status = inflateReset(stream);
        if (status != Z_OK) {
            error_set(error, ERROR_MALFORMED_FILE, "the gzip file is damaged or cut short");
            error_hint(error, "Compress the file again, or send it as it is.");
            return false;
        }
        if (!task_check(task, error))
            return false;
    }
}

bool decode_gzip(Reading *reading, File *file, Error *error) {
    Text packed = {file->bytes, file->size};
    if (!is_gzip(packed))
        return true;
    z_stream stream = {0};
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
        return FAIL(error, ERROR_MEMORY_LIMIT, "could not start to unpack the file");
    Buffer unpacked = buffer_make(reading->arena);
    bool ok = inflate_all(reading->task, &stream, packed, &unpacked, error);
    inflateEnd(&stream);
    return ok && replace_bytes(reading, file, &unpacked, error);
}

/* `before` is the valid text up to the fault. */
static bool fail_encoding(const char *encoding, Text before, Error *error) {
    size_t line = count_line_ends(before) + 1;
    error_set(error, ERROR_INVALID_ENCODING, "line %zu has bytes that are not %s text", line, encoding);
    error_hint(error,
               "Set \"encoding\" to the file's own, such as \"windows-1252\" (Excel's CSV), \"cp932\" (its "
               "Japanese CSV) or \"utf-16\" (its Unicode text), or save the file as UTF-8.");
    error_locate(error, (Location){.row = line});
    return false;
}

static bool convert_all(Reading *reading, iconv_t converter, const File *file, Buffer *out, Error *error) {
    char *from = file->bytes;
    size_t left = file->size;
    /* The last call has no input. It flushes a letter that iconv holds back in case an accent follows. */
    for (bool is_flushed = false; !is_flushed;) {
        is_flushed = left == 0;
        if (!buffer_reserve(out, PIECE_BYTES))
            return buffer_check(out, error);
        char *to = out->bytes + out->length;
        size_t room = PIECE_BYTES;
        bool is_invalid =
            iconv(converter, is_flushed ? NULL : &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG;
        out->length += PIECE_BYTES - room;
        if (is_invalid)
            return fail_encoding(reading->options.encoding, buffer_text(out), error);
        if (!task_check(reading->task, error))
            return false;
    }
    return true;
}

static bool convert(Reading *reading, File *file, Error *error) {
    const char *encoding = reading->options.encoding;
    /* After a slash, iconv takes flags that would drop bad bytes in silence. */
    bool is_name = encoding[0] && !strchr(encoding, '/');
    iconv_t converter = is_name ? iconv_open("UTF-8", encoding) : NULL;
    if (!is_name || (intptr_t)converter == -1) {
        error_set(error, ERROR_INVALID_ENCODING, "there is no encoding \"%.*s\"",
                  TEXT_ARG(text_of(encoding)));
        error_hint(error,
                   "Use a name such as \"utf-8\", \"utf-16\", \"windows-1252\" or \"cp932\" (Japanese).");
        return false;
    }
    Buffer converted = buffer_make(reading->arena);
    bool ok = convert_all(reading, converter, file, &converted, error);
    iconv_close(converter);
    return ok && replace_bytes(reading, file, &converted, error);
}

bool decode_text(Reading *reading, File *file, Text *out, Error *error) {
    const char *encoding = reading->options.encoding;
    if (encoding && strcasecmp(encoding, "utf-8") != 0 && !convert(reading, file, error))
        return false;
    Text text = {file->bytes, file->size};
    for (size_t valid = 0; valid < text.length;) {
        size_t end = text.length - valid > PIECE_BYTES ? valid + PIECE_BYTES : text.length;
        size_t more = text_valid_length(text_slice(text, valid, end));
        valid += more; /* a character that the piece cut in two starts the next */
        if (more == 0)
            return fail_encoding(encoding ? encoding : "UTF-8", text_slice(text, 0, valid), error);
        if (!task_check(reading->task, error))
            return false;
    }
    size_t start = text_starts_with(text, TEXT("\xEF\xBB\xBF")) ? 3 : 0;
    *out = (Text){text.bytes + start, text.length - start};
    return true;
}

/* Blocks in which no character changes under NFC, or combines with the one before it. utf8proc has no such
 * quick check. On names of 8 to 22 characters, normalising took 2 to 3 times as long as this test for Russian
 * and Japanese, and 20 times as long for German (gcc -O2, utf8proc 2.8). */
static bool is_stable(utf8proc_int32_t point) {
    static const utf8proc_int32_t RANGES[][2] = {{0, 0x2FF},       {0x400, 0x482},   {0x2010, 0x2027},
                                                 {0x3041, 0x3096}, {0x30A0, 0x30FF}, {0x4E00, 0x9FFF},
                                                 {0xAC00, 0xD7A3}};
    for (size_t i = 0; i < COUNT_OF(RANGES); i++)
        if (point <= RANGES[i][1])
            return point >= RANGES[i][0];
    return false;
}

/* Sorting a run of marks takes time by its square, so text with a longer run than any language has
 * (Unicode's stream-safe limit) is left as it is. */
static bool needs_normalizing(Text text) {
    bool needs = false;
    size_t marks = 0;
    for (size_t at = 0; at < text.length;) {
        utf8proc_int32_t point = (unsigned char)text.bytes[at];
        utf8proc_ssize_t size = 1;
        if (point >= 0x80)
            size = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + at, text.length - at, &point);
        if (size < 1)
            return false;
        at += size;
        if (is_stable(point)) {
            marks = 0;
            continue;
        }
        needs = true;
        utf8proc_category_t category = utf8proc_category(point);
        marks = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ? marks + 1 : 0;
        if (marks > MOST_MARKS_IN_A_ROW)
            return false;
    }
    return needs;
}

bool normalize_text(Arena *arena, Buffer *scratch, Text *text, Error *error) {
    if (!needs_normalizing(*text))
        return true;
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    size_t room = 2 * text->length; /* no character decomposes to more points than twice its bytes */
    if (!buffer_reserve(scratch, (room + 1) * sizeof(utf8proc_int32_t)))
        return buffer_check(scratch, error);
    utf8proc_int32_t *points = (utf8proc_int32_t *)(void *)scratch->bytes;
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)text->bytes, text->length, points, room, options);
    utf8proc_ssize_t length =
        count < 0 || (size_t)count > room ? -1 : utf8proc_reencode(points, count, options);
    if (length < 0)
        return FAIL(error, ERROR_INVALID_ENCODING, "cannot normalise \"%.*s\"", TEXT_ARG(*text));
    Text normal = {scratch->bytes, length};
    if (text_equal(normal, *text))
        return true;
    *text = normal;
    return arena_keep(arena, text, error);
}
