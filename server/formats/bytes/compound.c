/* A compound file is a small file system. It is cut into sectors of one size, and a table gives the number of
 * each sector's next, so a stream is a chain of sectors. A directory, itself such a chain, names the streams.
 * Small streams are chained in the same way, in 64-byte sectors inside one larger stream. No chain is
 * followed for more bytes than the file has, so a damaged table cannot make a loop. */
#include "formats/bytes/compound.h"

#include "formats/grid/grid.h"

#include <ctype.h>

#define LAST_SECTOR_NUMBER UINT32_C(0xFFFFFFFA)

enum {
    HEADER_SECTOR_SHIFT = 30,
    HEADER_TABLE_SECTORS = 44,
    HEADER_DIRECTORY = 48,
    HEADER_SMALL_TABLE = 60,
    HEADER_NEXT_INDEX = 68,
    HEADER_INDEX = 76,
    HEADER_SIZE = 512,
    ENTRY_NAME_BYTES = 64,
    ENTRY_LEFT = 68,
    ENTRY_RIGHT = 72,
    ENTRY_CHILD = 76,
    ENTRY_START = 116,
    ENTRY_LENGTH = 120,
    ENTRY_SIZE = 128,
    SMALL_SECTOR_SIZE = 64,
    SMALL_STREAM_LIMIT = 4096,
};

typedef struct {
    Text bytes;
    size_t size; /* of a sector */
    Text table;  /* the number of each sector's next */
} Sectors;

bool is_compound_file(Text bytes) {
    return text_starts_with(bytes, TEXT("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"));
}

static uint32_t number_at(Text bytes, size_t at) {
    return (uint32_t)little_endian(bytes, at, 4);
}

/* Empty if there is no such sector. The last may be short. */
static Text sector_at(const Sectors *sectors, uint32_t number) {
    size_t start = (size_t)number * sectors->size;
    size_t end = start + sectors->size;
    return text_slice(sectors->bytes, start, end < sectors->bytes.length ? end : sectors->bytes.length);
}

static bool fail_chain(Error *error) {
    return fail_damaged("it is cut short, or its sectors are mixed up", error);
}

static bool read_chain(Arena *arena, const Sectors *sectors, uint32_t number, Text *out, Error *error) {
    Buffer bytes = buffer_make(arena);
    for (; number <= LAST_SECTOR_NUMBER && !bytes.failed;
         number = number_at(sectors->table, (size_t)number * 4)) {
        Text sector = sector_at(sectors, number);
        if (sector.length == 0 || bytes.length + sector.length > sectors->bytes.length)
            return fail_chain(error);
        buffer_add(&bytes, sector);
    }
    *out = buffer_text(&bytes);
    return buffer_check(&bytes, error);
}

/* The header lists the table's first sectors. Further sectors list the rest, and each ends with the next. */
static bool read_table(Arena *arena, Text file, Sectors *sectors, Error *error) {
    Buffer table = buffer_make(arena);
    Text index = text_slice(file, HEADER_INDEX, HEADER_SIZE);
    uint32_t next_index = number_at(file, HEADER_NEXT_INDEX);
    for (uint32_t left = number_at(file, HEADER_TABLE_SECTORS); left && !table.failed; left--) {
        if (index.length == 0) {
            index = sector_at(sectors, next_index);
            if (index.length != sectors->size)
                return fail_chain(error);
            index.length -= 4;
            next_index = number_at((Text){index.bytes + index.length, 4}, 0);
        }
        Text sector = sector_at(sectors, number_at(index, 0));
        if (sector.length == 0 || table.length > file.length)
            return fail_chain(error);
        buffer_add(&table, sector);
        index = text_slice(index, 4, index.length);
    }
    sectors->table = buffer_text(&table);
    return buffer_check(&table, error);
}

static bool has_name(Text entry, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++) {
        uint64_t unit = little_endian(entry, 2 * i, 2);
        if (unit > 0x7F || tolower((int)unit) != tolower((unsigned char)name[i]))
            return false;
    }
    return little_endian(entry, ENTRY_NAME_BYTES, 2) == 2 * (length + 1);
}

/* Visits all of the root's children, since not every writer sorts their tree. Empty if none has the name. */
static bool find_entry(Arena *arena, Text directory, const char *name, Text *found, Error *error) {
    size_t count = directory.length / ENTRY_SIZE;
    uint32_t *queue = NEW(arena, uint32_t, 2 * count + 1, error);
    if (!queue)
        return false;
    if (count < 2) /* the root, and a stream */
        return fail_chain(error);
    *found = TEXT("");
    queue[0] = number_at(directory, ENTRY_CHILD);
    for (size_t next = 0, end = 1; next < end && end < 2 * count; next++) {
        if (queue[next] >= count)
            continue;
        Text entry = {directory.bytes + (size_t)queue[next] * ENTRY_SIZE, ENTRY_SIZE};
        if (has_name(entry, name))
            *found = entry;
        queue[end++] = number_at(entry, ENTRY_LEFT);
        queue[end++] = number_at(entry, ENTRY_RIGHT);
    }
    return true;
}

bool compound_read(Arena *arena, Text file, const char *name, Text *out, Error *error) {
    uint64_t shift = little_endian(file, HEADER_SECTOR_SHIFT, 2);
    if ((shift != 9 && shift != 12) || file.length < HEADER_SIZE)
        return fail_chain(error);
    Sectors sectors = {text_slice(file, (size_t)1 << shift, file.length), (size_t)1 << shift};
    Text directory = {0};
    Text entry = {0};
    *out = (Text){0};
    if (!read_table(arena, file, &sectors, error))
        return false;
    if (!read_chain(arena, &sectors, number_at(file, HEADER_DIRECTORY), &directory, error))
        return false;
    if (!find_entry(arena, directory, name, &entry, error))
        return false;
    if (entry.length == 0)
        return true;
    size_t length = number_at(entry, ENTRY_LENGTH);
    Sectors small = {.size = SMALL_SECTOR_SIZE};
    if (length < SMALL_STREAM_LIMIT &&
        (!read_chain(arena, &sectors, number_at(directory, ENTRY_START), &small.bytes, error) ||
         !read_chain(arena, &sectors, number_at(file, HEADER_SMALL_TABLE), &small.table, error)))
        return false;
    if (!read_chain(arena, length < SMALL_STREAM_LIMIT ? &small : &sectors, number_at(entry, ENTRY_START),
                    out, error))
        return false;
    if (out->length < length)
        return fail_chain(error);
    out->length = length;
    return true;
}
