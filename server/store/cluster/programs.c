#include "store/cluster/programs.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_FOLDER_DESCRIPTOR = 3, FIRST_SPARE_DESCRIPTOR = 10, COULD_NOT_EXECUTE = 127 };

/* Leaves `*path` NULL when it is in neither Debian's nor Red Hat's place. */
static void find_installed(Arena *arena, const char *version, const char *name, const char **path,
                           Error *error) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "/usr/{lib/postgresql/,pgsql-}%s/bin/%s", version, name);
    glob_t found = {0};
    const char *newest = NULL;
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    }
    *path = newest ? arena_string(arena, text_of(newest), error) : NULL;
    globfree(&found);
}

static bool is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* An absolute path, since a child starts in another folder. */
static const char *find_in(Arena *arena, Text folder, const char *name, Error *error) {
    const char *path = arena_format(arena, error, "%.*s/%s", (int)folder.length, folder.bytes, name);
    char *real = path && is_program(path) ? realpath(path, NULL) : NULL;
    if (real && *path != '/')
        path = arena_string(arena, text_of(real), error);
    bool is_found = real != NULL;
    free(real);
    return is_found ? path : NULL;
}

const char *program_find(Arena *arena, const char *folder, const char *version, const char *name,
                         Error *error) {
    const char *path = NULL;
    if (folder) {
        path = find_in(arena, text_of(folder), name, error);
    } else {
        if (version)
            find_installed(arena, version, name, &path, error);
        if (!path)
            find_installed(arena, "*", name, &path, error);
        Text search = text_of(getenv("PATH"));
        for (Text entry; !path && text_next_piece(&search, TEXT(":"), &entry);)
            path = find_in(arena, entry, name, error);
    }
    if (!path) {
        error_set(error, ERROR_NOT_FOUND, "could not find PostgreSQL's program \"%s\"", name);
        error_hint(error, "Install PostgreSQL, name its folder with --postgres-bin, or give --database-url.");
    }
    return path;
}

/* Runs between fork and exec, where other threads may hold any lock. */
static bool prepare_child(Launch launch, pid_t parent) {
    sigset_t none;
    sigemptyset(&none);
    int folder = fcntl(launch.folder, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
    bool ok = sigprocmask(SIG_SETMASK, &none, NULL) == 0 && signal(SIGINT, SIG_DFL) != SIG_ERR &&
              setsid() >= 0 && chdir("/") == 0 && dup2(launch.output, STDOUT_FILENO) >= 0 &&
              dup2(launch.output, STDERR_FILENO) >= 0 && dup2(folder, CHILD_FOLDER_DESCRIPTOR) >= 0;
    closefrom(CHILD_FOLDER_DESCRIPTOR + 1);
    if (ok && geteuid() == 0)
        ok = setgroups(1, &launch.group) == 0 && setgid(launch.group) == 0 && setuid(launch.user) == 0;
    /* A change of user clears this, so it comes last. */
    return ok && prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent;
}

pid_t program_start(Launch launch, const char *const *arguments) {
    pid_t parent = getpid();
    pid_t child = fork();
    if (child != 0)
        return child;
    if (prepare_child(launch, parent))
        execv(arguments[0], (char *const *)arguments);
    _exit(COULD_NOT_EXECUTE);
}

bool program_run(Launch launch, const char *const *arguments) {
    pid_t child = program_start(launch, arguments);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
