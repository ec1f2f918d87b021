/* Most calls are a pattern for each dialect. PostgreSQL's is nearly always its own function. The rest, and
 * Trino's arithmetic, have a function here. */
#include "sql/expressions/calls.h"

#include "expr/functions/function.h"
#include "sql/expressions/decimals.h"
#include "sql/expressions/floats.h"
#include "sql/expressions/patterns.h"
#include "sql/expressions/values.h"

#include <ctype.h>
#include <sys/param.h>

#define COUNT(operand) "CAST(" operand " AS integer)"

/* Trino refuses a backslash before any other character than these three. */
#define LIKE_IN_TRINO(text, pattern) \
    "(" text " LIKE regexp_replace(" pattern ", '\\\\([^%_\\\\])|(\\\\[%_\\\\])', '$1$2') ESCAPE '\\')"

/* In PostgreSQL's, the operand after the last is a collation that knows the letter case of every script. */
#define CASED(call) "(" call " COLLATE \"default\")"

/* By the function's name and number of operands. */
static const struct {
    const char *name;
    size_t count;
    const char *in[2]; /* by Dialect; NULL if a function below has it */
} PATTERNS[] = {
    {"+", 1, {"@1", "@1"}},
    {"-", 1, {"(- @1)", "(- @1)"}},
    {"abs", 1, {"abs(@1)", "abs(@1)"}},
    {"round", 1, {NULL, "round(@1)"}},
    {"round", 2, {NULL, "round(CAST(@1 AS numeric), " COUNT("@2") ")"}},
    {"trunc", 1, {"truncate(@1)", "trunc(@1)"}},
    {"trunc", 2, {NULL, "trunc(@1, " COUNT("@2") ")"}},
    {"floor", 1, {"floor(@1)", "floor(@1)"}},
    {"ceil", 1, {"ceil(@1)", "ceil(@1)"}},
    {"ceiling", 1, {"ceil(@1)", "ceil(@1)"}},
    {"power", 2, {NULL, "power(@1, @2)"}},
    {"LIKE", 2, {LIKE_IN_TRINO("@1", "@2"), "(@1 LIKE @2)"}},
    {"ILIKE", 2, {LIKE_IN_TRINO("lower(@1)", "lower(@2)"), "((@1 COLLATE @3) ILIKE (@2 COLLATE @3))"}},
    {"ESCAPE", 2, {NULL, "like_escape(@1, @2)"}},
    {"~", 2, {NULL, "((@1 COLLATE @3) ~ (@2 COLLATE @3))"}},
    {"~*", 2, {NULL, "((@1 COLLATE @3) ~* (@2 COLLATE @3))"}},
    {"regexp_replace", 3, {NULL, CASED("regexp_replace(@1 COLLATE @4, @2 COLLATE @4, @3 COLLATE @4)")}},
    {"regexp_replace",
     4,
     {NULL, CASED("regexp_replace(@1 COLLATE @5, @2 COLLATE @5, @3 COLLATE @5, @4 COLLATE @5)")}},
    {"lower", 1, {"lower(@1)", CASED("lower(@1 COLLATE @2)")}},
    {"upper", 1, {"upper(@1)", CASED("upper(@1 COLLATE @2)")}},
    {"trim", 2, {"trim(BOTH @2 FROM @1)", "btrim(@1, @2)"}},
    {"btrim", 2, {"trim(BOTH @2 FROM @1)", "btrim(@1, @2)"}},
    {"ltrim", 2, {"ltrim(@1, @2)", "ltrim(@1, @2)"}},
    {"rtrim", 2, {"rtrim(@1, @2)", "rtrim(@1, @2)"}},
    {"length", 1, {"length(@1)", "CAST(length(@1) AS bigint)"}},
    {"char_length", 1, {"length(@1)", "CAST(length(@1) AS bigint)"}},
    {"left", 2, {"substr(@1, 1, IF(@2 < 0, length(@1) + @2, @2))", "left(@1, " COUNT("@2") ")"}},
    {"right",
     2,
     {"substr(@1, IF(@2 < 0, -@2, greatest(length(@1) - @2, 0)) + 1)", "right(@1, " COUNT("@2") ")"}},
    {"substr", 2, {"substr(@1, greatest(@2, 1))", "substr(@1, " COUNT("@2") ")"}},
    {"substr",
     3,
     {"substr(@1, greatest(@2, 1), @3 + least(@2, 1) - 1)", "substr(@1, " COUNT("@2") ", " COUNT("@3") ")"}},
    {"strpos", 2, {"strpos(@1, @2)", "CAST(strpos(@1, @2) AS bigint)"}},
    {"replace", 3, {"replace(@1, @2, IF(@2 = '', substr(@3, 1, 0), @3))", "replace(@1, @2, @3)"}},
    {"split_part",
     3,
     {"IF(@1 IS NOT NULL AND @2 IS NOT NULL AND @3 IS NOT NULL,"
      " coalesce(element_at(IF(@2 = '', ARRAY[@1], split(@1, @2)), @3), ''))",
      "split_part(@1, @2, " COUNT("@3") ")"}},
    {"starts_with", 2, {"starts_with(@1, @2)", "starts_with(@1, @2)"}},
    {"lpad",
     3,
     {"IF(@3 = '', substr(@1, 1, @2), lpad(@1, greatest(@2, 0), @3))", "lpad(@1, " COUNT("@2") ", @3)"}},
    {"rpad",
     3,
     {"IF(@3 = '', substr(@1, 1, @2), rpad(@1, greatest(@2, 0), @3))", "rpad(@1, " COUNT("@2") ", @3)"}},
    {"current_date", 0, {"current_date", "CAST(now() AT TIME ZONE 'UTC' AS date)"}},
};

