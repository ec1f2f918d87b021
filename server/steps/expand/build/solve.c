/* `"loops": "solve"`: has graph/walks solve the loops, and names the one that cannot be. */
#include "steps/expand/build/stages.h"

enum { NAMED_NODES = 4 };

static bool refuse_loop(const Build *build, const Walks *walks, Error *error) {
    const Expansion *expansion = build->expansion;
    const uint32_t *members = &walks->members.rows[walks->members.starts[walks->failed_loop]];
    uint32_t size = walks_loop_size(walks, walks->failed_loop);
    Buffer names = buffer_make(build->scratch);
    for (uint32_t i = 0; i < size && i < NAMED_NODES; i++)
        buffer_format(&names, "%s\"%.*s\"", i ? ", " : "", TEXT_ARG(expansion->ids.texts[members[i]]));
    if (size > NAMED_NODES)
        buffer_format(&names, " and %u more", size - NAMED_NODES);
    if (!buffer_check(&names, error))
        return false;
    if (size > MAX_SOLVED_LOOP) {
        error_set(error, ERROR_ROUTES_OVER_LOOP,
                  "a loop is past the limit of %d nodes that can be solved: %s", MAX_SOLVED_LOOP,
                  buffer_string(&names));
        error_hint(error, "Break it up by leaving out the smallest weights with \"condition\". The job's "
                          "/cycles lists its edges.");
    } else {
        error_set(error, ERROR_ROUTES_OVER_LOOP, "the weights do not die out on the loop of %s",
                  buffer_string(&names));
        error_hint(error,
                   "What goes round a loop must shrink. Give shares as fractions, as in percent / 100.0, "
                   "and check the edges that the job's /cycles lists.");
    }
    table_locate(build->task, &expansion->rows, expansion->node_rows[members[0]], NULL, error);
    return blame_option(build->settings->step, "loops", error);
}

bool build_solve_loops(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    Walks *walks = NEW(build->arena, Walks, 1, error);
    if (!walks)
        return false;
    walks->loops = expansion->loops;
    expansion->walks = walks;
    if (walks_solve(build->task, build->arena, &expansion->followed, expansion->weights, walks, error))
        return true;
    return error->code == ERROR_ROUTES_OVER_LOOP && refuse_loop(build, walks, error);
}
