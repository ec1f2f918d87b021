/* The way in for every file. It is unpacked if it is gzip, then its first bytes choose a reader: sheets/ for
 * a workbook and, once the bytes are decoded to UTF-8, json/ or csv/ for text. Each reader gives a grid of
 * text cells with named columns. Types come later, from infer/, so that all kinds of file follow the same
 * rules. */
#include "formats/file.h"

#include "formats/bytes/compound.h"
#include "formats/bytes/decode.h"
#include "formats/bytes/zip.h"
#include "formats/csv/delimited.h"
#include "formats/sheets/sheets.h"

#include <strings.h>

const char *const FORMAT_NAMES[] = {"csv", "xlsx", "xls", "ods", "json", "ndjson", NULL};

/* Kinds of file that are sent by mistake, often under a name that ends in .xls or .csv. */
static bool refuse_foreign(Text bytes, Error *error) {
    static const struct {
        const char *start;
        const char *kind;
    } KINDS[] = {
        {"%PDF-", "a PDF document"},
        {"PAR1\x15", "a Parquet file"},
        {"SQLite format 3", "an SQLite database"},
        {"<?xml", "an XML document"},
        {"<!DOCTYPE", "a web page"},
        {"<html", "a web page"},
        {"<table", "a web page"},
        {"\x89PNG", "a picture"},
        {"\xFF\xD8\xFF", "a picture"},
        {"7z\xBC\xAF", "a 7z archive"},
        {"\x28\xB5\x2F\xFD", "a zstd archive"},
    };
    bytes = text_trim(bytes);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        size_t length = strlen(KINDS[i].start);
        if (bytes.length >= length && strncasecmp(bytes.bytes, KINDS[i].start, length) == 0) {
            error_set(error, ERROR_UNSUPPORTED_FILE, "the file is %s, whatever its name says", KINDS[i].kind);
            error_hint(error, "Save the table as .xlsx, CSV or JSON.");
            return false;
        }
    }
    return true;
}

static bool is_named_json(const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    return extension && (strcasecmp(extension, ".json") == 0 || strcasecmp(extension, ".jsonl") == 0 ||
                         strcasecmp(extension, ".ndjson") == 0);
}

static bool read_text(Reading *reading, File *file, Grid *out, Error *error) {
    FileFormat *format = &reading->options.format;
    bool is_unknown = *format == FORMAT_UNKNOWN;
    Text text;
    if (is_unknown && !refuse_foreign((Text){file->bytes, file->size}, error))
        return false;
    if (!decode_text(reading, file, &text, error))
        return false;
    if (is_unknown && !refuse_foreign(text, error)) /* a web page in UTF-16 shows only once it is decoded */
        return false;
    /* Broken JSON deserves JSON's error, rather than being read as lines of text. */
    if (is_unknown && !starts_as_json(text))
        *format =
            is_named_json(reading->file) && memchr(text.bytes, '{', text.length) ? FORMAT_JSON : FORMAT_CSV;
    if (*format == FORMAT_CSV)
        return read_delimited(reading, text, out, error);
    bool ok = read_json_text(reading, text, out, error);
    arena_release(reading->arena, file->bytes);
    return ok;
}

static bool read_unpacked(Reading *reading, File *file, Grid *out, Error *error) {
    Text bytes = {file->bytes, file->size};
    FileFormat *format = &reading->options.format;
    FileFormat found = is_archive(bytes)         ? FORMAT_XLSX
                       : is_compound_file(bytes) ? FORMAT_XLS
                                                 : FORMAT_UNKNOWN;
    bool wants_workbook = *format == FORMAT_XLSX || *format == FORMAT_XLS || *format == FORMAT_ODS;
    if (*format != FORMAT_UNKNOWN && wants_workbook != (found != FORMAT_UNKNOWN)) {
        error_set(error, ERROR_MALFORMED_FILE, "\"format\" is \"%s\", but the file is %s workbook",
                  FORMAT_NAMES[*format], wants_workbook ? "not a" : "a");
        error_hint(error, "Leave \"format\" out to have it detected.");
        return false;
    }
    if (found == FORMAT_UNKNOWN)
        return read_text(reading, file, out, error);
    *format = found;
    bool ok = read_workbook(reading, bytes, out, error);
    arena_release(reading->arena, file->bytes);
    return ok;
}

bool read_file(Reading *reading, File *file, Grid *out, Error *error) {
    bool ok = decode_gzip(reading, file, error) && read_unpacked(reading, file, out, error) &&
              task_allow_rows(reading->task, out->row_count, "the file", error);
    if (ok)
        reading->options.indent = out->indented_name;
    else
        error_locate(error, (Location){.file = reading->file});
    return ok;
}
