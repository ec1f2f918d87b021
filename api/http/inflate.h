/* Unpacks a body with Content-Encoding: gzip as it arrives, in pieces of any size. */
#pragma once

#include "base/arena.h"

typedef struct {
    void *context;
    bool (*put)(void *context, Text bytes, Error *error);
} ByteSink;

typedef struct Inflater Inflater;

/* All of its memory is the arena's, so it needs no closing. */
MUST_USE Inflater *inflater_start(Arena *arena, ByteSink sink, Error *error);
MUST_USE bool inflater_add(Inflater *inflater, Text piece, Error *error);

/* Fails if the data was cut short. */
MUST_USE bool inflater_finish(const Inflater *inflater, Error *error);
