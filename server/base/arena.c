/* Each block is a malloc of its own, in a doubly linked list, so that it can be resized or released alone and
 * the sanitizers see its edges. That is cheap enough because a table takes a few large blocks for each column
 * and none for a row. Only short strings are many, and they are cut from shared chunks.
 *
 * A block is charged to the budget before it is allocated, and refunded when it is freed. */
#include "base/arena.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct ArenaBlock {
    ArenaBlock *previous;
    ArenaBlock *next;
    size_t size; /* what is charged for it, with this header */
    max_align_t payload[];
};

enum { FIRST_TEXT_CHUNK = 1024, LAST_TEXT_CHUNK = 256 * 1024, PAGE = 4096, HUGE_BLOCK = 4 * 1024 * 1024 };

bool budget_refuse(const Budget *budget, Error *error) {
    if (budget && budget->limit)
        error_set(error, ERROR_MEMORY_LIMIT, "the work needs more than its %zu MB of memory",
                  budget->limit >> 20);
    else
        error_set(error, ERROR_MEMORY_LIMIT, "could not get enough memory");
    error_hint(error,
               "Read fewer columns or rows with \"columns\" and \"where\", or ask the operator to raise "
               "JOB_MEMORY_MB.");
    return false;
}

static bool is_injected_fault(Budget *budget) {
    size_t number = atomic_fetch_add_explicit(&budget->allocations, 1, memory_order_relaxed) + 1;
    size_t failing = budget->fail_allocation;
    return failing && (number == failing || (number > failing && budget->keep_failing));
}

bool budget_charge(Budget *budget, size_t bytes, Error *error) {
    if (!budget)
        return true;
    if (is_injected_fault(budget) || bytes > PTRDIFF_MAX / 2)
        return budget_refuse(budget, error);
    size_t used = atomic_fetch_add(&budget->used, bytes) + bytes;
    if (budget->limit && used > budget->limit) {
        budget_refund(budget, bytes);
        return budget_refuse(budget, error);
    }
    size_t peak = atomic_load(&budget->peak);
    while (used > peak && !atomic_compare_exchange_weak(&budget->peak, &peak, used)) {
    }
    return true;
}

void budget_refund(Budget *budget, size_t bytes) {
    assert(!budget || atomic_load(&budget->used) >= bytes);
    if (budget)
        atomic_fetch_sub(&budget->used, bytes);
}

static ArenaBlock *block_of(const void *payload) {
    return (ArenaBlock *)((const char *)payload - offsetof(ArenaBlock, payload));
}

static bool block_size(const Arena *arena, size_t count, size_t size, size_t *bytes, Error *error) {
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX / 2)
        return budget_refuse(arena->budget, error);
    *bytes += offsetof(ArenaBlock, payload);
    return true;
}

/* Large arrays are read at random, where huge pages save most TLB misses and page faults. */
static void prefer_huge_pages(ArenaBlock *block) {
    size_t into_page = (uintptr_t)block % PAGE;
    if (block->size >= HUGE_BLOCK)
        madvise((char *)block - into_page, block->size + into_page, MADV_HUGEPAGE);
}

static void link_block(Arena *arena, ArenaBlock *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block;
    if (block->next)
        block->next->previous = block;
    prefer_huge_pages(block);
}

static void *add_block(Arena *arena, size_t count, size_t size, bool zeroed, Error *error) {
    size_t bytes;
    if (!block_size(arena, count, size, &bytes, error) || !budget_charge(arena->budget, bytes, error))
        return NULL;
    ArenaBlock *block = zeroed ? calloc(1, bytes) : malloc(bytes);
    if (!block) {
        budget_refund(arena->budget, bytes);
        budget_refuse(NULL, error);
        return NULL;
    }
    block->previous = NULL;
    block->next = arena->blocks;
    block->size = bytes;
    link_block(arena, block);
    return block->payload;
}

