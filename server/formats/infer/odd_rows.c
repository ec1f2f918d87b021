/* Reports and exports put more than data below their header: units, headings, totals, notes, the header again
 * on each page, or a second table. Read as data, such a row becomes a node or doubles a sum; skipped by
 * mistake, a row is lost. So each check says how certain it is, and review_decide skips the row, refuses the
 * file or only warns. What the options state always wins. Totals have a module of their own. */
#include "formats/infer/odd_rows.h"

#include "formats/infer/indent.h"
#include "formats/infer/infer.h"
#include "formats/spelling/spelling.h"
#include "table/dictionary.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_CODE_LETTERS = 3,
    MOST_UNIT_BYTES = 16,
    MOST_FOOTER_ROWS = 20,
    MOST_GAPS_SEEN = 1000,
    MOST_ROWS_SEEN = 1000
};

static Text first_value(const Grid *grid, size_t row) {
    Text cell = {0};
    for (size_t column = 0; column < grid->column_count && !cell.length; column++)
        cell = trim_cell(grid_cell(grid, row, column));
    return cell;
}

static void write_way_out(char *out, size_t size, RowPosition position, uint32_t number) {
    if (position == POSITION_START)
        snprintf(out, size, "To start the data below it, set \"first_row\" to %" PRIu32 ".", number + 1);
    else if (position == POSITION_END)
        snprintf(out, size, "To end the table above it, set \"last_row\" to %" PRIu32 ".", number - 1);
    else
        snprintf(out, size, "Remove such rows, or leave them out with \"where\".");
}

bool review_decide(RowReview *review, OddRow odd, Error *error) {
    const FileOptions *options = &review->reading->options;
    const Grid *grid = review->grid;
    assert(odd.row + odd.count <= review->end);
    if (is_indented_parent(grid, odd.row))
        return true;
    if ((odd.position == POSITION_START && (options->first_row || review->is_headless)) ||
        (odd.position == POSITION_END && options->last_row && options->odd_rows != ODD_ROWS_SKIP))
        odd.certainty = CERTAINTY_FAINT;
    if (odd.certainty == CERTAINTY_DOUBTFUL && options->odd_rows == ODD_ROWS_SKIP)
        odd.certainty = CERTAINTY_PLAIN;

    uint32_t number = row_number(grid, odd.row);
    Text start = first_value(grid, odd.row);
    char way_out[80];
    write_way_out(way_out, sizeof way_out, odd.position, number);
    Warning warning = warning_at(review->reading, grid, odd.row, odd.code, way_out);
    if (odd.certainty == CERTAINTY_DOUBTFUL) {
        error_set(error, ERROR_AMBIGUOUS_FILE, "row %" PRIu32 " (\"%.*s\") may be data, or %s", number,
                  TEXT_ARG(start), odd.looks_like);
        error_hint(
            error,
            "Set \"odd_rows\" to \"skip\" to leave such rows out, or to \"keep\" if they are data.%s%s",
            odd.position == POSITION_MIDDLE ? "" : " ", odd.position == POSITION_MIDDLE ? "" : way_out);
        error_locate(error, warning.location);
        return false;
    }
    bool skips = odd.certainty == CERTAINTY_PLAIN;
    if (skips)
        warning.hint = "If it is data, set \"odd_rows\" to \"keep\".";
    task_warn(review->reading->task, warning, "row %" PRIu32 " (\"%.*s\") looks like %s, and was %s", number,
              TEXT_ARG(start), odd.looks_like,
              !skips          ? "read as data"
              : odd.count > 1 ? "skipped with the rows below it"
                              : "skipped");
    if (!skips)
        return true;
    if (!review->is_skipped && !(review->is_skipped = NEW(&review->scratch, bool, grid->row_count, error)))
        return false;
    memset(review->is_skipped + odd.row, true, odd.count ? odd.count : 1);
    if (odd.position == POSITION_END)
        review->end = odd.row;
    return true;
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

static bool is_code(Text cell) {
    bool has_digit = false;
    for (size_t i = 0; i < cell.length; i++)
        has_digit |= is_digit(cell.bytes[i]);
    return has_digit && !has_space(cell);
}

/* Whether the sample holds a row's first cell in another column, as it holds a parent's id. */
static bool is_named_in_sample(const Sample *sample, size_t named_row) {
    Text id = trim_cell(grid_cell(sample->grid, named_row, 0));
    for (size_t row = 0; id.length && row < sample->rows; row++)
        for (size_t column = 1; row != named_row && column < sample->width; column++)
            if (text_equal(sample_cell(sample, row, column), id))
                return true;
    return false;
}

/* The same over the whole table, in one pass for all the listed rows. Leaves listed those that are not. */
static bool drop_named_rows(RowReview *review, size_t *rows, size_t *count, Error *error) {
    const Grid *grid = review->grid;
    Dictionary ids;
    bool *is_named = NEW(&review->scratch, bool, *count, error);
    if (!is_named || !dictionary_start(&ids, &review->scratch, *count, error))
        return false;
    uint64_t lengths = 0;
    for (size_t i = 0; i < *count; i++) {
        Text id = first_value(grid, rows[i]);
        uint32_t number;
        if (!dictionary_add(&ids, id, &number, error))
            return false;
        lengths |= length_bit(id);
    }
    for (size_t column = 1; lengths && column < grid->column_count; column++)
        for (size_t row = 0; grid->columns[column].cells && row < grid->row_count; row++) {
            Text cell = grid_cell(grid, row, column);
            uint32_t number = lengths & length_bit(cell) ? dictionary_find(&ids, cell) : NO_ROW;
            if (number != NO_ROW && cell.bytes != first_value(grid, row).bytes)
                is_named[number] = true;
            if (!task_tick(review->reading->task, row, error))
                return false;
        }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (!is_named[dictionary_find(&ids, first_value(grid, rows[i]))])
            rows[kept++] = rows[i];
    *count = kept;
    return true;
}

/* Cells such as "Code" or "Parent", over a next row that has none. */
static size_t count_usual_names(const Grid *grid, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < grid->column_count && column < SAMPLE_COLUMNS; column++)
        count += is_usual_name(grid_cell(grid, row, column)) &&
                 !(row + 1 < grid->row_count && is_usual_name(grid_cell(grid, row + 1, column)));
    return count;
}

