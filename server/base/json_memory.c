#include "base/json_memory.h"

#include "base/arena.h"

#include <stdlib.h>

static json_malloc_t system_allocate;
static _Thread_local bool has_failed;

/* After one failure all later calls fail too. jansson's parser drops a byte that it has no room for and goes
 * on, and would read past the end of that token if it were given memory for a copy. */
static void *allocate_or_note(size_t size) {
    void *block = has_failed ? NULL : system_allocate(size);
    has_failed = !block;
    return block;
}

void json_memory_setup(json_malloc_t allocate) {
    system_allocate = allocate;
    json_set_alloc_funcs(allocate_or_note, free);
    json_object_seed(0);
}

bool json_memory_failed(void) {
    return has_failed;
}

bool json_memory_check(Error *error) {
    return !has_failed || budget_refuse(NULL, error);
}

void json_memory_note_failure(void) {
    has_failed = true;
}

void json_memory_reset(void) {
    has_failed = false;
}
