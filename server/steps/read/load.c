#include "steps/read/load.h"

#include "formats/infer/typing.h"
#include "formats/json/records.h"
#include "steps/read/file_options.h"
#include "table/cast.h"

#include <stdio.h>

#define UNDECLARED TYPE_COUNT

static size_t find_column(Step *step, const Table *table, const char *name, const char *option) {
    size_t column = table_find(table, name);
    if (column == NO_COLUMN) {
        char pointer[64];
        snprintf(pointer, sizeof pointer, "/steps/%zu/%s", step->index, option);
        table_report_miss(table, name, pointer, step->misses);
    }
    return column;
}

/* Sets the kept columns, and returns each column's declared type. Misses are noted. */
static Type *resolve_columns(Step *step, Loaded *loaded, Error *error) {
    const Table *table = &loaded->table;
    const json_t *listed = json_object_get(step->spec, "columns");
    loaded->kept_count = listed ? json_array_size(listed) : table->column_count;
    loaded->kept = NEW(step->arena, size_t, loaded->kept_count, error);
    Type *declared = loaded->kept ? NEW(step->scratch, Type, table->column_count, error) : NULL;
    if (!declared)
        return NULL;
    for (size_t i = 0; i < loaded->kept_count; i++) {
        char option[32];
        snprintf(option, sizeof option, "columns/%zu", i);
        loaded->kept[i] =
            listed ? find_column(step, table, json_string_value(json_array_get(listed, i)), option) : i;
    }
    for (size_t i = 0; i < table->column_count; i++)
        declared[i] = UNDECLARED;
    const char *name;
    json_t *type;
    json_object_foreach (json_object_get(step->spec, "types"), name, type) {
        size_t column = find_column(step, table, name, "types");
        if (column != NO_COLUMN)
            type_from_name(json_string_value(type), &declared[column]);
        if (!task_check(step->task, error))
            return NULL;
    }
    return declared;
}

static bool bind_where(Step *step, Loaded *loaded, Error *error) {
    Scope scope = scope_of(&loaded->table);
    return step_condition(step, "where", &scope, &loaded->where, error) && step_columns_found(step, error);
}

static bool *mark_kept(Step *step, const Loaded *loaded, Error *error) {
    bool *is_kept = NEW(step->scratch, bool, loaded->table.column_count, error);
    for (size_t i = 0; is_kept && i < loaded->kept_count; i++)
        if (loaded->kept[i] != NO_COLUMN)
            is_kept[loaded->kept[i]] = true;
    return is_kept;
}

static bool load_grid(Step *step, Grid *grid, Loaded *loaded, Error *error) {
    Table *table = &loaded->table;
    *table = (Table){.columns = NEW(step->scratch, Column, grid->column_count, error),
                     .column_count = grid->column_count};
    if (!table->columns)
        return false;
    for (size_t i = 0; i < grid->column_count; i++)
        table->columns[i].name = grid->columns[i].name;
    const Type *declared = resolve_columns(step, loaded, error);
    const bool *is_kept = declared ? mark_kept(step, loaded, error) : NULL;
    if (!is_kept)
        return false;
    /* Which columns `where` reads is known only once they have types. */
    bool has_where = json_object_get(step->spec, "where");
    for (size_t i = 0; i < grid->column_count; i++) {
        GridColumn *column = &grid->columns[i];
        column->is_unused = !is_kept[i] && !has_where;
        if (declared[i] != UNDECLARED) {
            column->is_declared = true;
            column->declared = declared[i];
        }
    }
    return type_columns(&loaded->reading, grid, table, error) && bind_where(step, loaded, error);
}

/* The sheet, else the file's name without its folders and extensions. */
static bool name_table(Step *step, Loaded *loaded, Error *error) {
    const Reading *reading = &loaded->reading;
    if (reading->sheet_count && strcmp(reading->options.sheet, "*") != 0) {
        loaded->table.name = reading->options.sheet;
    } else if (reading->file) {
        const char *slash = strrchr(reading->file, '/');
        const char *name = slash ? slash + 1 : reading->file;
        loaded->table.name = arena_string(step->arena, (Text){name, strcspn(name, ".")}, error);
        return loaded->table.name != NULL;
    }
    return true;
}

bool load_file(Step *step, File *file, Loaded *out, Error *error) {
    Reading *reading = &out->reading;
    *reading = (Reading){.task = step->task, .arena = step->arena, .file = file->name};
    Grid grid;
    return file_options_parse(step->scratch, step->spec, &reading->options, error) &&
           read_file(reading, file, &grid, error) && load_grid(step, &grid, out, error) &&
           name_table(step, out, error);
}

static bool load_upload(Step *step, const char *id, Loaded *out, Error *error) {
    File file = {0};
    if (!step->sources->read_upload(step->sources->context, id, step->arena, &file, error) ||
        !load_file(step, &file, out, error))
        return false;
    json_t *used = file_options_to_json(&out->reading.options);
    const char *option;
    json_t *value;
    json_object_foreach (used, option, value) {
        if (!json_object_get(step->spec, option))
            step_fill_option(step, option, json_incref(value));
    }
    json_decref(used);
    return true;
}

static bool load_rows(Step *step, const json_t *rows, Loaded *out, Error *error) {
    out->reading = (Reading){.task = step->task,
                             .arena = step->arena,
                             .options = {.format = FORMAT_JSON,
                                         .decimal_mark = '.',
                                         .date_order = ORDER_UNKNOWN,
                                         .keeps_empty = true},
                             .is_literal = true};
    Grid grid;
    return task_allow_rows(step->task, json_array_size(rows), "the list", error) &&
           read_json_rows(&out->reading, rows, &grid, error) && load_grid(step, &grid, out, error);
}

