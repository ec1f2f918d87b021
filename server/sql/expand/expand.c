/* `expand` on the engine: what it takes, and the order of its stages. */
#include "sql/expand/stages.h"
#include "sql/expressions/values.h"
#include "steps/core/option.h"
#include "steps/expand/build/verdicts.h"
#include "steps/expand/ports/ports.h"
#include "steps/expand/summary.h"

#include <stdio.h>

static bool refuse(const Step *step, const char *option, const char *what, Error *error) {
    return sql_refuse_option(step, option, DIALECT_TRINO, what, error);
}

static bool check_additions(const Step *step, Error *error) {
    const json_t *additions = json_object_get(step->spec, "add");
    for (size_t i = 0; i < json_array_size(additions); i++) {
        const char *name = json_string_value(json_array_get(additions, i));
        char option[32], what[64];
        snprintf(option, sizeof option, "add/%zu", i);
        snprintf(what, sizeof what, "the column \"%s\"", name);
        if (strcmp(name, "descendant_count") != 0 && strcmp(name, "max_distance") != 0)
            return refuse(step, option, what, error);
    }
    return true;
}

static bool check_options(const Step *step, Dialect dialect, Error *error) {
    static const char *const LACKING[] = {"condition",   "start",          "max_depth",
                                          "first_level", "path_condition", "order_by",
                                          "inherit",     "skip",           "level_columns"};
    const json_t *spec = step->spec;
    if (dialect == DIALECT_POSTGRES)
        return sql_refuse_option(step, "op", dialect, "the op \"expand\"", error);
    for (size_t i = 0; i < COUNT_OF(LACKING); i++) {
        char what[64];
        snprintf(what, sizeof what, "an expand with \"%s\"", LACKING[i]);
        if (json_object_get(spec, LACKING[i]) && !json_is_false(json_object_get(spec, LACKING[i])))
            return refuse(step, LACKING[i], what, error);
    }
    if (json_is_array(json_object_get(spec, "parent")))
        return refuse(step, "parent", "an id of several columns", error);
    if (json_is_object(json_object_get(spec, "valid")) && !json_object_get(spec, "as_of"))
        return refuse(step, "valid", "a dated hierarchy without \"as_of\"", error);
    if (strcmp(option_text(spec, "loops", ""), "solve") == 0)
        return refuse(step, "loops", "solving loops", error);
    if (strcmp(option_text(spec, "on_ambiguous", ""), "guess") == 0)
        return refuse(step, "on_ambiguous", "guessing \"valid\" and \"by\"", error);
    if (step->ports[PORT_PATHS].is_wanted || step->ports[PORT_CYCLIC_PATHS].is_wanted)
        return refuse(step, NULL, "the ports \"paths\" and \"cyclic_paths\"", error);
    return check_additions(step, error);
}

static const char *id_option(const Step *step) {
    return json_object_get(step->spec, "child") ? "child" : "id";
}

/* A label is some further column of text. */
static Guessing guesses(const Step *step, const Table *input) {
    const char *id = json_string_at(step->spec, id_option(step)),
               *parent = json_string_at(step->spec, "parent");
    if (!id || !parent)
        return GUESSES_FROM_ALL;
    for (size_t i = 0; !json_object_get(step->spec, "label") && i < input->column_count; i++)
        if (input->columns[i].type == TYPE_TEXT && i != table_find(input, id) &&
            i != table_find(input, parent))
            return GUESSES_FROM_SOME;
    return GUESSES_NOTHING;
}

