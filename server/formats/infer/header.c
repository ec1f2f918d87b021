/* Finds the row that names a table's columns. People put titles, export notes and group headings above it,
 * and some files have none. Each of the first rows gets a profile of how it differs from the rows below: a
 * word above numbers speaks for a header, a number above numbers for data. The header is the last row that
 * does not read as data and has only titles and notes above it, which is usually the first. Any other outcome
 * gets a warning, and a first row that could as well be something else is refused. */
#include "formats/infer/infer.h"

#include "formats/infer/indent.h"
#include "formats/infer/sample.h"
#include "formats/spelling/spelling.h"
#include "table/dictionary.h"
#include "table/table.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ROWS_ABOVE = 40 };

static const char HINT[] =
    "If that is wrong, set \"header_row\" to the header's row, or to 0 if there is none.";

/* How a row's cells compare with those below them. */
typedef struct {
    size_t filled;
    size_t contrasts; /* unlike the numbers or dates below */
    size_t matches;   /* numbers, dates or codes, with nothing to say that they are names */
    size_t names;     /* usual names for columns, over values that are not */
    size_t used_below;
    bool is_prose; /* a space follows each delimiter, as in a sentence with commas */
} RowProfile;

static bool is_year(Text cell) {
    int64_t year;
    return text_to_integer(cell, &year) && year >= 1900 && year <= 2100;
}

/* A year that heads amounts. */
static bool is_year_heading(const Sample *sample, size_t row, size_t column) {
    return sample->classes[row][0] != CELL_NUMBER && is_year(sample_cell(sample, row, column)) &&
           !(row + 1 < sample->rows && is_year(sample_cell(sample, row + 1, column)) &&
             is_year(sample_cell(sample, sample->rows - 1, column)));
}

/* E001 and E017. */
static bool differ_in_digits(Text a, Text b) {
    bool has_digit = false;
    for (size_t i = 0; a.length == b.length && i < a.length; i++) {
        if (a.bytes[i] != b.bytes[i] && !(is_digit(a.bytes[i]) && is_digit(b.bytes[i])))
            return false;
        has_digit |= is_digit(a.bytes[i]);
    }
    return has_digit;
}

/* Or A01 and A011, as in a classification. */
static bool are_like_codes(Text a, Text b) {
    bool ends_in_digit = a.length && is_digit(a.bytes[a.length - 1]);
    return differ_in_digits(a, b) ||
           (ends_in_digit && b.length > a.length && differ_in_digits(a, text_slice(b, 0, a.length)));
}

static bool is_code_like_those_below(const Sample *sample, size_t row, size_t column) {
    Text cell = sample_cell(sample, row, column);
    return row + 2 < sample->rows && are_like_codes(cell, sample_cell(sample, row + 1, column)) &&
           are_like_codes(cell, sample_cell(sample, row + 2, column));
}

static bool is_name_over_values(const Sample *sample, size_t row, size_t column) {
    size_t alike = 0;
    for (size_t below = row + 1; sample->is_name[row][column] && below < sample->rows; below++)
        alike += sample->is_name[below][column];
    return sample->is_name[row][column] && 2 * alike < sample->rows - row;
}

static bool is_prose(const Sample *sample, size_t row) {
    size_t spaced = 0;
    for (size_t column = 1; column < sample->width; column++) {
        Text cell = grid_cell(sample->grid, row, sample->columns[column]);
        if (cell.length && cell.bytes[0] != ' ')
            return false;
        spaced += cell.length > 0;
    }
    return spaced > 0;
}

static RowProfile profile_row(const Sample *sample, size_t row) {
    RowProfile profile = {.is_prose = is_prose(sample, row)};
    for (size_t column = 0; column < sample->width; column++) {
        CellClass own = sample->classes[row][column];
        CellClass below = class_below(sample, row, column);
        profile.used_below += below != CELL_EMPTY;
        if (own == CELL_EMPTY)
            continue;
        profile.filled++;
        if (below >= CELL_NUMBER && is_filler(sample_cell(sample, row, column)))
            continue; /* the NULL that stands for a root's parent is no column's name */
        profile.names += is_name_over_values(sample, row, column);
        if (below >= CELL_NUMBER && own != below)
            profile.contrasts++;
        else if (own == CELL_WORD ? is_code_like_those_below(sample, row, column)
                                  : !is_year_heading(sample, row, column))
            profile.matches++;
    }
    return profile;
}

