#include "steps/core/flaws.h"

#include "formats/file.h"

static bool check_source_column(const StepSource *source, size_t column, Error *error) {
    const ColumnFlaw *flaw = source->flaws ? &source->flaws[column] : NULL;
    if (!flaw || !flaw->detail)
        return true;
    error_set(error, ERROR_AMBIGUOUS_FILE, "%s", flaw->detail);
    error_hint(error, "%s", flaw->hint);
    error_locate(error, flaw->location);
    return false;
}

static bool check_column(const BoundStep *bound, size_t port, size_t column, Error *error) {
    while (!bound->source) {
        const Derivation *derivation = &bound->ports[port].derivations[column];
        if (derivation->action)
            return true; /* what it was computed from has been checked */
        InputColumn from = derivation->origins.items[0];
        port = bound->step->inputs[from.input].port;
        column = from.column;
        bound = bound->inputs[from.input].step;
    }
    if (!bound->source->flaws)
        return true;
    const char *name = bound->ports[port].schema.columns[column].name;
    return check_source_column(bound->source, table_find(&bound->source->schema, name), error);
}

static bool check_inputs(const BoundStep *bound, const InputColumns *columns, Error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        InputColumn from = columns->items[i];
        bool is_sound = from.input == NO_COLUMN
                            ? check_source_column(bound->source, from.column, error)
                            : check_column(bound->inputs[from.input].step,
                                           bound->step->inputs[from.input].port, from.column, error);
        if (!is_sound)
            return false;
    }
    return true;
}

bool flaws_check_step(const BoundStep *bound, Error *error) {
    for (size_t i = 0; i < bound->step->port_count; i++) {
        const BoundPort *port = &bound->ports[i];
        if (!bound->step->ports[i].is_wanted)
            continue;
        for (size_t column = 0; column < port->schema.column_count; column++) {
            const Derivation *derivation = &port->derivations[column];
            if (derivation->action && !check_inputs(bound, &derivation->origins, error))
                return false;
            if (!check_inputs(bound, &derivation->influences, error))
                return false;
        }
        if (!check_inputs(bound, &port->influences, error))
            return false;
    }
    return true;
}

bool flaws_check_port(const BoundStep *bound, size_t port, Error *error) {
    for (size_t column = 0; column < bound->ports[port].schema.column_count; column++)
        if (!check_column(bound, port, column, error))
            return false;
    return true;
}
