/* Rows that spell out their way from the top: in a column for each level, or in one cell as a path. */
#include "steps/nest/nest.h"
#include "table/path_text.h"

typedef struct {
    char spelling[VALUE_TEXT_SIZE];
    Text cell; /* of this row */

    /* Of the last row that had any level. */
    Text label;
    uint32_t entry; /* what its levels up to this one lead to */
} Level;

typedef struct {
    Nest *nest;
    Level *levels;
    bool fills_down;
    bool collapses_repeats;
    const json_t *padding;
    size_t first; /* this row's cells are from this level up to `end` */
    size_t end;
    size_t end_above;
} Reader;

static bool is_padding_word(const Reader *reader, Text cell) {
    for (size_t i = 0; i < json_array_size(reader->padding); i++)
        if (text_equal(cell, json_to_text(json_array_get(reader->padding, i))))
            return true;
    return false;
}

static void read_cells(Reader *reader, size_t row) {
    reader->end = 0;
    for (size_t i = reader->nest->bound->labels.count; i-- > 0;) {
        Level *level = &reader->levels[i];
        level->cell = column_spelling(nest_column(reader->nest, i), row, level->spelling);
        if (!text_trim_any(level->cell).length || (i && is_padding_word(reader, level->cell))) {
            level->cell = TEXT("");
            continue;
        }
        reader->first = i;
        reader->end = reader->end ? reader->end : i + 1;
    }
}

/* A gap inside a row is a ragged hierarchy. One before its first cell, with nothing to fill it, is a slip. */
static bool report_gap(const Reader *reader, size_t row, Error *error) {
    const Nest *nest = reader->nest;
    size_t missing = reader->fills_down ? reader->end_above : 0;
    if (reader->first <= missing)
        return true;
    const char *hint = reader->fills_down
                           ? "A row above it may be missing, or the cell may be too far to the right."
                           : "If empty cells repeat the row above, as in a staircase, set \"fill_down\".";
    Warning warning = {.hint = hint, .location = nest_locate(nest, row, nest_column(nest, reader->first))};
    return nest_report(nest, FLAW_SKIPPED_LEVEL, warning, error, "\"%.*s\" has no \"%s\" above it",
                       TEXT_ARG(reader->levels[reader->first].cell), nest_column(nest, missing)->name);
}

/* An empty cell repeats the row above only while the two rows are on one branch. */
static bool follow_cells(Reader *reader, size_t row, Error *error) {
    Nest *nest = reader->nest;
    uint32_t entry = NO_ROW;
    bool is_same_branch = true;
    for (size_t i = 0; i < nest->bound->labels.count; i++) {
        Level *level = &reader->levels[i];
        Text cell = level->cell;
        is_same_branch = is_same_branch && (text_equal(cell, level->label) ||
                                            (reader->fills_down && !cell.length && i < reader->end));
        if (is_same_branch) {
            entry = level->entry;
            continue;
        }
        bool is_padding =
            reader->collapses_repeats && entry != NO_ROW && text_equal(cell, nest->entries[entry].label);
        if (cell.length && !is_padding && !tree_descend(nest, &entry, cell, i, row, error))
            return false;
        level->label = cell.length ? nest->entries[entry].label : cell;
        level->entry = entry;
    }
    tree_end_row(nest, row, entry);
    reader->end_above = reader->end;
    return true;
}

static bool is_placeholder(Text label) {
    static const char *const WORDS[] = {"na", "n/a", "n.a.", "#n/a", "null", "nan", "-", "--", "(blank)"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (label.length == strlen(WORDS[i]) && text_equal_folded(label, text_of(WORDS[i])))
            return true;
    return false;
}

/* In one place, "NA" may well be North America. */
static bool report_placeholders(const Nest *nest, Error *error) {
    const NestEntry *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < nest->entry_count; i++) {
        const NestEntry *entry = &nest->entries[i];
        if (first ? !text_equal(entry->label, first->label) : !is_placeholder(entry->label))
            continue;
        first = first ? first : entry;
        count++;
    }
    if (count < 2)
        return true;
    Warning warning = {
        .hint = "If it marks an unused level, add it to \"padding\", or to the read step's \"null_values\".",
        .location = nest_locate(nest, first->first_row, nest_column(nest, first->level))};
    return nest_report(nest, FLAW_PLACEHOLDER, warning, error, "\"%.*s\" became a node in %zu places",
                       TEXT_ARG(first->label), count);
}

bool nest_read_levels(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    Reader reader = {nest, NEW(run->scratch, Level, nest->bound->labels.count, error),
                     option_flag(run->spec, "fill_down", false),
                     option_flag(run->spec, "collapse_repeats", false),
                     json_object_get(run->spec, "padding")};
    if (!reader.levels)
        return false;
    for (size_t i = 0; i < nest->bound->labels.count; i++)
        reader.levels[i].entry = NO_ROW;
    for (size_t row = 0; row < nest->input->row_count; row++) {
        if (row % 256 == 0 && !task_check(run->task, error))
            return false;
        read_cells(&reader, row);
        if (!reader.end || nest_skips(nest, row))
            continue;
        if (!report_gap(&reader, row, error) || !follow_cells(&reader, row, error))
            return false;
    }
    return report_placeholders(nest, error);
}

/* The labels of one path, without the empty ones. */
typedef struct {
    Buffer bytes;
    size_t *ends; /* of each label, in `bytes` */
    size_t count;
    size_t capacity;
    Buffer piece;
} Pieces;

static bool cut_path(StepRun *run, Text path, Text separator, Pieces *pieces, Error *error) {
    pieces->bytes.length = pieces->count = 0;
    for (size_t turn = 1; path_next_piece(&path, separator, &pieces->piece); turn++) {
        Text label = text_trim_any(buffer_text(&pieces->piece));
        if (!task_tick(run->task, turn, error) ||
            !RESERVE(run->scratch, pieces->ends, pieces->capacity, pieces->count + 1, error))
            return false;
        buffer_add(&pieces->bytes, label);
        if (label.length)
            pieces->ends[pieces->count++] = pieces->bytes.length;
    }
    return buffer_check(&pieces->piece, error) && buffer_check(&pieces->bytes, error);
}

bool nest_read_paths(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    Text separator = text_of(option_text(run->spec, "separator", DEFAULT_SEPARATOR));
    bool is_leaf_first = option_flag(run->spec, "leaf_first", false);
    Pieces pieces = {.bytes = buffer_make(run->scratch), .piece = buffer_make(run->scratch)};
    size_t turn = 0;
    for (size_t row = 0; row < nest->input->row_count; row++) {
        char spelling[VALUE_TEXT_SIZE];
        Text path = nest_skips(nest, row) ? TEXT("") : column_spelling(nest_column(nest, 0), row, spelling);
        uint32_t entry = NO_ROW;
        if (!task_tick(run->task, turn++, error) || !cut_path(run, path, separator, &pieces, error))
            return false;
        for (size_t depth = 0; depth < pieces.count; depth++) {
            size_t i = is_leaf_first ? pieces.count - 1 - depth : depth;
            Text label = text_slice(buffer_text(&pieces.bytes), i ? pieces.ends[i - 1] : 0, pieces.ends[i]);
            if (!task_tick(run->task, turn++, error) || !tree_descend(nest, &entry, label, 0, row, error))
                return false;
        }
        tree_end_row(nest, row, entry);
    }
    return true;
}
