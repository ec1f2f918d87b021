/* Evaluates a cascade one load level at a time. All parents of a node are on earlier load levels, so their
 * results are known by then. For each level:
 *
 * 1. `link` is evaluated on the level's listings.
 * 2. Each node's links are combined into `incoming`.
 * 3. `value` is evaluated on the same listings, and those of one node must agree.
 *
 * A level costs only its own rows, so a chain 100,000 deep is no more than 100,000 small evaluations. */
#include "steps/cascade/cascade.h"
#include "table/cast.h"
#include "table/values/sum.h"

typedef struct {
    Cascade *cascade;
    size_t value_capacity; /* of the results, in bytes */
    size_t null_capacity;

    /* The expressions read these tables, whose values are those of the level at hand. */
    const Expr *link;
    const Expr *value;
    ListedTables tables;
    Table incoming_table;
    Column incoming;
    Column weight;
    Arena arena; /* for that level */
} Descent;

static Text piece_id(const Descent *descent, uint32_t piece) {
    return descent->cascade->expansion->ids.texts[descent->cascade->pieces[piece].node];
}

static Text id_at(const Descent *descent, uint32_t listing) {
    return piece_id(descent, descent->cascade->listings[listing].piece);
}

static bool starts_piece(const Cascade *cascade, size_t listing) {
    return !listing || cascade->listings[listing].piece != cascade->listings[listing - 1].piece;
}

static bool blame_listing(const Descent *descent, uint32_t listing, const char *option, Error *error) {
    StepRun *run = descent->cascade->run;
    table_locate(run->task, &descent->tables.own, listing, NULL, error);
    return blame_option(run->step, option, error);
}

static bool are_same(Value a, Value b) {
    return a.is_null || b.is_null ? a.is_null == b.is_null : value_compare(a, b) == 0;
}

static Text shown(Value value, char scratch[VALUE_TEXT_SIZE]) {
    return value.is_null ? TEXT("null") : value_format(value, scratch);
}

/* Sets the detail, and leaves the hint to the caller. */
static void word_disagreement(const Descent *descent, uint32_t listing, const char *what, const Value pair[2],
                              Error *error) {
    char scratch[2][VALUE_TEXT_SIZE];
    Text first = shown(pair[0], scratch[0]), other = shown(pair[1], scratch[1]);
    error_set(error, ERROR_SEVERAL_MATCHES, "the %s of \"%.*s\" give both \"%.*s\" and \"%.*s\"", what,
              TEXT_ARG(id_at(descent, listing)), TEXT_ARG(first), TEXT_ARG(other));
}

/* A repeated edge is one link, unless each of its rows may bring an amount that its weight does not hold. */
static bool add_link(const Descent *descent, uint32_t listing, Value link, Value *sum, Error *error) {
    const Cascade *cascade = descent->cascade;
    const Listing *listings = cascade->listings;
    if (!starts_piece(cascade, listing) && listings[listing].edge == listings[listing - 1].edge) {
        if (!cascade->settings->link_reads_row || cascade->settings->link_reads_weight)
            return true;
        if (cascade->expansion->settings.duplicate_weights == DUPLICATES_FAIL) {
            error_set(error, ERROR_INVALID_WEIGHT,
                      "the edge from \"%.*s\" to \"%.*s\" is repeated, so what it brings is unclear",
                      TEXT_ARG(piece_id(descent, listings[listing].parent)),
                      TEXT_ARG(id_at(descent, listing)));
            error_hint(error, "Set the hierarchy's \"duplicate_weights\" to \"sum\" or \"first\".");
            return blame_listing(descent, listing, "link", error);
        }
    }
    if (sum->is_null)
        *sum = link;
    else if (!value_add(sum, link)) {
        error_set(error, ERROR_OVERFLOW, "the sum of the links of \"%.*s\" is out of range",
                  TEXT_ARG(id_at(descent, listing)));
        return blame_listing(descent, listing, "combine", error);
    }
    return true;
}

static bool combine(const Descent *descent, uint32_t listing, Value link, Value *incoming, Error *error) {
    Combination combination = descent->cascade->settings->combination;
    if (combination == COMBINE_SUM)
        return add_link(descent, listing, link, incoming, error);
    int order = incoming->is_null ? 0 : value_compare(link, *incoming);
    if (order && combination == COMBINE_AGREEING) {
        word_disagreement(descent, listing, "links", (Value[]){*incoming, link}, error);
        error_hint(error, "Set \"combine\" to \"min\" or \"max\".");
        return blame_listing(descent, listing, "link", error);
    }
    if (incoming->is_null || (combination == COMBINE_MIN ? order < 0 : order > 0))
        *incoming = link;
    return true;
}

/* Gives every listing of a piece the piece's `incoming`. */
static bool gather_links(Descent *descent, bool are_tops, Error *error) {
    const Cascade *cascade = descent->cascade;
    StepRun *run = cascade->run;
    Frame frame = {.count = cascade->listing_count};
    Column links;
    if (!column_allocate(&descent->arena, &descent->incoming, frame.count, error))
        return false;
    descent->incoming_table.row_count = frame.count;
    memset(descent->incoming.nulls, true, frame.count);
    if (are_tops)
        return true;
    if (!expr_evaluate(descent->link, run->task, &descent->arena, &frame, &links, error))
        return blame_option(run->step, "link", error);
    for (uint32_t first = 0, end = 0; first < frame.count;) {
        Value incoming = {links.type, .is_null = true};
        do {
            Value link = column_value(&links, end);
            if (!task_tick(run->task, end, error) ||
                (!link.is_null && !combine(descent, end, link, &incoming, error)))
                return false;
        } while (++end < frame.count && !starts_piece(cascade, end));
        while (first < end)
            column_set(&descent->incoming, first++, incoming);
    }
    return true;
}

