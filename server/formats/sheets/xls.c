/* Reads a workbook of Excel 97 to 2003 ([MS-XLS], BIFF8). It is one stream of records, each a type, a length
 * and its bytes. The first run of records describes the whole workbook: formats, shared strings and where
 * each sheet starts. Each sheet is a further run, with a record for each cell.
 *
 * FreeXL is not used because it gives a formula's cell as empty, and shows neither formats nor hidden sheets.
 */
#include "formats/bytes/compound.h"
#include "formats/sheets/workbook.h"

enum {
    RECORD_FORMULA = 0x0006,
    RECORD_EOF = 0x000A,
    RECORD_DATE_1904 = 0x0022,
    RECORD_FILE_PASS = 0x002F,
    RECORD_CONTINUE = 0x003C,
    RECORD_BOUND_SHEET = 0x0085,
    RECORD_MUL_RK = 0x00BD,
    RECORD_R_STRING = 0x00D6,
    RECORD_XF = 0x00E0,
    RECORD_MERGE_CELLS = 0x00E5,
    RECORD_SST = 0x00FC,
    RECORD_LABEL_SST = 0x00FD,
    RECORD_NUMBER = 0x0203,
    RECORD_LABEL = 0x0204,
    RECORD_BOOL_ERR = 0x0205,
    RECORD_STRING = 0x0207,
    RECORD_ROW = 0x0208,
    RECORD_RK = 0x027E,
    RECORD_FORMAT = 0x041E,
    RECORD_BOF = 0x0809,
    BIFF8 = 0x0600,
};

enum { STRING_IS_WIDE = 1, STRING_HAS_PHONETICS = 4, STRING_HAS_RUNS = 8 };
enum { RESULT_STRING, RESULT_BOOLEAN, RESULT_ERROR };

/* A read past the end sets `is_broken` and gives zeros, so callers check once and not after each read. */
typedef struct {
    Text stream;
    size_t at;
    size_t end; /* of the record */
    unsigned type;
    bool is_broken;
    Buffer text;
    CellPlace formula; /* whose text the next String record holds */
} RecordStream;

static bool next_record(RecordStream *records) {
    records->type = (unsigned)little_endian(records->stream, records->end, 2);
    records->at = records->end + 4;
    records->end = records->at + little_endian(records->stream, records->end + 2, 2);
    records->is_broken |= records->end > records->stream.length;
    return !records->is_broken;
}

/* What does not fit a record goes on in Continue records. */
static bool continue_record(RecordStream *records) {
    records->is_broken |= little_endian(records->stream, records->end, 2) != RECORD_CONTINUE;
    return next_record(records);
}

static uint64_t take(RecordStream *records, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size && !records->is_broken;) {
        if (records->at == records->end)
            continue_record(records);
        else
            value |= (uint64_t)(unsigned char)records->stream.bytes[records->at++] << (8 * i++);
    }
    return value;
}

static void skip(RecordStream *records, uint64_t size) {
    while (!records->is_broken && size > records->end - records->at) {
        size -= records->end - records->at;
        continue_record(records);
    }
    records->at += records->is_broken ? 0 : size;
}

/* Characters take one byte or two, and each record that continues them says which again. */
static const char *take_string(RecordStream *records, size_t length_size) {
    uint64_t length = take(records, length_size);
    uint64_t flags = take(records, 1);
    uint64_t run_bytes = flags & STRING_HAS_RUNS ? 4 * take(records, 2) : 0;
    uint64_t phonetic_bytes = flags & STRING_HAS_PHONETICS ? take(records, 4) : 0;
    uint32_t pending = 0;
    records->text.length = 0;
    for (; length && !records->is_broken; length--) {
        if (records->at == records->end)
            flags = take(records, 1);
        add_code_unit(&records->text, (uint32_t)take(records, flags & STRING_IS_WIDE ? 2 : 1), &pending);
    }
    skip(records, run_bytes + phonetic_bytes);
    return buffer_string(&records->text);
}

static bool check_records(const RecordStream *records, Error *error) {
    return buffer_check(&records->text, error) &&
           (!records->is_broken || fail_damaged("it is cut short", error));
}

