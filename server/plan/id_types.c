/* Within a job a node's id is always text. A bridge table should still join its `bigint` dimension without a
 * cast, so an id that came from a typed column gets that type back when a table is created for it.
 *
 * One pass over the steps notes, for every column of every port, the type that its values stand for. An
 * `expand` gives its columns of ids the type of its input's id. Later steps hand that on for as long as they
 * only copy the values. Only the spec and the schemas are consulted, so that the table which one night's rows
 * create also fits the next night's. */
#include "plan/id_types.h"

#include "steps/expand/expand.h"

typedef struct {
    Type **ports; /* by port, then by column */
} StepTypes;

static Type input_type(const StepTypes *types, const Step *step, InputColumn column) {
    const StepInput *input = &step->inputs[column.input];
    return types[input->step->index].ports[input->port][column.column];
}

/* A type that was only detected says nothing of tomorrow's file, whose ids may be 007 or A1. */
static Type type_of_ids(const StepTypes *types, const BoundStep *expand) {
    const ExpandSettings *settings = expand->details;
    const Column *columns = expand->inputs[0].schema->columns;
    Roles roles = settings->roles;
    if (settings->id_parts.count != 1 || columns[roles.id].is_spelled)
        return TYPE_TEXT;
    Type type = input_type(types, expand->step, (InputColumn){0, roles.id});
    if (roles.is_edge_list && (columns[roles.parent].is_spelled ||
                               input_type(types, expand->step, (InputColumn){0, roles.parent}) != type))
        return TYPE_TEXT;
    return type;
}

static Type type_of_origins(const StepTypes *types, const Step *step, const InputColumns *origins) {
    Type type = TYPE_TEXT;
    for (size_t i = 0; i < origins->count; i++) {
        if (origins->items[i].input == NO_COLUMN)
            return TYPE_TEXT;
        Type next = input_type(types, step, origins->items[i]);
        if (i > 0 && next != type)
            return TYPE_TEXT;
        type = next;
    }
    return type;
}

static Type type_of_column(const StepTypes *types, const BoundStep *bound, const BoundPort *port,
                           size_t index) {
    const Column *column = &port->schema.columns[index];
    const Derivation *derivation = &port->derivations[index];
    if (column->type != TYPE_TEXT)
        return column->type;
    Text action = text_of(derivation->action);
    bool is_called_id = text_ends_with(text_of(column->name), TEXT("_id"));
    if (is_called_id && text_is(action, "expanded"))
        return type_of_ids(types, bound);
    bool is_copy =
        !derivation->action || text_is(action, "merged") || (is_called_id && text_is(action, "compared"));
    return is_copy ? type_of_origins(types, bound->step, &derivation->origins) : TYPE_TEXT;
}

static bool note_step(StepTypes *types, const BoundStep *bound, Arena *arena, Error *error) {
    const Step *step = bound->step;
    Type **ports = types[step->index].ports = NEW(arena, Type *, step->port_count, error);
    if (!ports)
        return false;
    for (size_t i = 0; i < step->port_count; i++) {
        const BoundPort *port = &bound->ports[i];
        if (!(ports[i] = NEW(arena, Type, port->schema.column_count, error)))
            return false;
        for (size_t column = 0; column < port->schema.column_count; column++)
            ports[i][column] = type_of_column(types, bound, port, column);
    }
    return true;
}

const Type *const *output_types_for_targets(const PlanRun *run, Arena *arena, Error *error) {
    const Plan *plan = run->plan;
    StepTypes *types = NEW(arena, StepTypes, plan->step_count, error);
    const Type **outputs = types ? NEW(arena, const Type *, plan->output_count, error) : NULL;
    if (!outputs)
        return NULL;
    for (size_t i = 0; i < plan->step_count; i++)
        if (!note_step(types, run->steps[i].bound, arena, error))
            return NULL;
    for (size_t i = 0; i < plan->output_count; i++)
        outputs[i] = types[plan->outputs[i].step->index].ports[plan->outputs[i].port];
    return outputs;
}