typedef enum { HEADINGS_NONE, HEADINGS_SAME, HEADINGS_OTHER } Headings;

/* Another export may write the names in another case. But under the header a,b,c, the row A,B,C is data. */
static bool has_telling_heading(const Grid *grid, size_t width) {
    for (size_t column = 0; column < width; column++)
        if (grid->columns[column].heading.length > MOST_CODE_LETTERS ||
            is_usual_name(grid->columns[column].heading))
            return true;
    return false;
}

/* Whether a row is the header again, or most of its names with others or in another order. */
static Headings compare_with_header(const Grid *grid, size_t row) {
    size_t width = grid->column_count < SAMPLE_COLUMNS ? grid->column_count : SAMPLE_COLUMNS;
    bool (*equal)(Text, Text) = has_telling_heading(grid, width) ? text_equal_folded : text_equal;
    size_t same = 0;
    size_t known = 0;
    uint64_t seen = 0;
    for (size_t column = 0; column < width; column++) {
        Text cell = trim_cell(grid_cell(grid, row, column));
        same += equal(cell, grid->columns[column].heading);
        for (size_t other = 0; cell.length && other < width; other++)
            if (!(seen >> other & 1) && equal(cell, grid->columns[other].heading)) {
                seen |= UINT64_C(1) << other;
                known++;
                break;
            }
    }
    return known < 2                ? HEADINGS_NONE
           : same == width          ? HEADINGS_SAME
           : 3 * known >= 2 * width ? HEADINGS_OTHER
                                    : HEADINGS_NONE;
}

/* After an empty row: usual names for columns, or words where the table has numbers or dates. */
static bool starts_table(const Sample *sample, size_t row) {
    const Grid *grid = sample->grid;
    size_t contrasts = 0;
    for (size_t column = 0; column < sample->width; column++) {
        Text cell = trim_cell(grid_cell(grid, row, sample->columns[column]));
        if (classify_cell(cell) > CELL_WORD)
            return false;
        contrasts += cell.length && !is_filler(cell) && sample->classes[0][column] > CELL_WORD &&
                     sample->classes[row < sample->rows ? row - 1 : 1][column] > CELL_WORD;
    }
    bool has_rows =
        row + 1 < grid->row_count && count_filled(grid, row) > 1 && count_filled(grid, row + 1) > 1;
    return count_usual_names(grid, row) > 1 ||
           (contrasts > 0 && has_rows && !is_named_in_sample(sample, row));
}

