/* The closure of a dated hierarchy that has stand-ins. Its versions do not have all their ancestors above
 * them, so this climbs the links between the timelines, once for each descendant and for all time.
 *
 * What climbs is a bundle: the routes from the descendant that hold throughout one period, with their
 * measures. An ancestor waits until those below it have sent theirs. It then adds them up for each slice of
 * time, and joins the slices that come out equal. Those are its pairs, and the bundles that it sends on. So a
 * bolt's link to one more assembly costs the pairs that it changes, and not those that the bolt has already.
 */
#include "steps/expand/stamps/stamps.h"
#include "steps/expand/time/slices.h"

/* Those that the closure does not show stay 0. */
typedef struct {
    Decimal weight;
    int64_t routes;
    uint32_t distance;
    uint32_t longest;
    bool exists;
} Routes;

typedef struct {
    Routes routes;
    Period period;
    uint32_t next; /* among those that wait at one timeline */
} Bundle;

typedef struct {
    Bundle *items;
    size_t count;
    size_t capacity;
} Bundles;

typedef struct {
    const Expansion *expansion;
    Table shape;
    bool shows_longest;
    bool shows_routes;
} LinkedPairs;

typedef struct {
    const LinkedPairs *pairs;
    const Expansion *expansion;
    const TimelineLinks *links;
    PortBatch batch;
    uint32_t *ancestors;
    uint32_t *descendants;
    Periods periods;
    size_t work;

    uint32_t descendant;
    Bundles sent;
    uint32_t *first_bundles; /* by timeline: a list of those that wait there */
    uint32_t *first_waiting; /* by depth: a list of the timelines that have some */
    uint32_t *next_waiting;

    /* For the ancestor at hand. */
    Slices slices;
    Routes *tree;
    size_t tree_capacity;
    Bundles totals; /* in the order of time */
} PairClimb;

static uint32_t first_version(const Timelines *timelines, uint32_t key) {
    return timelines->versions.rows[timelines->versions.starts[key]];
}

static bool refuse_measure(const PairClimb *climb, uint32_t ancestor, bool is_weight, Error *error) {
    const Timelines *timelines = &climb->expansion->timelines;
    return closure_refuse_measure(climb->expansion, first_version(timelines, ancestor),
                                  first_version(timelines, climb->descendant), is_weight, error);
}

static bool add_routes(const PairClimb *climb, uint32_t ancestor, Routes *sum, const Routes *more,
                       Error *error) {
    if (!more->exists)
        return true;
    if (!sum->exists) {
        *sum = *more;
        return true;
    }
    sum->distance = more->distance < sum->distance ? more->distance : sum->distance;
    sum->longest = more->longest > sum->longest ? more->longest : sum->longest;
    if (__builtin_add_overflow(sum->routes, more->routes, &sum->routes))
        return refuse_measure(climb, ancestor, false, error);
    if (!climb->links->weights)
        return true;
    if (!decimal_add(sum->weight, more->weight, &sum->weight))
        return refuse_measure(climb, ancestor, true, error);
    sum->weight = decimal_normalize(sum->weight);
    return true;
}

/* Whether `later` only makes `earlier` last longer. */
static bool goes_on(const Bundle *earlier, const Bundle *later) {
    const Routes *a = &earlier->routes, *b = &later->routes;
    if (earlier->period.to != later->period.from || a->distance != b->distance)
        return false;
    return a->longest == b->longest && a->routes == b->routes && decimal_compare(a->weight, b->weight) == 0;
}

static bool add_total(PairClimb *climb, Bundle total, Error *error) {
    Bundles *totals = &climb->totals;
    if (!RESERVE(climb->batch.scratch, totals->items, totals->capacity, totals->count + 1, error))
        return false;
    if (totals->count && goes_on(&totals->items[totals->count - 1], &total))
        totals->items[totals->count - 1].period.to = total.period.to;
    else if (total.routes.exists)
        totals->items[totals->count++] = total;
    return true;
}

