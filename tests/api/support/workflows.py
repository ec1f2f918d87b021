"""Builds small Alteryx documents, and reads the lineage that the daemon gives for them."""

from xml.sax.saxutils import escape, quoteattr

from harness.client import multipart

ROUTE = "/v1/workflows/lineage"


def tag(tag_name, /, *children, **attributes):
    pairs = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag_name}{pairs}>{''.join(children)}</{tag_name}>"


def texts(**settings):
    return "".join(tag(name, escape(str(value))) for name, value in settings.items())


def values(**settings):
    return "".join(tag(name, value=value) for name, value in settings.items())


def listed(holder, *names, key="field", **attributes):
    """A name that starts with "-" is deselected."""
    entries = (tag("Field", **{key: n.removeprefix("-")}, selected=not n.startswith("-")) for n in names)
    return tag(holder, *entries, **attributes)


def answers(pairs):
    return "".join(tag("Value", escape(value), name=name) for name, value in pairs.items())


def node(number, kind, settings="", cache=None, name="", macro=None):
    """`cache` lists the fields of Output, each as "name" or "name:type", or maps anchors to such lists."""
    caches = cache if isinstance(cache, dict) else {"Output": cache} if cache else {}
    cached = (
        tag("MetaInfo", tag("RecordInfo", *(cached_field(field) for field in fields)), connection=anchor)
        for anchor, fields in caches.items()
    )
    plugin = {} if macro else {"Plugin": kind if "." in kind else f"AlteryxBasePluginsGui.{kind}.{kind}"}
    return tag(
        "Node",
        tag("GuiSettings", **plugin),
        tag("Properties", tag("Configuration", settings), tag("Annotation", texts(Name=name)), *cached),
        tag("EngineSettings", Macro=macro) if macro else "",
        ToolID=number,
    )


def tool(kind, *settings, cache=None):
    """The one under test, which is number 2."""
    return node(2, kind, "".join(settings), cache)


def cached_field(field):
    name, _, kind = field.partition(":")
    return tag("Field", name=name, type=kind or "V_String")


def source(number, *fields, file="data.csv"):
    return node(number, "DbFileInput", texts(File=file), fields)


def browse(number):
    return node(number, "BrowseV2")


def select_list(*entries, reorder=False):
    """Each entry is "name", "-name" or "name>new name"."""
    fields = []
    for entry in entries:
        name, _, rename = entry.removeprefix("-").partition(">")
        extra = {"rename": rename} if rename else {}
        fields.append(tag("SelectField", field=name, selected=not entry.startswith("-"), **extra))
    return values(OrderChanged=reorder) + tag("SelectFields", *fields)


def select(number, *entries, reorder=False):
    return node(number, "AlteryxSelect", select_list(*entries, reorder=reorder))


def join_list(*entries, reorder=False):
    return tag("SelectConfiguration", tag("Configuration", select_list(*entries, reorder=reorder)))


def join(number, left, right, *entries, reorder=False):
    keys = listed("JoinInfo", left, connection="Left") + listed("JoinInfo", right, connection="Right")
    return node(number, "Join", keys + join_list(*entries or ["*Unknown"], reorder=reorder))


def formula(number, **formulas):
    entries = (tag("FormulaField", field=field, expression=text) for field, text in formulas.items())
    return node(number, "Formula", tag("FormulaFields", *entries))


def row_filter(number, condition):
    return node(number, "Filter", texts(Mode="Custom", Expression=condition))


def summarize(number, *entries):
    fields = (
        tag("SummarizeField", field=field, action=action, rename=name) for field, action, name in entries
    )
    return node(number, "Summarize", tag("SummarizeFields", *fields))


def union(number, mode="ByName", extra=""):
    return node(number, "Union", texts(Mode=mode) + extra)


def macro_input(number, name, *fields):
    return node(number, "MacroInput", texts(Name=name), fields)


def macro_output(number, name):
    return node(number, "MacroOutput", texts(Name=name))


def call(number, path, settings="", cache=None):
    return node(number, "", settings, cache, macro=path)


def container(number, *nodes, caption="", disabled=False):
    plain = node(
        number,
        "AlteryxGuiToolkit.ToolContainer.ToolContainer",
        texts(Caption=caption) + values(Disabled=disabled),
    )
    return plain.removesuffix("</Node>") + tag("ChildNodes", *nodes) + "</Node>"


def connection(wire):
    """From "1>2", "1.True>2.Left" or "1>2 #1"; a "~" in the place of ">" makes it wireless."""
    ends, _, name = wire.partition(" ")
    (origin, _, output), (destination, _, port) = (
        end.partition(".") for end in ends.replace("~", ">").split(">")
    )
    return tag(
        "Connection",
        tag("Origin", ToolID=origin, Connection=output or "Output"),
        tag("Destination", ToolID=destination, Connection=port or "Input"),
        **({"name": name} if name else {}),
        **({"Wireless": True} if "~" in ends else {}),
    )


def document(nodes, wires="", runtime=""):
    connections = (connection(wire.strip()) for wire in wires.split(",") if wire.strip())
    return tag(
        "AlteryxDocument",
        tag("Nodes", *nodes),
        tag("Connections", *connections),
        tag("Properties", tag("RuntimeProperties", runtime)),
        yxmdVer="2023.1",
    )


def chain(*nodes):
    """For nodes numbered from 1, each feeding the next."""
    return document(nodes, ",".join(f"{number}>{number + 1}" for number in range(1, len(nodes))))


def post(api, workflow, macros=None, filename="main.yxmd", **query):
    if not macros:
        return api.request("POST", ROUTE, workflow, filename=filename, **query)
    parts = {f"macro{i}": (name, content) for i, (name, content) in enumerate(macros.items())}
    return api.request("POST", ROUTE, *multipart({"file": (filename, workflow)} | parts), **query)


class Traced:
    """A lineage reply, with fields written as "tool:field"."""

    def __init__(self, reply):
        assert reply.status == 200, reply
        self.json = reply.json
        self.tools = {tool["id"]: tool for tool in self.json["tools"]}
        self.flows = sorted(" ".join(flow) for flow in self.json["flows"])
        self.warnings = [(warning["code"], warning.get("step")) for warning in self.json["warnings"]]

    def fields(self, tool, port="Output"):
        return self.tools[str(tool)]["outputs"][port]["fields"]

    def entry(self, name):
        (entry,) = (entry for entry in self.json["lineage"] if f"{entry['tool']}:{entry['field']}" == name)
        return entry

    def origins(self, name, kind="origins"):
        return {f"{start['tool']}:{start['field']}" for start in self.entry(name)[kind]}

    def influences(self, name):
        return self.origins(name, "influences")

    def steps(self, name):
        return [
            (step["tool"], step["action"], step["field"], step["from"]) for step in self.entry(name)["steps"]
        ]


def trace(api, workflow, macros=None, **query):
    return Traced(post(api, workflow, macros, **query))
