/* Evaluates a cascade one load level at a time. All parents of a node are on earlier load levels, so their
 * results are known by then. For each level:
 *
 * 1. `link` is evaluated on the level's listings.
 * 2. Each node's links are combined into `incoming`.
 * 3. `value` is evaluated on the same listings, and those of one node must agree.
 *
 * The expressions are pointed at their tables once, and read the results as they are filled in. So a level
 * costs only its own rows, and a chain 100,000 deep no more than 100,000 small evaluations. */
#include "steps/cascade/cascade.h"
#include "table/cast.h"
#include "table/values/sum.h"

typedef struct {
    const Cascade *cascade;
    const Listings *listings;
    Column *results; /* by node */
    Column incoming; /* by node. Its text lasts only for that node's level */
    Column weights;  /* by edge */
    Table parent_table;
    Table incoming_table;
    Table weight_table;
    const Expr *link;
    const Expr *value;

    /* The level at hand. */
    Arena arena;
    uint32_t first; /* listing */
    uint32_t end;
} Descent;

static Text id_at(const Descent *descent, uint32_t listing) {
    return descent->cascade->expansion->ids.texts[descent->listings->nodes[listing]];
}

static bool blame_listing(const Descent *descent, uint32_t listing, const char *option, Error *error) {
    StepRun *run = descent->cascade->run;
    table_locate(run->task, &descent->listings->table, listing, NULL, error);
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
    if (listing_repeats(descent->listings, listing)) {
        if (!cascade->settings->link_reads_row || cascade->settings->link_reads_weight)
            return true;
        if (cascade->expansion->settings.duplicate_weights == DUPLICATES_FAIL) {
            error_set(error, ERROR_INVALID_WEIGHT,
                      "the edge from \"%.*s\" to \"%.*s\" is repeated, so what it brings is unclear",
                      TEXT_ARG(cascade->expansion->ids.texts[descent->listings->parents[listing]]),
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

static bool gather_links(Descent *descent, Error *error) {
    StepRun *run = descent->cascade->run;
    const Listings *listings = descent->listings;
    uint32_t first = descent->first;
    Frame frame = {descent->end - first, first, {NULL, &listings->parents[first], &listings->edges[first]}};
    Column links;
    if (!expr_evaluate(descent->link, run->task, &descent->arena, &frame, &links, error))
        return blame_option(run->step, "link", error);
    for (uint32_t listing = first; listing < descent->end; listing++) {
        Value link = column_value(&links, listing - first);
        Value incoming = column_value(&descent->incoming, listings->nodes[listing]);
        if (!task_tick(run->task, listing, error) ||
            (!link.is_null && !combine(descent, listing, link, &incoming, error)))
            return false;
        column_set(&descent->incoming, listings->nodes[listing], incoming);
    }
    return true;
}

static bool evaluate_values(Descent *descent, Column *out, Error *error) {
    StepRun *run = descent->cascade->run;
    Frame frame = {
        descent->end - descent->first, descent->first, {NULL, &descent->listings->nodes[descent->first]}};
    if (!expr_evaluate(descent->value, run->task, &descent->arena, &frame, out, error))
        return false;
    if (out->type == descent->results->type)
        return true;
    Table level = {.row_count = frame.count, .origins = descent->listings->table.origins};
    column_skip(&level.origins, frame.first);
    return column_cast(run->task, &descent->arena, &level, out, descent->results->type, out, error);
}

static bool keep_values(Descent *descent, Error *error) {
    StepRun *run = descent->cascade->run;
    const Listings *listings = descent->listings;
    Column values;
    if (!evaluate_values(descent, &values, error))
        return blame_option(run->step, "value", error);
    for (uint32_t listing = descent->first; listing < descent->end; listing++) {
        uint32_t node = listings->nodes[listing];
        Value value = column_value(&values, listing - descent->first);
        if (!task_tick(run->task, listing, error))
            return false;
        if (listing == listings->starts[node]) {
            if (value.type == TYPE_TEXT && !value.is_null && !arena_keep(run->arena, &value.text, error))
                return false;
            column_set(descent->results, node, value);
        } else if (!are_same(value, column_value(descent->results, node))) {
            word_disagreement(descent, listing, "rows",
                              (Value[]){column_value(descent->results, node), value}, error);
            error_hint(error,
                       "A node has one value. Make its rows agree in what \"value\" reads, or read what "
                       "belongs to each link in \"link\".");
            return blame_listing(descent, listing, "value", error);
        }
    }
    return true;
}

static bool point_expressions(Descent *descent, Error *error) {
    const Cascade *cascade = descent->cascade;
    const CascadeSettings *settings = cascade->settings;
    const Expansion *expansion = cascade->expansion;
    Arena *scratch = cascade->run->scratch;
    uint32_t node_count = expansion->graph.node_count;
    descent->incoming = (Column){"incoming", expr_type(settings->link)};
    descent->weights = (Column){"weight", TYPE_DECIMAL, .decimals = (Decimal *)expansion->weights};
    descent->incoming_table = (Table){&descent->incoming, 1, node_count};
    descent->weight_table = (Table){&descent->weights, 1, expansion->graph.edge_count};
    if (!column_allocate(scratch, &descent->incoming, node_count, error) ||
        !cascade_parent_table(scratch, cascade->nodes, settings->place, *descent->results,
                              &descent->parent_table, error))
        return false;
    memset(descent->incoming.nulls, true, node_count);
    const Table *rows = &descent->listings->table;
    const Table *link_sides[SCOPE_MAX_SIDES] = {rows, &descent->parent_table, &descent->weight_table};
    const Table *value_sides[SCOPE_MAX_SIDES] = {rows, &descent->incoming_table};
    descent->link = expr_over(settings->link, scratch, link_sides, error);
    descent->value = descent->link ? expr_over(settings->value, scratch, value_sides, error) : NULL;
    return descent->value != NULL;
}

bool cascade_descend(const Cascade *cascade, Column *out, Error *error) {
    StepRun *run = cascade->run;
    const uint32_t *levels = cascade->expansion->load_levels;
    uint32_t node_count = cascade->expansion->graph.node_count;
    Descent descent = {cascade, &cascade->listings, out, .arena = arena_make(&run->task->budget)};
    if (!column_allocate(run->arena, out, node_count, error) || !point_expressions(&descent, error))
        return false;
    bool ok = true;
    for (uint32_t node = 0; ok && node < node_count;) {
        uint32_t level = levels[node];
        descent.first = cascade->listings.starts[node];
        while (node < node_count && levels[node] == level)
            node++;
        descent.end = cascade->listings.starts[node];
        ok = task_check(run->task, error) && (level == 0 || gather_links(&descent, error)) &&
             keep_values(&descent, error);
        arena_free(&descent.arena);
    }
    return ok;
}
