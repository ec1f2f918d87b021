/* Finds what a column's cells could be. There are five ways to read one: as numbers with a decimal point or a
 * comma, as dates with the day or the month first, or as booleans. One pass tries them all and drops each at
 * the first cell that does not fit it, so a column of plain text costs one cell. The verdict then picks among
 * those that are left, or says why the column stays text. */
#include "formats/infer/survey.h"

#include "formats/infer/sample.h"

#include <assert.h>

static bool fits(const Fit *fit) {
    return fit->misfit == ALL_FIT;
}

static void rule_out(Fit *fit, size_t row) {
    if (fits(fit))
        fit->misfit = row;
}

static void note_first(size_t *first, size_t row) {
    if (*first == ALL_FIT)
        *first = row;
}

static void widen(Fit *fit, Type type, unsigned traits) {
    fit->traits |= traits;
    if (type > fit->type) /* the number types, and the date types, are in order of width */
        fit->type = type;
}

static void offer_number(ColumnSurvey *survey, const GridColumn *column, size_t row, bool is_native) {
    Text cell = column->cells[row];
    int64_t units = 0;
    int32_t scale = 0;
    bool is_plain = read_plain_number(cell, &units, &scale);
    if (!is_native && (!is_plain || scale))
        note_first(&survey->first_marked, row);
    for (size_t mark = MARK_POINT; mark <= MARK_COMMA; mark++) {
        Fit *fit = &survey->numbers[mark];
        if (!fits(fit))
            continue;
        Number number;
        if (is_plain && (scale == 0 || mark == MARK_POINT || is_native)) {
            number.value.type = scale ? TYPE_DECIMAL : TYPE_INTEGER;
            number.traits = NUMBER_ORDINARY | NUMBER_BARE | (units < 0 ? NUMBER_NEGATIVE : 0) |
                            (scale ? NUMBER_FRACTION | NUMBER_POINT : 0);
        } else if (!read_number(cell, mark == MARK_COMMA && !is_native ? ',' : '.', &number) ||
                   ((number.traits & NUMBER_CODE) && !is_native && !column->is_declared)) {
            fit->misfit = row;
            continue;
        }
        if (!is_plain && number.currency) {
            fit->traits |= fit->currency && fit->currency != number.currency ? NUMBER_OTHER_CURRENCY : 0;
            fit->currency = number.currency;
        }
        widen(fit, number.value.type, is_native ? number.traits & ~NUMBER_POINT : number.traits);
    }
}

static void offer_date(ColumnSurvey *survey, Text cell, size_t row, bool only_iso) {
    WrittenDate date;
    bool is_date = read_written_date(cell, &date) && !(only_iso && (date.traits & DATE_NOT_ISO));
    if (is_date && (date.traits & (DATE_TWO_WAYS | DATE_CODE)))
        note_first(&survey->first_marked, row);
    for (size_t order = ORDER_DMY; order <= ORDER_MDY; order++) {
        if (is_date && date.fits[order])
            widen(&survey->dates[order], date.traits & DATE_TIME ? TYPE_TIMESTAMP : TYPE_DATE, date.traits);
        else
            rule_out(&survey->dates[order], row);
    }
}

static bool either_fits(const Fit pair[2]) {
    return fits(&pair[0]) || fits(&pair[1]);
}

static ColumnSurvey survey_start(const FileOptions *options, const GridColumn *column) {
    Fit number = {ALL_FIT, 0, TYPE_INTEGER};
    Fit date = {ALL_FIT, 0, TYPE_DATE};
    ColumnSurvey survey = {{number, number}, {date, date}, {ALL_FIT, 0, TYPE_BOOLEAN},
                           ALL_FIT,          ALL_FIT,      ALL_FIT};
    if (options->decimal_mark)
        survey.numbers[options->decimal_mark == '.' ? MARK_COMMA : MARK_POINT].misfit = 0;
    if (options->date_order != ORDER_UNKNOWN)
        survey.dates[options->date_order == ORDER_DMY ? ORDER_MDY : ORDER_DMY].misfit = 0;
    if (column->is_declared && !type_is_number(column->declared))
        survey.numbers[MARK_POINT].misfit = survey.numbers[MARK_COMMA].misfit = 0;
    if (column->is_declared && column->declared != TYPE_DATE && column->declared != TYPE_TIMESTAMP)
        survey.dates[ORDER_DMY].misfit = survey.dates[ORDER_MDY].misfit = 0;
    return survey;
}

