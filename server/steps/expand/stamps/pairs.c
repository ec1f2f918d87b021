/* The closure of a dated hierarchy, merged as it streams.
 *
 * The plain closure lists the ancestors of each version, and a node's versions in the order of time. Only the
 * pairs of the last version are held, as open pairs. If the next version follows without a gap and has the
 * same ancestor with the same measures, the pair stays open and keeps its start. The others have ended, and
 * are written. So memory goes by one node's ancestors, however large the closure. */
#include "steps/expand/stamps/stamps.h"

#include <assert.h>

enum { MOST_COUNTS = 3, LOOKAHEAD = 48 };

typedef struct {
    const Expansion *expansion;
    Rows plain;
    Table shape;
    size_t count_width; /* the measures that are integers. A weight may follow them */
    bool has_weight;
} DatedPairs;

typedef struct {
    Decimal weight;
    int64_t counts[MOST_COUNTS];
    uint32_t ancestor;
    uint32_t key; /* the ancestor's timeline */
    Moment from;
    bool goes_on;
} OpenPair;

/* The pairs of one version. */
typedef struct {
    uint32_t version;
    OpenPair *items;
    size_t count;
    size_t capacity;
} OpenPairs;

typedef struct {
    const DatedPairs *pairs;
    const Timelines *timelines;
    PortBatch batch;
    uint32_t *ancestors;
    uint32_t *descendants;
    Periods periods;

    OpenPairs earlier;
    OpenPairs current;
    bool do_meet;     /* they are of one node, with no gap between them */
    uint32_t *places; /* by timeline: its place in `earlier`, if that agrees */
} PairMerger;

static bool write_ended(PairMerger *merger, Error *error) {
    const OpenPairs *earlier = &merger->earlier;
    const DatedPairs *pairs = merger->pairs;
    Column *measures = &merger->batch.table.columns[PAIR_MEASURES];
    for (const OpenPair *pair = earlier->items; pair < earlier->items + earlier->count; pair++) {
        if (pair->goes_on)
            continue;
        size_t row = merger->batch.table.row_count;
        merger->ancestors[row] = pair->ancestor;
        merger->descendants[row] = earlier->version;
        merger->periods.froms[row] = pair->from;
        merger->periods.tos[row] = merger->timelines->periods.tos[earlier->version];
        for (size_t i = 0; i < pairs->count_width; i++)
            measures[i].integers[row] = pair->counts[i];
        if (pairs->has_weight)
            measures[pairs->count_width].decimals[row] = pair->weight;
        if (!batch_add_row(&merger->batch, error))
            return false;
    }
    return true;
}

/* `version` is NO_NODE after the last. */
static bool begin_version(PairMerger *merger, uint32_t version, Error *error) {
    const Timelines *timelines = merger->timelines;
    if (!write_ended(merger, error))
        return false;
    OpenPairs spare = merger->earlier, last = merger->current;
    merger->earlier = last;
    merger->current = (OpenPairs){version, spare.items, 0, spare.capacity};
    merger->do_meet = version != NO_NODE && last.count &&
                      timelines->keys[version] == timelines->keys[last.version] &&
                      timelines->periods.froms[version] == timelines->periods.tos[last.version];
    for (uint32_t place = 0; merger->do_meet && place < last.count; place++)
        merger->places[last.items[place].key] = place;
    return true;
}

static void continue_pair(PairMerger *merger, OpenPair *pair) {
    uint32_t place = merger->places[pair->key];
    if (place >= merger->earlier.count)
        return;
    OpenPair *earlier = &merger->earlier.items[place];
    if (earlier->key == pair->key && memcmp(earlier->counts, pair->counts, sizeof pair->counts) == 0 &&
        (!merger->pairs->has_weight || decimal_compare(earlier->weight, pair->weight) == 0)) {
        earlier->goes_on = true;
        pair->from = earlier->from;
    }
}

static void prefetch_version(const Timelines *timelines, uint32_t version) {
    __builtin_prefetch(&timelines->keys[version]);
    __builtin_prefetch(&timelines->periods.froms[version]);
    __builtin_prefetch(&timelines->periods.tos[version]);
}

