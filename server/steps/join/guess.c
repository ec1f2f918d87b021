/* Guesses a join's keys. There are several ways, from the surest to the least sure, and the first that
 * fits is taken. An earlier join and a foreign key say how the two tables are linked. The other ways go by
 * names, which may agree by chance, so their guess is refused if another name points elsewhere. */
#include "steps/join/join.h"

#include <ctype.h>

bool join_ask_for_keys(const Join *join, Error *error) {
    error_prefix(error, "cannot guess the keys: ");
    error_hint(error,
               "Give \"keys\": [[left name, right name]], or \"keys\": [] to join on a condition alone.");
    step_point(join->run->step, "keys", error);
    return false;
}

static bool add_key(Join *join, size_t left, size_t right, Error *error) {
    return join_add_key(join->run->scratch, join, (JoinKey){{left, right}}, error);
}

static bool add_sided_key(Join *join, int side, size_t column, size_t other_column, Error *error) {
    return side == LEFT ? add_key(join, column, other_column, error)
                        : add_key(join, other_column, column, error);
}

static bool is_same_input(StepInput a, StepInput b) {
    return a.step == b.step && a.port == b.port;
}

static bool from_earlier_join(Join *join, Error *error) {
    const Step *step = join->run->step;
    for (size_t i = step->index; i > 0 && join->key_count == 0; i--) {
        const BoundStep *other = join->run->context->bound[i - 1];
        if (other->step->type != step->type)
            continue;
        const StepInput *inputs = other->step->inputs;
        int side = is_same_input(inputs[LEFT], step->inputs[LEFT]) ? LEFT : RIGHT;
        if (!is_same_input(inputs[side], step->inputs[LEFT]) ||
            !is_same_input(inputs[!side], step->inputs[RIGHT]))
            continue;
        const Join *earlier = other->details;
        for (size_t key = 0; key < earlier->key_count; key++)
            if (!add_key(join, earlier->keys[key].columns[side], earlier->keys[key].columns[!side], error))
                return false;
    }
    return true;
}

/* It refers from `side` to the other table, and its columns were all read. */
static bool foreign_key_fits(const Join *join, int side, const ForeignKey *key) {
    const Table *table = join->tables[side], *other = join->tables[!side];
    if (!other->catalog || strcmp(key->referenced_table, other->catalog->qualified_name) != 0)
        return false;
    for (size_t i = 0; i < key->pair_count; i++) {
        if (table_find(table, key->pairs[i].column) == NO_COLUMN ||
            table_find(other, key->pairs[i].referenced_column) == NO_COLUMN)
            return false;
    }
    return true;
}

static bool refuse_foreign_keys(const Join *join, const ForeignKey *first, const ForeignKey *second,
                                Error *error) {
    error_set(error, ERROR_AMBIGUOUS_COLUMNS,
              "the foreign keys on \"%s\" and on \"%s\" both link these tables", first->pairs[0].column,
              second->pairs[0].column);
    return join_ask_for_keys(join, error);
}

static bool from_foreign_key(Join *join, Error *error) {
    for (int side = LEFT; side < JOIN_SIDES && join->key_count == 0; side++) {
        const Catalog *catalog = join->tables[side]->catalog;
        const ForeignKey *fitting = NULL;
        for (size_t i = 0; catalog && i < catalog->foreign_key_count; i++) {
            if (!foreign_key_fits(join, side, &catalog->foreign_keys[i]))
                continue;
            if (fitting)
                return refuse_foreign_keys(join, fitting, &catalog->foreign_keys[i], error);
            fitting = &catalog->foreign_keys[i];
        }
        for (size_t i = 0; fitting && i < fitting->pair_count; i++) {
            if (!add_sided_key(join, side, table_find(join->tables[side], fitting->pairs[i].column),
                               table_find(join->tables[!side], fitting->pairs[i].referenced_column), error))
                return false;
        }
    }
    return true;
}

static bool from_primary_key(Join *join, Error *error) {
    for (int side = RIGHT; side >= LEFT && join->key_count == 0; side--) {
        const Catalog *catalog = join->tables[side]->catalog;
        for (size_t i = 0; catalog && i < catalog->primary_key_count; i++) {
            size_t left = table_find(join->tables[LEFT], catalog->primary_key[i]);
            size_t right = table_find(join->tables[RIGHT], catalog->primary_key[i]);
            if (left == NO_COLUMN || right == NO_COLUMN) {
                join->key_count = 0;
                break;
            }
            if (!add_key(join, left, right, error))
                return false;
        }
    }
    return true;
}

/* In lower case and without underscores or spaces, so that "Maker_ID" is "makerid". */
static bool plain_name(Arena *arena, const char *name, Text *out, Error *error) {
    Buffer folded = buffer_make(arena);
    buffer_add_folded(&folded, text_of(name));
    size_t kept = 0;
    for (size_t i = 0; i < folded.length; i++) {
        if (folded.bytes[i] != '_' && folded.bytes[i] != ' ')
            folded.bytes[kept++] = folded.bytes[i];
    }
    folded.length = kept;
    *out = buffer_text(&folded);
    return buffer_check(&folded, error);
}

