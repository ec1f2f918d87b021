/* Gives each row its value, going through the places in order. The cores share the partitions: a part takes
 * those that start within its stretch of places. */
#include "base/parallel.h"
#include "expr/windows/totals.h"

enum { PART_PLACES = 65536 };

/* Where the walk is. Peers are the rows that ORDER BY does not tell apart. */
typedef struct {
    Places partition;
    Places peers;
    size_t peer_groups; /* so far in the partition */
    size_t place;
} Position;

/* The last frame's aggregate, which all peers and often whole partitions share. */
typedef struct {
    Totals totals;
    Places frame;
    bool is_known;
    Total total;
    Value value;
} Running;

static inline void find_peers(const Arrangement *arrangement, Position *at) {
    size_t end = arrangement->starts_peers ? at->place + 1 : at->partition.end;
    while (end < at->partition.end && !arrangement->starts_peers[end])
        end++;
    at->peers = (Places){at->place, end};
    at->peer_groups++;
}

static inline size_t find_bound(const WindowCall *call, const Position *at, int which) {
    BoundKind kind = call->window->bounds[which];
    if (kind == BOUND_PARTITION_START || kind == BOUND_PARTITION_END)
        return kind == BOUND_PARTITION_START ? at->partition.start : at->partition.end;
    if (!call->window->counts_rows)
        return which == FRAME_START ? at->peers.start : at->peers.end;
    int64_t place = (int64_t)at->place + call->offsets[which] + (which == FRAME_END);
    if (place < (int64_t)at->partition.start)
        return at->partition.start;
    return place > (int64_t)at->partition.end ? at->partition.end : (size_t)place;
}

static inline Places find_frame(const WindowCall *call, const Position *at) {
    size_t start = find_bound(call, at, FRAME_START), end = find_bound(call, at, FRAME_END);
    return (Places){start, end < start ? start : end};
}

static inline size_t rank_at(WindowFunction function, const Position *at) {
    if (function == WINDOW_DENSE_RANK)
        return at->peer_groups;
    return (function == WINDOW_RANK ? at->peers.start : at->place) - at->partition.start + 1;
}

static inline uint32_t shifted_row(const WindowWalk *walk, const Position *at) {
    Value distance = {.integer = 1};
    if (walk->call->window->argument_count > 1)
        distance = column_value(&walk->distances, at->place);
    Int128 step = distance.integer;
    Int128 place = (Int128)at->place + (walk->call->window->function == WINDOW_LAG ? -step : step);
    if (distance.is_null || place < (Int128)at->partition.start || place >= (Int128)at->partition.end)
        return NO_ROW;
    return walk->arrangement->partitions.rows[(size_t)place];
}

static inline bool aggregate_frame(const WindowWalk *walk, Running *running, Places frame, Error *error) {
    WindowFunction function = walk->call->window->function;
    if (running->is_known && frame.start == running->frame.start && frame.end == running->frame.end)
        return true;
    running->frame = frame;
    running->is_known = true;
    if (!totals_slide(&running->totals, frame, &running->total, error))
        return false;
    return window_picks(function) || totals_value(function, running->total, &running->value, error);
}

static inline bool fill_row(const WindowWalk *walk, const Position *at, Running *running, Error *error) {
    WindowFunction function = walk->call->window->function;
    const uint32_t *rows = walk->arrangement->partitions.rows;
    uint32_t row = rows[at->place];
    if (window_ranks(function)) {
        walk->result->integers[row] = (int64_t)rank_at(function, at);
        return true;
    }
    if (window_shifts(function)) {
        walk->picked[row] = shifted_row(walk, at);
        return true;
    }
    Places frame = find_frame(walk->call, at);
    if (!window_aggregates(function)) {
        size_t place = function == WINDOW_FIRST_VALUE ? frame.start : frame.end - 1;
        walk->picked[row] = frame.start < frame.end ? rows[place] : NO_ROW;
        return true;
    }
    if (!aggregate_frame(walk, running, frame, error)) {
        if (error->code == ERROR_OVERFLOW)
            table_locate(walk->task, walk->table, row, NULL, error);
        return false;
    }
    if (window_picks(function))
        walk->picked[row] = running->total.count ? rows[running->total.place] : NO_ROW;
    else
        column_set(walk->result, row, running->value);
    return true;
}

static bool walk_partition(const WindowWalk *walk, Places partition, Running *running, Error *error) {
    Position at = {partition, .peers.end = partition.start};
    for (at.place = partition.start; at.place < partition.end; at.place++) {
        if (at.place == at.peers.end)
            find_peers(walk->arrangement, &at);
        if (!fill_row(walk, &at, running, error) || !task_tick(walk->task, at.place, error))
            return false;
    }
    return true;
}

static size_t first_partition_from(const Arrangement *arrangement, size_t place) {
    size_t low = 0, high = arrangement->partition_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (arrangement->partitions.starts[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool walk_part(void *context, size_t part, Error *error) {
    const WindowWalk *walk = context;
    const uint32_t *starts = walk->arrangement->partitions.starts;
    Arena arena = arena_make(&walk->task->budget);
    Running running = {{walk, &arena}, .value.type = walk->result->type};
    size_t end = first_partition_from(walk->arrangement, (part + 1) * PART_PLACES);
    bool ok = true;
    for (size_t i = first_partition_from(walk->arrangement, part * PART_PLACES); ok && i < end; i++)
        ok = walk_partition(walk, (Places){starts[i], starts[i + 1]}, &running, error);
    arena_free(&arena);
    return ok;
}

bool window_walk(const WindowWalk *walk, Error *error) {
    size_t part_count = (walk->table->row_count + PART_PLACES - 1) / PART_PLACES;
    return parallel_run(part_count, walk_part, (void *)walk, error);
}