typedef struct {
    Sql *sql;
    const Node *node;
    SqlValue *operands;
    size_t count;
    SqlValue result; /* starts with its type */
    bool is_rounded;
} Call;

static bool is_named(const Node *node, const char *name) {
    return strcmp(node->function->name, name) == 0;
}

static bool is_regex(const Node *node) {
    return node->function->prepare == prepare_regex;
}

/* A call whose last text is left out has a space for it. */
static bool apply_pattern(Call *call) {
    enum { MOST_OPERANDS = 6 };
    Sql *sql = call->sql;
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        const char *pattern = PATTERNS[i].in[sql->dialect];
        size_t count = PATTERNS[i].count;
        if (!pattern || !is_named(call->node, PATTERNS[i].name) || count < call->count ||
            (count > call->count && call->node->function->parameters[call->count] != TYPE_TEXT) ||
            count > call->node->function->most)
            continue;
        const char *operands[MOST_OPERANDS] = {0};
        for (size_t k = 0; k < count; k++)
            operands[k] = k < call->count ? call->operands[k].sql : "' '";
        if (strstr(pattern, "COLLATE @"))
            operands[count] =
                sql->case_collation
                    ? sql->case_collation
                    : sql_refuse(sql, "Add a collation such as C.utf8 to the database.",
                                 "%s, in a database with no collation for UTF-8,", PATTERNS[i].name);
        if (sql->dialect == DIALECT_TRINO && is_named(call->node, "substr") && count == 3)
            pattern = sql_unless(
                sql, "@3 < 0 AND @1 IS NOT NULL AND @2 IS NOT NULL",
                (SqlFault){ERROR_INVALID_VALUE, "'a substring cannot have a negative length'"}, pattern);
        call->result.sql = sql_apply(sql, pattern, operands);
        return true;
    }
    return false;
}

/* ---- Numbers ---- */

static int64_t constant_at(const Call *call, size_t index) {
    return index < call->count ? call->node->operands[index]->value.integer : 0;
}

static void combine_days(Call *call, const char *sign) {
    Sql *sql = call->sql;
    bool is_date_first = call->operands[0].type == TYPE_DATE;
    const char *date = call->operands[!is_date_first].sql, *other = call->operands[is_date_first].sql;
    if (call->result.type == TYPE_INTEGER)
        call->result.sql = SQL_APPLY(
            sql, sql_either(sql, "date_diff('day', @2, @1)", "CAST(@1 - @2 AS bigint)"), date, other);
    else
        call->result.sql = sql_within_years(
            sql, SQL_APPLY(sql, sql_either(sql, "date_add('day', 0 @3 @2, @1)", "(@1 @3 " COUNT("@2") ")"),
                           date, other, sign));
}

