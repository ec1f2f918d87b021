/* People indent with spaces, tabs, a cell's format or grouped rows. Workbooks' readers turn the last two into
 * spaces, so only text is measured here. A row's depth is the rank of its indentation among all that occur,
 * which needs no guess at how wide a level is. */
#include "formats/infer/indent.h"

#include "base/limits.h"
#include "formats/infer/sample.h"

enum { TAB_WIDTH = 4, MOST_BY_CHANCE = 5, MOST_WIDTH = UINT16_MAX - 1 };

static bool is_space_or_branch(int32_t character) {
    return character == '\t' || character == ' ' || character == 0xA0 || character == 0x3000 ||
           (character >= 0x2002 && character <= 0x200A) || (character >= 0x2500 && character <= 0x257F);
}

/* Dashes, dots and bullets. A star at the very start is more often a footnote's. */
static bool is_mark(int32_t character, size_t width) {
    return character == '-' || character == '.' || character == '+' || character == 0x2013 ||
           character == 0x2014 || character == 0x2022 || (character == '*' && width > 0);
}

/* `*length` gets the number of bytes that the indentation takes. Marks belong to it if a space follows them,
 * or if there are several before a word: not in ".NET" or "-5". */
static size_t measure(Text cell, size_t *length) {
    size_t width = 0;
    size_t marks = 0;
    *length = 0;
    for (size_t at = 0; at < cell.length;) {
        size_t start = at;
        int32_t character = text_next_character(cell, &at);
        if (is_mark(character, width)) {
            marks++;
        } else if (is_space_or_branch(character)) {
            width += marks + (character == '\t' ? TAB_WIDTH : 1);
            marks = 0;
            *length = at;
        } else {
            bool counts = marks > 1 && (character < '0' || character > '9');
            width += counts ? marks : 0;
            *length = counts ? start : *length;
            break;
        }
    }
    return width < MOST_WIDTH ? width : MOST_WIDTH;
}

size_t indent_width(Text cell) {
    size_t length;
    return measure(cell, &length);
}

static Text without_indent(Text cell) {
    size_t length;
    measure(cell, &length);
    return trim_cell(text_slice(cell, length, cell.length));
}

/* A few stray spaces are no list, and nor are values that are padded to end in line. */
static bool is_indented(const Grid *grid, size_t column, size_t first) {
    size_t widths[SAMPLE_ROWS];
    size_t count = 0;
    size_t least = SIZE_MAX;
    size_t first_length = 0;
    bool end_in_line = true;
    bool are_numbers = true;
    for (size_t row = first; row < grid->row_count && row - first < SAMPLE_ROWS; row++) {
        Text cell = grid_cell(grid, row, column);
        if (without_indent(cell).length == 0)
            continue;
        first_length = count ? first_length : cell.length;
        end_in_line &= cell.length == first_length;
        are_numbers &= classify_cell(trim_cell(cell)) == CELL_NUMBER;
        widths[count] = indent_width(cell);
        least = widths[count] < least ? widths[count] : least;
        count++;
    }
    size_t deeper = 0;
    for (size_t i = 0; i < count; i++)
        deeper += widths[i] > least;
    return deeper && 4 * deeper >= count && !(end_in_line && (are_numbers || count > MOST_BY_CHANCE));
}

static bool holds_amounts(const Grid *grid, size_t column, size_t first) {
    for (size_t row = first; row < grid->row_count && row - first < SAMPLE_ROWS; row++) {
        Text cell = trim_cell(grid_cell(grid, row, column));
        if (classify_cell(cell) == CELL_WORD && !is_filler(cell))
            return false;
    }
    return column > 0;
}

size_t find_indented_column(const Grid *grid, size_t first) {
    for (size_t column = 0; column < grid->column_count && column < SAMPLE_COLUMNS; column++)
        if (is_indented(grid, column, first) && !holds_amounts(grid, column, first))
            return column;
    return NO_COLUMN;
}

size_t find_label_column(const Grid *grid, const char *name) {
    size_t rows = grid->row_count < SAMPLE_ROWS ? grid->row_count : SAMPLE_ROWS;
    for (size_t column = 0; column < grid->column_count; column++) {
        size_t words = 0;
        for (size_t row = 0; !name && row < rows; row++)
            words += classify_cell(trim_cell(grid_cell(grid, row, column))) == CELL_WORD;
        if (name ? text_equal_folded(text_of(name), text_of(grid->columns[column].name))
                 : 10 * words > 9 * rows)
            return column;
    }
    return NO_COLUMN;
}

