/* The engine tests and sorts the rows, not PostgreSQL, so that `where` and `sort` mean just what they do in a
 * `filter` and a `sort` step.
 *
 * Before the first row is sent, a survey reads the whole output. It counts the rows that match, and holds the
 * first of them. With `sort`, each page surveys again and holds the rows up to its own end, dropping the rest
 * as it goes. Without, the held rows are used if they are all there are. Otherwise the matches are streamed,
 * and the bookmark is that of the underlying listing, so a later page reads only its own stretch. */
#include "api/handlers/results/sifting.h"
#include "api/handlers/handlers.h"
#include "expr/expr.h"
#include "table/cast.h"
#include "table/order.h"

#include <inttypes.h>

typedef struct {
    size_t column;
    bool is_descending;
} ColumnChoice;

typedef struct {
    ColumnChoice *items;
    size_t count;
} ColumnChoices;

typedef struct {
    RowListing source;
    const Expr *condition; /* NULL keeps every row */
    ColumnChoices keys;
    ColumnChoices shown;
    int64_t wanted;
    bool is_held; /* `held` has all the rows that this request sends, by their numbers */
    Table held;   /* the keys, then the shown columns */
} Sifter;

/* ---- The parameters ---- */

/* A name that is a column's as it stands is taken so, though it has a comma or starts with a minus. */
static bool add_choice(const Table *shape, const char *name, bool may_descend, ColumnChoices *choices,
                       Error *error) {
    ColumnChoice choice = {table_find(shape, name)};
    if (choice.column == NO_COLUMN && may_descend && *name == '-')
        choice = (ColumnChoice){table_find(shape, ++name), true};
    if (choice.column == NO_COLUMN) {
        error_clear(error);
        table_report_miss(shape, name, NULL, error);
        return false;
    }
    for (size_t i = 0; i < choices->count; i++)
        if (choices->items[i].column == choice.column)
            return FAIL(error, ERROR_INVALID_PARAMETER, "the column \"%.*s\" is listed twice",
                        TEXT_ARG(text_of(name)));
    choices->items[choices->count++] = choice;
    return true;
}

static bool add_choices(const RowListing *source, const RequestField *field, ColumnChoices *choices,
                        Error *error) {
    const Table *shape = &source->shape;
    bool may_descend = strcmp(field->name, "sort") == 0;
    const char *whole = field->value.bytes;
    if (table_find(shape, whole) != NO_COLUMN || (*whole == '-' && table_find(shape, whole + 1) != NO_COLUMN))
        return add_choice(shape, whole, may_descend, choices, error);
    for (Text rest = field->value, piece; text_next_piece(&rest, TEXT(","), &piece);) {
        const char *name = arena_string(source->arena, text_trim(piece), error);
        if (!name || !add_choice(shape, name, may_descend, choices, error))
            return false;
    }
    return true;
}

static bool read_choices(const Request *request, const char *parameter, const RowListing *source,
                         ColumnChoices *out, Error *error) {
    out->items = NEW(source->arena, ColumnChoice, source->shape.column_count, error);
    for (size_t i = 0; out->items && i < request->query_count; i++) {
        const RequestField *field = &request->query[i];
        if (strcmp(field->name, parameter) == 0 && field->value.length &&
            !add_choices(source, field, out, error)) {
            error_prefix(error, "in \"%s\", ", parameter);
            return false;
        }
    }
    return out->items;
}

static bool read_condition(const char *text, Sifter *sifter, Error *error) {
    RowListing *source = &sifter->source;
    if (!text || !*text)
        return true;
    Scope *scope = NEW(source->arena, Scope, 1, error);
    if (!scope)
        return false;
    *scope = scope_of(&source->shape);
    Expr *condition = expr_parse(source->arena, text, error);
    if (!condition || !expr_bind(condition, source->task, source->arena, scope, error)) {
        error_prefix(error, "in \"where\", ");
        return false;
    }
    sifter->condition = condition;
    if (expr_is_blank(condition) || expr_type(condition) == TYPE_BOOLEAN)
        return true;
    error_set(error, ERROR_TYPE_MISMATCH, "\"where\" must be true or false, but it is %s",
              TYPE_NAMES[expr_type(condition)]);
    error_hint(error, "Compare it with something, as in level > 0.");
    return false;
}

/* ---- Matching ---- */

/* A chunk of the source, and those of its rows that match. */
typedef struct {
    Table rows;
    uint32_t *matches;
    size_t match_count;
} SiftedChunk;