/* Whether the rows of a block follow on line by line, and none has a cell of these lengths in the column. */
static bool is_plain_block(const Grid *grid, GridBlock block, uint64_t lengths) {
    size_t above = block.first ? block.first - 1 : 0, last = block.end - 1;
    const Text *cells = grid->columns[block.column].cells;
    uint64_t found = 0;
    for (size_t row = block.first; cells && row < block.end; row++)
        found |= length_bit(cells[row]);
    return !(found & lengths) && grid->origins[last] - grid->origins[above] == (RowOrigin)(last - above);
}

static bool review_later_headers(RowReview *review, Error *error) {
    const Grid *grid = review->grid;
    /* Bit sets of the headings' lengths, in all and by first letter, spare most rows the comparison. */
    uint64_t any_lengths = 0;
    uint64_t lengths[UINT8_MAX + 1] = {0};
    for (size_t column = 0; column < grid->column_count; column++) {
        Text heading = grid->columns[column].heading;
        if (heading.length)
            any_lengths |= lengths[(uint8_t)heading.bytes[0] | ' '] |= length_bit(heading);
    }
    size_t named_column = grid->columns[0].heading.length ? 0 : 1;
    bool is_double_spaced = follows_gap(grid, 1) && grid->row_count > 2 && follows_gap(grid, 2);
    for (size_t row = 0, gaps = 0; row < review->end; row++) {
        if (row % GRID_BLOCK_ROWS == 0 && review->end - row > GRID_BLOCK_ROWS &&
            is_plain_block(grid, (GridBlock){named_column, row, row + GRID_BLOCK_ROWS}, any_lengths))
            row += GRID_BLOCK_ROWS - 1;
        Text cell = grid_cell(grid, row, named_column);
        bool may_repeat = (any_lengths & length_bit(cell)) && cell.length &&
                          (lengths[(uint8_t)cell.bytes[0] | ' '] & length_bit(cell));
        Headings headings = may_repeat ? compare_with_header(grid, row) : HEADINGS_NONE;
        bool skips_lines = row > 0 && row_number(grid, row) > row_number(grid, row - 1) + 1;
        bool is_apart = skips_lines && !is_double_spaced && gaps++ < MOST_GAPS_SEEN && follows_gap(grid, row);
        if (!task_tick(review->reading->task, row, error))
            return false;
        if (headings == HEADINGS_SAME) {
            OddRow odd = {"repeated_header", "the header again", POSITION_MIDDLE, CERTAINTY_PLAIN, row};
            if (!review_decide(review, odd, error))
                return false;
        } else if ((headings == HEADINGS_OTHER && row > 0) ||
                   (is_apart && starts_table(&review->sample, row))) {
            OddRow odd = {
                "second_table",   "the header of another table", POSITION_END, CERTAINTY_DOUBTFUL, row,
                review->end - row};
            return review_decide(review, odd, error);
        }
    }
    return true;
}

static bool is_year(Text cell) {
    return cell.length == 4 && (text_starts_with(cell, TEXT("19")) || text_starts_with(cell, TEXT("20"))) &&
           is_digit(cell.bytes[2]) && is_digit(cell.bytes[3]);
}

/* A heading over several columns is saved in each of them, or else only in the first. */
static bool shares_heading(const Grid *grid, size_t left, size_t right) {
    Text heading = grid->columns[right].heading;
    return heading.length == 0 || text_equal(heading, grid->columns[left].heading);
}

/* Whether the first row may be the lower half of a header, even though it holds numbers: it has no id, and
 * beside columns' names it has only years, or cells that tell apart the columns under one heading. */
static bool continues_header(const RowReview *review) {
    const Grid *grid = review->grid;
    size_t subheadings = 0;
    if (review->is_headless)
        return false;
    for (size_t column = 0; column < grid->column_count; column++) {
        Text cell = trim_cell(grid_cell(grid, 0, column)), below = trim_cell(grid_cell(grid, 1, column));
        bool is_name = (is_usual_name(cell) && !is_usual_name(below)) ||
                       (cell.length && text_equal(cell, grid->columns[column].heading));
        if (is_name || (cell.length == 0 && (column > 0 || below.length)))
            continue;
        bool is_spanned = (column > 1 && shares_heading(grid, column - 1, column)) ||
                          (column + 1 < grid->column_count && shares_heading(grid, column, column + 1));
        if (column == 0 || !(is_spanned || (is_year(cell) && !is_year(below))))
            return false;
        subheadings++;
    }
    return subheadings > 1;
}

