#include "tests/unit/engine.h"

void engine_start(Engine *engine) {
    *engine = (Engine){0};
    task_init(&engine->task, (Limits){0});
    engine->arena = arena_make(&engine->task.budget);
}

void engine_free(Engine *engine) {
    plan_run_free(&engine->run);
    plan_free(&engine->plan);
    arena_free(&engine->arena);
    arena_free(&engine->unbudgeted);
    task_destroy(&engine->task);
}

void engine_add_file(Engine *engine, const char *id, const char *name, Text content) {
    engine->files[engine->file_count++] = (EngineFile){id, name, content};
}

static bool read_upload(void *context, const char *id, Arena *arena, File *out, Error *error) {
    const Engine *engine = context;
    for (const EngineFile *file = engine->files; file < engine->files + engine->file_count; file++) {
        if (strcmp(file->id, id) != 0)
            continue;
        *out = (File){file->name, NEW(arena, char, file->content.length + FILE_PADDING, error),
                      file->content.length};
        if (out->bytes && out->size)
            memcpy(out->bytes, file->content.bytes, out->size);
        return out->bytes != NULL;
    }
    return FAIL(error, ERROR_UNKNOWN_UPLOAD, "upload \"%s\" does not exist", id);
}

bool engine_run(Engine *engine, const char *spec) {
    Sources sources = {.context = engine, .read_upload = read_upload};
    plan_run_free(&engine->run);
    plan_free(&engine->plan);
    json_t *json = json_parse(text_of(spec), &engine->task.budget, &engine->error);
    bool ok = json && plan_make(&engine->plan, &engine->arena, json, &engine->error) &&
              plan_run(&engine->run, &engine->plan, &engine->task, &engine->arena, &sources, &engine->error);
    json_decref(json);
    return ok;
}

static bool put_lines(void *context, const Table *batch, Error *error) {
    Buffer *out = context;
    for (size_t row = 0; row < batch->row_count; row++)
        for (size_t i = 0; i < batch->column_count; i++) {
            char scratch[VALUE_TEXT_SIZE];
            buffer_add(out, value_format(column_value(&batch->columns[i], row), scratch));
            buffer_add_byte(out, i + 1 < batch->column_count ? ',' : '\n');
        }
    return buffer_check(out, error);
}

const char *engine_output(Engine *engine, const char *name) {
    for (size_t i = 0; i < engine->plan.output_count; i++) {
        const Output *output = &engine->plan.outputs[i];
        if (strcmp(output->name, name) != 0)
            continue;
        const Rows *rows = output_rows(&engine->run, output);
        const Table *shape = &rows->table;
        Buffer out = buffer_make(&engine->unbudgeted);
        for (size_t column = 0; column < shape->column_count; column++)
            buffer_format(&out, "%s%c", shape->columns[column].name,
                          column + 1 < shape->column_count ? ',' : '\n');
        bool ok = rows_send(&engine->task, rows, (RowSink){put_lines, &out}, &engine->error);
        return ok ? buffer_string(&out) : NULL;
    }
    return NULL;
}
