/* JSON with exact numbers. jansson rounds fractions to doubles and refuses long integers, so here such a
 * number is a marker object that holds its digits: test with json_is_exact before json_is_object. */
#pragma once

#include "base/buffer.h"

/* Parses one JSON value. Repeated keys are refused. Fails with `malformed_json` and the line as `row`. */
json_t *json_parse(Text text, Budget *budget, Error *error);

/* The same for the object or list that `text` starts with. Cuts `text` down to it. */
json_t *json_parse_first(Text *text, Budget *budget, Error *error);

/* A number that is written with just these digits, which are in JSON's syntax. */
json_t *json_exact(Text digits);
bool json_is_exact(const json_t *json);
Text json_exact_digits(const json_t *json);

/* Any kind of number as a double. False for what is not a number. */
bool json_to_double(const json_t *json, double *out);

/* A string; bytes that are not UTF-8 become U+FFFD. */
json_t *json_from_text(Text text);
Text json_to_text(const json_t *json);

/* The string under `key`, or NULL. */
const char *json_string_at(const json_t *object, const char *key);

/* Sets `key`, unless `string` is NULL or empty. */
void json_set_string(json_t *object, const char *key, const char *string);

/* Compact JSON text. It fails `out` if the value may be incomplete: see json_memory.h. */
void json_write(Buffer *out, const json_t *json);

/* `text`, which is valid UTF-8, quoted and escaped. */
void json_write_string(Buffer *out, Text text);

/* The RFC 9457 problem object. */
json_t *error_to_json(const Error *error);

/* NULL when no part of it is set. */
json_t *location_to_json(Location location);
