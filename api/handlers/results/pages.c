/* A reply is made a chunk of rows at a time. A database connection is borrowed for each chunk and given back
 * before its bytes are sent, so a slow client holds none. The first chunk is made before the status is
 * chosen, so most failures are ordinary error replies, and a reply that fits one chunk is not streamed at
 * all.
 *
 * A cursor holds the job's id, so that it stays with its job when a name moves on; a checksum of the route
 * and its filters, so that it is refused by any other listing; and the listing's bookmark. */
#include "api/handlers/results/pages.h"

#include "api/handlers/results/chunks.h"
#include "api/http/query.h"
#include "api/http/turns.h"
#include "api/text/reports.h"
#include "api/text/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

enum { AS_TEXT = WRITE_XLSX + 1, DEFAULT_TEXT_ROWS = 50 };

static const char *const FORMAT_NAMES[] = {
    [WRITE_CSV] = "csv",   [WRITE_NDJSON] = "ndjson", [WRITE_JSON_ROWS] = "json",
    [WRITE_XLSX] = "xlsx", [AS_TEXT] = "text",        NULL};

/* ---- Cursors ---- */

static unsigned add_to_checksum(unsigned checksum, const char *text) {
    return crc32(checksum, (const Bytef *)text, strlen(text) + 1);
}

/* The same for every page of one listing, whatever the order of its parameters. */
static unsigned listing_checksum(const Page *page) {
    static const char *const MAY_CHANGE[] = {PAGE_PARAMETERS, "trail"};
    unsigned checksum = add_to_checksum(0, page->stem);
    for (size_t i = 0; i < page->request->query_count; i++) {
        const RequestField *field = &page->request->query[i];
        bool may_change = false;
        for (size_t f = 0; f < COUNT_OF(MAY_CHANGE); f++)
            may_change |= strcmp(field->name, MAY_CHANGE[f]) == 0;
        unsigned weight = 1; /* the order within a list does matter */
        for (size_t earlier = 0; earlier < i; earlier++)
            weight += strcmp(page->request->query[earlier].name, field->name) == 0 ? 2 : 0;
        if (!may_change)
            checksum ^= weight * add_to_checksum(add_to_checksum(0, field->name), field->value.bytes);
    }
    return checksum;
}

static json_t *make_cursor(const Page *page) {
    const Bookmark *at = &page->listing.at;
    return cursor_make("%s %u %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, page->listing.job->id,
                       listing_checksum(page), at->key, at->offset, at->sent, at->total);
}

static bool read_cursor(Page *page, const char *cursor, char job_id[UUID_SIZE], Error *error) {
    const int64_t most = INT64_C(1) << 61;
    Text rest = text_of(cursor), piece;
    int64_t checksum;
    Bookmark *at = &page->bookmark;
    int64_t *const numbers[] = {&checksum, &at->key, &at->offset, &at->sent, &at->total};
    if (!text_next_piece(&rest, TEXT(" "), &piece) || !is_uuid(piece))
        return cursor_refuse(error);
    snprintf(job_id, UUID_SIZE, "%.*s", TEXT_ARG(piece));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!text_next_piece(&rest, TEXT(" "), &piece) || !text_to_integer(piece, numbers[i]) ||
            *numbers[i] < 0 || *numbers[i] > most)
            return cursor_refuse(error);
    page->checksum = checksum;
    page->has_cursor = true;
    return true;
}

static bool resume(Page *page, Error *error) {
    Bookmark *at = &page->listing.at;
    if (page->checksum != listing_checksum(page) || page->bookmark.sent >= page->bookmark.total ||
        (at->total != TOTAL_UNKNOWN && at->total != page->bookmark.total))
        return cursor_refuse(error);
    *at = page->bookmark;
    return true;
}

/* ---- Text ---- */

static bool write_text_rows(Page *page, const Table *batch, Error *error) {
    if (!page->raw_items) {
        if (!page->rows_written && batch->row_count)
            report_header(&page->lines, &page->listing.shape);
        report_rows(&page->lines, batch);
        return true;
    }
    for (size_t row = 0; row < batch->row_count; row++) {
        json_t *cycle = json_parse(column_value(&batch->columns[0], row).text, NULL, error);
        if (!cycle)
            return false;
        report_cycle(&page->out, cycle);
        json_decref(cycle);
    }
    return true;
}

