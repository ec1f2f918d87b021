#include "steps/core/passing.h"

bool allow_table_rows(const Step *step, uint64_t rows, const char *what, Error *error) {
    return task_allow_rows(step->task, rows, what, error) &&
           (rows < NO_ROW ||
            FAIL(error, ERROR_ROW_LIMIT, "%s would have more rows than a table can hold", what));
}

bool pass_all_ports(Step *step, const InputColumns *influences, Error *error) {
    for (Port *port = step->ports; port < step->ports + step->port_count; port++) {
        if (!port_pass_all(step, port, 0, error))
            return false;
        for (size_t i = 0; i < influences->count; i++) {
            if (!trace_column(step, &port->influences, influences->items[i], error))
                return false;
        }
    }
    return true;
}

bool pass_marked(Step *step, Port *port, size_t input, const bool *marks, bool wanted, size_t count,
                 Error *error) {
    size_t row_count = step->inputs[input].table->row_count;
    if (!port->is_wanted)
        return true;
    if (count == row_count)
        return port_fill(step, port, input, NULL, count, error);
    uint32_t *rows = NEW(step->arena, uint32_t, count, error);
    if (!rows)
        return false;
    for (size_t row = 0, found = 0; found < count; row++) {
        rows[found] = (uint32_t)row;
        found += marks[row] == wanted;
    }
    return task_check(step->task, error) && port_fill(step, port, input, rows, count, error);
}

bool pass_divided(Step *step, const bool *is_kept, Error *error) {
    size_t rows = step->inputs[0].table->row_count, kept = 0;
    for (size_t row = 0; row < rows; row++)
        kept += is_kept[row];
    json_object_set_new(step->summary, "kept", json_integer((json_int_t)kept));
    json_object_set_new(step->summary, step->ports[1].type->name, json_integer((json_int_t)(rows - kept)));
    return pass_marked(step, &step->ports[0], 0, is_kept, true, kept, error) &&
           pass_marked(step, &step->ports[1], 0, is_kept, false, rows - kept, error);
}

bool listed_columns(Step *step, const char *option, InputColumns *out, Error *error) {
    const json_t *names = json_object_get(step->spec, option);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *place = arena_format(step->scratch, error, "%s/%zu", option, i);
        if (!place)
            return false;
        size_t column = step_column(step, 0, json_string_value(json_array_get(names, i)), place);
        if (!trace_column(step, out, (InputColumn){0, column}, error))
            return false;
    }
    return true;
}

bool group_input(Step *step, Arena *arena, const InputColumns *by, Groups *out, Error *error) {
    const Table *table = step->inputs[0].table;
    Column *columns = NEW(step->scratch, Column, by->count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < by->count; i++)
        columns[i] = table->columns[by->items[i].column];
    return keys_group(step->task, arena, columns, by->count, table->row_count, out, error);
}

void describe_columns(const Step *step, const InputColumns *columns, Buffer *out) {
    for (size_t i = 0; i < columns->count; i++) {
        InputColumn column = columns->items[i];
        buffer_format(out, "%s%s", i ? ", " : "",
                      step->inputs[column.input].table->columns[column.column].name);
    }
}
