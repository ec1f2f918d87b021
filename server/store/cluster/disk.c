/* A PostgreSQL that cannot write its log stops, and cannot start again until there is room. Then nothing can
 * be deleted either. There are two defences. The daemon stops working while less than a reserve is free. And
 * in case something else fills the disk all the same, it keeps a file of ballast, which it deletes at the
 * last moment to give PostgreSQL the room to recover and to delete. */
#include "store/cluster/disk.h"

#include "base/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BALLAST_FILE "ballast"

/* PostgreSQL adds to its log in files of 16 MB. */
enum { MB = 1 << 20, BALLAST_BYTES = 48 * MB, NEARLY_FULL_BYTES = 20 * MB };
static const double RESERVED_SHARE = 0.1, LEAST_RESERVE_MB = 48, LARGEST_RESERVE_MB = 1024;

Disk disk_describe(int folder, int64_t reserve_mb) {
    struct statvfs sizes;
    uint64_t total = fstatvfs(folder, &sizes) == 0 ? (uint64_t)sizes.f_blocks * sizes.f_frsize : 0;
    double usual_mb = fmin(fmax(RESERVED_SHARE * (double)total / MB, LEAST_RESERVE_MB), LARGEST_RESERVE_MB);
    return (Disk){folder, total, (uint64_t)(reserve_mb ? (double)reserve_mb : usual_mb) * MB};
}

/* A file system that gives no sizes is taken to have room. */
uint64_t disk_free_bytes(const Disk *disk) {
    struct statvfs sizes;
    if (fstatvfs(disk->folder, &sizes) != 0 || sizes.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)sizes.f_bavail * sizes.f_frsize;
}

bool disk_fail_full(const Disk *disk, Error *error) {
    error_set(error, ERROR_DISK_FULL, "the database's disk has less than its reserve of %" PRIu64 " MB free",
              disk->reserve_bytes / MB);
    error_hint(error, "Delete jobs or uploads that are no longer needed, or give the disk more room. Work "
                      "goes on by itself after that.");
    return false;
}

bool disk_check_room(const Disk *disk, Error *error) {
    return !disk || disk_free_bytes(disk) >= disk->reserve_bytes || disk_fail_full(disk, error);
}

void disk_tend_ballast(const Disk *disk) {
    uint64_t free_bytes = disk_free_bytes(disk);
    if (free_bytes < NEARLY_FULL_BYTES && unlinkat(disk->folder, BALLAST_FILE, 0) == 0)
        log_write(LOG_WARNING, "the disk is nearly full, so its ballast was deleted");
    /* Making it must not use up the reserve, nor be undone at once. */
    if (free_bytes < disk->reserve_bytes + NEARLY_FULL_BYTES + BALLAST_BYTES)
        return;
    int file = openat(disk->folder, BALLAST_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (posix_fallocate(file, 0, BALLAST_BYTES) != 0)
        log_write(LOG_WARNING, "could not set room aside for a full disk");
    close(file);
}
