/* A dated forest's closure has a row for each pair and each period in which the pair holds unbroken, at one
 * distance. Every such period begins when a version of the descendant does. So a version's row lists the
 * ancestors whose pairs begin with it, and when each of those pairs ends, and that is the whole closure.
 *
 * 1. Link each version to the next one of its node, where that starts the moment it ends.
 * 2. Compare the two versions' ancestors, distance by distance. Where the node is the same, the pair carries
 * on.
 * 3. As a version is written, its other pairs begin. Each ends with the last version that it carries on into.
 */
#include "store/results/write/versions.h"
#include "store/results/write/own_rows.h"
#include "table/keys.h"

#include <assert.h>
#include <stdlib.h>

enum { LENGTH_BYTES = 4 };

/* The first and the last instant of a period, with open ends as the least and the greatest number. */
typedef struct {
    int64_t since;
    int64_t through;
} Instants;

static Instants instants_of(const Dating *dating, const Column *from, const Column *to, size_t row) {
    Value start = column_value(from, row), end = column_value(to, row);
    Instants instants = {start.is_null ? INT64_MIN : start.integer};
    if (end.is_null || (dating->is_end_inclusive && end.integer == INT64_MAX))
        instants.through = INT64_MAX;
    else
        instants.through =
            (dating->is_end_inclusive ? scale_step(dating->scale, end.integer, 1) : end.integer) - 1;
    return instants;
}

static Instants version_instants(const Dating *dating, uint32_t version) {
    return instants_of(dating, &dating->valid_from, &dating->valid_to, version);
}

/* ---- The table of nodes ---- */

enum { ROW_SINCE, ROW_THROUGH, ROW_PART };

static const OwnColumn ROW_COLUMNS[] = {[ROW_SINCE] = {"since", SQL_BIGINT},
                                        [ROW_THROUGH] = {"through", SQL_BIGINT},
                                        [ROW_PART] = {"part", SQL_INTEGER}};

typedef struct {
    const Dating *dating;
    const StoredTable *nodes;
    const uint32_t *parts;
} DatedRows;

static bool fill_row_columns(void *context, const OwnBatch *batch, Error *error) {
    (void)error;
    const DatedRows *source = context;
    const Column *columns = source->nodes->shape.columns;
    const Column *from = &columns[stored_column(source->nodes, HOLDS_VALID_FROM)];
    const Column *to = &columns[stored_column(source->nodes, HOLDS_VALID_TO)];
    for (size_t row = 0; row < batch->count; row++) {
        Instants instants = instants_of(source->dating, from, to, batch->first + row);
        batch->columns[ROW_SINCE].integers[row] = instants.since;
        batch->columns[ROW_THROUGH].integers[row] = instants.through;
        if (source->parts)
            batch->columns[ROW_PART].integers[row] = source->parts[batch->first + row];
    }
    return true;
}

static bool produce_rows(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    DatedRows source = *(const DatedRows *)state;
    OwnRows rows = {ROW_COLUMNS,          ROW_PART + (source.parts != NULL),
                    &source.nodes->shape, NULL,
                    fill_row_columns,     &source};
    return own_rows_send(task, &rows, sink, error);
}

bool versions_plan_rows(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error) {
    DatedRows *source = NEW(request->arena, DatedRows, 1, error);
    if (!source)
        return false;
    *source = (DatedRows){request->hierarchy->dating, &tree->nodes, request->parts};
    *plan = (TablePlan){
        .stored = &tree->nodes,
        .rows = {.produce = produce_rows, .state = source, .produced_count = tree->nodes.shape.row_count},
        .own_columns = ROW_COLUMNS,
        .own_count = ROW_PART + (request->parts != NULL),
        .has_ordinal = true,
        .sampled_columns = "ordinal, through, @node_id"};
    table_plan_add_index(plan, INDEX_BTREE, "@node_id text_pattern_ops");
    table_plan_add_index(plan, INDEX_UNIQUE, "ordinal");
    return node_columns_lay_out(request, tree, plan, error);
}

/* ---- Pairs ---- */

/* A set of a version's pairs. Bit k stands for that with its ancestor at the distance k. */
typedef uint64_t PairSet;

typedef struct {
    const Hierarchy *hierarchy;
    const StoredTree *tree;
    const uint32_t *versions;   /* by position */
    const uint32_t *first_rows; /* by version */
    const uint32_t *parts;      /* by row of `nodes` */
    OwnColumns own;
    size_t part_column;
    size_t ancestors_column; /* `ends` is the next */
    size_t first_id_column;

    /* By version. NULL unless the table holds the closure. */
    uint32_t *next;      /* NO_ROW where its node ends, or has a gap */
    PairSet *carried_on; /* from the version before */
} VersionRows;

