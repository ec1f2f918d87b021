/* The model of an Alteryx workflow:
 * 1. Place its data tools and wires. Then, for each call of a macro that was supplied, place the macro's
 *    too, wired from the call's inputs and back to the call. Calls among those are reached in their turn.
 * 2. Put all the tools in one order, and work out each by its kind's rule.
 * 3. Close the loops of iterative macros. */
#include "formats/bytes/xml.h"
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/tool.h"
#include "lineage/alteryx/visit/secrets.h"

enum { MAX_MACRO_DEPTH = 32, MAX_LABEL_BYTES = 200 };

/* One document, as the main one or for one call. */
typedef struct {
    Lineage *lineage;
    const Document *document;
    PlacedTool *call; /* NULL for the main one */
    size_t first_tool;
    Dictionary ids; /* numbered as its tools are, from `first_tool` */
} Instance;

static const char *label_at(Lineage *lineage, const Element *node, const char *path) {
    const char *label = shown_label(setting(node, path));
    return lineage_string(lineage, text_clip(text_trim(text_of(label)), MAX_LABEL_BYTES));
}

static bool is_designers_own(const char *plugin) {
    return strncmp(plugin, "Alteryx", 7) == 0 || strncmp(plugin, "Portfolio", 9) == 0 ||
           strncmp(plugin, "LockIn", 6) == 0;
}

/* An add-on that shares its last part with one of Designer's tools keeps its whole name. */
static const char *kind_name_of(const char *plugin, const char *macro) {
    const char *dot = strrchr(plugin, '.');
    if (*macro && (!*plugin || strcasestr(plugin, ".yxmc")))
        return file_name_of(macro);
    if (!dot || strcasestr(dot, ".yxmc"))
        return file_name_of(plugin);
    return is_designers_own(plugin) || !tool_kind_find(dot + 1) ? dot + 1 : plugin;
}

static void place_tool(Instance *instance, const Element *node) {
    Lineage *lineage = instance->lineage;
    const char *id = element_attribute(node, "ToolID"), *plugin = setting(node, "GuiSettings@Plugin");
    PlacedTool *placed = POOLED(lineage, PlacedTool, 1);
    uint32_t number;
    if (!placed || !dictionary_add(&instance->ids, text_of(id), &number, &lineage->error))
        return;
    if (number != lineage->tool_count - instance->first_tool) {
        error_set(&lineage->error, ERROR_MALFORMED_FILE, "two tools have the ToolID \"%.*s\"",
                  TEXT_ARG(text_of(id)));
        error_locate(&lineage->error, (Location){.file = instance->document->name});
        return;
    }
    Tool *tool = &placed->tool;
    placed->document = instance->document;
    placed->node = node;
    placed->macro = setting(node, "EngineSettings@Macro");
    tool->call = instance->call ? &instance->call->tool : NULL;
    tool->id = tool->call ? lineage_format(lineage, "%s/%s", tool->call->id, id) : id;
    tool->kind = kind_name_of(plugin, placed->macro);
    tool->name = label_at(lineage, node, "Properties/Annotation/Name");
    if (!*tool->name)
        tool->name = label_at(lineage, node, "Properties/Annotation/AnnotationText");
    placed->kind = tool_kind_find(tool->kind);
    lineage_add_tool(lineage, tool);
}

/* Comments, containers and interface tools carry no rows. */
static bool is_data_tool(const Element *node) {
    const char *plugin = setting(node, "GuiSettings@Plugin");
    return strncmp(plugin, "AlteryxGuiToolkit.", 18) != 0 && !element_find(node, "ChildNodes");
}

static void place_tools(Instance *instance) {
    Lineage *lineage = instance->lineage;
    const Element *node = element_find(instance->document->root, "Nodes/Node");
    struct {
        const Element *node;
        const char *caption;
    } containers[XML_MAX_DEPTH];
    size_t depth = 0;
    while (node && !lineage_failed(lineage)) {
        const Element *child = element_find(node, "ChildNodes/Node");
        if (child && !setting_is_on(node, "Properties/Configuration/Disabled")) {
            containers[depth].node = node;
            containers[depth++].caption = label_at(lineage, node, "Properties/Configuration/Caption");
            node = child;
            continue;
        }
        if (is_data_tool(node)) {
            place_tool(instance, node);
            if (depth && *containers[depth - 1].caption && !lineage_failed(lineage))
                lineage->tools[lineage->tool_count - 1]->container = containers[depth - 1].caption;
        }
        node = element_next(node);
        while (!node && depth)
            node = element_next(containers[--depth].node);
    }
}

