/* Which keys of a file's records lead to their children or their parents. */
#pragma once

#include "formats/json/cells.h"
#include "formats/json/stream.h"

typedef enum { LINK_NONE, LINK_TO_CHILD, LINK_TO_PARENT } LinkDirection;

typedef struct {
    LinkDirection direction;
    bool refers; /* its values name records that stand elsewhere in the file */
} Relation;

typedef struct {
    Dictionary keys;
    Relation *by_key;
} Relations;

/* Also fills in the options "children_key" and "parents_key". It all lives in the cells' scratch arena. */
MUST_USE bool find_relations(const RecordSource *source, JsonCells *cells, Relations *out, Error *error);

/* A value that a walk through a record has yet to visit. */
typedef struct {
    json_t *value;
    const char *name; /* its key, in an object of children that are keyed by name */
    uint32_t key;     /* that led to it; NO_ROW for the record itself */
    uint32_t holder;  /* the walk's own number for the object that has that key */
} Relative;

typedef struct {
    Relative *items;
    size_t count;
    size_t capacity;
} RelativeStack;

/* Pushes each of the relatives that a key's value holds: a list's items, the members of an object of objects,
 * or else the value itself. Nulls and empty values are left out. */
MUST_USE bool push_relatives(Arena *arena, RelativeStack *stack, Relative holding, Error *error);