static PairSet pairs_that_begin(const VersionRows *source, uint32_t version) {
    const Hierarchy *hierarchy = source->hierarchy;
    PairSet all = UINT64_MAX >> (MAX_COMPACT_DATED_DEPTH - hierarchy->depths[version]);
    PairSet left_out = hierarchy->include_self ? 0 : 1;
    return all & ~source->carried_on[version] & ~left_out;
}

static PairSet pairs_in_common(const Hierarchy *hierarchy, uint32_t a, uint32_t b) {
    const uint32_t *keys = hierarchy->dating->version_keys;
    PairSet common = 0;
    for (PairSet pair = 1; a != NO_ROW && b != NO_ROW; pair <<= 1) {
        common |= keys[a] == keys[b] ? pair : 0;
        a = hierarchy->parents[a];
        b = hierarchy->parents[b];
    }
    return common;
}

static int earliest_first(const void *a, const void *b, void *dating) {
    int64_t left = version_instants(dating, *(const uint32_t *)a).since;
    int64_t right = version_instants(dating, *(const uint32_t *)b).since;
    return (left > right) - (left < right);
}

static void link_versions(VersionRows *source, uint32_t *versions, size_t count) {
    const Dating *dating = source->hierarchy->dating;
    qsort_r(versions, count, sizeof *versions, earliest_first, (void *)dating);
    for (size_t i = 1; i < count; i++) {
        uint32_t earlier = versions[i - 1], later = versions[i];
        if (version_instants(dating, earlier).through != version_instants(dating, later).since - 1)
            continue;
        source->next[earlier] = later;
        source->carried_on[later] = pairs_in_common(source->hierarchy, earlier, later);
    }
}

static bool find_pairs(const TreeRequest *request, VersionRows *source, size_t key_count,
                       uint64_t *pair_count, Error *error) {
    const Dating *dating = request->hierarchy->dating;
    size_t count = dating->version_count;
    assert(request->hierarchy->is_forest && source->tree->max_depth <= MAX_COMPACT_DATED_DEPTH);
    source->next = NEW(request->arena, uint32_t, count, error);
    source->carried_on = NEW(request->arena, PairSet, count, error);
    Members by_node;
    if (!source->next || !source->carried_on ||
        !keys_members(request->task, request->arena, dating->version_keys, count, key_count, &by_node, error))
        return false;
    memset(source->next, 0xFF, count * sizeof *source->next);
    for (size_t key = 0; key < key_count; key++) {
        if (!task_tick(request->task, key, error))
            return false;
        link_versions(source, by_node.rows + by_node.starts[key],
                      by_node.starts[key + 1] - by_node.starts[key]);
    }
    arena_release(request->arena, by_node.rows);
    arena_release(request->arena, by_node.starts);
    *pair_count = 0;
    for (uint32_t version = 0; version < count; version++)
        *pair_count += __builtin_popcountll(pairs_that_begin(source, version));
    return true;
}

/* Sets `ends`, by distance, for the pairs that begin with `version`. */
static void find_ends(const VersionRows *source, uint32_t version, Value *ends) {
    for (PairSet open = pairs_that_begin(source, version); open; version = source->next[version]) {
        uint32_t next = source->next[version];
        PairSet ended = open & ~(next == NO_ROW ? 0 : source->carried_on[next]);
        Value end = column_value(&source->hierarchy->dating->valid_to, version);
        for (open &= ~ended; ended; ended &= ended - 1)
            ends[__builtin_ctzll(ended)] = end;
    }
}

/* ---- The table of versions ---- */

enum { OWN_LAST, OWN_DEPTH, OWN_PARENT, OWN_HEAD, OWN_FIRST_ROW, OWN_SINCE, OWN_THROUGH, OWN_ID };

static const OwnColumn VERSION_COLUMNS[] = {
    [OWN_LAST] = {"last", SQL_INTEGER},           [OWN_DEPTH] = {"depth", SQL_INTEGER},
    [OWN_PARENT] = {"parent", SQL_INTEGER},       [OWN_HEAD] = {"head", SQL_INTEGER},
    [OWN_FIRST_ROW] = {"first_row", SQL_INTEGER}, [OWN_SINCE] = {"since", SQL_BIGINT},
    [OWN_THROUGH] = {"through", SQL_BIGINT},      [OWN_ID] = {"id", SQL_TEXT},
};

typedef struct {
    const VersionRows *source;
    uint32_t descent[MAX_COMPACT_DATED_DEPTH + 1]; /* the last position that was written at each depth */
} VersionWalk;