static PlacedTool *tool_at(const Instance *instance, const Element *end) {
    uint32_t number = dictionary_find(&instance->ids, text_of(element_attribute(end, "ToolID")));
    return number == NO_ROW ? NULL : placed_of(instance->lineage->tools[instance->first_tool + number]);
}

static void place_wires(const Instance *instance) {
    EACH_ELEMENT (connection, instance->document->root, "Connections/Connection") {
        const Element *origin = element_find(connection, "Origin"),
                      *destination = element_find(connection, "Destination");
        PlacedTool *from = tool_at(instance, origin), *to = tool_at(instance, destination);
        const char *from_port = element_attribute(origin, "Connection"),
                   *to_port = element_attribute(destination, "Connection");
        if (to && !from && strcmp(to_port, "Action") == 0) {
            to->is_driven = true;
            for (Tool *call = to->tool.call; call; call = call->call)
                placed_of(call)->has_driven_tools = true;
        }
        if (from && to && strcmp(from_port, "Question") != 0 && strcmp(to_port, "Question") != 0)
            lineage_connect(instance->lineage, (Wire){&from->tool, &to->tool, from_port, to_port,
                                                      element_attribute(connection, "name")});
    }
}

/* The name of the anchor that a Macro Input or Output gives its macro; NULL for any other tool. */
static const char *anchor_given_by(const PlacedTool *placed, const char *kind) {
    return placed->kind && text_ends_with(text_of(placed->kind->name), text_of(kind))
               ? setting(placed->node, "Properties/Configuration/Name")
               : NULL;
}

static void wire_macro_input(Lineage *lineage, Tool *call, Tool *input, const char *name) {
    for (Wire *wire = call->inputs; wire && lineage_spend(lineage, 1); wire = wire->next_in)
        if (wire->from->call != call && strcmp(wire->to_port, name) == 0) {
            lineage_connect(lineage, (Wire){wire->from, input, wire->from_port, name, wire->name});
            wire->kind = placed_of(call)->ends_in_call ? WIRE_DATA : WIRE_MACRO;
        }
}

static bool delivers_rows(const Instance *instance) {
    for (size_t i = instance->first_tool; i < instance->lineage->tool_count; i++) {
        const ToolKind *kind = placed_of(instance->lineage->tools[i])->kind;
        if (kind && kind->place == IS_SINK && !strstr(kind->name, "Browse"))
            return true;
    }
    return false;
}

/* The loop is the last wire into its input, and the first out of its output. */
static void wire_macro(const Instance *instance) {
    Lineage *lineage = instance->lineage;
    const Element *loop =
        element_find(instance->document->root, "Properties/RuntimeProperties/IterativeMacro");
    const char *looped_input = setting(loop, "Input"), *looped_output = setting(loop, "Output");
    PlacedTool *loop_start = NULL, *loop_end = NULL;
    if (instance->call)
        instance->call->ends_in_call = !delivers_rows(instance);
    for (size_t i = instance->first_tool; i < lineage->tool_count; i++) {
        PlacedTool *placed = placed_of(lineage->tools[i]);
        const char *input = anchor_given_by(placed, "MacroInput"),
                   *output = anchor_given_by(placed, "MacroOutput");
        if (input && instance->call)
            wire_macro_input(lineage, &instance->call->tool, &placed->tool, input);
        loop_start = loop && input && strcmp(input, looped_input) == 0 ? placed : loop_start;
        loop_end = loop && output && strcmp(output, looped_output) == 0 ? placed : loop_end;
    }
    if (loop_start && loop_end &&
        lineage_connect(
            lineage, (Wire){&loop_end->tool, &loop_start->tool, looped_output, looped_input, "", WIRE_LOOP}))
        loop_start->loop_end = loop_end;
    for (size_t i = instance->first_tool; instance->call && i < lineage->tool_count; i++) {
        const char *output = anchor_given_by(placed_of(lineage->tools[i]), "MacroOutput");
        if (output)
            lineage_connect(lineage, (Wire){lineage->tools[i], &instance->call->tool, output, output, ""});
    }
}

static void place_document(Lineage *lineage, const Document *document, PlacedTool *call) {
    Instance instance = {lineage, document, call, lineage->tool_count};
    if (!lineage_spend(lineage, document->weight) ||
        !dictionary_start(&instance.ids, lineage->arena, 0, &lineage->error))
        return;
    place_tools(&instance);
    if (lineage_failed(lineage))
        return;
    place_wires(&instance);
    wire_macro(&instance);
}