/* Whole numbers and outline numbers count for nothing, since codes mix them with other text. */
static bool is_mostly_typed(const GridColumn *column, size_t rows) {
    enum { CELLS_SEEN = 40 };
    size_t seen = 0;
    size_t typed = 0;
    bool has_marks = false;
    for (size_t row = 0; row < rows && seen < CELLS_SEEN; row++) {
        Text cell = column->cells[row];
        Number number;
        WrittenDate date;
        seen += cell.length > 0;
        if (read_number(cell, '.', &number) || read_number(cell, ',', &number)) {
            typed += !(number.traits & NUMBER_CODE);
            has_marks |= (number.traits & (NUMBER_FRACTION | NUMBER_UNITS)) != 0;
        } else if (read_written_date(cell, &date) && !(date.traits & DATE_CODE)) {
            typed++;
            has_marks = true;
        } else if (foreign_date_year_digits(cell)) {
            typed++; /* 10-FIN-01 proves nothing by itself */
            has_marks |= foreign_date_year_digits(cell) == 4 || is_date_name(text_of(column->name));
        }
    }
    return has_marks && 2 * typed > seen;
}

bool survey_block_is_whole(const GridColumn *column, GridBlock block) {
    for (const Text *cell = column->cells + block.first; cell < column->cells + block.end; cell++) {
        int64_t units;
        int32_t scale;
        if (cell->length && (!read_plain_number(*cell, &units, &scale) || scale || units < 0))
            return false;
    }
    return true;
}

/* Once a column can only be numbers or only dates, most cells tell nothing new. Gives the next row that may.
 */
static size_t skip_plain_cells(const ColumnSurvey *survey, const GridColumn *column, size_t row, size_t end,
                               bool are_whole) {
    const Text *cells = column->cells;
    int64_t units;
    int32_t scale;
    if (survey->first_value == ALL_FIT || fits(&survey->boolean) || column->is_native)
        return row;
    if (either_fits(survey->dates)) {
        while (row < end && (cells[row].length == 0 || read_plain_date(cells[row], &units)))
            row++;
        return row;
    }
    const Fit *point = &survey->numbers[MARK_POINT];
    bool has_plain = (point->traits & NUMBER_ORDINARY) && (point->traits & NUMBER_BARE);
    bool has_fractions = (point->traits & NUMBER_FRACTION) && !fits(&survey->numbers[MARK_COMMA]);
    if (fits(point) && has_plain && are_whole)
        return end;
    while (fits(point) && has_plain && row < end &&
           (cells[row].length == 0 ||
            (read_plain_number(cells[row], &units, &scale) && (scale == 0 || has_fractions) &&
             (units >= 0 || (point->traits & NUMBER_NEGATIVE)))))
        row++;
    return row;
}

bool survey_column(const Reading *reading, const GridColumn *column, size_t rows, const bool *whole_blocks,
                   ColumnSurvey *out, Error *error) {
    ColumnSurvey survey = survey_start(&reading->options, column);
    bool is_literal = reading->is_literal && !column->is_declared;
    for (size_t row = 0; column->cells && row < rows; row++) {
        size_t block = row / GRID_BLOCK_ROWS, last = (block + 1) * GRID_BLOCK_ROWS - 1;
        if (!is_literal)
            row = skip_plain_cells(&survey, column, row, last < rows ? last : rows - 1, whole_blocks[block]);
        Text cell = column->cells[row];
        if (!task_tick(reading->task, row, error))
            return false;
        if (cell.length == 0)
            continue;
        if (!is_literal && is_filler(cell)) {
            note_first(&survey.first_filler, row);
            continue;
        }
        note_first(&survey.first_value, row);
        bool is_native = column->is_native && column->is_native[row];
        survey.has_natives |= is_native;
        bool truth;
        if (fits(&survey.boolean) && ((is_literal && !is_native) || !read_boolean(cell, &truth)))
            survey.boolean.misfit = row;
        if (either_fits(survey.dates))
            offer_date(&survey, cell, row, is_literal);
        if (is_literal && !is_native) {
            rule_out(&survey.numbers[MARK_POINT], row);
            rule_out(&survey.numbers[MARK_COMMA], row);
        } else if (either_fits(survey.numbers) && !either_fits(survey.dates)) {
            offer_number(&survey, column, row, is_native);
        }
        if (either_fits(survey.dates))
            survey.numbers[MARK_POINT].misfit = survey.numbers[MARK_COMMA].misfit = 0;
        else if (!either_fits(survey.numbers) && !fits(&survey.boolean)) {
            survey.is_mostly_typed = !is_literal && !column->is_declared && is_mostly_typed(column, rows);
            break;
        }
    }
    *out = survey;
    return true;
}

