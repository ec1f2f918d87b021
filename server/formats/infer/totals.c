/* Finds rows of totals, which would double every sum if they were read as data. A label alone proves little,
 * since a company or a hierarchy's top may be called Total, so this module does the arithmetic:
 * 1. List the rows that have a label such as "Total" and numbers after it.
 * 2. Stop if another row names one of them, as children name their parent: then they are nodes.
 * 3. Add up each column, and see whose numbers equal the sum of a run of rows above them.
 * In an indented list, a parent is always data, and its figures are no terms: its children's are. */
#include "formats/infer/indent.h"
#include "formats/infer/odd_rows.h"
#include "formats/spelling/spelling.h"
#include "table/dictionary.h"
#include "table/table.h"

#include <math.h>

enum { LABEL_COLUMNS = 16, MOST_LABEL_BYTES = 200, MOST_LONG_SEARCHES = 50 };

typedef struct {
    size_t row;
    size_t label_column;
    Text label;               /* empty for a last row of bare numbers */
    bool has_own_cells;       /* a code or words beside the label, as a row of data has */
    bool has_unsaved_formula; /* a sum that was never computed, which cannot be checked */
    uint64_t numbers;         /* a bit for each column after the label that holds one */
    uint64_t sums;            /* those of them that add up */
    size_t terms;             /* the most rows that one of those is the sum of */
} TotalsRow;

typedef struct {
    RowReview *review;
    TotalsRow *rows;
    size_t count;
    size_t capacity;
} Totals;

/* A column's sum from the first row on, without the rows of totals. */
typedef struct {
    long double sum;
    size_t terms;
} RunningSum;

static bool is_totals_word(Text word) {
    static const char *const WORDS[] = {"total",  "totals", "sum",    "subtotal",       "sub-total",
                                        "summe",  "gesamt", "totaal", "gesamtergebnis", "zwischensumme",
                                        "totale", "summa",  "suma",   "sous-total",     "razem",
                                        "итого",  "合計",   "合计",   "小計",           "小计"};
    if (word.length < 3 || ((signed char)word.bytes[0] > 0 && !strchr("tsgrz", word.bytes[0] | ' ')))
        return false;
    word.length -= text_ends_with(word, TEXT(":"));
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (text_equal_folded(word, text_of(WORDS[i])))
            return true;
    return false;
}

bool is_totals_label(Text cell) {
    if (cell.length > MOST_LABEL_BYTES)
        return false;
    Text word = {0};
    bool starts_so = false;
    for (size_t count = 0; text_next_piece(&cell, TEXT(" "), &word); count++) {
        if (word.length == 1 && strchr(">/|\\", word.bytes[0]))
            return false; /* a path */
        starts_so |= count < 2 && is_totals_word(word);
    }
    return starts_so || is_totals_word(word);
}

/* "Total" or "Grand total (3 rows)", but not "Total Energies". */
static bool is_bare_label(Text label) {
    Text word = {0};
    if (text_next_piece(&label, TEXT(" "), &word) && text_equal_folded(word, TEXT("grand")))
        text_next_piece(&label, TEXT(" "), &word);
    return is_totals_word(word) &&
           (!text_next_piece(&label, TEXT(" "), &word) || text_starts_with(word, TEXT("(")));
}

static Text cell_at(const Grid *grid, size_t row, size_t column) {
    return trim_cell(grid_cell(grid, row, column));
}

/* Before its label, a subtotal may repeat the name of its group from the row above. */
static TotalsRow describe_row(const Grid *grid, size_t row, size_t label_column) {
    TotalsRow totals = {row, label_column, cell_at(grid, row, label_column)};
    for (size_t column = 0; column < grid->column_count && column < SAMPLE_COLUMNS; column++) {
        Text cell = cell_at(grid, row, column);
        if (column > label_column && grid->columns[column].unsaved_formula == grid->origins[row])
            totals.has_unsaved_formula = true;
        if (cell.length == 0 || column == label_column || is_filler(cell) || is_totals_label(cell))
            continue;
        if (column > label_column && classify_cell(cell) == CELL_NUMBER)
            totals.numbers |= UINT64_C(1) << column;
        else if (column > label_column || row == 0 || !text_equal(cell, cell_at(grid, row - 1, column)))
            totals.has_own_cells = true;
    }
    return totals;
}

/* The first of `columns`, a bit for each, in which the row has a label; else NO_COLUMN. */
static size_t find_label(const Grid *grid, size_t row, unsigned columns) {
    for (size_t column = 0; columns >> column && column < grid->column_count; column++)
        if ((columns >> column & 1) && is_totals_label(cell_at(grid, row, column)))
            return column;
    return NO_COLUMN;
}

/* Every cell of a large file passes through here, so it only looks for three bytes of each of those words.
 * They are compared with the bit set that makes a letter lower case. */
