/* The options of `nest`, the rules across them, and their binding to the input's columns. */
#include "shapes/code_tree.h"
#include "steps/nest/nest.h"

static const char *const ID_KINDS[] = {"path", "value", NULL};
const char *const NEST_FLAWS[] = {"skipped_level", "placeholder", "flat", NULL};

enum { MAX_WORDS = 100 };

const Option NEST_OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows that draw the hierarchy.", .is_required = true},
    {"levels", OPTION_COLUMN, "A column for each level, from the top down. Empty levels are skipped.",
     .is_list = true},
    {"fill_down", OPTION_BOOLEAN,
     "With `levels`: empty cells to the left repeat the row above, as in a staircase or under merged cells."},
    {"collapse_repeats", OPTION_BOOLEAN, "With `levels`: a label that is repeated to the right is padding."},
    {"padding", OPTION_TEXT, "With `levels`: words for an unused level below the first, such as `n/a`.",
     .is_list = true},
    {"path", OPTION_COLUMN, "A column of paths from the top, such as `Food > Fruit > Apples`."},
    {"separator", OPTION_TEXT,
     "With `path`: what stands between the labels, which are trimmed. A backslash escapes it. Default: `|`."},
    {"leaf_first", OPTION_BOOLEAN, "With `path`: the top comes last, as in `OU=Sales,DC=corp`."},
    {"code", OPTION_COLUMN, "A column of codes that nest. Each is its node's id, as it is spelled."},
    {"code_style", OPTION_CHOICE,
     "With `code`: a code starts with its parent's (`prefix`, the default: 11, 111), fills in one of its "
     "zeros "
     "(`padded`: 1000, 1100), or adds a part to it (`outline`: 1, 1.10).",
     .choices = CODE_STYLES},
    {"code_step", OPTION_COUNT, "With padded codes: the characters that each level takes. Default: 1.",
     .most = 16},
    {"sort_codes", OPTION_BOOLEAN,
     "With `code`: siblings go by number, so that 1.2 is before 1.10. Default: the input's order."},
    {"label", OPTION_COLUMN,
     "The labels of an indented list, where a row's parent is the nearest row above with a smaller depth."},
    {"depth", OPTION_COLUMN,
     "With `label`: each row's depth, as a whole number. Default: the spaces or tabs before its label, which "
     "a `read` step keeps if `trim` is false."},
    {"depth_names", OPTION_TEXT,
     "With `depth`: the words that it has in place of numbers, from the top down.", .is_list = true},
    {"parents_below", OPTION_BOOLEAN, "With `label`: a parent stands below its children, as a total does."},
    {"names", OPTION_COLUMN,
     "Where the cells above are codes, what to show as `label`: a column for each of `levels`, or one that "
     "names each row's own node.",
     .is_list = true},
    {"skip_totals", OPTION_BOOLEAN,
     "A row that ends in `Total`, `Grand Total` or the total of another label, as `Europe Total` does, is no "
     "node."},
    {"ids", OPTION_CHOICE,
     "`path` joins the labels from the top with `|`, so that one label in two branches is two nodes. `value` "
     "takes the label itself, for columns of unique codes. Default: `value` with `code`, and with `names` if "
     "no code is in two places; else `path`.",
     .choices = ID_KINDS},
    {"fail_on", OPTION_CHOICE,
     "The warnings that fail the job with `hierarchy_problems`. Default: in a step that feeds a target, a "
     "`rollup` or a `diff`, those that the other options leave open; else none.",
     .is_list = true, .choices = NEST_FLAWS},
    {0},
};

/* In the order of Layout. */
static const char *const LAYOUT_OPTIONS[] = {"levels", "path", "code", "label"};

/* The first of each pair goes only with the second. */
static const char *const COMPANIONS[][2] = {
    {"fill_down", "levels"},  {"collapse_repeats", "levels"}, {"padding", "levels"},
    {"separator", "path"},    {"leaf_first", "path"},         {"code_style", "code"},
    {"code_step", "code"},    {"sort_codes", "code"},         {"depth", "label"},
    {"depth_names", "depth"}, {"parents_below", "label"}};

static bool is_given(const Step *step, const char *option) {
    const json_t *value = json_object_get(step->spec, option);
    return value && !json_is_false(value) && !(json_is_array(value) && !json_array_size(value));
}

static size_t list_length(const json_t *spec, const char *option) {
    return json_array_size(json_object_get(spec, option));
}