static void combine(Call *call, const char *sign) {
    Sql *sql = call->sql;
    SqlValue left = call->operands[0], right = call->operands[1];
    if (left.type == TYPE_DATE || right.type == TYPE_DATE) {
        combine_days(call, sign);
        return;
    }
    left = sql_cast(sql, left, call->result.type);
    right = sql_cast(sql, right, call->result.type);
    if (sql->dialect == DIALECT_POSTGRES || left.type == TYPE_INTEGER)
        call->result.sql = SQL_APPLY(sql, "(@1 @3 @2)", left.sql, right.sql, sign);
    else if (left.type == TYPE_FLOAT)
        call->result.sql = float_combine(sql, left.sql, *sign, right.sql);
    else
        call->result = *sign == '*'   ? decimal_times(sql, left, right)
                       : *sign == '/' ? decimal_over(sql, left, right, call->is_rounded)
                                      : decimal_combine(sql, left, sign, right);
}

/* The power has at least 16 places. */
static SqlValue raise_decimal(Call *call) {
    enum { PLACES = 16, MOST_FACTORS = 8 };
    Sql *sql = call->sql;
    const Node *exponent = call->node->operands[1];
    SqlValue base = call->operands[0], power = base;
    int64_t factors = 0;
    if (exponent->kind != NODE_CONSTANT || decimal_normalize(exponent->value.decimal).scale ||
        base.scale > PLACES || !decimal_to_integer(exponent->value.decimal, &factors) || factors < 1 ||
        factors > MOST_FACTORS)
        sql_refuse(sql, "Cast it with ::float.", "a decimal to any other power than a constant from 1 to %d",
                   MOST_FACTORS);
    for (int64_t i = 1; i < MIN(factors, MOST_FACTORS); i++)
        power = decimal_times(sql, power, base);
    return decimal_rounded(sql, power, "round", PLACES);
}

/* Calls with a decimal result that Trino has in another form. False for any other call. */
static bool call_on_decimal(Call *call) {
    Sql *sql = call->sql;
    const Node *node = call->node;
    SqlValue value = call->operands[0];
    bool rounds = is_named(node, "round");
    if (rounds && value.type == TYPE_FLOAT) {
        call->result = float_round_to_places(sql, value.sql, constant_at(call, 1));
    } else if (rounds || is_named(node, "trunc")) {
        call->result = decimal_rounded(sql, sql_cast(sql, value, TYPE_DECIMAL), rounds ? "round" : "truncate",
                                       constant_at(call, 1));
    } else if (is_named(node, "power")) {
        call->result = raise_decimal(call);
    } else if (call->count == 1 && apply_pattern(call)) {
        bool keeps_places = node->function->scalar != call_floor && node->function->scalar != call_ceil;
        value.sql = call->result.sql;
        call->result =
            keeps_places ? value : decimal_cast(sql, value.sql, decimal_whole_digits(value) + 1, 0);
    } else {
        return false;
    }
    return true;
}

/* The operand may be text or a float that is not cast yet: see sql_node. */
static void fit_decimal(Call *call) {
    Sql *sql = call->sql;
    int precision = (int)constant_at(call, 1), scale = (int)constant_at(call, 2);
    SqlValue value = call->operands[0];
    if (sql->dialect == DIALECT_POSTGRES) {
        call->result.sql = sql_format(sql, "CAST(%s AS numeric(%d, %d))",
                                      sql_cast(sql, value, TYPE_DECIMAL).sql, precision, scale);
        return;
    }
    if (precision > DECIMAL_MAX_DIGITS || scale < 0 || scale > precision)
        sql_refuse(sql, NULL, "numeric(%d, %d)", precision, scale);
    const char *number = value.type == TYPE_FLOAT  ? float_round_to_places(sql, value.sql, scale).sql
                         : value.type == TYPE_TEXT ? sql_number_text(sql, value.sql)
                                                   : value.sql;
    call->result = decimal_shape(precision - scale, scale);
    const char *cast = sql_format(sql, "try_cast(@1 AS %s)", sql_type(sql, call->result));
    SqlFault fault = {
        ERROR_OVERFLOW,
        sql_format(sql, "CAST(@1 AS varchar) || ' does not fit numeric(%d, %d)'", precision, scale)};
    call->result.sql = SQL_APPLY(
        sql, sql_unless(sql, sql_format(sql, "@1 IS NOT NULL AND %s IS NULL", cast), fault, cast), number);
}