static bool read_chunk(Sifter *sifter, Db *db, size_t most, Arena *arena, SiftedChunk *out, Error *error) {
    RowListing *source = &sifter->source;
    *out = (SiftedChunk){.rows = source->shape};
    out->rows.row_count = 0;
    if (!task_check(source->task, error) || !source->fetch(source, db, most, arena, &out->rows, error))
        return false;
    size_t count = out->rows.row_count;
    bool *holds = NEW(arena, bool, count, error);
    out->matches = NEW(arena, uint32_t, count, error);
    if (!holds || !out->matches)
        return false;
    if (sifter->condition && count) {
        const Table *table = &out->rows;
        const Expr *condition = expr_over(sifter->condition, arena, &table, error);
        if (!condition || !expr_test(condition, source->task, &(Frame){count}, holds, error)) {
            error->row = 0; /* its place in the chunk would mislead */
            return false;
        }
    }
    for (size_t row = 0; row < count; row++)
        if (!sifter->condition || holds[row])
            out->matches[out->match_count++] = row;
    return true;
}

/* The key columns of `all`, if they are asked for, and then those that are shown. */
static bool choose_columns(const Sifter *sifter, const Table *all, bool with_keys, Arena *arena, Table *out,
                           Error *error) {
    size_t key_count = with_keys ? sifter->keys.count : 0, count = key_count + sifter->shown.count;
    Column *columns = NEW(arena, Column, count, error);
    for (size_t i = 0; columns && i < count; i++)
        columns[i] =
            all->columns[(i < key_count ? sifter->keys.items[i] : sifter->shown.items[i - key_count]).column];
    *out = (Table){columns, count, all->row_count};
    return columns;
}

static bool choose_matches(const Sifter *sifter, const SiftedChunk *chunk, Arena *arena, Table *out,
                           Error *error) {
    Table chosen;
    return choose_columns(sifter, &chunk->rows, true, arena, &chosen, error) &&
           table_select(arena, &chosen, chunk->matches, chunk->match_count, out, error);
}

/* ---- The survey ---- */

typedef struct {
    Arena arena;
    TableBuilder builder;
    size_t most; /* rows that are worth holding */
    int64_t total;
} Survey;

/* Rows that tie keep their order, so that pages agree with one another. */
static bool sort_held(const Sifter *sifter, Survey *survey, Table *out, Error *error) {
    const Table *held = &survey->builder.table;
    SortKey *keys = NEW(&survey->arena, SortKey, sifter->keys.count, error);
    if (!keys)
        return false;
    for (size_t i = 0; i < sifter->keys.count; i++)
        keys[i] = (SortKey){&held->columns[i], sifter->keys.items[i].is_descending};
    const uint32_t *order =
        order_table(sifter->source.task, &survey->arena, keys, sifter->keys.count, held->row_count, error);
    size_t count = held->row_count < survey->most ? held->row_count : survey->most;
    return order && table_select(&survey->arena, held, order, count, out, error);
}

static bool drop_surplus(const Sifter *sifter, Survey *survey, Error *error) {
    Table best;
    if (!sort_held(sifter, survey, &best, error))
        return false;
    Arena earlier = survey->arena;
    survey->arena = arena_make(earlier.budget);
    bool ok = builder_start(&survey->builder, &survey->arena, &best, error) &&
              builder_append(&survey->builder, &best, error);
    arena_free(&earlier);
    return ok;
}

static bool hold_matches(const Sifter *sifter, const SiftedChunk *chunk, Arena *scratch, Survey *survey,
                         Error *error) {
    survey->total += (int64_t)chunk->match_count;
    if (!chunk->match_count || (!sifter->keys.count && (size_t)survey->total > survey->most))
        return true;
    Table matches;
    if (!choose_matches(sifter, chunk, scratch, &matches, error) ||
        !builder_append(&survey->builder, &matches, error))
        return false;
    return survey->builder.table.row_count / 2 <= survey->most || drop_surplus(sifter, survey, error);
}

static bool survey_rows(Sifter *sifter, Db *db, Survey *survey, Error *error) {
    RowListing *source = &sifter->source;
    Table shape;
    if (!choose_columns(sifter, &source->shape, true, source->arena, &shape, error) ||
        !builder_start(&survey->builder, &survey->arena, &shape, error))
        return false;
    bool ok = true;
    for (bool has_more = true; ok && has_more;) {
        Arena scratch = arena_make(survey->arena.budget);
        SiftedChunk chunk;
        ok = read_chunk(sifter, db, source->chunk_rows, &scratch, &chunk, error) &&
             hold_matches(sifter, &chunk, &scratch, survey, error);
        has_more = chunk.rows.row_count > 0;
        arena_free(&scratch);
    }
    sifter->held = survey->builder.table;
    return ok && (!sifter->keys.count || sort_held(sifter, survey, &sifter->held, error));
}

