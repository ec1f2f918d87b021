/* A function that can fail returns false or NULL and fills its caller's Error, which never allocates.
 *
 * A detail is a short fact in lower case, with users' names in double quotes and no full stop. A hint is
 * whole sentences. "could not" is for what may work next time, "cannot" for what never will. */
#pragma once

#include "base/error_codes.h"
#include "base/text.h"

#include <jansson.h>

#define ERROR_CONSTANT(constant, name, status, title) constant,
typedef enum { ERROR_NONE, ERROR_CODES(ERROR_CONSTANT) ERROR_CODE_COUNT } ErrorCode;
#undef ERROR_CONSTANT

/* A place in a user's data. Any part may be NULL or 0. */
typedef struct {
    const char *file;
    const char *sheet;
    uint64_t row;
    const char *column;
} Location;

enum { ERROR_MAX_ITEMS = 32 };

typedef struct {
    ErrorCode code;
    char detail[240];
    char hint[160];
    char pointer[96];
} ErrorItem;

/* Start one as `Error error = {0}`. */
typedef struct {
    ErrorCode code;
    char detail[1024];
    char hint[512];
    char pointer[192]; /* JSON Pointer into the spec */
    char step[72];
    char file[256];
    char sheet[128];
    char column[256];
    uint64_t row;
    char sqlstate[6]; /* for the store's own decisions; never shown */
    size_t item_count;
    ErrorItem items[ERROR_MAX_ITEMS]; /* `errors`, when several things are wrong at once */
} Error;

/* Replaces whatever `error` held, so clean-up after a failure passes an Error of its own. The arguments
 * may quote the old detail. */
void error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

void error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_point(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* `pointer`, then `key` escaped as JSON Pointer has it. */
void pointer_extend(char *out, size_t size, const char *pointer, const char *key);

/* Puts words before the detail, and keeps all else. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Hints 'Did you mean "…"?' and returns true if anything was near. */
bool error_hint_nearest(Error *error, const Nearest *nearest);

/* Adds the parts of `location` that are set. */
void error_locate(Error *error, Location location);

/* Adds `one` to `all`. The first gives `all` its code and place; later ones extend its detail and list. */
void error_gather(Error *all, const Error *one);

void error_clear(Error *error);

const char *error_name(ErrorCode code);
int error_status(ErrorCode code);
const char *error_title(ErrorCode code);
