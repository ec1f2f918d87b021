/* Follows an output's fields back to where they start. */
#pragma once

#include "lineage/model.h"

#define DIRECT_ROLES (1u << ROLE_IDENTITY | 1u << ROLE_TRANSFORMATION | 1u << ROLE_AGGREGATION)

typedef struct {
    FieldNode *node;
    unsigned roles; /* a bit for each Role */
} Reached;

typedef struct {
    Reached *items;
    size_t count;
    size_t capacity;
} ReachedList;

/* Start one as `{.lineage = lineage}`. Lists are in the tools' order; `steps` runs backwards. */
typedef struct {
    Lineage *lineage;
    ReachedList deciders;         /* the starting fields that decide the output's rows */
    ReachedList starts;           /* those that the field itself leads to, in any role */
    ReachedList origins;          /* those of `starts` that supply its value */
    ReachedList deciding_origins; /* those of `origins` that are `deciders` too */
    ReachedList influences;       /* the other `starts` and `deciders` */
    ReachedList steps;
    ReachedList reached;
    ReachedList pending;
} Tracer;

/* Fills `deciders`; call it once for an output, before its fields. */
void tracer_follow_rows(Tracer *tracer, const Anchor *output);

/* Fills the other lists. False after any failure. */
bool tracer_follow_field(Tracer *tracer, FieldNode *field);

/* The fields that a step reads, each once; valid until the tracer's next call. */
const ReachedList *tracer_step_inputs(Tracer *tracer, const FieldNode *step);