static const char *list_operands(const Call *call, const char *pattern, const char *separator) {
    Buffer list = buffer_make(call->sql->arena);
    for (size_t i = 0; i < call->count; i++)
        sql_list(&list, separator, "%s", SQL_APPLY(call->sql, pattern, call->operands[i].sql));
    return sql_finish(call->sql, &list);
}

/* Trino's own are null if any operand is. */
static void pick_extreme(Call *call) {
    Sql *sql = call->sql;
    const char *name = call->node->function->name;
    if (sql->dialect == DIALECT_POSTGRES) {
        bool is_text = call->result.type == TYPE_TEXT;
        call->result.sql = sql_format(sql, is_text ? CASED("%s(%s)") : "%s(%s)", name,
                                      list_operands(call, is_text ? "@1 COLLATE \"C\"" : "@1", ", "));
        return;
    }
    sql_unify(sql, call->operands, call->count);
    SqlValue best = call->operands[0], held = {"@1", best.type}, next = {"@2", best.type};
    const char *comparison = sql_format(sql, *name == 'g' ? "%s > %s" : "%s < %s", next.sql, held.sql);
    if (best.type == TYPE_FLOAT)
        comparison = sql_format(sql, "IF(is_nan(@1) OR is_nan(@2), is_nan(@2) %c is_nan(@1), %s)",
                                *name == 'g' ? '>' : '<', comparison);
    const char *choice = sql_format(sql, "IF(@1 IS NULL OR %s, @4, @3)", comparison);
    for (const SqlValue *value = call->operands + 1; value < call->operands + call->count; value++) {
        if (best.places)
            best.places = SQL_APPLY(sql, choice, best.sql, value->sql, best.places, value->places);
        best.sql =
            SQL_APPLY(sql, sql_format(sql, "IF(@1 IS NULL OR %s, @2, @1)", comparison), best.sql, value->sql);
    }
    call->result = best;
}

/* ---- Text ---- */

static void concatenate(Call *call) {
    Sql *sql = call->sql;
    bool has_separator = is_named(call->node, "concat_ws");
    for (size_t i = 0; i < call->count; i++) {
        SqlValue *value = &call->operands[i];
        value->sql = value->type == TYPE_BOOLEAN && (i || !has_separator)
                         ? SQL_APPLY(sql, "CASE @1 WHEN true THEN 't' WHEN false THEN 'f' END", value->sql)
                         : sql_cast(sql, *value, TYPE_TEXT).sql;
    }
    call->result.sql = is_named(call->node, "||")
                           ? sql_format(sql, "(%s)", list_operands(call, "@1", " || "))
                           : sql_format(sql, "concat_ws(%s%s)", has_separator ? "" : "'', ",
                                        list_operands(call, "@1", ", "));
}

static Text text_at(const Node *node, size_t index) {
    return index < node->operand_count ? node->operands[index]->value.text : TEXT("");
}

static bool read_flags(const Node *node, PatternFacts *facts, bool *is_global) {
    Text flags = text_at(node, 3);
    facts->ignores_case = is_named(node, "~*");
    for (size_t i = 0; i < flags.length; i++) {
        if (!strchr("gics", flags.bytes[i]))
            return false;
        *is_global |= flags.bytes[i] == 'g';
        facts->ignores_case = flags.bytes[i] == 'i' || (facts->ignores_case && flags.bytes[i] != 'c');
    }
    return true;
}

