#include "steps/read/load.h"

#include "steps/read/file_options.h"
#include "table/cast.h"

static void fill_down(GridColumn *column, size_t rows) {
    for (size_t row = 1; column->cells && row < rows; row++) {
        if (column->cells[row].length)
            continue;
        column->cells[row] = column->cells[row - 1];
        if (column->is_native)
            column->is_native[row] = column->is_native[row - 1];
    }
}

/* Fills columns down, and tells the grid which columns are unused, and which have declared types. `bind`
 * reports unknown names. */
static bool mark_columns(StepRun *run, Grid *grid, Error *error) {
    Table names = {NEW(run->scratch, Column, grid->column_count, error), grid->column_count};
    if (!names.columns)
        return false;
    const json_t *listed = json_object_get(run->spec, "columns");
    /* Which columns `where` reads is known only once they have types. */
    bool needs_all = !listed || json_object_get(run->spec, "where");
    for (size_t i = 0; i < grid->column_count; i++) {
        names.columns[i].name = grid->columns[i].name;
        grid->columns[i].is_unused = !needs_all;
    }
    for (size_t i = 0; i < json_array_size(listed); i++) {
        size_t column = table_find(&names, json_string_value(json_array_get(listed, i)));
        if (column != NO_COLUMN)
            grid->columns[column].is_unused = false;
    }
    const json_t *filled = json_object_get(run->spec, "fill_down");
    for (size_t i = 0; i < json_array_size(filled); i++) {
        size_t column = table_find(&names, json_string_value(json_array_get(filled, i)));
        if (column != NO_COLUMN)
            fill_down(&grid->columns[column], grid->row_count);
        if (!task_check(run->task, error))
            return false;
    }
    const char *name;
    json_t *type;
    json_object_foreach (json_object_get(run->spec, "types"), name, type) {
        size_t column = table_find(&names, name);
        if (column != NO_COLUMN)
            grid->columns[column].is_declared =
                type_from_name(json_string_value(type), &grid->columns[column].declared);
        if (!task_check(run->task, error))
            return false;
    }
    return true;
}

static bool load_grid(StepRun *run, Grid *grid, LoadedSource *out, Error *error) {
    return mark_columns(run, grid, error) && type_columns(&out->reading, grid, &out->table, error);
}

/* The sheet, else the file's name without its folders and extensions. */
static bool name_table(StepRun *run, LoadedSource *loaded, Error *error) {
    const Reading *reading = &loaded->reading;
    if (reading->sheet_count && strcmp(reading->options.sheet, "*") != 0) {
        loaded->table.name = reading->options.sheet;
    } else if (reading->file) {
        const char *slash = strrchr(reading->file, '/');
        const char *name = slash ? slash + 1 : reading->file;
        loaded->table.name = arena_string(run->arena, (Text){name, strcspn(name, ".")}, error);
        return loaded->table.name != NULL;
    }
    return true;
}

static bool load_upload(StepRun *run, const char *id, LoadedSource *out, Error *error) {
    const Sources *sources = run->context->sources;
    Reading *reading = &out->reading;
    File file = {0};
    Grid grid;
    if (!sources->read_upload(sources->context, id, run->arena, &file, error))
        return false;
    *reading = (Reading){.task = run->task, .arena = run->arena, .file = file.name};
    if (!file_options_parse(run->scratch, run->spec, &reading->options, error) ||
        !read_file(reading, &file, &grid, error))
        return false;
    if (!load_grid(run, &grid, out, error) || !name_table(run, out, error))
        return false;
    out->source.flaws = reading->flaws;
    out->source.file = reading->file;
    out->source.sheet = reading->sheet_count ? reading->options.sheet : NULL;
    json_t *used = file_options_to_json(&reading->options);
    const char *option;
    json_t *value;
    json_object_foreach (used, option, value) {
        if (!json_object_get(run->spec, option))
            run_guess(run, option, json_incref(value));
    }
    json_decref(used);
    if (json_is_true(json_object_get(run->spec, "indent")))
        run_guess(run, "indent",
                  reading->options.indent ? json_string(reading->options.indent) : json_false());
    return true;
}

static bool load_inline(StepRun *run, const json_t *rows, LoadedSource *out, Error *error) {
    out->reading = (Reading){.task = run->task,
                             .arena = run->arena,
                             .options = {.format = FORMAT_JSON,
                                         .decimal_mark = '.',
                                         .date_order = ORDER_UNKNOWN,
                                         .keeps_empty = true},
                             .is_literal = true};
    Grid grid;
    return task_allow_rows(run->task, json_array_size(rows), "the list", error) &&
           read_json_rows(&out->reading, rows, &grid, error) && load_grid(run, &grid, out, error);
}

