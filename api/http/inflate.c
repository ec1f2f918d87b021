#include "api/http/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, PIECE_BYTES = 64 * 1024 };

struct Inflater {
    z_stream stream;
    ByteSink sink;
    bool is_inside_member; /* gzip data is any number of members, one after another */
    Bytef piece[PIECE_BYTES];
};

static void *allocate(void *arena, uInt count, uInt size) {
    Error error = {0};
    return arena_alloc(arena, count, size, &error);
}

static void release(void *arena, void *block) {
    arena_release(arena, block);
}

static bool fail_to_allocate(Error *error) {
    return FAIL(error, ERROR_MEMORY_LIMIT, "could not allocate the memory to unpack the body");
}

static bool refuse_data(const char *fault, Error *error) {
    error_set(error, ERROR_MALFORMED_REQUEST, "the body has Content-Encoding: gzip, but %s", fault);
    error_hint(error, "Compress the whole body, or leave the header out. A file may be gzipped without it.");
    return false;
}

Inflater *inflater_start(Arena *arena, ByteSink sink, Error *error) {
    Inflater *inflater = NEW(arena, Inflater, 1, error);
    if (!inflater)
        return NULL;
    inflater->sink = sink;
    inflater->stream = (z_stream){.zalloc = allocate, .zfree = release, .opaque = arena};
    if (inflateInit2(&inflater->stream, GZIP_WINDOW_BITS) == Z_OK)
        return inflater;
    fail_to_allocate(error);
    return NULL;
}

bool inflater_add(Inflater *inflater, Text piece, Error *error) {
    z_stream *stream = &inflater->stream;
    stream->next_in = (const Bytef *)piece.bytes;
    stream->avail_in = (uInt)piece.length;
    for (bool has_more = piece.length > 0; has_more;) {
        stream->next_out = inflater->piece;
        stream->avail_out = PIECE_BYTES;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR)
            return fail_to_allocate(error);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return refuse_data("it is damaged, or no gzip data", error);
        Text unpacked = {(const char *)inflater->piece, PIECE_BYTES - stream->avail_out};
        if (unpacked.length && !inflater->sink.put(inflater->sink.context, unpacked, error))
            return false;
        inflater->is_inside_member = status != Z_STREAM_END;
        has_more = stream->avail_in || (inflater->is_inside_member && !stream->avail_out);
        if (!inflater->is_inside_member)
            inflateReset(stream);
    }
    return true;
}

bool inflater_finish(const Inflater *inflater, Error *error) {
    return !inflater->is_inside_member || refuse_data("it ends too early", error);
}