void *arena_alloc(Arena *arena, size_t count, size_t size, Error *error) {
    return add_block(arena, count, size, true, error);
}

void *arena_resize(Arena *arena, void *block, size_t count, size_t size, Error *error) {
    if (!block)
        return add_block(arena, count, size, false, error);
    size_t old_bytes = block_of(block)->size;
    size_t bytes;
    if (!block_size(arena, count, size, &bytes, error))
        return NULL;
    size_t added = bytes > old_bytes ? bytes - old_bytes : 0;
    if (added && !budget_charge(arena->budget, added, error))
        return NULL;
    ArenaBlock *moved = realloc(block_of(block), bytes);
    if (!moved) {
        budget_refund(arena->budget, added);
        budget_refuse(NULL, error);
        return NULL;
    }
    budget_refund(arena->budget, old_bytes + added - bytes);
    moved->size = bytes;
    link_block(arena, moved);
    return moved->payload;
}

void arena_release(Arena *arena, const void *block) {
    if (!block)
        return;
    ArenaBlock *header = block_of(block);
    if (header->previous)
        header->previous->next = header->next;
    else if (arena->blocks == header)
        arena->blocks = header->next;
    else
        return; /* it heads another arena's list, and goes with that arena */
    if (header->next)
        header->next->previous = header->previous;
    budget_refund(arena->budget, header->size);
    free(header);
}

void arena_free(Arena *arena) {
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        budget_refund(arena->budget, block->size);
        free(block);
    }
    *arena = arena_make(arena->budget);
}

void arena_adopt(Arena *into, Arena *from) {
    ArenaBlock *last = from->blocks;
    if (!last)
        return;
    assert(into != from && into->budget == from->budget);
    while (last->next)
        last = last->next;
    last->next = into->blocks;
    if (into->blocks)
        into->blocks->previous = last;
    into->blocks = from->blocks;
    *from = arena_make(from->budget);
}

bool arena_charge(Arena *arena, size_t bytes, Error *error) {
    void *empty = add_block(arena, 0, 0, false, error);
    if (!empty || !budget_charge(arena->budget, bytes, error))
        return false;
    block_of(empty)->size += bytes;
    return true;
}

bool arena_grow(Arena *arena, void *items_address, size_t *capacity, size_t needed, size_t size,
                Error *error) {
    size_t wanted = *capacity < 4 ? 8 : *capacity * 2;
    if (wanted < needed)
        wanted = needed;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = arena_resize(arena, items, wanted, size, error);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}

char *arena_bytes(Arena *arena, size_t length, Error *error) {
    if (!arena->text_next || length > arena->text_left) {
        size_t chunk = arena->text_chunk ? arena->text_chunk : FIRST_TEXT_CHUNK;
        arena->text_chunk = chunk < LAST_TEXT_CHUNK ? chunk * 2 : chunk;
        if (length > chunk / 4)
            return add_block(arena, length, 1, false, error);
        char *fresh = add_block(arena, chunk, 1, false, error);
        if (!fresh)
            return NULL;
        arena->text_next = fresh;
        arena->text_left = chunk;
    }
    char *bytes = arena->text_next;
    arena->text_next += length;
    arena->text_left -= length;
    return bytes;
}

char *arena_string(Arena *arena, Text text, Error *error) {
    char *copy = arena_bytes(arena, text.length + 1, error);
    if (!copy)
        return NULL;
    if (text.length)
        memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    return copy;
}

char *arena_format(Arena *arena, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *string = arena_bytes(arena, size, error);
    if (string) {
        va_start(arguments, format);
        vsnprintf(string, size, format, arguments);
        va_end(arguments);
    }
    return string;
}

bool arena_keep(Arena *arena, Text *text, Error *error) {
    char *copy = arena_bytes(arena, text->length, error);
    if (copy && text->length)
        memcpy(copy, text->bytes, text->length);
    if (copy)
        text->bytes = copy;
    return copy != NULL;
}
