#include "formats/infer/sample.h"

#include "formats/bytes/decode.h"
#include "formats/spelling/spelling.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_NAME_BYTES = 40, MOST_BYTES_SEEN = 256 };

CellClass classify_cell(Text cell) {
    Number number;
    WrittenDate date;
    int64_t units;
    int32_t scale;
    if (cell.length == 0)
        return CELL_EMPTY;
    if (read_plain_number(cell, &units, &scale) || read_number(cell, '.', &number) ||
        read_number(cell, ',', &number))
        return CELL_NUMBER;
    return read_written_date(cell, &date) ? CELL_DATE : CELL_WORD;
}

bool is_filler(Text cell) {
    static const char *const FILLERS[] = {"n/a",   "na",     "nan",     "null",    "none",   "-",
                                          "\\N",   "#N/A",   "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                                          "#NUM!", "#NULL!", "#SPILL!", "#CALC!",  "\u2013", "\u2014"};
    for (size_t i = 0; cell.length && cell.length <= 7 && !is_digit(cell.bytes[0]) && i < COUNT_OF(FILLERS);
         i++)
        if (strlen(FILLERS[i]) == cell.length && strncasecmp(FILLERS[i], cell.bytes, cell.length) == 0)
            return true;
    return false;
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

/* Takes a run of letters from `*at` on, which also ends before the capital in "parentId". */
static Text take_word(Text text, size_t *at) {
    while (*at < text.length && !is_letter(text.bytes[*at]))
        ++*at;
    size_t start = *at;
    while (*at < text.length && is_letter(text.bytes[*at]) &&
           !(*at > start && isupper((unsigned char)text.bytes[*at]) &&
             islower((unsigned char)text.bytes[*at - 1])))
        ++*at;
    return text_slice(text, start, *at);
}

static bool is_among(Text word, const char *const *words) {
    for (; word.length && *words; words++)
        if ((word.bytes[0] | ' ') == **words && strncasecmp(*words, word.bytes, word.length) == 0 &&
            !(*words)[word.length])
            return true;
    return false;
}

bool is_usual_name(Text cell) {
    static const char *const STARTS[] = {"id", "parent", "child", "reports", NULL};
    static const char *const ENDS[] = {"id",     "code",   "key",         "name",  "label",  "description",
                                       "parent", "child",  "level",       "nr",    "number", "nummer",
                                       "nom",    "nombre", "bezeichnung", "padre", NULL};
    static const char *const WHOLES[] = {"employee", "manager", "boss", "node", "path", "amount", NULL};
    if (cell.length > MOST_NAME_BYTES)
        return false;
    size_t at = 0;
    Text first = take_word(cell, &at);
    Text last = first;
    for (Text word; (word = take_word(cell, &at)).length;)
        last = word;
    return is_among(first, STARTS) || is_among(last, ENDS) || is_among(cell, WHOLES);
}

bool is_amount(Text cell, Text column_name) {
    bool is_key = is_usual_name(column_name) && !text_equal_folded(column_name, TEXT("amount"));
    return !is_key && classify_cell(cell) == CELL_NUMBER;
}

bool is_date_name(Text name) {
    static const char *const WORDS[] = {"date", "datum", "day",     "since",    "until",   "from",
                                        "born", "hired", "created", "modified", "updated", NULL};
    size_t at = 0;
    for (Text word; (word = take_word(name, &at)).length;)
        if (is_among(word, WORDS))
            return true;
    return false;
}

Text sample_cell(const Sample *sample, size_t row, size_t column) {
    return trim_cell(text_clip(grid_cell(sample->grid, row, sample->columns[column]), MOST_BYTES_SEEN));
}

void take_sample(Sample *sample, const Grid *grid) {
    sample->grid = grid;
    sample->rows = grid->row_count < SAMPLE_ROWS ? grid->row_count : SAMPLE_ROWS;
    sample->width = 0;
    for (size_t i = 0; i < grid->column_count && sample->width < SAMPLE_COLUMNS; i++) {
        bool is_used = false;
        sample->columns[sample->width] = i;
        for (size_t row = 0; grid->columns[i].cells && row < sample->rows; row++) {
            Text cell = sample_cell(sample, row, sample->width);
            CellClass kind = sample->classes[row][sample->width] = classify_cell(cell);
            sample->is_name[row][sample->width] = kind == CELL_WORD && is_usual_name(cell);
            is_used |= kind != CELL_EMPTY;
        }
        sample->width += is_used;
    }
}

bool follows_gap(const Grid *grid, size_t row) {
    if (row == 0 || row_number(grid, row) <= row_number(grid, row - 1) + 1)
        return false;
    size_t lines = 1; /* that the row before takes in delimited text */
    for (size_t column = 0; column < grid->column_count; column++)
        lines += count_line_ends(grid_cell(grid, row - 1, column));
    return row_number(grid, row) - row_number(grid, row - 1) > lines;
}

CellClass class_below(const Sample *sample, size_t row, size_t column) {
    size_t counts[CELL_CLASSES] = {0};
    for (size_t below = row + 1; below < sample->rows; below++)
        counts[sample->classes[below][column]]++;
    size_t filled = counts[CELL_WORD] + counts[CELL_NUMBER] + counts[CELL_DATE];
    if (filled == 0)
        return CELL_EMPTY;
    if (3 * counts[CELL_NUMBER] >= 2 * filled)
        return CELL_NUMBER;
    return 3 * counts[CELL_DATE] >= 2 * filled ? CELL_DATE : CELL_WORD;
}