static bool point_at(const Step *step, const char *option, Error *error) {
    step_point(step, option, error);
    return false;
}

static bool check_sizes(const Step *step, Error *error) {
    static const char *const WORD_LISTS[] = {"padding", "depth_names"};
    for (size_t i = 0; i < COUNT_OF(WORD_LISTS); i++)
        if (list_length(step->spec, WORD_LISTS[i]) > MAX_WORDS) {
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" cannot have more than %d entries", WORD_LISTS[i],
                      MAX_WORDS);
            return point_at(step, WORD_LISTS[i], error);
        }
    if (option_count(step->spec, "code_step", 1) == 0) {
        error_set(error, ERROR_INVALID_SPEC, "\"code_step\" must be at least 1");
        return point_at(step, "code_step", error);
    }
    size_t names = list_length(step->spec, "names");
    if (names < 2 || names == list_length(step->spec, "levels"))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"names\" must have one column, or one for each of \"levels\"");
    error_hint(error, "For a level that has no names, give its own column again.");
    return point_at(step, "names", error);
}

bool nest_check(Step *step, Error *error) {
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++)
        if (is_given(step, COMPANIONS[i][0]) && !is_given(step, COMPANIONS[i][1])) {
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" needs \"%s\"", COMPANIONS[i][0], COMPANIONS[i][1]);
            return point_at(step, COMPANIONS[i][0], error);
        }
    size_t given = 0;
    for (size_t i = 0; i < COUNT_OF(LAYOUT_OPTIONS); i++)
        given += is_given(step, LAYOUT_OPTIONS[i]);
    if (given == 1)
        return check_sizes(step, error) && check_separator(step, error);
    error_set(error, ERROR_INVALID_SPEC,
              "a nest step takes exactly one of \"levels\", \"path\", \"code\" and \"label\"");
    error_hint(
        error,
        "\"label\" is for an indented list. To show another column as the label, give it as \"names\".");
    return point_at(step, NULL, error);
}

static bool check_no_repeats(const StepBinder *binder, const char *option, const InputColumns *found,
                             Error *error) {
    if (found->count >= list_length(binder->spec, option))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" names a column twice", option);
    return point_at(binder->step, option, error);
}

static bool find_columns(StepBinder *binder, BoundNest *nest, Error *error) {
    const char *option = LAYOUT_OPTIONS[nest->layout];
    nest->depth_column = bind_option_column(binder, 0, "depth");
    bool ok = nest->layout == LAYOUT_LEVELS
                  ? bind_column_list(binder, option, &nest->labels, error)
                  : trace_column(binder, &nest->labels,
                                 (InputColumn){0, bind_option_column(binder, 0, option)}, error);
    if (!ok || !bind_column_list(binder, "names", &nest->names, error) || !bind_found_all(binder, error))
        return false;
    return check_no_repeats(binder, "levels", &nest->labels, error) &&
           check_no_repeats(binder, "names", &nest->names, error);
}

/* By default a flaw stops only what would be published, and only if no option has said how to read it. */
static void choose_failures(const Step *step, BoundNest *nest) {
    bool is_indented = nest->layout == LAYOUT_LIST && nest->depth_column == NO_COLUMN;
    const bool is_open[FLAW_COUNT] = {
        [FLAW_SKIPPED_LEVEL] = !is_indented && !json_object_get(step->spec, "fill_down"),
        [FLAW_PLACEHOLDER] = true,
        [FLAW_FLAT] = is_indented || nest->layout == LAYOUT_CODE ||
                      (nest->layout == LAYOUT_PATH && !is_given(step, "separator")),
    };
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        nest->fails_on[flaw] = json_object_get(step->spec, "fail_on")
                                   ? option_lists(step->spec, "fail_on", NEST_FLAWS[flaw])
                                   : step->feeds_result && is_open[flaw];
}

bool nest_bind_options(StepBinder *binder, BoundNest *nest, Error *error) {
    while (!is_given(binder->step, LAYOUT_OPTIONS[nest->layout]))
        nest->layout++;
    if (!find_columns(binder, nest, error))
        return false;
    if (json_object_get(binder->spec, "ids"))
        nest->ids_are_values = option_choice(binder->spec, "ids", ID_KINDS) != 0;
    else if (nest->layout == LAYOUT_CODE)
        nest->ids_are_values = true;
    else
        nest->ids_are_open = nest->names.count > 0;
    choose_failures(binder->step, nest);
    return true;
}
