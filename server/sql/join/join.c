/* The result is a left or inner join, with the unmatched right rows stacked below it if they stay.
 *
 * `order_by` and a lookup choose among a left row's matches. Without a condition, all left rows with one key
 * have the same matches, so the choice is made on the right side before the join. With one, it is made on the
 * pairs, and each left row is first given an identity to group them by. */
#include "sql/join/join.h"

#include "sql/expressions/expressions.h"
#include "steps/core/option.h"
#include "table/cast.h"

/* Pairs of rows, with the further columns `is_matched`, `left_row`, `right_place` and `differs`. */
typedef struct {
    SqlRelation all;               /* the left's columns and keys, then the right's */
    SqlRelation sides[JOIN_SIDES]; /* each one's share of those */
} Pairs;

static bool is_lookup(const JoinInSql *join) {
    return join->join->type == JOIN_LOOKUP && join->may_repeat[RIGHT];
}

/* On the engine, the check of the keys has held them to `expect` unless something narrows them. */
static bool counts_matches(const JoinInSql *join) {
    return join->join->expectation != EXPECT_NOTHING && (join_narrows_keys(join->join) || !join->sql->trino);
}

static bool chooses_by_row(const JoinInSql *join) {
    return counts_matches(join) ||
           (join->join->condition && (join->join->order.columns.count || is_lookup(join)));
}

static bool needs_right_unmatched(const JoinInSql *join) {
    return join->run->ports[PORT_RIGHT_UNMATCHED].is_wanted || join_keeps_unmatched(join->join, RIGHT);
}

/* Numbering the right rows takes a sort on one machine, so it is done only where it is needed. */
static bool needs_right_places(const JoinInSql *join) {
    return (is_lookup(join) && join->join->pick != PICK_IF_EQUAL) ||
           (counts_matches(join) && join_expects_one(join->join, LEFT)) ||
           (join->join->order.columns.count && needs_right_unmatched(join));
}

static bool open_sides(JoinInSql *join, Error *error) {
    Sql *sql = join->sql;
    Buffer keys[JOIN_SIDES];
    for (size_t side = LEFT; side < JOIN_SIDES; side++) {
        const SqlRelation *input = sql_settled_input(sql, join->run, side, error);
        if (!input)
            return false;
        join->sides[side] = *input;
        keys[side] = buffer_make(sql->arena);
    }
    for (size_t key = 0; key < join->join->key_count; key++) {
        const size_t *columns = join->join->keys[key].columns;
        const char *matches[JOIN_SIDES];
        sql_align_keys(sql,
                       (SqlValue[]){join->sides[LEFT].columns[columns[LEFT]],
                                    join->sides[RIGHT].columns[columns[RIGHT]]},
                       (const Column *[]){join_key_column(join->join, key, LEFT),
                                          join_key_column(join->join, key, RIGHT)},
                       join->join->nulls_match, matches);
        if (!sql_blame(sql, join->run->step, error, "keys/%zu", key))
            return false;
        for (size_t side = LEFT; side < JOIN_SIDES; side++)
            sql_list(&keys[side], ", ", "%s AS match%zu", matches[side], key + 1);
    }
    for (size_t side = LEFT; side < JOIN_SIDES; side++)
        join->sides[side] = sql_extend(sql, join->sides[side], "%s", sql_finish(sql, &keys[side]));
    return true;
}

/* ---- Choosing among matches. `partition` starts a window's clause. ---- */

static SqlRelation keep_best(const JoinInSql *join, SqlRelation right, const char *partition) {
    Sql *sql = join->sql;
    if (!join->join->order.columns.count)
        return right;
    SqlRelation sorted = sql_sorted(sql, &right, &join->join->order);
    size_t key_count = sql->failure.code ? 0 : join->join->order.columns.count;
    return sql_where(sql,
                     sql_extend(sql, right, "rank() OVER (%s ORDER BY %s) AS rank", partition,
                                sql_keys(sql, sorted.order, key_count)),
                     "rank = 1");
}

