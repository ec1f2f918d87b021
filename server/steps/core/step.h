/* A kind of step, and what a spec asks of one.
 *
 * A step goes through three phases, each a function of its kind:
 *
 *   resolve  sees the inputs' rows. It guesses the options that were left out, and settles whatever else the
 *            columns depend on. Most kinds have none.
 *   bind     sees complete options and the inputs' schemas, never a row. It gives a BoundStep (bind.h): the
 *            columns of every port, where each comes from, and the bound expressions.
 *   run      sees the bound step and the inputs' rows, and fills the ports that are wanted (run.h).
 *
 * A Step and a BoundStep never change once they are made; all that does change is in a StepRun. Lineage is
 * just what `bind` declared, so it cannot drift from what runs. */
#pragma once

#include "steps/core/option.h"

typedef struct Step Step;
typedef struct StepBinder StepBinder;
typedef struct BoundStep BoundStep;
typedef struct StepRun StepRun;

/* What a port holds, where others treat it as more than rows. */
typedef enum { PORT_OF_ROWS, PORT_OF_NODES, PORT_OF_CLOSURE, PORT_OF_FAILURES } PortContent;

/* A port of failures starts with this many columns that hold nothing of its input's values. */
enum { FAILURE_COLUMN_COUNT = 3 };

typedef struct {
    const char *name; /* NULL ends a list; the first is what the step's bare name means */
    const char *doc;
    bool is_default; /* stored when the job names no outputs */
    PortContent content;
} PortType;

/* What lineage says of the columns that decide which rows a step gives. */
typedef enum { ROWS_FILTERED, ROWS_JOINED, ROWS_GROUPED, ROWS_SORTED } RowEffect;

typedef struct {
    const char *op;
    const char *doc;
    const Option *options;
    const PortType *ports;
    RowEffect row_effect;
    /* Its numbers look right even when its inputs lost rows, so the steps that feed it must be strict. */
    bool trusts_inputs;
    /* Optional: rules across options, checked when the job is submitted. It may change `is_default`. */
    bool (*check)(Step *step, Error *error);
    bool (*resolve)(StepRun *run, Error *error); /* optional */
    bool (*bind)(StepBinder *binder, Error *error);
    bool (*run)(StepRun *run, Error *error);
    /* Optional: fails the job over what `run` found, once the step's ports are filled and reported. */
    bool (*judge)(const StepRun *run, Error *error);
    /* Optional: what a dry run with `check_keys` does in place of `run`. The job ends with it. */
    bool (*check_keys)(StepRun *run, Error *error);
    /* A phrase such as "joins on Region". */
    void (*describe)(const BoundStep *bound, Buffer *out);
} StepType;

/* Ends with NULL. */
extern const StepType *const STEP_TYPES[];

/* What the job does with one of a step's ports. */
typedef struct {
    const PortType *type;
    bool is_default;
    bool is_wanted; /* a later step or an output reads it */
    bool is_read;   /* a later step does, so its rows must be held in memory */
} PortUse;

/* A port of an earlier step. */
typedef struct {
    const char *option; /* the one that named it: "left" */
    const Step *step;
    size_t port;
} StepInput;

struct Step {
    const StepType *type;
    const char *name;
    size_t index;                       /* among the plan's steps */
    const Step *next;                   /* the one after it there, or NULL */
    const json_t *spec;                 /* its checked options, as they were given */
    const json_t *guesses;              /* those of them that the short form filled in; may be NULL */
    const struct Parameter *parameters; /* the job's, which its expressions may read */
    StepInput *inputs;                  /* in the order of the type's options */
    size_t input_count;
    PortUse *ports; /* in the order of the type's ports */
    size_t port_count;
    bool feeds_result; /* its rows reach a target or a step that `trusts_inputs`, directly or not */
    bool is_compiled;  /* it becomes SQL, and its rows stay in the database: see plan/placement.c */
    bool is_live;      /* a live view reads it, so it becomes SQL even if the daemon runs it too */
};

/* Points `error` at the step, or at one of its options: "keys/0". */
void step_point(const Step *step, const char *option, Error *error);

/* For a step's `check`: refuses an empty `separator`. */
MUST_USE bool check_separator(const Step *step, Error *error);
