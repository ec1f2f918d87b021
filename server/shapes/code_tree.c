/* Each code is reduced to a key, and its parent is the code whose key is the longest start of its own. So a
 * missing level is passed over, and no node is made up. Three things that classifications do are added:
 *
 * - Of two codes with one key, such as 1 and 1.0, the shorter is the parent of the other.
 * - A code without such a parent goes under the narrowest range that holds its start: 311 under 31-33.
 * - Failing that, in a list of numbers that opens with a lettered section, it goes under the last section. */
#include "shapes/code_tree.h"

#include "base/limits.h"
#include "graph/graph.h"
#include "table/dictionary.h"

#include <ctype.h>
#include <limits.h>

const char *const CODE_STYLES[] = {"prefix", "padded", "outline", NULL};

/* Each code that lacks a parent is tried against every range, so more than these are taken as plain codes. */
enum { MAX_RANGES = 512 };

typedef struct {
    Text low;
    Text high;
    uint32_t item;
} Range;

typedef struct {
    CodeTree *tree;
    Dictionary keys;
    uint32_t *holders; /* by key: the item with the shortest code */
    Range ranges[MAX_RANGES];
    size_t range_count;
    bool *is_range;
} CodeIndex;

static bool is_significant(char byte) {
    return isalnum((unsigned char)byte) || (byte & 0x80);
}

static Text outline_key(Text code, char *room) {
    Text key = {room, 0};
    for (size_t i = 0; i < code.length; i++)
        if (is_significant(code.bytes[i]))
            room[key.length++] = code.bytes[i];
        else if (key.length && room[key.length - 1] != '.')
            room[key.length++] = '.';
    key.length -= text_ends_with(key, TEXT("."));
    for (size_t end = key.length; end > 0 && (room[end - 1] == '0' || room[end - 1] == '.'); end--)
        if (room[end - 1] == '.')
            key.length = end - 1;
    return key;
}

bool code_has_check_digit(Text code) {
    return code.length >= strlen("000000-0") && text_find(code, TEXT("-")) == code.length - strlen("-0");
}

Text code_key(CodeRule rule, Text code, char *room) {
    if (rule.style == CODES_OUTLINE)
        return outline_key(code, room);
    size_t length = 0;
    if (rule.style == CODES_PADDED && code_has_check_digit(code))
        code.length -= strlen("-0");
    for (size_t i = 0; i < code.length; i++)
        if (is_significant(code.bytes[i]))
            room[length++] = code.bytes[i];
    size_t kept = length;
    while (rule.style == CODES_PADDED && kept > 0 && room[kept - 1] == '0')
        kept--;
    while (kept < length && kept % rule.step)
        kept++;
    return (Text){room, kept};
}

bool code_is_range(Text code, Text *low, Text *high) {
    Text dash = text_find(code, TEXT("–")) == SIZE_MAX ? TEXT("-") : TEXT("–");
    size_t at = text_find(code, dash);
    if (at == SIZE_MAX)
        return false;
    *low = text_trim(text_slice(code, 0, at));
    *high = text_trim(text_slice(code, at + dash.length, code.length));
    return low->length && low->length == high->length && text_compare(*low, *high) < 0;
}

bool code_is_lettered_range(Text code) {
    Text low, high;
    return code_is_range(code, &low, &high) && isalpha((unsigned char)low.bytes[0]) &&
           isalpha((unsigned char)high.bytes[0]) && isdigit((unsigned char)low.bytes[low.length - 1]) &&
           isdigit((unsigned char)high.bytes[high.length - 1]) && low.length > strlen("A1");
}

static bool find_ranges(CodeIndex *index, Task *task, Error *error) {
    const CodeTree *tree = index->tree;
    size_t count = 0, lettered = 0;
    for (uint32_t item = 0; tree->rule.style == CODES_PREFIX && item < tree->count; item++) {
        Range range = {.item = item};
        if (code_is_range(tree->codes[item], &range.low, &range.high) && count++ < MAX_RANGES)
            index->ranges[count - 1] = range;
        lettered += code_is_lettered_range(tree->codes[item]);
        if (!task_tick(task, item, error))
            return false;
    }
    index->range_count = count <= MAX_RANGES && (count - lettered) * 2 <= tree->count ? count : 0;
    for (size_t i = 0; i < index->range_count; i++)
        index->is_range[index->ranges[i].item] = true;
    return true;
}

static bool index_key(CodeIndex *index, uint32_t item, Error *error) {
    CodeTree *tree = index->tree;
    Text code = tree->codes[item];
    char *room = arena_bytes(index->keys.arena, code.length + 1, error);
    if (!room)
        return false;
    tree->keys[item] = code_key(tree->rule, code, room);
    if (!code.length || index->is_range[item])
        return true;
    uint32_t number;
    if (!dictionary_add(&index->keys, tree->keys[item], &number, error))
        return false;
    uint32_t *holder = &index->holders[number];
    if (*holder == NO_ROW || code.length < tree->codes[*holder].length)
        *holder = item;
    return true;
}

/* The item with the longest key that starts `key` and has at most `most` characters. */
static uint32_t find_by_start(const CodeIndex *index, Text key, size_t most) {
    bool is_outline = index->tree->rule.style == CODES_OUTLINE;
    for (size_t length = most < MAX_ID_BYTES ? most : MAX_ID_BYTES; length > 0; length--) {
        if (is_outline && length < key.length && key.bytes[length] != '.')
            continue;
        uint32_t number = dictionary_find(&index->keys, text_slice(key, 0, length));
        if (number != NO_ROW)
            return index->holders[number];
    }
    return NO_ROW;
}

