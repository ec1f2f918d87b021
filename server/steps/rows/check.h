/* The details of a bound `check`. */
#pragma once

#include "steps/core/bind.h"

enum { PORT_RESULT, PORT_FAILURES };

typedef struct {
    const char *name;
    const Expr *condition;
    bool only_warns;
} Rule;

typedef struct {
    Rule *items;
    size_t count;
} Rules;

/* Warns of a broken rule, or adds it to the verdict that fails the job. */
void check_report_broken(const StepRun *run, size_t index, const char *detail, Location location,
                         Error *verdict);