static Verdict stays_text(TextCause cause, size_t row) {
    return (Verdict){.type = TYPE_TEXT, .date_order = ORDER_UNKNOWN, .cause = cause, .cause_row = row};
}

/* Whole numbers that are more likely codes: +4420, (1), CAD 101, or digits that a workbook or JSON holds as
 * text. */
static bool are_codes(const Reading *reading, const ColumnSurvey *survey, unsigned traits) {
    if (traits & NUMBER_FRACTION)
        return false;
    if ((traits & NUMBER_AFTER_LETTERS) && !(traits & (NUMBER_COMMA | NUMBER_POINT)))
        return true;
    if (reading->options.format != FORMAT_CSV && !survey->has_natives && survey->first_marked == ALL_FIT)
        return true;
    return !(traits & NUMBER_ORDINARY) || ((traits & NUMBER_PLUS) && !(traits & NUMBER_NEGATIVE));
}

/* $5 beside €5, or 5% beside 5. A bare amount beside $5 is just typed more briefly. */
static bool mixes_units(unsigned traits) {
    unsigned units = traits & NUMBER_UNITS;
    return (units & (units - 1)) || ((traits & NUMBER_PERCENT) && (traits & NUMBER_BARE));
}

static Verdict judge_numbers(const Reading *reading, const GridColumn *column, const ColumnSurvey *survey,
                             bool trusts_point) {
    bool point_fits = fits(&survey->numbers[MARK_POINT]);
    bool both_fit = point_fits && fits(&survey->numbers[MARK_COMMA]);
    const Fit *fit = &survey->numbers[point_fits ? MARK_POINT : MARK_COMMA];
    unsigned marks = fit->traits & (NUMBER_POINT | NUMBER_COMMA);
    if (!column->is_declared && are_codes(reading, survey, fit->traits))
        return stays_text(CAUSE_CODES,
                          survey->first_marked == ALL_FIT ? survey->first_value : survey->first_marked);
    if (!column->is_declared && mixes_units(fit->traits))
        return stays_text(CAUSE_UNITS, survey->first_marked);

    bool leans_to_point = both_fit && marks == NUMBER_POINT;
    bool reads_two_ways = both_fit && marks && !(leans_to_point && trusts_point);
    /* 1.100.200 and 555 123 456 are grouped like thousands, but so are accounts and phone numbers. */
    bool may_be_codes = !(fit->traits & (NUMBER_FRACTION | NUMBER_COMMA)) &&
                        (fit->traits & (NUMBER_POINT | NUMBER_SPACED)) && !column->is_declared &&
                        !reading->options.decimal_mark;
    /* 100,101,102, in a column where no value shows that the commas mark thousands */
    bool may_be_lists = fit->type == TYPE_INTEGER && (fit->traits & NUMBER_COMMA) &&
                        !(fit->traits & (NUMBER_UNEVEN | NUMBER_NEGATIVE | NUMBER_UNITS)) &&
                        !column->is_declared && !reading->options.decimal_mark;
    Verdict verdict = {.type = fit->type, .traits = fit->traits, .date_order = ORDER_UNKNOWN};
    if (reads_two_ways || may_be_codes)
        verdict = stays_text(CAUSE_DECIMAL_MARK, survey->first_marked);
    else if (may_be_lists)
        verdict = stays_text(CAUSE_LIST, survey->first_marked);
    else if (marks)
        verdict.decimal_mark = point_fits ? '.' : ',';
    return verdict;
}

