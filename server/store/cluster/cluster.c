/* The daemon locks its data folder, creates a cluster there if there is none, and runs PostgreSQL as its
 * child. If the daemon is killed, the kernel tells that child to shut down, which can take a while. All of
 * PostgreSQL's processes inherit a second lock, on the folder `postgres`, so the next daemon waits for that
 * lock to know that the last of them has gone. */
#include "store/cluster/cluster.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/machine.h"
#include "store/cluster/programs.h"
#include "store/pg/db.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define URL_FORMAT "host=/proc/self/fd/%d port=5432 user=postgres dbname=postgres"

enum { SPARE_CONNECTIONS = 100, TAKEOVER_SECONDS = 120, MAX_ARGUMENTS = 48, VERSION_SIZE = 16 };
static const double POLL_SECONDS = 0.02, RESTART_SECONDS = 1;

static const char *const FIXED_ARGUMENTS[] = {
    ("-D" CHILD_FOLDER "/data"),
    "--listen_addresses=",
    "--port=5432",
    ("--unix_socket_directories=" CHILD_FOLDER),
};

/* For bulk loads. Nothing here gives up durability. */
static const char *const TUNING[] = {
    "--wal_buffers=32MB",
    "--wal_init_zero=off",
    "--wal_writer_delay=20ms", /* so that the writer, not the COPY, waits for the disk */
    "--checkpoint_timeout=15min",
    "--work_mem=16MB",
    "--random_page_cost=1.1",
    "--max_locks_per_transaction=256",
    "--log_checkpoints=off",
    "--log_error_verbosity=terse",
    "--log_min_error_statement=panic",
};

struct Cluster {
    ClusterOptions options;
    Arena arena;
    int root;
    int lock;
    Disk disk;
    Launch launch;
    const char *arguments[MAX_ARGUMENTS];
    pid_t server; /* 0 while it is not running */
    double next_restart;
    char url[96];
};

static bool fail_on_file(const Cluster *cluster, const char *action, const char *name, Error *error) {
    return FAIL(error, ERROR_INTERNAL, "could not %s \"%s/%s\": %s", action, cluster->options.data_dir, name,
                strerror(errno));
}

static bool fail_in_postgres(const Cluster *cluster, const char *action, Error *error) {
    error_set(error, ERROR_DATABASE_UNAVAILABLE, "could not %s the private PostgreSQL", action);
    error_hint(error, "The end of \"%s/postgres.log\" says why.", cluster->options.data_dir);
    return false;
}

/* ---- The folders ---- */

static bool open_root(Cluster *cluster, Error *error) {
    char *path = arena_format(&cluster->arena, error, "%s/", cluster->options.data_dir);
    if (!path)
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return fail_on_file(cluster, "create", "", error);
        *slash = '/';
    }
    cluster->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return cluster->root >= 0 || fail_on_file(cluster, "open", "", error);
}

