#include "formats/infer/convert.h"

#include "formats/spelling/cell_format.h"

#include <assert.h>

static bool convert_number(Text cell, char decimal_mark, Type type, Value *out, Error *error) {
    Number number;
    if (!read_number(cell, decimal_mark == ',' ? ',' : '.', &number))
        return decimal_mark != ',' && value_parse(cell, type, out);
    *out = number.value;
    /* A cast would round, and reading must not. */
    if (type == TYPE_INTEGER && out->type != type &&
        (out->type == TYPE_FLOAT || decimal_normalize(out->decimal).scale > 0))
        return false;
    return out->type == type || value_cast(number.value, type, out, error);
}

bool read_date_serial(Text cell, double *serial) {
    int64_t units;
    int32_t scale = 0;
    if (!read_plain_number(cell, &units, &scale))
        return false;
    *serial = decimal_to_double((Decimal){units, scale});
    return *serial >= 10000 && *serial < 100000;
}

static bool convert_date(const Reading *reading, Text cell, DateOrder order, Type type, Value *out) {
    double serial;
    char shown[VALUE_TEXT_SIZE];
    if (read_date_serial(cell, &serial)) {
        cell_format_apply(&(CellFormat){SHOWS_DATE}, serial, reading->counts_from_1904, shown);
        cell = text_of(shown);
    }
    WrittenDate date;
    int64_t digits;
    *out = (Value){.type = type};
    if (cell.length == 8 && text_to_integer(cell, &digits)) {
        date = (WrittenDate){0};
        date.fits[order] = date_from_digits((int)digits, &date.days[order]);
    } else if (!read_written_date(cell, &date)) {
        return value_parse(cell, type, out);
    }
    out->integer = type == TYPE_DATE ? date.days[order] : date.days[order] * MICROSECONDS_PER_DAY + date.time;
    return date.fits[order];
}

/* Most cells, without going through a Value. */
static inline bool convert_plain(Text cell, char decimal_mark, Column *column, size_t row) {
    int64_t units;
    int32_t scale = 0;
    if (column->type == TYPE_DATE)
        return read_plain_date(cell, &column->integers[row]);
    if (column->type == TYPE_INTEGER)
        return read_plain_number(cell, &column->integers[row], &scale) && scale == 0;
    if (column->type != TYPE_DECIMAL || !read_plain_number(cell, &units, &scale))
        return false;
    column->decimals[row] = (Decimal){units, scale};
    return scale == 0 || decimal_mark != ',';
}

bool convert_cells(const Reading *reading, const Grid *grid, GridBlock block, const Verdict *verdict,
                   Column *column, Error *error) {
    const FileOptions *options = &reading->options;
    const GridColumn *source = &grid->columns[block.column];
    Type type = column->type;
    assert(type != TYPE_TEXT);
    char mark = options->decimal_mark ? options->decimal_mark : verdict->decimal_mark;
    DateOrder order =
        options->date_order == ORDER_MDY || verdict->date_order == ORDER_MDY ? ORDER_MDY : ORDER_DMY;
    for (size_t row = block.first; row < block.end; row++) {
        Text cell = source->cells[row];
        if (cell.length && convert_plain(cell, mark, column, row))
            continue;
        Value value = {.is_null = true};
        bool is_native = source->is_native && source->is_native[row];
        bool ok = cell.length == 0       ? true
                  : type_is_number(type) ? convert_number(cell, is_native ? '.' : mark, type, &value, error)
                  : type == TYPE_BOOLEAN ? value_parse(cell, type, &value)
                                         : convert_date(reading, cell, order, type, &value);
        if (!ok) {
            error_set(error, ERROR_INVALID_VALUE, "\"%.*s\" in column \"%.*s\" is not a valid %s",
                      TEXT_ARG(cell), TEXT_ARG(text_of(source->name)), TYPE_NAMES[type]);
            error_hint(
                error,
                "Correct the cell, list it in \"null_values\", or change the column's entry in \"types\".");
            error_locate(error, task_locate(reading->task, grid->origins[row], source->name));
            return false;
        }
        column_set(column, row, value);
    }
    return true;
}
