/* The options and ports of `expand`, and the rules across them. */
#include "steps/expand/options.h"

#include "steps/expand/ports/ports.h"

const char *const ORPHAN_RULES[] = {"root", "drop", "adopt", NULL};
const char *const DUPLICATE_WEIGHT_RULES[] = {"error", "sum", "first", NULL};
const char *const LOOP_RULES[] = {"cut", "keep", "solve", NULL};
static const char *const ADDITIONS[] = {"path",         "label_path", "sort_order",   "descendant_count",
                                        "max_distance", "routes",     "edge_columns", NULL};

const char *const END_RULES[] = {"inclusive", "exclusive", NULL};
const char *const AMBIGUITY_RULES[] = {"fail", "guess", NULL};

static const Option VALID_FIELDS[] = {
    {"from", OPTION_COLUMN, "The column with the first instant at which a row holds.", .is_required = true},
    {"to", OPTION_COLUMN, "The column where its period ends."},
    {"end", OPTION_CHOICE, "Whether a row still holds at `to`.", .choices = END_RULES},
    {0},
};

const Option EXPAND_OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows that draw the hierarchy.", .is_required = true},
    {"id", OPTION_COLUMN,
     "The node's id, in a table of nodes, where a parent with no row is missing. Guessed if `child` is left "
     "out too. It may have several columns.",
     .is_list = true, .is_mostly_lone = true},
    {"child", OPTION_COLUMN,
     "The child's id, in a list of edges, where an id seen only as a parent is a root. Give it or `id`.",
     .is_list = true, .is_mostly_lone = true},
    {"parent", OPTION_COLUMN, "The parent's id, in as many columns as the node's. Guessed if left out.",
     .is_list = true, .is_mostly_lone = true},
    {"label", OPTION_COLUMN,
     "What to show for a node. Guessed from the columns' names if left out; the id stands in for a missing "
     "one."},
    {"parent_label", OPTION_COLUMN,
     "In a list of edges, what to show for the parent's end, if `label` gives it nothing. Guessed along with "
     "`label`."},
    {"by", OPTION_COLUMN,
     "Columns whose every combination of values is a hierarchy of its own, such as a company. Every port "
     "gets "
     "them. `[]` says that the rows are one graph.",
     .is_list = true},
    {"valid", OPTION_ANY,
     "When each row holds: the columns `from` and `to`, and whether the `end` is `inclusive` or `exclusive`, "
     "which is guessed if left out. Without `to`, a row holds until its id's next. Every port gets "
     "`valid_from` and `valid_to`. `false` says that the rows are one graph.",
     .schema = "{\"oneOf\": [{\"type\": \"boolean\", \"enum\": [false]}, {\"type\": \"object\", "
               "\"required\": [\"from\"], "
               "\"additionalProperties\": false, \"properties\": {\"from\": {\"type\": \"string\"}, "
               "\"to\": {\"type\": \"string\"}, \"end\": {\"type\": \"string\", \"enum\": [\"inclusive\", "
               "\"exclusive\"]}}}]}"},
    {"as_of", OPTION_TEXT,
     "With `valid`: a date, timestamp, integer or `today`. The result is the plain hierarchy of that "
     "instant."},
    {"on_ambiguous", OPTION_CHOICE,
     "When ids repeat with other parents, and some columns look like the `valid` or `by` that would explain "
     "it: `fail` (default), or `guess` those options, as the short form does.",
     .choices = AMBIGUITY_RULES},
    {"root_values", OPTION_TEXT,
     "Parent values that mean \"none\", beside null, such as `0` or `XX`. Default: none, since 0 can be a "
     "real id.",
     .is_list = true},
    {"orphans", OPTION_CHOICE,
     "What becomes of a node whose parents are all missing: it is a `root` (default), is left out with all "
     "below it (`drop`), or goes under `adopt_into` (`adopt`).",
     .choices = ORPHAN_RULES},
    {"adopt_into", OPTION_TEXT,
     "The id of the node that adopts orphans. It must exist, and not be an orphan or below one."},
    {"condition", OPTION_EXPRESSION,
     "A row gives its edge only if this holds. `parent.x` reads the parent's own row. Roots stay as they "
     "were."},
    {"start", OPTION_EXPRESSION,
     "A node is a start node if this holds for any of its rows. Only what start nodes reach is kept. "
     "Default: the roots."},
    {"max_depth", OPTION_COUNT,
     "Reaches no further than this many edges from a start node, and warns if that left something out. "
     "Default: no limit."},
    {"first_level", OPTION_EXPRESSION,
     "A whole number, read on the own row of a top or start node, that is added to `level`. Default: 0."},
    {"include_self", OPTION_BOOLEAN,
     "Whether `closure` has the rows at distance 0, and `paths` the start nodes' own. Default: true."},
    {"path_condition", OPTION_EXPRESSION,
     "Like `condition`, but for `paths` and `cyclic_paths` only, which become the default ports. It may also "
     "read `start.x`, the start node's own row, and `path.level`, the level that the new row would have."},
    {"loops", OPTION_CHOICE,
     "`cut` (default) leaves out the edges that close loops. With `keep`, the closure, descendant counts, "
     "roll-ups and look-ups follow them too, and measures over routes are an error. `solve` keeps them too, "
     "and makes a pair's `weight` the sum over all walks that do not come back to the ancestor. With a "
     "`weight`, a loop is cut only if this says so.",
     .choices = LOOP_RULES},
    {"fail_on", OPTION_CHOICE,
     "The kinds of problem that fail the job. Default: none, unless the step feeds a target, a `rollup` or a "
     "`diff`. Then loops, orphans and an id with several labels fail it, but for what a stated `loops` or "
     "`orphans` settles.",
     .is_list = true, .choices = PROBLEM_KINDS},
    {"separator", OPTION_TEXT, "What joins the ids or labels of a path. Default: `|`."},
    {"order_by", OPTION_RECORD,
     "The order of siblings, by the rows of their edges: each key a column's name, or an object. Default: "
     "the input's order.",
     .is_list = true, .fields = SORT_KEY_FIELDS, .shorthand = "column"},
    {"weight", OPTION_EXPRESSION,
     "A number on an edge's row, such as a quantity, share or sign. It adds `weight` to `closure`: the sum "
     "over routes of the product along each. `paths` gets each route's product, and `rollup` multiplies sums "
     "by it."},
    {"duplicate_weights", OPTION_CHOICE,
     "The weight of an edge that is on several rows: an `error` (default), their `sum`, or the `first`.",
     .choices = DUPLICATE_WEIGHT_RULES},
    {"inherit", OPTION_COLUMN,
     "Columns whose nulls take the value of the nearest ancestor that has one. `nodes` gets `COLUMN_from` "
     "for each: the id of the node that the value comes from.",
     .is_list = true},
    {"skip", OPTION_EXPRESSION,
     "A node is left out if this holds on its rows. Its children go to the nearest ancestors that are kept, "
     "and weights multiply through it."},
    {"add", OPTION_CHOICE,
     "Extra columns. For `nodes`: `path`, `label_path`, `sort_order` (depth-first, from 1) and "
     "`descendant_count`. For `closure`: `max_distance` and `routes`. For `paths` and `cyclic_paths`: "
     "`label_path`, and `edge_columns`, those of the last edge's row.",
     .is_list = true, .choices = ADDITIONS},
    {"level_columns", OPTION_ANY,
     "Adds `level_0`, `level_1` and so on to `nodes`, with the labels from the top down to the node: `true` "
     "for every level, or a count of at most 200. Default: false.",
     .schema =
         "{\"oneOf\": [{\"type\": \"boolean\"}, {\"type\": \"integer\", \"minimum\": 0, \"maximum\": 200}]}"},
    {"level_fill", OPTION_CHOICE,
     "What the level columns below a node hold: `null` (default), or a `repeat` of its label.",
     .choices = LEVEL_FILLS},
    {0},
};

