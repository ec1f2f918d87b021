#include "api/text/terminal.h"
#include "base/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <utf8proc.h>

enum { MAX_CELL_WIDTH = 60, COLUMN_GAP = 2 };

/* Besides the control characters, these break a line or turn the direction of what follows them. */
static bool is_obeyed(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
        category == UTF8PROC_CATEGORY_ZP)
        return true;
    return (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

void terminal_add(Buffer *out, Text text) {
    for (size_t at = 0; at < text.length;) {
        size_t start = at;
        int32_t character = text_next_character(text, &at);
        if (character == '\n' || character == '\t')
            buffer_add_string(out, character == '\n' ? "\\n" : "\\t");
        else if (character < 0)
            buffer_add_string(out, "\uFFFD");
        else if (is_obeyed(character))
            buffer_format(out, character < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned)character);
        else
            buffer_add(out, text_slice(text, start, at));
    }
}

/* The width of the character at `*at`, which moves past it. */
static size_t next_width(Text text, size_t *at) {
    int32_t character = text_next_character(text, at);
    return character < 0 ? 1 : utf8proc_charwidth(character);
}

void terminal_add_cell(Buffer *out, Text text) {
    size_t end = 0;
    for (size_t width = 0; end < text.length && width < MAX_CELL_WIDTH;)
        width += next_width(text, &end);
    terminal_add(out, text_slice(text, 0, end));
    if (end < text.length)
        buffer_add_string(out, "…");
}

void terminal_add_json(Buffer *out, const json_t *value) {
    if (json_is_string(value)) {
        terminal_add(out, json_to_text(value));
        return;
    }
    Buffer written = buffer_make(out->arena);
    json_write(&written, value);
    terminal_add(out, buffer_text(&written));
    out->failed |= written.failed;
    arena_release(out->arena, written.bytes);
}

void terminal_add_count(Buffer *out, int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            buffer_add_byte(out, ',');
        buffer_add_byte(out, digits[i]);
    }
}

void terminal_add_counted(Buffer *out, int64_t count, const char *noun) {
    terminal_add_count(out, count);
    buffer_format(out, " %s%s", noun, count == 1 ? "" : "s");
}

/* ---- Tables ---- */

static size_t width_of(Text text) {
    size_t width = 0;
    for (size_t at = 0; at < text.length;)
        width += next_width(text, &at);
    return width;
}

static size_t *measure_columns(Arena *arena, Text lines) {
    Error ignored;
    size_t *widths = NULL, count = 0, capacity = 0;
    for (Text line; text_next_piece(&lines, TEXT("\n"), &line);) {
        Text cell;
        for (size_t column = 0; text_next_piece(&line, TEXT("\t"), &cell); column++) {
            if (!RESERVE(arena, widths, capacity, column + 1, &ignored))
                return NULL;
            if (column == count)
                widths[count++] = 0;
            size_t width = width_of(cell);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    return widths;
}

/* Spaces are put off until something follows them, so that no line ends in any. */
static void add_line(Buffer *out, Text line, const size_t *widths) {
    size_t spaces = 0;
    for (Text cell; text_next_piece(&line, TEXT("\t"), &cell); widths++) {
        bool is_right = text_starts_with(cell, TEXT(ALIGN_RIGHT));
        cell = text_slice(cell, is_right, cell.length);
        size_t padding = *widths - width_of(cell);
        spaces += is_right ? padding : 0;
        if (cell.length) {
            buffer_format(out, "%*s", (int)spaces, "");
            buffer_add(out, cell);
            spaces = 0;
        }
        spaces += (is_right ? 0 : padding) + COLUMN_GAP;
    }
    buffer_add_byte(out, '\n');
}

void terminal_add_table(Buffer *out, const Buffer *lines) {
    out->failed |= lines->failed;
    if (out->failed || !lines->length)
        return;
    Text rest = {lines->bytes, lines->length - 1}; /* without the last line's end */
    const size_t *widths = measure_columns(out->arena, rest);
    out->failed |= !widths;
    for (Text line; widths && text_next_piece(&rest, TEXT("\n"), &line);)
        add_line(out, line, widths);
}