static char *put_end(char *out, Value end) {
    if (end.is_null)
        return copy_put_32(out, UINT32_MAX);
    if (end.type == TYPE_DATE)
        return copy_put_32(copy_put_32(out, sizeof(int32_t)), end.integer);
    return copy_put_32(copy_put_32(copy_put_32(out, sizeof(int64_t)), (uint64_t)end.integer >> 32),
                       end.integer);
}

static bool fill_pairs(VersionWalk *walk, const OwnBatch *batch, Error *error) {
    const VersionRows *source = walk->source;
    Type type = source->tree->instant_type;
    uint32_t end_oid = type == TYPE_DATE ? OID_DATE : type == TYPE_TIMESTAMP ? OID_TIMESTAMP : OID_INT8;
    size_t array_bytes = ARRAY_HEAD_BYTES + (source->tree->max_depth + 1) * (LENGTH_BYTES + sizeof(int64_t));
    char *free_space = arena_resize(batch->arena, NULL, batch->count, 2 * array_bytes, error);
    Column *arrays = &batch->columns[source->ancestors_column];
    for (size_t row = 0; free_space && row < batch->count; row++, free_space += 2 * array_bytes) {
        uint32_t version = source->versions[batch->first + row],
                 depth = batch->columns[OWN_DEPTH].integers[row];
        walk->descent[depth] = batch->first + row;
        Value ends[MAX_COMPACT_DATED_DEPTH + 1];
        find_ends(source, version, ends);
        PairSet pairs = pairs_that_begin(source, version);
        char *ancestors = free_space, *periods = free_space + array_bytes;
        char *next_ancestor = array_put_head(ancestors, OID_INT4, __builtin_popcountll(pairs));
        char *next_end = array_put_head(periods, end_oid, __builtin_popcountll(pairs));
        for (uint32_t level = 0; level <= depth; level++)
            if (pairs >> (depth - level) & 1) {
                next_ancestor =
                    copy_put_32(copy_put_32(next_ancestor, sizeof(int32_t)), walk->descent[level]);
                next_end = put_end(next_end, ends[depth - level]);
            }
        arrays[0].texts[row] = (Text){ancestors, next_ancestor - ancestors};
        arrays[1].texts[row] = (Text){periods, next_end - periods};
    }
    return free_space;
}

static bool fill_version_columns(void *context, const OwnBatch *batch, Error *error) {
    VersionWalk *walk = context;
    const VersionRows *source = walk->source;
    const Hierarchy *hierarchy = source->hierarchy;
    const uint32_t *versions = source->versions + batch->first;
    Column *columns = batch->columns;
    uint32_t *rows = NEW(batch->arena, uint32_t, batch->count, error);
    bool *is_top = columns[OWN_PARENT].nulls = NEW(batch->arena, bool, batch->count, error);
    if (!rows || !is_top)
        return false;
    for (size_t row = 0; row < batch->count; row++) {
        uint32_t version = versions[row], parent = hierarchy->parents[version];
        Instants instants = version_instants(hierarchy->dating, version);
        rows[row] = source->first_rows[version];
        is_top[row] = parent == NO_ROW;
        uint32_t head = hierarchy->dating->heads[version];
        columns[OWN_LAST].integers[row] = (int64_t)(batch->first + row + hierarchy->sizes[version] - 1);
        columns[OWN_DEPTH].integers[row] = hierarchy->depths[version];
        columns[OWN_PARENT].integers[row] = is_top[row] ? 0 : hierarchy->positions[parent];
        columns[OWN_HEAD].integers[row] = hierarchy->positions[head == NO_ROW ? version : head];
        columns[OWN_FIRST_ROW].integers[row] = rows[row];
        columns[OWN_SINCE].integers[row] = instants.since;
        columns[OWN_THROUGH].integers[row] = instants.through;
        if (source->parts)
            columns[source->part_column].integers[row] = source->parts[rows[row]];
        /* A stand-in has no id, so that no look-up starts from it. */
        if (head == NO_ROW)
            rows[row] = NO_ROW;
    }
    const StoredTable *nodes = &source->tree->nodes;
    const Column *ids = &nodes->shape.columns[stored_column(nodes, HOLDS_NODE_ID)];
    return column_select(batch->arena, ids, rows, batch->count, &columns[OWN_ID], error) &&
           own_fill_id_parts(batch, source->first_id_column, &hierarchy->id_parts, versions, error) &&
           (!source->next || fill_pairs(walk, batch, error));
}

static bool produce_versions(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    const VersionRows *source = state;
    VersionWalk walk = {source};
    OwnRows rows = {source->own.items, source->own.count,    &source->tree->versions.shape,
                    source->versions,  fill_version_columns, &walk};
    return own_rows_send(task, &rows, sink, error);
}

