/* Linked into a copy of the daemon, around attempt_init and attempt_destroy: its Nth attempt at a job fails
 * its Nth allocation, and with KEEP_FAILING=1 all that follow. For one worker. */
#include "base/log.h"
#include "jobs/attempt.h"

#include <stdlib.h>

void real_init(Attempt *attempt, Limits limits) __asm__("__real_attempt_init");
void real_destroy(Attempt *attempt) __asm__("__real_attempt_destroy");
void init_with_fault(Attempt *attempt, Limits limits) __asm__("__wrap_attempt_init");
void destroy_and_report(Attempt *attempt) __asm__("__wrap_attempt_destroy");

void init_with_fault(Attempt *attempt, Limits limits) {
    static size_t attempts;
    real_init(attempt, limits);
    attempt->task.budget.fail_allocation = ++attempts;
    attempt->task.budget.keep_failing = text_is(text_of(getenv("KEEP_FAILING")), "1");
}

void destroy_and_report(Attempt *attempt) {
    real_destroy(attempt);
    const Budget *budget = &attempt->task.budget;
    if (budget->used)
        log_write(LOG_ERROR, "memory is still charged");
    if (budget->allocations < budget->fail_allocation)
        log_write(LOG_WARNING, "met no fault");
}
