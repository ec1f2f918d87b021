#!/usr/bin/python3
"""Prints the console's openapi.js: what its reference page shows of openapi.yaml and docs/expressions.md.

A type is a phrase in which `x` is a literal and {X} an object's name. Steps are left out, since the console
asks the daemon for them.
"""

import json
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
SOURCE = (ROOT / "openapi.yaml").read_text()
DOCUMENT = yaml.safe_load(SOURCE)
STEP_BLOCK = re.search(r"# BEGIN generated steps(.*)# END generated steps", SOURCE, re.DOTALL)[1]
STEP_SCHEMAS = re.findall(r"(?m)^    (\w+):", STEP_BLOCK)
MOST_INLINE_CHOICES = 10


def follow(item):
    if "$ref" not in item:
        return item
    _, _, section, name = item["$ref"].split("/")
    return DOCUMENT["components"][section][name] | {key: item[key] for key in item if key != "$ref"}


def has_page(schema):
    return (
        "properties" in schema
        or "oneOf" in schema
        or "properties" in schema.get("items", {})
        or len(schema.get("enum", [])) > MOST_INLINE_CHOICES
    )


def literal(value):
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def type_of(schema):
    if "$ref" in schema:
        name = schema["$ref"].split("/")[-1]
        return f"{{{name}}}" if name in STEP_SCHEMAS or has_page(follow(schema)) else type_of(follow(schema))
    if "allOf" in schema:
        return type_of(schema["allOf"][0])
    if alternatives := schema.get("oneOf") or schema.get("anyOf"):
        return " or ".join(map(type_of, alternatives))
    if "enum" in schema or "const" in schema:
        return " ".join(map(literal, schema.get("enum") or [schema["const"]]))
    if "contentMediaType" in schema:
        return "bytes"

    def phrase(kind):
        if kind == "array":
            return f"list of {type_of(schema['items'])}"
        if kind == "object" and isinstance(schema.get("additionalProperties"), dict):
            return f"object of {type_of(schema['additionalProperties'])}"
        return schema.get("format", kind) if kind == "string" else kind

    kinds = schema.get("type", "any")
    return " or ".join(map(phrase, kinds if isinstance(kinds, list) else [kinds]))


def doc_of(item):
    return re.sub(r"(?<!\n)\n(?!\n)", " ", item.get("description", "").strip())


def member(name, schema, doc, required=False):
    default = f" Default: {literal(schema['default'])}." if "default" in schema else ""
    entry = {"name": name, "type": type_of(schema), "doc": (doc + default).strip(), "required": required}
    return {key: value for key, value in entry.items() if value or key == "type"}


def fields_of(schema, prefix=""):
    """Those of objects that have no name of their own come under their holder's name."""
    if isinstance(schema, bool) or "$ref" in schema:
        return
    for name, field in schema.get("properties", {}).items():
        if field is not False:
            yield member(prefix + name, field, doc_of(field), name in schema.get("required", []))
            yield from fields_of(field, f"{prefix}{name}.")
    for inner in schema.get("oneOf", []) + [schema.get("items", False)]:
        yield from fields_of(inner, prefix)
    yield from fields_of(schema.get("additionalProperties", False), f"{prefix}*.")


def bodies_of(operation):
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        yield member(media_type, content["schema"], doc_of(content["schema"]))
        yield from fields_of(content["schema"], "↳ ")


def replies_of(operation):
    """Errors all have one shape, which the overview names."""
    for status, response in operation["responses"].items():
        response = follow(response)
        if status.startswith("2"):
            schema = next(iter(response.get("content", {}).values()), {}).get("schema", {"type": ""})
            yield member(status, schema, doc_of(response))
            yield from fields_of(schema, "↳ ")


def parameter_member(parameter):
    name = parameter["name"] + (" (header)" if parameter["in"] == "header" else "")
    return member(name, parameter["schema"], doc_of(parameter), parameter.get("required"))


def routes_of(tag):
    for path, item in DOCUMENT["paths"].items():
        for method, operation in item.items():
            if method == "parameters" or tag not in operation["tags"]:
                continue
            parameters = map(follow, item.get("parameters", []) + operation.get("parameters", []))
            yield {
                "id": operation["operationId"],
                "method": method.upper(),
                "path": path,
                "summary": operation["summary"],
                "doc": doc_of(operation),
                "parameters": list(map(parameter_member, parameters)),
                "bodies": list(bodies_of(operation)),
                "replies": list(replies_of(operation)),
            }


def objects():
    for name, schema in DOCUMENT["components"]["schemas"].items():
        if has_page(schema) and name not in STEP_SCHEMAS:
            kind = "" if "properties" in schema else type_of(schema)
            yield {"name": name, "doc": doc_of(schema), "type": kind, "members": list(fields_of(schema))}


def errors():
    statuses = dict(re.findall(r'"(\w+)", (\d{3}),', (ROOT / "server/base/error_codes.h").read_text()))
    for code, meaning in DOCUMENT["components"]["schemas"]["ErrorCode"]["x-enumDescriptions"].items():
        yield {"name": code, "type": statuses[code], "doc": meaning}


def markdown_block(text):
    """A paragraph's text, or an object for code or a table. Links keep only their words."""
    if text.startswith("```"):
        return {"code": "\n".join(text.splitlines()[1:-1])}
    text = re.sub(r"\[([^]]+)]\([\w./-]*(#[\w-]+)?\)", r"\1", text).replace("**", "")
    if not text.startswith("|"):
        return re.sub(r"^#+ ", "", text).replace("\n", " ")
    head, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines())
    return {"rows": [[cell.strip().replace("\\|", "|") for cell in row] for row in [head, *rows]]}


def expressions():
    for section in re.split(r"(?m)^##? ", (ROOT / "docs/expressions.md").read_text())[1:]:
        title, *blocks = re.split(r"\n\n+|\n(?=- )", section.strip())
        yield {"title": title, "blocks": [markdown_block(block.removeprefix("- ")) for block in blocks]}


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def main():
    print("// Generated from openapi.yaml by scripts/reference.\nexport default {")
    print(f"summary: {compact(DOCUMENT['info']['summary'])},")
    print(f"doc: {compact(doc_of(DOCUMENT['info']))},")
    print(f"access: {compact(doc_of(DOCUMENT['components']['securitySchemes']['bearer']))},")
    print("groups: [")
    for tag in DOCUMENT["tags"]:
        print(f"{{name: {compact(tag['name'])}, routes: [")
        print(*map(compact, routes_of(tag["name"])), sep=",\n")
        print("]},")
    for name, items in [("errors", errors()), ("expressions", expressions()), ("objects", objects())]:
        print(f"],\n{name}: [")
        print(*map(compact, items), sep=",\n")
    print("]};")


main()
