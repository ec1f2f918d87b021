#include "steps/expand/guess/markers.h"

bool read_root_values(const Step *step, Arena *arena, Dictionary *out, Error *error) {
    const json_t *values = json_object_get(step->spec, "root_values");
    if (!dictionary_start(out, arena, json_array_size(values), error))
        return false;
    for (size_t i = 0; i < json_array_size(values); i++) {
        uint32_t number;
        if (!dictionary_add(out, json_to_text(json_array_get(values, i)), &number, error))
            return false;
    }
    return true;
}

bool looks_like_root_marker(Text value) {
    static const char *const MARKERS[] = {"",   "0",   "-1",   "-",   "--",   "null", "nil", "none", "nan",
                                          "na", "n/a", "#n/a", "\\N", "root", "top",  "x",   "xx",   "0.0"};
    for (size_t i = 0; value.length <= strlen("null") && i < COUNT_OF(MARKERS); i++)
        if (value.length == strlen(MARKERS[i]) && text_equal_folded(value, text_of(MARKERS[i])))
            return true;
    return false;
}