/* The first row, if it has short words over columns of numbers or usual names over other values. */
static bool review_units(RowReview *review, Error *error) {
    const Sample *sample = &review->sample;
    size_t units = 0;
    size_t others = 0; /* words that may well be values */
    bool are_short_words = true;
    for (size_t column = 0; column < sample->width; column++) {
        Text cell = sample_cell(sample, 0, column);
        if (cell.length == 0 || is_filler(cell))
            continue;
        are_short_words &= sample->classes[0][column] == CELL_WORD && cell.length <= MOST_UNIT_BYTES;
        if (class_below(sample, 0, column) >= CELL_NUMBER)
            units++;
        else
            others += !strchr("-([", cell.bytes[0]);
    }
    Text id = trim_cell(grid_cell(review->grid, 0, 0));
    bool lacks_id = (id.length == 0 || strchr("-([", id.bytes[0])) && grid_cell(review->grid, 1, 0).length;
    size_t names = count_usual_names(review->grid, 0);
    OddRow odd = {"units_row", "units or more of the header", POSITION_START};
    if (are_short_words && units > 0 && others == 0 && lacks_id)
        odd.certainty = CERTAINTY_PLAIN;
    else if ((are_short_words && units > 1) || (names > 1 && names == count_filled(review->grid, 0)) ||
             continues_header(review))
        odd.certainty = CERTAINTY_DOUBTFUL;
    else if (names < 2)
        return true;
    return review_skips(review, 0) || is_named_in_sample(sample, 0) || review_decide(review, odd, error);
}

/* "(3 rows)", "* provisional", "Source: HR" */
static bool reads_as_note(Text cell) {
    return cell.length && (strchr("(*#`", cell.bytes[0]) || text_find(cell, TEXT(": ")) != SIZE_MAX ||
                           text_ends_with(cell, TEXT(":")));
}

/* A sparse row with words where its neighbour has a code. A root may look the same, but its children name
 * it. */
static bool is_words_among_codes(const Sample *sample, size_t row) {
    const Grid *grid = sample->grid;
    size_t neighbour = row ? row - 1 : 1;
    Text cell = trim_cell(grid_cell(grid, row, 0));
    if (cell.length == 0 || is_code(cell) || !is_code(trim_cell(grid_cell(grid, neighbour, 0))))
        return false;
    size_t filled = count_filled(grid, row);
    return filled <= 2 && filled < count_filled(grid, neighbour) && !is_totals_label(cell) &&
           !is_named_in_sample(sample, row);
}

bool are_ids_codes(const Sample *sample) {
    for (size_t row = 0; row < sample->rows; row++) {
        Text id = trim_cell(grid_cell(sample->grid, row, 0));
        if (!is_code(id) && count_filled(sample->grid, row) > 1 && !is_totals_label(id) && !reads_as_note(id))
            return false;
    }
    return true;
}

/* A sparse row with a note, or with words after an empty row, where the first row has neither. */
static bool starts_footer(const Grid *grid, size_t row) {
    Text cell = grid_cell(grid, row, 0);
    Text usual = grid_cell(grid, 0, 0);
    bool is_alone = count_filled(grid, row) == 1;
    if (is_totals_label(cell) && !is_alone)
        return false;
    if (reads_as_note(cell) && !reads_as_note(usual))
        return is_alone || follows_gap(grid, row);
    return follows_gap(grid, row) && !follows_gap(grid, 1) && has_space(cell) &&
           (is_alone || !has_space(usual));
}

/* The first row of the notes below the table; the table's end if there are none. */
static size_t find_footer(const RowReview *review) {
    const Grid *grid = review->grid;
    size_t footer = review->end;
    for (size_t row = footer - 1; row > 0 && review->end - row <= MOST_FOOTER_ROWS; row--) {
        if (grid->depths && grid->depths[row] != NO_DEPTH && grid->depths[row] > grid->depths[0])
            break; /* an indented row belongs to the list */
        if (starts_footer(grid, row) || is_words_among_codes(&review->sample, row))
            footer = row;
        else if (count_filled(grid, row) > 2 || classify_cell(grid_cell(grid, row, 0)) == CELL_NUMBER ||
                 (count_filled(grid, row) == 2 && !has_space(grid_cell(grid, row, 0))))
            break;
    }
    return footer;
}

