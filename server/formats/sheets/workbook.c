/* Chooses a workbook's sheets, and makes a table of them. */
#include "formats/sheets/sheets.h"

#include "base/limits.h"
#include "formats/infer/infer.h"
#include "formats/sheets/cover.h"
#include "formats/sheets/workbook.h"
#include "table/dictionary.h"

enum { MOST_SHEETS_NAMED = 10 };

static bool scan_sheet(Workbook *book, const Sheet *sheet, size_t probed_rows, SheetCells *cells,
                       Error *error) {
    Reading *reading = book->reading;
    *cells =
        (SheetCells){.book = book, .sheet = sheet, .probed_rows = probed_rows, .grid.arena = reading->arena};
    if (!task_check(reading->task, error))
        return false;
    if (!probed_rows && !task_add_source(reading->task, reading->file, sheet->name, &cells->source, error))
        return false;
    if (book->read_sheet(cells, error) || error->code == ERROR_NONE) /* a probe stops without an error */
        return true;
    error_locate(error, (Location){.sheet = sheet->name});
    return false;
}

static bool find_header_row(const Reading *reading, const Grid *grid, size_t *header, Error *error) {
    int64_t wanted = reading->options.header_row;
    *header = wanted == HEADER_UNKNOWN ? header_detect(grid) : NO_HEADER;
    for (size_t row = 0; wanted > 0 && row < grid->row_count && *header == NO_HEADER; row++)
        if (row_number(grid, row) == wanted)
            *header = row;
    return wanted <= 0 || *header != NO_HEADER || header_fail_empty(reading, error);
}

/* A formula without a value does no harm in a title, or in a row of totals that was skipped. */
static void forget_outer_formulas(Grid *grid) {
    for (GridColumn *column = grid->columns; column < grid->columns + grid->column_count; column++) {
        if (grid->row_count && column->unsaved_formula > grid->origins[grid->row_count - 1])
            column->unsaved_formula = column->earlier_unsaved_formula;
        if (grid->row_count == 0 || column->unsaved_formula < grid->origins[0])
            column->unsaved_formula = 0;
    }
}

/* Gives the grid its names, and takes out the header and what is above it. */
static bool take_header(SheetCells *cells, int64_t *header_row, Error *error) {
    Workbook *book = cells->book;
    Grid *grid = &cells->grid;
    size_t header;
    Text *names = NEW(&book->scratch, Text, grid->column_count, error);
    if (!names || !grid_settle(grid, error) || !find_header_row(book->reading, grid, &header, error))
        return false;
    bool is_presumed = false;
    if (book->reading->options.header_row == HEADER_UNKNOWN &&
        !header_explain(book->reading, grid, header, &is_presumed, error))
        return false;
    *header_row = header == NO_HEADER ? HEADER_NONE : row_number(grid, header);
    for (size_t i = 0; header != NO_HEADER && i < grid->column_count; i++)
        names[i] = grid_cell(grid, header, i);
    size_t first = header == NO_HEADER ? 0 : header + 1;
    while (first < grid->row_count && row_number(grid, first) < book->reading->options.first_row)
        first++;
    grid_drop_first_rows(grid, first);
    forget_outer_formulas(grid);
    RowOrigin origin = row_origin(cells->source, (uint32_t)*header_row);
    if (is_presumed && !header_cross_check(book->reading, names, origin, grid, error))
        return false;
    if (!sheet_fill_merges(cells, names, error) || !name_columns(book->reading, grid, names, true, error))
        return false;
    arena_release(&book->scratch, names);
    if (book->reading->options.seeks_indent &&
        (!sheet_indent_groups(cells, error) || !measure_indents(book->reading, grid, error)))
        return false;
    if (!settle_odd_rows(book->reading, grid, error))
        return false;
    forget_outer_formulas(grid);
    return add_depth_column(grid, error);
}