static bool list_names(const Join *join, bool is_plain, Text *names[JOIN_SIDES], Error *error) {
    Arena *scratch = join->run->scratch;
    for (int side = LEFT; side < JOIN_SIDES; side++) {
        const Table *table = join->tables[side];
        if (!(names[side] = NEW(scratch, Text, table->column_count, error)))
            return false;
        for (size_t i = 0; i < table->column_count; i++) {
            names[side][i] = text_of(table->columns[i].name);
            if (is_plain && !plain_name(scratch, table->columns[i].name, &names[side][i], error))
                return false;
        }
    }
    return true;
}

static size_t find_name(const Text *names, size_t count, Text wanted) {
    for (size_t i = 0; wanted.length && i < count; i++) {
        if (text_equal(names[i], wanted))
            return i;
    }
    return NO_COLUMN;
}

static bool pair_names(Join *join, bool is_plain, Error *error) {
    Text *names[JOIN_SIDES];
    if (!list_names(join, is_plain, names, error))
        return false;
    for (size_t left = 0; left < join->tables[LEFT]->column_count; left++) {
        size_t right = find_name(names[RIGHT], join->tables[RIGHT]->column_count, names[LEFT][left]);
        if (right != NO_COLUMN && !add_key(join, left, right, error))
            return false;
    }
    return true;
}

static bool from_same_names(Join *join, Error *error) {
    return pair_names(join, false, error);
}

static bool from_similar_names(Join *join, Error *error) {
    return pair_names(join, true, error);
}

/* With the `suffix` "id", "customerid" refers to "customer" or "customers", and "categoryid" to
 * "categories". */
static bool refers_to(Text column, Text suffix, Text table) {
    static const char *const ENDINGS[][2] = {{"", ""}, {"", "s"}, {"", "es"}, {"y", "ies"}};
    if (column.length <= suffix.length || !text_ends_with(column, suffix))
        return false;
    column.length -= suffix.length;
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        Text singular = text_of(ENDINGS[i][0]), plural = text_of(ENDINGS[i][1]);
        if (text_ends_with(column, singular) && text_ends_with(table, plural) &&
            text_equal(text_slice(column, 0, column.length - singular.length),
                       text_slice(table, 0, table.length - plural.length)))
            return true;
    }
    return false;
}

static bool pair_id(Join *join, int side, const char *table_name, Text *const names[JOIN_SIDES],
                    Error *error) {
    size_t id = find_name(names[side], join->tables[side]->column_count, TEXT("id"));
    Text table;
    if (join->key_count || id == NO_COLUMN || !table_name)
        return true;
    if (!plain_name(join->run->scratch, table_name, &table, error))
        return false;
    for (size_t i = 0; i < join->tables[!side]->column_count; i++) {
        if (refers_to(names[!side][i], TEXT("id"), table))
            return add_sided_key(join, side, id, i, error);
    }
    return true;
}

/* A table is called what its source is, and what its step is. */
static bool from_table_name(Join *join, Error *error) {
    Text *names[JOIN_SIDES];
    if (!list_names(join, true, names, error))
        return false;
    for (int side = RIGHT; side >= LEFT; side--) {
        if (!pair_id(join, side, join->tables[side]->name, names, error) ||
            !pair_id(join, side, join->run->step->inputs[side].step->name, names, error))
            return false;
    }
    return true;
}

static bool is_key(const Join *join, int side, size_t column) {
    for (size_t key = 0; key < join->key_count; key++)
        if (join->keys[key].columns[side] == column)
            return true;
    return false;
}

/* Such as "unit_id" and "UnitID", but neither "paid" nor "parent_id", which points into its own table. */
static bool names_a_reference(const char *name, Text plain) {
    static const char *const OWN_TABLE[] = {"parentid", "managerid", "supervisorid", "bossid", "reportstoid"};
    size_t length = strlen(name);
    if (plain.length <= 2 || !text_ends_with(plain, TEXT("id")))
        return false;
    for (size_t i = 0; i < COUNT_OF(OWN_TABLE); i++)
        if (text_equal(plain, text_of(OWN_TABLE[i])))
            return false;
    unsigned char before = (unsigned char)name[length - 3];
    return before == '_' || before == ' ' || (name[length - 2] == 'I' && islower(before));
}

static bool refuse_rival(const Join *join, const char *rival, Error *error) {
    Buffer keys = buffer_make(join->run->scratch);
    join_describe_keys(join, &keys);
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "the tables could be linked by %s, or by \"%s\"",
              buffer_string(&keys), rival);
    return join_ask_for_keys(join, error);
}

/* Whether a column that is no key is named after the table on `side` and its "id" or one of its keys, as
 * "unit_code" is beside the key "code" of "units". Beside the key "id", a bare "unit" is enough. */
