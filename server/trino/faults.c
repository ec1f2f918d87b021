#include "trino/faults.h"

#include "base/json.h"

static const struct {
    const char *name;
    ErrorCode code;
    const char *hint;
} FAULTS[] = {
    {"TABLE_NOT_FOUND", ERROR_UNKNOWN_TABLE, "Name it as table, schema.table or catalog.schema.table."},
    {"SCHEMA_NOT_FOUND", ERROR_UNKNOWN_TABLE},
    {"CATALOG_NOT_FOUND", ERROR_UNKNOWN_TABLE},
    {"PERMISSION_DENIED", ERROR_PERMISSION_DENIED, "Grant it to the connection's user."},
    {"DIVISION_BY_ZERO", ERROR_DIVISION_BY_ZERO},
    {"NUMERIC_VALUE_OUT_OF_RANGE", ERROR_OVERFLOW,
     "On the engine, all of a column's decimals share 38 digits, and a sum of integers stays an integer. "
     "Round an operand, or cast it to a decimal or a float."},
    {"INVALID_CAST_ARGUMENT", ERROR_INVALID_VALUE},
    {"INVALID_FUNCTION_ARGUMENT", ERROR_INVALID_VALUE},
    {"EXCEEDED_GLOBAL_MEMORY_LIMIT", ERROR_MEMORY_LIMIT, "That is the engine's limit, not the daemon's."},
    {"EXCEEDED_LOCAL_MEMORY_LIMIT", ERROR_MEMORY_LIMIT, "That is the engine's limit, not the daemon's."},
    {"EXCEEDED_TIME_LIMIT", ERROR_TIME_LIMIT},
    {"EXCEEDED_CPU_LIMIT", ERROR_TIME_LIMIT},
    {"QUERY_TEXT_TOO_LARGE", ERROR_UNSUPPORTED_ON_ENGINE, "Divide the work between two jobs."},
    {"QUERY_HAS_TOO_MANY_STAGES", ERROR_UNSUPPORTED_ON_ENGINE, "Divide the work between two jobs."},
    {"COMPILER_ERROR", ERROR_UNSUPPORTED_ON_ENGINE, "Divide long expressions between two steps."},
    {"QUERY_QUEUE_FULL", ERROR_DATABASE_UNAVAILABLE},
    {"CLUSTER_OUT_OF_MEMORY", ERROR_DATABASE_UNAVAILABLE},
    {"GENERIC_INSUFFICIENT_RESOURCES", ERROR_DATABASE_UNAVAILABLE},
    {"ABANDONED_QUERY", ERROR_DATABASE_UNAVAILABLE},
};

static bool take_own_fault(Text message, Error *error) {
    Text name = {0}, hint = {0};
    if (!text_next_piece(&message, TEXT(" | "), &name) || !text_next_piece(&message, TEXT(" | "), &hint))
        return false;
    for (ErrorCode code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++) {
        if (text_is(name, error_name(code))) {
            error_set(error, code, "%.*s", (int)text_clip(message, sizeof error->detail / 2).length,
                      message.bytes ? message.bytes : "");
            error_hint(error, "%.*s", (int)hint.length, hint.bytes);
            return true;
        }
    }
    return false;
}

void trino_explain_fault(const json_t *fault, const char *connection, Error *error) {
    Text message = json_to_text(json_object_get(fault, "message"));
    Text name = json_to_text(json_object_get(fault, "errorName"));
    Text type = json_to_text(json_object_get(fault, "errorType"));
    if (text_is(name, "GENERIC_USER_ERROR") && take_own_fault(message, error))
        return;
    /* The place that a message starts with is in our statement, which its reader has not seen. */
    size_t place_end = text_starts_with(message, TEXT("line ")) ? text_find(message, TEXT(": ")) : SIZE_MAX;
    if (place_end != SIZE_MAX)
        message = text_slice(message, place_end + strlen(": "), message.length);
    if (text_starts_with(message, TEXT("Cannot cast DECIMAL")) ||
        text_starts_with(message, TEXT("Cannot cast BIGINT")))
        name = TEXT("NUMERIC_VALUE_OUT_OF_RANGE");
    /* A lost worker is an internal error, and a failure of storage an external one. Both may pass. */
    bool may_pass = text_is(type, "INTERNAL_ERROR") || text_is(type, "EXTERNAL");
    ErrorCode code = may_pass ? ERROR_DATABASE_UNAVAILABLE : ERROR_ENGINE_FAILED;
    const char *hint = NULL;
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        if (text_is(name, FAULTS[i].name)) {
            code = FAULTS[i].code;
            hint = FAULTS[i].hint;
        }
    }
    error_set(error, code, "connection \"%s\" says: %.*s", connection,
              (int)text_clip(message, sizeof error->detail / 2).length, message.bytes ? message.bytes : "");
    if (hint)
        error_hint(error, "%s", hint);
}