static bool put_pairs(void *context, const Table *batch, Error *error) {
    PairMerger *merger = context;
    const DatedPairs *pairs = merger->pairs;
    OpenPairs *current = &merger->current;
    const Column *measures = &batch->columns[PAIR_MEASURES];
    for (size_t row = 0; row < batch->row_count; row++) {
        uint32_t ancestor = batch->columns[PAIR_ANCESTOR].selection[row];
        uint32_t version = batch->columns[PAIR_DESCENDANT].selection[row];
        if (version != current->version && row + LOOKAHEAD < batch->row_count)
            prefetch_version(merger->timelines, batch->columns[PAIR_DESCENDANT].selection[row + LOOKAHEAD]);
        if ((version != current->version && !begin_version(merger, version, error)) ||
            !RESERVE(merger->batch.scratch, current->items, current->capacity, current->count + 1, error))
            return false;
        OpenPair *pair = &current->items[current->count++];
        *pair = (OpenPair){.ancestor = ancestor,
                           .key = merger->timelines->keys[ancestor],
                           .from = merger->timelines->periods.froms[version]};
        for (size_t i = 0; i < pairs->count_width; i++)
            pair->counts[i] = measures[i].integers[row];
        if (pairs->has_weight)
            pair->weight = measures[pairs->count_width].decimals[row];
        if (merger->do_meet)
            continue_pair(merger, pair);
    }
    return true;
}

bool select_pair_columns(PortBatch *batch, const Expansion *expansion, uint32_t **ancestors,
                         uint32_t **descendants, Periods *periods, Error *error) {
    size_t period = batch->table.column_count - 2;
    for (size_t i = PAIR_MEASURES; i < period; i++)
        batch->table.columns[i].nulls = NULL;
    *ancestors = batch_select(batch, PAIR_ANCESTOR, &expansion->ids, error);
    *descendants = batch_select(batch, PAIR_DESCENDANT, &expansion->ids, error);
    *periods = (Periods){batch_select(batch, period, &expansion->calendar.starts, error),
                         batch_select(batch, period + 1, &expansion->calendar.ends, error)};
    return *ancestors && *descendants && periods->froms && periods->tos;
}

static bool start_merger(PairMerger *merger, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const DatedPairs *pairs = merger->pairs;
    merger->places = NEW(scratch, uint32_t, merger->timelines->count, error);
    if (!merger->places || !batch_start(&merger->batch, task, scratch, &pairs->shape, sink, error) ||
        !select_pair_columns(&merger->batch, pairs->expansion, &merger->ancestors, &merger->descendants,
                             &merger->periods, error))
        return false;
    return RESERVE(scratch, merger->earlier.items, merger->earlier.capacity, 1, error) &&
           RESERVE(scratch, merger->current.items, merger->current.capacity, 1, error);
}

static bool produce_pairs(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const DatedPairs *pairs = state;
    PairMerger merger = {pairs, &pairs->expansion->timelines, .current.version = NO_NODE};
    if (!start_merger(&merger, task, scratch, sink, error) ||
        !pairs->plain.produce(pairs->plain.state, task, scratch, (RowSink){put_pairs, &merger}, error))
        return false;
    return begin_version(&merger, NO_NODE, error) && write_ended(&merger, error) &&
           batch_flush(&merger.batch, error);
}

/* Each node has at least the pairs along the longest route to its first version. */
static uint64_t count_least_pairs(const Expansion *expansion) {
    const Members *versions = &expansion->timelines.versions;
    uint64_t count = 0;
    for (uint32_t key = 0; key < expansion->timelines.count; key++)
        count +=
            expansion->load_levels[versions->rows[versions->starts[key]]] + expansion->settings.include_self;
    return count;
}

bool date_pairs(StepRun *run, const Expansion *expansion, Rows *rows, Error *error) {
    size_t width = rows->table.column_count;
    DatedPairs *pairs = NEW(run->arena, DatedPairs, 1, error);
    Column *columns = NEW(run->arena, Column, width + 2, error);
    if (!pairs || !columns || !closure_allow_pairs(run, count_least_pairs(expansion), error))
        return false;
    memcpy(columns, rows->table.columns, width * sizeof *columns);
    columns[width].type = columns[width + 1].type = expansion->calendar.scale.type;
    if (expansion->timelines.links)
        return link_pairs(run, expansion, (Table){columns, width + 2}, rows, error);
    bool has_weight = columns[width - 1].type == TYPE_DECIMAL;
    *pairs =
        (DatedPairs){expansion, *rows, {columns, width + 2}, width - PAIR_MEASURES - has_weight, has_weight};
    assert(pairs->count_width <= MOST_COUNTS);
    *rows = (Rows){pairs->shape, produce_pairs, pairs, ROW_COUNT_UNKNOWN};
    return true;
}
