/* A row has one origin, and after a join that is its left row. But a loop or an orphan is mended where the
 * parent is written, which may be in the other file.
 *
 * Steps that only keep, drop, pair or reorder rows share their input's values. So the first step that has a
 * column's values is the one that made them, and a value's slot says on which of that step's rows. If a
 * `select` computed them from one other column, the search goes on with that one. */
#include "steps/expand/parent_origins.h"

extern const StepType SELECT_STEP;

typedef struct {
    const StepRun *run;
    const Port *port;
    size_t column;
} Maker;

static Maker find_maker(const StepRun *asker, const void *values) {
    for (const StepRun *run = asker->context->runs; values && run < asker; run++)
        for (const Port *port = run->ports; port < run->ports + run->step->port_count; port++)
            for (size_t i = 0; i < port->rows.table.column_count; i++)
                if (port->rows.table.columns[i].values == values)
                    return (Maker){run, port, i};
    return (Maker){0};
}

/* The one column that the values were computed from, row by row; else NULL. */
static const Column *computed_from(Maker maker) {
    const InputColumns *origins = &maker.port->bound->derivations[maker.column].origins;
    if (maker.run->step->type != &SELECT_STEP || origins->count != 1)
        return NULL;
    return &maker.run->inputs[0].table->columns[origins->items[0].column];
}

bool parent_origins_find(const StepRun *run, size_t column, ParentOrigins *out, Error *error) {
    const void *values = run->inputs[0].table->columns[column].values;
    const uint32_t *slots =
        NULL; /* for each slot of the parents, that of the maker's column; NULL if the same */
    size_t slot_count = 0;
    for (Maker maker = find_maker(run, values); maker.run;) {
        const Table *table = &maker.port->rows.table;
        const uint32_t *selection = table->columns[maker.column].selection;
        const Column *earlier = selection ? NULL : computed_from(maker);
        Column next = earlier ? *earlier : table->origins;
        /* A `read` with `where` selects the same slots of its values and its origins. */
        if (selection && selection != next.selection)
            return true;
        next.selection = selection ? NULL : next.selection;
        slot_count = slots ? slot_count : table->row_count;
        if (slots && !column_select(run->arena, &next, slots, slot_count, &next, error))
            return false;
        if (!earlier) {
            *out = (ParentOrigins){column, values, next};
            return true;
        }
        slots = next.selection;
        maker = find_maker(maker.run, next.values);
    }
    return true;
}
