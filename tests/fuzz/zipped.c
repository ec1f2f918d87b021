#include "tests/fuzz/zipped.h"

#include <zip.h>

static void add_part(zip_t *archive, const char *name, Text content) {
    zip_source_t *source = zip_source_buffer(archive, content.bytes, content.length, 0);
    zip_int64_t entry = zip_file_add(archive, name, source, 0);
    REQUIRE(entry >= 0 && zip_set_file_compression(archive, (zip_uint64_t)entry, ZIP_CM_STORE, 0) == 0);
}

static Text make_workbook(Arena *arena, const ZipPart *parts, size_t count, Text input) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    REQUIRE(archive);
    zip_source_keep(memory);
    for (size_t i = 0; i < count; i++) {
        Buffer part = buffer_make(arena);
        Text inside;
        buffer_add_string(&part, parts[i].before);
        if (parts[i].after && text_next_piece(&input, TEXT("\f"), &inside))
            buffer_add(&part, inside);
        buffer_add_string(&part, parts[i].after);
        add_part(archive, parts[i].name, buffer_text(&part));
    }
    zip_stat_t status;
    REQUIRE(zip_close(archive) == 0 && zip_source_stat(memory, &status) == 0 && zip_source_open(memory) == 0);
    Buffer zipped = buffer_make(arena);
    REQUIRE(buffer_reserve(&zipped, status.size));
    zipped.length = (size_t)zip_source_read(memory, zipped.bytes, status.size);
    zip_source_free(memory);
    return buffer_text(&zipped);
}

void try_zipped(const ZipPart *parts, size_t count, Text input) {
    Arena arena = arena_make(NULL);
    FileOptions options = detect_everything();
    options.sheet = input.length % 2 ? "*" : NULL;
    options.trims = input.length % 3;
    options.seeks_indent = options.trims && input.length % 5;
    try_file(make_workbook(&arena, parts, count, input), options);
    arena_free(&arena);
}
