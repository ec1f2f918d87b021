#include "shapes/guess.h"

#include "base/buffer.h"
#include "shapes/evidence.h"
#include "shapes/pairs.h"

/* A loosely named column must also differ from row to row, as "Department Name" does not among staff. */
static bool rank_label(const Specimen *specimen, const Name *names, const Roles *roles, size_t column,
                       int *rank, Error *error) {
    const Column *values = &specimen->table->columns[column];
    bool is_possible = column != roles->parent && values->type == TYPE_TEXT && !values->is_blank;
    *rank = is_possible ? name_label_rank(&names[column], &names[roles->id]) : 0;
    if (!*rank || *rank >= SURE_LABEL_RANK)
        return true;
    Variety variety;
    if (!column_variety(specimen, column, VARIETY_ROWS, &variety, error))
        return false;
    if (roles->is_edge_list || variety.distinct * 4 < variety.rows * 3)
        *rank = 0;
    return true;
}

static bool guess_label(const Specimen *specimen, const Name *names, Roles *roles, Error *error) {
    int best_rank = 0;
    for (size_t column = 0; column < specimen->table->column_count; column++) {
        int rank;
        if (!rank_label(specimen, names, roles, column, &rank, error))
            return false;
        if (rank && rank >= best_rank) {
            roles->label = rank > best_rank && column != roles->id ? column : NO_COLUMN;
            best_rank = rank;
        }
    }
    return true;
}

static Name *read_names(Arena *arena, const Table *table, Error *error) {
    Name *names = NEW(arena, Name, table->column_count, error);
    Buffer folded = buffer_make(arena);
    for (size_t i = 0; names && i < table->column_count; i++) {
        folded.length = 0;
        buffer_add_folded(&folded, text_of(table->columns[i].name));
        names[i] = name_read(buffer_string(&folded));
    }
    return buffer_check(&folded, error) ? names : NULL;
}

bool guess_roles(const Specimen *specimen, Roles *roles, Error *error) {
    Arena scratch = arena_make(&specimen->task->budget);
    Name *names = read_names(&scratch, specimen->table, error);
    bool ok = names != NULL;
    if (ok && (roles->id == NO_COLUMN || roles->parent == NO_COLUMN))
        ok = guess_pair(specimen, names, roles, error);
    if (ok && roles->label == NO_COLUMN)
        ok = guess_label(specimen, names, roles, error);
    arena_free(&scratch);
    return ok;
}