static bool check_adopter(const Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    Table found;
    if (!settings->adopt_into || !expanding->counts.nodes)
        return true;
    const char *adopters = sql_where(sql, expanding->rows, "node IS NOT NULL AND id_text = %s",
                                     sql_text(sql, settings->adopt_into))
                               .from;
    if (!sql_ask(sql, &found, error,
                 "SELECT count(*) AS adopters, count_if(is_orphan) AS orphaned, (SELECT count(*) FROM %s"
                 " WHERE is_orphan AND target NOT IN (SELECT node FROM %s)) AS unadopted FROM %s",
                 expanding->rows.from, adopters, adopters))
        return false;
    const char *fault = !answer_number(&found, 0, "adopters") ? "does not exist"
                        : answer_number(&found, 0, "unadopted")
                            ? "does not exist in the period or hierarchy of one"
                        : answer_number(&found, 0, "orphaned") ? "is one itself"
                                                               : NULL;
    return !fault || refuse_adopter(settings, fault, error);
}

bool expanding_count_levels(Expanding *expanding, const char *nodes, Error *error) {
    return sql_ask(expanding->sql, &expanding->levels, error,
                   "SELECT level, count(*) AS nodes FROM %s GROUP BY level ORDER BY level", nodes);
}

static bool summarize_levels(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    StepRun *run = expanding->run;
    Table hierarchies;
    if (!expanding->levels.columns && !expanding_count_levels(expanding, expanding->placed, error))
        return false;
    summary_set(run, "nodes", expanding->counts.nodes);
    summary_set(run, "edges", expanding->counts.edges);
    summarize_level_counts(run, expanding->levels.columns[1].integers, expanding->levels.row_count);
    if (!expanding->settings->by.count)
        return true;
    if (!sql_ask(sql, &hierarchies, error, "SELECT count(DISTINCT %s) AS hierarchies FROM %s",
                 key_beside(expanding, "node", "''"), expanding->rows.from))
        return false;
    summary_set(run, "hierarchies", answer_number(&hierarchies, 0, "hierarchies"));
    return true;
}

static bool allow_routes(const Expanding *expanding, Error *error) {
    const char *option = expanding->settings->weight ? "weight" : "add";
    bool needs_routes =
        expanding->settings->weight || (expanding->run->ports[PORT_CLOSURE].is_wanted &&
                                        option_lists(expanding->run->spec, "add", "max_distance"));
    return !needs_routes || hierarchy_allow_routes(expanding->hierarchy, error) ||
           blame_option(expanding->run->step, option, error);
}

static bool place_by_jumps(Expanding *expanding, Error *error) {
    if (!jumps_make(expanding->sql, &expanding->all, (uint64_t)expanding->counts.edges, error) ||
        !expanding_refuse_merging(expanding, error))
        return false;
    if (expanding->all.has_loops && !expanding_find_loops(expanding, error))
        return false;
    return expanding_place_nodes(expanding, error);
}

static bool compile_expand(Sql *sql, StepRun *run, Error *error) {
    const ExpandSettings *settings = run->bound->details;
    Expanding *expanding =
        &(Expanding){sql, run, settings, .hierarchy = NEW(sql->arena, SqlHierarchy, 1, error)};
    if (expr_reads_side(settings->weight, SIDE_PARENT))
        return refuse(run->step, "weight", "a weight that reads the parent's row", error);
    if (!expanding->hierarchy || !expanding_read_rows(expanding, error) || !check_adopter(expanding, error))
        return false;
    expanding->all = (Jumps){
        !expanding->counts.shared,
        .tables = {sql_define(sql, "SELECT link AS parent, node AS child FROM %s WHERE link IS NOT NULL",
                              expanding->rows.from)}};
    if (!expanding_try_routes(expanding, error) || (!expanding->placed && !place_by_jumps(expanding, error)))
        return false;
    if (!expanding_report_problems(expanding, error) || !allow_routes(expanding, error) ||
        (settings->weight && !expanding_weigh(expanding, error)))
        return false;
    sql->hierarchies[run->step->index] = expanding->hierarchy;
    return summarize_levels(expanding, error) && expanding_give_ports(expanding, error);
}

const StepCompiler EXPAND_COMPILER = {"expand", check_options, guesses, compile_expand};
