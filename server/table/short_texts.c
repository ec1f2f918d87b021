#include "table/short_texts.h"

#include <endian.h>

/* Zeros pad the integer, so a text that ended in one could not be told from a shorter text. */
static inline bool is_short(Text text) {
    return text.length <= sizeof(int64_t) && (!text.length || text.bytes[text.length - 1]);
}

static inline int64_t pack(Text text) {
    uint64_t packed = 0;
    if (text.length >= sizeof(uint32_t)) {
        uint32_t head, tail; /* which may overlap */
        memcpy(&head, text.bytes, sizeof head);
        memcpy(&tail, text.bytes + text.length - sizeof tail, sizeof tail);
        return (int64_t)(le32toh(head) | (uint64_t)le32toh(tail) << 8 * (text.length - sizeof tail));
    }
    for (size_t i = 0; i < text.length; i++)
        packed |= (uint64_t)(uint8_t)text.bytes[i] << 8 * i;
    return (int64_t)packed;
}

bool short_texts_are_all(const Column *texts, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        uint32_t slot = column_slot(texts, row);
        if (!slot_is_null(texts, slot) && !is_short(texts->texts[slot]))
            return false;
    }
    return true;
}

void short_texts_pack(const Column *texts, size_t first, size_t count, Column *out) {
    const Column column = *texts;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = column_slot(&column, first + i);
        bool is_null = slot_is_null(&column, slot) || !is_short(column.texts[slot]);
        out->nulls[i] = is_null;
        out->integers[i] = is_null ? 0 : pack(column.texts[slot]);
    }
}
