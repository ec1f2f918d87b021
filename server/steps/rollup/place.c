/* Places facts in a hierarchy that is dated, or one of several. There an id may mean a node in each
 * partition, and each of those a version for each period. */
#include "steps/rollup/rollup.h"

static bool refuse_date(const Rollup *rollup, const Column *dates, size_t row, Error *error) {
    char scratch[VALUE_TEXT_SIZE];
    error_set(error, ERROR_INVALID_VALUE,
              "cannot compare a fact's date, \"%.*s\", with the periods of \"%s\"",
              TEXT_ARG(column_spelling(dates, row, scratch)), rollup->expansion->settings.step->name);
    error_hint(error, "With a select step, give each fact %s.",
               scale_example(rollup->expansion->calendar.scale));
    table_locate(rollup->run->task, rollup->facts, row, dates->name, error);
    return blame_option(rollup->run->step, "at", error);
}

bool rollup_date_facts(Rollup *rollup, Error *error) {
    const Column *dates = &rollup->facts->columns[rollup->settings->at];
    const Calendar *calendar = &rollup->expansion->calendar;
    rollup->moments = NEW(rollup->run->scratch, Moment, rollup->facts->row_count, error);
    for (size_t row = 0; rollup->moments && row < rollup->facts->row_count; row++) {
        Value date = column_value(dates, row);
        int64_t instant = 0;
        if (!date.is_null && !scale_place(calendar->scale, date, &instant))
            return refuse_date(rollup, dates, row, error);
        rollup->moments[row] = date.is_null ? NO_ROW : calendar_moment(calendar, instant);
        if (!task_tick(rollup->run->task, row, error))
            return false;
    }
    return rollup->moments != NULL;
}

/* The node at which a fact counts for one of its candidates, or NO_NODE. Of versions it is the head, which is
 * where the facts of those below arrive too. */
static uint32_t node_for(const Rollup *rollup, size_t fact, uint32_t candidate) {
    if (!rollup->moments)
        return candidate;
    const Timelines *timelines = &rollup->expansion->timelines;
    const uint32_t *versions = timelines->versions.rows;
    Moment now = rollup->moments[fact];
    uint32_t low = timelines->versions.starts[candidate], high = timelines->versions.starts[candidate + 1];
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(timelines->periods.froms[versions[middle]] <= now ? &low : &high) = middle;
    }
    uint32_t version = versions[low];
    bool holds = timelines->periods.froms[version] <= now && now < timelines->periods.tos[version];
    return holds ? timelines->heads[version] : NO_NODE;
}

/* Where to note each place of each fact; any may be NULL. */
typedef struct {
    uint32_t *first_nodes; /* by fact */
    uint32_t *facts;       /* by place */
    uint32_t *nodes;       /* by place */
    uint64_t count;
} Placements;

static bool list_placements(const Rollup *rollup, const Candidates *candidates, Placements *out,
                            Error *error) {
    const Members *groups = &candidates->groups;
    size_t work = 0;
    for (uint32_t fact = 0; fact < rollup->facts->row_count; fact++) {
        uint32_t group = candidates->found[fact];
        if (group == NO_ROW)
            continue;
        for (uint32_t i = groups->starts[group]; i < groups->starts[group + 1]; i++) {
            uint32_t node = node_for(rollup, fact, groups->rows[i]);
            if (!task_tick(rollup->run->task, work++, error))
                return false;
            if (node == NO_NODE)
                continue;
            if (out->first_nodes && out->first_nodes[fact] == NO_ROW)
                out->first_nodes[fact] = node;
            if (out->facts) {
                out->facts[out->count] = fact;
                out->nodes[out->count] = node;
            }
            out->count++;
        }
        if (!allow_table_rows(rollup->run, out->count, "counting the facts in every hierarchy", error)) {
            error_hint(error, "Give the facts the hierarchy's \"by\" columns, or total them by node first.");
            return false;
        }
    }
    return true;
}

uint32_t *rollup_place(const Rollup *rollup, const Candidates *candidates, uint64_t *total, Error *error) {
    Placements placements = {new_unset(rollup->run->scratch, rollup->facts->row_count, error)};
    if (!placements.first_nodes || !list_placements(rollup, candidates, &placements, error))
        return NULL;
    *total = placements.count;
    return placements.first_nodes;
}

/* Measures and groups read the run's input, so the rest of the roll-up gets a run of its own. */
static bool replace_facts(Rollup *rollup, const uint32_t *facts, size_t count, Error *error) {
    Arena *arena = rollup->run->arena;
    StepRun *run = NEW(arena, StepRun, 1, error);
    RunInput *inputs = NEW(arena, RunInput, 2, error);
    Table *table = NEW(arena, Table, 1, error);
    if (!run || !inputs || !table || !table_select(arena, rollup->facts, facts, count, table, error))
        return false;
    *run = *rollup->run;
    run->inputs = memcpy(inputs, run->inputs, 2 * sizeof *inputs);
    inputs[INPUT_FACTS].table = rollup->facts = table;
    rollup->run = run;
    return !rollup->moments || rollup_date_facts(rollup, error);
}

uint32_t *rollup_spread(Rollup *rollup, const Candidates *candidates, uint64_t total, Error *error) {
    Placements placements = {.facts = NEW(rollup->run->arena, uint32_t, total, error),
                             .nodes = NEW(rollup->run->scratch, uint32_t, total, error)};
    if (!placements.facts || !placements.nodes || !list_placements(rollup, candidates, &placements, error))
        return NULL;
    return replace_facts(rollup, placements.facts, total, error) ? placements.nodes : NULL;
}