static bool number_rows(Step *step, Table *table, Error *error) {
    uint32_t source;
    table->origins =
        (Column){.type = TYPE_INTEGER, .integers = NEW(step->arena, RowOrigin, table->row_count, error)};
    if (!table->origins.integers || !task_add_source(step->task, NULL, NULL, &source, error))
        return false;
    for (size_t row = 0; row < table->row_count; row++)
        table->origins.integers[row] = row_origin(source, (uint32_t)row + 1);
    return true;
}

/* For a table that came with types. */
static bool finish_typed(Step *step, Loaded *loaded, const Type *declared, Error *error) {
    Table *table = &loaded->table;
    if (!number_rows(step, table, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        if (declared[i] != UNDECLARED && column->values &&
            !column_cast(step->task, step->arena, table, column, declared[i], column, error))
            return false;
        if (declared[i] != UNDECLARED)
            column->doubt = NULL;
    }
    return bind_where(step, loaded, error);
}

static bool load_output(Step *step, const char *job, Loaded *out, Error *error) {
    const char *output = json_string_at(step->spec, "output");
    if (!step->sources->read_output(step->sources->context, job, output, step->arena, &out->table, error))
        return false;
    const Type *declared = resolve_columns(step, out, error);
    return declared && finish_typed(step, out, declared, error);
}

/* Asks for the columns that are kept or tested, and lets the database test the rows unless a declared type
 * would give the test another meaning there. */
static bool plan_query(Step *step, Loaded *loaded, const Type *declared, TableQuery *query, Error *error) {
    Table *table = &loaded->table;
    bool *is_retyped = NEW(step->scratch, bool, table->column_count, error);
    size_t *columns = is_retyped ? NEW(step->scratch, size_t, table->column_count, error) : NULL;
    bool *is_needed = columns ? mark_kept(step, loaded, error) : NULL;
    if (!is_needed)
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        is_retyped[i] = declared[i] != UNDECLARED && declared[i] != table->columns[i].type;
        table->columns[i].type = is_retyped[i] ? declared[i] : table->columns[i].type;
    }
    if (!bind_where(step, loaded, error))
        return false;
    size_t use_count = 0;
    const ColumnUse *uses = loaded->where ? expr_columns(loaded->where, &use_count) : NULL;
    bool can_push = loaded->where != NULL;
    for (size_t i = 0; i < use_count; i++) {
        is_needed[uses[i].column] = true;
        can_push &= !is_retyped[uses[i].column];
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (is_needed[i])
            columns[query->column_count++] = i;
    query->columns = columns;
    return !can_push || expr_predicate(loaded->where, step->scratch, &query->predicate, error);
}

static bool load_table(Step *step, const char *name, Loaded *out, Error *error) {
    const Sources *sources = step->sources;
    TableQuery query = {.connection = option_text(step->spec, "connection", "default"), .table = name};
    if (!sources->describe_table(sources->context, query.connection, name, step->arena, &out->table, error))
        return false;
    const Type *declared = resolve_columns(step, out, error);
    Table fetched = {0};
    if (!declared || !plan_query(step, out, declared, &query, error) ||
        !sources->read_table(sources->context, &query, step->arena, &fetched, error))
        return false;
    for (size_t i = 0; i < query.column_count; i++)
        out->table.columns[query.columns[i]] = fetched.columns[i];
    out->table.row_count = fetched.row_count;
    return finish_typed(step, out, declared, error);
}

bool load_source(Step *step, Loaded *out, Error *error) {
    const json_t *spec = step->spec;
    if (json_object_get(spec, "upload"))
        return load_upload(step, json_string_at(spec, "upload"), out, error);
    if (json_object_get(spec, "table"))
        return load_table(step, json_string_at(spec, "table"), out, error);
    if (json_object_get(spec, "job"))
        return load_output(step, json_string_at(spec, "job"), out, error);
    if (json_object_get(spec, "rows"))
        return load_rows(step, json_object_get(spec, "rows"), out, error);
    return FAIL(error, ERROR_INVALID_SPEC, "the request has no file part \"%.*s\"",
                TEXT_ARG(text_of(json_string_at(spec, "file"))));
}

bool select_loaded(Step *step, const Loaded *loaded, Table *out, Error *error) {
    const Table *table = &loaded->table;
    Column *columns = out->columns;
    *out = *table;
    out->columns = columns;
    out->column_count = loaded->kept_count;
    for (size_t i = 0; i < loaded->kept_count; i++)
        columns[i] = table->columns[loaded->kept[i]];
    if (!loaded->where)
        return true;
    bool *holds = NEW(step->scratch, bool, table->row_count, error);
    if (!holds || !expr_test(loaded->where, step->task, &(Frame){.count = table->row_count}, holds, error))
        return false;
    size_t count = 0;
    for (size_t row = 0; row < table->row_count; row++)
        count += holds[row];
    if (count == table->row_count)
        return true;
    uint32_t *rows = NEW(step->arena, uint32_t, count, error);
    for (size_t row = 0, next = 0; rows && row < table->row_count; row++)
        if (holds[row])
            rows[next++] = (uint32_t)row;
    Table all = *out;
    return rows && table_select(step->arena, &all, rows, count, out, error);
}
