"""Checks real replies against openapi.yaml."""

import functools
import re

import jsonschema
import yaml

from . import ROOT

LONGEST_LIST_CHECKED = 20


@functools.cache
def document():
    return yaml.load((ROOT / "openapi.yaml").read_text(), yaml.CSafeLoader)


def follow(node):
    while "$ref" in node:
        node = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], document())
    return node


def template_of(path):
    return next(
        (name for name in document()["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", name), path)), None
    )


def validator_of(schema):
    resolver = jsonschema.RefResolver.from_schema(document())
    return jsonschema.Draft202012Validator(schema, resolver=resolver)


def shortened(value):
    """Validating every row of a large page would take most of the suite's time."""
    if isinstance(value, list):
        return [shortened(item) for item in value[:LONGEST_LIST_CHECKED]]
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return value


def check(method, path, reply):
    operation = document()["paths"].get(template_of(path), {}).get(method.lower())
    if not operation:
        assert method in ("HEAD", "OPTIONS") or reply.status >= 400, f"{method} {path} is not in openapi.yaml"
        return
    responses = {str(status): response for status, response in operation["responses"].items()}
    response = (
        responses.get(str(reply.status))
        or responses.get(f"{reply.status // 100}XX")
        or responses.get("default")
    )
    assert response, f"openapi.yaml has no {reply.status} for {method} {path}: {reply}"
    if not reply.body:
        return
    content = follow(response).get("content", {})
    assert reply.type in content or "*/*" in content, (
        f"openapi.yaml has no {reply.type} for {method} {path}: {reply}"
    )
    if reply.json is not None and "schema" in content.get(reply.type, {}):
        faults = validator_of(content[reply.type]["schema"]).iter_errors(shortened(reply.json))
        fault = jsonschema.exceptions.best_match(faults)
        assert not fault, (
            f"{method} {path} breaks openapi.yaml at {list(fault.absolute_path)}: {fault.message:.500}"
        )
