/* Sorts a request's body, as it arrives, into the Request's spec, form fields and files. */
#pragma once

#include "api/http/route.h"

typedef enum { PART_NONE, PART_FILE, PART_SPEC, PART_FIELD, PART_SPEC_OR_FORM } PartKind;

typedef struct {
    Request *request;
    BodyKind kind;
    Budget *shared; /* caps the memory that all requests' bodies hold together */
    size_t held;
    Arena texts; /* the spec and the form, which a request that waits has no more use for */
    struct MHD_PostProcessor *multipart;
    Error *error; /* of the call that is feeding `multipart` */
    uint64_t received;
    uint64_t most_received;
    uint64_t file_bytes;
    uint64_t text_bytes;
    size_t file_capacity;
    size_t form_capacity;

    /* The part that is arriving. */
    PartKind part;
    const char *part_name;
    uint64_t part_size;
    Buffer content;
} Body;

/* Content-Length; 0 when there is none. */
uint64_t body_declared_length(const Request *request);

/* Refuses what the headers show to be too large. */
MUST_USE bool body_begin(Body *body, Request *request, BodyKind kind, Budget *shared, Error *error);
MUST_USE bool body_add(Body *body, Text piece, Error *error);
MUST_USE bool body_finish(Body *body, Error *error);

/* See request_settle_body. Safe at any stage, on a zeroed Body, and more than once. */
void body_close(Body *body, bool keeps_files);
