#include "base/error.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    const char *name;
    int status;
    const char *title;
} ErrorKind;

#define ERROR_KIND(constant, name, status, title) [constant] = {name, status, title},
static const ErrorKind KINDS[] = {[ERROR_NONE] = {"internal", 500, "Internal error"},
                                  ERROR_CODES(ERROR_KIND)};

static void copy_clipped(char *field, size_t size, const char *string) {
    Text clipped = text_clip(text_of(string), size - 1);
    memmove(field, clipped.bytes, clipped.length);
    field[clipped.length] = '\0';
}

#define COPY(field, string) copy_clipped(field, sizeof(field), string)

/* A hint that does not fit ends after a whole word, with a mark that there was more. */
static void copy_hint(char *field, size_t size, const char *hint) {
    static const char MARK[] = " …";
    if (strlen(hint) < size) {
        copy_clipped(field, size, hint);
        return;
    }
    copy_clipped(field, size - strlen(MARK), hint);
    char *last_space = strrchr(field, ' ');
    memcpy(last_space ? last_space : field + strlen(field), MARK, sizeof MARK);
}

/* Formats aside first, since the arguments may point into the field. */
#define FORMAT(field, format)                                      \
    do {                                                           \
        char formatted[sizeof(field) + 8];                         \
        va_list arguments;                                         \
        va_start(arguments, format);                               \
        vsnprintf(formatted, sizeof formatted, format, arguments); \
        va_end(arguments);                                         \
        COPY(field, formatted);                                    \
    } while (0)

static void clear_all_but_detail(Error *error) {
    error->hint[0] = error->pointer[0] = error->step[0] = error->sqlstate[0] = '\0';
    error->file[0] = error->sheet[0] = error->column[0] = '\0';
    error->row = 0;
    error->item_count = 0;
}

void error_clear(Error *error) {
    error->code = ERROR_NONE;
    error->detail[0] = '\0';
    clear_all_but_detail(error);
}

void error_set(Error *error, ErrorCode code, const char *format, ...) {
    FORMAT(error->detail, format);
    assert(code < ERROR_CODE_COUNT);
    error->code = code;
    clear_all_but_detail(error);
}

void error_hint(Error *error, const char *format, ...) {
    FORMAT(error->hint, format);
}

void error_point(Error *error, const char *format, ...) {
    FORMAT(error->pointer, format);
}

void pointer_extend(char *out, size_t size, const char *pointer, const char *key) {
    size_t length = (size_t)snprintf(out, size, "%.*s/", (int)size - 2, pointer);
    for (; *key && length + 2 < size; key++) {
        bool is_escaped = *key == '~' || *key == '/';
        if (is_escaped)
            out[length++] = '~';
        out[length++] = !is_escaped ? *key : *key == '~' ? '0' : '1';
    }
    out[length] = '\0';
}

void error_prefix(Error *error, const char *format, ...) {
    char prefix[sizeof error->detail];
    char joined[sizeof prefix + sizeof error->detail];
    FORMAT(prefix, format);
    snprintf(joined, sizeof joined, "%s%s", prefix, error->detail);
    COPY(error->detail, joined);
}

bool error_hint_nearest(Error *error, const Nearest *nearest) {
    if (nearest->best)
        error_hint(error, "Did you mean \"%.*s\"?", TEXT_ARG(text_of(nearest->best)));
    return nearest->best != NULL;
}

void error_locate(Error *error, Location location) {
    if (location.file)
        COPY(error->file, location.file);
    if (location.sheet)
        COPY(error->sheet, location.sheet);
    if (location.column)
        COPY(error->column, location.column);
    if (location.row)
        error->row = location.row;
}

static ErrorItem item_of(const Error *error) {
    ErrorItem item = {.code = error->code};
    COPY(item.detail, error->detail);
    copy_hint(item.hint, sizeof item.hint, error->hint);
    COPY(item.pointer, error->pointer);
    return item;
}

static void add_item(Error *all, const ErrorItem *item) {
    for (size_t i = 0; i < all->item_count; i++)
        if (!strcmp(all->items[i].detail, item->detail) && !strcmp(all->items[i].pointer, item->pointer))
            return;
    if (all->item_count < ERROR_MAX_ITEMS)
        all->items[all->item_count++] = *item;
    if (!strstr(all->detail, item->detail)) {
        char joined[sizeof all->detail + sizeof item->detail + 2];
        snprintf(joined, sizeof joined, "%s; %s", all->detail, item->detail);
        COPY(all->detail, joined);
    }
}

void error_gather(Error *all, const Error *one) {
    if (all->code == ERROR_NONE) {
        *all = *one;
        return;
    }
    if (all->item_count == 0)
        all->items[all->item_count++] = item_of(all);
    for (size_t i = 0; i < one->item_count; i++)
        add_item(all, &one->items[i]);
    if (one->item_count == 0) {
        ErrorItem item = item_of(one);
        add_item(all, &item);
    }
}

const char *error_name(ErrorCode code) {
    return KINDS[code].name;
}

int error_status(ErrorCode code) {
    return KINDS[code].status;
}

const char *error_title(ErrorCode code) {
    return KINDS[code].title;
}
