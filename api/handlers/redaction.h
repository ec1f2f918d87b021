/* What a read token may see of a job's record. */
#pragma once

#include "api/http/request.h"

/* For a caller without full access, takes all that may quote the job's sources out of `job`, which may be
 * NULL. */
void job_redact(const Request *request, json_t *job);

/* Whether a `pivot` of the job has named columns after values that no output shows. */
bool job_has_private_columns(const json_t *job);