static void write_text_end(Page *page) {
    Buffer *out = &page->out;
    int64_t total = page->listing.at.total;
    terminal_add_table(out, &page->lines);
    if (!total)
        buffer_format(out, "No %s.\n", page->raw_items ? page->raw_items : "rows");
    if (page->rows_written < total) {
        buffer_add_string(out, "… ");
        terminal_add_count(out, total - page->rows_written);
        buffer_add_string(out, " more; raise limit to see them\n");
    }
}

/* ---- The body ---- */

static bool write_head(Page *page, Error *error) {
    const Table *shape = &page->listing.shape;
    Buffer *out = &page->out;
    if (page->raw_items) {
        buffer_format(out, "{\"%s\":[", page->raw_items);
        return true;
    }
    if (page->format == WRITE_XLSX && !writer_fits_sheet(page->listing.at.total, error))
        return false;
    if (page->format == WRITE_JSON_ROWS) {
        buffer_add_string(out, "{\"columns\":[");
        for (size_t i = 0; i < shape->column_count; i++) {
            const Column *column = &shape->columns[i];
            bool is_json = page->json_column && strcmp(column->name, page->json_column) == 0;
            buffer_add_string(out, i ? ",{\"name\":" : "{\"name\":");
            json_write_string(out, text_of(column->name));
            buffer_add_string(out, ",\"type\":\"");
            buffer_add_string(out, is_json ? "json" : TYPE_NAMES[column->type]);
            buffer_add_string(out, "\"}");
        }
        buffer_add_string(out, "],\"rows\":[");
    }
    WriterOptions options = {.format = page->format,
                             .escape_formulas = page->escape_formulas,
                             .sheet = page->stem,
                             .row_count = page->listing.at.total,
                             .json_column = page->json_column};
    page->writer = writer_open(&page->request->arena, options, shape, out, error);
    return page->writer;
}

static bool write_rows(Page *page, const Table *batch, Error *error) {
    if (!page->rows_written && !write_head(page, error))
        return false;
    for (size_t row = 0; page->raw_items && row < batch->row_count; row++) {
        if (page->rows_written || row)
            buffer_add_byte(&page->out, ',');
        buffer_add(&page->out, column_value(&batch->columns[0], row).text);
    }
    return page->raw_items || !batch->row_count || writer_add(page->writer, batch, error);
}

static bool write_chunk(Page *page, Error *error) {
    bool is_first = !page->rows_written;
    if (!is_first && download_can_spread(page))
        return download_spread(page, error);
    Arena scratch = arena_make(&page->request->task.budget);
    Table batch;
    bool ok = page_read_chunk(page, &scratch, &batch, error) &&
              (page->is_text ? write_text_rows : write_rows)(page, &batch, error);
    if (ok) {
        page->rows_written += (int64_t)batch.row_count;
        page->rows_left -= (int64_t)batch.row_count;
    }
    arena_free(&scratch);
    page->has_rows_ended = !page->rows_left || listing_is_done(&page->listing);
    return ok && (!is_first || page->format != WRITE_XLSX || download_check_cells(page, error));
}

static bool write_end(Page *page, Error *error) {
    if (page->is_text) {
        write_text_end(page);
        return true;
    }
    if (page->format != WRITE_JSON_ROWS)
        return writer_finish(page->writer, error);
    json_t *cursor = listing_is_done(&page->listing) ? json_null() : make_cursor(page);
    if (!cursor)
        return FAIL(error, ERROR_MEMORY_LIMIT, "could not make the next cursor");
    buffer_format(&page->out, "],\"total\":%" PRId64 ",\"next_cursor\":", page->listing.at.total);
    json_write(&page->out, cursor);
    buffer_add_string(&page->out, "}\n");
    json_decref(cursor);
    return true;
}

/* Goes on until there are bytes to send. A long listing waits its turn anew for each chunk. */
static bool write_piece(Page *page, bool *is_last, Error *error) {
    while (!page->has_rows_ended && !page->out.length) {
        if (page->rows_written && request_is_abandoned(page->request))
            return FAIL(error, ERROR_CANCELLED, "the client has gone");
        bool is_long = listing_is_long(&page->listing, page->rows_left);
        bool ok =
            (!is_long || request_take_turn(page->request, TURN_LONG_READ, error)) && write_chunk(page, error);
        request_end_turn(page->request, TURN_LONG_READ);
        if (!ok)
            return false;
    }
    *is_last = page->has_rows_ended;
    if (*is_last && !write_end(page, error))
        return false;
    return buffer_check(&page->out, error);
}

