/* Linked into a copy of the daemon, around some of its functions. It is for one worker.
 *
 * The Nth attempt at a job fails the allocation that FAULT names:
 *   once          the Nth that is charged to its budget
 *   from_then_on  that one and all that follow
 *   json          jansson's, number N times FAULT_STRIDE
 * A request whose X-Request-Id is a number N fails jansson's Nth allocation. */
#include "base/json_memory.h"
#include "base/log.h"
#include "jobs/attempt/attempt.h"

#include <stdlib.h>

void real_init(Attempt *attempt, Limits limits) __asm__("__real_attempt_init");
void real_destroy(Attempt *attempt) __asm__("__real_attempt_destroy");
void real_setup(json_malloc_t allocate) __asm__("__real_json_memory_setup");
void real_set_request(const char *id) __asm__("__real_log_set_request");
void init_with_fault(Attempt *attempt, Limits limits) __asm__("__wrap_attempt_init");
void destroy_and_report(Attempt *attempt) __asm__("__wrap_attempt_destroy");
void setup_with_faults(json_malloc_t allocate) __asm__("__wrap_json_memory_setup");
void set_request_with_fault(const char *id) __asm__("__wrap_log_set_request");

/* Counts down to the allocation of jansson's that fails on this thread; 0 means that none will. */
static _Thread_local int64_t json_countdown;

static void *allocate_with_fault(size_t size) {
    if (!json_countdown || --json_countdown)
        return malloc(size);
    log_write(LOG_WARNING, "refused jansson");
    return NULL;
}

void setup_with_faults(json_malloc_t allocate) {
    (void)allocate;
    real_setup(allocate_with_fault);
}

static int64_t number_or_zero(const char *string) {
    int64_t number;
    return text_to_integer(text_of(string), &number) ? number : 0;
}

void set_request_with_fault(const char *id) {
    real_set_request(id);
    json_countdown = number_or_zero(id);
}

void init_with_fault(Attempt *attempt, Limits limits) {
    static int64_t attempts;
    attempts++;
    Text fault = text_of(getenv("FAULT"));
    json_countdown = text_is(fault, "json") ? attempts * number_or_zero(getenv("FAULT_STRIDE")) : 0;
    real_init(attempt, limits);
    attempt->task.budget.keep_failing = text_is(fault, "from_then_on");
    if (attempt->task.budget.keep_failing || text_is(fault, "once"))
        attempt->task.budget.fail_allocation = (size_t)attempts;
}

void destroy_and_report(Attempt *attempt) {
    real_destroy(attempt);
    const Budget *budget = &attempt->task.budget;
    if (budget->used)
        log_write(LOG_ERROR, "memory is still charged");
    if (budget->allocations < budget->fail_allocation || json_countdown)
        log_write(LOG_WARNING, "met no fault");
}
