/* Finds each fact's node as a join finds keys: by spelling. Facts that find none are looked up again, among
 * the ids that the hierarchy left out on purpose, and only the rest count as lost. */
#include "shapes/ids.h"
#include "steps/rollup/rollup.h"
#include "table/path_text.h"
#include <inttypes.h>

/* The ids as integers, null where no integer is written so. Facts with integers then need no spelling out. */
static bool read_as_integers(Task *task, Arena *scratch, Column *ids, size_t count, Error *error) {
    const Text *texts = ids->texts;
    *ids = (Column){.type = TYPE_INTEGER};
    if (!column_allocate(scratch, ids, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        char digits[DECIMAL_TEXT_SIZE];
        ids->nulls[i] = !text_to_integer(texts[i], &ids->integers[i]) ||
                        !text_equal(texts[i], (Text){digits, integer_format(ids->integers[i], digits)});
        if (!task_tick(task, i, error))
            return false;
    }
    return true;
}

/* Some of the hierarchy's nodes. */
typedef struct {
    Column ids;           /* flat */
    const uint32_t *rows; /* one of each, for its `by` columns */
    size_t count;
} NodeList;

static bool align_ids(const Rollup *rollup, NodeList nodes, Arena *scratch, KeyColumns *key, Error *error) {
    Task *task = rollup->run->task;
    size_t rows = rollup->facts->row_count;
    *key = (KeyColumns){nodes.ids, rollup->fact_ids};
    Type type = key->sought.type;
    bool is_aligned = type == TYPE_INTEGER && !key->sought.spellings
                          ? read_as_integers(task, scratch, &key->known, nodes.count, error)
                          : keys_align(task, scratch, key, nodes.count, rows, error);
    if (!is_aligned || type != TYPE_DECIMAL || !ids_are_whole(&nodes.ids, nodes.count))
        return is_aligned;
    return column_spell(scratch, &key->sought, rows, &key->sought, error) &&
           drop_zero_fractions(task, scratch, &key->sought, rows, error);
}

/* Looks the facts up among `nodes`, by their ids and such `by` columns as they have. */
static bool match_nodes(const Rollup *rollup, NodeList nodes, Arena *scratch, KeyMatch *out, Error *error) {
    const StepRun *run = rollup->run;
    const InputColumns *by = &rollup->expansion->settings.by;
    *out =
        (KeyMatch){NEW(scratch, KeyColumns, 1 + by->count, error), 1, nodes.count, rollup->facts->row_count};
    if (!out->keys || !align_ids(rollup, nodes, scratch, out->keys, error))
        return false;
    for (size_t i = 0; i < by->count; i++) {
        size_t column = rollup->settings->partition_columns[i];
        if (column == NO_COLUMN)
            continue;
        KeyColumns *key = &out->keys[out->key_count++];
        *key = (KeyColumns){.sought = rollup->facts->columns[column], .nulls_match = true};
        if (!column_select(scratch, &rollup->expansion->rows.columns[by->items[i].column], nodes.rows,
                           nodes.count, &key->known, error) ||
            !keys_align(run->task, scratch, key, nodes.count, out->sought_rows, error))
            return false;
    }
    return keys_match(run->task, run->scratch, out, error);
}

static bool find_candidates(const Rollup *rollup, NodeList nodes, Arena *scratch, Candidates *out,
                            Error *error) {
    KeyMatch match;
    if (!match_nodes(rollup, nodes, scratch, &match, error))
        return false;
    out->found = match.found;
    return keys_members(rollup->run->task, scratch, match.known.numbers, nodes.count, match.known.count,
                        &out->groups, error);
}

/* In one plain hierarchy, an id is just one node. */
static uint32_t *find_plain_nodes(const Rollup *rollup, NodeList nodes, Arena *scratch, Error *error) {
    KeyMatch match;
    if (!match_nodes(rollup, nodes, scratch, &match, error))
        return NULL;
    for (size_t row = 0; match.known.count < nodes.count && row < match.sought_rows; row++) {
        if (match.found[row] != NO_ROW)
            match.found[row] = match.known.first_rows[match.found[row]];
        if (!task_tick(rollup->run->task, row, error))
            return NULL;
    }
    return match.found;
}

/* Replaces a list of all versions with one of the timelines. */
static bool list_timelines(const Timelines *timelines, Arena *scratch, NodeList *nodes, Error *error) {
    Text *ids = NEW(scratch, Text, timelines->count, error);
    uint32_t *rows = NEW(scratch, uint32_t, timelines->count, error);
    if (!ids || !rows)
        return false;
    for (uint32_t version = 0; version < nodes->count; version++) {
        ids[timelines->keys[version]] = nodes->ids.texts[version];
        rows[timelines->keys[version]] = nodes->rows[version];
    }
    *nodes = (NodeList){{.type = TYPE_TEXT, .texts = ids}, rows, timelines->count};
    return true;
}

/* An id of several columns is joined as the hierarchy's is. */
static bool read_fact_ids(Rollup *rollup, Arena *scratch, Error *error) {
    const InputColumns *parts = &rollup->settings->node_parts;
    const Expansion *expansion = rollup->expansion;
    const InputColumns *id_parts = &expansion->settings.id_parts;
    Task *task = rollup->run->task;
    rollup->fact_ids = rollup->facts->columns[parts->items[0].column];
    if (parts->count == 1)
        return true;
    Table spelled = {NEW(scratch, Column, parts->count, error), parts->count, rollup->facts->row_count};
    for (size_t i = 0; spelled.columns && i < parts->count; i++) {
        const Column *part = &rollup->facts->columns[parts->items[i].column];
        bool has_needless_fractions = part->type == TYPE_DECIMAL && id_parts->count == parts->count &&
                                      expansion->rows.columns[id_parts->items[i].column].type == TYPE_INTEGER;
        if (!column_spell(scratch, part, spelled.row_count, &spelled.columns[i], error) ||
            (has_needless_fractions &&
             !drop_zero_fractions(task, scratch, &spelled.columns[i], spelled.row_count, error)))
            return false;
    }
    return spelled.columns && path_join_parts(task, scratch, &spelled, &rollup->fact_ids, error);
}

static void hint_unreached(const Rollup *rollup, Buffer *hint) {
    const ExpandSettings *settings = &rollup->expansion->settings;
    hint->length = 0;
    if (is_dated(settings) || settings->by.count)
        buffer_format(hint,
                      "That node exists, but not %s, or was not reached there: see the job's /problems. ",
                      !settings->by.count  ? "at the fact's date"
                      : is_dated(settings) ? "in the fact's hierarchy at its date"
                                           : "in the fact's hierarchy");
    else
        buffer_add_string(hint, "That node exists but was not reached: see the job's /problems, or the "
                                "hierarchy's \"start\", \"max_depth\" and \"skip\". ");
}

/* Looks among all rows of the hierarchy, since the id may be that of a node which was not reached. */
static bool hint_cause(const Rollup *rollup, Text id, Arena *scratch, Buffer *hint, Error *error) {
    const Expansion *expansion = rollup->expansion;
    bool has_parts = expansion->settings.id_parts.count > 1;
    const Column *ids =
        has_parts ? &expansion->problems.ids : &expansion->rows.columns[expansion->settings.roles.id];
    size_t rows = has_parts ? expansion->listed_row_count : expansion->rows.row_count;
    Buffer wanted = buffer_make(scratch), offered = buffer_make(scratch);
    Text loose = loose_form(id, &wanted);
    for (size_t row = 0; id.length && row < rows; row++) {
        char spelling[VALUE_TEXT_SIZE];
        Text other = column_spelling(ids, row, spelling);
        if (!task_tick(rollup->run->task, row, error))
            return false;
        if (text_equal(id, other)) {
            hint_unreached(rollup, hint);
            break;
        }
        if (!hint->length && other.length && text_equal(loose, loose_form(other, &offered)))
            buffer_format(hint, "Ids are compared as they are spelled, and there is a node \"%.*s\". ",
                          TEXT_ARG(other));
    }
    return buffer_check(&wanted, error) && buffer_check(&offered, error) && buffer_check(hint, error);
}

typedef struct {
    size_t count;
    size_t first;
} FactCount;

static void tally(FactCount *facts, size_t row) {
    if (!facts->count++)
        facts->first = row;
}

bool rollup_report_unmatched(const StepRun *run, LostFacts facts, bool is_fatal, Error *error) {
    Buffer detail = buffer_make(run->scratch), hint = buffer_make(run->scratch);
    const char *quote = facts.first_id.length ? "\"" : "";
    Text shown = facts.first_id.length ? facts.first_id : TEXT("an empty cell");
    buffer_format(&detail,
                  "%" PRIu64 " of %" PRIu64
                  " facts %s no node of \"%s\" and %s in no total, starting with %s%.*s%s",
                  facts.count, facts.total, facts.count == 1 ? "matches" : "match",
                  run->step->inputs[INPUT_HIERARCHY].step->name, facts.count == 1 ? "is" : "are", quote,
                  TEXT_ARG(shown), quote);
    buffer_format(&hint, "%sThe port \"%s.unmatched\" has all such facts.%s", facts.cause, run->step->name,
                  is_fatal ? " To total the rest, make it an output, or set \"on_unmatched\" to \"ignore\"."
                           : "");
    if (!buffer_check(&detail, error) || !buffer_check(&hint, error))
        return false;
    if (!is_fatal) {
        task_warn(run->task, (Warning){"unmatched", buffer_string(&hint), facts.location}, "%s",
                  buffer_string(&detail));
        return true;
    }
    error_set(error, ERROR_UNMATCHED_FACTS, "%s", buffer_string(&detail));
    error_hint(error, "%s", buffer_string(&hint));
    error_locate(error, facts.location);
    return false;
}

static bool report(const Rollup *rollup, FactCount facts, bool is_fatal, Arena *scratch, Error *error) {
    const Column *column = &rollup->fact_ids;
    char spelling[VALUE_TEXT_SIZE];
    Buffer cause = buffer_make(scratch);
    LostFacts lost = {facts.count, rollup->facts->row_count, column_spelling(column, facts.first, spelling),
                      task_locate(rollup->run->task, table_origin(rollup->facts, facts.first), column->name)};
    if (!hint_cause(rollup, lost.first_id, scratch, &cause, error))
        return false;
    lost.cause = buffer_string(&cause);
    return rollup_report_unmatched(rollup->run, lost, is_fatal, error);
}

static bool is_excluded(const Rollup *rollup, const Candidates *excluded, size_t fact) {
    const Expansion *expansion = rollup->expansion;
    uint32_t group = excluded->found[fact];
    if (group == NO_ROW || !rollup->moments)
        return group != NO_ROW;
    for (uint32_t i = excluded->groups.starts[group]; i < excluded->groups.starts[group + 1]; i++) {
        uint32_t row = expansion->excluded_rows[excluded->groups.rows[i]];
        if (expansion->periods.froms[row] <= rollup->moments[fact] &&
            rollup->moments[fact] < expansion->periods.tos[row])
            return true;
    }
    return false;
}

/* A fact whose node the hierarchy leaves out on purpose is no fault. */
static bool refuse_lost_facts(const Rollup *rollup, const bool *is_unmatched, Arena *scratch, Error *error) {
    const Expansion *expansion = rollup->expansion;
    NodeList nodes = {expansion->excluded_ids, expansion->excluded_rows, expansion->excluded_count};
    Candidates excluded;
    if (!find_candidates(rollup, nodes, scratch, &excluded, error))
        return false;
    FactCount lost = {0};
    for (size_t row = 0; row < rollup->facts->row_count; row++) {
        if (is_unmatched[row] && !is_excluded(rollup, &excluded, row))
            tally(&lost, row);
        if (!task_tick(rollup->run->task, row, error))
            return false;
    }
    arena_release(rollup->run->scratch, excluded.found);
    return !lost.count || report(rollup, lost, true, scratch, error);
}

static bool report_unmatched(const Rollup *rollup, const uint32_t *nodes, Port *port, Arena *scratch,
                             Error *error) {
    StepRun *run = rollup->run;
    size_t rows = rollup->facts->row_count;
    FactCount unmatched = {0};
    bool *is_unmatched = NEW(scratch, bool, rows, error);
    if (!is_unmatched)
        return false;
    for (size_t row = 0; row < rows; row++) {
        is_unmatched[row] = nodes[row] == NO_ROW;
        if (is_unmatched[row])
            tally(&unmatched, row);
    }
    json_object_set_new(run->summary, "matched", json_integer((json_int_t)(rows - unmatched.count)));
    json_object_set_new(run->summary, "unmatched", json_integer((json_int_t)unmatched.count));
    if (unmatched.count && rollup->settings->refuses_unmatched &&
        !refuse_lost_facts(rollup, is_unmatched, scratch, error))
        return false;
    if (unmatched.count && !report(rollup, unmatched, false, scratch, error))
        return false;
    return pass_marked(run, port, INPUT_FACTS, is_unmatched, true, unmatched.count, error);
}

static uint32_t *match_facts(Rollup *rollup, Port *unmatched, Arena *scratch, Error *error) {
    const Expansion *expansion = rollup->expansion;
    NodeList list = {expansion->ids, expansion->node_rows, expansion->graph.node_count};
    if (!read_fact_ids(rollup, scratch, error))
        return NULL;
    if (!is_dated(&expansion->settings) && !expansion->settings.by.count) {
        uint32_t *nodes = find_plain_nodes(rollup, list, scratch, error);
        return nodes && report_unmatched(rollup, nodes, unmatched, scratch, error) ? nodes : NULL;
    }
    if (is_dated(&expansion->settings) &&
        (!rollup_date_facts(rollup, error) || !list_timelines(&expansion->timelines, scratch, &list, error)))
        return NULL;
    Candidates candidates;
    uint64_t total, matched = 0;
    if (!find_candidates(rollup, list, scratch, &candidates, error))
        return NULL;
    uint32_t *nodes = rollup_place(rollup, &candidates, &total, error);
    if (!nodes || !report_unmatched(rollup, nodes, unmatched, scratch, error))
        return NULL;
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        matched += nodes[row] != NO_ROW;
    return total > matched ? rollup_spread(rollup, &candidates, total, error) : nodes;
}

uint32_t *rollup_match(Rollup *rollup, Port *unmatched, Error *error) {
    Arena scratch = arena_make(&rollup->run->task->budget);
    uint32_t *nodes = match_facts(rollup, unmatched, &scratch, error);
    arena_free(&scratch);
    return nodes;
}