/* Trino replaces every match. To replace just the first, the pattern is made to start at the text's start. */
static void match_in_trino(Call *call) {
    Sql *sql = call->sql;
    PatternFacts facts = {0};
    bool is_global = false;
    Buffer pattern = buffer_make(sql->arena), model = buffer_make(sql->arena);
    if (!read_flags(call->node, &facts, &is_global) ||
        !pattern_translate(text_at(call->node, 1), &facts, &pattern))
        return;
    const char *translated = sql_finish(sql, &pattern);
    if (call->result.type == TYPE_BOOLEAN) {
        call->result.sql = SQL_APPLY(sql, "regexp_like(@1, @2)", call->operands[0].sql,
                                     sql_string(sql, text_of(translated)));
        return;
    }
    buffer_add_string(&model, is_global ? "" : "$1");
    replacement_translate(text_at(call->node, 2), &facts, is_global ? 1 : 2, &model);
    translated = sql_format(sql, is_global ? "(%s)" : "\\A((?s:.)*?)(%s)", translated);
    call->result.sql =
        SQL_APPLY(sql, "regexp_replace(@1, @2, @3)", call->operands[0].sql,
                  sql_string(sql, text_of(translated)), sql_string(sql, text_of(sql_finish(sql, &model))));
}

/* ---- Time ---- */

#define SECONDS "CAST(substr(CAST(@1 AS varchar), 18) AS decimal(8, 6))"

static const struct {
    const char *name;
    const char *field; /* in Trino */
    int scale;
} UNITS[] = {
    {"year", "year(@1)"},
    {"quarter", "quarter(@1)"},
    {"month", "month(@1)"},
    {"week", "week(@1)"},
    {"day", "day(@1)"},
    {"hour", "hour(@1)"},
    {"minute", "minute(@1)"},
    {"second", SECONDS, 6},
    {"millisecond", SECONDS " * 1000", 3},
    {"microsecond", SECONDS " * 1000000"},
    {"dow", "day_of_week(@1) % 7"},
    {"isodow", "day_of_week(@1)"},
    {"doy", "day_of_year(@1)"},
    {"isoyear", "year_of_week(@1)"},
    {"epoch",
     "date_diff('second', TIMESTAMP '1970-01-01 00:00:00.000000', date_trunc('minute', @1)) + " SECONDS, 6},
};

/* The binder has refused a unit that is none of those, in any letter case, singular or plural. */
static void use_unit(Call *call) {
    Sql *sql = call->sql;
    Text name = text_at(call->node, 0);
    size_t unit = 0;
    name.length -= name.length && tolower((unsigned char)name.bytes[name.length - 1]) == 's';
    while (unit + 1 < COUNT_OF(UNITS) && !text_equal_folded(name, text_of(UNITS[unit].name)))
        unit++;
    SqlValue moment = call->operands[1];
    if (call->result.type == TYPE_TIMESTAMP) {
        bool is_finest = strcmp(UNITS[unit].name, "microsecond") == 0;
        call->result.sql =
            is_finest ? moment.sql : sql_format(sql, "date_trunc('%s', %s)", UNITS[unit].name, moment.sql);
    } else if (sql->dialect == DIALECT_POSTGRES) {
        call->result.sql = sql_format(sql, "extract(%s FROM %s)", UNITS[unit].name, moment.sql);
    } else {
        int whole_digits = unit + 1 == COUNT_OF(UNITS) ? 12 : 8;
        call->result =
            decimal_cast(sql, SQL_APPLY(sql, UNITS[unit].field, sql_cast(sql, moment, TYPE_TIMESTAMP).sql),
                         whole_digits, moment.type == TYPE_DATE ? 0 : UNITS[unit].scale);
    }
}

static void add_interval(Call *call) {
    Sql *sql = call->sql;
    if (sql->dialect == DIALECT_TRINO && constant_at(call, 2) % 1000)
        sql_refuse(sql, NULL, "an interval of microseconds");
    const char *pattern =
        sql_either(sql, "date_add('millisecond', @3 / 1000, date_add('month', @2, @1))",
                   "(@1 + make_interval(months => " COUNT("@2") ") + @3 * interval '1 microsecond')");
    call->result.sql = sql_within_years(
        sql, SQL_APPLY(sql, pattern, call->operands[0].sql, call->operands[1].sql, call->operands[2].sql));
}

/* ---- Any call ---- */

static bool reads_column(const Node *node) {
    bool reads =
        node->kind == NODE_SPELLING || node->kind == NODE_WINDOW ||
        (node->kind == NODE_COLUMN && !(node->qualifier && strcasecmp(node->qualifier, "param") == 0));
    for (size_t i = 0; !reads && i < node->operand_count; i++)
        reads = reads_column(node->operands[i]);
    return reads;
}

