/* The `sort` step: orders rows, and may keep just a stretch of them. */
#include "steps/core/passing.h"
#include "steps/core/sort_keys.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to sort.", .is_required = true},
    {"by", OPTION_RECORD,
     "The sort keys, most important first: each a column's name, or an object. Without any, the order stays.",
     .is_list = true, .fields = SORT_KEY_FIELDS, .shorthand = "column"},
    {"offset", OPTION_COUNT, "Skips this many of the sorted rows. Default: 0."},
    {"limit", OPTION_COUNT, "Keeps at most this many rows after the skipped ones. Default: all."},
    {0},
};

static const PortType PORTS[] = {{"result", "The sorted rows.", true}, {0}};

static bool sort_check(Step *step, Error *error) {
    const json_t *spec = step->spec;
    if (json_object_get(spec, "by") || json_object_get(spec, "offset") || json_object_get(spec, "limit"))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "a sort needs \"by\", \"offset\" or \"limit\"");
    step_point(step, "by", error);
    return false;
}

static bool sort_bind(StepBinder *binder, Error *error) {
    SortKeys *keys = NEW(binder->arena, SortKeys, 1, error);
    binder->details = keys;
    return keys && sort_keys_bind(binder, "by", keys, error) && bind_found_all(binder, error) &&
           pass_all_ports(binder, &keys->columns, error);
}

static bool sort_run(StepRun *run, Error *error) {
    size_t count = run->inputs[0].table->row_count;
    size_t offset = (size_t)option_count(run->spec, "offset", 0);
    size_t limit = (size_t)option_count(run->spec, "limit", INT64_MAX);
    const uint32_t *rows =
        sort_keys_order(run->bound->details, run->task, run->arena, run->inputs[0].table, error);
    if (!rows)
        return false;
    offset = offset < count ? offset : count;
    return port_fill(run, run->ports, 0, rows + offset, limit < count - offset ? limit : count - offset,
                     error);
}

static void sort_describe(const BoundStep *bound, Buffer *out) {
    const SortKeys *keys = bound->details;
    int64_t offset = option_count(bound->spec, "offset", 0), limit = option_count(bound->spec, "limit", -1);
    buffer_add_string(out, keys->columns.count ? "sorts by " : "keeps the order");
    for (size_t i = 0; i < keys->columns.count; i++)
        buffer_format(out, "%s%s%s", i ? ", " : "", keys->items[i].column->name,
                      keys->items[i].is_descending ? " descending" : "");
    if (offset)
        buffer_format(out, "; skips %lld", (long long)offset);
    if (limit >= 0)
        buffer_format(out, "; keeps %lld", (long long)limit);
}

const StepType SORT_STEP = {
    .op = "sort",
    .doc = "Orders rows. Rows that tie keep their order, and text is ordered by its bytes.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_SORTED,
    .check = sort_check,
    .bind = sort_bind,
    .run = sort_run,
    .describe = sort_describe,
};
