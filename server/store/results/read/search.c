#include "store/results/read/search.h"
#include "base/json.h"
#include "base/limits.h"
#include "store/results/read/choice.h"
#include "store/results/read/listing.h"

#include <utf8proc.h>

enum { NEIGHBOURS = 200, FULLY_COMPARED_NODES = 5000, MAX_ZEROS = 12 };

/* Letters whose stroke Unicode does not take for an accent, and the kinds of apostrophe. */
#define LOOK_ALIKES "øØłŁđĐħĦı‘’‛ʻʼ′"
#define THEIR_PLAIN "oollddhhi''''''"

static void add_case_forms(Buffer *variants, Buffer *plain, utf8proc_int32_t letter) {
    const utf8proc_int32_t capital_sigma = 0x3A3, final_sigma = 0x3C2;
    utf8proc_int32_t upper = utf8proc_toupper(letter), lower = utf8proc_tolower(upper);
    utf8proc_int32_t forms[] = {letter, upper,
                                upper == capital_sigma ? final_sigma : utf8proc_totitle(letter)};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        utf8proc_uint8_t form[5] = {0}, common[5] = {0};
        utf8proc_encode_char(forms[i], form);
        utf8proc_encode_char(lower, common);
        if (forms[i] < 0x80 || forms[i] == lower || strstr(buffer_string(variants), (const char *)form))
            continue;
        buffer_add_string(variants, (const char *)form);
        buffer_add_string(plain, (const char *)common);
    }
}

void search_add_terms(Buffer *out, Arena *arena, Text typed) {
    enum { MOST_PIECES = 18 }; /* that Unicode decomposes one character into */
    Buffer variants = buffer_make(arena), plain = buffer_make(arena);
    buffer_add_string(&variants, LOOK_ALIKES);
    buffer_add_string(&plain, THEIR_PLAIN);
    for (size_t at = 0; at < typed.length && !variants.failed;) {
        utf8proc_int32_t pieces[MOST_PIECES];
        utf8proc_ssize_t count = utf8proc_decompose_char(text_next_character(typed, &at), pieces, MOST_PIECES,
                                                         UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, NULL);
        for (utf8proc_ssize_t i = 0; i < count && i < MOST_PIECES; i++)
            add_case_forms(&variants, &plain, pieces[i]);
    }
    buffer_add_string(out, "{\"typed\":");
    json_write_string(out, typed);
    buffer_add_string(out, ",\"variants\":");
    json_write_string(out, buffer_text(&variants));
    buffer_add_string(out, ",\"plain\":");
    json_write_string(out, buffer_text(&plain));
    buffer_add_byte(out, '}');
    out->failed |= variants.failed || plain.failed;
}

/* What may be meant by the id $1, which is not there. First come the ids that differ from it as spreadsheets
 * and people change one: in letter case, spaces, the form of accents, a trailing ".0" or up to $2 leading
 * zeros. Then come its $3 neighbours on each side in the index, so that a miss in a large hierarchy reads
 * only a few pages. */
static const char CANDIDATES[] =
    "WITH w(id) AS (SELECT regexp_replace(btrim($1), '\\.0$', ''))"
    " SELECT @node_id, true FROM @table WHERE @node_id = ANY (ARRAY("
    "   SELECT unnest(ARRAY[$1, id, lower(id), upper(id), initcap(id), normalize(id), id || '.0']) FROM w"
    "   UNION ALL SELECT repeat('0', zeros) || ltrim(id, '0') FROM w, generate_series(0, $2::integer) zeros))"
    " UNION ALL (SELECT @node_id, false FROM @table WHERE @node_id ~>~ $1 ORDER BY @node_id USING ~<~ LIMIT "
    "$3::bigint)"
    " UNION ALL (SELECT @node_id, false FROM @table WHERE @node_id ~<~ $1 ORDER BY @node_id USING ~>~ LIMIT "
    "$3::bigint)";

static bool refuse_node(Db *db, Arena *arena, const ChosenTree *chosen, const char *id, Error *error) {
    const StoredTree *tree = chosen->tree;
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
    bool is_elsewhere = false, has_variant = false;
    for (size_t row = 0; row < db_row_count(result); row++) {
        const char *candidate = db_get_string(result, row, 0);
        if (strcmp(candidate, id) == 0) {
            is_elsewhere = true;
        } else if (!has_variant && db_get_boolean(result, row, 1)) {
            nearest.best = candidate;
            has_variant = true;
        } else if (!has_variant) {
            nearest_offer(&nearest, candidate);
        }
    }
    error_set(error, ERROR_UNKNOWN_NODE, "step \"%s\" reached no node \"%.*s\"", tree->step,
              TEXT_ARG(text_of(id)));
    if (tree_is_dated(tree)) {
        char scratch[VALUE_TEXT_SIZE];
        Text instant = value_format((Value){tree->instant_type, .integer = chosen->instant}, scratch);
        error_set(error, ERROR_UNKNOWN_NODE, "%s as of %.*s", error->detail, TEXT_ARG(instant));
    }
    if (is_elsewhere)
        error_hint(error, "The job has that node, but not for the chosen %s.",
                   !tree_is_dated(tree)       ? "values of \"by\""
                   : chosen->part == ANY_PART ? "\"as_of\""
                                              : "\"as_of\" and values of \"by\"");
    else if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Try /nodes?search=. A node that no root reaches is listed in /problems.");
    db_free(result);
    return false;
}

bool stored_find_node(Db *db, Arena *arena, const ChosenTree *chosen, const char *id, uint32_t *position,
                      Error *error) {
    const char *sql = chosen_sql(arena, chosen,
                                 tree_is_dated(chosen->tree)
                                     ? "SELECT ordinal FROM @versions WHERE id = $1 AND @chosen LIMIT 2"
                                     : "SELECT ordinal FROM @table WHERE @node_id = $1 AND @chosen LIMIT 2",
                                 error);
    DbResult *result = sql ? chosen_query(db, chosen, sql, DB_WITH(db_text(text_of(id))), error) : NULL;
    if (!result)
        return false;
    size_t count = db_row_count(result);
    *position = count ? stored_integer(result, 0, 0) : 0;
    db_free(result);
    if (count < 2)
        return count || refuse_node(db, arena, chosen, id, error);
    error_set(error, ERROR_INVALID_PARAMETER, "several hierarchies of step \"%s\" have a node \"%.*s\"",
              chosen->tree->step, TEXT_ARG(text_of(id)));
    choice_hint_by(chosen->tree, error);
    return false;
}