static bool may_hold_totals_word(Text cell) {
    enum {
        OTA = 0x6F7461,
        SUM = 0x73756D,
        AMT = 0x616D74,
        ZEM = 0x7A656D,
        RUSSIAN = 0xB3F0BE,
        JAPANESE = 0xE8A8A8,
        CHINESE = 0xE8AEA1
    };
    uint32_t last = 0;
    for (size_t i = 0; i < cell.length; i++) {
        last = (last << 8 | (uint8_t)cell.bytes[i] | ' ') & 0xFFFFFF;
        if (last == OTA || last == SUM || last == AMT || last == ZEM || last == RUSSIAN || last == JAPANESE ||
            last == CHINESE)
            return true;
    }
    return false;
}

/* Whether it is a code such as E1000123, with no three letters in a row. That is told for eight bytes at
 * once: a letter of any script has one of its two highest bits set in each byte. */
static bool is_long_code(Text cell) {
    uint64_t bytes, runs = 0;
    if (cell.length < sizeof bytes)
        return false;
    for (size_t at = 0, last = cell.length - sizeof bytes; !runs; at += sizeof bytes - 2) {
        memcpy(&bytes, cell.bytes + (at < last ? at : last), sizeof bytes);
        uint64_t letters = (bytes | bytes << 1) & UINT64_C(0x8080808080808080);
        runs = letters & letters << 8 & letters << 16;
        if (at >= last)
            break;
    }
    return !runs;
}

typedef struct {
    const Grid *grid;
    atomic_uint columns; /* a bit for each that has a label */
} LabelSearch;

static bool seek_label(void *context, GridBlock block, Error *error) {
    (void)error;
    LabelSearch *search = context;
    const Text *cells = search->grid->columns[block.column].cells;
    if (!cells || search->columns >> block.column & 1)
        return true;
    for (size_t row = block.first; row < block.end; row++) {
        Text cell = cells[row];
        if (cell.length < strlen("sum") || cell.length > MOST_LABEL_BYTES ||
            (is_digit(cell.bytes[0]) && is_digit(cell.bytes[cell.length - 1])))
            continue;
        if (!is_long_code(cell) && may_hold_totals_word(cell) && is_totals_label(trim_cell(cell))) {
            search->columns |= 1U << block.column;
            break;
        }
    }
    return true;
}

static bool add_row(Totals *totals, TotalsRow row, Error *error) {
    if (!RESERVE(&totals->review->scratch, totals->rows, totals->capacity, totals->count + 1, error))
        return false;
    totals->rows[totals->count++] = row;
    return true;
}

static bool list_rows(Totals *totals, Error *error) {
    const RowReview *review = totals->review;
    const Grid *grid = review->grid;
    const size_t last = review->end - 1;
    LabelSearch search = {grid};
    size_t width = grid->column_count - 1 < LABEL_COLUMNS ? grid->column_count - 1 : LABEL_COLUMNS;
    if (!grid_run_blocks(review->reading->task, (BlockWork){seek_label, &search, 0, width, review->end},
                         error))
        return false;
    const unsigned label_columns = search.columns;
    for (size_t row = 0; label_columns && row <= last; row++) {
        if (!task_tick(review->reading->task, row, error))
            return false;
        bool is_settled = review_skips(review, row) || is_indented_parent(grid, row);
        size_t column = is_settled ? NO_COLUMN : find_label(grid, row, label_columns);
        TotalsRow found = column == NO_COLUMN ? (TotalsRow){0} : describe_row(grid, row, column);
        bool has_figures =
            found.numbers || (row == last && found.has_unsaved_formula && is_bare_label(found.label));
        if (has_figures && (row == last || !found.has_own_cells) && !add_row(totals, found, error))
            return false;
    }
    /* pandas calls its margin "All", which is too common a word to be a label in any other place. */
    Text id = cell_at(grid, last, 0);
    bool lacks_id = (!id.length || text_equal_folded(id, TEXT("all"))) && cell_at(grid, last - 1, 0).length &&
                    cell_at(grid, 0, 0).length && !is_indented_parent(grid, last) &&
                    find_label(grid, last, label_columns) == NO_COLUMN;
    TotalsRow bare = describe_row(grid, last, 0);
    bare.numbers &= describe_row(grid, last - 1, 0).numbers;
    return !lacks_id || !bare.numbers || bare.has_own_cells || add_row(totals, bare, error);
}