static void warn(Lineage *lineage, const PlacedTool *placed, const char *code, const char *fault,
                 const char *hint) {
    const char *name = *placed->macro ? file_name_of(placed->macro) : placed->tool.kind;
    const char *detail = lineage_format(lineage, "tool %s, \"%s\", %s", placed->tool.id, name, fault);
    lineage_warn(lineage, (LineageWarning){code, detail, hint, &placed->tool});
}

static bool is_running(Lineage *lineage, PlacedTool *call, const Document *macro) {
    size_t depth = 0;
    for (Tool *caller = &call->tool; caller; caller = caller->call, depth++)
        if (placed_of(caller)->document == macro)
            return true;
    if (depth > MAX_MACRO_DEPTH)
        lineage_refuse(lineage, "macros inside one another");
    return false;
}

static void follow_macro(WorkflowPackage *package, PlacedTool *placed) {
    Lineage *lineage = package->lineage;
    const Document *macro = package_find_macro(package, placed->document, placed->macro);
    if (!macro) {
        if (!placed->kind && *placed->macro)
            warn(lineage, placed, "missing_macro", "is a macro that was not supplied",
                 "Send the macro as a further file part, or send a package (.yxzp).");
        else if (!placed->kind)
            warn(lineage, placed, "unknown_tool", "is of a kind that is not understood",
                 "Its fields are Designer's cached ones, or else those that go in. Their steps say "
                 "\"unknown\".");
    } else if (document_is_locked(macro)) {
        warn(lineage, placed, "locked_macro", "is a locked macro",
             "Ask its author for the unlocked original.");
    } else if (is_running(lineage, placed, macro)) {
        warn(lineage, placed, "recursive_macro", "is a macro that calls itself", "It is followed once.");
    } else {
        placed->kind = NULL;
        placed->callee = macro;
        place_document(lineage, macro, placed);
    }
}

static void warn_of_unknown_fields(Lineage *lineage, const PlacedTool *placed) {
    const Tool *tool = &placed->tool;
    if (placed->kind && tool->anchor_count && anchor_is_open(tool->anchors[0]))
        warn(lineage, placed, "unknown_fields",
             "has no cached list of its fields, so only those that settings name are shown",
             "Open the workflow in Designer with its data at hand, and save it again.");
}

static void read_workflow(WorkflowPackage *package, const Document *document) {
    Lineage *lineage = package->lineage;
    if (document_is_locked(document)) {
        error_set(&lineage->error, ERROR_LOCKED_WORKFLOW,
                  "the workflow is locked, so its tools are encrypted");
        error_hint(&lineage->error, "Ask its author for the unlocked original.");
        error_locate(&lineage->error, (Location){.file = document->name});
    }
    place_document(lineage, document, NULL);
    for (size_t i = 0; i < lineage->tool_count && !lineage_failed(lineage); i++)
        follow_macro(package, placed_of(lineage->tools[i]));
    const Tool *held_up = lineage_put_in_order(lineage);
    if (held_up) {
        error_set(&lineage->error, ERROR_MALFORMED_FILE,
                  "the connections form a loop, at or before tool %.*s", TEXT_ARG(text_of(held_up->id)));
        error_locate(&lineage->error, (Location){.file = document->name});
    }
    Buffer action = buffer_make(lineage->arena);
    for (size_t i = 0; i < lineage->tool_count && !lineage_failed(lineage); i++) {
        tool_work_out(lineage, placed_of(lineage->tools[i]), &action);
        if (!lineage_failed(lineage) && buffer_check(&action, &lineage->error))
            warn_of_unknown_fields(lineage, placed_of(lineage->tools[i]));
    }
    for (size_t i = 0; i < lineage->tool_count && !lineage_failed(lineage); i++)
        if (placed_of(lineage->tools[i])->loop_end)
            close_loop(lineage, placed_of(lineage->tools[i]));
}

Lineage *lineage_of_workflow(Task *task, Arena *arena, const WorkflowFile *files, size_t count,
                             Error *error) {
    Lineage *lineage = lineage_start(task, arena, error);
    if (!lineage)
        return NULL;
    lineage->ignores_case = true;
    WorkflowPackage package;
    const Document *document = package_open(&package, lineage, files, count);
    if (document)
        read_workflow(&package, document);
    package_close(&package);
    return lineage_check(lineage, error) ? lineage : NULL;
}
