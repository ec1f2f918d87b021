/* From what a request brought to one full spec. */
#pragma once

#include "steps/core/option.h"

/* A form field or a query parameter. */
typedef struct {
    const char *name;
    Text value;
    bool is_from_form;
} SpecField;

/* A file of the request, already stored. A raw body is the part "file". */
typedef struct {
    const char *part;
    const char *upload_id;
} SpecFile;

typedef struct {
    Text spec; /* JSON; empty when there is none */
    const SpecField *fields;
    size_t field_count;
    const SpecFile *files;
    size_t file_count;
    const char *saved_name; /* of a saved spec, which its jobs get too; else NULL */
    bool is_being_saved;    /* so its files and the values of its parameters are yet to come */
} Submission;

/* The checked spec, in its plain form: a short form becomes its two steps, and each `file` an `upload`. */
json_t *submission_to_spec(const Submission *submission, Budget *budget, Error *error);

/* Whether `name` is a field of the short form or gives a parameter; if not, offers the fields to `nearest`.
 */
bool submission_takes_field(const char *name, Nearest *nearest);
