/* Mermaid and DOT: a box for each tool. Boxes are named by number, so users' text is only ever a label.
 *
 * Mermaid draws nothing at all past 50,000 characters or 500 edges, and a diagram cannot raise either limit.
 * So one that is too large is written again with less detail, until it fits: first with short labels, then
 * with each macro inside its call, and then with 2, 4, 8… tools in a box, in the order that they run in. */
#include "lineage/model.h"

#include <ctype.h>

enum { MAX_LABEL_LINE = 80, MERMAID_MAX_BYTES = 50000, MERMAID_MAX_EDGES = 500 };

typedef void Escape(Buffer *out, unsigned char byte);

/* Mermaid reads markup, Markdown and directives even in a quoted label, so only plain signs stay. */
static void escape_mermaid(Buffer *out, unsigned char byte) {
    if (byte >= 0x80 || isalnum(byte) || strchr(" ,./-", byte))
        buffer_add_byte(out, (char)byte);
    else
        buffer_format(out, "#%u;", byte);
}

/* Graphviz expands both backslash sequences and entities in a label. */
static void escape_dot(Buffer *out, unsigned char byte) {
    if (byte == '"' || byte == '\\')
        buffer_add_byte(out, '\\');
    buffer_add_byte(out, (char)byte);
    if (byte == '&')
        buffer_add_string(out, "amp;");
}

static void write_text(Buffer *out, Escape *escape, const char *string) {
    Text whole = text_of(string), shown = text_clip(whole, MAX_LABEL_LINE);
    for (size_t i = 0; i < shown.length; i++) {
        unsigned char byte = (unsigned char)shown.bytes[i];
        escape(out, iscntrl(byte) ? ' ' : byte);
    }
    buffer_add_string(out, shown.length < whole.length ? "…" : "");
}

static void write_title(Buffer *out, Escape *escape, const Tool *tool) {
    write_text(out, escape, tool->kind);
    buffer_add_byte(out, ' ');
    write_text(out, escape, tool->id);
}

static void write_label(Buffer *out, Escape *escape, const char *line_break, const Tool *tool) {
    write_title(out, escape, tool);
    if (*tool->name && strcmp(tool->name, tool->id) != 0) {
        buffer_add_string(out, line_break);
        write_text(out, escape, tool->name);
    }
    buffer_add_string(out, line_break);
    write_text(out, escape, tool->action);
}

/* Ports are named only where a tool has a choice of them. */
static bool is_choice_of_input(const Wire *wire) {
    return strcmp(wire->to->inputs->to_port, wire->to->last_input->to_port) != 0;
}

static bool has_label(const Wire *wire) {
    return wire->kind == WIRE_LOOP || wire->from->anchor_count > 1 || is_choice_of_input(wire);
}

static void write_ports(Buffer *out, Escape *escape, const Wire *wire) {
    if (wire->kind == WIRE_LOOP) {
        buffer_add_string(out, "loop");
        return;
    }
    if (wire->from->anchor_count > 1)
        write_text(out, escape, wire->from_port);
    if (is_choice_of_input(wire)) {
        buffer_add_string(out, wire->from->anchor_count > 1 ? " to " : "to ");
        write_text(out, escape, wire->to_port);
    }
}

typedef struct {
    bool has_short_labels;
    bool folds_macros;
    size_t tools_per_box;
} Detail;

typedef struct {
    const Tool *first;
    const Tool *last;
    size_t count;
} Box;

typedef struct {
    Lineage *lineage;
    Buffer *out;
    Detail detail;
    size_t *boxes; /* by a tool's order: the order of the first tool in its box */
} MermaidWriter;

static void write_mermaid_box(const MermaidWriter *writer, Box box) {
    Buffer *out = writer->out;
    const Tool *tool = box.first;
    bool is_end = box.count == 1 && (tool->is_source || tool->result);
    buffer_format(out, "  t%zu%s\"", tool->order, is_end ? "([" : "[");
    if (writer->detail.has_short_labels)
        write_title(out, escape_mermaid, tool);
    else
        write_label(out, escape_mermaid, "<br>", tool);
    if (box.count > 1) {
        buffer_add_string(out, " to ");
        write_title(out, escape_mermaid, box.last);
        buffer_format(out, "<br>%zu tools", box.count);
    }
    buffer_format(out, "\"%s%s\n", is_end ? "])" : "]",
                  box.count > 1 || tool->is_understood ? "" : ":::unknown");
}

