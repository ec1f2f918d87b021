/* The engine alone: bench_engine SPEC [FILE]
 *
 * Runs a spec whose uploads are paths, and encodes its first output as for a binary COPY. The rows are thrown
 * away, or written to FILE so that they can be checked. Prints each step's time. */
#include "base/clock.h"
#include "base/parallel.h"
#include "plan/run.h"
#include "store/pg/copy.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    Buffer encoded;
    FILE *file; /* may be NULL */
} Encoder;

static bool read_path(void *context, const char *path, Arena *arena, File *out, Error *error) {
    (void)context;
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        return FAIL(error, ERROR_UNKNOWN_UPLOAD, "could not open \"%s\"", path);
    *out = (File){path, NEW(arena, char, status.st_size + FILE_PADDING, error)};
    if (out->bytes)
        out->size = fread(out->bytes, 1, status.st_size, file);
    fclose(file);
    return out->bytes;
}

static void emit(const Encoder *encoder, Text bytes) {
    if (encoder->file)
        fwrite(bytes.bytes, 1, bytes.length, encoder->file);
}

static bool encode(void *context, const Table *batch, Error *error) {
    Encoder *encoder = context;
    encoder->encoded.length = 0;
    if (!copy_encode(&encoder->encoded, batch, error))
        return false;
    emit(encoder, buffer_text(&encoder->encoded));
    return true;
}

static bool encode_output(Task *task, Arena *arena, const Rows *rows, const char *path, Error *error) {
    Encoder encoder = {buffer_make(arena), path ? fopen(path, "wb") : NULL};
    if (path && !encoder.file)
        return FAIL(error, ERROR_INTERNAL, "could not create \"%s\"", path);
    double start = clock_seconds();
    emit(&encoder, COPY_HEADER);
    bool ok = rows_send(task, rows, (RowSink){encode, &encoder}, error);
    emit(&encoder, COPY_TRAILER);
    printf("encode %.3f s\npeak %zu MB\n", clock_seconds() - start, (size_t)task->budget.peak >> 20);
    if (encoder.file && fclose(encoder.file) != 0)
        return FAIL(error, ERROR_INTERNAL, "could not write \"%s\"", path);
    return ok;
}

static void print_steps(const PlanRun *run) {
    for (size_t i = 0; i < json_array_size(run->report); i++) {
        const json_t *step = json_array_get(run->report, i);
        double seconds = 0;
        json_to_double(json_object_get(step, "seconds"), &seconds);
        printf("%s %.3f s\n", json_string_at(step, "name"), seconds);
    }
}

int main(int count, char **arguments) {
    if (count < 2) {
        fputs("usage: bench_engine SPEC [FILE]\n", stderr);
        return 2;
    }
    Task task;
    task_init(&task, (Limits){0});
    parallel_occupy_core();
    Arena arena = arena_make(&task.budget);
    Sources sources = {.read_upload = read_path};
    Plan plan = {0};
    PlanRun run = {0};
    Error error = {0};
    json_t *spec = json_parse(text_of(arguments[1]), &task.budget, &error);
    bool ok = spec && plan_make(&plan, &arena, spec, &error) &&
              plan_run(&run, &plan, &task, &arena, &sources, &error);
    print_steps(&run);
    ok = ok && encode_output(&task, &arena, output_rows(&run, &plan.outputs[0]), arguments[2], &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.detail);
    json_decref(spec);
    plan_run_free(&run);
    plan_free(&plan);
    arena_free(&arena);
    task_destroy(&task);
    return !ok;
}
