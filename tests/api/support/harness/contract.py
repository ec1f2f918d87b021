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


def target_of(reference):
    return functools.reduce(dict.__getitem__, reference.split("/")[1:], document())


def follow(node):
    while "$ref" in node:
        node = target_of(node["$ref"])
    return node


def template_of(path):
    return next(
        (name for name in document()["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", name), path)), None
    )


def linked(node, targets):
    """A copy of a schema that holds what its references point at. jsonschema's own resolver searches the
    whole document for each reply, which costs more than the validation."""
    if isinstance(node, list):
        return [linked(item, targets) for item in node]
    if not isinstance(node, dict):
        return node
    copy = {key: linked(value, targets) for key, value in node.items() if key != "$ref"}
    if "$ref" not in node:
        return copy
    reference = node["$ref"]
    if reference not in targets:
        targets[reference] = {}  # before it is filled, since a schema may refer to itself
        targets[reference].update(linked(target_of(reference), targets))
    return copy | {"allOf": [targets[reference], *copy.get("allOf", [])]} if copy else targets[reference]


def validator_of(schema):
    return jsonschema.Draft202012Validator(linked(schema, {}))


@functools.cache
def validator_for(method, template, status, media_type):
    content = follow(response_of(method, template, status))["content"]
    return validator_of(content[media_type]["schema"])


def response_of(method, template, status):
    responses = document()["paths"][template][method.lower()]["responses"]
    by_status = {str(key): response for key, response in responses.items()}
    return by_status.get(str(status)) or by_status.get(f"{status // 100}XX") or by_status.get("default")


def shortened(value):
    """Validating every row of a large page would take most of the suite's time."""
    if isinstance(value, list):
        return [shortened(item) for item in value[:LONGEST_LIST_CHECKED]]
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return value


def check(method, path, reply):
    template = template_of(path)
    if method.lower() not in document()["paths"].get(template, {}):
        assert method in ("HEAD", "OPTIONS") or reply.status >= 400, f"{method} {path} is not in openapi.yaml"
        return
    response = response_of(method, template, reply.status)
    assert response, f"openapi.yaml has no {reply.status} for {method} {path}: {reply}"
    if not reply.body:
        return
    content = follow(response).get("content", {})
    assert reply.type in content or "*/*" in content, (
        f"openapi.yaml has no {reply.type} for {method} {path}: {reply}"
    )
    if reply.json is not None and "schema" in content.get(reply.type, {}):
        faults = validator_for(method, template, reply.status, reply.type).iter_errors(shortened(reply.json))
        fault = jsonschema.exceptions.best_match(faults)
        assert not fault, (
            f"{method} {path} breaks openapi.yaml at {list(fault.absolute_path)}: {fault.message:.500}"
        )