/* The operands from this one on shape the SQL, and so must be known when it is written. */
static size_t first_fixed_operand(const Node *node, Dialect dialect) {
    bool is_fixed = is_regex(node) || is_named(node, "round") || is_named(node, "trunc");
    return dialect == DIALECT_POSTGRES ? SIZE_MAX : is_named(node, "ESCAPE") ? 0 : is_fixed ? 1 : SIZE_MAX;
}

const char *call_obstacle(const Node *node, Dialect dialect, Arena *scratch) {
    if (node->function->prepare == prepare_unit && reads_column(node->operands[0]))
        return "a unit of time that is no constant";
    /* Of alternatives PostgreSQL replaces the longest, and the daemon the first. */
    if (dialect == DIALECT_POSTGRES && is_named(node, "regexp_replace") &&
        (reads_column(node->operands[1]) ||
         (node->operands[1]->kind == NODE_CONSTANT && node->operands[1]->value.type == TYPE_TEXT &&
          text_find(text_at(node, 1), TEXT("|")) != SIZE_MAX)))
        return "a regexp_replace whose pattern has a | or is no constant";
    bool are_literals = true;
    for (size_t i = first_fixed_operand(node, dialect); i < node->operand_count; i++) {
        if (reads_column(node->operands[i]))
            return "a pattern, a replacement or a number of places that is no constant";
        are_literals &=
            node->operands[i]->kind == NODE_CONSTANT && node->operands[i]->value.type == TYPE_TEXT;
    }
    if (dialect == DIALECT_POSTGRES || !is_regex(node) || !are_literals)
        return NULL;
    PatternFacts facts = {0};
    bool is_global = false;
    Buffer pattern = buffer_make(scratch);
    return read_flags(node, &facts, &is_global) && pattern_translate(text_at(node, 1), &facts, &pattern)
               ? NULL
               : "this kind of regular expression";
}

static const char *binary_operator(const Node *node) {
    const char *name = is_named(node, "mod") ? "%" : node->function->name;
    return node->operand_count == 2 && !name[1] && strchr("+-*/%", *name) ? name : NULL;
}

static void call_in_trino(Call *call) {
    if (call->result.type == TYPE_DECIMAL && call_on_decimal(call))
        return;
    if (is_regex(call->node))
        match_in_trino(call);
    else if (is_named(call->node, "power"))
        call->result.sql = float_combine(call->sql, call->operands[0].sql, '^', call->operands[1].sql);
    else if (is_named(call->node, "round"))
        call->result.sql = float_round(call->sql, call->operands[0].sql);
    else
        apply_pattern(call);
}

SqlValue sql_call(Sql *sql, const Node *node, SqlValue *operands, bool is_rounded) {
    const Function *function = node->function;
    Call call = {sql, node, operands, node->operand_count, {.type = node->type}, is_rounded};
    const char *obstacle = call_obstacle(node, sql->dialect, sql->arena);
    for (size_t i = 0; i < call.count; i++) {
        if (!function->sees_nulls && node_is_null(node->operands[i]))
            return sql_null(sql, node->type);
        bool is_fixed =
            i >= first_fixed_operand(node, sql->dialect) || (!i && function->prepare == prepare_unit);
        if (!obstacle && is_fixed && node->operands[i]->kind != NODE_CONSTANT)
            obstacle = "an operand that cannot be worked out beforehand";
    }
    if (obstacle)
        call.result.sql = sql_refuse(sql, NULL, "%s", obstacle);
    else if (binary_operator(node))
        combine(&call, binary_operator(node));
    else if (function->takes == TAKES_ALIKE)
        pick_extreme(&call);
    else if (function->takes == TAKES_PRINTED)
        concatenate(&call);
    else if (function->prepare == prepare_unit)
        use_unit(&call);
    else if (function->scalar == call_add_interval)
        add_interval(&call);
    else if (function->scalar == call_fit_decimal)
        fit_decimal(&call);
    else if (sql->dialect == DIALECT_TRINO)
        call_in_trino(&call);
    else
        apply_pattern(&call);
    if (!call.result.sql)
        call.result.sql = sql_refuse(sql, NULL, "the function %s", function->name);
    return call.result;
}
