/* Stamps the problems and the entries of the cycle report. */
#include "steps/expand/stamps/stamps.h"

/* Whether they are one fault of one input row, in successive versions. */
static bool goes_on(const Expansion *expansion, Problem earlier, Problem later) {
    const uint32_t *sources = expansion->sources;
    if (!sources || earlier.cause != later.cause || sources[earlier.row] != sources[later.row])
        return false;
    return expansion->periods.tos[earlier.row] == expansion->periods.froms[later.row] &&
           sources[earlier.other_row] == sources[later.other_row];
}

/* Leaves `merged` only the first of each such run, so that the rest need not be worded. */
static bool merge_runs(Arena *arena, const Expansion *expansion, Problems *merged, PlacedRows *placed,
                       size_t total, Error *error) {
    uint32_t *rows = NEW(arena, uint32_t, total, error);
    Periods periods = {NEW(arena, Moment, total, error), NEW(arena, Moment, total, error)};
    if (!rows || !periods.froms || !periods.tos)
        return false;
    size_t count = 0;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        const ProblemList *list = &expansion->problems.lists[kind];
        merged->lists[kind] = (ProblemList){0};
        for (size_t i = 0; i < list->count; i++) {
            Problem problem = list->items[i];
            if (!i || !goes_on(expansion, list->items[i - 1], problem)) {
                if (!problems_note(merged, arena, kind, problem, error))
                    return false;
                periods.froms[count] = expansion->sources ? expansion->periods.froms[problem.row] : 0;
                rows[count++] = problem.row;
            }
            periods.tos[count - 1] = expansion->sources ? expansion->periods.tos[problem.row] : 0;
        }
    }
    *placed = (PlacedRows){.rows = rows, periods};
    return true;
}

static bool stamp_problems(StepRun *run, const Expansion *expansion, const Table *shape, Findings *findings,
                           Error *error) {
    Expansion merged = *expansion;
    PlacedRows placed;
    if (!merge_runs(run->arena, expansion, &merged.problems, &placed, rows_count(&findings->problems), error))
        return false;
    Rows worded = problem_rows(&merged);
    if (!rows_collect(run->task, run->arena, &worded, SIZE_MAX, &placed.table, error))
        return false;
    Table problems;
    if (!stamp_table(run, expansion, placed, shape, &problems, error))
        return false;
    findings->problems = (Rows){problems};
    memset(findings->problem_counts, 0, sizeof findings->problem_counts);
    /* They are still in the order of their kinds. */
    for (size_t row = 0, kind = 0; row < problems.row_count; row++) {
        while (!text_is(column_value(problems.columns, row).text, PROBLEM_KINDS[kind]))
            kind++;
        findings->problem_counts[kind]++;
    }
    return true;
}

static bool place_entries(StepRun *run, const Expansion *expansion, PlacedRows *placed, Error *error) {
    size_t count = placed->table.row_count, at = 0;
    uint32_t *rows = NEW(run->scratch, uint32_t, count, error);
    Periods periods = {NEW(run->scratch, Moment, count, error), NEW(run->scratch, Moment, count, error)};
    if (!rows || !periods.froms || !periods.tos)
        return false;
    for (uint32_t entry = 0; entry < expansion->cycles.count; entry++) {
        for (LoopStretch stretch = {0}; cycle_next_stretch(expansion, entry, &stretch); at++) {
            rows[at] = cycle_row(&expansion->cycles, entry);
            periods.froms[at] = stretch.from;
            periods.tos[at] = stretch.to;
        }
    }
    placed->rows = rows;
    placed->periods = periods;
    return true;
}

static const char *name_member(Arena *arena, const char *name, Error *error) {
    static const char *const TAKEN[] = {"size",        "nodes", "loop",     "reachable",
                                        "nodes_below", "edges", "truncated"};
    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        if (strcmp(name, TAKEN[i]) == 0)
            return arena_format(arena, error, "input_%s", name);
    return name;
}

/* Makes the stamps members of each entry's JSON. */
static bool fold_stamps(StepRun *run, const Table *stamped, Column *out, Error *error) {
    Buffer json = buffer_make(run->scratch);
    if (!column_allocate(run->arena, out, stamped->row_count, error))
        return false;
    for (size_t row = 0; row < stamped->row_count; row++) {
        Text entry = column_value(stamped->columns, row).text;
        json.length = 0;
        buffer_add(&json, text_slice(entry, 0, entry.length - 1));
        for (const Column *stamp = stamped->columns + 1; stamp < stamped->columns + stamped->column_count;
             stamp++) {
            buffer_add_byte(&json, ',');
            json_write_string(&json, text_of(stamp->name));
            buffer_add_byte(&json, ':');
            value_write_json(&json, column_value(stamp, row));
        }
        buffer_add_byte(&json, '}');
        out->texts[row] = buffer_text(&json);
        if (!task_tick(run->task, row, error) || !buffer_check(&json, error) ||
            !arena_keep(run->arena, &out->texts[row], error))
            return false;
    }
    return true;
}

bool stamp_cycles(StepRun *run, const Expansion *expansion, const Table *problems, Rows *cycles,
                  Error *error) {
    size_t width = 1 + problems->column_count - PROBLEMS_FIXED_COLUMNS;
    Table shape = {NEW(run->scratch, Column, width, error), width}, stamped;
    Column *entries = NEW(run->arena, Column, 1, error);
    if (!shape.columns || !entries)
        return false;
    for (size_t i = 1; i < width; i++) {
        shape.columns[i] = problems->columns[PROBLEMS_FIXED_COLUMNS + i - 1];
        if (!(shape.columns[i].name = name_member(run->scratch, shape.columns[i].name, error)))
            return false;
    }
    *entries = column_schema(cycles->table.columns);
    PlacedRows placed;
    if (!rows_collect(run->task, run->scratch, cycles, SIZE_MAX, &placed.table, error) ||
        !place_entries(run, expansion, &placed, error) ||
        !stamp_table(run, expansion, placed, &shape, &stamped, error))
        return false;
    *cycles = (Rows){{entries, 1, stamped.row_count}};
    return fold_stamps(run, &stamped, entries, error);
}

bool stamp_findings(StepRun *run, const Expansion *expansion, const Table *shape, Findings *findings,
                    Error *error) {
    if (shape->column_count == PROBLEMS_FIXED_COLUMNS)
        return true;
    return stamp_problems(run, expansion, shape, findings, error) &&
           stamp_cycles(run, expansion, shape, &findings->cycles, error);
}