/* Whether a row of data holds one of the labels, or is a path that starts with one. */
static bool are_labels_named(const Totals *totals, bool *is_named, Error *error) {
    RowReview *review = totals->review;
    const Grid *grid = review->grid;
    Dictionary labels;
    if (!dictionary_start(&labels, &review->scratch, totals->count, error))
        return false;
    uint64_t lengths = 0;
    for (const TotalsRow *row = totals->rows; row < totals->rows + totals->count; row++) {
        uint32_t number;
        if (row->label.length && !dictionary_add(&labels, row->label, &number, error))
            return false;
        lengths |= length_bit(row->label);
    }
    const TotalsRow *next = totals->rows;
    Text other = cell_at(grid, next->row ? 0 : 1, next->label_column);
    if (next->label.length && text_starts_with(other, next->label)) {
        Text rest = text_trim(text_slice(other, next->label.length, other.length));
        *is_named = rest.length && strchr("/>|\\.:", rest.bytes[0]);
    }
    for (size_t row = 0; row < review->end && !*is_named; row++) {
        if (!task_tick(review->reading->task, row, error))
            return false;
        if (next < totals->rows + totals->count && next->row == row) {
            next++;
            continue;
        }
        for (size_t column = 0; column < grid->column_count && !review_skips(review, row); column++) {
            Text cell = grid_cell(grid, row, column);
            *is_named |= (lengths & length_bit(cell)) && dictionary_find(&labels, cell) != NO_ROW;
        }
    }
    return true;
}

/* Whether another column holds a cell that identifies the row, as a parent column holds its id. */
static bool is_key_named(const RowReview *review, const TotalsRow *totals, bool *is_named, Error *error) {
    const Grid *grid = review->grid;
    size_t width = grid->column_count < LABEL_COLUMNS ? grid->column_count : LABEL_COLUMNS;
    for (size_t own = 0; own < width; own++) {
        Text key = totals->sums >> own & 1 ? (Text){0} : cell_at(grid, totals->row, own);
        for (size_t column = 0; key.length && column < width; column++) {
            if (!task_check(review->reading->task, error))
                return false;
            for (size_t row = 0; column != own && !(totals->sums >> column & 1) && row < totals->row; row++)
                *is_named |= text_equal(grid_cell(grid, row, column), key);
        }
    }
    return true;
}

/* `places` gets the number of digits after the decimal mark. */
static bool read_amount(const GridColumn *column, size_t row, char mark, double *amount, int32_t *places) {
    Number number;
    bool is_native = column->is_native && column->is_native[row];
    if (!read_number(trim_cell(column->cells[row]), is_native ? '.' : mark, &number))
        return false;
    Value value = number.value;
    *places = value.type == TYPE_DECIMAL ? value.decimal.scale : 0;
    *amount = value.type == TYPE_INTEGER   ? (double)value.integer
              : value.type == TYPE_DECIMAL ? decimal_to_double(value.decimal)
                                           : value.real;
    return true;
}

/* Printed figures are rounded one by one, so each term may be off by half of its last digit. */
static bool is_sum_of(double total, int32_t places, RunningSum from, RunningSum to) {
    size_t terms = to.terms - from.terms;
    double rounding = fmin(0.5 * pow(10, -places) * (double)terms, 1e-3 * fabs(total));
    return terms > 0 && fabsl(to.sum - from.sum - total) <= rounding + 1e-9 + 1e-13 * fabs(total);
}

/* A total covers the rows since the table's start, an earlier total or an indented list's parent. `starts` is
 * a stack of the running sum at each such place; a total that covers several groups takes their starts off
 * it. */
static bool add_up(Totals *totals, size_t column, char mark, RunningSum *starts, Error *error) {
    const RowReview *review = totals->review;
    const GridColumn *cells = &review->grid->columns[column];
    RunningSum running = starts[0] = (RunningSum){0};
    size_t depth = 1;
    size_t misses = 0;
    TotalsRow *next = totals->rows;
    for (size_t row = 0; row < review->end; row++) {
        TotalsRow *candidate = next < totals->rows + totals->count && next->row == row ? next++ : NULL;
        double amount;
        int32_t places;
        if (!task_tick(review->reading->task, row, error))
            return false;
        if (is_indented_parent(review->grid, row)) {
            starts[depth++] = running;
            continue;
        }
        if (review_skips(review, row) || !read_amount(cells, row, mark, &amount, &places))
            continue;
        size_t start = candidate && (candidate->numbers >> column & 1) ? depth : 0;
        while (start > 0 && !is_sum_of(amount, places, starts[start - 1], running))
            start = misses > MOST_LONG_SEARCHES && start > 1 ? 1 : start - 1;
        if (start == 0) {
            misses += candidate != NULL;
            running = (RunningSum){running.sum + amount, running.terms + 1};
            continue;
        }
        size_t terms = running.terms - starts[start - 1].terms;
        candidate->sums |= UINT64_C(1) << column;
        candidate->terms = terms > candidate->terms ? terms : candidate->terms;
        starts[start] = running;
        depth = start + 1;
    }
    /* A total in the first row stands above its terms. */
    double first;
    int32_t places;
    if (totals->rows[0].row == 0 && read_amount(cells, 0, mark, &first, &places) &&
        is_sum_of(first, places, (RunningSum){first, 1}, running)) {
        totals->rows[0].sums |= totals->rows[0].numbers & UINT64_C(1) << column;
        totals->rows[0].terms = running.terms - 1;
    }
    return true;
}

