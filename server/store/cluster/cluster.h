/* The private PostgreSQL that a daemon runs when it is given no database. Call these from the main thread.
 *
 *   DATA_DIR/lock           held by the daemon
 *   DATA_DIR/ballast        see disk.c
 *   DATA_DIR/postgres.log
 *   DATA_DIR/postgres/      mode 0700, which is all that guards the socket in it
 *   DATA_DIR/postgres/data/ */
#pragma once

#include "base/buffer.h"
#include "store/cluster/disk.h"

typedef struct Cluster Cluster;

typedef struct {
    const char *data_dir;
    const char *programs; /* the folder of PostgreSQL's programs; NULL looks for it */
    size_t connections;   /* that the daemon needs */
    int64_t disk_reserve_mb;
} ClusterOptions;

/* Creates the cluster if there is none, and returns once it takes connections. */
MUST_USE Cluster *cluster_start(ClusterOptions options, Error *error);

/* For this process alone. */
const char *cluster_url(const Cluster *cluster);

const Disk *cluster_disk(const Cluster *cluster);

/* Looks after the ballast, and starts the server again if it has exited. Call it often. */
void cluster_tend(Cluster *cluster);

void cluster_stop(Cluster *cluster); /* takes NULL */

/* A connection string for a running daemon's cluster, valid in this process and in what it executes. */
MUST_USE bool cluster_locate(const char *data_dir, Buffer *url, Error *error);
