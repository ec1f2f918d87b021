/* Each column is cleaned and surveyed, then all are judged together, then each is converted. */
#include "formats/infer/typing.h"

#include "base/parallel.h"
#include "formats/bytes/decode.h"
#include "formats/infer/convert.h"
#include "formats/infer/sample.h"
#include "table/cast.h"

enum { PARALLEL_ROWS = 20000 };

typedef struct {
    Arena arena; /* this column's own, so that threads share none */
    Survey survey;
    Verdict verdict;
    size_t null_count;
    size_t first_rounded; /* the row of a cell such as 1.23457E+11, or ALL_FIT */
} ColumnWork;

typedef struct {
    Reading *reading;
    Grid *grid;
    Table *table;
    ColumnWork *work;
    size_t first; /* of the columns that are being converted */
} Typing;

static bool cell_is_null(const Reading *reading, Text cell) {
    return reading->options.keeps_empty ? !cell.bytes : cell.length == 0;
}

static bool clean_cells(const Typing *typing, Text *cells, Arena *arena, Error *error) {
    const FileOptions *options = &typing->reading->options;
    bool normalizes = !typing->grid->is_ascii && !typing->reading->is_literal;
    if (!normalizes && options->null_value_count == 0)
        return true;
    Buffer scratch = buffer_make(arena);
    for (size_t row = 0; row < typing->grid->row_count; row++) {
        if (!task_tick(typing->reading->task, row * (1 + 2 * options->null_value_count), error) ||
            (cells[row].length > 4096 && !task_check(typing->reading->task, error)) ||
            (normalizes && !normalize_text(arena, &scratch, &cells[row], error)))
            return false;
        for (size_t i = 0; i < options->null_value_count; i++)
            if (text_equal(cells[row], options->null_values[i]))
                cells[row] = (Text){0};
    }
    arena_release(arena, scratch.bytes);
    return true;
}

/* 1.23457E+11 is how a spreadsheet saves a long code that it shows rounded. Where other cells have smaller or
 * negative exponents, the column is just written in scientific notation. */
static size_t find_rounded_code(const GridColumn *column, size_t rows) {
    size_t first = ALL_FIT;
    for (size_t row = 0; column->cells && !column->is_declared && row < rows; row++) {
        Text cell = column->cells[row];
        Number number;
        if (cell.length < strlen("1E+11") || cell.bytes[cell.length - 4] != 'E' ||
            (column->is_native && column->is_native[row]))
            continue;
        if (!read_number(cell, '.', &number) && !read_number(cell, ',', &number))
            continue;
        if (!(number.traits & NUMBER_SHORTENED))
            return ALL_FIT;
        first = first == ALL_FIT ? row : first;
    }
    return first;
}

static bool survey_part(void *context, size_t index, Error *error) {
    Typing *typing = context;
    ColumnWork *work = &typing->work[index];
    const GridColumn *column = &typing->grid->columns[index];
    size_t rows = typing->grid->row_count;
    if (column->cells && !clean_cells(typing, column->cells, &work->arena, error))
        return false;
    size_t nulls = column->cells ? 0 : rows;
    for (size_t row = 0; column->cells && row < rows; row++)
        nulls += cell_is_null(typing->reading, column->cells[row]);
    work->null_count = nulls;
    work->first_rounded = typing->reading->is_literal || typing->grid->lacks_exponents
                              ? ALL_FIT
                              : find_rounded_code(column, rows);
    return task_check(typing->reading->task, error) &&
           survey_column(typing->reading, column, rows, &work->survey, error);
}

/* Whether 1.234 can be taken for a decimal: where files like this one use points, or another column does. */
static bool trusts_point(const Typing *typing) {
    const FileOptions *options = &typing->reading->options;
    bool trusts =
        options->delimiter == ',' || options->format == FORMAT_JSON || options->format == FORMAT_NDJSON;
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        Verdict verdict =
            survey_verdict(typing->reading, &typing->grid->columns[i], &typing->work[i].survey, false);
        if (verdict.doubt == DOUBT_NONE && verdict.decimal_mark == ',')
            return false;
        trusts |= verdict.decimal_mark == '.';
    }
    return trusts;
}

