/* Guesses whichever of the id, parent and label columns were left out, and says so. */
#include "shapes/evidence.h"
#include "shapes/pairs.h"
#include "steps/expand/build/stages.h"

typedef struct {
    Step *step;
    const Table *table;
    Roles given;
    const Name *names;
} Guesser;

/* A loosely named column must also differ from row to row, as "Department Name" does not among staff. */
static bool rank_label(const Guesser *guesser, const Roles *roles, size_t column, int *rank, Error *error) {
    const Column *values = &guesser->table->columns[column];
    bool is_possible = column != roles->parent && values->type == TYPE_TEXT && !values->is_blank;
    *rank = is_possible ? name_label_rank(&guesser->names[column], &guesser->names[roles->id]) : 0;
    if (!*rank || *rank >= SURE_LABEL_RANK)
        return true;
    Variety variety;
    if (!column_variety(guesser->step, column, VARIETY_ROWS, &variety, error))
        return false;
    if (roles->is_edge_list || variety.distinct * 4 < variety.rows * 3)
        *rank = 0;
    return true;
}

static bool guess_label(const Guesser *guesser, Roles *roles, Error *error) {
    int best_rank = 0;
    for (size_t column = 0; column < guesser->table->column_count; column++) {
        int rank;
        if (!rank_label(guesser, roles, column, &rank, error))
            return false;
        if (rank && rank >= best_rank) {
            roles->label = rank > best_rank && column != roles->id ? column : NO_COLUMN;
            best_rank = rank;
        }
    }
    return true;
}

static bool report(const Guesser *guesser, const Roles *roles, Error *error) {
    Step *step = guesser->step;
    const struct {
        const char *option;
        size_t given;
        size_t column;
    } guesses[] = {{roles->is_edge_list ? "child" : "id", guesser->given.id, roles->id},
                   {"parent", guesser->given.parent, roles->parent},
                   {"label", guesser->given.label, roles->label}};
    Buffer list = buffer_make(step->scratch);
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        if (guesses[i].column == guesses[i].given)
            continue;
        Text name = text_of(guesser->table->columns[guesses[i].column].name);
        step_fill_option(step, guesses[i].option, json_from_text(name));
        buffer_format(&list, "%s%s \"%.*s\"", list.length ? ", " : "", guesses[i].option, TEXT_ARG(name));
    }
    if (list.length)
        task_warn(step->task, (Warning){"guessed", "If a guess is wrong, set that option."}, "guessed %s",
                  buffer_string(&list));
    return buffer_check(&list, error);
}

static Name *read_names(Step *step, const Table *table, Error *error) {
    Name *names = NEW(step->scratch, Name, table->column_count, error);
    Buffer folded = buffer_make(step->scratch);
    for (size_t i = 0; names && i < table->column_count; i++) {
        folded.length = 0;
        buffer_add_folded(&folded, text_of(table->columns[i].name));
        names[i] = name_read(buffer_string(&folded));
    }
    return buffer_check(&folded, error) ? names : NULL;
}

bool guess_roles(Step *step, Roles *roles, Error *error) {
    const Table *table = step->inputs[0].table;
    Name *names = read_names(step, table, error);
    Guesser guesser = {step, table, *roles, names};
    return names &&
           ((roles->id != NO_COLUMN && roles->parent != NO_COLUMN) ||
            guess_pair(step, names, roles, error)) &&
           (roles->label != NO_COLUMN || guess_label(&guesser, roles, error)) &&
           report(&guesser, roles, error);
}
