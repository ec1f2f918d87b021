/* The room on the file system that holds the private PostgreSQL. */
#pragma once

#include "base/error.h"

typedef struct {
    int folder; /* DATA_DIR */
    uint64_t total_bytes;
    uint64_t reserve_bytes; /* with less than this free, no work is taken */
} Disk;

/* A `reserve_mb` of 0 chooses one by the file system's size. */
Disk disk_describe(int folder, int64_t reserve_mb);

/* These two are safe on any thread. The second takes NULL, and fails with `disk_full`. */
uint64_t disk_free_bytes(const Disk *disk);
MUST_USE bool disk_check_room(const Disk *disk, Error *error);

/* That failure. Always false. */
bool disk_fail_full(const Disk *disk, Error *error);

/* Gives the ballast up when the disk is nearly full, and makes it again once there is room. */
void disk_tend_ballast(const Disk *disk);