/* An empty sheet gives a grid without columns. */
static bool read_table(Workbook *book, const Sheet *sheet, Grid *out, int64_t *header_row, Error *error) {
    SheetCells cells;
    bool ok = scan_sheet(book, sheet, 0, &cells, error) &&
              (!cells.has_data || take_header(&cells, header_row, error));
    if (!ok)
        error_locate(error, (Location){.sheet = sheet->name});
    *out = cells.grid;
    return ok;
}

static void list_name(Buffer *list, const char *name) {
    buffer_format(list, "%s\"%.*s\"", list->length ? ", " : "", TEXT_ARG(text_of(name)));
}

static void hint_sheets(Workbook *book, Error *error) {
    Buffer list = buffer_make(&book->scratch);
    for (size_t i = 0; i < book->sheet_count && i < MOST_SHEETS_NAMED; i++)
        list_name(&list, book->sheets[i].name);
    error_hint(error, "%s%sThe workbook's sheets are %s%s.", error->hint, error->hint[0] ? " " : "",
               buffer_string(&list), book->sheet_count > MOST_SHEETS_NAMED ? " and more" : "");
}

static bool fail_empty(Workbook *book, const Sheet *sheet, Error *error) {
    if (sheet)
        error_set(error, ERROR_EMPTY_FILE, "sheet \"%.*s\" is empty", TEXT_ARG(text_of(sheet->name)));
    else
        error_set(error, ERROR_EMPTY_FILE, "no visible sheet has any data");
    hint_sheets(book, error);
    return false;
}

static bool read_named(Workbook *book, const char *name, Grid *out, Error *error) {
    const Sheet *found = NULL;
    Nearest nearest = {.wanted = name};
    for (const Sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count; sheet++) {
        if (strcmp(sheet->name, name) == 0 ||
            (!found && text_equal_folded(text_trim(text_of(sheet->name)), text_trim(text_of(name)))))
            found = sheet;
        nearest_offer(&nearest, sheet->name);
    }
    if (!found) {
        error_set(error, ERROR_UNKNOWN_SHEET, "there is no sheet \"%.*s\"", TEXT_ARG(text_of(name)));
        error_hint_nearest(error, &nearest);
        hint_sheets(book, error);
        return false;
    }
    book->reading->options.sheet = found->name;
    return read_table(book, found, out, &book->reading->options.header_row, error) &&
           (out->column_count || fail_empty(book, found, error));
}

static bool warn_of_others(Workbook *book, const Sheet *chosen, Error *error) {
    Buffer list = buffer_make(&book->scratch);
    size_t count = 0;
    for (const Sheet *sheet = book->sheets;
         sheet < book->sheets + book->sheet_count && count <= MOST_SHEETS_NAMED; sheet++) {
        SheetCells probe = {0};
        if (sheet == chosen)
            continue;
        if (!scan_sheet(book, sheet, 1, &probe, error) && error->code != ERROR_MALFORMED_FILE)
            return false;
        error_clear(error); /* damage elsewhere does not spoil the sheet that was read */
        if (probe.has_data && count++ < MOST_SHEETS_NAMED) {
            list_name(&list, sheet->name);
            buffer_add_string(&list, sheet->is_hidden ? " (hidden)" : "");
        }
    }
    if (count)
        task_warn(book->reading->task,
                  (Warning){"other_sheets",
                            "Set \"sheet\" to choose one, or to \"*\" to stack all visible ones.",
                            {book->reading->file, chosen->name}},
                  "sheet \"%.*s\" was read, but not %s%s", TEXT_ARG(text_of(chosen->name)),
                  buffer_string(&list), count > MOST_SHEETS_NAMED ? " and more" : "");
    return buffer_check(&list, error);
}

typedef enum { SHEET_EMPTY, SHEET_COVER, SHEET_TABLE } SheetKind;

static bool judge_sheet(Workbook *book, const Sheet *sheet, SheetKind *out, Error *error) {
    SheetCells probe = {0};
    if (!sheet->is_hidden &&
        !(scan_sheet(book, sheet, MOST_COVER_ROWS + 2, &probe, error) && grid_settle(&probe.grid, error)))
        return false;
    *out = !probe.has_data ? SHEET_EMPTY : is_cover(sheet->name, &probe.grid) ? SHEET_COVER : SHEET_TABLE;
    if (probe.book)
        grid_release(&probe.grid);
    return true;
}

