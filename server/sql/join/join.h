/* `join` as SQL: join.c makes the rows, and key_check.c holds the keys to the daemon's rules. */
#pragma once

#include "sql/core/step.h"
#include "steps/join/join.h"

typedef struct {
    Sql *sql;
    StepRun *run;
    const Join *join;
    /* Each has the further columns match1, match2 and so on, which are equal where the keys match. */
    SqlRelation sides[JOIN_SIDES];
    bool may_repeat[JOIN_SIDES]; /* false once the side's keys are known to be unique */
} JoinInSql;

/* On the engine: fills the summary, warns, and fails as the daemon does over the keys alone. */
MUST_USE bool sql_check_keys(JoinInSql *join, Error *error);

/* "match1, match2", or "l.match1 = r.match1 AND l.match2 = r.match2": `pattern` has @ for each number. */
static inline const char *list_keys(const JoinInSql *join, const char *pattern, const char *separator) {
    Buffer list = buffer_make(join->sql->arena);
    for (size_t key = 0; key < join->join->key_count; key++)
        sql_list(&list, separator, "%s", sql_fill(join->sql, pattern, sql_format(join->sql, "%zu", key + 1)));
    return sql_finish(join->sql, &list);
}
