"""The parts of the manual that are written from the daemon's own tables."""

import json
import re
import subprocess

import yaml
from harness import ROOT
from harness.daemon import BINARY

RULES = {
    "read": "files",
    "expand": "hierarchies",
    "nest": "analysis",
    "rollup": "analysis",
    "diff": "analysis",
    "cascade": "links",
}
KIND_WORDS = {
    "count": "whole number",
    "boolean": "true or false",
    "input": "step or port",
    "hierarchy": "`expand` step",
    "record": "object",
    "any": "JSON",
}
HOLD_DATA = ("rows", "types")
KIND_TYPES = {"count": "integer", "boolean": "boolean", "record": "object"}


def option_rows(options, prefix=""):
    for option in options:
        takes = KIND_WORDS.get(option["kind"], option["kind"])
        if "choices" in option:
            takes = ", ".join(f"`{choice}`" for choice in option["choices"])
        name = f"`{prefix}{option['name']}`" + " (required)" * option["required"]
        yield name, "list: " * option["list"] + takes, option["doc"]
        yield from option_rows(option.get("fields", []), f"{prefix}{option['name']}.")


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def option_table(options):
    return table(["Option", "Takes", "Meaning"], option_rows(options))


def steps_page(reference):
    parts = ["## The job", option_table(reference["job"]), "## An output", option_table(reference["output"])]
    for step in reference["steps"]:
        page = f"{RULES.get(step['op'], 'tables')}.md"
        ports = [
            (f"`{port['name']}`" + " (default)" * port["default"], port["doc"]) for port in step["ports"]
        ]
        parts += [f"## {step['op']}", f"{step['doc']} The rules are in [{page}]({page})."]
        parts += [option_table(step["options"]), table(["Port", "Holds"], ports)]
    return "\n" + "\n\n".join(parts) + "\n\n"


def object_schema(options, **first):
    required = list(first) + [o["name"] for o in options if o["required"]]
    properties = first | {option["name"]: option_schema(option) for option in options}
    return {"type": "object", "additionalProperties": False, "required": required, "properties": properties}


def or_parameter(schema):
    return {"anyOf": [schema, {"$ref": "#/components/schemas/ParameterUse"}]}


def option_schema(option):
    schema = option.get("schema") or {"type": KIND_TYPES.get(option["kind"], "string")}
    if "oneOf" in schema:
        for form in schema["oneOf"]:
            form.get("properties", {}).update(
                {k: or_parameter(v) for k, v in form.get("properties", {}).items()}
            )
    if option["kind"] == "count":
        schema |= {"minimum": 0} | ({"maximum": option["most"]} if "most" in option else {})
    if "choices" in option:
        schema["enum"] = option["choices"]
    if "fields" in option:
        schema = object_schema(option["fields"])
    if "shorthand" in option or ("fields" in option and option["kind"] == "hierarchy"):
        schema["type"] = ["object", "string"]
    if option["list"]:
        takes_lone_text = schema == {"type": "string"}
        schema = {"type": ["array", "string"] if takes_lone_text else "array", "items": or_parameter(schema)}
    return {"description": option["doc"]} | (schema if option["name"] in HOLD_DATA else or_parameter(schema))


def step_schemas(reference):
    names = {step["op"]: f"{step['op'].capitalize()}Step" for step in reference["steps"]}
    links = {op: f"#/components/schemas/{name}" for op, name in names.items()}
    schemas = {
        "Step": {
            "description": "A lone value is also taken where a list is described.",
            "oneOf": [{"$ref": link} for link in links.values()],
            "discriminator": {"propertyName": "op", "mapping": links},
        }
    }
    for step in reference["steps"]:
        schema = object_schema(step["options"], op={"const": step["op"]}, name={"type": "string"})
        schemas[names[step["op"]]] = {"description": step["doc"]} | schema
    # Through JSON, so that YAML has no shared nodes to write as aliases.
    text = yaml.safe_dump(
        json.loads(json.dumps(schemas)),
        sort_keys=False,
        default_flow_style=None,
        width=106,
        allow_unicode=True,
    )
    return re.sub(r"(?m)^(?=.)", "    ", text)


def manual_settings():
    usage = subprocess.run([BINARY, "--help"], capture_output=True, text=True, check=True).stdout
    settings = re.findall(r"(?m)^  (--\S+) +(.+)$", usage)
    return "".join(f".TP\n.B {flag}\n{doc}.\n".replace("-", "\\-") for flag, doc in settings)


def generated_files(reference):
    """{path: its text with the part between the marks written anew}"""
    blocks = {
        "docs/steps.md": steps_page(reference),
        "openapi.yaml": step_schemas(reference),
        "packaging/espalier.1": manual_settings(),
    }
    files = {}
    for name, block in blocks.items():
        before, after = re.fullmatch(
            r"(?s)(.*BEGIN generated[^\n]*\n).*?([^\n]*END generated.*)", (ROOT / name).read_text()
        ).groups()
        files[ROOT / name] = before + block + after
    return files