/* Behind a cover, `*out` becomes the one sheet that holds a table. Otherwise it is left as it is. */
static bool pass_cover(Workbook *book, const Sheet **out, Error *error) {
    const Sheet *cover = NULL;
    const Sheet *table = NULL;
    for (const Sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count; sheet++) {
        SheetKind kind;
        if (!judge_sheet(book, sheet, &kind, error))
            return false;
        cover = !cover && kind == SHEET_COVER ? sheet : cover;
        if (kind != SHEET_TABLE)
            continue;
        if (!cover)
            return true;
        if (table) {
            error_set(error, ERROR_AMBIGUOUS_FILE,
                      "sheet \"%.*s\" is a cover, and several others hold tables",
                      TEXT_ARG(text_of(cover->name)));
            error_hint(error, "Set \"sheet\" to choose one.");
            hint_sheets(book, error);
            return false;
        }
        *out = table = sheet;
    }
    return true;
}

static bool read_first(Workbook *book, Grid *out, Error *error) {
    FileOptions *options = &book->reading->options;
    const Sheet *first = book->sheets;
    if (book->sheet_count > 1 && !pass_cover(book, &first, error))
        return false;
    for (const Sheet *sheet = first; sheet < book->sheets + book->sheet_count; sheet++) {
        if (sheet->is_hidden)
            continue;
        if (!read_table(book, sheet, out, &options->header_row, error))
            return false;
        options->sheet = sheet->name;
        if (out->column_count)
            return warn_of_others(book, sheet, error);
    }
    return fail_empty(book, NULL, error);
}

/* Sheets stacked so far. Names match whatever their letter case. */
typedef struct {
    Workbook *book;
    Grid *grid;
    Dictionary columns; /* by name, in lower case unless one sheet has it in two cases */
    Grid labels;        /* one column: each row's sheet */
    size_t sheet_count;
    size_t depth_column; /* of indented lists */
    bool columns_differ;
} SheetStack;

static bool find_stacked(SheetStack *stack, const char *name, const bool *is_taken, uint32_t *number,
                         Error *error) {
    Buffer key = buffer_make(&stack->book->scratch);
    buffer_add_folded(&key, text_of(name));
    while ((*number = dictionary_find(&stack->columns, buffer_text(&key))) != NO_ROW && is_taken[*number] &&
           !key.failed)
        buffer_add_byte(&key, '\0');
    if (!buffer_check(&key, error))
        return false;
    if (*number != NO_ROW) {
        arena_release(key.arena, key.bytes);
        return true;
    }
    stack->columns_differ |= stack->sheet_count > 0;
    if (stack->columns.count + 1 == MAX_COLUMNS)
        return fail_column_limit(error);
    if (!dictionary_add(&stack->columns, buffer_text(&key), number, error) ||
        !grid_widen(stack->grid, *number + 1, error))
        return false;
    stack->grid->columns[*number].name = name;
    return true;
}

static bool stack_sheet(SheetStack *stack, const Sheet *sheet, Grid *table, Error *error) {
    Task *task = stack->book->reading->task;
    size_t first = stack->grid->row_count;
    for (size_t row = 0; row < table->row_count; row++)
        if (!grid_add_row(stack->grid, table->origins[row], error) ||
            !grid_put(&stack->labels, first + row, 0, text_of(sheet->name), false, error))
            return false;
    bool is_taken[MAX_COLUMNS] = {0};
    uint32_t target = 0;
    for (GridColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!task_check(task, error) || !find_stacked(stack, column->name, is_taken, &target, error))
            return false;
        is_taken[target] = true;
        if (column->unsaved_formula)
            stack->grid->columns[target].unsaved_formula = column->unsaved_formula;
        for (size_t row = 0; column->cells && row < table->row_count; row++)
            if (!grid_put(stack->grid, first + row, target, column->cells[row],
                          column->is_native && column->is_native[row], error))
                return false;
        grid_release_column(table, column);
    }
    stack->columns_differ |= table->column_count != stack->columns.count;
    stack->sheet_count++;
    if (table->indented_name) {
        stack->grid->indented_name = table->indented_name;
        stack->depth_column = target;
    }
    return true;
}

