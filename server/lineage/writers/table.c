/* CSV and xlsx: a row for each output field and step. A workbook also lists the tools and the warnings. */
#include "formats/writer.h"
#include "lineage/tracer.h"

enum { MAX_SHEET_COLUMNS = 12, MAX_CELL_LENGTH = 32000 /* a spreadsheet's cell holds 32,767 */ };

static const char *const FIELD_HEADERS[] = {"output", "output_name", "field",     "origins", "influences",
                                            "step",   "step_tool",   "step_kind", "action",  "step_field",
                                            "from",   "detail",      NULL};
static const char *const TOOL_HEADERS[] = {"order",     "tool",   "kind",       "name",
                                           "container", "action", "understood", NULL};
static const char *const WARNING_HEADERS[] = {"tool", "code", "detail", "hint", NULL};

/* A table of one row, which is filled and written again and again. */
typedef struct {
    Lineage *lineage;
    Writer *writer;
    Table table;
    Column columns[MAX_SHEET_COLUMNS];
    Text texts[MAX_SHEET_COLUMNS];
    int64_t number;
    bool nulls[MAX_SHEET_COLUMNS];
    Buffer origins, influences, inputs;
    size_t bytes;
} ReportSheet;

static void set_headers(ReportSheet *sheet, const char *const *headers) {
    size_t i = 0;
    for (; headers[i]; i++) {
        Column *column = &sheet->columns[i];
        *column = (Column){
            .name = headers[i], .type = TYPE_TEXT, .texts = &sheet->texts[i], .nulls = &sheet->nulls[i]};
        if (strcmp(headers[i], "step") == 0 || strcmp(headers[i], "order") == 0) {
            column->type = TYPE_INTEGER;
            column->integers = &sheet->number;
        }
    }
    sheet->table = (Table){.columns = sheet->columns, .column_count = i, .row_count = 1};
}

/* `number` goes in the sheet's one column of numbers; 0 leaves that empty. */
static bool add_row(ReportSheet *sheet, size_t number, const char *const cells[MAX_SHEET_COLUMNS]) {
    Lineage *lineage = sheet->lineage;
    sheet->number = (int64_t)number;
    for (size_t i = 0; i < sheet->table.column_count; i++) {
        sheet->texts[i] = text_clip(text_of(cells[i]), MAX_CELL_LENGTH);
        sheet->nulls[i] = sheet->columns[i].type == TYPE_INTEGER ? !number : !sheet->texts[i].length;
        sheet->bytes += sheet->texts[i].length + 16;
    }
    if (sheet->bytes > MAX_REPLY_BYTES)
        return lineage_refuse(lineage, "fields and steps for one reply");
    return lineage_spend(lineage, 64) && writer_add(sheet->writer, &sheet->table, &lineage->error);
}

#define ADD_ROW(sheet, number, ...) \
    add_row(sheet, number, (const char *const[MAX_SHEET_COLUMNS]){__VA_ARGS__})

static const char *join_fields(Lineage *lineage, Buffer *cell, const ReachedList *fields, bool names_tools) {
    cell->length = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const FieldNode *node = fields->items[i].node;
        if (cell->length + strlen(node->tool->id) + strlen(node->name) > MAX_CELL_LENGTH - 64) {
            buffer_format(cell, "; and %zu more", fields->count - i);
            break;
        }
        buffer_add_string(cell, i ? "; " : "");
        if (names_tools)
            buffer_format(cell, "%s: ", node->tool->id);
        buffer_add_string(cell, node->name);
    }
    const char *joined = buffer_string(cell);
    return lineage_allow_reply(lineage, cell) ? joined : "";
}

static void add_field(ReportSheet *sheet, Tracer *tracer, const Tool *tool, const char *field) {
    Lineage *lineage = sheet->lineage;
    const char *origins = join_fields(lineage, &sheet->origins, &tracer->origins, true);
    const char *influences = join_fields(lineage, &sheet->influences, &tracer->influences, true);
    if (!tracer->steps.count)
        ADD_ROW(sheet, 0, tool->id, tool->name, field, origins, influences);
    for (size_t i = 0; i < tracer->steps.count && !lineage_failed(lineage); i++) {
        const FieldNode *step = tracer->steps.items[i].node;
        const char *inputs = join_fields(lineage, &sheet->inputs, tracer_step_inputs(tracer, step), false);
        ADD_ROW(sheet, i + 1, tool->id, tool->name, field, origins, influences, NULL, step->tool->id,
                step->tool->kind, step->action, step->name, inputs, step->detail);
    }
}

static void add_fields(ReportSheet *sheet) {
    Lineage *lineage = sheet->lineage;
    Tracer tracer = {.lineage = lineage};
    for (size_t i = 0; i < lineage->tool_count; i++) {
        const Anchor *result = lineage->tools[i]->result;
        if (!result)
            continue;
        tracer_follow_rows(&tracer, result);
        for (size_t at = 0; at < result->count && tracer_follow_field(&tracer, result->fields[at].node); at++)
            add_field(sheet, &tracer, lineage->tools[i], result->fields[at].node->name);
    }
}

static bool next_sheet(ReportSheet *sheet, const char *name, const char *const *headers) {
    set_headers(sheet, headers);
    return !lineage_failed(sheet->lineage) &&
           writer_next_sheet(sheet->writer, name, &sheet->table, &sheet->lineage->error);
}

static void add_other_sheets(ReportSheet *sheet) {
    const Lineage *lineage = sheet->lineage;
    bool ok = next_sheet(sheet, "Tools", TOOL_HEADERS);
    for (size_t i = 0; ok && i < lineage->tool_count; i++) {
        const Tool *tool = lineage->tools[i];
        ok = ADD_ROW(sheet, tool->order, NULL, tool->id, tool->kind, tool->name, tool->container,
                     tool->action, tool->is_understood ? "yes" : "no");
    }
    ok = lineage->warning_count && next_sheet(sheet, "Warnings", WARNING_HEADERS);
    for (size_t i = 0; ok && i < lineage->warning_count; i++) {
        const LineageWarning *warning = &lineage->warnings[i];
        ok = ADD_ROW(sheet, 0, warning->tool ? warning->tool->id : NULL, warning->code, warning->detail,
                     warning->hint);
    }
}

static bool write_table(Lineage *lineage, WriterFormat format, Buffer *out, Error *error) {
    ReportSheet sheet = {.lineage = lineage};
    sheet.origins = sheet.influences = sheet.inputs = buffer_make(lineage->arena);
    set_headers(&sheet, FIELD_HEADERS);
    WriterOptions options = {.format = format, .escape_formulas = true, .sheet = "Lineage"};
    sheet.writer = writer_open(lineage->arena, options, &sheet.table, out, error);
    if (!sheet.writer)
        return false;
    add_fields(&sheet);
    if (format == WRITE_XLSX)
        add_other_sheets(&sheet);
    return lineage_check(lineage, error) && writer_finish(sheet.writer, error) && buffer_check(out, error);
}

bool lineage_write_csv(Lineage *lineage, Buffer *out, Error *error) {
    return write_table(lineage, WRITE_CSV, out, error);
}

bool lineage_write_xlsx(Lineage *lineage, Buffer *out, Error *error) {
    return write_table(lineage, WRITE_XLSX, out, error);
}