static SqlRelation take_lowest(const JoinInSql *join, SqlRelation right, const char *partition) {
    Sql *sql = join->sql;
    SqlRelation lowest = sql_through(sql, &right, "@");
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < lowest.column_count; i++) {
        SqlKey key = sql_key(right.columns[i]);
        if (!sql->failure.code &&
            !column_check_order(sql->task, &join->join->tables[RIGHT]->columns[i], &sql->failure))
            break;
        for (size_t part = 0; part < VALUE_PARTS; part++) {
            const char **name = value_part(&lowest.columns[i], part);
            if (!*name)
                continue;
            sql_list(&list, ", ", "first_value(%s) OVER (%s ORDER BY %s, right_place) AS lowest_%s", *name,
                     partition, sql_keys(sql, &key, 1), *name);
            *name = sql_format(sql, "lowest_%s", *name);
        }
    }
    lowest.from = sql_extend(sql, right, "%s", sql_finish(sql, &list)).from;
    return lowest;
}

/* Leaves one match, with the column `differs`. */
static SqlRelation look_up(const JoinInSql *join, SqlRelation right, const char *partition) {
    Sql *sql = join->sql;
    if (!is_lookup(join))
        return sql_extend(sql, right, "false AS differs");
    if (join->join->pick == PICK_LOWEST)
        right = take_lowest(join, right, partition);
    if (join->join->pick != PICK_IF_EQUAL)
        return sql_where(sql,
                         sql_extend(sql, right,
                                    "false AS differs, row_number() OVER (%s ORDER BY right_place) AS nth",
                                    partition),
                         "nth = 1");
    Buffer keys = buffer_make(sql->arena);
    for (size_t i = 0; i < right.column_count; i++)
        sql_list(&keys, ", ", "%s",
                 sql_group_key(sql, right.columns[i], &join->join->tables[RIGHT]->columns[i]));
    const char *window = sql_format(sql, "OVER (%s ORDER BY %s)", partition, sql_finish(sql, &keys));
    right = sql_extend(sql, right, "dense_rank() %s AS variant, row_number() %s AS nth", window, window);
    return sql_where(sql, sql_extend(sql, right, "max(variant) OVER (%s) > 1 AS differs", partition),
                     "nth = 1");
}

/* ---- Pairs ---- */

static const char *match_condition(const JoinInSql *join) {
    Sql *sql = join->sql;
    SqlRelation sides[] = {sql_through(sql, &join->sides[LEFT], "l.@"),
                           sql_through(sql, &join->sides[RIGHT], "r.@")};
    Buffer on = buffer_make(sql->arena);
    buffer_add_string(&on, list_keys(join, "l.match@ = r.match@", " AND "));
    if (join->join->condition || !on.length)
        sql_list(&on, " AND ", "%s",
                 join->join->condition ? sql_condition(sql, join->join->condition, sides) : "true");
    return sql_finish(sql, &on);
}

static Pairs pair_rows(const JoinInSql *join, SqlRelation right, const char *type, const char *on) {
    Sql *sql = join->sql;
    SqlRelation sides[] = {sql_through(sql, &join->sides[LEFT], "l.@"), sql_through(sql, &right, "r.@")};
    SqlRelation draft = sql_draft(sql, sides[LEFT].column_count + sides[RIGHT].column_count);
    for (size_t side = LEFT, next = 0; side < JOIN_SIDES && draft.column_count; side++) {
        for (size_t i = 0; i < sides[side].column_count; i++)
            draft.columns[next++] = sides[side].columns[i];
        for (size_t i = 0; i < sides[side].order_count; i++)
            sql_add_key(sql, &draft, sides[side].order[i]);
    }
    draft.origin =
        sql->trino ? sql_format(sql, "coalesce(%s, %s)", sql_origin(&sides[LEFT]), sql_origin(&sides[RIGHT]))
                   : NULL;
    Buffer list = buffer_make(sql->arena);
    Pairs pairs = {sql_add_select_list(sql, &draft, &list), {join->sides[LEFT], right}};
    pairs.all.from = sql_define(sql,
                                "SELECT %s, l.is_there IS NOT NULL AS has_left,"
                                " r.is_there IS NOT NULL AS is_matched, l.left_row, r.right_place%s"
                                " FROM %s AS l %s JOIN %s AS r ON %s",
                                sql_finish(sql, &list), chooses_by_row(join) ? "" : ", r.differs",
                                join->sides[LEFT].from, type, right.from, on);
    for (size_t side = LEFT; side < JOIN_SIDES && !sql->failure.code; side++) {
        pairs.sides[side].from = pairs.all.from;
        pairs.sides[side].columns = pairs.all.columns + (side == LEFT ? 0 : sides[LEFT].column_count);
        pairs.sides[side].order =
            pairs.all.order_count ? pairs.all.order + (side == LEFT ? 0 : sides[LEFT].order_count) : NULL;
        pairs.sides[side].origin = pairs.all.origin;
    }
    return pairs;
}