static Verdict judge_dates(const Reading *reading, const GridColumn *column, const ColumnSurvey *survey) {
    DateOrder order = fits(&survey->dates[ORDER_DMY]) ? ORDER_DMY : ORDER_MDY;
    const Fit *fit = &survey->dates[order];
    bool both_fit = order == ORDER_DMY && fits(&survey->dates[ORDER_MDY]);
    bool reads_two_ways = both_fit && (fit->traits & DATE_TWO_WAYS) && (fit->traits & DATE_UNDOTTED);
    bool may_be_codes =
        (fit->traits & DATE_CODE) && !column->is_declared && reading->options.date_order == ORDER_UNKNOWN;
    if (reads_two_ways || may_be_codes)
        return stays_text(CAUSE_DATE_ORDER, survey->first_marked);
    return (Verdict){.type = fit->type,
                     .traits = fit->traits,
                     .date_order = fit->traits & DATE_TWO_WAYS ? order : ORDER_UNKNOWN};
}

static bool is_outline_number(Text cell) {
    for (size_t i = 0; i < cell.length; i++)
        if (!is_digit(cell.bytes[i]) && cell.bytes[i] != '.')
            return false;
    return true;
}

/* The reading that went furthest is the one that was meant, so its misfit is the cell at fault. */
static Verdict judge_text(const GridColumn *column, const ColumnSurvey *survey) {
    const Fit *all[] = {&survey->numbers[MARK_POINT], &survey->numbers[MARK_COMMA], &survey->dates[ORDER_DMY],
                        &survey->dates[ORDER_MDY], &survey->boolean};
    const Fit *best = all[0];
    for (size_t i = 1; i < COUNT_OF(all); i++)
        if (all[i]->misfit > best->misfit)
            best = all[i];
    Verdict verdict =
        stays_text(CAUSE_MISFIT, best->misfit > survey->first_value ? best->misfit : survey->first_value);
    Text cell = column->cells[verdict.cause_row];
    if (survey->is_mostly_typed && !is_outline_number(cell))
        verdict.cause = foreign_date_year_digits(cell) ? CAUSE_MONTH_NAME : CAUSE_STRAY;
    verdict.decimal_mark = best == all[1] ? ',' : 0;
    verdict.date_order = best == all[3] ? ORDER_MDY : ORDER_UNKNOWN;
    return verdict;
}

Verdict survey_verdict(const Reading *reading, const GridColumn *column, const ColumnSurvey *survey,
                       bool trusts_point) {
    if (survey->first_value == ALL_FIT)
        return stays_text(survey->first_filler == ALL_FIT ? CAUSE_NONE : CAUSE_MISFIT, survey->first_filler);
    assert(survey->first_value < column->capacity);
    Verdict verdict = {.type = TYPE_BOOLEAN, .date_order = ORDER_UNKNOWN};
    if (either_fits(survey->dates))
        verdict = judge_dates(reading, column, survey);
    else if (either_fits(survey->numbers))
        verdict = judge_numbers(reading, column, survey, trusts_point);
    else if (!fits(&survey->boolean))
        verdict = judge_text(column, survey);
    if (survey->first_filler == ALL_FIT || column->is_declared)
        return verdict;
    if (verdict.cause == CAUSE_NONE)
        return stays_text(CAUSE_FILLER, survey->first_filler);
    if (verdict.cause == CAUSE_MISFIT && survey->first_filler < verdict.cause_row)
        verdict.cause_row = survey->first_filler;
    return verdict;
}

bool survey_points(const Reading *reading, const GridColumn *column, size_t rows, bool trusts_point,
                   bool *is_ambiguous, Error *error) {
    char mark = reading->options.decimal_mark;
    bool has_both = false, has_point = false, has_comma = false;
    for (size_t row = 0; mark != '.' && row < rows; row++) {
        if (!task_tick(reading->task, row, error))
            return false;
        if (column->is_native && column->is_native[row])
            continue;
        Number number;
        bool comma_fits = read_number(column->cells[row], ',', &number);
        bool point_fits = read_number(column->cells[row], '.', &number);
        has_both |= point_fits && comma_fits && (number.traits & NUMBER_POINT);
        has_point |= point_fits && !comma_fits;
        has_comma |= comma_fits && !point_fits;
    }
    *is_ambiguous = has_both && (mark == ',' || has_comma || !(has_point || trusts_point));
    return true;
}