const PortType EXPAND_PORTS[] = {
    {"nodes",
     "A row for each reached node, parents before children: `node_id`, `parent_id`, `root_id`, `label`, "
     "`level`, `load_level`, `is_leaf`, `child_count`, what `add` and `level_columns` ask for, then the "
     "columns of its row.",
     true, PORT_OF_NODES},
    {"closure",
     "A row for each ancestor and descendant, however many routes join them: `ancestor_id`, `descendant_id` "
     "and the shortest `distance`.",
     true, PORT_OF_CLOSURE},
    {"edges",
     "A row for each edge among the reached nodes: `parent_id`, `child_id`, whether it is `cut`, then "
     "the columns of its row."},
    {"paths", "A row for each route from each start node that repeats no node, cuts ignored, as a recursive "
              "query gives them: `ancestor_id`, `descendant_id`, `level`, `path`, and any `weight`. They "
              "come depth-first, in sibling order."},
    {"cyclic_paths",
     "Each step that `paths` refused because its node was on the route already. The path ends "
     "with that node."},
    {"problems",
     "A row for each row or node at fault: `kind`, `node_id`, `parent_id`, `step`, `source`, `row`, "
     "`hint`."},
    {0},
};

static bool refuse(const Step *step, const char *option, const char *detail, const char *hint, Error *error) {
    error_set(error, ERROR_INVALID_SPEC, "%s", detail);
    error_hint(error, "%s", hint);
    step_point(step, option, error);
    return false;
}