static bool load_table(StepRun *run, LoadedSource *out, Error *error) {
    const Sources *sources = run->context->sources;
    out->source.connection = option_text(run->spec, "connection", "default");
    return sources->describe_table(sources->context, out->source.connection, out->source.table, run->arena,
                                   &out->table, error);
}

static bool load_any(StepRun *run, LoadedSource *out, Error *error) {
    const Sources *sources = run->context->sources;
    const StepSource *source = &out->source;
    if (json_object_get(run->spec, "upload"))
        return load_upload(run, json_string_at(run->spec, "upload"), out, error);
    if (json_object_get(run->spec, "rows"))
        return load_inline(run, json_object_get(run->spec, "rows"), out, error);
    if (source->table)
        return load_table(run, out, error);
    if (source->job)
        return sources->read_output(sources->context, source->job, source->output, run->arena, &out->table,
                                    error);
    return FAIL(error, ERROR_INVALID_SPEC, "the request has no file part \"%.*s\"",
                TEXT_ARG(text_of(json_string_at(run->spec, "file"))));
}

bool load_source(StepRun *run, Error *error) {
    LoadedSource *loaded = run->state = NEW(run->arena, LoadedSource, 1, error);
    if (!loaded)
        return false;
    run->source = &loaded->source;
    loaded->source = (StepSource){.table = json_string_at(run->spec, "table"),
                                  .job = json_string_at(run->spec, "job"),
                                  .output = json_string_at(run->spec, "output")};
    return load_any(run, loaded, error) &&
           schema_of(run->arena, &loaded->table, &loaded->source.schema, error);
}

/* Asks for the columns that are kept or tested, and lets the database test the rows unless a declared type
 * would give the test another meaning there. */
static bool plan_query(StepRun *run, TableQuery *query, Error *error) {
    const BoundRead *read = run->bound->details;
    const Table *schema = &run->source->schema;
    size_t *columns = NEW(run->scratch, size_t, schema->column_count, error);
    bool *is_needed = columns ? NEW(run->scratch, bool, schema->column_count, error) : NULL;
    if (!is_needed)
        return false;
    for (size_t i = 0; i < read->kept_count; i++)
        is_needed[read->kept[i]] = true;
    size_t use_count = 0;
    const ColumnUse *uses = read->where ? expr_columns(read->where, &use_count) : NULL;
    bool can_push = read->where != NULL;
    for (size_t i = 0; i < use_count; i++) {
        size_t column = uses[i].column;
        is_needed[column] = true;
        can_push &= read->typed.columns[column].type == schema->columns[column].type;
    }
    for (size_t i = 0; i < schema->column_count; i++)
        if (is_needed[i])
            columns[query->column_count++] = i;
    query->columns = columns;
    return !can_push || expr_predicate(read->where, run->scratch, &query->predicate, error);
}

static bool fetch_table(StepRun *run, Table *table, Error *error) {
    const Sources *sources = run->context->sources;
    TableQuery query = {
        .connection = run->source->connection, .table = run->source->table, &run->source->schema};
    Table fetched = {0};
    if (!plan_query(run, &query, error) ||
        !sources->read_table(sources->context, &query, run->arena, &fetched, error))
        return false;
    for (size_t i = 0; i < query.column_count; i++)
        table->columns[query.columns[i]] = fetched.columns[i];
    table->row_count = fetched.row_count;
    return true;
}

static bool number_rows(StepRun *run, Table *table, Error *error) {
    uint32_t source;
    table->origins =
        (Column){.type = TYPE_INTEGER, .integers = NEW(run->arena, RowOrigin, table->row_count, error)};
    if (!table->origins.integers || !task_add_source(run->task, NULL, NULL, &source, error))
        return false;
    for (size_t row = 0; row < table->row_count; row++)
        table->origins.integers[row] = row_origin(source, (uint32_t)row + 1);
    return true;
}

static bool cast_declared(StepRun *run, Table *table, Error *error) {
    const BoundRead *read = run->bound->details;
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        if (!read->is_declared[i] || !column->values)
            continue;
        if (!column_cast(run->task, run->arena, table, column, read->typed.columns[i].type, column, error))
            return false;
        column->ambiguity = (Ambiguity){0};
    }
    return true;
}

const Table *load_rows(StepRun *run, Error *error) {
    LoadedSource *loaded = run->state;
    Table *table = &loaded->table;
    /* Cells of text got their declared types, and their rows' numbers, as they were read. */
    if (!loaded->source.table && !loaded->source.job)
        return table;
    if (loaded->source.table && !fetch_table(run, table, error))
        return NULL;
    return number_rows(run, table, error) && cast_declared(run, table, error) ? table : NULL;
}