static double as_double(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* An RK number is 30 bits of an integer or of a double, which may stand for hundredths. */
static double take_rk(RecordStream *records) {
    uint32_t bits = (uint32_t)take(records, 4);
    double number = bits & 2 ? (double)(int32_t)(bits & ~3U) / 4 : as_double((uint64_t)(bits & ~3U) << 32);
    return bits & 1 ? number / 100 : number;
}

static bool put_flag(SheetCells *cells, CellPlace place, unsigned value, bool is_error, Error *error) {
    static const char *const ERRORS[] = {
        [0x00] = "#NULL!", [0x07] = "#DIV/0!", [0x0F] = "#VALUE!", [0x17] = "#REF!",
        [0x1D] = "#NAME?", [0x24] = "#NUM!",   [0x2A] = "#N/A"};
    if (!is_error)
        return sheet_put(cells, place, value ? TEXT("true") : TEXT("false"), true, error);
    return sheet_put_error(
        cells, place, text_of(value < COUNT_OF(ERRORS) && ERRORS[value] ? ERRORS[value] : "#N/A"), error);
}

static bool put_formula(SheetCells *cells, RecordStream *records, CellPlace place, int64_t style,
                        Error *error) {
    uint64_t result = take(records, 8);
    if (result >> 48 != 0xFFFF)
        return sheet_put_number(cells, place, as_double(result), style, error);
    unsigned kind = result & 0xFF;
    records->formula = kind == RESULT_STRING ? place : (CellPlace){0};
    return (kind != RESULT_BOOLEAN && kind != RESULT_ERROR) ||
           put_flag(cells, place, (result >> 16) & 0xFF, kind == RESULT_ERROR, error);
}

static bool put_run(SheetCells *cells, RecordStream *records, CellPlace place, int64_t style, Error *error) {
    for (;; place.column++) {
        if (!sheet_put_number(cells, place, take_rk(records), style, error))
            return false;
        if (records->is_broken || records->end - records->at < 6)
            return true;
        style = (int64_t)take(records, 2);
    }
}

static bool read_cell(SheetCells *cells, RecordStream *records, Error *error) {
    unsigned type = records->type;
    CellPlace place;
    place.row = (uint32_t)take(records, 2) + 1;
    place.column = (uint32_t)take(records, 2);
    int64_t style = (int64_t)take(records, 2);
    cells->cell_indent = book_indent(cells->book, style);
    if (type == RECORD_LABEL_SST)
        return sheet_put_shared(cells, place, (int64_t)take(records, 4), error);
    if (type == RECORD_NUMBER)
        return sheet_put_number(cells, place, as_double(take(records, 8)), style, error);
    if (type == RECORD_RK || type == RECORD_MUL_RK)
        return put_run(cells, records, place, style, error);
    if (type == RECORD_FORMULA)
        return put_formula(cells, records, place, style, error);
    if (type != RECORD_BOOL_ERR)
        return sheet_put(cells, place, text_of(take_string(records, 2)), false, error);
    uint64_t value = take(records, 2);
    return put_flag(cells, place, value & 0xFF, value >> 8, error);
}

static bool read_merges(SheetCells *cells, RecordStream *records, Error *error) {
    for (uint64_t count = take(records, 2); count && records->end - records->at >= 8; count--) {
        uint64_t range = take(records, 8);
        CellPlace first = {(range & 0xFFFF) + 1, (range >> 32) & 0xFFFF};
        if (!sheet_note_merge(cells, first, ((range >> 16) & 0xFFFF) + 1, error))
            return false;
    }
    return true;
}

static bool read_sheet_record(SheetCells *cells, RecordStream *records, Error *error) {
    switch (records->type) {
    case RECORD_LABEL_SST:
    case RECORD_LABEL:
    case RECORD_R_STRING:
    case RECORD_NUMBER:
    case RECORD_RK:
    case RECORD_MUL_RK:
    case RECORD_BOOL_ERR:
    case RECORD_FORMULA:
        return read_cell(cells, records, error);
    case RECORD_STRING:
        return !records->formula.row ||
               sheet_put(cells, records->formula, text_of(take_string(records, 2)), false, error);
    case RECORD_ROW: {
        uint32_t row = (uint32_t)take(records, 2) + 1;
        skip(records, 10);
        return sheet_note_group(cells, row, (int64_t)(take(records, 1) & 7), error);
    }
    case RECORD_MERGE_CELLS:
        return read_merges(cells, records, error);
    default:
        return true;
    }
}

static bool xls_read_sheet(SheetCells *cells, Error *error) {
    Workbook *book = cells->book;
    RecordStream records = {book->records, .end = cells->sheet->offset, .text = buffer_make(&book->scratch)};
    if (!next_record(&records) || records.type != RECORD_BOF)
        return fail_damaged("a sheet is missing from it", error);
    /* A chart in the sheet has its own start and end, and a copy of its data as cells. */
    for (size_t depth = 1, turn = 0; depth && next_record(&records); turn++) {
        depth += records.type == RECORD_BOF;
        depth -= records.type == RECORD_EOF;
        if (!task_tick(book->reading->task, turn, error) ||
            (depth == 1 && !read_sheet_record(cells, &records, error)))
            return false;
    }
    return check_records(&records, error);
}

static bool read_strings(Workbook *book, RecordStream *records, Error *error) {
    skip(records, 4);
    for (uint64_t count = take(records, 4); count && !records->is_broken; count--) {
        /* Some programs count more strings than they write. */
        if (records->at == records->end && little_endian(records->stream, records->end, 2) != RECORD_CONTINUE)
            break;
        if (!task_tick(book->reading->task, count, error) ||
            !book_add_string(book, text_of(take_string(records, 2)), error))
            return false;
    }
    return true;
}

static bool read_sheet_entry(Workbook *book, RecordStream *records, Error *error) {
    Sheet sheet = {.offset = take(records, 4)};
    sheet.is_hidden = take(records, 1) & 3;
    bool has_cells = take(records, 1) == 0;
    sheet.name = take_string(records, 1);
    return !has_cells || book_add_sheet(book, sheet, error);
}

static bool read_style(Workbook *book, RecordStream *records, Error *error) {
    enum { ALIGNED_RIGHT = 3 };
    if (!book_add_style(book, (int64_t)(take(records, 4) >> 16), error))
        return false;
    uint64_t layout = records->end >= records->at + 5 ? take(records, 5) : 0;
    book->styles[book->style_count - 1].indent = (layout >> 16 & 7) == ALIGNED_RIGHT ? 0 : layout >> 32 & 0xF;
    return true;
}

static bool read_workbook_record(Workbook *book, RecordStream *records, Error *error) {
    switch (records->type) {
    case RECORD_FILE_PASS:
        return fail_encrypted(error);
    case RECORD_DATE_1904:
        book->reading->counts_from_1904 = take(records, 2) == 1;
        return true;
    case RECORD_FORMAT: {
        int64_t id = (int64_t)take(records, 2);
        return book_add_format(book, id, take_string(records, 2), error);
    }
    case RECORD_XF:
        return read_style(book, records, error);
    case RECORD_BOUND_SHEET:
        return read_sheet_entry(book, records, error);
    case RECORD_SST:
        return read_strings(book, records, error);
    default:
        return true;
    }
}

static bool fail_other_file(Workbook *book, Text bytes, Error *error) {
    Text encryption;
    if (!compound_read(&book->scratch, bytes, "EncryptionInfo", &encryption, error))
        return false;
    if (encryption.bytes)
        return fail_encrypted(error);
    error_set(error, ERROR_UNSUPPORTED_FILE,
              "the file is an Office document, but no workbook of Excel 97 or later");
    error_hint(error, "Save the table as .xlsx, CSV or JSON.");
    return false;
}

bool xls_open(Workbook *book, Text bytes, Error *error) {
    book->read_sheet = xls_read_sheet;
    if (!compound_read(&book->scratch, bytes, "Workbook", &book->records, error))
        return false;
    RecordStream records = {book->records, .text = buffer_make(&book->scratch)};
    if (!next_record(&records) || records.type != RECORD_BOF || take(&records, 2) != BIFF8)
        return fail_other_file(book, bytes, error);
    for (size_t turn = 0; next_record(&records) && records.type != RECORD_EOF; turn++)
        if (!task_tick(book->reading->task, turn, error) || !read_workbook_record(book, &records, error))
            return false;
    return check_records(&records, error);
}
