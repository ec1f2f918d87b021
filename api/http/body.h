/* Sorts a request's body, as it arrives, into the Request's spec, form fields and files. */
#pragma once

#include "api/http/inflate.h"
#include "api/http/multipart.h"
#include "api/http/route.h"

typedef enum { PART_NONE, PART_FILE, PART_SPEC, PART_FIELD, PART_SPEC_OR_FORM } PartKind;

struct RequestBody {
    Request *request;
    BodyKind kind;
    Budget *shared; /* caps the memory that all requests' bodies hold together */
    size_t held;
    Arena texts; /* the spec and the form; freed early, since a request may wait for its job long after */
    Multipart *multipart;
    Inflater *inflater; /* NULL unless the body is compressed */
    uint64_t received;
    uint64_t unpacked; /* the limits hold for this as well */
    uint64_t most_received;
    uint64_t file_bytes;
    uint64_t text_bytes;
    size_t file_parts;
    size_t file_capacity;
    size_t form_capacity;

    /* The part that is arriving. */
    PartKind part;
    const char *part_name;
    uint64_t part_size;
    Buffer content;
};

/* Content-Length; 0 when there is none. */
uint64_t body_declared_length(const Request *request);

/* Refuses what the headers show to be too large. */
MUST_USE bool body_begin(RequestBody *body, Request *request, BodyKind kind, Budget *shared, Error *error);
MUST_USE bool body_add(RequestBody *body, Text piece, Error *error);
MUST_USE bool body_finish(RequestBody *body, Error *error);

/* Keeps or deletes the files that were stored, and frees the spec. The server deletes those that a handler
 * leaves. Safe at any stage, on a zeroed RequestBody, and more than once. */
void body_settle(RequestBody *body, bool keeps_files);