static bool finish_stack(SheetStack *stack, Error *error) {
    Reading *reading = stack->book->reading;
    Grid *grid = stack->grid;
    if (stack->columns_differ)
        task_warn(reading->task,
                  (Warning){"columns_differ", "Check that each sheet has the same header.", {reading->file}},
                  "the sheets do not all have the same columns, so the missing ones were filled with nulls");
    if (!grid_widen(&stack->labels, 1, error) || !grid_widen(grid, grid->column_count + 1, error))
        return false;
    GridColumn *label = &grid->columns[grid->column_count - 1];
    *label = stack->labels.columns[0];
    label->name = "sheet";
    label->is_declared = true;
    label->declared = TYPE_TEXT;
    if (grid->indented_name) { /* depths come last */
        GridColumn *depths = &grid->columns[stack->depth_column];
        GridColumn moved = *depths;
        memmove(depths, depths + 1, (size_t)(label - depths) * sizeof *depths);
        *label = moved;
    }
    return grid_settle(grid, error) && rename_repeats(grid, &stack->book->scratch, error);
}

static bool read_stacked(Workbook *book, Grid *out, Error *error) {
    *out = (Grid){.arena = book->reading->arena};
    SheetStack stack = {.book = book, .grid = out, .labels.arena = out->arena};
    if (!dictionary_start(&stack.columns, &book->scratch, 16, error))
        return false;
    int64_t shared_header_row = HEADER_UNKNOWN;
    for (const Sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count; sheet++) {
        Grid table = {0};
        int64_t header_row = HEADER_UNKNOWN;
        if (!sheet->is_hidden && !read_table(book, sheet, &table, &header_row, error))
            return false;
        if (table.column_count == 0)
            continue;
        shared_header_row =
            stack.sheet_count == 0 || header_row == shared_header_row ? header_row : HEADER_UNKNOWN;
        if (!stack_sheet(&stack, sheet, &table, error))
            return false;
        grid_release(&table);
    }
    book->reading->options.header_row = shared_header_row;
    return stack.sheet_count ? finish_stack(&stack, error) : fail_empty(book, NULL, error);
}

static bool read_chosen(Workbook *book, Grid *out, Error *error) {
    Reading *reading = book->reading;
    if (book->sheet_count == 0)
        return fail_damaged("it has no sheet of cells", error);
    if (!(reading->sheets = NEW(reading->arena, const char *, book->sheet_count, error)))
        return false;
    for (; reading->sheet_count < book->sheet_count; reading->sheet_count++)
        reading->sheets[reading->sheet_count] = book->sheets[reading->sheet_count].name;
    const char *name = reading->options.sheet;
    if (!name)
        return read_first(book, out, error);
    return strcmp(name, "*") == 0 ? read_stacked(book, out, error) : read_named(book, name, out, error);
}

static bool open_workbook(Workbook *book, Text bytes, Error *error) {
    FileFormat *format = &book->reading->options.format;
    if (*format == FORMAT_XLS)
        return xls_open(book, bytes, error);
    if (!archive_open(&book->archive, book->reading->task, bytes, error))
        return false;
    *format = is_open_document(&book->archive) ? FORMAT_ODS : FORMAT_XLSX;
    return (*format == FORMAT_ODS ? ods_open : xlsx_open)(book, error);
}

bool read_workbook(Reading *reading, Text bytes, Grid *out, Error *error) {
    Workbook book = {.reading = reading, .scratch = arena_make(reading->arena->budget)};
    bool ok = open_workbook(&book, bytes, error) && read_chosen(&book, out, error);
    archive_close(&book.archive);
    arena_free(&book.scratch);
    return ok;
}
