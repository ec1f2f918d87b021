#include "table/path_text.h"

static bool has_at(Text text, size_t at, Text part) {
    return at < text.length && text.bytes[at] == part.bytes[0] &&
           text_starts_with(text_slice(text, at, text.length), part);
}

void path_add_piece(Buffer *path, Text piece, Text separator) {
    size_t copied = 0;
    for (size_t at = 0; at < piece.length; at++) {
        bool is_separator = has_at(piece, at, separator);
        if (!is_separator && piece.bytes[at] != '\\')
            continue;
        buffer_add(path, text_slice(piece, copied, at));
        buffer_add_byte(path, '\\');
        copied = at;
        at += is_separator ? separator.length - 1 : 0;
    }
    buffer_add(path, text_slice(piece, copied, piece.length));
}

bool path_join_parts(Task *task, Arena *arena, const Table *parts, Column *out, Error *error) {
    Buffer id = buffer_make(arena);
    *out = (Column){parts->columns[parts->column_count - 1].name, TYPE_TEXT};
    if (!column_allocate(arena, out, parts->row_count, error))
        return false;
    for (size_t row = 0; row < parts->row_count; row++) {
        id.length = 0;
        for (size_t i = 0; i < parts->column_count && !out->nulls[row]; i++) {
            out->nulls[row] = column_is_null(&parts->columns[i], row);
            buffer_add_string(&id, i ? DEFAULT_SEPARATOR : "");
            if (!out->nulls[row])
                path_add_piece(&id, parts->columns[i].texts[row], TEXT(DEFAULT_SEPARATOR));
        }
        id.length = out->nulls[row] ? 0 : id.length;
        out->texts[row] = buffer_text(&id);
        if (!task_tick(task, row, error) || !arena_keep(arena, &out->texts[row], error))
            return false;
    }
    return buffer_check(&id, error);
}

bool path_next_piece(Text *rest, Text separator, Buffer *piece) {
    if (!rest->bytes)
        return false;
    bool has_escapes = !memchr(separator.bytes, '\\', separator.length);
    Text text = *rest;
    size_t at = 0;
    piece->length = 0;
    while (at < text.length && !has_at(text, at, separator)) {
        size_t length = 1;
        if (has_escapes && text.bytes[at] == '\\') {
            length = has_at(text, at + 1, separator) ? separator.length : 1;
            at += has_at(text, at + 1, separator) || has_at(text, at + 1, TEXT("\\"));
        }
        buffer_add(piece, text_slice(text, at, at + length));
        at += length;
    }
    *rest = at < text.length ? text_slice(text, at + separator.length, text.length) : (Text){0};
    return true;
}
