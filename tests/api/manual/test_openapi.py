"""openapi.yaml and docs/api.md against the daemon's own tables."""

import re

import jsonschema
from harness import ROOT
from harness.contract import document, follow

ROUTES = re.findall(r'{"([A-Z]+)", "(/[^"]*)", ACCESS_(\w+)', (ROOT / "api/handlers/routes.c").read_text())
ERROR_CODES = re.findall(r'"(\w+)", (\d{3}), ', (ROOT / "server/base/error_codes.h").read_text())
GUIDE = (ROOT / "docs/api.md").read_text()


def operations():
    for path, item in document()["paths"].items():
        yield from ((method.upper(), path, item[method]) for method in item if method != "parameters")


def test_every_route_is_described_with_its_access():
    described = {(method, path, operation.get("security") == []) for method, path, operation in operations()}
    assert described == {(method, path, access == "PUBLIC") for method, path, access in ROUTES}


def test_every_error_code_is_described():
    assert sorted(document()["components"]["schemas"]["ErrorCode"]["enum"]) == sorted(dict(ERROR_CODES))


def test_guide_has_every_route_and_error_code():
    assert [path for _, path, _ in ROUTES if f"{path}`" not in GUIDE] == []
    listed = {
        (code, status)
        for status, codes in re.findall(r"(?m)^\| (\d{3}) \| ([^|]+)", GUIDE)
        for code in re.findall(r"`(\w+)`", codes)
    }
    assert listed == set(ERROR_CODES)


def test_schemas_are_well_formed():
    for schema in document()["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_version_is_the_daemons(api):
    assert document()["info"]["version"] == api.get("/healthz").json["version"]


def test_routes_take_the_described_parameters_and_no_others(api):
    job = api.run(files={"file": "id,parent\na,\nb,a\n"})
    upload = api.upload("a\n1\n")
    for method, template, operation in operations():
        if "Service" in operation["tags"] or method == "DELETE":
            continue
        path = template.format(job=job["id"], id=upload["id"], name="hr" if "conn" in template else "nodes")
        assert api.request(method, path, no_such_thing=1).json["code"] == "unknown_parameter", template
        for parameter in map(follow, operation.get("parameters", [])):
            if parameter["in"] == "query" and not parameter.get("explode"):
                reply = api.request(method, path, **{parameter["name"]: "1"})
                assert (reply.json or {}).get("code") != "unknown_parameter", (template, reply)


def test_a_spec_may_have_a_parameter_for_any_option():
    use = {"param": "x"}
    options = {"id": ["co", use], "parent": use, "max_depth": use, "valid": {"from": use}, "loops": use}
    spec = {
        "steps": [{"name": "tree", "op": "expand", "input": "rows"} | options],
        "outputs": {"pairs": {"from": "tree", "target": {"table": use, "min_rows": use}}},
    }
    validator = jsonschema.Draft202012Validator(document() | {"$ref": "#/components/schemas/Spec"})
    validator.validate(spec)
    spec["steps"][0]["loops"] = {"parameter": "x"}
    assert not validator.is_valid(spec)
