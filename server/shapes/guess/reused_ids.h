/* Tables of nodes whose ids are distinct only within a level, as when division 75 has one group, 75. */
#pragma once

#include "shapes/sample.h"

/* If a column of depths tells such ids apart, `out` gets a `select` step that puts the depth in front of each
 * id and parent. Otherwise it gets NULL. */
MUST_USE bool step_parting_reused_ids(Sample *sample, const Roles *roles, json_t **out, Error *error);
