#include "steps/expand/build/expansion.h"

#include <stdio.h>

bool blame_option(const Step *step, const char *option, Error *error) {
    snprintf(error->step, sizeof error->step, "%s", step->name);
    step_point(step, option, error);
    return false;
}

bool expansion_allow_routes(const Expansion *expansion, Task *task, Error *error) {
    if (!expansion->loops.count)
        return true;
    uint32_t node = 0;
    while (loop_of(&expansion->loops, node) == NO_LOOP)
        node++;
    error_set(error, ERROR_ROUTES_OVER_LOOP,
              "cannot measure routes, since \"%.*s\" is on a loop that is kept",
              TEXT_ARG(expansion->ids.texts[node]));
    error_hint(error, "Set \"loops\" to \"cut\", or mend the loops that the job's /cycles lists.");
    table_locate(task, &expansion->rows, expansion->node_rows[node], NULL, error);
    return false;
}
