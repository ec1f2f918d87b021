/* The two versions of a diff, in one form. `after` is always an `expand` step of this job. `before` is one
 * too, or else the hierarchy that an earlier job stored, which is then the step's source.
 *
 * A stored hierarchy no longer has its input's rows, so rows are made up for it: first one for each node,
 * which stands for a top's own, and then one for each edge. */
#include "steps/diff/diff.h"
#include "table/stack.h"

/* What `resolve` tells `bind` of the stored hierarchy, beside its columns. */
static const char FACTS[] = "stored";

/* ---- Resolving ---- */

/* With no earlier job, `before` is like `after`, but has no nodes. */
static bool make_empty(StepRun *run, StoredHierarchy *out, Error *error) {
    const Hierarchy *after = expand_hierarchy(run->inputs[0].run);
    Column *weights = NEW(run->arena, Column, 1, error);
    *out = (StoredHierarchy){.roles = after->node_roles, .has_labels = true, .weights = weights};
    if (!weights || !schema_of(run->arena, &after->nodes, &out->nodes, error))
        return false;
    weights->type = TYPE_DECIMAL;
    return true;
}

bool diff_resolve(StepRun *run, Error *error) {
    const json_t *before = json_object_get(run->spec, "before");
    if (!json_is_object(before))
        return true;
    StoredHierarchy *stored = run->state = NEW(run->scratch, StoredHierarchy, 1, error);
    StepSource *source = NEW(run->arena, StepSource, 1, error);
    HierarchyQuery query = {.job = json_string_at(before, "job"),
                            .step = option_text(before, "step", run->step->inputs[0].step->name),
                            .is_step_stated = json_object_get(before, "step") != NULL,
                            .wants_all_columns = json_array_size(json_object_get(run->spec, "compare")) > 0};
    const Sources *sources = run->context->sources;
    if (!stored || !source)
        return false;
    if (!sources->read_hierarchy(sources->context, &query, run->arena, stored, error))
        return blame_option(run->step, "before", error);
    if (!stored->is_found && !make_empty(run, stored, error))
        return false;
    if (stored->may_lack_cut_edges)
        task_warn(
            run->task, (Warning){"not_stored", "A diff against any later job is exact."},
            "job \"%s\" is too old to have stored the cut edges of its loops, so they may show as moves",
            query.job);
    json_t *by = json_array();
    for (size_t i = 0; i < stored->nodes.column_count; i++)
        if (stored->roles[i] == HOLDS_BY)
            json_array_append_new(by, json_integer((json_int_t)i));
    json_object_set_new(run->spec, FACTS,
                        json_pack("{s:b, s:b, s:o}", "labels", stored->has_labels, "weights",
                                  stored->weights != NULL, "by", by));
    *source = (StepSource){.job = query.job, .output = "nodes"};
    run->source = source;
    return schema_of(run->arena, &stored->nodes, &source->schema, error);
}

/* ---- Binding ---- */

static bool bind_step(StepBinder *binder, size_t input, BoundVersion *out, Error *error) {
    const ExpandSettings *settings = input_settings(binder, input);
    *out = (BoundVersion){.input = input,
                          .name = binder->step->inputs[input].step->name,
                          .nodes = binder->inputs[input].schema,
                          .has_labels = settings->roles.label != NO_COLUMN,
                          .has_weights = settings->weight != NULL,
                          .by = NEW(binder->arena, size_t, settings->by.count, error),
                          .by_count = settings->by.count};
    for (size_t i = 0; out->by && i < out->by_count; i++)
        out->by[i] = input_by_column(binder, input, i).column;
    return out->by && input_refuse_dated(binder, input, "a diff", error);
}

static bool bind_stored(StepBinder *binder, BoundVersion *out, Error *error) {
    const json_t *facts = json_object_get(binder->spec, FACTS), *by = json_object_get(facts, "by");
    if (!facts) {
        error_set(error, ERROR_INVALID_SPEC,
                  "an earlier job's hierarchy cannot be compared without its rows");
        return blame_option(binder->step, "before", error);
    }
    *out = (BoundVersion){.input = NO_COLUMN,
                          .name = binder->source->job,
                          .nodes = &binder->source->schema,
                          .has_labels = option_flag(facts, "labels", false),
                          .has_weights = option_flag(facts, "weights", false),
                          .by = NEW(binder->arena, size_t, json_array_size(by), error),
                          .by_count = json_array_size(by)};
    for (size_t i = 0; out->by && i < out->by_count; i++)
        out->by[i] = (size_t)json_integer_value(json_array_get(by, i));
    return out->by != NULL;
}

