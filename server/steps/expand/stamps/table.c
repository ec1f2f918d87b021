/* Stamps rows that are all in memory. */
#include "steps/expand/stamps/stamps.h"

bool stamp_partitions(Arena *arena, const Expansion *expansion, PlacedRows placed, const Table *shape,
                      Table *out, Error *error) {
    const InputColumns *by = &expansion->settings.by;
    size_t width = placed.table.column_count;
    Column *columns = NEW(arena, Column, shape->column_count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < shape->column_count; i++)
        columns[i] = i < width ? placed.table.columns[i] : column_schema(&shape->columns[i]);
    for (size_t i = 0; i < by->count; i++) {
        Column values;
        if (!column_select(arena, &expansion->rows.columns[by->items[i].column], placed.rows,
                           placed.table.row_count, &values, error))
            return false;
        column_take(&columns[width + i], values);
    }
    *out = placed.table;
    out->columns = columns;
    out->column_count = shape->column_count;
    return true;
}

static bool find_periods(Arena *scratch, const Expansion *expansion, PlacedRows *placed, Error *error) {
    size_t count = placed->table.row_count;
    Periods periods = {NEW(scratch, Moment, count, error), NEW(scratch, Moment, count, error)};
    if (!periods.froms || !periods.tos)
        return false;
    for (size_t row = 0; row < count; row++) {
        periods.froms[row] = expansion->periods.froms[placed->rows[row]];
        periods.tos[row] = expansion->periods.tos[placed->rows[row]];
    }
    placed->periods = periods;
    return true;
}

/* Lines up the equal rows in the order of time, and keeps the first of each run that has no gap. */
static bool merge_periods(StepRun *run, Arena *scratch, const Calendar *calendar, Periods periods,
                          Table *table, Error *error) {
    Table rest = *table;
    rest.column_count -= 2;
    size_t count = 0, rows = table->row_count;
    uint32_t *kept = NEW(run->arena, uint32_t, rows, error);
    Periods merged = {NEW(run->arena, Moment, rows, error), NEW(run->arena, Moment, rows, error)};
    Groups equal;
    Members lines;
    if (!kept || !merged.froms || !merged.tos ||
        !keys_group(run->task, scratch, rest.columns, rest.column_count, rows, &equal, error) ||
        !calendar_line_up(run->task, scratch, calendar,
                          (Owned){equal.numbers, equal.count, periods.froms, rows}, &lines, error))
        return false;
    for (size_t i = 0; i < rows; i++) {
        uint32_t row = lines.rows[i];
        if (!count || equal.numbers[kept[count - 1]] != equal.numbers[row] ||
            merged.tos[count - 1] != periods.froms[row]) {
            kept[count] = row;
            merged.froms[count++] = periods.froms[row];
        }
        merged.tos[count - 1] = periods.tos[row];
        if (!task_tick(run->task, i, error))
            return false;
    }
    if (!table_select(run->arena, &rest, kept, count, &rest, error))
        return false;
    memcpy(table->columns, rest.columns, rest.column_count * sizeof(Column));
    table->origins = rest.origins;
    table->row_count = count;
    take_periods(calendar, merged, table->columns + rest.column_count);
    return true;
}

bool stamp_table(StepRun *run, const Expansion *expansion, PlacedRows placed, const Table *shape, Table *out,
                 Error *error) {
    if (!stamp_partitions(run->arena, expansion, placed, shape, out, error))
        return false;
    if (!is_dated(&expansion->settings))
        return true;
    Arena scratch = arena_make(&run->task->budget);
    bool ok = (placed.periods.froms || find_periods(&scratch, expansion, &placed, error)) &&
              merge_periods(run, &scratch, &expansion->calendar, placed.periods, out, error);
    arena_free(&scratch);
    return ok;
}
