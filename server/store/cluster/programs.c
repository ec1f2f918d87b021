#include "store/cluster/programs.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_FOLDER_DESCRIPTOR = 3, FIRST_SPARE_DESCRIPTOR = 10, COULD_NOT_EXECUTE = 127 };

static const char *find_installed(Arena *arena, const char *version, const char *name, Error *error) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "/usr/{lib/postgresql/,pgsql-}*/bin/%s", name);
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    const char *best = NULL;
    bool is_wanted = false;
    for (size_t i = 0; i < found.gl_pathc && !is_wanted; i++) {
        const char *path = found.gl_pathv[i], *number = path + strcspn(path, "0123456789");
        is_wanted = version && text_is((Text){number, strcspn(number, "/")}, version);
        if (is_wanted || !best || strverscmp(path, best) > 0)
            best = path;
    }
    best = best ? arena_string(arena, text_of(best), error) : NULL;
    globfree(&found);
    return best;
}

/* An absolute path, since a child starts in another folder. */
static const char *find_in(Arena *arena, const char *folder, const char *name, Error *error) {
    char absolute[PATH_MAX];
    return realpath(folder, absolute) ? arena_format(arena, error, "%s/%s", absolute, name) : NULL;
}

const char *program_find(Arena *arena, const char *folder, const char *version, const char *name,
                         Error *error) {
    const char *path =
        folder ? find_in(arena, folder, name, error) : find_installed(arena, version, name, error);
    struct stat file;
    if (path && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        return path;
    error_set(error, ERROR_NOT_FOUND, "could not find PostgreSQL's program \"%s\"", name);
    error_hint(error, "Install PostgreSQL, name its folder with --postgres-bin, or give --database-url.");
    return NULL;
}

/* Runs between fork and exec, where other threads may hold any lock. */
static bool prepare_child(Launch launch, pid_t parent) {
    sigset_t none;
    sigemptyset(&none);
    /* The daemon blocks its stop signals, and a Ctrl-C at its terminal is not meant for the child. */
    if (sigprocmask(SIG_SETMASK, &none, NULL) != 0 || signal(SIGINT, SIG_DFL) == SIG_ERR || setsid() < 0)
        return false;
    /* The copy keeps the folder clear of the descriptors that are about to be replaced. */
    int folder = fcntl(launch.folder, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
    if (dup2(launch.output, STDOUT_FILENO) < 0 || dup2(launch.output, STDERR_FILENO) < 0 ||
        dup2(folder, CHILD_FOLDER_DESCRIPTOR) < 0 || chdir("/") != 0)
        return false;
    closefrom(CHILD_FOLDER_DESCRIPTOR + 1);
    if (geteuid() == 0 &&
        (setgroups(1, &launch.group) != 0 || setgid(launch.group) != 0 || setuid(launch.user) != 0))
        return false;
    /* A change of user clears this, so it comes last. */
    return prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent;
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
