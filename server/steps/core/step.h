/* A kind of step is data plus three functions. `bind` settles the columns of every port and says what each
 * comes from, `run` fills the ports that are wanted, and `describe` words what it did. Lineage is just what
 * `bind` declared. Steps are bound and run one after another, so `bind` sees its inputs' rows, and can guess
 * from them. */
#pragma once

#include "expr/expr.h"
#include "steps/core/option.h"
#include "table/hierarchy.h"

typedef struct Step Step;

typedef struct {
    const char *name; /* NULL ends a list; the first is what the step's bare name means */
    const char *doc;
    bool is_default; /* stored when the job names no outputs */
} PortType;

typedef struct {
    const char *op;
    const char *doc;
    const Option *options;
    const PortType *ports;
    /* Its numbers look right even when its inputs lost rows, so the steps that feed it must be strict. */
    bool trusts_inputs;
    /* Optional: rules across options, checked when the job is submitted. It may change `is_default`. */
    bool (*check)(Step *step, Error *error);
    bool (*bind)(Step *step, Error *error);
    bool (*run)(Step *step, Error *error);
    /* After `bind`: a phrase such as "joins on Region". */
    void (*describe)(const Step *step, Buffer *out);
} StepType;

/* Ends with NULL. */
extern const StepType *const STEP_TYPES[];

/* A column of one of the step's inputs. */
typedef struct {
    size_t input;
    size_t column;
} InputColumn;

typedef struct {
    InputColumn *items;
    size_t count;
    size_t capacity;
} InputColumns;

/* What a column of a port comes from. */
typedef struct {
    const char *action;      /* "read", "computed", "aggregated"…; NULL for one that is passed on */
    InputColumns origins;    /* supply its value */
    InputColumns influences; /* decide its value without supplying it */
} Derivation;

typedef struct {
    const PortType *type;
    bool is_default;
    bool is_wanted; /* a later step or an output reads it */
    bool is_read;   /* a later step does, so the plan collects a producer's rows */
    Rows rows;
    Derivation *derivations; /* one for each column */
    size_t capacity;
    InputColumns influences; /* decide which rows arrive, and in what order */
} Port;

typedef struct {
    const char *option; /* the one that named it: "left" */
    Step *step;
    Port *port;
    const Table *table;
} Input;

/* Which incoming columns a step lets through. */
typedef enum { PASSES_ALL, PASSES_ALL_EXCEPT, PASSES_LISTED } Passes;

struct Step {
    const StepType *type;
    const char *name;
    size_t index;  /* in `steps` */
    Step *steps;   /* all of the plan's */
    json_t *spec;  /* checked options; `bind` writes its guesses here */
    Input *inputs; /* in the order of the type's options */
    size_t input_count;
    Port *ports; /* in the order of the type's ports */
    size_t port_count;
    bool feeds_result; /* its rows reach a target or a step that `trusts_inputs`, directly or not */

    Task *task;
    const Sources *sources;
    Arena *arena;   /* lasts for the job */
    Arena *scratch; /* freed after `run` */
    bool is_dry_run;
    bool checks_keys; /* a dry run that ends at the first key check */
    Error *misses;    /* unknown columns so far: see step_column */

    /* Set by the step. */
    void *state;
    json_t *guesses; /* the options that step_fill_option wrote */
    json_t *summary; /* starts as an empty object */
    Passes passes;
    bool ends_plan;             /* it made the key check that `checks_keys` asks for */
    const Table *source;        /* `read` only: all columns of what it reads, kept or not */
    Findings findings;          /* `expand` only; the plan releases its JSON */
    const Hierarchy *hierarchy; /* `expand` only */
};

/* Points `error` at one of the step's options: "keys/0". */
void step_point(const Step *step, const char *option, Error *error);

/* Finds a column of an input. A miss gives NO_COLUMN and is noted, so that one error can list them all:
 * look everything up, then call step_columns_found. */
size_t step_column(Step *step, size_t input, const char *name, const char *option);

/* The same for the column that `option` names; NO_COLUMN and no miss when the option is absent. */
size_t step_option_column(Step *step, size_t input, const char *option);

/* Parses and binds `source` (NULL gives NULL). Unknown columns are noted as misses, and give NULL too. */
MUST_USE bool step_expression(Step *step, const char *source, const char *option, const Scope *scope,
                              Expr **out, Error *error);

/* The same for the expression in `option`, which must be boolean. */
MUST_USE bool step_condition(Step *step, const char *option, const Scope *scope, Expr **out, Error *error);

MUST_USE bool step_columns_found(Step *step, Error *error);

/* Writes a guess into the spec, taking the reference. */
void step_fill_option(Step *step, const char *option, json_t *value);

/* For a step's `check`: refuses an empty `separator`. */
MUST_USE bool check_separator(Step *step, Error *error);