/* The engine is asked at once. A live view has no job to fail, so it fails its reader. */
static bool refuse_pairs(const JoinInSql *join, Pairs *pairs, const char *condition, SqlFault fault,
                         const char *option, Error *error) {
    Sql *sql = join->sql;
    SqlRelation *rows = &pairs->sides[RIGHT];
    if (!sql->trino) {
        fault.detail = sql_format(sql, "%s || left(CAST(is_matched AS text), 0)",
                                  sql_string(sql, text_of(fault.detail)));
        *rows = sql_where(sql, *rows, "%s", sql_pinned(sql, sql_unless(sql, condition, fault, "true")));
        return true;
    }
    Table found;
    SqlValue key = pairs->sides[LEFT].columns[join->join->key_count ? join->join->keys->columns[LEFT] : 0];
    if (!sql_ask(sql, &found, error, "SELECT %s, %s AS first_origin FROM %s WHERE %s LIMIT 1", key.sql,
                 sql_origin(rows), rows->from, condition))
        return false;
    if (!found.row_count)
        return true;
    char scratch[VALUE_TEXT_SIZE];
    const Column *column =
        &join->join->tables[LEFT]->columns[join->join->key_count ? join->join->keys->columns[LEFT] : 0];
    error_set(error, fault.code, "%s, as where the left's \"%s\" is \"%.*s\"", fault.detail, column->name,
              TEXT_ARG(column_spelling(found.columns, 0, scratch)));
    error_hint(error, "%s", fault.hint);
    error_locate(error, task_locate(sql->task, answer_number(&found, 0, "first_origin"), NULL));
    step_point(join->run->step, option, error);
    return false;
}

static bool check_expectation(const JoinInSql *join, Pairs *pairs, Error *error) {
    Sql *sql = join->sql;
    const Step *step = join->run->step;
    for (int side = RIGHT; counts_matches(join) && side >= LEFT; side--) {
        if (!join_expects_one(join->join, side) || !join->may_repeat[side])
            continue;
        const char *name = sql_format(sql, "%s_matches", step->inputs[side].option);
        pairs->sides[RIGHT] = sql_extend(sql, pairs->sides[RIGHT], "count(*) OVER (PARTITION BY %s) AS %s",
                                         side == RIGHT ? "left_row" : "right_place", name);
        SqlFault fault = {
            ERROR_REPEATED_KEYS,
            sql_format(sql, "the join is not %s: a row of \"%s\" matches several of \"%s\"",
                       option_text(step->spec, "expect", ""), step->inputs[!side].step->name,
                       step->inputs[side].step->name),
            "Add a key or tighten the condition. BETWEEN includes both ends, so ranges that touch overlap."};
        if (!refuse_pairs(join, pairs, sql_format(sql, "is_matched AND %s > 1", name), fault, "expect",
                          error))
            return false;
    }
    return true;
}

