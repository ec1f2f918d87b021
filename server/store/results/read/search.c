#include "store/results/read/search.h"
#include "base/limits.h"
#include "store/results/layout/sql.h"
#include "store/results/read/listing.h"

#include <utf8proc.h>

enum { NEIGHBOURS = 200, FULLY_COMPARED_NODES = 5000, MAX_ZEROS = 12 };

void regex_add_caseless(Buffer *out, Text text) {
    const utf8proc_int32_t capital_sigma = 0x3A3, final_sigma = 0x3C2;
    for (size_t at = 0; at < text.length;) {
        utf8proc_int32_t given = text_next_character(text, &at);
        utf8proc_int32_t upper = utf8proc_toupper(given);
        utf8proc_int32_t forms[] = {given, upper, utf8proc_tolower(upper), utf8proc_tolower(given),
                                    upper == capital_sigma ? final_sigma : utf8proc_totitle(given)};
        buffer_add_byte(out, '[');
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            buffer_format(out, "\\U%08X", (unsigned)forms[i]);
        buffer_add_byte(out, ']');
    }
}

/* What may be meant by the id $1, which is not there. First come the ids that differ from it as spreadsheets
 * and people change one: in letter case, spaces, the form of accents, a trailing ".0" or up to $2 leading
 * zeros. Then come its $3 neighbours on each side in the index, so that a miss in a large hierarchy reads
 * only a few pages. */
static const char CANDIDATES[] =
    "WITH w(id) AS (SELECT regexp_replace(btrim($1), '\\.0$', ''))"
    " SELECT @node_id, true FROM @table WHERE @node_id = ANY (ARRAY("
    "   SELECT unnest(ARRAY[id, lower(id), upper(id), initcap(id), normalize(id), id || '.0']) FROM w"
    "   UNION ALL SELECT repeat('0', zeros) || ltrim(id, '0') FROM w, generate_series(0, $2::integer) zeros))"
    " UNION ALL (SELECT @node_id, false FROM @table WHERE @node_id ~>~ $1 ORDER BY @node_id USING ~<~ LIMIT "
    "$3::bigint)"
    " UNION ALL (SELECT @node_id, false FROM @table WHERE @node_id ~<~ $1 ORDER BY @node_id USING ~>~ LIMIT "
    "$3::bigint)";

static bool refuse_node(Db *db, Arena *arena, const StoredTree *tree, const char *id, Error *error) {
    int neighbours = tree->nodes.rows <= FULLY_COMPARED_NODES ? FULLY_COMPARED_NODES : NEIGHBOURS;
    const char *sql = tree_sql(arena, tree, CANDIDATES, error);
    DbResult *result = sql ? db_query(db, sql,
                                      DB_WITH(db_text(text_clip(text_of(id), MAX_ID_BYTES)),
                                              db_integer(MAX_ZEROS), db_integer(neighbours)),
                                      error)
                           : NULL;
    if (!result)
        return false;
    Nearest nearest = {.wanted = id};
    for (size_t row = 0; row < db_row_count(result); row++) {
        if (db_get_boolean(result, row, 1)) {
            nearest.best = db_get_string(result, row, 0);
            break;
        }
        nearest_offer(&nearest, db_get_string(result, row, 0));
    }
    error_set(error, ERROR_UNKNOWN_NODE, "step \"%s\" reached no node \"%.*s\"", tree->step,
              TEXT_ARG(text_of(id)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Try /nodes?search=. A node that no root reaches is listed in /problems.");
    db_free(result);
    return false;
}

bool stored_find_node(Db *db, Arena *arena, const StoredTree *tree, const char *id, uint32_t *position,
                      Error *error) {
    const char *sql = tree_sql(arena, tree, "SELECT ordinal FROM @table WHERE @node_id = $1", error);
    DbResult *result = sql ? db_query_prepared(db, sql, DB_WITH(db_text(text_of(id))), error) : NULL;
    if (!result)
        return false;
    bool is_found = db_row_count(result);
    *position = is_found ? stored_integer(result, 0, 0) : 0;
    db_free(result);
    return is_found || refuse_node(db, arena, tree, id, error);
}
