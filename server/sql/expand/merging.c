/* Ids that repeat with other parents may be rows of several periods or hierarchies. The daemon judges that
 * from a sample: the whole of a small table, and of a large one some such nodes with all above them. */
#include "sql/expand/stages.h"
#include "steps/expand/build.h"

enum { MOST_ROWS = 50000, SAMPLED_NODES = 1000 };

static const char *choose_sample(const Expanding *expanding) {
    Sql *sql = expanding->sql;
    if (expanding->counts.nodes + expanding->counts.repeats <= MOST_ROWS)
        return "true";
    const char *seeds = sql_format(sql,
                                   "SELECT 0, node, 0 FROM %s WHERE is_second_parent"
                                   " ORDER BY xxhash64(to_utf8(CAST(node AS varchar))) LIMIT %d",
                                   expanding->rows.from, SAMPLED_NODES);
    return sql_format(sql, "node IN (SELECT node FROM %s)",
                      jumps_walk(sql, &expanding->all, WALK_UP, seeds).from);
}

bool expanding_refuse_merging(const Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const Table *input = expanding->run->inputs->table;
    ExpandSettings settings = *expanding->settings;
    if (!expanding->counts.shared || input->column_count <= 2 ||
        (!settings.seeks_partitions && !settings.seeks_periods))
        return true;
    const SqlRelation *rows = &expanding->rows;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < rows->column_count; i++)
        buffer_format(&list, "%s, ",
                      i == settings.roles.id       ? "id_text"
                      : i == settings.roles.parent ? "parent_text"
                                                   : rows->columns[i].sql);
    Table sample;
    if (!sql_ask(
            sql, &sample, error,
            "SELECT %s%s FROM %s WHERE node IS NOT NULL AND state <> 'implied' AND %s ORDER BY %s LIMIT %d",
            sql_finish(sql, &list), sql_origin(rows), rows->from, choose_sample(expanding),
            sql_total_order(sql, rows), MOST_ROWS))
        return false;
    sample.origins = sample.columns[--sample.column_count];
    for (size_t i = 0; i < sample.column_count; i++) {
        sample.columns[i].name = input->columns[i].name;
        sample.columns[i].is_blank = input->columns[i].is_blank;
    }
    settings.valid = (Validity){.from = NO_COLUMN, .to = NO_COLUMN};
    return expansion_refuse_merging(sql->task, &sample, &settings, error);
}