static bool check_lookup(const JoinInSql *join, Pairs *pairs, Error *error) {
    const StepInput *inputs = join->run->step->inputs;
    if (!is_lookup(join) || join->join->pick != PICK_IF_EQUAL)
        return true;
    SqlFault fault = {ERROR_SEVERAL_MATCHES,
                      sql_format(join->sql, "a row of \"%s\" matches rows of \"%s\" that differ",
                                 inputs[LEFT].step->name, inputs[RIGHT].step->name),
                      "Add a key, a condition or an \"order_by\" that leaves one match, or set \"pick\" to "
                      "\"first\" or \"lowest\"."};
    return refuse_pairs(join, pairs, "differs", fault, "pick", error);
}

/* ---- Ports ---- */

static SqlRelation unmatched_rows(const JoinInSql *join, size_t side, const char *on) {
    SqlRelation rows = join->sides[side];
    rows.from =
        sql_define(join->sql,
                   side == LEFT ? "SELECT l.* FROM %s AS l LEFT JOIN %s AS r ON %s WHERE r.is_there IS NULL"
                                : "SELECT r.* FROM %s AS l RIGHT JOIN %s AS r ON %s WHERE l.is_there IS NULL",
                   join->sides[LEFT].from, join->sides[RIGHT].from, on);
    rows.rows = ROW_COUNT_UNKNOWN;
    rows.is_cheap = false;
    return rows;
}

/* Under `order_by`, a right row is unmatched unless it is the best for some left row. */
static SqlRelation right_rows_outside(const JoinInSql *join, const char *best) {
    SqlRelation rows = unmatched_rows(join, RIGHT, "");
    rows.from = sql_define(join->sql,
                           "SELECT r.* FROM %s AS r LEFT JOIN (SELECT DISTINCT right_place FROM %s) AS used"
                           " ON used.right_place = r.right_place WHERE used.right_place IS NULL",
                           join->sides[RIGHT].from, best);
    return rows;
}

static SqlRelation draft_result(const JoinInSql *join, const Pairs *pairs) {
    Sql *sql = join->sql;
    const SqlRelation *left = &pairs->sides[LEFT], *right = &pairs->sides[RIGHT];
    SqlRelation draft = sql_draft_port(sql, join->run, PORT_RESULT, pairs->sides);
    for (size_t i = 0; join->join->type == JOIN_FULL && i < left->column_count && !sql->failure.code; i++) {
        size_t twin = join->join->twins[i];
        if (twin == NO_COLUMN)
            continue;
        SqlValue parts[] = {
            sql_widen(sql, left->columns[i], &join->join->tables[LEFT]->columns[i], draft.columns[i].type),
            sql_widen(sql, right->columns[twin], &join->join->tables[RIGHT]->columns[twin],
                      draft.columns[i].type)};
        draft.columns[i] = sql_choose(sql, (const char *[]){"has_left"}, parts, JOIN_SIDES);
    }
    if (join_keeps_unmatched(join->join, RIGHT) && left->order_count)
        sql_add_key(sql, &draft, (SqlKey){"(NOT has_left)", .is_asked = sql_is_sorted(left)});
    /* The right's order tells apart the matches of one left row, but it cannot order left rows that tie. */
    for (size_t i = 0; i < left->order_count; i++)
        sql_add_key(sql, &draft, left->order[i]);
    for (size_t i = 0; left->is_order_total && i < right->order_count; i++)
        sql_add_key(sql, &draft,
                    (SqlKey){right->order[i].sql, right->order[i].is_descending, right->order[i].nulls_first,
                             right->order[i].is_text});
    draft.is_order_total = left->is_order_total && (right->is_order_total || join->join->type == JOIN_LOOKUP);
    draft.origin = pairs->all.origin;
    draft.rows = join->join->type == JOIN_LOOKUP ? join->sides[LEFT].rows : ROW_COUNT_UNKNOWN;
    return draft;
}

