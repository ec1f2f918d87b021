/* Rows that are probably not data. They are kept, since only their author knows, and each gets a warning
 * that says how to leave it out. */
#include "formats/infer/header.h"
#include "formats/infer/spelling.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_UNIT_BYTES = 16, MOST_FOOTER_ROWS = 20, MOST_GAPS_SEEN = 1000, MOST_ROWS_SEEN = 1000 };

/* Short words over columns of numbers, and next to nothing over the others. */
static bool is_units_row(const Sample *sample) {
    size_t units = 0;
    size_t others = 0;
    for (size_t column = 0; column < sample->width; column++) {
        Text cell = sample_cell(sample, 0, column);
        if (cell.length == 0)
            continue;
        if (sample->classes[0][column] != CELL_WORD || cell.length > MOST_UNIT_BYTES)
            return false;
        if (class_below(sample, 0, column) >= CELL_NUMBER)
            units++;
        else
            others += !strchr("-([", cell.bytes[0]);
    }
    return units > 1 || (units == 1 && others == 0 &&
                         (sample->columns[0] > 0 || sample->classes[0][0] == CELL_EMPTY ||
                          class_below(sample, 0, 0) == CELL_WORD));
}

static size_t count_usual_names(const Grid *grid, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < grid->column_count && column < SAMPLE_COLUMNS; column++)
        count += is_usual_name(grid_cell(grid, row, column)) &&
                 !(row + 1 < grid->row_count && is_usual_name(grid_cell(grid, row + 1, column)));
    return count;
}

static bool is_totals_label(Text cell) {
    static const char *const WORDS[] = {"total",  "totals", "sum",    "subtotal",       "summe",
                                        "gesamt", "totaal", "totale", "gesamtergebnis", "summa",
                                        "suma",   "razem",  "итого",  "合計",           "合计"};
    if (text_ends_with(cell, TEXT(":")))
        cell.length--;
    Text word;
    for (size_t count = 0; count < 2 && text_next_piece(&cell, TEXT(" "), &word); count++)
        for (size_t i = 0; i < COUNT_OF(WORDS); i++)
            if (text_equal_folded(word, text_of(WORDS[i])))
                return true;
    return false;
}

/* Numbers after a label such as "Grand total", or with the first cell, which the first rows fill, empty. */
static bool is_totals_row(const Grid *grid, size_t row) {
    size_t labels = 0;
    size_t numbers = 0;
    for (size_t column = 0; column < grid->column_count; column++) {
        Text cell = trim_cell(grid_cell(grid, row, column));
        CellClass kind = classify_cell(cell);
        numbers += kind == CELL_NUMBER;
        if (kind == CELL_DATE || (kind == CELL_WORD && (numbers > 0 || !is_totals_label(cell))))
            return false;
        labels += kind == CELL_WORD;
    }
    bool lacks_id = grid_cell(grid, row, 0).length == 0 && grid_cell(grid, row - 1, 0).length > 0 &&
                    grid_cell(grid, 0, 0).length > 0;
    return numbers > 0 && (labels == 1 || (labels == 0 && lacks_id));
}

static size_t count_filled(const Grid *grid, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < grid->column_count; column++)
        count += grid_cell(grid, row, column).length > 0;
    return count;
}

static bool has_space(Text cell) {
    return text_find(cell, TEXT(" ")) != SIZE_MAX;
}

/* "(3 rows)", "* provisional", "Source: HR" */
static bool reads_as_note(Text cell) {
    return cell.length && (strchr("(*#`", cell.bytes[0]) || text_find(cell, TEXT(": ")) != SIZE_MAX ||
                           text_ends_with(cell, TEXT(":")));
}

static bool is_code(Text cell) {
    bool has_digit = false;
    for (size_t i = 0; i < cell.length; i++)
        has_digit |= is_digit(cell.bytes[i]);
    return has_digit && !has_space(cell);
}

static bool is_named_elsewhere(const Sample *sample, Text id) {
    for (size_t row = 0; row < sample->rows; row++)
        for (size_t column = 1; column < sample->width; column++)
            if (text_equal(sample_cell(sample, row, column), id))
                return true;
    return false;
}

/* A sparse row that starts with "Subtotal", or with words where its neighbour has a code. A root may look
 * the same, but then its children name it. */
static bool is_aside(const Sample *sample, size_t row) {
    const Grid *grid = sample->grid;
    size_t neighbour = row ? row - 1 : 1;
    Text cell = trim_cell(grid_cell(grid, row, 0));
    Text usual = trim_cell(grid_cell(grid, neighbour, 0));
    size_t filled = count_filled(grid, row);
    if (cell.length == 0 || usual.length == 0 || filled >= count_filled(grid, neighbour))
        return false;
    bool is_odd = is_totals_label(cell) ? row > 0 && is_totals_row(grid, row)
                                        : filled <= 2 && is_code(usual) && !is_code(cell);
    return is_odd && !is_named_elsewhere(sample, cell);
}