static bool fill_tree(PairClimb *climb, uint32_t ancestor, uint32_t first, Error *error) {
    const Bundle *sent = climb->sent.items;
    size_t size = 2 * slices_count(&climb->slices);
    if (!RESERVE(climb->batch.scratch, climb->tree, climb->tree_capacity, size, error))
        return false;
    Routes *tree = memset(climb->tree, 0, size * sizeof *tree);
    for (uint32_t at = first; at != NO_ROW; at = sent[at].next) {
        uint32_t covering[MOST_COVERING_NODES];
        for (size_t i = slices_cover(&climb->slices, sent[at].period, covering); i-- > 0;)
            if (!add_routes(climb, ancestor, &tree[covering[i]], &sent[at].routes, error))
                return false;
        if (!task_tick(climb->batch.task, climb->work++, error))
            return false;
    }
    for (size_t at = 2; at < size; at++)
        if (!add_routes(climb, ancestor, &tree[at], &tree[at / 2], error))
            return false;
    return true;
}

/* Turns the bundles that wait at `ancestor` into its totals. */
static bool add_up(PairClimb *climb, uint32_t ancestor, Error *error) {
    const Bundle *sent = climb->sent.items;
    Slices *slices = &climb->slices;
    uint32_t first = climb->first_bundles[ancestor];
    climb->first_bundles[ancestor] = NO_ROW;
    climb->totals.count = slices->bound_count = 0;
    if (sent[first].next == NO_ROW)
        return add_total(climb, sent[first], error);
    for (uint32_t at = first; at != NO_ROW; at = sent[at].next)
        if (!slices_cut(slices, climb->batch.scratch, sent[at].period, error))
            return false;
    if (!slices_sort(slices, climb->batch.task, error) || !fill_tree(climb, ancestor, first, error))
        return false;
    for (size_t slice = 0, count = slices_count(slices); slice < count; slice++)
        if (!add_total(climb, (Bundle){climb->tree[count + slice], slice_period(slices, slice)}, error))
            return false;
    return true;
}

static bool send(PairClimb *climb, uint32_t key, Bundle bundle, Error *error) {
    Bundles *sent = &climb->sent;
    if (sent->count == NO_ROW)
        return budget_refuse(climb->batch.scratch->budget, error);
    if (!RESERVE(climb->batch.scratch, sent->items, sent->capacity, sent->count + 1, error))
        return false;
    bundle.next = climb->first_bundles[key];
    if (bundle.next == NO_ROW) {
        climb->next_waiting[key] = climb->first_waiting[climb->links->depths[key]];
        climb->first_waiting[climb->links->depths[key]] = key;
    }
    climb->first_bundles[key] = (uint32_t)sent->count;
    sent->items[sent->count++] = bundle;
    return task_tick(climb->batch.task, climb->work++, error);
}