static bool open_file(Cluster *cluster, const char *name, int flags, int *out, Error *error) {
    *out = openat(cluster->root, name, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
    return *out >= 0 || fail_on_file(cluster, "open", name, error);
}

static bool lock_root(Cluster *cluster, Error *error) {
    if (!open_file(cluster, "lock", O_RDWR | O_CREAT, &cluster->lock, error))
        return false;
    if (flock(cluster->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    error_set(error, ERROR_IN_USE, "another daemon is using \"%s\"", cluster->options.data_dir);
    error_hint(error, "Give this one its own --data-dir. Daemons share a database through --database-url.");
    return false;
}

/* Postgres refuses to run as root. */
static bool choose_user(Cluster *cluster, Error *error) {
    struct stat folder;
    if (fstat(cluster->launch.folder, &folder) != 0)
        return fail_on_file(cluster, "examine", "postgres", error);
    cluster->launch.user = folder.st_uid;
    cluster->launch.group = folder.st_gid;
    if (geteuid() != 0 || folder.st_uid != 0)
        return true;
    const struct passwd *user = getpwnam("postgres");
    if (!user && !(user = getpwnam("nobody")))
        return FAIL(error, ERROR_NOT_FOUND,
                    "there is no user \"postgres\" or \"nobody\" to run PostgreSQL as");
    cluster->launch.user = user->pw_uid;
    cluster->launch.group = user->pw_gid;
    return fchown(cluster->launch.folder, user->pw_uid, user->pw_gid) == 0 ||
           fail_on_file(cluster, "change the owner of", "postgres", error);
}

static bool open_folder(Cluster *cluster, Error *error) {
    if (mkdirat(cluster->root, "postgres", 0700) != 0 && errno != EEXIST)
        return fail_on_file(cluster, "create", "postgres", error);
    if (!open_file(cluster, "postgres", O_RDONLY | O_DIRECTORY, &cluster->launch.folder, error))
        return false;
    if (fchmod(cluster->launch.folder, 0700) != 0)
        return fail_on_file(cluster, "protect", "postgres", error);
    return choose_user(cluster, error) &&
           open_file(cluster, "postgres.log", O_WRONLY | O_CREAT | O_APPEND, &cluster->launch.output, error);
}

static bool await_predecessor(Cluster *cluster, Error *error) {
    double deadline = clock_seconds() + TAKEOVER_SECONDS;
    for (bool is_first = true; flock(cluster->launch.folder, LOCK_EX | LOCK_NB) != 0; is_first = false) {
        if (is_first)
            log_write(LOG_INFO, "waiting for the PostgreSQL of an earlier daemon to shut down");
        if (clock_seconds() > deadline)
            return fail_in_postgres(cluster, "take over", error);
        clock_sleep(POLL_SECONDS);
    }
    return true;
}

static bool take_folders(Cluster *cluster, Error *error) {
    if (!open_root(cluster, error) || !lock_root(cluster, error))
        return false;
    cluster->disk = disk_describe(cluster->root, cluster->options.disk_reserve_mb);
    disk_tend_ballast(&cluster->disk);
    return open_folder(cluster, error) && await_predecessor(cluster, error);
}

/* ---- The programs ---- */

/* The first run of digits in a small file; "" when it has none. Closes the file. */
static void read_version(int file, char version[VERSION_SIZE]) {
    char text[128] = "";
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    const char *start = text + (length > 0 ? strcspn(text, "0123456789") : 0);
    snprintf(version, VERSION_SIZE, "%.*s", (int)strspn(start, "0123456789"), start);
    if (file >= 0)
        close(file);
}

static bool check_version(Cluster *cluster, const char *postgres, const char *wanted, Error *error) {
    Launch launch = cluster->launch;
    launch.output = memfd_create("version", MFD_CLOEXEC);
    bool has_run = program_run(launch, (const char *[]){postgres, "--version", NULL});
    char found[VERSION_SIZE];
    read_version(launch.output, found);
    if (!has_run)
        return FAIL(error, ERROR_INTERNAL, "could not run \"%s\" as user %u", postgres,
                    (unsigned)launch.user);
    if (strcmp(found, wanted) == 0)
        return true;
    error_set(error, ERROR_WRONG_STATE, "the data in \"%s\" is from PostgreSQL %s, but \"%s\" is version %s",
              cluster->options.data_dir, wanted, postgres, found);
    error_hint(error,
               "Install PostgreSQL %s, or name its folder with --postgres-bin. To move to another "
               "version, dump with the old one and restore into a new data folder.",
               wanted);
    return false;
}

/* Under another name until it is complete, so that a start which was cut short is simply made again. */
static bool initialize(Cluster *cluster, const char *postgres, Error *error) {
    log_write(LOG_INFO, "creating a private PostgreSQL in %s", cluster->options.data_dir);
    const char *initdb = arena_format(&cluster->arena, error, "%.*s/initdb",
                                      (int)(strrchr(postgres, '/') - postgres), postgres);
    const char *draft = CHILD_FOLDER "/draft";
    const char *const clear[] = {"/bin/rm", "-rf", draft, NULL};
    const char *const create[] = {
        initdb,       "--pgdata",           draft, "--username=postgres", "--auth=trust", "--encoding=UTF8",
        "--locale=C", "--lc-ctype=C.UTF-8", NULL};
    if (!initdb || !program_run(cluster->launch, clear) || !program_run(cluster->launch, create))
        return fail_in_postgres(cluster, "create", error);
    int folder = cluster->launch.folder;
    return (renameat(folder, "draft", folder, "data") == 0 && fsync(folder) == 0) ||
           fail_on_file(cluster, "create", "postgres/data", error);
}

/* An argument would override what the operator has set with ALTER SYSTEM, which writes "name = value". */
static bool is_set_by_operator(const Cluster *cluster, const char *argument) {
    int descriptor = openat(cluster->launch.folder, "data/postgresql.auto.conf", O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    if (!file)
        return false;
    const char *name = argument + strlen("--");
    size_t length = strcspn(name, "=");
    bool is_set = false;
    for (char line[256]; !is_set && fgets(line, sizeof line, file);)
        is_set = strcspn(line, " =") == length && strncmp(line, name, length) == 0;
    fclose(file);
    return is_set;
}

static bool list_arguments(Cluster *cluster, const char *postgres, Error *error) {
    double memory_mb = (double)(machine_memory_bytes() >> 20);
    double disk_mb = cluster->disk.total_bytes ? (double)(cluster->disk.total_bytes >> 20) : INFINITY;
    const struct {
        const char *format;
        double value;
    } sized[] = {
        {"--shared_buffers=%.0fMB", fmin(fmax(memory_mb / 16, 64), 2048)},
        {"--maintenance_work_mem=%.0fMB", fmin(fmax(memory_mb / 32, 64), 1024)},
        {"--max_wal_size=%.0fMB", fmin(fmax(disk_mb / 8, 32), 8192)},
        {"--max_connections=%.0f", (double)cluster->options.connections + SPARE_CONNECTIONS},
    };
    static_assert(1 + COUNT_OF(FIXED_ARGUMENTS) + COUNT_OF(TUNING) + COUNT_OF(sized) < MAX_ARGUMENTS,
                  "a NULL ends them");
    const char **next = cluster->arguments;
    *next++ = postgres;
    for (size_t i = 0; i < COUNT_OF(FIXED_ARGUMENTS); i++)
        *next++ = FIXED_ARGUMENTS[i];
    for (size_t i = 0; i < COUNT_OF(TUNING); i++) {
        if (!is_set_by_operator(cluster, TUNING[i]))
            *next++ = TUNING[i];
    }
    for (size_t i = 0; i < COUNT_OF(sized); i++) {
        if (is_set_by_operator(cluster, sized[i].format))
            continue;
        if (!(*next++ = arena_format(&cluster->arena, error, sized[i].format, sized[i].value)))
            return false;
    }
    return true;
}

static bool prepare_data(Cluster *cluster, Error *error) {
    char version[VERSION_SIZE];
    read_version(openat(cluster->launch.folder, "data/PG_VERSION", O_RDONLY | O_CLOEXEC), version);
    const char *postgres = program_find(&cluster->arena, cluster->options.programs, *version ? version : NULL,
                                        "postgres", error);
    if (!postgres)
        return false;
    bool has_data =
        *version ? check_version(cluster, postgres, version, error) : initialize(cluster, postgres, error);
    return has_data && list_arguments(cluster, postgres, error);
}

/* ---- The server ---- */

static bool is_running(Cluster *cluster) {
    if (cluster->server < 0 || (cluster->server > 0 && waitpid(cluster->server, NULL, WNOHANG) != 0))
        cluster->server = 0;
    return cluster->server != 0;
}

static bool start_server(Cluster *cluster, Error *error) {
    snprintf(cluster->url, sizeof cluster->url, URL_FORMAT, cluster->launch.folder);
    cluster->server = program_start(cluster->launch, cluster->arguments);
    while (is_running(cluster)) {
        if (db_server_is_ready(cluster->url))
            return true;
        clock_sleep(POLL_SECONDS);
    }
    return fail_in_postgres(cluster, "start", error);
}

Cluster *cluster_start(ClusterOptions options, Error *error) {
    Cluster *cluster = calloc(1, sizeof *cluster);
    if (!cluster) {
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate the cluster");
        return NULL;
    }
    *cluster = (Cluster){.options = options, .root = -1, .lock = -1, .launch = {.folder = -1, .output = -1}};
    if (take_folders(cluster, error) && prepare_data(cluster, error) && start_server(cluster, error))
        return cluster;
    cluster_stop(cluster);
    return NULL;
}

const char *cluster_url(const Cluster *cluster) {
    return cluster->url;
}

const Disk *cluster_disk(const Cluster *cluster) {
    return &cluster->disk;
}

void cluster_tend(Cluster *cluster) {
    disk_tend_ballast(&cluster->disk);
    if (is_running(cluster) || clock_seconds() < cluster->next_restart)
        return;
    cluster->next_restart = clock_seconds() + RESTART_SECONDS;
    log_write(LOG_ERROR, "the private PostgreSQL has exited, and is being started again; see %s/postgres.log",
              cluster->options.data_dir);
    cluster->server = program_start(cluster->launch, cluster->arguments);
}

void cluster_stop(Cluster *cluster) {
    if (!cluster)
        return;
    if (is_running(cluster) && kill(cluster->server, SIGINT) == 0)
        waitpid(cluster->server, NULL, 0);
    const int descriptors[] = {cluster->launch.output, cluster->launch.folder, cluster->lock, cluster->root};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
    arena_free(&cluster->arena);
    free(cluster);
}

bool cluster_locate(const char *data_dir, Buffer *url, Error *error) {
    const char *path = arena_format(url->arena, error, "%s/postgres", data_dir);
    if (!path)
        return false;
    int folder = open(path, O_RDONLY | O_DIRECTORY);
    if (folder < 0 && errno != ENOENT)
        return FAIL(error, ERROR_PERMISSION_DENIED, "could not open \"%s\": %s", path, strerror(errno));
    buffer_format(url, URL_FORMAT, folder);
    if (folder >= 0 && db_server_is_ready(buffer_string(url)))
        return true;
    error_set(error, ERROR_DATABASE_UNAVAILABLE, "no daemon is running in \"%s\"", data_dir);
    error_hint(error,
               "Start \"espalier serve\" first, or give the same --data-dir or --database-url as it has.");
    return false;
}