static bool points_into(const Join *join, int side, Text table, Text *const names[JOIN_SIDES], Text column) {
    if (find_name(names[side], join->tables[side]->column_count, TEXT("id")) != NO_COLUMN &&
        refers_to(column, TEXT("id"), table))
        return true;
    for (size_t key = 0; key < join->key_count; key++) {
        Text name = names[side][join->keys[key].columns[side]];
        bool pairs_ids = text_is(name, "id") && text_is(names[!side][join->keys[key].columns[!side]], "id");
        if (refers_to(column, name, table) || (pairs_ids && refers_to(column, TEXT(""), table)))
            return true;
    }
    return false;
}

static bool check_table_name(const Join *join, int side, const char *table_name,
                             Text *const names[JOIN_SIDES], Error *error) {
    Text table;
    if (!table_name)
        return true;
    if (!plain_name(join->run->scratch, table_name, &table, error))
        return false;
    for (size_t i = 0; i < join->tables[!side]->column_count; i++)
        if (!is_key(join, !side, i) && points_into(join, side, table, names, names[!side][i]))
            return refuse_rival(join, join->tables[!side]->columns[i].name, error);
    return true;
}

/* Many tables call their own key "id", so two of that name say little beside a column such as "unit_id". */
static bool check_other_names(const Join *join, Error *error) {
    Text *names[JOIN_SIDES];
    if (!list_names(join, true, names, error))
        return false;
    for (int side = RIGHT; side >= LEFT; side--)
        if (!check_table_name(join, side, join->tables[side]->name, names, error) ||
            !check_table_name(join, side, join->run->step->inputs[side].step->name, names, error))
            return false;
    bool pairs_ids = false;
    for (size_t key = 0; key < join->key_count; key++)
        pairs_ids |= text_equal(names[LEFT][join->keys[key].columns[LEFT]], TEXT("id")) &&
                     text_equal(names[RIGHT][join->keys[key].columns[RIGHT]], TEXT("id"));
    for (int side = LEFT; pairs_ids && side < JOIN_SIDES; side++) {
        for (size_t i = 0; i < join->tables[side]->column_count; i++) {
            const char *name = join->tables[side]->columns[i].name;
            if (!is_key(join, side, i) && names_a_reference(name, names[side][i]))
                return refuse_rival(join, name, error);
        }
    }
    return true;
}

typedef struct {
    const char *name; /* for `summary.keys_from` */
    const char *phrase;
    bool (*guess)(Join *join, Error *error);
    bool is_sure;
} Way;

static const Way WAYS[] = {
    {"earlier_join", "an earlier join of these tables", from_earlier_join, .is_sure = true},
    {"foreign_key", "a foreign key", from_foreign_key, .is_sure = true},
    {"primary_key", "a primary key", from_primary_key},
    {"same_names", "the names that both sides have", from_same_names},
    {"similar_names", "similar names", from_similar_names},
    {"similar_names", "the name of a table", from_table_name},
};

static bool report_guess(const Join *join, const Way *way, Error *error) {
    StepRun *run = join->run;
    Buffer phrase = buffer_make(run->scratch);
    json_t *keys = json_array();
    for (size_t key = 0; key < join->key_count; key++) {
        const char *left = join_key_column(join, key, LEFT)->name,
                   *right = join_key_column(join, key, RIGHT)->name;
        json_array_append_new(keys,
                              strcmp(left, right) == 0 ? json_string(left) : json_pack("[ss]", left, right));
    }
    run_guess(run, "keys", keys);
    json_object_set_new(run->summary, "keys_from", json_string(way->name));
    join_describe_keys(join, &phrase);
    task_warn(run->task, (Warning){"guessed", "Set \"keys\" to confirm or correct this."},
              "the join's keys were guessed from %s: %s", way->phrase, buffer_string(&phrase));
    return buffer_check(&phrase, error);
}

bool join_resolve(StepRun *run, Error *error) {
    if (json_object_get(run->spec, "keys")) {
        json_object_set_new(run->summary, "keys_from", json_string("given"));
        return true;
    }
    Join *join = &(Join){.run = run, .tables = {run->inputs[LEFT].table, run->inputs[RIGHT].table}};
    for (const Way *way = WAYS; way < WAYS + COUNT_OF(WAYS); way++) {
        if (!way->guess(join, error))
            return false;
        if (!join->key_count)
            continue;
        run->state = (void *)way;
        return (way->is_sure || check_other_names(join, error)) && report_guess(join, way, error);
    }
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "no column's name links \"%s\" and \"%s\"",
              join->run->step->inputs[LEFT].step->name, join->run->step->inputs[RIGHT].step->name);
    return join_ask_for_keys(join, error);
}

bool join_keys_are_from_names(const Join *join) {
    const Way *way = join->run->state;
    return way && !way->is_sure;
}