/* Fills in a decimal mark or a date order only if giving it would read every column just as now. */
static void fill_options(const Typing *typing) {
    unsigned marks = 0;
    unsigned orders = 0;
    const unsigned both = 3;
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        const Verdict *verdict = &typing->work[i].verdict;
        if (typing->grid->columns[i].is_unused)
            continue;
        if (verdict->doubt == DOUBT_NONE && verdict->decimal_mark)
            marks |= verdict->decimal_mark == '.' ? 1 : 2;
        if (verdict->doubt == DOUBT_NONE && verdict->date_order != ORDER_UNKNOWN)
            orders |= 1U << verdict->date_order;
        marks |= verdict->doubt == DOUBT_DECIMAL_MARK || verdict->doubt == DOUBT_LIST ? both : 0;
        orders |= verdict->doubt == DOUBT_DATE_ORDER ? both : 0;
    }
    FileOptions *options = &typing->reading->options;
    if (marks && marks != both)
        options->decimal_mark = marks == 1 ? '.' : ',';
    if (orders && orders != both)
        options->date_order = orders == 1 ? ORDER_DMY : ORDER_MDY;
}

static const struct {
    const char *code; /* of the warning, if it gets one */
    const char *reason;
    const char *hint;
} DOUBTS[] = {
    [DOUBT_MISFIT] =
        {.hint = "Correct the cell, list it in \"null_values\", or declare the column in \"types\"."},
    [DOUBT_CODES] = {.hint = "The column looks like codes. If it holds numbers, declare that in \"types\"."},
    [DOUBT_STRAY] =
        {"stray_text", "is not written like the other values",
         "Correct the cell, list it in \"null_values\", or declare the column as text in \"types\"."},
    [DOUBT_MONTH_NAME] = {"unknown_month", "looks like a date, but only English names of months are read",
                          "Save the dates in digits, or send the workbook that they came from."},
    [DOUBT_UNITS] = {"mixed_units", "does not have the same currency or percent sign as all the others",
                     "To read the numbers without their signs, declare the column as decimal in \"types\"."},
    [DOUBT_FILLER] = {"stray_text", "stands among values of another type",
                      "If it means that the value is missing, list it in \"null_values\"."},
    [DOUBT_DECIMAL_MARK] =
        {"ambiguous_number", "can be read in more than one way",
         "Set \"decimal_mark\" to \".\" or \",\", or declare the column as text in \"types\"."},
    [DOUBT_LIST] = {"number_or_list", "may be one number or a list of ids",
                    "If these are numbers, set \"decimal_mark\" to \".\"; else declare the column as text in "
                    "\"types\"."},
    [DOUBT_DATE_ORDER] =
        {"ambiguous_date", "can be read in more than one way",
         "Set \"date_order\" to \"dmy\" or \"mdy\", or declare the column as text in \"types\"."},
};

static Location locate(const Typing *typing, size_t index, size_t row) {
    return task_locate(typing->reading->task, typing->grid->origins[row], typing->grid->columns[index].name);
}

