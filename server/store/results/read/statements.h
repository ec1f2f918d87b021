/* What a look-up asks, and the SQL that answers it. */
#pragma once

#include "store/results/layout/sql.h"

typedef enum {
    BROWSE_ID,
    BROWSE_CHILDREN,
    BROWSE_ROOTS,
    BROWSE_SEARCH,
    BROWSE_DESCENDANTS,
    BROWSE_ANCESTORS,
    BROWSE_COMMON_ANCESTORS,
} BrowseKind;

typedef struct {
    BrowseKind kind;
    ChosenTree chosen;
    const char *text;         /* the node's id, or what to search for */
    const uint32_t *position; /* that node's, if the caller knows it; else NULL */
    const char *const *ids;   /* the nodes whose common ancestors are wanted */
    size_t id_count;
    int64_t max_distance; /* at most INT32_MAX */
    bool has_trail;
    bool shows_positions; /* in a further column without a name; not in a search */
} BrowseQuery;

typedef struct {
    /* A pattern of layout/sql.h: what follows the row's columns, which are those of the node `n`. $1 is the
     * key, $2 the number of rows, $3 the text and $4 the greatest distance. One with a null total calls its
     * key `next_key`. */
    const char *sql;
    size_t parameter_count; /* 0 for one that takes the nodes which a search has reached instead */
    bool has_link;          /* `l` is the link that was followed, which gives the input's columns */
    bool has_parent;        /* `p` is the upper end of that link, which gives the parent and the trail */
} BrowseStatement;

const BrowseStatement *statement_choose(const BrowseQuery *query);

MUST_USE const char *statement_write(const BrowseQuery *query, const BrowseStatement *statement, Arena *arena,
                                     Error *error);
