/* The daemon's life. The main thread starts each part, waits for a signal, and stops them in reverse. */
#include "serve.h"

#include "api/handlers/routes.h"
#include "api/http/server.h"
#include "base/clock.h"
#include "store/cluster/cluster.h"

#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DATABASE_WAIT_SECONDS = 10, MAPPED_BLOCK_BYTES = 4 * 1024 * 1024 };
static const double LEAST_REPLY_SECONDS = 1;
static const struct timespec TENDING_INTERVAL = {.tv_nsec = 25000000};

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

/* Safe at any moment, since all that matters is in Postgres. */
static void exit_at_once(int signal_number) {
    _exit(128 + signal_number);
}

static void prepare_process(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, exit_at_once);
    signal(SIGINT, exit_at_once);
    /* Left alone, these two grow until each thread's heap keeps 64 MB that it has freed. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * MAPPED_BLOCK_BYTES);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* A database that is started together with the daemon needs a moment. */
static void await_database(const char *url) {
    double deadline = clock_seconds() + DATABASE_WAIT_SECONDS;
    for (bool is_first = true; !db_server_is_ready(url) && clock_seconds() < deadline; is_first = false) {
        if (is_first)
            log_write(LOG_INFO, "waiting for the database");
        clock_sleep(0.1);
    }
}

static void announce(const Settings *settings, const Server *server) {
    bool is_ipv6 = strchr(settings->listen_host, ':');
    log_write(LOG_INFO,
              "espalier " ESPALIER_VERSION " is listening on %s://%s%s%s:%u with %d workers of %d MB",
              settings->tls_cert ? "https" : "http", is_ipv6 ? "[" : "", settings->listen_host,
              is_ipv6 ? "]" : "", server_port(server), (int)settings->workers, (int)settings->job_memory_mb);
}

static void await_signal(Service *service, Cluster *cluster) {
    sigset_t signals = stop_signals();
    while (sigtimedwait(&signals, NULL, cluster ? &TENDING_INTERVAL : NULL) < 0) {
        if (!cluster)
            continue;
        cluster_tend(cluster);
        service_guard_disk(service);
    }
    log_write(LOG_INFO, "draining; a second signal exits at once");
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static void drain(Service *service, Server *server) {
    double deadline = clock_seconds() + service_settings(service)->drain_seconds;
    server_drain(server);
    service_drain(service);
    deadline = fmax(deadline, clock_seconds() + LEAST_REPLY_SECONDS);
    while (server_active_requests(server) && clock_seconds() < deadline)
        clock_sleep(0.01);
    server_stop(server);
}

static bool run_service(const Settings *settings, Cluster *cluster, Error *error) {
    Service *service = service_start(settings, cluster ? cluster_disk(cluster) : NULL, error);
    if (!service)
        return false;
    /* Threads inherit this, so the signals reach only the main one. */
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    /* A daemon that cannot listen must not have claimed a job. */
    Server *server = server_start(service, API_ROUTES, error);
    bool ok = server && service_begin_work(service, error);
    if (ok) {
        announce(settings, server);
        await_signal(service, cluster);
    }
    if (server)
        drain(service, server);
    service_stop(service);
    return ok;
}

bool serve(Settings *settings, Error *error) {
    prepare_process();
    Cluster *cluster = NULL;
    if (settings->database_url) {
        await_database(settings->database_url);
    } else {
        ClusterOptions options = {settings->data_dir, settings->postgres_bin,
                                  service_connection_count(settings), settings->disk_reserve_mb};
        if (!(cluster = cluster_start(options, error)))
            return false;
        settings_use_database(settings, cluster_url(cluster));
    }
    bool ok = run_service(settings, cluster, error);
    cluster_stop(cluster);
    if (ok)
        log_write(LOG_INFO, "stopped");
    return ok;
}