/* This and the next return whether the diagram still fits. */
static bool write_mermaid_boxes(MermaidWriter *writer) {
    const Lineage *lineage = writer->lineage;
    Box box = {0};
    for (size_t i = 0; i < lineage->tool_count && writer->out->length <= MERMAID_MAX_BYTES; i++) {
        const Tool *tool = lineage->tools[i];
        if (tool->call && writer->detail.folds_macros)
            continue;
        box = (Box){box.count ? box.first : tool, tool, box.count + 1};
        writer->boxes[tool->order] = box.first->order;
        if (box.count == writer->detail.tools_per_box) {
            write_mermaid_box(writer, box);
            box.count = 0;
        }
    }
    if (box.count)
        write_mermaid_box(writer, box);
    return writer->out->length <= MERMAID_MAX_BYTES;
}

static size_t box_of(const MermaidWriter *writer, const Tool *tool) {
    while (tool->call && writer->detail.folds_macros)
        tool = tool->call;
    return writer->boxes[tool->order];
}

static bool write_mermaid_edges(MermaidWriter *writer) {
    Lineage *lineage = writer->lineage;
    Buffer *out = writer->out;
    size_t ends[MERMAID_MAX_EDGES + 1][2];
    uint32_t count = 0, number = 0;
    Dictionary drawn; /* the pairs in `ends` */
    if (!dictionary_start(&drawn, lineage->arena, MERMAID_MAX_EDGES, &lineage->error))
        return false;
    for (size_t i = 0; i < lineage->tool_count; i++) {
        for (const Wire *wire = lineage->tools[i]->inputs; wire; wire = wire->next_in) {
            size_t from = ends[count][0] = box_of(writer, wire->from),
                   to = ends[count][1] = box_of(writer, wire->to);
            bool is_folded = writer->detail.folds_macros;
            if (wire->kind == WIRE_MACRO || (is_folded && from == to))
                continue;
            Text pair = {(const char *)ends[count], sizeof *ends};
            if (is_folded && (!dictionary_add(&drawn, pair, &number, &lineage->error) || number < count))
                continue;
            if (++count > MERMAID_MAX_EDGES)
                return false;
            buffer_format(out, "  t%zu %s", from, wire->kind == WIRE_LOOP ? "-.->" : "-->");
            if (!is_folded && has_label(wire)) {
                buffer_add_string(out, "|\"");
                write_ports(out, escape_mermaid, wire);
                buffer_add_string(out, " \"|");
            }
            buffer_format(out, " t%zu\n", to);
        }
    }
    return out->length <= MERMAID_MAX_BYTES;
}

static Detail less_detail(Detail detail) {
    return (Detail){true, detail.has_short_labels, detail.tools_per_box * (detail.folds_macros ? 2 : 1)};
}

bool lineage_write_mermaid(Lineage *lineage, Buffer *out, Error *error) {
    MermaidWriter writer = {
        lineage, out, {.tools_per_box = 1}, POOLED(lineage, size_t, lineage->tool_count + 1)};
    for (; !out->failed && lineage_spend(lineage, lineage->tool_count);
         writer.detail = less_detail(writer.detail)) {
        out->length = 0;
        buffer_add_string(out, "flowchart LR\n  classDef unknown stroke-dasharray: 4 4\n");
        if (writer.detail.has_short_labels)
            buffer_add_string(out,
                              "  shortened[\"Shortened to fit Mermaid. The DOT format has everything.\"]\n");
        if (write_mermaid_boxes(&writer) && write_mermaid_edges(&writer))
            break;
    }
    return lineage_check(lineage, error) && buffer_check(out, error);
}

static void write_dot_tool(Buffer *out, const Tool *tool) {
    buffer_format(out, "  t%zu [label=\"", tool->order);
    write_label(out, escape_dot, "\\n", tool);
    buffer_format(out, "\"%s];\n",
                  !tool->is_understood              ? ", style=dashed"
                  : tool->is_source || tool->result ? ", style=rounded"
                                                    : "");
}

static void write_dot_wire(Buffer *out, const Wire *wire) {
    buffer_format(out, "  t%zu -> t%zu [label=\"", wire->from->order, wire->to->order);
    write_ports(out, escape_dot, wire);
    buffer_format(out, "\"%s];\n", wire->kind == WIRE_LOOP ? ", style=dashed, constraint=false" : "");
}

bool lineage_write_dot(Lineage *lineage, Buffer *out, Error *error) {
    buffer_add_string(out, "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n");
    for (size_t i = 0; i < lineage->tool_count && lineage_allow_reply(lineage, out); i++)
        write_dot_tool(out, lineage->tools[i]);
    for (size_t i = 0; i < lineage->tool_count; i++)
        for (const Wire *wire = lineage->tools[i]->inputs; wire; wire = wire->next_in)
            if (wire->kind != WIRE_MACRO && lineage_allow_reply(lineage, out))
                write_dot_wire(out, wire);
    buffer_add_string(out, "}\n");
    return lineage_check(lineage, error) && buffer_check(out, error);
}
