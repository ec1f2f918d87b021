/* Files compiled into the binary by cmake/embed.cmake. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; /* its path from the embedded folder; NULL ends a list */
    Text content;     /* followed by a NUL */
} EmbeddedFile;

extern const EmbeddedFile MIGRATION_FILES[]; /* sorted by name */
extern const EmbeddedFile WEB_FILES[];
