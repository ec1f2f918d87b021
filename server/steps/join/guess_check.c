/* Keys that were guessed from names alone may be wrong, and a join on wrong keys still gives rows. So the
 * guess is refused if the condition or the rows speak against it. */
#include "steps/join/join.h"

static bool reads_column(const Expr *expr, size_t column) {
    size_t count;
    const ColumnUse *uses = expr_columns(expr, &count);
    for (size_t i = 0; i < count; i++)
        if (uses[i].column == column)
            return true;
    return false;
}

/* A condition that compares a key column with something else says that the column is no key. */
static bool check_condition(const Join *join, Error *error) {
    Conjuncts parts = {0};
    if (join->condition && !expr_conjuncts(join->condition, join->run->scratch, &parts, error))
        return false;
    for (size_t i = 0; i < parts.term_count; i++) {
        bool is_waived = parts.terms[i].waivers[LEFT] || parts.terms[i].waivers[RIGHT];
        for (size_t key = 0; !is_waived && key < join->key_count; key++) {
            bool left = reads_column(parts.terms[i].left, join->keys[key].columns[LEFT]);
            bool right = reads_column(parts.terms[i].right, join->keys[key].columns[RIGHT]);
            if (left == right && (!left || parts.terms[i].comparison == COMPARE_EQUAL))
                continue;
            error_set(error, ERROR_AMBIGUOUS_COLUMNS,
                      "\"%s\" looks like one, but the condition compares it in another way",
                      join_key_column(join, key, left ? LEFT : RIGHT)->name);
            return join_ask_for_keys(join, error);
        }
    }
    return true;
}

static bool refuse_at_row(const Join *join, size_t row, const char *fault, Error *error) {
    Buffer detail = buffer_make(join->run->scratch);
    join_describe_keys(join, &detail);
    buffer_add_string(&detail, ", but ");
    join_add_key_text(join, LEFT, row, &detail);
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "the names suggest %s %s", buffer_string(&detail), fault);
    table_locate(join->run->task, join->tables[LEFT], row, NULL, error);
    return join_ask_for_keys(join, error);
}

/* A key tells apart the rows of at least one side. */
static bool check_one_side_is_unique(const Join *join, const KeyMatch *match, Error *error) {
    bool *is_found = NEW(join->run->scratch, bool, match->known.count, error);
    bool *repeats = is_found ? NEW(join->run->scratch, bool, match->known.count, error) : NULL;
    if (!repeats)
        return false;
    for (size_t row = 0; row < join->tables[RIGHT]->row_count; row++) {
        uint32_t group = match->known.numbers[row];
        if (group != NO_ROW)
            repeats[group] = match->known.first_rows[group] != row;
    }
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        uint32_t group = match->found[row];
        if (group == NO_ROW || !repeats[group])
            continue;
        if (is_found[group])
            return refuse_at_row(join, row, "repeats on both sides", error);
        is_found[group] = true;
    }
    return task_check(join->run->task, error);
}

/* If one key alone finds a single right row where all of them find none, the others, such as "name" or
 * "status", may share their names by chance. */
static bool check_key_alone(const Join *join, const KeyMatch *match, size_t key, Arena *arena, Error *error) {
    KeyMatch alone = {&match->keys[key], 1, match->known_rows, match->sought_rows};
    if (!keys_match(join->run->task, arena, &alone, error))
        return false;
    for (size_t row = 0; alone.known.count == alone.known_rows && row < alone.sought_rows; row++) {
        if (alone.found[row] == NO_ROW || match->found[row] != NO_ROW)
            continue;
        const char *fault =
            arena_format(arena, error, "matches only by \"%s\"", join_key_column(join, key, LEFT)->name);
        return fault && refuse_at_row(join, row, fault, error);
    }
    return true;
}

bool join_check_guess(const Join *join, const KeyMatch *match, Error *error) {
    if (!join_keys_are_from_names(join))
        return true;
    if (!check_condition(join, error))
        return false;
    if (!join->tables[LEFT]->row_count || !join->tables[RIGHT]->row_count)
        return true;
    for (size_t key = 0; join->key_count > 1 && key < join->key_count; key++) {
        Arena arena = arena_make(&join->run->task->budget);
        bool ok = check_key_alone(join, match, key, &arena, error);
        arena_free(&arena);
        if (!ok)
            return false;
    }
    if (!join_finds_any_key(join, match))
        return refuse_at_row(join, 0, "has no match, and nor has any other row", error);
    /* A condition, an order or a lookup has its own way to leave one match. */
    return join_narrows_keys(join) || join->type == JOIN_LOOKUP ||
           check_one_side_is_unique(join, match, error);
}
