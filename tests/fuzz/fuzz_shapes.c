/* A file in the short form: whatever it holds is guessed at, and the winning steps are run. */
#include "plan/run.h"
#include "tests/fuzz/support.h"

static bool read_upload(void *content, const char *id, Arena *arena, File *out, Error *error) {
    (void)id;
    return trial_file(arena, *(const Text *)content, out, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text content = {(const char *)data, size};
    Sources sources = {.context = &content, .read_upload = read_upload};
    Trial trial;
    Plan plan;
    PlanRun run = {0};
    trial_start(&trial);
    json_t *spec =
        json_pack("{s:s, s:[{s:s, s:s, s:s}, {s:s, s:s, s:s}]}", "shape", "auto", "steps", "name", "source",
                  "op", "read", "upload", "file", "name", "tree", "op", "expand", "input", "source");
    bool ok = plan_make(&plan, &trial.arena, spec, &trial.error) &&
              plan_run(&run, &plan, &trial.task, &trial.arena, &sources, &trial.error);
    /* The guesser's own steps are never at fault. */
    REQUIRE(ok || (trial.error.code != ERROR_INVALID_SPEC && trial.error.code != ERROR_UNKNOWN_COLUMN));
    json_decref(spec);
    plan_run_free(&run);
    plan_free(&plan);
    trial_end(&trial, ok);
    return 0;
}
