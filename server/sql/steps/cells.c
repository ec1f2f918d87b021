/* The steps that make several rows of one: `split` and `unpivot`. Both unnest arrays. */
#include "sql/core/step.h"
#include "sql/expressions/values.h"
#include "steps/reshape/bound.h"

#include <ctype.h>

/* The new rows of one row stay together, in the order of `nth`. */
static bool give_unnested(Sql *sql, const StepRun *run, const SqlRelation *input, SqlRelation port,
                          const char *unnesting, Error *error) {
    SqlRelation draft = sql_order_by_columns(sql, input);
    draft.columns = port.columns;
    draft.column_count = port.column_count;
    draft.rows = ROW_COUNT_UNKNOWN;
    draft.is_order_total = input->is_order_total;
    sql_add_key(sql, &draft, (SqlKey){"nth"});
    return sql_give(sql, run, 0, sql_select(sql, &draft, "FROM %s %s", input->from, unnesting), error);
}

/* ---- split ---- */

/* As text_trim_any. */
#define SPACES                                                                                             \
    "' "                                                                                                   \
    "\t\n\v\f\r\u00A0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u200B\u202F\u205F" \
    "\u2060\u3000\uFEFF'"

static const char *quote_for_pattern(Sql *sql, Text text) {
    Buffer quoted = buffer_make(sql->arena);
    for (size_t i = 0; i < text.length; i++)
        buffer_format(&quoted, ispunct((unsigned char)text.bytes[i]) ? "\\%c" : "%c", text.bytes[i]);
    return sql_finish(sql, &quoted);
}

/* An array of the pieces, with their escapes undone. */
static const char *cut_pieces(Sql *sql, const char *text, Text separator) {
    if (text_find(separator, TEXT("\\")) != SIZE_MAX)
        return SQL_APPLY(sql, sql_either(sql, "split(@1, @2)", "string_to_array(@1, @2)"), text,
                         sql_string(sql, separator));
    const char *plain = quote_for_pattern(sql, separator),
               *escaped = sql_format(sql, "\\\\(?:%s|\\\\)", plain);
    const char *piece = sql_format(sql, "((?:%s|(?!%s|%s)%s)*)(?:%s|%s)", escaped, plain, escaped,
                                   sql_either(sql, "(?s:.)", "."), plain, sql_either(sql, "\\z", "$"));
    const char *pattern =
        sql_either(sql,
                   "IF(strpos(@1, '\\') = 0, split(@1, @4), transform(regexp_extract_all(@1, @2, 1), piece "
                   "-> regexp_replace(piece, @3, '$1')))",
                   "ARRAY(SELECT regexp_replace(found[1], @3, E'\\\\1', 'g')"
                   " FROM regexp_matches(@1, @2, 'g') AS found)");
    return SQL_APPLY(sql, pattern, text, sql_string(sql, text_of(piece)),
                     sql_string(sql, text_of(sql_format(sql, "\\\\(%s|\\\\)", plain))),
                     sql_string(sql, separator));
}

static bool compile_split(Sql *sql, StepRun *run, Error *error) {
    const Split *split = run->bound->details;
    const SqlRelation *input = sql_input(sql, run, 0, error);
    if (!input)
        return false;
    if (run->inputs->table->columns[split->column].ambiguity.level == AMBIGUITY_OF_VALUE)
        sql_refuse(sql, "Declare the column as text.", "splitting text that can be read in two ways");
    SqlRelation port = sql_draft_port(sql, run, 0, input);
    if (!sql_blame(sql, run->step, error, "column"))
        return false;
    port.columns[split->column] = (SqlValue){"piece", TYPE_TEXT};
    const char *pieces = cut_pieces(sql, sql_spelling(sql, input->columns[split->column]), split->separator);
    const char *pattern = sql_either(sql,
                                     "LEFT JOIN UNNEST(array_remove(transform(@1, cut -> trim(BOTH " SPACES
                                     " FROM cut)), '')) WITH ORDINALITY AS pieces(piece, nth) ON true",
                                     "LEFT JOIN LATERAL (SELECT piece, nth FROM unnest(@1) WITH ORDINALITY "
                                     "AS cuts(cut, nth), btrim(cut, " SPACES ") AS piece"
                                     " WHERE piece <> '') AS pieces ON true");
    return give_unnested(sql, run, input, port, SQL_APPLY(sql, pattern, pieces), error);
}

const StepCompiler SPLIT_COMPILER = {"split", .compile = compile_split};

/* ---- unpivot ---- */

static bool compile_unpivot(Sql *sql, StepRun *run, Error *error) {
    static const char *const PARTS[] = {"cell", "cell_spelling", "cell_places"};
    const Unpivot *unpivot = run->bound->details;
    const SqlRelation *input = sql_input(sql, run, 0, error);
    if (!input)
        return false;
    size_t count = unpivot->turned.count;
    SqlRelation port = sql_draft_port(sql, run, 0, input), cells = sql_draft(sql, count);
    const char **items = SQL_NEW(sql, const char *, count);
    if (!items)
        return sql_check(sql, error);
    SqlValue *name = &port.columns[unpivot->kept.count], *value = name + 1;
    for (size_t i = 0; i < count; i++) {
        const Column *column = &run->inputs->table->columns[unpivot->turned.items[i].column];
        cells.columns[i] =
            sql_widen(sql, input->columns[unpivot->turned.items[i].column], column, value->type);
        items[i] = sql_text(sql, column->name);
    }
    sql_unify(sql, cells.columns, count);
    Buffer arrays = buffer_make(sql->arena), names = buffer_make(sql->arena);
    buffer_add_string(&arrays, sql_array(sql, items, count));
    name->sql = "cell_name";
    *value = cells.columns[0];
    for (size_t part = 0; part < VALUE_PARTS; part++) {
        if (!*value_part(value, part))
            continue;
        for (size_t i = 0; i < count; i++)
            items[i] = *value_part(&cells.columns[i], part);
        buffer_format(&arrays, ", %s", sql_array(sql, items, count));
        buffer_format(&names, ", %s", *value_part(value, part) = PARTS[part]);
    }
    return give_unnested(sql, run, input, port,
                         sql_format(sql, "CROSS JOIN UNNEST(%s) WITH ORDINALITY AS cells(cell_name%s, nth)%s",
                                    sql_finish(sql, &arrays), sql_finish(sql, &names),
                                    unpivot->keeps_nulls ? "" : " WHERE cell IS NOT NULL"),
                         error);
}

const StepCompiler UNPIVOT_COMPILER = {"unpivot", .compile = compile_unpivot};
