/* What the operator chooses. Each setting is a flag (--data-dir) and a variable (ESPALIER_DATA_DIR). */
#pragma once

#include "base/log.h"
#include "store/pg/connections.h"
#include "webhooks/webhooks.h"

#include <stdio.h>

typedef struct {
    const char **items;
    size_t count;
} StringList;

/* A string that is not set is NULL. */
typedef struct {
    const char *listen;
    const char *listen_host; /* without brackets */
    uint16_t listen_port;    /* 0 picks a free one */
    bool is_insecure;
    const char *tls_cert; /* paths of PEM files; both or neither */
    const char *tls_key;
    StringList tokens;
    StringList read_tokens;
    StringList cors_origins;
    int64_t max_connections; /* of HTTP clients */
    int64_t idle_timeout_seconds;

    const char *database_url;
    const char *data_dir;
    const char *postgres_bin;
    int64_t disk_reserve_mb; /* 0 goes by the disk's size */
    int64_t pool_size;
    Connections connections;

    const char *openlineage_url;
    const char *openlineage_api_key;
    Webhooks webhooks; /* the OpenLineage endpoint is one of them */

    int64_t workers;
    int64_t max_upload_mb;
    int64_t job_memory_mb;
    int64_t max_rows;
    int64_t job_store_mb;
    int64_t max_queued;
    double job_timeout_seconds;
    double query_timeout_seconds;
    double lease_seconds;
    double retry_seconds;
    double drain_seconds;
    double retain_days; /* 0 keeps for ever */
    double retain_dry_run_hours;

    const char *log_format;
    const char *log_level;

    Arena arena;
} Settings;

/* Flags win over `environment`; both are borrowed. Configures the log. Call settings_free, even on failure.
 */
MUST_USE bool settings_load(Settings *settings, char *const *flags, size_t flag_count,
                            char *const *environment, Error *error);
void settings_free(Settings *settings);

/* Makes `url`, which is borrowed, the daemon's database and the connection `default`. */
void settings_use_database(Settings *settings, const char *url);

void settings_print_help(FILE *out);

/* For a job or a preview. */
Limits settings_limits(const Settings *settings);

static inline uint64_t settings_upload_bytes(const Settings *settings) {
    return (uint64_t)settings->max_upload_mb << 20;
}
