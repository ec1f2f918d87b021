/* The `union` step: stacks tables. */
#include "steps/core/passing.h"
#include "steps/union/layout.h"
#include "table/stack.h"

#include <stdio.h>

enum { ALIGN_NAME, ALIGN_POSITION, ALIGN_MANUAL };
static const char *const ALIGN_CHOICES[] = {"name", "position", "manual", NULL};

enum { COLUMNS_ALL, COLUMNS_COMMON };
static const char *const COLUMNS_CHOICES[] = {"all", "common", NULL};

enum { MISMATCH_WARN, MISMATCH_ERROR, MISMATCH_IGNORE };
static const char *const MISMATCH_CHOICES[] = {"warn", "error", "ignore", NULL};

enum { MISMATCHES_NAMED = 8 };

static const Option OPTIONS[] = {
    {"inputs", OPTION_INPUT, "The tables to stack, from the top down.", .is_required = true, .is_list = true},
    {"align", OPTION_CHOICE,
     "Which columns go together: those with one `name`, whatever its letter case (the default); those at one "
     "`position`; or, with `manual`, those that `mapping` lists.",
     .choices = ALIGN_CHOICES},
    {"mapping", OPTION_ANY,
     "For each column of the result, a list with a column or null for each input: "
     "`{\"parent\": [null, \"Division\"]}`. It implies `manual`.",
     .schema = "{\"type\": \"object\", \"minProperties\": 1, \"additionalProperties\": "
               "{\"type\": \"array\", \"items\": {\"type\": [\"string\", \"null\"]}}}"},
    {"columns", OPTION_CHOICE,
     "Keeps `all` columns, with nulls where an input lacks one (the default), or only those `common` to "
     "every input.",
     .choices = COLUMNS_CHOICES},
    {"on_mismatch", OPTION_CHOICE,
     "When an input lacks a column that another has: `warn`, `error` or `ignore`. The code is "
     "`columns_differ`. A null in a mapping is no mismatch. "
     "Default: `error` if two names look like one misspelled and the union feeds a target, a `rollup` or a "
     "`diff`; else `warn`.",
     .choices = MISMATCH_CHOICES},
    {"source_column", OPTION_TEXT, "Adds a last column of this name, which says what input a row came from."},
    {0},
};

static const PortType PORTS[] = {{"result", "The rows of each input in turn.", true}, {0}};

static int alignment(const Step *step) {
    if (json_object_get(step->spec, "mapping"))
        return ALIGN_MANUAL;
    return option_choice(step->spec, "align", ALIGN_CHOICES);
}

static bool union_check(Step *step, Error *error) {
    const char *align = option_text(step->spec, "align", "manual");
    if (json_array_size(json_object_get(step->spec, "inputs")) == 0) {
        error_set(error, ERROR_INVALID_SPEC, "a union needs at least one input");
        step_point(step, "inputs", error);
        return false;
    }
    if (alignment(step) != ALIGN_MANUAL)
        return true;
    if (strcmp(align, "manual") != 0)
        error_set(error, ERROR_INVALID_SPEC, "a union by %s takes no \"mapping\"", align);
    else if (mapping_check(step, error))
        return true;
    step_point(step, "mapping", error);
    return false;
}

static size_t first_input_without(const Step *step, const UnionSlot *slot) {
    for (size_t input = 0; input < step->input_count; input++) {
        if (slot->sources[input] == NO_COLUMN)
            return input;
    }
    return NO_COLUMN;
}

/* Hints at a misspelling, if a column that `input` does not share with all is near `name`. */
static bool hint_misspelling(const Step *step, const UnionLayout *layout, const char *name, size_t input,
                             Error *out) {
    Nearest nearest = {.wanted = name};
    for (const UnionSlot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
        if (slot->sources[input] != NO_COLUMN && first_input_without(step, slot) != NO_COLUMN)
            nearest_offer(&nearest, slot->name);
    }
    if (nearest.best)
        error_hint(out,
                   "Are \"%s\" and \"%s\" one column? Rename it with a select step, or give a \"mapping\". "
                   "If not, set \"on_mismatch\" to \"ignore\".",
                   name, nearest.best);
    return nearest.best != NULL;
}

