/* A cover is short, and is either called one or written like one: a title, sentences, and pairs such as
 * "Author:" and a name. A list of one column is neither, even though it has no more cells to a row. */
#include "formats/sheets/cover.h"

enum { SENTENCE_SPACES = 4, MOST_TITLE_ROWS = 3 };

static bool is_named_cover(const char *name) {
    static const char *const NAMES[] = {"cover",
                                        "cover sheet",
                                        "cover page",
                                        "coversheet",
                                        "title",
                                        "title page",
                                        "readme",
                                        "read me",
                                        "about",
                                        "info",
                                        "information",
                                        "intro",
                                        "introduction",
                                        "instructions",
                                        "notes",
                                        "contents",
                                        "table of contents",
                                        "toc",
                                        "metadata",
                                        "disclaimer",
                                        "deckblatt",
                                        "titel",
                                        "inhalt",
                                        "hinweise",
                                        "sommaire",
                                        "portada"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (text_equal_folded(text_trim(text_of(name)), text_of(NAMES[i])))
            return true;
    return false;
}

static bool is_prose(Text cell) {
    size_t spaces = 0;
    for (size_t i = 0; i < cell.length; i++)
        spaces += cell.bytes[i] == ' ';
    bool is_path = text_find(cell, TEXT(" > ")) != SIZE_MAX || text_find(cell, TEXT(" / ")) != SIZE_MAX;
    return !is_path && (spaces >= SENTENCE_SPACES || text_find(cell, TEXT(": ")) != SIZE_MAX);
}

bool is_cover(const char *sheet_name, const Grid *start) {
    if (start->row_count > MOST_COVER_ROWS)
        return false;
    size_t table_rows = 0;
    size_t prose_rows = 0;
    for (size_t row = 0; row < start->row_count; row++) {
        Text first = {0};
        size_t filled = 0;
        for (size_t column = 0; column < start->column_count; column++) {
            Text cell = trim_cell(grid_cell(start, row, column));
            first = first.length ? first : cell;
            filled += cell.length > 0;
        }
        if (filled == 1 ? is_prose(first) : filled == 2 && text_ends_with(first, TEXT(":")))
            prose_rows++;
        else
            table_rows += filled > 1;
    }
    bool is_spaced_out = !table_rows && start->row_count > 1 &&
                         origin_row(start->origins[1]) > origin_row(start->origins[0]) + 1;
    bool is_written_so =
        table_rows < 2 && (2 * prose_rows >= start->row_count || (start->row_count == 1 && !table_rows) ||
                           ((prose_rows || is_spaced_out) && start->row_count <= MOST_TITLE_ROWS));
    return is_written_so || is_named_cover(sheet_name);
}