static bool rows_are_equal(const Sample *sample, size_t a, size_t b) {
    for (size_t column = 0; column < sample->width; column++)
        if (!text_equal(sample_cell(sample, a, column), sample_cell(sample, b, column)))
            return false;
    return true;
}

/* How many of a row's cells other rows hold too, as they hold a parent's id but not a column's name. */
static size_t count_recurring(const Sample *sample, size_t row, bool in_own_column) {
    bool recurs[SAMPLE_COLUMNS] = {0};
    Text cells[SAMPLE_COLUMNS];
    for (size_t column = 0; column < sample->width; column++)
        cells[column] = sample_cell(sample, row, column);
    for (size_t other = in_own_column ? row + 1 : 0; other < sample->rows; other++) {
        if (rows_are_equal(sample, row, other))
            continue;
        for (size_t place = 0; place < sample->width; place++) {
            Text cell = sample_cell(sample, other, place);
            size_t end = in_own_column ? place + 1 : sample->width;
            for (size_t column = in_own_column ? place : 0; cell.length && column < end; column++)
                recurs[column] |= text_equal(cells[column], cell);
        }
    }
    size_t count = 0;
    for (size_t column = 0; column < sample->width; column++)
        count += recurs[column];
    return count;
}

static bool column_holds(const Sample *sample, size_t column, size_t first_row, Text wanted) {
    for (size_t row = first_row; row < sample->rows; row++)
        if (text_equal(sample_cell(sample, row, column), wanted))
            return true;
    return false;
}

/* Whether the first row's id is some other row's parent, in a column that holds nothing but such ids. */
static bool starts_with_parent(const Sample *sample) {
    Text id = sample_cell(sample, 0, 0);
    for (size_t column = 1; id.length && column < sample->width; column++) {
        bool holds_ids = column_holds(sample, column, 1, id);
        for (size_t row = 1; holds_ids && row < sample->rows; row++)
            holds_ids = sample->classes[row][column] == CELL_EMPTY ||
                        column_holds(sample, 0, 0, sample_cell(sample, row, column));
        if (holds_ids)
            return true;
    }
    return false;
}

static bool has_end(const Sample *sample, size_t row, Text end) {
    return text_equal(end, sample_cell(sample, row, 0)) || text_equal(end, sample_cell(sample, row, 1));
}

/* Whether the first row is a link like those below it: it has an end in common with the next, or both of its
 * ends are found again. */
static bool starts_with_link(const Sample *sample) {
    if (sample->width < 2 || sample->rows < 3 || rows_are_equal(sample, 0, 1))
        return false;
    size_t found = 0;
    for (size_t end = 0; end < 2; end++) {
        Text cell = sample_cell(sample, 0, end);
        if (cell.length == 0)
            return false;
        if (text_equal(cell, sample_cell(sample, 1, end)))
            return true;
        bool recurs = false;
        for (size_t row = 1; row < sample->rows && !recurs; row++)
            recurs = has_end(sample, row, cell) && !has_end(sample, row, sample_cell(sample, 0, !end));
        found += recurs;
    }
    return found == 2;
}