static bool give_result(const JoinInSql *join, const Pairs *pairs, SqlRelation right_unmatched,
                        Error *error) {
    Sql *sql = join->sql;
    SqlRelation draft = draft_result(join, pairs);
    Buffer list = buffer_make(sql->arena), rest = buffer_make(sql->arena);
    SqlRelation result = sql_add_select_list(sql, &draft, &list);
    if (join_keeps_unmatched(join->join, RIGHT)) {
        Pairs alone = pair_rows(join, sql_extend(sql, right_unmatched, "false AS differs"), "RIGHT", "false");
        buffer_format(&rest, " UNION ALL SELECT %s FROM %s", sql_finish(sql, &list), alone.all.from);
    }
    result.from = sql_define(sql, "SELECT %s FROM %s%s", sql_finish(sql, &list), pairs->sides[RIGHT].from,
                             sql_finish(sql, &rest));
    return sql_give(sql, join->run, PORT_RESULT, result, error);
}

static bool give_ports(JoinInSql *join, Error *error) {
    Sql *sql = join->sql;
    bool is_by_row = chooses_by_row(join);
    const char *on = match_condition(join), *type = join_keeps_unmatched(join->join, LEFT) ? "LEFT" : "INNER";
    const char *partition = is_by_row ? "PARTITION BY left_row"
                            : join->join->key_count
                                ? sql_format(sql, "PARTITION BY %s", list_keys(join, "match@", ", "))
                                : "";
    if (!sql_blame(sql, join->run->step, error, "condition"))
        return false;
    SqlRelation right = is_by_row ? join->sides[RIGHT] : keep_best(join, join->sides[RIGHT], partition);
    Pairs pairs = pair_rows(join, is_by_row ? right : look_up(join, right, partition), type, on);
    if (is_by_row)
        pairs.sides[RIGHT] = keep_best(join, pairs.sides[RIGHT], partition);
    const char *best =
        is_by_row ? pairs.sides[RIGHT].from
                  : pair_rows(join, sql_extend(sql, right, "false AS differs"), "INNER", on).all.from;
    if (!sql_check(sql, error) || !check_expectation(join, &pairs, error))
        return false;
    if (is_by_row)
        pairs.sides[RIGHT] = look_up(join, pairs.sides[RIGHT], partition);
    if (join->run->ports[PORT_RESULT].is_wanted &&
        (!sql_check(sql, error) || !check_lookup(join, &pairs, error)))
        return false;
    SqlRelation unmatched[] = {unmatched_rows(join, LEFT, on), join->join->order.columns.count
                                                                   ? right_rows_outside(join, best)
                                                                   : unmatched_rows(join, RIGHT, on)};
    for (size_t side = LEFT; side < JOIN_SIDES; side++)
        if (!sql_give(sql, join->run, PORT_LEFT_UNMATCHED + side,
                      sql_select(sql, &unmatched[side], "FROM %s", unmatched[side].from), error))
            return false;
    return give_result(join, &pairs, unmatched[RIGHT], error);
}

static bool compile_join(Sql *sql, StepRun *run, Error *error) {
    Join bound = *(const Join *)run->bound->details;
    bound.run = run;
    JoinInSql join = {sql, run, &bound, .may_repeat = {true, true}};
    if (!sql->trino && join_keys_are_from_names(&bound))
        sql_refuse(sql, "Give \"keys\".", "a join whose keys are guessed from their names");
    if (!sql_blame(sql, run->step, error, "keys") || !open_sides(&join, error))
        return false;
    if (sql->trino && bound.key_count && !sql_check_keys(&join, error))
        return false;
    join.sides[LEFT] =
        sql_extend(sql, join.sides[LEFT], "true AS is_there, %s AS left_row",
                   chooses_by_row(&join) ? sql_either(sql, "uuid()", "row_number() OVER ()") : "0");
    join.sides[RIGHT] = sql_extend(sql, join.sides[RIGHT], "true AS is_there, %s AS right_place",
                                   needs_right_places(&join) ? sql_place(sql, &join.sides[RIGHT]) : "0");
    return give_ports(&join, error);
}

const StepCompiler JOIN_COMPILER = {"join", .compile = compile_join};
