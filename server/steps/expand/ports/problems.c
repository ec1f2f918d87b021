/* The port `problems`. Its rows are worded only when they are read. */
#include "steps/expand/ports/ports.h"

enum { COLUMN_KIND, COLUMN_NODE_ID, COLUMN_PARENT_ID, COLUMN_STEP, COLUMN_SOURCE, COLUMN_ROW, COLUMN_HINT };

static Column COLUMNS[] = {{"kind", TYPE_TEXT}, {"node_id", TYPE_TEXT}, {"parent_id", TYPE_TEXT},
                           {"step", TYPE_TEXT}, {"source", TYPE_TEXT},  {"row", TYPE_INTEGER},
                           {"hint", TYPE_TEXT}};
static const Table SCHEMA = {COLUMNS, COUNT_OF(COLUMNS)};

bool problems_declare(StepBinder *binder, Error *error) {
    const ExpandSettings *settings = binder->details;
    BoundPort *port = &binder->ports[PORT_PROBLEMS];
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        bool reads_both = i == COLUMN_KIND || i == COLUMN_HINT;
        if (!port_add(binder, port, COLUMNS[i].name, COLUMNS[i].type, "reported", error))
            return false;
        for (size_t part = 0; part < settings->id_parts.count; part++) {
            InputColumns *origins = &port_last(port)->origins;
            if (((reads_both || i == COLUMN_NODE_ID) &&
                 !trace_column(binder, origins, settings->id_parts.items[part], error)) ||
                ((reads_both || i == COLUMN_PARENT_ID) &&
                 !trace_column(binder, origins, settings->parent_parts.items[part], error)))
                return false;
        }
    }
    return trace_sources(binder, &port->influences, FROM_EDGES | FROM_CONDITION, error);
}

static Value text_or_null(Text text) {
    return (Value){.type = TYPE_TEXT, .is_null = !text.length, .text = text};
}

static bool put_problem(const Expansion *expansion, ProblemKind kind, Problem problem, Buffer *hint,
                        PortBatch *batch, Error *error) {
    const Problems *problems = &expansion->problems;
    Column *columns = batch->table.columns;
    size_t at = batch->table.row_count;
    RowOrigin origin = problem_origin(problems, &expansion->rows, problem);
    hint->length = 0;
    problem_hint(problems, &expansion->rows, problem, hint);
    column_set(&columns[COLUMN_KIND], at, text_or_null(text_of(PROBLEM_KINDS[kind])));
    column_set(&columns[COLUMN_NODE_ID], at, column_value(&problems->ids, problem.row));
    column_set(&columns[COLUMN_PARENT_ID], at, column_value(&problems->parents, problem.row));
    column_set(&columns[COLUMN_STEP], at, text_or_null(text_of(expansion->settings.step->name)));
    column_set(&columns[COLUMN_SOURCE], at, text_or_null(text_of(task_source(batch->task, origin).step)));
    column_set(&columns[COLUMN_ROW], at,
               (Value){.type = TYPE_INTEGER, .is_null = !origin, .integer = origin_row(origin)});
    columns[COLUMN_HINT].nulls[at] = !hint->length;
    return batch_keep_text(batch, COLUMN_HINT, hint, error) && batch_add_row(batch, error);
}

static bool produce_problems(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const Expansion *expansion = state;
    const Problems *problems = &expansion->problems;
    Buffer hint = buffer_make(scratch);
    PortBatch batch;
    if (!batch_start(&batch, task, scratch, &SCHEMA, sink, error))
        return false;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        for (size_t i = 0; i < problems->lists[kind].count; i++)
            if (!put_problem(expansion, kind, problems->lists[kind].items[i], &hint, &batch, error))
                return false;
    return batch_flush(&batch, error);
}

Rows problem_rows(const Expansion *expansion) {
    Rows rows = {SCHEMA, produce_problems, expansion};
    for (int kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        rows.produced_count += expansion->problems.lists[kind].count;
    return rows;
}
