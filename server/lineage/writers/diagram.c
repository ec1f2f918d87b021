/* Mermaid and DOT: a box for each tool. Boxes are named by number, so users' text is only ever a label. */
#include "lineage/model.h"

#include <ctype.h>

enum { MAX_LABEL_LINE = 80 };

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

static void write_label(Buffer *out, Escape *escape, const char *line_break, const Tool *tool) {
    write_text(out, escape, tool->kind);
    buffer_add_byte(out, ' ');
    write_text(out, escape, tool->id);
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

static void write_mermaid_tool(Buffer *out, const Tool *tool) {
    bool is_end = tool->is_source || tool->result;
    buffer_format(out, "  t%zu%s\"", tool->order, is_end ? "([" : "[");
    write_label(out, escape_mermaid, "<br>", tool);
    buffer_format(out, "\"%s%s\n", is_end ? "])" : "]", tool->is_understood ? "" : ":::unknown");
}

static void write_mermaid_wire(Buffer *out, const Wire *wire) {
    buffer_format(out, "  t%zu %s", wire->from->order, wire->kind == WIRE_LOOP ? "-.->" : "-->");
    if (has_label(wire)) {
        buffer_add_string(out, "|\"");
        write_ports(out, escape_mermaid, wire);
        buffer_add_string(out, " \"|");
    }
    buffer_format(out, " t%zu\n", wire->to->order);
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

static void write_graph(Lineage *lineage, Buffer *out, void (*write_tool)(Buffer *, const Tool *),
                        void (*write_wire)(Buffer *, const Wire *)) {
    for (size_t i = 0; i < lineage->tool_count && lineage_allow_reply(lineage, out); i++)
        write_tool(out, lineage->tools[i]);
    for (size_t i = 0; i < lineage->tool_count; i++)
        for (const Wire *wire = lineage->tools[i]->inputs; wire; wire = wire->next_in)
            if (wire->kind != WIRE_MACRO && lineage_allow_reply(lineage, out))
                write_wire(out, wire);
}

bool lineage_write_mermaid(Lineage *lineage, Buffer *out, Error *error) {
    buffer_add_string(out, "flowchart LR\n  classDef unknown stroke-dasharray: 4 4\n");
    write_graph(lineage, out, write_mermaid_tool, write_mermaid_wire);
    return lineage_check(lineage, error) && buffer_check(out, error);
}

bool lineage_write_dot(Lineage *lineage, Buffer *out, Error *error) {
    buffer_add_string(out, "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n");
    write_graph(lineage, out, write_dot_tool, write_dot_wire);
    buffer_add_string(out, "}\n");
    return lineage_check(lineage, error) && buffer_check(out, error);
}