static bool report_doubt(const Typing *typing, size_t index, bool point, Error *error) {
    const Verdict *verdict = &typing->work[index].verdict;
    const GridColumn *source = &typing->grid->columns[index];
    Text name = text_of(source->name);
    Text cell = source->cells[verdict->doubted_row];
    Warning warning = {DOUBTS[verdict->doubt].code, DOUBTS[verdict->doubt].hint,
                       locate(typing, index, verdict->doubted_row)};
    const char *reason = DOUBTS[verdict->doubt].reason;
    if (source->is_declared && warning.code) {
        error_set(error, ERROR_AMBIGUOUS_FILE, "\"%.*s\" in column \"%.*s\" %s", TEXT_ARG(cell),
                  TEXT_ARG(name), reason);
        error_hint(error, "%s", warning.hint);
        error_locate(error, warning.location);
        return false;
    }
    if (source->is_declared)
        return true;
    if (warning.code)
        task_warn(typing->reading->task, warning, "column \"%.*s\" stays text: \"%.*s\" %s", TEXT_ARG(name),
                  TEXT_ARG(cell), reason);
    bool is_ambiguous = verdict->doubt == DOUBT_DECIMAL_MARK || verdict->doubt == DOUBT_DATE_ORDER;
    if (warning.code && !is_ambiguous &&
        !survey_points(typing->reading, source, typing->grid->row_count, point, &is_ambiguous, error))
        return false;
    AmbiguityLevel level = is_ambiguous   ? AMBIGUITY_OF_VALUE
                           : warning.code ? AMBIGUITY_OF_ORDER
                                          : AMBIGUITY_NONE;
    OddCell odd = {cell, typing->grid->origins[verdict->doubted_row], warning.hint};
    return ambiguity_make(typing->reading->arena, level, odd, &typing->table->columns[index].ambiguity,
                          error);
}

/* Readings that are nearly always right, but that change what the user sees. */
static void warn_of_conversions(const Typing *typing, size_t index) {
    static const struct {
        bool is_for_numbers;
        unsigned traits;
        const char *code;
        const char *what;
        const char *hint;
    } CONVERSIONS[] = {
        {false, DATE_SHORT_YEAR, "two_digit_years", "years of two digits, which were read as 1970 to 2069",
         "Save the dates with four-digit years if that is wrong."},
        {true, NUMBER_PERCENT, "units_dropped", "percentages, which were read as fractions: 12% is 0.12",
         "To keep them as they are, declare the column as text in \"types\"."},
        {true, NUMBER_UNITS & ~NUMBER_PERCENT, "units_dropped",
         "amounts, which were read without their currency sign",
         "To keep them as they are, declare the column as text in \"types\"."},
    };
    const ColumnWork *work = &typing->work[index];
    const Column *column = &typing->table->columns[index];
    if (typing->grid->columns[index].is_declared && type_is_number(column->type))
        return;
    for (size_t i = 0; i < COUNT_OF(CONVERSIONS); i++)
        if (CONVERSIONS[i].is_for_numbers == type_is_number(work->verdict.type) &&
            (work->verdict.traits & CONVERSIONS[i].traits))
            task_warn(typing->reading->task,
                      (Warning){CONVERSIONS[i].code, CONVERSIONS[i].hint,
                                locate(typing, index, work->survey.first_value)},
                      "column \"%.*s\" has %s", TEXT_ARG(text_of(column->name)), CONVERSIONS[i].what);
}

static void warn_of_date_serials(const Typing *typing, size_t index) {
    const GridColumn *source = &typing->grid->columns[index];
    const ColumnWork *work = &typing->work[index];
    if (source->is_declared || typing->reading->is_literal || !type_is_number(work->verdict.type) ||
        !is_date_name(text_of(source->name)))
        return;
    size_t first = work->survey.first_value;
    double serial;
    for (size_t row = first; row < typing->grid->row_count && row - first < SAMPLE_ROWS; row++)
        if (source->cells[row].length && !read_date_serial(source->cells[row], &serial))
            return;
    task_warn(typing->reading->task,
              (Warning){"date_serials", "If they are dates, declare the column as date in \"types\".",
                        locate(typing, index, first)},
              "column \"%.*s\" has numbers such as %.*s, which is how a spreadsheet holds dates",
              TEXT_ARG(text_of(source->name)), TEXT_ARG(source->cells[first]));
}

/* The first date whose year of two digits is 50 to 69, or ALL_FIT. A birth and a lease's end are both likely.
 */
