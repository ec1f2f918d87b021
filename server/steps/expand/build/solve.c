/* `"loops": "solve"`: has graph/walks solve the loops, and names the one that cannot be. */
#include "steps/expand/build/stages.h"

enum { NAMED_NODES = 4 };

static bool refuse_loop(const Build *build, const uint32_t *members, uint32_t size, Error *error) {
    const Expansion *expansion = build->expansion;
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

/* A walk that comes to a node which holds a share s of itself may go round any number of times. That
 * multiplies it by 1 / (1 - s), so the edges into the node can stand for those rounds as well. */
static bool read_weights(const Build *build, Precise *weights, Error *error) {
    const Expansion *expansion = build->expansion;
    for (uint32_t edge = 0; edge < expansion->graph.edge_count; edge++) {
        if (!task_tick(build->task, edge, error))
            return false;
        weights[edge] = precise_from_decimal(expansion->weights[edge]);
        if (!build->self_weights)
            continue;
        uint32_t child = expansion->graph.targets[edge];
        Precise share =
            precise_from_decimal(build->self_weights[build->row_nodes[expansion->node_rows[child]]]);
        if (!(1 - fabs(share.high) > 1 / MAX_GAIN))
            return refuse_loop(build, &child, 1, error);
        weights[edge] = precise_divide(weights[edge], precise_add(precise_of(1), precise_negate(share)));
    }
    return true;
}

bool build_solve_loops(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    Walks *walks = NEW(build->arena, Walks, 1, error);
    Precise *weights = NEW(build->arena, Precise, expansion->graph.edge_count, error);
    if (!walks || !weights || !read_weights(build, weights, error))
        return false;
    *walks = (Walks){.weights = weights, .loops = expansion->loops};
    expansion->walks = walks;
    if (walks_solve(build->task, build->arena, &expansion->followed, walks, error))
        return true;
    if (error->code != ERROR_ROUTES_OVER_LOOP)
        return false;
    const uint32_t *members = &walks->members.rows[walks->members.starts[walks->failed_loop]];
    return refuse_loop(build, members, walks_loop_size(walks, walks->failed_loop), error);
}