bool diff_bind_versions(StepBinder *binder, BoundVersion out[VERSIONS], Error *error) {
    if (!bind_step(binder, binder->step->input_count - 1, &out[AFTER], error))
        return false;
    return step_earlier_job(binder->step) ? bind_stored(binder, &out[BEFORE], error)
                                          : bind_step(binder, 0, &out[BEFORE], error);
}

/* ---- Running ---- */

static void open_step(const StepRun *run, Version *version) {
    const RunInput *input = &run->inputs[version->bound->input];
    const Expansion *expansion = expand_expansion(input->run);
    version->step = input->run;
    version->nodes = input->table;
    version->rows = expansion->rows;
    version->ids = expansion->ids;
    version->graph = expansion->graph;
    version->parents = expansion->forest.parents;
    version->node_rows = expansion->node_rows;
}

static bool open_stored(StepRun *run, Version *version, Error *error) {
    const StoredHierarchy *stored = version->stored = run->state;
    uint32_t count = (uint32_t)stored->nodes.row_count;
    size_t row_count = count + stored->edge_count;
    uint32_t *above = new_unset(run->scratch, row_count, error);
    uint32_t *below = NEW(run->scratch, uint32_t, row_count, error);
    uint32_t *node_rows = NEW(run->scratch, uint32_t, count, error);
    if (!above || !below || !node_rows)
        return false;
    for (uint32_t node = 0; node < count; node++)
        below[node] = node_rows[node] = node;
    for (size_t edge = 0, row = count; row < row_count; edge++, row++) {
        above[row] = stored->edge_parents[edge];
        below[row] = stored->edge_children[edge];
        if (stored->parents[below[row]] == above[row])
            node_rows[below[row]] = (uint32_t)row;
    }
    version->nodes = &stored->nodes;
    version->rows = (Table){.row_count = row_count};
    version->parents = stored->parents;
    version->node_rows = node_rows;
    version->row_nodes = below;
    return column_flatten(run->scratch, &stored->nodes.columns[NODES_ID], count, &version->ids, error) &&
           graph_build(run->task, run->scratch, count, (EdgeList){above, below, NULL, row_count},
                       &version->graph, error);
}

bool diff_open_version(StepRun *run, const BoundVersion *bound, Version *out, Error *error) {
    *out = (Version){.bound = bound};
    if (bound->input == NO_COLUMN)
        return open_stored(run, out, error);
    open_step(run, out);
    return true;
}

bool version_has_rows_of(const Version *version, size_t column) {
    return version->step ? expand_row_values(version->step, column) != NULL
                         : version->stored->roles[column] == HOLDS_INPUT;
}

/* `last` has the values of the last edges. The rows before those take their node's, or else nulls. */
static bool stack_on_edges(StepRun *run, const Version *version, const Column *by_node, StackPart last,
                           Column *out, Error *error) {
    Column before;
    StackPart parts[] = {{by_node ? &before : NULL, version->rows.row_count - last.rows}, last};
    if (by_node && !column_select(run->scratch, by_node, version->row_nodes, parts[0].rows, &before, error))
        return false;
    *out = (Column){last.column->name, last.column->type};
    return stack_columns(run->task, run->scratch, parts, COUNT_OF(parts), out, error);
}

bool version_row_values(StepRun *run, const Version *version, size_t column, Column *out, Error *error) {
    if (version->step) {
        *out = *expand_row_values(version->step, column);
        return true;
    }
    const Column *by_node = &version->nodes->columns[column];
    const Table *edges = &version->stored->edge_inputs;
    for (size_t i = 0; i < edges->column_count; i++)
        if (strcmp(edges->columns[i].name, by_node->name) == 0)
            return stack_on_edges(run, version, by_node, (StackPart){&edges->columns[i], edges->row_count},
                                  out, error);
    return column_select(run->scratch, by_node, version->row_nodes, version->rows.row_count, out, error);
}

bool version_row_weights(StepRun *run, const Version *version, Column *out, Error *error) {
    if (!version->step)
        return stack_on_edges(run, version, NULL,
                              (StackPart){version->stored->weights, version->stored->edge_count}, out, error);
    const Expansion *expansion = expand_expansion(version->step);
    uint32_t *edges = graph_edges_by_label(run->scratch, &expansion->graph, expansion->rows.row_count, error);
    *out = (Column){.type = TYPE_DECIMAL, .decimals = (Decimal *)expansion->weights, .selection = edges};
    return edges != NULL;
}