static bool next_piece(void *context, Buffer *out, bool *is_last, Error *error) {
    Page *page = context;
    if (!page->out.length && !write_piece(page, is_last, error)) {
        results_explain_failure(page->listing.job, error);
        return false;
    }
    buffer_add(out, buffer_text(&page->out));
    page->out.length = 0;
    return buffer_check(out, error);
}

static void close_page(void *context) {
    Page *page = context;
    listing_close(&page->listing);
}

/* ---- The request ---- */

static bool read_parameters(Page *page, char job_id[UUID_SIZE], Error *error) {
    Request *request = page->request;
    PageQuery query;
    int format = WRITE_JSON_ROWS;
    if (!query_page(request, &query, error) ||
        !query_choice(request, "format", FORMAT_NAMES, &format, error) ||
        !query_flag(request, "escape_formulas", &page->escape_formulas, error))
        return false;
    page->is_text = format == AS_TEXT;
    if (page->is_text && !query.cursor) {
        page->rows_left = query_text(request, "limit") ? query.limit : DEFAULT_TEXT_ROWS;
        return true;
    }
    if (page->is_text)
        return FAIL(error, ERROR_INVALID_PARAMETER,
                    "format=text shows the first rows, so it takes no cursor");
    page->format = format;
    page->rows_left = format == WRITE_JSON_ROWS ? query.limit : INT64_MAX;
    if (format != WRITE_JSON_ROWS && (query.cursor || query_text(request, "limit"))) {
        error_set(error, ERROR_INVALID_PARAMETER, "format=%s sends all rows, so it takes no limit or cursor",
                  FORMAT_NAMES[format]);
        error_hint(error, "Only format=json is paged.");
        return false;
    }
    if (!query.cursor)
        return true;
    const char *reference = request->path[0];
    if (!read_cursor(page, query.cursor, job_id, error))
        return false;
    bool names_another_job = is_uuid(text_of(reference)) && strcasecmp(reference, job_id) != 0;
    return !names_another_job || cursor_refuse(error);
}

static bool start_page(Page *page, ResultsNeed need, PageLister *lister, const void *context, Error *error) {
    char job_id[UUID_SIZE];
    if (!read_parameters(page, job_id, error))
        return false;
    page->listing.job =
        results_open(page->request, page->has_cursor ? job_id : page->request->path[0], need, error);
    return page->listing.job && lister(page, context, error) && (!page->has_cursor || resume(page, error));
}

static bool abandon_page(Page *page, Error *error) {
    if (page->listing.job)
        results_explain_failure(page->listing.job, error);
    close_page(page);
    return false;
}

bool page_reply(Request *request, ResultsNeed need, PageLister *lister, const void *context, Error *error) {
    Page *page = NEW(&request->arena, Page, 1, error);
    if (!page)
        return false;
    *page = (Page){.request = request,
                   .listing = {&request->task, &request->arena},
                   .format = WRITE_JSON_ROWS,
                   .escape_formulas = true,
                   .lines = buffer_make(&request->arena),
                   .out = buffer_make(&request->arena)};
    if (!start_page(page, need, lister, context, error))
        return abandon_page(page, error);
    if (results_are_unchanged(request, page->listing.job, page->stem, page->instant)) {
        close_page(page);
        return true;
    }
    bool is_last;
    if (!write_piece(page, &is_last, error))
        return abandon_page(page, error);
    const char *media_type = page->is_text ? MEDIA_TEXT : MEDIA_JSON;
    if (page->format != WRITE_JSON_ROWS) {
        media_type = writer_media_type(page->format);
        char stem[256];
        snprintf(stem, sizeof stem, "%s-%s", request->path[0], page->stem);
        reply_attachment(request, stem, FORMAT_NAMES[page->format]);
    }
    if (!is_last)
        return reply_stream(request, media_type, (Stream){page, next_piece, close_page}, error);
    close_page(page);
    return reply_buffer(request, media_type, &page->out, error);
}