typedef enum { COLUMNS_AGREE, COLUMNS_DIFFER, COLUMNS_SEEM_MISSPELLED } Agreement;

/* Unless every input has every column, `out` gets `columns_differ`. */
static Agreement compare_columns(const Step *step, const UnionLayout *layout, Error *out) {
    size_t count = 0;
    bool seems_misspelled = false;
    char named[sizeof out->detail] = "";
    Error hint = {0};
    error_hint(&hint, "Give a \"mapping\", or set \"on_mismatch\" to \"ignore\" if this is expected.");
    for (const UnionSlot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
        size_t input = first_input_without(step, slot), length = strlen(named);
        if (input == NO_COLUMN || count++ >= MISMATCHES_NAMED)
            continue;
        snprintf(named + length, sizeof named - length, "%s\"%s\" lacks \"%.*s\"", length ? ", " : "",
                 union_input_name(step, input), TEXT_ARG(text_clip(text_of(slot->name), 40)));
        if (!seems_misspelled && alignment(step) == ALIGN_NAME)
            seems_misspelled = hint_misspelling(step, layout, slot->name, input, &hint);
    }
    if (count == 0)
        return COLUMNS_AGREE;
    error_set(out, ERROR_COLUMNS_DIFFER, "the inputs' columns differ: %s", named);
    if (count > MISMATCHES_NAMED)
        error_set(out, ERROR_COLUMNS_DIFFER, "%s, and %zu more", out->detail, count - MISMATCHES_NAMED);
    error_hint(out, "%s", hint.hint);
    step_point(step, "inputs", out);
    return seems_misspelled ? COLUMNS_SEEM_MISSPELLED : COLUMNS_DIFFER;
}

/* A misspelled column would be null on one input's rows, and those values would be missing from every total.
 */
static bool report_mismatch(StepBinder *binder, const UnionLayout *layout, Error *error) {
    const Step *step = binder->step;
    int policy = option_choice(step->spec, "on_mismatch", MISMATCH_CHOICES);
    if (policy == MISMATCH_IGNORE || alignment(step) == ALIGN_MANUAL)
        return true;
    Agreement agreement = compare_columns(step, layout, error);
    if (agreement == COLUMNS_AGREE)
        return true;
    bool is_strict = step->feeds_result && !json_object_get(step->spec, "on_mismatch");
    if (policy == MISMATCH_ERROR || (is_strict && agreement == COLUMNS_SEEM_MISSPELLED))
        return false;
    task_warn(binder->task, (Warning){error_name(error->code), error->hint}, "%s", error->detail);
    error_clear(error);
    return true;
}

static bool keep_common(const Step *step, UnionLayout *layout, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (first_input_without(step, &layout->slots[i]) == NO_COLUMN)
            layout->slots[kept++] = layout->slots[i];
    }
    layout->count = kept;
    if (kept)
        return true;
    error_set(error, ERROR_COLUMNS_DIFFER, "the inputs have no column in common");
    error_hint(error, "Align them by \"position\", or give a \"mapping\".");
    step_point(step, "columns", error);
    return false;
}

/* An input's part of a slot's column, or with no slot of the rows' origins. */
static StackPart part_of(const Table *table, const UnionSlot *slot, size_t input) {
    if (!slot)
        return (StackPart){table->origins.integers ? &table->origins : NULL, table->row_count};
    return (StackPart){slot->sources[input] == NO_COLUMN ? NULL : &table->columns[slot->sources[input]],
                       table->row_count};
}

static bool declare_slot(StepBinder *binder, const UnionSlot *slot, StackPart *parts, Error *error) {
    BoundPort *port = binder->ports;
    const char *name = slot->name;
    /* A later input's extra column may be called what an earlier one's is. */
    if (alignment(binder->step) == ALIGN_POSITION && slot->sources[0] == NO_COLUMN &&
        !(name = port_free_name(binder, port, name, "extra_", error)))
        return false;
    for (size_t input = 0; input < binder->step->input_count; input++)
        parts[input] = part_of(binder->inputs[input].schema, slot, input);
    if (!port_declare(binder, port, name, stack_schema(parts, binder->step->input_count), NULL, error))
        return false;
    for (size_t input = 0; input < binder->step->input_count; input++) {
        if (!trace_column(binder, &port_last(port)->origins, (InputColumn){input, slot->sources[input]},
                          error))
            return false;
    }
    return true;
}

