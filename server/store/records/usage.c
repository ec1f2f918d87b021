#include "store/records/usage.h"

// clang-format off
#define TOTALS                                                                                        \
    "SELECT count(*) AS jobs, coalesce(sum(stored_bytes), 0) AS result_bytes,"                        \
    " (SELECT coalesce(sum(size), 0) FROM espalier.uploads) AS upload_bytes,"                         \
    " (SELECT sum(pg_total_relation_size('espalier.' || kept))"                                       \
    "  FROM unnest('{jobs,results,published,spec_versions,notices}'::text[]) AS kept) AS record_bytes" \
    " FROM espalier.jobs"

static const char FIGURES[] =
    "SELECT * FROM (" TOTALS ") AS totals,"
    " (SELECT count(*), extract(epoch FROM now() - min(created_at))::bigint FROM espalier.notices) AS waiting";

#define LIST_OF(query) "(SELECT coalesce(json_agg(item), '[]') FROM (" query " LIMIT $1) AS item)"

static const char REPORT[] =
    "SELECT row_to_json(report) FROM (SELECT pg_database_size(current_database()) AS database_bytes, totals.*,"
    LIST_OF("SELECT name, count(*) AS jobs, sum(stored_bytes) AS result_bytes FROM espalier.jobs"
            " GROUP BY name ORDER BY result_bytes DESC, name") " AS names,"
    LIST_OF("SELECT id, name, " DB_RFC3339("finished_at") " AS finished_at, stored_bytes AS result_bytes"
            " FROM espalier.jobs WHERE stored_bytes > 0 ORDER BY stored_bytes DESC, sequence") " AS largest_jobs,"
    LIST_OF("SELECT id, filename, size, (SELECT count(*) FROM espalier.job_uploads WHERE upload_id = id) AS jobs"
            " FROM espalier.uploads WHERE is_visible ORDER BY size DESC, sequence") " AS largest_uploads"
    " FROM (" TOTALS ") AS totals) AS report";
// clang-format on

bool usage_figures(Db *db, UsageFigures *out, Error *error) {
    DbResult *row = db_query(db, FIGURES, DB_NONE, error);
    if (!row)
        return false;
    uint64_t *const fields[] = {&out->jobs,         &out->result_bytes, &out->upload_bytes,
                                &out->record_bytes, &out->notices,      &out->oldest_notice_seconds};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = (uint64_t)db_get_integer(row, 0, i);
    db_free(row);
    return true;
}

json_t *usage_report(Db *db, size_t limit, Error *error) {
    DbResult *row = db_query(db, REPORT, DB_WITH(db_integer((int64_t)limit)), error);
    json_t *report = row ? db_get_json(row, 0, 0, error) : NULL;
    db_free(row);
    return report;
}