/* Notes are plain when they hold only words, and no row of the table is set apart or written as they are. */
static Certainty judge_footer(const RowReview *review, size_t footer) {
    const Grid *grid = review->grid;
    Text start = grid_cell(grid, footer, 0);
    bool is_apart = follows_gap(grid, footer);
    bool is_note = reads_as_note(start) && (is_apart || has_space(start) || text_is(start, "```"));
    is_apart &=
        footer > 2 || count_filled(grid, 0) > 1; /* else there is hardly a table to stand apart from */
    for (size_t row = 1; row < footer && row < MOST_ROWS_SEEN; row++) {
        Text cell = grid_cell(grid, row, 0);
        is_apart &= !follows_gap(grid, row) || is_totals_label(cell);
        is_note &= !reads_as_note(cell) || is_totals_label(cell);
    }
    bool are_words = true;
    for (size_t row = footer; row < review->end; row++)
        are_words &= count_filled(grid, row) == 1 || text_ends_with(grid_cell(grid, row, 0), TEXT(":")) ||
                     (reads_as_note(grid_cell(grid, row, 0)) && count_filled(grid, row) < grid->column_count);
    if (are_words && (is_note || (is_apart && has_space(start))))
        return CERTAINTY_PLAIN;
    bool stands_out = is_note || (has_space(start) && are_ids_codes(&review->sample)) ||
                      (is_apart && count_filled(grid, footer) < count_filled(grid, footer - 1));
    return stands_out ? CERTAINTY_DOUBTFUL : CERTAINTY_FAINT;
}

static bool review_footer(RowReview *review, size_t footer, Error *error) {
    size_t rows[MOST_FOOTER_ROWS];
    size_t count = review->end - footer;
    if (count == 0)
        return true;
    OddRow odd = {"footer_row", "a note below the table", POSITION_END, judge_footer(review, footer), footer,
                  count};
    for (size_t i = 0; i < count; i++)
        rows[i] = footer + i;
    if (!drop_named_rows(review, rows, &count, error))
        return false;
    return count < odd.count || review_decide(review, odd, error);
}

/* Headings of sections, such as "Sales team" between the ids E1 and E2. */
static bool review_headings(RowReview *review, size_t end, Error *error) {
    size_t *rows = NULL;
    size_t count = 0;
    size_t capacity = 0;
    /* Only a table with a heading among its first rows is searched to its end. */
    for (size_t row = 0; row < end && (count || row < MOST_ROWS_SEEN); row++) {
        if (!task_tick(review->reading->task, row * 64 + 63, error))
            return false;
        if (review_skips(review, row) || !is_words_among_codes(&review->sample, row))
            continue;
        if (!RESERVE(&review->scratch, rows, capacity, count + 1, error))
            return false;
        rows[count++] = row;
    }
    if (count && !drop_named_rows(review, rows, &count, error))
        return false;
    bool stand_out = count && are_ids_codes(&review->sample);
    bool has_phrase = false;
    for (size_t i = 0; i < count; i++)
        has_phrase |= has_space(first_value(review->grid, rows[i]));
    OddRow odd = {"heading_row", "a section's heading", POSITION_MIDDLE,
                  stand_out && has_phrase ? CERTAINTY_DOUBTFUL : CERTAINTY_FAINT};
    for (size_t i = 0; i < count && (i == 0 || odd.certainty != CERTAINTY_FAINT); i++) {
        odd.row = rows[i];
        if (!review_decide(review, odd, error))
            return false;
    }
    return true;
}

static bool review_rows(RowReview *review, Error *error) {
    take_sample(&review->sample, review->grid);
    if (!review_later_headers(review, error) || !review_units(review, error))
        return false;
    size_t footer = find_footer(review);
    if (!review_footer(review, footer, error))
        return false;
    if (!review_totals(review, error))
        return false;
    return review->grid->depths || review_headings(review, footer, error);
}

bool settle_odd_rows(const Reading *reading, Grid *grid, Error *error) {
    if (grid->row_count < 2 || grid->column_count < 2 || reading->options.odd_rows == ODD_ROWS_KEEP)
        return true;
    RowReview review = {reading, grid, arena_make(grid->arena->budget), .end = grid->row_count,
                        .is_headless = true};
    for (size_t column = 0; column < grid->column_count; column++)
        review.is_headless &= grid->columns[column].heading.length == 0;
    bool ok = review_rows(&review, error);
    if (ok && review.is_skipped)
        grid_drop_rows(grid, review.is_skipped);
    arena_free(&review.scratch);
    return ok;
}