static void warn_of_aside(const Reading *reading, const Sample *sample, size_t first, size_t end) {
    for (size_t row = first; row < end && row < MOST_ROWS_SEEN; row++)
        if (is_aside(sample, row)) {
            task_warn(reading->task,
                      warning_at(reading, sample->grid, row, "heading_row",
                                 "Remove such rows, or leave them out with \"where\"."),
                      "row %" PRIu32 " (\"%.*s\") looks like a heading or a subtotal, and was read as data",
                      row_number(sample->grid, row), TEXT_ARG(grid_cell(sample->grid, row, 0)));
            return;
        }
}

/* A sparse row with a note, or with words after an empty row, where the first row has neither. */
static bool starts_footer(const Grid *grid, size_t row) {
    Text cell = grid_cell(grid, row, 0);
    Text usual = grid_cell(grid, 0, 0);
    bool is_alone = count_filled(grid, row) == 1;
    if (reads_as_note(cell) && !reads_as_note(usual))
        return is_alone || follows_gap(grid, row);
    return follows_gap(grid, row) && !follows_gap(grid, 1) && has_space(cell) &&
           (is_alone || !has_space(usual));
}

/* The first row of the notes below the table; the row count if there are none. */
static size_t find_footer(const Sample *sample) {
    const Grid *grid = sample->grid;
    size_t footer = grid->row_count;
    for (size_t row = footer - 1; row > 0 && grid->row_count - row <= MOST_FOOTER_ROWS; row--) {
        if (starts_footer(grid, row) || is_aside(sample, row))
            footer = row;
        else if (count_filled(grid, row) > 2 || classify_cell(grid_cell(grid, row, 0)) == CELL_NUMBER ||
                 (count_filled(grid, row) == 2 && !has_space(grid_cell(grid, row, 0))))
            break;
    }
    return footer;
}

static void warn_of_end(const Reading *reading, const Grid *grid, size_t row, const char *code,
                        const char *what) {
    char hint[80];
    snprintf(hint, sizeof hint, "To end the table above it, set \"last_row\" to %" PRIu32 ".",
             row_number(grid, row) - 1);
    task_warn(reading->task, warning_at(reading, grid, row, code, hint),
              "row %" PRIu32 " looks like %s, and was read as data", row_number(grid, row), what);
}

static bool repeats_header(const Grid *grid, size_t row) {
    for (size_t column = 0; column < grid->column_count && column < 3; column++)
        if (!text_is(grid_cell(grid, row, column), grid->columns[column].name))
            return false;
    return true;
}

static void warn_of_later_header(const Reading *reading, const Grid *grid) {
    Text name = text_of(grid->columns[0].name);
    for (size_t row = 0, gaps = 0; row < grid->row_count; row++) {
        if (text_equal(grid_cell(grid, row, 0), name) && repeats_header(grid, row)) {
            task_warn(reading->task,
                      warning_at(reading, grid, row, "repeated_header",
                                 "Remove the row, or leave it out with \"where\"."),
                      "row %" PRIu32 " repeats the header, and was read as data", row_number(grid, row));
            return;
        }
        bool skips_lines = row > 0 && row_number(grid, row) > row_number(grid, row - 1) + 1;
        if (skips_lines && gaps++ < MOST_GAPS_SEEN && follows_gap(grid, row) &&
            count_usual_names(grid, row) > 1) {
            warn_of_end(reading, grid, row, "second_table", "the header of another table");
            return;
        }
    }
}

void warn_of_odd_rows(const Reading *reading, const Grid *grid) {
    if (grid->row_count < 2 || grid->column_count < 2)
        return;
    Sample sample;
    take_sample(&sample, grid);
    bool has_units = !repeats_header(grid, 0) && (is_units_row(&sample) || count_usual_names(grid, 0) > 1);
    if (has_units) {
        char hint[80];
        snprintf(hint, sizeof hint, "To start the data below it, set \"first_row\" to %" PRIu32 ".",
                 row_number(grid, 0) + 1);
        task_warn(reading->task, warning_at(reading, grid, 0, "units_row", hint),
                  "row %" PRIu32 " looks like units or more of the header, and was read as data",
                  row_number(grid, 0));
    }
    size_t footer = find_footer(&sample);
    if (footer < grid->row_count && is_totals_row(grid, footer))
        footer++;
    bool has_totals = footer > 1 && is_totals_row(grid, footer - 1);
    warn_of_aside(reading, &sample, has_units, footer - has_totals);
    if (has_totals)
        warn_of_end(reading, grid, footer - 1, "totals_row", "a row of totals");
    if (footer < grid->row_count)
        warn_of_end(reading, grid, footer, "footer_row", "a note below the table");
    warn_of_later_header(reading, grid);
}