static size_t find_unknown_century(const Typing *typing, size_t index) {
    const GridColumn *source = &typing->grid->columns[index];
    const Verdict *verdict = &typing->work[index].verdict;
    if (source->is_declared || type_is_number(verdict->type) || !(verdict->traits & DATE_UNKNOWN_CENTURY))
        return ALL_FIT;
    WrittenDate date;
    for (size_t row = 0; row < typing->grid->row_count; row++)
        if (read_written_date(source->cells[row], &date) && (date.traits & DATE_UNKNOWN_CENTURY))
            return row;
    return ALL_FIT;
}

/* A declared type says that the author has looked at the column, and settles each of these. */
static bool note_flaw(const Typing *typing, size_t index, Error *error) {
    Reading *reading = typing->reading;
    const GridColumn *source = &typing->grid->columns[index];
    Text name = text_of(source->name);
    ColumnFlaw flaw;
    size_t rounded = typing->work[index].first_rounded;
    size_t undated = find_unknown_century(typing, index);
    if (source->unsaved_formula && !source->is_declared) {
        flaw = (ColumnFlaw){
            arena_format(reading->arena, error, "column \"%.*s\" has a formula without a saved value",
                         TEXT_ARG(name)),
            "Open the workbook in a spreadsheet program and save it, so that its formulas are computed. Or "
            "leave the column out with \"columns\", or declare it in \"types\" to read such cells as null.",
            task_locate(reading->task, source->unsaved_formula, source->name)};
    } else if (rounded != ALL_FIT) {
        flaw = (ColumnFlaw){
            arena_format(
                reading->arena, error,
                "column \"%.*s\" has %.*s, which is how a spreadsheet rounds a long number as it saves CSV",
                TEXT_ARG(name), TEXT_ARG(source->cells[rounded])),
            "Send the workbook itself, or format the column as text and save it again. If the values are "
            "right, declare the column in \"types\".",
            locate(typing, index, rounded)};
        if (flaw.detail)
            task_warn(reading->task, (Warning){"rounded_numbers", flaw.hint, flaw.location}, "%s",
                      flaw.detail);
    } else if (undated != ALL_FIT) {
        flaw = (ColumnFlaw){
            arena_format(reading->arena, error, "column \"%.*s\" has %.*s, whose century is not known",
                         TEXT_ARG(name), TEXT_ARG(source->cells[undated])),
            "Save the dates with four-digit years. To read years as 1970 to 2069, declare the column "
            "in \"types\".",
            locate(typing, index, undated)};
    } else {
        return true;
    }
    if (!reading->flaws)
        reading->flaws = NEW(reading->arena, ColumnFlaw, typing->grid->column_count, error);
    if (reading->flaws)
        reading->flaws[index] = flaw;
    return reading->flaws && flaw.detail;
}

static bool judge_columns(Typing *typing, Error *error) {
    bool point = trusts_point(typing);
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        const GridColumn *source = &typing->grid->columns[i];
        ColumnWork *work = &typing->work[i];
        work->verdict = survey_verdict(typing->reading, source, &work->survey, point);
        Column *column = &typing->table->columns[i];
        column->name = source->name;
        column->type = source->is_declared ? source->declared : work->verdict.type;
        if (source->is_unused)
            continue;
        if (work->verdict.doubt != DOUBT_NONE && !report_doubt(typing, i, point, error))
            return false;
        warn_of_conversions(typing, i);
        warn_of_date_serials(typing, i);
        if (!note_flaw(typing, i, error))
            return false;
    }
    return true;
}

static bool is_respelled(const Verdict *verdict) {
    if (verdict->type == TYPE_INTEGER || verdict->type == TYPE_DECIMAL)
        return verdict->traits & NUMBER_RESPELLED;
    return verdict->type != TYPE_DATE || (verdict->traits & DATE_NOT_ISO);
}

static bool has_values(const Typing *typing, size_t index) {
    return !typing->grid->columns[index].is_unused &&
           typing->work[index].null_count < typing->grid->row_count;
}