static bool is_level_count(const json_t *value) {
    json_int_t count = json_integer_value(value);
    return !value || json_is_boolean(value) ||
           (json_is_integer(value) && count >= 0 && count <= MAX_LEVEL_COLUMNS);
}

static bool check_validity(const Step *step, Error *error) {
    json_t *valid = json_object_get(step->spec, "valid");
    bool may_be_guessed = !valid && option_choice(step->spec, "on_ambiguous", AMBIGUITY_RULES);
    if (valid && !json_is_false(valid) && (!json_is_object(valid) || json_is_exact(valid)))
        return refuse(step, "valid", "\"valid\" must be an object, or false",
                      "Name the columns, as in {\"from\": \"start_date\", \"to\": \"end_date\"}.", error);
    if (!json_is_object(valid))
        return !json_object_get(step->spec, "as_of") || may_be_guessed ||
               refuse(step, "as_of", "\"as_of\" goes with \"valid\"",
                      "Say in \"valid\" which columns have each row's period.", error);
    Error place = {0};
    step_point(step, "valid", &place);
    if (!options_check(VALID_FIELDS, valid, NULL, place.pointer, error))
        return false;
    return json_object_get(valid, "to") || !json_object_get(valid, "end") ||
           option_choice(valid, "end", END_RULES) == END_EXCLUSIVE ||
           refuse(step, "valid/end", "an inclusive \"end\" goes with \"to\"",
                  "Without \"to\", a row holds until its id's next begins, which is exclusive.", error);
}

static bool check_id_widths(const Step *step, Error *error) {
    const json_t *id = json_object_get(step->spec, json_object_get(step->spec, "child") ? "child" : "id");
    return json_array_size(id) == json_array_size(json_object_get(step->spec, "parent")) ||
           refuse(step, "parent", "the id and the parent must have as many columns as each other",
                  "List both, with the columns in the same order. A column can be in both lists.", error);
}

bool expand_check(Step *step, Error *error) {
    const json_t *spec = step->spec;
    bool adopts = option_choice(spec, "orphans", ORPHAN_RULES) == ORPHANS_ADOPT;
    if (json_object_get(spec, "id") && json_object_get(spec, "child"))
        return refuse(step, "child", "\"id\" and \"child\" cannot both be given",
                      "Use \"id\" if every node has a row, and \"child\" if the rows are edges.", error);
    if (adopts != (json_object_get(spec, "adopt_into") != NULL))
        return refuse(step, adopts ? "orphans" : "adopt_into",
                      "\"adopt_into\" goes with \"orphans\": \"adopt\"", "Give both, or neither.", error);
    if (option_choice(spec, "loops", LOOP_RULES) == LOOPS_SOLVE && !json_object_get(spec, "weight"))
        return refuse(step, "loops", "loops cannot be solved without a \"weight\"",
                      "Set \"weight\" to each link's share, or \"loops\" to \"keep\".", error);
    if (!is_level_count(json_object_get(spec, "level_columns")))
        return refuse(step, "level_columns",
                      "\"level_columns\" must be true, false or a count of at most 200",
                      "Use true for a column for every level.", error);
    if (json_object_get(spec, "path_condition"))
        for (size_t i = 0; i < step->port_count; i++)
            step->ports[i].is_default = i == PORT_PATHS || i == PORT_CYCLIC_PATHS;
    return check_validity(step, error) && check_id_widths(step, error) && check_separator(step, error);
}
