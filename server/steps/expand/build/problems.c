#include "steps/expand/build/problems.h"

#include "steps/expand/ports/batch.h"
#include "table/hierarchy.h"

const char *const PROBLEM_KINDS[] = {PROBLEM_KIND_NAMES, NULL};

enum { COLUMN_KIND, COLUMN_NODE_ID, COLUMN_PARENT_ID, COLUMN_STEP, COLUMN_SOURCE, COLUMN_ROW, COLUMN_HINT };

bool problems_note(Problems *problems, ProblemKind kind, Problem problem, Error *error) {
    ProblemList *list = &problems->lists[kind];
    if (!RESERVE(problems->step->arena, list->items, list->capacity, list->count + 1, error))
        return false;
    list->items[list->count++] = problem;
    return true;
}

static const Table *input_of(const Problems *problems) {
    return problems->step->inputs[0].table;
}

void problem_hint(const Problems *problems, Problem problem, Buffer *out) {
    const Text *ids = problems->ids.texts;
    uint32_t other_row = problem.cause ? origin_row(table_origin(input_of(problems), problem.other_row)) : 0;
    switch (problem.cause) {
    case CAUSE_UNKNOWN:
        break;
    case CAUSE_NEAR_MISS:
        buffer_format(out, "Did you mean \"%.*s\"? That id differs only in letter case, spaces or zeros.",
                      TEXT_ARG(ids[problem.other_row]));
        break;
    case CAUSE_ROOT_MARKER:
    case CAUSE_ONLY_MISSING_PARENT:
        buffer_format(out, "If \"%.*s\" means that there is no parent, add it to \"root_values\".",
                      TEXT_ARG(problems->parents.texts[problem.row]));
        if (problem.cause == CAUSE_ONLY_MISSING_PARENT)
            buffer_add_string(out, " If it is a top that has no row, give \"child\" in place of \"id\".");
        break;
    case CAUSE_NO_ROOT_ROW:
        buffer_add_string(out, "No row is a root. If tops have no rows, give \"child\" in place of \"id\".");
        break;
    case CAUSE_SEVERAL_PARENTS:
        buffer_format(out, "The cell seems to list \"%.*s\" and other parents. A \"split\" step parts them.",
                      TEXT_ARG(ids[problem.other_row]));
        break;
    case CAUSE_SAME_ID:
    case CAUSE_SAME_EDGE:
        if (other_row)
            buffer_format(out, "The %s first appears on row %u.",
                          problem.cause == CAUSE_SAME_ID ? "id" : "edge", other_row);
        break;
    case CAUSE_SHARED_ID:
        buffer_add_string(out,
                          "The id is on several rows. If they are different things, give each its own id.");
        break;
    case CAUSE_DROPPED:
        buffer_add_string(out, "Its parent is missing, and \"orphans\" is \"drop\".");
        break;
    case CAUSE_CONDITION:
        buffer_add_string(out, "None of its rows passes \"condition\".");
        break;
    }
}

static Value text_or_null(Text text) {
    return (Value){.type = TYPE_TEXT, .is_null = !text.length, .text = text};
}

static bool put_problem(const Problems *problems, ProblemKind kind, Problem problem, Buffer *hint,
                        Batch *batch, Error *error) {
    Column *columns = batch->table.columns;
    size_t at = batch->table.row_count;
    RowOrigin origin = table_origin(input_of(problems), problem.row);
    hint->length = 0;
    problem_hint(problems, problem, hint);
    column_set(&columns[COLUMN_KIND], at, text_or_null(text_of(PROBLEM_KINDS[kind])));
    column_set(&columns[COLUMN_NODE_ID], at, column_value(&problems->ids, problem.row));
    column_set(&columns[COLUMN_PARENT_ID], at, column_value(&problems->parents, problem.row));
    column_set(&columns[COLUMN_STEP], at, text_or_null(text_of(problems->step->name)));
    column_set(&columns[COLUMN_SOURCE], at, text_or_null(text_of(task_source(batch->task, origin).step)));
    column_set(&columns[COLUMN_ROW], at,
               (Value){.type = TYPE_INTEGER, .is_null = !origin, .integer = origin_row(origin)});
    columns[COLUMN_HINT].nulls[at] = !hint->length;
    return batch_keep_text(batch, COLUMN_HINT, hint, error) && batch_add_row(batch, error);
}

static bool produce_problems(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const Problems *problems = state;
    Buffer hint = buffer_make(scratch);
    Batch batch;
    if (!batch_start(&batch, task, scratch, &problems->shape, sink, error))
        return false;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        for (size_t i = 0; i < problems->lists[kind].count; i++)
            if (!put_problem(problems, kind, problems->lists[kind].items[i], &hint, &batch, error))
                return false;
    return batch_flush(&batch, error);
}

static bool declare_problems(Step *step, Port *port, InputColumn id, InputColumn parent, Error *error) {
    static const struct {
        const char *name;
        Type type;
        bool reads_id;
        bool reads_parent;
    } COLUMNS[] = {
        {"kind", TYPE_TEXT, true, true},
        {"node_id", TYPE_TEXT, true, false},
        {"parent_id", TYPE_TEXT, false, true},
        {"step", TYPE_TEXT},
        {"source", TYPE_TEXT},
        {"row", TYPE_INTEGER},
        {"hint", TYPE_TEXT, true, true},
    };
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!port_add(step, port, COLUMNS[i].name, COLUMNS[i].type, "reported", error) ||
            (COLUMNS[i].reads_id && !trace_column(step, &port_last(port)->origins, id, error)) ||
            (COLUMNS[i].reads_parent && !trace_column(step, &port_last(port)->origins, parent, error)))
            return false;
    return true;
}

bool problems_publish(Problems *problems, Port *port, InputColumn id, InputColumn parent, Error *error) {
    Step *step = problems->step;
    if (!declare_problems(step, port, id, parent, error))
        return false;
    problems->shape = port->rows.table;
    port->rows.produce = produce_problems;
    port->rows.state = problems;
    port->rows.produced_count = 0;
    step->findings.problem_counts = json_object();
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        size_t count = problems->lists[kind].count;
        port->rows.produced_count += count;
        if (count)
            json_object_set_new(step->findings.problem_counts, PROBLEM_KINDS[kind],
                                json_integer((json_int_t)count));
    }
    step->findings.problems = port->rows;
    return true;
}
