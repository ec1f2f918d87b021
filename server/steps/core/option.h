/* Options as data. Validation, the short form and the reference docs all read these tables. */
#pragma once

#include "base/json.h"

typedef enum {
    OPTION_TEXT,   /* a number is taken as its digits */
    OPTION_COLUMN, /* a column's name */
    OPTION_COUNT,  /* a whole number from 0 to `most` */
    OPTION_BOOLEAN,
    OPTION_CHOICE,
    OPTION_EXPRESSION, /* its syntax is checked when the job is submitted */
    OPTION_INPUT,      /* "step" or "step.port" */
    OPTION_HIERARCHY,  /* the name of an `expand` step; the input is its `nodes` */
    OPTION_RECORD,     /* an object with `fields` */
    OPTION_ANY,        /* left to the step's `check` */
} OptionKind;

typedef struct Option {
    const char *name; /* NULL ends a table */
    OptionKind kind;
    const char *doc; /* a sentence or two for the reference, with the default */
    bool is_required;
    bool is_list;               /* of that kind; a lone value becomes a list of one */
    const char *const *choices; /* ends with NULL; the first is the default */
    int64_t most;               /* 0 means no bound */
    const struct Option *fields;
    const char *shorthand; /* a string in place of a record stands for {shorthand: string} */
    const char *schema;    /* OPTION_ANY: its JSON Schema, for the reference */
    bool is_mostly_lone;   /* a list that cannot be empty, and whose plain form for one item is that item */
} Option;

/* Checks `object` against `options` and rewrites it in its plain form: no nulls, lists as lists, records as
 * objects, text as strings. Gathers every fault, each with a pointer below `pointer`. The names in
 * `ignored` (ends with NULL; may be NULL) are the caller's to check. */
MUST_USE bool options_check(const Option *options, json_t *object, const char *const *ignored,
                            const char *pointer, Error *error);

const Option *options_find(const Option *options, const char *name);

/* Sets an option from a form field or a query parameter; a list grows by one. */
MUST_USE bool option_set_from_text(const Option *option, json_t *object, Text text, Error *error);

/* Readers for a checked object. */
const char *option_text(const json_t *object, const char *name, const char *fallback);
int64_t option_count(const json_t *object, const char *name, int64_t fallback);
bool option_flag(const json_t *object, const char *name, bool fallback);

/* The index in `choices`; 0 when the option is absent. */
int option_choice(const json_t *object, const char *name, const char *const *choices);

/* Whether a list of strings holds `item`. */
bool option_lists(const json_t *object, const char *name, const char *item);
