/* What takes the room in the database. A job's size is measured once, as it ends. */
#pragma once

#include "store/pg/db.h"

typedef struct {
    uint64_t jobs;
    uint64_t result_bytes;
    uint64_t upload_bytes;
    uint64_t record_bytes; /* the tables of jobs, specs and notices */
    uint64_t notices;
    uint64_t oldest_notice_seconds;
} UsageFigures;

MUST_USE bool usage_figures(Db *db, UsageFigures *out, Error *error);

/* The totals, and the `limit` largest names, jobs and uploads. */
json_t *usage_report(Db *db, size_t limit, Error *error);