static bool convert_part(void *context, size_t part, Error *error) {
    Typing *typing = context;
    size_t index = typing->first + part;
    ColumnWork *work = &typing->work[index];
    const GridColumn *source = &typing->grid->columns[index];
    Column *column = &typing->table->columns[index];
    size_t rows = typing->grid->row_count;
    if (!has_values(typing, index))
        return true;
    if (column->type == TYPE_TEXT) {
        column->texts = source->cells;
        if (work->null_count == 0)
            return true;
        column->nulls = NEW(&work->arena, bool, rows, error);
        for (size_t row = 0; column->nulls && row < rows; row++)
            column->nulls[row] = cell_is_null(typing->reading, source->cells[row]);
        return column->nulls != NULL;
    }
    if (!column_allocate(&work->arena, column, rows, error) ||
        !convert_cells(typing->reading, typing->grid, source, &work->verdict, column, error))
        return false;
    if (!memchr(column->nulls, true, rows)) {
        arena_release(&work->arena, column->nulls);
        column->nulls = NULL;
    }
    column->is_spelled = !source->is_declared;
    if (!column->is_spelled || !is_respelled(&work->verdict))
        return true;
    return column_set_spellings(typing->reading->task, &work->arena, typing->table, column, source->cells,
                                error);
}

static bool run_parts(Typing *typing, size_t count, PartFunction *function, Error *error) {
    if (typing->grid->row_count >= PARALLEL_ROWS)
        return parallel_run(count, function, typing, error);
    for (size_t part = 0; part < count; part++)
        if (!function(typing, part, error))
            return false;
    return true;
}

/* A few columns at a time, so that their text is released before the next ones' values are allocated. */
static bool convert_columns(Typing *typing, Error *error) {
    size_t total = typing->grid->column_count;
    size_t wave = 2 * parallel_core_count();
    for (typing->first = 0; typing->first < total; typing->first += wave) {
        size_t count = total - typing->first < wave ? total - typing->first : wave;
        if (!run_parts(typing, count, convert_part, error))
            return false;
        for (size_t i = typing->first; i < typing->first + count; i++) {
            const Column *column = &typing->table->columns[i];
            GridColumn *source = &typing->grid->columns[i];
            if (column->values == source->cells || column->spellings)
                source->cells = NULL;
            grid_release_column(typing->grid, source);
        }
    }
    return true;
}

/* All columns without a value share one slot, so a wide, empty sheet costs no more than one column. */
static bool fill_blank_columns(Typing *typing, Error *error) {
    Arena *arena = typing->reading->arena;
    Column shared = {.type = TYPE_DECIMAL};
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        if (has_values(typing, i))
            continue;
        if (!shared.selection) {
            shared.selection = NEW(arena, uint32_t, typing->grid->row_count, error);
            if (!shared.selection || !(shared.values = NEW(arena, Decimal, 1, error)) ||
                !(shared.nulls = NEW(arena, bool, 1, error)))
                return false;
            shared.nulls[0] = true;
        }
        Column *column = &typing->table->columns[i];
        column->values = shared.values;
        column->nulls = shared.nulls;
        column->selection = shared.selection;
        column->is_blank = !typing->grid->columns[i].is_declared;
    }
    return true;
}

bool type_columns(Reading *reading, Grid *grid, Table *out, Error *error) {
    size_t count = grid->column_count;
    *out = (Table){.column_count = count,
                   .row_count = grid->row_count,
                   .origins = {.type = TYPE_INTEGER, .integers = grid->origins}};
    Typing typing = {.reading = reading, .grid = grid, .table = out};
    if (!(out->columns = NEW(reading->arena, Column, count, error)) ||
        !(typing.work = NEW(reading->arena, ColumnWork, count, error)))
        return false;
    for (size_t i = 0; i < count; i++)
        typing.work[i].arena = arena_make(reading->arena->budget);
    bool ok = run_parts(&typing, count, survey_part, error) && judge_columns(&typing, error) &&
              convert_columns(&typing, error) && fill_blank_columns(&typing, error);
    if (ok)
        fill_options(&typing);
    for (size_t i = 0; i < count; i++)
        arena_adopt(reading->arena, &typing.work[i].arena);
    arena_release(reading->arena, typing.work);
    return ok;
}