static bool find_first_rows(const TreeRequest *request, VersionRows *source, size_t *key_count,
                            Error *error) {
    const Dating *dating = request->hierarchy->dating;
    size_t row_count = request->hierarchy->nodes.row_count;
    *key_count = 0;
    for (size_t row = 0; row < row_count; row++)
        *key_count = dating->row_keys[row] < *key_count ? *key_count : dating->row_keys[row] + 1;
    uint32_t *by_key = NEW(request->arena, uint32_t, *key_count, error);
    uint32_t *by_version = NEW(request->arena, uint32_t, dating->version_count, error);
    if (!by_key || !by_version)
        return false;
    for (size_t row = row_count; row-- > 0;)
        by_key[dating->row_keys[row]] = row;
    for (size_t version = 0; version < dating->version_count; version++) {
        assert(dating->version_keys[version] < *key_count);
        by_version[version] = by_key[dating->version_keys[version]];
    }
    arena_release(request->arena, by_key);
    source->first_rows = by_version;
    return true;
}

/* What the closure shows of a descendant, beside its id: the `by` columns, and the start of its pairs. */
static bool shape_for_pairs(const TreeRequest *request, const VersionRows *source, StoredTable *out,
                            Error *error) {
    const Dating *dating = request->hierarchy->dating;
    Table by, selected;
    if (!node_columns_of_role(request->arena, request->hierarchy, HOLDS_BY, &by, error) ||
        !table_select(request->arena, &by, source->first_rows, dating->version_count, &selected, error))
        return false;
    size_t count = by.column_count + 1;
    Column *columns = NEW(request->arena, Column, count, error);
    ColumnRole *roles = NEW(request->arena, ColumnRole, count, error);
    if (!columns || !roles)
        return false;
    for (size_t i = 0; i < count; i++) {
        columns[i] = i < by.column_count ? selected.columns[i] : dating->valid_from;
        roles[i] = i < by.column_count ? HOLDS_BY : HOLDS_VALID_FROM;
    }
    columns[count - 1].name = "valid_from";
    out->shape = (Table){columns, count, dating->version_count};
    out->roles = roles;
    return true;
}

static bool choose_own_columns(const TreeRequest *request, VersionRows *source, Error *error) {
    const Table *id_parts = &request->hierarchy->id_parts;
    OwnColumns *own = &source->own;
    const char *ends_type =
        arena_format(request->arena, error, "%s[]", sql_type_name(source->tree->instant_type));
    if (!ends_type || !own_columns_start(request->arena, VERSION_COLUMNS, COUNT_OF(VERSION_COLUMNS),
                                         3 + id_parts->column_count, own, error))
        return false;
    if (source->parts)
        source->part_column = own_columns_add(own, (OwnColumn){"part", SQL_INTEGER});
    if (source->next) {
        source->ancestors_column = own_columns_add(own, (OwnColumn){"ancestors", SQL_INTEGER_ARRAY});
        own_columns_add(own, (OwnColumn){"ends", SQL_INTEGER_ARRAY, ends_type});
    }
    source->first_id_column = own->count;
    return own_columns_add_id_parts(request->arena, own, id_parts, error);
}

bool versions_plan(const TreeRequest *request, const uint32_t *versions, StoredTree *tree, TablePlan *plan,
                   uint64_t *pair_count, Error *error) {
    const Dating *dating = request->hierarchy->dating;
    VersionRows *source = NEW(request->arena, VersionRows, 1, error);
    if (!source)
        return false;
    *source = (VersionRows){request->hierarchy, tree, versions, .parts = request->parts};
    tree->instant_type = dating->scale.type;
    tree->year_size = dating->scale.year_size;
    size_t key_count;
    if (!find_first_rows(request, source, &key_count, error))
        return false;
    tree->versions.shape = (Table){.row_count = dating->version_count};
    if (pair_count && (!find_pairs(request, source, key_count, pair_count, error) ||
                       !shape_for_pairs(request, source, &tree->versions, error)))
        return false;
    if (!choose_own_columns(request, source, error))
        return false;
    *plan = (TablePlan){
        .stored = &tree->versions,
        .rows = {.produce = produce_versions, .state = source, .produced_count = dating->version_count},
        .own_columns = source->own.items,
        .own_count = source->own.count,
        .has_ordinal = true,
        .sampled_columns = "ordinal, depth, parent, since, through, id"};
    table_plan_add_index(plan, INDEX_BTREE,
                         request->parts ? "id text_pattern_ops, part" : "id text_pattern_ops");
    table_plan_add_index(plan, INDEX_BTREE, "parent, ordinal");
    table_plan_add_index(plan, INDEX_UNIQUE, "ordinal");
    return table_plan_lay_out(plan, request->arena, error);
}
