#include "steps/core/step.h"

#include <stdio.h>

void step_point(const Step *step, const char *option, Error *error) {
    error_point(error, "/steps/%zu%s%s", step->index, option ? "/" : "", option ? option : "");
    for (size_t i = 0; i < error->item_count; i++)
        if (!error->items[i].pointer[0])
            snprintf(error->items[i].pointer, sizeof error->items[i].pointer, "%.95s", error->pointer);
}

bool check_separator(const Step *step, Error *error) {
    const char *separator = json_string_at(step->spec, "separator");
    if (!separator || *separator)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"separator\" cannot be empty");
    step_point(step, "separator", error);
    return false;
}