static bool evaluate_values(Descent *descent, Column *out, Error *error) {
    const Cascade *cascade = descent->cascade;
    Task *task = cascade->run->task;
    Type type = cascade->results.type;
    Frame frame = {.count = cascade->listing_count};
    if (!expr_evaluate(descent->value, task, &descent->arena, &frame, out, error))
        return false;
    return out->type == type ||
           column_cast(task, &descent->arena, &descent->tables.own, out, type, out, error);
}

static bool keep_values(Descent *descent, Error *error) {
    Cascade *cascade = descent->cascade;
    StepRun *run = cascade->run;
    Column values;
    if (!evaluate_values(descent, &values, error))
        return blame_option(run->step, "value", error);
    for (uint32_t listing = 0; listing < cascade->listing_count; listing++) {
        uint32_t piece = cascade->listings[listing].piece;
        Value value = column_value(&values, listing);
        if (!task_tick(run->task, listing, error))
            return false;
        if (starts_piece(cascade, listing)) {
            if (value.type == TYPE_TEXT && !value.is_null && !arena_keep(run->arena, &value.text, error))
                return false;
            column_set(&cascade->results, piece, value);
        } else if (!are_same(value, column_value(&cascade->results, piece))) {
            word_disagreement(descent, listing, "rows",
                              (Value[]){column_value(&cascade->results, piece), value}, error);
            error_hint(error,
                       "A node has one value. Make its rows agree in what \"value\" reads, or read what "
                       "belongs to each link in \"link\".");
            return blame_listing(descent, listing, "value", error);
        }
    }
    return true;
}

static bool reserve_results(Descent *descent, size_t count, Error *error) {
    Arena *arena = descent->cascade->run->arena;
    Column *results = &descent->cascade->results;
    char *bytes = results->values;
    if (!RESERVE(arena, bytes, descent->value_capacity, count * type_size(results->type), error))
        return false;
    results->values = bytes;
    return RESERVE(arena, results->nulls, descent->null_capacity, count, error);
}

static bool point_expressions(Descent *descent, Error *error) {
    const Cascade *cascade = descent->cascade;
    const CascadeSettings *settings = cascade->settings;
    Arena *scratch = cascade->run->scratch;
    ListedTables *tables = &descent->tables;
    descent->incoming = (Column){"incoming", expr_type(settings->link)};
    descent->weight = (Column){"weight", TYPE_DECIMAL};
    descent->incoming_table = (Table){&descent->incoming, 1};
    tables->weight = (Table){&descent->weight, 1};
    if (!schema_of(scratch, cascade->nodes, &tables->own, error) ||
        !cascade_parent_schema(scratch, cascade->nodes, settings, &tables->parent, error))
        return false;
    const Table *link_sides[SCOPE_MAX_SIDES] = {&tables->own, &tables->parent, &tables->weight};
    const Table *value_sides[SCOPE_MAX_SIDES] = {&tables->own, &descent->incoming_table};
    descent->link = expr_over(settings->link, scratch, link_sides, error);
    descent->value = descent->link ? expr_over(settings->value, scratch, value_sides, error) : NULL;
    return descent->value != NULL;
}

/* The level's nodes are those from `first` up to `end`, or the versions at those places of `order`. */
static bool descend_level(Descent *descent, const uint32_t *order, uint32_t first, uint32_t end,
                          Error *error) {
    Cascade *cascade = descent->cascade;
    size_t first_piece = cascade->piece_count;
    cascade->listing_count = 0;
    for (uint32_t i = first; i < end; i++)
        if (!cascade_list(cascade, order ? order[i] : i, error))
            return false;
    if (!reserve_results(descent, cascade->piece_count, error) ||
        !cascade_select(cascade, &descent->arena, &descent->tables, error))
        return false;
    if (!gather_links(descent, first == 0, error) || !keep_values(descent, error))
        return false;
    return !cascade->periods || cascade_hand_down(cascade, first_piece, error);
}

bool cascade_descend(Cascade *cascade, Error *error) {
    StepRun *run = cascade->run;
    const uint32_t *levels = cascade->expansion->load_levels, *order = NULL;
    uint32_t count = cascade->expansion->graph.node_count;
    Descent descent = {cascade, .arena = arena_make(&run->task->budget)};
    if (is_dated(&cascade->expansion->settings) && !(order = cascade_start_periods(cascade, error)))
        return false;
    if (!cascade_start_listing(cascade, error) || !reserve_results(&descent, count, error) ||
        !point_expressions(&descent, error))
        return false;
    bool ok = true;
    for (uint32_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && levels[end] == levels[first])
            end++;
        ok = task_check(run->task, error) && descend_level(&descent, order, first, end, error);
        arena_free(&descent.arena);
    }
    return ok;
}
