#include "store/results/write/table_sql.h"
#include "store/results/layout/sql.h"

#include <math.h>
#include <stdio.h>

enum { PAGE_BYTES = 8192, SAMPLED_FROM_ROWS = 4096 };

static const char *const PART_SUFFIXES[] = {"", "b", "c", "d", [PIECES_PART] = "p"};

/* In the order in which they are sent. A pack's name is written to `name`. */
static OwnColumn field_at(const TablePlan *plan, size_t index, char name[VALUE_TEXT_SIZE]) {
    if (plan->has_ordinal && index-- == 0)
        return rows_count(&plan->rows) <= INT32_MAX ? (OwnColumn){"ordinal", SQL_INTEGER, "integer NOT NULL"}
                                                    : (OwnColumn){"ordinal", SQL_BIGINT, "bigint NOT NULL"};
    if (index < plan->own_count)
        return plan->own_columns[index];
    index -= plan->own_count;
    if (index < plan->unpacked_count) {
        size_t kept = plan->kept[index];
        return (OwnColumn){plan->stored->sources[kept], sql_type_of(plan->stored->shape.columns[kept].type)};
    }
    snprintf(name, VALUE_TEXT_SIZE, "pack%zu", index - plan->unpacked_count);
    return (OwnColumn){name, SQL_TEXT_ARRAY};
}

SqlType *table_field_types(const TablePlan *plan, Arena *arena, Error *error) {
    char name[VALUE_TEXT_SIZE];
    SqlType *types = NEW(arena, SqlType, table_plan_field_count(plan), error);
    for (size_t i = 0; types && i < table_plan_field_count(plan); i++)
        types[i] = field_at(plan, i, name).type;
    return types;
}

void table_add_name(Buffer *sql, const TablePlan *plan, size_t part) {
    buffer_format(sql, "%s%s", plan->relation, PART_SUFFIXES[part]);
}

void table_add_creation(Buffer *sql, const TablePlan *plan, size_t part) {
    const char *table = plan->relation, *suffix = PART_SUFFIXES[part];
    if (part == PIECES_PART) {
        buffer_format(sql,
                      "CREATE TABLE %1$s%2$s (" PIECE_COLUMNS
                      "); ALTER TABLE %1$s%2$s ALTER bytes SET STORAGE EXTERNAL;",
                      table, suffix);
        return;
    }
    buffer_format(sql, "CREATE TABLE %s%s (", table, suffix);
    for (size_t i = 0; i < table_plan_field_count(plan); i++) {
        char name[VALUE_TEXT_SIZE];
        OwnColumn field = field_at(plan, i, name);
        buffer_format(sql, "%s%s %s", i ? "," : "", field.name, own_column_spelling(field));
    }
    /* By default packs would move out until a row took a quarter of a page, and then be slow to fetch. */
    buffer_add_string(sql, table_plan_pack_count(plan) ? ") WITH (toast_tuple_target = 8160);" : ");");
    if (plan->alterations) {
        buffer_format(sql, "ALTER TABLE %s%s ", table, suffix);
        stored_add_sql(sql, plan->stored, plan->alterations);
        buffer_add_byte(sql, ';');
    }
}

/* 1,500 sampled rows tell the planner enough to use the indexes. Autovacuum does the rest later. */
void table_add_finish(Buffer *sql, const TablePlan *plan) {
    if (plan->part_count == 1 && plan->stored->rows < SAMPLED_FROM_ROWS && !plan->is_always_sampled)
        return;
    const char *table = plan->relation;
    buffer_add_string(sql, "SET LOCAL default_statistics_target = 5;");
    for (size_t part = plan->part_count; part-- > 0;) {
        if (part)
            buffer_format(sql, "ALTER TABLE %1$s%2$s INHERIT %1$s;", table, PART_SUFFIXES[part]);
        buffer_format(sql, "ANALYZE %s%s (", table, PART_SUFFIXES[part]);
        stored_add_sql(sql, plan->stored, plan->sampled_columns);
        buffer_add_string(sql, ");");
    }
}

/* A look-up reads the whole BRIN index, and then whole ranges of pages. Ranges that grow with the square root
 * of the table's size keep both costs small. */
static unsigned pages_per_range(const StoredTable *stored) {
    double pages = (double)stored->rows * (double)stored->batch_bytes / BATCH_ROWS / PAGE_BYTES;
    return 2 + (unsigned)(sqrt(pages) / 10);
}

void table_add_index(Buffer *sql, const TablePlan *plan, size_t index, size_t part) {
    const IndexPlan *wanted = &plan->indexes[index];
    const char *table = plan->relation, *suffix = PART_SUFFIXES[part];
    buffer_format(sql, "CREATE %sINDEX %s%s_%zu ON %s%s USING %s (",
                  wanted->kind == INDEX_UNIQUE ? "UNIQUE " : "", strchr(table, '.') + 1, suffix, index, table,
                  suffix, wanted->kind == INDEX_RANGES ? "brin" : "btree");
    stored_add_sql(sql, plan->stored, wanted->columns);
    if (wanted->kind == INDEX_RANGES)
        buffer_format(sql, ") WITH (pages_per_range = %u)", pages_per_range(plan->stored));
    else
        buffer_format(sql, ") WITH (fillfactor = 100%s)",
                      wanted->kind == INDEX_OF_DISTINCT ? ", deduplicate_items = off" : "");
    buffer_add_string(sql, wanted->kind == INDEX_OF_TOPS ? " WHERE depth = 0;" : ";");
}
