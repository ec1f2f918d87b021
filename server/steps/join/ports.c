/* The columns of a join's ports, and what each comes from. */
#include "steps/join/join.h"
#include "table/stack.h"

static bool trace_matching(StepBinder *binder, const Join *join, InputColumns *influences, Error *error) {
    static const size_t INPUTS[] = {LEFT, RIGHT};
    for (size_t key = 0; key < join->key_count; key++) {
        for (size_t side = LEFT; side < JOIN_SIDES; side++) {
            if (!trace_column(binder, influences, (InputColumn){side, join->keys[key].columns[side]}, error))
                return false;
        }
    }
    for (size_t i = 0; i < join->order.columns.count; i++)
        if (!trace_column(binder, influences, join->order.columns.items[i], error))
            return false;
    return trace_expression(binder, influences, join->condition, INPUTS, error);
}

/* Marks the right columns that appear only as their left twins. */
static void pair_twins(Join *join, bool *is_twin) {
    for (size_t column = 0; column < join->tables[LEFT]->column_count; column++)
        join->twins[column] = NO_COLUMN;
    for (size_t key = 0; key < join->key_count; key++) {
        const size_t *columns = join->keys[key].columns;
        Text left = text_trim(text_of(join_key_column(join, key, LEFT)->name));
        Text right = text_trim(text_of(join_key_column(join, key, RIGHT)->name));
        if (join->twins[columns[LEFT]] == NO_COLUMN && text_equal_folded(left, right)) {
            join->twins[columns[LEFT]] = columns[RIGHT];
            is_twin[columns[RIGHT]] = true;
        }
    }
}

static bool declare_left_column(StepBinder *binder, const Join *join, BoundPort *port, size_t column,
                                Error *error) {
    const Column *source = &join->tables[LEFT]->columns[column];
    InputColumn left = {LEFT, column}, right = {RIGHT, join->twins[column]};
    if (right.column == NO_COLUMN || !join_keeps_unmatched(join, RIGHT))
        return port_pass(binder, port, left, NULL, error);
    if (join->type == JOIN_RIGHT)
        return port_pass(binder, port, right, source->name, error);
    StackPart parts[] = {{source}, {&join->tables[RIGHT]->columns[right.column]}};
    if (!port_declare(binder, port, source->name, stack_schema(parts, JOIN_SIDES), "merged", error))
        return false;
    InputColumns *origins = &port_last(port)->origins;
    return trace_column(binder, origins, left, error) && trace_column(binder, origins, right, error);
}

static bool declare_right_column(StepBinder *binder, const Join *join, BoundPort *port, size_t column,
                                 Error *error) {
    const Table *right = join->tables[RIGHT];
    const char *own_name = right->columns[column].name;
    const char *name = port_free_name(binder, port, own_name, "right_", error);
    /* The new name must not be what another right column is called already. */
    while (name && name != own_name && table_find(right, name) != NO_COLUMN) {
        name = arena_format(binder->arena, error, "right_%s", name);
        name = port_free_name(binder, port, name, "right_", error);
    }
    /* A lookup keeps the left rows as they are, so matching decides only what it adds to them. */
    return name && port_pass(binder, port, (InputColumn){RIGHT, column}, name, error) &&
           (join->type != JOIN_LOOKUP || trace_matching(binder, join, &port_last(port)->influences, error));
}

static bool declare_result(StepBinder *binder, Join *join, BoundPort *port, Error *error) {
    const Table *left = join->tables[LEFT], *right = join->tables[RIGHT];
    bool *is_twin = NEW(binder->arena, bool, right->column_count, error);
    if (!is_twin || !(join->twins = NEW(binder->arena, size_t, left->column_count, error)))
        return false;
    pair_twins(join, is_twin);
    for (size_t column = 0; column < left->column_count; column++) {
        if (!declare_left_column(binder, join, port, column, error))
            return false;
    }
    for (size_t column = 0; column < right->column_count; column++) {
        if (!is_twin[column] && !declare_right_column(binder, join, port, column, error))
            return false;
    }
    /* The left's columns keep their names, so its foreign keys can guide a further join. */
    port->schema.name = left->name;
    port->schema.catalog = left->catalog;
    return join->type == JOIN_LOOKUP || trace_matching(binder, join, &port->influences, error);
}

bool join_declare_ports(StepBinder *binder, Join *join, Error *error) {
    BoundPort *ports = binder->ports;
    for (size_t side = LEFT; side < JOIN_SIDES; side++) {
        BoundPort *port = &ports[PORT_LEFT_UNMATCHED + side];
        if (!port_pass_all(binder, port, side, error) ||
            !trace_matching(binder, join, &port->influences, error))
            return false;
    }
    return declare_result(binder, join, &ports[PORT_RESULT], error);
}
