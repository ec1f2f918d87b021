/* A multipart body, whose first line is its Content-Type. It must give the same parts whether it arrives
 * whole or in small pieces. */
#include "api/http/multipart.h"
#include "tests/fuzz/support.h"

static bool begin_part(void *context, const char *name, const char *filename, Error *error) {
    REQUIRE(text_valid_length(text_of(name)) == strlen(name));
    buffer_format(context, "\n[%s|%s]", name, filename ? filename : "none");
    return buffer_check(context, error);
}

static bool add_to_part(void *context, Text bytes, Error *error) {
    buffer_add(context, bytes);
    return buffer_check(context, error);
}

static bool read_in_pieces(const char *content_type, Text body, size_t piece, Buffer *parts) {
    Trial trial;
    trial_start(&trial);
    Multipart *multipart =
        multipart_start(&trial.arena, content_type, (PartSink){parts, begin_part, add_to_part}, &trial.error);
    bool ok = multipart != NULL;
    for (size_t at = 0; ok && at < body.length; at += piece)
        ok = multipart_add(multipart,
                           text_slice(body, at, body.length - at > piece ? at + piece : body.length),
                           &trial.error);
    ok = ok && multipart_finish(multipart, &trial.error);
    trial_end(&trial, ok);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = arena_make(NULL);
    Text body = {(const char *)data, size};
    Text line = TEXT("");
    text_next_piece(&body, TEXT("\n"), &line);
    body = body.bytes ? body : TEXT("");
    const char *content_type = arena_string(&arena, line, &(Error){0});
    Buffer whole = buffer_make(&arena);
    Buffer pieces = buffer_make(&arena);
    bool ok = read_in_pieces(content_type, body, size + 1, &whole);
    REQUIRE(ok == read_in_pieces(content_type, body, size % 7 + 1, &pieces));
    REQUIRE(!ok || text_equal(buffer_text(&whole), buffer_text(&pieces)));
    arena_free(&arena);
    return 0;
}