static bool range_holds(const Range *range, Text low, Text high) {
    size_t length = range->low.length;
    return low.length >= length && text_compare(range->low, text_slice(low, 0, length)) <= 0 &&
           text_compare(text_slice(high, 0, length), range->high) <= 0;
}

/* The narrowest range around `low` to `high`, if it says more than a parent with a key of `known` length. */
static uint32_t find_range(const CodeIndex *index, Text low, Text high, size_t known) {
    const Range *best = NULL;
    for (const Range *range = index->ranges; range < index->ranges + index->range_count; range++) {
        bool is_itself = text_equal(range->low, low) && text_equal(range->high, high);
        if (range->low.length > known && !is_itself && range_holds(range, low, high) &&
            (!best || range_holds(best, range->low, range->high)))
            best = range;
    }
    return best ? best->item : NO_ROW;
}

static uint32_t find_parent(const CodeIndex *index, uint32_t item) {
    const CodeTree *tree = index->tree;
    Text key = tree->keys[item], low = key, high = key;
    uint32_t parent;
    if (index->is_range[item] && code_is_range(tree->codes[item], &low, &high)) {
        size_t shared = 0;
        while (low.bytes[shared] == high.bytes[shared])
            shared++;
        parent = find_by_start(index, low, shared);
    } else {
        parent = find_by_start(index, key, key.length);
        if (parent != NO_ROW && text_equal(tree->codes[parent], tree->codes[item]))
            parent = key.length ? find_by_start(index, key, key.length - 1) : NO_ROW;
    }
    uint32_t range = find_range(index, low, high, parent == NO_ROW ? 0 : tree->keys[parent].length);
    return range == NO_ROW ? parent : range;
}

static bool is_section(Text code) {
    for (size_t i = 0; i < code.length; i++)
        if (!isupper((unsigned char)code.bytes[i]) && code.bytes[i] != '.')
            return false;
    return code.length > 0;
}

/* One word above a column of numbers is a stray cell. */
static bool has_sections(const CodeTree *tree) {
    for (size_t item = 1; item < tree->count && is_section(tree->codes[0]); item++)
        if (is_section(tree->codes[item]) && !text_equal(tree->codes[item], tree->codes[0]))
            return true;
    return false;
}

static void place_under_sections(CodeTree *tree) {
    uint32_t section = 0;
    for (uint32_t item = 0; item < tree->count; item++) {
        Text code = tree->codes[item];
        if (is_section(code)) {
            /* Section II is no child of I, though it starts with it. */
            bool opens_numbers = item + 1 < tree->count && tree->codes[item + 1].length &&
                                 isdigit((unsigned char)tree->codes[item + 1].bytes[0]);
            if (opens_numbers && tree->parents[item] != NO_ROW && strchr("IVX", code.bytes[code.length - 1]))
                tree->parents[item] = NO_ROW;
            section = item;
        } else if (code.length && tree->parents[item] == NO_ROW && isdigit((unsigned char)code.bytes[0])) {
            tree->parents[item] = section;
        }
    }
}

/* Starts and ranges are two orders, and odd codes can be above each other in both. */
static bool cut_loops(CodeTree *tree, Arena *arena, Error *error) {
    uint32_t *first_visitor = new_unset(arena, tree->count, error);
    for (uint32_t item = 0; first_visitor && item < tree->count; item++) {
        uint32_t at = item;
        for (; at != NO_ROW && first_visitor[at] == NO_ROW; at = tree->parents[at])
            first_visitor[at] = item;
        if (at != NO_ROW && first_visitor[at] == item)
            tree->parents[at] = NO_ROW;
    }
    return first_visitor != NULL;
}

bool code_tree_build(CodeTree *tree, Task *task, Arena *arena, Error *error) {
    CodeIndex *index = NEW(arena, CodeIndex, 1, error);
    if (!index || !(tree->keys = NEW(arena, Text, tree->count, error)) ||
        !(tree->parents = new_unset(arena, tree->count, error)) ||
        !(index->holders = new_unset(arena, tree->count, error)) ||
        !(index->is_range = NEW(arena, bool, tree->count, error)))
        return false;
    index->tree = tree;
    if (!dictionary_start(&index->keys, arena, tree->count, error) || !find_ranges(index, task, error))
        return false;
    for (uint32_t item = 0; item < tree->count; item++)
        if (!index_key(index, item, error) || !task_tick(task, item, error))
            return false;
    for (uint32_t item = 0; item < tree->count; item++) {
        if (tree->codes[item].length)
            tree->parents[item] = find_parent(index, item);
        if (item % 256 == 0 && !task_check(task, error))
            return false;
    }
    if (has_sections(tree))
        place_under_sections(tree);
    return cut_loops(tree, arena, error);
}

/* Each run of digits loses its leading zeros, and gets its length in front. */
void code_write_sort_key(Buffer *out, Text code) {
    for (size_t start = 0, end = 0; start < code.length; start = end) {
        while (end < code.length && isdigit((unsigned char)code.bytes[end]))
            end++;
        if (end == start) {
            buffer_add_byte(out, code.bytes[end++]);
            continue;
        }
        while (start < end && code.bytes[start] == '0')
            start++;
        buffer_add_byte(out, '0');
        buffer_add_byte(out, (char)(end - start < CHAR_MAX ? end - start + 1 : CHAR_MAX));
        buffer_add(out, text_slice(code, start, end));
    }
}

/* Exports of bills of materials draw a depth as ".1", "..2", "...3". */
bool depth_parse(Text text, int64_t *out) {
    while (text_starts_with(text, TEXT(".")))
        text = text_slice(text, 1, text.length);
    Decimal number;
    return decimal_parse(text, &number) && decimal_normalize(number).scale == 0 &&
           decimal_to_integer(number, out) && *out >= 0;
}