static bool find_named_column(const Grid *grid, const char *name, size_t *out, Error *error) {
    Nearest nearest = {.wanted = name};
    *out = NO_COLUMN;
    for (size_t i = 0; i < grid->column_count; i++) {
        const char *own = grid->columns[i].name;
        if (strcmp(own, name) == 0 || (*out == NO_COLUMN && text_equal_folded(text_of(own), text_of(name))))
            *out = i;
        nearest_offer(&nearest, own);
    }
    if (*out != NO_COLUMN)
        return true;
    error_set(error, ERROR_UNKNOWN_COLUMN, "\"indent\" names \"%.*s\", but there is no such column",
              TEXT_ARG(text_of(name)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Set it to true to have the indented column found.");
    return false;
}

/* Whether a tab is deeper than four or more spaces depends on the editor that wrote them. */
static bool refuse_mixed(const Reading *reading, const Grid *grid, size_t column, Error *error) {
    size_t tabbed = NO_ROW;
    size_t spaced = NO_ROW;
    for (size_t row = 0; row < grid->row_count && (tabbed == NO_ROW || spaced == NO_ROW); row++) {
        Text cell = grid_cell(grid, row, column);
        tabbed = tabbed == NO_ROW && text_starts_with(cell, TEXT("\t")) ? row : tabbed;
        spaced = spaced == NO_ROW && text_starts_with(cell, TEXT("    ")) ? row : spaced;
    }
    if (tabbed == NO_ROW || spaced == NO_ROW)
        return true;
    error_set(error, ERROR_AMBIGUOUS_FILE, "row %u is indented with tabs and row %u with spaces",
              row_number(grid, tabbed), row_number(grid, spaced));
    error_hint(error,
               "Use one or the other throughout. If the file is no indented list, set \"indent\" to false.");
    error_locate(error, task_locate(reading->task, grid->origins[tabbed > spaced ? tabbed : spaced], NULL));
    return false;
}

/* Where levels are two or more spaces apart, a width that is one off from a commoner one is a slip of the
 * hand. */
static bool mend_slips(Grid *grid, Error *error) {
    size_t *counts = NEW(grid->arena, size_t, NO_DEPTH + 1, error);
    if (!counts)
        return false;
    size_t narrow_steps = 0;
    size_t wide_steps = 0;
    for (size_t row = 0, above = NO_DEPTH; row < grid->row_count; row++) {
        size_t width = grid->depths[row];
        if (width == NO_DEPTH)
            continue;
        counts[width]++;
        narrow_steps += width == above + 1;
        wide_steps += width > above + 1;
        above = width;
    }
    for (size_t row = 0; wide_steps > 1 && wide_steps >= 2 * narrow_steps && row < grid->row_count; row++) {
        uint16_t width = grid->depths[row];
        if (width > 0 && width != NO_DEPTH)
            grid->depths[row] =
                counts[width - 1] >= counts[width] ? width - 1 : width + (counts[width + 1] > counts[width]);
    }
    arena_release(grid->arena, counts);
    return true;
}

/* A list whose parents stand above their lines starts with one of its tops. */
static bool starts_below_top(const Grid *grid) {
    uint16_t first = NO_DEPTH;
    for (size_t row = 0; row < grid->row_count; row++) {
        first = first == NO_DEPTH ? grid->depths[row] : first;
        if (grid->depths[row] < first)
            return true;
    }
    return false;
}

static bool measure_column(const Reading *reading, Grid *grid, size_t column, Error *error) {
    Text *cells = grid->columns[column].cells;
    if (!refuse_mixed(reading, grid, column, error) ||
        !(grid->depths = NEW(grid->arena, uint16_t, grid->row_count, error)))
        return false;
    bool has_stars = grid->row_count && text_starts_with(grid_cell(grid, 0, column), TEXT("* "));
    for (size_t row = 0; row < grid->row_count; row++) {
        Text cell = grid_cell(grid, row, column);
        Text label = without_indent(cell);
        grid->depths[row] = label.length ? (uint16_t)indent_width(cell) : NO_DEPTH;
        if (!task_tick(reading->task, row, error))
            return false;
        if (label.length)
            cells[row] = text_slice(label, has_stars && text_starts_with(label, TEXT("* ")), label.length);
    }
    if (!mend_slips(grid, error))
        return false;
    grid->has_parents_below = starts_below_top(grid);
    grid->indented_name = grid->columns[column].name;
    return true;
}

bool measure_indents(const Reading *reading, Grid *grid, Error *error) {
    const char *name = reading->options.indent;
    size_t column = name ? NO_COLUMN : find_indented_column(grid, 0);
    if (name && !find_named_column(grid, name, &column, error))
        return false;
    if (column != NO_COLUMN && !measure_column(reading, grid, column, error))
        return false;
    for (size_t i = 0; i < grid->column_count; i++) {
        GridColumn *each = &grid->columns[i];
        for (size_t row = 0; each->cells && row < grid->row_count; row++)
            each->cells[row] = trim_cell(each->cells[row]);
        if (!task_check(reading->task, error))
            return false;
    }
    return true;
}

bool is_indented_parent(const Grid *grid, size_t row) {
    size_t child = grid->has_parents_below ? row - 1 : row + 1;
    return grid->depths && child < grid->row_count && grid->depths[child] != NO_DEPTH &&
           grid->depths[child] > grid->depths[row];
}

bool add_depth_column(Grid *grid, Error *error) {
    if (!grid->depths)
        return true;
    size_t column = grid->column_count;
    if (column == MAX_COLUMNS)
        return fail_column_limit(error);
    Arena scratch = arena_make(grid->arena->budget);
    Text *ranks = NEW(&scratch, Text, NO_DEPTH + 1, error); /* by width, as digits */
    bool ok = ranks && grid_widen(grid, column + 1, error);
    for (size_t row = 0; ok && row < grid->row_count; row++)
        ranks[grid->depths[row]].length = grid->depths[row] != NO_DEPTH;
    for (size_t width = 0, rank = 0; ok && width < NO_DEPTH; width++)
        if (ranks[width].length)
            ok = (ranks[width] = text_of(arena_format(grid->arena, error, "%zu", rank++))).bytes != NULL;
    for (size_t row = 0; ok && row < grid->row_count; row++)
        ok = grid_put(grid, row, column, ranks[grid->depths[row]], true, error);
    if (ok)
        grid->columns[column].name = "depth";
    ok = ok && grid_settle(grid, error) && rename_repeats(grid, &scratch, error);
    arena_free(&scratch);
    arena_release(grid->arena, grid->depths);
    grid->depths = NULL;
    return ok;
}
