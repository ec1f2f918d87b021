/* Hands over the records of a JSON file one at a time. */
#pragma once

#include "formats/json/keys.h"

/* `number` is the record's place in its list, from 1, or its line in NDJSON. */
typedef bool RecordFunction(void *context, json_t *record, uint64_t number, Error *error);

typedef struct {
    Reading *reading;
    Text text;
    json_t *list; /* if not NULL, the records, already parsed; the text is then not read */
} RecordSource;

bool starts_as_json(Text text);

/* Settles an unknown format as JSON or NDJSON. A file that is one object is parsed here, into `list`, which
 * the caller releases. */
MUST_USE bool records_open(RecordSource *source, Error *error);

/* Whether some record may hold a list or an object. It is much quicker than parsing. */
bool records_may_nest(const RecordSource *source);

/* For each record from `first_row` to `last_row`. */
MUST_USE bool records_visit(const RecordSource *source, RecordFunction *visit, void *context, Error *error);
