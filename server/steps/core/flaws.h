/* A file's column may have lost something for good, such as the last digits of its codes. Refusing the file
 * for that would stop jobs that never look at the column, so the reader only marks it. When a step is bound,
 * each column that it computes with is followed back through the steps that passed it on, to see if it is
 * marked. */
#pragma once

#include "steps/core/bind.h"

/* Fails if the step does more with a flawed column than pass it on. */
MUST_USE bool flaws_check_step(const BoundStep *bound, Error *error);

/* For a port whose rows leave the job: fails if any of its columns is flawed. */
MUST_USE bool flaws_check_port(const BoundStep *bound, size_t port, Error *error);
