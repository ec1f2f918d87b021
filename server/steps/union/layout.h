/* Which column of each input goes into which column of a union. */
#pragma once

#include "steps/core/port.h"

/* A column of the result. */
typedef struct {
    const char *name;
    size_t *sources; /* by input: its column, or NO_COLUMN */
} UnionSlot;

typedef struct {
    UnionSlot *slots;
    size_t count;
    size_t capacity;
} UnionLayout;

MUST_USE bool layout_by_name(StepBinder *binder, UnionLayout *layout, Error *error);
MUST_USE bool layout_by_position(StepBinder *binder, UnionLayout *layout, Error *error);

/* From the option `mapping`. Unknown columns are noted as misses. */
MUST_USE bool layout_by_mapping(StepBinder *binder, UnionLayout *layout, Error *error);
MUST_USE bool mapping_check(const Step *step, Error *error);

/* An input as the spec names it: "staff" or "both.left_unmatched". */
static inline const char *union_input_name(const Step *step, size_t input) {
    return json_string_value(json_array_get(json_object_get(step->spec, "inputs"), input));
}