static bool declare_source_column(StepBinder *binder, Error *error) {
    const char *name = option_text(binder->spec, "source_column", NULL);
    if (!name || port_add(binder, binder->ports, name, TYPE_TEXT, "added", error))
        return true;
    step_point(binder->step, "source_column", error);
    return false;
}

static bool union_bind(StepBinder *binder, Error *error) {
    static bool (*const LAYOUTS[])(StepBinder *, UnionLayout *,
                                   Error *) = {layout_by_name, layout_by_position, layout_by_mapping};
    const Step *step = binder->step;
    bool keeps_common = option_choice(step->spec, "columns", COLUMNS_CHOICES) == COLUMNS_COMMON;
    StackPart *parts = NEW(binder->arena, StackPart, step->input_count, error);
    UnionLayout *layout = parts ? NEW(binder->arena, UnionLayout, 1, error) : NULL;
    if (!layout || !LAYOUTS[alignment(step)](binder, layout, error) || !bind_found_all(binder, error))
        return false;
    if (!report_mismatch(binder, layout, error) || (keeps_common && !keep_common(step, layout, error)))
        return false;
    binder->details = layout;
    binder->passes = alignment(step) == ALIGN_MANUAL ? PASSES_LISTED
                     : keeps_common                  ? PASSES_ALL_EXCEPT
                                                     : PASSES_ALL;
    for (size_t i = 0; i < layout->count; i++) {
        if (!declare_slot(binder, &layout->slots[i], parts, error))
            return false;
    }
    return declare_source_column(binder, error);
}

static bool fill_source_column(StepRun *run, size_t rows, Column *out, Error *error) {
    uint32_t *inputs = NEW(run->arena, uint32_t, rows, error);
    if (!inputs || !column_allocate(run->arena, out, run->step->input_count, error))
        return false;
    out->selection = inputs;
    for (size_t input = 0; input < run->step->input_count; input++) {
        out->texts[input] = text_of(union_input_name(run->step, input));
        for (size_t row = 0; row < run->inputs[input].table->row_count; row++)
            *inputs++ = (uint32_t)input;
    }
    return true;
}

static bool stack_slot(StepRun *run, const UnionSlot *slot, StackPart *parts, Column *out, Error *error) {
    for (size_t input = 0; input < run->step->input_count; input++)
        parts[input] = part_of(run->inputs[input].table, slot, input);
    return stack_columns(run->task, run->arena, parts, run->step->input_count, out, error);
}

static bool union_run(StepRun *run, Error *error) {
    const UnionLayout *layout = run->bound->details;
    Table *result = &run->ports->rows.table;
    uint64_t rows = 0;
    for (size_t input = 0; input < run->step->input_count; input++)
        rows += run->inputs[input].table->row_count;
    StackPart *parts = NEW(run->scratch, StackPart, run->step->input_count, error);
    if (!parts || !allow_table_rows(run, rows, "the union", error))
        return false;
    result->row_count = rows;
    result->origins.type = TYPE_INTEGER;
    if (!stack_slot(run, NULL, parts, &result->origins, error))
        return false;
    for (size_t i = 0; i < layout->count; i++)
        if (!stack_slot(run, &layout->slots[i], parts, &result->columns[i], error))
            return false;
    return result->column_count == layout->count ||
           fill_source_column(run, rows, &result->columns[layout->count], error);
}

static void union_describe(const BoundStep *bound, Buffer *out) {
    static const char *const WAYS[] = {"name", "position", "a mapping"};
    buffer_format(out, "stacks %zu table%s by %s", bound->step->input_count,
                  bound->step->input_count == 1 ? "" : "s", WAYS[alignment(bound->step)]);
}

const StepType UNION_STEP = {
    .op = "union",
    .doc =
        "Stacks tables, keeping every row. Where their types differ, a column widens from integer to decimal "
        "to float and from date to timestamp, else to text.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = union_check,
    .bind = union_bind,
    .run = union_run,
    .describe = union_describe,
};
