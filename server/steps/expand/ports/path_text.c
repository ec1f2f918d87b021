#include "steps/expand/ports/path_text.h"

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
