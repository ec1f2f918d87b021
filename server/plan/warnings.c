#include "plan/warnings.h"

#include "steps/core/option.h"

#include <stdio.h>

static const char OPTION[] = "fail_on_warnings";

/* Every warning that a job can give. A misspelled code would guard nothing, so no other may be listed. */
static const char *const CODES[] = {
    "ambiguous_date",
    "ambiguous_number",
    "check_failed",
    "columns_differ",
    "date_serials",
    "doubtful_header",
    "duplicate_id",
    "error_cell",
    "flat",
    "footer_row",
    "formula_without_value",
    "guessed",
    "heading_row",
    "max_depth_reached",
    "merged_cells",
    "missing_id",
    "mixed_units",
    "multiple_parents",
    "near_misses",
    "nested_rows",
    "no_header",
    "no_matches",
    "not_stored",
    "no_nodes",
    "number_or_list",
    "one_column",
    "other_sheets",
    "placeholder",
    "ragged_rows",
    "read_as_text",
    "repeated_header",
    "repeated_keys",
    "root_marker",
    "rounded_numbers",
    "rows_in_quotes",
    "second_table",
    "self_parent",
    "several_parents",
    "skipped_level",
    "skipped_rows",
    "stray_text",
    "totals_row",
    "totals_skipped",
    "two_digit_years",
    "units_dropped",
    "units_row",
    "unknown_column",
    "unknown_month",
    "unmatched",
    "unnamed_column",
    "unreached",
    "wrapped_rows",
};

static bool check_code(const json_t *value, Error *error) {
    const char *code = json_string_value(value);
    if (!code)
        return FAIL(error, ERROR_INVALID_SPEC, "\"%s\" must be true, false or a list of codes", OPTION);
    Nearest nearest = {.wanted = code};
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        if (strcmp(CODES[i], code) == 0)
            return true;
        nearest_offer(&nearest, CODES[i]);
    }
    error_set(error, ERROR_INVALID_SPEC, "no warning has the code \"%.*s\"", TEXT_ARG(text_of(code)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Give the \"code\" of an entry in a job's \"warnings\", such as \"near_misses\".");
    return false;
}

bool warnings_check_option(json_t *spec, Error *error) {
    json_t *value = json_object_get(spec, OPTION);
    if (!value || json_is_boolean(value))
        return true;
    if (!json_is_array(value)) {
        json_object_set_new(spec, OPTION, json_pack("[O]", value));
        value = json_object_get(spec, OPTION);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!check_code(json_array_get(value, i), error)) {
            error_point(error, "/%s/%zu", OPTION, i);
            return false;
        }
    }
    return true;
}

static void gather_warning(const json_t *warning, Error *all) {
    const json_t *place = json_object_get(warning, "location");
    Error fault = {0};
    error_set(&fault, ERROR_CHECK_FAILED, "the warning \"%s\" was given: %s", json_string_at(warning, "code"),
              option_text(warning, "detail", ""));
    error_hint(&fault, "%s",
               option_text(warning, "hint", "Remove its cause, or take it out of \"fail_on_warnings\"."));
    error_point(&fault, "/%s", OPTION);
    error_locate(&fault,
                 (Location){json_string_at(place, "file"), json_string_at(place, "sheet"),
                            (uint64_t)option_count(place, "row", 0), json_string_at(place, "column")});
    snprintf(fault.step, sizeof fault.step, "%s", option_text(warning, "step", ""));
    error_gather(all, &fault);
}

bool warnings_judge(const json_t *spec, Task *task, Error *error) {
    bool allows_none = option_flag(spec, OPTION, false);
    error_clear(error);
    pthread_mutex_lock(&task->lock);
    for (size_t i = 0; i < json_array_size(task->warnings); i++) {
        const json_t *warning = json_array_get(task->warnings, i);
        if (allows_none || option_lists(spec, OPTION, json_string_at(warning, "code")))
            gather_warning(warning, error);
    }
    pthread_mutex_unlock(&task->lock);
    return error->code == ERROR_NONE;
}
