/* The guesser's answer: the ways in which a table can be read as a hierarchy, best first. */
#pragma once

#include "base/json.h"

typedef enum {
    SHAPE_ANY,
    SHAPE_PARENT,
    SHAPE_LINKS,
    SHAPE_LEVELS,
    SHAPE_PATHS,
    SHAPE_CODES,
    SHAPE_INDENTED
} Shape;

/* In the order of Shape, then NULL. */
extern const char *const SHAPE_NAMES[];

/* How well the table bears a reading out. What a file states outranks what has to be inferred from it. */
typedef enum {
    STRENGTH_WEAK,      /* wins only if its shape is asked for */
    STRENGTH_PLAUSIBLE, /* nothing else explains the table */
    STRENGTH_LIKELY,    /* the values fit, as they seldom do by chance */
    STRENGTH_CLEAR,     /* the layout draws the tree */
    STRENGTH_LINKED,    /* the values name their own parents */
    STRENGTH_STATED,    /* and so do the columns' names */
} Strength;

typedef struct {
    Shape shape;
    Strength strength;
    const char *evidence; /* a sentence without its capital and full stop */
    json_t *steps;        /* what follows the `read`, without names and inputs. The last is the `expand` */
    json_t *read;         /* the options that the `read` needs for them; may be NULL */

    /* By sampled row, a number that only its siblings share. Two readings that have the same families draw
     * the same tree. NULL for one that cannot be compared. */
    const uint32_t *families;
} ShapeReading;

enum { MAX_READINGS = 16 };

typedef struct {
    Arena arena;
    ShapeReading items[MAX_READINGS];
    size_t count;
    size_t family_rows;
} Readings;

/* Puts `reading` after those that are at least as strong, and takes over its JSON, even on failure. */
MUST_USE bool readings_add(Readings *readings, ShapeReading reading, Error *error, const char *evidence, ...)
    PRINTF_LIKE(4, 5);
void readings_free(Readings *readings);
void reading_free(ShapeReading *reading);

/* A reading that is as strong as the first and draws another tree, or NULL. */
const ShapeReading *readings_rival(const Readings *readings);

/* The steps of a reading that starts with a `nest` with these options, whose reference it takes. */
json_t *steps_with_nest(json_t *options);

/* An expression: `before`, the column, then what `after` formats. */
json_t *expression_around(const char *before, const char *column, const char *after, ...) PRINTF_LIKE(3, 4);

/* A `select` step that sets these columns, whose reference it takes, and keeps the others. */
json_t *step_computing(json_t *columns);

/* A `select` step that gives the column this value, whose reference it takes. */
json_t *step_replacing(const char *column, json_t *value);

/* A `select` step that moves the start of each cell to a new column. It takes the reference to `head`, that
 * column's name. The patterns match what follows the start, and the start itself. */
json_t *step_parting(const char *column, json_t *head, const char *tail_pattern, const char *head_pattern);

/* A copy of the reading's steps as a spec has them: the first reads `input`, and the last is `last_name`. */
json_t *reading_steps(const ShapeReading *reading, const char *input, const char *last_name);

/* [{shape, evidence, wins, read, steps}], for a preview. */
json_t *readings_to_json(const Readings *readings);

/* Appends what a user must send to get this reading. */
void reading_write_choice(const ShapeReading *reading, Buffer *out);
