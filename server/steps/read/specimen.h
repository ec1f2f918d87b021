/* What a `read` hands to the guesser. */
#pragma once

#include "shapes/roles.h"
#include "steps/core/run.h"

/* Sets `indent` in a read's options, if they are for a file and leave its columns as they come. */
void read_seek_indent(json_t *options);

/* The table of a `read` that has run. */
Specimen read_specimen(const StepRun *run);
