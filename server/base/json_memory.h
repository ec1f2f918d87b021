/* What happens when jansson cannot get memory.
 *
 * JSON is built in hundreds of small calls, each of which can fail and leave a member out. Callers do not
 * check them one by one. Instead the allocator notes the failure for its thread, and from then on json_write
 * fails its buffer and task_check fails, so that nothing made from incomplete JSON is stored, committed or
 * sent. Code that builds JSON need only bear with NULL in the place of a value, as jansson's own calls do.
 *
 * The note stays until the thread resets it, which it does between one piece of work and the next. */
#pragma once

#include "base/error.h"

/* Before any thread starts. `allocate` is malloc, but for fault tests; free takes its blocks. */
void json_memory_setup(json_malloc_t allocate);

bool json_memory_failed(void);

/* False, with `memory_limit`, after a failure. */
MUST_USE bool json_memory_check(Error *error);

/* Takes over the failure of a thread that worked for this one. */
void json_memory_note_failure(void);

void json_memory_reset(void);
