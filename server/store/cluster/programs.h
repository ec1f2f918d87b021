/* Finding and running PostgreSQL's programs. */
#pragma once

#include "base/arena.h"

#include <sys/types.h>

/* How a child reaches its folder. Postgres needs neither the right to pass through the folders above that
 * one, nor a path that is short enough for a socket. */
#define CHILD_FOLDER "/proc/self/fd/3"

/* The path of `name` in `folder`. With no folder, it is looked for where Debian and Red Hat install it: in
 * `version` (may be NULL), else in the newest. */
const char *program_find(Arena *arena, const char *folder, const char *version, const char *name,
                         Error *error);

typedef struct {
    int folder; /* becomes CHILD_FOLDER */
    int output;
    uid_t user; /* whom root runs it as */
    gid_t group;
} Launch;

/* The child has a session of its own, and gets SIGINT when the calling thread ends. -1 on failure. */
pid_t program_start(Launch launch, const char *const *arguments);

/* True if it ran and exited with 0. */
MUST_USE bool program_run(Launch launch, const char *const *arguments);
