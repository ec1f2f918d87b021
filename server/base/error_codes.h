/* Every error that a caller can see: its constant, stable code, HTTP status and title. */
#pragma once

#define ERROR_CODES(X)                                                                                 \
    X(ERROR_MALFORMED_REQUEST, "malformed_request", 400, "Malformed request")                          \
    X(ERROR_MALFORMED_JSON, "malformed_json", 400, "Malformed JSON")                                   \
    X(ERROR_UNKNOWN_PARAMETER, "unknown_parameter", 400, "Unknown parameter")                          \
    X(ERROR_INVALID_PARAMETER, "invalid_parameter", 400, "Invalid parameter")                          \
    X(ERROR_INVALID_CURSOR, "invalid_cursor", 400, "Invalid cursor")                                   \
    X(ERROR_UNAUTHORIZED, "unauthorized", 401, "A valid token is needed")                              \
    X(ERROR_FORBIDDEN, "forbidden", 403, "Not allowed")                                                \
    X(ERROR_FOREIGN_HOST, "foreign_host", 403, "Foreign host")                                         \
    X(ERROR_FOREIGN_ORIGIN, "foreign_origin", 403, "Foreign origin")                                   \
    X(ERROR_NOT_FOUND, "not_found", 404, "Not found")                                                  \
    X(ERROR_UNKNOWN_NODE, "unknown_node", 404, "Unknown node")                                         \
    X(ERROR_METHOD_NOT_ALLOWED, "method_not_allowed", 405, "Method not allowed")                       \
    X(ERROR_SLOW_CLIENT, "slow_client", 408, "The request arrived too slowly")                         \
    X(ERROR_WRONG_STATE, "wrong_state", 409, "Wrong state")                                            \
    X(ERROR_IN_USE, "in_use", 409, "Still in use")                                                     \
    X(ERROR_CANCELLED, "cancelled", 409, "Cancelled")                                                  \
    X(ERROR_UPLOAD_TOO_LARGE, "upload_too_large", 413, "Upload too large")                             \
    X(ERROR_SPEC_TOO_LARGE, "spec_too_large", 413, "Spec too large")                                   \
    X(ERROR_TOO_MANY_PARTS, "too_many_parts", 413, "Too many parts")                                   \
    X(ERROR_UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", 415, "Unsupported media type")           \
    X(ERROR_INVALID_SPEC, "invalid_spec", 422, "Invalid spec")                                         \
    X(ERROR_UNKNOWN_OPTION, "unknown_option", 422, "Unknown option")                                   \
    X(ERROR_UNKNOWN_STEP, "unknown_step", 422, "Unknown step")                                         \
    X(ERROR_UNKNOWN_COLUMN, "unknown_column", 422, "Unknown column")                                   \
    X(ERROR_UNKNOWN_SHEET, "unknown_sheet", 422, "Unknown sheet")                                      \
    X(ERROR_UNKNOWN_UPLOAD, "unknown_upload", 422, "Unknown upload")                                   \
    X(ERROR_UNKNOWN_CONNECTION, "unknown_connection", 422, "Unknown connection")                       \
    X(ERROR_UNKNOWN_WEBHOOK, "unknown_webhook", 422, "Unknown webhook")                                \
    X(ERROR_UNKNOWN_TABLE, "unknown_table", 422, "Unknown table")                                      \
    X(ERROR_UNKNOWN_JOB, "unknown_job", 422, "Unknown job or output")                                  \
    X(ERROR_AMBIGUOUS_COLUMNS, "ambiguous_columns", 422, "Ambiguous columns")                          \
    X(ERROR_AMBIGUOUS_HIERARCHY, "ambiguous_hierarchy", 422, "The rows draw more than one hierarchy")  \
    X(ERROR_AMBIGUOUS_PERIODS, "ambiguous_periods", 422, "The periods can be read in two ways")        \
    X(ERROR_DUPLICATE_COLUMN, "duplicate_column", 422, "Repeated column name")                         \
    X(ERROR_IDEMPOTENCY_MISMATCH, "idempotency_mismatch", 422, "The idempotency key is taken")         \
    X(ERROR_INVALID_EXPRESSION, "invalid_expression", 422, "Invalid expression")                       \
    X(ERROR_TYPE_MISMATCH, "type_mismatch", 422, "Types do not fit")                                   \
    X(ERROR_INVALID_VALUE, "invalid_value", 422, "Invalid value")                                      \
    X(ERROR_OVERFLOW, "overflow", 422, "Number out of range")                                          \
    X(ERROR_DIVISION_BY_ZERO, "division_by_zero", 422, "Division by zero")                             \
    X(ERROR_MALFORMED_FILE, "malformed_file", 422, "Malformed file")                                   \
    X(ERROR_AMBIGUOUS_FILE, "ambiguous_file", 422, "The file can be read in several ways")             \
    X(ERROR_UNSUPPORTED_FILE, "unsupported_file", 422, "Unsupported kind of file")                     \
    X(ERROR_INVALID_ENCODING, "invalid_encoding", 422, "Invalid text encoding")                        \
    X(ERROR_ENCRYPTED_FILE, "encrypted_file", 422, "Encrypted file")                                   \
    X(ERROR_EMPTY_FILE, "empty_file", 422, "Empty file")                                               \
    X(ERROR_LOCKED_WORKFLOW, "locked_workflow", 422, "Locked workflow")                                \
    X(ERROR_REPEATED_KEYS, "repeated_keys", 422, "Repeated keys")                                      \
    X(ERROR_SEVERAL_MATCHES, "several_matches", 422, "Several matches differ")                         \
    X(ERROR_COLUMNS_DIFFER, "columns_differ", 422, "Columns differ")                                   \
    X(ERROR_NO_START_NODES, "no_start_nodes", 422, "No start nodes")                                   \
    X(ERROR_HIERARCHY_PROBLEMS, "hierarchy_problems", 422, "The hierarchy has problems")               \
    X(ERROR_INVALID_ADOPTER, "invalid_adopter", 422, "The node cannot adopt orphans")                  \
    X(ERROR_INVALID_WEIGHT, "invalid_weight", 422, "Missing or repeated weight")                       \
    X(ERROR_ROUTES_OVER_LOOP, "routes_over_loop", 422, "Routes cannot be counted over a loop")         \
    X(ERROR_LISTINGS_DIFFER, "listings_differ", 422, "Two listings of one node differ")                \
    X(ERROR_UNMATCHED_FACTS, "unmatched_facts", 422, "Facts belong to no node")                        \
    X(ERROR_COUNTED_TWICE, "counted_twice", 422, "A sum would count values twice")                     \
    X(ERROR_CHECK_FAILED, "check_failed", 422, "A rule is broken")                                     \
    X(ERROR_PERMISSION_DENIED, "permission_denied", 422, "The database refused access")                \
    X(ERROR_SOURCE_FAILED, "source_failed", 422, "The source could not be read")                       \
    X(ERROR_UNSUPPORTED_ON_ENGINE, "unsupported_on_engine", 422, "It does not compile to SQL")         \
    X(ERROR_ENGINE_FAILED, "engine_failed", 422, "The engine refused a statement")                     \
    X(ERROR_TARGET_EXISTS, "target_exists", 422, "The target exists")                                  \
    X(ERROR_TARGET_MISMATCH, "target_mismatch", 422, "The rows do not fit the target")                 \
    X(ERROR_TARGET_FAILED, "target_failed", 422, "The target could not be written")                    \
    X(ERROR_CONSTRAINT_VIOLATED, "constraint_violated", 422, "A constraint of the target is violated") \
    X(ERROR_TOO_FEW_ROWS, "too_few_rows", 422, "Too few rows")                                         \
    X(ERROR_SUPERSEDED, "superseded", 422, "A later job has written the target")                       \
    X(ERROR_ROW_LIMIT, "row_limit", 422, "Too many rows")                                              \
    X(ERROR_MEMORY_LIMIT, "memory_limit", 422, "Out of memory")                                        \
    X(ERROR_STORAGE_LIMIT, "storage_limit", 422, "Too many bytes to store")                            \
    X(ERROR_TIME_LIMIT, "time_limit", 422, "Out of time")                                              \
    X(ERROR_QUERY_TIMEOUT, "query_timeout", 422, "The look-up took too long")                          \
    X(ERROR_STEP_LIMIT, "step_limit", 422, "Too many steps or outputs")                                \
    X(ERROR_COLUMN_LIMIT, "column_limit", 422, "Too many columns")                                     \
    X(ERROR_CELL_LIMIT, "cell_limit", 422, "Value too long")                                           \
    X(ERROR_ID_LIMIT, "id_limit", 422, "Node id too long")                                             \
    X(ERROR_ROW_TOO_WIDE, "row_too_wide", 422, "Row too wide to store")                                \
    X(ERROR_EXPRESSION_LIMIT, "expression_limit", 422, "Expression too deep")                          \
    X(ERROR_REGEX_LIMIT, "regex_limit", 422, "Pattern needs too much work")                            \
    X(ERROR_UNPACK_LIMIT, "unpack_limit", 422, "The file unpacks to too much")                         \
    X(ERROR_SHEET_LIMIT, "sheet_limit", 422, "The rows do not fit a sheet")                            \
    X(ERROR_WORKFLOW_LIMIT, "workflow_limit", 422, "Workflow too large")                               \
    X(ERROR_QUEUE_FULL, "queue_full", 429, "The queue is full")                                        \
    X(ERROR_INTERNAL, "internal", 500, "Internal error")                                               \
    X(ERROR_WORKER_LOST, "worker_lost", 500, "The job's worker was lost")                              \
    X(ERROR_DATABASE_UNAVAILABLE, "database_unavailable", 503, "The database is away")                 \
    X(ERROR_DISK_FULL, "disk_full", 503, "The database's disk is full")                                \
    X(ERROR_BUSY, "busy", 503, "Too busy")                                                             \
    X(ERROR_SHUTTING_DOWN, "shutting_down", 503, "Shutting down")
