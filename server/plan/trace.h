/* What a step's `bind` declared, as JSON that is kept with the job and read by the lineage model:
 *
 *   {"tools": [{"id": "both", "kind": "join", "role": "JOIN", "action": "joins on Unit", "selection": "all",
 *               "source": {"file" | "connection", "table", "relation" | "job", "output"},
 *               "inputs": [{"port": "left", "from": "staff", "from_port": "result"}],
 *               "ports": [{"name": "result", "inputs": [0, 1], "influences": [[0, "Unit"]],
 *                          "fields": [{"name": "Unit", "type": "text", "action": null,
 *                                      "origins": [[0, "Unit"]], "influences": []}]}]}],
 *    "outputs": [{"name": "closure", "from": "tree", "from_port": "closure", "target": null}]}
 *
 * A pair is an index into `inputs` and a field of that input; in a read, null and a field of its source. A
 * port's `inputs` are those that give it any value. A null `action` passes the field on, renamed if the names
 * differ. `role` is OpenLineage's word for the fields that decide the rows. `target` is {connection, table}.
 * Only a step that reads has a `source`, whose `relation` is the "schema.table" that its `table` meant.
 */
#pragma once

#include "plan/plan.h"

/* Adds the step to `tools`, and charges `arena` for it. */
MUST_USE bool trace_step(const BoundStep *bound, Arena *arena, json_t *tools, Error *error);
json_t *trace_outputs(const Plan *plan);
