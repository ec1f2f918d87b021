/* Takes a multipart/form-data body apart as it arrives, in pieces of any size. */
#pragma once

#include "base/buffer.h"

typedef struct {
    void *context;
    /* `name` is valid UTF-8, and `filename` NULL when the part has none. Both last as long as the arena. */
    bool (*begin_part)(void *context, const char *name, const char *filename, Error *error);
    bool (*add_to_part)(void *context, Text bytes, Error *error);
} PartSink;

typedef struct Multipart Multipart;

/* `content_type` is the request's header, which names the boundary. It lives in `arena`. */
MUST_USE Multipart *multipart_start(Arena *arena, const char *content_type, PartSink sink, Error *error);
MUST_USE bool multipart_add(Multipart *multipart, Text piece, Error *error);

/* Fails unless there was a part, and the closing boundary has come. */
MUST_USE bool multipart_finish(const Multipart *multipart, Error *error);
