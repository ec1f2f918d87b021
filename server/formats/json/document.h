/* The records of a JSON file that is one object. */
#pragma once

#include "formats/json/keys.h"

/* A new reference to a list of them. */
MUST_USE json_t *find_records(const Reading *reading, json_t *document, Error *error);

/* The same for an object or a list whose keys are names: each becomes a record, with a list "children". */
MUST_USE json_t *records_from_keyed(const Reading *reading, json_t *object, Error *error);
