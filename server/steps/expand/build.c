/* The stages follow "The rules" in docs/hierarchies.md. Ids become numbers in the first, and all the rest
 * works on integer arrays. */
#include "steps/expand/build.h"

#include "steps/expand/dated/dated.h"

static bool point_expressions_at_rows(Build *build, Error *error) {
    ExpandSettings *settings = &build->expansion->settings;
    const Table *tables[SCOPE_MAX_SIDES] = {&build->expansion->rows, &build->expansion->rows};
    const Expr **expressions[] = {&settings->condition, &settings->start, &settings->first_level,
                                  &settings->weight, &settings->skip};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        if (*expressions[i] && !(*expressions[i] = expr_over(*expressions[i], build->arena, tables, error)))
            return false;
    return true;
}

/* From the input to the rows that give edges. */
static bool read_rows(Build *build, Error *error) {
    if (!build_identify(build, error))
        return false;
    if (build->settings->valid.is_given && !build_apply_periods(build, error))
        return false;
    /* The expressions can only be given their rows once none is left to add. */
    if (!build_name_nodes(build, error) || !build_add_implied_rows(build, error) ||
        !point_expressions_at_rows(build, error))
        return false;
    return build_find_roots(build, error) && build_choose_edges(build, error);
}

/* The copies of a row are adjacent, so each is counted at its first that gives an edge. */
static void count_all(const Build *build) {
    Expansion *expansion = build->expansion;
    const uint32_t *sources = expansion->sources;
    expansion->all_node_count = (uint32_t)build->keys.count;
    expansion->all_edge_count = sources ? 0 : build->graph.edge_count;
    for (uint32_t row = 0, counted = NO_ROW; sources && row < build->input->row_count; row++) {
        if (build->row_parents[row] != NO_NODE && sources[row] != counted) {
            counted = sources[row];
            expansion->all_edge_count++;
        }
    }
}

static bool run_stages(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    /* 1. Number the nodes, and see that the rows are meant as one graph. */
    if (!read_rows(build, error) || !build_refuse_merging(build, error))
        return false;

    /* 2. Draw the graph of all nodes. */
    if (!build_find_edges(build, error))
        return false;
    count_all(build);

    /* 3. Find the loops, then what the start nodes reach, and cut the loops among that. */
    if (!build_find_loops(build, error))
        return false;
    if (!build_reach(build, error))
        return false;

    /* 4. Report what is wrong, and only then decide whether to go on. */
    if (!build_find_causes(build, error))
        return false;
    /* No id is looked up from here on, and what follows needs the most memory. */
    arena_release(build->scratch, build->keys.slots);
    build->keys.slots = NULL;
    if (!build_report_cycles(build, error) || (is_dated(build->settings) && !build_date_cycles(build, error)))
        return false;
    expansion->has_report = true;
    if (!build_judge(build, error))
        return false;

    /* 5. Keep the reached nodes, in load order. */
    if (!build_settle(build, error))
        return false;

    /* 6. Work along their links. Each rule sees what those before it have done. */
    const ExpandSettings *settings = build->settings;
    if (settings->inherited.count && !build_inherit(build, error))
        return false;
    if (settings->weight && !build_weigh(build, error))
        return false;
    if (settings->skip && !build_skip(build, error))
        return false;
    if (settings->solves_loops && !build_solve_loops(build, error))
        return false;
    return !settings->first_level || build_find_first_levels(build, error);
}

static Build start_build(Task *task, Arena *arena, Arena *scratch, const Table *input, Expansion *expansion) {
    expansion->rows = *input;
    return (Build){task, arena, scratch, input, &expansion->settings, expansion, &expansion->problems};
}

bool expansion_build(Task *task, Arena *arena, const Table *input, const ExpandSettings *settings,
                     Expansion *out, Error *error) {
    Arena scratch = arena_make(&task->budget);
    Error refusal = {0};
    out->settings = *settings;
    Build build = start_build(task, arena, &scratch, input, out);
    build.refusal = &refusal;
    bool ok = run_stages(&build, error) && (!is_dated(settings) || build_line_up_versions(&build, error));
    arena_free(&scratch);
    /* This needs none of the scratch memory, so it waits until that is free. */
    return ok && forest_number(task, arena, &out->graph, &out->forest, error);
}

/* With `options`, it sets them in place of failing. */
static bool look_for_merging(Task *task, const Table *input, const ExpandSettings *settings, json_t *options,
                             Error *error) {
    Arena scratch = arena_make(&task->budget);
    Error refusal = {0};
    Expansion expansion = {.settings = *settings};
    Build build = start_build(task, &scratch, &scratch, input, &expansion);
    build.refusal = &refusal;
    bool ok = read_rows(&build, error) && (options ? build_explain_conflicts(&build, options, error)
                                                   : build_refuse_merging(&build, error));
    arena_free(&scratch);
    return ok;
}

bool expansion_guess_options(Task *task, const Table *input, const ExpandSettings *settings, json_t *options,
                             Error *error) {
    return look_for_merging(task, input, settings, options, error);
}

bool expansion_refuse_merging(Task *task, const Table *input, const ExpandSettings *settings, Error *error) {
    return look_for_merging(task, input, settings, NULL, error);
}

bool expansion_turns_ids_to_text(Task *task, const Table *input, const ExpandSettings *settings, bool *out,
                                 Error *error) {
    const Column *ids = &input->columns[settings->roles.id],
                 *parents = &input->columns[settings->roles.parent];
    *out = false;
    if (!settings->roles.is_edge_list || ids->type == TYPE_TEXT ||
        (parents->type == ids->type && !parents->spellings))
        return true;
    Arena scratch = arena_make(&task->budget);
    Expansion expansion = {.settings = *settings};
    Build build = start_build(task, &scratch, &scratch, input, &expansion);
    bool ok = build_identify(&build, error) && build_name_nodes(&build, error) &&
              build_add_implied_rows(&build, error);
    *out = ok && expansion.rows.columns[settings->roles.id].type == TYPE_TEXT;
    arena_free(&scratch);
    return ok;
}
