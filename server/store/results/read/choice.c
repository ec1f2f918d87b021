#include "store/results/read/choice.h"
#include "store/pg/copy.h"
#include "store/results/read/listing.h"
#include "table/values/period_key.h"

static const StoredTree *find_tree(const StoredJob *job, const char *step, Error *error) {
    const Manifest *manifest = &job->manifest;
    Nearest nearest = {.wanted = step};
    if (!step && manifest->tree_count == 1)
        return &manifest->trees[0];
    for (size_t i = 0; step && i < manifest->tree_count; i++) {
        if (strcmp(manifest->trees[i].step, step) == 0)
            return &manifest->trees[i];
        nearest_offer(&nearest, manifest->trees[i].step);
    }
    if (!manifest->tree_count) {
        error_set(error, ERROR_NOT_FOUND, "job %s has no hierarchy to browse", job->id);
        error_hint(error, "Only an expand step that ran in the daemon has one. Of one on an engine, read the "
                          "output of its port closure.");
        return NULL;
    }
    if (step)
        error_set(error, ERROR_INVALID_PARAMETER, "job %s has no expand step \"%.*s\"", job->id,
                  TEXT_ARG(text_of(step)));
    else
        error_set(error, ERROR_INVALID_PARAMETER, "job %s has %zu expand steps", job->id,
                  manifest->tree_count);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Name one, such as step=%s.", manifest->trees[0].step);
    return NULL;
}

static bool choose_instant(const TreeChoice *choice, ChosenTree *out, Error *error) {
    const StoredTree *tree = out->tree;
    if (!tree_is_dated(tree) && choice->as_of) {
        error_set(error, ERROR_INVALID_PARAMETER, "step \"%s\" is not dated, so it takes no \"as_of\"",
                  tree->step);
        error_hint(error, "A hierarchy is dated when its step has \"valid\" and no \"as_of\" of its own.");
        return false;
    }
    if (!tree_is_dated(tree))
        return true;
    TimeScale scale = {tree->instant_type, tree->year_size};
    Text as_of = text_of(choice->as_of ? choice->as_of : "today");
    if (scale_parse(scale, as_of, choice->now, &out->instant))
        return true;
    if (text_is(as_of, "today"))
        error_set(error, ERROR_INVALID_PARAMETER,
                  "the periods of step \"%s\" are numbers, so none is today's", tree->step);
    else
        error_set(error, ERROR_INVALID_PARAMETER, "\"as_of\" cannot be \"%.*s\"", TEXT_ARG(as_of));
    error_hint(error, "Set \"as_of\" to %s.", scale_example(scale));
    return false;
}

void choice_hint_by(const StoredTree *tree, Error *error) {
    const Table *columns = &tree->parts.shape;
    error_hint(error, "Choose one with ");
    for (size_t i = 0; i < columns->column_count; i++)
        error_hint(error, "%s%sby.%.*s=VALUE", error->hint, i ? "&" : "",
                   TEXT_ARG(text_of(columns->columns[i].name)));
    error_hint(error, "%s.", error->hint);
}

/* Adds a test of one column against the parameter `number`, and sets that. */
static bool add_by_test(Buffer *sql, const StoredTree *tree, ByValue by, size_t number,
                        DbParameter *parameter, Error *error) {
    size_t index = table_find(&tree->parts.shape, by.column);
    if (index == NO_COLUMN) {
        error_set(error, ERROR_INVALID_PARAMETER, "step \"%s\" has no column \"%.*s\" in \"by\"", tree->step,
                  TEXT_ARG(text_of(by.column)));
        if (tree->parts.name)
            choice_hint_by(tree, error);
        return false;
    }
    const Column *column = &tree->parts.shape.columns[index];
    Value value = {column->type, .is_null = !by.value.length};
    if (!value.is_null && !value_parse(text_is(by.value, "\"\"") ? TEXT("") : by.value, column->type, &value))
        return FAIL(error, ERROR_INVALID_PARAMETER, "\"by.%s\" is of type %s, so it cannot be \"%.*s\"",
                    column->name, TYPE_NAMES[column->type], TEXT_ARG(by.value));
    char scratch[VALUE_TEXT_SIZE];
    const char *text = arena_string(sql->arena, value_format(value, scratch), error);
    *parameter = db_string(value.is_null ? NULL : text);
    /* A code is compared as text, since 1.10 is not the hierarchy 1.1. */
    const char *type = column->is_spelled ? "text" : sql_type_name(column->type);
    buffer_format(sql, " AND %s::%s IS NOT DISTINCT FROM $%zu::%s", tree->parts.sources[index], type, number,
                  type);
    return text;
}

static bool choose_part(Db *db, Arena *arena, const TreeChoice *choice, ChosenTree *out, Error *error) {
    const StoredTree *tree = out->tree;
    DbParameter values[DB_MAX_PARAMETERS];
    if (choice->by_count > COUNT_OF(values))
        return FAIL(error, ERROR_INVALID_PARAMETER, "a look-up takes at most %zu values of \"by\"",
                    COUNT_OF(values));
    Buffer sql = buffer_make(arena);
    tree_add_sql(&sql, tree, "SELECT ordinal FROM @parts WHERE true");
    for (size_t i = 0; i < choice->by_count; i++)
        if (!add_by_test(&sql, tree, choice->by[i], i + 1, &values[i], error))
            return false;
    buffer_add_string(&sql, " LIMIT 2");
    const char *statement = buffer_string(&sql);
    DbResult *result = buffer_check(&sql, error)
                           ? db_query_binary(db, statement, (DbParameters){values, choice->by_count}, error)
                           : NULL;
    if (!result)
        return false;
    size_t count = db_row_count(result);
    out->part = count ? stored_integer(result, 0, 0) : ANY_PART;
    db_free(result);
    if (count == 1)
        return true;
    if (count) {
        error_set(error, ERROR_INVALID_PARAMETER, "several hierarchies of step \"%s\" have those values",
                  tree->step);
        choice_hint_by(tree, error);
    } else {
        error_set(error, ERROR_NOT_FOUND, "no hierarchy of step \"%s\" has those values of \"by\"",
                  tree->step);
        error_hint(error, "/nodes?roots=true lists the tops of all of them.");
    }
    return false;
}

bool tree_choose(Db *db, Arena *arena, const StoredJob *job, const TreeChoice *choice, ChosenTree *out,
                 Error *error) {
    *out = (ChosenTree){find_tree(job, choice->step, error), ANY_PART};
    if (!out->tree || !choose_instant(choice, out, error))
        return false;
    return !choice->by_count || choose_part(db, arena, choice, out, error);
}

DbResult *chosen_query(Db *db, const ChosenTree *chosen, const char *sql, DbParameters parameters,
                       Error *error) {
    return chosen->part == ANY_PART && !tree_is_dated(chosen->tree)
               ? db_query_prepared(db, sql, parameters, error)
               : db_query_binary(db, sql, parameters, error);
}
