/* A request's address: its path's parameters, its query, and the cursors of paged lists. */
#pragma once

#include "api/http/request.h"

enum { DEFAULT_PAGE_ROWS = 1000, MAX_PAGE_ROWS = 100000 };

/* Fills the request's `path` and `query`. */
MUST_USE bool query_decode(Request *request, const Text parameters[MAX_PATH_PARAMETERS], Error *error);

/* A copy without its percent escapes. Refuses what is not UTF-8. */
MUST_USE bool percent_decode(Arena *arena, Text escaped, Text *out, Error *error);

/* Refuses a query parameter that is not in `names` (which ends with NULL), and one that is repeated. A
 * name that ends in "..." may be repeated, and "by.COLUMN" stands for every name that starts with "by.". */
MUST_USE bool query_allow(const Request *request, const char *const *names, Error *error);
#define QUERY_ALLOW(request, error, ...) query_allow(request, (const char *const[]){__VA_ARGS__, NULL}, error)
#define QUERY_ALLOW_NONE(request, error) query_allow(request, (const char *const[]){NULL}, error)

/* The two halves of query_allow, for routes whose names are not a fixed list. */
bool query_refuse_unknown(const Nearest *nearest, Error *error);
MUST_USE bool query_check_single(const Request *request, const RequestField *field, Error *error);

/* NULL when absent. */
const char *query_text(const Request *request, const char *name);

/* These leave `*out` as it is when the parameter is absent. `choices` ends with NULL. */
MUST_USE bool query_integer(const Request *request, const char *name, int64_t least, int64_t most,
                            int64_t *out, Error *error);
MUST_USE bool query_flag(const Request *request, const char *name, bool *out, Error *error);
MUST_USE bool query_choice(const Request *request, const char *name, const char *const *choices, int *out,
                           Error *error);

/* `format`, on a route that has just those two. */
MUST_USE bool query_json_or_text(const Request *request, bool *is_text, Error *error);

/* `limit`, or its default. */
MUST_USE bool query_limit(const Request *request, int64_t *out, Error *error);

/* `limit` and `cursor`. A cursor is opaque to clients and holds any short text of the handler's. Clients
 * can forge one, so check what it holds and refuse the rest with cursor_refuse. */
typedef struct {
    int64_t limit;
    const char *cursor; /* decoded; NULL on the first page */
} PageQuery;

MUST_USE bool query_page(Request *request, PageQuery *out, Error *error);

/* The JSON string for `next_cursor`; it holds only letters, digits, - and _. */
json_t *cursor_make(const char *format, ...) PRINTF_LIKE(1, 2);

/* Fails with `invalid_cursor`. */
bool cursor_refuse(Error *error);
