/* Finds each fact's node as a join finds keys: by spelling. Facts that find none are looked up again, among
 * the ids that the hierarchy left out on purpose, and only the rest count as lost. */
#include "shapes/ids.h"
#include "steps/rollup/rollup.h"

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

/* For each fact, the place of its id among `ids`, or NO_ROW. */
static uint32_t *find_ids(const Rollup *rollup, Column ids, size_t id_count, Arena *scratch, Error *error) {
    StepRun *run = rollup->run;
    size_t rows = rollup->facts->row_count;
    KeyColumns key = {ids, rollup->facts->columns[rollup->settings->node_column]};
    Type type = key.sought.type;
    bool is_aligned = type == TYPE_INTEGER && !key.sought.spellings
                          ? read_as_integers(run->task, scratch, &key.known, id_count, error)
                          : keys_align(run->task, scratch, &key, id_count, rows, error);
    if (!is_aligned)
        return NULL;
    if (type == TYPE_DECIMAL && ids_are_whole(&ids, id_count) &&
        (!column_spell(scratch, &key.sought, rows, &key.sought, error) ||
         !drop_zero_fractions(run->task, scratch, &key.sought, rows, error)))
        return NULL;
    KeyMatch match = {&key, 1, id_count, rows};
    if (!keys_match(run->task, run->scratch, &match, error))
        return NULL;
    for (size_t row = 0; match.known.count < id_count && row < rows; row++) {
        if (match.found[row] != NO_ROW)
            match.found[row] = match.known.first_rows[match.found[row]];
        if (!task_tick(run->task, row, error))
            return NULL;
    }
    return match.found;
}

/* Looks among all rows of the hierarchy, since the id may be that of a node which was not reached. */
static bool hint_cause(const Rollup *rollup, Text id, Arena *scratch, Buffer *hint, Error *error) {
    const Expansion *expansion = rollup->expansion;
    const Column *ids = &expansion->rows.columns[expansion->settings.roles.id];
    Buffer wanted = buffer_make(scratch), offered = buffer_make(scratch);
    Text loose = loose_form(id, &wanted);
    for (size_t row = 0; id.length && row < expansion->rows.row_count; row++) {
        char spelling[VALUE_TEXT_SIZE];
        Text other = column_spelling(ids, row, spelling);
        if (!task_tick(rollup->run->task, row, error))
            return false;
        if (text_equal(id, other)) {
            hint->length = 0;
            buffer_add_string(hint, "That node exists but was not reached: see the job's /problems, or the "
                                    "hierarchy's \"start\", \"max_depth\" and \"skip\". ");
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

/* As an error if `is_fatal`, else as a warning. */
static bool report(const Rollup *rollup, FactCount facts, bool is_fatal, Arena *scratch, Error *error) {
    StepRun *run = rollup->run;
    const Column *column = &rollup->facts->columns[rollup->settings->node_column];
    char spelling[VALUE_TEXT_SIZE];
    Text id = column_spelling(column, facts.first, spelling);
    Buffer detail = buffer_make(scratch), hint = buffer_make(scratch);
    if (!hint_cause(rollup, id, scratch, &hint, error))
        return false;
    const char *quote = id.length ? "\"" : "";
    Text shown = id.length ? id : TEXT("an empty cell");
    buffer_format(&detail, "%zu of %zu facts %s no node of \"%s\" and %s in no total, starting with %s%.*s%s",
                  facts.count, rollup->facts->row_count, facts.count == 1 ? "matches" : "match",
                  rollup->expansion->settings.step->name, facts.count == 1 ? "is" : "are", quote,
                  TEXT_ARG(shown), quote);
    buffer_format(&hint, "The port \"%s.unmatched\" has all such facts.%s", run->step->name,
                  is_fatal ? " To total the rest, make it an output, or set \"on_unmatched\" to \"ignore\"."
                           : "");
    if (!buffer_check(&detail, error) || !buffer_check(&hint, error))
        return false;
    Location location = task_locate(run->task, table_origin(rollup->facts, facts.first), column->name);
    if (!is_fatal) {
        task_warn(run->task, (Warning){"unmatched", buffer_string(&hint), location}, "%s",
                  buffer_string(&detail));
        return true;
    }
    error_set(error, ERROR_UNMATCHED_FACTS, "%s", buffer_string(&detail));
    error_hint(error, "%s", buffer_string(&hint));
    error_locate(error, location);
    return false;
}

/* A fact whose node the hierarchy leaves out on purpose is no fault. */
static bool refuse_lost_facts(const Rollup *rollup, const bool *is_unmatched, Arena *scratch, Error *error) {
    const Expansion *expansion = rollup->expansion;
    const uint32_t *excluded =
        find_ids(rollup, expansion->excluded_ids, expansion->excluded_count, scratch, error);
    if (!excluded)
        return false;
    FactCount lost = {0};
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        if (is_unmatched[row] && excluded[row] == NO_ROW)
            tally(&lost, row);
    arena_release(rollup->run->scratch, excluded);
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

uint32_t *rollup_match(const Rollup *rollup, Port *unmatched, Error *error) {
    const Expansion *expansion = rollup->expansion;
    Arena scratch = arena_make(&rollup->run->task->budget);
    uint32_t *nodes = find_ids(rollup, expansion->ids, expansion->graph.node_count, &scratch, error);
    bool ok = nodes && report_unmatched(rollup, nodes, unmatched, &scratch, error);
    arena_free(&scratch);
    return ok ? nodes : NULL;
}
