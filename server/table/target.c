#include "table/target.h"
#include <inttypes.h>

const char *const TARGET_MODE_NAMES[] = {"create", "replace", "append", "upsert", "sync", "history", NULL};

bool target_check_row_count(const Target *target, uint64_t rows, Error *error) {
    if (rows >= target->min_rows)
        return true;
    error_set(error, ERROR_TOO_FEW_ROWS, "the output has %" PRIu64 " rows, and it needs at least %" PRIu64,
              rows, target->min_rows);
    error_hint(error, "Check that the source is complete, or lower the target's \"min_rows\".");
    return false;
}

bool target_blame(const Target *target, const char *output, const char *table, Error *error) {
    if (error->code == ERROR_CANCELLED || error->pointer[0])
        return false;
    error_prefix(error, "cannot publish to \"%s\" on connection \"%s\": ", table ? table : target->table,
                 target->connection);
    char outputs[128];
    pointer_extend(outputs, sizeof outputs, "/outputs", output);
    error_point(error, "%s/target", outputs);
    return false;
}

bool target_refuse_superseded(const char *later_job, const char *mode, Error *error) {
    error_set(error, ERROR_SUPERSEDED,
              "job %s, which was submitted later, has already written it in the mode \"%s\"", later_job,
              mode);
    error_hint(error, "The target holds the newer rows. Submit this job again if its rows should win.");
    return false;
}

bool target_refuse_shared(const char *other_output, Error *error) {
    error_set(error, ERROR_INVALID_SPEC, "output \"%s\" goes there too", other_output);
    error_hint(error, "Stack the two with a union step, and publish that.");
    return false;
}

json_t *target_report(const Target *target, const char *table, uint64_t rows) {
    const char *as = target->is_live ? "live" : target->as_view ? "view" : "table";
    return json_pack("{s:s, s:s, s:s, s:s, s:o}", "connection", target->connection, "table", table, "as", as,
                     "mode", TARGET_MODE_NAMES[target->mode], "rows",
                     target->is_live ? json_null() : json_integer((json_int_t)rows));
}