/* The place of the first total that ends after `now`. */
static size_t find_total(const Bundles *totals, Moment now) {
    size_t low = 0, high = totals->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (totals->items[middle].period.to <= now)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool send_over(PairClimb *climb, uint32_t link, uint32_t parent, Error *error) {
    const Decimal *weights = climb->links->weights;
    Period period = climb->links->periods[link];
    for (size_t at = find_total(&climb->totals, period.from);
         at < climb->totals.count && climb->totals.items[at].period.from < period.to; at++) {
        Bundle bundle = climb->totals.items[at];
        Routes *routes = &bundle.routes;
        bundle.period = period_overlap(bundle.period, period);
        routes->distance++;
        routes->longest += climb->pairs->shows_longest;
        if (weights &&
            !decimal_multiply_rounded(routes->weight, weights[link], DECIMAL_MAX_DIGITS, &routes->weight))
            return refuse_measure(climb, parent, true, error);
        if (!send(climb, parent, bundle, error))
            return false;
    }
    return true;
}

static bool write_pair(PairClimb *climb, uint32_t ancestor, const Bundle *pair, Error *error) {
    const Timelines *timelines = &climb->expansion->timelines;
    size_t row = climb->batch.table.row_count;
    Column *column = &climb->batch.table.columns[PAIR_MEASURES];
    climb->ancestors[row] = first_version(timelines, ancestor);
    climb->descendants[row] = first_version(timelines, climb->descendant);
    climb->periods.froms[row] = pair->period.from;
    climb->periods.tos[row] = pair->period.to;
    column++->integers[row] = pair->routes.distance;
    if (climb->pairs->shows_longest)
        column++->integers[row] = pair->routes.longest;
    if (climb->pairs->shows_routes)
        column++->integers[row] = pair->routes.routes;
    if (climb->links->weights)
        column->decimals[row] = pair->routes.weight;
    return batch_add_row(&climb->batch, error);
}

/* Weights that differ may be equal once they are rounded to be shown. */
static bool write_totals(PairClimb *climb, uint32_t ancestor, Error *error) {
    Bundle *totals = climb->totals.items;
    for (size_t at = 0; at < climb->totals.count; at++)
        totals[at].routes.weight = shown_weight(totals[at].routes.weight);
    for (size_t at = 0; at < climb->totals.count; at++) {
        if (at + 1 < climb->totals.count && goes_on(&totals[at], &totals[at + 1]))
            totals[at + 1].period.from = totals[at].period.from;
        else if (!write_pair(climb, ancestor, &totals[at], error))
            return false;
    }
    return true;
}

static bool visit(PairClimb *climb, uint32_t key, Error *error) {
    const Graph *upward = &climb->links->upward;
    if (!graph_tick(climb->batch.task, &climb->work, upward, key, error) || !add_up(climb, key, error))
        return false;
    for (uint32_t edge = upward->starts[key]; edge < upward->starts[key + 1]; edge++)
        if (!send_over(climb, upward->labels[edge], upward->targets[edge], error))
            return false;
    return (key == climb->descendant && !climb->expansion->settings.include_self) ||
           write_totals(climb, key, error);
}

static bool climb_from(PairClimb *climb, uint32_t descendant, Error *error) {
    const Timelines *timelines = &climb->expansion->timelines;
    Routes itself = {decimal_from_integer(1), climb->pairs->shows_routes, .exists = true};
    climb->descendant = descendant;
    climb->sent.count = 0;
    for (uint32_t i = timelines->versions.starts[descendant]; i < timelines->versions.starts[descendant + 1];
         i++) {
        uint32_t version = timelines->versions.rows[i];
        Period period = {timelines->periods.froms[version], timelines->periods.tos[version]};
        if (!send(climb, descendant, (Bundle){itself, period}, error))
            return false;
    }
    for (uint32_t depth = climb->links->depths[descendant] + 1; depth-- > 0;) {
        for (uint32_t key = climb->first_waiting[depth]; key != NO_NODE; key = climb->next_waiting[key])
            if (!visit(climb, key, error))
                return false;
        climb->first_waiting[depth] = NO_NODE;
    }
    return true;
}

static bool produce_pairs(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const LinkedPairs *pairs = state;
    const Expansion *expansion = pairs->expansion;
    uint32_t count = expansion->timelines.count;
    PairClimb climb = {pairs, expansion, expansion->timelines.links};
    if (!batch_start(&climb.batch, task, scratch, &pairs->shape, sink, error) ||
        !select_pair_columns(&climb.batch, expansion, &climb.ancestors, &climb.descendants, &climb.periods,
                             error))
        return false;
    climb.first_bundles = new_unset(scratch, count, error);
    climb.first_waiting = new_unset(scratch, count, error);
    climb.next_waiting = NEW(scratch, uint32_t, count, error);
    if (!climb.first_bundles || !climb.first_waiting || !climb.next_waiting)
        return false;
    for (uint32_t key = 0; key < count; key++)
        if (!climb_from(&climb, key, error))
            return false;
    return batch_flush(&climb.batch, error);
}

bool link_pairs(StepRun *run, const Expansion *expansion, Table shape, Rows *out, Error *error) {
    LinkedPairs *pairs = NEW(run->arena, LinkedPairs, 1, error);
    if (!pairs)
        return false;
    *pairs = (LinkedPairs){expansion, shape, option_lists(run->spec, "add", "max_distance"),
                           option_lists(run->spec, "add", "routes")};
    *out = (Rows){shape, produce_pairs, pairs, ROW_COUNT_UNKNOWN};
    return true;
}
