/* Each member is a header, its deflated bytes, and a descriptor with their checksum and sizes. A directory
 * that repeats all headers comes last. Numbers are little-endian (PKWARE's APPNOTE, section 4.3). */
#include "formats/bytes/zip_writer.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    MARK_OF_HEADER = 0x04034b50,
    MARK_OF_DESCRIPTOR = 0x08074b50,
    MARK_OF_ENTRY = 0x02014b50,
    MARK_OF_END = 0x06054b50,
    VERSION_WITH_DEFLATE = 20,
    SIZES_FOLLOW = 1 << 3,
    FIRST_DAY_OF_1980 = 1 << 5 | 1,
    QUICK_LEVEL = 3, /* the last of zlib's levels that take the first good match */
    MEMORY_LEVEL = 8,
    PIECE_BYTES = 64 * 1024,
};

static const uint64_t MOST_BYTES = UINT64_C(4000) * 1024 * 1024;

typedef struct {
    uint32_t checksum;
    uint32_t packed_size;
    uint32_t size;
} MemberSizes;

struct ZipWriter {
    Buffer *out;
    z_stream stream;
    Buffer directory;
    uint32_t member_count;
    uint32_t written; /* before the open member */
    uint64_t taken;

    const char *name; /* of the open member, or NULL */
    size_t header_size;
    uint32_t checksum;
};

static void add_16(Buffer *out, uint32_t number) {
    buffer_add_byte(out, (char)number);
    buffer_add_byte(out, (char)(number >> 8));
}

static void add_32(Buffer *out, uint32_t number) {
    add_16(out, number);
    add_16(out, number >> 16);
}

static void add_sizes(Buffer *out, MemberSizes sizes) {
    add_32(out, sizes.checksum);
    add_32(out, sizes.packed_size);
    add_32(out, sizes.size);
}

/* The fields that a header shares with its entry in the directory. */
static void add_description(Buffer *out, const char *name, MemberSizes sizes) {
    add_16(out, VERSION_WITH_DEFLATE);
    add_16(out, SIZES_FOLLOW);
    add_16(out, Z_DEFLATED);
    add_16(out, 0); /* midnight */
    add_16(out, FIRST_DAY_OF_1980);
    add_sizes(out, sizes);
    add_16(out, strlen(name));
    add_16(out, 0); /* the length of extra fields */
}

static void *allocate(void *arena, unsigned count, unsigned size) {
    Error ignored = {0};
    return arena_alloc(arena, count, size, &ignored);
}

static void release(void *arena, void *block) {
    arena_release(arena, block);
}

ZipWriter *zip_writer_open(Arena *arena, Buffer *out, Error *error) {
    ZipWriter *zip = NEW(arena, ZipWriter, 1, error);
    if (!zip)
        return NULL;
    *zip = (ZipWriter){out, {.zalloc = allocate, .zfree = release, .opaque = arena}, buffer_make(arena)};
    if (deflateInit2(&zip->stream, QUICK_LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) ==
        Z_OK)
        return zip;
    budget_refuse(arena->budget, error);
    return NULL;
}

/* zlib has done all that it was asked once it leaves some room unused. */
static bool pack(ZipWriter *zip, Text bytes, int flush, Error *error) {
    z_stream *stream = &zip->stream;
    Buffer *out = zip->out;
    stream->next_in = (const Bytef *)bytes.bytes;
    stream->avail_in = bytes.length;
    do {
        if (!buffer_reserve(out, PIECE_BYTES))
            break;
        stream->next_out = (Bytef *)out->bytes + out->length;
        stream->avail_out = PIECE_BYTES;
        deflate(stream, flush);
        out->length += PIECE_BYTES - stream->avail_out;
    } while (!stream->avail_out);
    return buffer_check(out, error);
}

static bool end_member(ZipWriter *zip, Error *error) {
    if (!zip->name)
        return true;
    if (!pack(zip, TEXT(""), Z_FINISH, error))
        return false;
    MemberSizes sizes = {zip->checksum, zip->stream.total_out, zip->stream.total_in};
    size_t start = zip->out->length;
    add_32(zip->out, MARK_OF_DESCRIPTOR);
    add_sizes(zip->out, sizes);

    Buffer *directory = &zip->directory;
    add_32(directory, MARK_OF_ENTRY);
    add_16(directory, VERSION_WITH_DEFLATE); /* that made it */
    add_description(directory, zip->name, sizes);
    add_16(directory, 0); /* the length of a comment */
    add_16(directory, 0); /* the disk */
    add_16(directory, 0); /* attributes, of two kinds */
    add_32(directory, 0);
    add_32(directory, zip->written);
    buffer_add_string(directory, zip->name);

    zip->written += zip->header_size + sizes.packed_size + (zip->out->length - start);
    zip->member_count++;
    zip->checksum = 0;
    deflateReset(&zip->stream);
    return buffer_check(directory, error);
}

bool zip_writer_start_member(ZipWriter *zip, const char *name, Error *error) {
    if (!end_member(zip, error))
        return false;
    zip->name = arena_string(zip->directory.arena, text_of(name), error);
    size_t start = zip->out->length;
    add_32(zip->out, MARK_OF_HEADER);
    add_description(zip->out, name, (MemberSizes){0});
    buffer_add_string(zip->out, name);
    zip->header_size = zip->out->length - start;
    return zip->name && buffer_check(zip->out, error);
}

bool zip_writer_add(ZipWriter *zip, Text bytes, Error *error) {
    zip->taken += bytes.length;
    if (zip->taken > MOST_BYTES)
        return FAIL(error, ERROR_SHEET_LIMIT, "the workbook would unpack to more than 4,000 MB");
    zip->checksum = crc32_z(zip->checksum, (const Bytef *)bytes.bytes, bytes.length);
    return pack(zip, bytes, Z_NO_FLUSH, error);
}

bool zip_writer_finish(ZipWriter *zip, Error *error) {
    if (!end_member(zip, error))
        return false;
    Buffer *out = zip->out;
    buffer_add(out, buffer_text(&zip->directory));
    add_32(out, MARK_OF_END);
    add_32(out, 0);                 /* this disk, and the directory's */
    add_16(out, zip->member_count); /* on this disk */
    add_16(out, zip->member_count);
    add_32(out, zip->directory.length);
    add_32(out, zip->written);
    add_16(out, 0); /* the length of a comment */
    return buffer_check(out, error);
}