/* The columns have no types yet, so what does not add up with a decimal point is tried with a comma. */
static bool add_up_columns(Totals *totals, Error *error) {
    RowReview *review = totals->review;
    RunningSum *starts =
        NEW(&review->scratch, RunningSum, (review->grid->depths ? review->end : totals->count) + 1, error);
    if (!starts)
        return false;
    for (const char *mark = ".,"; *mark; mark++) {
        uint64_t unsettled = 0;
        for (size_t i = 0; i < totals->count; i++)
            unsettled |= totals->rows[i].numbers & ~totals->rows[i].sums;
        for (size_t column = 0; column < SAMPLE_COLUMNS; column++)
            if ((unsettled >> column & 1) && !add_up(totals, column, *mark, starts, error))
                return false;
    }
    return true;
}

/* Half of its numbers are enough, since others may be averages. One term proves only a bare label. */
static bool adds_up(const TotalsRow *totals) {
    return 2 * __builtin_popcountll(totals->sums) >= __builtin_popcountll(totals->numbers) &&
           (totals->terms > 1 || is_bare_label(totals->label));
}

static Certainty judge_row(const Totals *totals, const TotalsRow *row, bool has_subtotals) {
    const RowReview *review = totals->review;
    bool all_add_up = row->sums == row->numbers;
    bool is_bare = is_bare_label(row->label);
    bool keeps_indents = !review->reading->options.trims; /* then a total may be the parent of its terms */
    if (row->label.length == 0)
        return !all_add_up || row->terms < 2 ? CERTAINTY_FAINT
               : row->terms == 2             ? CERTAINTY_DOUBTFUL
                                             : CERTAINTY_PLAIN;
    if (row->row == 0)
        return all_add_up && adds_up(row) && !keeps_indents ? CERTAINTY_DOUBTFUL : CERTAINTY_FAINT;
    /* Statistics list Total as a category beside Men and Women, and a job may be after just those rows.
     * A pivot table differs in its grand total, which leaves that column empty. */
    const TotalsRow *grand = &totals->rows[totals->count - 1];
    bool is_pivot = grand->label.length && grand->label_column < row->label_column &&
                    !cell_at(review->grid, grand->row, row->label_column).length;
    bool may_be_category =
        has_subtotals && !is_pivot && row->label_column > 0 && text_equal_folded(row->label, TEXT("total"));
    if (adds_up(row) || (has_subtotals && all_add_up))
        return may_be_category ? CERTAINTY_DOUBTFUL : CERTAINTY_PLAIN;
    bool is_last = row->row + 1 == review->end;
    if (is_last && is_bare && row->label_column == 0 && !keeps_indents)
        return are_ids_codes(&review->sample) ? CERTAINTY_PLAIN : CERTAINTY_DOUBTFUL;
    bool reads_as_total = has_subtotals || (is_bare && (is_last || row->label.length >= strlen("subtotal")));
    return reads_as_total && !row->has_own_cells && !keeps_indents ? CERTAINTY_DOUBTFUL : CERTAINTY_FAINT;
}

bool review_totals(RowReview *review, Error *error) {
    Totals totals = {review};
    bool is_named = false;
    if (review->end < 2)
        return true;
    if (!list_rows(&totals, error) || (totals.count && !are_labels_named(&totals, &is_named, error)))
        return false;
    if (totals.count == 0 || is_named)
        return true;
    if (!add_up_columns(&totals, error))
        return false;

    const size_t last = review->end - 1;
    bool has_subtotals = false;
    for (const TotalsRow *row = totals.rows; row < totals.rows + totals.count; row++)
        has_subtotals |= row->row > 0 && row->row < last && adds_up(row);
    for (const TotalsRow *row = totals.rows; row < totals.rows + totals.count; row++) {
        if (row->row == last && row->label.length && !is_key_named(review, row, &is_named, error))
            return false;
        OddRow odd = {.code = "totals_row",
                      .looks_like = row->sums || !row->numbers ? "a row of totals"
                                                               : "a row of totals that do not add up",
                      .position = row->row == last ? POSITION_END
                                  : row->row       ? POSITION_MIDDLE
                                                   : POSITION_START,
                      .certainty = judge_row(&totals, row, has_subtotals),
                      .row = row->row};
        bool is_worth_a_word =
            odd.certainty != CERTAINTY_FAINT || row->row == last || is_bare_label(row->label);
        if (!is_named && is_worth_a_word && !review_decide(review, odd, error))
            return false;
    }
    return true;
}
