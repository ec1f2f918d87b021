#pragma once

#include "lineage/alteryx/visit/visit.h"

/* Fills in the outputs and the action of a tool whose inputs are done. `action` is scratch space. */
void tool_work_out(Lineage *lineage, PlacedTool *placed, Buffer *action);
