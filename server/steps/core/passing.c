#include "steps/core/passing.h"

bool allow_table_rows(const StepRun *run, uint64_t rows, const char *what, Error *error) {
    return task_allow_rows(run->task, rows, what, error) &&
           (rows < NO_ROW ||
            FAIL(error, ERROR_ROW_LIMIT, "%s would have more rows than a table can hold", what));
}

bool pass_all_ports(StepBinder *binder, const InputColumns *influences, Error *error) {
    for (BoundPort *port = binder->ports; port < binder->ports + binder->step->port_count; port++) {
        if (!port_pass_all(binder, port, 0, error))
            return false;
        for (size_t i = 0; i < influences->count; i++) {
            if (!trace_column(binder, &port->influences, influences->items[i], error))
                return false;
        }
    }
    return true;
}

bool pass_marked(StepRun *run, Port *port, size_t input, const bool *marks, bool wanted, size_t count,
                 Error *error) {
    size_t row_count = run->inputs[input].table->row_count;
    if (!port->is_wanted)
        return true;
    if (count == row_count)
        return port_fill(run, port, input, NULL, count, error);
    uint32_t *rows = NEW(run->arena, uint32_t, count, error);
    if (!rows)
        return false;
    for (size_t row = 0, found = 0; found < count; row++) {
        rows[found] = (uint32_t)row;
        found += marks[row] == wanted;
    }
    return task_check(run->task, error) && port_fill(run, port, input, rows, count, error);
}

bool pass_divided(StepRun *run, const bool *is_kept, Error *error) {
    size_t rows = run->inputs[0].table->row_count, kept = 0;
    for (size_t row = 0; row < rows; row++)
        kept += is_kept[row];
    json_object_set_new(run->summary, "kept", json_integer((json_int_t)kept));
    json_object_set_new(run->summary, run->step->ports[1].type->name,
                        json_integer((json_int_t)(rows - kept)));
    return pass_marked(run, &run->ports[0], 0, is_kept, true, kept, error) &&
           pass_marked(run, &run->ports[1], 0, is_kept, false, rows - kept, error);
}

bool group_input(StepRun *run, Arena *arena, const InputColumns *by, Groups *out, Error *error) {
    const Table *table = run->inputs[0].table;
    Column *columns = NEW(run->scratch, Column, by->count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < by->count; i++)
        columns[i] = table->columns[by->items[i].column];
    return keys_group(run->task, arena, columns, by->count, table->row_count, out, error);
}
