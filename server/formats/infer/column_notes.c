/* Tells the user what became of a column: why it stays text, what a conversion has changed, and what its
 * values had lost before they arrived. The first and the last also go with the column, so that a job which
 * uses it can name the cell at fault. */
#include "formats/infer/column_notes.h"

#include "formats/infer/convert.h"
#include "formats/infer/sample.h"

static const struct {
    const char *code; /* of the warning, if it gets one */
    const char *reason;
    const char *hint;
} CAUSES[] = {
    [CAUSE_MISFIT] =
        {.hint = "Correct the cell, list it in \"null_values\", or declare the column in \"types\"."},
    [CAUSE_CODES] = {.hint = "The column looks like codes. If it holds numbers, declare that in \"types\"."},
    [CAUSE_STRAY] =
        {"stray_text", "is not written like the other values",
         "Correct the cell, list it in \"null_values\", or declare the column as text in \"types\"."},
    [CAUSE_MONTH_NAME] = {"unknown_month", "looks like a date, but only English names of months are read",
                          "Save the dates in digits, or send the workbook that they came from."},
    [CAUSE_UNITS] = {"mixed_units", "does not have the same currency or percent sign as all the others",
                     "To read the numbers without their signs, declare the column as decimal in \"types\"."},
    [CAUSE_FILLER] = {"stray_text", "stands among values of another type",
                      "If it means that the value is missing, list it in \"null_values\"."},
    [CAUSE_DECIMAL_MARK] =
        {"ambiguous_number", "can be read in more than one way",
         "Set \"decimal_mark\" to \".\" or \",\", or declare the column as text in \"types\"."},
    [CAUSE_LIST] = {"number_or_list", "may be one number or a list of ids",
                    "If these are numbers, set \"decimal_mark\" to \".\"; else declare the column as text in "
                    "\"types\"."},
    [CAUSE_DATE_ORDER] =
        {"ambiguous_date", "can be read in more than one way",
         "Set \"date_order\" to \"dmy\" or \"mdy\", or declare the column as text in \"types\"."},
};

static Location locate(const JudgedColumn *column, size_t row) {
    return task_locate(column->reading->task, column->grid->origins[row], column->source->name);
}

static bool report_cause(const JudgedColumn *column, Column *out, Error *error) {
    const Verdict *verdict = column->verdict;
    const GridColumn *source = column->source;
    Text name = text_of(source->name);
    Text cell = source->cells[verdict->cause_row];
    Warning warning = {CAUSES[verdict->cause].code, CAUSES[verdict->cause].hint,
                       locate(column, verdict->cause_row)};
    const char *reason = CAUSES[verdict->cause].reason;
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
        task_warn(column->reading->task, warning, "column \"%.*s\" stays text: \"%.*s\" %s", TEXT_ARG(name),
                  TEXT_ARG(cell), reason);
    bool is_ambiguous = verdict->cause == CAUSE_DECIMAL_MARK || verdict->cause == CAUSE_DATE_ORDER;
    if (warning.code && !is_ambiguous &&
        !survey_points(column->reading, source, column->grid->row_count, column->trusts_point, &is_ambiguous,
                       error))
        return false;
    AmbiguityLevel level = is_ambiguous   ? AMBIGUITY_OF_VALUE
                           : warning.code ? AMBIGUITY_OF_ORDER
                                          : AMBIGUITY_NONE;
    OddCell odd = {cell, column->grid->origins[verdict->cause_row], warning.hint};
    return ambiguity_make(column->reading->arena, level, odd, &out->ambiguity, error);
}

/* Readings that are nearly always right, but that change what the user sees. */
static void warn_of_conversions(const JudgedColumn *column) {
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
    if (column->source->is_declared && type_is_number(column->source->declared))
        return;
    for (size_t i = 0; i < COUNT_OF(CONVERSIONS); i++)
        if (CONVERSIONS[i].is_for_numbers == type_is_number(column->verdict->type) &&
            (column->verdict->traits & CONVERSIONS[i].traits))
            task_warn(column->reading->task,
                      (Warning){CONVERSIONS[i].code, CONVERSIONS[i].hint,
                                locate(column, column->survey->first_value)},
                      "column \"%.*s\" has %s", TEXT_ARG(text_of(column->source->name)), CONVERSIONS[i].what);
}

static void warn_of_date_serials(const JudgedColumn *column) {
    const GridColumn *source = column->source;
    if (source->is_declared || column->reading->is_literal || !type_is_number(column->verdict->type) ||
        !is_date_name(text_of(source->name)))
        return;
    size_t first = column->survey->first_value;
    double serial;
    for (size_t row = first; row < column->grid->row_count && row - first < SAMPLE_ROWS; row++)
        if (source->cells[row].length && !read_date_serial(source->cells[row], &serial))
            return;
    task_warn(column->reading->task,
              (Warning){"date_serials", "If they are dates, declare the column as date in \"types\".",
                        locate(column, first)},
              "column \"%.*s\" has numbers such as %.*s, which is how a spreadsheet holds dates",
              TEXT_ARG(text_of(source->name)), TEXT_ARG(source->cells[first]));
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

/* The first date whose year of two digits is 50 to 69, or ALL_FIT. A birth and a lease's end are both likely.
 */
static size_t find_unknown_century(const JudgedColumn *column) {
    const GridColumn *source = column->source;
    const Verdict *verdict = column->verdict;
    if (source->is_declared || type_is_number(verdict->type) || !(verdict->traits & DATE_UNKNOWN_CENTURY))
        return ALL_FIT;
    WrittenDate date;
    for (size_t row = 0; row < column->grid->row_count; row++)
        if (read_written_date(source->cells[row], &date) && (date.traits & DATE_UNKNOWN_CENTURY))
            return row;
    return ALL_FIT;
}

/* A declared type says that the author has looked at the column, and settles each of these. */
static bool note_flaw(const JudgedColumn *column, Error *error) {
    Reading *reading = column->reading;
    const GridColumn *source = column->source;
    Text name = text_of(source->name);
    ColumnFlaw flaw;
    size_t rounded = reading->is_literal || column->grid->lacks_exponents
                         ? ALL_FIT
                         : find_rounded_code(source, column->grid->row_count);
    size_t undated = find_unknown_century(column);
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
            locate(column, rounded)};
        if (flaw.detail)
            task_warn(reading->task, (Warning){"rounded_numbers", flaw.hint, flaw.location}, "%s",
                      flaw.detail);
    } else if (undated != ALL_FIT) {
        flaw = (ColumnFlaw){
            arena_format(reading->arena, error, "column \"%.*s\" has %.*s, whose century is not known",
                         TEXT_ARG(name), TEXT_ARG(source->cells[undated])),
            "Save the dates with four-digit years. To read years as 1970 to 2069, declare the column "
            "in \"types\".",
            locate(column, undated)};
    } else {
        return true;
    }
    if (!reading->flaws)
        reading->flaws = NEW(reading->arena, ColumnFlaw, column->grid->column_count, error);
    if (reading->flaws)
        reading->flaws[source - column->grid->columns] = flaw;
    return reading->flaws && flaw.detail;
}

bool note_column(const JudgedColumn *column, Column *out, Error *error) {
    if (column->verdict->cause != CAUSE_NONE && !report_cause(column, out, error))
        return false;
    warn_of_conversions(column);
    warn_of_date_serials(column);
    return note_flaw(column, error);
}