static bool run_survey(RowListing *listing, Db *db, Error *error) {
    Sifter *sifter = listing->state;
    size_t most = (size_t)listing->at.sent + (size_t)sifter->wanted;
    if (!sifter->keys.count && most > listing->chunk_rows)
        most = listing->chunk_rows;
    Survey survey = {arena_make(listing->arena->budget), .most = most};
    bool ok = survey_rows(sifter, db, &survey, error);
    arena_adopt(listing->arena, &survey.arena);
    listing->at.total = survey.total;
    sifter->is_held = sifter->keys.count || (size_t)survey.total <= most;
    if (!ok && error->code == ERROR_MEMORY_LIMIT)
        error_hint(error, "Ask for fewer rows or columns, or sort in the job with a sort step.");
    return ok;
}

/* ---- Fetching ---- */

static bool fetch_held(const RowListing *listing, size_t most, Arena *arena, Table *out, Error *error) {
    const Sifter *sifter = listing->state;
    Table shown = {sifter->held.columns + sifter->keys.count, sifter->shown.count, sifter->held.row_count};
    size_t first = listing->at.sent;
    if (first >= shown.row_count)
        return true;
    return table_slice(arena, &shown, first, shown.row_count - first < most ? shown.row_count - first : most,
                       out, error);
}

/* A chunk with more matches than are wanted is read again, up to the last of those, since only the source can
 * make the bookmark for that place. */
static bool fetch_matches(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    Sifter *sifter = listing->state;
    Bookmark *at = &sifter->source.at;
    size_t rows = sifter->condition ? listing->chunk_rows : most;
    SiftedChunk chunk;
    do {
        arena_free(arena);
        at->key = listing->at.key;
        at->offset = listing->at.offset;
        if (!read_chunk(sifter, db, rows, arena, &chunk, error))
            return false;
        if (chunk.match_count > most) {
            rows = chunk.matches[most];
        } else {
            listing->at.key = at->key;
            listing->at.offset = at->offset;
        }
    } while (chunk.match_count > most || (chunk.rows.row_count && !chunk.match_count));
    return !chunk.match_count || choose_matches(sifter, &chunk, arena, out, error);
}

static bool fetch_sifted(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const Sifter *sifter = listing->state;
    bool needs_survey = sifter->keys.count ? !sifter->is_held : listing->at.total == TOTAL_UNKNOWN;
    if (needs_survey && !run_survey(listing, db, error))
        return false;
    return sifter->is_held ? fetch_held(listing, most, arena, out, error)
                           : fetch_matches(listing, db, most, arena, out, error);
}

/* ---- Starting ---- */

bool is_output_sifted(const Request *request) {
    return query_text(request, "where") || query_text(request, "sort");
}

static bool read_parameters(const Request *request, Sifter *sifter, Error *error) {
    const RowListing *source = &sifter->source;
    if (!read_condition(query_text(request, "where"), sifter, error) ||
        !read_choices(request, "sort", source, &sifter->keys, error) ||
        !read_choices(request, "columns", source, &sifter->shown, error))
        return false;
    for (size_t i = 0; i < sifter->keys.count; i++)
        if (!column_check_order(source->task, &source->shape.columns[sifter->keys.items[i].column], error))
            return false;
    if (!sifter->shown.count)
        for (; sifter->shown.count < source->shape.column_count; sifter->shown.count++)
            sifter->shown.items[sifter->shown.count].column = sifter->shown.count;
    return true;
}

bool sift_listing(const Request *request, RowListing *listing, int64_t wanted, Error *error) {
    if (!is_output_sifted(request) && !query_text(request, "columns"))
        return true;
    Sifter *sifter = NEW(listing->arena, Sifter, 1, error);
    if (!sifter)
        return false;
    *sifter = (Sifter){.source = *listing, .wanted = wanted};
    if (!read_parameters(request, sifter, error))
        return false;
    bool reads_all = sifter->condition || sifter->keys.count;
    uint64_t most = listing->task->limits.rows;
    if (reads_all && most && (uint64_t)listing->at.total > most) {
        error_set(error, ERROR_ROW_LIMIT, "cannot filter or sort an output of more than %" PRIu64 " rows",
                  most);
        error_hint(error, "Use /descendants or /ancestors, or SQL on the output's relation.");
        return false;
    }
    listing->source_rows = (uint64_t)listing->at.total;
    listing->scans = reads_all;
    if (sifter->condition)
        listing->at.total = TOTAL_UNKNOWN;
    request->reply->is_heavy = sifter->keys.count > 0;
    listing->fetch = fetch_sifted;
    listing->state = sifter;
    return choose_columns(sifter, &sifter->source.shape, false, listing->arena, &listing->shape, error);
}
