/* Finds the rows that only add others up. "Total" alone is one, and so is "Europe Total" where "Europe" is a
 * label too. "Total Cleaning" is none, and nor is a "Total" that has rows indented under it. */
#include "shapes/ids.h"
#include "steps/nest/nest.h"

static Text cell_at(const Nest *nest, size_t level, size_t row, char spelling[VALUE_TEXT_SIZE]) {
    return text_trim_any(column_spelling(nest_column(nest, level), row, spelling));
}

/* The levels that the row has, from `first` up to `end`, which is 0 if it has none. */
static void find_span(const Nest *nest, size_t row, size_t *first, size_t *end) {
    *first = *end = 0;
    for (size_t level = 0; level < nest->bound->labels.count; level++) {
        char spelling[VALUE_TEXT_SIZE];
        if (!cell_at(nest, level, row, spelling).length)
            continue;
        *first = *end ? *first : level;
        *end = level + 1;
    }
}

static bool gather_labels(const Nest *nest, Dictionary *labels, Error *error) {
    StepRun *run = nest->run;
    size_t rows = nest->input->row_count;
    uint32_t *numbers = NEW(run->scratch, uint32_t, rows, error);
    if (!numbers || !dictionary_start(labels, run->scratch, 0, error))
        return false;
    for (size_t level = 0; level < nest->bound->labels.count; level++) {
        Column spelled;
        if (!column_spell(run->scratch, nest_column(nest, level), rows, &spelled, error) ||
            !dictionary_add_column(labels, run->task, &spelled, rows, numbers, error))
            return false;
    }
    return true;
}

static bool is_total(const Nest *nest, const Dictionary *labels, size_t row) {
    char spelling[VALUE_TEXT_SIZE];
    size_t first, end, first_below = 0, end_below;
    Text subject;
    find_span(nest, row, &first, &end);
    if (!end || !looks_like_total(cell_at(nest, end - 1, row, spelling), &subject))
        return false;
    if (row + 1 < nest->input->row_count)
        find_span(nest, row + 1, &first_below, &end_below);
    return first_below < end && (!subject.length || dictionary_find(labels, subject) != NO_ROW);
}

bool nest_mark_totals(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    size_t rows = nest->input->row_count, count = 0, first = 0;
    bool *marks = NEW(run->scratch, bool, rows, error);
    Dictionary labels;
    if (!marks || !gather_labels(nest, &labels, error))
        return false;
    for (size_t row = 0; row < rows; row++) {
        if (!task_tick(run->task, row, error))
            return false;
        marks[row] = is_total(nest, &labels, row);
        if (marks[row] && !count++)
            first = row;
    }
    nest->is_total = marks;
    if (count)
        task_warn(run->task,
                  (Warning){"totals_skipped", "To make nodes of them, set \"skip_totals\" to false.",
                            nest_locate(nest, first, NULL)},
                  "%zu of %zu rows %s", count, rows,
                  count == 1 ? "is a total, and no node" : "are totals, and no nodes");
    return true;
}