static bool is_list_heading(Text cell) {
    static const char *const WORDS[] = {"category",  "categories", "account", "accounts",   "item", "title",
                                        "hierarchy", "outline",    "unit",    "department", "task"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (text_equal_folded(cell, text_of(WORDS[i])))
            return true;
    return is_usual_name(cell);
}

/* The offset of the first character that may part a path's labels, or the cell's length. */
static size_t find_separator(Text cell) {
    size_t at = 0;
    while (at < cell.length && !strchr(">/\\|:=", cell.bytes[at]))
        at++;
    return at;
}

/* Whether a row of one cell is a line of an outline or a path, like those below it. */
static bool starts_list(const Sample *sample, size_t row) {
    Text cell = sample_cell(sample, row, 0);
    size_t indent = indent_width(grid_cell(sample->grid, row, sample->columns[0]));
    size_t separator = find_separator(cell);
    size_t deeper = 0;
    size_t paths = 0;
    if (cell.length == 0 || row + 1 == sample->rows || text_starts_with(cell, TEXT("# ")))
        return false;
    for (size_t below = row + 1; below < sample->rows; below++) {
        Text other = sample_cell(sample, below, 0);
        Text rest = text_trim(text_slice(other, cell.length, other.length));
        if (text_starts_with(other, cell) && rest.length &&
            (find_separator(rest) == 0 || rest.bytes[0] == '.'))
            return true;
        deeper += indent_width(grid_cell(sample->grid, below, sample->columns[0])) != indent;
        paths += separator < cell.length && memchr(other.bytes, cell.bytes[separator], other.length);
    }
    bool has_child = indent_width(grid_cell(sample->grid, row + 1, sample->columns[0])) > indent;
    bool follows_comment = row > 0 && text_starts_with(sample_cell(sample, row - 1, 0), TEXT("# "));
    size_t others = sample->rows - row - 1;
    if (2 * paths > others || (has_child && !is_list_heading(cell)))
        return true;
    return !is_list_heading(cell) && (4 * deeper >= others || is_digit(cell.bytes[0]) || follows_comment);
}

/* Whether a cell of the row is a usual name for a column, over paths of which it is not the top. */
static bool names_paths(const Sample *sample, size_t row) {
    enum { FEWEST_PATHS = 3 };
    for (size_t column = 0; column < sample->width && row + FEWEST_PATHS < sample->rows; column++) {
        Text cell = sample_cell(sample, row, column);
        bool is_name =
            is_list_heading(cell) || text_ends_with(cell, TEXT("path")) || text_ends_with(cell, TEXT("Path"));
        size_t paths = 0;
        for (size_t below = row + 1; is_name && below < sample->rows; below++) {
            Text other = sample_cell(sample, below, column);
            is_name = !text_starts_with(other, cell);
            paths += find_separator(other) < other.length;
        }
        if (is_name && find_separator(cell) == cell.length && 4 * paths >= 3 * (sample->rows - row - 1))
            return true;
    }
    return false;
}

static bool reads_as_data(const Sample *sample, RowProfile profile, size_t row) {
    if (profile.contrasts > 0 || profile.names > 1)
        return false;
    if (profile.matches > 0 || (sample->width == 1 && starts_list(sample, row)))
        return true;
    if (row > 0 || profile.names > 0)
        return false;
    bool heads_outline = profile.filled == 1 && sample->rows > 1 && sample->classes[0][0] != CELL_EMPTY &&
                         sample->width > 1 &&
                         indent_width(grid_cell(sample->grid, 1, sample->columns[0])) >
                             indent_width(grid_cell(sample->grid, 0, sample->columns[0]));
    bool heads_staircase = profile.filled == 1 && sample->rows > 2 && sample->classes[0][0] != CELL_EMPTY &&
                           sample->classes[1][0] == CELL_EMPTY && !follows_gap(sample->grid, 1) &&
                           profile_row(sample, 1).filled == 1;
    return heads_outline || heads_staircase || starts_with_parent(sample) || starts_with_link(sample);
}

static Text first_cell(const Sample *sample, size_t row) {
    for (size_t column = 0; column < sample->width; column++)
        if (sample->classes[row][column] != CELL_EMPTY)
            return sample_cell(sample, row, column);
    return TEXT("");
}

static bool stands_out(RowProfile profile) {
    return profile.contrasts > 0 && profile.matches == 0;
}

/* More than a title and a line or two of headings would be a table of their own. */
static bool has_table_above(const RowProfile *profiles, size_t header) {
    size_t full_rows = 0;
    for (size_t row = 0; row < header; row++)
        full_rows += profiles[row].filled >= profiles[header].filled;
    return full_rows > 3;
}

/* Whether `row` is a title, a note or a row of group headings, if `header` holds the names. */
static bool is_preamble(const Sample *sample, const RowProfile *profiles, size_t row, size_t header) {
    RowProfile own = profiles[row];
    RowProfile names = profiles[header];
    Text first = first_cell(sample, row);
    bool is_apart = follows_gap(sample->grid, header);
    bool is_clear = is_apart || stands_out(names);
    bool is_label = own.filled == 2 && text_ends_with(first, TEXT(":"));
    if (own.filled == 0 || (text_starts_with(first, TEXT("# ")) && own.names < 2) ||
        (is_label && (is_clear || names.filled > 2)))
        return true;
    if (names.names > 1 && names.names > own.names && names.matches == 0 &&
        names.filled >= names.used_below && header + 1 < sample->rows && !has_table_above(profiles, header))
        return true;
    if (own.names > 1)
        return false;
    if (header == 1 && names.names >= own.names && names.filled >= names.used_below &&
        names_paths(sample, header))
        return true;
    if (own.is_prose && !names.is_prose && names.filled >= names.used_below &&
        (is_clear || names.names > 0 || own.filled != names.filled))
        return true;
    bool is_last = header + 1 == sample->rows;
    size_t used = is_last && is_apart && own.filled == 1 ? names.filled : names.used_below;
    if (own.filled < names.filled && own.filled < used)
        return own.filled == 1 || is_clear || 2 * own.filled < names.filled;
    return own.filled <= 2 && own.filled <= names.filled && is_apart && stands_out(names) && own.matches == 0;
}

/* Below the first row, a sentence is a note or a value, unless the whole table is written that way. */
static bool may_be_later_header(const Sample *sample, RowProfile profile, size_t row) {
    bool is_sentence =
        profile.is_prose && profile.names == 0 && !stands_out(profile) &&
        !(follows_gap(sample->grid, row) && row + 2 < sample->rows && is_prose(sample, row + 1));
    return !is_sentence && count_recurring(sample, row, true) == 0 &&
           count_recurring(sample, row, false) < profile.filled;
}

size_t header_detect(const Grid *grid) {
    Sample sample;
    take_sample(&sample, grid);
    RowProfile profiles[MOST_ROWS_ABOVE + 1];
    size_t header = NO_HEADER;
    for (size_t row = 0; row < sample.rows && row <= MOST_ROWS_ABOVE; row++) {
        profiles[row] = profile_row(&sample, row);
        bool is_header = profiles[row].filled > 0 && !reads_as_data(&sample, profiles[row], row);
        for (size_t above = 0; is_header && above < row; above++)
            is_header = is_preamble(&sample, profiles, above, row);
        if (is_header && (row == 0 || may_be_later_header(&sample, profiles[row], row)))
            header = row;
    }
    return header;
}

/* `what` is the first row's other reading. A strong doubt fails, since a row would be lost or made up. */
static bool report_doubt(const Reading *reading, RowOrigin origin, const char *what, bool is_strong,
                         Error *error) {
    Location location = task_locate(reading->task, origin, NULL);
    uint32_t row = origin_row(origin);
    if (!is_strong) {
        task_warn(reading->task, (Warning){"doubtful_header", HINT, location},
                  "row %" PRIu32 " was taken as the header, though it could be %s", row, what);
        return true;
    }
    error_set(error, ERROR_AMBIGUOUS_FILE, "row %" PRIu32 " may be the header, or %s", row, what);
    error_hint(error, "Set \"header_row\" to the header's row, or to 0 if there is none.");
    error_locate(error, location);
    return false;
}

/* Whether an empty row or a sentence's spacing sets the first row apart from a second that has no values. */
static bool may_be_title(const Sample *sample, RowProfile profile) {
    bool is_apart = sample->rows > 2 && follows_gap(sample->grid, 1) && !follows_gap(sample->grid, 2);
    bool is_sentence = profile.is_prose && sample->rows > 1 && !is_prose(sample, 1);
    return profile.names == 0 && (is_apart || is_sentence) && profile_row(sample, 1).matches == 0;
}

/* Whether the second row is full of words that no other row holds, above a row whose words others do hold. */
static bool second_row_stands_alone(const Sample *sample) {
    return sample->rows > 2 && profile_row(sample, 1).filled == sample->width &&
           count_recurring(sample, 1, false) == 0 && count_recurring(sample, 2, false) > 0;
}

bool header_explain(const Reading *reading, const Grid *grid, size_t header, bool *is_presumed,
                    Error *error) {
    Sample sample;
    take_sample(&sample, grid);
    *is_presumed = false;
    if (sample.width == 0)
        return true;
    size_t row = header == NO_HEADER ? 0 : header;
    uint32_t number = row_number(grid, row);
    RowProfile first = profile_row(&sample, 0);
    if (header == NO_HEADER) {
        task_warn(reading->task, warning_at(reading, grid, row, "no_header", HINT),
                  "row %" PRIu32 " looks like data, so the table was read without a header", number);
    } else if (header > 0) {
        task_warn(reading->task, warning_at(reading, grid, row, "skipped_rows", HINT),
                  "row %" PRIu32 " was taken as the header, and what is above it (\"%.*s\") was skipped",
                  number, TEXT_ARG(first_cell(&sample, 0)));
    } else if (first.matches > 0) {
        bool starts_with_id = sample.classes[0][0] == CELL_NUMBER || is_code_like_those_below(&sample, 0, 0);
        return report_doubt(reading, grid->origins[0], "data", starts_with_id && first.names < 2, error);
    } else if (may_be_title(&sample, first)) {
        return report_doubt(reading, grid->origins[0], "a title", second_row_stands_alone(&sample), error);
    } else {
        *is_presumed = first.names < 2 && !stands_out(first);
    }
    return true;
}

/* The first column in which a row has one of `words`; NO_COLUMN if none, or if it is the header again. */
static size_t find_word(const Dictionary *words, const Text *header, const Grid *body, size_t row) {
    size_t found = NO_COLUMN;
    bool repeats_header = true;
    for (size_t column = 0; column < body->column_count && column < SAMPLE_COLUMNS; column++) {
        Text cell = trim_cell(grid_cell(body, row, column));
        if (found == NO_COLUMN && cell.length && dictionary_find(words, cell) != NO_ROW)
            found = column;
        repeats_header = repeats_header && text_equal(cell, trim_cell(header[column]));
    }
    return repeats_header ? NO_COLUMN : found;
}

/* Whether two columns draw on the same values, as ids and parents do. A column does so with itself. */
static bool share_values(Task *task, const Grid *body, const size_t columns[2], bool *shares, Error *error) {
    Arena scratch = arena_make(body->arena->budget);
    Dictionary values;
    bool ok = dictionary_start(&values, &scratch, SAMPLE_ROWS, error);
    for (size_t row = 0; ok && row < body->row_count; row++) {
        uint32_t number;
        ok = task_tick(task, row, error) &&
             dictionary_add(&values, grid_cell(body, row, columns[0]), &number, error);
    }
    for (size_t row = 0; ok && row < body->row_count && !*shares; row++) {
        Text cell = grid_cell(body, row, columns[1]);
        *shares = cell.length && dictionary_find(&values, cell) != NO_ROW;
        ok = task_tick(task, row, error);
    }
    arena_free(&scratch);
    return ok;
}

bool header_cross_check(const Reading *reading, const Text *header, RowOrigin origin, const Grid *body,
                        Error *error) {
    size_t width = body->column_count < SAMPLE_COLUMNS ? body->column_count : SAMPLE_COLUMNS;
    Arena scratch = arena_make(body->arena->budget);
    Dictionary words;
    size_t column_of_word[SAMPLE_COLUMNS];
    bool ok = dictionary_start(&words, &scratch, width, error);
    for (size_t column = 0; ok && column < width; column++) {
        Text cell = trim_cell(header[column]);
        uint32_t number;
        /* "Manager" may well be both a column's name and someone's job. */
        if (classify_cell(cell) == CELL_WORD && !is_usual_name(cell) &&
            (ok = dictionary_add(&words, cell, &number, error)))
            column_of_word[number] = column;
    }
    for (size_t row = 0; ok && row < body->row_count; row++) {
        size_t column = find_word(&words, header, body, row);
        if (column != NO_COLUMN) {
            Text word = trim_cell(grid_cell(body, row, column));
            size_t columns[] = {column, column_of_word[dictionary_find(&words, word)]};
            bool is_strong = false;
            char what[200];
            snprintf(what, sizeof what, "data: row %" PRIu32 " has \"%.*s\" too", row_number(body, row),
                     TEXT_ARG(word));
            ok = (width == 1 || share_values(reading->task, body, columns, &is_strong, error)) &&
                 report_doubt(reading, origin, what, is_strong, error);
            break;
        }
        ok = task_tick(reading->task, row, error);
    }
    arena_free(&scratch);
    return ok;
}

bool header_fail_empty(const Reading *reading, Error *error) {
    int64_t row = reading->options.header_row;
    error_set(error, ERROR_MALFORMED_FILE, "\"header_row\" is %" PRId64 ", but that row is empty", row);
    error_hint(error, "Rows count from 1, empty ones too. Leave \"header_row\" out to have it detected.");
    error_locate(error, (Location){.row = (uint64_t)row});
    return false;
}
