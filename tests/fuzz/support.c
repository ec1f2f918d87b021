#include "tests/fuzz/support.h"

#include <stdio.h>

void trial_report(const char *condition) {
    fprintf(stderr, "Does not hold: %s\n", condition);
}

void trial_start(Trial *trial) {
    task_init(&trial->task,
              (Limits){.memory_bytes = 64 << 20, .rows = 20000, .unpacked_bytes = 4 << 20, .seconds = 2});
    trial->arena = arena_make(&trial->task.budget);
    trial->declares_types = false;
    error_clear(&trial->error);
}

void trial_end(Trial *trial, bool succeeded) {
    if (!succeeded && error_status(trial->error.code) >= 500)
        trial_report(trial->error.detail);
    REQUIRE(succeeded || (trial->error.detail[0] && error_status(trial->error.code) < 500));
    arena_free(&trial->arena);
    task_destroy(&trial->task);
    REQUIRE(trial->task.budget.used == 0);
}

bool trial_file(Arena *arena, Text content, File *out, Error *error) {
    *out = (File){"file", NEW(arena, char, content.length + FILE_PADDING, error), content.length};
    if (out->bytes && content.length)
        memcpy(out->bytes, content.bytes, content.length);
    return out->bytes != NULL;
}

FileOptions detect_everything(void) {
    return (FileOptions){
        .format = FORMAT_UNKNOWN, .header_row = HEADER_UNKNOWN, .date_order = ORDER_UNKNOWN, .trims = true};
}

bool trial_read(Trial *trial, Text content, FileOptions options, Table *out) {
    Reading reading = {.task = &trial->task, .arena = &trial->arena, .file = "file", .options = options};
    File file;
    Grid grid;
    if (!trial_file(&trial->arena, content, &file, &trial->error) ||
        !read_file(&reading, &file, &grid, &trial->error))
        return false;
    for (size_t i = 0; trial->declares_types && i < grid.column_count; i++) {
        grid.columns[i].is_declared = true;
        grid.columns[i].declared = (Type)((content.length + i) % TYPE_COUNT);
    }
    return type_columns(&reading, &grid, out, &trial->error);
}

void try_file(Text content, FileOptions options) {
    Trial trial;
    Table table;
    trial_start(&trial);
    trial.declares_types = content.length % 17 < 4;
    bool ok = trial_read(&trial, content, options, &table);
    if (ok)
        check_table(&table);
    trial_end(&trial, ok);
}

void check_column(const Column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        char scratch[VALUE_TEXT_SIZE];
        Value value = column_value(column, row);
        Text text = value_format(value, scratch);
        REQUIRE(text_valid_length(text) == text.length);
        REQUIRE(value.is_null || value.type == TYPE_TEXT || value_parse(text, value.type, &value));
    }
}

void check_table(const Table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        Text name = text_of(column->name);
        REQUIRE(text_valid_length(name) == name.length);
        REQUIRE(table_find(table, column->name) == i);
        check_column(column, table->row_count);
    }
}
